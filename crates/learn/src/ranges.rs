//! Expected values from weighted problems, and ranges that hold the truth four times in five.
//!
//! The percentiles of similar problems promise too much or too little, as those are more or less alike than a new
//! problem is to them. So held-out problems say how far a range must reach (conformal prediction).

use whichalgo_core::stats::summary::{mean, quantile, sorted_known};

use super::forest::Weights;
use crate::Estimate;
use crate::sparse::{Sparse, SparseRow};

const COVERAGE: f64 = 0.8;
/// A range is read from about this many values per algorithm.
const DRAWS: f64 = 48.0;
const MOST_DRAWS: usize = 512;
/// With fewer held-out values, a range spans its whole sample.
const FEWEST_REACHES: usize = 5;
const LONGEST_REACH: f64 = 3.0;
const ROUNDS_WITH_GAPS: usize = 10;

/// Values that one algorithm may reach.
///
/// A range has a *reach*. Up to 1, that is the central share of the sample that it holds. Beyond 1, it goes past
/// both ends by the excess times the sample's width.
pub(super) struct Sample(Vec<f64>);

impl Sample {
    pub fn new(values: Vec<f64>) -> Self {
        Self(sorted_known(values))
    }

    /// Each algorithm's values on problems drawn at even steps of their cumulated weight.
    pub fn draw_each(values: &Sparse<f64>, weights: &Weights) -> Vec<Self> {
        let draws = ((DRAWS * values.sparsity()) as usize).min(MOST_DRAWS);
        let draws_per_algorithm = (draws as f64 / values.sparsity()) as usize;
        let mut drawn: Vec<Vec<f64>> =
            (0..values.column_count()).map(|_| Vec::with_capacity(draws_per_algorithm)).collect();
        let mut due = 0.5;
        for &(row, weight) in weights {
            due += weight * draws as f32;
            while due >= 1.0 {
                due -= 1.0;
                for (algorithm, value) in values.row(row as usize).known() {
                    drawn[algorithm].push(value);
                }
            }
        }
        drawn.into_iter().map(Self::new).collect()
    }

    pub fn count(&self) -> usize {
        self.0.len()
    }

    pub fn mean(&self) -> f64 {
        mean(self.0.iter().copied())
    }

    pub fn median(&self) -> f64 {
        quantile(&self.0, 0.5)
    }

    /// The low end and the high end; NaN for an empty sample.
    pub fn range(&self, reach: f64) -> [f64; 2] {
        let tail = (1.0 - reach.min(1.0)) / 2.0;
        let low = quantile(&self.0, tail);
        let high = quantile(&self.0, 1.0 - tail);
        let margin = if reach > 1.0 { (reach - 1.0) * (high - low) } else { 0.0 };
        [low - margin, high + margin]
    }

    /// The least reach that holds `truth`, for a range that always holds `centre`. The sample is not empty.
    pub fn reach_to(&self, truth: f64, centre: f64) -> f64 {
        let sorted = &self.0;
        let last = sorted.len() - 1;
        let median = self.median();
        if median.min(centre) <= truth && truth <= median.max(centre) {
            return 0.0;
        }
        let beyond = (sorted[0] - truth).max(truth - sorted[last]);
        if beyond > 0.0 {
            return (1.0 + beyond / (sorted[last] - sorted[0])).min(LONGEST_REACH);
        }
        let above = if truth > median {
            sorted.partition_point(|&value| value < truth)
        } else {
            sorted.partition_point(|&value| value <= truth)
        };
        let fraction = (truth - sorted[above - 1]) / (sorted[above] - sorted[above - 1]);
        let position = (above - 1) as f64 + fraction;
        // The margin is for rounding, which would else leave out a value that many problems share.
        (2.0 * position / last as f64 - 1.0).abs() + 1e-9
    }
}

/// The reach that serves this share of new values, given those that held-out values needed.
pub(super) fn calibrated_reach(needed: Vec<f64>, coverage: f64) -> f64 {
    let sorted = sorted_known(needed);
    if sorted.len() < FEWEST_REACHES {
        return 1.0;
    }
    let place = (coverage * (sorted.len() + 1) as f64).ceil() as usize;
    sorted[place.min(sorted.len()) - 1]
}

/// The range for one more value like these few.
///
/// It falls between the least and the greatest of n with a chance of (n - 1) / (n + 1). Below nine values that is too
/// little, and the range is widened about as Student's prediction interval is.
pub fn prediction_range(values: Vec<f64>) -> [f64; 2] {
    let sample = Sample::new(values);
    let count = sample.count().max(2) as f64;
    let central_share = COVERAGE * (count + 1.0) / (count - 1.0);
    sample.range(central_share)
}

