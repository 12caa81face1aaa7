//! The nodes of a tree, and how cases go down them.

use std::collections::BTreeMap;

use super::split::{Case, TOLERANCE, Test};
use crate::metafeatures::sample::Sample;

/// A smaller part of a row is dropped, or many gaps and many branches would multiply the cases without bound.
const SMALLEST_PART: f64 = 1e-3;

pub(in crate::metafeatures) struct Node {
    /// The weight of each class that reaches the node, in the order of classes.
    pub classes: Vec<(u32, f64)>,
    pub test: Option<Test>,
    /// The branches that cases reach, in order. Any other branch of the test is an empty leaf.
    pub children: Vec<(u32, Node)>,
}

impl Node {
    pub fn leaf(sample: &Sample, cases: &[Case]) -> Self {
        let mut weights = vec![0.0; sample.class_count];
        cases.iter().for_each(|case| weights[case.class as usize] += case.weight);
        Self {
            classes: (0..).zip(weights).filter(|class| class.1 > 0.0).collect(),
            test: None,
            children: Vec::new(),
        }
    }

    /// A tree of one test.
    pub fn stump(sample: &Sample, cases: &[Case], test: Test) -> Self {
        let children =
            divide(sample, test, cases).map(|(branch, cases)| (branch, Self::leaf(sample, &cases)));
        Self { test: Some(test), children: children.collect(), ..Self::leaf(sample, cases) }
    }

    pub fn weight(&self) -> f64 {
        self.classes.iter().map(|class| class.1).sum()
    }

    /// The weight that it would get wrong as a leaf.
    pub fn errors(&self) -> f64 {
        self.weight() - self.classes.iter().map(|class| class.1).fold(0.0, f64::max)
    }

    pub fn child(&self, branch: u32) -> Option<&Self> {
        self.children.binary_search_by_key(&branch, |child| child.0).ok().map(|place| &self.children[place].1)
    }

    pub fn make_leaf(&mut self) {
        self.test = None;
        self.children.clear();
    }

    /// The most probable class of a row; the earlier among equals.
    pub fn predict(&self, sample: &Sample, row: usize) -> u32 {
        let mut shares = vec![0.0; sample.class_count];
        self.add_shares(sample, row, 1.0, &mut shares);
        let highest = shares.iter().copied().fold(0.0, f64::max);
        shares.iter().take_while(|&&share| share < highest - TOLERANCE).count() as u32
    }

    fn add_shares(&self, sample: &Sample, row: usize, part: f64, shares: &mut [f64]) {
        let scale = part / self.weight();
        match self.test.map(|test| test.branch(sample, row).map(|branch| self.child(branch))) {
            Some(Some(Some(child))) => child.add_shares(sample, row, part, shares),
            Some(None) => {
                self.children
                    .iter()
                    .for_each(|(_, child)| child.add_shares(sample, row, scale * child.weight(), shares));
            }
            _ => self.classes.iter().for_each(|&(class, weight)| shares[class as usize] += scale * weight),
        }
    }
}

/// The cases of each branch that some reach. One without a value goes down all of them, in parts.
pub(super) fn divide(
    sample: &Sample,
    test: Test,
    cases: &[Case],
) -> impl Iterator<Item = (u32, Vec<Case>)> + use<> {
    let mut branches = BTreeMap::<u32, Vec<Case>>::new();
    let mut unknown = Vec::new();
    let mut total = 0.0;
    for &case in cases {
        match test.branch(sample, case.row as usize) {
            Some(branch) => {
                branches.entry(branch).or_default().push(case);
                total += case.weight;
            }
            None => unknown.push(case),
        }
    }
    branches.into_iter().map(move |(branch, mut cases)| {
        let share = cases.iter().map(|case| case.weight).sum::<f64>() / total;
        let parts = unknown.iter().map(|case| Case { weight: case.weight * share, ..*case });
        cases.extend(parts.filter(|part| part.weight >= SMALLEST_PART));
        (branch, cases)
    })
}
