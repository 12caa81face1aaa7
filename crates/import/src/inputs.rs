//! What to ingest.

use std::path::PathBuf;

use whichalgo_core::choice::setters;
use whichalgo_core::facts::Direction;
use whichalgo_core::names::name_key;
use whichalgo_core::objective::Objective;
use whichalgo_core::settings::settings;
use whichalgo_core::vocabulary::Unit;
use whichalgo_features::dataset::{Dataset, DatasetOptions, Task};
use whichalgo_features::metafeatures::FeatureOptions;
use whichalgo_tables::{ReadOptions, Source};

use super::dataset_list::GivenDataset;
use super::overrides::{StatusMeaning, UnitOfColumn};
use super::usage::Usage;
use crate::reading::{ColumnRole, Layout};

/// Tables, ASlib scenarios and raw datasets for `Transaction::add_inputs`.
///
/// Each kind of input may be given several times. `docs/reference/inputs.md` describes their shapes. The
/// settings override any part of a table's `Reading`, and one that takes no effect is an error.
///
/// ```
/// use whichalgo::reading::{ColumnRole};
/// use whichalgo::{Inputs};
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
    pub(super) parameters: Vec<Source>,
    pub(super) steps: Vec<Source>,
    pub(super) step_costs: Vec<Source>,
    pub(super) dataset: Vec<GivenDataset>,
    pub(super) aslib: Vec<PathBuf>,
    pub(super) datasets: Option<PathBuf>,
    pub(super) dump: Option<PathBuf>,
    pub(super) read_options: ReadOptions,
    pub(super) dataset_options: DatasetOptions,
    pub(super) feature_options: FeatureOptions,
    pub(super) columns: Vec<ColumnMapping>,
    pub(super) problem_name: Option<String>,
    pub(super) algorithm_name: Option<String>,
    pub(super) layout: Option<Layout>,
    pub(super) reading: Option<PathBuf>,
    pub(super) metric_name: Option<String>,
    pub(super) task: Option<String>,
    pub(super) skip_bad_files: bool,
    pub(super) family: Option<String>,
    pub(super) exact_names: bool,
    /// Patterns for the names of benchmarks.
    pub(super) names: Vec<String>,
    /// Each word, and whether it means success.
    pub(super) statuses: Vec<(String, bool)>,
    /// By the name of a column or a metric.
    pub(super) units: Vec<(String, Unit)>,
    /// By metric.
    pub(super) directions: Vec<(String, Direction)>,
    pub(super) objective: Objective,
    pub(super) usage: Usage,
}

#[derive(Clone, Debug)]
pub(super) struct ColumnMapping {
    pub role: ColumnRole,
    pub column: String,
}

impl ColumnMapping {
    /// Its name in the record of the settings used.
    pub fn as_setting(&self) -> String {
        format!("column {}={}", self.role, self.column)
    }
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
        /// Runs: a long or wide table, what a benchmark harness or another tool wrote, or a folder of those.
        results: Source;
        /// `problem`, then one column per meta-feature.
        features: Source;
        /// `problem`, then one column of 0 and 1 per algorithm.
        labels: Source;
        /// `problem`, then one column of ranks per algorithm.
        ranks: Source;
        /// `problem`, and any of `group`, `fold`, `task`, `file`, `target`, `feature_cost` and `tag.KEY`.
        problems: Source;
        /// `problem`, `algorithm_a`, `algorithm_b` and `disagreement`.
        disagreement: Source;
        /// `algorithm`, optionally `family`, and one column per parameter.
        parameters: Source;
        /// Feature steps: `step`, and any of `requires`, `features` and `default`.
        steps: Source;
        /// `problem`, `step`, `cost` and `status`; or `problem`, then one column of costs per step.
        step_costs: Source;
        /// The folder of an ASlib scenario.
        aslib: PathBuf;
    }

    setters! {
        /// The folder that holds each problem's `file`. Without a problems table, every table in it is a problem.
        datasets: impl Into<PathBuf> => |folder| Some(folder.into());
        /// A folder that a dump was written to. It is restored before the other inputs are added.
        dump: impl Into<PathBuf> => |folder| Some(folder.into());
        /// A file that `Reading::save` wrote. Tables of results are read as it says, and must have its columns.
        reading: impl Into<PathBuf> => |file| Some(file.into());
        /// How every file is read.
        read_options: ReadOptions => |options| options.shared();
        /// How datasets are read. A problem's own `target` overrides the one given here.
        ///
        /// Its task is also that of the problems in tables that name none.
        dataset_options: DatasetOptions => |options| options;
        /// Which meta-features are extracted from datasets.
        feature_options: FeatureOptions => |options| options;
        /// The metric of results that name none, such as a wide table and Optuna's.
        metric_name: &str => |name| Some(name.into());
        /// What becomes the store's default. Its metric also names that of results that name none.
        objective: Objective => |objective| objective;
    }

    /// A raw dataset to extract meta-features from. The problem is named after the file.
    #[must_use]
    pub fn dataset(mut self, source: impl Into<Source>) -> Self {
        self.dataset.push(GivenDataset::Unread(source.into()));
        self
    }

    /// A dataset that is read already, such as a sparse matrix. It keeps its own target and task.
    #[must_use]
    pub fn loaded_dataset(mut self, dataset: Dataset) -> Self {
        self.dataset.push(GivenDataset::Loaded(dataset));
        self
    }

    /// Says which way a metric gets better, whatever its name implies.
    #[must_use]
    pub fn direction(mut self, metric: &str, direction: Direction) -> Self {
        self.directions.push((metric.into(), direction));
        self
    }

    /// Whether no table, scenario, dataset or dump is given.
    pub fn is_empty(&self) -> bool {
        let tables = [
            &self.results,
            &self.features,
            &self.labels,
            &self.ranks,
            &self.problems,
            &self.disagreement,
            &self.parameters,
            &self.steps,
            &self.step_costs,
        ];
        tables.iter().all(|sources| sources.is_empty())
            && !self.has_datasets()
            && self.aslib.is_empty()
            && self.dump.is_none()
    }

    /// Whether a table of results or a scenario is given.
    #[doc(hidden)]
    pub fn has_runs(&self) -> bool {
        !self.results.is_empty() || !self.aslib.is_empty()
    }

    /// A copy for one ingest, with a fresh record of the settings used.
    pub(crate) fn for_one_ingest(&self) -> Self {
        let mut dataset_options = self.dataset_options.clone();
        dataset_options.task = dataset_options.task.or_else(|| self.task.as_ref()?.parse().ok());
        Self {
            dataset_options,
            read_options: self.read_options.clone().shared(),
            metric_name: self.metric_name.clone().or_else(|| self.objective.metric.clone()),
            usage: Usage::default(),
            ..self.clone()
        }
    }

    pub(super) fn has_datasets(&self) -> bool {
        !self.dataset.is_empty() || self.datasets.is_some()
    }

    /// Whether the user gives this column a role.
    pub(super) fn maps(&self, column: &str) -> bool {
        self.columns.iter().any(|mapping| name_key(&mapping.column) == name_key(column))
    }

    /// Whether the user gives some column this role.
    pub(super) fn maps_role(&self, role: ColumnRole) -> bool {
        self.columns.iter().any(|mapping| mapping.role == role)
    }

    /// Whether the user says that this status means success.
    pub(super) fn status_of(&self, word: &str) -> Option<bool> {
        self.statuses
            .iter()
            .find_map(|(given, succeeded)| given.eq_ignore_ascii_case(word).then_some(*succeeded))
    }

    /// The unit that the user gives for this name, if it `fits`.
    pub(super) fn unit_of(&self, name: &str, fits: fn(Unit) -> bool) -> Option<Unit> {
        let (given, unit) =
            self.units.iter().find(|(given, unit)| name_key(given) == name_key(name) && fits(*unit))?;
        self.usage.record(&format!("unit {given}"));
        Some(*unit)
    }

    /// Whether tables or datasets give the problems' features.
    pub(super) fn has_features(&self) -> bool {
        !self.features.is_empty() || self.has_datasets()
    }

    /// The task of the problems in tables that name none.
    pub(super) fn task_of_all(&self) -> Option<&str> {
        self.usage.record("task");
        self.task.as_deref().or(self.dataset_options.task.map(Task::name))
    }
}

