//! The scan for many queries at once: a matrix product with the queries across the vector lanes.

use bytemuck::{cast_slice, cast_slice_mut};
use pulp::{Arch, Simd, WithSimd};

use super::scan::squared_distance;
use super::shortlist::{Shortlist, rounding};

/// Points per pass of the kernel: with four vectors of queries they fill 24 registers.
const POINTS_AT_ONCE: usize = 6;
/// A block of points and its products stay in the second-level cache.
const BLOCK_FLOATS: usize = 48 * 1024;
const BLOCK_POINTS: usize = 1024;

/// One number for each query of a tile.
type Lanes<S, const VECTORS: usize> = [<S as Simd>::f32s; VECTORS];

/// Offers every point to many shortlists.
pub(super) fn offer_all_to_batch(points: &[f32], width: usize, shortlists: &mut [Shortlist<'_>]) {
    struct Batch<'a, 'b>(&'a [f32], usize, &'a mut [Shortlist<'b>]);

    impl WithSimd for Batch<'_, '_> {
        type Output = ();

        #[inline(always)]
        fn with_simd<S: Simd>(self, simd: S) {
            if S::REGISTER_COUNT >= 32 {
                multiply::<S, 4>(simd, self.0, self.1, self.2);
            } else {
                multiply::<S, 2>(simd, self.0, self.1, self.2);
            }
        }
    }
    Arch::new().dispatch(Batch(points, width, shortlists));
}

/// Shrinking `|p|²` by this makes up for the rounding of a product.
fn shrink(width: usize) -> f64 {
    1.0 - 4.0 * rounding(width)
}

/// A point can matter only if its product, `|p|² - 2 q·p`, is at most this.
fn bar(shortlist: &Shortlist<'_>) -> f32 {
    if shortlist.limit.is_infinite() {
        return f32::MAX;
    }
    let shrink = shrink(shortlist.query.len());
    (f64::from(shortlist.limit) / shrink - shortlist.norm * shortlist.norm * shrink + 1e-30) as f32
}

#[inline(always)]
fn multiply<S: Simd, const VECTORS: usize>(
    simd: S,
    points: &[f32],
    width: usize,
    shortlists: &mut [Shortlist<'_>],
) {
    let lanes = VECTORS * S::F32_LANES;
    let zeros = [simd.splat_f32s(0.0); VECTORS];
    let mut tiles = Vec::new();
    for group in shortlists.chunks(lanes) {
        let mut tile = vec![zeros; width];
        for (lane, shortlist) in group.iter().enumerate() {
            for (vectors, value) in tile.iter_mut().zip(&shortlist.query) {
                cast_slice_mut::<S::f32s, f32>(vectors)[lane] = -2.0 * value;
            }
        }
        tiles.push(tile);
    }
    let block_slots = (BLOCK_FLOATS / width).clamp(1, BLOCK_POINTS).next_multiple_of(POINTS_AT_ONCE);
    let origin = vec![0.0; width];
    let mut norms = Vec::new();
    let mut sums = vec![zeros; block_slots];
    for (number, block) in points.chunks(block_slots * width).enumerate() {
        norms.clear();
        for point in block.chunks_exact(width) {
            norms.push(squared_distance(simd, point, &origin) * shrink(width) as f32);
        }
        for (tile, group) in tiles.iter().zip(shortlists.chunks_mut(lanes)) {
            for (first, some) in (0..norms.len()).step_by(POINTS_AT_ONCE).zip(sums.as_chunks_mut().0) {
                *some = products::<S, VECTORS>(simd, tile, block, &norms, first);
            }
            let sums = &mut sums[..norms.len()];
            let mut bars = [simd.splat_f32s(f32::MIN); VECTORS];
            if number == 0 && sums.len() > 3 * group[0].k {
                guess_bars::<S, VECTORS>(simd, sums, group, &mut bars);
                offer_below::<S, VECTORS>(simd, sums, bars, (points, 0), group);
                group.iter_mut().for_each(Shortlist::prune);
            }
            cast_slice_mut(&mut bars).iter_mut().zip(&*group).for_each(|(own, list)| *own = bar(list));
            offer_below::<S, VECTORS>(simd, sums, bars, (points, number * block_slots), group);
        }
    }
}

/// `|p|² - 2 q·p` for a few points and a tile of queries.
#[inline(always)]
#[allow(clippy::needless_range_loop, reason = "fixed ranges let the compiler keep the sums in registers")]
fn products<S: Simd, const VECTORS: usize>(
    simd: S,
    tile: &[Lanes<S, VECTORS>],
    block: &[f32],
    norms: &[f32],
    first: usize,
) -> [Lanes<S, VECTORS>; POINTS_AT_ONCE] {
    let width = tile.len();
    let mut points = [&block[..width]; POINTS_AT_ONCE];
    let mut sums = [[simd.splat_f32s(0.0); VECTORS]; POINTS_AT_ONCE];
    for point in 0..POINTS_AT_ONCE {
        let at = (first + point).min(norms.len() - 1);
        points[point] = &block[at * width..][..width];
        sums[point] = [simd.splat_f32s(norms[at]); VECTORS];
    }
    for axis in 0..width {
        let queries = tile[axis];
        for point in 0..POINTS_AT_ONCE {
            let coordinate = simd.splat_f32s(points[point][axis]);
            for vector in 0..VECTORS {
                sums[point][vector] = simd.mul_add_e_f32s(queries[vector], coordinate, sums[point][vector]);
            }
        }
    }
    sums
}

/// Bars that a few more than k points pass. Offering those first spares most of the other offers.
#[inline(always)]
fn guess_bars<S: Simd, const VECTORS: usize>(
    simd: S,
    sums: &[Lanes<S, VECTORS>],
    group: &[Shortlist<'_>],
    bars: &mut Lanes<S, VECTORS>,
) {
    let k = group[0].k;
    let mut minima = sums[..=3 * k].to_vec();
    for some in sums.chunks(minima.len()) {
        for (least, sum) in minima.as_flattened_mut().iter_mut().zip(some.as_flattened()) {
            *least = simd.min_f32s(*least, *sum);
        }
    }
    let mut own = Vec::with_capacity(minima.len());
    for (lane, bar) in cast_slice_mut::<S::f32s, f32>(bars)[..group.len()].iter_mut().enumerate() {
        own.clear();
        own.extend(minima.iter().map(|lanes| cast_slice::<S::f32s, f32>(lanes)[lane]));
        *bar = *own.select_nth_unstable_by(k, f32::total_cmp).1;
    }
}

/// Offers the points that pass a query's bar, from slot `start` on, and strikes them out of `sums`.
#[inline(always)]
fn offer_below<S: Simd, const VECTORS: usize>(
    simd: S,
    sums: &mut [Lanes<S, VECTORS>],
    mut bars: Lanes<S, VECTORS>,
    (points, start): (&[f32], usize),
    group: &mut [Shortlist<'_>],
) {
    let none = simd.splat_u32s(0);
    for (first, sums) in (start..).step_by(32).zip(sums.chunks_mut(32)) {
        // For each query, one bit per point.
        let mut passed = [none; VECTORS];
        for (at, lanes) in sums.iter().enumerate() {
            let bit = simd.splat_u32s(1 << at);
            for ((word, sum), bar) in passed.iter_mut().zip(lanes).zip(&bars) {
                let passes = simd.less_than_or_equal_f32s(*sum, *bar);
                *word = simd.select_u32s(passes, simd.or_u32s(*word, bit), *word);
            }
        }
        let words = cast_slice::<S::u32s, u32>(&passed);
        let mut lanes = words.iter().rev().fold(0u64, |lanes, word| lanes << 1 | u64::from(*word != 0));
        while lanes != 0 {
            let lane = lanes.trailing_zeros() as usize;
            let shortlist = &mut group[lane];
            let mut word = words[lane];
            let width = shortlist.query.len();
            while word != 0 {
                let at = word.trailing_zeros() as usize;
                let point = &points[(first + at) * width..][..width];
                shortlist.offer(first + at, squared_distance(simd, point, &shortlist.query));
                cast_slice_mut::<S::f32s, f32>(&mut sums[at])[lane] = f32::INFINITY;
                word &= word - 1;
            }
            let own = &mut cast_slice_mut::<S::f32s, f32>(&mut bars)[lane];
            *own = own.min(bar(shortlist));
            lanes &= lanes - 1;
        }
    }
}
