//! How long each solver and each feature step took on each stored problem.

use std::collections::BTreeMap;
use std::sync::Arc;

use whichalgo_core::control::Control;
use whichalgo_core::error::{Result, bail};
use whichalgo_core::facts::INAPPLICABLE;
use whichalgo_core::message::{Notice, command, message, notice, setting};
use whichalgo_core::objective::RUNTIME;

use super::ScheduleOptions;
use super::steps::{FeatureSteps, StepOutcome};
use crate::snapshot::{ProblemSet, ResolvedScope, Snapshot};
use crate::store::{Catalog, ProblemRecord, RunRow};

const PRESOLVED: &str = "presolved";
/// A failure after this share of its cutoff is a timeout, whatever its status says.
const NEARLY_ALL: f64 = 0.95;

#[derive(Clone, Copy, Debug, PartialEq)]
pub(super) enum Ending {
    Solved,
    /// More time would not have helped, as after a crash.
    Failed,
    /// It reached its own cutoff.
    TimedOut,
    /// It was ended early from outside.
    Stopped,
}

#[derive(Clone, Copy, Debug)]
pub(super) struct TimedRun {
    pub algorithm: usize,
    /// Infinite for a failure of unknown length.
    pub seconds: f64,
    pub ending: Ending,
    pub cutoff: Option<f64>,
}

#[derive(Clone, Debug, Default)]
pub(super) struct ProblemTimings {
    /// By algorithm, and then by repetition.
    pub runs: Vec<TimedRun>,
    /// By the step's name.
    pub steps: BTreeMap<String, StepOutcome>,
}

pub(crate) struct Timings {
    pub(super) scope: Arc<ResolvedScope>,
    pub(super) set: Arc<ProblemSet>,
    /// By the rows of the set.
    pub(super) problems: Vec<ProblemTimings>,
    pub(super) steps: FeatureSteps,
    pub(super) cutoff: f64,
    pub(super) cores: Option<usize>,
    pub(crate) notices: Vec<Notice>,
}

impl TimedRun {
    /// Nothing for a success without a runtime.
    fn new(row: &RunRow, algorithm: usize, catalog: &Catalog) -> Option<Self> {
        let notes = row.notes();
        let run = |ending, seconds| Self { algorithm, seconds, ending, cutoff: notes.cutoff };
        let Some(status) = notes.failure else { return Some(run(Ending::Solved, row.runtime?)) };
        if row.is_stopped(catalog) {
            return Some(run(Ending::Stopped, row.runtime.or(notes.cutoff)?));
        }
        if catalog.words.name(status).eq_ignore_ascii_case(INAPPLICABLE) {
            // It cannot solve the problem, and takes no time to find that out.
            return Some(run(Ending::Failed, 0.0));
        }
        let says_timeout = catalog.words.name(status).eq_ignore_ascii_case("timeout");
        let seconds = row.runtime.unwrap_or(f64::INFINITY);
        Some(match notes.cutoff {
            Some(cutoff) if row.runtime.is_none() && says_timeout => run(Ending::TimedOut, cutoff),
            Some(cutoff) if seconds.is_finite() && seconds >= NEARLY_ALL * cutoff => {
                run(Ending::TimedOut, seconds)
            }
            None if says_timeout && seconds.is_finite() => run(Ending::TimedOut, seconds),
            _ => run(Ending::Failed, seconds),
        })
    }
}

impl ProblemTimings {
    fn read(snapshot: &Snapshot, scope: &ResolvedScope, id: u32, record: &ProblemRecord) -> Result<Self> {
        let catalog = snapshot.catalog();
        let log = scope.runs(snapshot, id, record)?.unwrap_or_default();
        let log = log.effective();
        let current =
            log.rows.iter().zip(log.is_current(&scope.goal.versions)).filter(|&(_, is_current)| is_current);
        let mut rows: Vec<&RunRow> = current.map(|(row, _)| row).collect();
        rows.sort_by_key(|row| (scope.algorithms.column(row.algorithm), row.repetition, row.fold));
        let timed = |row: &RunRow| TimedRun::new(row, scope.algorithms.column(row.algorithm)?, catalog);

        let facts = record.facts();
        let mut steps = BTreeMap::<String, StepOutcome>::new();
        for (&step, &seconds) in &facts.step_costs {
            steps.entry(catalog.steps.name(step).into()).or_default().seconds = seconds;
        }
        for (&step, status) in &facts.step_statuses {
            steps.entry(catalog.steps.name(step).into()).or_default().solves =
                status.eq_ignore_ascii_case(PRESOLVED);
        }
        Ok(Self { runs: rows.into_iter().filter_map(timed).collect(), steps })
    }

    pub fn runs_by_algorithm(&self) -> impl Iterator<Item = &[TimedRun]> {
        self.runs.chunk_by(|a, b| a.algorithm == b.algorithm)
    }

