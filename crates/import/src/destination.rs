//! Where the readers put what they read.

use std::path::Path;

use whichalgo_core::algorithm::{Algorithm, FeatureStep};
use whichalgo_core::control::Control;
use whichalgo_core::error::Result;
use whichalgo_core::facts::{Direction, Problem, Run};
use whichalgo_core::message::Notice;
use whichalgo_core::names::Names;
use whichalgo_core::objective::Objective;

use crate::reading::Reading;

/// A write to a store, as far as a reader needs it. The caller's word comes before what a reader suggests.
pub trait Destination {
    fn add_problem(&mut self, problem: &Problem<'_>) -> Result<()>;
    fn add_run(&mut self, run: &Run<'_>) -> Result<()>;
    fn add_algorithm(&mut self, algorithm: &Algorithm<'_>) -> Result<()>;
    /// For parameters that a reader worked out by itself: unless the write replaces, a stored value stays.
    fn suggest_algorithm(&mut self, algorithm: &Algorithm<'_>) -> Result<()>;
    fn add_feature_step(&mut self, step: &FeatureStep<'_>) -> Result<()>;
    /// Adds a dump.
    fn restore(&mut self, folder: &Path) -> Result<()>;

    /// Names the file that the next additions come from, and what its places are called.
    fn begin_source(&mut self, name: &str, unit: &'static str);
    /// The line or row of the next addition.
    fn at(&mut self, number: u64);
    /// Tags the ingest, unless the caller gave it a tag of this key.
    fn suggest_tag(&mut self, key: &str, value: &str);
    fn notice(&mut self, notice: Notice);
    fn add_reading(&mut self, reading: Reading);
    fn control(&self) -> Control;

    fn set_direction(&mut self, metric: &str, direction: Direction) -> Result<()>;
    /// Gives a metric a direction, unless the caller stated one.
    fn infer_direction_as(&mut self, metric: &str, direction: Direction);
    /// The direction in the write's options, which from then on is the reader's to apply.
    fn take_given_direction(&mut self) -> Option<Direction>;
    /// The direction that the caller set in this write.
    fn stated_direction(&self, metric: &str) -> Option<Direction>;
    /// The direction that is stored, or was settled earlier in this write.
    fn known_direction(&self, metric: &str) -> Option<Direction>;

    fn set_default_objective(&mut self, objective: &Objective) -> Result<()>;
    /// Sets the default objective of a store that has none, and held no run before.
    fn suggest_objective(&mut self, metric: &str, failure_score: Option<f64>);
    /// Notes the metric that becomes the default should all earlier results be taken back.
    fn offer_objective(&mut self, metric: &str);
    /// The default metric, where one was chosen.
    fn chosen_metric(&self) -> Option<&str>;
    /// The metric that a query would now be judged by.
    fn default_metric(&self) -> Result<String>;
    /// Fixes the spelling of a metric that no run has yet.
    fn declare_metric(&mut self, metric: &str);

    fn metric_names(&self) -> &Names;
    fn feature_names(&self) -> &Names;
    /// The categories of a feature that has any.
    fn categories(&self, feature: &str) -> Option<Vec<&str>>;
    fn algorithm_names(&self) -> &Names;
    /// Whether the store held runs before this write.
    fn has_runs(&self) -> bool;
    /// Up to `most` stored scores of a metric, from the first problems.
    fn stored_scores(&self, metric: &str, most: usize) -> Result<Vec<f64>>;
    /// A tag of a problem that is stored or was added; empty where it has none, and nothing for no such problem.
    fn problem_tag(&mut self, problem: &str, key: &str) -> Result<Option<String>>;
    /// Whether a run that comes again becomes a further repetition.
    fn appends(&self) -> bool;
    /// The cutoff of runs that state none.
    fn default_cutoff(&self) -> Option<f64>;
}
