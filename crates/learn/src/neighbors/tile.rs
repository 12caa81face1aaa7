//! A tile of queries, one per vector lane, measured against points as a matrix product.
//!
//! The squared distance is `|q|² + (|p|² - 2 q·p)`. The part in brackets is called the score. It rounds worse than
//! the distance, so it only picks the points that are then measured directly.

use bytemuck::{cast_slice, cast_slice_mut};
use pulp::Simd;

use super::candidates::{Candidates, rounding};
use super::index::Index;
use super::scan::squared_distance;

/// One number for each query of a tile.
pub(super) type Lanes<S, const VECTORS: usize> = [<S as Simd>::f32s; VECTORS];

#[inline(always)]
pub(super) fn floats<S: Simd>(lanes: &[S::f32s]) -> &[f32] {
    cast_slice(lanes)
}

#[inline(always)]
pub(super) fn floats_mut<S: Simd>(lanes: &mut [S::f32s]) -> &mut [f32] {
    cast_slice_mut(lanes)
}

/// Shrinking `|p|²` by this makes up for the rounding of a score.
fn shrink(width: usize) -> f64 {
    1.0 - 4.0 * rounding(width)
}

/// The `|p|²` of the scores.
#[inline(always)]
pub(super) fn shrunk_norms<S: Simd>(simd: S, points: &[f32], width: usize) -> Vec<f32> {
    let origin = vec![0.0; width];
    let mut norms = Vec::with_capacity(points.len() / width);
    for point in points.chunks_exact(width) {
        norms.push(squared_distance(simd, point, &origin) * shrink(width) as f32);
    }
    norms
}

/// A point can matter to a query only if its score is at most this.
#[inline(always)]
fn highest_score(candidates: &Candidates<'_>) -> f32 {
    if candidates.limit.is_infinite() {
        return f32::MAX;
    }
    let shrink = shrink(candidates.query.len());
    (f64::from(candidates.limit) / shrink - candidates.norm * candidates.norm * shrink + 1e-30) as f32
}

pub(super) struct Tile<S: Simd, const VECTORS: usize> {
    simd: S,
    /// Only those on which some query is not 0. Padding and constant features add nothing to a score.
    axes: Vec<Coordinate<S, VECTORS>>,
    /// Each query's highest score that matters. No score passes in a lane without a query.
    pub thresholds: Lanes<S, VECTORS>,
}

struct Coordinate<S: Simd, const VECTORS: usize> {
    index: usize,
    /// The queries' coordinates times -2.
    factors: Lanes<S, VECTORS>,
}

impl<S: Simd, const VECTORS: usize> Tile<S, VECTORS> {
    pub const QUERIES: usize = VECTORS * S::F32_LANES;

