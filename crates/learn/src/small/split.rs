//! The best question to ask of one node's problems.
//!
//! A split is worth what it saves when each side takes its own best algorithm. That minimum is softened, so that
//! a split also gains by setting apart algorithms that will win only further down.

use std::collections::BTreeMap;

use super::Condition;
use super::axes::{Axes, Axis};
use super::condition::{is_multiple, threshold_between};
use super::costs::CostTable;

/// How many algorithms a node's search follows.
const LANES: usize = 16;
/// The cost in a lane without an algorithm.
const NEVER_BEST: f32 = 1e4;
/// How many thresholds are tried on each axis, before all are tried on the best one.
const COARSE_CUTS: usize = 24;
/// About how far behind the best an algorithm may be and still count, in the table's unit.
const SOFTNESS: f64 = 0.35;
/// A product has more chances to fit by luck than a feature has, and is harder to read. So is an alignment.
const PRODUCT_DISCOUNT: f64 = 0.95;
const ALIGNMENT_DISCOUNT: f64 = 0.9;
const ALIGNMENTS: [u32; 7] = [2, 4, 8, 16, 32, 64, 128];

pub(super) type Lanes = [f32; LANES];

/// The costs of the contenders, added up over some problems.
#[derive(Clone, Copy, Default)]
struct Tally {
    sums: [f64; LANES],
    rows: usize,
}

impl Tally {
    fn add(&mut self, costs: &Lanes) {
        self.sums.iter_mut().zip(costs).for_each(|(sum, &cost)| *sum += f64::from(cost));
        self.rows += 1;
    }

    fn plus(&self, other: &Self) -> Self {
        Self { sums: std::array::from_fn(|at| self.sums[at] + other.sums[at]), rows: self.rows + other.rows }
    }

    fn minus(&self, other: &Self) -> Self {
        Self { sums: std::array::from_fn(|at| self.sums[at] - other.sums[at]), rows: self.rows - other.rows }
    }

    /// A power mean of the sums, which lies a little below the least. It is concave, so no split loses by it.
    fn soft_minimum(&self) -> f64 {
        let floor = SOFTNESS * self.rows as f64;
        let inverses = self.sums.map(|sum| floor / (sum + floor));
        let powers = inverses.map(|inverse| (inverse * inverse) * (inverse * inverse));
        floor / powers.iter().sum::<f64>().sqrt().sqrt()
    }
}

pub(super) struct Split {
    pub condition: Condition,
    pub gain: f64,
}

/// The problems of one node.
pub(super) struct NodeRows {
    pub all: Vec<u32>,
    /// For each numeric axis, those that have a value, lowest first.
    pub sorted: Vec<Vec<u32>>,
}

pub(super) struct Search<'a> {
    table: &'a CostTable,
    axes: &'a Axes,
    rows: &'a NodeRows,
    /// By row of the table; only this node's are set.
    lanes: &'a [Lanes],
    total: Tally,
    unsplit: f64,
    fewest_rows: usize,
}

impl<'a> Search<'a> {
    /// `best` is the node's own best algorithm. `lanes` is scratch space with an entry for each row of the table.
    pub fn new(
        table: &'a CostTable,
        axes: &'a Axes,
        rows: &'a NodeRows,
        best: usize,
        fewest_rows: usize,
        lanes: &'a mut [Lanes],
    ) -> Self {
        let contenders = contenders(table, &rows.all, best);
        let mut total = Tally::default();
        for &row in &rows.all {
            let cost = |&algorithm: &usize| search_cost(table, row as usize, algorithm);
            lanes[row as usize] = std::array::from_fn(|lane| contenders.get(lane).map_or(NEVER_BEST, cost));
            total.add(&lanes[row as usize]);
        }
        Self { table, axes, rows, lanes, total, unsplit: total.soft_minimum(), fewest_rows }
    }

