//! A grown tree, and the problems in its leaves.

use std::hint::select_unpredictable;
use std::ops::ControlFlow::{self, Break, Continue};

use serde::{Deserialize, Serialize};
use whichalgo_core::random::Random;

use super::sample;

#[derive(Clone, Copy, Debug, Serialize, Deserialize)]
pub(super) enum Node {
    /// Codes up to the threshold go to the next node, and the rest to `right`.
    Split {
        column: u32,
        threshold: u16,
        right: u32,
    },
    Leaf(u32),
}

/// Nodes in preorder. What a leaf stands for is kept by the tree's owner, under the leaf's number.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Tree(Box<[Node]>);

impl Tree {
    pub(super) fn new(nodes: Vec<Node>) -> Self {
        Self(nodes.into())
    }

    /// The number of the leaf that a problem with these codes falls in.
    pub fn leaf(&self, codes: &[u16]) -> usize {
        let mut position = 0;
        loop {
            match self.step(position, codes) {
                Continue(next) => position = next,
                Break(leaf) => return leaf,
            }
        }
    }

    /// The same for many trees, a level at a time: in a large forest the waits for memory then overlap.
    pub(super) fn leaves<'a>(trees: impl Iterator<Item = &'a Self>, codes: &[u16]) -> Vec<usize> {
        let mut walking: Vec<(usize, &Self, usize)> =
            trees.enumerate().map(|(number, tree)| (number, tree, 0)).collect();
        let mut leaves = vec![0; walking.len()];
        while !walking.is_empty() {
            walking.retain_mut(|(number, tree, position)| {
                let step = tree.step(*position, codes);
                match step {
                    Continue(next) => *position = next,
                    Break(leaf) => leaves[*number] = leaf,
                }
                step.is_continue()
            });
        }
        leaves
    }

    /// The next node's position, or the leaf's number.
    fn step(&self, position: usize, codes: &[u16]) -> ControlFlow<usize, usize> {
        match self.0[position] {
            Node::Leaf(leaf) => Break(leaf as usize),
            Node::Split { column, threshold, right } => Continue(select_unpredictable(
                codes[column as usize] <= threshold,
                position + 1,
                right as usize,
            )),
        }
    }
}

/// The rows in each leaf of one tree.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Leaves {
    rows: Box<[u32]>,
    ends: Box<[u32]>,
}

impl Leaves {
    pub(super) fn new(rows: Vec<u32>, ends: Vec<u32>) -> Self {
        Self { rows: rows.into(), ends: ends.into() }
    }

    pub fn rows(&self, leaf: usize) -> &[u32] {
        let start = leaf.checked_sub(1).map_or(0, |before| self.ends[before]);
        &self.rows[start as usize..self.ends[leaf] as usize]
    }

    /// The same leaves, each with a sample of at most `most` of its rows.
    pub(super) fn thinned(&self, most: usize, random: &mut Random) -> Self {
        let mut rows = Vec::new();
        let mut ends = Vec::new();
        for leaf in self.iter() {
            if leaf.len() > most {
                rows.extend(sample(leaf.to_vec(), most, random));
            } else {
                rows.extend_from_slice(leaf);
            }
            ends.push(rows.len() as u32);
        }
        Self::new(rows, ends)
    }

    pub fn iter(&self) -> impl ExactSizeIterator<Item = &[u32]> {
        (0..self.ends.len()).map(|leaf| self.rows(leaf))
    }
}
