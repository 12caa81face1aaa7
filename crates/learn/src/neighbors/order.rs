//! The order of an index's slots, which keeps near points near in memory.

use super::projection::{AXES, Projected};

/// Consecutive slots that are measured or ruled out together.
pub(super) const BLOCK: usize = 32;

struct ProjectedSlot {
    point: Projected,
    slot: u32,
}

/// The slots in an order in which each block holds near points, and near blocks are near in memory.
pub(super) fn spatial_order(projected: Vec<Projected>) -> Vec<u32> {
    let mut slots: Vec<ProjectedSlot> =
        projected.into_iter().zip(0..).map(|(point, slot)| ProjectedSlot { point, slot }).collect();
    arrange(&mut slots);
    slots.into_iter().map(|projected| projected.slot).collect()
}

/// How many of so many slots come before the split.
pub(super) fn lower_half(slots: usize) -> usize {
    (slots / 2).next_multiple_of(BLOCK)
}

fn arrange(slots: &mut [ProjectedSlot]) {
    if slots.len() <= BLOCK {
        return;
    }
    let axis = widest_axis(slots);
    let middle = lower_half(slots.len());
    slots.select_nth_unstable_by(middle, |a, b| a.point[axis].total_cmp(&b.point[axis]));
    let (lower, upper) = slots.split_at_mut(middle);
    rayon::join(|| arrange(lower), || arrange(upper));
}

/// Judged from a sample.
fn widest_axis(slots: &[ProjectedSlot]) -> usize {
    let spreads: [f32; AXES] = std::array::from_fn(|axis| {
        let values = slots.iter().step_by(slots.len() / BLOCK).map(|slot| slot.point[axis]);
        values.clone().fold(f32::MIN, f32::max) - values.fold(f32::MAX, f32::min)
    });
    (0..AXES).fold(0, |widest, axis| if spreads[axis] > spreads[widest] { axis } else { widest })
}
