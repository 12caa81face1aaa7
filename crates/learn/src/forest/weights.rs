//! A forest used as weights on the stored problems: those that share a query's leaves count (Meinshausen
//! 2006). One forest then serves every outcome, and unknown cells are simply left out of a weighted mean.

use rand::RngExt;
use rand::seq::SliceRandom;
use serde::{Deserialize, Serialize};
use whichalgo_core::control::Stage;
use whichalgo_core::error::Result;
use whichalgo_core::matrix::Matrix;
use whichalgo_core::parallel::Parallel;
use whichalgo_core::random::{Random, seeded};
use whichalgo_core::stats::summary::mean;

use super::{Cut, Grown, Leaves, Shape, Tree, TreeSpec, add_gains, sample};
use crate::sparse::Sparse;

/// Each tree leaves out one of this many parts of the groups, and so can be judged on it.
const PARTS: usize = 5;
/// A larger training set gives each tree a sample of its own.
pub const MOST_ROWS: usize = 32_768;
const MOST_SPLIT_NODES: usize = 4096;
/// With more algorithms, each tree sees a random projection of them (Joly, Geurts and Wehenkel 2014).
pub const MOST_TARGETS: usize = 31;

/// Rows with weights that sum to 1, in the order of the rows.
pub type Weights = Vec<(u32, f32)>;

#[derive(Debug, Serialize, Deserialize)]
pub struct WeightForest {
    trees: Vec<(Tree, Leaves)>,
}

/// What to grow a [`WeightForest`] from.
pub struct ForestSpec<'a> {
    /// One row per column, as `Bins::fit` gives them.
    pub codes: &'a Matrix<u16>,
    /// Centred on each algorithm's mean; NaN is unknown.
    pub targets: &'a Sparse<f32>,
    /// Each row's group, numbered consecutively from 0.
    pub groups: &'a [u32],
    pub trees: usize,
    /// The share of the columns that a node tries.
    pub column_share: f64,
    /// For complete results. Leaves grow where few cells are known.
    pub leaf_rows: usize,
    pub seed: u64,
}

/// A forest, with what is known of it only while fitting.
pub struct GrownForest {
    pub forest: WeightForest,
    /// The squared error that each column's splits removed.
    pub gains: Vec<f64>,
    /// For each partition of the groups, the part that each fell in.
    partitions: Vec<Vec<u8>>,
}

impl ForestSpec<'_> {
    pub fn grow(&self, stage: &Stage<'_>) -> Result<GrownForest> {
        self.grow_for_sparsity(self.targets.sparsity(), stage)
    }

    /// `sparsity` is how many rows of a leaf it takes to know a target once.
    pub fn grow_for_sparsity(&self, sparsity: f64, stage: &Stage<'_>) -> Result<GrownForest> {
        let partitions: Vec<Vec<u8>> =
            (0..self.trees.div_ceil(PARTS)).map(|partition| self.partition(partition)).collect();
        let whole = (self.targets.column_count() <= MOST_TARGETS).then(|| self.targets.to_dense());
        let grow = |number: usize| {
            let mut random = seeded(self.seed, 2 * number as u64);
            let parts = &partitions[number / PARTS];
            let in_bag = |&row: &usize| usize::from(parts[self.groups[row] as usize]) != number % PARTS;
            let rows = sample((0..self.groups.len()).filter(in_bag).collect(), MOST_ROWS, &mut random);
            let grown = match &whole {
                Some(targets) => self.grow_tree(targets, &rows, sparsity, &mut random),
                None => {
                    self.grow_tree(&self.projected_targets(&rows, &mut random), &rows, sparsity, &mut random)
                }
            };
            stage.advance(1).map(|()| grown)
        };
        let grown = (0..self.trees).try_par_map(1, grow)?;
        let mut gains = vec![0.0; self.codes.row_count()];
        grown.iter().for_each(|grown| add_gains(&mut gains, &grown.gains));
        let trees = grown.into_iter().map(|grown| (grown.tree, grown.leaves)).collect();
        Ok(GrownForest { forest: WeightForest { trees }, gains, partitions })
    }

    fn partition(&self, number: usize) -> Vec<u8> {
        let groups = self.groups.iter().max().map_or(0, |&last| last as usize + 1);
        let mut parts: Vec<u8> = (0..groups).map(|group| (group % PARTS) as u8).collect();
        parts.shuffle(&mut seeded(self.seed, 2 * number as u64 + 1));
        parts
    }

    fn grow_tree(&self, targets: &Matrix<f32>, rows: &[usize], sparsity: f64, random: &mut Random) -> Grown {
        let thinned = self.leaf_rows as f64 * sparsity.min(12.0);
        let leaf_rows = (thinned.round() as usize).max(rows.len() / MOST_SPLIT_NODES);
        let tries = (self.codes.row_count() as f64 * self.column_share).ceil() as usize;
        let shape = Shape { cut: Cut::Random, tries: tries.clamp(3, 64), leaf_rows, steady: true };
        let spec = TreeSpec { codes: self.codes, targets, weights: None, shape };
        let grown = spec.grow(rows.iter().map(|&row| row as u32).collect(), random);
        // Problems that no feature tells apart would make a leaf, and so a query, as large as the store.
        Grown { leaves: grown.leaves.thinned(leaf_rows.max(16), random), ..grown }
    }

    /// Adds each algorithm to one of a few targets, with a random sign.
    fn projected_targets(&self, rows: &[usize], random: &mut Random) -> Matrix<f32> {
        let sign = |random: &mut Random| if random.random() { 1.0 } else { -1.0 };
        let mut places: Vec<(usize, f32)> =
            (0..self.targets.column_count()).map(|place| (place % MOST_TARGETS, sign(random))).collect();
        places.shuffle(random);
        let mut projected = Matrix::filled(self.groups.len(), MOST_TARGETS, f32::NAN);
        for &row in rows {
            let sums = projected.row_mut(row);
            for (algorithm, target) in self.targets.row(row).entries().filter(|(_, target)| !target.is_nan())
            {
                let (place, sign) = places[algorithm];
                sums[place] = sign * target + if sums[place].is_nan() { 0.0 } else { sums[place] };
            }
        }
        projected
    }
}