settings! {
    impl Inputs, "How the inputs are understood" {
        /// The task of the problems that name none, under any name, such as `sort`. Queries ask about one task.
        "task": text<String> "NAME"
        fn task(self, name: &str) { self.task = Some(name.into()) }

        /// Says what a column holds, such as `algorithm=solver`. Several columns may together name the problem
        /// or the algorithm.
        "column": pairs<ColumnMapping> "ROLE=COLUMN"
        fn column(self, role: ColumnRole, name: &str) { self.columns.push(ColumnMapping { role, column: name.into() }) }

        /// The problem of results that name none, such as scikit-learn's and Optuna's.
        "problem": text<String> "NAME"
        fn problem_name(self, name: &str) { self.problem_name = Some(name.into()) }

        /// The algorithm of results that name none. Among several such files, each file's name is its algorithm.
        "algorithm": text<String> "NAME"
        fn algorithm_name(self, name: &str) { self.algorithm_name = Some(name.into()) }

        /// What the columns of results stand for: metrics (long), algorithms (wide), problems (transposed) or
        /// repetitions.
        "layout": one<Layout> "LAYOUT"
        fn layout(self, layout: Layout) { self.layout = Some(layout) }

        /// Says what the parts of a benchmark's name mean, as in `{task}/{algorithm}/{size}`. Any other placeholder is
        /// a feature, and `{_}` is left out. Of several patterns, the first that matches counts.
        "names": each<String> "PATTERN"
        fn names(self, pattern: &str) { self.names.push(pattern.into()) }

        /// Says whether a status means that the run succeeded, as in `SAT=ok` or `GAVE UP=failed`.
        "status": pairs<StatusMeaning> "WORD=ok|failed"
        fn status(self, word: &str, succeeded: bool) { self.statuses.push((word.into(), succeeded)) }

        /// Says what a column's numbers count: ns, us, ms, s, min, h, days, percent, fraction, mixed or as-written.
        ///
        /// `name` may also be a metric, `runtime` or `cutoff`.
        "unit": pairs<UnitOfColumn> "COLUMN=UNIT"
        fn unit(self, name: &str, unit: Unit) { self.units.push((name.into(), unit)) }

        /// The family of the algorithms whose table names none, such as the estimator of a search.
        "family": text<String> "NAME"
        fn family(self, name: &str) { self.family = Some(name.into()) }

        /// Takes every name in results as it is written: none is another's spelling, a summary or a description.
        "exact_names": one<bool> ""
        fn exact_names(self, is_exact: bool) { self.exact_names = is_exact }

        /// Leaves out, with a notice, the datasets that cannot be read, instead of failing.
        "skip_bad_files": one<bool> ""
        fn skip_bad_files(self, skip: bool) { self.skip_bad_files = skip }
    }
}
