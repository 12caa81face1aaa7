//! A classification tree whose leaves say whether an algorithm ran there.

use serde::{Deserialize, Serialize};

use super::attendance::{Absence, Tally};
use super::split::{Side, SortedRows, Split};
use whichalgo_core::matrix::Matrix;

const MOST_DEPTH: usize = 32;
/// Runs in fewer groups than this, in a leaf where they are far rarer than usual, are strays and open no region.
const FEWEST_RUNS: f64 = 4.5;

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
pub(super) enum Region {
    Ran,
    /// Between the two others, or without the feature that tells them apart.
    Unseen,
    NeverRan,
}

#[derive(Clone, Debug, Serialize, Deserialize)]
enum Node {
    Leaf(Region),
    /// The low side is the next node.
    Fork {
        split: Split,
        high: usize,
    },
}

#[derive(Clone, Debug, Serialize, Deserialize)]
pub(super) struct RegionTree {
    nodes: Vec<Node>,
}

struct Leaf {
    node: usize,
    tally: Tally,
}

struct Grower<'a> {
    features: &'a Matrix,
    tallies: &'a [Tally],
    absence: Absence,
    nodes: Vec<Node>,
    leaves: Vec<Leaf>,
}

impl RegionTree {
    /// Nothing where the algorithm ran in every leaf.
    pub fn grow(features: &Matrix, rows: &SortedRows, tallies: &[Tally], absence: Absence) -> Option<Self> {
        let mut grower = Grower { features, tallies, absence, nodes: Vec::new(), leaves: Vec::new() };
        grower.add_node(rows, 0);
        let Grower { mut nodes, leaves, .. } = grower;

        let with_runs = leaves.iter().map(|leaf| leaf.tally).filter(|tally| tally.ran > 0.0);
        let usual_rate =
            with_runs.map(|tally| tally.ran * tally.rate()).sum::<f64>() / rows.total(tallies).ran;
        let is_empty = |leaf: &&Leaf| match absence {
            Absence::Observed => leaf.tally.ran < FEWEST_RUNS && leaf.tally.rate() < usual_rate / 2.0,
            Absence::Stated => leaf.tally.ran < leaf.tally.absent,
        };
        let empty: Vec<&Leaf> = leaves.iter().filter(is_empty).collect();
        for leaf in &empty {
            nodes[leaf.node] = Node::Leaf(Region::NeverRan);
        }
        (!empty.is_empty()).then_some(Self { nodes })
    }

    pub fn region(&self, features: &[f64]) -> Region {
        self.region_under(0, features)
    }

    fn region_under(&self, node: usize, features: &[f64]) -> Region {
        let (split, high) = match &self.nodes[node] {
            Node::Leaf(region) => return *region,
            Node::Fork { split, high } => (split, *high),
        };
        let on_low_side = || self.region_under(node + 1, features);
        let on_high_side = || self.region_under(high, features);
        match split.side(features) {
            Some(Side::Low) => on_low_side(),
            Some(Side::High) => on_high_side(),
            None => Some(on_low_side()).filter(|&low| low == on_high_side()).unwrap_or(Region::Unseen),
        }
    }
}

impl Grower<'_> {
    fn add_node(&mut self, rows: &SortedRows, depth: usize) {
        let node = self.nodes.len();
        self.nodes.push(Node::Leaf(Region::Ran));
        let split = if depth < MOST_DEPTH { Split::best(rows, self.tallies, self.absence) } else { None };
        let Some(split) = split else {
            self.leaves.push(Leaf { node, tally: rows.total(self.tallies) });
            return;
        };
        let features = self.features;
        let rows_on = |side: Side| rows.filtered(|row| split.side(features.row(row)) == Some(side));
        self.add_node(&rows_on(Side::Low), depth + 1);
        self.nodes[node] = Node::Fork { split, high: self.nodes.len() };
        self.add_node(&rows_on(Side::High), depth + 1);
    }
}
