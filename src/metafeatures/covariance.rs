//! The statistical features that look at the numeric attributes together.

use nalgebra::{DMatrix, DVector, SymmetricEigen};
use rayon::prelude::*;

use super::sampling::Selection;
use super::statistical::{ALL_CONSTANT, NO_NUMBERS};
use super::{Extraction, Named, Reason, TOO_LARGE, Value, named};
use crate::dataset::{Nominal, count_codes};
use crate::error::Result;

/// Singular values below 1e-5 of the largest are noise; eigenvalues are their squares.
const SMALLEST_EIGENVALUE: f64 = 1e-10;
/// nalgebra chases tiny eigenvalues until they underflow, and then spoils the large ones. This floor stops it.
const LIFT: f64 = 1e-30;

/// A numeric attribute that is not constant.
struct Varying<'a> {
    numbers: &'a [f64],
    mean: f64,
}

impl Varying<'_> {
    /// The distance from the mean, which is 0 for a gap.
    fn deviation(&self, row: usize) -> f64 {
        if self.numbers[row].is_nan() { 0.0 } else { self.numbers[row] - self.mean }
    }
}

pub(super) fn extract(data: &Extraction) -> Result<Named> {
    const NAMES: [&str; 5] = ["max_eig", "min_eig", "can_corr", "grav_cent", "mean_abs_coef"];
    let varying: Vec<Varying> = (data.attributes.iter().zip(data.profiles()))
        .filter_map(|(column, profile)| {
            let profile = profile.as_ref().filter(|profile| profile.shape.is_some())?;
            Some(Varying { numbers: column.numbers()?, mean: profile.mean })
        })
        .collect();
    if varying.is_empty() {
        return Ok(named(
            NAMES,
            Err(if data.profiles().iter().any(Option::is_some) { ALL_CONSTANT } else { NO_NUMBERS }),
        ));
    }
    let gravity = data.classes.map(|classes| centre_distance(&varying, classes, &data.sampler.shuffled));
    data.control.check()?;
    let table = Standardized::new(&varying, data.sampler.for_eigenvalues(varying.len()));
    let table = table.as_ref().map_err(|reason| *reason);
    let extremes = table.and_then(Standardized::extreme_eigenvalues);
    data.control.check()?;
    let canonical = data.classes.and_then(|classes| table?.canonical_correlation(classes));
    data.control.check()?;
    let correlation = table.and_then(|table| match &table.correlations {
        Some(correlations) => mean_absolute_correlation(correlations),
        None => {
            let narrower = Standardized::new(&varying, data.sampler.for_pairs(varying.len()))?;
            mean_absolute_correlation(&narrower.correlations.unwrap_or_else(|| products(&narrower.columns)))
        }
    });
    Ok(named(
        NAMES,
        Ok([extremes.map(|pair| pair.0), extremes.map(|pair| pair.1), canonical, gravity, correlation]),
    ))
}

/// Between the largest class and the smallest other one.
fn centre_distance(varying: &[Varying], classes: &Nominal, rows: &[usize]) -> f64 {
    let sizes = classes.counts();
    let largest = (0..sizes.len()).min_by_key(|&class| std::cmp::Reverse(sizes[class]));
    let smallest = (0..sizes.len()).filter(|&class| Some(class) != largest).min_by_key(|&class| sizes[class]);
    let [first, second] = [largest, smallest].map(|class| -> Vec<usize> {
        rows.iter().copied().filter(|&row| Some(classes.codes[row] as usize) == class).collect()
    });
    let centre = |column: &Varying, rows: &[usize]| {
        rows.iter().map(|&row| column.deviation(row)).sum::<f64>() / rows.len() as f64
    };
    let gaps: Vec<f64> =
        varying.par_iter().map(|column| centre(column, &first) - centre(column, &second)).collect();
    gaps.into_iter().fold(0.0, libm::hypot)
}

/// Centred columns of length 1.
struct Standardized {
    rows: Vec<usize>,
    columns: Vec<Vec<f64>>,
    /// Each column's length before it was scaled.
    lengths: Vec<f64>,
    /// None for a table that is wider than long, where the products of rows serve instead.
    correlations: Option<DMatrix<f64>>,
}

impl Standardized {
    fn new(varying: &[Varying], Selection { rows, attributes }: Selection) -> Result<Self, Reason> {
        let (columns, lengths): (Vec<Vec<f64>>, Vec<f64>) =
            attributes.par_iter().filter_map(|&place| standardize(&varying[place], &rows)).unzip();
        if columns.is_empty() {
            return Err("every numeric attribute is constant in the sample");
        }
        if lengths.iter().any(|length| !length.is_normal()) {
            return Err(TOO_LARGE);
        }
        let correlations = (columns.len() < rows.len()).then(|| products(&columns));
        Ok(Self { rows, columns, lengths, correlations })
    }

    /// The products of rows, which have the same non-zero eigenvalues as those of columns.
    fn row_products(&self, weight: impl Fn(usize) -> f64) -> DMatrix<f64> {
        let row = |row: usize| {
            self.columns.iter().enumerate().map(|(place, column)| column[row] * weight(place)).collect()
        };
        products(&(0..self.rows.len()).map(row).collect::<Vec<_>>())
    }

    /// The largest and the smallest eigenvalue of the covariance.
    fn extreme_eigenvalues(&self) -> Result<(f64, f64), Reason> {
        let longest = self.lengths.iter().copied().fold(0.0, f64::max);
        let weight = |place: usize| self.lengths[place] / longest;
        let eigenvalues = eigenvalues(match &self.correlations {
            Some(correlations) => correlations.map_with_location(|a, b, cell| cell * weight(a) * weight(b)),
            None => self.row_products(weight),
        });
        let unit = longest * longest / (self.rows.len() - 1) as f64;
        let smallest = if self.correlations.is_some() { eigenvalues.min().max(0.0) } else { 0.0 };
        Ok((eigenvalues.max() * unit, smallest * unit))
    }

