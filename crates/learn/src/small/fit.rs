//! Chooses the tree's size and its algorithms on held-out groups.

use rand::seq::SliceRandom;
use whichalgo_core::control::Control;
use whichalgo_core::error::Result;
use whichalgo_core::parallel::Parallel;
use whichalgo_core::random::seeded;
use whichalgo_core::stats::ranks::position_of_lowest;
use whichalgo_core::stats::summary::standard_deviation;

use super::axes::Axes;
use super::costs::CostTable;
use super::grow::{gains_by_feature, grow};
use super::prune::Pruner;
use super::{SmallTree, USUAL_LEAVES};

const FOLDS: usize = 5;
/// Fewer problems cannot stand in for each other, as in a benchmark at a few sizes. Each then gets its own winner.
const FEWEST_TO_VALIDATE: usize = 10;
/// A single leaf is beaten only by this many standard errors.
const CLEAR_GAIN: f64 = 1.5;
/// A smaller tree is as good if it is within this many standard errors, or loses this share of the whole gain.
const NOISE: f64 = 0.1;
const SLIGHT_SHARE: f64 = 0.002;
/// A split may pay only through later ones, so the tree grows to this many times its size before it is cut.
const OVERGROWTH: usize = 2;
/// The most sizes that are multiplied with each other.
const MOST_SIZES: usize = 6;

/// A tree, and the trees that were fitted in the same way without one fold each.
pub struct FittedTree {
    pub tree: SmallTree,
    /// The features that vary, the most useful first.
    pub features_by_gain: Vec<usize>,
    /// Each row's fold.
    pub(super) folds: Vec<usize>,
    /// Empty where all problems are of one group.
    pub(super) fold_trees: Vec<SmallTree>,
}

impl FittedTree {
    pub fn new(table: &CostTable, most_leaves: usize, seed: u64, control: &Control) -> Result<Self> {
        let fold_count = if table.group_count() > 1 { table.group_count().min(FOLDS) } else { 0 };
        let folds = assign_folds(table, seed);
        let axes = choose_axes(table, control)?;

        let stage = control.stage("growing the small tree", fold_count + 1);
        let grow_without = |fold: usize| {
            let is_training = |row: usize| fold == fold_count || folds[row] != fold;
            let nodes =
                grow(table, &axes, is_training, OVERGROWTH * most_leaves.max(USUAL_LEAVES / 4), control)?;
            stage.advance(1).map(|()| Pruner::new(nodes, most_leaves))
        };
        let pruners = (0..=fold_count).try_par_map(1, grow_without)?;
        let (whole, without_fold) = (&pruners[fold_count], &pruners[..fold_count]);

        let validation = Validation { table, folds: &folds, pruners: without_fold };
        let size = if table.row_count() < FEWEST_TO_VALIDATE {
            Size { leaves: most_leaves, algorithms: usize::MAX }
        } else {
            let leaves = validation.choose_leaves(most_leaves);
            let most_algorithms = whole.by_worth(&whole.leaves(leaves)).len();
            Size { leaves, algorithms: validation.choose_algorithms(leaves, most_algorithms) }
        };
        let tree = SmallTree { ranges: table.ranges.clone(), ..size.cut(whole) };
        let gains = gains_by_feature(&whole.nodes, table.features.column_count());
        let mut features_by_gain: Vec<usize> =
            (0..gains.len()).filter(|&at| tree.reads(at) || tree.ranges[at].varies()).collect();
        features_by_gain
            .sort_by(|&a, &b| tree.reads(b).cmp(&tree.reads(a)).then(gains[b].total_cmp(&gains[a])));
        Ok(Self { tree, features_by_gain, fold_trees: validation.trees(size), folds })
    }
}

fn assign_folds(table: &CostTable, seed: u64) -> Vec<usize> {
    let mut by_group: Vec<usize> = (0..table.group_count()).map(|group| group % FOLDS).collect();
    by_group.shuffle(&mut seeded(seed, 1));
    table.groups.iter().map(|&group| by_group[group as usize]).collect()
}

