//! The shape of a pruned C4.5 tree.

mod grow;
mod node;
mod prune;
mod sorted;
mod split;
#[cfg(test)]
mod tests;
mod weight;

pub(super) use node::Node;
pub(super) use sorted::{CaseTable, SortedCases};
pub(super) use split::{Case, Split, Splitter, TOLERANCE};

use whichalgo_core::control::Control;
use whichalgo_core::error::Result;
use whichalgo_core::stats::summary::mean;

use super::sample::Sample;
use super::{Extraction, Named, Value, named};

const NAMES: [&str; 15] = [
    "height",
    "width",
    "node_num",
    "leaf_num",
    "level_max",
    "level_mean",
    "level_dev",
    "branch_long",
    "branch_short",
    "branch_mean",
    "branch_dev",
    "attr_min",
    "attr_max",
    "attr_mean",
    "attr_dev",
];

pub(super) fn extract(data: &Extraction) -> Result<Named> {
    let sample = match data.classes() {
        Ok(classes) => data.sample(classes, data.sampler.for_tree()),
        Err(reason) => return Ok(named(NAMES, Err(reason))),
    };
    let tree = fit(&sample, 0..sample.row_count(), data.control)?;
    Ok(named(NAMES, Ok(Shape::of(&tree, &sample).measures())))
}

fn fit(sample: &Sample, rows: impl Iterator<Item = usize>, control: &Control) -> Result<Node> {
    let cases: Vec<Case> = rows.map(|row| Case::whole(sample, row)).collect();
    let mut tree = grow::grow(sample, &cases, control)?;
    prune::prune(&mut tree, sample, &cases, control)?;
    Ok(tree)
}

/// Counts by level, from the root down, and by attribute.
struct Shape {
    nodes: Vec<f64>,
    leaves: Vec<f64>,
    tests: Vec<f64>,
}

impl Shape {
    fn of(tree: &Node, sample: &Sample) -> Self {
        let mut shape =
            Self { nodes: Vec::new(), leaves: Vec::new(), tests: vec![0.0; sample.attributes.len()] };
        let mut level = vec![tree];
        let mut nodes = 1;
        while nodes > 0 {
            let tests: Vec<_> = level.iter().filter_map(|node| node.test).collect();
            tests.iter().for_each(|test| shape.tests[test.attribute] += 1.0);
            shape.nodes.push(nodes as f64);
            shape.leaves.push((nodes - tests.len()) as f64);
            nodes = tests.iter().map(|test| test.branch_count(sample)).sum();
            level = level.iter().flat_map(|node| &node.children).map(|child| &child.node).collect();
        }
        shape
    }

    fn measures(&self) -> [Value; 15] {
        let height = self.nodes.len() as f64;
        let leaves = self.leaves.iter().sum::<f64>();
        let over_leaves = |term: &dyn Fn(f64) -> f64| {
            self.leaves.iter().enumerate().map(|(depth, count)| count * term(depth as f64)).sum::<f64>()
                / leaves
        };
        let branch_mean = over_leaves(&|depth| depth);
        let highest = |counts: &[f64]| counts.iter().copied().fold(0.0, f64::max);
        [
            height,
            leaves,
            self.nodes.iter().sum(),
            leaves,
            highest(&self.nodes),
            mean(self.nodes.iter().copied()),
            deviation(&self.nodes),
            height - 1.0,
            self.leaves.iter().take_while(|&&count| count == 0.0).count() as f64,
            branch_mean,
            over_leaves(&|depth| (depth - branch_mean) * (depth - branch_mean)).sqrt(),
            self.tests.iter().copied().fold(f64::INFINITY, f64::min),
            highest(&self.tests),
            mean(self.tests.iter().copied()),
            deviation(&self.tests),
        ]
        .map(Ok)
    }
}

/// Divides by n: the counts are all that there are, not a sample.
fn deviation(counts: &[f64]) -> f64 {
    let centre = mean(counts.iter().copied());
    mean(counts.iter().map(|count| (count - centre) * (count - centre))).sqrt()
}
