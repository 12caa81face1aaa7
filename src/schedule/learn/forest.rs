//! Extremely randomised trees (Geurts, Ernst and Wehenkel 2006) on the solvers' runtimes. They predict no
//! runtime: the problems that share a leaf with a new one become its neighbours.
//!
//! The trees of `whichalgo_learn::forest` have no smallest leaf, and send a missing value on where these stop. In
//! their place here, schedules close about 0.03 less of the gap on ASlib.

use std::ops::Range;

use rand::RngExt;
use whichalgo_core::control::Control;
use whichalgo_core::error::Result;
use whichalgo_core::matrix::Matrix;
use whichalgo_core::parallel::Parallel;
use whichalgo_core::random::{Random, seeded};
use whichalgo_learn::Input;

use super::SolverRuns;
use super::runs::{Comparison, TimeScale};

const SMALLEST_LEAF: usize = 2;
/// The share of the features that a node tries, and the least and most that it tries.
const SHARE_TRIED: f64 = 0.3;
const FEWEST_TRIED: usize = 4;
const MOST_TRIED: usize = 48;
/// The share of the groups that a tree is grown on. The rest validate it.
const SHARE_IN_BAG: f64 = 0.75;
/// The most problems of one node that become neighbours.
const MOST_PER_NODE: usize = 16;

#[derive(Clone, Copy, Debug)]
struct Split {
    input: Input,
    /// Values up to this go left, and so do missing ones.
    threshold: f64,
    /// The right child follows it.
    left_child: u32,
    /// Where no training value was missing, neither side suits a missing one.
    saw_missing: bool,
}

#[derive(Clone, Debug)]
struct Node {
    members: Range<u32>,
    split: Option<Split>,
}

#[derive(Clone, Debug)]
struct Tree {
    nodes: Vec<Node>,
    /// The training rows, each node's together.
    members: Vec<u32>,
    /// By group.
    in_bag: Vec<bool>,
}

#[derive(Clone, Debug)]
pub(super) struct Forest {
    trees: Vec<Tree>,
}

/// A training problem's similarity to a new one.
#[derive(Clone, Copy, Debug)]
pub(super) struct Weighted {
    pub row: u32,
    pub weight: f32,
}

/// What all trees of a forest are grown from.
pub(super) struct ForestData<'a> {
    pub training: &'a SolverRuns,
    pub scale: TimeScale,
    pub rows: &'a [usize],
    pub features: &'a [usize],
}

impl Forest {
    pub fn grow(data: &ForestData<'_>, trees: usize, seed: u64, control: &Control) -> Result<Self> {
        let targets = Comparison::ALL.map(|comparison| data.training.targets(comparison, data.scale));
        let inputs_of =
            |&feature| Input::of_feature(&data.training.features, &data.training.categories, feature);
        let columns: Vec<Column> =
            data.features.iter().flat_map(inputs_of).filter_map(|input| Column::new(data, input)).collect();
        let grow = |number: usize| {
            let mut grower = Grower {
                columns: &columns,
                targets: &targets[number % targets.len()],
                random: seeded(seed, number as u64),
            };
            control.check().map(|()| grower.grow(data))
        };
        Ok(Self { trees: (0..trees).try_par_map(1, grow)? })
    }

    /// The neighbours of a problem in the order of their rows, with weights that sum to 1. With `held_out`,
    /// only the trees that never saw that group count.
    pub fn neighbors(&self, features: &[f64], held_out: Option<u32>) -> Vec<Weighted> {
        let mut found = Vec::with_capacity(4 * self.trees.len());
        let is_fair = |tree: &&Tree| held_out.is_none_or(|group| !tree.in_bag[group as usize]);
        for tree in self.trees.iter().filter(is_fair) {
            let members = tree.members_beside(features);
            let sample = members.iter().step_by(members.len().div_ceil(MOST_PER_NODE).max(1));
            let weight = 1.0 / sample.len() as f32;
            found.extend(sample.map(|&row| Weighted { row, weight }));
        }
        found.sort_by_key(|neighbor| neighbor.row);
        let total: f32 = found.iter().map(|neighbor| neighbor.weight).sum();
        let merge = |same: &[Weighted]| Weighted {
            row: same[0].row,
            weight: same.iter().map(|neighbor| neighbor.weight).sum::<f32>() / total,
        };
        found.chunk_by(|a, b| a.row == b.row).map(merge).collect()
    }
}

impl Tree {
    fn members_beside(&self, features: &[f64]) -> &[u32] {
        let mut node = &self.nodes[0];
        while let Some(split) = node.split {
            let value = split.input.of(features);
            if value.is_nan() && !split.saw_missing {
                break;
            }
            node = &self.nodes[split.left_child as usize + usize::from(value > split.threshold)];
        }
        &self.members[node.members.start as usize..node.members.end as usize]
    }
}

