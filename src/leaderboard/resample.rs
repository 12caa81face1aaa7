//! Intervals from the bootstrap over groups of problems.
//!
//! A resample moves each figure by the sum of its groups' influences, so nothing is fitted a thousand times. On a
//! complete table that is exact for a mean, and otherwise it is right to the first order.

use std::collections::BTreeMap;

use nalgebra::{DMatrix, DVector};
use rand::RngExt;
use rand::seq::SliceRandom;
use whichalgo_core::parallel::Parallel;
use whichalgo_core::random::seeded;
use whichalgo_core::stats::jackknife::{Estimate, are_enough, effective_groups};
use whichalgo_core::stats::summary::{quantile, sorted_known};
use whichalgo_learn::sparse::Sparse;

use super::results::Results;
use crate::Interval;

const RESAMPLES: u64 = 1000;
/// More groups are dealt at random into this many bundles, which are as independent as they are.
const MOST_UNITS: usize = 1000;
/// The normal distribution's quantile for 95%.
const NORMAL_MARGIN: f64 = 1.959_963_984_540_054;
/// A smaller deviation is a rounding error of the fit.
const NEGLIGIBLE: f64 = 1e-8;

/// By row, a number from 0 for its group. Where all share one group, the question is about that group, and each
/// problem counts by itself.
pub(super) fn group_numbers(results: &Results) -> Vec<usize> {
    let mut numbers = BTreeMap::new();
    let mut groups = Vec::new();
    for row in &results.rows {
        let next = numbers.len();
        groups.push(*numbers.entry(&row.group).or_insert(next));
    }
    if numbers.len() == 1 { (0..groups.len()).collect() } else { groups }
}

/// One figure of every algorithm.
pub(super) struct Figure {
    pub values: DVector<f64>,
    /// How far each algorithm's value moves when a unit is drawn once more. A column is a unit.
    pub influences: DMatrix<f64>,
}

/// The units that are drawn, and how often each resample has each.
pub(super) struct Resamples {
    /// By row.
    pub units: Vec<usize>,
    /// Each unit's share of the problems.
    pub shares: DVector<f64>,
    /// For each resample, how much more or less each unit weighs than in the data.
    changes: Vec<DVector<f64>>,
}

impl Resamples {
    pub fn new(groups: &[usize], seed: u64) -> Self {
        let group_count = groups.iter().max().map_or(0, |last| last + 1);
        let mut bundles: Vec<usize> = (0..group_count).map(|group| group % MOST_UNITS).collect();
        bundles.shuffle(&mut seeded(seed, 0));
        let units: Vec<usize> = groups.iter().map(|&group| bundles[group]).collect();
        let mut shares = DVector::zeros(group_count.min(MOST_UNITS));
        units.iter().for_each(|&unit| shares[unit] += 1.0 / groups.len() as f64);
        let count = if are_enough(shares.len() as f64) { RESAMPLES } else { 0 };
        let changes = (0..count).par_map(50, |resample| draw(&shares, seed, resample + 1));
        Self { units, shares, changes }
    }

    /// Zeros, to sum the influences on this many values in.
    pub fn no_influences(&self, values: usize) -> DMatrix<f64> {
        DMatrix::zeros(values, self.shares.len())
    }

    /// By column of a table, the effective number of groups in which it has cells.
    pub fn groups_with_cells(&self, table: &Sparse<f64>) -> Vec<f64> {
        let mut sizes = vec![vec![0.0; self.shares.len()]; table.column_count()];
        for (row, &unit) in table.rows().zip(&self.units) {
            row.entries().for_each(|(column, _)| sizes[column][unit] += 1.0);
        }
        sizes.into_iter().map(effective_groups).collect()
    }

    /// The 95% percentile intervals. An algorithm in too few `groups` gets NaN for its ends.
    pub fn intervals(&self, figure: &Figure, groups: &[f64]) -> Vec<Interval> {
        let deviations = self.changes.iter().par_map(16, |change| &figure.influences * change);
        let interval = |algorithm: usize| {
            let own = sorted_known(deviations.iter().map(|all| all[algorithm]));
            let value = figure.values[algorithm];
            let widening = widening(groups[algorithm]);
            let [low, high] =
                [0.025, 0.975].map(|share| value + widening * without_noise(quantile(&own, share)));
            Interval { value, low, high }
        };
        (0..groups.len()).par_map(16, interval)
    }
}

fn draw(shares: &DVector<f64>, seed: u64, resample: u64) -> DVector<f64> {
    let mut random = seeded(seed, resample);
    let mut counts = vec![0.0; shares.len()];
    for _ in 0..shares.len() {
        counts[random.random_range(0..shares.len() as u32) as usize] += 1.0;
    }
    let size: f64 = counts.iter().zip(shares.as_slice()).map(|(count, share)| count * share).sum();
    DVector::from_vec(counts.into_iter().map(|count| count / size - 1.0).collect())
}

/// Percentile intervals of few groups are too narrow, as the normal interval is beside Student's.
fn widening(groups: f64) -> f64 {
    let student_margin = Estimate { value: 0.0, standard_error: 1.0, groups }.margin();
    if are_enough(groups) {
        student_margin / NORMAL_MARGIN * (groups / (groups - 1.0)).sqrt()
    } else {
        f64::NAN
    }
}

fn without_noise(deviation: f64) -> f64 {
    if deviation.abs() < NEGLIGIBLE { 0.0 } else { deviation }
}
