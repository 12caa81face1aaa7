//! What share the problems with a lone run get, beside those on which algorithms were compared.

use serde::{Deserialize, Serialize};
use whichalgo_core::control::Control;
use whichalgo_core::error::Result;
use whichalgo_core::stats::summary::mean;

use super::ensemble::{Detail, Ensemble, EnsembleData, FittedEnsemble, Forecast};
use super::residuals::{LOSS, Outputs, RANK};
use super::validation::FEWEST_GROUPS;
use crate::Settings;

/// A result that can be set beside others on the same problem is worth about this many lone runs.
const LONE_RUNS_PER_RESULT: f64 = 5.0;
/// With fewer compared groups than this, the lone runs get the benefit of the doubt.
const GROUPS_FOR_A_STRICT_TEST: usize = 30;

/// The ensemble that learns from every run, with its share in the advice.
#[derive(Debug, Serialize, Deserialize)]
pub(super) struct LoneRunEnsemble {
    pub ensemble: Ensemble,
    pub share: f64,
}

impl LoneRunEnsemble {
    /// Its share is what its runs are worth, or less where it does worse on the compared problems.
    pub fn fit(
        all_runs: &EnsembleData<'_>,
        compared: &EnsembleData<'_>,
        compared_fit: &FittedEnsemble,
        settings: &Settings,
        control: &Control,
    ) -> Result<Self> {
        // The first ensemble's validation rows come first, so that the two can be compared cell by cell.
        let among_all = |&row: &usize| all_runs.rows.partition_point(|&other| other < compared.rows[row]);
        let shared_rows: Vec<usize> = compared_fit.validation_rows.iter().map(among_all).collect();
        let mut own_rows = all_runs.validation_rows();
        own_rows.retain(|row| shared_rows.binary_search(row).is_err());
        let fitted = all_runs.fit([shared_rows, own_rows].concat(), settings, control)?;

        let results = compared.result_count() as f64;
        let lone_runs = all_runs.result_count() as f64 - results;
        let mut share = lone_runs / (lone_runs + LONE_RUNS_PER_RESULT * results);
        if compared.groups.count >= FEWEST_GROUPS {
            let supported =
                supported_share(compared, compared_fit, &all_runs.residuals.priors, &fitted.held_out);
            share = supported.max(0.0).min(share);
        }
        Ok(Self { ensemble: fitted.ensemble, share })
    }

    /// Takes its share of the forecasts, and all of those for algorithms that only it knows.
    pub fn blend_into(&self, forecasts: &mut [Forecast], features: &[f64], detail: Detail) {
        let own = self.ensemble.forecasts(features, detail);
        for output in [LOSS, RANK] {
            // Its own outputs include the problem's difficulty.
            let gaps =
                forecasts.iter().zip(&own).map(|(other, own)| other.outputs[output] - own.outputs[output]);
            let gap = Some(mean(gaps)).filter(|gap| !gap.is_nan()).unwrap_or(0.0);
            for (forecast, own) in forecasts.iter_mut().zip(&own) {
                forecast.outputs[output] =
                    mix(forecast.outputs[output], own.outputs[output] + gap, self.share);
            }
        }
        for (Forecast { cost, .. }, own) in forecasts.iter_mut().zip(&own) {
            cost.mean = mix(cost.mean, own.cost.mean, self.share);
            cost.low = mix(cost.low, own.cost.low, self.share);
            cost.high = mix(cost.high, own.cost.high, self.share);
        }
    }
}

/// How far the compared problems support moving from the first ensemble to one with these priors and residuals.
fn supported_share(
    compared: &EnsembleData<'_>,
    compared_fit: &FittedEnsemble,
    priors: &[Outputs<f64>],
    held_out: &[Outputs],
) -> f64 {
    let rows = &compared_fit.validation_rows;
    let mut validation = compared.validation_set(rows);
    validation.truths = centred_by_problem(compared, rows, &compared.residuals.priors, &validation.truths);
    let current = centred_by_problem(compared, rows, &compared.residuals.priors, &compared_fit.held_out);
    let proposed = centred_by_problem(compared, rows, priors, held_out);
    let allowance = if compared.groups.count < GROUPS_FOR_A_STRICT_TEST { 2.0 } else { 0.0 };
    let steps = [LOSS, RANK].map(|output| validation.best_step(&current, &proposed, output));
    mean(steps.map(|step| step.size + allowance * step.standard_error))
}

/// Priors plus residuals, less the mean of their problem, since only differences between algorithms matter.
fn centred_by_problem(
    data: &EnsembleData<'_>,
    rows: &[usize],
    priors: &[Outputs<f64>],
    residuals: &[Outputs],
) -> Vec<Outputs> {
    let mut residuals = residuals.iter();
    let mut centred = Vec::new();
    for &row in rows {
        let mut cells: Vec<Outputs<f64>> = Vec::new();
        for ((algorithm, _), residual) in data.residuals.cells.row(row).entries().zip(&mut residuals) {
            cells.push(std::array::from_fn(|output| priors[algorithm][output] + f64::from(residual[output])));
        }
        let centre: Outputs<f64> = std::array::from_fn(|output| mean(cells.iter().map(|cell| cell[output])));
        for cell in cells {
            centred.push(std::array::from_fn(|output| (cell[output] - centre[output]) as f32));
        }
    }
    centred
}

/// `share` of the way from `first` to `second`, or the one that is known.
pub(super) fn mix(first: f64, second: f64, share: f64) -> f64 {
    if first.is_nan() {
        second
    } else if second.is_nan() {
        first
    } else {
        first + share * (second - first)
    }
}
