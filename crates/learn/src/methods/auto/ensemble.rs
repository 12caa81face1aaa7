//! Three forests and a regression, blended as far as held-out groups bear them out.

use rayon::prelude::*;
use serde::{Deserialize, Serialize};
use whichalgo_core::control::Control;
use whichalgo_core::error::Result;
use whichalgo_core::matrix::Matrix;

use super::intervals::{CostInterval, local_intervals, overall_intervals};
use super::leaders;
use super::linear::{CrossFitted, Linear};
use super::residuals::{Costs, Coverage, LABEL, LOSS, Outputs, RANK, Residuals, standardised};
use super::validation::{FEWEST_GROUPS, ValidationGroups, ValidationSet, blended};
use crate::forest::{Bins, ForestSpec, GrownForest, WeightForest, Weights, pooled};
use crate::sparse::Sparse;
use crate::{Settings, TrainingSet};

/// The forests on ranks, on costs and on labels, then the regression.
const STARTING_WEIGHTS: [f64; 4] = [0.3, 0.3, 0.15, 0.25];
const STARTING_FOREST_WEIGHTS: [f64; 3] = [0.4, 0.4, 0.2];
/// The features help when the blend beats the baseline by this many standard errors on two of the outputs.
const STANDARD_ERRORS: f64 = 2.3;
/// Averages are timid, so calibration may move a probability a little beyond the blend.
const LONGEST_STEP: Outputs<f64> = [1.0, 1.0, 1.25];

/// What an ensemble expects of one algorithm; NaN where it knows nothing of it.
#[derive(Clone, Copy, Debug)]
pub(super) struct Forecast {
    pub outputs: Outputs<f64>,
    pub cost: CostInterval,
}

#[derive(Debug, Serialize, Deserialize)]
pub(super) struct Ensemble {
    priors: Vec<Outputs<f64>>,
    overall_intervals: Vec<CostInterval>,
    /// `None` where the features do not help.
    learners: Option<Learners>,
}

#[derive(Debug, Serialize, Deserialize)]
struct Learners {
    bins: Bins,
    residuals: Residuals,
    costs: Sparse<f64>,
    forests: Vec<WeightForest>,
    linear: Linear,
    /// One per learner. What they lack of 1 goes to the baseline.
    weights: Vec<Outputs>,
    importances: Option<Vec<f64>>,
}

impl Ensemble {
    pub fn uses_features(&self) -> bool {
        self.learners.is_some()
    }

    pub fn importances(&self) -> Option<&[f64]> {
        self.learners.as_ref()?.importances.as_deref()
    }

    /// Local intervals take a third of the time; without them the overall ones stand in.
    pub fn forecasts(&self, features: &[f64], wants_local_intervals: bool) -> Vec<Forecast> {
        let prior_forecast = |(&outputs, &cost)| Forecast { outputs, cost };
        let mut forecasts: Vec<Forecast> =
            self.priors.iter().zip(&self.overall_intervals).map(prior_forecast).collect();
        let Some(learners) = &self.learners else { return forecasts };

        let codes = learners.bins.encode(features);
        let weights: Vec<Weights> = learners.forests.iter().map(|forest| forest.weights(&codes)).collect();
        let mut by_learner: Vec<Vec<Outputs>> =
            weights.iter().map(|weights| learners.residuals.local_means(weights)).collect();
        by_learner.push(learners.linear.predict(&codes));
        for (forecast, residuals) in forecasts.iter_mut().zip(blended(&by_learner, &learners.weights)) {
            for (output, residual) in forecast.outputs.iter_mut().zip(residuals) {
                *output += f64::from(residual);
            }
        }
        if wants_local_intervals {
            // The third forest has large leaves, and would blur the costs.
            let weights = pooled(weights[..2].concat());
            let intervals = local_intervals(&learners.costs, &weights, &self.overall_intervals);
            for (forecast, interval) in forecasts.iter_mut().zip(intervals) {
                forecast.cost = interval;
            }
        }
        forecasts
    }
}

/// The problems that an ensemble learns from. Below, a row is a position in `rows`.
pub(super) struct EnsembleData<'a> {
    training: &'a TrainingSet,
    /// Of the training set, in order.
    pub rows: Vec<usize>,
    pub groups: ValidationGroups,
    pub residuals: Residuals,
    coverage: Coverage,
    costs: Costs,
}

/// An ensemble, with how it did on problems that it was not fitted on.
pub(super) struct FittedEnsemble {
    pub ensemble: Ensemble,
    pub validation_rows: Vec<usize>,
    /// Its residuals for the known cells of those rows, one after another.
    pub held_out: Vec<Outputs>,
}

