//! The plane of the first two principal components.

use ndarray::{Array1, ArrayView1};
use rand::RngExt;
use whichalgo_core::matrix::Matrix;
use whichalgo_core::random::seeded;
use whichalgo_core::stats::summary::column_means;
use whichalgo_learn::neighbors::{Scale, Scaling};

/// Power iteration finds two axes in time linear in the features, where a full decomposition is cubic.
const ITERATIONS: usize = 100;

pub(super) struct Plane {
    scale: Scale,
    centre: Array1<f64>,
    axes: [Array1<f64>; 2],
    /// Each axis's share of the variance.
    pub variances: [f64; 2],
}

impl Plane {
    /// Features count by their quantiles, since a few outliers would otherwise crowd the rest into a corner.
    pub fn fit(features: &Matrix) -> Self {
        let scale = Scale::fit(Scaling::Quantile, features);
        let scaled = scale.apply_all(features.clone());
        let centre = Array1::from(column_means(scaled.column_count(), scaled.rows()));
        let mut points: Vec<Array1<f64>> =
            scaled.rows().map(|row| &ArrayView1::from(row) - &centre).collect();
        let spread = |points: &[Array1<f64>]| points.iter().map(|point| point.dot(point)).sum::<f64>();
        let total = spread(&points);
        let mut variances = [0.0; 2];
        let axes = [0, 1].map(|component| {
            let before = spread(&points);
            if before <= 1e-12 * total {
                return Array1::zeros(centre.len());
            }
            let axis = leading_axis(&points, centre.len());
            for point in &mut points {
                let along = point.dot(&axis);
                point.scaled_add(-along, &axis);
            }
            variances[component] = (before - spread(&points)) / total;
            axis
        });
        Self { scale, centre, axes, variances }
    }

    pub fn place(&self, features: &[f64]) -> [f64; 2] {
        let point = Array1::from(self.scale.apply(features)) - &self.centre;
        self.axes.each_ref().map(|axis| point.dot(axis))
    }
}

fn leading_axis(points: &[Array1<f64>], width: usize) -> Array1<f64> {
    let mut random = seeded(0, 0);
    let start = Array1::from_shape_fn(width, |_| random.random::<f64>());
    (0..ITERATIONS).fold(start, |axis, _| {
        let mut next = Array1::zeros(width);
        points.iter().for_each(|point| next.scaled_add(point.dot(&axis), point));
        let length: f64 = next.dot(&next);
        next / length.sqrt()
    })
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn two_copies_of_a_feature_make_the_first_component() {
        // A square grid with one side twice: the variances are as 2 to 1.
        let grid = (0..25).map(|cell| [cell / 5, cell / 5, cell % 5].map(f64::from));
        let plane = Plane::fit(&Matrix::from_rows(3, grid));
        assert!(
            (plane.variances[0] - 2.0 / 3.0).abs() < 1e-9 && (plane.variances[1] - 1.0 / 3.0).abs() < 1e-9
        );
        let [along, across] = plane.place(&[4.0, 4.0, 2.0]);
        assert!((along.abs() - 2f64.sqrt() * 10.0 / 24.0).abs() < 1e-9 && across.abs() < 1e-9);
    }
}
