//! Which items lie at which point of an index. Each different point has a slot.

use serde::{Deserialize, Serialize};

use super::projection::Projection;

/// Stores hold this as it is, so its fields keep their order.
#[derive(Clone, Debug, Default, Serialize, Deserialize)]
pub struct Layout {
    pub width: usize,
    /// Where each slot's items start, and one more for the end.
    starts: Vec<u32>,
    pub items: Vec<u32>,
    /// Present where the slots are arranged for a tree.
    pub(super) tree_plan: Option<TreePlan>,
}

#[derive(Clone, Debug, Serialize, Deserialize)]
pub(super) struct TreePlan {
    pub projection: Projection,
    /// The share of the points that the projection left to measure on trial queries.
    pub measured_share: f64,
}

impl Layout {
    pub(super) fn one_per_slot(width: usize, items: Vec<u32>) -> Self {
        Self { width, starts: (0..=items.len() as u32).collect(), items, tree_plan: None }
    }

    /// Puts the items 0, 1, 2 and so on in these slots, which must all be used.
    pub(super) fn assign(&mut self, slot_of: &[u32]) {
        self.items = (0..slot_of.len() as u32).collect();
        self.items.sort_by_key(|&item| slot_of[item as usize]);
        let by_slot = self.items.chunk_by(|&a, &b| slot_of[a as usize] == slot_of[b as usize]);
        for (slot, items) in by_slot.enumerate() {
            self.starts[slot + 1] = self.starts[slot] + items.len() as u32;
        }
    }

    pub fn slot_count(&self) -> usize {
        self.starts.len().saturating_sub(1)
    }

    #[inline]
    pub(super) fn items_at(&self, slot: usize) -> &[u32] {
        &self.items[self.starts[slot] as usize..self.starts[slot + 1] as usize]
    }
}
