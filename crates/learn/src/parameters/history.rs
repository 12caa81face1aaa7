//! The results that the surrogate learns from, each problem's on a scale of its own.

use whichalgo_core::random::seeded;
use whichalgo_core::stats::ranks::average_ranks;
use whichalgo_core::stats::summary::{magnitude, mean, quantile, sorted_known};

use crate::TrainingSet;
use crate::forest::sample;
use crate::near_ties::{NEGLIGIBLE, shared_ranks};

/// Beyond these, problems and their results are sampled. A problem costs the cube of its results.
const MOST_RESULTS_EACH: usize = 100;
const MOST_RESULTS: usize = 100_000;

/// What was tried on one problem.
pub(super) struct History {
    pub row: usize,
    pub algorithms: Vec<usize>,
    /// [`standardised`], so lower is better.
    pub costs: Vec<f64>,
}

/// Those of the problems on which the results differ.
pub(super) fn histories(training: &TrainingSet, seed: u64) -> Vec<History> {
    let mut random = seeded(seed, 0);
    let result_count = |row: usize| training.values.row(row).known().count();
    let rows: Vec<usize> = (0..training.problem_count()).filter(|&row| result_count(row) > 1).collect();
    let results: usize = rows.iter().map(|&row| result_count(row).min(MOST_RESULTS_EACH)).sum();
    let most_rows = MOST_RESULTS / (results / rows.len().max(1)).max(1);

    let mut histories = Vec::new();
    for row in sample(rows, most_rows, &mut random) {
        let values = training.values.row(row);
        let algorithms = values.known().map(|(algorithm, _)| algorithm).collect();
        let algorithms = sample(algorithms, MOST_RESULTS_EACH, &mut random);
        let costs: Vec<f64> = algorithms.iter().map(|&at| training.cost_sign() * values[at]).collect();
        let costs = standardised(&costs);
        if costs.iter().any(|&cost| cost != 0.0) {
            histories.push(History { row, algorithms, costs });
        }
    }
    histories
}

/// One problem's costs with mean 0 and variance 1, or all 0 where they tie.
///
/// They lie halfway between the costs and their ranks: one diverged trial does not flatten the rest, and a
/// near tie still counts for less than a clear win.
pub fn standardised(costs: &[f64]) -> Vec<f64> {
    let sorted = sorted_known(costs.iter().copied());
    let resolution = NEGLIGIBLE * quantile(&sorted, 0.75) - NEGLIGIBLE * quantile(&sorted, 0.25);
    let by_rank = z_scores(&shared_ranks(costs, &average_ranks(costs), |_| resolution.max(0.0)));
    if by_rank.iter().all(|&score| score == 0.0) {
        return by_rank;
    }
    let both: Vec<f64> = z_scores(costs).into_iter().zip(by_rank).map(|(cost, rank)| cost + rank).collect();
    z_scores(&both)
}

fn z_scores(values: &[f64]) -> Vec<f64> {
    let unit = magnitude(values.iter().copied());
    let centre = mean(values.iter().map(|value| value / unit));
    let centred = values.iter().map(|value| value / unit - centre);
    let deviation = mean(centred.clone().map(|value| value * value)).sqrt();
    centred.map(|value| if deviation > 1e-14 { value / deviation } else { 0.0 }).collect()
}
