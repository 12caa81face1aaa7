//! The methods. A learner sees a training set and never the store, so it cannot leak.

pub(crate) mod art;
pub(crate) mod auto;
pub(crate) mod baseline;
mod forest;
pub(crate) mod hierarchy;
mod model;
pub(crate) mod next;
pub(crate) mod pairwise;
mod prediction;
pub(crate) mod rules;
mod training;
pub(crate) mod voting;

pub use model::Method;
pub(crate) use model::{Model, Recipe};
pub(crate) use prediction::{Estimate, Prediction};
pub(crate) use training::{Outcomes, TrainingSet};

use crate::control::Control;
use crate::error::Result;

/// What the user can set. Each learner reads the settings that concern it.
#[derive(Clone, Copy, Debug, Default, PartialEq)]
pub(crate) struct Settings {
    pub seed: u64,
    /// Neighbours, at least 1; `None` is the method's default.
    pub k: Option<usize>,
    /// Trees per forest, at least 1; `None` is the method's default.
    pub trees: Option<usize>,
}

/// A trained model. It owns all that it needs, so that it can be saved and can outlive its snapshot.
pub(crate) trait Learner:
    Sized + Send + Sync + serde::Serialize + serde::de::DeserializeOwned
{
    /// Trains on at least one problem and one algorithm; any cell, row or column may be unknown.
    fn fit(training: &TrainingSet, settings: &Settings, control: &Control) -> Result<Self>;

    /// Answers for raw feature values, in the training set's column order, NaN where missing.
    fn predict(&self, features: &[f64]) -> Prediction;

    /// The pick of [`predict`](Self::predict), for a method that finds it sooner on its own.
    fn pick(&self, features: &[f64]) -> usize {
        self.predict(features).pick
    }

    /// What the user should know about this model.
    fn notices(&self) -> Vec<String> {
        Vec::new()
    }

    /// Each feature's share in the model's decisions, where the method can tell.
    fn importances(&self) -> Option<Vec<f64>> {
        None
    }
}
