//! Least-squares regression trees on binned columns, alone and boosted.

use super::design::{BINS, DesignColumn};
use crate::metafeatures::landmark::Fold;

const FEWEST_ROWS_PER_LEAF: usize = 5;
/// Gains that differ by a smaller share are equal, so that the earlier column and bin win whatever the rounding.
const TOLERANCE: f64 = 1e-9;
/// The target has variance 1, so a smaller gain is only rounding.
const SMALLEST_GAIN: f64 = 1e-12;

/// How a model of trees is grown. One round at rate 1 is a single tree.
#[derive(Clone, Copy)]
pub(super) struct Boosting {
    pub rounds: usize,
    pub depth: usize,
    pub rate: f64,
}

pub(super) struct Fitted {
    /// For the test rows.
    pub predictions: Vec<f64>,
    /// By how much each column's splits lowered the sum of squares.
    pub gains: Vec<f64>,
}

#[derive(Clone, Copy)]
struct Split {
    column: usize,
    /// The highest bin of the first branch.
    threshold: u8,
    gain: f64,
}

impl Boosting {
    pub fn fit(self, columns: &[&DesignColumn], target: &[f64], fold: &Fold) -> Fitted {
        let mean = fold.train.iter().map(|&row| target[row]).sum::<f64>() / fold.train.len() as f64;
        let mut grower = Grower {
            columns,
            rate: self.rate,
            residuals: target.iter().map(|value| value - mean).collect(),
            predictions: vec![mean; target.len()],
            gains: vec![0.0; columns.len()],
        };
        for _ in 0..self.rounds {
            grower.grow(&fold.train, &fold.test, self.depth);
        }
        let predictions = fold.test.iter().map(|&row| grower.predictions[row]).collect();
        Fitted { predictions, gains: grower.gains }
    }
}

/// By how much one split of this column can lower the sum of squares on these rows.
pub(super) fn stump_gain(column: &DesignColumn, target: &[f64], rows: &[usize]) -> f64 {
    let values: Vec<f64> = rows.iter().map(|&row| target[row]).collect();
    best_split(&[column], rows, &values).map_or(0.0, |split| split.gain)
}

/// The test rows go down each tree as it grows, so no tree is kept.
struct Grower<'a> {
    columns: &'a [&'a DesignColumn],
    rate: f64,
    /// By row; only those of training rows are used.
    residuals: Vec<f64>,
    /// By row; only those of test rows are used.
    predictions: Vec<f64>,
    gains: Vec<f64>,
}

impl Grower<'_> {
    fn grow(&mut self, train: &[usize], test: &[usize], depth: usize) {
        let residuals: Vec<f64> = train.iter().map(|&row| self.residuals[row]).collect();
        let split = if depth > 0 { best_split(self.columns, train, &residuals) } else { None };
        let Some(split) = split else {
            let step = self.rate * residuals.iter().sum::<f64>() / train.len() as f64;
            train.iter().for_each(|&row| self.residuals[row] -= step);
            test.iter().for_each(|&row| self.predictions[row] += step);
            return;
        };
        self.gains[split.column] += split.gain;
        let bins = &self.columns[split.column].bins;
        let is_low = |row: &usize| bins[*row] <= split.threshold;
        let (low_train, high_train): (Vec<usize>, Vec<usize>) = train.iter().copied().partition(is_low);
        let (low_test, high_test): (Vec<usize>, Vec<usize>) = test.iter().copied().partition(is_low);
        self.grow(&low_train, &low_test, depth - 1);
        self.grow(&high_train, &high_test, depth - 1);
    }
}

/// The sum of some rows' values, and their number.
#[derive(Clone, Copy, Default)]
struct Total {
    sum: f64,
    count: f64,
}

/// `values` has one value for each of `rows`.
fn best_split(columns: &[&DesignColumn], rows: &[usize], values: &[f64]) -> Option<Split> {
    if rows.len() < 2 * FEWEST_ROWS_PER_LEAF {
        return None;
    }
    let whole = Total { sum: values.iter().sum(), count: rows.len() as f64 };
    let mut best: Option<Split> = None;
    for (column, DesignColumn { bins, .. }) in columns.iter().enumerate() {
        let mut histogram = [Total::default(); BINS];
        for (&row, value) in rows.iter().zip(values) {
            let total = &mut histogram[bins[row] as usize % BINS];
            total.sum += value;
            total.count += 1.0;
        }
        let to_beat = best.map_or(SMALLEST_GAIN, |best| best.gain * (1.0 + TOLERANCE));
        best = best_threshold(column, &histogram, whole, to_beat).or(best);
    }
    best
}

fn best_threshold(column: usize, histogram: &[Total; BINS], whole: Total, mut to_beat: f64) -> Option<Split> {
    let mut best = None;
    let mut low = Total::default();
    let mut previous = 0;
    let mean = whole.sum / whole.count;
    for (bin, total) in histogram.iter().enumerate().filter(|(_, total)| total.count > 0.0) {
        let high_count = whole.count - low.count;
        if low.count.min(high_count) >= FEWEST_ROWS_PER_LEAF as f64 {
            let excess = low.sum - mean * low.count;
            let gain = excess * excess * whole.count / (low.count * high_count);
            if gain > to_beat {
                to_beat = gain * (1.0 + TOLERANCE);
                // Bins that no training row has go to the nearer side.
                best = Some(Split { column, threshold: usize::midpoint(previous, bin) as u8, gain });
            }
        }
        low.sum += total.sum;
        low.count += total.count;
        previous = bin;
    }
    best
}
