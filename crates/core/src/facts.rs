//! What a user stores: problems and runs.

use crate::choice::{choice, setters};
use crate::feature::FeatureValue;

choice! {
    /// Which way a metric gets better.
    Direction, "direction" {
        /// Higher is better.
        Maximize = "maximize",
        /// Lower is better.
        Minimize = "minimize",
    }
}

/// The status of a run that was ended early from outside.
pub const STOPPED: &str = "stopped";
/// The status of an algorithm that cannot run on a problem.
pub const INAPPLICABLE: &str = "inapplicable";

/// Facts about a problem. Give any of them; they join what the store already holds.
///
/// ```
/// let problem = whichalgo::Problem::new("iris").group("flowers").feature("rows", 150.0).tag("origin", "uci");
/// ```
#[derive(Clone, Debug, Default)]
pub struct Problem<'a> {
    #[doc(hidden)]
    pub name: &'a str,
    #[doc(hidden)]
    pub group: Option<&'a str>,
    #[doc(hidden)]
    pub fold: Option<u32>,
    #[doc(hidden)]
    pub file: Option<&'a str>,
    #[doc(hidden)]
    pub target: Option<&'a str>,
    #[doc(hidden)]
    pub feature_cost: Option<f64>,
    #[doc(hidden)]
    pub extractor_version: Option<u32>,
    #[doc(hidden)]
    pub task: Option<&'a str>,
    #[doc(hidden)]
    pub tags: Vec<(&'a str, &'a str)>,
    #[doc(hidden)]
    pub features: Vec<(&'a str, FeatureValue<'a>)>,
    /// The embedder's name by feature, where the source of the vectors records it.
    #[doc(hidden)]
    pub embedders: Vec<(&'a str, &'a str)>,
    #[doc(hidden)]
    pub labels: Vec<(&'a str, bool)>,
    #[doc(hidden)]
    pub ranks: Vec<(&'a str, f64)>,
    #[doc(hidden)]
    pub disagreements: Vec<(&'a str, &'a str, f64)>,
    #[doc(hidden)]
    pub step_costs: Vec<(&'a str, f64)>,
    #[doc(hidden)]
    pub step_statuses: Vec<(&'a str, &'a str)>,
}

impl<'a> Problem<'a> {
    /// The problem of this name.
    pub fn new(name: &'a str) -> Self {
        Self { name, ..Self::default() }
    }

    setters! {
        /// Problems from one source share a group, and are held out together.
        group: &'a str => |group| Some(group);
        /// The fold that the `folds` protocol holds it out in.
        fold: u32 => |fold| Some(fold);
        /// The file that the dataset came from.
        file: &'a str => |file| Some(file);
        /// The dataset's target column.
        target: &'a str => |target| Some(target);
        /// Seconds that computing its features took.
        feature_cost: f64 => |seconds| Some(seconds);
        /// The version of this crate's extractor that gave its features.
        extractor_version: u32 => |version| Some(version);
        /// What kind of problem it is, under any name, such as `classification` or `sort`. Advice draws on problems of one task.
        task: &'a str => |task| Some(task);
    }

    /// A text tag to filter by.
    #[must_use]
    pub fn tag(mut self, key: &'a str, value: &'a str) -> Self {
        self.tags.push((key, value));
        self
    }

    /// A feature that is a number; NaN is unknown.
    #[must_use]
    pub fn feature(self, name: &'a str, value: f64) -> Self {
        self.features([(name, value)])
    }

    /// A feature that is text or a boolean, such as a data type. Its values have no order.
    #[must_use]
    pub fn category(self, name: &'a str, value: impl Into<FeatureValue<'a>>) -> Self {
        self.features([(name, value)])
    }

    /// A feature that is a vector, such as an embedding. All of one name must have the same length.
    #[must_use]
    pub fn vector(self, name: &'a str, vector: &'a [f32]) -> Self {
        self.features([(name, vector)])
    }

    /// Several features: numbers, or [`FeatureValue`]s of any type.
    #[must_use]
    pub fn features<V: Into<FeatureValue<'a>>>(
        mut self,
        features: impl IntoIterator<Item = (&'a str, V)>,
    ) -> Self {
        self.features.extend(features.into_iter().map(|(name, value)| (name, value.into())));
        self
    }

    /// A given label, which overrides those derived from runs.
    #[must_use]
    pub fn label(mut self, algorithm: &'a str, appropriate: bool) -> Self {
        self.labels.push((algorithm, appropriate));
        self
    }

    /// A given rank, 1 being best, which overrides those derived from runs.
    #[must_use]
    pub fn rank(mut self, algorithm: &'a str, rank: f64) -> Self {
        self.ranks.push((algorithm, rank));
        self
    }

    /// The share of predictions on which two algorithms differ.
    #[must_use]
    pub fn disagreement(mut self, first: &'a str, second: &'a str, share: f64) -> Self {
        self.disagreements.push((first, second, share));
        self
    }

    /// Seconds that a `FeatureStep` took on it; NaN is unknown.
    #[must_use]
    pub fn step_cost(mut self, step: &'a str, seconds: f64) -> Self {
        self.step_costs.push((step, seconds));
        self
    }

    /// How a feature step ended: `ok`, `presolved` if it solved the problem, or a failure such as `timeout`.
    #[must_use]
    pub fn step_status(mut self, step: &'a str, status: &'a str) -> Self {
        self.step_statuses.push((step, status));
        self
    }
}

/// One algorithm on one problem in one block (repetition and fold).
///
/// ```
/// let run = whichalgo::Run::new("iris", "tree").fold(3).metric("accuracy", 0.93).runtime(0.02);
/// let slow = whichalgo::Run::new("sat-17", "walker").runtime(60.0).cutoff(60.0).status("timeout");
/// ```
#[derive(Clone, Debug, Default)]
pub struct Run<'a> {
    #[doc(hidden)]
    pub problem: &'a str,
    #[doc(hidden)]
    pub algorithm: &'a str,
    #[doc(hidden)]
    pub repetition: u32,
    #[doc(hidden)]
    pub fold: u32,
    #[doc(hidden)]
    pub metrics: Vec<(&'a str, f64)>,
    #[doc(hidden)]
    pub runtime: Option<f64>,
    #[doc(hidden)]
    pub cutoff: Option<f64>,
    #[doc(hidden)]
    pub status: Option<&'a str>,
    #[doc(hidden)]
    pub version: Option<&'a str>,
    #[doc(hidden)]
    pub choice_probability: Option<f64>,
}

impl<'a> Run<'a> {
    /// A successful run in repetition 0, fold 0.
    pub fn new(problem: &'a str, algorithm: &'a str) -> Self {
        Self { problem, algorithm, ..Self::default() }
    }

    setters! {
        /// The repetition.
        repetition: u32 => |repetition| repetition;
        /// The fold.
        fold: u32 => |fold| fold;
        /// Seconds that it took.
        runtime: f64 => |seconds| Some(seconds);
        /// Seconds that it was allowed.
        cutoff: f64 => |seconds| Some(seconds);
        /// A word for success, such as `ok`, or any other for a failure, such as `timeout` or `crash`.
        ///
        /// `stopped` is for a run that was ended early from outside, whose runtime is only a lower bound.
        /// `inapplicable` is for an algorithm that cannot run on the problem, which is no failure.
        status: &'a str => |status| Some(status);
        /// The algorithm's version. On each problem the highest counts, or the last of those without an order.
        version: &'a str => |version| Some(version);
        /// The probability with which a selector chose this algorithm.
        choice_probability: f64 => |probability| Some(probability);
    }

    /// The status, unless it means success.
    #[doc(hidden)]
    pub fn failure(&self) -> Option<&'a str> {
        self.status.filter(|status| !status.is_empty() && !status.eq_ignore_ascii_case("ok"))
    }

    #[doc(hidden)]
    pub fn is_inapplicable(&self) -> bool {
        self.status.is_some_and(|status| status.eq_ignore_ascii_case(INAPPLICABLE))
    }

    /// A score; NaN is none, which makes the run a failure under that metric.
    #[must_use]
    pub fn metric(mut self, name: &'a str, value: f64) -> Self {
        self.metrics.push((name, value));
        self
    }
}
