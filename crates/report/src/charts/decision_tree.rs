//! A decision tree as an outline: a row for each question and each leaf.

use super::winners::mark;
use super::{PAGE_WIDTH, label, name_label, polyline, svg};
use crate::markup::Markup;

const ROW_HEIGHT: f64 = 21.0;
const INDENT: f64 = 44.0;
const NAME_ROOM: usize = 60;

/// Parents come before their children, and the branch for yes comes first.
pub struct TreeRow {
    pub parent: Option<usize>,
    /// The question, or the leaf's algorithm.
    pub text: String,
    pub leaf: Option<TreeLeaf>,
}

pub struct TreeLeaf {
    /// The algorithm's mark, as in [`winner_map`](super::winner_map).
    pub series: usize,
    pub remark: String,
}

pub fn decision_tree(rows: &[TreeRow]) -> Markup {
    let y_of = |row: usize| ROW_HEIGHT * (row as f64 + 0.5);
    let mut lefts: Vec<f64> = Vec::new();
    let mut parts = Vec::new();
    for (at, row) in rows.iter().enumerate() {
        let left = row.parent.map_or(2.0, |parent| lefts[parent] + INDENT);
        let y = y_of(at);
        lefts.push(left);
        if let Some(parent) = row.parent {
            let stem = lefts[parent] + 6.0;
            parts.push(polyline("ink", [(stem, y_of(parent) + 9.0), (stem, y), (stem + 10.0, y)]));
            parts.push(label(left - 6.0, y, "end", if parent + 1 == at { "yes" } else { "no" }));
        }
        match &row.leaf {
            Some(leaf) => parts.extend([
                mark(leaf.series, left + 5.0, y),
                name_label(left + 15.0, y, "name halo", &row.text, NAME_ROOM),
                label(PAGE_WIDTH, y, "end", &leaf.remark),
            ]),
            None => parts.push(name_label(left, y, "name", &row.text, NAME_ROOM)),
        }
    }
    svg(PAGE_WIDTH, ROW_HEIGHT * rows.len() as f64, "The decision tree", parts)
}
