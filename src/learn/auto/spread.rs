//! Each algorithm's expected cost and the range that it may reach.

use serde::{Deserialize, Serialize};

use super::evidence::{Costs, priors};
use crate::learn::forest::{Sparse, Weights};
use crate::stats::summary::{mean, quantile, sorted_known};

/// The mean cost, its 10th percentile and its 90th.
pub(super) type Range = [f64; 3];

/// Percentiles are read from about this many costs per algorithm.
const DRAWS: f64 = 48.0;
const MOST_DRAWS: usize = 512;
const FEWEST_COSTS: usize = 5;

#[derive(Debug, Serialize, Deserialize)]
pub(super) struct Spread {
    costs: Sparse<f64>,
}

/// The ranges over all training problems; NaN for an algorithm that never ran.
pub(super) fn overall_ranges(costs: &Costs) -> Vec<Range> {
    let level = mean(costs.levels.iter().copied());
    let range = |(effect, costs): (f64, Vec<f64>)| around(level + effect, &sorted_known(costs));
    priors(&costs.relative()).into_iter().zip(costs.cells.columns()).map(range).collect()
}

impl Spread {
    pub fn new(costs: &Costs) -> Self {
        Self { costs: costs.cells.clone() }
    }

    /// The ranges among the weighted problems, leaning on `overall` where few of them know an algorithm.
    pub fn ranges(&self, weights: &Weights, overall: &[Range]) -> Vec<Range> {
        let mut tallies = vec![(0.0, 0.0); overall.len()];
        self.costs.visit(weights, |algorithm, cost, weight| {
            if !cost.is_nan() {
                tallies[algorithm].0 += f64::from(weight) * cost;
                tallies[algorithm].1 += f64::from(weight);
            }
        });
        let range = |(((sum, known), drawn), overall): (((f64, f64), Vec<f64>), &Range)| {
            let mean = if known > 0.0 { sum / known } else { overall[0] };
            if drawn.len() < FEWEST_COSTS {
                [mean, overall[1], overall[2]]
            } else {
                around(mean, &sorted_known(drawn))
            }
        };
        tallies.into_iter().zip(self.draw(weights)).zip(overall).map(range).collect()
    }

    /// Each algorithm's costs on problems drawn at even steps of their cumulated weight.
    fn draw(&self, weights: &Weights) -> Vec<Vec<f64>> {
        let draws = ((DRAWS * self.costs.sparsity()) as usize).min(MOST_DRAWS);
        let mut drawn: Vec<Vec<f64>> =
            (0..self.costs.algorithm_count()).map(|_| Vec::with_capacity(DRAWS as usize)).collect();
        let mut due = 0.5;
        for &(row, weight) in weights {
            due += weight * draws as f32;
            while due >= 1.0 {
                due -= 1.0;
                let known = self.costs.row(row as usize).filter(|(_, cost)| !cost.is_nan());
                known.for_each(|(algorithm, cost)| drawn[algorithm].push(cost));
            }
        }
        drawn
    }
}

fn around(mean: f64, sorted: &[f64]) -> Range {
    [mean, quantile(sorted, 0.1), quantile(sorted, 0.9)]
}
