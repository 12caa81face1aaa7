//! Algorithms that ran only on the easy problems.
//!
//! Comparing within problems takes their difficulty out, but not a lead that holds only while they are easy, as
//! insertion sort's does. Such runs are seldom missing by chance, so they count as failures.

use whichalgo_core::objective::FailureScore;
use whichalgo_core::stats::friedman::holm;
use whichalgo_core::stats::normality::normal_tail;
use whichalgo_core::stats::ranks::average_ranks;

use super::effects::Effects;
use super::results::{Cell, CostScale, Results, Row, Source};
use crate::targets::Goal;

/// A problem that it skipped must be harder than one that it ran on in this share of all such pairs.
const MOSTLY: f64 = 0.8;
const LEVEL: f64 = 0.05;

/// Gives each algorithm that kept to easy problems a failure on the others, and returns those algorithms.
pub(super) fn fail_on_skipped_problems(results: &mut Results, goal: &Goal) -> Vec<usize> {
    let algorithms = kept_to_easy_problems(results, goal);
    for row in &mut results.rows {
        let absent: Vec<usize> = algorithms.iter().copied().filter(|&at| row.cell(at).is_none()).collect();
        if !absent.is_empty() {
            add_failures(row, &absent, goal);
        }
    }
    algorithms
}

fn kept_to_easy_problems(results: &Results, goal: &Goal) -> Vec<usize> {
    if results.rows.iter().all(|row| row.cells.len() == results.algorithms.len()) {
        return Vec::new();
    }
    let scale = CostScale::new(results, goal);
    let costs =
        results.numbers(|cell| if cell.source == Source::Given { f64::NAN } else { scale.cost(cell) });
    // Rounded, so that problems which differ only by the fit's errors tie.
    let difficulties = Effects::fit(&costs).of_problems.into_iter().map(|effect| (effect * 1e6).round());
    let ranks = average_ranks(&Vec::from_iter(difficulties));
    let problems = ranks.iter().filter(|rank| !rank.is_nan()).count() as f64;
    let own_ranks = costs.map(|row, _, _| ranks[row]).by_column();
    let tests: Vec<RankSum> = own_ranks.iter().map(|own| RankSum::new(own, problems)).collect();
    let p_values = holm(&Vec::from_iter(tests.iter().map(|test| test.p_value)));
    (0..tests.len()).filter(|&at| p_values[at] < LEVEL && tests[at].share_harder >= MOSTLY).collect()
}

/// Mann and Whitney's one-sided test of whether the other problems are harder. NaN where either side has none.
struct RankSum {
    share_harder: f64,
    p_value: f64,
}

impl RankSum {
    fn new(own_ranks: &[f64], problems: f64) -> Self {
        let own = own_ranks.len() as f64;
        let pairs = own * (problems - own);
        let easier = own_ranks.iter().sum::<f64>() - own * (own + 1.0) / 2.0;
        let z = (pairs / 2.0 - easier) / (pairs * (problems + 1.0) / 12.0).sqrt();
        Self { share_harder: 1.0 - easier / pairs, p_value: if z.is_nan() { z } else { normal_tail(z) } }
    }
}

fn add_failures(row: &mut Row, algorithms: &[usize], goal: &Goal) {
    let sign = goal.cost_sign();
    let value = match (goal.failure_score, row.cutoff) {
        (FailureScore::Value(score), _) => score,
        (FailureScore::Par10, Some(cutoff)) => 10.0 * cutoff,
        _ => sign * row.cells.iter().map(|cell| sign * cell.value).fold(f64::NAN, f64::max),
    };
    let failure =
        |&algorithm| Cell { algorithm, rank: 0.0, value, seconds: f64::NAN, source: Source::Skipped };
    row.cells.extend(algorithms.iter().map(failure));
    row.cells.sort_by_key(|cell| cell.algorithm);
    row.cells.iter_mut().filter(|cell| cell.is_failure()).for_each(|cell| cell.rank = f64::INFINITY);
    row.rank_again();
}
