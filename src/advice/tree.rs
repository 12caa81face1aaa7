//! A store's tree of algorithms, for people to read.

use whichalgo_core::error::{Result, bail};
use whichalgo_core::message::Notice;
use whichalgo_learn::hierarchy::{Contrast, require_few_algorithms};
use whichalgo_learn::rules::{MetaRules, best_of};
#[cfg(feature = "tables")]
use whichalgo_tables::table::{Columns, Table};

use super::rules::ranked_problems;
use crate::options::{LABEL_SETTINGS, RuleOptions, no_effect};
use crate::snapshot::Snapshot;

/// The algorithms grouped by how alike they rank; see [`Snapshot::algorithm_tree`].
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct AlgorithmTree {
    /// Parents come before their children.
    pub nodes: Vec<TreeNode>,
    /// What the reader should know.
    pub notices: Vec<Notice>,
}

/// One algorithm, or a group of them.
#[derive(Clone, Debug, PartialEq)]
#[non_exhaustive]
pub struct TreeNode {
    /// Its line in a drawing of the tree. A group is drawn as the pair that its rules are about.
    pub drawing: String,
    /// Its parent's position among the nodes, from 1.
    pub parent: Option<usize>,
    /// The algorithm, at a leaf.
    pub algorithm: Option<String>,
    /// In a group, the largest distance between two algorithms' ranks.
    pub distance: Option<f64>,
    /// The best mean rank of its algorithms.
    pub mean_rank: f64,
}

#[cfg(feature = "tables")]
impl AlgorithmTree {
    /// `tree, node, parent, algorithm, distance, mean_rank`.
    pub fn to_table(&self) -> Table {
        let nodes = || self.nodes.iter();
        Columns::new()
            .text("tree", nodes().map(|node| &node.drawing))
            .count("node", 1..=self.nodes.len())
            .optional_count("parent", nodes().map(|node| node.parent))
            .optional_text("algorithm", nodes().map(|node| node.algorithm.as_ref()))
            .number("distance", nodes().map(|node| node.distance))
            .number("mean_rank", nodes().map(|node| node.mean_rank))
            .table(self.notices.clone())
    }
}

pub(crate) fn algorithm_tree(snapshot: &Snapshot, settings: &RuleOptions) -> Result<AlgorithmTree> {
    let subject = "the tree of algorithms";
    let options = &settings.options;
    options.refuse(&[LABEL_SETTINGS, &["families"]].concat(), subject)?;
    if !settings.about.is_empty() {
        return Err(no_effect("algorithm", subject));
    }
    let (scope, problems) = ranked_problems(snapshot, options)?;
    let names = &scope.algorithms.names;
    require_few_algorithms(names.len())?;
    let kind = if options.meta_rules == MetaRules::None { MetaRules::HmrHc } else { options.meta_rules };
    let Some(tree) = kind.tree(&problems.training.ranks, options.seed, &options.control)? else {
        bail!("{kind} builds no tree of algorithms; choose hmr-hc or hmr-bkm");
    };
    let mean_ranks = problems.training.ranks.column_means();
    let nodes = walk(&tree, names.len()).into_iter().map(|node| TreeNode {
        drawing: node.drawing(names, &mean_ranks),
        parent: node.parent,
        algorithm: node.contrast.is_none().then(|| names[node.members[0]].clone()),
        distance: node.contrast.map(|inner| inner.height),
        mean_rank: mean_ranks[best_of(&node.members, &mean_ranks)],
    });
    Ok(AlgorithmTree { nodes: nodes.collect(), notices: [&scope.notices[..], &problems.notices].concat() })
}

struct Node<'a> {
    members: Vec<usize>,
    /// `None` at a leaf.
    contrast: Option<&'a Contrast>,
    /// Nodes are numbered from 1.
    parent: Option<usize>,
    /// The lines to the left of this node, and to the left of its children's.
    branch: String,
    indent: String,
}

impl Node<'_> {
    fn drawing(&self, names: &[String], mean_ranks: &[f64]) -> String {
        let Some(contrast) = self.contrast else {
            return format!("{}{}", self.branch, names[self.members[0]]);
        };
        let [first, second] = contrast.sides.each_ref().map(|side| &names[best_of(side, mean_ranks)]);
        format!("{}({first} vs {second})", self.branch)
    }
}

/// The nodes in the order in which they are drawn.
fn walk(tree: &[Contrast], algorithms: usize) -> Vec<Node<'_>> {
    let node = |members: Vec<usize>, parent, branch, indent| {
        let splits = |contrast: &&Contrast| {
            contrast.sides[0][0] == members[0]
                && contrast.sides.iter().map(Vec::len).sum::<usize>() == members.len()
        };
        Node { contrast: tree.iter().find(splits), members, parent, branch, indent }
    };
    let mut nodes = Vec::new();
    let mut open = vec![node((0..algorithms).collect(), None, String::new(), String::new())];
    while let Some(next) = open.pop() {
        let sides = next.contrast.into_iter().flat_map(|contrast| contrast.sides.iter().rev());
        for (side, lines) in sides.zip([["└ ", "  "], ["├ ", "│ "]]) {
            let [branch, indent] = lines.map(|line| format!("{}{line}", next.indent));
            open.push(node(side.clone(), Some(nodes.len() + 1), branch, indent));
        }
        nodes.push(next);
    }
    nodes
}
