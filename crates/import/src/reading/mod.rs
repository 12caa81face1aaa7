//! How a table was read, as a plain value.

mod notes;
mod role;
mod show;

pub use notes::ingest_notes;
pub use role::ColumnRole;

use std::path::Path;

use whichalgo_core::choice::choice;
use whichalgo_core::error::Result;
use whichalgo_core::facts::Direction;
use whichalgo_core::vocabulary::Unit;

use crate::results::{SavedTable, save_readings};

choice! {
    /// What the rows and the columns of a table stand for.
    #[derive(Default)]
    Layout, "layout" {
        /// Results with a row per run and a column per metric.
        #[default]
        Long = "long",
        /// Results with a row per run and metric.
        RowPerMetric = "row-per-metric",
        /// Results with problems or folds in the rows, and algorithms in the columns.
        Wide = "wide",
        /// Results with algorithms in the rows, and problems in the columns.
        Transposed = "transposed",
        /// Features, labels, parameters or other facts, and no runs.
        Facts = "facts",
        /// Results with a column per repetition or fold.
        Repetitions = "repetitions",
    }
}

/// How one table was read, with the reason for each part. `Inputs` can override any of them.
///
/// It prints as a few lines. Its ranking shows at once whether a direction is the wrong way round.
///
/// ```
/// use whichalgo::{Database, Direction, Inputs, WriteOptions};
/// # let folder = tempfile::tempdir()?;
/// # let path = folder.path().join("scores.csv");
/// std::fs::write(&path, "dataset,model,fit_time,rmse\ncars,ridge,0.2,3.1\ncars,forest,1.5,2.4\n")?;
/// let inputs = Inputs::new().results(&path);
/// let dry_run = WriteOptions::new().dry_run(true);
/// let changes = Database::in_memory()?.write_with(&dry_run, |tx| tx.add_inputs(&inputs))?;
///
/// let reading = &changes.readings[0];
/// let objective = reading.objective.as_ref().unwrap();
/// assert_eq!((objective.metric.as_str(), objective.direction), ("rmse", Direction::Minimize));
/// assert_eq!(reading.ranking[0].algorithm, "forest");
/// # Ok::<(), Box<dyn std::error::Error>>(())
/// ```
#[derive(Clone, Debug, PartialEq)]
#[non_exhaustive]
pub struct Reading {
    /// The file, or the name given to a table in memory.
    pub source: String,
    /// What its rows and columns stand for.
    pub layout: Layout,
    /// What it was taken for, in words.
    pub description: String,
    /// The tool whose export it is.
    pub tool: Option<String>,
    /// The problem of results that name none.
    pub problem: Option<String>,
    /// The role of each column. A column with two roles comes twice.
    pub columns: Vec<ColumnReading>,
    /// The metrics that were stored, and `runtime` if there is one.
    pub metrics: Vec<MetricReading>,
    /// The metric that the ranking goes by. In a store without runs, it becomes the default.
    pub objective: Option<ObjectiveReading>,
    /// Each status that occurs.
    pub statuses: Vec<StatusReading>,
    /// The table's algorithms by their mean on the problems that they share, best first. For a time, fewer failures
    /// come before a lower mean. An algorithm that ran on few of those problems is left out.
    pub ranking: Vec<AlgorithmMean>,
    /// How many problems the ranking goes by, unless every algorithm ran on every problem. Beyond a million
    /// pairs of problem and algorithm, they are a sample.
    pub shared_problems: Option<usize>,
    /// The task of those problems, if they have one.
    pub(crate) ranked_task: Option<String>,
    pub(crate) is_ranked_on_sample: bool,
    pub(crate) saved: Option<SavedTable>,
    pub(crate) shown: Shown,
}

/// How a reading comes among the notes of its ingest.
#[derive(Clone, Debug, PartialEq)]
pub(crate) enum Shown {
    Alone,
    /// It is the first of several that were read alike.
    AsSummary(Box<Reading>),
    InSummary,
}

