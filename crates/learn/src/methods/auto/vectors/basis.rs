//! What a regression is given for a vector: its coordinates, or its likeness to the centres of clusters.

use std::ops::Range;

use serde::{Deserialize, Serialize};
use whichalgo_core::control::Control;
use whichalgo_core::error::Result;
use whichalgo_core::matrix::Matrix;
use whichalgo_core::parallel::Parallel;
use whichalgo_core::random::seeded;
use whichalgo_core::stats::ranks::position_of_lowest;
use whichalgo_core::stats::summary::mean;

use super::ridge::{add_scaled, dot, products};
use crate::forest::sample;

const MOST_CENTRES: usize = 256;
const ROWS_PER_CENTRE: usize = 32;
const ROUNDS: usize = 6;
/// By how many powers of e likeness falls over the usual distance, from nearly linear to nearly the nearest centre.
const SHARPNESSES: [f64; 4] = [2.0, 5.0, 12.0, 32.0];
/// A regression's time grows with the cube of its inputs, so longer vectors are known by their centres alone.
const MOST_COORDINATES: usize = 512;

/// A problem's vectors as one of length 1; nothing where it has none.
pub(super) fn point(features: &[f64], vectors: &[Range<usize>]) -> Option<Vec<f32>> {
    let coordinates = vectors.iter().flat_map(|columns| &features[columns.clone()]);
    let point = coordinates.map(|&value| if value.is_nan() { 0.0 } else { value as f32 });
    normalized(point.collect())
}

fn normalized(mut vector: Vec<f32>) -> Option<Vec<f32>> {
    let length = dot(&vector, &vector).sqrt();
    vector.iter_mut().for_each(|value| *value /= length);
    (length > 0.0).then_some(vector)
}

/// Spherical k-means, for more clusters than the points may have.
pub(super) fn centres(points: &Matrix<f32>, seed: u64, control: &Control) -> Result<Matrix<f32>> {
    let problems = points.row_count();
    let count = (2 * problems.isqrt()).min(problems.div_ceil(2)).min(MOST_CENTRES);
    let mut random = seeded(seed, u64::MAX - 2);
    let rows = sample((0..problems).collect(), ROWS_PER_CENTRE * count, &mut random);
    let mut centres = points.select_rows(&sample(rows.clone(), count, &mut random));
    for _ in 0..ROUNDS {
        control.check()?;
        let nearest = rows.iter().par_map(64, |&row| nearest_centre(&centres, points.row(row)));
        let mut sums = Matrix::filled(count, points.column_count(), 0.0);
        for (&row, centre) in rows.iter().zip(nearest) {
            add_scaled(sums.row_mut(centre), 1.0, points.row(row));
        }
        for (centre, sum) in sums.rows().enumerate() {
            if let Some(direction) = normalized(sum.to_vec()) {
                centres.row_mut(centre).copy_from_slice(&direction);
            }
        }
    }
    Ok(centres)
}

fn nearest_centre(centres: &Matrix<f32>, point: &[f32]) -> usize {
    position_of_lowest(products(centres, point).into_iter().map(|cosine| -f64::from(cosine))).unwrap_or(0)
}

#[derive(Clone, Copy, Debug, Serialize, Deserialize)]
pub(super) enum Basis {
    Coordinates,
    /// The exponential of each centre's cosine times the sharpness, brought to length 1.
    Likeness {
        sharpness: f32,
    },
}

impl Basis {
    /// Those that validation chooses among. Embedders differ in how far apart they put unrelated texts, so
    /// sharpness goes by the points' `cosines` to the centres.
    pub fn candidates(dimensions: usize, cosines: &Matrix<f32>) -> Vec<Self> {
        let usual_distance = mean(cosines.cells().iter().map(|&cosine| 1.0 - f64::from(cosine))).max(1e-4);
        let mut bases = SHARPNESSES
            .map(|sharpness| Self::Likeness { sharpness: (sharpness / usual_distance) as f32 })
            .to_vec();
        bases.extend((dimensions <= MOST_COORDINATES).then_some(Self::Coordinates));
        bases
    }

    pub fn inputs(self, point: &[f32], cosines: &[f32]) -> Vec<f32> {
        let Self::Likeness { sharpness } = self else { return point.to_vec() };
        let highest = cosines.iter().copied().fold(f32::MIN, f32::max);
        // Far smaller ones would be subnormal once multiplied, which is slow.
        let likeness = cosines.iter().map(|cosine| libm::expf((sharpness * (cosine - highest)).max(-20.0)));
        normalized(likeness.collect()).unwrap_or_default()
    }
}
