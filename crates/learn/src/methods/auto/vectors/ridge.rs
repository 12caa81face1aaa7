//! Ridge regression from sums of products, with each penalty set by the marginal likelihood.
//!
//! Nothing here uses a matrix product that fuses or reorders arithmetic, so every CPU gives the same weights.

use nalgebra::{DMatrix, DVector};
use whichalgo_core::matrix::Matrix;
use whichalgo_core::simd::vectorized;

const LANES: usize = 16;
/// So many rows are summed in single precision, before their sum joins one in double.
const BLOCK: usize = 256;
/// The penalties that are tried are the mean eigenvalue times the powers of 2 in this range.
const PENALTY_POWERS: std::ops::RangeInclusive<i32> = -10..=18;
/// A regression is never believed to explain more than all but this share of a target.
const LEAST_NOISE: f64 = 1e-4;

#[inline(always)]
pub(super) fn dot(first: &[f32], second: &[f32]) -> f32 {
    let (first, first_rest) = first.as_chunks::<LANES>();
    let (second, second_rest) = second.as_chunks::<LANES>();
    let mut sums = [0.0; LANES];
    for (first, second) in first.iter().zip(second) {
        for ((sum, a), b) in sums.iter_mut().zip(first).zip(second) {
            *sum += a * b;
        }
    }
    let rest: f32 = first_rest.iter().zip(second_rest).map(|(a, b)| a * b).sum();
    for half in [8, 4, 2, 1] {
        for lane in 0..half {
            sums[lane] += sums[lane + half];
        }
    }
    sums[0] + rest
}

/// Each row's product with a vector.
pub(super) fn products(rows: &Matrix<f32>, vector: &[f32]) -> Vec<f32> {
    let mut products = vec![0.0; rows.row_count()];
    vectorized(
        #[inline(always)]
        || {
            for (row, product) in products.iter_mut().enumerate() {
                *product = dot(rows.row(row), vector);
            }
        },
    );
    products
}

pub(super) fn add_scaled(sums: &mut [f32], factor: f32, terms: &[f32]) {
    sums.iter_mut().zip(terms).for_each(|(sum, term)| *sum += factor * term);
}

/// The sums of the products of all pairs among a constant 1, the inputs and the targets.
#[derive(Clone)]
pub(super) struct Moments {
    inputs: usize,
    sums: DMatrix<f64>,
}

/// A regression without an intercept, on inputs less their means.
pub(super) struct Ridge {
    /// A row for each target.
    pub weights: Matrix<f32>,
    pub input_means: Vec<f32>,
    /// The principal axes of the inputs by row, that of the greatest variance first.
    pub axes: Matrix<f32>,
}

impl Moments {
    pub fn new(inputs: &Matrix<f32>, targets: &Matrix<f32>, rows: &[usize]) -> Self {
        let width = 1 + inputs.column_count() + targets.column_count();
        let mut sums = DMatrix::zeros(width, width);
        for block in rows.chunks(BLOCK) {
            let mut columns = Matrix::filled(width, block.len(), 0.0);
            for (position, &row) in block.iter().enumerate() {
                for (column, &value) in
                    [1.0].iter().chain(inputs.row(row)).chain(targets.row(row)).enumerate()
                {
                    columns.row_mut(column)[position] = value;
                }
            }
            vectorized(
                #[inline(always)]
                || {
                    for first in 0..width {
                        for second in first..width {
                            sums[(second, first)] += f64::from(dot(columns.row(first), columns.row(second)));
                        }
                    }
                },
            );
        }
        sums.fill_upper_triangle_with_lower_triangle();
        Self { inputs: inputs.column_count(), sums }
    }

    /// Those of the rows of all the parts, of which there is at least one.
    pub fn joined<'a>(mut parts: impl Iterator<Item = &'a Self>) -> Self {
        let mut whole = parts.next().expect("there are several folds").clone();
        parts.for_each(|part| whole.sums += &part.sums);
        whole
    }

    /// Each principal component of the targets gets its own penalty. What all algorithms share, such as a problem's
    /// difficulty, is far easier to learn than how they differ, and one penalty would not suit both.
    pub fn solve(&self) -> Ridge {
        let inputs = self.inputs;
        let targets = self.sums.nrows() - 1 - inputs;
        let count = self.sums[(0, 0)].max(1.0);
        let means = self.sums.column(0) / count;
        let mut centred = self.sums.clone();
        centred.ger(-count, &means, &means, 1.0);
        let of_inputs = centred.view((1, 1), (inputs, inputs)).into_owned().symmetric_eigen();
        let of_targets =
            centred.view((1 + inputs, 1 + inputs), (targets, targets)).into_owned().symmetric_eigen();
        let by_component = centred.view((1 + inputs, 1), (targets, inputs)).tr_mul(&of_targets.eigenvectors);
        let agreements = of_inputs.eigenvectors.tr_mul(&by_component);

        let spectrum = Spectrum::new(&of_inputs.eigenvalues, count);
        let axes = of_inputs.eigenvectors.transpose();
        let mut weights = DMatrix::<f64>::zeros(inputs, targets);
        for (component, &squares) in of_targets.eigenvalues.iter().enumerate() {
            let along_axes = spectrum.weights(&agreements.column(component).into_owned(), squares);
            weights.ger(1.0, &axes.tr_mul(&along_axes), &of_targets.eigenvectors.column(component), 1.0);
        }
        let mut order: Vec<usize> = (0..inputs).collect();
        order.sort_by(|&a, &b| of_inputs.eigenvalues[b].total_cmp(&of_inputs.eigenvalues[a]));
        Ridge {
            weights: Matrix::new(targets, inputs, narrowed(weights.iter())),
            input_means: narrowed(means.rows(1, inputs).iter()),
            axes: Matrix::from_rows(inputs, order.iter().map(|&axis| narrowed(axes.row(axis).iter()))),
        }
    }
}

fn narrowed<'a>(values: impl Iterator<Item = &'a f64>) -> Vec<f32> {
    values.map(|&value| value as f32).collect()
}

/// The inputs' sums of squares along their principal axes.
struct Spectrum {
    squares: DVector<f64>,
    count: f64,
    penalties: Vec<Penalty>,
}

struct Penalty {
    size: f64,
    /// What the likelihood charges for the freedom that it leaves.
    complexity: f64,
}

impl Spectrum {
    fn new(eigenvalues: &DVector<f64>, count: f64) -> Self {
        let squares = eigenvalues.map(|value| value.max(0.0));
        let penalty = |power: i32| {
            let size = libm::ldexp(squares.mean().max(1e-12), power);
            Penalty { size, complexity: squares.iter().map(|square| libm::log1p(square / size)).sum() }
        };
        Self { penalties: PENALTY_POWERS.map(penalty).collect(), squares, count }
    }

    /// The weights along the axes for one target, given its products with them and its sum of squares.
    fn weights(&self, agreements: &DVector<f64>, squares: f64) -> DVector<f64> {
        let mut best = DVector::zeros(agreements.len());
        let mut least_deviance = 0.0;
        for penalty in self.penalties.iter().filter(|_| squares > 0.0) {
            let weights =
                agreements.zip_map(&self.squares, |agreement, own| agreement / (own + penalty.size));
            let unexplained = (1.0 - weights.dot(agreements) / squares).max(LEAST_NOISE);
            let deviance = (self.count - 1.0) * libm::log(unexplained) + penalty.complexity;
            if deviance < least_deviance {
                (best, least_deviance) = (weights, deviance);
            }
        }
        best
    }
}
