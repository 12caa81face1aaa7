//! What to try next: trials that complement each other, and that adapt to the results so far.

mod by_name;
mod durations;
mod regrets;
mod similarity;
#[cfg(test)]
mod tests;

use whichalgo_core::control::Control;
use whichalgo_core::error::Result;
use whichalgo_core::message::Notice;

use self::by_name::NamePlanner;
use super::parameters::{Surrogate, Tuner};
use super::{Eligible, Settings, TrainingSet};
use crate::sparse::SparseRow;

/// A budget is shared among at most this many coming steps, however many are asked for.
pub(super) const PLANNED_AHEAD: usize = 5;

/// How an algorithm did on the new problem.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct TrialResult {
    pub algorithm: usize,
    /// In the objective's units; `None` where the trial gave no result.
    pub value: Option<f64>,
    /// Whether every run failed. A trial that was stopped has no result either, but tells nothing.
    pub failed: bool,
    /// How long it took, if it gave a result.
    pub seconds: Option<f64>,
}

impl TrialResult {
    /// A trial whose every run failed gave no result, whatever score the objective counts for it.
    pub fn new(algorithm: usize, value: f64, failed_share: f64) -> Self {
        let failed = failed_share >= 1.0;
        Self { algorithm, value: (!failed && !value.is_nan()).then_some(value), failed, seconds: None }
    }

    /// A trial that was made, with an unknown outcome.
    pub fn unknown(algorithm: usize) -> Self {
        Self { algorithm, value: None, failed: false, seconds: None }
    }
}

/// What is known of the problem that a plan is for.
#[derive(Clone, Copy)]
pub struct PlanQuery<'a> {
    pub features: Option<&'a [f64]>,
    pub eligible: &'a Eligible,
    pub known: &'a [TrialResult],
}

/// One trial of a plan.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct PlannedTrial {
    pub algorithm: usize,
    /// NaN where no runtime is known.
    pub expected_seconds: f64,
}

/// Plans trials, for `next` and for its evaluation alike.
#[derive(Debug)]
pub enum Planner {
    ByName(Box<NamePlanner>),
    ByParameters(Box<Tuner>),
}

impl Planner {
    pub fn fit(training: &TrainingSet, settings: &Settings, control: &Control) -> Result<Self> {
        Ok(match Surrogate::fit_if_helpful(training, settings.seed, control)? {
            Some(surrogate) => Self::ByParameters(Box::new(Tuner::of_stored(&surrogate, training))),
            None => Self::ByName(Box::new(NamePlanner::fit(training, settings, control)?)),
        })
    }

    /// Up to `steps` trials, eligible and not yet made, whose expected seconds together fit in the budget.
    pub fn plan(&self, query: PlanQuery<'_>, steps: usize, budget_seconds: Option<f64>) -> Vec<PlannedTrial> {
        match self {
            Self::ByName(planner) => planner.plan(query, steps, budget_seconds),
            Self::ByParameters(tuner) => tuner.plan(query, steps, budget_seconds),
        }
    }

    /// The algorithms that a user would try on a problem with these outcomes, asking again after each trial.
    pub fn replay(
        &self,
        query: PlanQuery<'_>,
        values: SparseRow<'_, f64>,
        failed_shares: SparseRow<'_, f32>,
        steps: usize,
    ) -> Vec<usize> {
        let mut known = query.known.to_vec();
        while known.len() < steps
            && let Some(&PlannedTrial { algorithm, .. }) =
                self.plan(PlanQuery { known: &known, ..query }, 1, None).first()
        {
            known.push(TrialResult::new(algorithm, values[algorithm], failed_shares[algorithm].into()));
        }
        known.iter().map(|trial| trial.algorithm).collect()
    }

    pub fn knows_runtimes(&self) -> bool {
        match self {
            Self::ByName(planner) => planner.knows_runtimes(),
            Self::ByParameters(tuner) => tuner.knows_runtimes(),
        }
    }

    /// What the user should know about how plans are made.
    pub fn notice(&self) -> Option<Notice> {
        match self {
            Self::ByName(_) => None,
            Self::ByParameters(tuner) => Some(tuner.ranker.notice()),
        }
    }

    /// About how much memory it takes.
    pub fn bytes(&self) -> usize {
        match self {
            Self::ByName(planner) => planner.bytes(),
            Self::ByParameters(tuner) => tuner.bytes(),
        }
    }
}
