//! What one sort of a numeric attribute tells. Sums run over the sorted values, so row order cannot show.

use std::ops::Range;

use crate::dataset::{Sparse, Values, from_sort_key, sort_key};

/// Numbers beyond this size are summed in a larger unit, so that neither their sums nor their squares overflow.
const LARGEST_PLAIN: f64 = 1e140;
/// 2 to the power of 560. Dividing by it changes no digit.
const LARGE_UNIT: f64 = f64::from_bits((1023 + 560) << 52);

pub(super) struct Profile {
    /// A power of two to divide the numbers by before adding or subtracting them. The fields are not in it.
    pub unit: f64,
    pub mean: f64,
    pub geometric_mean: Option<f64>,
    pub harmonic_mean: Option<f64>,
    pub trimmed_mean: f64,
    pub mean_deviation: f64,
    pub variance: Option<f64>,
    pub standard_deviation: Option<f64>,
    pub upper_quartile: f64,
    pub interquartile_range: f64,
    /// The share of the values that lie more than 1.5 interquartile ranges beyond a quartile.
    pub outlier_share: f64,
    /// None for a constant attribute.
    pub shape: Option<Shape>,
    /// The decile bins that occur.
    pub bins: Vec<Bin>,
}

#[derive(Clone, Copy)]
pub(super) struct Shape {
    pub skewness: f64,
    /// In excess of the normal distribution's.
    pub kurtosis: f64,
}

pub(super) struct Bin {
    pub highest: f64,
    pub count: usize,
}

impl Profile {
    /// None where no value is known.
    pub fn new(numbers: &Values<f64>) -> Option<Self> {
        Self::from_parts(numbers.stored(), numbers.as_sparse().map_or(0, Sparse::fill_count))
    }

    /// The profile of these numbers and as many `zeros` more.
    pub fn from_parts(numbers: &[f64], zeros: usize) -> Option<Self> {
        let mut sorted = Sorted::new(numbers, zeros);
        let count = sorted.len();
        let last = count.checked_sub(1)?;
        let bins = decile_bins(&sorted);
        let (geometric_mean, harmonic_mean) = means_of_sizes(&sorted.listed).unzip();
        let unit = if sorted.at(last).max(-sorted.at(0)) > LARGEST_PLAIN { LARGE_UNIT } else { 1.0 };
        if unit != 1.0 {
            sorted.listed.iter_mut().for_each(|number| *number /= unit);
        }

        let low = sorted.at(0);
        let high = sorted.at(last);
        // Rounding must not give a constant attribute a spread.
        let mean = sorted.average(0..count, |number| number).clamp(low, high);
        let squares = sorted.average(0..count, |number| (number - mean) * (number - mean));
        let variance = (count > 1).then(|| squares * count as f64 / last as f64);
        let lower_quartile = sorted.quantile(0.25);
        let upper_quartile = sorted.quantile(0.75);
        let reach = (1.5 + 1e-9) * (upper_quartile - lower_quartile);
        let too_low = sorted.count_while(|number| lower_quartile - number > reach);
        let too_high = count - sorted.count_while(|number| number - upper_quartile <= reach);
        Some(Self {
            unit,
            mean: mean * unit,
            geometric_mean,
            harmonic_mean,
            trimmed_mean: sorted.average(count / 20..count - count / 20, |number| number) * unit,
            mean_deviation: sorted.average(0..count, |number| (number - mean).abs()) * unit,
            variance: variance.map(|variance| variance * unit * unit),
            standard_deviation: variance.map(|variance| variance.sqrt() * unit),
            upper_quartile: upper_quartile * unit,
            interquartile_range: (upper_quartile - lower_quartile) * unit,
            outlier_share: (too_low + too_high) as f64 / count as f64,
            shape: (low < high).then(|| shape(&sorted, mean, (high - mean).max(mean - low))),
            bins,
        })
    }
}

/// Known numbers, lowest first, of which a run of zeros is only counted.
struct Sorted {
    listed: Vec<f64>,
    /// The places of those zeros.
    zeros: Range<usize>,
}

impl Sorted {
    fn new(numbers: &[f64], zeros: usize) -> Self {
        let mut keys = Vec::with_capacity(numbers.len());
        keys.extend(numbers.iter().filter(|number| !number.is_nan()).map(|&number| sort_key(number)));
        keys.sort_unstable();
        let listed: Vec<f64> = keys.into_iter().map(from_sort_key).collect();
        let negative = listed.partition_point(|&number| number < 0.0);
        Self { listed, zeros: negative..negative + zeros }
    }

    fn len(&self) -> usize {
        self.listed.len() + self.zeros.len()
    }

    /// How many listed numbers come before this place.
    fn listed_before(&self, place: usize) -> usize {
        place - (place.clamp(self.zeros.start, self.zeros.end) - self.zeros.start)
    }

    fn at(&self, place: usize) -> f64 {
        if self.zeros.contains(&place) { 0.0 } else { self.listed[self.listed_before(place)] }
    }

    /// How many of the lowest numbers pass a test that, once failed, all higher ones fail.
    fn count_while(&self, test: impl Fn(f64) -> bool) -> usize {
        self.listed.partition_point(|&number| test(number)) + if test(0.0) { self.zeros.len() } else { 0 }
    }

    fn sum(&self, places: Range<usize>, term: impl Fn(f64) -> f64) -> f64 {
        let listed = &self.listed[self.listed_before(places.start)..self.listed_before(places.end)];
        let sum = listed.iter().map(|&number| term(number)).sum();
        match places.len() - listed.len() {
            0 => sum,
            zeros => sum + zeros as f64 * term(0.0),
        }
    }

    fn average(&self, places: Range<usize>, term: impl Fn(f64) -> f64) -> f64 {
        self.sum(places.clone(), term) / places.len() as f64
    }

    /// Interpolated linearly.
    fn quantile(&self, share: f64) -> f64 {
        let position = share * (self.len() - 1) as f64;
        let below = self.at(position as usize);
        if position.fract() == 0.0 {
            return below;
        }
        below + position.fract() * (self.at(position as usize + 1) - below)
    }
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
fn shape(sorted: &Sorted, mean: f64, largest: f64) -> Shape {
    let mut second = 0.0;
    let mut third = 0.0;
    let mut fourth = 0.0;
    let mut add = |number: f64, times: f64| {
        let deviation = (number - mean) / largest;
        let square = deviation * deviation;
        second += times * square;
        third += times * square * deviation;
        fourth += times * square * square;
    };
    sorted.listed.iter().for_each(|&number| add(number, 1.0));
    if !sorted.zeros.is_empty() {
        add(0.0, sorted.zeros.len() as f64);
    }
    let count = sorted.len() as f64;
    Shape {
        skewness: third / second * (count / second).sqrt(),
        kurtosis: count * fourth / (second * second) - 3.0,
    }
}

fn decile_bins(sorted: &Sorted) -> Vec<Bin> {
    let mut bins = Vec::new();
    let mut below = 0;
    for decile in 1..=10 {
        let highest = sorted.at((sorted.len() * decile).div_ceil(10) - 1);
        let end = sorted.count_while(|number| number <= highest);
        if end > below {
            bins.push(Bin { highest, count: end - below });
            below = end;
        }
    }
    bins
}
