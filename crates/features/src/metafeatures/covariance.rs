//! The statistical features that look at the numeric attributes together.

use nalgebra::{DMatrix, DVector, SymmetricEigen};
use rayon::prelude::*;
use whichalgo_core::error::Result;

use super::products::{dot, products};
use super::profile::Profile;
use super::sampling::Selection;
use super::statistical::{ALL_CONSTANT, NO_NUMBERS};
use super::{Classes, Extraction, Named, Reason, TOO_LARGE, Value, named};
use crate::dataset::{Column, Sparse, Values, count_codes};

/// Singular values below 1e-5 of the largest are noise; eigenvalues are their squares.
const SMALLEST_EIGENVALUE: f64 = 1e-10;
/// nalgebra chases tiny eigenvalues until they underflow, and then spoils the large ones. This floor stops it.
const LIFT: f64 = 1e-30;

/// A numeric attribute that is not constant.
struct Varying<'a> {
    numbers: &'a Values<f64>,
    /// Numbers are taken in this unit, a power of two, so that their differences and sums cannot overflow.
    unit: f64,
    reciprocal_unit: f64,
    /// In that unit.
    mean: f64,
}

impl<'a> Varying<'a> {
    fn new(column: &'a Column, profile: Option<&Profile>) -> Option<Self> {
        let &Profile { unit, mean, .. } = profile.filter(|profile| profile.shape.is_some())?;
        Some(Self { numbers: column.numbers()?, unit, reciprocal_unit: 1.0 / unit, mean: mean / unit })
    }

    /// The distance from the mean, which is 0 for a gap.
    #[inline]
    fn deviation(&self, number: f64) -> f64 {
        if number.is_nan() { 0.0 } else { number * self.reciprocal_unit - self.mean }
    }

    /// The mean deviation in one class.
    fn center(&self, class: &Class) -> f64 {
        let sum = match self.numbers {
            Values::Dense(numbers) => class.rows.iter().map(|&row| self.deviation(numbers[row])).sum(),
            Values::Sparse(sparse) => self.sparse_sum(sparse, class),
        };
        sum / class.rows.len() as f64
    }

    fn sparse_sum(&self, sparse: &Sparse<f64>, class: &Class) -> f64 {
        let own = sparse.entries().filter(|&(row, _)| class.codes[row] == class.code);
        let mut deviations: Vec<f64> = own.map(|(_, number)| self.deviation(number)).collect();
        // Sorted, so that the order of the rows cannot show.
        deviations.sort_unstable_by(f64::total_cmp);
        let unlisted = class.rows.len() - deviations.len();
        deviations.iter().sum::<f64>() + unlisted as f64 * self.deviation(sparse.fill)
    }
}

/// The rows of one class, in shuffled order.
struct Class<'a> {
    code: u32,
    codes: &'a [u32],
    rows: Vec<usize>,
}

pub(super) fn extract(data: &Extraction) -> Result<Named> {
    const NAMES: [&str; 5] = ["max_eig", "min_eig", "can_corr", "grav_cent", "mean_abs_coef"];
    let profiled = data.attributes.iter().zip(data.profiles());
    let varying: Vec<Varying> =
        profiled.filter_map(|(column, profile)| Varying::new(column, profile.as_ref())).collect();
    if varying.is_empty() {
        let has_numbers = data.profiles().iter().any(Option::is_some);
        return Ok(named(NAMES, Err(if has_numbers { ALL_CONSTANT } else { NO_NUMBERS })));
    }
    let gravity = data.classes().map(|classes| center_distance(&varying, classes, &data.sampler.shuffled));
    data.control.check()?;
    let table = Standardized::new(&varying, data.sampler.for_eigenvalues(varying.len()));
    let table = table.as_ref().map_err(|reason| *reason);
    let extremes = table.and_then(Standardized::extreme_eigenvalues);
    data.control.check()?;
    let canonical = data.classes().and_then(|classes| table?.canonical_correlation(classes));
    data.control.check()?;
    let correlation = table.and_then(|table| match &table.correlations {
        Some(correlations) => mean_absolute_correlation(correlations),
        None => correlation_of_wide_table(data, &varying),
    });
    let largest = extremes.map(|extremes| extremes.largest);
    let smallest = extremes.map(|extremes| extremes.smallest);
    Ok(named(NAMES, Ok([largest, smallest, canonical, gravity, correlation])))
}

fn correlation_of_wide_table(data: &Extraction, varying: &[Varying]) -> Value {
    let narrower = Standardized::new(varying, data.sampler.for_pairs(varying.len()))?;
    mean_absolute_correlation(&narrower.correlations.unwrap_or_else(|| products(&narrower.columns)))
}

