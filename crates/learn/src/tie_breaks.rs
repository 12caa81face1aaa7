//! Finds differences of values that only break ties, such as a tiny price taken from scores of 0 and 1.
//!
//! The published methods count wins, and would count these like any other. Values that merely come close now and
//! then are left alone, so on ordinary results those methods are as published.

use whichalgo_core::stats::summary::{mean, sorted_known};

use crate::TrainingSet;
use crate::near_ties::shared_ranks;
use crate::ranges::bounds;
use crate::sparse::SparseRow;

/// A share of a problem's range of values. It lies below what the papers' smallest time weight, 0.001, adds.
const NEGLIGIBLE: f64 = 1e-4;
/// Tie-breaks stand apart from real differences: few gaps lie between the negligible and this many times that.
const CLEARANCE: f64 = 30.0;
/// Tie-breaks outnumber those few by more than this.
const MAJORITY: usize = 10;
/// What a broken tie counts for beside a win, so that it still decides where nothing else does.
const WEIGHT: f64 = 0.01;

pub(crate) struct TieBreaks {
    /// The largest difference that is one.
    resolution: f64,
    /// The values among which real differences were seen. Beyond them, a problem has a scale of its own.
    range: [f64; 2],
}

impl TieBreaks {
    /// From each problem's values. Nothing where they show no tie-breaks.
    fn find<'a>(problems: impl Iterator<Item = SparseRow<'a, f64>> + Clone) -> Option<Self> {
        let ranges = problems.clone().map(|values| bounds(values.cells().iter().copied()));
        let negligible_in = |[low, high]: [f64; 2]| NEGLIGIBLE * high - NEGLIGIBLE * low;
        let resolution = mean(ranges.clone().map(negligible_in));
        let [low, high] = bounds(ranges.filter(|&range| negligible_in(range) >= resolution / 2.0).flatten());
        let found = Self { resolution, range: [low - resolution, high + resolution] };

        let mut tie_breaks = 0;
        let mut small_gaps = 0;
        for values in problems {
            for pair in sorted_known(values.cells().iter().copied()).windows(2) {
                if found.is_one(pair[0], pair[1]) {
                    tie_breaks += 1;
                } else if pair[0] < pair[1] && pair[1] - pair[0] <= CLEARANCE * resolution {
                    small_gaps += 1;
                }
            }
        }
        (tie_breaks > MAJORITY * small_gaps).then_some(found)
    }

    /// Among these rows. Runtimes have none: half of one matters, however long other runs take.
    pub fn of(training: &TrainingSet, rows: &[usize]) -> Option<Self> {
        if training.are_runtimes() {
            return None;
        }
        Self::find(rows.iter().map(|&row| training.values.row(row)))
    }

    /// Whether two values differ, but only by a tie-break.
    pub fn is_one(&self, first: f64, second: f64) -> bool {
        first != second && (first - second).abs() <= self.resolution_at(first)
    }

    /// One problem's ranks, with its ties all but restored.
    pub fn ranks(&self, values: SparseRow<'_, f64>, ranks: SparseRow<'_, f64>) -> Vec<(usize, f64)> {
        let values = without_failures(values.cells(), ranks.cells());
        let shared = shared_ranks(&values, ranks.cells(), |value| self.resolution_at(value));
        let soften =
            |((algorithm, own), shared): ((usize, f64), f64)| (algorithm, shared + WEIGHT * (own - shared));
        ranks.entries().zip(shared).map(soften).collect()
    }

    fn resolution_at(&self, value: f64) -> f64 {
        if (self.range[0]..=self.range[1]).contains(&value) { self.resolution } else { 0.0 }
    }
}

/// A failure may have the value of a success, and yet ranks behind it. As NaN, it ties with nothing.
fn without_failures(values: &[f64], ranks: &[f64]) -> Vec<f64> {
    let mut order = Vec::from_iter(0..values.len());
    order.sort_by(|&a, &b| ranks[a].total_cmp(&ranks[b]));
    let mut kept = values.to_vec();
    for equal in order.chunk_by(|&a, &b| values[a] == values[b]) {
        for &cell in equal.iter().filter(|&&cell| ranks[cell] > ranks[equal[0]]) {
            kept[cell] = f64::NAN;
        }
    }
    kept
}