    #[inline(always)]
    pub fn new(simd: S, queries: &[Candidates<'_>]) -> Self {
        let zeros = [simd.splat_f32s(0.0); VECTORS];
        let mut axes: Vec<Coordinate<S, VECTORS>> =
            (0..queries[0].query.len()).map(|index| Coordinate { index, factors: zeros }).collect();
        for (lane, candidates) in queries.iter().enumerate() {
            for (axis, value) in axes.iter_mut().zip(&candidates.query) {
                floats_mut::<S>(&mut axis.factors)[lane] = -2.0 * value;
            }
        }
        axes.retain(|axis| floats::<S>(&axis.factors).iter().any(|&factor| factor != 0.0));
        let mut tile = Self { simd, axes, thresholds: [simd.splat_f32s(f32::MIN); VECTORS] };
        tile.refresh_thresholds(queries);
        tile
    }

    #[inline(always)]
    pub fn refresh_thresholds(&mut self, queries: &[Candidates<'_>]) {
        for (threshold, candidates) in floats_mut::<S>(&mut self.thresholds).iter_mut().zip(queries) {
            *threshold = highest_score(candidates);
        }
    }

    /// Scores a block of points, `POINTS` at a time. `scores` must have room for a multiple of that.
    #[inline(always)]
    pub fn score<const POINTS: usize>(&self, block: &[f32], norms: &[f32], scores: &mut [Lanes<S, VECTORS>]) {
        let (groups, _) = scores.as_chunks_mut::<POINTS>();
        let width = block.len() / norms.len();
        for (first, group) in (0..norms.len()).step_by(POINTS).zip(groups) {
            *group = self.score_group(block, width, norms, first);
        }
    }

    #[inline(always)]
    #[allow(clippy::needless_range_loop, reason = "fixed ranges let the compiler keep the sums in registers")]
    fn score_group<const POINTS: usize>(
        &self,
        block: &[f32],
        width: usize,
        norms: &[f32],
        first: usize,
    ) -> [Lanes<S, VECTORS>; POINTS] {
        let simd = self.simd;
        let mut points = [&block[..width]; POINTS];
        let mut sums = [[simd.splat_f32s(0.0); VECTORS]; POINTS];
        for point in 0..POINTS {
            // A short group repeats its last point.
            let place = (first + point).min(norms.len() - 1);
            points[point] = &block[place * width..][..width];
            sums[point] = [simd.splat_f32s(norms[place]); VECTORS];
        }
        for &Coordinate { index, factors } in &self.axes {
            for point in 0..POINTS {
                let coordinate = simd.splat_f32s(points[point][index]);
                for vector in 0..VECTORS {
                    sums[point][vector] =
                        simd.mul_add_e_f32s(factors[vector], coordinate, sums[point][vector]);
                }
            }
        }
        sums
    }

    /// For each query, a squared distance that no point in the box measures less than.
    #[inline(always)]
    pub fn box_distances(&self, corners: &[f32]) -> Lanes<S, VECTORS> {
        let simd = self.simd;
        let (low, high) = corners.split_at(corners.len() / 2);
        let mut sums = [simd.splat_f32s(0.0); VECTORS];
        for &Coordinate { index, factors } in &self.axes {
            // The box is scaled by -2 as the queries are, which turns it over.
            let lowest = simd.splat_f32s(-2.0 * high[index]);
            let highest = simd.splat_f32s(-2.0 * low[index]);
            for (sum, factor) in sums.iter_mut().zip(factors) {
                let gap = simd.sub_f32s(simd.min_f32s(simd.max_f32s(factor, lowest), highest), factor);
                *sum = simd.mul_add_e_f32s(gap, gap, *sum);
            }
        }
        // These sums run in another order than a point's distance, and so round differently.
        let scale = simd.splat_f32s(0.25 * shrink(low.len()) as f32);
        for sum in &mut sums {
            *sum = simd.mul_f32s(*sum, scale);
        }
        sums
    }

    /// Offers each query the points whose scores pass its threshold, and strikes those scores out.
    ///
    /// The scores are those of the slots from `first_slot` on.
    #[inline(always)]
    pub fn offer(
        &mut self,
        scores: &mut [Lanes<S, VECTORS>],
        index: &Index,
        first_slot: usize,
        queries: &mut [Candidates<'_>],
    ) {
        for (first_slot, scores) in (first_slot..).step_by(32).zip(scores.chunks_mut(32)) {
            let passed = self.passed(scores);
            let passed = cast_slice::<S::u32s, u32>(&passed);
            let lanes = passed.iter().rev().fold(0_u64, |lanes, points| lanes << 1 | u64::from(*points != 0));
            for lane in set_bits(lanes) {
                let candidates = &mut queries[lane];
                let limit = candidates.limit;
                for point in set_bits(passed[lane].into()) {
                    let slot = first_slot + point;
                    let squared = squared_distance(self.simd, index.point(slot), &candidates.query);
                    candidates.offer(index.layout.items_at(slot), squared);
                    floats_mut::<S>(&mut scores[point])[lane] = f32::INFINITY;
                }
                if candidates.limit < limit {
                    let threshold = &mut floats_mut::<S>(&mut self.thresholds)[lane];
                    *threshold = threshold.min(highest_score(candidates));
                }
            }
        }
    }

    /// For each query, one bit for each of at most 32 points.
    #[inline(always)]
    fn passed(&self, scores: &[Lanes<S, VECTORS>]) -> [S::u32s; VECTORS] {
        let simd = self.simd;
        let mut passed = [simd.splat_u32s(0); VECTORS];
        for (point, lanes) in scores.iter().enumerate() {
            let bit = simd.splat_u32s(1 << point);
            for ((bits, score), threshold) in passed.iter_mut().zip(lanes).zip(&self.thresholds) {
                let passes = simd.less_than_or_equal_f32s(*score, *threshold);
                *bits = simd.select_u32s(passes, simd.or_u32s(*bits, bit), *bits);
            }
        }
        passed
    }

    /// The same as [`offer`](Self::offer) for queries that have no limit yet. Offering first about the k best
    /// points spares most of the other offers.
    #[inline(always)]
    pub fn offer_best_first(
        &mut self,
        scores: &mut [Lanes<S, VECTORS>],
        index: &Index,
        first_slot: usize,
        queries: &mut [Candidates<'_>],
    ) {
        let k = queries[0].k;
        if scores.len() / 3 > k {
            self.guess_thresholds(scores, k, queries.len());
            self.offer(scores, index, first_slot, queries);
            queries.iter_mut().for_each(Candidates::prune);
            self.refresh_thresholds(queries);
        }
        self.offer(scores, index, first_slot, queries);
    }

    /// Sets thresholds that a few more than k points pass.
    #[inline(always)]
    fn guess_thresholds(&mut self, scores: &[Lanes<S, VECTORS>], k: usize, queries: usize) {
        let mut minima = scores[..=3 * k].to_vec();
        for some in scores.chunks(minima.len()) {
            for (least, score) in minima.as_flattened_mut().iter_mut().zip(some.as_flattened()) {
                *least = self.simd.min_f32s(*least, *score);
            }
        }
        self.thresholds = if k <= MOST_SORTED_IN_LANES {
            self.lowest_in_lanes(&minima, k)
        } else {
            self.lowest_by_selection(&minima, k)
        };
        floats_mut::<S>(&mut self.thresholds)[queries..].fill(f32::MIN);
    }

    /// Each lane's value of this rank, by an insertion sort without branches.
    #[inline(always)]
    fn lowest_in_lanes(&self, values: &[Lanes<S, VECTORS>], rank: usize) -> Lanes<S, VECTORS> {
        let simd = self.simd;
        let mut lowest = vec![[simd.splat_f32s(f32::MAX); VECTORS]; rank + 1];
        for mut carried in values.iter().copied() {
            for kept in &mut lowest {
                for (kept, carried) in kept.iter_mut().zip(&mut carried) {
                    let lower = simd.min_f32s(*kept, *carried);
                    *carried = simd.max_f32s(*kept, *carried);
                    *kept = lower;
                }
            }
        }
        lowest[rank]
    }

    fn lowest_by_selection(&self, values: &[Lanes<S, VECTORS>], rank: usize) -> Lanes<S, VECTORS> {
        let mut lowest = values[0];
        for (lane, lowest) in floats_mut::<S>(&mut lowest).iter_mut().enumerate() {
            let mut own: Vec<f32> = values.iter().map(|lanes| floats::<S>(lanes)[lane]).collect();
            own.select_nth_unstable_by(rank, f32::total_cmp);
            *lowest = own[rank];
        }
        lowest
    }
}

/// Sorting in lanes costs the square of k.
const MOST_SORTED_IN_LANES: usize = 64;

#[inline(always)]
fn set_bits(mut bits: u64) -> impl Iterator<Item = usize> {
    std::iter::from_fn(move || {
        let place = (bits != 0).then(|| bits.trailing_zeros() as usize)?;
        bits &= bits - 1;
        Some(place)
    })
}
