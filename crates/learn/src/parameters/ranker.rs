//! A surrogate worked out for a fixed list of configurations, so that a query costs a few products for each.

use serde::{Deserialize, Serialize};
use whichalgo_core::matrix::Matrix;
use whichalgo_core::message::{Notice, notice};
use whichalgo_core::stats::summary::{mean, quantile, share_below, sorted_known};

use super::calibration::Calibration;
use crate::{Input, Prediction};

const QUANTILES: usize = 32;

/// A feature by its place among the stored values, centred and of about unit variance.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub(super) struct ScaledFeature {
    input: Input,
    quantiles: Vec<f64>,
    centre: f64,
}

impl ScaledFeature {
    pub fn fit(features: &Matrix, input: Input) -> Self {
        let sorted = sorted_known(input.column(features));
        let quantiles: Vec<f64> =
            (0..=QUANTILES).map(|step| quantile(&sorted, step as f64 / QUANTILES as f64)).collect();
        let centre = mean(sorted.iter().map(|&value| share_below(&quantiles, value)));
        Self { input, quantiles, centre }
    }

    /// 0 where the value is missing.
    pub fn of(&self, features: &[f64]) -> f64 {
        let value = self.input.of(features);
        if value.is_nan() || self.centre.is_nan() {
            return 0.0;
        }
        (share_below(&self.quantiles, value) - self.centre) * 12f64.sqrt()
    }
}

#[derive(Debug, Serialize, Deserialize)]
pub struct Ranker {
    pub(super) features: Vec<ScaledFeature>,
    /// One row per configuration: its usual cost, and then its slope along each of the features.
    pub(super) effects: Matrix,
    pub(super) calibration: Calibration,
    pub(super) is_validated: bool,
}

impl Ranker {
    /// By configuration, in standard deviations of a problem's results.
    pub(super) fn costs(&self, features: Option<&[f64]>) -> Vec<f64> {
        let mut factors = vec![1.0];
        if let Some(features) = features {
            factors.extend(self.features.iter().map(|feature| feature.of(features)));
        }
        let cost =
            |effects: &[f64]| effects.iter().zip(&factors).map(|(effect, factor)| effect * factor).sum();
        self.effects.rows().map(cost).collect()
    }

    pub fn predict(&self, features: &[f64]) -> Prediction {
        let costs = self.costs(Some(features));
        let probabilities: Vec<f64> = costs.iter().map(|&cost| self.calibration.probability(cost)).collect();
        let mut prediction = Prediction::lowest_first(costs);
        let pick = prediction.pick;
        prediction.recommend_where(|algorithm| algorithm == pick || probabilities[algorithm] > 0.5);
        Prediction { probabilities: Some(probabilities), ..prediction }
    }

    pub fn notice(&self) -> Notice {
        if !self.is_validated {
            notice!(
                LittleEvidence,
                "the advice rests on the parameters, which were not seen to predict held-out problems better \
                 than the algorithms' names do"
            )
        } else if self.features.is_empty() {
            notice!(Method, "the advice rests on the parameters; no feature helped on held-out problems")
        } else {
            notice!(Method, "the advice rests on the parameters and the features together")
        }
    }
}
