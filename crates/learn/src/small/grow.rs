//! Grows a tree larger than is wanted, the most promising leaf first.

use whichalgo_core::control::Control;
use whichalgo_core::error::Result;
use whichalgo_core::stats::ranks::position_of_lowest;

use super::Condition;
use super::axes::Axes;
use super::costs::CostTable;
use super::split::{Lanes, NodeRows, Search, Split};

/// Less than this is rounding.
pub(super) const NEGLIGIBLE: f64 = 1e-6;
/// It bounds the time of a pick, and the nesting of generated source.
const MOST_DEPTH: usize = 32;
/// In a leaf, unless the table is small.
const FEWEST_ROWS: usize = 5;

pub(super) struct GrownFork {
    pub condition: Condition,
    pub yes: usize,
    pub no: usize,
}

pub(super) struct GrownNode {
    pub rows: usize,
    /// What each algorithm would cost on all the node's problems.
    pub totals: Vec<f64>,
    /// Whether each algorithm applies to any of them.
    pub applies: Vec<bool>,
    /// How likely each algorithm is not to apply to a new problem.
    risks: Vec<f64>,
    pub fork: Option<GrownFork>,
}

impl GrownNode {
    /// A few problems that all ran an algorithm do not prove that their neighbours can. So the node is charged for
    /// one more group of problems, at its parent's risks.
    fn leaf(table: &CostTable, rows: &[u32], parent: Option<&Self>) -> Self {
        let mut totals = vec![0.0; table.algorithm_count()];
        let mut absences = vec![0.0; table.algorithm_count()];
        for row in rows.iter().map(|&row| row as usize) {
            for (algorithm, &cost) in table.costs.row(row).iter().enumerate() {
                totals[algorithm] += f64::from(cost);
                absences[algorithm] += f64::from(!table.applies(row, algorithm));
            }
        }
        let applies = absences.iter().map(|&count| count < rows.len() as f64).collect();
        let group_rows = table.row_count() as f64 / table.group_count() as f64;
        for (algorithm, risk) in parent.iter().flat_map(|parent| &parent.risks).enumerate() {
            absences[algorithm] += group_rows * risk;
            totals[algorithm] += group_rows * risk * table.penalty;
        }
        let risks = absences.iter().map(|count| count / (rows.len() as f64 + group_rows)).collect();
        Self { rows: rows.len(), totals, applies, risks, fork: None }
    }

    /// An algorithm's total, or infinity where it applies to none of the problems.
    pub fn cost(&self, algorithm: usize) -> f64 {
        if self.applies[algorithm] { self.totals[algorithm] } else { f64::INFINITY }
    }

    pub fn best(&self) -> usize {
        position_of_lowest((0..self.totals.len()).map(|algorithm| self.cost(algorithm))).unwrap_or(0)
    }
}

/// A leaf that can be split.
struct Bud {
    node: usize,
    depth: usize,
    rows: NodeRows,
    split: Split,
}

struct Grower<'a> {
    table: &'a CostTable,
    axes: &'a Axes,
    fewest_rows: usize,
    nodes: Vec<GrownNode>,
    buds: Vec<Bud>,
    lanes: Vec<Lanes>,
}

/// The nodes of a tree on the rows for which `is_training` holds. Parents come before their children.
pub(super) fn grow(
    table: &CostTable,
    axes: &Axes,
    is_training: impl Fn(usize) -> bool,
    most_leaves: usize,
    control: &Control,
) -> Result<Vec<GrownNode>> {
    let kept = |rows: &[u32]| Vec::from_iter(rows.iter().copied().filter(|&row| is_training(row as usize)));
    let rows = NodeRows {
        all: kept(&Vec::from_iter(0..table.row_count() as u32)),
        sorted: axes.numeric.iter().map(|axis| kept(&axis.sorted)).collect(),
    };
    let mut grower = Grower {
        table,
        axes,
        fewest_rows: (rows.all.len() / 20).clamp(1, FEWEST_ROWS),
        nodes: Vec::new(),
        buds: Vec::new(),
        lanes: vec![Lanes::default(); table.row_count()],
    };
    grower.add_leaf(rows, None, 0);
    for _ in 1..most_leaves {
        control.check()?;
        let Some(next) = position_of_lowest(grower.buds.iter().map(|bud| -bud.split.gain)) else { break };
        let bud = grower.buds.remove(next);
        grower.branch(bud);
    }
    Ok(grower.nodes)
}

impl Grower<'_> {
    fn add_leaf(&mut self, rows: NodeRows, parent: Option<usize>, depth: usize) -> usize {
        let node = self.nodes.len();
        let leaf = GrownNode::leaf(self.table, &rows.all, parent.map(|parent| &self.nodes[parent]));
        let best = leaf.best();
        if leaf.totals[best] > NEGLIGIBLE && depth < MOST_DEPTH {
            let search = Search::new(self.table, self.axes, &rows, best, self.fewest_rows, &mut self.lanes);
            if let Some(split) = search.best_split() {
                self.buds.push(Bud { node, depth, rows, split });
            }
        }
        self.nodes.push(leaf);
        node
    }

    fn branch(&mut self, Bud { node, depth, rows, split }: Bud) {
        let mut holds = vec![false; self.table.row_count()];
        for &row in &rows.all {
            let features = self.table.features.row(row as usize);
            holds[row as usize] = split.condition.holds(&|at| features[at]);
        }
        let divided =
            |rows: &Vec<u32>| -> (Vec<u32>, Vec<u32>) { rows.iter().partition(|&&row| holds[row as usize]) };
        let (all_yes, all_no) = divided(&rows.all);
        // A product can overflow where the ratio that was searched did not.
        if all_yes.is_empty() || all_no.is_empty() {
            return;
        }
        let (sorted_yes, sorted_no) = rows.sorted.iter().map(divided).unzip();
        let yes = self.add_leaf(NodeRows { all: all_yes, sorted: sorted_yes }, Some(node), depth + 1);
        let no = self.add_leaf(NodeRows { all: all_no, sorted: sorted_no }, Some(node), depth + 1);
        self.nodes[node].fork = Some(GrownFork { condition: split.condition, yes, no });
    }
}

/// What the forks that ask about each feature save.
pub(super) fn gains_by_feature(nodes: &[GrownNode], feature_count: usize) -> Vec<f64> {
    let cost = |node: &GrownNode| node.cost(node.best());
    let mut gains = vec![0.0; feature_count];
    for node in nodes {
        let Some(fork) = &node.fork else { continue };
        for feature in fork.condition.features() {
            gains[feature] += cost(node) - cost(&nodes[fork.yes]) - cost(&nodes[fork.no]);
        }
    }
    gains
}
