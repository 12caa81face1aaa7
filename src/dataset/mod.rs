//! Raw datasets: numeric and nominal attributes with gaps, and a target.

mod arrow;
mod column;
mod file;
mod gather;
mod inspect;
mod options;
mod source;

use std::fmt;
use std::sync::Arc;

use ndarray::{ArrayView1, ArrayView2};

pub(crate) use column::{Cells, Column, MISSING, Nominal, count_codes, rank_numbers};
pub use options::{DatasetOptions, Task};
pub(crate) use source::Source;

use crate::error::{Result, bail};
use crate::message::{Notice, Notices};
use crate::table::{Columns, Table};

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
    source: Arc<Source>,
    rows: usize,
    attributes: Vec<Arc<Column>>,
    target: Option<Arc<Column>>,
    task: Option<Task>,
    pub(crate) notices: Notices,
}

impl Dataset {
    /// Reads a table, which [`Table::from_arrow`] makes from Arrow batches.
    ///
    /// Numbers, dates and times (in seconds) are numeric. Booleans and dictionaries are nominal. Plain text is
    /// nominal too, unless it is free text, which is left out. Rows without a target are left out.
    pub fn from_table(name: &str, table: &Table, options: &DatasetOptions) -> Result<Self> {
        Source::from_table(table, options)?.dataset(name, options)
    }

    /// Reads numeric attributes, one row per example, with NaN for a missing cell.
    ///
    /// The attributes are named `x0`, `x1` and so on, and the target `y`. Without `target` the dataset has
    /// none, unless `options` names one of the attributes.
    pub fn from_ndarray(
        name: &str,
        attributes: ArrayView2<'_, f64>,
        target: Option<ArrayView1<'_, f64>>,
        options: &DatasetOptions,
    ) -> Result<Self> {
        let rows = attributes.nrows();
        let mut names: Vec<String> = (0..attributes.ncols()).map(|column| format!("x{column}")).collect();
        let mut options = options.clone();
        if let Some(target) = target {
            if target.len() != rows {
                bail!("there are {} targets for {rows} rows; give one target per row", target.len());
            }
            names.push("y".into());
        } else if matches!(options.target, options::TargetChoice::Last) {
            options = options.no_target();
        }
        let column = |position: usize| match target {
            Some(target) if position == attributes.ncols() => target.to_vec(),
            _ => attributes.column(position).to_vec(),
        };
        Self::from_numbers(
            name,
            &names.iter().map(String::as_str).collect::<Vec<_>>(),
            rows,
            column,
            &options,
        )
    }

    /// Reads numeric cells, row after row, with NaN for a missing one. The target is one of the `columns`.
    pub fn from_slice(name: &str, columns: &[&str], cells: &[f64], options: &DatasetOptions) -> Result<Self> {
        let width = columns.len();
        if width == 0 || !cells.len().is_multiple_of(width) {
            bail!(
                "{} cells do not fill rows of {width} columns; give one cell per row and column",
                cells.len()
            );
        }
        let column = |position: usize| cells.iter().skip(position).step_by(width).copied().collect();
        Self::from_numbers(name, columns, cells.len() / width, column, options)
    }

    fn from_numbers(
        name: &str,
        names: &[&str],
        rows: usize,
        numbers: impl Fn(usize) -> Vec<f64>,
        options: &DatasetOptions,
    ) -> Result<Self> {
        let column = |position: usize| Column {
            name: names[position].into(),
            position,
            cells: Cells::Numeric(numbers(position)),
        };
        let columns = source::kept_positions(names, options)?.into_iter().map(column).collect();
        Source::new(rows, columns, Vec::new(), Vec::new())?.dataset(name, options)
    }

    /// The same table as another problem, whose target is another column. Nothing is read again.
    pub fn with_target(&self, name: &str, target: &str) -> Result<Self> {
        self.source.dataset(name, &DatasetOptions::new().target(target))
    }

    /// The further problems made by swapping each nominal attribute with the target.
    ///
    /// `name@N` has the table's N-th column as its target. An attribute with a single value makes none.
    pub fn datasetoids(&self) -> impl Iterator<Item = Self> + '_ {
        let nominal = self.attributes.iter().filter(|column| column.nominal().is_some());
        nominal.filter_map(|column| self.source.datasetoid(&self.name, column.position))
    }

    /// The attributes in their order and then the target, with nominal columns as dictionaries.
    pub fn to_table(&self) -> Table {
        let columns = self.attributes.iter().chain(&self.target);
        columns.fold(Columns::new(), |table, column| arrow::write_column(table, column)).table(Vec::new())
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
    pub fn notices(&self) -> &[String] {
        self.notices.texts()
    }

    /// The same notices, each with its kind and fields.
    pub fn notice_details(&self) -> &[Notice] {
        self.notices.details()
    }

    pub(crate) fn attributes(&self) -> impl ExactSizeIterator<Item = &Column> + Clone {
        self.attributes.iter().map(Arc::as_ref)
    }

    pub(crate) fn class_column(&self) -> Option<&Nominal> {
        self.target.as_ref().filter(|_| self.task == Some(Task::Classification))?.nominal()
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