impl WeightForest {
    /// About how much memory it takes.
    pub fn bytes(&self) -> usize {
        let leaves = self.trees.iter().flat_map(|(_, leaves)| leaves.iter());
        leaves.map(|rows| size_of_val(rows) + 32).sum()
    }

    pub fn weights(&self, codes: &[u16]) -> Weights {
        weights_from(self.trees.iter(), codes)
    }

    /// For each problem of `codes`, the mean over the trees of what `summary` makes of the rows in its leaf.
    pub fn leaf_averages(&self, codes: &Matrix<u16>, summary: impl Fn(&[u32]) -> f64 + Sync) -> Vec<f64> {
        let summaries: Vec<Vec<f64>> =
            self.trees.iter().par_map(1, |(_, leaves)| leaves.iter().map(&summary).collect());
        let average = |row: usize| {
            let codes: Vec<u16> = codes.column(row).collect();
            mean(self.trees.iter().zip(&summaries).map(|((tree, _), summaries)| summaries[tree.leaf(&codes)]))
        };
        (0..codes.column_count()).par_map(1, average)
    }
}

impl GrownForest {
    /// The weights for a training problem, from the trees that saw nothing of its group.
    pub fn held_out_weights(&self, codes: &[u16], group: u32) -> Weights {
        let trees = self.forest.trees.chunks(PARTS).zip(&self.partitions);
        weights_from(trees.filter_map(|(trees, parts)| trees.get(usize::from(parts[group as usize]))), codes)
    }
}

fn weights_from<'a>(trees: impl Iterator<Item = &'a (Tree, Leaves)> + Clone, codes: &[u16]) -> Weights {
    let numbers = Tree::leaves(trees.clone().map(|(tree, _)| tree), codes);
    let leaves: Vec<&[u32]> = trees.zip(numbers).map(|((_, leaves), number)| leaves.rows(number)).collect();
    let mut shares = Vec::with_capacity(leaves.iter().map(|rows| rows.len()).sum());
    for rows in leaves {
        shares.extend(rows.iter().map(|&row| (row, 1.0 / rows.len() as f32)));
    }
    pooled(shares)
}

/// Adds up the weights of each row, and scales them to sum to 1.
pub fn pooled(mut weights: Vec<(u32, f32)>) -> Weights {
    weights.sort_unstable_by_key(|&(row, weight)| u64::from(row) << 32 | u64::from(weight.to_bits()));
    let total: f32 = weights.iter().map(|&(_, weight)| weight).sum();
    let mut pooled: Weights = Vec::with_capacity(weights.len());
    for (row, weight) in weights {
        match pooled.last_mut() {
            Some((last_row, sum)) if *last_row == row => *sum += weight,
            _ => pooled.push((row, weight)),
        }
    }
    for (_, weight) in &mut pooled {
        *weight /= total;
    }
    pooled
}
