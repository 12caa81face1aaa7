//! What to try next, for those who can afford a few trials.

use std::collections::BTreeSet;
use std::sync::Arc;

use whichalgo_core::error::{Result, bail, list_names};
use whichalgo_core::facts::Direction;
use whichalgo_core::message::{Field, Notice, message, notice, setting};
use whichalgo_learn::next::{PlanQuery, Planner};
use whichalgo_learn::{Eligible, Method};
#[cfg(feature = "tables")]
use whichalgo_tables::table::{Columns, Table};

use super::Trials;
use super::answer::known;
use super::candidates::{BY_PARAMETERS, CandidateList};
use super::parameters::ShownParameters;
use super::request::{query_notices, scope_with_task};
use super::trials::{TrialAlgorithms, TrialRun, results_of};
use super::words::task_notice;
use crate::options::COST_SETTINGS;
use crate::options::{LABEL_SETTINGS, Options};
use crate::queries::Queries;
use crate::snapshot::{ResolvedScope, Snapshot, models};

const STEPS: usize = 5;
/// The problem that a plan is for when none is named.
const ANY_PROBLEM: &str = "new";

/// Trials to make, in order.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct Plan {
    /// Problem by problem, and for each the first trial first.
    pub steps: Vec<Step>,
    /// The task that the plan is for, where the query or the store names one.
    pub task: Option<String>,
    /// What the reader should know.
    pub notices: Vec<Notice>,
    /// The metric that trials are judged by.
    pub metric: String,
    /// Which way that gets better.
    pub direction: Direction,
    parameters: ShownParameters,
}

/// One trial to make.
#[derive(Clone, Debug, PartialEq)]
#[non_exhaustive]
pub struct Step {
    /// The problem; `new` where neither features nor trials named one.
    pub problem: String,
    /// Its place among this problem's planned trials, from 1.
    pub step: usize,
    /// The algorithm to try.
    pub algorithm: String,
    /// The seconds that it is expected to take, where the store has runtimes.
    pub expected_seconds: Option<f64>,
}

#[cfg(feature = "tables")]
impl Plan {
    /// `problem, step, algorithm, expected_seconds`.
    pub fn to_table(&self) -> Table {
        let columns = Columns::new()
            .text("problem", self.steps.iter().map(|step| &step.problem))
            .count("step", self.steps.iter().map(|step| step.step))
            .text("algorithm", self.steps.iter().map(|step| &step.algorithm))
            .number(
                "expected_seconds",
                self.steps.iter().map(|step| step.expected_seconds.unwrap_or(f64::NAN)),
            );
        let names = self.steps.iter().map(|step| step.algorithm.as_str());
        self.parameters.add_to(columns, names).table(self.notices.clone())
    }
}

/// A problem to plan for.
struct NewProblem<'a> {
    name: &'a str,
    features: Option<Vec<f64>>,
    runs: &'a [TrialRun],
}

pub(crate) fn next(
    snapshot: &Snapshot,
    queries: Option<&Queries>,
    trials: &Trials,
    options: &Options,
) -> Result<Plan> {
    check_settings(queries, trials, options)?;
    let request = PlanRequest::resolve(snapshot, queries, trials, options)?;
    let Some(candidates) = CandidateList::read(snapshot, options)? else {
        return request.among_stored(Vec::new());
    };
    let tried: Vec<&str> = trials.by_problem.values().flatten().map(|run| run.algorithm.as_str()).collect();
    let mut notices = Vec::new();
    let Some(pool) =
        candidates.pool(snapshot, &request.scope, options, Method::Auto, &tried, &mut notices)?
    else {
        let options = candidates.as_algorithms(options);
        return PlanRequest::resolve(snapshot, queries, trials, &options)?.among_stored(notices);
    };
    options.refuse(&["trees"], BY_PARAMETERS)?;
    let algorithms = TrialAlgorithms { columns: &pool.members, catalog: None, default: None };
    let applicability = models::applicability(snapshot, &request.scope, &options.control)?;
    notices.extend(applicability.notice());
    let eligible =
        |features: &[f64]| applicability.eligible(features).select(pool.stored_columns.iter().copied());
    request.plan(&Planner::ByParameters(Box::new(pool.tuner)), &algorithms, &eligible, notices)
}

/// What a plan is asked for, with its scope resolved.
struct PlanRequest<'a> {
    snapshot: &'a Snapshot,
    queries: Option<&'a Queries>,
    trials: &'a Trials,
    options: &'a Options,
    scope: Arc<ResolvedScope>,
    /// About the scope and the queries.
    notices: Vec<Notice>,
}

impl<'a> PlanRequest<'a> {
    fn resolve(
        snapshot: &'a Snapshot,
        queries: Option<&'a Queries>,
        trials: &'a Trials,
        options: &'a Options,
    ) -> Result<Self> {
        options.refuse(COST_SETTINGS, "a plan")?;
        let catalog = snapshot.catalog();
        let asked = scope_with_task(options, queries.and_then(Queries::task))?;
        let scope = snapshot.resolve(&asked, Some(queries.map_or(&[], Queries::feature_names)))?;
        scope.require_choice(catalog)?;
        let mut notices = scope.notices.clone();
        if let Some(queries) = queries {
            scope.require_features(catalog)?;
            if !queries.problems.is_empty() {
                notices = query_notices(snapshot, &scope, queries)?;
            }
            notices.extend(queries.task().map(|task| task_notice(task, queries.target.as_deref())));
        }
        Ok(Self { snapshot, queries, trials, options, scope, notices })
    }