    /// The longest projection of a unit vector that is constant within classes on the span of the columns.
    fn canonical_correlation(&self, classes: &Nominal) -> Value {
        let codes: Vec<u32> = self.rows.iter().map(|&row| classes.codes[row]).collect();
        let sizes = count_codes(&codes, classes.names.len());
        let on_indicators = |vector: &[f64]| -> Vec<f64> {
            let mut sums = vec![0.0; sizes.len()];
            codes.iter().zip(vector).for_each(|(&class, cell)| sums[class as usize] += cell);
            sums.iter()
                .zip(&sizes)
                .filter(|(_, size)| **size > 0)
                .map(|(sum, &size)| sum / (size as f64).sqrt())
                .collect()
        };
        let projections: Vec<Vec<f64>> = match &self.correlations {
            Some(correlations) => {
                let by_class =
                    transpose(&self.columns.iter().map(|column| on_indicators(column)).collect::<Vec<_>>());
                let project = |(value, axis): &(f64, Vec<f64>)| {
                    by_class.iter().map(|class| dot(class, axis) / value.sqrt()).collect()
                };
                principal_axes(correlations.clone()).par_iter().map(project).collect()
            }
            None => principal_axes(self.row_products(|_| 1.0))
                .iter()
                .map(|(_, axis)| on_indicators(axis))
                .collect(),
        };
        let fewest =
            if projections.len() <= projections[0].len() { projections } else { transpose(&projections) };
        Ok(eigenvalues(products(&fewest)).max().clamp(0.0, 1.0).sqrt())
    }
}

/// None where the column is constant on these rows.
fn standardize(column: &Varying, rows: &[usize]) -> Option<(Vec<f64>, f64)> {
    let mut cells: Vec<f64> = rows.iter().map(|&row| column.deviation(row)).collect();
    if cells.iter().all(|cell| *cell == cells[0]) {
        return None;
    }
    // Scaled before squaring, against overflow, and centred again, since a sample has a mean of its own.
    let largest = cells.iter().fold(0.0, |largest, cell| cell.abs().max(largest));
    let mean = cells.iter().map(|cell| cell / largest).sum::<f64>() / cells.len() as f64;
    cells.iter_mut().for_each(|cell| *cell = *cell / largest - mean);
    let length = dot(&cells, &cells).sqrt();
    cells.iter_mut().for_each(|cell| *cell /= length);
    Some((cells, length * largest))
}

/// Raises every eigenvalue by `LIFT`.
fn lifted(mut matrix: DMatrix<f64>) -> DMatrix<f64> {
    matrix.set_diagonal(&matrix.diagonal().add_scalar(LIFT));
    matrix
}

fn eigenvalues(matrix: DMatrix<f64>) -> DVector<f64> {
    lifted(matrix).symmetric_eigenvalues().add_scalar(-LIFT)
}

/// The eigenvalues that are not noise, each with its vector.
fn principal_axes(matrix: DMatrix<f64>) -> Vec<(f64, Vec<f64>)> {
    let SymmetricEigen { eigenvalues, eigenvectors } = lifted(matrix).symmetric_eigen();
    let floor = SMALLEST_EIGENVALUE * eigenvalues.max();
    let axes = eigenvalues.iter().zip(eigenvectors.column_iter()).filter(|(value, _)| **value > floor);
    axes.map(|(&value, axis)| (value, axis.iter().copied().collect())).collect()
}

fn mean_absolute_correlation(correlations: &DMatrix<f64>) -> Value {
    let count = correlations.nrows();
    if count < 2 {
        return Err("fewer than two numeric attributes vary");
    }
    let pairs = (0..count).flat_map(|first| (0..first).map(move |second| (second, first)));
    Ok(pairs.map(|pair| correlations[pair].abs().min(1.0)).sum::<f64>() / (count * (count - 1) / 2) as f64)
}

fn transpose(vectors: &[Vec<f64>]) -> Vec<Vec<f64>> {
    (0..vectors[0].len()).map(|place| vectors.iter().map(|vector| vector[place]).collect()).collect()
}

/// The dot product of every pair. A library's matrix product would round differently from one CPU to the next.
fn products(vectors: &[Vec<f64>]) -> DMatrix<f64> {
    /// So many vectors meet each other one while it is in the cache.
    const BAND: usize = 8;
    let count = vectors.len();
    let mut products = DMatrix::zeros(count, count);
    products.as_mut_slice().par_chunks_mut(BAND * count).enumerate().for_each(|(band, cells)| {
        for (other, vector) in vectors.iter().enumerate().skip(band * BAND) {
            for (column, own) in cells.chunks_mut(count).zip(&vectors[band * BAND..]) {
                column[other] = dot(own, vector);
            }
        }
    });
    products.fill_upper_triangle_with_lower_triangle();
    products
}

/// Summed in eight lanes, which vectorises and is the same order on every CPU.
pub(super) fn dot(first: &[f64], second: &[f64]) -> f64 {
    let (first, first_rest) = first.as_chunks::<8>();
    let (second, second_rest) = second.as_chunks::<8>();
    let mut lanes = [0.0; 8];
    for (a, b) in first.iter().zip(second) {
        for lane in 0..8 {
            lanes[lane] += a[lane] * b[lane];
        }
    }
    lanes.iter().sum::<f64>() + first_rest.iter().zip(second_rest).map(|(a, b)| a * b).sum::<f64>()
}
