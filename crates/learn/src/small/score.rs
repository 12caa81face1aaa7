//! What trees cost on the problems of a table.

use serde::{Deserialize, Serialize};
use whichalgo_core::stats::summary::mean;

use super::costs::Source;
use super::{CostTable, FittedTree, Loss, SmallTree};

/// In the table's unit.
const SECOND_TRY: f64 = 0.25;

/// How picks did on problems whose group was held out, choosing among the algorithms that ran on each.
///
/// A figure is the geometric-mean slowdown, or the mean regret in the metric's unit.
#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
pub struct HeldOut {
    pub loss: Loss,
    pub tree: f64,
    /// One order of the algorithms for all problems.
    pub fixed_choice: f64,
}

impl FittedTree {
    /// Nothing without two groups, or where no algorithms were compared.
    pub fn held_out(&self, table: &CostTable) -> Option<HeldOut> {
        let rows: Vec<usize> = (0..table.row_count()).filter(|&row| table.is_compared(row)).collect();
        if rows.is_empty() || self.fold_trees.is_empty() {
            return None;
        }
        let by_tree =
            |&row: &usize| table.measured_regret(row, self.tree_without(row).order(table.features.row(row)));
        let by_order =
            |&row: &usize| table.measured_regret(row, self.tree_without(row).overall_order.iter().copied());
        let figure = |regret: f64| if table.loss == Loss::Slowdown { libm::exp(regret) } else { regret };
        Some(HeldOut {
            loss: table.loss,
            tree: figure(mean(rows.iter().map(by_tree))).min(f64::MAX),
            fixed_choice: figure(mean(rows.iter().map(by_order))).min(f64::MAX),
        })
    }

    /// By what share another way to pick costs more than this tree can be expected to. It is given a problem's
    /// features, and answers nothing for an algorithm that the table lacks.
    pub fn excess_of(&self, table: &CostTable, pick: impl Fn(&[f64]) -> Option<usize>) -> f64 {
        let rows = || 0..table.row_count();
        let cost = |row: usize, algorithm: usize| f64::from(table.costs.row(row)[algorithm]);
        let of_other =
            |row: usize| pick(table.features.row(row)).map_or(table.penalty, |pick| cost(row, pick));
        let in_sample = mean(rows().map(|row| cost(row, self.tree.leaf(table.features.row(row)).pick())));
        let held_out = mean(rows().map(|row| table.charge(row, self.tree_without(row))));

        // The tree has seen these problems, so its own cost on them would flatter it.
        let expected = table.unit * in_sample.max(held_out);
        let excess = table.unit * mean(rows().map(of_other)) - expected;
        match table.loss {
            _ if excess <= 0.0 => 0.0,
            Loss::Slowdown => libm::expm1(excess),
            Loss::Regret => excess / (mean(table.bests.iter().copied()) + expected).abs(),
        }
    }

    /// The tree that never saw a row's group, or the whole one where there is no other group.
    pub(super) fn tree_without(&self, row: usize) -> &SmallTree {
        self.fold_trees.get(self.folds[row]).unwrap_or(&self.tree)
    }
}

impl CostTable {
    /// What validation charges a tree for a row. Where its pick does not apply, the next one is taken at a fee. The
    /// full penalty would let a handful of odd problems decide the size of the tree.
    pub(super) fn charge(&self, row: usize, tree: &SmallTree) -> f64 {
        let leaf = tree.leaf(self.features.row(row));
        let pick = tree.pick_among(leaf, |algorithm| self.applies(row, algorithm)).unwrap_or(leaf.pick());
        f64::from(self.costs.row(row)[pick]) + if pick == leaf.pick() { 0.0 } else { SECOND_TRY }
    }

    /// What the first algorithm of an order that ran on a row loses to the best that did.
    fn measured_regret(&self, row: usize, order: impl Iterator<Item = usize>) -> f64 {
        let measured = order.filter(|&algorithm| self.sources.row(row)[algorithm] == Source::Measured);
        let costs: Vec<f32> = measured.map(|algorithm| self.costs.row(row)[algorithm]).collect();
        self.unit * f64::from(costs[0] - costs.iter().copied().fold(f32::INFINITY, f32::min))
    }

    /// A checksum's input: the features, and the costs that were measured.
    pub fn measurements(&self) -> impl Iterator<Item = f64> {
        let cells = self.costs.cells().iter().zip(self.sources.cells());
        let costs =
            cells.map(|(&cost, &source)| if source == Source::Measured { f64::from(cost) } else { -1.0 });
        self.features.cells().iter().copied().chain(costs)
    }
}
