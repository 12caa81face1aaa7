//! Kernel regression on a few landmark configurations (Williams and Seeger 2001), so that cost follows the runs.

use std::cmp::Reverse;
use std::collections::BTreeMap;

use nalgebra::{Cholesky, DMatrix, DVector, Dyn};
use rand::seq::SliceRandom;
use whichalgo_core::matrix::Matrix;
use whichalgo_core::random::seeded;

use super::history::History;
use super::{FEATURE_VARIANCE, LEVEL_VARIANCE, NOISE_VARIANCE, OWN_VARIANCE, Point, SHARED_VARIANCE};

const MOST_LANDMARKS: usize = 160;

/// The families take turns to give a landmark, each its most often run configurations first.
pub(super) fn landmarks(points: &[Point], histories: &[History], seed: u64) -> Vec<Point> {
    let mut runs = vec![0; points.len()];
    for &algorithm in histories.iter().flat_map(|history| &history.algorithms) {
        runs[algorithm] += 1;
    }
    let mut order: Vec<usize> = (0..points.len()).filter(|&algorithm| runs[algorithm] > 0).collect();
    order.shuffle(&mut seeded(seed, 1));
    order.sort_by_key(|&algorithm| Reverse(runs[algorithm]));
    let mut given = BTreeMap::new();
    let mut turns = vec![0; points.len()];
    for &algorithm in &order {
        if let Some(family) = points[algorithm].family {
            turns[algorithm] = *given.entry(family).and_modify(|count| *count += 1).or_insert(0);
        }
    }
    order.sort_by_key(|&algorithm| turns[algorithm]);
    order.into_iter().take(MOST_LANDMARKS).map(|algorithm| points[algorithm].clone()).collect()
}

pub(super) fn covariances(rows: &[&Point], columns: &[&Point]) -> DMatrix<f64> {
    DMatrix::from_fn(rows.len(), columns.len(), |row, column| rows[row].covariance(columns[column]))
}

fn factorised(matrix: DMatrix<f64>) -> Cholesky<f64, Dyn> {
    matrix.cholesky().expect("each name's own variance makes covariances positive definite")
}

/// One problem's equations, whitened by the covariance of its own response. So its level drops out, and a
/// tuner's many trials around one optimum count as little more than one.
pub(super) struct Equations {
    pub row: usize,
    /// One row per result and one column per landmark.
    design: DMatrix<f64>,
    costs: DVector<f64>,
}

impl Equations {
    pub fn new(history: &History, points: &[Point], landmarks: &[&Point]) -> Self {
        let tried: Vec<&Point> = history.algorithms.iter().map(|&algorithm| &points[algorithm]).collect();
        let mut own = (covariances(&tried, &tried) * OWN_VARIANCE).add_scalar(LEVEL_VARIANCE);
        own.set_diagonal(&own.diagonal().add_scalar(NOISE_VARIANCE));
        let factor = factorised(own).unpack();
        let mut design = covariances(&tried, landmarks);
        let mut costs = DVector::from_column_slice(&history.costs);
        factor.solve_lower_triangular_unchecked_mut(&mut design);
        factor.solve_lower_triangular_unchecked_mut(&mut costs);
        Self { row: history.row, design, costs }
    }

    /// The design's columns multiplied with each other, summed over some problems.
    pub fn gram<'a>(landmarks: usize, problems: impl Iterator<Item = &'a Self>) -> DMatrix<f64> {
        let mut gram = DMatrix::zeros(landmarks, landmarks);
        for problem in problems {
            gram.gemm_tr(1.0, &problem.design, &problem.design, 1.0);
        }
        gram
    }
}

/// One response to the parameters, which a problem has in proportion to a feature.
#[derive(Debug)]
pub(super) struct Term {
    /// Nothing for the response that all problems share.
    pub feature: Option<usize>,
    /// By landmark.
    pub weights: DVector<f64>,
}

pub(super) struct Regression<'a> {
    pub problems: Vec<&'a Equations>,
    /// [`Equations::gram`] of those.
    pub gram: DMatrix<f64>,
    /// The covariances of the landmarks.
    pub prior: &'a DMatrix<f64>,
    /// By row of the training set, centred and of about unit variance.
    pub features: &'a Matrix,
}

impl Regression<'_> {
    /// The shared term, and then up to `feature_terms` more, each for the feature that explains most of the rest.
    pub fn fit(&self, feature_terms: usize) -> Vec<Term> {
        let mut residuals: Vec<DVector<f64>> = self.problems.iter().map(|own| own.costs.clone()).collect();
        let gradient = self.gradients(&residuals).column_sum();
        let shared = factorised(&self.gram + self.prior / SHARED_VARIANCE).solve(&gradient);
        let mut terms = vec![Term { feature: None, weights: shared }];
        // Features have unit variance, so one matrix is nearly right for all. The step's length is then exact.
        let curvature = factorised(&self.gram + self.prior / FEATURE_VARIANCE);
        for last in 0..feature_terms {
            for (problem, residuals) in self.problems.iter().zip(&mut residuals) {
                *residuals -=
                    &problem.design * &terms[last].weights * self.factor(problem, terms[last].feature);
            }
            let Some(term) = self.feature_term(&self.gradients(&residuals), &curvature) else { break };
            terms.push(term);
        }
        terms
    }

    fn factor(&self, problem: &Equations, feature: Option<usize>) -> f64 {
        feature.map_or(1.0, |feature| self.features.row(problem.row)[feature])
    }

    /// One column per problem.
    fn gradients(&self, residuals: &[DVector<f64>]) -> DMatrix<f64> {
        let mut gradients = DMatrix::zeros(self.prior.nrows(), self.problems.len());
        for (column, (problem, residuals)) in self.problems.iter().zip(residuals).enumerate() {
            gradients.set_column(column, &problem.design.tr_mul(residuals));
        }
        gradients
    }

    fn feature_term(&self, gradients: &DMatrix<f64>, curvature: &Cholesky<f64, Dyn>) -> Option<Term> {
        let mut best = None;
        let mut best_gain = 1e-12;
        for feature in (0..self.features.column_count()).map(Some) {
            let factors = self.problems.iter().map(|problem| self.factor(problem, feature));
            let gradient = gradients * DVector::from_iterator(self.problems.len(), factors);
            let weights = curvature.solve(&gradient);
            let gain = gradient.dot(&weights);
            if gain > best_gain {
                best_gain = gain;
                best = Some(Term { feature, weights });
            }
        }
        let Term { feature, weights } = best?;
        let change = |problem: &&Equations| {
            (&problem.design * &weights * self.factor(problem, feature)).norm_squared()
        };
        let penalty = weights.dot(&(self.prior * &weights)) / FEATURE_VARIANCE;
        let step = best_gain / (self.problems.iter().map(change).sum::<f64>() + penalty);
        Some(Term { feature, weights: weights * step })
    }
}
