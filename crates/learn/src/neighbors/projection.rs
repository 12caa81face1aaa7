//! The leading principal components of the points.

use rayon::prelude::*;
use serde::{Deserialize, Serialize};
use whichalgo_core::matrix::Matrix;
use whichalgo_core::simd::vectorized;
use whichalgo_core::stats::pca::PrincipalAxes;

pub(super) const AXES: usize = 8;
const SAMPLE: usize = 2048;

/// A point's coordinates along the axes. Distances between these never exceed those between the points.
pub(super) type Projected = [f32; AXES];

/// Orthonormal axes, stored by feature.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub(crate) struct Projection {
    weights: Vec<Projected>,
}

impl Projection {
    /// The principal axes of a sample, unless the points are too wide for a few axes to bound their distances.
    pub(super) fn fit(points: &[f32], width: usize) -> Option<Self> {
        if width > 512 {
            return None;
        }
        let sample = points.chunks(width).step_by((points.len() / width).div_ceil(SAMPLE));
        let rows = sample.map(|point| Vec::from_iter(point.iter().copied().map(f64::from)));
        let PrincipalAxes { axes, .. } = PrincipalAxes::fit(Matrix::from_rows(width, rows), AXES);
        let weights = (0..width).map(|feature| std::array::from_fn(|axis| axes[axis][feature] as f32));
        Some(Self { weights: weights.collect() })
    }

    #[inline(always)]
    pub(super) fn apply(&self, point: &[f32]) -> Projected {
        // Four sums, so that each addition need not wait for the last. Points are padded to a multiple.
        let mut sums = [[0.0; AXES]; 4];
        let (weights, _) = self.weights.as_chunks::<4>();
        let (values, _) = point.as_chunks::<4>();
        for (weights, values) in weights.iter().zip(values) {
            for ((sum, weights), value) in sums.iter_mut().zip(weights).zip(values) {
                *sum = std::array::from_fn(|axis| sum[axis] + weights[axis] * value);
            }
        }
        std::array::from_fn(|axis| (sums[0][axis] + sums[1][axis]) + (sums[2][axis] + sums[3][axis]))
    }

    pub(super) fn apply_each(&self, points: &[f32]) -> Vec<Projected> {
        let mut projected = vec![[0.0; AXES]; points.len() / self.weights.len()];
        vectorized(
            #[inline(always)]
            || {
                for (own, point) in projected.iter_mut().zip(points.chunks_exact(self.weights.len())) {
                    *own = self.apply(point);
                }
            },
        );
        projected
    }

    pub(super) fn apply_all(&self, points: &[f32]) -> Vec<Projected> {
        points.par_chunks(1024 * self.weights.len()).flat_map_iter(|some| self.apply_each(some)).collect()
    }

    /// The share of points whose projections lie within this squared distance of the query's.
    pub(super) fn share_within(&self, projected: &[Projected], query: &[f32], squared: f32) -> f64 {
        let center = self.apply(query);
        let near = |own: &&Projected| squared_gap(own, &center) <= squared;
        projected.iter().filter(near).count() as f64 / projected.len() as f64
    }
}

pub(super) fn squared_gap(a: &Projected, b: &Projected) -> f32 {
    a.iter().zip(b).map(|(a, b)| (a - b) * (a - b)).sum()
}
