//! What "best" means.

use std::collections::BTreeMap;

use crate::choice::{choice, setters};
use crate::error::{Error, Result, bail};
use crate::facts::Direction;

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
    /// Name one default for each task. Advice then has gains, and regret is the
    /// logarithm of a ratio. No names, or the one name `none`, turn a store's setting off.
    #[must_use]
    pub fn relative_to<S: Into<String>>(mut self, defaults: impl IntoIterator<Item = S>) -> Self {
        let defaults: Vec<String> = defaults.into_iter().map(Into::into).collect();
        self.relative_to = Some(if defaults == ["none"] { Vec::new() } else { defaults });
        self
    }

    /// The first setting that is made and decides labels alone, not values or ranks.
    #[doc(hidden)]
    pub fn label_setting(&self) -> Option<&'static str> {
        let all = [
            ("test", self.test.is_some()),
            ("level", self.level.is_some()),
            ("tolerance", self.tolerance.is_some()),
        ];
        all.into_iter().find_map(|(name, is_set)| is_set.then_some(name))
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
            ("failure-score", text(self.failure_score)),
            ("test", text(self.test)),
            ("level", text(self.level)),
            ("tolerance", text(self.tolerance)),
            ("relative-to", self.relative_to.as_ref().map(|names| serde_json::json!(names).to_string())),
        ];
        all.into_iter().filter_map(|(name, value)| Some((name.into(), value?))).collect()
    }
}
