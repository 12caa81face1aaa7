//! What to try next: a portfolio of complementary algorithms that adapts to the trials so far.
//!
//! The stored problems are weighted by how much they resemble the new one, in features and in the results
//! of its trials. Each step takes the algorithm that most improves on each stored problem's own best among
//! those tried, so near-copies of a tried algorithm gain nothing.

mod likeness;
#[cfg(test)]
mod tests;

use self::likeness::Likeness;
use super::forest::{Sparse, narrowed, sample};
use super::{Settings, TrainingSet};
use crate::control::Control;
use crate::error::Result;
use crate::matrix::Matrix;
use crate::random::seeded;
use crate::stats::summary::{column_means, mean};

/// A larger store is sampled, since each step reads every cell.
const MOST_CELLS: usize = 2_000_000;
const MOST_PROBLEMS: usize = 10_000;
/// A budget is shared among at most this many coming steps, however many are asked for.
const PLANNED_AHEAD: usize = 5;

/// One trial of a plan.
#[derive(Clone, Copy, Debug, PartialEq)]
pub(crate) struct Step {
    pub algorithm: usize,
    /// NaN where no runtime is known.
    pub expected_seconds: f64,
}

#[derive(Debug)]
pub(crate) struct Portfolio {
    likeness: Likeness,
    /// Each algorithm's distance from the problem's best. An unknown cell holds a cautious guess.
    regrets: Matrix<f32>,
    runtimes: Matrix<f32>,
    mean_runtimes: Vec<f64>,
    /// Over all problems, those with a lone run included; NaN for an algorithm that never ran.
    mean_costs: Vec<f64>,
    cost_sign: f64,
}

impl Portfolio {
    pub fn fit(training: &TrainingSet, settings: &Settings, control: &Control) -> Result<Self> {
        control.check()?;
        let algorithms = training.algorithm_count();
        let cost_sign = training.cost_sign();
        let most = (MOST_CELLS / algorithms.max(1)).clamp(500, MOST_PROBLEMS);
        let problems = sample(training.ranked_rows(), most, &mut seeded(settings.seed, 0));
        let costs = Sparse::gather(&problems, algorithms, |problem, algorithm| {
            Some(cost_sign * training.values.row(problem)[algorithm]).filter(|cost| cost.is_finite())
        });
        let means = column_means(algorithms, training.values.rows());
        let mean_costs: Vec<f64> = means.iter().map(|value| cost_sign * value).collect();
        Ok(Self {
            likeness: Likeness::fit(training, &problems, &costs, settings, control)?,
            regrets: regrets(&costs),
            runtimes: narrowed(&training.runtimes.select_rows(&problems)),
            mean_runtimes: column_means(algorithms, training.runtimes.rows()),
            mean_costs,
            cost_sign,
        })
    }

    /// Up to `steps` trials, none of them in `known`, whose expected seconds together fit in the budget.
    ///
    /// `known` holds `(algorithm, value in the objective's units)`, with NaN for a failed trial. An
    /// algorithm whose runtime is unknown counts as taking the mean time of the others.
    pub fn plan(
        &self,
        features: Option<&[f64]>,
        known: &[(usize, f64)],
        steps: usize,
        budget_seconds: Option<f64>,
    ) -> Vec<Step> {
        let trials: Vec<(usize, f64)> =
            known.iter().map(|&(tried, value)| (tried, self.cost_sign * value)).collect();
        let weights = self.likeness.weights(features, &trials);
        let seconds = self.expected_seconds(&weights);
        let usual = mean(seconds.iter().copied()).max(0.0);
        let prices: Vec<f64> =
            seconds.iter().map(|&seconds| if seconds.is_nan() { usual } else { seconds }).collect();

        let mut search = Search::new(self, &weights);
        trials.iter().for_each(|&(algorithm, cost)| search.mark_tried(algorithm, !cost.is_nan()));
        let mut plan = Vec::new();
        let mut left = budget_seconds.unwrap_or(f64::INFINITY);
        while plan.len() < steps {
            let fair_price = left / (steps - plan.len()).min(PLANNED_AHEAD) as f64;
            let Some(algorithm) = search.best(&prices, left, fair_price) else { break };
            left -= prices[algorithm];
            search.mark_tried(algorithm, true);
            plan.push(Step { algorithm, expected_seconds: seconds[algorithm] });
        }
        plan
    }

