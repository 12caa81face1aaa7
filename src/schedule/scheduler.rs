//! A trained schedule, in seconds and names.

use std::sync::Arc;

use whichalgo_core::choice::choice;
use whichalgo_core::control::Control;
use whichalgo_core::error::{Result, bail, counted, list_names};
use whichalgo_core::feature::FeatureValue;
use whichalgo_core::message::{Field, Notice, notice};
use whichalgo_learn::{Applicability, Settings};

use super::impute::{Prepared, prepare};
use super::learn::{Model, Slot};
use super::timings::Timings;
use crate::queries::check_values;

choice! {
    /// What a step of a schedule does.
    Action, "action" {
        /// Computes a feature step.
        Features = "features",
        /// Runs an algorithm.
        Run = "run",
    }
}

/// One step of a schedule. Each core takes its own steps in order, until any of them solves the problem.
#[derive(Clone, Debug, PartialEq)]
#[non_exhaustive]
pub struct ScheduleStep {
    /// From 1. Every core lists the feature steps; compute them once, and let the others wait.
    pub core: usize,
    /// What to do.
    pub action: Action,
    /// The feature step or the algorithm.
    pub name: String,
    /// When to stop it. `None` is all the time that is left before the cutoff.
    pub seconds: Option<f64>,
}

/// Schedules solvers in two phases. It needs no store, is cheap to clone, and can be shared between threads.
///
/// Follow the [`opening`](Self::opening). If that has not solved the problem, give the features that it
/// computed to [`rest`](Self::rest), and follow that.
///
/// ```
/// use whichalgo::{Database, Options, Problem, Run, ScheduleOptions};
///
/// let database = Database::in_memory()?;
/// database.write(|tx| {
///     for size in 1..=60 {
///         let name = size.to_string();
///         let [finishes, times_out] = if size > 30 { ["cdcl", "walk"] } else { ["walk", "cdcl"] };
///         tx.add_problem(&Problem::new(&name).feature("size", size.into()))?;
///         tx.add_run(&Run::new(&name, finishes).runtime(70.0).cutoff(100.0))?;
///         tx.add_run(&Run::new(&name, times_out).runtime(100.0).cutoff(100.0).status("timeout"))?;
///     }
///     Ok(())
/// })?;
/// let scheduler = database.snapshot()?.scheduler(&ScheduleOptions::new(), &Options::new())?;
/// assert!(scheduler.opening().is_empty());
/// assert_eq!(scheduler.feature_names(), ["size"]);
/// assert_eq!(scheduler.rest(&[55.0])?[0].name, "cdcl");
/// # Ok::<(), whichalgo::Error>(())
/// ```
#[derive(Clone)]
#[non_exhaustive]
pub struct Scheduler {
    model: Arc<Model>,
    /// By the model's columns.
    algorithms: Arc<[String]>,
    /// By the model's columns, the algorithms' columns in `applicability`.
    columns: Arc<[usize]>,
    applicability: Arc<Applicability>,
    /// Those that the model reads.
    features: Arc<[String]>,
    /// All features of the training set.
    /// Of each of the scope's features; `None` for a number.
    categories: Vec<Option<Vec<String>>>,
    opening: Vec<ScheduleStep>,
    cutoff: f64,
    pub(super) shows_cores: bool,
    notices: Vec<Notice>,
}

impl Scheduler {
    /// Learns from these rows alone.
    pub(crate) fn fit(
        timings: &Timings,
        rows: &[usize],
        settings: &Settings,
        control: &Control,
    ) -> Result<Self> {
        let cutoff = timings.cutoff;
        let Some(prepared) = prepare(timings, rows, settings.seed) else {
            bail!([Value: cutoff], "no run to learn from finished within the cutoff of {cutoff} s; add some that did");
        };
        let cores = timings.cores.unwrap_or(1).min(prepared.algorithms.len());
        let model = Model::fit(&prepared.training, &timings.steps.graph, cores, settings, control)?;
        let scope = &timings.scope;
        let mut scheduler = Self {
            algorithms: prepared.algorithms.iter().map(|&at| scope.algorithms.names[at].clone()).collect(),
            features: model.features.iter().map(|&at| scope.features.names[at].clone()).collect(),
            categories: scope.features.categories.clone(),
            opening: Vec::new(),
            cutoff,
            shows_cores: timings.cores.is_some(),
            notices: findings(timings, &prepared, &model),
            model: Arc::new(model),
            columns: prepared.algorithms.into(),
            applicability: Arc::new(prepared.applicability),
        };
        scheduler.opening = scheduler.make_opening(&timings.steps.names);
        Ok(scheduler)
    }

    fn make_opening(&self, step_names: &[String]) -> Vec<ScheduleStep> {
        let mut opening = Vec::new();
        for (presolvers, core) in self.model.presolvers.iter().zip(1..) {
            opening.extend(presolvers.iter().map(|&slot| self.run(core, slot)));
            for &step in &self.model.steps {
                let name = step_names[step].clone();
                opening.push(ScheduleStep { core, action: Action::Features, name, seconds: None });
            }
        }
        opening
    }

    pub(super) fn with_earlier_notices(self, mut earlier: Vec<Notice>) -> Self {
        earlier.extend_from_slice(&self.notices);
        Self { notices: earlier, ..self }
    }

    /// The pre-solvers and feature steps, which are the same for every problem. It may be empty.
    pub fn opening(&self) -> &[ScheduleStep] {
        &self.opening
    }

