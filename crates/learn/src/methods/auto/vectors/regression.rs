//! Every algorithm's deviation from its mean, as a linear function of one basis.

use serde::{Deserialize, Serialize};
use whichalgo_core::control::Stage;
use whichalgo_core::error::Result;
use whichalgo_core::matrix::Matrix;

use super::basis::Basis;
use super::levels::{FEWEST_RESULTS, Irregular, Levels};
use super::ridge::{Moments, add_scaled, dot, products};

/// An irregular algorithm's own strengths are learned along this many principal axes of the inputs.
const OWN_AXES: usize = 64;
/// Further irregular algorithms only follow the regular ones, which bounds the time.
const MOST_IRREGULARS: usize = 64;

#[derive(Debug, Serialize, Deserialize)]
pub(super) struct Regression {
    basis: Basis,
    input_means: Vec<f32>,
    plane: Plane,
}

/// By algorithm.
#[derive(Debug, Serialize, Deserialize)]
struct Plane {
    weights: Matrix<f32>,
    offsets: Vec<f32>,
}

/// The problems that have a vector.
pub(super) struct Examples<'a> {
    pub levels: &'a Levels,
    /// Each one's row of the levels. Below, a row is a position among these.
    pub rows: Vec<usize>,
    pub points: Matrix<f32>,
    pub cosines: Matrix<f32>,
    /// The rows of each fold.
    pub folds: Vec<Vec<usize>>,
}

pub(super) struct CrossFitted {
    pub regression: Regression,
    /// For each row of the levels, the deviations as predicted without its fold.
    pub held_out: Matrix<f32>,
}

impl Regression {
    /// It advances the stage once for each fold.
    pub fn cross_fit(basis: Basis, examples: &Examples<'_>, stage: &Stage<'_>) -> Result<CrossFitted> {
        let Examples { levels, rows, points, cosines, folds } = examples;
        let inputs: Vec<Vec<f32>> =
            points.rows().zip(cosines.rows()).map(|(point, own)| basis.inputs(point, own)).collect();
        let mut inputs = Matrix::from_rows(inputs[0].len(), inputs);
        // Sums in single precision would otherwise lose the small differences within a wide basis.
        let mut input_means = vec![0.0; inputs.column_count()];
        inputs.rows().for_each(|row| add_scaled(&mut input_means, 1.0 / rows.len() as f32, row));
        (0..rows.len()).for_each(|row| add_scaled(inputs.row_mut(row), -1.0, &input_means));

        let shared = levels.shared.select_rows(rows);
        let moments: Vec<Moments> = folds.iter().map(|fold| Moments::new(&inputs, &shared, fold)).collect();
        let mut held_out = Matrix::filled(levels.shared.row_count(), levels.means.len(), 0.0);
        for (number, fold) in folds.iter().enumerate() {
            let others = moments.iter().enumerate().filter(|(other, _)| *other != number);
            let plane = Plane::fit(examples, &inputs, &Moments::joined(others.map(|(_, own)| own)), fold);
            for &row in fold {
                held_out.row_mut(rows[row]).copy_from_slice(&plane.at(inputs.row(row)));
            }
            stage.advance(1)?;
        }
        let plane = Plane::fit(examples, &inputs, &Moments::joined(moments.iter()), &[]);
        Ok(CrossFitted { regression: Self { basis, input_means, plane }, held_out })
    }

    pub fn deviations(&self, point: &[f32], cosines: &[f32]) -> Vec<f32> {
        let mut inputs = self.basis.inputs(point, cosines);
        add_scaled(&mut inputs, -1.0, &self.input_means);
        self.plane.at(&inputs)
    }
}

impl Plane {
    /// `moments` are of all rows but those that are `held_out`.
    fn fit(examples: &Examples<'_>, inputs: &Matrix<f32>, moments: &Moments, held_out: &[usize]) -> Self {
        let levels = examples.levels;
        let shared = moments.solve();
        let mut weights = Matrix::filled(levels.means.len(), inputs.column_count(), 0.0);
        for (algorithm, loadings) in levels.loadings.rows().enumerate() {
            for (&loading, of_column) in loadings.iter().zip(shared.weights.rows()) {
                add_scaled(weights.row_mut(algorithm), loading, of_column);
            }
        }
        let mut plane = Self { weights, offsets: vec![0.0; levels.means.len()] };
        let axes = Matrix::from_rows(inputs.column_count(), shared.axes.rows().take(OWN_AXES));
        for Irregular { algorithm, rows } in levels.irregulars.iter().take(MOST_IRREGULARS) {
            let with_vector = rows.iter().filter_map(|row| examples.rows.binary_search(row).ok());
            let trained_on = with_vector.filter(|row| held_out.binary_search(row).is_err());
            let result = |row: usize| OwnResult {
                inputs: inputs.row(row),
                deviation: levels.deviations.row(examples.rows[row])[*algorithm],
            };
            plane.add_own_strengths(*algorithm, &axes, &Vec::from_iter(trained_on.map(result)));
        }
        plane
    }

    /// Learns from an algorithm's few results what following the others does not explain.
    fn add_own_strengths(&mut self, algorithm: usize, axes: &Matrix<f32>, results: &[OwnResult<'_>]) {
        if results.len() < FEWEST_RESULTS {
            return;
        }
        let along_axes =
            Matrix::from_rows(axes.row_count(), results.iter().map(|own| products(axes, own.inputs)));
        let surprise = |own: &OwnResult<'_>| [own.deviation - dot(self.weights.row(algorithm), own.inputs)];
        let surprises = Matrix::from_rows(1, results.iter().map(surprise));
        let ridge = Moments::new(&along_axes, &surprises, &Vec::from_iter(0..results.len())).solve();
        for (&weight, axis) in ridge.weights.row(0).iter().zip(axes.rows()) {
            add_scaled(self.weights.row_mut(algorithm), weight, axis);
        }
        self.offsets[algorithm] = -dot(ridge.weights.row(0), &ridge.input_means);
    }

    fn at(&self, inputs: &[f32]) -> Vec<f32> {
        let mut deviations = products(&self.weights, inputs);
        add_scaled(&mut deviations, 1.0, &self.offsets);
        deviations
    }
}

struct OwnResult<'a> {
    inputs: &'a [f32],
    deviation: f32,
}
