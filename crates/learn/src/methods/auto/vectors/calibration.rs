//! From predicted deviations to a prediction, with the ranges and probabilities that held-out problems had.

use nalgebra::{Matrix2, Vector2};
use serde::{Deserialize, Serialize};
use whichalgo_core::matrix::Matrix;
use whichalgo_core::stats::summary::{mean, quantile, sorted_known};

use super::super::probabilities::{Labelled, Tails};
use super::levels::{FEWEST_RESULTS, Levels};
use super::stack::difficulty;
use crate::cost_scale::CostScale;
use crate::ranges::{bounds, within};
use crate::sparse::Sparse;
use crate::{Estimate, Prediction, TrainingSet};

#[derive(Debug, Serialize, Deserialize)]
pub(super) struct Calibration {
    cost_scale: CostScale,
    unit: f64,
    /// The lowest and the highest cost of any algorithm.
    limits: [f64; 2],
    algorithms: Vec<Usual>,
    /// What the difficulty and an algorithm's contrast add to its probability.
    label_slopes: [f64; 2],
    tails: Tails,
    least_probability: f64,
}

/// One algorithm, whatever the problem.
#[derive(Debug, Serialize, Deserialize)]
struct Usual {
    cost: f64,
    /// Four errors in five lie between these.
    errors: [f64; 2],
    label_share: f64,
}

/// Deviations that were predicted without the groups of their problems.
pub(super) struct HeldOut {
    /// Of the training set.
    pub rows: Vec<usize>,
    pub predicted: Matrix<f32>,
    pub truths: Sparse<f32>,
}

/// A held-out label, with what was predicted.
struct LabelledParts {
    algorithm: usize,
    parts: Vector2<f64>,
    label: f64,
}

fn parts(deviation: f32, difficulty: f32) -> Vector2<f64> {
    Vector2::new(difficulty, deviation - difficulty).cast()
}

impl Calibration {
    pub fn new(training: &TrainingSet, levels: &Levels, held_out: &HeldOut) -> Self {
        let cost_scale = training.cost_scale();
        let errors = held_out
            .truths
            .map(|row, algorithm, truth| f64::from(truth - held_out.predicted.row(row)[algorithm]));
        let pooled = central_range(errors.cells());
        let label_shares =
            training.labels.map(|_, _, label| label.map_or(f64::NAN, f64::from)).column_means();
        let usual_share = mean(label_shares.iter().copied()).min(0.5);
        let usual = |((&cost, errors), share): ((&f64, Vec<f64>), f64)| Usual {
            cost,
            errors: if errors.len() < FEWEST_RESULTS { pooled } else { central_range(&errors) },
            label_share: if share.is_nan() { usual_share } else { share },
        };
        let mut calibration = Self {
            cost_scale,
            unit: levels.unit,
            limits: bounds(training.values.cells().iter().map(|&value| cost_scale.cost(value))),
            algorithms: levels.means.iter().zip(errors.by_column()).zip(label_shares).map(usual).collect(),
            label_slopes: [0.0; 2],
            tails: Tails::default(),
            least_probability: 0.5 / (training.ranked_rows().len() + 1) as f64,
        };
        calibration.fit_probabilities(&labelled(training, held_out));
        calibration
    }

    fn fit_probabilities(&mut self, cells: &[LabelledParts]) {
        let mut products = Matrix2::identity() * 1e-9;
        let mut agreements = Vector2::zeros();
        for cell in cells {
            products.ger(1.0, &cell.parts, &cell.parts, 1.0);
            agreements += cell.parts * (cell.label - self.algorithms[cell.algorithm].label_share);
        }
        self.label_slopes = products.try_inverse().map_or([0.0; 2], |inverse| (inverse * agreements).into());
        let answer = |cell: &LabelledParts| Labelled {
            probability: self.rough_probability(cell.algorithm, cell.parts),
            label: cell.label,
        };
        self.tails = Tails::fit(&Vec::from_iter(cells.iter().map(answer)));
    }

    fn rough_probability(&self, algorithm: usize, parts: Vector2<f64>) -> f64 {
        self.algorithms[algorithm].label_share + parts.dot(&Vector2::from(self.label_slopes))
    }

    pub fn algorithm_count(&self) -> usize {
        self.algorithms.len()
    }

    /// Another learner's expected values as deviations; 0 where it expects nothing.
    pub fn deviations_of(
        cost_scale: CostScale,
        means: &[f64],
        unit: f64,
        prediction: &Prediction,
    ) -> Vec<f32> {
        let expected = prediction.expected.iter().flatten();
        let deviations = expected.zip(means).map(|(own, mean)| (cost_scale.cost(own.mean) - mean) / unit);
        deviations.map(|deviation| if deviation.is_nan() { 0.0 } else { deviation as f32 }).collect()
    }

    /// The same at this model's means.
    pub fn deviations(&self, prediction: &Prediction) -> Vec<f32> {
        let means: Vec<f64> = self.algorithms.iter().map(|usual| usual.cost).collect();
        Self::deviations_of(self.cost_scale, &means, self.unit, prediction)
    }

    pub fn prediction(&self, deviations: &[f32]) -> Prediction {
        let difficulty = difficulty(deviations);
        let mut costs = Vec::with_capacity(deviations.len());
        let mut probabilities = Vec::with_capacity(deviations.len());
        for (algorithm, (usual, &deviation)) in self.algorithms.iter().zip(deviations).enumerate() {
            costs.push(usual.cost + self.unit * f64::from(deviation));
            let probability =
                self.tails.calibrated(self.rough_probability(algorithm, parts(deviation, difficulty)));
            probabilities.push(probability.clamp(self.least_probability, 1.0 - self.least_probability));
        }
        let expected: Vec<Estimate> =
            costs.iter().zip(&self.algorithms).map(|(&cost, usual)| self.estimate(cost, usual)).collect();
        let mut prediction = Prediction::lowest_first(costs);
        let pick = prediction.pick;
        prediction.recommend_where(|algorithm| algorithm == pick || probabilities[algorithm] > 0.5);
        let scores = expected.iter().map(|own| own.mean).collect();
        Prediction { scores, probabilities: Some(probabilities), expected: Some(expected), ..prediction }
    }

    fn estimate(&self, cost: f64, usual: &Usual) -> Estimate {
        let value = |error: f64| self.cost_scale.value(within(self.limits, cost + self.unit * error));
        let mean = if cost.is_nan() { cost } else { value(0.0) };
        let [first, second] = usual.errors.map(value);
        Estimate { mean, low: first.min(second).min(mean), high: first.max(second).max(mean) }
    }
}

fn central_range(errors: &[f64]) -> [f64; 2] {
    let sorted = sorted_known(errors.iter().copied());
    if sorted.is_empty() { [0.0; 2] } else { [0.1, 0.9].map(|share| quantile(&sorted, share)) }
}

fn labelled(training: &TrainingSet, held_out: &HeldOut) -> Vec<LabelledParts> {
    let mut cells = Vec::new();
    for (&row, deviations) in held_out.rows.iter().zip(held_out.predicted.rows()) {
        let difficulty = difficulty(deviations);
        for (algorithm, label) in training.labels.row(row).known() {
            cells.push(LabelledParts {
                algorithm,
                parts: parts(deviations[algorithm], difficulty),
                label: label.into(),
            });
        }
    }
    cells
}
