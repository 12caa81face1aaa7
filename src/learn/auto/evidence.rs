//! The training outcomes in the form that all of `auto`'s learners predict.

use serde::{Deserialize, Serialize};

use crate::learn::TrainingSet;
use crate::learn::forest::{Sparse, Weights};
use crate::stats::ranks::round_for_ranking;
use crate::stats::summary::{mean, share_below, sorted_known};

/// What is predicted of one algorithm on one problem, indexed by the three constants below.
pub(super) type Marks<T = f32> = [T; 3];
/// What the pick minimises: the standardised cost, plus some of the standardised rank.
pub(super) const LOSS: usize = 0;
pub(super) const RANK: usize = 1;
/// 1 where the algorithm is appropriate.
pub(super) const LABEL: usize = 2;

/// A mean cost rests on a few timeouts. The rank is a steadier sign of the same risk.
const RANK_IN_LOSS: f64 = 0.4;

/// Which problems a committee learns from.
#[derive(Clone, Copy, PartialEq)]
pub(super) enum Scope {
    /// Those on which algorithms were compared. A problem's difficulty is taken out of its costs.
    Compared,
    /// All that have a value. A cost's place among all costs stands in for its rank.
    EveryRun,
}

#[derive(Clone, Debug, Serialize, Deserialize)]
pub(super) struct Evidence {
    /// Each cell's distance from its algorithm's prior; NaN is unknown.
    pub marks: Sparse<Marks>,
    /// Each algorithm's mean marks; NaN where it has none.
    pub priors: Vec<Marks<f64>>,
}

/// The values of some problems with the sign that makes lower better.
pub(super) struct Costs {
    pub cells: Sparse<f64>,
    /// The part of each row's costs that is down to the problem; 0 where that cannot be told.
    pub levels: Vec<f64>,
}

impl Costs {
    pub fn new(training: &TrainingSet, problems: &[usize], scope: Scope) -> Self {
        let cells = Sparse::gather(problems, training.algorithm_count(), |problem, algorithm| {
            let value = training.values.row(problem)[algorithm];
            let is_known = value.is_finite() || training.labels.row(problem)[algorithm].is_some();
            is_known.then_some(if value.is_finite() { training.cost_sign() * value } else { f64::NAN })
        });
        let mut costs = Self { cells, levels: vec![0.0; problems.len()] };
        if scope == Scope::Compared {
            costs.fit_levels();
        }
        costs
    }

    /// Fits `cost = level + effect` by turns, so that an algorithm gains nothing from having run only on
    /// easy problems. Complete results take one turn.
    fn fit_levels(&mut self) {
        let mut effects = vec![0.0; self.cells.algorithm_count()];
        for _ in 0..if self.cells.sparsity() > 1.0 { 10 } else { 1 } {
            for (row, level) in self.levels.iter_mut().enumerate() {
                *level = mean(self.cells.row(row).map(|(algorithm, cost)| cost - effects[algorithm]));
            }
            effects = self.relative().columns().into_iter().map(mean).collect();
        }
    }

    pub fn relative(&self) -> Sparse<f64> {
        self.cells.map(|row, _, cost| cost - self.levels[row])
    }
}

impl Evidence {
    pub fn new(training: &TrainingSet, problems: &[usize], costs: &Costs, scope: Scope) -> Self {
        let ranks = match scope {
            Scope::Compared => {
                costs.cells.map(|row, algorithm, _| training.ranks.row(problems[row])[algorithm])
            }
            Scope::EveryRun => places(&costs.cells),
        };
        let relative = standardised(&costs.relative());
        let standard_ranks = standardised(&ranks);
        let at = |table: &Sparse<f64>, row, algorithm| table.get(row, algorithm).unwrap_or(f64::NAN);
        let marks = relative.map(|row, algorithm, cost| {
            let label = training.labels.row(problems[row])[algorithm].map_or(f64::NAN, f64::from);
            [cost + RANK_IN_LOSS * at(&standard_ranks, row, algorithm), at(&ranks, row, algorithm), label]
        });
        let [losses, ranks, labels] =
            [LOSS, RANK, LABEL].map(|mark| priors(&marks.map(|_, _, cell| cell[mark])));
        let priors: Vec<Marks<f64>> = (0..losses.len()).map(|a| [losses[a], ranks[a], labels[a]]).collect();
        let marks =
            marks.map(|_, algorithm, cell| std::array::from_fn(|i| (cell[i] - priors[algorithm][i]) as f32));
        Self { marks, priors }
    }

