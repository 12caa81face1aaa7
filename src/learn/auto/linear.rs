//! Ridge regression on the features' order: it follows gentle trends that a forest can only climb in steps.

use nalgebra::{DMatrix, DVector};
use rayon::prelude::*;
use serde::{Deserialize, Serialize};

use super::evidence::{Evidence, Marks};
use super::validation::Split;
use crate::learn::forest::MOST_ROWS;
use crate::matrix::Matrix;

const PENALTY: f64 = 5.0;
const FOLDS: usize = 10;
/// With more columns, those that the forests gained most from are kept.
const MOST_COLUMNS: usize = 160;

/// Maps a column's codes to 0..1.
#[derive(Clone, Debug, Serialize, Deserialize)]
struct Input {
    column: usize,
    highest: u16,
}

#[derive(Debug, Serialize, Deserialize)]
pub(super) struct Linear {
    inputs: Vec<Input>,
    centres: Vec<f32>,
    /// One per algorithm: its mean marks.
    intercepts: Vec<Marks>,
    /// One row per input and one column per algorithm.
    slopes: Matrix<Marks>,
}

/// A model of all rows, and one without each fold of the groups.
pub(super) struct Fitted {
    pub whole: Linear,
    without: Vec<Linear>,
}

impl Fitted {
    pub fn new(codes: &Matrix<u16>, evidence: &Evidence, split: &Split, gains: &[f64]) -> Self {
        let mut columns: Vec<usize> = (0..codes.row_count()).collect();
        columns.sort_by(|&a, &b| gains[b].total_cmp(&gains[a]));
        let input =
            |&column: &usize| Input { column, highest: codes.row(column).iter().copied().fold(1, u16::max) };
        let inputs: Vec<Input> = columns.iter().take(MOST_COLUMNS).map(input).collect();

        let rows = split.sample(MOST_ROWS);
        let sum_fold = |fold: usize| {
            let mut moments = Moments::new(inputs.len(), evidence.priors.len());
            for &row in rows.iter().filter(|&&row| split.groups[row] as usize % FOLDS == fold) {
                let point = inputs.iter().map(|input| input.scale(codes.row(input.column)[row]));
                moments.add_row(&DVector::from_iterator(inputs.len(), point), evidence.marks.row(row));
            }
            moments
        };
        let folds: Vec<Moments> = (0..FOLDS).into_par_iter().map(sum_fold).collect();
        let fit_without = |left_out: usize| {
            let mut moments = Moments::new(inputs.len(), evidence.priors.len());
            (0..FOLDS).filter(|&fold| fold != left_out).for_each(|fold| moments.add(&folds[fold]));
            moments.solve(inputs.clone())
        };
        Self { whole: fit_without(FOLDS), without: (0..FOLDS).into_par_iter().map(fit_without).collect() }
    }

    /// The model that saw nothing of this group.
    pub fn without(&self, group: u32) -> &Linear {
        &self.without[group as usize % FOLDS]
    }
}

impl Input {
    fn scale(&self, code: u16) -> f64 {
        f64::from(code.min(self.highest)) / f64::from(self.highest)
    }
}

impl Linear {
    /// What it answers knowing no features.
    pub fn baseline(&self) -> Vec<Marks> {
        self.intercepts.clone()
    }

    pub fn predict(&self, codes: &[u16]) -> Vec<Marks> {
        let mut marks = self.baseline();
        for ((input, centre), slopes) in self.inputs.iter().zip(&self.centres).zip(self.slopes.rows()) {
            let distance = input.scale(codes[input.column]) as f32 - centre;
            let pairs = marks.as_flattened_mut().iter_mut().zip(slopes.as_flattened());
            pairs.for_each(|(mark, slope)| *mark += distance * slope);
        }
        marks
    }

    /// Each column's squared slopes for one mark.
    pub fn gains(&self, mark: usize, columns: usize) -> Vec<f64> {
        let mut gains = vec![0.0; columns];
        for (input, slopes) in self.inputs.iter().zip(self.slopes.rows()) {
            gains[input.column] = slopes.iter().map(|slope| f64::from(slope[mark] * slope[mark])).sum();
        }
        gains
    }
}

/// Sums over rows, from which a regression follows. An outcome is one mark of one algorithm.
///
/// Only nalgebra's plain loops are used: its matrix product picks instructions that round differently
/// from one CPU to the next.
struct Moments {
    rows: f64,
    inputs: DVector<f64>,
    input_products: DMatrix<f64>,
    known: DVector<f64>,
    outcomes: DVector<f64>,
    /// One column per outcome.
    cross_products: DMatrix<f64>,
}

impl Moments {
    fn new(inputs: usize, algorithms: usize) -> Self {
        Self {
            rows: 0.0,
            inputs: DVector::zeros(inputs),
            input_products: DMatrix::zeros(inputs, inputs),
            known: DVector::zeros(3 * algorithms),
            outcomes: DVector::zeros(3 * algorithms),
            cross_products: DMatrix::zeros(inputs, 3 * algorithms),
        }
    }

    fn add_row(&mut self, point: &DVector<f64>, cells: impl Iterator<Item = (usize, Marks)>) {
        self.rows += 1.0;
        self.inputs += point;
        self.input_products.syger(1.0, point, point, 1.0);
        let outcomes = cells.flat_map(|(algorithm, marks)| (3 * algorithm..).zip(marks.map(f64::from)));
        for (outcome, mark) in outcomes.filter(|(_, mark)| !mark.is_nan()) {
            self.known[outcome] += 1.0;
            self.outcomes[outcome] += mark;
            self.cross_products.column_mut(outcome).axpy(mark, point, 1.0);
        }
    }

    fn add(&mut self, other: &Self) {
        self.rows += other.rows;
        self.inputs += &other.inputs;
        self.input_products += &other.input_products;
        self.known += &other.known;
        self.outcomes += &other.outcomes;
        self.cross_products += &other.cross_products;
    }

    /// All outcomes share one factorisation, as if the rows that know each were a fair sample of all.
    fn solve(mut self, inputs: Vec<Input>) -> Linear {
        let rows = self.rows.max(1.0);
        let centres = &self.inputs / rows;
        self.input_products.syger(-1.0, &self.inputs, &centres, 1.0);
        let usual = (self.known.sum() / self.known.len() as f64).max(1.0);
        let mut system = self.input_products * (usual / rows);
        system.set_diagonal(&system.diagonal().add_scalar(PENALTY));
        for (outcome, mut column) in self.cross_products.column_iter_mut().enumerate() {
            column.axpy(-self.outcomes[outcome], &centres, 1.0);
            column *= usual / self.known[outcome].max(usual);
        }
        let factors = system.cholesky().expect("the penalty makes the system positive definite");
        let solved = factors.solve(&self.cross_products);
        let algorithms = self.known.len() / 3;
        let by_algorithm = |value: &dyn Fn(usize) -> f64| -> Vec<Marks> {
            (0..algorithms)
                .map(|algorithm| std::array::from_fn(|mark| value(3 * algorithm + mark) as f32))
                .collect()
        };
        let slopes = (0..inputs.len()).map(|input| by_algorithm(&|outcome| solved[(input, outcome)]));
        Linear {
            centres: centres.iter().map(|&centre| centre as f32).collect(),
            intercepts: by_algorithm(&|outcome| self.outcomes[outcome] / self.known[outcome].max(1.0)),
            slopes: Matrix::from_rows(algorithms, slopes),
            inputs,
        }
    }
}
