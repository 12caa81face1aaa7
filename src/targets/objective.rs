//! What "best" means.

use std::collections::BTreeMap;

use crate::choice::{choice, setters};
use crate::error::{Error, Result, bail, list_names};
use crate::facts::{Direction, STOPPED};
use crate::message::setting;
use crate::store::Catalog;

choice! {
    /// The test that decides which algorithms are tied for best.
    #[derive(Default)]
    LabelTest, "label test" {
        /// Friedman's test, then Holm's procedure.
        #[default]
        Friedman = "friedman",
        /// ANOVA, then Dunnett's test; Friedman and Holm where normality or equal variance fails.
        Anova = "anova",
    }
}

/// The score that a failed run counts as.
#[derive(Clone, Copy, Debug, PartialEq)]
#[non_exhaustive]
pub enum FailureScore {
    /// This number.
    Value(f64),
    /// Ten times the run's cutoff. The default where runtime is the metric.
    Par10,
    /// The worst score of a successful run on the same problem. The default otherwise.
    Worst,
}

impl std::fmt::Display for FailureScore {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        match self {
            Self::Value(score) => write!(f, "{score}"),
            Self::Par10 => f.write_str("par10"),
            Self::Worst => f.write_str("worst"),
        }
    }
}

impl std::str::FromStr for FailureScore {
    type Err = Error;

    fn from_str(text: &str) -> Result<Self> {
        match (text.to_lowercase().as_str(), text.parse()) {
            ("par10", _) => Ok(Self::Par10),
            ("worst", _) => Ok(Self::Worst),
            (_, Ok(score)) => Ok(Self::Value(score)),
            _ => bail!("{text:?} is no failure score; give a number, par10 or worst"),
        }
    }
}

/// What makes one algorithm better than another. Whatever is not set is the store's default.
///
/// ```
/// let quick_and_good = whichalgo::Objective::new().metric("accuracy").time_weight(0.1);
/// ```
#[derive(Clone, Debug, Default, PartialEq)]
#[non_exhaustive]
pub struct Objective {
    pub(crate) metric: Option<String>,
    pub(crate) direction: Option<Direction>,
    time_weight: Option<f64>,
    failure_score: Option<FailureScore>,
    test: Option<LabelTest>,
    level: Option<f64>,
    tolerance: Option<f64>,
    relative_to: Option<Vec<String>>,
}

impl Objective {
    /// The store's default.
    pub fn new() -> Self {
        Self::default()
    }

    setters! {
        /// A metric of the runs, or `runtime`. At first it is the first metric that was ingested.
        metric: &str => |name| Some(name.into());
        /// Which way the metric gets better.
        direction: Direction => |direction| Some(direction);
        /// The share of the score that is worth a tenfold speed-up (ARR's alpha). At first it is 0.
        time_weight: f64 => |weight| Some(weight);
        /// The score that a failed run counts as.
        failure_score: FailureScore => |score| Some(score);
        /// The test behind the labels.
        test: LabelTest => |test| Some(test);
        /// The test's level of significance. At first it is 0.05.
        level: f64 => |level| Some(level);
        /// Where no test is possible, algorithms within this share of the best are appropriate. At first it is 0.01.
        tolerance: f64 => |share| Some(share);
    }

    /// Compares algorithms by the ratio of their loss to a default algorithm's on the same problem, so that
    /// problems of any unit and difficulty count alike. A loss is a score to minimise, or 1 less one to maximise.
    ///
    /// Name one default for each task. Advice then has [gains](crate::Candidate::gain), and regret is the
    /// logarithm of a ratio. No names, or the one name `none`, turn a store's setting off.
    #[must_use]
    pub fn relative_to<S: Into<String>>(mut self, defaults: impl IntoIterator<Item = S>) -> Self {
        let defaults: Vec<String> = defaults.into_iter().map(Into::into).collect();
        self.relative_to = Some(if defaults == ["none"] { Vec::new() } else { defaults });
        self
    }

