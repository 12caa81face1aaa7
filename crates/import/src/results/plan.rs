//! How the rows of one results table become runs.

use whichalgo_core::facts::Direction;
use whichalgo_core::vocabulary::Unit;

use super::statuses::StatusColumn;
use super::summaries::SummaryLabels;
use crate::naming::Naming;
use crate::reading::Layout;

/// The name of a metric that neither the table nor the user names.
pub(super) const UNNAMED_METRIC: &str = "value";
/// The metric under which problems with different metrics are compared. Higher is better.
pub(super) const COMMON_METRIC: &str = "result";

pub(super) struct Plan {
    pub layout: Layout,
    /// The tool whose export this is.
    pub tool: Option<&'static str>,
    /// The direction that the tool gives all its scores.
    pub tool_direction: Option<Direction>,
    /// None where each series has its own.
    pub problem: Option<Naming>,
    /// None where each series has its own.
    pub algorithm: Option<Naming>,
    /// Each row gives one run per series.
    pub series: Vec<Series>,
    pub repetition: Option<usize>,
    pub fold: Option<usize>,
    pub cutoff: Option<ScoreColumn>,
    pub version: Option<usize>,
    pub choice_probability: Option<usize>,
    pub row_metric: Option<RowMetric>,
    /// Whether a run that comes again is a further repetition, and no mistake.
    pub numbers_repeats: bool,
    pub summaries: SummaryLabels,
}

impl Plan {
    pub fn new(layout: Layout) -> Self {
        Self {
            layout,
            tool: None,
            tool_direction: None,
            problem: None,
            algorithm: None,
            series: Vec::new(),
            repetition: None,
            fold: None,
            cutoff: None,
            version: None,
            choice_probability: None,
            row_metric: None,
            numbers_repeats: false,
            summaries: SummaryLabels::default(),
        }
    }

    /// Whether an empty cell is a run never made, rather than one without a score.
    pub fn is_matrix(&self) -> bool {
        matches!(self.layout, Layout::Wide | Layout::Transposed)
    }
}

/// The columns that make one run of a row, and what the header says about that run.
#[derive(Clone, Default)]
pub(super) struct Series {
    pub problem: Option<String>,
    pub algorithm: Option<String>,
    pub fold: Option<u32>,
    pub metrics: Vec<ScoreColumn>,
    /// Times that add up.
    pub runtime: Vec<ScoreColumn>,
    pub statuses: Vec<StatusColumn>,
}

impl Series {
    /// As solvers' results have.
    pub fn has_times_and_statuses(&self) -> bool {
        !self.runtime.is_empty() && !self.statuses.is_empty()
    }
}

/// A column of scores or of times.
#[derive(Clone)]
pub(super) struct ScoreColumn {
    /// The metric's name.
    pub name: String,
    pub column: usize,
    /// For times that are stored in seconds.
    pub time: Option<TimeScale>,
    /// Whether the user or the exporting tool calls it a metric.
    pub is_declared: bool,
}

impl ScoreColumn {
    pub fn new(name: &str, column: usize) -> Self {
        Self { name: name.into(), column, time: None, is_declared: false }
    }
}

/// What the bare numbers of a column of times count.
#[derive(Clone, Copy)]
pub(super) struct TimeScale {
    pub unit: Unit,
    /// A column that overrides `unit` row by row.
    pub unit_column: Option<usize>,
    /// Whether that column also has other units than those of time, whose numbers stay as they are.
    pub is_optional: bool,
    pub reason: &'static str,
}

/// A metric whose name is in the row. Its values are the series' only metric.
pub(super) struct RowMetric {
    pub name: usize,
    /// A list of one value per fold, which overrides the single value.
    pub per_fold: Option<usize>,
    /// Whether each value is also stored as [`COMMON_METRIC`].
    pub has_common: bool,
    /// Further metrics, each in a column of its own.
    pub others: Vec<ScoreColumn>,
}
