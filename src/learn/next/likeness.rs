//! How much each stored problem resembles a new one, in features and in the results of its trials.

use crate::control::Control;
use crate::error::Result;
use crate::learn::forest::{Bins, Planting, Sparse, Weigher};
use crate::learn::{Settings, TrainingSet};
use crate::matrix::Matrix;
use crate::stats::summary::{mean, quantile, share_below, sorted_known};

const TREES: usize = 100;
/// The features decide this share of a problem's weight; the rest is spread evenly.
const FEATURE_SHARE: f32 = 0.5;
/// Agreement with the trials is flattened until about this many problems count, or a sixth of a small store.
const EFFECTIVE_PROBLEMS: f64 = 60.0;
/// This much of a shift that all trials share is forgiven: it tells difficulty, not which algorithm wins.
const FORGIVEN: f32 = 0.85;
const LANDMARKS: usize = 2000;

#[derive(Debug)]
pub(super) struct Likeness {
    forest: Option<(Bins, Weigher)>,
    /// Quantiles of all costs. Costs are compared by their place among these, whatever the metric's shape.
    landmarks: Vec<f64>,
    /// One row per algorithm, one column per problem; NaN is unknown.
    places: Matrix<f32>,
}

impl Likeness {
    pub fn fit(
        training: &TrainingSet,
        problems: &[usize],
        costs: &Sparse<f64>,
        settings: &Settings,
        control: &Control,
    ) -> Result<Self> {
        let sorted = sorted_known(costs.iter().map(|(_, _, cost)| cost));
        let landmarks: Vec<f64> =
            (0..=LANDMARKS).map(|step| quantile(&sorted, step as f64 / LANDMARKS as f64)).collect();
        let mut places = Matrix::filled(costs.algorithm_count(), problems.len(), f32::NAN);
        for (row, algorithm, cost) in costs.iter() {
            places.row_mut(algorithm)[row] = share_below(&landmarks, cost) as f32;
        }
        Ok(Self { forest: plant(training, problems, settings, control)?, landmarks, places })
    }

    /// One weight per stored problem. `trials` holds costs, with NaN for a failure.
    pub fn weights(&self, features: Option<&[f64]>, trials: &[(usize, f64)]) -> Vec<f32> {
        let problems = self.places.column_count();
        let mut weights = vec![(1.0 - FEATURE_SHARE) / problems as f32; problems];
        if let (Some(features), Some((bins, forest))) = (features, &self.forest) {
            for (row, weight) in forest.weights(&bins.encode(features)) {
                weights[row as usize] += FEATURE_SHARE * weight;
            }
        }
        if !trials.is_empty() {
            let agreements = flattened(&self.distances(trials));
            weights.iter_mut().zip(agreements).for_each(|(weight, agreement)| *weight *= agreement);
        }
        weights
    }

    /// From the trials to each problem's results. A trial that a problem lacks counts as a usual miss.
    fn distances(&self, trials: &[(usize, f64)]) -> Vec<f32> {
        let mut trials = trials.to_vec();
        trials.sort_by(|a, b| a.0.cmp(&b.0).then(a.1.total_cmp(&b.1)));
        let worst = self.landmarks[LANDMARKS];
        let place = |cost: f64| share_below(&self.landmarks, if cost.is_nan() { worst } else { cost }) as f32;
        let seen: Vec<(&[f32], f32)> =
            trials.iter().map(|&(tried, cost)| (self.places.row(tried), place(cost))).collect();
        let measure = |row: usize| {
            let misses =
                || seen.iter().map(|(places, place)| places[row] - place).filter(|miss| !miss.is_nan());
            let known = misses().count() as f32;
            let shift = FORGIVEN * misses().sum::<f32>() / known;
            (misses().map(|miss| (miss - shift).abs()).sum::<f32>(), known)
        };
        let measured: Vec<(f32, f32)> = (0..self.places.column_count()).map(measure).collect();
        let usual = mean(measured.iter().map(|(sum, known)| f64::from(sum / known))).max(0.0) as f32;
        measured.into_iter().map(|(sum, known)| sum + usual * (seen.len() as f32 - known)).collect()
    }
}

/// A coarse forest on the ranks, where there are features and enough problems.
fn plant(
    training: &TrainingSet,
    problems: &[usize],
    settings: &Settings,
    control: &Control,
) -> Result<Option<(Bins, Weigher)>> {
    const LEAF_ROWS: usize = 10;
    let (bins, codes) = Bins::fit(&training.features.select_rows(problems));
    if codes.row_count() == 0 || problems.len() <= LEAF_ROWS {
        return Ok(None);
    }
    let ranks = Sparse::gather(problems, training.algorithm_count(), |problem, algorithm| {
        Some(training.ranks.row(problem)[algorithm]).filter(|rank| !rank.is_nan())
    });
    let trees = settings.trees.unwrap_or(TREES);
    let planting = Planting {
        codes: &codes,
        targets: &ranks.centred(),
        groups: &(0..problems.len() as u32).collect::<Vec<u32>>(),
        trees,
        column_share: 0.33,
        leaf_rows: LEAF_ROWS,
        seed: settings.seed,
    };
    Ok(Some((bins, planting.grow(&control.stage("growing trees", trees))?.weigher)))
}

/// Weights that fall with distance as steeply as still leaves enough problems that count.
fn flattened(distances: &[f32]) -> Vec<f32> {
    let wanted =
        EFFECTIVE_PROBLEMS.min(distances.len() as f64 / 6.0).max(distances.len().min(3) as f64 * 0.6);
    let nearest = distances.iter().copied().fold(f32::INFINITY, f32::min);
    let unit = mean(distances.iter().map(|distance| f64::from(distance - nearest))).max(1e-12) as f32;
    let weights = |log_steepness: f32| -> Vec<f32> {
        let steepness = libm::expf(log_steepness) / unit;
        // The floor keeps the far problems as tie-breakers, and the numbers clear of the slow subnormals.
        distances.iter().map(|distance| libm::expf((steepness * (nearest - distance)).max(-20.0))).collect()
    };
    let mut flat = -3.0f32;
    let mut steep = 9.0f32;
    for _ in 0..9 {
        let middle = flat.midpoint(steep);
        let (sum, squares) = weights(middle).iter().fold((0.0, 0.0), |(sum, squares), &weight| {
            (sum + f64::from(weight), squares + f64::from(weight * weight))
        });
        if sum * sum / squares > wanted { flat = middle } else { steep = middle }
    }
    weights(flat)
}
