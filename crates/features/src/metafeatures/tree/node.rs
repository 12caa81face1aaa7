//! The nodes of a tree, and how cases go down them.

use super::split::{Case, TOLERANCE, Test};
use crate::metafeatures::sample::Sample;

/// A smaller part of a row is dropped, or many missing values and many branches would multiply the cases without bound.
const SMALLEST_PART: f64 = 1e-3;

pub(in crate::metafeatures) struct Node {
    /// The weight of each class that reaches the node, in the order of classes.
    pub classes: Vec<ClassWeight>,
    pub test: Option<Test>,
    /// The branches that cases reach, in order. Any other branch of the test is an empty leaf.
    pub children: Vec<Child>,
}

#[derive(Clone, Copy)]
pub(in crate::metafeatures) struct ClassWeight {
    pub class: u32,
    pub weight: f64,
}

pub(in crate::metafeatures) struct Child {
    pub branch: u32,
    pub node: Node,
}

/// The cases that go down one branch.
pub(super) struct Branch {
    pub number: u32,
    pub cases: Vec<Case>,
}

impl Node {
    pub fn leaf(sample: &Sample, cases: &[Case]) -> Self {
        let mut weights = vec![0.0; sample.class_count];
        cases.iter().for_each(|case| weights[case.class as usize] += case.weight);
        let classes = (0..).zip(weights).map(|(class, weight)| ClassWeight { class, weight });
        Self {
            classes: classes.filter(|class| class.weight > 0.0).collect(),
            test: None,
            children: Vec::new(),
        }
    }

    /// A tree of one test.
    pub fn stump(sample: &Sample, cases: &[Case], test: Test) -> Self {
        let child = |Branch { number, cases }| Child { branch: number, node: Self::leaf(sample, &cases) };
        let children = divide(sample, test, cases).into_iter().map(child).collect();
        Self { test: Some(test), children, ..Self::leaf(sample, cases) }
    }

    pub fn weight(&self) -> f64 {
        self.classes.iter().map(|class| class.weight).sum()
    }

    /// The weight that it would get wrong as a leaf.
    pub fn errors(&self) -> f64 {
        self.weight() - self.classes.iter().map(|class| class.weight).fold(0.0, f64::max)
    }

    pub fn child(&self, branch: u32) -> Option<&Self> {
        let place = self.children.binary_search_by_key(&branch, |child| child.branch).ok()?;
        Some(&self.children[place].node)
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
        let branch = self.test.and_then(|test| test.branch(sample, row));
        if self.test.is_some() && branch.is_none() {
            for Child { node, .. } in &self.children {
                node.add_shares(sample, row, scale * node.weight(), shares);
            }
        } else if let Some(child) = branch.and_then(|branch| self.child(branch)) {
            child.add_shares(sample, row, part, shares);
        } else {
            for &ClassWeight { class, weight } in &self.classes {
                shares[class as usize] += scale * weight;
            }
        }
    }
}

/// The branches that some cases reach, in order. A case without a value goes down all of them, in parts.
pub(super) fn divide(sample: &Sample, test: Test, cases: &[Case]) -> Vec<Branch> {
    let mut branches: Vec<Branch> = Vec::new();
    let mut unknown = Vec::new();
    let mut total = 0.0;
    for &case in cases {
        let Some(number) = test.branch(sample, case.row as usize) else {
            unknown.push(case);
            continue;
        };
        let place = branches.partition_point(|branch| branch.number < number);
        if branches.get(place).is_none_or(|branch| branch.number != number) {
            branches.insert(place, Branch { number, cases: Vec::new() });
        }
        branches[place].cases.push(case);
        total += case.weight;
    }
    for Branch { cases, .. } in branches.iter_mut().filter(|_| !unknown.is_empty()) {
        let share = cases.iter().map(|case| case.weight).sum::<f64>() / total;
        let parts = unknown.iter().map(|case| Case { weight: case.weight * share, ..*case });
        cases.extend(parts.filter(|part| part.weight >= SMALLEST_PART));
    }
    branches
}
