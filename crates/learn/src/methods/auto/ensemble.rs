//! Four forests and a regression, blended as far as held-out groups bear them out.

use rayon::prelude::*;
use serde::{Deserialize, Serialize};
use whichalgo_core::control::Control;
use whichalgo_core::error::Result;
use whichalgo_core::matrix::Matrix;
use whichalgo_core::parallel::Parallel;
use whichalgo_core::stats::ranks::position_of_lowest;

use super::intervals::{CostInterval, Intervals, Needed, Reach};
use super::leaders;
use super::linear::{CrossFitted, Linear};
use super::probabilities::{Labelled, Tails};
use super::residuals::{Costs, Coverage, LABEL, LOSS, Outputs, RANK, Residuals, standardised};
use super::slowdowns::Slowdowns;
use super::soft_ranks::{Yardstick, has_timeouts};
use super::stakes::Stakes;
use super::validation::{FEWEST_GROUPS, ValidationGroups, ValidationSet, blended};
use crate::forest::{Bins, ForestSpec, GrownForest, WeightForest, Weights, pooled};
use crate::sparse::Sparse;
use crate::{Settings, TrainingSet};

/// The learners are the forests on ranks, on costs, on ranks with large leaves and on labels, then the regression.
/// Labels jump with the values, so their forest has no say in losses and ranks.
const STARTING_WEIGHTS: Outputs<[f64; 5]> =
    [[0.3, 0.3, 0.15, 0.0, 0.25], [0.3, 0.3, 0.15, 0.0, 0.25], [0.3, 0.3, 0.0, 0.15, 0.25]];
/// A ratio can be far above the best but never below it, and a straight line overshoots that floor.
const STARTING_WEIGHTS_OF_RATIOS: [f64; 5] = [0.4, 0.4, 0.2, 0.0, 0.0];
/// For slowdowns, the first forest is grown on those. The one on costs then only finds problems of a like size.
const STARTING_WEIGHTS_OF_SLOWDOWNS: [f64; 5] = [0.6, 0.0, 0.4, 0.0, 0.0];
const COST_FOREST: usize = 1;
const LABEL_FOREST: usize = 3;
/// The features help when the blend beats the baseline by this many standard errors, on losses or on ranks.
const STANDARD_ERRORS: f64 = 2.5;
/// Ranges are calibrated on at most this many problems.
const MOST_CALIBRATION_ROWS: usize = 2000;
/// Averages are timid, so calibration may move a probability a little beyond the blend.
const LONGEST_STEP: Outputs<f64> = [1.0, 1.0, 1.25];

/// What an ensemble expects of one algorithm; NaN where it knows nothing of it.
#[derive(Clone, Copy, Debug)]
pub(super) struct Forecast {
    pub outputs: Outputs<f64>,
    pub cost: CostInterval,
}

/// How much of a forecast is wanted.
#[derive(Clone, Copy, PartialEq)]
pub(super) enum Detail {
    /// The losses and the ranks. The probabilities are rough, and the intervals are the overall ones.
    Pick,
    Full,
}

#[derive(Debug, Serialize, Deserialize)]
pub(super) struct Ensemble {
    pub residuals: Residuals,
    pub intervals: Intervals,
    /// `None` under a relative objective and for slowdowns, whose losses are of one size everywhere.
    pub stakes: Option<Stakes>,
    tails: Tails,
    /// `None` where the features do not help.
    learners: Option<Learners>,
}

#[derive(Debug, Serialize, Deserialize)]
struct Learners {
    bins: Bins,
    forests: Vec<WeightForest>,
    linear: Linear,
    blend: Blend,
    reach: Reach,
    importances: Option<Vec<f64>>,
}

#[derive(Debug, Serialize, Deserialize)]
struct Blend {
    /// One per learner. What they lack of 1 goes to the baseline.
    weights: Vec<Outputs>,
    /// What a predicted rank's distance from its prior adds to the loss.
    rank_in_loss: f32,
}

impl Blend {
    fn of(&self, by_learner: &[Vec<Outputs>]) -> Vec<Outputs> {
        let mut residuals = blended(by_learner, &self.weights);
        residuals.iter_mut().for_each(|cell| cell[LOSS] += self.rank_in_loss * cell[RANK]);
        residuals
    }
}

