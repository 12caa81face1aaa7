//! Cuts a grown tree down to some number of leaves and of algorithms, at the least cost.

use whichalgo_core::stats::ranks::position_of_lowest;

use super::grow::{GrownNode, NEGLIGIBLE};
use super::{Leaf, Node, SmallTree};

/// The best that a subtree can do with some number of leaves.
#[derive(Clone, Copy)]
struct Plan {
    cost: f64,
    /// The leaves of the two branches; nothing where the node is a leaf itself.
    shares: Option<[usize; 2]>,
}

/// A grown tree, ready to be cut to any size.
pub(super) struct Pruner {
    pub nodes: Vec<GrownNode>,
    /// By node, for at most 1, 2, 3 and more leaves.
    plans: Vec<Vec<Plan>>,
}

impl Pruner {
    pub fn new(nodes: Vec<GrownNode>, most_leaves: usize) -> Self {
        let mut plans = vec![Vec::new(); nodes.len()];
        for (at, node) in nodes.iter().enumerate().rev() {
            let as_leaf = Plan { cost: node.cost(node.best()), shares: None };
            plans[at] = match &node.fork {
                Some(fork) => joined_plans(as_leaf, &plans[fork.yes], &plans[fork.no], most_leaves),
                None => vec![as_leaf],
            };
        }
        Self { nodes, plans }
    }

    /// The grown nodes that are leaves of the best tree with at most `count`.
    pub fn leaves(&self, count: usize) -> Vec<usize> {
        let mut leaves = Vec::new();
        let mut pending = vec![(0, count.min(self.plans[0].len()))];
        while let Some((at, count)) = pending.pop() {
            match (&self.nodes[at].fork, self.plans[at][count - 1].shares) {
                (Some(fork), Some([yes, no])) => pending.extend([(fork.yes, yes), (fork.no, no)]),
                _ => leaves.push(at),
            }
        }
        leaves
    }

    /// The algorithms that these leaves pick, the one that would be missed least last.
    pub fn by_worth(&self, leaves: &[usize]) -> Vec<usize> {
        let mut kept: Vec<usize> = leaves.iter().map(|&leaf| self.nodes[leaf].best()).collect();
        kept.sort_unstable();
        kept.dedup();
        for end in (2..=kept.len()).rev() {
            let losses = self.losses_without_each(leaves, &kept[..end]);
            let least = position_of_lowest(losses).unwrap_or(end - 1);
            kept[least..end].rotate_left(1);
        }
        kept
    }

    /// What the leaves would lose if one of `kept` were dropped.
    fn losses_without_each(&self, leaves: &[usize], kept: &[usize]) -> Vec<f64> {
        let mut losses = vec![0.0; kept.len()];
        for node in leaves.iter().map(|&leaf| &self.nodes[leaf]) {
            let mut costs: Vec<f64> = kept.iter().map(|&algorithm| node.totals[algorithm]).collect();
            let best = position_of_lowest(costs.iter().copied()).unwrap_or(0);
            let lowest = costs.swap_remove(best);
            losses[best] += costs.into_iter().fold(f64::INFINITY, f64::min) - lowest;
        }
        losses
    }

    /// The tree with these leaves, each led by its best of `kept`.
    pub fn tree(&self, leaves: &[usize], kept: &[usize]) -> SmallTree {
        let mut is_leaf = vec![false; self.nodes.len()];
        leaves.iter().for_each(|&leaf| is_leaf[leaf] = true);
        let root = &self.nodes[0];
        let mut overall_order: Vec<usize> = (0..root.totals.len()).collect();
        overall_order.sort_by(|&a, &b| root.cost(a).total_cmp(&root.cost(b)));
        let mut tree = SmallTree { nodes: Vec::new(), overall_order, ranges: Vec::new() };
        self.add_subtree(0, &is_leaf, kept, &mut tree);
        tree
    }

    fn add_subtree(&self, at: usize, is_leaf: &[bool], kept: &[usize], tree: &mut SmallTree) {
        let node = &self.nodes[at];
        let position = tree.nodes.len();
        tree.nodes.push(Node::Leaf(leaf(node, kept, &tree.overall_order)));
        let Some(fork) = node.fork.as_ref().filter(|_| !is_leaf[at]) else { return };
        self.add_subtree(fork.yes, is_leaf, kept, tree);
        let otherwise = tree.nodes.len();
        self.add_subtree(fork.no, is_leaf, kept, tree);
        // Dropping an algorithm can leave both branches with one pick.
        if let [Node::Leaf(whole), Node::Leaf(yes), Node::Leaf(no)] = &tree.nodes[position..]
            && whole.pick() == yes.pick()
            && whole.pick() == no.pick()
        {
            tree.nodes.truncate(position + 1);
        } else {
            tree.nodes[position] = Node::Fork { condition: fork.condition.clone(), otherwise };
        }
    }
}

fn joined_plans(as_leaf: Plan, yes: &[Plan], no: &[Plan], most_leaves: usize) -> Vec<Plan> {
    let mut plans = vec![as_leaf];
    for count in 2..=most_leaves.min(yes.len() + no.len()) {
        let mut best = plans[count - 2];
        for of_yes in count.saturating_sub(no.len()).max(1)..=yes.len().min(count - 1) {
            let cost = yes[of_yes - 1].cost + no[count - of_yes - 1].cost;
            if cost < best.cost - NEGLIGIBLE {
                best = Plan { cost, shares: Some([of_yes, count - of_yes]) };
            }
        }
        plans.push(best);
    }
    plans
}

/// Where none of `kept` applies, the leaf keeps its own best.
fn leaf(node: &GrownNode, kept: &[usize], overall_order: &[usize]) -> Leaf {
    let mut order: Vec<usize> = overall_order.iter().copied().filter(|&at| node.applies[at]).collect();
    order.sort_by(|&a, &b| node.totals[a].total_cmp(&node.totals[b]));
    if let Some(pick) = order.iter().position(|algorithm| kept.contains(algorithm)) {
        order[..=pick].rotate_right(1);
    }
    Leaf { order, problems: node.rows }
}
