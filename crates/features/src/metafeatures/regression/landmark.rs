//! The cross-validated R² of nine cheap regressors, which stand for the families of real ones.

use rayon::prelude::*;
use whichalgo_core::error::Result;
use whichalgo_core::matrix::Matrix;

use super::design::{DesignColumn, design_columns};
use super::trees::{Boosting, stump_gain};
use super::{ridge, standardized};
use crate::metafeatures::distances::{points_of, squared_distances};
use crate::metafeatures::landmark::Fold;
use crate::metafeatures::sample::Attribute;
use crate::metafeatures::{Extraction, Value};

pub(super) const NAMES: [&str; 9] = [
    "linear_r2",
    "additive_r2",
    "kernel_r2",
    "elite_kernel_r2",
    "tree_r2",
    "boosted_r2",
    "stump_r2",
    "one_nn_r2",
    "knn_r2",
];

/// The learners that are compared with each other, in the order of `NAMES`.
#[derive(Clone, Copy)]
pub(super) enum Learner {
    Linear,
    Additive,
    Kernel,
    EliteKernel,
    Tree,
    Boosted,
}

const FOLDS: usize = 5;
const FEWEST_ROWS: usize = 10;
const NEIGHBORS: usize = 5;
/// The learners take the columns that are most telling on their own, at most this many.
const LINEAR_COLUMNS: usize = 128;
const TREE_COLUMNS: usize = 64;
const BENT_COLUMNS: usize = 24;

const STUMP: Boosting = Boosting { rounds: 1, depth: 1, rate: 1.0 };
const TREE: Boosting = Boosting { rounds: 1, depth: 4, rate: 1.0 };
const BOOSTED: Boosting = Boosting { rounds: 40, depth: 4, rate: 0.2 };

/// The out-of-fold predictions of every learner.
pub(in crate::metafeatures) struct Landmarks {
    /// Standardised, and rising.
    pub(super) target: Vec<f64>,
    /// One per learner.
    pub(super) fits: Vec<Fit>,
    /// By how much the boosted trees' splits on each attribute lowered the sum of squares.
    pub(super) gains: Vec<f64>,
}

pub(super) struct Fit {
    /// One per row.
    pub predictions: Vec<f64>,
    /// No lower than -1, which already says that the learner is of no use.
    pub r2: f64,
}

/// What the learners make of one fold.
struct FoldResult {
    /// By learner, by the setting that was tried, by test row.
    predictions: [Vec<Vec<f64>>; NAMES.len()],
    /// By attribute.
    gains: Vec<f64>,
}

/// A sample whose rows rise with the target.
struct RegressionSample {
    target: Vec<f64>,
    attribute_count: usize,
    columns: Vec<DesignColumn>,
    squared_distances: Matrix<f32>,
}

impl Landmarks {
    /// None with too few rows, or a target that is constant on them.
    pub(super) fn fit(data: &Extraction, target: &[f64]) -> Result<Option<Self>> {
        let Some(sample) = RegressionSample::new(data, target) else { return Ok(None) };
        let folds = folds(sample.target.len());
        let results = folds.par_iter().map(|fold| data.control.check().map(|()| sample.fit_fold(fold)));
        let results: Vec<FoldResult> = results.collect::<Result<_>>()?;
        let fits = (0..NAMES.len()).map(|learner| best_setting(learner, &results, &sample.target)).collect();
        let total_gain = |attribute: usize| results.iter().map(|fold| fold.gains[attribute]).sum();
        let gains = (0..sample.attribute_count).map(total_gain).collect();
        Ok(Some(Self { target: sample.target, fits, gains }))
    }

    pub(super) fn values(&self) -> [Value; NAMES.len()] {
        std::array::from_fn(|learner| Ok(self.fits[learner].r2))
    }

    pub(super) fn r2(&self, learner: Learner) -> f64 {
        self.fits[learner as usize].r2
    }
}

/// Deals the rows out in turn, so that every fold spans the target's range.
fn folds(rows: usize) -> Vec<Fold> {
    let fold = |fold: usize| {
        let (test, train) = (0..rows).partition(|row| row % FOLDS == fold);
        Fold { train, test }
    };
    (0..FOLDS).map(fold).collect()
}

fn best_setting(learner: usize, results: &[FoldResult], target: &[f64]) -> Fit {
    let fit = |setting: usize| {
        let prediction = |row: usize| results[row % FOLDS].predictions[learner][setting][row / FOLDS];
        Fit::new((0..target.len()).map(prediction).collect(), target)
    };
    let settings = results[0].predictions[learner].len();
    (0..settings).map(fit).max_by(|a, b| a.r2.total_cmp(&b.r2)).expect("every learner has a setting")
}