/// One feature's values by training row, with a missing one below all others.
struct Column {
    input: Input,
    values: Vec<f64>,
}

impl Column {
    /// Nothing for a feature that cannot split the rows.
    fn new(data: &ForestData<'_>, input: Input) -> Option<Self> {
        let known_or_lowest = |value: f64| if value.is_nan() { f64::NEG_INFINITY } else { value };
        let values: Vec<f64> = input.column(&data.training.features).map(known_or_lowest).collect();
        let varies = data.rows.iter().any(|&row| values[row] != values[data.rows[0]]);
        varies.then_some(Self { input, values })
    }
}

#[derive(Clone, Copy)]
struct Cut<'a> {
    column: &'a Column,
    threshold: f64,
}

impl Cut<'_> {
    fn goes_left(&self, row: u32) -> bool {
        self.column.values[row as usize] <= self.threshold
    }
}

struct Grower<'a> {
    columns: &'a [Column],
    targets: &'a Matrix<f32>,
    random: Random,
}

impl<'a> Grower<'a> {
    fn grow(&mut self, data: &ForestData<'_>) -> Tree {
        let groups = &data.training.groups;
        let in_bag: Vec<bool> = groups.iter().map(|_| self.random.random_bool(SHARE_IN_BAG)).collect();
        let bagged = data.rows.iter().filter(|&&row| in_bag[groups[row] as usize]);
        let mut members: Vec<u32> = bagged.map(|&row| row as u32).collect();
        let mut nodes = vec![Node { members: 0..members.len() as u32, split: None }];
        let mut next = 0;
        while let Some(Range { start, end }) = nodes.get(next).map(|node| node.members.clone()) {
            let rows = &mut members[start as usize..end as usize];
            if let Some(cut) = self.best_cut(rows) {
                rows.sort_by_key(|&row| !cut.goes_left(row));
                let middle = start + rows.partition_point(|&row| cut.goes_left(row)) as u32;
                nodes[next].split = Some(Split {
                    input: cut.column.input,
                    threshold: cut.threshold,
                    left_child: nodes.len() as u32,
                    saw_missing: rows.iter().any(|&row| cut.column.values[row as usize] == f64::NEG_INFINITY),
                });
                nodes.extend([start..middle, middle..end].map(|members| Node { members, split: None }));
            }
            next += 1;
        }
        Tree { nodes, members, in_bag }
    }

    /// Of some random cuts, the one that most reduces the targets' variance.
    fn best_cut(&mut self, rows: &[u32]) -> Option<Cut<'a>> {
        if rows.len() < 2 * SMALLEST_LEAF || self.columns.is_empty() {
            return None;
        }
        let tries =
            ((self.columns.len() as f64 * SHARE_TRIED).ceil() as usize).clamp(FEWEST_TRIED, MOST_TRIED);
        let mut total = vec![0.0; self.targets.column_count()];
        self.sum_targets(rows, &mut total);
        let mut left_total = total.clone();
        let mut left_rows = vec![0; rows.len()];
        let mut best = None;
        let mut best_gain = 0.0;
        for _ in 0..tries {
            let cut = self.random_cut(rows);
            let mut count = 0;
            for &row in rows {
                // Writing every row and counting only some spares a branch that cannot be predicted.
                left_rows[count] = row;
                count += usize::from(cut.goes_left(row));
            }
            if count < SMALLEST_LEAF || rows.len() - count < SMALLEST_LEAF {
                continue;
            }
            self.sum_targets(&left_rows[..count], &mut left_total);
            let share = count as f32 / rows.len() as f32;
            let excesses = left_total.iter().zip(&total).map(|(left, all)| left - share * all);
            let gain = excesses.map(|excess| excess * excess).sum::<f32>() / (share * (1.0 - share));
            if gain > best_gain {
                best_gain = gain;
                best = Some(cut);
            }
        }
        best
    }

    /// A cut between two random problems, so that a skewed feature is cut where its values are.
    fn random_cut(&mut self, rows: &[u32]) -> Cut<'a> {
        let column = &self.columns[self.random.random_range(0..self.columns.len() as u32) as usize];
        let mut draw =
            || column.values[rows[self.random.random_range(0..rows.len() as u32) as usize] as usize];
        let first = draw();
        let second = draw();
        let share: f64 = self.random.random();
        let between = if first == second { first } else { first * share + second * (1.0 - share) };
        Cut { column, threshold: if between.is_finite() { between } else { f64::MIN } }
    }

    fn sum_targets(&self, rows: &[u32], sums: &mut [f32]) {
        let cells = self.targets.cells();
        let width = sums.len();
        sums.fill(0.0);
        for &row in rows {
            for (sum, target) in sums.iter_mut().zip(&cells[row as usize * width..][..width]) {
                *sum += target;
            }
        }
    }
}
