//! Scores and blends predictions for training problems whose whole group was held out.

use std::collections::BTreeMap;

use nalgebra::{Matrix2, Vector2};
use whichalgo_core::random::seeded;
use whichalgo_core::stats::summary::{mean, standard_deviation};

use super::residuals::{LOSS, Outputs, RANK};
use crate::TrainingSet;
use crate::forest::sample;
use crate::twins::{group_count, renumbered};

/// With fewer groups than this, holding one out leaves too little to learn from.
pub(super) const FEWEST_GROUPS: usize = 5;
/// How firmly a blend is held to its starting weights, relative to the learners' mean squared error.
const STIFFNESS: f64 = 0.1;

/// The groups that validation holds out, for the rows of one ensemble.
pub(super) struct ValidationGroups {
    /// Numbered consecutively from 0.
    pub by_row: Vec<u32>,
    pub count: usize,
    /// The problems came in too few groups, so each is held out alone with its twins.
    pub are_single_problems: bool,
    seed: u64,
}

impl ValidationGroups {
    pub fn new(training: &TrainingSet, problems: &[usize], seed: u64) -> Self {
        let stated = group_count(&renumbered(problems.iter().map(|&problem| training.groups[problem])));
        let by_row = training.validation_groups(problems, FEWEST_GROUPS);
        let count = group_count(&by_row);
        Self { by_row, count, are_single_problems: count > stated, seed }
    }

    /// At most `count` rows, in order.
    pub fn sample_rows(&self, count: usize) -> Vec<usize> {
        sample((0..self.by_row.len()).collect(), count, &mut seeded(self.seed, u64::MAX))
    }
}

/// The known cells of the problems that validation looks at, one after another.
#[derive(Default)]
pub(super) struct ValidationSet {
    pub groups: Vec<u32>,
    pub truths: Vec<Outputs>,
}

/// A move from one set of predictions towards another.
pub(super) struct Step {
    /// 0 stays with the first, and 1 reaches the second.
    pub size: f64,
    /// Taking each group as one observation.
    pub standard_error: f64,
}

/// What each of two predicted residuals adds to the expected loss.
pub(super) struct LossSteps {
    pub loss: f64,
    pub rank: f64,
}

impl ValidationSet {
    /// `(cell, truth)` where this output is known.
    fn known(&self, output: usize) -> impl Iterator<Item = (usize, f32)> {
        self.truths.iter().map(move |truth| truth[output]).enumerate().filter(|(_, truth)| !truth.is_nan())
    }

    /// Weights that are not negative, sum to 1 and give a low squared error, staying near `start`.
    /// A learner that starts at 0 is left out.
    pub fn blend(&self, predictions: &[Vec<Outputs>], output: usize, start: &[f64]) -> Vec<f64> {
        let count = predictions.len();
        let mut products = vec![vec![0.0; count]; count];
        for (cell, truth) in self.known(output) {
            let error = |learner: usize| f64::from(predictions[learner][cell][output] - truth);
            for (first, products) in products.iter_mut().enumerate() {
                for (second, sum) in products.iter_mut().enumerate() {
                    *sum += error(first) * error(second);
                }
            }
        }
        let used = || (0..count).filter(|&learner| start[learner] > 0.0);
        let least = used().map(|learner| products[learner][learner]).fold(f64::INFINITY, f64::min);
        let stiffness = (STIFFNESS * least).max(1e-12);
        let mut weights = start.to_vec();
        let pairs =
            used().flat_map(|to| used().take_while(move |&from| from < to).map(move |from| (from, to)));
        // Each move hands weight from one learner to another, by the amount that is best for that pair.
        for (from, to) in pairs.cycle().take(200 * count) {
            let slope = |learner: usize| {
                let error: f64 =
                    products[learner].iter().zip(&weights).map(|(sum, weight)| sum * weight).sum();
                error + stiffness * (weights[learner] - start[learner])
            };
            let curvature =
                products[from][from] + products[to][to] - 2.0 * products[from][to] + 2.0 * stiffness;
            let moved = ((slope(from) - slope(to)) / curvature).max(-weights[to]).min(weights[from]);
            weights[from] -= moved;
            weights[to] += moved;
        }
        weights
    }

    /// The mean squared error of one output.
    pub fn error(&self, predictions: &[Outputs], output: usize) -> f64 {
        mean(self.known(output).map(|(cell, truth)| f64::from(predictions[cell][output] - truth).powi(2)))
    }

    /// How far to follow the predicted losses and the predicted ranks, so as to predict the losses best.
    ///
    /// A mean of runtimes rests on a few timeouts, and the rank is a steadier sign of the same risk. It counts only
    /// as far as it does predict the losses.
    pub fn loss_steps(&self, current: &[Outputs], proposed: &[Outputs]) -> LossSteps {
        let mut products = Matrix2::<f64>::zeros();
        let mut agreements = Vector2::<f64>::zeros();
        for (cell, truth) in self.known(LOSS) {
            let change = |output: usize| f64::from(proposed[cell][output] - current[cell][output]);
            let changes = Vector2::new(change(LOSS), change(RANK));
            products.ger(1.0, &changes, &changes, 1.0);
            agreements += changes * f64::from(truth - current[cell][LOSS]);
        }
        // By turns, which keeps each within its bounds.
        let mut steps = Vector2::<f64>::zeros();
        for (own, other) in [(0, 1), (1, 0)].into_iter().cycle().take(400) {
            let rest = agreements[own] - products[(own, other)] * steps[other];
            steps[own] = (rest / products[(own, own)].max(1e-30)).max(0.0);
            steps[0] = steps[0].min(1.0);
        }
        LossSteps { loss: steps[0], rank: steps[1] }
    }

    /// The step of least squared error.
    pub fn best_step(&self, current: &[Outputs], proposed: &[Outputs], output: usize) -> Step {
        let mut agreements = BTreeMap::<u32, f64>::new();
        let mut squares = 0.0;
        for (cell, truth) in self.known(output) {
            let change = f64::from(proposed[cell][output] - current[cell][output]);
            *agreements.entry(self.groups[cell]).or_default() +=
                change * f64::from(truth - current[cell][output]);
            squares += change * change;
        }
        let total: f64 = agreements.values().sum();
        let by_group: Vec<f64> = agreements.into_values().collect();
        let noise = standard_deviation(&by_group) * (by_group.len() as f64).sqrt();
        if squares > 0.0 && noise >= 0.0 {
            Step { size: total / squares, standard_error: noise / squares }
        } else {
            Step { size: 0.0, standard_error: 0.0 }
        }
    }
}

/// The weighted sum of the learners' predictions, with each output's own weights.
pub(super) fn blended(predictions: &[Vec<Outputs>], weights: &[Outputs]) -> Vec<Outputs> {
    let mut sums = vec![[0.0; 3]; predictions.first().map_or(0, Vec::len)];
    for (prediction, weights) in predictions.iter().zip(weights) {
        for (sum, outputs) in sums.iter_mut().zip(prediction) {
            *sum = std::array::from_fn(|output| sum[output] + weights[output] * outputs[output]);
        }
    }
    sums
}