impl Ensemble {
    pub fn uses_features(&self) -> bool {
        self.learners.is_some()
    }

    pub fn importances(&self) -> Option<&[f64]> {
        self.learners.as_ref()?.importances.as_deref()
    }

    pub fn forecasts(&self, features: &[f64], detail: Detail) -> Vec<Forecast> {
        let Some(learners) = &self.learners else {
            return self.calibrated(&self.residuals.priors, &self.intervals.overall);
        };
        let codes = learners.bins.encode(features);
        let asked =
            if detail == Detail::Full { &learners.forests } else { &learners.forests[..LABEL_FOREST] };
        let mut weights: Vec<Weights> = asked.iter().map(|forest| forest.weights(&codes)).collect();
        weights.resize(learners.forests.len(), Vec::new());
        let outputs = self.outputs(&weights, learners.linear.predict(&codes), &learners.blend);
        if detail == Detail::Pick {
            return self.calibrated(&outputs, &self.intervals.overall);
        }
        let pick = position_of_lowest(outputs.iter().map(|outputs| outputs[LOSS]));
        self.calibrated(&outputs, &self.intervals.local(&finest(&weights), learners.reach, pick))
    }

    /// By algorithm, from each forest's weights and the regression's residuals.
    fn outputs(&self, weights: &[Weights], linear: Vec<Outputs>, blend: &Blend) -> Vec<Outputs<f64>> {
        let mut by_learner: Vec<Vec<Outputs>> =
            weights.iter().map(|weights| self.residuals.local_means(weights)).collect();
        by_learner.push(linear);
        let mut outputs = self.residuals.with_priors(&blend.of(&by_learner));
        if let Some(stakes) = &self.stakes {
            let cost_share = stakes.cost_share(&weights[COST_FOREST]);
            for outputs in &mut outputs {
                outputs[LOSS] = stakes.predicted_loss(*outputs, cost_share);
            }
        }
        outputs
    }

    fn calibrated(&self, outputs: &[Outputs<f64>], costs: &[CostInterval]) -> Vec<Forecast> {
        let forecast = |(&[loss, rank, label], &cost): (&Outputs<f64>, &CostInterval)| Forecast {
            outputs: [loss, rank, self.tails.calibrated(label)],
            cost,
        };
        outputs.iter().zip(costs).map(forecast).collect()
    }
}

/// The first two forests together. The others have large leaves, and would blur the costs.
fn finest(weights: &[Weights]) -> Weights {
    pooled(weights[..2].concat())
}