    /// The longest cutoff of a run that was left to finish.
    pub fn cutoff(&self) -> Option<f64> {
        let finished = self.runs.iter().filter(|run| run.ending != Ending::Stopped);
        finished.filter_map(|run| run.cutoff).reduce(f64::max)
    }

    pub fn step(&self, name: &str) -> StepOutcome {
        self.steps.get(name).copied().unwrap_or_default()
    }
}

impl Timings {
    pub fn read(
        snapshot: &Snapshot,
        scope: Arc<ResolvedScope>,
        set: Arc<ProblemSet>,
        settings: &ScheduleOptions,
        control: &Control,
    ) -> Result<Self> {
        settings.check()?;
        let mut problems = read_problems(snapshot, &scope, &set, control)?;
        require_runtimes(&scope, &problems)?;
        let recorded_cutoff = problems.iter().filter_map(ProblemTimings::cutoff).reduce(f64::max);
        let Some(cutoff) = settings.cutoff.or(recorded_cutoff) else {
            bail!(message![
                "a schedule needs a cutoff, and the stored runs have none; give them a `cutoff` \
             column, or name it with ",
                command("ingest").with("cutoff"),
                " or ",
                command("schedule").with("cutoff")
            ]);
        };
        let mut notices = Vec::new();
        if let Some(recorded) = recorded_cutoff.filter(|&recorded| recorded < cutoff) {
            notices.push(notice!(
                LittleEvidence,
                "the stored runs were cut off at {recorded} s, so nothing is known of what {cutoff} s can solve"
            ));
        }
        let steps = feature_steps(snapshot.catalog(), &scope, &set, &mut problems);
        Ok(Self { scope, set, problems, steps, cutoff, cores: settings.cores, notices })
    }

    pub fn problem_count(&self) -> usize {
        self.problems.len()
    }

    /// Says so where the store has features, and no cost of any.
    pub fn notice_of_free_features(&self) -> Option<Notice> {
        let mut steps = self.problems.iter().flat_map(|problem| problem.steps.values());
        let are_free = self.scope.features.len() > 0 && steps.all(|step| step.seconds == 0.0);
        are_free.then(|| {
            notice!(Optimistic, "the store has no feature costs, so the features are taken to be free")
        })
    }

    /// The cutoff that a stored problem is scored against.
    pub fn cutoff_of(&self, row: usize) -> f64 {
        self.problems[row].cutoff().unwrap_or(self.cutoff)
    }
}

fn read_problems(
    snapshot: &Snapshot,
    scope: &ResolvedScope,
    set: &ProblemSet,
    control: &Control,
) -> Result<Vec<ProblemTimings>> {
    let if_in_set = |id, record: ProblemRecord| {
        let is_in_set = set.problems.binary_search_by(|problem| problem.name.cmp(&record.name)).is_ok();
        is_in_set.then(|| ProblemTimings::read(snapshot, scope, id, &record)).transpose()
    };
    let mut problems = Vec::new();
    for batch in snapshot.batches(control, if_in_set)? {
        problems.extend(batch?);
    }
    Ok(problems)
}

fn require_runtimes(scope: &ResolvedScope, problems: &[ProblemTimings]) -> Result<()> {
    if !problems.iter().flat_map(|problem| &problem.runs).any(|run| run.seconds.is_finite()) {
        bail!([Column: RUNTIME], message!["a schedule needs runtimes and a cutoff, and the stored runs have no runtime; give \
             them a `runtime` column with ", command("ingest").with("results")]);
    }
    if scope.goal.metric.is_some() {
        let name = &scope.goal.name;
        let by_runtime = setting("metric").to(RUNTIME);
        bail!([Metric: name], message!["a schedule is judged by its runtime, and not by {name:?}; use ", by_runtime]);
    }
    if scope.goal.maximize {
        bail!(message!["a schedule minimises its runtime; leave ", setting("maximize"), " out"]);
    }
    Ok(())
}

/// Where no step has a cost but problems have a `feature_cost`, that is the cost of one step for all features.
fn feature_steps(
    catalog: &Catalog,
    scope: &ResolvedScope,
    set: &ProblemSet,
    problems: &mut [ProblemTimings],
) -> FeatureSteps {
    let recorded = problems.iter().flat_map(|problem| problem.steps.keys()).map(String::as_str).collect();
    let steps = FeatureSteps::new(catalog, recorded, &scope.features.names);
    let has_step_costs = problems.iter().any(|problem| !problem.steps.is_empty());
    if has_step_costs || set.problems.iter().all(|problem| problem.feature_cost.is_none()) {
        return steps;
    }
    let steps = FeatureSteps::all_in_one(scope.features.len());
    for (problem, details) in problems.iter_mut().zip(&set.problems) {
        let outcome = StepOutcome { seconds: details.feature_cost.unwrap_or(0.0), solves: false };
        problem.steps.insert(steps.names[0].clone(), outcome);
    }
    steps
}
