//! What each pick would cost on each problem: the table that the tree is grown from.

use serde::{Deserialize, Serialize};
use whichalgo_core::control::Control;
use whichalgo_core::error::{Result, bail};
use whichalgo_core::matrix::Matrix;
use whichalgo_core::random::seeded;
use whichalgo_core::stats::summary::{mean, quantile, sorted_known};

use super::Range;
use super::impute::Imputer;
use crate::forest::sample;
use crate::sparse::Sparse;
use crate::{Applicability, TrainingSet};

/// Beyond these the problems are sampled. A tree this small gains nothing from more.
const MOST_PROBLEMS: usize = 20_000;
const MOST_CELLS: usize = 4_000_000;
const FEWEST_SAMPLED: usize = 500;
/// With fewer groups, single problems are held out.
const FEWEST_GROUPS: usize = 5;
/// With a smaller share of unknown cells, each algorithm's mean stands in for them.
const FEW_UNKNOWN: f64 = 0.05;

/// How a wrong pick is charged.
#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Loss {
    /// The logarithm of its value over the problem's best, so that short runs count as much as long ones.
    Slowdown,
    /// How far its value is from the problem's best.
    Regret,
}

impl Loss {
    fn of(training: &TrainingSet) -> Self {
        if training.by_slowdown { Self::Slowdown } else { Self::Regret }
    }
}

#[derive(Clone, Copy, Debug, PartialEq)]
pub(super) enum Source {
    Measured,
    Imputed,
    /// The algorithm does not run on such problems. Its cost is a penalty.
    Inapplicable,
}

/// The problems that have a result, by row, and all algorithms by column.
pub struct CostTable {
    pub(super) features: Matrix,
    pub(super) is_categorical: Vec<bool>,
    /// Of all problems, also those that sampling left out.
    pub(super) ranges: Vec<Range>,
    /// Numbered from 0 without gaps.
    pub(super) groups: Vec<u32>,
    /// 0 for the best algorithm of each row, in multiples of `unit`.
    pub(super) costs: Matrix<f32>,
    pub(super) sources: Matrix<Source>,
    /// The typical cost of a pick at random, in the loss's own unit.
    pub(super) unit: f64,
    /// The cost of a pick that does not apply.
    pub(super) penalty: f64,
    pub(super) loss: Loss,
    /// By row, what a cost of 0 stands for: the best value, turned so that lower is better, or its logarithm.
    pub(super) bests: Vec<f64>,
    /// Each row's position in the training set.
    pub(super) problems: Vec<usize>,
}

impl CostTable {
    pub fn new(training: &TrainingSet, seed: u64, control: &Control) -> Result<Self> {
        let loss = Loss::of(training);
        let has_result = |&row: &usize| training.values.row(row).known().next().is_some();
        let usable: Vec<usize> = (0..training.problem_count()).filter(has_result).collect();
        if usable.is_empty() {
            bail!("no problem has a result that a tree could learn from; add runs that succeeded");
        }
        let ranges = Range::of_each(training, &usable);
        let problems = sample(usable, most_problems(training), &mut seeded(seed, 0));
        let features = training.features.select_rows(&problems);
        let groups = training.validation_groups(&problems, FEWEST_GROUPS);
        let measured = measured_costs(training, &problems, loss);
        let sources = sources(training, &problems, &measured);

        let count = |wanted| sources.cells().iter().filter(|&&source| source == wanted).count() as f64;
        let has_many_unknown = count(Source::Imputed) > FEW_UNKNOWN * count(Source::Measured);
        let mut imputer = Imputer::new(&features, &measured);
        if has_many_unknown {
            imputer.localise(&features, &training.categories, &groups, seed, control)?;
        }
        let completed = (0..problems.len()).map(|row| imputer.completed(row));
        let mut regrets = Matrix::from_rows(training.algorithm_count(), completed);
        let bests: Vec<f64> =
            (0..problems.len()).map(|row| subtract_best(regrets.row_mut(row), sources.row(row))).collect();

        let known = sorted_known(regrets.cells().iter().copied());
        let unit = Some(mean(known.iter().copied())).filter(|&unit| unit > 0.0).unwrap_or(1.0);
        // A pick that cannot run costs more than nearly any other.
        let penalty = (quantile(&known, 0.99) / unit).max(4.0);
        let scaled = |&regret: &f64| if regret.is_nan() { penalty as f32 } else { (regret / unit) as f32 };
        let cells = regrets.cells().iter().map(scaled).collect();
        let mut costs = Matrix::new(problems.len(), training.algorithm_count(), cells);
        for (row, &problem) in problems.iter().enumerate() {
            hidden_failures(training, problem)
                .for_each(|algorithm| costs.row_mut(row)[algorithm] = penalty as f32);
        }

        let headroom = if loss == Loss::Slowdown { 1.0 } else { training.cost_factor().abs() };
        Ok(Self {
            features,
            is_categorical: training.categories.iter().map(Option::is_some).collect(),
            ranges,
            groups,
            costs,
            sources,
            unit: unit / headroom,
            penalty,
            loss,
            bests: bests.into_iter().map(|best| best / headroom).collect(),
            problems,
        })
    }

