//! SIMD scans for one query. pulp picks the vector instructions when the program runs.

use std::ops::Range;

use pulp::{Arch, Simd, WithSimd};

use super::candidates::Candidates;
use super::index::Index;

/// Points are padded to a multiple of the widest vector.
pub(super) const PADDING: usize = 16;

/// One core reads memory faster from several places at once than from one.
const STREAMS: usize = 4;

/// A padded point as vectors.
#[inline(always)]
fn vectors<S: Simd>(point: &[f32]) -> &[S::f32s] {
    let (whole, _) = S::as_simd_f32s(point);
    whole
}

#[inline(always)]
pub(super) fn squared_distance<S: Simd>(simd: S, a: &[f32], b: &[f32]) -> f32 {
    let mut sum = simd.splat_f32s(0.0);
    for (&a, &b) in vectors::<S>(a).iter().zip(vectors::<S>(b)) {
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
    Arch::new().dispatch(PointScan { points, query, slots, visit });
}

struct PointScan<'a, I, V> {
    points: &'a [f32],
    query: &'a [f32],
    slots: I,
    visit: V,
}

impl<I: Iterator<Item = usize>, V: FnMut(usize, f32)> WithSimd for PointScan<'_, I, V> {
    type Output = ();

    #[inline(always)]
    fn with_simd<S: Simd>(self, simd: S) {
        let Self { points, query, slots, mut visit } = self;
        for slot in slots {
            visit(slot, squared_distance(simd, &points[slot * query.len()..][..query.len()], query));
        }
    }
}

/// The same for the nearest corner, edge or inside of some boxes. It is summed as a point's distance is, and
/// rounding keeps order, so no point in a box measures less.
pub(super) fn visit_box_distances(
    boxes: &[f32],
    query: &[f32],
    chosen: &[usize],
    visit: impl FnMut(usize, f32),
) {
    Arch::new().dispatch(BoxScan { boxes, query, chosen, visit });
}

struct BoxScan<'a, V> {
    boxes: &'a [f32],
    query: &'a [f32],
    chosen: &'a [usize],
    visit: V,
}

impl<V: FnMut(usize, f32)> WithSimd for BoxScan<'_, V> {
    type Output = ();

    #[inline(always)]
    fn with_simd<S: Simd>(mut self, simd: S) {
        let boxes = vectors::<S>(self.boxes);
        let query = vectors::<S>(self.query);
        for &number in self.chosen {
            let (low, high) = boxes[2 * number * query.len()..].split_at(query.len());
            let mut sum = simd.splat_f32s(0.0);
            for ((&own, &low), &high) in query.iter().zip(low).zip(high) {
                let gap = simd.sub_f32s(simd.min_f32s(simd.max_f32s(own, low), high), own);
                sum = simd.mul_add_e_f32s(gap, gap, sum);
            }
            (self.visit)(number, simd.reduce_sum_f32s(sum));
        }
    }
}

/// Writes the box around some points: the lowest value of every coordinate, then the highest.
pub(super) fn enclose(points: &[f32], corners: &mut [f32]) {
    let (low, high) = corners.split_at_mut(corners.len() / 2);
    low.fill(f32::MAX);
    high.fill(f32::MIN);
    for point in points.chunks_exact(low.len()) {
        for ((low, high), &value) in low.iter_mut().zip(&mut *high).zip(point) {
            // Unlike `min` and `max`, which mind NaN, these are one instruction each.
            *low = if value < *low { value } else { *low };
            *high = if value > *high { value } else { *high };
        }
    }
}

pub(super) fn offer_slots(
    index: &Index,
    slots: impl Iterator<Item = usize>,
    candidates: &mut Candidates<'_>,
) {
    // Taken out for the time, since the visitor borrows the rest.
    let query = std::mem::take(&mut candidates.query);
    visit_distances(
        &index.points,
        &query,
        slots,
        #[inline(always)]
        |slot, squared| {
            if squared <= candidates.limit {
                candidates.offer(index.layout.items_at(slot), squared);
            }
        },
    );
    candidates.query = query;
}

/// The same for a range that is too long for the caches.
pub(super) fn offer_range(index: &Index, slots: Range<usize>, candidates: &mut Candidates<'_>) {
    let per_stream = slots.len() / STREAMS;
    Arch::new().dispatch(StreamScan { index, first: slots.start, per_stream, candidates });
    offer_slots(index, slots.start + STREAMS * per_stream..slots.end, candidates);
}

struct StreamScan<'a, 'b> {
    index: &'a Index,
    first: usize,
    per_stream: usize,
    candidates: &'a mut Candidates<'b>,
}

impl WithSimd for StreamScan<'_, '_> {
    type Output = ();

    #[inline(always)]
    fn with_simd<S: Simd>(self, simd: S) {
        let Self { index, first, per_stream, candidates } = self;
        for step in first..first + per_stream {
            let slots: [usize; STREAMS] = std::array::from_fn(|stream| step + stream * per_stream);
            let points = slots.map(|slot| vectors::<S>(index.point(slot)));
            let mut sums = [simd.splat_f32s(0.0); STREAMS];
            for (at, &own) in vectors::<S>(&candidates.query).iter().enumerate() {
                for (sum, point) in sums.iter_mut().zip(points) {
                    let difference = simd.sub_f32s(point[at], own);
                    *sum = simd.mul_add_e_f32s(difference, difference, *sum);
                }
            }
            for (slot, sum) in slots.into_iter().zip(sums) {
                let squared = simd.reduce_sum_f32s(sum);
                if squared <= candidates.limit {
                    candidates.offer(index.layout.items_at(slot), squared);
                }
            }
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_range_in_streams_offers_each_of_its_points_and_no_other() {
        let rows: Vec<[f64; 1]> = (0..40).map(|at| [f64::from(at)]).collect();
        let index = Index::plain(1, &rows.iter().map(|row| &row[..]).collect::<Vec<_>>());
        let nearest = |k: usize| {
            let mut candidates = Candidates::new(PADDING, &[20.2], k, 0, &|_, _| false);
            offer_range(&index, 3..34, &mut candidates);
            let mut items = candidates.items();
            items.sort_unstable();
            items
        };
        assert_eq!(nearest(3), [19, 20, 21]);
        assert_eq!(nearest(40), Vec::from_iter(3..34));
    }
}
