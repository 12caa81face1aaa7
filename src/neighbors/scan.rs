//! SIMD scans. pulp picks the vector instructions when the program runs.

use pulp::{Arch, Simd, WithSimd};

use super::shortlist::Shortlist;

/// Points are padded to a multiple of the widest vector.
pub(super) const PADDING: usize = 16;

#[inline(always)]
pub(super) fn squared_distance<S: Simd>(simd: S, a: &[f32], b: &[f32]) -> f32 {
    let mut sum = simd.splat_f32s(0.0);
    for (&a, &b) in S::as_simd_f32s(a).0.iter().zip(S::as_simd_f32s(b).0) {
        let difference = simd.sub_f32s(a, b);
        sum = simd.mul_add_e_f32s(difference, difference, sum);
    }
    simd.reduce_sum_f32s(sum)
}

/// Calls `visit` with each of these slots and its squared distance from the query.
pub(super) fn visit_distances(
    points: &[f32],
    query: &[f32],
    slots: impl Iterator<Item = usize>,
    visit: impl FnMut(usize, f32),
) {
    struct Scan<'a, I, V>(&'a [f32], &'a [f32], I, V);

    impl<I: Iterator<Item = usize>, V: FnMut(usize, f32)> WithSimd for Scan<'_, I, V> {
        type Output = ();

        #[inline(always)]
        fn with_simd<S: Simd>(self, simd: S) {
            let Self(points, query, slots, mut visit) = self;
            for slot in slots {
                visit(slot, squared_distance(simd, &points[slot * query.len()..][..query.len()], query));
            }
        }
    }
    Arch::new().dispatch(Scan(points, query, slots, visit));
}

/// The same for the nearest corner, edge or inside of some boxes. It is summed as a point's distance is, and
/// rounding keeps order, so no point in a box measures less.
pub(super) fn visit_box_distances(
    boxes: &[f32],
    query: &[f32],
    chosen: &[usize],
    visit: impl FnMut(usize, f32),
) {
    struct Boxes<'a, V>(&'a [f32], &'a [f32], &'a [usize], V);

    impl<V: FnMut(usize, f32)> WithSimd for Boxes<'_, V> {
        type Output = ();

        #[inline(always)]
        fn with_simd<S: Simd>(self, simd: S) {
            let Self(boxes, query, chosen, mut visit) = self;
            let boxes = S::as_simd_f32s(boxes).0;
            let query = S::as_simd_f32s(query).0;
            for &number in chosen {
                let (low, high) = boxes[2 * number * query.len()..].split_at(query.len());
                let mut sum = simd.splat_f32s(0.0);
                for ((&own, &low), &high) in query.iter().zip(low).zip(high) {
                    let gap = simd.sub_f32s(simd.min_f32s(simd.max_f32s(own, low), high), own);
                    sum = simd.mul_add_e_f32s(gap, gap, sum);
                }
                visit(number, simd.reduce_sum_f32s(sum));
            }
        }
    }
    Arch::new().dispatch(Boxes(boxes, query, chosen, visit));
}

pub(super) fn offer_slots(points: &[f32], slots: impl Iterator<Item = usize>, shortlist: &mut Shortlist<'_>) {
    // Taken out for the time, since the visitor borrows the rest.
    let query = std::mem::take(&mut shortlist.query);
    visit_distances(
        points,
        &query,
        slots,
        #[inline(always)]
        |slot, squared| {
            if squared <= shortlist.limit {
                shortlist.offer(slot, squared);
            }
        },
    );
    shortlist.query = query;
}
