//! The default method: learners blended by validation on held-out groups, or the baseline where none helps.
//!
//! One ensemble learns from the problems on which algorithms were compared. Problems with a lone run never
//! reach it: they go to a second ensemble, which gets a share only as far as it does no harm on the first's.

mod crossover;
mod decide;
mod ensemble;
mod intervals;
mod leaders;
mod linear;
mod lone_runs;
mod measured;
mod probabilities;
mod residuals;
mod slowdowns;
mod soft_ranks;
mod stakes;
mod summary;
#[cfg(test)]
mod tests;
mod validation;
mod vectors;

use serde::{Deserialize, Serialize};
use whichalgo_core::control::Control;
use whichalgo_core::error::Result;
use whichalgo_core::message::Notice;
use whichalgo_core::random::seeded;

use self::decide::{Decision, Outlook};
use self::ensemble::{Detail, Ensemble, EnsembleData};
use self::lone_runs::{LoneRunEnsemble, mix};
use self::measured::Measured;
use self::residuals::{Coverage, LOSS, RANK};
use self::summary::FitSummary;
use crate::forest::sample;
use crate::{Baseline, Learner, Prediction, Settings, TrainingSet};

pub(crate) use self::ensemble::tree_count;
pub(crate) use self::vectors::VectorAuto;
/// Beyond these, compared problems and lone runs are each sampled, which bounds the memory.
const MOST_PROBLEMS: usize = 131_072;
const MOST_CELLS: usize = 4_000_000;
/// With no more than this share, the lone runs do not change how the pick is made.
const MINOR_SHARE: f64 = 0.1;

#[derive(Debug, Serialize, Deserialize)]
pub(crate) struct Auto {
    compared: Ensemble,
    lone_runs: Option<LoneRunEnsemble>,
    measured: Measured,
    decision: Decision,
    summary: FitSummary,
}

impl Learner for Auto {
    fn fit(training: &TrainingSet, settings: &Settings, control: &Control) -> Result<Self> {
        control.check()?;
        let rows = TrainingRows::choose(training, settings.seed);
        let data =
            EnsembleData::new(training, rows.compared.clone(), Coverage::Compared, settings.seed, control)?;
        let fitted = data.fit(data.validation_rows(), settings, control)?;
        let all_runs = rows
            .with_lone_runs()
            .map(|rows| EnsembleData::new(training, rows, Coverage::EveryRun, settings.seed, control))
            .transpose()?;
        let lone_runs = match &all_runs {
            Some(all_runs) => Some(LoneRunEnsemble::fit(all_runs, &data, &fitted, settings, control)?),
            None => None,
        };

        let major_lone_runs = lone_runs.as_ref().filter(|lone_runs| lone_runs.share > MINOR_SHARE);
        let uses_features = fitted.ensemble.uses_features()
            || major_lone_runs.is_some_and(|lone_runs| lone_runs.ensemble.uses_features());
        let lone_runs_matter =
            major_lone_runs.is_some() || all_runs.as_ref().is_some_and(|all| all.knows_more_than(&data));
        let falls_back = !uses_features && !lone_runs_matter && training.relative.is_none();
        let decision = Decision {
            uses_features,
            single_best: falls_back.then(|| Baseline::of(training).pick(&[])),
            relative: training.relative,
            cost_scale: training.cost_scale(),
            least_probability: 0.5 / (rows.compared.len() + 1) as f64,
        };
        let rank_error = data.validation_set(&fitted.validation_rows).error(&fitted.held_out, RANK);
        let mut measured = Measured::new(&data, rank_error);
        if major_lone_runs.is_some_and(|lone_runs| lone_runs.ensemble.uses_features()) {
            // They know more of the ground between the few compared problems.
            measured.crossover = None;
        }
        let has_crossover = measured.crossover.is_some();
        let summary =
            FitSummary::new(all_runs.as_ref().unwrap_or(&data), &rows, uses_features, has_crossover);
        Ok(Self { compared: fitted.ensemble, lone_runs, measured, decision, summary })
    }

    fn predict(&self, features: &[f64]) -> Prediction {
        self.decision.predict(&self.outlook(features, Detail::Full))
    }

    fn pick(&self, features: &[f64]) -> usize {
        self.decision.pick(&self.outlook(features, Detail::Pick))
    }

    fn notices(&self) -> Vec<Notice> {
        self.summary.notices()
    }

    fn importances(&self) -> Option<Vec<f64>> {
        let compared = self.compared.importances();
        let lone_runs = self.lone_runs.as_ref().filter(|_| self.decision.uses_features);
        let Some((lone, share)) = lone_runs.and_then(|lone| Some((lone.ensemble.importances()?, lone.share)))
        else {
            return compared.map(<[f64]>::to_vec);
        };
        let Some(compared) = compared else { return Some(lone.to_vec()) };
        Some(compared.iter().zip(lone).map(|(&compared, &lone)| mix(compared, lone, share)).collect())
    }
}

impl Auto {
    fn outlook(&self, features: &[f64], detail: Detail) -> Outlook {
        // Without features the mean costs decide the pick, so they must be those that `pick` sees.
        let detail = if self.decision.uses_features { detail } else { Detail::Pick };
        let mut forecasts = self.compared.forecasts(features, detail);
        if let Some(lone_runs) = &self.lone_runs
            && (lone_runs.share > 0.0 || forecasts.iter().any(|forecast| forecast.outputs[LOSS].is_nan()))
        {
            lone_runs.blend_into(&mut forecasts, features, detail);
        }
        let around = self.measured.crossover.as_ref().and_then(|crossover| crossover.around(features));
        if let Some(around) = &around {
            around.apply(&self.compared, &mut forecasts);
            if !self.compared.uses_features() {
                around.bound_ranges(&self.compared, &mut forecasts);
            }
        }
        let at = self.measured.at(features);
        if let Some(at) = &at {
            at.apply(&self.compared, &mut forecasts);
        }
        Outlook { forecasts, is_measured: around.is_some() || at.is_some() }
    }
}

/// The rows of the training set that `auto` learns from, each in order.
struct TrainingRows {
    compared: Vec<usize>,
    lone: Vec<usize>,
    /// How many usable rows sampling left out.
    left_out: usize,
}

impl TrainingRows {
    fn choose(training: &TrainingSet, seed: u64) -> Self {
        let result_count = |row: usize| training.values.row(row).known().count();
        let compared = training.ranked_rows();
        let is_lone = |&row: &usize| !training.is_ranked(row) && result_count(row) > 0;
        let lone: Vec<usize> = (0..training.problem_count()).filter(is_lone).collect();
        let usable = compared.len() + lone.len();

        let results: usize = compared.iter().map(|&row| result_count(row)).sum();
        let results_per_problem = (results / compared.len().max(1)).max(1);
        let most_compared = (MOST_CELLS / results_per_problem).clamp(1000, MOST_PROBLEMS);
        let mut random = seeded(seed, u64::MAX - 1);
        let compared = sample(compared, most_compared, &mut random);
        let lone = sample(lone, MOST_PROBLEMS, &mut random);
        Self { left_out: usable - compared.len() - lone.len(), compared, lone }
    }

    /// All the rows, if some have a lone run.
    fn with_lone_runs(&self) -> Option<Vec<usize>> {
        if self.lone.is_empty() {
            return None;
        }
        let mut rows = [self.compared.as_slice(), &self.lone].concat();
        rows.sort_unstable();
        Some(rows)
    }
}
