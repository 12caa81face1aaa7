//! The additive model: a cell is its algorithm's effect plus its problem's, fitted by least squares.
//!
//! It tells a good algorithm from one that ran on easy problems.

use nalgebra::{Cholesky, DMatrix, DVector, Dyn};
use whichalgo_core::stats::summary::mean;
use whichalgo_learn::sparse::{Sparse, SparseRow};

use super::pairs::{laplacian, meetings, solver};
use super::resample::{Figure, Resamples};

/// Per problem. It is too small to move an effect that the data fix.
const RIDGE: f64 = 1e-11;

pub(super) struct Effects<'a> {
    table: &'a Sparse<f64>,
    /// How much each algorithm's cells count.
    weights: Vec<f64>,
    solver: Cholesky<f64, Dyn>,
    of_algorithms: DVector<f64>,
    /// NaN for a row without cells.
    pub of_problems: Vec<f64>,
}

impl<'a> Effects<'a> {
    pub fn fit(table: &'a Sparse<f64>) -> Self {
        Self::weighted(table, vec![1.0; table.column_count()])
    }

    pub fn weighted(table: &'a Sparse<f64>, weights: Vec<f64>) -> Self {
        let width = table.column_count();
        let shared = meetings(table, |row| 1.0 / total_weight(row, &weights));
        let links = DMatrix::from_fn(width, width, |a, b| weights[a] * weights[b] * shared[(a, b)]);
        let solver = solver(laplacian(links), RIDGE * table.row_count() as f64);

        let no_effects = DVector::zeros(width);
        let mut excesses = DVector::zeros(width);
        for row in table.rows() {
            let row_mean = effect_of_problem(row, &weights, &no_effects);
            row.entries().for_each(|(at, cell)| excesses[at] += weights[at] * (cell - row_mean));
        }
        let of_algorithms = solver.solve(&excesses);
        let of_problems = table.rows().map(|row| effect_of_problem(row, &weights, &of_algorithms)).collect();
        Self { table, weights, solver, of_algorithms, of_problems }
    }

    /// Each algorithm's mean as if it had run on every problem; NaN for one without cells.
    pub fn means(&self, resamples: &Resamples) -> Figure {
        let level = mean(self.of_problems.iter().copied());
        let problems = self.of_problems.iter().filter(|effect| !effect.is_nan()).count();
        let width = self.weights.len();
        let mut influences = resamples.no_influences(width);
        let mut on_level = vec![0.0; influences.ncols()];
        // How much the level falls when an algorithm's effect rises.
        let mut shares = DVector::zeros(width);
        for ((row, &effect), &unit) in self.table.rows().zip(&self.of_problems).zip(&resamples.units) {
            let total = total_weight(row, &self.weights);
            for (at, cell) in row.entries() {
                influences[(at, unit)] += self.weights[at] * (cell - effect - self.of_algorithms[at]);
                shares[at] += self.weights[at] / total / problems as f64;
            }
            if !effect.is_nan() {
                on_level[unit] += (effect - level) / problems as f64;
            }
        }
        for (mut influence, on_level) in influences.column_iter_mut().zip(on_level) {
            self.solver.solve_mut(&mut influence);
            let shift = on_level - shares.dot(&influence);
            influence.add_scalar_mut(shift);
        }
        // The fit gives the plain mean too where nothing is missing, but with rounding errors.
        let value = |(at, cells): (usize, Vec<f64>)| match cells.len() {
            count if count == 0 || count == problems => mean(cells),
            _ => self.of_algorithms[at] + level,
        };
        let values = DVector::from_iterator(width, self.table.by_column().into_iter().enumerate().map(value));
        Figure { values, influences }
    }

    /// By algorithm, the effects of the problems on which it has a cell.
    pub fn of_own_problems(&self) -> Vec<Vec<f64>> {
        self.table.map(|row, _, _| self.of_problems[row]).by_column()
    }
}

fn total_weight(row: SparseRow<'_, f64>, weights: &[f64]) -> f64 {
    row.entries().map(|(at, _)| weights[at]).sum()
}

fn effect_of_problem(row: SparseRow<'_, f64>, weights: &[f64], of_algorithms: &DVector<f64>) -> f64 {
    let sum: f64 = row.entries().map(|(at, cell)| weights[at] * (cell - of_algorithms[at])).sum();
    sum / total_weight(row, weights)
}
