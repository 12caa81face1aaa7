//! Scores as ratios of losses within a problem, which compare across problems whatever their units.

use whichalgo_core::error::{Result, bail};
use whichalgo_core::message::{message, setting};
use whichalgo_core::stats::summary::{mean, quantile, sorted_known};
use whichalgo_learn::sparse::{SparseRow, SparseVec};

use super::Goal;
use crate::store::{Catalog, RunLog};

/// A loss counts as at most this many times the reference's, or as few, so that no one problem decides a mean.
const WIDEST_RATIO: f64 = 8.0;
/// This share of a problem's mean loss is added to each, so that ratios of nearly perfect scores count for little.
const FLOOR: f64 = 0.01;
/// Where a loss has no unit, this is added too. A test set of a few hundred rows cannot tell smaller losses
/// apart, and their ratios, which are noise, would outweigh all the other problems.
const RESOLUTION: f64 = 0.01;

/// One problem's values under an objective that is relative to a default algorithm.
#[derive(Clone, Debug)]
pub(crate) struct RelativeValues {
    /// The logarithm of each loss over the reference's, negated where higher scores are better.
    pub log_ratios: SparseVec<f64>,
    /// The default algorithm's loss or, where that did not run, the median.
    pub reference_loss: f64,
    /// What that loss was divided by, so that it compares across problems.
    pub loss_unit: f64,
}

impl RelativeValues {
    /// `default` is the default algorithm's column.
    pub fn new(values: SparseRow<'_, f64>, default: Option<usize>, goal: &Goal) -> Result<Self> {
        let losses = sorted_known(values.cells().iter().map(|&value| goal.loss(value)));
        if losses.first().is_some_and(|&least| least < 0.0) {
            bail!([Metric: goal.name], message!["ratios of losses need scores ", if goal.maximize { "of at most 1" } else { "of 0 or more" }, ", and some ", format!("{:?}", goal.name), " is not; set ", setting("relative_to").to("none")]);
        }
        let own_loss = default.map(|column| goal.loss(values[column])).filter(|loss| !loss.is_nan());
        let reference_loss = own_loss.unwrap_or_else(|| quantile(&losses, 0.5));
        let floor = loss_floor(goal, mean(losses.iter().copied()));
        let log_ratio = |value: f64| {
            let ratio = (goal.loss(value) + floor) / (reference_loss + floor);
            goal.cost_sign() * libm::log(ratio.clamp(1.0 / WIDEST_RATIO, WIDEST_RATIO))
        };
        Ok(Self { log_ratios: values.map(log_ratio), reference_loss, loss_unit: 1.0 })
    }
}

/// What is added to both sides of a ratio, on a problem with this mean loss.
pub(crate) fn loss_floor(goal: &Goal, mean_loss: f64) -> f64 {
    let is_unitless = goal.maximize || goal.name == "log_loss";
    let resolution = if is_unitless { RESOLUTION } else { f64::MIN_POSITIVE };
    resolution + FLOOR * mean_loss
}

/// Whether a metric is in the unit of a regression's target.
pub(crate) fn has_target_unit(metric: &str) -> bool {
    matches!(metric, "rmse" | "mae")
}

/// What predicting a constant would lose on a problem, by a metric in the target's unit; NaN without `r2`.
///
/// A run's R² says how its error compares with the constant's: exactly for RMSE, and roughly for MAE.
pub(crate) fn constant_loss(runs: &RunLog, goal: &Goal, catalog: &Catalog) -> f64 {
    let (Some(metric), Some(r2)) = (goal.metric, catalog.metrics.id("r2")) else { return f64::NAN };
    let runs = runs.effective();
    let implied =
        (0..runs.rows.len()).map(|run| runs.score(run, metric) / (1.0 - runs.score(run, r2)).sqrt());
    quantile(&sorted_known(implied.filter(|loss| loss.is_finite())), 0.5)
}
