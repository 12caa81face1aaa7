//! Brings the losses that the forests pick by into the units of the deviations.
//!
//! The forests' expected values come from their smallest leaves. Their losses are validated and shrunk, and so tell
//! the algorithms apart far better where outcomes are noisy.

use serde::{Deserialize, Serialize};
use whichalgo_core::stats::summary::{column_means, mean};

use crate::Prediction;
use crate::sparse::Sparse;

#[derive(Debug, Default, Serialize, Deserialize)]
pub(super) struct LossLine {
    /// By algorithm.
    usual_losses: Vec<f64>,
    slope: f64,
}

fn losses(prediction: &Prediction) -> &[f64] {
    prediction.pick_losses.as_deref().unwrap_or_default()
}

impl LossLine {
    /// There is a held-out prediction for each row of `truths`.
    pub fn fit(predictions: &[Prediction], truths: &Sparse<f32>) -> Self {
        let usual_losses = column_means(truths.column_count(), predictions.iter().map(losses));
        let line = Self { usual_losses, slope: 0.0 };
        let (mut agreement, mut squares) = (0.0, f64::MIN_POSITIVE);
        for (prediction, known) in predictions.iter().zip(truths.rows()) {
            let contrasts = line.in_own_units(prediction);
            for (algorithm, truth) in known.entries() {
                agreement += contrasts[algorithm] * f64::from(truth);
                squares += contrasts[algorithm] * contrasts[algorithm];
            }
        }
        Self { slope: (agreement / squares).max(0.0), ..line }
    }

    pub fn contrasts(&self, prediction: &Prediction) -> Vec<f32> {
        self.in_own_units(prediction).into_iter().map(|contrast| (self.slope * contrast) as f32).collect()
    }

    /// 0 for an algorithm of which nothing is expected.
    fn in_own_units(&self, prediction: &Prediction) -> Vec<f64> {
        let changes = losses(prediction).iter().zip(&self.usual_losses).map(|(loss, usual)| loss - usual);
        let shared = mean(changes.clone());
        changes.map(|change| if change.is_nan() { 0.0 } else { change - shared }).collect()
    }
}
