//! The median of a node's codes, by counting in vectors; selection loses to its unpredictable branches.

use std::hint::select_unpredictable;

use bytemuck::cast_slice;
use pulp::{Arch, Simd, WithSimd};

/// Codes are padded to a multiple of this, the widest vector, so that no loop has a tail.
pub(super) const STRIP: usize = 32;

/// The median of the first `count` codes, which lie from `lowest` to `highest`. The rest of their last strip
/// is overwritten.
pub(super) fn median(codes: &mut [u16], count: usize, lowest: u16, highest: u16) -> u16 {
    let codes = &mut codes[..count.next_multiple_of(STRIP)];
    codes[count..].fill(u16::MAX);
    Arch::new().dispatch(Bisection { codes, count, lowest, highest })
}

/// Halves the range of codes until it holds the median.
struct Bisection<'a> {
    codes: &'a [u16],
    count: usize,
    lowest: u16,
    highest: u16,
}

impl WithSimd for Bisection<'_> {
    type Output = u16;

    #[inline(always)]
    fn with_simd<S: Simd>(self, simd: S) -> u16 {
        let Self { codes, count, mut lowest, mut highest } = self;
        let vectors = S::as_simd_u16s(codes).0;
        let half = count.div_ceil(2);
        let mut through = count;
        while lowest < highest {
            let middle = lowest.midpoint(highest);
            let found = codes.len() - count_above(simd, vectors, middle);
            if found == half {
                (lowest, highest, through) = (middle, middle, found);
            } else {
                (lowest, highest, through) = select_unpredictable(
                    found > half,
                    (lowest, middle, found),
                    (middle + 1, highest, through),
                );
            }
        }
        // A difference to a code on the wrong side wraps round, and so is never the least.
        let last = simd.splat_u16s(lowest);
        let next = simd.splat_u16s(lowest + 1);
        let mut gaps = [simd.splat_u16s(u16::MAX); 2];
        for &codes in vectors {
            gaps[0] = simd.min_u16s(gaps[0], simd.sub_u16s(last, codes));
            gaps[1] = simd.min_u16s(gaps[1], simd.sub_u16s(codes, next));
        }
        let below = lowest - least::<S>(gaps[0]);
        let above = least::<S>(gaps[1]).wrapping_add(lowest + 1);
        select_unpredictable(2 * through > count, below, below.midpoint(above))
    }
}

#[inline(always)]
fn least<S: Simd>(lanes: S::u16s) -> u16 {
    cast_slice(&[lanes]).iter().copied().fold(u16::MAX, u16::min)
}

#[inline(always)]
fn count_above<S: Simd>(simd: S, vectors: &[S::u16s], limit: u16) -> usize {
    let limit = simd.splat_u16s(limit);
    let one = simd.splat_u16s(1);
    let mut total = 0;
    for vectors in vectors.chunks(usize::from(u16::MAX) / STRIP) {
        let mut counts = simd.splat_u16s(0);
        for &codes in vectors {
            let excess = simd.sub_u16s(simd.max_u16s(codes, limit), limit);
            counts = simd.add_u16s(counts, simd.min_u16s(excess, one));
        }
        total += usize::from(cast_slice::<_, u16>(&[counts]).iter().sum::<u16>());
    }
    total
}

#[cfg(test)]
mod tests {
    use rand::RngExt;
    use whichalgo_core::random::seeded;

    use super::*;

    #[test]
    fn the_median_is_that_of_sorting_with_vectors_and_without() {
        let mut random = seeded(3, 0);
        for count in (1..70usize).chain([70_000]) {
            let mut codes: Vec<u16> =
                (0..count).map(|_| random.random_range(0..[3, 4000][count % 3 % 2])).collect();
            let mut padded = [&codes[..], &[0; STRIP]].concat();
            let found = median(&mut padded, count, 0, 4000);
            let padded = &padded[..count.next_multiple_of(STRIP)];
            let plain = Bisection { codes: padded, count, lowest: 0, highest: 4000 }.with_simd(pulp::Scalar);
            codes.sort_unstable();
            assert_eq!([found, plain], [codes[(count - 1) / 2].midpoint(codes[count / 2]); 2], "of {count}");
        }
    }
}
