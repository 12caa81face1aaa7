//! The tree engine behind `art`, `pairwise`, `auto` and `next`.

mod bins;
mod grow;
mod median;
#[cfg(test)]
mod tests;
mod tree;
mod weights;

use rand::RngExt;
use whichalgo_core::random::Random;

pub use bins::Bins;
pub use grow::{Cut, Grown, Shape, TreeSpec};
pub use tree::{Leaves, Tree};
pub use weights::{ForestSpec, GrownForest, MOST_ROWS, MOST_TARGETS, WeightForest, Weights, pooled};

/// `count` draws from `rows`, with replacement.
pub(crate) fn bootstrap(rows: &[u32], count: usize, random: &mut Random) -> Vec<u32> {
    let mut drawn: Vec<u32> =
        (0..count).map(|_| rows[random.random_range(0..rows.len() as u32) as usize]).collect();
    // In order, the rows' codes and targets are read front to back.
    drawn.sort_unstable();
    drawn
}

/// At most `count` of `rows`, drawn without replacement, in order.
pub fn sample<T: Ord>(mut rows: Vec<T>, count: usize, random: &mut Random) -> Vec<T> {
    if rows.len() > count {
        for drawn in 0..count {
            let choice = random.random_range(drawn as u32..rows.len() as u32);
            rows.swap(drawn, choice as usize);
        }
        rows.truncate(count);
        rows.sort_unstable();
    }
    rows
}

/// Adds one tree's gains to those of its forest.
pub(crate) fn add_gains(totals: &mut [f64], gains: &[f64]) {
    totals.iter_mut().zip(gains).for_each(|(total, gain)| *total += gain);
}
