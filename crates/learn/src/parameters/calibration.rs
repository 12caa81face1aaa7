//! From a predicted cost to the chance of being among the best.

use serde::{Deserialize, Serialize};

const NEWTON_STEPS: usize = 20;

/// A held-out prediction, and whether the algorithm turned out to be appropriate.
pub(super) struct Labelled {
    pub cost: f64,
    pub is_appropriate: bool,
}

/// A logistic curve that never rises with the cost.
#[derive(Clone, Copy, Debug, Default, Serialize, Deserialize)]
pub(super) struct Calibration {
    intercept: f64,
    slope: f64,
}

impl Calibration {
    /// By Newton's method on one coefficient at a time, each with a standard normal prior.
    pub fn fit(examples: &[Labelled]) -> Self {
        let mut curve = Self::default();
        for _ in 0..NEWTON_STEPS {
            curve.intercept += curve.step(examples, curve.intercept, |_| 1.0);
            curve.slope = (curve.slope + curve.step(examples, curve.slope, |cost| cost)).min(0.0);
        }
        curve
    }

    pub fn probability(self, cost: f64) -> f64 {
        1.0 / (1.0 + libm::exp(-self.intercept - self.slope * cost))
    }

    fn step(self, examples: &[Labelled], coefficient: f64, input: fn(f64) -> f64) -> f64 {
        let mut gradient = -coefficient;
        let mut curvature = 1.0;
        for example in examples {
            let probability = self.probability(example.cost);
            let input = input(example.cost);
            gradient += input * (f64::from(example.is_appropriate) - probability);
            curvature += input * input * probability * (1.0 - probability);
        }
        (gradient / curvature).clamp(-1.0, 1.0)
    }
}