    /// Of equally good splits, the simplest.
    pub fn best_split(&self) -> Option<Split> {
        let categories = self.axes.categorical.iter().filter_map(|&feature| self.by_category(feature));
        let alignments = self.axes.sizes.iter().filter_map(|&feature| self.by_alignment(feature));
        best_of(categories.chain(self.by_absence()).chain(self.by_threshold()).chain(alignments))
    }

    fn gain(&self, side: &Tally) -> f64 {
        if side.rows < self.fewest_rows || side.rows + self.fewest_rows > self.total.rows {
            return 0.0;
        }
        self.unsplit - side.soft_minimum() - self.total.minus(side).soft_minimum()
    }

    fn tally(&self, rows: impl Iterator<Item = u32>) -> Tally {
        let mut tally = Tally::default();
        rows.for_each(|row| tally.add(&self.lanes[row as usize]));
        tally
    }

    fn value(&self, row: u32, feature: usize) -> f64 {
        self.table.features.row(row as usize)[feature]
    }

    fn by_absence(&self) -> Option<Split> {
        let numeric = self.axes.numeric.iter().zip(&self.rows.sorted);
        let with_gaps = numeric.filter(|(axis, sorted)| {
            axis.quantity.features().count() == 1 && sorted.len() < self.rows.all.len()
        });
        let features = with_gaps.map(|(axis, _)| axis.quantity.factors[0]);
        best_of(features.chain(self.axes.categorical.iter().copied()).map(|feature| {
            let missing = self.rows.all.iter().copied().filter(|&row| self.value(row, feature).is_nan());
            Split { condition: Condition::Missing { feature }, gain: self.gain(&self.tally(missing)) }
        }))
    }

    fn by_threshold(&self) -> Option<Split> {
        let step = self.rows.all.len().div_ceil(COARSE_CUTS);
        let mut best: Option<(usize, f64)> = None;
        for (at, axis) in self.axes.numeric.iter().enumerate() {
            let Some(cut) = self.best_cut(axis, &self.rows.sorted[at], step) else { continue };
            if best.is_none_or(|(_, gain)| cut.gain > gain) {
                best = Some((at, cut.gain));
            }
        }
        let (at, _) = best?;
        let axis = &self.axes.numeric[at];
        let cut = self.best_cut(axis, &self.rows.sorted[at], 1)?;
        let quantity = axis.quantity.clone();
        let threshold = threshold_between(cut.low, cut.high);
        let condition = match cut.missing_go_low {
            true => Condition::Above { quantity, threshold },
            false => Condition::AtMost { quantity, threshold },
        };
        Some(Split { condition, gain: cut.gain })
    }

    /// Tries a cut after every `step` rows, or as soon after as the value changes.
    fn best_cut(&self, axis: &Axis, sorted: &[u32], step: usize) -> Option<Cut> {
        let has_missing = sorted.len() < self.total.rows;
        let missing = has_missing.then(|| self.total.minus(&self.tally(sorted.iter().copied())));
        let mut below = Tally::default();
        let mut next_cut = step.min(self.fewest_rows);
        let mut best = Cut::default();
        for pair in sorted.windows(2) {
            below.add(&self.lanes[pair[0] as usize]);
            if below.rows < next_cut {
                continue;
            }
            let [low, high] = [pair[0], pair[1]].map(|row| axis.values[row as usize]);
            if low == high || !low.is_finite() {
                continue;
            }
            next_cut = (below.rows / step + 1) * step;
            let alone = self.gain(&below);
            let with_missing = missing.map(|missing| self.gain(&below.plus(&missing)));
            let gain = with_missing.map_or(alone, |gain| gain.max(alone));
            if gain > best.gain {
                // Where no value was missing, a missing one will go with the majority.
                let missing_go_low =
                    with_missing.map_or(2 * below.rows > self.total.rows, |gain| gain > alone);
                best = Cut { low, high, missing_go_low, gain };
            }
        }
        for _ in axis.quantity.features().skip(1) {
            best.gain *= PRODUCT_DISCOUNT;
        }
        (best.gain > 0.0).then_some(best)
    }

