//! The scan for many queries at once.

use pulp::{Arch, Simd, WithSimd};

use super::candidates::Candidates;
use super::index::Index;
use super::tile::{Tile, shrunk_norms};

/// Points per pass of the kernel: with four vectors of queries they fill 24 registers.
const POINTS_AT_ONCE: usize = 6;
/// A block of points and its scores stay in the second-level cache.
const BLOCK_FLOATS: usize = 80 * 1024;
const BLOCK_POINTS: usize = 1024;

/// Offers every point to many queries.
pub(super) fn offer_all_to_batch(index: &Index, queries: &mut [Candidates<'_>]) {
    Arch::new().dispatch(BatchScan { index, queries });
}

struct BatchScan<'a, 'b> {
    index: &'a Index,
    queries: &'a mut [Candidates<'b>],
}

impl WithSimd for BatchScan<'_, '_> {
    type Output = ();

    #[inline(always)]
    fn with_simd<S: Simd>(self, simd: S) {
        if S::REGISTER_COUNT >= 32 { self.run::<S, 4>(simd) } else { self.run::<S, 2>(simd) }
    }
}

impl BatchScan<'_, '_> {
    #[inline(always)]
    fn run<S: Simd, const VECTORS: usize>(self, simd: S) {
        let Self { index, queries } = self;
        let width = index.layout.width;
        let per_tile = Tile::<S, VECTORS>::QUERIES;
        let mut tiles = Vec::new();
        for group in queries.chunks(per_tile) {
            tiles.push(Tile::<S, VECTORS>::new(simd, group));
        }
        let block_slots = (BLOCK_FLOATS / width).clamp(1, BLOCK_POINTS).next_multiple_of(POINTS_AT_ONCE);
        let mut scores = vec![[simd.splat_f32s(0.0); VECTORS]; block_slots];
        for (number, block) in index.points.chunks(block_slots * width).enumerate() {
            let norms = shrunk_norms(simd, block, width);
            for (tile, group) in tiles.iter_mut().zip(queries.chunks_mut(per_tile)) {
                tile.score::<POINTS_AT_ONCE>(block, &norms, &mut scores);
                let scores = &mut scores[..norms.len()];
                if number == 0 {
                    tile.offer_best_first(scores, index, 0, group);
                } else {
                    tile.offer(scores, index, number * block_slots, group);
                }
            }
        }
    }
}
