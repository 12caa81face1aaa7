//! A store's tree of algorithms, for people to read.

use super::rules::{ranked_problems, refuse_unused_settings};
use crate::error::{Result, bail};
use crate::learn::hierarchy::{Contrast, require_few_algorithms};
use crate::learn::rules::{MetaRules, best_of};
use crate::options::Options;
use crate::snapshot::Snapshot;
use crate::table::{Columns, Table};

pub(crate) fn algorithm_tree(snapshot: &Snapshot, options: &Options) -> Result<Table> {
    let subject = "the tree of algorithms";
    refuse_unused_settings(options, subject)?;
    options.refuse_unused("families", !options.scope.families.is_empty(), subject)?;
    let (scope, problems) = ranked_problems(snapshot, options)?;
    let names = &scope.algorithms.names;
    require_few_algorithms(names.len())?;
    let kind = if options.meta_rules == MetaRules::None { MetaRules::HmrHc } else { options.meta_rules };
    let Some(tree) = kind.tree(&problems.training.ranks, options.seed, &options.control)? else {
        bail!("{kind} builds no tree of algorithms; choose hmr-hc or hmr-bkm");
    };
    let mean_ranks = problems.training.ranks.column_means();
    let nodes = walk(&tree, names.len());
    let leaf = |node: &Node| node.contrast.is_none().then(|| &names[node.members[0]]);
    Ok(Columns::new()
        .text("tree", nodes.iter().map(|node| node.drawing(names, &mean_ranks)))
        .count("node", 1..=nodes.len())
        .optional_count("parent", nodes.iter().map(|node| node.parent))
        .optional_text("algorithm", nodes.iter().map(leaf))
        .number("distance", nodes.iter().map(|node| node.contrast.map_or(f64::NAN, |inner| inner.height)))
        .number("mean_rank", nodes.iter().map(|node| mean_ranks[best_of(&node.members, &mean_ranks)]))
        .table([&scope.notices[..], &problems.notices].concat()))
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
