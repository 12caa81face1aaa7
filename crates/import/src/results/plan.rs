//! How the rows of one results table become runs.

use std::collections::BTreeMap;

use whichalgo_core::facts::Direction;
use whichalgo_core::vocabulary::Unit;

use super::edits::Edit;
use super::statuses::StatusColumn;
use crate::columns::{TableColumns, text};
use crate::naming::Naming;
use crate::reading::Layout;

/// The name of a metric that neither the table nor the user names.
pub(super) const UNNAMED_METRIC: &str = "value";
/// The metric under which problems with different metrics are compared. Higher is better.
pub(super) const COMMON_METRIC: &str = "result";

#[derive(Default)]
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
    /// By an algorithm's name in the table, the other spelling that it is stored under.
    pub spellings: BTreeMap<String, String>,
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
    /// The metric of a table whose headings name none.
    pub cell_metric: Option<String>,
    /// By column, the value of the only rows that are read.
    pub only_rows: BTreeMap<String, String>,
    /// Whether nothing but its file's name gives the algorithm.
    pub is_named_after_file: bool,
    /// Whether only other files like it, with results on the same problems, can bear that out.
    pub needs_other_files: bool,
    /// What is done to the rows before they are read.
    pub edits: Vec<Edit>,
}

impl Plan {
    pub fn has_statuses(&self) -> bool {
        self.series.iter().any(|series| !series.statuses.is_empty())
    }

    /// Whether an empty cell is a run never made, rather than one without a score.
    pub fn is_matrix(&self) -> bool {
        matches!(self.layout, Layout::Wide | Layout::Transposed | Layout::Repetitions)
    }
}

/// The columns that make one run of a row, and what the header says about that run.
#[derive(Clone, Default)]
pub(super) struct Series {
    pub problem: Option<String>,
    pub algorithm: Option<String>,
    pub repetition: Option<u32>,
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

    /// The rows that have a result, and no status that speaks against it.
    pub fn successful_rows(&self, columns: &TableColumns<'_>) -> Vec<usize> {
        let scores = self.metrics.first().into_iter().chain(self.runtime.first());
        let results: Vec<&[f64]> = scores.map(|score| columns.lenient_numbers(score.column)).collect();
        let mut rows: Vec<usize> = (0..columns.sample.len()).collect();
        rows.retain(|&row| results.iter().any(|values| !values[row].is_nan()));
        for status in &self.statuses {
            let cells = columns.texts(status.column);
            let mut has_failed = foldhash::HashMap::default();
            rows.retain(|&row| {
                let cell = text(&cells, row).unwrap_or_default();
                !*has_failed.entry(cell).or_insert_with(|| status.is_failure(cell))
            });
        }
        rows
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
    /// Whether its rows hold different metrics, each in a unit of its own.
    pub is_of_any_metric: bool,
}

impl ScoreColumn {
    pub fn new(name: &str, column: usize) -> Self {
        Self { name: name.into(), column, time: None, is_declared: false, is_of_any_metric: false }
    }
}

/// What the bare numbers of a column of times count.
#[derive(Clone, Copy)]
pub(super) struct TimeScale {
    pub unit: Unit,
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
