//! What "best" means.

use std::collections::BTreeMap;

use crate::choice::choice;
use crate::error::{Error, Result, bail};
use crate::facts::Direction;
use crate::settings::{Value, ValueType, settings};

/// The one metric that every run may have.
pub const RUNTIME: &str = "runtime";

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

choice! {
    /// What picks should keep low over many problems, where the metric is a time.
    TimeObjective, "time objective" {
        /// The geometric mean of the time over each problem's best, in which short and long problems count alike.
        Slowdown = "slowdown",
        /// The sum of the times, which the longest problems decide.
        Total = "total",
    }
}

/// The score that a failed run counts as.
#[derive(Clone, Copy, Debug, PartialEq)]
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

impl Value for FailureScore {
    fn value_type() -> ValueType {
        ValueType::NumberOrText
    }

    fn from_word(word: &str) -> Result<Self> {
        word.parse()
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
    #[doc(hidden)]
    pub metric: Option<String>,
    #[doc(hidden)]
    pub direction: Option<Direction>,
    #[doc(hidden)]
    pub time_weight: Option<f64>,
    #[doc(hidden)]
    pub time_objective: Option<TimeObjective>,
    #[doc(hidden)]
    pub failure_score: Option<FailureScore>,
    #[doc(hidden)]
    pub test: Option<LabelTest>,
    #[doc(hidden)]
    pub level: Option<f64>,
    #[doc(hidden)]
    pub tolerance: Option<f64>,
    #[doc(hidden)]
    pub relative_to: Option<Vec<String>>,
}

settings! {
    impl Objective, "What counts as best" {
        /// The metric to judge by, or `runtime`. The default is the store's.
        "metric": text<String> "NAME"
        fn metric(self, name: &str) { self.metric = Some(name.into()) }

        /// Which way the metric gets better.
        "direction": one<Direction> "DIRECTION"
        fn direction(self, direction: Direction) { self.direction = Some(direction) }

        /// The share of the score that is worth a tenfold speed-up, such as 0.1. At first it is 0.
        "time_weight": one<f64> "ALPHA"
        fn time_weight(self, weight: f64) { self.time_weight = Some(weight) }

        /// What to keep low where the metric is a time. At first it is `slowdown`, or `total` if a run has a cutoff.
        "time_objective": one<TimeObjective> "OBJECTIVE"
        fn time_objective(self, objective: TimeObjective) { self.time_objective = Some(objective) }

        /// What a failed run counts as: a number, `par10` or `worst`.
        "failure_score": one<FailureScore> "SCORE"
        fn failure_score(self, score: FailureScore) { self.failure_score = Some(score) }

        /// The test that decides which algorithms are tied for best.
        "test": one<LabelTest> "TEST"
        fn test(self, test: LabelTest) { self.test = Some(test) }

        /// The test's level of significance. At first it is 0.05.
        "level": one<f64> "P"
        fn level(self, level: f64) { self.level = Some(level) }

        /// Where no test is possible, the share within which an algorithm ties with the best. At first it is 0.01.
        "tolerance": one<f64> "SHARE"
        fn tolerance(self, share: f64) { self.tolerance = Some(share) }

        /// Compare by the ratio of each loss to this default algorithm's, one for each task; or `none`.
        ///
        /// Problems of any unit and difficulty then count alike. A loss is a score to minimise, or 1 less one to
        /// maximise. Advice has gains, and regret is the logarithm of a ratio. No names turn a store's setting off.
        "relative_to": list<String> "A,B"
        fn relative_to(self, names: impl IntoIterator<Item = impl Into<String>>) {
            let defaults: Vec<String> = names.into_iter().map(Into::into).collect();
            self.relative_to = Some(if defaults == ["none"] { Vec::new() } else { defaults })
        }
    }
}

impl Objective {
    /// The store's default.
    pub fn new() -> Self {
        Self::default()
    }

    /// What is set, as the store keeps it. The direction is kept with the metric instead.
    #[doc(hidden)]
    pub fn settings(&self) -> BTreeMap<String, String> {
        fn text(value: Option<impl ToString>) -> Option<String> {
            value.map(|value| value.to_string())
        }
        let all = [
            ("metric", self.metric.clone()),
            ("time-weight", text(self.time_weight)),
            ("time-objective", text(self.time_objective)),
            ("failure-score", text(self.failure_score)),
            ("test", text(self.test)),
            ("level", text(self.level)),
            ("tolerance", text(self.tolerance)),
            ("relative-to", self.relative_to.as_ref().map(|names| serde_json::json!(names).to_string())),
        ];
        all.into_iter().filter_map(|(name, value)| Some((name.into(), value?))).collect()
    }
}
