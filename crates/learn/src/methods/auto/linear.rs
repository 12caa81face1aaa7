//! Ridge regression on the features' order: it follows gentle trends that a forest can only climb in steps.

use nalgebra::{DMatrix, DVector};
use serde::{Deserialize, Serialize};
use whichalgo_core::matrix::Matrix;
use whichalgo_core::parallel::Parallel;

use super::residuals::{Outputs, Residuals};
use super::validation::ValidationGroups;
use crate::forest::MOST_ROWS;
use crate::sparse::Sparse;

const PENALTY: f64 = 5.0;
const FOLDS: usize = 10;
/// With more columns, those that the forests gained most from are kept.
const MOST_COLUMNS: usize = 160;
/// With more algorithms, only those that ran most often get a regression.
const MOST_ALGORITHMS: usize = 4096;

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
    algorithm_count: usize,
    /// Those that have a regression, in order. The residuals of the others are taken to be 0.
    algorithms: Vec<usize>,
    /// For each of those, its mean residuals.
    intercepts: Vec<Outputs>,
    /// One row per input and one column for each of those.
    slopes: Matrix<Outputs>,
}

/// A model of all rows, and one without each fold of the groups.
pub(super) struct CrossFitted {
    pub whole: Linear,
    without: Vec<Linear>,
}

impl CrossFitted {
    pub fn new(codes: &Matrix<u16>, residuals: &Residuals, groups: &ValidationGroups, gains: &[f64]) -> Self {
        let mut columns: Vec<usize> = (0..codes.row_count()).collect();
        columns.sort_by(|&a, &b| gains[b].total_cmp(&gains[a]));
        let input =
            |&column: &usize| Input { column, highest: codes.row(column).iter().copied().fold(1, u16::max) };
        let inputs: Vec<Input> = columns.iter().take(MOST_COLUMNS).map(input).collect();

        let algorithms = most_run_algorithms(&residuals.cells);
        let rows = groups.sample_rows(MOST_ROWS);
        let sum_fold = |fold: usize| {
            let mut moments = Moments::new(inputs.len(), algorithms.len());
            for &row in rows.iter().filter(|&&row| groups.by_row[row] as usize % FOLDS == fold) {
                let point = inputs.iter().map(|input| input.scale(codes.row(input.column)[row]));
                let cells = residuals.cells.row(row).entries();
                let modelled = cells
                    .filter_map(|(algorithm, cell)| Some((algorithms.binary_search(&algorithm).ok()?, cell)));
                moments.add_row(&DVector::from_iterator(inputs.len(), point), modelled);
            }
            moments
        };
        let folds: Vec<Moments> = (0..FOLDS).par_map(1, sum_fold);
        let fit_without = |left_out: usize| {
            let mut moments = Moments::new(inputs.len(), algorithms.len());
            (0..FOLDS).filter(|&fold| fold != left_out).for_each(|fold| moments.add(&folds[fold]));
            moments.solve(inputs.clone(), algorithms.clone(), residuals.priors.len())
        };
        Self { whole: fit_without(FOLDS), without: (0..FOLDS).par_map(1, fit_without) }
    }

    /// The model that saw nothing of this group.
    pub fn without(&self, group: u32) -> &Linear {
        &self.without[group as usize % FOLDS]
    }
}

fn most_run_algorithms(cells: &Sparse<Outputs>) -> Vec<usize> {
    let mut algorithms: Vec<usize> = (0..cells.column_count()).collect();
    if algorithms.len() > MOST_ALGORITHMS {
        let counts: Vec<usize> = cells.by_column().iter().map(Vec::len).collect();
        // One run shows no trend.
        algorithms.retain(|&algorithm| counts[algorithm] > 1);
        algorithms.sort_by_key(|&algorithm| std::cmp::Reverse(counts[algorithm]));
        algorithms.truncate(MOST_ALGORITHMS);
        algorithms.sort_unstable();
    }
    algorithms
}

impl Input {
    fn scale(&self, code: u16) -> f64 {
        f64::from(code.min(self.highest)) / f64::from(self.highest)
    }
}

impl Linear {
    pub fn without_features(&self) -> Vec<Outputs> {
        self.for_all_algorithms(&self.intercepts)
    }

    fn for_all_algorithms(&self, modelled: &[Outputs]) -> Vec<Outputs> {
        let mut all = vec![[0.0; 3]; self.algorithm_count];
        for (&algorithm, &outputs) in self.algorithms.iter().zip(modelled) {
            all[algorithm] = outputs;
        }
        all
    }

    pub fn predict(&self, codes: &[u16]) -> Vec<Outputs> {
        let mut outputs = self.intercepts.clone();
        for ((input, centre), slopes) in self.inputs.iter().zip(&self.centres).zip(self.slopes.rows()) {
            let distance = input.scale(codes[input.column]) as f32 - centre;
            let pairs = outputs.as_flattened_mut().iter_mut().zip(slopes.as_flattened());
            pairs.for_each(|(output, slope)| *output += distance * slope);
        }
        self.for_all_algorithms(&outputs)
    }

    /// Each column's squared slopes for one output.
    pub fn gains(&self, output: usize, columns: usize) -> Vec<f64> {
        let mut gains = vec![0.0; columns];
        for (input, slopes) in self.inputs.iter().zip(self.slopes.rows()) {
            gains[input.column] = slopes.iter().map(|slope| f64::from(slope[output] * slope[output])).sum();
        }
        gains
    }
}

/// Sums over rows, from which a regression follows. An outcome is one output of one algorithm.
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

    fn add_row(&mut self, point: &DVector<f64>, cells: impl Iterator<Item = (usize, Outputs)>) {
        self.rows += 1.0;
        self.inputs += point;
        self.input_products.syger(1.0, point, point, 1.0);
        let outcomes = cells.flat_map(|(algorithm, outputs)| (3 * algorithm..).zip(outputs.map(f64::from)));
        for (outcome, output) in outcomes.filter(|(_, output)| !output.is_nan()) {
            self.known[outcome] += 1.0;
            self.outcomes[outcome] += output;
            self.cross_products.column_mut(outcome).axpy(output, point, 1.0);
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
    fn solve(mut self, inputs: Vec<Input>, algorithms: Vec<usize>, algorithm_count: usize) -> Linear {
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
        let by_algorithm = |value: &dyn Fn(usize) -> f64| -> Vec<Outputs> {
            (0..algorithms.len())
                .map(|algorithm| std::array::from_fn(|output| value(3 * algorithm + output) as f32))
                .collect()
        };
        let slopes = (0..inputs.len()).map(|input| by_algorithm(&|outcome| solved[(input, outcome)]));
        Linear {
            centres: centres.iter().map(|&centre| centre as f32).collect(),
            intercepts: by_algorithm(&|outcome| self.outcomes[outcome] / self.known[outcome].max(1.0)),
            slopes: Matrix::from_rows(algorithms.len(), slopes),
            inputs,
            algorithms,
            algorithm_count,
        }
    }
}
