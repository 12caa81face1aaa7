//! What each algorithm is expected to gain over the default one, where the objective is relative to that.

use whichalgo_core::error::{Result, bail};
use whichalgo_core::message::{message, setting};
use whichalgo_core::stats::summary::{quantile, sorted_known};
use whichalgo_learn::Estimate;
#[cfg(feature = "tables")]
use whichalgo_tables::table::{Columns, Table};

use super::search::{Query, StoredNeighbor};
use super::{Advice, Answer, Candidate, Expected};
use crate::snapshot::ResolvedScope;
use crate::targets::has_target_unit;

/// Turns estimates of log loss ratios into gains, and into scores in the metric's own unit.
pub(super) struct RelativeScale<'a> {
    scope: &'a ResolvedScope,
    /// What the ratios are to, on the new problem; NaN where that cannot be told.
    reference_loss: f64,
    /// What predicting a constant loses there; NaN for a problem that is no dataset.
    constant_loss: f64,
}

impl<'a> RelativeScale<'a> {
    /// Nothing unless the scope's objective is relative.
    pub fn new(scope: &'a ResolvedScope, query: &Query<'_>) -> Option<Self> {
        let goal = &scope.goal;
        goal.relative_to.as_ref()?;
        let constant_loss = query.constant_score.map_or(f64::NAN, |score| goal.loss(score));
        let losses = sorted_known(query.neighbors.iter().map(StoredNeighbor::reference_loss));
        let unit = if has_target_unit(&goal.name) { constant_loss } else { 1.0 };
        Some(Self { scope, reference_loss: unit * quantile(&losses, 0.5), constant_loss })
    }

    /// The share of the default algorithm's loss that is avoided.
    pub fn gain(&self, estimate: Estimate) -> Option<Expected> {
        self.scope.default_algorithm()?;
        converted(estimate, |value| 1.0 - self.loss_ratio(value))
    }

    /// Any model can fall back on a constant, so none is expected to do worse than that.
    pub fn score(&self, estimate: Estimate) -> Option<Expected> {
        let score = |value: f64| {
            let loss = self.reference_loss * self.loss_ratio(value);
            self.scope.goal.score_from_loss(if loss > self.constant_loss { self.constant_loss } else { loss })
        };
        converted(estimate, score)
    }

    fn loss_ratio(&self, value: f64) -> f64 {
        libm::exp(self.scope.goal.cost_sign() * value)
    }
}

fn converted(estimate: Estimate, convert: impl Fn(f64) -> f64) -> Option<Expected> {
    let mean = convert(estimate.mean);
    let first = convert(estimate.low);
    let second = convert(estimate.high);
    (!mean.is_nan()).then(|| Expected { mean, low: first.min(second), high: first.max(second) })
}

impl Advice {
    /// `problem, algorithm, gain, gain_low, gain_high, seconds, evidence`: every algorithm, best first.
    ///
    /// It needs a [`default_algorithm`](Self::default_algorithm).
    #[cfg(feature = "tables")]
    pub fn gain_table(&self) -> Result<Table> {
        if self.default_algorithm.is_none() {
            bail!(message![
                "gains need a default algorithm among the candidates; name one with ",
                setting("relative_to")
            ]);
        }
        let rows =
            || self.answers.iter().flat_map(|answer| answer.candidates.iter().map(move |own| (answer, own)));
        let gain = |part: fn(Expected) -> f64| rows().map(move |(_, candidate)| candidate.gain.map(part));
        let columns = Columns::new()
            .text("problem", rows().map(|(answer, _)| &answer.problem))
            .text("algorithm", rows().map(|(_, candidate)| &candidate.algorithm))
            .number("gain", gain(|gain| gain.mean))
            .number("gain_low", gain(|gain| gain.low))
            .number("gain_high", gain(|gain| gain.high))
            .number("seconds", rows().map(|(_, candidate)| candidate.expected_seconds))
            .optional_text(
                "evidence",
                rows().map(|(answer, candidate)| self.evidence_for(answer, candidate)),
            );
        Ok(columns.table(self.notices.clone()))
    }

    /// How a candidate fared against the default algorithm on the neighbours, in a line.
    pub fn evidence_for(&self, answer: &Answer, candidate: &Candidate) -> Option<String> {
        let position = |name: &str| answer.candidates.iter().position(|other| other.algorithm == name);
        let own = position(&candidate.algorithm)?;
        let default = position(self.default_algorithm.as_deref()?).filter(|&default| default != own)?;
        let mut compared = 0;
        let mut won = Vec::new();
        for neighbor in &answer.neighbors {
            if let (Some(own), Some(default)) = (neighbor.outcomes[own].rank, neighbor.outcomes[default].rank)
            {
                compared += 1;
                won.extend((own < default).then_some(&neighbor.problem));
            }
        }
        let example = won.first().map(|problem| format!(", such as {problem}")).unwrap_or_default();
        (compared > 0).then(|| format!("better on {} of {compared} similar problems{example}", won.len()))
    }
}
