//! Dot products that round alike on every CPU, which a library's matrix product would not.

use nalgebra::DMatrix;
use rayon::prelude::*;
use whichalgo_core::simd::vectorized;

/// A dot product is summed in this many lanes, which vectorises.
const LANES: usize = 8;
type Lanes = [f64; LANES];

/// So many vectors meet each other one while a stretch of them is in the cache.
const BAND: usize = 16;
const STRETCH: usize = 128;
/// So many of them share each load of the other.
const GROUP: usize = 4;

pub(super) fn dot(first: &[f64], second: &[f64]) -> f64 {
    let mut sums = [0.0; LANES];
    for (a, b) in lanes(first).iter().zip(lanes(second)) {
        for lane in 0..LANES {
            sums[lane] += a[lane] * b[lane];
        }
    }
    finish(&sums, first, second)
}

/// The dot product of every pair, to the bit as [`dot`] gives it.
pub(super) fn products(vectors: &[Vec<f64>]) -> DMatrix<f64> {
    let count = vectors.len();
    let mut products = DMatrix::zeros(count, count);
    let bands = products.as_mut_slice().par_chunks_mut(BAND * count.max(1));
    bands.enumerate().for_each(|(band, columns)| fill_band(vectors, band * BAND, columns));
    products.fill_upper_triangle_with_lower_triangle();
    products
}

/// Fills the columns of the vectors from `first` on, in the rows from `first` on.
fn fill_band(vectors: &[Vec<f64>], first: usize, columns: &mut [f64]) {
    let later = &vectors[first..];
    let band = &later[..BAND.min(later.len())];
    let mut sums = vec![[[0.0; LANES]; BAND]; later.len()];
    vectorized(
        #[inline(always)]
        || sum_band(band, later, &mut sums),
    );
    for (own, column) in columns.chunks_mut(vectors.len()).enumerate() {
        for (other, cell) in column[first..].iter_mut().enumerate() {
            *cell = finish(&sums[other][own], &band[own], &later[other]);
        }
    }
}

#[inline(always)]
fn sum_band(band: &[Vec<f64>], others: &[Vec<f64>], sums: &mut [[Lanes; BAND]]) {
    let length = lanes(&band[0]).len();
    for start in (0..length).step_by(STRETCH) {
        let stretch = start..length.min(start + STRETCH);
        // A short band repeats its last vector.
        let band: [&[Lanes]; BAND] =
            std::array::from_fn(|own| &lanes(&band[own.min(band.len() - 1)])[stretch.clone()]);
        for (other, sums) in others.iter().zip(&mut *sums) {
            let other = &lanes(other)[stretch.clone()];
            for (group, sums) in band.as_chunks().0.iter().zip(sums.as_chunks_mut().0) {
                *sums = sum_group(group, other, *sums);
            }
        }
    }
}

#[inline(always)]
fn sum_group(group: &[&[Lanes]; GROUP], other: &[Lanes], mut sums: [Lanes; GROUP]) -> [Lanes; GROUP] {
    let [a, b, c, d] = *group;
    for ((((other, a), b), c), d) in other.iter().zip(a).zip(b).zip(c).zip(d) {
        for (sums, own) in sums.iter_mut().zip([a, b, c, d]) {
            for lane in 0..LANES {
                sums[lane] += own[lane] * other[lane];
            }
        }
    }
    sums
}

#[inline(always)]
fn lanes(vector: &[f64]) -> &[Lanes] {
    let (whole, _) = vector.as_chunks();
    whole
}

/// Adds up the lanes, and the products that fill no lane.
fn finish(sums: &Lanes, first: &[f64], second: &[f64]) -> f64 {
    let rest = first.len() - first.len() % LANES;
    sums.iter().sum::<f64>() + first[rest..].iter().zip(&second[rest..]).map(|(a, b)| a * b).sum::<f64>()
}
