//! Each algorithm's expected cost, and the range that it may reach.

use serde::{Deserialize, Serialize};
use whichalgo_core::stats::summary::{mean, quantile, sorted_known};

use super::residuals::{Costs, priors};
use crate::forest::Weights;
use crate::sparse::Sparse;

/// Percentiles are read from about this many costs per algorithm.
const DRAWS: f64 = 48.0;
const MOST_DRAWS: usize = 512;
const FEWEST_COSTS: usize = 5;

/// The mean cost, with the 10th and the 90th percentile.
#[derive(Clone, Copy, Debug, Serialize, Deserialize)]
pub(super) struct CostInterval {
    pub mean: f64,
    pub low: f64,
    pub high: f64,
}

impl CostInterval {
    fn new(mean: f64, costs: Vec<f64>) -> Self {
        let sorted = sorted_known(costs);
        Self { mean, low: quantile(&sorted, 0.1), high: quantile(&sorted, 0.9) }
    }

    /// The same spread around another mean.
    pub fn centred_on(self, mean: f64) -> Self {
        let shift = mean - self.mean;
        Self { mean, low: self.low + shift, high: self.high + shift }
    }
}

/// The intervals over all training problems; NaN for an algorithm that never ran.
pub(super) fn overall_intervals(costs: &Costs) -> Vec<CostInterval> {
    let usual_difficulty = mean(costs.difficulties.iter().copied());
    let effects = priors(&costs.relative());
    let interval = |(effect, costs): (f64, Vec<f64>)| CostInterval::new(usual_difficulty + effect, costs);
    effects.into_iter().zip(costs.cells.by_column()).map(interval).collect()
}

/// The intervals among the weighted problems, leaning on `overall` where few of them know an algorithm.
pub(super) fn local_intervals(
    costs: &Sparse<f64>,
    weights: &Weights,
    overall: &[CostInterval],
) -> Vec<CostInterval> {
    let mut sums = vec![0.0; overall.len()];
    let mut known_weights = vec![0.0; overall.len()];
    costs.visit(weights, |algorithm, cost, weight| {
        if !cost.is_nan() {
            sums[algorithm] += f64::from(weight) * cost;
            known_weights[algorithm] += f64::from(weight);
        }
    });
    let mut intervals = overall.to_vec();
    for (algorithm, drawn) in draw_costs(costs, weights).into_iter().enumerate() {
        let interval = &mut intervals[algorithm];
        if known_weights[algorithm] > 0.0 {
            interval.mean = sums[algorithm] / known_weights[algorithm];
        }
        if drawn.len() >= FEWEST_COSTS {
            *interval = CostInterval::new(interval.mean, drawn);
        }
    }
    intervals
}

/// Each algorithm's costs on problems drawn at even steps of their cumulated weight.
fn draw_costs(costs: &Sparse<f64>, weights: &Weights) -> Vec<Vec<f64>> {
    let draws = ((DRAWS * costs.sparsity()) as usize).min(MOST_DRAWS);
    let draws_per_algorithm = (draws as f64 / costs.sparsity()) as usize;
    let mut drawn: Vec<Vec<f64>> =
        (0..costs.column_count()).map(|_| Vec::with_capacity(draws_per_algorithm)).collect();
    let mut due = 0.5;
    for &(row, weight) in weights {
        due += weight * draws as f32;
        while due >= 1.0 {
            due -= 1.0;
            for (algorithm, cost) in costs.row(row as usize).known() {
                drawn[algorithm].push(cost);
            }
        }
    }
    drawn
}