/// Predicted residuals for the cells of a validation set.
struct HeldOutPredictions {
    by_learner: Vec<Vec<Outputs>>,
    without_features: Vec<Outputs>,
}

impl<'a> EnsembleData<'a> {
    pub fn new(training: &'a TrainingSet, rows: Vec<usize>, coverage: Coverage, seed: u64) -> Self {
        let costs = Costs::new(training, &rows, coverage);
        let residuals = Residuals::new(training, &rows, &costs, coverage);
        let groups = ValidationGroups::new(training, &rows, seed);
        Self { training, rows, groups, residuals, coverage, costs }
    }

    pub fn result_count(&self) -> usize {
        self.residuals.cells.cells().len()
    }

    /// Whether it has results of an algorithm that `other` has none of.
    pub fn knows_more_than(&self, other: &Self) -> bool {
        let mut priors = self.residuals.priors.iter().zip(&other.residuals.priors);
        priors.any(|(own, other)| !own[LOSS].is_nan() && other[LOSS].is_nan())
    }

    /// Enough rows to settle a handful of weights.
    pub fn validation_rows(&self) -> Vec<usize> {
        let cells_per_row = self.result_count() / self.rows.len().max(1);
        self.groups.sample_rows((40_000 / cells_per_row.max(1)).clamp(500, 10_000))
    }

    pub fn validation_set(&self, rows: &[usize]) -> ValidationSet {
        let mut set = ValidationSet::default();
        for &row in rows {
            set.truths.extend_from_slice(self.residuals.cells.row(row).cells());
            set.groups.resize(set.truths.len(), self.groups.by_row[row]);
        }
        set
    }

    pub fn fit(
        &self,
        validation_rows: Vec<usize>,
        settings: &Settings,
        control: &Control,
    ) -> Result<FittedEnsemble> {
        let validation = self.validation_set(&validation_rows);
        let mut ensemble = Ensemble {
            priors: self.residuals.priors.clone(),
            overall_intervals: overall_intervals(&self.costs),
            learners: None,
        };
        let (bins, codes) = Bins::fit(&self.training.features.select_rows(&self.rows));
        if codes.row_count() == 0 || self.groups.count < FEWEST_GROUPS {
            let held_out = vec![[0.0; 3]; validation.truths.len()];
            return Ok(FittedEnsemble { ensemble, validation_rows, held_out });
        }
        let forests = self.grow_forests(&codes, settings, control)?;
        let linear = CrossFitted::new(&codes, &self.residuals, &self.groups, &forests[0].gains);
        control.check()?;

        let predictions = self.predict_held_out(&validation_rows, &codes, &forests, &linear);
        let Some(weights) = self.choose_weights(&validation_rows, &validation, &predictions) else {
            return Ok(FittedEnsemble { ensemble, validation_rows, held_out: predictions.without_features });
        };
        let held_out = blended(&predictions.by_learner, &weights);
        let gains = blended_gains(&forests, &linear.whole, &weights);
        ensemble.learners = Some(Learners {
            importances: bins.shares(&gains, self.training.features.column_count()),
            bins,
            residuals: self.residuals.clone(),
            costs: self.costs.cells.clone(),
            forests: forests.into_iter().map(|grown| grown.forest).collect(),
            linear: linear.whole,
            weights,
        });
        Ok(FittedEnsemble { ensemble, validation_rows, held_out })
    }

    fn grow_forests(
        &self,
        codes: &Matrix<u16>,
        settings: &Settings,
        control: &Control,
    ) -> Result<Vec<GrownForest>> {
        // Fewer trees where each is large, so that time and memory level off.
        let trees = settings.trees.unwrap_or((1_000_000 / self.rows.len().max(1)).clamp(40, 200));
        let stage = control.stage("growing trees", 3 * trees);
        let grow = |number: u64, targets: &Sparse<f32>, column_share: f64, leaf_rows: usize| {
            let seed = settings.seed.wrapping_mul(3).wrapping_add(number);
            let groups = &self.groups.by_row;
            ForestSpec { codes, targets, groups, trees, column_share, leaf_rows, seed }.grow(&stage)
        };
        let residuals_of = |output: usize| self.residuals.cells.map(|_, _, cell| cell[output]);
        let coarse_output = if self.coverage == Coverage::Compared { LABEL } else { LOSS };
        Ok(vec![
            grow(0, &residuals_of(RANK), 0.33, 2)?,
            // With the problem's difficulty left in, this forest finds where the timeouts are.
            grow(1, &standardised(&self.costs.cells).centred(), 0.33, 2)?,
            grow(2, &residuals_of(coarse_output), 0.2, 8)?,
        ])
    }

