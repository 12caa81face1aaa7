//! Principal component analysis.

use rand::RngExt;

use super::summary::column_means;
use crate::matrix::Matrix;
use crate::random::seeded;

/// Orthogonal iteration finds a few axes in time linear in the columns, where a full decomposition is cubic.
const ITERATIONS: usize = 40;
/// What is left of a vector after taking out earlier axes is rounding, below this share of its length.
const NEGLIGIBLE: f64 = 1e-10;

/// The directions in which some points vary most.
pub struct PrincipalAxes {
    centre: Vec<f64>,
    /// Orthonormal, the greatest variance first. Those beyond the dimension of the points are zero.
    pub axes: Vec<Vec<f64>>,
    /// Each axis's share of the variance.
    pub shares: Vec<f64>,
}

impl PrincipalAxes {
    /// The leading `count` axes of the rows.
    pub fn fit(mut points: Matrix, count: usize) -> Self {
        let width = points.column_count();
        let centre = column_means(width, points.rows());
        for row in 0..points.row_count() {
            add_scaled(points.row_mut(row), -1.0, &centre);
        }
        let mut random = seeded(0, 0);
        let mut axes: Vec<Vec<f64>> = vec![vec![0.0; width]; count];
        axes.iter_mut().flatten().for_each(|weight| *weight = random.random::<f64>() - 0.5);
        for _ in 0..ITERATIONS {
            axes = axes.iter().map(|axis| times_scatter(&points, axis)).collect();
            orthonormalise(&mut axes);
        }
        let total = dot(points.cells(), points.cells());
        let share = |axis: &Vec<f64>| {
            let along = dot(&times_scatter(&points, axis), axis);
            if total > 0.0 { along / total } else { 0.0 }
        };
        Self { shares: axes.iter().map(share).collect(), centre, axes }
    }

    /// A point's coordinate along one of the axes.
    pub fn coordinate(&self, point: &[f64], axis: usize) -> f64 {
        dot(point, &self.axes[axis]) - dot(&self.centre, &self.axes[axis])
    }
}

/// The product of the centred points' scatter matrix and a vector, without forming the matrix.
fn times_scatter(points: &Matrix, vector: &[f64]) -> Vec<f64> {
    let mut product = vec![0.0; vector.len()];
    points.rows().for_each(|point| add_scaled(&mut product, dot(point, vector), point));
    product
}

/// Gram and Schmidt's process. The second pass removes what rounding left in the first.
fn orthonormalise(vectors: &mut [Vec<f64>]) {
    for position in 0..vectors.len() {
        let (earlier, rest) = vectors.split_at_mut(position);
        let vector = &mut rest[0];
        let length_before = dot(vector, vector).sqrt();
        for axis in earlier.iter().chain(earlier.iter()) {
            let along = dot(vector, axis);
            add_scaled(vector, -along, axis);
        }
        let length = dot(vector, vector).sqrt();
        if length > NEGLIGIBLE * length_before && length.is_normal() {
            vector.iter_mut().for_each(|weight| *weight /= length);
        } else {
            vector.fill(0.0);
        }
    }
}

fn dot(a: &[f64], b: &[f64]) -> f64 {
    a.iter().zip(b).map(|(a, b)| a * b).sum()
}

fn add_scaled(sum: &mut [f64], factor: f64, addend: &[f64]) {
    sum.iter_mut().zip(addend).for_each(|(sum, addend)| *sum += factor * addend);
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn two_copies_of_a_column_make_the_first_axis() {
        // A square grid with one side twice: the variances are as 2 to 1, and there is no third dimension.
        let grid = (0..25).map(|cell| [cell / 5, cell / 5, cell % 5].map(f64::from));
        let pca = PrincipalAxes::fit(Matrix::from_rows(3, grid), 3);
        for (found, expected) in pca.shares.iter().zip([2.0 / 3.0, 1.0 / 3.0, 0.0]) {
            assert!((found - expected).abs() < 1e-9, "{:?}", pca.shares);
        }
        assert!((pca.coordinate(&[4.0, 4.0, 2.0], 0).abs() - 8f64.sqrt()).abs() < 1e-9);
        assert_eq!(pca.axes[2], [0.0; 3]);
    }
}