    /// Each algorithm's weighted mean marks, as distances from its prior.
    ///
    /// Where few of the weighted problems know an algorithm, it is drawn towards what they say of all.
    pub fn local_means(&self, weights: &Weights) -> Vec<Marks> {
        let mut tallies = vec![Tally::default(); self.priors.len()];
        self.marks.visit(weights, |algorithm, marks, weight| tallies[algorithm].add(marks, weight));
        let common: Marks = std::array::from_fn(|mark| {
            let known: f32 = tallies.iter().map(|tally| tally.known[mark]).sum();
            tallies.iter().map(|tally| tally.sums[mark]).sum::<f32>() / known.max(f32::MIN_POSITIVE)
        });
        let one_row = weights.iter().map(|(_, weight)| weight * weight).sum::<f32>().max(1e-9);
        let local_mean = |Tally { sums, known }: &Tally| {
            std::array::from_fn(|mark| {
                let doubt = one_row * (1.0 - known[mark]).max(0.0);
                (sums[mark] + doubt * common[mark]) / (known[mark] + doubt)
            })
        };
        tallies.iter().map(local_mean).collect()
    }
}

#[derive(Clone, Copy, Default)]
struct Tally {
    sums: Marks,
    known: Marks,
}

impl Tally {
    fn add(&mut self, marks: Marks, weight: f32) {
        for ((sum, known), mark) in self.sums.iter_mut().zip(&mut self.known).zip(marks) {
            *sum += if mark.is_nan() { 0.0 } else { weight * mark };
            *known += if mark.is_nan() { 0.0 } else { weight };
        }
    }
}

/// Each algorithm's mean. One that ran on few of the problems is drawn towards the mean of all, so that a
/// lucky run or two do not make it the best.
pub(super) fn priors(table: &Sparse<f64>) -> Vec<f64> {
    let common = mean(table.iter().map(|(_, _, cell)| cell));
    let counts = |cells: &[f64]| cells.iter().filter(|cell| !cell.is_nan()).count() as f64;
    let columns = table.columns();
    let most = columns.iter().map(|cells| counts(cells)).fold(0.0, f64::max);
    let prior = |cells: Vec<f64>| {
        let count = counts(&cells);
        let own = mean(cells);
        let doubt = 2.0 * (1.0 - count / most);
        own + (common - own) * doubt / (count + doubt)
    };
    columns.into_iter().map(prior).collect()
}

/// To mean 0 and standard deviation 1, or all 0 where nothing varies.
pub(super) fn standardised(table: &Sparse<f64>) -> Sparse<f64> {
    let cells = || table.iter().map(|(_, _, cell)| cell);
    // In units of the largest cell, so that squares neither overflow nor vanish.
    let size = cells().map(f64::abs).fold(f64::MIN_POSITIVE, f64::max);
    let centre = mean(cells().map(|cell| cell / size));
    let spread = mean(cells().map(|cell| (cell / size - centre) * (cell / size - centre))).sqrt().max(1e-12);
    table.map(|_, _, cell| (cell / size - centre) / spread)
}

/// Each cost's place among all costs, from 1 to the number of algorithms.
fn places(costs: &Sparse<f64>) -> Sparse<f64> {
    let rounded = costs.map(|_, _, cost| round_for_ranking(cost));
    let sorted = sorted_known(rounded.iter().map(|(_, _, cost)| cost));
    let span = (costs.algorithm_count() - 1) as f64;
    rounded.map(|_, _, cost| if cost.is_nan() { cost } else { 1.0 + span * share_below(&sorted, cost) })
}
