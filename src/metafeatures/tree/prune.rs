//! C4.5's error-based pruning, with subtree raising.

use super::node::{Node, divide};
use super::split::{Case, TOLERANCE};
use crate::control::Control;
use crate::error::Result;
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
        let mut former = std::mem::take(&mut node.children).into_iter().peekable();
        let mut as_it_is = 0.0;
        for (branch, cases) in divide(sample, test, cases) {
            while former.next_if(|child| child.0 < branch).is_some() {}
            // Raising brings cases to branches that had none.
            let mut child = former
                .next_if(|child| child.0 == branch)
                .map_or_else(|| Node::leaf(sample, &cases), |child| child.1);
            as_it_is += prune(&mut child, sample, &cases, control)?;
            node.children.push((branch, child));
        }
        let weight = |place: &usize| node.children[*place].1.weight();
        let largest = (0..node.children.len()).max_by(|a, b| weight(a).total_cmp(&weight(b)));
        let raised = largest.map_or(as_leaf, |place| errors_on(Some(&node.children[place].1), sample, cases));
        match largest {
            Some(place) if as_leaf > as_it_is.min(raised) + ALLOWANCE => {
                if raised > as_it_is + ALLOWANCE {
                    return Ok(as_it_is);
                }
                let (_, child) = node.children.swap_remove(place);
                (node.test, node.children) = (child.test, child.children);
            }
            _ => node.make_leaf(),
        }
    }
    Ok(as_leaf)
}

/// The errors expected of a subtree's tests if they had these cases to fit their leaves to.
fn errors_on(node: Option<&Node>, sample: &Sample, cases: &[Case]) -> f64 {
    match node.and_then(|node| Some((node, node.test?))) {
        Some((node, test)) => divide(sample, test, cases)
            .map(|(branch, cases)| errors_on(node.child(branch), sample, &cases))
            .sum(),
        None => expected_errors(&Node::leaf(sample, cases)),
    }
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
