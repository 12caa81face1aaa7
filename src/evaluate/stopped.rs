//! What a pick is charged where its run was stopped.
//!
//! The runs that get stopped are the slow ones, so leaving them out would flatter a method. Each counts as the mean
//! of that algorithm's longer runs, which is the Kaplan-Meier estimate. Only scoring sees these values.

use whichalgo_learn::sparse::Sparse;

use super::charges::timeout_value;
use super::sums::Achieved;
use crate::snapshot::ProblemSet;
use crate::targets::Goal;

/// A problem set's values and shares of failed runs, with estimates for the stopped runs.
pub(super) struct CompletedOutcomes {
    pub values: Sparse<f64>,
    pub failures: Sparse<f32>,
}

/// One algorithm on one problem.
struct TimedRun {
    row: usize,
    /// For a stopped run, a lower bound.
    seconds: f64,
    /// Nothing for a stopped run.
    outcome: Option<Achieved>,
}

impl CompletedOutcomes {
    /// Nothing where no run was stopped, or the values are not plain runtimes.
    pub fn new(problems: &ProblemSet, goal: &Goal) -> Option<Self> {
        let training = &problems.training;
        if training.stopped.cells().is_empty() || goal.is_relative() || goal.maximize {
            return None;
        }
        let mut by_row = vec![Vec::new(); training.problem_count()];
        for (algorithm, cells) in cells_by_algorithm(problems).into_iter().enumerate() {
            complete(cells, problems, goal, |row, outcome| by_row[row].push((algorithm, outcome)));
        }
        let width = training.algorithm_count();
        let mut completed = Self { values: Sparse::new(width), failures: Sparse::new(width) };
        for outcomes in by_row {
            completed.values.push_entries(outcomes.iter().map(|&(algorithm, own)| (algorithm, own.value)));
            completed
                .failures
                .push_entries(outcomes.iter().map(|&(algorithm, own)| (algorithm, own.failed as f32)));
        }
        Some(completed)
    }
}

fn cells_by_algorithm(problems: &ProblemSet) -> Vec<Vec<TimedRun>> {
    let training = &problems.training;
    let mut cells: Vec<Vec<TimedRun>> = (0..training.algorithm_count()).map(|_| Vec::new()).collect();
    for row in 0..training.problem_count() {
        for (algorithm, value) in training.values.row(row).known() {
            let failed = f64::from(problems.failures.row(row)[algorithm]);
            cells[algorithm].push(TimedRun {
                row,
                seconds: value,
                outcome: Some(Achieved { value, failed }),
            });
        }
        for (algorithm, seconds) in training.stopped.row(row).entries() {
            cells[algorithm].push(TimedRun { row, seconds, outcome: None });
        }
    }
    cells
}

/// Gives `visit` each row's outcome. It goes from the longest down, so that an estimate also stands in for shorter
/// stopped runs. A run that was stopped later than any other ended counts as a timeout, where there is a cutoff.
fn complete(
    mut cells: Vec<TimedRun>,
    problems: &ProblemSet,
    goal: &Goal,
    mut visit: impl FnMut(usize, Achieved),
) {
    cells.sort_by(|a, b| b.seconds.total_cmp(&a.seconds).then(a.outcome.is_some().cmp(&b.outcome.is_some())));
    let mut mean_of_longer = Achieved { value: 0.0, failed: 0.0 };
    for (longer, cell) in cells.into_iter().enumerate() {
        let outcome = match (cell.outcome, problems.problems[cell.row].cutoff) {
            (Some(known), _) => known,
            (None, _) if longer > 0 => mean_of_longer,
            (None, Some(cutoff)) => Achieved { value: timeout_value(goal, cutoff), failed: 1.0 },
            (None, None) => Achieved { value: cell.seconds, failed: 1.0 },
        };
        mean_of_longer.value += (outcome.value - mean_of_longer.value) / (longer + 1) as f64;
        mean_of_longer.failed += (outcome.failed - mean_of_longer.failed) / (longer + 1) as f64;
        visit(cell.row, outcome);
    }
}