/// The problems that an ensemble learns from. Below, a row is a position in `rows`.
pub(super) struct EnsembleData<'a> {
    pub training: &'a TrainingSet,
    /// Of the training set, in order.
    pub rows: Vec<usize>,
    pub groups: ValidationGroups,
    pub residuals: Residuals,
    pub costs: Costs,
    slowdowns: Option<Slowdowns>,
    bins: Bins,
    codes: Matrix<u16>,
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
    pub fn new(
        training: &'a TrainingSet,
        rows: Vec<usize>,
        coverage: Coverage,
        seed: u64,
        control: &Control,
    ) -> Result<Self> {
        let (bins, codes) = Bins::fit(&training.features.select_rows(&rows), &training.categories);
        let costs = Costs::new(training, &rows, coverage);
        let yardstick = Yardstick::new(training, &costs, &codes, seed, control)?;
        let slowdowns = Slowdowns::new(training, &costs);
        let residuals = Residuals::new(training, &rows, &costs, slowdowns.as_ref(), &yardstick);
        let groups = ValidationGroups::new(training, &rows, seed);
        Ok(Self { training, rows, groups, residuals, costs, slowdowns, bins, codes })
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
        let relative = self.training.relative;
        let default = relative.and_then(|relative| relative.default);
        let mut ensemble = Ensemble {
            residuals: self.residuals.clone(),
            intervals: Intervals::new(&self.costs, &self.groups.by_row, &validation_rows, default),
            stakes: (relative.is_none() && self.slowdowns.is_none()).then(|| {
                Stakes::new(
                    &self.costs,
                    &self.residuals.priors,
                    self.groups.count,
                    has_timeouts(self.training),
                )
            }),
            tails: Tails::default(),
            learners: None,
        };
        if self.codes.row_count() == 0 || self.groups.count < FEWEST_GROUPS {
            let held_out = vec![[0.0; 3]; validation.truths.len()];
            return Ok(FittedEnsemble { ensemble, validation_rows, held_out });
        }
        let forests = self.grow_forests(settings, control)?;
        let linear = CrossFitted::new(&self.codes, &self.residuals, &self.groups, &forests[0].gains);
        control.check()?;

        let predictions = self.predict_held_out(&validation_rows, &forests, &linear);
        let Some(mut blend) = self.choose_blend(&validation_rows, &validation, &predictions) else {
            let held_out = predictions.without_features;
            ensemble.tails = Tails::fit(&self.labelled(&validation_rows, &held_out));
            return Ok(FittedEnsemble { ensemble, validation_rows, held_out });
        };
        let held_out = blend.of(&predictions.by_learner);
        ensemble.tails = Tails::fit(&self.labelled(&validation_rows, &held_out));
        // Steadying follows the predicted ranks too, and they must not count twice.
        let steadying = ensemble.stakes.as_ref().map_or(0.0, Stakes::steadying_per_rank);
        blend.rank_in_loss = (blend.rank_in_loss - steadying).max(0.0);
        let needed = |&row: &usize| self.needed_reaches(row, &ensemble, &forests, &linear, &blend);
        let step = validation_rows.len().div_ceil(MOST_CALIBRATION_ROWS);
        let needed: Vec<Needed> = validation_rows.par_iter().step_by(step).flat_map_iter(needed).collect();
        let gains = blended_gains(&forests, &linear.whole, &blend.weights);
        ensemble.learners = Some(Learners {
            importances: self.bins.shares(&gains, self.training.features.column_count()),
            bins: self.bins.clone(),
            forests: forests.into_iter().map(|grown| grown.forest).collect(),
            linear: linear.whole,
            blend,
            reach: Reach::calibrated(&needed),
        });
        Ok(FittedEnsemble { ensemble, validation_rows, held_out })
    }

    /// `held_out` has residuals for the known cells of `rows`.
    fn labelled(&self, rows: &[usize], held_out: &[Outputs]) -> Vec<Labelled> {
        let cells = rows.iter().flat_map(|&row| self.residuals.cells.row(row).entries());
        let labelled = |((algorithm, truth), predicted): ((usize, Outputs), &Outputs)| {
            let prior = self.residuals.priors[algorithm][LABEL];
            let label = (prior + f64::from(truth[LABEL])).round();
            (!label.is_nan()).then(|| Labelled { probability: prior + f64::from(predicted[LABEL]), label })
        };
        cells.zip(held_out).filter_map(labelled).collect()
    }

    /// Answers a row as a new problem, and tells how far each of its ranges had to reach.
    fn needed_reaches(
        &self,
        row: usize,
        ensemble: &Ensemble,
        forests: &[GrownForest],
        linear: &CrossFitted,
        blend: &Blend,
    ) -> Vec<Needed> {
        let codes: Vec<u16> = self.codes.column(row).collect();
        let group = self.groups.by_row[row];
        let mut weights: Vec<Weights> =
            forests[..LABEL_FOREST].iter().map(|forest| forest.held_out_weights(&codes, group)).collect();
        weights.resize(forests.len(), Vec::new());
        let outputs = ensemble.outputs(&weights, linear.without(group).predict(&codes), blend);
        let pick = position_of_lowest(outputs.iter().map(|outputs| outputs[LOSS]));
        ensemble.intervals.needed_locally(row, &finest(&weights), pick)
    }

    fn grow_forests(&self, settings: &Settings, control: &Control) -> Result<Vec<GrownForest>> {
        let trees = trees_per_forest(self.rows.len(), settings);
        let stage = control.stage("growing trees", 4 * trees);
        let grow = |number: u64, targets: &Sparse<f32>, column_share: f64, leaf_rows: usize| {
            let seed = settings.seed.wrapping_mul(4).wrapping_add(number);
            let groups = &self.groups.by_row;
            let codes = &self.codes;
            let spec = ForestSpec { codes, targets, groups, trees, column_share, leaf_rows, seed };
            // Slowdowns are known of the same algorithms throughout a leaf, so the forests of the pick need no larger ones.
            let is_dense =
                self.slowdowns.is_some() && ![COST_FOREST, LABEL_FOREST].contains(&(number as usize));
            spec.grow_for_sparsity(if is_dense { 1.0 } else { targets.sparsity() }, &stage)
        };
        let residuals_of = |output: usize| self.residuals.cells.map(|_, _, cell| cell[output]);
        let coarse_output = if self.costs.coverage == Coverage::Compared { RANK } else { LOSS };
        let (fine, coarse) = match &self.slowdowns {
            Some(slowdowns) => (
                grow(0, &standardised(&slowdowns.capped()).centred(), 1.0, 3)?,
                grow(2, &residuals_of(RANK), 0.7, 5)?,
            ),
            None => (grow(0, &residuals_of(RANK), 0.33, 2)?, grow(2, &residuals_of(coarse_output), 0.2, 8)?),
        };
        // With the problem's difficulty left in, this forest finds where the timeouts are.
        let on_costs = grow(1, &standardised(&self.costs.cells).centred(), 0.33, 2)?;
        Ok(vec![fine, on_costs, coarse, grow(3, &residuals_of(LABEL), 0.2, 8)?])
    }

    fn predict_held_out(
        &self,
        rows: &[usize],
        forests: &[GrownForest],
        linear: &CrossFitted,
    ) -> HeldOutPredictions {
        let by_row: Vec<HeldOutPredictions> =
            rows.iter().par_map(1, |&row| self.predict_held_out_row(row, forests, linear));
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
        forests: &[GrownForest],
        linear: &CrossFitted,
    ) -> HeldOutPredictions {
        let codes: Vec<u16> = self.codes.column(row).collect();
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

    /// Nothing where the blend does not clearly beat the baseline.
    fn choose_blend(
        &self,
        rows: &[usize],
        validation: &ValidationSet,
        predictions: &HeldOutPredictions,
    ) -> Option<Blend> {
        let HeldOutPredictions { by_learner, without_features } = predictions;
        let is_relative = self.training.relative.is_some();
        let mut starts = STARTING_WEIGHTS;
        if is_relative {
            starts[LOSS] = STARTING_WEIGHTS_OF_RATIOS;
        } else if self.slowdowns.is_some() {
            starts[LOSS] = STARTING_WEIGHTS_OF_SLOWDOWNS;
        }
        let blends = [LOSS, RANK, LABEL].map(|output| validation.blend(by_learner, output, &starts[output]));
        let weights_times = |steps: Outputs<f64>| -> Vec<Outputs> {
            (0..by_learner.len())
                .map(|learner| std::array::from_fn(|output| (steps[output] * blends[output][learner]) as f32))
                .collect()
        };
        let blend = blended(by_learner, &weights_times([1.0; 3]));
        let steps = [LOSS, RANK, LABEL].map(|output| validation.best_step(without_features, &blend, output));
        if !steps[..LABEL].iter().any(|step| step.size > STANDARD_ERRORS * step.standard_error) {
            return None;
        }
        let mut sizes = steps.map(|step| step.size);
        let mut rank_step = 0.0;
        if is_relative {
            let among_leaders = leaders::best_step(&self.residuals, rows, without_features, &blend);
            sizes[LOSS] = among_leaders.unwrap_or(sizes[LOSS]);
        } else {
            let steps = validation.loss_steps(without_features, &blend);
            sizes[LOSS] = steps.loss;
            rank_step = steps.rank;
        }
        let sizes: Outputs<f64> =
            std::array::from_fn(|output| sizes[output].clamp(0.0, LONGEST_STEP[output]));
        let rank_in_loss = if sizes[RANK] > 0.0 { (rank_step / sizes[RANK]) as f32 } else { 0.0 };
        Some(Blend { weights: weights_times(sizes), rank_in_loss })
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

/// Fewer trees where each is large, so that time and memory level off.
fn trees_per_forest(problems: usize, settings: &Settings) -> usize {
    settings.trees.unwrap_or((1_000_000 / problems.max(1)).clamp(40, 200))
}

/// The trees that a pick walks down.
pub(crate) fn tree_count(problems: usize, settings: &Settings) -> usize {
    LABEL_FOREST * trees_per_forest(problems, settings)
}
