//! An objective with the store's defaults filled in.

use whichalgo_core::error::{Result, bail, list_names};
use whichalgo_core::facts::{Direction, INAPPLICABLE, STOPPED};
use whichalgo_core::message::{message, setting};
use whichalgo_core::objective::{FailureScore, LabelTest, Objective, RUNTIME, TimeObjective};
use whichalgo_core::vocabulary::{MetricKind, MetricMeaning};

use crate::store::{Catalog, VersionOrder};

/// The metric that was chosen, or else the first that was ingested.
pub(crate) fn default_metric(catalog: &Catalog) -> String {
    let metrics = &catalog.metrics;
    let first = (0..metrics.id_limit() as u32).map(|id| metrics.name(id)).find(|name| !name.is_empty());
    stored_spelling(catalog, catalog.objective.metric().or(first).unwrap_or(RUNTIME))
}

pub(crate) fn stored_spelling(catalog: &Catalog, metric: &str) -> String {
    if metric == RUNTIME { metric.into() } else { catalog.metrics.respell([metric].into_iter()).concat() }
}

/// The numbers of a status in any letter case.
fn spellings(catalog: &Catalog, status: &str) -> Vec<u32> {
    let is_it = |&id: &u32| catalog.words.name(id).eq_ignore_ascii_case(status);
    (0..catalog.words.id_limit() as u32).filter(is_it).collect()
}

/// An objective with nothing left to the store's defaults.
#[derive(Clone, Debug, PartialEq)]
pub(crate) struct Goal {
    pub name: String,
    /// `None` is the runtime.
    pub metric: Option<u32>,
    pub maximize: bool,
    pub time_weight: f64,
    /// Nothing where it is left to whether the runs have a cutoff.
    pub time_objective: Option<TimeObjective>,
    pub failure_score: FailureScore,
    pub test: LabelTest,
    pub level: f64,
    pub tolerance: f64,
    /// Where runtime is the metric, the statuses of runs that were ended early from outside.
    pub stopped_statuses: Vec<u32>,
    /// Those of algorithms that could not run, and so have no value.
    pub inapplicable_statuses: Vec<u32>,
    /// The default algorithms, one for each task, where values are ratios of losses.
    pub relative_to: Option<Vec<String>>,
    /// Whether the values are what runs cost. A run that failed was paid for too, and gets no penalty.
    pub is_cost: bool,
    /// Decides which version of an algorithm counts.
    pub versions: VersionOrder,
}

impl Goal {
    pub fn new(objective: &Objective, catalog: &Catalog) -> Result<Self> {
        fn stored<T: std::str::FromStr>(catalog: &Catalog, name: &str) -> Option<T> {
            catalog.objective.settings.get(name)?.parse().ok()
        }
        let metrics = &catalog.metrics;
        let default = default_metric(catalog);
        let name = objective
            .metric
            .as_deref()
            .map_or_else(|| default.clone(), |name| stored_spelling(catalog, name));
        let metric = metrics.id(&name);
        if metric.is_none() && name != RUNTIME {
            let known = list_names(metrics.names_in_use().into_iter().chain([RUNTIME]));
            bail!([Metric: name], "the store has no metric {name:?}; choose one of {known}");
        }
        // A stored time weight or failure score makes sense only for the metric that it was chosen for.
        let inherits = name == default;
        let failure = if metric.is_none() { FailureScore::Par10 } else { FailureScore::Worst };
        let mut goal = Self {
            stopped_statuses: if metric.is_none() { spellings(catalog, STOPPED) } else { Vec::new() },
            inapplicable_statuses: spellings(catalog, INAPPLICABLE),
            maximize: match objective.direction {
                Some(direction) => direction == Direction::Maximize,
                None => metric.map_or(catalog.run_count == 0, |id| catalog.maximized.contains(&id)),
            },
            name,
            metric,
            time_weight: objective
                .time_weight
                .or(stored(catalog, "time-weight").filter(|_| inherits))
                .unwrap_or(0.0),
            time_objective: objective.time_objective.or(stored(catalog, "time-objective")),
            failure_score: objective
                .failure_score
                .or(stored(catalog, "failure-score").filter(|_| inherits))
                .unwrap_or(failure),
            test: objective.test.or(stored(catalog, "test")).unwrap_or_default(),
            level: objective.level.or(stored(catalog, "level")).unwrap_or(0.05),
            tolerance: objective.tolerance.or(stored(catalog, "tolerance")).unwrap_or(0.01),
            relative_to: None,
            is_cost: false,
            versions: VersionOrder::of(&catalog.words),
        };
        goal.relative_to = Self::default_algorithms(objective, catalog, &goal)?;
        if objective.time_objective.is_some() && catalog.run_count > 0 && !goal.is_time() {
            let name = &goal.name;
            bail!(
                [Metric: name],
                message![setting("time_objective"), " needs a time to minimise, and {name:?} is none; leave it out, or give ", setting("metric").to(RUNTIME)]
            );
        }
        goal.validate().map(|()| goal)
    }