    /// The features that the opening gives, in the order in which [`rest`](Self::rest) takes them.
    pub fn feature_names(&self) -> &[String] {
        &self.features
    }

    /// The runs for a problem that the opening has not solved. NaN is a feature that could not be computed.
    pub fn rest(&self, features: &[f64]) -> Result<Vec<ScheduleStep>> {
        self.rest_with(&Vec::from_iter(features.iter().map(|&value| value.into())))
    }

    /// As [`rest`](Self::rest), where some features are text or booleans.
    pub fn rest_with(&self, features: &[FeatureValue<'_>]) -> Result<Vec<ScheduleStep>> {
        Ok(self.rest_of_codes(&self.codes(features)?))
    }

    /// The values as the model takes them.
    pub(super) fn codes(&self, features: &[FeatureValue<'_>]) -> Result<Vec<f64>> {
        check_values(&self.features, features)?;
        (0..features.len()).map(|at| features[at].code(&self.features[at], self.categories_of(at))).collect()
    }

    pub(super) fn categories_of(&self, feature: usize) -> Option<&[String]> {
        self.categories[self.model.features[feature]].as_deref()
    }

    fn rest_of_codes(&self, codes: &[f64]) -> Vec<ScheduleStep> {
        let mut all = vec![f64::NAN; self.categories.len()];
        for (&column, &value) in self.model.features.iter().zip(codes) {
            all[column] = value;
        }
        let eligible = self.applicability.eligible(&all).select(self.columns.iter().copied().map(Some));
        let mut steps = Vec::new();
        for (slots, core) in self.model.rest(&all, eligible).iter().zip(1..) {
            steps.extend(slots.iter().map(|&slot| self.run(core, slot)));
            if let Some(last) = steps.last_mut() {
                last.seconds = None;
            }
        }
        steps
    }

    /// Both phases, core by core.
    pub(super) fn whole(&self, codes: &[f64]) -> Vec<ScheduleStep> {
        let mut steps = self.opening.clone();
        steps.extend(self.rest_of_codes(codes));
        steps.sort_by_key(|step| step.core);
        steps
    }

    /// The same from a row of the training set's features, of which it reads only those that it paid for.
    pub(crate) fn plan_for_stored(&self, all_features: &[f64]) -> Vec<ScheduleStep> {
        let paid_for: Vec<f64> = self.model.features.iter().map(|&column| all_features[column]).collect();
        self.whole(&paid_for)
    }

    /// Whether features do not pay, so that every problem gets the same runs and [`rest`](Self::rest) takes none.
    pub fn is_static(&self) -> bool {
        self.model.is_static()
    }

    /// The seconds that the whole schedule may take.
    pub fn cutoff(&self) -> f64 {
        self.cutoff
    }

    /// What the user should know.
    pub fn notices(&self) -> &[Notice] {
        &self.notices
    }

    fn run(&self, core: usize, slot: Slot) -> ScheduleStep {
        let seconds = Some(rounded_down(f64::from(slot.time) * self.cutoff));
        ScheduleStep { core, action: Action::Run, name: self.algorithms[slot.algorithm].clone(), seconds }
    }
}

impl std::fmt::Debug for Scheduler {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        f.debug_struct("Scheduler")
            .field("cutoff", &self.cutoff)
            .field("opening", &self.opening)
            .finish_non_exhaustive()
    }
}

/// To three significant digits, and down, so that the slots still fit into the cutoff.
fn rounded_down(seconds: f64) -> f64 {
    // The slots are single precision, in which 600 may be 599.99998.
    let seconds = seconds * (1.0 + 1e-6);
    let exponent = libm::log10(seconds).floor() - 2.0;
    let power = libm::pow(10.0, exponent.abs());
    if exponent < 0.0 { (seconds * power).floor() / power } else { (seconds / power).floor() * power }
}

fn findings(timings: &Timings, prepared: &Prepared, model: &Model) -> Vec<Notice> {
    let mut notices = Vec::new();
    let solvers = prepared.algorithms.len();
    if let Some(cores) = timings.cores.filter(|&cores| cores > solvers) {
        let solvers = counted(solvers, "algorithm");
        notices.push(notice!(
            Fallback,
            "some of the {cores} cores stay idle, since only {solvers} ever finished"
        ));
    }
    if prepared.imputed > 0 {
        let runtimes = counted(prepared.imputed, "runtime");
        let estimated = notice!(
            Method,
            "{runtimes} of runs cut short or never made were estimated from similar problems"
        );
        notices.push(estimated.about(Field::Count, prepared.imputed));
    }
    notices.extend(prepared.applicability.notice());
    if model.is_static() {
        let reason = if timings.scope.features.len() == 0 {
            "the store has no features"
        } else {
            "features do not pay here"
        };
        notices.push(notice!(Fallback, "{reason}, so the schedule is static: the same for every problem"));
        return notices;
    }
    let names = &timings.steps.names;
    let skipped: Vec<&String> =
        (0..names.len()).filter(|step| !model.steps.contains(step)).map(|step| &names[step]).collect();
    if !skipped.is_empty() {
        let left_out =
            notice!(LeftOut, "these feature steps do not pay, and are left out: {}", list_names(&skipped));
        notices.push(left_out.about_each(Field::Step, skipped));
    }
    notices.extend(timings.notice_of_free_features());
    notices
}
