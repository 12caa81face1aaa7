//! The small model: one decision tree, trained on what wrong picks cost.
//!
//! A [`CostTable`] says what each pick would cost on each problem. [`FittedTree`] grows a tree on it, and lets
//! held-out groups decide how many leaves and algorithms stay. The [`SmallTree`] that results is plain data.

mod axes;
mod condition;
mod costs;
mod duel;
mod fit;
mod grow;
mod impute;
mod prune;
mod range;
mod score;
mod split;
#[cfg(test)]
mod tests;

use serde::{Deserialize, Serialize};

pub use self::condition::{Condition, Quantity};
pub use self::costs::{CostTable, Loss};
pub use self::duel::pick_seconds;
pub use self::fit::FittedTree;
pub use self::range::Range;
pub use self::score::HeldOut;

/// The most leaves that a tree has unless the user says.
pub const USUAL_LEAVES: usize = 64;

/// A decision tree whose leaves order the algorithms. Asking it takes no lock and allocates nothing.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct SmallTree {
    /// The root comes first, and each fork is followed by its branch for yes.
    pub nodes: Vec<Node>,
    /// All algorithms, best first over all problems. It orders those that a leaf does not list.
    pub overall_order: Vec<usize>,
    /// By feature.
    pub ranges: Vec<Range>,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Node {
    Fork {
        condition: Condition,
        /// The position of the branch for no.
        otherwise: usize,
    },
    Leaf(Leaf),
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Leaf {
    /// The algorithms that ran on such problems: the pick, then the others from best to worst.
    pub order: Vec<usize>,
    /// How many problems it was learned from.
    pub problems: usize,
}

impl Leaf {
    #[inline]
    pub fn pick(&self) -> usize {
        self.order[0]
    }
}

impl SmallTree {
    /// The leaf for values in the training set's column order.
    #[inline]
    pub fn leaf(&self, features: &[f64]) -> &Leaf {
        self.leaf_by(|column| features[column])
    }

    /// The same, where `feature` gives the value in a column.
    #[inline]
    pub fn leaf_by(&self, feature: impl Fn(usize) -> f64) -> &Leaf {
        let mut position = 0;
        loop {
            position = match &self.nodes[position] {
                Node::Leaf(leaf) => return leaf,
                Node::Fork { condition, .. } if condition.holds(&feature) => position + 1,
                Node::Fork { otherwise, .. } => *otherwise,
            };
        }
    }

    /// Every algorithm, best first. One that the leaf lists comes a second time.
    pub(crate) fn order(&self, features: &[f64]) -> impl Iterator<Item = usize> {
        self.leaf(features).order.iter().chain(&self.overall_order).copied()
    }

    /// A leaf's best of the allowed algorithms; nothing where none is allowed.
    #[inline]
    pub fn pick_among(&self, leaf: &Leaf, is_allowed: impl Fn(usize) -> bool) -> Option<usize> {
        leaf.order.iter().chain(&self.overall_order).copied().find(|&algorithm| is_allowed(algorithm))
    }

    /// Whether some feature has a value beyond all that were measured, or lacks one that was always there.
    pub fn is_outside(&self, feature: impl Fn(usize) -> f64) -> bool {
        self.ranges.iter().enumerate().any(|(column, range)| !range.contains(feature(column)))
    }

    pub fn leaves(&self) -> impl Iterator<Item = &Leaf> {
        self.nodes.iter().filter_map(|node| if let Node::Leaf(leaf) = node { Some(leaf) } else { None })
    }

    pub fn conditions(&self) -> impl Iterator<Item = &Condition> {
        self.nodes.iter().filter_map(|node| match node {
            Node::Fork { condition, .. } => Some(condition),
            Node::Leaf(_) => None,
        })
    }

    /// The algorithms that some leaf picks, in order. The others are dropped.
    pub fn kept(&self) -> Vec<usize> {
        let picks: std::collections::BTreeSet<usize> = self.leaves().map(Leaf::pick).collect();
        picks.into_iter().collect()
    }

    /// Whether a tree from outside can be walked, and names only features and algorithms that exist.
    pub fn is_sound(&self, feature_count: usize, algorithm_count: usize) -> bool {
        let is_sound = |(at, node): (usize, &Node)| match node {
            Node::Leaf(leaf) => leaf.order.first().is_some_and(|&pick| pick < algorithm_count),
            Node::Fork { condition: Condition::MultipleOf { divisor: 0, .. }, .. } => false,
            Node::Fork { condition, otherwise } => {
                (at + 2..self.nodes.len()).contains(otherwise)
                    && condition.features().iter().all(|&feature| feature < feature_count)
            }
        };
        !self.nodes.is_empty() && self.nodes.iter().enumerate().all(is_sound)
    }

    /// Whether some fork asks about a feature.
    pub fn reads(&self, feature: usize) -> bool {
        self.conditions().any(|condition| condition.features().contains(&feature))
    }
}