    /// Times and ARR values are left as they are: seconds add up across problems, and ARR is a ratio already.
    fn default_algorithms(
        objective: &Objective,
        catalog: &Catalog,
        goal: &Goal,
    ) -> Result<Option<Vec<String>>> {
        let has_losses = goal.metric.is_some() && goal.time_weight == 0.0;
        let Some(names) = &objective.relative_to else {
            let stored = catalog.objective.settings.get("relative-to");
            let names: Option<Vec<String>> = stored.and_then(|names| serde_json::from_str(names).ok());
            return Ok(names.filter(|names| has_losses && !names.is_empty()));
        };
        if let Some(unknown) = names.iter().find(|name| catalog.algorithms.id(name).is_none()) {
            let known = list_names(catalog.algorithms.names_in_use());
            bail!([Algorithm: unknown], "the store has no algorithm {unknown:?}; choose one of {known}");
        }
        if !has_losses && !names.is_empty() {
            bail!(message![
                setting("relative_to"),
                " takes neither the runtime nor a time weight; choose another metric"
            ]);
        }
        Ok(Some(names.clone()).filter(|names| !names.is_empty()))
    }

    /// Whether the values are seconds, and fewer are better.
    pub fn is_runtime(&self) -> bool {
        self.metric.is_none() && !self.maximize
    }

    fn validate(&self) -> Result<()> {
        if !(0.0..f64::INFINITY).contains(&self.time_weight) {
            bail!("the time weight is {}; give 0 or more, such as 0.1", self.time_weight);
        }
        if self.time_weight > 0.0 && !self.maximize {
            bail!([Metric: self.name], message!["a time weight needs a metric to maximise, and ", format!("{:?}", self.name), " is minimised; choose another ", setting("metric"), ", or ", setting("time_weight").to(0)]);
        }
        if !(self.level > 0.0 && self.level < 1.0) {
            bail!("the level is {}; give a number between 0 and 1, such as 0.05", self.level);
        }
        if !(0.0..f64::INFINITY).contains(&self.tolerance) {
            bail!("the tolerance is {}; give a share such as 0.01", self.tolerance);
        }
        if matches!(self.failure_score, FailureScore::Value(score) if !score.is_finite()) {
            bail!("the failure score is {}; give a finite number", self.failure_score);
        }
        Ok(())
    }

    /// Whether the values are times, of which less is better.
    pub fn is_time(&self) -> bool {
        let names_time =
            self.metric.is_none() || MetricMeaning::of(&self.name).kind == Some(MetricKind::Time);
        names_time && !self.maximize && !self.is_relative()
    }

    /// Whether methods learn from slowdowns, given whether any run has a cutoff.
    pub fn is_slowdown(&self, has_cutoff: bool) -> bool {
        let usual = if has_cutoff { TimeObjective::Total } else { TimeObjective::Slowdown };
        !self.is_cost && self.is_time() && self.time_objective.unwrap_or(usual) == TimeObjective::Slowdown
    }

    pub fn is_relative(&self) -> bool {
        self.relative_to.is_some()
    }

    /// A score's distance from a perfect one.
    pub fn loss(&self, score: f64) -> f64 {
        if self.maximize { 1.0 - score } else { score }
    }

    pub fn score_from_loss(&self, loss: f64) -> f64 {
        if self.maximize { 1.0 - loss } else { loss }
    }

    /// Multiplying a value by this makes lower better.
    pub fn cost_sign(&self) -> f64 {
        if self.maximize { -1.0 } else { 1.0 }
    }
}

impl std::fmt::Display for Goal {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        let Self { name, time_weight, failure_score, test, level, tolerance, .. } = self;
        let direction = if self.maximize { Direction::Maximize } else { Direction::Minimize };
        write!(
            f,
            "{direction} {name}, time weight {time_weight}, failure score {failure_score}, \
             {test} at {level}, tolerance {tolerance}"
        )?;
        if let Some(objective) = self.time_objective {
            write!(f, ", time objective {objective}")?;
        }
        if !self.stopped_statuses.is_empty() {
            f.write_str(", stopped runs unknown")?;
        }
        if !self.inapplicable_statuses.is_empty() {
            f.write_str(", inapplicable runs left out")?;
        }
        if self.is_cost {
            f.write_str(", as a cost")?;
        }
        self.relative_to.iter().try_for_each(|defaults| write!(f, ", relative to {defaults:?}"))
    }
}
