//! Raw datasets: numeric and nominal attributes with missing values, and a target.

mod arrays;
mod categories;
mod chronology;
mod column;
mod column_builder;
mod column_set;
mod identifiers;
mod inspect;
mod leakage;
mod memory;
mod notation;
mod options;
mod read;
mod save;
mod schema;
mod sparse_matrix;
mod target;
mod task;
mod values;

use std::fmt;
use std::sync::Arc;

use whichalgo_core::control::Control;
use whichalgo_core::error::Result;
use whichalgo_core::message::Notice;
use whichalgo_tables::table::Table;
use whichalgo_tables::{ReadOptions, Source};

pub use column::{
    Cells, Column, MISSING, Nominal, RankedNumbers, average_ranks, count_codes, from_sort_key, sort_key,
};
pub use column_set::ColumnSet;
pub use options::TargetChoice;
pub use options::{DatasetOptions, Task};
pub use schema::TableSchema;
pub use sparse_matrix::SparseMatrix;
pub use values::{Sparse, Values};

/// A table of examples, whose [`features`](Self::features) describe it as a problem. Clones share the cells.
///
/// ```
/// use whichalgo::{Dataset, DatasetOptions, FeatureOptions};
///
/// let cells = [1.0, 7.5, 0.0, 2.0, 6.5, 0.0, 8.0, f64::NAN, 1.0, 9.0, 1.5, 1.0];
/// let dataset = Dataset::from_slice("tiny", &["width", "height", "kind"], &cells, &DatasetOptions::new())?;
/// assert_eq!(dataset.classes(), ["0", "1"]);
/// let features = dataset.features(&FeatureOptions::new())?;
/// assert_eq!(features.get("statistical.pro_miss_ins"), Some(0.25));
/// # Ok::<(), whichalgo::Error>(())
/// ```
#[derive(Clone)]
#[non_exhaustive]
pub struct Dataset {
    name: String,
    columns: Arc<ColumnSet>,
    rows: usize,
    attributes: Vec<Arc<Column>>,
    /// Positions in `attributes`, rising.
    identifiers: Vec<usize>,
    target: Option<Arc<Column>>,
    task: Option<Task>,
    #[doc(hidden)]
    pub notices: Vec<Notice>,
}

impl Dataset {
    /// Reads a table, which [`Table::from_arrow`] makes from Arrow batches.
    ///
    /// Numbers, dates and times (in seconds) are numeric. Booleans and dictionaries are nominal. Plain text is
    /// nominal too, unless it spells dates or quantities. Free text, pandas' index and the rows without
    /// a target are left out.
    pub fn from_table(name: &str, table: &Table, options: &DatasetOptions) -> Result<Self> {
        let source = Source::table(name, table.clone());
        let columns = ColumnSet::read(&source, &ReadOptions::new(), options, &Control::new())?;
        let mut dataset = columns.dataset(name, options)?;
        dataset.notices = [table.notices(), dataset.notices()].concat();
        Ok(dataset)
    }

    /// The same table as another problem, whose target is another column. Nothing is read again.
    pub fn with_target(&self, name: &str, target: &str) -> Result<Self> {
        self.columns.dataset(name, &DatasetOptions::new().target(target))
    }

    /// The further problems made by swapping each nominal attribute with the target.
    ///
    /// `name@N` has the table's N-th column as its target. An attribute with a single value makes none.
    pub fn datasetoids(&self) -> impl Iterator<Item = Self> + '_ {
        let nominal = self.attributes.iter().filter(|column| column.nominal().is_some());
        nominal.filter_map(|column| self.columns.datasetoid(&self.name, column.position))
    }

    #[doc(hidden)]
    pub fn renamed(self, name: &str) -> Self {
        Self { name: name.into(), ..self }
    }

    /// The name of the problem.
    pub fn name(&self) -> &str {
        &self.name
    }

    /// The number of rows, without those that have no target.
    pub fn row_count(&self) -> usize {
        self.rows
    }

    /// The names of the attributes, which the target is not among.
    pub fn attribute_names(&self) -> Vec<&str> {
        self.attributes().map(|column| column.name.as_str()).collect()
    }

    /// The name of the target column, if there is one.
    pub fn target(&self) -> Option<&str> {
        self.target.as_ref().map(|target| target.name.as_str())
    }

    /// How the target was read, if there is one.
    pub fn task(&self) -> Option<Task> {
        self.task
    }

    /// The classes that occur, in order of name. There are none unless the task is classification.
    pub fn classes(&self) -> &[String] {
        self.class_column().map_or(&[], |classes| &classes.names)
    }

    /// What was left out or looks wrong.
    pub fn notices(&self) -> &[Notice] {
        &self.notices
    }

    pub(crate) fn attributes(&self) -> impl ExactSizeIterator<Item = &Column> + Clone {
        self.attributes.iter().map(Arc::as_ref)
    }

    /// What a model would learn from, and so what the meta-features describe.
    pub(crate) fn without_identifiers(&self) -> Self {
        let kept = (0..self.attributes.len()).filter(|at| self.identifiers.binary_search(at).is_err());
        let attributes = kept.map(|at| self.attributes[at].clone()).collect();
        Self { attributes, identifiers: Vec::new(), ..self.clone() }
    }

    #[doc(hidden)]
    pub fn class_column(&self) -> Option<&Nominal> {
        self.target.as_ref().filter(|_| self.task == Some(Task::Classification))?.nominal()
    }

    /// The target of a regression problem.
    #[doc(hidden)]
    pub fn target_numbers(&self) -> Option<&Values<f64>> {
        self.target.as_ref()?.numbers()
    }
}

impl fmt::Debug for Dataset {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Dataset")
            .field("name", &self.name)
            .field("rows", &self.rows)
            .field("attributes", &self.attributes.len())
            .field("target", &self.target())
            .finish_non_exhaustive()
    }
}