    fn expected_seconds(&self, weights: &[f32]) -> Vec<f64> {
        let mut sums = vec![0.0f32; self.mean_runtimes.len()];
        let mut known = sums.clone();
        for (runtimes, &weight) in self.runtimes.rows().zip(weights) {
            for ((sum, known), runtime) in sums.iter_mut().zip(&mut known).zip(runtimes) {
                *sum += if runtime.is_nan() { 0.0 } else { weight * runtime };
                *known += if runtime.is_nan() { 0.0 } else { weight };
            }
        }
        let means = sums.into_iter().zip(known).zip(&self.mean_runtimes);
        means
            .map(|((sum, known), &overall)| if known > 0.0 { f64::from(sum / known) } else { overall })
            .collect()
    }
}

/// The state of one plan.
struct Search<'a> {
    portfolio: &'a Portfolio,
    weights: &'a [f32],
    tried: Vec<bool>,
    /// Each stored problem's least regret among the algorithms tried; its greatest before any is.
    reached: Vec<f32>,
    /// What each algorithm would gain as the first trial.
    merits: Vec<f32>,
}

impl<'a> Search<'a> {
    fn new(portfolio: &'a Portfolio, weights: &'a [f32]) -> Self {
        let reached = portfolio.regrets.rows().map(|row| row.iter().copied().fold(0.0, f32::max)).collect();
        let tried = vec![false; portfolio.mean_costs.len()];
        let search = Self { portfolio, weights, tried, reached, merits: Vec::new() };
        Self { merits: search.gains(), ..search }
    }

    /// A failed trial gave no result to fall back on, so the algorithms like it are still worth trying.
    fn mark_tried(&mut self, algorithm: usize, succeeded: bool) {
        self.tried[algorithm] = true;
        if succeeded {
            let regrets = self.portfolio.regrets.column(algorithm);
            self.reached.iter_mut().zip(regrets).for_each(|(reached, regret)| *reached = reached.min(regret));
        }
    }

    fn gains(&self) -> Vec<f32> {
        let mut gains = vec![0.0; self.tried.len()];
        for ((regrets, reached), weight) in self.portfolio.regrets.rows().zip(&self.reached).zip(self.weights)
        {
            gains
                .iter_mut()
                .zip(regrets)
                .for_each(|(gain, regret)| *gain += weight * (reached - regret).max(0.0));
        }
        gains
    }

    /// The greatest gain among what is affordable; a price above the fair one lowers a gain in proportion.
    /// Ties go to the better algorithm on its own, and one that never ran comes last.
    fn best(&self, prices: &[f64], left: f64, fair_price: f64) -> Option<usize> {
        let gains = self.gains();
        let key = |algorithm: usize| {
            let cost = self.portfolio.mean_costs[algorithm];
            let dearness = (prices[algorithm] / fair_price).max(1.0);
            (!cost.is_nan(), f64::from(gains[algorithm]) / dearness, self.merits[algorithm], -cost)
        };
        let open = (0..prices.len()).filter(|&algorithm| !self.tried[algorithm] && prices[algorithm] <= left);
        open.reduce(|best, algorithm| if key(algorithm) > key(best) { algorithm } else { best })
    }
}

/// Regrets in a common unit, with the problems of widest spread toned down so that they do not decide alone.
fn regrets(costs: &Sparse<f64>) -> Matrix<f32> {
    let rows = 0..costs.row_count();
    let best: Vec<f64> =
        rows.clone().map(|row| costs.row(row).map(|cell| cell.1).fold(f64::NAN, f64::min)).collect();
    let regrets = costs.map(|row, _, cost| cost - best[row]);
    let spreads: Vec<f64> =
        rows.clone().map(|row| mean(regrets.row(row).map(|cell| cell.1)).max(0.0)).collect();
    let unit = mean(spreads.iter().copied()).max(f64::MIN_POSITIVE);
    // An unknown cell is guessed from how the algorithm usually does, in spreads of the problem.
    let habit = |cells: Vec<f64>| (cells.iter().sum::<f64>() + 1.0) / (cells.len() + 1) as f64;
    let relative = regrets.map(|row, _, regret| if spreads[row] > 0.0 { regret / spreads[row] } else { 1.0 });
    let habits: Vec<f64> = relative.columns().into_iter().map(habit).collect();
    let filled = |row: usize| -> Vec<f32> {
        let mut cells: Vec<f64> = habits.iter().map(|habit| habit * spreads[row]).collect();
        regrets.row(row).for_each(|(algorithm, regret)| cells[algorithm] = regret);
        let damping = (spreads[row] / unit + 0.3).sqrt();
        cells.into_iter().map(|regret| (regret / unit / damping) as f32).collect()
    };
    Matrix::from_rows(costs.algorithm_count(), rows.map(filled))
}