/// Between the largest class and the smallest other one.
fn center_distance(varying: &[Varying], Classes { codes, sizes }: &Classes, shuffled: &[usize]) -> f64 {
    let largest = (0..sizes.len()).min_by_key(|&class| std::cmp::Reverse(sizes[class]));
    let smallest = (0..sizes.len()).filter(|&class| Some(class) != largest).min_by_key(|&class| sizes[class]);
    let [first, second] = [largest, smallest].map(|class| {
        let code = class.expect("a dataset has two classes") as u32;
        Class { code, codes, rows: shuffled.iter().copied().filter(|&row| codes[row] == code).collect() }
    });
    let gap = |column: &Varying| (column.center(&first) - column.center(&second)) * column.unit;
    let gaps: Vec<f64> = varying.par_iter().map(gap).collect();
    gaps.into_iter().fold(0.0, libm::hypot)
}

#[derive(Clone, Copy)]
struct Extremes {
    largest: f64,
    smallest: f64,
}

/// An eigenvector with its eigenvalue.
struct Eigenpair {
    value: f64,
    vector: Vec<f64>,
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
        if lengths.iter().any(|&length| length < f64::MIN_POSITIVE) {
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
    fn extreme_eigenvalues(&self) -> Result<Extremes, Reason> {
        let longest = self.lengths.iter().copied().fold(0.0, f64::max);
        if longest.is_infinite() {
            return Err(TOO_LARGE);
        }
        let weight = |place: usize| self.lengths[place] / longest;
        let eigenvalues = eigenvalues(match &self.correlations {
            Some(correlations) => correlations.map_with_location(|a, b, cell| cell * weight(a) * weight(b)),
            None => self.row_products(weight),
        });
        let unit = longest * longest / (self.rows.len() - 1) as f64;
        let smallest = if self.correlations.is_some() { eigenvalues.min().max(0.0) } else { 0.0 };
        Ok(Extremes { largest: eigenvalues.max() * unit, smallest: smallest * unit })
    }

    /// The longest projection of a unit vector that is constant within classes on the span of the columns.
    fn canonical_correlation(&self, classes: &Classes) -> Value {
        let codes: Vec<u32> = self.rows.iter().map(|&row| classes.codes[row]).collect();
        let sizes = count_codes(&codes, classes.sizes.len());
        let on_classes = |vector: &Vec<f64>| project_on_classes(vector, &codes, &sizes);
        let projections: Vec<Vec<f64>> = match &self.correlations {
            Some(correlations) => {
                let by_class = transpose(&self.columns.iter().map(on_classes).collect::<Vec<_>>());
                let project = |axis: &Eigenpair| {
                    by_class.iter().map(|class| dot(class, &axis.vector) / axis.value.sqrt()).collect()
                };
                principal_axes(correlations.clone()).par_iter().map(project).collect()
            }
            None => {
                let axes = principal_axes(self.row_products(|_| 1.0));
                axes.iter().map(|axis| on_classes(&axis.vector)).collect()
            }
        };
        let fewest =
            if projections.len() <= projections[0].len() { projections } else { transpose(&projections) };
        Ok(eigenvalues(products(&fewest)).max().clamp(0.0, 1.0).sqrt())
    }
}

/// A vector's coordinates along the unit indicators of the classes that occur.
fn project_on_classes(vector: &[f64], classes: &[u32], sizes: &[usize]) -> Vec<f64> {
    let mut sums = vec![0.0; sizes.len()];
    for (&class, cell) in classes.iter().zip(vector) {
        sums[class as usize] += cell;
    }
    let occurring = sums.iter().zip(sizes).filter(|(_, size)| **size > 0);
    occurring.map(|(sum, &size)| sum / (size as f64).sqrt()).collect()
}

/// The column on these rows with length 1, and the length that it had. None where it is constant on them.
fn standardize(column: &Varying, rows: &[usize]) -> Option<(Vec<f64>, f64)> {
    let mut cells = column.numbers.gather(rows);
    cells.iter_mut().for_each(|cell| *cell = column.deviation(*cell));
    if cells.iter().all(|cell| *cell == cells[0]) {
        return None;
    }
    // Scaled before squaring, against overflow, and centred again, since a sample has a mean of its own.
    let largest = f64::from_bits(cells.iter().map(|cell| cell.abs().to_bits()).fold(0, u64::max));
    cells.iter_mut().for_each(|cell| *cell /= largest);
    let mean = cells.iter().sum::<f64>() / cells.len() as f64;
    cells.iter_mut().for_each(|cell| *cell -= mean);
    let length = dot(&cells, &cells).sqrt();
    cells.iter_mut().for_each(|cell| *cell /= length);
    Some((cells, length * largest * column.unit))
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
fn principal_axes(matrix: DMatrix<f64>) -> Vec<Eigenpair> {
    let SymmetricEigen { eigenvalues, eigenvectors } = lifted(matrix).symmetric_eigen();
    let floor = SMALLEST_EIGENVALUE * eigenvalues.max();
    let axes = eigenvalues.iter().zip(eigenvectors.column_iter()).filter(|(value, _)| **value > floor);
    axes.map(|(&value, vector)| Eigenpair { value, vector: vector.iter().copied().collect() }).collect()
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
