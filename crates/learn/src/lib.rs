//! The methods. A learner sees a training set and never the store, so it cannot leak.
//!
//! `methods` lists them. A [`ModelSpec`] says what to train, [`Model::fit`] trains it, and
//! [`Model::predict`] answers for one problem. [`Applicability`] says which algorithms are [`Eligible`] for it, and
//! every answer is limited to those.

// What only the tree reads lies beside what the scan does.
#![cfg_attr(not(feature = "kd-tree"), allow(dead_code))]

mod applicability;
#[cfg(feature = "bandit")]
pub mod bandit;
mod cost_scale;
mod eligible;
pub mod forest;
mod head_to_head;
pub mod hierarchy;
mod inputs;
mod losses;
mod methods;
mod model;
mod near_ties;
pub mod neighbors;
pub mod next;
pub mod parameters;
mod prediction;
pub mod ranges;
pub mod rules;
mod runtime;
pub mod small;
pub mod sparse;
mod spec;
mod tie_breaks;
mod totals;
pub mod tradeoff;
mod training;
pub mod twins;
pub mod voting;

pub use applicability::Applicability;
pub use cost_scale::shortest_time;
pub use eligible::Eligible;
pub use head_to_head::HeadToHead;
pub use inputs::{Categories, Input};
pub use losses::{LossForecast, LossModel};
pub use methods::Method;
pub use methods::baseline::Baseline;
pub use model::{Model, vote_all};
pub use prediction::{Estimate, Prediction};
pub use runtime::{RuntimeEstimate, RuntimeModel, SizeColumns};
pub use spec::{Capabilities, FeatureUse, ModelSpec, Output, Settings};
pub use totals::Totals;
pub use training::{Disagreement, Outcomes, Relative, TrainingSet};

use whichalgo_core::control::Control;
use whichalgo_core::error::Result;
use whichalgo_core::message::Notice;

/// A method that trains a model of its own. The model owns all that it needs, so that it can be saved (derive
/// `Serialize` and `Deserialize`) and can outlive its snapshot.
pub(crate) trait Learner: Send + Sync {
    /// Trains on at least one problem and one algorithm; any cell, row or column may be unknown.
    fn fit(training: &TrainingSet, settings: &Settings, control: &Control) -> Result<Self>
    where
        Self: Sized;

    /// Answers for raw feature values, in the training set's column order, NaN where missing.
    fn predict(&self, features: &[f64]) -> Prediction;

    /// The pick of [`predict`](Self::predict), for a method that finds it sooner on its own.
    fn pick(&self, features: &[f64]) -> usize {
        self.predict(features).pick
    }

    /// What the user should know about this model.
    fn notices(&self) -> Vec<Notice> {
        Vec::new()
    }

    /// Each feature's share in the model's decisions over all problems, where the method can tell.
    fn importances(&self) -> Option<Vec<f64>> {
        None
    }
}