    fn predict_held_out(
        &self,
        rows: &[usize],
        codes: &Matrix<u16>,
        forests: &[GrownForest],
        linear: &CrossFitted,
    ) -> HeldOutPredictions {
        let by_row: Vec<HeldOutPredictions> =
            rows.par_iter().map(|&row| self.predict_held_out_row(row, codes, forests, linear)).collect();
        let mut all = HeldOutPredictions {
            by_learner: vec![Vec::new(); forests.len() + 1],
            without_features: Vec::new(),
        };
        for row in by_row {
            for (cells, of_row) in all.by_learner.iter_mut().zip(row.by_learner) {
                cells.extend(of_row);
            }
            all.without_features.extend(row.without_features);
        }
        all
    }

    /// Asks only the trees and the regression that saw nothing of the row's group.
    fn predict_held_out_row(
        &self,
        row: usize,
        codes: &Matrix<u16>,
        forests: &[GrownForest],
        linear: &CrossFitted,
    ) -> HeldOutPredictions {
        let codes: Vec<u16> = codes.column(row).collect();
        let group = self.groups.by_row[row];
        let known_cells = |all: Vec<Outputs>| -> Vec<Outputs> {
            self.residuals.cells.row(row).entries().map(|(algorithm, _)| all[algorithm]).collect()
        };
        let mut by_learner = Vec::new();
        for forest in forests {
            let weights = forest.held_out_weights(&codes, group);
            by_learner.push(known_cells(self.residuals.local_means(&weights)));
        }
        let linear = linear.without(group);
        by_learner.push(known_cells(linear.predict(&codes)));
        HeldOutPredictions { by_learner, without_features: known_cells(linear.without_features()) }
    }

    /// Each learner's weight for each output, or nothing where the blend does not clearly beat the baseline.
    fn choose_weights(
        &self,
        rows: &[usize],
        validation: &ValidationSet,
        predictions: &HeldOutPredictions,
    ) -> Option<Vec<Outputs>> {
        let HeldOutPredictions { by_learner, without_features } = predictions;
        let is_relative = self.training.relative.is_some();
        let mut blends =
            [LOSS, RANK, LABEL].map(|output| validation.blend(by_learner, output, &STARTING_WEIGHTS));
        if is_relative {
            // A ratio can be far above the best but never below it, and a straight line overshoots that floor.
            let forests = &by_learner[..STARTING_FOREST_WEIGHTS.len()];
            blends[LOSS] = [validation.blend(forests, LOSS, &STARTING_FOREST_WEIGHTS), vec![0.0]].concat();
        }
        let weights_times = |steps: Outputs<f64>| -> Vec<Outputs> {
            (0..by_learner.len())
                .map(|learner| std::array::from_fn(|output| (steps[output] * blends[output][learner]) as f32))
                .collect()
        };
        let blend = blended(by_learner, &weights_times([1.0; 3]));
        let steps = [LOSS, RANK, LABEL].map(|output| validation.best_step(without_features, &blend, output));
        let clear_gains =
            steps.iter().filter(|step| step.size > STANDARD_ERRORS * step.standard_error).count();
        let mut sizes = steps.map(|step| step.size);
        if is_relative {
            let among_leaders = leaders::best_step(&self.residuals, rows, without_features, &blend);
            sizes[LOSS] = among_leaders.unwrap_or(sizes[LOSS]);
        }
        let sizes = std::array::from_fn(|output| sizes[output].clamp(0.0, LONGEST_STEP[output]));
        (clear_gains >= 2).then(|| weights_times(sizes))
    }
}

/// Each column's share in the error that the learners remove, by their weights.
fn blended_gains(forests: &[GrownForest], linear: &Linear, weights: &[Outputs]) -> Vec<f64> {
    let mut totals = vec![0.0; forests[0].gains.len()];
    let linear = linear.gains(RANK, totals.len());
    for (gains, weights) in forests.iter().map(|forest| &forest.gains).chain([&linear]).zip(weights) {
        let share = f64::from(weights.iter().sum::<f32>()) / gains.iter().sum::<f64>().max(1e-30);
        for (total, gain) in totals.iter_mut().zip(gains) {
            *total += share * gain;
        }
    }
    totals
}
