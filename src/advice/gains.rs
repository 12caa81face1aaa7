//! What each algorithm is expected to gain over the default one, where the objective is relative to that.

use whichalgo_core::error::{Result, bail};
use whichalgo_core::message::{message, setting};
use whichalgo_core::stats::summary::{quantile, sorted_known};
use whichalgo_learn::ranges::bounds;
use whichalgo_learn::{Estimate, LossForecast, LossModel};
#[cfg(feature = "tables")]
use whichalgo_tables::table::{Columns, Table};

use super::search::{Query, StoredNeighbor};
use super::{Advice, Answer, Candidate, Expected};
use crate::snapshot::ResolvedScope;
use crate::targets::{has_target_unit, loss_floor};

/// The record against the default algorithm is taken on this many neighbours. Among five, a good algorithm often
/// loses every time by chance.
pub(super) const RECORD_NEIGHBORS: usize = 25;

/// Bounds how far the range of a gain widens where the default is nearly perfect.
const LARGEST_FLOOR_SHARE: f64 = 3.0;

/// How an algorithm fared against the default one on the neighbours where both ran.
#[derive(Clone, Debug, PartialEq)]
pub(super) struct Record {
    compared: usize,
    wins: usize,
    ties: usize,
    nearest_win: Option<String>,
}

impl Record {
    /// Nothing for the default algorithm itself, or where the two never met.
    pub fn new(algorithm: usize, default: usize, neighbors: &[StoredNeighbor<'_>]) -> Option<Self> {
        let mut record = Self { compared: 0, wins: 0, ties: 0, nearest_win: None };
        for neighbor in neighbors {
            let ranks = neighbor.outcomes().ranks;
            let Some(order) = ranks[algorithm].partial_cmp(&ranks[default]) else { continue };
            record.compared += 1;
            record.ties += usize::from(order.is_eq());
            if order.is_lt() {
                record.wins += 1;
                record.nearest_win.get_or_insert_with(|| neighbor.name().into());
            }
        }
        (algorithm != default && record.compared > 0).then_some(record)
    }

    fn describe(&self) -> String {
        let Self { compared, wins, ties, .. } = self;
        let ties = if *ties > 0 { format!(" and tied on {ties}") } else { String::new() };
        let example = self.nearest_win.as_ref().map(|problem| format!(", such as {problem}"));
        format!("better on {wins}{ties} of {compared} similar problems{}", example.unwrap_or_default())
    }
}

/// Turns estimates of log loss ratios into gains, and into scores in the metric's own unit.
pub(super) struct RelativeScale<'a> {
    scope: &'a ResolvedScope,
    /// On the new problem, in `unit`.
    losses: LossForecast,
    /// NaN where it cannot be told.
    unit: f64,
    /// What predicting a constant loses there; NaN for a problem that is no dataset.
    constant_loss: f64,
}

impl<'a> RelativeScale<'a> {
    pub fn new(scope: &'a ResolvedScope, model: &LossModel, query: &Query<'_>) -> Self {
        let goal = &scope.goal;
        let constant_loss = query.constant_score.map_or(f64::NAN, |score| goal.loss(score));
        let unit = if has_target_unit(&goal.name) { constant_loss } else { 1.0 };
        let mut losses = model.predict(query.features);
        let twins = query.neighbors.iter().take_while(|neighbor| neighbor.distance == 0.0);
        let measured = sorted_known(twins.map(StoredNeighbor::reference_loss));
        if !measured.is_empty() {
            losses.reference = quantile(&measured, 0.5);
        }
        Self { scope, losses, unit, constant_loss }
    }

    /// The share of the default algorithm's loss that is avoided.
    pub fn gain(&self, estimate: Estimate) -> Option<Expected> {
        self.scope.default_algorithm()?;
        let Expected { mean, low, high } = converted(estimate, |value| 1.0 - self.loss_ratio(value))?;
        // The learned ratios have a floor added to both sides, and the gain that a user measures has none.
        let reference = self.losses.reference;
        let floor_share = loss_floor(&self.scope.goal, reference) / reference;
        let widening = 1.0 + if floor_share.is_nan() { 0.0 } else { floor_share.min(LARGEST_FLOOR_SHARE) };
        let without_floor = |gain: f64| (gain * widening).min(1.0);
        Some(Expected { mean, low: without_floor(low).min(mean), high: without_floor(high).max(mean) })
    }

    /// Any model can fall back on a constant, so none is expected to do worse than that.
    pub fn score(&self, algorithm: usize, estimate: Estimate) -> Option<Expected> {
        let mean = self.losses.reference * self.loss_ratio(estimate.mean);
        let [low, high] = self.losses.ranges[algorithm];
        let [low, high] = bounds([low, mean, high]);
        let excess = (self.unit * mean - self.constant_loss).max(0.0);
        let score =
            |loss: f64| self.scope.goal.score_from_loss((self.unit * loss - excess).clamp(0.0, f64::MAX));
        converted(Estimate { mean, low, high }, score)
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

    /// How a candidate fared against the default algorithm on the most similar stored problems, in a line.
    pub fn evidence_for(&self, answer: &Answer, candidate: &Candidate) -> Option<String> {
        let position = answer.candidates.iter().position(|other| other.algorithm == candidate.algorithm)?;
        answer.records.get(position)?.as_ref().map(Record::describe)
    }
}
