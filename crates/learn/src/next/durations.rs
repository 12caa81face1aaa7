//! How long each trial is expected to take, and how much of a budget it is charged.

use whichalgo_core::stats::summary::mean;

use super::TrialResult;
use crate::runtime::{LEAST_SECONDS, RuntimeEstimate};

/// A trial is charged a time that about nine in ten such trials stay within.
const DEVIATIONS_OF_MARGIN: f64 = 1.25;

/// By algorithm; NaN where no runtime is known.
pub(super) struct Durations {
    pub expected: Vec<f64>,
    charged: Vec<f64>,
}

impl Durations {
    pub fn without_margin(expected: Vec<f64>) -> Self {
        Self { charged: expected.clone(), expected }
    }

    /// From a dataset's size, corrected by how long the trials on it took.
    pub fn by_size(estimates: &[Option<RuntimeEstimate>], trials: &[TrialResult]) -> Self {
        let slowdown = slowdown(estimates, trials);
        let seconds = |deviations: f64| {
            let at = |estimate: &RuntimeEstimate| {
                slowdown * estimate.seconds * libm::exp(deviations * estimate.deviation)
            };
            estimates.iter().map(|estimate| estimate.as_ref().map_or(f64::NAN, at)).collect()
        };
        Self { expected: seconds(0.0), charged: seconds(DEVIATIONS_OF_MARGIN) }
    }

    /// An algorithm whose runtime is unknown is charged the mean of the others.
    pub fn prices(&self) -> Vec<f64> {
        let usual = mean(self.charged.iter().copied()).max(0.0);
        self.charged.iter().map(|&seconds| if seconds.is_nan() { usual } else { seconds }).collect()
    }
}

/// How much longer than predicted the trials took: the doing of this machine, and of this dataset.
fn slowdown(estimates: &[Option<RuntimeEstimate>], trials: &[TrialResult]) -> f64 {
    let log_ratio = |trial: &TrialResult| {
        Some(libm::log(trial.seconds?.max(LEAST_SECONDS) / estimates[trial.algorithm]?.seconds))
    };
    let log_ratios: Vec<f64> = trials.iter().filter_map(log_ratio).collect();
    // A third of a trial that took as long as predicted keeps one odd trial from deciding.
    libm::exp(log_ratios.iter().sum::<f64>() / (log_ratios.len() as f64 + 1.0 / 3.0))
}
