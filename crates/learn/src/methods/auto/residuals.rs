//! The training outcomes in the form that all of `auto`'s learners predict.

use serde::{Deserialize, Serialize};
use whichalgo_core::stats::summary::{mean, standard_deviation};

use super::slowdowns::Slowdowns;
use super::soft_ranks::Yardstick;
use crate::TrainingSet;
use crate::forest::Weights;
use crate::sparse::{Sparse, SparseRow};

/// The three things predicted of one algorithm on one problem, indexed by the constants below.
pub(super) type Outputs<T = f32> = [T; 3];
/// What the pick minimises: the cost less the problem's difficulty, in [`Residuals::unit`].
pub(super) const LOSS: usize = 0;
/// Costs that nearly tie share their ranks.
pub(super) const RANK: usize = 1;
/// 1 where the algorithm is appropriate.
pub(super) const LABEL: usize = 2;

/// A failure that counts as the worst success is still worse than that, by this many standard deviations.
const FAILURE_MARGIN: f64 = 0.5;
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
    pub coverage: Coverage,
}

impl Costs {
    pub fn new(training: &TrainingSet, rows: &[usize], coverage: Coverage) -> Self {
        let scale = training.cost_scale();
        let mut cells = Sparse::new(training.algorithm_count());
        for &row in rows {
            let labels = training.labels.row(row);
            let is_known =
                |&(algorithm, value): &(usize, f64)| !value.is_nan() || labels[algorithm].is_some();
            let known = training.values.row(row).entries().filter(is_known);
            cells.push_entries(known.map(|(algorithm, value)| (algorithm, scale.cost(value))));
        }
        let mut costs = Self { cells, difficulties: vec![0.0; rows.len()], coverage };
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
    /// The cost that a loss of 1 stands for.
    pub unit: f64,
}

impl Residuals {
    pub fn new(
        training: &TrainingSet,
        rows: &[usize],
        costs: &Costs,
        slowdowns: Option<&Slowdowns>,
        yardstick: &Yardstick,
    ) -> Self {
        let relative_costs = slowdowns.map_or_else(|| costs.relative(), |slowdowns| slowdowns.0.clone());
        let deviation = Some(standard_deviation(relative_costs.cells()))
            .filter(|deviation| deviation.is_normal())
            .unwrap_or(1.0);
        let plain_ranks = costs.cells.map(|row, algorithm, _| training.ranks.row(rows[row])[algorithm]);
        let margins =
            failures(&costs.cells, &plain_ranks).map(|_, _, failed| failed * FAILURE_MARGIN * deviation);
        let with_margins =
            |costs: &Sparse<f64>| costs.map(|row, algorithm, cost| cost + margins.row(row)[algorithm]);
        let ranks = match costs.coverage {
            Coverage::Compared => yardstick.shared_ranks(&with_margins(&costs.cells), &plain_ranks),
            Coverage::EveryRun => yardstick.places(&costs.cells),
        };
        // Ratios of losses are bounded and in one unit already, and as they stand they predict the gains.
        let unit = if training.relative.is_some() { 1.0 } else { deviation };
        let outputs: Sparse<Outputs<f64>> = with_margins(&relative_costs).map(|row, algorithm, cost| {
            let label = training.labels.row(rows[row])[algorithm].map_or(f64::NAN, f64::from);
            [cost / unit, ranks.row(row)[algorithm], label]
        });
        let by_output = [LOSS, RANK, LABEL].map(|output| priors(&outputs.map(|_, _, cell| cell[output])));
        let priors: Vec<Outputs<f64>> = (0..outputs.column_count())
            .map(|algorithm| std::array::from_fn(|output| by_output[output][algorithm]))
            .collect();
        let cells = outputs.map(|_, algorithm, cell| {
            std::array::from_fn(|output| (cell[output] - priors[algorithm][output]) as f32)
        });
        Self { cells, priors, unit }
    }

    /// Each algorithm's outputs, given its residuals.
    pub fn with_priors(&self, residuals: &[Outputs]) -> Vec<Outputs<f64>> {
        let sum = |(priors, residuals): (&Outputs<f64>, &Outputs)| {
            std::array::from_fn(|output| priors[output] + f64::from(residuals[output]))
        };
        self.priors.iter().zip(residuals).map(sum).collect()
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

/// 1 where a cell ranks behind another of the very same cost, which only failed runs do, and else 0.
fn failures(costs: &Sparse<f64>, ranks: &Sparse<f64>) -> Sparse<f64> {
    let best_rank_at_worst_cost = |(costs, ranks): (SparseRow<'_, f64>, SparseRow<'_, f64>)| {
        let worst = costs.cells().iter().copied().fold(f64::NAN, f64::max);
        let at_worst = costs.cells().iter().zip(ranks.cells()).filter(|&(&cost, _)| cost == worst);
        (worst, at_worst.map(|(_, &rank)| rank).fold(f64::NAN, f64::min))
    };
    let by_row: Vec<(f64, f64)> = costs.rows().zip(ranks.rows()).map(best_rank_at_worst_cost).collect();
    costs.map(|row, algorithm, cost| {
        let (worst, best_rank) = by_row[row];
        f64::from(cost == worst && ranks.row(row)[algorithm] > best_rank)
    })
}