    fn by_alignment(&self, feature: usize) -> Option<Split> {
        // Each row counts under the number of the alignments that it has.
        let mut by_count = [Tally::default(); ALIGNMENTS.len() + 1];
        for &row in &self.rows.all {
            let value = self.value(row, feature);
            if value.fract() > 0.0 {
                return None;
            }
            let count = ALIGNMENTS.iter().take_while(|&&divisor| is_multiple(value, divisor)).count();
            by_count[count].add(&self.lanes[row as usize]);
        }
        let mut unaligned = Tally::default();
        best_of(ALIGNMENTS.iter().zip(&by_count).map(|(&divisor, tally)| {
            unaligned = unaligned.plus(tally);
            Split {
                condition: Condition::MultipleOf { feature, divisor },
                gain: ALIGNMENT_DISCOUNT * self.gain(&unaligned),
            }
        }))
    }

    /// Sorts the categories by each contender's lead over the node's best, and cuts those orders. Rare categories
    /// stay with the missing and unseen ones, or a column of names would fit anything.
    fn by_category(&self, feature: usize) -> Option<Split> {
        let mut tallies = BTreeMap::<usize, Tally>::new();
        for &row in &self.rows.all {
            let code = self.value(row, feature);
            if !code.is_nan() {
                tallies.entry(code as usize).or_default().add(&self.lanes[row as usize]);
            }
        }
        let mut common: Vec<(usize, Tally)> =
            tallies.into_iter().filter(|(_, tally)| tally.rows >= self.fewest_rows.max(2)).collect();
        let common_rows: usize = common.iter().map(|(_, tally)| tally.rows).sum();
        let mut best: Option<Split> = None;
        for lane in 1..LANES {
            let lead = |tally: &Tally| (tally.sums[lane] - tally.sums[0]) / tally.rows as f64;
            common.sort_by(|a, b| lead(&a.1).total_cmp(&lead(&b.1)).then(a.0.cmp(&b.0)));
            for _direction in 0..2 {
                let mut named = Tally::default();
                for count in 1..=common.len() {
                    named = named.plus(&common[count - 1].1);
                    // Given the choice, unseen categories go with the majority.
                    let is_majority = common_rows == self.total.rows && 2 * named.rows > self.total.rows;
                    let gain = if is_majority { 0.0 } else { self.gain(&named) };
                    if gain > best.as_ref().map_or(0.0, |best| best.gain) {
                        let mut categories: Vec<usize> =
                            common[..count].iter().map(|(code, _)| *code).collect();
                        categories.sort_unstable();
                        best = Some(Split { condition: Condition::OneOf { feature, categories }, gain });
                    }
                }
                common.reverse();
            }
        }
        best
    }
}

/// A gap between two values of an axis.
#[derive(Default)]
struct Cut {
    low: f64,
    high: f64,
    missing_go_low: bool,
    gain: f64,
}

fn best_of(splits: impl Iterator<Item = Split>) -> Option<Split> {
    splits
        .filter(|split| split.gain > 0.0)
        .reduce(|best, split| if split.gain > best.gain { split } else { best })
}

/// A pick that does not apply counts as a typical wrong one here. At the full penalty, which the leaves pay, a few
/// odd problems would steer every split.
fn search_cost(table: &CostTable, row: usize, algorithm: usize) -> f32 {
    if table.applies(row, algorithm) { table.costs.row(row)[algorithm] } else { 1.0 }
}

/// The node's best algorithm, and those that would save most if each problem could switch to them.
fn contenders(table: &CostTable, rows: &[u32], best: usize) -> Vec<usize> {
    let mut savings = vec![0.0; table.algorithm_count()];
    for &row in rows {
        let costs = table.costs.row(row as usize);
        for (saving, cost) in savings.iter_mut().zip(costs) {
            *saving += (costs[best] - cost).max(0.0);
        }
    }
    let mut others: Vec<usize> = (0..savings.len()).filter(|&algorithm| savings[algorithm] > 0.0).collect();
    others.sort_by(|&a, &b| savings[b].total_cmp(&savings[a]));
    std::iter::once(best).chain(others).take(LANES).collect()
}
