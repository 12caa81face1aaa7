//! Solver schedules: a few solvers briefly, the features that pay, and the remaining time divided.

mod impute;
mod learn;
mod options;
mod replay;
mod scheduler;
mod steps;
mod table;
mod timings;

pub use options::ScheduleOptions;
pub(crate) use replay::Replayed;
pub use scheduler::{Action, ScheduleStep, Scheduler};
#[cfg(feature = "tables")]
pub(crate) use table::{ProblemPlan, plan_columns};
pub(crate) use timings::Timings;

use whichalgo_core::error::Result;
use whichalgo_core::message::notice;
use whichalgo_core::objective::RUNTIME;

use crate::options::{LABEL_SETTINGS, Options};
use crate::snapshot::Snapshot;

/// The most problems that a schedule is learned from.
const MOST_PROBLEMS: usize = 20_000;

pub(crate) fn scheduler(
    snapshot: &Snapshot,
    settings: &ScheduleOptions,
    options: &Options,
) -> Result<Scheduler> {
    let unused = ["k", "meta_rules", "scale", "time_weight", "failure_score"];
    options.refuse(&[LABEL_SETTINGS, &unused].concat(), "a schedule")?;
    let learner_settings = options.learner_settings()?;
    let mut scope = snapshot.resolve(&options.scope.without_vectors(), None)?;
    scope.require_choice(snapshot.catalog())?;
    let mut notices = scope.notices.clone();
    if scope.goal.metric.is_some() && !options.scope.objective.settings().contains_key("metric") {
        let usual = &scope.goal.name;
        notices.push(notice!(
            Method,
            "a schedule minimises the time to a successful run, whatever its {usual:?}"
        ));
        let mut by_runtime = options.scope.clone();
        by_runtime.objective = by_runtime.objective.metric(RUNTIME);
        scope = snapshot.resolve(&by_runtime.without_vectors(), None)?;
    }
    let problems = snapshot.sample_of_problems(&scope, MOST_PROBLEMS, &options.control)?;
    if problems.sampling_step > 1 {
        notices.push(notice!(
            Sampled,
            "the schedule is learned from one problem in {}",
            problems.sampling_step
        ));
    }
    let timings = Timings::read(snapshot, scope, problems, settings, &options.control)?;
    notices.extend(timings.notices.iter().cloned());
    let rows: Vec<usize> = (0..timings.problem_count()).collect();
    let scheduler = Scheduler::fit(&timings, &rows, &learner_settings, &options.control)?;
    Ok(scheduler.with_earlier_notices(notices))
}
