//! What to try next, for those who can afford a few trials.

use std::collections::BTreeMap;

use super::answer::known;
use crate::choice::setters;
use crate::error::{Result, bail, list_names};
use crate::facts::Run;
use crate::files::{ReadOptions, Source};
use crate::learn::Method;
use crate::learn::next::Portfolio;
use crate::learn::rules::MetaRules;
use crate::message::{Notice, Notices, notice};
use crate::options::Options;
use crate::queries::Queries;
use crate::snapshot::{Frame, Snapshot};
use crate::store::{Catalog, RunLog, RunNotes, RunRow};
use crate::table::{Columns, Table};
use crate::targets::{Derived, RUNTIME};

const STEPS: usize = 5;
/// The problem that a plan is for when none is named.
const ANY_PROBLEM: &str = "new";

#[derive(Clone, Debug)]
struct Tried {
    algorithm: String,
    metrics: Vec<(String, f64)>,
    runtime: Option<f64>,
    cutoff: Option<f64>,
    failed: bool,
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
    tried: BTreeMap<String, Vec<Tried>>,
    steps: Option<usize>,
    budget: Option<f64>,
    notices: Vec<Notice>,
}

impl Trials {
    /// Nothing tried yet.
    pub fn new() -> Self {
        Self::default()
    }

    setters! {
        /// How many trials to plan: 5 by default, or as many as a budget allows.
        steps: usize => |count| Some(count);
        /// The seconds that the planned trials are expected to take together, at most.
        budget: f64 => |seconds| Some(seconds);
    }

    /// Adds the result of a trial.
    #[must_use]
    pub fn known(mut self, run: &Run<'_>) -> Self {
        self.add(run);
        self
    }

    /// Adds the trials in a results table.
    pub fn read(mut self, source: impl Into<Source>, options: &ReadOptions) -> Result<Self> {
        let notices = crate::ingest::read_results(source, options, &mut |run| {
            self.add(run);
            Ok(())
        })?;
        self.notices.extend(notices);
        Ok(self)
    }

    fn add(&mut self, run: &Run<'_>) {
        self.tried.entry(run.problem.into()).or_default().push(Tried {
            algorithm: run.algorithm.into(),
            metrics: run.metrics.iter().map(|&(name, value)| (name.into(), value)).collect(),
            runtime: run
                .metrics
                .iter()
                .find(|metric| metric.0 == RUNTIME)
                .map(|metric| metric.1)
                .or(run.runtime),
            cutoff: run.cutoff,
            failed: run.failure().is_some(),
        });
    }
}

/// Trials to make, in order.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct Plan {
    /// Problem by problem, and for each the first trial first.
    pub steps: Vec<Step>,
    /// What the reader should know.
    pub notices: Vec<String>,
    /// The same notices, each with its kind and fields.
    pub notice_details: Vec<Notice>,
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

impl Plan {
    /// `problem, step, algorithm, expected_seconds`.
    pub fn to_table(&self) -> Table {
        Columns::new()
            .text("problem", self.steps.iter().map(|step| &step.problem))
            .count("step", self.steps.iter().map(|step| step.step))
            .text("algorithm", self.steps.iter().map(|step| &step.algorithm))
            .number(
                "expected_seconds",
                self.steps.iter().map(|step| step.expected_seconds.unwrap_or(f64::NAN)),
            )
            .table(self.notice_details.clone())
    }
}

/// Each tried algorithm's column and value, by the rules that hold for stored runs; NaN where it always failed.
fn values_of(
    tried: &[Tried],
    frame: &Frame,
    catalog: &Catalog,
    unknown: &mut Vec<String>,
) -> Result<Vec<(usize, f64)>> {
    let goal = &frame.goal;
    let mut log = RunLog::default();
    for (trial, repetition) in tried.iter().zip(0..) {
        let Some(algorithm) = catalog.algorithms.id(&trial.algorithm) else {
            unknown.push(trial.algorithm.clone());
            continue;
        };
        let score = if goal.metric.is_none() {
            trial.runtime
        } else {
            trial.metrics.iter().find(|metric| metric.0 == goal.name).map(|metric| metric.1)
        };
        if score.is_none() && !trial.failed || score.is_some_and(f64::is_infinite) {
            bail!(
                "the trial of {:?} has no finite {:?}, which the store judges by; give that column, or choose another --metric",
                trial.algorithm,
                goal.name
            );
        }
        let notes =
            RunNotes { failure: trial.failed.then_some(0), cutoff: trial.cutoff, ..RunNotes::default() };
        log.push(
            RunRow { algorithm, repetition, runtime: trial.runtime, notes: Some(notes), ..RunRow::default() },
            goal.metric.zip(score),
        );
    }
    let standings = Derived::from_runs(&log, goal, &frame.algorithms)?.standings;
    let value = |standing: &crate::targets::Standing| {
        if standing.failures == standing.runs { f64::NAN } else { standing.value }
    };
    Ok(standings
        .iter()
        .filter_map(|standing| Some((frame.algorithms.column(standing.algorithm)?, value(standing))))
        .collect())
}

