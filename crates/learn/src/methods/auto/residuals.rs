//! The training outcomes in the form that all of `auto`'s learners predict.

use serde::{Deserialize, Serialize};
use whichalgo_core::stats::ranks::round_for_ranking;
use whichalgo_core::stats::summary::{mean, share_below, sorted_known};

use crate::TrainingSet;
use crate::forest::Weights;
use crate::sparse::Sparse;

/// The three things predicted of one algorithm on one problem, indexed by the constants below.
pub(super) type Outputs<T = f32> = [T; 3];
/// What the pick minimises: the standardised cost, plus some of the standardised rank. Under a relative
/// objective it is the cost itself.
pub(super) const LOSS: usize = 0;
pub(super) const RANK: usize = 1;
/// 1 where the algorithm is appropriate.
pub(super) const LABEL: usize = 2;

/// A mean cost rests on a few timeouts. The rank is a steadier sign of the same risk.
const RANK_IN_LOSS: f64 = 0.4;
const ROUNDS_WITH_GAPS: usize = 10;

/// Which problems an ensemble learns from.
#[derive(Clone, Copy, PartialEq)]
pub(super) enum Coverage {
    /// Those on which algorithms were compared. A problem's difficulty is taken out of its costs.
    Compared,
    /// All that have a value. A cost's place among all costs stands in for its rank.
    EveryRun,
}

/// The values of some problems, turned so that lower is better.
pub(super) struct Costs {
    pub cells: Sparse<f64>,
    /// The part of each row's costs that is down to the problem; 0 where that cannot be told.
    pub difficulties: Vec<f64>,
}

impl Costs {
    pub fn new(training: &TrainingSet, rows: &[usize], coverage: Coverage) -> Self {
        let cost_factor = training.cost_factor();
        let mut cells = Sparse::new(training.algorithm_count());
        for &row in rows {
            let labels = training.labels.row(row);
            let is_known =
                |&(algorithm, value): &(usize, f64)| !value.is_nan() || labels[algorithm].is_some();
            let known = training.values.row(row).entries().filter(is_known);
            cells.push_entries(known.map(|(algorithm, value)| (algorithm, cost_factor * value)));
        }
        let mut costs = Self { cells, difficulties: vec![0.0; rows.len()] };
        if coverage == Coverage::Compared {
            costs.fit_difficulties();
        }
        costs
    }

    /// Fits `cost = difficulty + effect` by turns, so that an algorithm gains nothing from having run only on
    /// easy problems. Complete results take one round.
    fn fit_difficulties(&mut self) {
        let mut effects = vec![0.0; self.cells.column_count()];
        let rounds = if self.cells.sparsity() > 1.0 { ROUNDS_WITH_GAPS } else { 1 };
        for _ in 0..rounds {
            for (difficulty, costs) in self.difficulties.iter_mut().zip(self.cells.rows()) {
                *difficulty = mean(costs.entries().map(|(algorithm, cost)| cost - effects[algorithm]));
            }
            effects = self.relative().column_means();
        }
    }

    /// The costs less their problem's difficulty.
    pub fn relative(&self) -> Sparse<f64> {
        self.cells.map(|row, _, cost| cost - self.difficulties[row])
    }
}

/// The outputs, split into each algorithm's mean and what is left for the features to explain.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub(super) struct Residuals {
    /// Each cell's distance from its algorithm's prior; NaN is unknown.
    pub cells: Sparse<Outputs>,
    /// Each algorithm's mean outputs; NaN where it has none.
    pub priors: Vec<Outputs<f64>>,
}

impl Residuals {
    pub fn new(training: &TrainingSet, rows: &[usize], costs: &Costs, coverage: Coverage) -> Self {
        let ranks = match coverage {
            Coverage::Compared => {
                costs.cells.map(|row, algorithm, _| training.ranks.row(rows[row])[algorithm])
            }
            Coverage::EveryRun => places(&costs.cells),
        };
        let standard_ranks = standardised(&ranks);
        // Ratios of losses are bounded and in one unit already, and as they stand they predict the gains.
        let (losses, rank_share) = match training.relative {
            Some(_) => (costs.relative(), 0.0),
            None => (standardised(&costs.relative()), RANK_IN_LOSS),
        };
        let outputs: Sparse<Outputs<f64>> = losses.map(|row, algorithm, cost| {
            let loss = cost + rank_share * standard_ranks.row(row)[algorithm];
            let label = training.labels.row(rows[row])[algorithm].map_or(f64::NAN, f64::from);
            [loss, ranks.row(row)[algorithm], label]
        });
        let by_output = [LOSS, RANK, LABEL].map(|output| priors(&outputs.map(|_, _, cell| cell[output])));
        let priors: Vec<Outputs<f64>> = (0..outputs.column_count())
            .map(|algorithm| std::array::from_fn(|output| by_output[output][algorithm]))
            .collect();
        let cells = outputs.map(|_, algorithm, cell| {
            std::array::from_fn(|output| (cell[output] - priors[algorithm][output]) as f32)
        });
        Self { cells, priors }
    }

