//! Growing a C4.5 tree.

use rayon::prelude::*;

use super::node::{Node, divide};
use super::split::{Case, FEWEST_CASES, Split, Splitter, TOLERANCE, Test};
use crate::control::Control;
use crate::error::Result;
use crate::metafeatures::sample::Sample;

/// Bounds time and stack on data that can only be peeled a few rows at a time.
const DEEPEST: usize = 200;
/// Fewer cells than this are not worth sharing between threads.
const CELLS_PER_TASK: usize = 20_000;

struct Grower<'a> {
    sample: &'a Sample,
    splitter: Splitter<'a>,
    /// Whether an attribute's gain counts towards the average that a test must reach.
    sets_the_bar: Vec<bool>,
    control: &'a Control,
}

pub(super) fn grow(sample: &Sample, cases: &[Case], control: &Control) -> Result<Node> {
    // A nominal attribute with a value for every few rows has a gain that no honest one could match.
    let mut sets_the_bar: Vec<bool> = sample
        .attributes
        .iter()
        .map(|column| column.numbers.is_some() || 10 * column.levels < 3 * cases.len())
        .collect();
    if !sets_the_bar.contains(&true) {
        sets_the_bar.fill(true);
    }
    Grower { sample, splitter: Splitter::new(sample), sets_the_bar, control }.node(cases, 0)
}

impl Grower<'_> {
    fn node(&self, cases: &[Case], depth: usize) -> Result<Node> {
        self.control.check()?;
        let mut node = Node::leaf(self.sample, cases);
        if node.weight() < 2.0 * FEWEST_CASES - TOLERANCE || node.errors() < TOLERANCE || depth == DEEPEST {
            return Ok(node);
        }
        node.test = self.choose_test(&node, cases);
        for (branch, cases) in node.test.into_iter().flat_map(|test| divide(self.sample, test, cases)) {
            node.children.push((branch, self.node(&cases, depth + 1)?));
        }
        if training_errors(&node) >= node.errors() - 1e-3 {
            node.make_leaf();
        }
        Ok(node)
    }

    /// The best gain ratio among the tests of at least average gain.
    fn choose_test(&self, node: &Node, cases: &[Case]) -> Option<Test> {
        let splits = self.splits(node, cases);
        let counted = || splits.iter().filter(|split| self.sets_the_bar[split.test.attribute]);
        counted().next()?;
        let average = counted().map(|split| split.gain).sum::<f64>() / counted().count() as f64;
        let mut best = None;
        let mut best_ratio = 0.0;
        for split in &splits {
            if split.gain >= average - 1e-3 && split.gain_ratio() > best_ratio + TOLERANCE {
                (best, best_ratio) = (Some(split.test), split.gain_ratio());
            }
        }
        best
    }

    fn splits(&self, node: &Node, cases: &[Case]) -> Vec<Split> {
        // Numbered among the classes at this node, so that a small node costs little however many there are.
        let place = |class: u32| node.classes.partition_point(|other| other.0 < class) as u32;
        let cases: Vec<Case> = cases.iter().map(|case| Case { class: place(case.class), ..*case }).collect();
        let weight = node.weight();
        let split = |attribute: usize| {
            let mut split = self.splitter.split(attribute, &cases, node.classes.len())?;
            // A threshold pays for the bits that name it.
            split.gain -= libm::log2(split.candidates as f64) / weight;
            (split.gain > TOLERANCE || self.sample.attributes[attribute].numbers.is_none()).then_some(split)
        };
        let attributes = (0..self.sample.attributes.len()).into_par_iter();
        attributes.with_min_len(CELLS_PER_TASK.div_ceil(cases.len())).filter_map(split).collect()
    }
}

fn training_errors(node: &Node) -> f64 {
    match node.test {
        Some(_) => node.children.iter().map(|(_, child)| training_errors(child)).sum(),
        None => node.errors(),
    }
}
