//! The small model's tree, and who wins over the two features that matter most to it.

use std::cmp::Reverse;

use whichalgo_compile::NamedTree;
use whichalgo_core::error::{Result, counted};
use whichalgo_core::stats::ranks::position_of_lowest;
use whichalgo_learn::small::Node;
use whichalgo_report::charts::{FeatureAxis, TreeLeaf, TreeRow, decision_tree, winner_map};
use whichalgo_report::markup::Markup;
use whichalgo_report::page::note;

use super::contents::StoreContents;
use crate::compile::{CompileOptions, Compiled, compile};

/// More would not fit on a screen.
const LEAVES: usize = 16;
const MOST_POINTS: usize = 1_500;

pub(super) fn small_tree(store: &StoreContents<'_>) -> Result<Vec<Markup>> {
    let mut settings = CompileOptions::new().leaves(LEAVES);
    settings.options = store.options.clone();
    let compiled = compile(store.snapshot, &settings)?;
    let named = &compiled.named;
    let points = Points::new(store, named);

    let explanation =
        format!("The tree that compile writes with at most {LEAVES} leaves. {}.", named.held_out_sentence());
    let mut blocks = vec![note(explanation), decision_tree(&tree_rows(named, &points.algorithms))];
    if named.tree.nodes.len() > 1 {
        let shown = store.share_of_problems(points.rows.len());
        blocks.push(note(format!("The best algorithm on {shown}, over what matters most to the tree.")));
        blocks.push(map(store, &compiled, &points));
    }
    Ok(blocks)
}

/// The problems on the map.
struct Points {
    rows: Vec<usize>,
    /// By point, as positions among `algorithms`.
    winners: Vec<usize>,
    /// The tree's algorithms and then the other winners, each by their number of wins.
    algorithms: Vec<usize>,
}

impl Points {
    fn new(store: &StoreContents<'_>, named: &NamedTree) -> Self {
        let training = &store.set.training;
        let ranked = training.ranked_rows();
        let rows: Vec<usize> =
            ranked.iter().copied().step_by(ranked.len().div_ceil(MOST_POINTS).max(1)).collect();
        let winner = |&row: &usize| position_of_lowest(training.ranks.row(row).to_dense()).unwrap_or(0);
        let winners: Vec<usize> = rows.iter().map(winner).collect();

        let mut wins = vec![0; training.algorithm_count()];
        winners.iter().for_each(|&winner| wins[winner] += 1);
        let kept = named.tree.kept();
        let mut algorithms: Vec<usize> =
            (0..wins.len()).filter(|at| wins[*at] > 0 || kept.contains(at)).collect();
        algorithms.sort_by_key(|at| Reverse((kept.contains(at), wins[*at])));
        Self {
            rows,
            winners: winners.iter().map(|&winner| series(&algorithms, winner)).collect(),
            algorithms,
        }
    }
}

fn series(algorithms: &[usize], algorithm: usize) -> usize {
    algorithms.iter().position(|&at| at == algorithm).unwrap_or(usize::MAX)
}

fn tree_rows(named: &NamedTree, algorithms: &[usize]) -> Vec<TreeRow> {
    let mut parents = vec![None; named.tree.nodes.len()];
    let mut rows = Vec::new();
    for (at, node) in named.tree.nodes.iter().enumerate() {
        let parent = parents[at];
        rows.push(match node {
            Node::Fork { condition, otherwise } => {
                parents[at + 1] = Some(at);
                parents[*otherwise] = Some(at);
                TreeRow { parent, text: named.in_words(condition), leaf: None }
            }
            Node::Leaf(leaf) => {
                let drawn = TreeLeaf {
                    series: series(algorithms, leaf.pick()),
                    remark: counted(leaf.problems, "problem"),
                };
                TreeRow { parent, text: named.algorithms[leaf.pick()].clone(), leaf: Some(drawn) }
            }
        });
    }
    rows
}

fn map(store: &StoreContents<'_>, compiled: &Compiled, points: &Points) -> Markup {
    let named = &compiled.named;
    let names: Vec<String> = points.algorithms.iter().map(|&at| named.algorithms[at].clone()).collect();
    let axis = |column: usize| FeatureAxis {
        name: &named.features[column].name,
        values: points.rows.iter().map(|&row| store.set.training.features.row(row)[column]).collect(),
        categories: named.features[column].categories.as_deref(),
    };
    // With a single feature, each winner has a line of its own.
    let by_winner = || FeatureAxis {
        name: "winner",
        values: points.winners.iter().map(|&winner| winner as f64).collect(),
        categories: Some(&names),
    };
    let features = &compiled.fitted.features_by_gain;
    let axes = [axis(features[0]), features.get(1).map_or_else(by_winner, |&second| axis(second))];
    winner_map(axes, &points.winners, &Vec::from_iter(names.iter().map(String::as_str)))
}
