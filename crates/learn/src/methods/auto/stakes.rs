//! How far the pick goes by the predicted costs, and how far by the predicted ranks.
//!
//! Runtimes may span nine orders of magnitude. A least-squares fit then errs on the small problems by far more than
//! their algorithms differ, while their ranks are predicted as well as any.

use serde::{Deserialize, Serialize};
use whichalgo_core::stats::ranks::position_of_lowest;
use whichalgo_core::stats::summary::mean;

use super::residuals::{Costs, Coverage, LOSS, Outputs, RANK};
use crate::forest::Weights;

/// From this share of the usual stakes on, the predicted cost decides alone.
const FULL_STAKES: f64 = 0.1;
/// The ranks can overturn a lead in mean cost of about this many standard errors.
const STANDARD_ERRORS: f64 = 3.0;
/// The same where timeouts are penalised, so that a mean rests on a few of them.
const STANDARD_ERRORS_WITH_TIMEOUTS: f64 = 7.0;
/// In standard deviations of the costs, for each of the ranks.
const MOST_STEADYING: f64 = 0.4;

#[derive(Debug, Serialize, Deserialize)]
pub(super) struct Stakes {
    /// How much the costs of each row differ, as a share of the mean over all rows.
    by_row: Vec<f32>,
    /// Makes a rank comparable with a standardised cost.
    rank_weight: f64,
    /// What the ranks add to any prediction. Means of few problems rest on a timeout or two, and ranks steady them.
    /// It vanishes as the groups grow in number, and where good ranks do not go with low costs.
    steadying: f64,
}

impl Stakes {
    pub fn new(costs: &Costs, priors: &[Outputs<f64>], groups: usize, has_timeouts: bool) -> Self {
        let lowest = |cells: &[f64]| cells.iter().copied().fold(f64::NAN, f64::min);
        let lowest_of_all = (costs.coverage == Coverage::EveryRun).then(|| lowest(costs.cells.cells()));
        let regret =
            |cells: &[f64]| mean(cells.iter().copied()) - lowest_of_all.unwrap_or_else(|| lowest(cells));
        let regrets: Vec<f64> = costs.cells.rows().map(|row| regret(row.cells())).collect();
        let usual = mean(regrets.iter().copied());
        let share = |regret: &f64| if usual > 0.0 { (regret / usual).max(0.0) as f32 } else { 1.0 };
        // Ranks from 1 to m have a standard deviation of about m / sqrt(12).
        let rank_weight = 12f64.sqrt() / costs.cells.column_count() as f64;
        let standard_error = 1.0 / (groups.max(1) as f64).sqrt();
        let ranks_mislead = loss_of_best_rank(priors) > STANDARD_ERRORS * standard_error;
        let strength = if has_timeouts && !ranks_mislead {
            STANDARD_ERRORS_WITH_TIMEOUTS
        } else {
            STANDARD_ERRORS * agreement(priors)
        };
        let steadying = (strength * standard_error).min(MOST_STEADYING);
        Self { by_row: regrets.iter().map(share).collect(), rank_weight, steadying }
    }

    /// From 0 to 1, how far the costs decide among the weighted problems.
    pub fn cost_share(&self, weights: &Weights) -> f64 {
        let stakes: f32 = weights.iter().map(|&(row, weight)| weight * self.by_row[row as usize]).sum();
        (f64::from(stakes) / FULL_STAKES).min(1.0)
    }

    /// What steadying adds to the loss for each rank.
    pub fn steadying_per_rank(&self) -> f32 {
        (self.steadying * self.rank_weight) as f32
    }

    /// What the pick minimises, given predicted outputs.
    pub fn predicted_loss(&self, outputs: Outputs<f64>, cost_share: f64) -> f64 {
        self.measured_loss(outputs, cost_share) + self.steadying * self.standard_rank(outputs)
    }

    /// The same for outputs that were measured, and so need no steadying.
    pub fn measured_loss(&self, outputs: Outputs<f64>, cost_share: f64) -> f64 {
        cost_share * outputs[LOSS] + (1.0 - cost_share) * self.standard_rank(outputs)
    }

    fn standard_rank(&self, outputs: Outputs<f64>) -> f64 {
        if outputs[RANK].is_nan() { 0.0 } else { self.rank_weight * outputs[RANK] }
    }
}

/// How much more the algorithm of best mean rank costs than that of least mean cost.
fn loss_of_best_rank(priors: &[Outputs<f64>]) -> f64 {
    let least = priors.iter().map(|prior| prior[LOSS]).fold(f64::NAN, f64::min);
    position_of_lowest(priors.iter().map(|prior| prior[RANK])).map_or(0.0, |best| priors[best][LOSS] - least)
}

/// From 0 to 1, the share of the variance of the algorithms' mean costs that their mean ranks explain.
///
/// Two algorithms always lie on a line, so the share is adjusted for their number, as an R² is.
fn agreement(priors: &[Outputs<f64>]) -> f64 {
    let known: Vec<&Outputs<f64>> =
        priors.iter().filter(|prior| (prior[LOSS] + prior[RANK]).is_finite()).collect();
    let centre = |output: usize| mean(known.iter().map(|prior| prior[output]));
    let covariance = |first: usize, second: usize| {
        let centres = [centre(first), centre(second)];
        mean(known.iter().map(|prior| (prior[first] - centres[0]) * (prior[second] - centres[1])))
    };
    // The floor keeps means that all but tie from deciding it.
    let variances = (covariance(LOSS, LOSS) + 1e-6) * (covariance(RANK, RANK) + 1e-6);
    let explained = covariance(LOSS, RANK).max(0.0).powi(2) / variances;
    let count = known.len() as f64;
    if count > 2.0 { (1.0 - (1.0 - explained) * (count - 1.0) / (count - 2.0)).max(0.0) } else { 0.0 }
}