    pub fn row_count(&self) -> usize {
        self.problems.len()
    }

    pub fn result_count(&self) -> usize {
        self.sources.cells().iter().filter(|&&source| source == Source::Measured).count()
    }

    pub(super) fn group_count(&self) -> usize {
        crate::twins::group_count(&self.groups)
    }

    pub(super) fn algorithm_count(&self) -> usize {
        self.costs.column_count()
    }

    pub(super) fn applies(&self, row: usize, algorithm: usize) -> bool {
        self.sources.row(row)[algorithm] != Source::Inapplicable
    }

    /// Whether two algorithms ran on a row, so that it can score a pick.
    pub(super) fn is_compared(&self, row: usize) -> bool {
        self.sources.row(row).iter().filter(|&&source| source == Source::Measured).nth(1).is_some()
    }
}

fn most_problems(training: &TrainingSet) -> usize {
    let width = training.algorithm_count().max(training.features.column_count());
    (MOST_CELLS / width.max(1)).clamp(FEWEST_SAMPLED, MOST_PROBLEMS)
}

/// The known values on a scale where lower is better, and differences are losses.
fn measured_costs(training: &TrainingSet, problems: &[usize], loss: Loss) -> Sparse<f64> {
    let factor = training.cost_factor();
    // A run too short for the clock counts as the shortest that it could time.
    let positive = training.values.cells().iter().copied().filter(|&value| value > 0.0);
    let shortest = positive.reduce(f64::min).unwrap_or(1.0);
    let cost = |value: f64| match loss {
        Loss::Slowdown => libm::log(value.clamp(shortest, f64::MAX)),
        Loss::Regret => factor * value,
    };
    let mut costs = Sparse::new(training.algorithm_count());
    for &problem in problems {
        costs.push_entries(training.values.row(problem).known().map(|(column, value)| (column, cost(value))));
    }
    costs
}

/// Without a cutoff a failed run has the value of the worst that succeeded, and only its rank is lower.
fn hidden_failures(training: &TrainingSet, problem: usize) -> impl Iterator<Item = usize> {
    let costs = training.values.row(problem).known().map(|(at, value)| (at, training.cost_sign() * value));
    let worst = costs.clone().map(|(_, cost)| cost).fold(f64::NAN, f64::max);
    let last = costs.filter(move |&(_, cost)| cost == worst).map(|(algorithm, _)| algorithm);
    let ranks = training.ranks.row(problem);
    let rank_of_success = last.clone().map(|algorithm| ranks[algorithm]).fold(f64::NAN, f64::min);
    last.filter(move |&algorithm| ranks[algorithm] > rank_of_success)
}

fn sources(training: &TrainingSet, problems: &[usize], measured: &Sparse<f64>) -> Matrix<Source> {
    let applicability = Applicability::of(training);
    let has_run: Vec<bool> = measured.by_column().iter().map(|cells| !cells.is_empty()).collect();
    let mut sources = Matrix::filled(problems.len(), has_run.len(), Source::Inapplicable);
    for (row, &problem) in problems.iter().enumerate() {
        let eligible = applicability.eligible(training.features.row(problem));
        let stated = training.inapplicable.row(problem);
        for (algorithm, source) in sources.row_mut(row).iter_mut().enumerate() {
            if measured.row(row).get(algorithm).is_some() {
                *source = Source::Measured;
            } else if has_run[algorithm] && eligible.contains(algorithm) && stated.get(algorithm).is_none() {
                *source = Source::Imputed;
            }
        }
    }
    sources
}

/// Turns one row's costs into regrets, NaN where an algorithm does not apply, and gives the lowest cost.
fn subtract_best(costs: &mut [f64], sources: &[Source]) -> f64 {
    for (cost, _) in costs.iter_mut().zip(sources).filter(|(_, source)| **source == Source::Inapplicable) {
        *cost = f64::NAN;
    }
    let best = costs.iter().copied().fold(f64::NAN, f64::min);
    costs.iter_mut().for_each(|cost| *cost -= best);
    best
}
