//! How much each stored problem resembles a new one, in features and in the results of its trials.

use whichalgo_core::control::Control;
use whichalgo_core::error::Result;
use whichalgo_core::stats::summary::{mean, quantile, share_below, sorted_known};

use super::TrialResult;
use crate::forest::{Bins, ForestSpec, WeightForest};
use crate::sparse::{Sparse, SparseRow};
use crate::{Settings, TrainingSet};

const TREES: usize = 100;
/// The features decide this share of a problem's weight; the rest is spread evenly.
const FEATURE_SHARE: f32 = 0.5;
/// Agreement with the trials is flattened until about this many problems count, or a sixth of a small store.
const EFFECTIVE_PROBLEMS: f64 = 60.0;
/// This much of a shift that all trials share is forgiven: it tells difficulty, not which algorithm wins.
const FORGIVEN: f32 = 0.85;
const QUANTILES: usize = 2000;

#[derive(Debug)]
pub(super) struct Similarity {
    forest: Option<(Bins, WeightForest)>,
    /// Quantiles of all costs. Costs are compared by their place among these, whatever the metric's shape.
    quantiles: Vec<f64>,
    /// Each stored cost's place, from 0 to 1.
    places: Sparse<f32>,
    /// What values were multiplied by to make the costs.
    cost_factor: f64,
    /// Relative costs are compared as they are, and what they are relative to may differ.
    is_relative: bool,
}

impl Similarity {
    pub fn fit(
        training: &TrainingSet,
        problems: &[usize],
        costs: &Sparse<f64>,
        settings: &Settings,
        control: &Control,
    ) -> Result<Self> {
        let sorted = sorted_known(costs.cells().iter().copied());
        let quantiles: Vec<f64> =
            (0..=QUANTILES).map(|step| quantile(&sorted, step as f64 / QUANTILES as f64)).collect();
        let is_relative = training.relative.is_some();
        let place = |cost: f64| if is_relative { cost } else { share_below(&quantiles, cost) };
        Ok(Self {
            forest: grow_forest(training, problems, settings, control)?,
            places: costs.map(|_, _, cost| place(cost) as f32),
            quantiles,
            cost_factor: training.cost_factor(),
            is_relative,
        })
    }

    pub fn bytes(&self) -> usize {
        self.places.bytes() + self.forest.as_ref().map_or(0, |(_, forest)| forest.bytes())
    }

    /// One weight per stored problem.
    pub fn weights(&self, features: Option<&[f64]>, trials: &[TrialResult]) -> Vec<f32> {
        let problems = self.places.row_count();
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
    fn distances(&self, trials: &[TrialResult]) -> Vec<f32> {
        // Among ratios the worst cost is far out, and a failure there would outweigh every real result.
        let telling =
            trials.iter().filter(|trial| trial.value.is_some() || (trial.failed && !self.is_relative));
        let mut tried: Vec<(usize, f32)> =
            telling.map(|trial| (trial.algorithm, self.place(trial))).collect();
        tried.sort_by_key(|&(algorithm, _)| algorithm);
        let forgiven = if self.is_relative { 1.0 } else { FORGIVEN };
        let misses: Vec<Misses> =
            self.places.rows().map(|places| Misses::between(places, &tried, forgiven)).collect();
        let usual = mean(misses.iter().map(|misses| f64::from(misses.total / misses.count))).max(0.0) as f32;
        misses.into_iter().map(|misses| misses.total + usual * (tried.len() as f32 - misses.count)).collect()
    }

    /// A failed trial counts as the worst stored cost.
    fn place(&self, trial: &TrialResult) -> f32 {
        let cost = trial.value.map_or(self.quantiles[QUANTILES], |value| self.cost_factor * value);
        (if self.is_relative { cost } else { share_below(&self.quantiles, cost) }) as f32
    }
}

/// How far a stored problem's results lie from the trials, over the algorithms that it knows.
struct Misses {
    total: f32,
    count: f32,
}

impl Misses {
    fn between(stored: SparseRow<'_, f32>, tried: &[(usize, f32)], forgiven: f32) -> Self {
        let misses = tried.iter().filter_map(|&(algorithm, place)| Some(stored.get(algorithm)? - place));
        let count = misses.clone().count() as f32;
        let shift = forgiven * misses.clone().sum::<f32>() / count;
        Self { total: misses.map(|miss| (miss - shift).abs()).sum(), count }
    }
}

/// A coarse forest on the ranks, where there are features and enough problems.
fn grow_forest(
    training: &TrainingSet,
    problems: &[usize],
    settings: &Settings,
    control: &Control,
) -> Result<Option<(Bins, WeightForest)>> {
    const LEAF_ROWS: usize = 10;
    let (bins, codes) = Bins::fit(&training.features.select_rows(problems), &training.categories);
    if codes.row_count() == 0 || problems.len() <= LEAF_ROWS {
        return Ok(None);
    }
    let mut ranks = Sparse::new(training.algorithm_count());
    for &problem in problems {
        ranks.push_entries(training.ranks.row(problem).known());
    }
    let trees = settings.trees.unwrap_or(TREES);
    let spec = ForestSpec {
        codes: &codes,
        targets: &ranks.centred(),
        groups: &(0..problems.len() as u32).collect::<Vec<u32>>(),
        trees,
        column_share: 0.33,
        leaf_rows: LEAF_ROWS,
        seed: settings.seed,
    };
    Ok(Some((bins, spec.grow(&control.stage("growing trees", trees))?.forest)))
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
