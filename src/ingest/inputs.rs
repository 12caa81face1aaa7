//! What to ingest.

use std::path::PathBuf;

use super::ColumnRole;
use crate::choice::setters;
use crate::dataset::DatasetOptions;
use crate::files::{ReadOptions, Source};
use crate::metafeatures::FeatureOptions;

/// Tables, ASlib scenarios and raw datasets for [`Transaction::add_inputs`](crate::Transaction::add_inputs).
///
/// Each kind of input may be given several times. `docs/inputs.md` describes their shapes.
///
/// ```
/// use whichalgo::{ColumnRole, Inputs};
/// let inputs = Inputs::new()
///     .results("nightly.csv")
///     .column(ColumnRole::Algorithm, "solver")
///     .features("features.parquet");
/// ```
#[derive(Clone, Debug, Default)]
#[non_exhaustive]
pub struct Inputs {
    pub(super) results: Vec<Source>,
    pub(super) features: Vec<Source>,
    pub(super) labels: Vec<Source>,
    pub(super) ranks: Vec<Source>,
    pub(super) problems: Vec<Source>,
    pub(super) disagreement: Vec<Source>,
    pub(super) dataset: Vec<Source>,
    pub(super) aslib: Vec<PathBuf>,
    pub(super) datasets: Option<PathBuf>,
    pub(super) read_options: ReadOptions,
    pub(super) dataset_options: DatasetOptions,
    pub(super) feature_options: FeatureOptions,
    pub(super) columns: Vec<(ColumnRole, String)>,
    pub(super) problem_name: Option<String>,
    pub(super) metric_name: Option<String>,
    pub(super) skip_bad_files: bool,
}

macro_rules! adders {
    ($($(#[$meta:meta])* $field:ident: $item:ty;)+) => {$(
        $(#[$meta])*
        #[must_use]
        pub fn $field(mut self, source: impl Into<$item>) -> Self {
            self.$field.push(source.into());
            self
        }
    )+};
}

impl Inputs {
    /// No inputs yet.
    pub fn new() -> Self {
        Self::default()
    }

    adders! {
        /// Runs: a long table, a wide one of problems by algorithms, or another tool's export.
        results: Source;
        /// `problem`, then one column per meta-feature.
        features: Source;
        /// `problem`, then one column of 0 and 1 per algorithm.
        labels: Source;
        /// `problem`, then one column of ranks per algorithm.
        ranks: Source;
        /// `problem`, and any of `group`, `fold`, `file`, `target`, `feature_cost` and `tag.KEY`.
        problems: Source;
        /// `problem`, `algorithm_a`, `algorithm_b` and `disagreement`.
        disagreement: Source;
        /// A raw dataset to extract meta-features from. The problem is named after the file.
        dataset: Source;
        /// The folder of an ASlib scenario.
        aslib: PathBuf;
    }

    setters! {
        /// The folder that holds each problem's `file`. Without a problems table, every table in it is a problem.
        datasets: impl Into<PathBuf> => |folder| Some(folder.into());
        /// How every file is read.
        read_options: ReadOptions => |options| options.shared();
        /// How datasets are read. A problem's own `target` overrides the one given here.
        dataset_options: DatasetOptions => |options| options;
        /// Which meta-features are extracted from datasets.
        feature_options: FeatureOptions => |options| options;
        /// The problem of results that name none, such as scikit-learn's and Optuna's.
        problem_name: &str => |name| Some(name.into());
        /// The metric of results that name none, such as a wide table and Optuna's.
        metric_name: &str => |name| Some(name.into());
        /// Leaves out, with a notice, the datasets that cannot be read, instead of failing.
        skip_bad_files: bool => |skip| skip;
    }

    /// Says what a column holds. Several columns may together name the problem or the algorithm.
    #[must_use]
    pub fn column(mut self, role: ColumnRole, name: &str) -> Self {
        self.columns.push((role, name.into()));
        self
    }

    /// Whether no table, scenario or dataset is given.
    pub fn is_empty(&self) -> bool {
        let tables =
            [&self.results, &self.features, &self.labels, &self.ranks, &self.problems, &self.disagreement];
        tables.iter().all(|sources| sources.is_empty())
            && self.dataset.is_empty()
            && self.aslib.is_empty()
            && self.datasets.is_none()
    }
}
