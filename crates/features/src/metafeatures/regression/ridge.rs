//! Ridge regression, and the bases that make it an additive model or a kernel machine.

use nalgebra::{DMatrix, DVector};

use super::design::DesignColumn;
use crate::metafeatures::landmark::Fold;
use crate::metafeatures::products::{dot, products};

/// The penalties that are tried, per training row.
const PENALTIES: [f64; 4] = [1e-6, 1e-4, 1e-2, 1.0];
const KERNEL_CENTERS: usize = 128;

/// The predictions for the test rows under each penalty. The intercept is not penalised.
pub(super) fn predict(basis: &[Vec<f64>], target: &[f64], fold: &Fold) -> Vec<Vec<f64>> {
    let rows = fold.train.len() as f64;
    let training_mean = |column: &[f64]| fold.train.iter().map(|&row| column[row]).sum::<f64>() / rows;
    let centered = |column: &[f64], mean: f64| fold.train.iter().map(|&row| column[row] - mean).collect();
    let means: Vec<f64> = basis.iter().map(|column| training_mean(column)).collect();
    let columns: Vec<Vec<f64>> =
        basis.iter().zip(&means).map(|(column, &mean)| centered(column, mean)).collect();
    let intercept = training_mean(target);
    let centered_target: Vec<f64> = centered(target, intercept);
    let gram = products(&columns);
    let moments =
        DVector::from_iterator(columns.len(), columns.iter().map(|column| dot(column, &centered_target)));

    let mut by_penalty = Vec::new();
    for penalty in PENALTIES {
        let mut predictions = vec![intercept; fold.test.len()];
        let weights = solve(gram.clone(), penalty * rows, &moments);
        for ((column, mean), weight) in basis.iter().zip(&means).zip(&weights) {
            for (prediction, &row) in predictions.iter_mut().zip(&fold.test) {
                *prediction += weight * (column[row] - mean);
            }
        }
        by_penalty.push(predictions);
    }
    by_penalty
}

fn solve(mut gram: DMatrix<f64>, penalty: f64, moments: &DVector<f64>) -> DVector<f64> {
    gram.set_diagonal(&gram.diagonal().add_scalar(penalty));
    gram.cholesky().expect("the penalty is far above the rounding of bounded columns").solve(moments)
}

/// Piecewise linear functions: for each knot of each column, how far a value lies above it.
pub(super) fn hinges(columns: &[&DesignColumn]) -> Vec<Vec<f64>> {
    let mut basis = Vec::new();
    for column in columns {
        for knot in &column.knots {
            basis.push(column.values.iter().map(|value| (value - knot).max(0.0)).collect());
        }
    }
    basis
}

/// Gaussian bumps around training rows that are spread evenly over the target's range.
///
/// Each column's squared difference counts by its weight, and the weights are made to sum to a half.
pub(super) fn radial_basis(columns: &[&DesignColumn], weights: &[f64], fold: &Fold) -> Vec<Vec<f64>> {
    let total: f64 = weights.iter().sum();
    let rows = fold.train.len() + fold.test.len();
    let centers = KERNEL_CENTERS.min(fold.train.len());
    let mut basis = Vec::with_capacity(centers);
    for center in (0..centers).map(|center| fold.train[center * fold.train.len() / centers]) {
        let mut squares = vec![0.0; rows];
        for (column, weight) in columns.iter().zip(weights).filter(|(_, weight)| **weight > 0.0) {
            add_squares(&mut squares, &column.values, column.values[center], 0.5 * weight / total);
        }
        basis.push(squares.into_iter().map(|square| libm::exp(-square)).collect());
    }
    basis
}

fn add_squares(squares: &mut [f64], values: &[f64], center: f64, weight: f64) {
    whichalgo_core::simd::vectorized(
        #[inline(always)]
        || {
            for (square, value) in squares.iter_mut().zip(values) {
                *square += weight * (value - center) * (value - center);
            }
        },
    );
}