/// The features, and combinations of the sizes. Of many sizes, those that a first tree gains most from.
fn choose_axes(table: &CostTable, control: &Control) -> Result<Axes> {
    let mut axes = Axes::of_features(table);
    let mut sizes = axes.sizes.clone();
    if sizes.len() > MOST_SIZES {
        let gains = gains_by_feature(
            &grow(table, &axes, |_| true, USUAL_LEAVES, control)?,
            table.features.column_count(),
        );
        sizes.sort_by(|&a, &b| gains[b].total_cmp(&gains[a]));
        sizes.truncate(MOST_SIZES);
        sizes.sort_unstable();
    }
    axes.combine(&sizes, &table.features);
    Ok(axes)
}

/// The most that a tree may have.
#[derive(Clone, Copy)]
struct Size {
    leaves: usize,
    algorithms: usize,
}

impl Size {
    fn cut(self, pruner: &Pruner) -> SmallTree {
        let leaves = pruner.leaves(self.leaves);
        let mut kept = pruner.by_worth(&leaves);
        kept.truncate(self.algorithms);
        pruner.tree(&leaves, &kept)
    }
}

struct Validation<'a> {
    table: &'a CostTable,
    folds: &'a [usize],
    /// By the fold that each left out.
    pruners: &'a [Pruner],
}

impl Validation<'_> {
    fn choose_leaves(&self, most: usize) -> usize {
        let counts = ladder(most);
        let costs = self.costs_of_each(counts.iter().map(|&leaves| Size { leaves, algorithms: usize::MAX }));
        let chosen = first_good_enough(&costs);
        let single_leaf = Excess::of(&costs[0], &costs[chosen]);
        if single_leaf.total > CLEAR_GAIN * single_leaf.standard_error { counts[chosen] } else { 1 }
    }

    fn choose_algorithms(&self, leaves: usize, most: usize) -> usize {
        let counts = ladder(most);
        counts[first_good_enough(
            &self.costs_of_each(counts.iter().map(|&algorithms| Size { leaves, algorithms })),
        )]
    }

    fn trees(&self, size: Size) -> Vec<SmallTree> {
        self.pruners.iter().map(|pruner| size.cut(pruner)).collect()
    }

    fn costs_of_each(&self, sizes: impl Iterator<Item = Size>) -> Vec<Vec<f64>> {
        sizes.par_map(1, |size| self.costs_by_group(size))
    }

    fn costs_by_group(&self, size: Size) -> Vec<f64> {
        let trees = self.trees(size);
        let mut costs = vec![0.0; self.table.group_count()];
        for (row, &fold) in self.folds.iter().enumerate() {
            let Some(tree) = trees.get(fold) else { continue };
            costs[self.table.groups[row] as usize] += self.table.charge(row, tree);
        }
        costs
    }
}

/// Every count up to 10, then steps of about a fifth, and `most` itself.
fn ladder(most: usize) -> Vec<usize> {
    let next = |&count: &usize| (count < most).then(|| (count + (count / 5).max(1)).min(most));
    std::iter::successors(Some(1), next).collect()
}

/// The first of some growing models whose held-out costs are hardly above the best one's.
fn first_good_enough(costs: &[Vec<f64>]) -> usize {
    let totals: Vec<f64> = costs.iter().map(|by_group| by_group.iter().sum()).collect();
    let best = position_of_lowest(totals.iter().copied()).unwrap_or(0);
    let is_good_enough = |&at: &usize| {
        let excess = Excess::of(&costs[at], &costs[best]);
        excess.total <= (NOISE * excess.standard_error).max(SLIGHT_SHARE * (totals[0] - totals[best]))
    };
    (0..best).find(is_good_enough).unwrap_or(best)
}

/// How much more one model costs than another, taking each group as one observation.
struct Excess {
    total: f64,
    standard_error: f64,
}

impl Excess {
    fn of(costs: &[f64], reference: &[f64]) -> Self {
        let differences: Vec<f64> = costs.iter().zip(reference).map(|(cost, other)| cost - other).collect();
        let standard_error = standard_deviation(&differences) * (differences.len() as f64).sqrt();
        Self { total: differences.iter().sum(), standard_error }
    }
}
