//! Estimates of the costs that were not measured, as in a service's log of one run per request.
//!
//! A cost is the problem's difficulty, plus the algorithm's mean effect, plus what nearby problems add to that.

use nalgebra::{DMatrix, DVector};
use whichalgo_core::control::Control;
use whichalgo_core::error::Result;
use whichalgo_core::matrix::Matrix;
use whichalgo_core::parallel::Parallel;
use whichalgo_core::stats::summary::{magnitude, mean, standard_deviation};

use crate::forest::{Bins, ForestSpec, Weights};
use crate::sparse::Sparse;

const ROUNDS: usize = 5;
const FEW_RUNS: f64 = 5.0;
/// How much worse an algorithm is taken to be where it has no runs near a lone one.
const UNTRIED_DEVIATIONS: f64 = 2.0;
const TREES: usize = 40;
/// The trend is fitted on this many features at most.
const MOST_INPUTS: usize = 160;

pub(super) struct Imputer<'a> {
    measured: &'a Sparse<f64>,
    /// By row.
    difficulties: Vec<f64>,
    /// By algorithm.
    effects: Vec<f64>,
    /// By algorithm, what its estimates are raised by, so that a few lucky runs do not make it the pick.
    doubts: Vec<f64>,
    /// By row and algorithm, once [`localise`](Self::localise) has run.
    local_effects: Option<Matrix>,
}

impl<'a> Imputer<'a> {
    /// Fits difficulties and effects by turns. A lone run cannot tell them apart, so there the difficulty is a
    /// trend in the features.
    pub fn new(features: &Matrix, measured: &'a Sparse<f64>) -> Self {
        let is_lone = |row: usize| measured.row(row).cells().len() == 1;
        let trend = (0..measured.row_count()).any(is_lone).then(|| Trend::new(features));
        let effects = vec![0.0; measured.column_count()];
        let mut imputer =
            Self { measured, difficulties: Vec::new(), effects, doubts: Vec::new(), local_effects: None };
        for _ in 0..ROUNDS {
            imputer.difficulties = (0..measured.row_count()).map(|row| imputer.difficulty(row)).collect();
            if let Some(trend) = &trend {
                let smooth = trend.fitted(&imputer.difficulties);
                for row in (0..measured.row_count()).filter(|&row| is_lone(row)) {
                    imputer.difficulties[row] = smooth[row];
                }
            }
            let relative = measured.map(|row, _, cost| cost - imputer.difficulties[row]);
            imputer.effects = relative.column_means();
        }
        imputer.doubts = doubts(&measured.map(|row, _, cost| cost - imputer.difficulties[row]));
        imputer
    }

    fn difficulty(&self, row: usize) -> f64 {
        mean(self.measured.row(row).entries().map(|(algorithm, cost)| cost - self.effects[algorithm]))
    }

    /// Lets a forest say how the effects differ from place to place.
    pub fn localise(
        &mut self,
        features: &Matrix,
        categories: &[Option<Vec<String>>],
        groups: &[u32],
        seed: u64,
        control: &Control,
    ) -> Result<()> {
        let residuals =
            self.measured.map(|row, algorithm, cost| cost - self.difficulties[row] - self.effects[algorithm]);
        let (_, codes) = Bins::fit(features, categories);
        if codes.row_count() == 0 || crate::twins::group_count(groups) < 2 {
            return Ok(());
        }
        let unit = magnitude(residuals.cells().iter().copied());
        let targets = residuals.map(|_, _, residual| (residual / unit) as f32);
        let spec = ForestSpec {
            codes: &codes,
            targets: &targets,
            groups,
            trees: TREES,
            column_share: 0.7,
            leaf_rows: 4,
            seed,
        };
        let forest = spec.grow(&control.stage("estimating missing results", TREES))?.forest;
        let deviation = standard_deviation(residuals.cells()).max(0.0);
        let near = |row: usize| {
            // A log that follows its own picks seldom runs the losers, so there a lack of runs nearby is bad news.
            let doubt =
                if residuals.row(row).cells().len() == 1 { UNTRIED_DEVIATIONS * deviation } else { 0.0 };
            local_means(&residuals, &forest.weights(&Vec::from_iter(codes.column(row))), doubt)
        };
        let rows: Vec<Vec<f64>> = (0..features.row_count()).par_map(16, near);
        self.local_effects = Some(Matrix::from_rows(self.effects.len(), rows));
        Ok(())
    }