    fn among_stored(&self, mut notices: Vec<Notice>) -> Result<Plan> {
        let settings = self.options.learner_settings()?;
        let trained = models::planner(self.snapshot, &self.scope, &settings, &self.options.control)?;
        notices.extend(trained.notices.iter().cloned());
        let algorithms = TrialAlgorithms {
            columns: &self.scope.algorithms,
            catalog: Some(self.snapshot.catalog()),
            default: self.scope.default_algorithm(),
        };
        let applicability = models::applicability(self.snapshot, &self.scope, &self.options.control)?;
        notices.extend(applicability.notice());
        self.plan(&trained.planner, &algorithms, &|features| applicability.eligible(features), notices)
    }

    fn plan(
        &self,
        planner: &Planner,
        algorithms: &TrialAlgorithms<'_>,
        eligible_for: &dyn Fn(&[f64]) -> Eligible,
        of_training: Vec<Notice>,
    ) -> Result<Plan> {
        let Self { snapshot, queries, trials, options, ref scope, .. } = *self;
        if trials.budget.is_some() && !planner.knows_runtimes() {
            bail!(message![
                "the store has no runtimes to keep a budget by; ingest results with a `runtime` \
             column, or leave ",
                setting("budget"),
                " out"
            ]);
        }
        let mut notices = [self.notices.as_slice(), &trials.notices, &of_training].concat();
        notices.extend(planner.notice());

        let problems = new_problems(scope, queries, trials, &mut notices)?;
        let usual_count = if trials.budget.is_some() { usize::MAX } else { STEPS };
        let count = trials.steps.unwrap_or(usual_count).min(algorithms.columns.len());
        let stage = options.control.stage("planning", problems.len());
        let mut steps = Vec::new();
        let mut unknown = BTreeSet::new();
        for NewProblem { name, features, runs } in problems {
            let results = results_of(runs, &scope.goal, algorithms, &mut unknown)?;
            let eligible = features.as_deref().map_or_else(Eligible::all, eligible_for);
            let query = PlanQuery { features: features.as_deref(), eligible: &eligible, known: &results };
            let planned = planner.plan(query, count, trials.budget);
            if planned.is_empty() {
                let notice =
                    notice!(Budget, "for {name:?} no algorithm is left that is untried and fits the budget");
                notices.push(notice.about(Field::Problem, name));
            }
            steps.extend(planned.iter().zip(1..).map(|(trial, step)| Step {
                problem: name.into(),
                step,
                algorithm: algorithms.columns.names[trial.algorithm].clone(),
                expected_seconds: known(trial.expected_seconds),
            }));
            stage.advance(1)?;
        }
        if !unknown.is_empty() {
            let names = list_names(&unknown);
            let notice = notice!(
                LeftOut,
                "trials of algorithms that the store does not know count for nothing: {names}"
            );
            notices.push(notice.about_each(Field::Algorithm, unknown));
        }
        Ok(Plan {
            parameters: ShownParameters::read(
                snapshot,
                options,
                steps.iter().map(|step| step.algorithm.as_str()),
            )?,
            steps,
            metric: scope.goal.name.clone(),
            direction: if scope.goal.maximize { Direction::Maximize } else { Direction::Minimize },
            task: scope.task.clone(),
            notices,
        })
    }
}

fn check_settings(queries: Option<&Queries>, trials: &Trials, options: &Options) -> Result<()> {
    if trials.steps == Some(0) || trials.budget.is_some_and(|seconds| seconds.is_nan() || seconds <= 0.0) {
        bail!(message![
            "a plan needs at least one step and some time; give ",
            setting("n"),
            " and ",
            setting("budget"),
            " above 0"
        ]);
    }
    options.refuse(&[LABEL_SETTINGS, &["k", "meta_rules", "scale"]].concat(), "a plan")?;
    if queries.is_none() {
        options.refuse(&["families", "trees"], "a plan without features")?;
    }
    Ok(())
}

/// The problems of the queries, and then those that only the trials name.
fn new_problems<'a>(
    scope: &ResolvedScope,
    queries: Option<&'a Queries>,
    trials: &'a Trials,
    notices: &mut Vec<Notice>,
) -> Result<Vec<NewProblem<'a>>> {
    let mut problems = Vec::new();
    if let Some(queries) = queries {
        for (row, name) in queries.problems.iter().enumerate() {
            let runs = trials.by_problem.get(name).map_or(&[][..], Vec::as_slice);
            problems.push(NewProblem { name, features: Some(scope.encode(queries, row)?), runs });
        }
    }
    let named: BTreeSet<&str> = problems.iter().map(|problem| problem.name).collect();
    let only_one_each = problems.len() == 1 && trials.by_problem.len() == 1;
    for (name, runs) in trials.by_problem.iter().filter(|(name, _)| !named.contains(name.as_str())) {
        if only_one_each {
            notices.push(notice!(
                Reading,
                "the trials on {name:?} are taken to be on {:?}",
                problems[0].name
            ));
            problems[0].runs = runs;
        } else {
            problems.push(NewProblem { name, features: None, runs });
        }
    }
    if problems.is_empty() {
        problems.push(NewProblem { name: ANY_PROBLEM, features: None, runs: &[] });
    }
    Ok(problems)
}
