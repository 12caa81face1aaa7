//! Growing a C4.5 tree.

use std::borrow::Cow;

use rayon::prelude::*;
use whichalgo_core::control::Control;
use whichalgo_core::error::Result;

use super::node::{Child, Node, divide};
use super::sorted::{CELLS_PER_TASK, CaseTable, SortedCases};
use super::split::{Case, FEWEST_CASES, Split, Splitter, TOLERANCE, Test};
use crate::metafeatures::sample::Sample;

/// Bounds time and stack on data that can only be peeled a few rows at a time.
const DEEPEST: usize = 200;

struct Grower<'a> {
    sample: &'a Sample,
    splitter: Splitter<'a>,
    /// Whether an attribute's gain counts towards the average that a test must reach.
    counts_for_average: Vec<bool>,
    control: &'a Control,
}

pub(super) fn grow(sample: &Sample, cases: &[Case], control: &Control) -> Result<Node> {
    // A nominal attribute with a value for every few rows has a gain that no honest one could match.
    let mut counts_for_average: Vec<bool> = sample
        .attributes
        .iter()
        .map(|column| column.numbers.is_some() || 10 * column.levels < 3 * cases.len())
        .collect();
    if !counts_for_average.contains(&true) {
        counts_for_average.fill(true);
    }
    Grower { sample, splitter: Splitter::new(sample), counts_for_average, control }.node(cases, None, 0)
}

impl Grower<'_> {
    /// `sorted` may hold more cases, such as the parent's.
    fn node(&self, cases: &[Case], sorted: Option<Cow<'_, SortedCases>>, depth: usize) -> Result<Node> {
        self.control.check()?;
        let mut node = Node::leaf(self.sample, cases);
        if node.weight() < 2.0 * FEWEST_CASES - TOLERANCE || node.errors() < TOLERANCE || depth == DEEPEST {
            return Ok(node);
        }
        let sorted = SortedCases::of(self.sample, cases, sorted);
        node.test = self.choose_test(&self.splits(&node, cases, &sorted));
        if let Some(test) = node.test {
            node.children = self.children(test, cases, sorted, depth + 1)?;
        }
        if training_errors(&node) >= node.errors() - 1e-3 {
            node.make_leaf();
        }
        Ok(node)
    }

    /// The largest grows last and takes over the sorted cases, so a deep tree holds few copies of them.
    fn children(&self, test: Test, cases: &[Case], sorted: SortedCases, depth: usize) -> Result<Vec<Child>> {
        let mut branches = divide(self.sample, test, cases);
        branches.sort_by_key(|branch| branch.cases.len());
        let largest = branches.pop().expect("a test has two branches");
        let mut children = Vec::new();
        for branch in branches {
            let node = self.node(&branch.cases, Some(Cow::Borrowed(&sorted)), depth)?;
            children.push(Child { branch: branch.number, node });
        }
        let node = self.node(&largest.cases, Some(Cow::Owned(sorted)), depth)?;
        children.push(Child { branch: largest.number, node });
        children.sort_by_key(|child| child.branch);
        Ok(children)
    }

    /// The best gain ratio among the tests of at least average gain.
    fn choose_test(&self, splits: &[Split]) -> Option<Test> {
        let counted = || splits.iter().filter(|split| self.counts_for_average[split.test.attribute]);
        counted().next()?;
        let average = counted().map(|split| split.gain).sum::<f64>() / counted().count() as f64;
        let mut best = None;
        let mut best_ratio = 0.0;
        for split in splits {
            if split.gain >= average - 1e-3 && split.gain_ratio() > best_ratio + TOLERANCE {
                best = Some(split.test);
                best_ratio = split.gain_ratio();
            }
        }
        best
    }

    fn splits(&self, node: &Node, cases: &[Case], sorted: &SortedCases) -> Vec<Split> {
        // Numbered among the classes at this node, so that a small node costs little however many there are.
        let place = |class: u32| node.classes.partition_point(|other| other.class < class) as u32;
        let cases: Vec<Case> = cases.iter().map(|case| Case { class: place(case.class), ..*case }).collect();
        let table = CaseTable::new(&cases, node.classes.len());
        let weight = node.weight();
        let split = |attribute: usize| {
            let mut split = self.splitter.split(attribute, sorted.of_attribute(attribute), &table)?;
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
        Some(_) => node.children.iter().map(|child| training_errors(&child.node)).sum(),
        None => node.errors(),
    }
}
