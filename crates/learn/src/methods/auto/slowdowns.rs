//! Times as slowdowns against each problem's best.

use foldhash::HashSet;

use super::residuals::{Costs, Coverage};
use crate::TrainingSet;
use crate::sparse::Sparse;

/// Beyond this logarithm, about 28% slower, an algorithm has simply lost. Trees that split on how badly the losers lose
/// would not tell the contenders apart.
const CONTENDING: f64 = 0.25;
/// With this many problems for each different set of algorithms, similar problems are likely to share theirs.
const PROBLEMS_PER_OFFER: usize = 8;

/// The logarithm of each time over its problem's best.
pub(super) struct Slowdowns(pub Sparse<f64>);

impl Slowdowns {
    /// Nothing where runs are missing at random: a problem's best then depends on which happened to be made.
    pub fn new(training: &TrainingSet, costs: &Costs) -> Option<Self> {
        if !training.by_slowdown || costs.coverage != Coverage::Compared || !offers_recur(&costs.cells) {
            return None;
        }
        let lowest = |cells: &[f64]| cells.iter().copied().fold(f64::NAN, f64::min);
        let bests: Vec<f64> = costs.cells.rows().map(|row| lowest(row.cells())).collect();
        Some(Self(costs.cells.map(|row, _, cost| cost - bests[row])))
    }

    /// What trees split on. The loss that they predict is not capped.
    pub fn capped(&self) -> Sparse<f64> {
        self.0.map(|_, _, slowdown| slowdown.clamp(0.0, CONTENDING))
    }
}

/// Whether the same few sets of algorithms were run again and again.
fn offers_recur(costs: &Sparse<f64>) -> bool {
    let offers: HashSet<Vec<usize>> =
        costs.rows().map(|row| row.entries().map(|(algorithm, _)| algorithm).collect()).collect();
    PROBLEMS_PER_OFFER * offers.len() <= costs.row_count()
}
