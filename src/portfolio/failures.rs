//! What a failed run counts as in a portfolio.

use whichalgo_core::objective::FailureScore;
use whichalgo_learn::sparse::Sparse;

use crate::snapshot::ProblemSet;
use crate::targets::Goal;

/// The problems' values, and what a failure scores on each.
pub(super) struct PenalizedValues {
    pub values: Sparse<f64>,
    /// By row; nothing where a failure counts as the problem's worst result.
    pub failure_scores: Vec<Option<f64>>,
    /// The longest stored runtime, where it stands in for a cutoff that failed runs lack.
    pub assumed_cutoff: Option<f64>,
}

impl PenalizedValues {
    /// Under PAR10, a failure without a cutoff is stored as its problem's worst result. The one solver that
    /// finishes a problem would then gain nothing by it.
    pub fn new(problems: &ProblemSet, goal: &Goal) -> Self {
        let is_plain = goal.time_weight == 0.0 && !goal.is_relative();
        let is_par10 = is_plain && matches!(goal.failure_score, FailureScore::Par10);
        let assumed_cutoff =
            assumed_cutoff(problems).filter(|_| is_par10 && goal.metric.is_none() && !goal.maximize);
        let failure_score = |cutoff: Option<f64>| match goal.failure_score {
            FailureScore::Value(score) if is_plain => Some(score),
            _ if is_par10 => cutoff.or(assumed_cutoff).map(|cutoff| (10.0 * cutoff).min(f64::MAX)),
            _ => None,
        };
        let failure_scores: Vec<Option<f64>> =
            problems.problems.iter().map(|problem| failure_score(problem.cutoff)).collect();

        let stored = &problems.training.values;
        let worst: Vec<f64> =
            stored.rows().map(|row| row.cells().iter().copied().fold(f64::NAN, f64::max)).collect();
        let penalized = |row: usize, algorithm: usize, value: f64| {
            let share = f64::from(problems.failures.row(row)[algorithm]);
            let is_assumed = assumed_cutoff.is_some() && problems.problems[row].cutoff.is_none();
            match failure_scores[row].filter(|_| is_assumed) {
                Some(score) if share == 1.0 => score,
                Some(score) if share > 0.0 => value + share * (score - worst[row]),
                _ => value,
            }
        };
        Self { values: stored.map(penalized), failure_scores, assumed_cutoff }
    }
}

fn assumed_cutoff(problems: &ProblemSet) -> Option<f64> {
    let mut rows = problems.failures.rows().zip(&problems.problems);
    let is_needed = rows
        .any(|(shares, problem)| problem.cutoff.is_none() && shares.cells().iter().any(|&share| share > 0.0));
    let longest = problems.training.runtimes.cells().iter().copied().fold(0.0, f64::max);
    (is_needed && longest > 0.0).then_some(longest)
}
