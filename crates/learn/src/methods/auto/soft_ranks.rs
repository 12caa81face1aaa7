//! The ranks that `auto` learns from, in which a negligible difference of values is a tie.

use foldhash::HashMap;
use whichalgo_core::control::Control;
use whichalgo_core::error::Result;
use whichalgo_core::matrix::Matrix;
use whichalgo_core::parallel::Parallel;
use whichalgo_core::stats::summary::{Mean, mean, quantile, sorted_known};

use super::residuals::{Costs, Coverage, standardised};
use crate::TrainingSet;
use crate::forest::ForestSpec;
use crate::near_ties::{NEGLIGIBLE, shared_ranks};
use crate::sparse::Sparse;

const TREES: usize = 10;

/// What a difference of costs is negligible beside.
pub(super) enum Yardstick {
    /// The costs themselves. Half a runtime matters, however long other runs take.
    Ratio,
    /// The same for costs that are logarithms.
    LogRatio,
    /// By row, how far algorithms usually fall behind on similar problems. A problem's own costs would not do: where
    /// all algorithms tie, any change is large beside them.
    UsualRegret(Vec<f64>),
}

impl Yardstick {
    pub fn new(
        training: &TrainingSet,
        costs: &Costs,
        codes: &Matrix<u16>,
        seed: u64,
        control: &Control,
    ) -> Result<Self> {
        if training.by_slowdown {
            return Ok(Self::LogRatio);
        }
        if training.are_runtimes() {
            return Ok(Self::Ratio);
        }
        let rows = costs.cells.row_count();
        if codes.row_count() == 0 {
            return Ok(Self::UsualRegret(vec![usual_regret(costs, &Vec::from_iter(0..rows as u32)); rows]));
        }
        let spec = ForestSpec {
            codes,
            targets: &standardised(&costs.cells).centred(),
            groups: &Vec::from_iter(0..rows as u32),
            trees: TREES,
            column_share: 0.2,
            leaf_rows: (rows / 10).clamp(4, 32),
            seed,
        };
        let forest = spec.grow(&control.quiet().stage("", TREES))?.forest;
        Ok(Self::UsualRegret(forest.leaf_averages(codes, |leaf| usual_regret(costs, leaf))))
    }

    fn resolution(&self, row: usize, cost: f64) -> f64 {
        match self {
            Self::Ratio => NEGLIGIBLE * cost.abs(),
            Self::LogRatio => NEGLIGIBLE,
            Self::UsualRegret(regrets) => NEGLIGIBLE * regrets[row],
        }
    }

    /// `ranks` and `costs` have the same cells.
    pub fn shared_ranks(&self, costs: &Sparse<f64>, ranks: &Sparse<f64>) -> Sparse<f64> {
        let share = |row: usize| {
            shared_ranks(costs.row(row).cells(), ranks.row(row).cells(), |cost| self.resolution(row, cost))
        };
        let by_row: Vec<Vec<f64>> = (0..costs.row_count()).par_map(1, share);
        let mut shared = Sparse::new(costs.column_count());
        for (cells, ranks) in costs.rows().zip(by_row) {
            shared.push_entries(cells.entries().map(|(algorithm, _)| algorithm).zip(ranks));
        }
        shared
    }

    /// Each cost's place among all costs, from 1 to the number of algorithms.
    pub fn places(&self, costs: &Sparse<f64>) -> Sparse<f64> {
        let sorted = sorted_known(costs.cells().iter().copied());
        let span = (costs.column_count() - 1) as f64;
        let place = |cost: f64, resolution: f64| {
            let below = sorted.partition_point(|other| cost - other > resolution);
            let through = sorted.partition_point(|other| other - cost <= resolution);
            1.0 + span * (below + through) as f64 / (2 * sorted.len()) as f64
        };
        costs.map(|row, _, cost| if cost.is_nan() { cost } else { place(cost, self.resolution(row, cost)) })
    }
}

/// Whether the values are runtimes, and some of them penalties above the time that the run took.
pub(super) fn has_timeouts(training: &TrainingSet) -> bool {
    let mut runs = training.values.cells().iter().zip(training.runtimes.cells());
    !training.by_slowdown && training.are_runtimes() && runs.any(|(value, seconds)| value > seconds)
}

/// The mean regret on these rows of the algorithm that is a quarter of the way from the runner-up to the last.
///
/// The best may have none, and that of the worst may dwarf the differences that matter.
fn usual_regret(costs: &Costs, rows: &[u32]) -> f64 {
    let rows = || rows.iter().map(|&row| costs.cells.row(row as usize));
    if costs.coverage == Coverage::EveryRun {
        let all = || rows().flat_map(|row| row.cells().iter().copied());
        let lowest = all().fold(f64::NAN, f64::min);
        return mean(all().map(|cost| cost - lowest)).max(0.0);
    }
    let mut regrets = HashMap::<usize, Mean>::default();
    for row in rows() {
        let lowest = row.cells().iter().copied().fold(f64::NAN, f64::min);
        for (algorithm, cost) in row.known() {
            regrets.entry(algorithm).or_default().add(cost - lowest);
        }
    }
    let sorted = sorted_known(regrets.values().map(Mean::get));
    quantile(sorted.get(1..).unwrap_or_default(), 0.25).max(0.0)
}
