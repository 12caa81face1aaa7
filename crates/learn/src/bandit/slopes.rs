//! How each algorithm's effect grows with the features. Costs are mostly powers of sizes, so cheap inputs tell of
//! dear ones, where a tree would expect the same as at its edge.

use nalgebra::{DMatrix, DVector};

use super::space::Points;

/// In units of one observation: for each feature's slope, times the number of features, and for the intercept.
const RIDGE: f64 = 0.7;
const INTERCEPT_RIDGE: f64 = 0.5;

/// A ridge regression for each algorithm.
pub(super) struct Slopes {
    /// By row: the standardised coordinates, and a 1 for the intercept.
    inputs: Vec<f32>,
    width: usize,
    /// By algorithm.
    coefficients: Vec<Vec<f32>>,
}

/// The normal equations, of which the lower triangle alone is filled.
#[derive(Clone)]
struct Equations {
    gram: DMatrix<f64>,
    moments: DVector<f64>,
}

impl Equations {
    fn new(width: usize) -> Self {
        let features = width - 1;
        let ridge = |at: usize, _| if at < features { RIDGE * features as f64 } else { INTERCEPT_RIDGE };
        Self { gram: DMatrix::from_diagonal(&DVector::from_fn(width, ridge)), moments: DVector::zeros(width) }
    }

    fn add(&mut self, input: &[f32], target: f32, weight: f32) {
        for (row, &value) in input.iter().enumerate() {
            self.moments[row] += f64::from(weight * value * target);
            for (column, &other) in input[..=row].iter().enumerate() {
                self.gram[(row, column)] += f64::from(weight * value * other);
            }
        }
    }

    fn solve(self) -> Vec<f32> {
        match self.gram.cholesky() {
            Some(factors) => factors.solve(&self.moments).iter().map(|&value| value as f32).collect(),
            None => vec![0.0; self.moments.len()],
        }
    }
}

impl Slopes {
    /// The slices are by row.
    pub fn fit(points: &Points, count: usize, algorithms: &[u32], targets: &[f32], weights: &[f32]) -> Self {
        let width = points.centred.len() + 1;
        let mut inputs = vec![1.0; width * targets.len()];
        for (at, column) in points.centred.iter().enumerate() {
            let variance = column.iter().map(|value| value * value).sum::<f32>() / column.len() as f32;
            let deviation = variance.sqrt().max(1e-6);
            for (input, value) in inputs.chunks_exact_mut(width).zip(column) {
                input[at] = value / deviation;
            }
        }
        let mut equations = vec![Equations::new(width); count];
        for (row, input) in inputs.chunks_exact(width).enumerate() {
            equations[algorithms[row] as usize].add(input, targets[row], weights[row]);
        }
        Self { inputs, width, coefficients: equations.into_iter().map(Equations::solve).collect() }
    }

    pub fn effect(&self, row: usize, algorithm: usize) -> f32 {
        let input = &self.inputs[row * self.width..];
        self.coefficients[algorithm].iter().zip(input).map(|(slope, value)| slope * value).sum()
    }
}
