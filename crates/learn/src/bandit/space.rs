//! The coordinates that trees split on: the features' logarithms, and the trend of cost along them.

use nalgebra::{DMatrix, DVector};

use super::history::Observation;

/// The most features that a bandit reads.
pub const MOST_FEATURES: usize = 32;

/// The trend, and then one coordinate for each feature.
pub(super) type Point = [f32; MOST_FEATURES + 1];
pub(super) const TREND: usize = 0;

/// In units of one observation's squared deviation.
const RIDGE: f64 = 0.5;

/// The binary logarithm of a positive number to within 0.008, by arithmetic that is the same on every processor.
#[inline]
pub(super) fn quick_log2(value: f64) -> f32 {
    let bits = value.to_bits();
    let exponent = (bits >> 52) as i32 - 1023;
    let fraction = (bits >> 29 & 0x7f_ffff) as f32 / (1 << 23) as f32;
    exponent as f32 + fraction + 0.3466 * fraction * (1.0 - fraction)
}

#[derive(Clone, Debug)]
struct Axis {
    is_category: bool,
    /// One over a magnitude below nearly all that were seen. The axis is linear below it, so 0 has a place.
    stretch: f64,
    centre: f32,
    slope: f32,
}

impl Axis {
    fn new(is_category: bool, values: impl Iterator<Item = f64>) -> Self {
        let smallest = values.map(f64::abs).filter(|&size| size > 1e-30).fold(f64::INFINITY, f64::min);
        let stretch = if smallest.is_finite() { 4.0 / smallest } else { 1.0 };
        Self { is_category, stretch, centre: 0.0, slope: 0.0 }
    }

    #[inline]
    fn coordinate(&self, value: f64) -> f32 {
        if self.is_category || value.is_nan() {
            return value as f32;
        }
        quick_log2(1.0 + value.abs() * self.stretch).copysign(value as f32)
    }

    #[inline]
    fn centred(&self, coordinate: f32) -> f32 {
        if self.is_category || coordinate.is_nan() { 0.0 } else { coordinate - self.centre }
    }
}

#[derive(Clone, Debug, Default)]
pub(super) struct Space {
    axes: Vec<Axis>,
}

impl Space {
    #[inline]
    pub fn point(&self, features: &[f64]) -> Point {
        let mut point = [0.0; MOST_FEATURES + 1];
        let mut trend = 0.0;
        for ((axis, &value), coordinate) in self.axes.iter().zip(features).zip(&mut point[1..]) {
            *coordinate = axis.coordinate(value);
            trend += axis.slope * axis.centred(*coordinate);
        }
        point[TREND] = trend;
        point
    }
}

/// The observations' points, by coordinate.
pub(super) struct Points {
    pub space: Space,
    pub columns: Vec<Vec<f32>>,
    /// The coordinates that vary.
    pub varying: Vec<usize>,
    /// Those of them that are features and numbers.
    pub numeric: Vec<usize>,
    /// The columns of those, less their means. Missing is 0.
    pub centred: Vec<Vec<f32>>,
}

impl Points {
    /// The trend is a ridge regression of the levels.
    pub fn new(is_category: &[bool], observations: &[Observation], levels: &[f32], weights: &[f32]) -> Self {
        let mut axes = Vec::new();
        let mut columns = vec![vec![0.0; observations.len()]];
        for (feature, &is_category) in is_category.iter().enumerate() {
            let values = || observations.iter().map(|observation| observation.features[feature]);
            let mut axis = Axis::new(is_category, values());
            let column: Vec<f32> = values().map(|value| axis.coordinate(value)).collect();
            axis.centre = weighted_mean(&column, weights);
            axes.push(axis);
            columns.push(column);
        }
        let varies = |column: &[f32]| column.iter().any(|value| value.to_bits() != column[0].to_bits());
        let numeric: Vec<usize> =
            (1..columns.len()).filter(|&at| !is_category[at - 1] && varies(&columns[at])).collect();

        let centred = |&at: &usize| columns[at].iter().map(|&value| axes[at - 1].centred(value)).collect();
        let design: Vec<Vec<f32>> = numeric.iter().map(centred).collect();
        for ((&at, column), slope) in numeric.iter().zip(&design).zip(slopes(&design, levels, weights)) {
            axes[at - 1].slope = slope;
            columns[TREND].iter_mut().zip(column).for_each(|(trend, value)| *trend += slope * value);
        }
        let varying = (0..columns.len()).filter(|&at| varies(&columns[at])).collect();
        Self { space: Space { axes }, columns, varying, numeric, centred: design }
    }

    pub fn is_category(&self, coordinate: usize) -> bool {
        coordinate != TREND && self.space.axes[coordinate - 1].is_category
    }
}

/// Of the known values; 0 where there are none.
pub(super) fn weighted_mean(values: &[f32], weights: &[f32]) -> f32 {
    let (mut sum, mut total) = (0.0, 0.0);
    for (&value, &weight) in values.iter().zip(weights).filter(|(value, _)| !value.is_nan()) {
        sum += f64::from(value * weight);
        total += f64::from(weight);
    }
    if total > 0.0 { (sum / total) as f32 } else { 0.0 }
}

fn slopes(design: &[Vec<f32>], levels: &[f32], weights: &[f32]) -> Vec<f32> {
    let product = |left: &[f32], right: &[f32]| -> f64 {
        left.iter()
            .zip(right)
            .zip(weights)
            .map(|((left, right), weight)| f64::from(left * right * weight))
            .sum()
    };
    let size = design.len();
    // The factorisation reads the lower triangle alone.
    let lower =
        |row: usize, column: usize| if column > row { 0.0 } else { product(&design[row], &design[column]) };
    let mut gram = DMatrix::from_fn(size, size, lower);
    (0..size).for_each(|at| gram[(at, at)] = gram[(at, at)] * 1.001 + RIDGE);
    let moments = DVector::from_fn(size, |row, _| product(&design[row], levels));
    match gram.cholesky() {
        Some(factors) => factors.solve(&moments).iter().map(|&slope| slope as f32).collect(),
        None => vec![0.0; size],
    }
}