    /// One row's measured costs, and estimates at their level for the rest. NaN for an algorithm that never ran.
    pub fn completed(&self, row: usize) -> Vec<f64> {
        let local = |algorithm: usize| self.local_effects.as_ref().map_or(0.0, |all| all.row(row)[algorithm]);
        let effect = |algorithm: usize| self.effects[algorithm] + local(algorithm);
        let measured = self.measured.row(row);
        let level = mean(measured.entries().map(|(algorithm, cost)| cost - effect(algorithm)));
        (0..self.effects.len())
            .map(|at| measured.get(at).unwrap_or_else(|| level + effect(at) + self.doubts[at]))
            .collect()
    }
}

/// A standard error of each algorithm's mean, and for a lead that rests on few runs, most of that lead.
fn doubts(relative: &Sparse<f64>) -> Vec<f64> {
    let pooled = mean(relative.cells().iter().copied());
    let deviation = standard_deviation(relative.cells()).max(0.0);
    let doubt = |cells: Vec<f64>| {
        let count = cells.len() as f64;
        let lead = (pooled - mean(cells)).max(0.0);
        deviation / count.sqrt() + lead * FEW_RUNS / (count + FEW_RUNS)
    };
    relative.by_column().into_iter().map(doubt).collect()
}

/// Each algorithm's weighted mean, drawn by the weight of one row towards that of all plus `doubt`.
fn local_means(residuals: &Sparse<f64>, weights: &Weights, doubt: f64) -> Vec<f64> {
    let mut sums = vec![0.0; residuals.column_count()];
    let mut known = vec![0.0; residuals.column_count()];
    residuals.visit(weights, |algorithm, residual, weight| {
        sums[algorithm] += f64::from(weight) * residual;
        known[algorithm] += f64::from(weight);
    });
    let pooled = sums.iter().sum::<f64>() / known.iter().sum::<f64>().max(f64::MIN_POSITIVE);
    let pull = weights.iter().map(|&(_, weight)| f64::from(weight * weight)).sum::<f64>().max(1e-9);
    sums.iter().zip(known).map(|(sum, known)| (sum + pull * (pooled + doubt)) / (known + pull)).collect()
}

/// Ridge regression on the features, with sizes as their logarithms.
struct Trend {
    /// Centred and scaled, one for each feature.
    inputs: Vec<Vec<f64>>,
    normal: DMatrix<f64>,
}

impl Trend {
    fn new(features: &Matrix) -> Self {
        let columns = 0..features.column_count().min(MOST_INPUTS);
        let inputs: Vec<Vec<f64>> = columns.map(|at| standardised(features.column(at).collect())).collect();
        let entry = |a: usize, b: usize| dot(&inputs[a], &inputs[b]) + f64::from(a == b);
        Self { normal: DMatrix::from_fn(inputs.len(), inputs.len(), entry), inputs }
    }

    fn fitted(&self, targets: &[f64]) -> Vec<f64> {
        let mut fitted = vec![mean(targets.iter().copied()); targets.len()];
        let moments = DVector::from_fn(self.inputs.len(), |at, _| dot(&self.inputs[at], targets));
        let Some(factor) = self.normal.clone().cholesky() else { return fitted };
        for (slope, input) in factor.solve(&moments).iter().zip(&self.inputs) {
            fitted.iter_mut().zip(input).for_each(|(sum, value)| *sum += slope * value);
        }
        fitted
    }
}

fn dot(first: &[f64], second: &[f64]) -> f64 {
    first.iter().zip(second).map(|(a, b)| a * b).sum()
}

/// A missing value gets the mean.
fn standardised(mut values: Vec<f64>) -> Vec<f64> {
    if !values.iter().any(|&value| value < 0.0) {
        values.iter_mut().for_each(|value| *value = libm::log1p(*value));
    }
    let centre = mean(values.iter().copied());
    let deviation = standard_deviation(&values);
    let scaled = values.into_iter().map(|value| (value - centre) / deviation);
    scaled.map(|value| if value.is_finite() { value } else { 0.0 }).collect()
}