impl Snapshot {
    /// Plans trials that complement each other and those made so far. Features help, but are not needed.
    pub fn next(&self, queries: Option<&Queries>, trials: &Trials, options: &Options) -> Result<Plan> {
        let frame = self.frame(&options.scope, Some(queries.map_or(&[][..], |queries| &queries.features)))?;
        frame.require_choice(self.catalog())?;
        queries.map_or(Ok(()), |_| frame.require_features(self.catalog()))?;
        if trials.steps == Some(0) || trials.budget.is_some_and(|seconds| seconds.is_nan() || seconds <= 0.0)
        {
            bail!("a plan needs at least one step and some time; give -n and --budget above 0");
        }
        let recipe = options.recipe(Method::Next, MetaRules::None, None)?;
        let control = &options.control;
        let view = self.training_view(&frame, control)?;
        if trials.budget.is_some() && view.training.runtimes.cells().iter().all(|seconds| seconds.is_nan()) {
            bail!(
                "the store has no runtimes to keep a budget by; ingest results with a `runtime` column, or leave --budget out"
            );
        }
        let portfolio = self.learned.portfolios.get_or_make((frame.key.clone(), recipe), || {
            Portfolio::fit(&view.training, &recipe.settings, control)
        })?;
        let mut notices =
            [queries.map_or(&[][..], Queries::notice_details), &trials.notices, &frame.notices].concat();
        notices.extend(self.sampling_notice(&frame, &recipe, control)?);
        let mut problems: Vec<(&str, Option<Vec<f64>>)> = queries
            .iter()
            .flat_map(|queries| queries.rows())
            .map(|(name, row)| (name, Some(frame.align(row))))
            .collect();
        let mut tried: BTreeMap<&str, &[Tried]> =
            trials.tried.iter().map(|(name, tried)| (name.as_str(), tried.as_slice())).collect();
        if let ([(name, _)], [(other, only)]) =
            (problems.as_slice(), Vec::from_iter(tried.clone()).as_slice())
            && name != other
        {
            notices.push(notice!(Method, "the trials on {other:?} are taken to be on {name:?}"));
            tried = BTreeMap::from([(*name, *only)]);
        }
        let named: foldhash::HashSet<&str> = problems.iter().map(|problem| problem.0).collect();
        problems.extend(tried.keys().filter(|name| !named.contains(**name)).map(|&name| (name, None)));
        if problems.is_empty() {
            problems.push((ANY_PROBLEM, None));
        }
        let count = trials
            .steps
            .unwrap_or(if trials.budget.is_some() { usize::MAX } else { STEPS })
            .min(frame.algorithms.len());
        let mut steps = Vec::new();
        let mut unknown = Vec::new();
        let stage = control.stage("planning", problems.len());
        for (problem, features) in problems {
            let values = values_of(
                tried.get(problem).copied().unwrap_or_default(),
                &frame,
                self.catalog(),
                &mut unknown,
            )?;
            let planned = portfolio.plan(features.as_deref(), &values, count, trials.budget);
            if planned.is_empty() {
                notices.push(notice!(
                    Budget,
                    "for {problem:?} no algorithm is left that is untried and fits the budget"
                ));
            }
            let name = |algorithm: usize| frame.algorithms.names[algorithm].clone();
            steps.extend(planned.iter().zip(1..).map(|(trial, step)| Step {
                problem: problem.into(),
                step,
                algorithm: name(trial.algorithm),
                expected_seconds: known(trial.expected_seconds),
            }));
            stage.advance(1)?;
        }
        if !unknown.is_empty() {
            unknown.sort();
            unknown.dedup();
            notices.push(notice!(
                Method,
                "trials of algorithms that the store does not know count for nothing: {}",
                list_names(unknown)
            ));
        }
        Ok(Plan { steps, notices: Notices::texts_of(&notices), notice_details: notices })
    }
}
