//! C4.5's error-based pruning, with subtree raising.

use whichalgo_core::control::Control;
use whichalgo_core::error::Result;

use super::node::{Branch, Child, Node, divide};
use super::split::{Case, TOLERANCE, Test};
use crate::metafeatures::sample::Sample;

const CONFIDENCE: f64 = 0.25;
/// The standard normal deviate that is exceeded with probability `CONFIDENCE`.
const DEVIATE: f64 = 0.674_489_750_196_081_7;
/// The smaller tree wins unless it is expected to make this many more errors.
const ALLOWANCE: f64 = 0.1 + TOLERANCE;

/// Fits the subtree's weights to `cases`, prunes it, and returns the errors that it is then expected to make.
pub(super) fn prune(node: &mut Node, sample: &Sample, cases: &[Case], control: &Control) -> Result<f64> {
    control.check()?;
    node.classes = Node::leaf(sample, cases).classes;
    let as_leaf = expected_errors(node);
    while let Some(test) = node.test {
        let as_it_is = prune_children(node, test, sample, cases, control)?;
        let weight = |place: &usize| node.children[*place].node.weight();
        let largest = (0..node.children.len()).max_by(|a, b| weight(a).total_cmp(&weight(b)));
        let raised =
            largest.map_or(as_leaf, |place| errors_on(Some(&node.children[place].node), sample, cases));
        match largest {
            Some(place) if as_leaf > as_it_is.min(raised) + ALLOWANCE => {
                if raised > as_it_is + ALLOWANCE {
                    return Ok(as_it_is);
                }
                let child = node.children.swap_remove(place).node;
                node.test = child.test;
                node.children = child.children;
            }
            _ => node.make_leaf(),
        }
    }
    Ok(as_leaf)
}

fn prune_children(
    node: &mut Node,
    test: Test,
    sample: &Sample,
    cases: &[Case],
    control: &Control,
) -> Result<f64> {
    let mut former = std::mem::take(&mut node.children).into_iter().peekable();
    let mut errors = 0.0;
    for Branch { number, cases } in divide(sample, test, cases) {
        while former.next_if(|child| child.branch < number).is_some() {}
        // Raising brings cases to branches that had none.
        let new_leaf = || Child { branch: number, node: Node::leaf(sample, &cases) };
        let mut child = former.next_if(|child| child.branch == number).unwrap_or_else(new_leaf);
        errors += prune(&mut child.node, sample, &cases, control)?;
        node.children.push(child);
    }
    Ok(errors)
}

/// The errors expected of a subtree's tests if they had these cases to fit their leaves to.
fn errors_on(node: Option<&Node>, sample: &Sample, cases: &[Case]) -> f64 {
    let Some(node @ Node { test: Some(test), .. }) = node else {
        return expected_errors(&Node::leaf(sample, cases));
    };
    let branches = divide(sample, *test, cases);
    branches.iter().map(|branch| errors_on(node.child(branch.number), sample, &branch.cases)).sum()
}

fn expected_errors(leaf: &Node) -> f64 {
    upper_limit(leaf.weight(), leaf.errors())
}

/// The upper confidence limit of the errors in `weight` trials: exact for none, Wilson's from one upwards.
fn upper_limit(weight: f64, errors: f64) -> f64 {
    if errors < 1.0 {
        let flawless = weight * (1.0 - libm::pow(CONFIDENCE, 1.0 / weight));
        return flawless + errors * (upper_limit(weight, 1.0) - flawless);
    }
    if errors + 0.5 >= weight {
        return weight.max(errors);
    }
    let corrected = errors + 0.5;
    let square = DEVIATE * DEVIATE;
    let spread = DEVIATE * (corrected * (1.0 - corrected / weight) + square / 4.0).sqrt();
    weight * (corrected + square / 2.0 + spread) / (weight + square)
}
