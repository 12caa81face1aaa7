//! The trials that were made on new problems.

use std::collections::{BTreeMap, BTreeSet};

use whichalgo_core::error::{Result, bail};
use whichalgo_core::facts::{Run, STOPPED};
use whichalgo_core::message::{Notice, message, setting};
use whichalgo_core::objective::RUNTIME;
use whichalgo_core::settings::settings;
use whichalgo_learn::next::TrialResult;
#[cfg(feature = "import")]
use whichalgo_tables::{ReadOptions, Source};

use super::answer::known;
use crate::store::{Catalog, Facts, RunLog, RunNotes, RunRow};
use crate::targets::{ColumnIndex, Goal, RelativeValues, Standing, Standings, Targets};

/// Stands for any failure, and is no number of a stored status.
const UNNAMED_STATUS: u32 = u32::MAX;

/// One run of a trial.
#[derive(Clone, Debug)]
pub(super) struct TrialRun {
    pub algorithm: String,
    metrics: BTreeMap<String, f64>,
    runtime: Option<f64>,
    cutoff: Option<f64>,
    failed: bool,
    /// Ended from outside before its cutoff, so that its outcome is unknown.
    stopped: bool,
}

/// The trials made so far on new problems, and how many more to plan.
///
/// ```
/// use whichalgo::{Database, Options, Run, Trials};
///
/// let snapshot = Database::builtin("weka13")?.snapshot()?;
/// let first = snapshot.next(None, &Trials::new().steps(1), &Options::new())?.steps.remove(0);
/// let known = Trials::new().known(&Run::new("mine", &first.algorithm).metric("accuracy", 0.71));
/// let plan = snapshot.next(None, &known, &Options::new())?;
/// assert!(plan.steps.iter().all(|step| step.algorithm != first.algorithm));
/// # Ok::<(), whichalgo::Error>(())
/// ```
#[derive(Clone, Debug, Default)]
#[non_exhaustive]
pub struct Trials {
    pub(super) by_problem: BTreeMap<String, Vec<TrialRun>>,
    pub(super) steps: Option<usize>,
    pub(super) budget: Option<f64>,
    pub(super) notices: Vec<Notice>,
}

settings! {
    impl Trials, "The plan" {
        /// How many trials to plan: 5 by default, or as many as a budget allows.
        "steps": one<usize> "N"
        fn steps(self, count: usize) { self.steps = Some(count) }

        /// The seconds that the planned trials are expected to take together, at most.
        "budget": one<f64> "SECONDS"
        fn budget(self, seconds: f64) { self.budget = Some(seconds) }
    }
}

impl Trials {
    /// Nothing tried yet.
    pub fn new() -> Self {
        Self::default()
    }

    /// Adds the result of a trial.
    #[must_use]
    pub fn known(mut self, run: &Run<'_>) -> Self {
        self.add(run);
        self
    }

    /// Adds the trials in a results table.
    #[cfg(feature = "import")]
    pub fn read(mut self, source: impl Into<Source>, options: &ReadOptions) -> Result<Self> {
        let notices = whichalgo_import::read_results(source, options, &mut |run| {
            self.add(run);
            Ok(())
        })?;
        self.notices.extend(notices);
        Ok(self)
    }

    fn add(&mut self, run: &Run<'_>) {
        let metrics: BTreeMap<String, f64> =
            run.metrics.iter().map(|&(name, value)| (name.into(), value)).collect();
        let runtime = metrics.get(RUNTIME).copied().or(run.runtime);
        let had_all_the_time = runtime.zip(run.cutoff).is_some_and(|(seconds, cutoff)| seconds >= cutoff);
        let says_stopped = run.failure().is_some_and(|status| status.eq_ignore_ascii_case(STOPPED));
        self.by_problem.entry(run.problem.into()).or_default().push(TrialRun {
            algorithm: run.algorithm.into(),
            runtime,
            metrics,
            cutoff: run.cutoff,
            failed: run.failure().is_some(),
            stopped: says_stopped && !had_all_the_time || run.is_inapplicable(),
        });
    }
}

impl TrialRun {
    /// Only a failed run may lack its score.
    fn score(&self, goal: &Goal) -> Result<Option<f64>> {
        let score = if goal.metric.is_none() { self.runtime } else { self.metrics.get(&goal.name).copied() };
        if score.map_or(!self.failed, f64::is_infinite) {
            bail!([Algorithm: self.algorithm, Metric: goal.name], message!["the trial of ", format!("{:?}", self.algorithm), " has no finite ", format!("{:?}", goal.name), ", which the store judges by; give that column, or choose another ", setting("metric")]);
        }
        Ok(score)
    }
}

/// The algorithms that trials can be of.
pub(super) struct TrialAlgorithms<'a> {
    pub columns: &'a ColumnIndex,
    /// The catalog that the columns' ids are from; without one, they are found by their names.
    pub catalog: Option<&'a Catalog>,
    /// The column that relative values are ratios to.
    pub default: Option<usize>,
}

impl TrialAlgorithms<'_> {
    fn id(&self, name: &str) -> Option<u32> {
        match self.catalog {
            Some(catalog) => catalog.algorithms.id(name),
            None => {
                self.columns.names.binary_search_by(|own| own.as_str().cmp(name)).ok().map(|id| id as u32)
            }
        }
    }
}

/// Each tried algorithm's result, by the rules that hold for stored runs.
///
/// `unknown` gets the names of those that the store does not have.
pub(super) fn results_of<'a>(
    runs: &'a [TrialRun],
    goal: &Goal,
    algorithms: &TrialAlgorithms<'_>,
    unknown: &mut BTreeSet<&'a str>,
) -> Result<Vec<TrialResult>> {
    let mut log = RunLog::default();
    let mut stopped = BTreeSet::new();
    for (run, repetition) in runs.iter().zip(0..) {
        let Some(algorithm) = algorithms.id(&run.algorithm) else {
            unknown.insert(&run.algorithm);
            continue;
        };
        if run.stopped {
            stopped.extend(algorithms.columns.column(algorithm));
            continue;
        }
        // A trial was made to get this score, so one that came out as NaN has failed.
        let score = run.score(goal)?;
        let has_failed = run.failed || score.is_some_and(f64::is_nan);
        let notes = RunNotes {
            failure: has_failed.then_some(UNNAMED_STATUS),
            cutoff: run.cutoff,
            ..RunNotes::default()
        };
        let row =
            RunRow { algorithm, repetition, runtime: run.runtime, notes: Some(notes), ..RunRow::default() };
        log.push(row, goal.metric.zip(score));
    }
    let derived = Standings::from_runs(&log, goal, algorithms.columns)?;
    let mut values = Targets::new(&derived, &Facts::default(), goal, algorithms.columns).values;
    if goal.is_relative() {
        values = RelativeValues::new(values.as_row(), algorithms.default, goal)?.log_ratios;
    }
    let result = |standing: &Standing| {
        let algorithm = algorithms.columns.column(standing.algorithm)?;
        let result = TrialResult::new(algorithm, values[algorithm], standing.failed_share());
        Some(TrialResult { seconds: result.value.and(known(standing.runtime)), ..result })
    };
    let mut results: Vec<TrialResult> = derived.standings.iter().filter_map(result).collect();
    for result in &results {
        stopped.remove(&result.algorithm);
    }
    results.extend(stopped.into_iter().map(TrialResult::unknown));
    Ok(results)
}
