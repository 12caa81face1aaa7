//! All that the learner may know.

use whichalgo_core::matrix::Matrix;
use whichalgo_core::stats::summary::{mean, quantile, sorted_known};

use super::allocate::LENGTHS;
use super::slots::{Attempt, FAILURE_PENALTY};

const TIMEOUT: f32 = 1.0 + FAILURE_PENALTY;
/// The lengths of long slots. Those of short ones depend on how fast the solvers are.
const LONG_LENGTHS: [f32; LENGTHS / 2] = [0.05, 0.08, 0.12, 0.17, 0.24, 0.32, 0.41, 0.5];

/// Problems by row.
#[derive(Clone, Debug)]
pub(crate) struct SolverRuns {
    /// NaN is missing.
    pub features: Matrix,
    /// By feature; `None` for a number.
    pub categories: Vec<Option<Vec<String>>>,
    /// Above 0, and infinite where the solver does not finish within the cutoff.
    pub runtimes: Matrix<f32>,
    /// By feature step.
    pub step_costs: Matrix<f32>,
    /// By feature step, whether it solves the problem.
    pub step_solves: Matrix<bool>,
    /// Problems that validation keeps together share a number, which is below the number of problems.
    pub groups: Vec<u32>,
    /// By algorithm, whether it may run before the features are known.
    pub applies_everywhere: Vec<bool>,
}

/// What counts as little time on these problems.
#[derive(Clone, Copy, Debug)]
pub(super) struct TimeScale {
    /// The PAR10 that the single best loses to a perfect choice: all that there is to win.
    pub gap: f32,
    /// The lengths that a slot may have.
    pub lengths: [f32; LENGTHS],
}

/// What makes two problems alike. Each kind guides a quarter of the trees.
#[derive(Clone, Copy, PartialEq)]
pub(super) enum Comparison {
    /// The runtimes, which stresses the timeouts.
    Time,
    /// Their logarithms, which also tell of the problems that are easy.
    LogTime,
    /// The same two, less the problem's mean: which solver is better, however hard the problem is.
    RelativeTime,
    RelativeLogTime,
}

impl Comparison {
    pub const ALL: [Self; 4] = [Self::Time, Self::LogTime, Self::RelativeTime, Self::RelativeLogTime];
}

impl SolverRuns {
    pub fn problem_count(&self) -> usize {
        self.runtimes.row_count()
    }

    pub fn algorithm_count(&self) -> usize {
        self.runtimes.column_count()
    }

    fn fastest(&self, row: usize) -> f32 {
        self.runtimes.row(row).iter().copied().fold(f32::INFINITY, f32::min)
    }

    /// The problems that some solver finishes. On the others every schedule is as good as any.
    pub(super) fn solvable_rows(&self) -> Vec<usize> {
        (0..self.problem_count()).filter(|&row| self.fastest(row).is_finite()).collect()
    }

    /// What some feature steps, taken in order, come to on a problem.
    pub(super) fn compute_features(&self, row: usize, steps: &[usize]) -> Attempt {
        let compute = |&step: &usize| Attempt {
            failure: if self.step_solves.row(row)[step] { 0.0 } else { 1.0 },
            time: self.step_costs.row(row)[step],
        };
        steps.iter().map(compute).fold(Attempt::NOTHING, Attempt::then)
    }

    pub(super) fn mean_step_costs(&self) -> Vec<f32> {
        let mean_cost = |step| mean(self.step_costs.column(step).map(|cost| f64::from(cost.min(1.0)))) as f32;
        (0..self.step_costs.column_count()).map(mean_cost).collect()
    }

    pub(super) fn time_scale(&self) -> TimeScale {
        let rows = self.solvable_rows();
        let regret = |algorithm: usize| {
            let loss = |&row: &usize| self.runtimes.row(row)[algorithm].min(TIMEOUT) - self.fastest(row);
            mean(rows.iter().map(loss).map(f64::from))
        };
        let gap = (0..self.algorithm_count()).map(regret).fold(f64::NAN, f64::min);
        let fastest = sorted_known(rows.iter().map(|&row| f64::from(self.fastest(row))));
        let shortest = (2.0 * quantile(&fastest, 0.25)).clamp(1e-7, 1e-3);
        TimeScale { gap: (gap as f32).max(1e-9), lengths: slot_lengths(shortest.max(1e-7)) }
    }

    pub(super) fn targets(&self, comparison: Comparison, scale: TimeScale) -> Matrix<f32> {
        // Runtimes far below the gap are all the same to the score.
        let negligible = 0.005 * scale.gap;
        let target = |runtime: f32| match comparison {
            Comparison::Time | Comparison::RelativeTime => runtime.min(3.0),
            Comparison::LogTime | Comparison::RelativeLogTime => {
                libm::logf(runtime.min(TIMEOUT) + negligible)
            }
        };
        let is_relative = matches!(comparison, Comparison::RelativeTime | Comparison::RelativeLogTime);
        // Padded with zeros to whole vector registers.
        let width = self.algorithm_count().next_multiple_of(8);
        let row_of = |runtimes: &[f32]| {
            let mut row: Vec<f32> = runtimes.iter().copied().map(target).collect();
            let centre = if is_relative { row.iter().sum::<f32>() / row.len() as f32 } else { 0.0 };
            row.iter_mut().for_each(|cell| *cell -= centre);
            row.resize(width, 0.0);
            row
        };
        Matrix::from_rows(width, self.runtimes.rows().map(row_of))
    }
}

/// Short lengths rise geometrically from `shortest` towards the first long one.
fn slot_lengths(shortest: f64) -> [f32; LENGTHS] {
    let short_count = LENGTHS - LONG_LENGTHS.len();
    let range = f64::from(LONG_LENGTHS[0]) / shortest;
    std::array::from_fn(|at| match at.checked_sub(short_count) {
        Some(long) => LONG_LENGTHS[long],
        None => (shortest * libm::pow(range, at as f64 / short_count as f64)) as f32,
    })
}