/// What a column was taken for.
#[derive(Clone, Debug, PartialEq)]
#[non_exhaustive]
pub struct ColumnReading {
    /// The column's name, which is empty if it has none.
    pub name: String,
    /// What it holds.
    pub role: ColumnRole,
    /// Why.
    pub reason: String,
}

/// Which way a metric gets better, and what its numbers count.
#[derive(Clone, Debug, PartialEq)]
#[non_exhaustive]
pub struct MetricReading {
    /// The name that it is stored under.
    pub name: String,
    /// Which way it gets better.
    pub direction: Direction,
    /// Why that way.
    pub reason: String,
    /// The unit in the table, for times and shares.
    pub unit: Option<Unit>,
    /// Why that unit; empty without one.
    pub unit_reason: String,
}

/// The metric that a table is judged by.
#[derive(Clone, Debug, PartialEq)]
#[non_exhaustive]
pub struct ObjectiveReading {
    /// The metric, or `runtime`.
    pub metric: String,
    /// Which way it gets better.
    pub direction: Direction,
    /// Why this metric.
    pub reason: String,
}

/// What a status was taken to mean.
#[derive(Clone, Debug, PartialEq)]
#[non_exhaustive]
pub struct StatusReading {
    /// The word as it is written.
    pub word: String,
    /// Whether runs with it count as successful.
    pub succeeded: bool,
    /// How many runs have it.
    pub runs: usize,
    /// Why.
    pub reason: String,
}

/// An algorithm's mean in one table. It is a check on the reading, and no advice.
#[derive(Clone, Debug, PartialEq)]
#[non_exhaustive]
pub struct AlgorithmMean {
    /// The algorithm's name.
    pub algorithm: String,
    /// The mean over the problems of its mean on each. A failed run counts as the table's worst value, or as ten cutoffs of runtime.
    pub mean: f64,
    /// How many runs it has on those problems.
    pub runs: usize,
    /// How many of those failed, or have no value.
    pub failures: usize,
}

impl Reading {
    /// Saves how the tables of results were read, as a small JSON file for `Inputs::reading`.
    ///
    /// With that file no role or direction is inferred, and a table with other columns is refused.
    ///
    /// ```
    /// use whichalgo::reading::Reading;
    /// use whichalgo::{Database, Inputs};
    /// # let folder = tempfile::tempdir()?;
    /// # let [monday, tuesday, saved] = ["monday.csv", "tuesday.csv", "reading.json"].map(|name| folder.path().join(name));
    /// std::fs::write(&monday, "dataset,model,rmse\ncars,ridge,3.1\ncars,forest,2.4\n")?;
    /// let database = Database::in_memory()?;
    /// let changes = database.write(|tx| tx.add_inputs(&Inputs::new().results(&monday)))?;
    /// Reading::save(&changes.readings, &saved)?;
    ///
    /// std::fs::write(&tuesday, "dataset,model,mae\nbikes,ridge,1.2\n")?;
    /// let nightly = Inputs::new().results(&tuesday).reading(&saved);
    /// assert!(database.write(|tx| tx.add_inputs(&nightly)).is_err());
    /// # Ok::<(), Box<dyn std::error::Error>>(())
    /// ```
    pub fn save(readings: &[Self], path: impl AsRef<Path>) -> Result<()> {
        save_readings(readings, path.as_ref())
    }

    #[doc(hidden)]
    pub fn new(source: &str, layout: Layout, description: String, columns: Vec<ColumnReading>) -> Self {
        Self {
            source: source.into(),
            layout,
            description,
            tool: None,
            problem: None,
            columns,
            metrics: Vec::new(),
            objective: None,
            statuses: Vec::new(),
            ranking: Vec::new(),
            shared_problems: None,
            ranked_task: None,
            is_ranked_on_sample: false,
            saved: None,
            shown: Shown::Alone,
        }
    }
}