    /// The first setting that is made and decides labels alone, not values or ranks.
    pub(crate) fn label_setting(&self) -> Option<&'static str> {
        let all = [
            ("test", self.test.is_some()),
            ("level", self.level.is_some()),
            ("tolerance", self.tolerance.is_some()),
        ];
        all.into_iter().find_map(|(name, is_set)| is_set.then_some(name))
    }

    /// What is set, as the store keeps it. The direction is kept with the metric instead.
    pub(crate) fn settings(&self) -> BTreeMap<String, String> {
        fn text(value: Option<impl ToString>) -> Option<String> {
            value.map(|value| value.to_string())
        }
        let all = [
            ("metric", self.metric.clone()),
            ("time-weight", text(self.time_weight)),
            ("failure-score", text(self.failure_score)),
            ("test", text(self.test)),
            ("level", text(self.level)),
            ("tolerance", text(self.tolerance)),
            ("relative-to", self.relative_to.as_ref().map(|names| serde_json::json!(names).to_string())),
        ];
        all.into_iter().filter_map(|(name, value)| Some((name.into(), value?))).collect()
    }

    pub(crate) fn resolve(&self, catalog: &Catalog) -> Result<Goal> {
        fn stored<T: std::str::FromStr>(catalog: &Catalog, name: &str) -> Option<T> {
            catalog.objective.settings.get(name)?.parse().ok()
        }
        let metrics = &catalog.metrics;
        let default = default_metric(catalog);
        let name =
            self.metric.as_deref().map_or_else(|| default.clone(), |name| stored_spelling(catalog, name));
        let metric = metrics.id(&name);
        if metric.is_none() && name != RUNTIME {
            let known = list_names(metrics.names_in_use().into_iter().chain([RUNTIME]));
            bail!([Metric: name], "the store has no metric {name:?}; choose one of {known}");
        }
        // A stored time weight or failure score makes sense only for the metric that it was chosen for.
        let inherits = name == default;
        let failure = if metric.is_none() { FailureScore::Par10 } else { FailureScore::Worst };
        let mut goal = Goal {
            stopped_statuses: if metric.is_none() { stopped_statuses(catalog) } else { Vec::new() },
            maximize: match self.direction {
                Some(direction) => direction == Direction::Maximize,
                None => metric.map_or(catalog.run_count == 0, |id| catalog.maximized.contains(&id)),
            },
            name,
            metric,
            time_weight: self
                .time_weight
                .or(stored(catalog, "time-weight").filter(|_| inherits))
                .unwrap_or(0.0),
            failure_score: self
                .failure_score
                .or(stored(catalog, "failure-score").filter(|_| inherits))
                .unwrap_or(failure),
            test: self.test.or(stored(catalog, "test")).unwrap_or_default(),
            level: self.level.or(stored(catalog, "level")).unwrap_or(0.05),
            tolerance: self.tolerance.or(stored(catalog, "tolerance")).unwrap_or(0.01),
            relative_to: None,
        };
        goal.relative_to = self.default_algorithms(catalog, &goal)?;
        goal.validate().map(|()| goal)
    }

    /// Times and ARR values are left as they are: seconds add up across problems, and ARR is a ratio already.
    fn default_algorithms(&self, catalog: &Catalog, goal: &Goal) -> Result<Option<Vec<String>>> {
        let has_losses = goal.metric.is_some() && goal.time_weight == 0.0;
        let Some(names) = &self.relative_to else {
            let stored = catalog.objective.settings.get("relative-to");
            let names: Option<Vec<String>> = stored.and_then(|names| serde_json::from_str(names).ok());
            return Ok(names.filter(|names| has_losses && !names.is_empty()));
        };
        if let Some(unknown) = names.iter().find(|name| catalog.algorithms.id(name).is_none()) {
            let known = list_names(catalog.algorithms.names_in_use());
            bail!([Algorithm: unknown], "the store has no algorithm {unknown:?}; choose one of {known}");
        }
        if !has_losses && !names.is_empty() {
            bail!(
                "{} takes neither the runtime nor a time weight; choose another metric",
                setting("relative_to")
            );
        }
        Ok(Some(names.clone()).filter(|names| !names.is_empty()))
    }
}

/// The metric that was chosen, or else the first that was ingested.
pub(crate) fn default_metric(catalog: &Catalog) -> String {
    let metrics = &catalog.metrics;
    let first = (0..metrics.id_limit() as u32).map(|id| metrics.name(id)).find(|name| !name.is_empty());
    let chosen = catalog.objective.settings.get("metric").map(String::as_str);
    stored_spelling(catalog, chosen.or(first).unwrap_or(RUNTIME))
}

pub(crate) fn stored_spelling(catalog: &Catalog, metric: &str) -> String {
    if metric == RUNTIME { metric.into() } else { catalog.metrics.respell([metric].into_iter()).concat() }
}

fn stopped_statuses(catalog: &Catalog) -> Vec<u32> {
    let is_stopped = |&id: &u32| catalog.words.name(id).eq_ignore_ascii_case(STOPPED);
    (0..catalog.words.id_limit() as u32).filter(is_stopped).collect()
}

pub(crate) const RUNTIME: &str = "runtime";

/// An objective with nothing left to the store's defaults.
#[derive(Clone, Debug, PartialEq)]
pub(crate) struct Goal {
    pub name: String,
    /// `None` is the runtime.
    pub metric: Option<u32>,
    pub maximize: bool,
    pub time_weight: f64,
    pub failure_score: FailureScore,
    pub test: LabelTest,
    pub level: f64,
    pub tolerance: f64,
    /// Where runtime is the metric, the statuses of runs that were ended early from outside.
    pub stopped_statuses: Vec<u32>,
    /// The default algorithms, one for each task, where values are ratios of losses.
    pub relative_to: Option<Vec<String>>,
}

impl Goal {
    fn validate(&self) -> Result<()> {
        if !(0.0..f64::INFINITY).contains(&self.time_weight) {
            bail!("the time weight is {}; give 0 or more, such as 0.1", self.time_weight);
        }
        if self.time_weight > 0.0 && !self.maximize {
            bail!(
                [Metric: self.name],
                "a time weight needs a metric to maximise, and {:?} is minimised; choose another {}, or {}",
                self.name,
                setting("metric"),
                setting("time_weight").to(0)
            );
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
        if !self.stopped_statuses.is_empty() {
            f.write_str(", stopped runs unknown")?;
        }
        self.relative_to.iter().try_for_each(|defaults| write!(f, ", relative to {defaults:?}"))
    }
}