impl Fit {
    fn new(predictions: Vec<f64>, target: &[f64]) -> Self {
        let squares: f64 = predictions.iter().zip(target).map(|(a, b)| (a - b) * (a - b)).sum();
        Self { predictions, r2: (1.0 - squares / target.len() as f64).max(-1.0) }
    }
}

impl RegressionSample {
    fn new(data: &Extraction, target: &[f64]) -> Option<Self> {
        let mut selection = data.sampler.for_distances();
        let rows = selection.rows.len();
        if rows < FEWEST_ROWS {
            return None;
        }
        selection.rows.sort_by(|&a, &b| target[a].total_cmp(&target[b]));
        let target: Vec<f64> = selection.rows.iter().map(|&row| target[row]).collect();
        let target = standardized(Attribute::from_numbers(&target).scaled()?)?;
        let attributes = data.attributes_in(&selection);
        Some(Self {
            target,
            attribute_count: attributes.len(),
            columns: design_columns(&attributes),
            squared_distances: squared_distances(&points_of(&attributes, rows)),
        })
    }

    fn fit_fold(&self, fold: &Fold) -> FoldResult {
        let target = &self.target;
        let ranked = self.ranked_columns(fold);
        let leading = |count: usize| &ranked[..count.min(ranked.len())];
        let for_trees = leading(TREE_COLUMNS);
        let boosted = BOOSTED.fit(for_trees, target, fold);

        let mut basis: Vec<Vec<f64>> = ranked.iter().map(|column| column.values.clone()).collect();
        let linear = ridge::predict(&basis, target, fold);
        basis.extend(ridge::hinges(leading(BENT_COLUMNS)));
        let additive = ridge::predict(&basis, target, fold);
        let kernel =
            ridge::predict(&ridge::radial_basis(&ranked, &vec![1.0; ranked.len()], fold), target, fold);
        let elite_kernel =
            ridge::predict(&ridge::radial_basis(for_trees, &boosted.gains, fold), target, fold);

        let mut gains = vec![0.0; self.attribute_count];
        for (column, gain) in for_trees.iter().zip(&boosted.gains) {
            gains[column.attribute] += gain;
        }
        let neighbors: Vec<Vec<usize>> = fold.test.iter().map(|&row| self.nearest_rows(row, fold)).collect();
        let mean_of_nearest = |count: usize| {
            let mean =
                |rows: &Vec<usize>| rows[..count].iter().map(|&row| target[row]).sum::<f64>() / count as f64;
            vec![neighbors.iter().map(mean).collect()]
        };
        let predictions = [
            linear,
            additive,
            kernel,
            elite_kernel,
            vec![TREE.fit(for_trees, target, fold).predictions],
            vec![boosted.predictions],
            vec![STUMP.fit(for_trees, target, fold).predictions],
            mean_of_nearest(1),
            mean_of_nearest(NEIGHBORS),
        ];
        FoldResult { predictions, gains }
    }

    /// The columns whose best single split gains most on the training rows, best first.
    fn ranked_columns(&self, fold: &Fold) -> Vec<&DesignColumn> {
        // In single precision, so that rounding does not order columns that split alike.
        let gain = |column| stump_gain(column, &self.target, &fold.train) as f32;
        let gains: Vec<f32> = self.columns.iter().map(gain).collect();
        let mut order: Vec<usize> = (0..gains.len()).collect();
        order.sort_by(|&a, &b| gains[b].total_cmp(&gains[a]));
        order.into_iter().take(LINEAR_COLUMNS).map(|place| &self.columns[place]).collect()
    }

    /// The nearest training rows, nearest first.
    fn nearest_rows(&self, row: usize, fold: &Fold) -> Vec<usize> {
        let squares = self.squared_distances.row(row);
        let mut nearest: Vec<usize> = Vec::with_capacity(NEIGHBORS + 1);
        for &other in &fold.train {
            let is_nearer = |kept: &usize| order(squares, row, other) < order(squares, row, *kept);
            if nearest.len() < NEIGHBORS || nearest.last().is_some_and(is_nearer) {
                nearest.insert(nearest.partition_point(|kept| !is_nearer(kept)), other);
                nearest.truncate(NEIGHBORS);
            }
        }
        nearest
    }
}

/// Orders by distance. Rows rise with the target, so equal distances are ordered by a hash, which does not.
fn order(squares: &[f32], row: usize, other: usize) -> u64 {
    let tie_break = ((row * squares.len() + other) as u32).wrapping_mul(0x9E37_79B9);
    u64::from(squares[other].to_bits()) << 32 | u64::from(tie_break)
}
