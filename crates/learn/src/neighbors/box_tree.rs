//! Nested boxes around the slots of an index that are in spatial order.

use std::ops::Range;

use rayon::prelude::*;

use super::index::Index;
use super::order::lower_half;
use super::scan::enclose;

/// The most slots in a leaf.
pub(super) const LEAF: usize = 96;

/// Halves the slots as their order did, so that each node is a cell of that k-d tree. The root is node 0.
pub(super) struct BoxTree {
    pub nodes: Vec<Node>,
    /// For each node, the lowest value of every coordinate, then the highest.
    corners: Vec<f32>,
    width: usize,
}

pub(super) struct Node {
    pub slots: Range<usize>,
    /// The second child comes right after it.
    pub first_child: Option<usize>,
}

impl BoxTree {
    pub fn new(index: &Index) -> Self {
        let width = index.layout.width;
        let nodes = halve(index.layout.slot_count());
        let mut corners = vec![0.0; nodes.len() * 2 * width];
        let boxes = corners.par_chunks_mut(2 * width).zip(&nodes);
        boxes.filter(|(_, node)| node.first_child.is_none()).for_each(|(corners, leaf)| {
            enclose(&index.points[leaf.slots.start * width..leaf.slots.end * width], corners);
        });
        for (number, node) in nodes.iter().enumerate().rev() {
            let Some(first_child) = node.first_child else { continue };
            let (earlier, children) = corners.split_at_mut(first_child * 2 * width);
            // The children's four corners span the same box as their points.
            enclose(&children[..4 * width], &mut earlier[number * 2 * width..][..2 * width]);
        }
        Self { nodes, corners, width }
    }

    #[inline(always)]
    pub fn corners(&self, node: usize) -> &[f32] {
        &self.corners[node * 2 * self.width..][..2 * self.width]
    }
}

/// Parents come before their children.
fn halve(slots: usize) -> Vec<Node> {
    let mut nodes = vec![Node { slots: 0..slots, first_child: None }];
    let mut next = 0;
    while let Some(Range { start, end }) = nodes.get(next).map(|node| node.slots.clone()) {
        if end - start > LEAF {
            let middle = start + lower_half(end - start);
            nodes[next].first_child = Some(nodes.len());
            nodes.extend([start..middle, middle..end].map(|slots| Node { slots, first_child: None }));
        }
        next += 1;
    }
    nodes
}
