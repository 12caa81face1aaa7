//! From what is expected of each algorithm to a ranking, a set and a pick.

use serde::{Deserialize, Serialize};
use whichalgo_core::stats::ranks::{position_of_lowest, rank_by_key, round_for_ranking};
use whichalgo_core::stats::summary::mean;

use super::ensemble::Forecast;
use super::intervals::CostInterval;
use super::residuals::{LABEL, LOSS, RANK};
use crate::cost_scale::CostScale;
use crate::{Estimate, Prediction, Relative};

/// What the decision needs to know of the model.
#[derive(Debug, Serialize, Deserialize)]
pub(super) struct Decision {
    pub uses_features: bool,
    /// The baseline's pick, where `auto` falls back on it.
    pub single_best: Option<usize>,
    /// Under a relative objective the pick, the order and the estimates all come from the one predicted loss.
    pub relative: Option<Relative>,
    pub cost_scale: CostScale,
    /// No probability comes nearer than this to 0 or 1.
    pub least_probability: f64,
}

/// What is expected of every algorithm on one problem.
pub(super) struct Outlook {
    pub forecasts: Vec<Forecast>,
    /// Whether measurements at or around the query went into them, which count even where the features do not.
    pub is_measured: bool,
}

impl Decision {
    pub fn pick(&self, outlook: &Outlook) -> usize {
        let Outlook { forecasts, is_measured } = outlook;
        let loss = |forecast: &Forecast| {
            if self.uses_features || self.relative.is_some() {
                forecast.outputs[LOSS]
            } else {
                forecast.cost.mean
            }
        };
        if *is_measured {
            return position_of_lowest(measured_ranks(forecasts)).unwrap_or(0);
        }
        self.single_best
            .or_else(|| position_of_lowest(forecasts.iter().map(loss)))
            .or_else(|| position_of_lowest(forecasts.iter().map(|forecast| forecast.outputs[RANK])))
            .unwrap_or(0)
    }

    pub fn predict(&self, outlook: &Outlook) -> Prediction {
        let forecasts = &outlook.forecasts;
        let predicted = |output: usize| forecasts.iter().map(move |forecast| forecast.outputs[output]);
        // An algorithm that never ran is unknown, not bad: it takes the middle and is not recommended.
        let middle_rank = (forecasts.len() as f64).midpoint(1.0);
        let usual_probability = mean(predicted(LABEL)).min(0.5);
        let scores = match self.relative {
            Some(_) => predicted(LOSS).collect(),
            None => predicted(RANK).map(|rank| known_or(rank, middle_rank)).collect(),
        };
        let probabilities: Vec<f64> = predicted(LABEL)
            .map(|label| known_or(label, usual_probability))
            .map(|probability| probability.clamp(self.least_probability, 1.0 - self.least_probability))
            .collect();

        let pick = self.pick(outlook);
        let mut prediction = Prediction::lowest_first(scores);
        if outlook.is_measured {
            // What was measured shows even a difference that is negligible to the learners.
            let losses = measured_ranks(forecasts);
            let keys = prediction.ranks.iter().copied().zip(losses).zip(0..).collect();
            prediction.ranks = rank_by_key(forecasts.len(), keys);
        }
        prediction.recommend_where(|algorithm| algorithm == pick || probabilities[algorithm] > 0.5);
        let expected = self.costs(forecasts).into_iter().map(|cost| self.estimate(cost)).collect();
        prediction.pick_losses = Some(predicted(LOSS).collect());
        Prediction { probabilities: Some(probabilities), pick, expected: Some(expected), ..prediction }
    }

    fn costs(&self, forecasts: &[Forecast]) -> Vec<CostInterval> {
        let Some(Relative { default }) = self.relative else {
            return forecasts.iter().map(|forecast| forecast.cost).collect();
        };
        // A predicted loss is known only up to a constant, which the default algorithm's cost of 0 settles.
        let offset = match default {
            Some(default) => -forecasts[default].outputs[LOSS],
            None => mean(forecasts.iter().map(|forecast| forecast.cost.mean - forecast.outputs[LOSS])),
        };
        let interval =
            |forecast: &Forecast| CostInterval { mean: forecast.outputs[LOSS] + offset, ..forecast.cost };
        forecasts.iter().map(interval).collect()
    }

    /// A rare timeout can put the mean beyond the range, which then stretches to it.
    fn estimate(&self, cost: CostInterval) -> Estimate {
        let value = |cost: f64| self.cost_scale.value(cost);
        let mean = value(cost.mean);
        let [first, second] = [value(cost.low), value(cost.high)];
        Estimate { mean, low: first.min(second).min(mean), high: first.max(second).max(mean) }
    }
}

/// Ranks by loss, and among equals by rank, since a failure can cost as much as a success.
fn measured_ranks(forecasts: &[Forecast]) -> Vec<f64> {
    let key = |forecast: &Forecast| {
        [LOSS, RANK].map(|output| known_or(round_for_ranking(forecast.outputs[output]), f64::INFINITY))
    };
    rank_by_key(forecasts.len(), forecasts.iter().map(key).zip(0..).collect())
}

fn known_or(value: f64, otherwise: f64) -> f64 {
    if value.is_nan() { otherwise } else { value }
}