/// By algorithm, from the values on some problems, for a method that expects none of its own.
pub fn estimates_from<'a>(
    problems: impl ExactSizeIterator<Item = SparseRow<'a, f64>>,
    algorithms: usize,
) -> Vec<Estimate> {
    // A power of two changes no digit, and no sum overflows.
    let weight = 1.0 / problems.len().next_power_of_two() as f64;
    let rows: Vec<_> = problems.map(|values| (values, weight)).collect();
    let limits = natural_limits(bounds(rows.iter().flat_map(|(values, _)| values.cells().iter().copied())));
    let estimate = |(algorithm, mean): (usize, f64)| {
        let range = prediction_range(rows.iter().map(|(values, _)| values[algorithm]).collect());
        let [low, high] = range.map(|end| within(limits, end));
        Estimate { mean, low: low.min(mean), high: high.max(mean) }
    };
    means_on_common_ground(&rows, algorithms).into_iter().enumerate().map(estimate).collect()
}

/// What a range keeps within: a runtime is not negative, and a share is not above 1.
fn natural_limits([lowest, highest]: [f64; 2]) -> [f64; 2] {
    match (lowest >= 0.0, highest <= 1.0) {
        (true, true) => [0.0, 1.0],
        (true, false) => [0.0, f64::MAX],
        (false, _) => [f64::MIN, f64::MAX],
    }
}

/// Each algorithm's weighted mean as if all had run on the same problems; NaN for one that ran on none.
///
/// Where runs are missing, `value = difficulty + effect` is fitted by turns, so that running only on easy
/// problems gains nothing.
pub fn means_on_common_ground(rows: &[(SparseRow<'_, f64>, f64)], algorithms: usize) -> Vec<f64> {
    let mut means = weighted_means(rows, algorithms, |_| 0.0);
    let ran = means.iter().filter(|mean| !mean.is_nan()).count();
    if rows.iter().all(|(values, _)| [0, ran].contains(&values.known().count())) {
        return means;
    }
    for _ in 0..ROUNDS_WITH_GAPS {
        let difficulty = |(values, _): &(SparseRow<'_, f64>, f64)| {
            mean(values.known().map(|(algorithm, value)| value / 2.0 - means[algorithm] / 2.0))
        };
        let halves: Vec<f64> = rows.iter().map(difficulty).collect();
        let known = || halves.iter().zip(rows).filter(|(half, _)| !half.is_nan());
        let total_weight: f64 = known().map(|(_, (_, weight))| weight).sum();
        let usual: f64 = known().map(|(half, (_, weight))| half * (weight / total_weight)).sum();
        means = weighted_means(rows, algorithms, |row| 2.0 * (halves[row] - usual));
    }
    let bounds = bounds(rows.iter().flat_map(|(values, _)| values.cells().iter().copied()));
    means.into_iter().map(|mean| within(bounds, mean)).collect()
}

fn weighted_means(
    rows: &[(SparseRow<'_, f64>, f64)],
    algorithms: usize,
    difficulty: impl Fn(usize) -> f64,
) -> Vec<f64> {
    let mut sums = vec![0.0; algorithms];
    let mut weights = vec![0.0; algorithms];
    for (row, (values, weight)) in rows.iter().enumerate() {
        let difficulty = difficulty(row);
        for (algorithm, value) in values.known() {
            sums[algorithm] += weight * (value - difficulty);
            weights[algorithm] += weight;
        }
    }
    sums.into_iter().zip(weights).map(|(sum, weight)| sum / weight).collect()
}

/// The least and the greatest of the known values.
pub fn bounds(values: impl IntoIterator<Item = f64>) -> [f64; 2] {
    values.into_iter().fold([f64::NAN; 2], |[low, high], value| [low.min(value), high.max(value)])
}

/// NaN stays NaN.
pub fn within([low, high]: [f64; 2], value: f64) -> f64 {
    if value.is_nan() { value } else { value.max(low).min(high) }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_reach_to_a_value_is_that_of_the_range_that_ends_there() {
        let sample = Sample::new(vec![0.0, 1.0, 2.0, 4.0, 8.0]);
        for (truth, reach) in [(6.0, 0.75), (0.5, 0.75), (2.0, 0.0), (10.0, 1.25), (-2.0, 1.25)] {
            assert!((sample.reach_to(truth, 2.0) - reach).abs() < 1e-6);
            assert!(sample.range(reach).contains(&truth));
        }
    }

    #[test]
    fn running_only_on_the_easy_problem_does_not_lower_a_mean() {
        let rows = [(SparseRow::dense(&[1.0, 2.0]), 0.5), (SparseRow::dense(&[101.0, f64::NAN]), 0.5)];
        let means = means_on_common_ground(&rows, 2);
        assert!((means[0] - 51.0).abs() < 0.01 && (means[1] - 52.0).abs() < 0.1, "{means:?}");
    }
}
