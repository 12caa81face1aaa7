//! How far each learner is followed, as held-out problems bear it out.
//!
//! A learner's deviations on a problem have two parts. Their mean is the problem's difficulty, which changes no
//! pick. The rest are the contrasts between the algorithms.

use std::collections::BTreeMap;

use nalgebra::{DMatrix, DVector};
use serde::{Deserialize, Serialize};
use whichalgo_core::matrix::Matrix;
use whichalgo_core::stats::summary::standard_deviation;

use crate::sparse::Sparse;

/// Spreads the weight over learners that are about as good.
const STIFFNESS: f64 = 0.02;
const SWEEPS: usize = 500;
/// As for the forests.
const STANDARD_ERRORS: f64 = 2.5;

#[derive(Clone, Copy, Debug, Default, PartialEq, Serialize, Deserialize)]
pub(super) struct Share {
    pub difficulty: f32,
    pub contrast: f32,
}

pub(super) fn difficulty(deviations: &[f32]) -> f32 {
    deviations.iter().sum::<f32>() / deviations.len() as f32
}

impl Share {
    pub fn add(self, deviations: &[f32], sums: &mut [f32]) {
        let difficulty = difficulty(deviations);
        for (sum, deviation) in sums.iter_mut().zip(deviations) {
            *sum += self.difficulty * difficulty + self.contrast * (deviation - difficulty);
        }
    }
}

/// The shares of least squared error that are not negative. Each learner has a row for each of `truths`.
pub(super) fn shares(learners: &[&Matrix<f32>], truths: &Sparse<f32>) -> Vec<Share> {
    let count = 2 * learners.len();
    let mut products = DMatrix::<f64>::zeros(count, count);
    let mut agreements = DVector::<f64>::zeros(count);
    let mut parts = DVector::<f64>::zeros(count);
    for (row, known) in truths.rows().enumerate() {
        let difficulties: Vec<f32> = learners.iter().map(|learner| difficulty(learner.row(row))).collect();
        for (algorithm, truth) in known.entries() {
            for (number, (learner, &difficulty)) in learners.iter().zip(&difficulties).enumerate() {
                parts[2 * number] = difficulty.into();
                parts[2 * number + 1] = (learner.row(row)[algorithm] - difficulty).into();
            }
            products.ger(1.0, &parts, &parts, 1.0);
            agreements.axpy(truth.into(), &parts, 1.0);
        }
    }
    let mut weights = DVector::<f64>::zeros(count);
    for part in (0..count).cycle().take(SWEEPS * count) {
        weights[part] = 0.0;
        let rest = agreements[part] - products.column(part).dot(&weights);
        // A learner that predicts next to nothing must not be blown up.
        weights[part] = (rest / ((1.0 + STIFFNESS) * products[(part, part)]).max(1e-30)).clamp(0.0, 1.5);
    }
    let share = |number: usize| Share {
        difficulty: weights[2 * number] as f32,
        contrast: weights[2 * number + 1] as f32,
    };
    (0..learners.len()).map(share).collect()
}

pub(super) fn blended(learners: &[&Matrix<f32>], shares: &[Share]) -> Matrix<f32> {
    let mut sums = Matrix::filled(learners[0].row_count(), learners[0].column_count(), 0.0);
    for (learner, share) in learners.iter().zip(shares) {
        learner.rows().enumerate().for_each(|(row, deviations)| share.add(deviations, sums.row_mut(row)));
    }
    sums
}

/// Whether the predicted contrasts clearly go with the true ones, taking each group as one observation.
pub(super) fn tells_algorithms_apart(predicted: &Matrix<f32>, truths: &Sparse<f32>, groups: &[u32]) -> bool {
    let mut by_group = BTreeMap::<u32, f64>::new();
    for ((predicted, known), &group) in predicted.rows().zip(truths.rows()).zip(groups) {
        let difficulty = difficulty(predicted);
        let agreement = |(algorithm, truth): (usize, f32)| {
            f64::from((predicted[algorithm] - difficulty) * (truth - difficulty))
        };
        *by_group.entry(group).or_default() += known.entries().map(agreement).sum::<f64>();
    }
    let agreements: Vec<f64> = by_group.into_values().collect();
    let noise = standard_deviation(&agreements) * (agreements.len() as f64).sqrt();
    agreements.iter().sum::<f64>() > STANDARD_ERRORS * noise
}