    /// Each algorithm's weighted mean residuals.
    ///
    /// Where few of the weighted problems know an algorithm, it is drawn towards what they say of all.
    pub fn local_means(&self, weights: &Weights) -> Vec<Outputs> {
        let mut sums = vec![WeightedSums::default(); self.priors.len()];
        self.cells.visit(weights, |algorithm, residuals, weight| sums[algorithm].add(residuals, weight));
        let pooled: Outputs = std::array::from_fn(|output| {
            let weight: f32 = sums.iter().map(|sums| sums.weights[output]).sum();
            sums.iter().map(|sums| sums.totals[output]).sum::<f32>() / weight.max(f32::MIN_POSITIVE)
        });
        let weight_of_one_row = weights.iter().map(|(_, weight)| weight * weight).sum::<f32>().max(1e-9);
        sums.iter().map(|sums| sums.means_drawn_towards(pooled, weight_of_one_row)).collect()
    }
}

#[derive(Clone, Copy, Default)]
struct WeightedSums {
    totals: Outputs,
    /// Of the rows that know each output; at most 1.
    weights: Outputs,
}

impl WeightedSums {
    fn add(&mut self, residuals: Outputs, weight: f32) {
        for ((total, known), residual) in self.totals.iter_mut().zip(&mut self.weights).zip(residuals) {
            *total += if residual.is_nan() { 0.0 } else { weight * residual };
            *known += if residual.is_nan() { 0.0 } else { weight };
        }
    }

    fn means_drawn_towards(&self, pooled: Outputs, weight_of_one_row: f32) -> Outputs {
        std::array::from_fn(|output| {
            let pull = weight_of_one_row * (1.0 - self.weights[output]).max(0.0);
            (self.totals[output] + pull * pooled[output]) / (self.weights[output] + pull)
        })
    }
}

/// Each algorithm's mean. One that ran on few of the problems is drawn towards the mean of all, so that a
/// lucky run or two do not make it the best.
pub(super) fn priors(table: &Sparse<f64>) -> Vec<f64> {
    let pooled = mean(table.cells().iter().copied());
    let known_count = |cells: &[f64]| cells.iter().filter(|cell| !cell.is_nan()).count() as f64;
    let columns = table.by_column();
    let most = columns.iter().map(|cells| known_count(cells)).fold(0.0, f64::max);
    let prior = |cells: Vec<f64>| {
        let count = known_count(&cells);
        let own = mean(cells);
        let pull = 2.0 * (1.0 - count / most);
        own + (pooled - own) * pull / (count + pull)
    };
    columns.into_iter().map(prior).collect()
}

/// To mean 0 and standard deviation 1, or all 0 where nothing varies.
pub(super) fn standardised(table: &Sparse<f64>) -> Sparse<f64> {
    // In units of the largest cell, so that squares neither overflow nor vanish.
    let largest = table.cells().iter().map(|cell| cell.abs()).fold(f64::MIN_POSITIVE, f64::max);
    let scaled = || table.cells().iter().map(|cell| cell / largest);
    let centre = mean(scaled());
    let deviation = mean(scaled().map(|cell| (cell - centre) * (cell - centre))).sqrt().max(1e-12);
    table.map(|_, _, cell| (cell / largest - centre) / deviation)
}

/// Each cost's place among all costs, from 1 to the number of algorithms.
fn places(costs: &Sparse<f64>) -> Sparse<f64> {
    let rounded = costs.map(|_, _, cost| round_for_ranking(cost));
    let sorted = sorted_known(rounded.cells().iter().copied());
    let span = (costs.column_count() - 1) as f64;
    rounded.map(|_, _, cost| if cost.is_nan() { cost } else { 1.0 + span * share_below(&sorted, cost) })
}
