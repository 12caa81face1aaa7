//! The totals of each split's training part, from which its baseline follows.
//!
//! Where splits are single problems or groups, summing each training part anew would be quadratic. They are
//! joined from partial sums instead. Nothing is subtracted, so not even a rounding error of a held-out problem
//! reaches its own baseline.

use rayon::prelude::*;
use whichalgo_core::parallel::Parallel;
use whichalgo_learn::{Totals, TrainingSet};

use super::splits::Split;

/// Splits are taken a block at a time, which bounds the totals and the scores in memory.
pub(super) fn splits_per_block(training: &TrainingSet) -> usize {
    const MOST_TOTALS: usize = 4_000_000;
    (MOST_TOTALS / training.algorithm_count().max(1)).clamp(16, 256)
}

pub(super) struct TrainingTotals<'a> {
    training: &'a TrainingSet,
    /// For each block, the total of all other blocks. Only where the splits partition the problems.
    outside_blocks: Option<Vec<Totals>>,
}

impl<'a> TrainingTotals<'a> {
    pub fn new(training: &'a TrainingSet, splits: &[Split], leaves_one_out: bool) -> Self {
        let outside_blocks = leaves_one_out.then(|| {
            let blocks: Vec<Totals> = splits
                .par_chunks(splits_per_block(training))
                .map(|block| held_out_totals(training, block))
                .collect();
            totals_of_the_others(training, &blocks, &Totals::of(training, []))
        });
        Self { training, outside_blocks }
    }

    /// One for each split of the block with this number.
    pub fn of_block(&self, number: usize, splits: &[Split]) -> Vec<Totals> {
        let training = self.training;
        let Some(outside_blocks) = &self.outside_blocks else {
            let total = |split: &Split| Totals::of(training, split.training_rows(training.problem_count()));
            return splits.iter().par_map(1, total);
        };
        let parts: Vec<Totals> = splits.chunks(1).map(|split| held_out_totals(training, split)).collect();
        totals_of_the_others(training, &parts, &outside_blocks[number])
    }
}

fn held_out_totals(training: &TrainingSet, splits: &[Split]) -> Totals {
    Totals::of(training, splits.iter().flat_map(|split| split.rows.iter().copied()))
}

/// For each part, the total of all the others and of `outside`.
fn totals_of_the_others(training: &TrainingSet, parts: &[Totals], outside: &Totals) -> Vec<Totals> {
    let mut totals = Vec::with_capacity(parts.len());
    let mut before = outside.clone();
    for part in parts {
        totals.push(before.clone());
        before.join(part);
    }
    let mut after = Totals::of(training, []);
    for (total, part) in totals.iter_mut().zip(parts).rev() {
        total.join(&after);
        after.join(part);
    }
    totals
}
