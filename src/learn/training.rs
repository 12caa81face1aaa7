//! All that a learner may know.

use std::sync::Arc;

use crate::matrix::Matrix;
use crate::neighbors::Scale;

/// Problems by row, features and algorithms by column, each in the order of their names.
///
/// A problem on which fewer than two algorithms ran has values, but neither ranks nor labels.
#[derive(Clone, Debug)]
pub(crate) struct TrainingSet {
    /// In their own units; NaN is missing.
    pub features: Matrix,
    /// Fills and scales `features` for distances.
    pub scale: Arc<Scale>,
    /// Problems of one source share a number. The numbers need not be consecutive.
    pub groups: Vec<u32>,
    /// In the objective's units, with failures at the failure score; NaN is never run.
    pub values: Matrix,
    /// Whether higher values are better.
    pub maximize: bool,
    /// 1 is best, stretched to 1..m where only some algorithms are known; NaN is unknown.
    pub ranks: Matrix,
    pub labels: Matrix<Option<bool>>,
    /// Mean seconds per run; NaN is unknown.
    pub runtimes: Matrix,
    /// For each problem, the stored `(algorithm, algorithm, share of predictions that differ)`.
    pub disagreements: Vec<Vec<(u32, u32, f64)>>,
}

/// One problem's row of a training set.
#[derive(Clone, Copy, Debug)]
pub(crate) struct Outcomes<'a> {
    pub values: &'a [f64],
    pub ranks: &'a [f64],
    pub labels: &'a [Option<bool>],
}

impl TrainingSet {
    pub fn outcomes(&self, row: usize) -> Outcomes<'_> {
        Outcomes { values: self.values.row(row), ranks: self.ranks.row(row), labels: self.labels.row(row) }
    }

    pub fn problem_count(&self) -> usize {
        self.features.row_count()
    }

    pub fn algorithm_count(&self) -> usize {
        self.values.column_count()
    }

    /// Multiplying a value by this makes lower better.
    pub fn cost_sign(&self) -> f64 {
        if self.maximize { -1.0 } else { 1.0 }
    }

    /// Whether a row has ranks and labels.
    pub fn is_ranked(&self, row: usize) -> bool {
        self.labels.row(row).iter().any(Option::is_some)
    }

    pub fn ranked_rows(&self) -> Vec<usize> {
        (0..self.problem_count()).filter(|&row| self.is_ranked(row)).collect()
    }

    /// These rows alone, at the same scale.
    pub fn subset(&self, rows: &[usize]) -> Self {
        Self {
            features: self.features.select_rows(rows),
            scale: self.scale.clone(),
            groups: rows.iter().map(|&row| self.groups[row]).collect(),
            values: self.values.select_rows(rows),
            maximize: self.maximize,
            ranks: self.ranks.select_rows(rows),
            labels: self.labels.select_rows(rows),
            runtimes: self.runtimes.select_rows(rows),
            disagreements: rows.iter().map(|&row| self.disagreements[row].clone()).collect(),
        }
    }

    /// A training set for tests, in which each problem is its own group and first place is appropriate.
    #[cfg(test)]
    pub fn from_values(features: Matrix, values: Matrix, maximize: bool) -> Self {
        use crate::stats::ranks::{average_ranks, stretch};
        let problems = values.row_count();
        let algorithms = values.column_count();
        let rank_row = |row: &[f64]| {
            let mut ranks =
                average_ranks(&row.iter().map(|&v| if maximize { -v } else { v }).collect::<Vec<_>>());
            if ranks.iter().filter(|rank| !rank.is_nan()).count() < 2 {
                ranks.fill(f64::NAN);
            }
            stretch(&mut ranks);
            ranks
        };
        let ranks = Matrix::from_rows(algorithms, values.rows().map(rank_row));
        let label_row = |row: &[f64]| {
            let best = row.iter().copied().fold(f64::NAN, f64::min);
            row.iter().map(|&rank| (!rank.is_nan()).then_some(rank == best)).collect::<Vec<_>>()
        };
        Self {
            scale: Arc::new(Scale::fit(crate::neighbors::Scaling::MinMax, &features)),
            features,
            groups: (0..problems as u32).collect(),
            values,
            maximize,
            labels: Matrix::from_rows(algorithms, ranks.rows().map(label_row)),
            ranks,
            runtimes: Matrix::filled(problems, algorithms, f64::NAN),
            disagreements: vec![Vec::new(); problems],
        }
    }
}
