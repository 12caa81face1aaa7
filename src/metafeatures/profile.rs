//! What one sort of a numeric attribute tells. Sums run over the sorted values, so row order cannot show.

use crate::stats::summary::{quantile, sorted_known};

pub(super) struct Profile {
    pub mean: f64,
    pub geometric_mean: Option<f64>,
    pub harmonic_mean: Option<f64>,
    pub trimmed_mean: f64,
    pub mean_deviation: f64,
    pub variance: Option<f64>,
    pub upper_quartile: f64,
    pub interquartile_range: f64,
    pub has_outlier: bool,
    /// Skewness and excess kurtosis, unless the attribute is constant.
    pub shape: Option<(f64, f64)>,
    /// The highest value of each decile bin that occurs, and the number of values in that bin.
    pub bins: Vec<(f64, usize)>,
}

impl Profile {
    /// None where no value is known.
    pub fn new(numbers: &[f64]) -> Option<Self> {
        let sorted = sorted_known(numbers.iter().copied());
        let &low = sorted.first()?;
        let &high = sorted.last()?;
        let count = sorted.len();
        // Rounding must not give a constant attribute a spread.
        let mean = average(&sorted, |number| number).clamp(low, high);
        let lower_quartile = quantile(&sorted, 0.25);
        let upper_quartile = quantile(&sorted, 0.75);
        let interquartile_range = upper_quartile - lower_quartile;
        let reach = (1.5 + 1e-9) * interquartile_range;
        let (geometric_mean, harmonic_mean) = means_of_sizes(&sorted).unzip();
        let squares = average(&sorted, |number| (number - mean) * (number - mean));
        Some(Self {
            mean,
            geometric_mean,
            harmonic_mean,
            trimmed_mean: average(&sorted[count / 20..count - count / 20], |number| number),
            mean_deviation: average(&sorted, |number| (number - mean).abs()),
            variance: (count > 1).then(|| squares * count as f64 / (count - 1) as f64),
            upper_quartile,
            interquartile_range,
            has_outlier: lower_quartile - low > reach || high - upper_quartile > reach,
            shape: (low < high).then(|| shape(&sorted, mean, (high - mean).max(mean - low))),
            bins: decile_bins(&sorted),
        })
    }
}

fn average(numbers: &[f64], term: impl Fn(f64) -> f64) -> f64 {
    numbers.iter().map(|&number| term(number)).sum::<f64>() / numbers.len() as f64
}

/// The geometric and harmonic means of the absolute values that are not 0.
fn means_of_sizes(sorted: &[f64]) -> Option<(f64, f64)> {
    let mut logarithms = 0.0;
    let mut reciprocals = 0.0;
    let mut count = 0.0;
    for equal in sorted.chunk_by(|a, b| a == b).filter(|equal| equal[0] != 0.0) {
        let size = equal[0].abs();
        let times = equal.len() as f64;
        logarithms += times * libm::log(size);
        reciprocals += times / size;
        count += times;
    }
    (count > 0.0).then(|| (libm::exp(logarithms / count), count / reciprocals))
}

/// Deviations are taken in units of the largest, whose fourth power can neither overflow nor vanish.
fn shape(sorted: &[f64], mean: f64, largest: f64) -> (f64, f64) {
    let mut second = 0.0;
    let mut third = 0.0;
    let mut fourth = 0.0;
    for deviation in sorted.iter().map(|number| (number - mean) / largest) {
        let square = deviation * deviation;
        second += square;
        third += square * deviation;
        fourth += square * square;
    }
    let count = sorted.len() as f64;
    (third / second * (count / second).sqrt(), count * fourth / (second * second) - 3.0)
}

fn decile_bins(sorted: &[f64]) -> Vec<(f64, usize)> {
    let mut bins = Vec::new();
    let mut below = 0;
    for decile in 1..=10 {
        let cut = sorted[(sorted.len() * decile).div_ceil(10) - 1];
        let end = sorted.partition_point(|&number| number <= cut);
        if end > below {
            bins.push((cut, end - below));
            below = end;
        }
    }
    bins
}
