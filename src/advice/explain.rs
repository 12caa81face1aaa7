//! The last step to an answer: a prediction with names, the evidence for it, and what to know about the model.

use whichalgo_core::error::{Result, counted};
use whichalgo_core::message::{Notice, notice};
use whichalgo_learn::ranges::estimates_from;
use whichalgo_learn::voting::usable_k;
use whichalgo_learn::{Estimate, LossModel, Model, Prediction, RuntimeModel};

use super::answer::known;
use super::candidates::Pool;
use super::gains::{RECORD_NEIGHBORS, Record, RelativeScale};
use super::search::{NeighborSearch, Query, StoredNeighbor};
use super::{Answer, Candidate, Expected, FiredRule, Neighbor, Outcome, Question, Request};
use crate::snapshot::{ResolvedScope, Trained};

/// Neighbours shown where neither a vote nor the user decides their number.
pub(super) const SHOWN_NEIGHBORS: usize = 5;

/// Those that vote, or else as many as the user asks for.
pub(super) fn shown_neighbor_count(
    request: &Request<'_>,
    search: &NeighborSearch<'_>,
    trained: &Trained,
) -> Result<usize> {
    match (request.spec.settings.k, request.options.k) {
        (Some(k), _) => Ok(trained.voter().map_or(k, |voter| voter.k).max(1)),
        (None, Some(k)) => k.to_count(|| Ok(search.ranked_count())),
        (None, None) => Ok(SHOWN_NEIGHBORS),
    }
}

/// What there is to say about the stored problems and the model, whatever the query.
pub(super) fn training_notices(
    request: &Request<'_>,
    search: &NeighborSearch<'_>,
    trained: &Trained,
) -> Vec<Notice> {
    let mut notices = search.label_notices();
    if let Some(k) = request.spec.settings.k {
        let ranked = search.ranked_count();
        let usable = usable_k(request.spec.method, k, ranked);
        if usable < k {
            notices.push(notice!(
                Fallback,
                "k was lowered from {k} to {usable}, since the store has only {} to compare with",
                counted(ranked, "problem")
            ));
        }
    }
    notices.extend(trained.notices());
    notices
}

/// The features that the model relies on, with their shares, the largest first.
pub(super) fn importances(scope: &ResolvedScope, trained: &Trained) -> Vec<(String, f64)> {
    let shares = trained.model().and_then(Model::importances).unwrap_or_default();
    let mut named: Vec<(String, f64)> = Vec::new();
    for (column, share) in shares.into_iter().enumerate().take(scope.features.len()) {
        let name = scope.features.feature_name(column);
        match named.last_mut() {
            Some((last, sum)) if last == name => *sum += share,
            _ => named.push((name.into(), share)),
        }
    }
    named.retain(|&(_, share)| share > 0.0);
    named.sort_by(|(_, first), (_, second)| second.total_cmp(first));
    named
}

/// What all the answers to one request are made with.
pub(super) struct Explainer<'a> {
    pub scope: &'a ResolvedScope,
    pub trained: &'a Trained,
    pub question: Question,
    pub shown_neighbors: usize,
    /// Both are for a relative objective alone.
    pub runtime_model: Option<&'a RuntimeModel>,
    pub loss_model: Option<&'a LossModel>,
}

impl Explainer<'_> {
    /// How many neighbours a query must come with.
    pub fn neighbors_needed(&self) -> usize {
        let keeps_records = self.scope.default_algorithm().is_some();
        self.shown_neighbors.max(if keeps_records { RECORD_NEIGHBORS } else { 0 })
    }

    /// `costs` are the expected ones by algorithm, and empty without a cost.
    pub fn answer(&self, query: &Query<'_>, prediction: &Prediction, costs: &[f64]) -> Answer {
        let scope = self.scope;
        let nearest = |count: usize| &query.neighbors[..count.min(query.neighbors.len())];
        let neighbors = nearest(self.shown_neighbors);
        let values = neighbors.iter().map(|neighbor| neighbor.outcomes().values);
        let estimates =
            prediction.expected.clone().unwrap_or_else(|| estimates_from(values, scope.algorithms.len()));
        let relative_scale = self.loss_model.map(|model| RelativeScale::new(scope, model, query));
        let runtimes = self.runtime_model.and_then(|model| model.predict(query.features));
        let mut order = prediction.order();
        if self.question == Question::Recommend {
            order.sort_by_key(|&algorithm| algorithm != prediction.pick);
        }
        let mut candidates = Vec::with_capacity(order.len());
        for &algorithm in &order {
            let estimate = estimates[algorithm];
            let mut candidate = candidate(&scope.algorithms.names, prediction, algorithm, estimate);
            if let Some(scale) = &relative_scale {
                candidate.expected = scale.score(algorithm, estimate);
                candidate.gain = scale.gain(estimate);
            }
            candidate.expected_seconds =
                runtimes.as_ref().and_then(|runtimes| Some(runtimes[algorithm]?.seconds));
            candidate.expected_cost = costs.get(algorithm).copied().and_then(known);
            candidates.push(candidate);
        }
        let records_against = |default: usize| {
            order.iter().map(|&own| Record::new(own, default, nearest(self.neighbors_needed()))).collect()
        };
        Answer {
            records: scope.default_algorithm().map(records_against).unwrap_or_default(),
            problem: query.name.into(),
            candidates,
            neighbors: neighbors.iter().map(|stored| neighbor(stored, &order)).collect(),
            rules: self
                .trained
                .model()
                .map(|model| fired_rules(scope, model, query.features))
                .unwrap_or_default(),
            unfamiliar: query.is_unfamiliar,
        }
    }
}

/// The answer for candidates that are judged by their parameters. Only those that ran have evidence.
pub(super) fn answer_by_parameters(pool: &Pool, query: &Query<'_>, prediction: &Prediction) -> Answer {
    let order = prediction.order();
    let columns: Vec<Option<usize>> = order.iter().map(|&member| pool.stored_columns[member]).collect();
    let unknown = Estimate { mean: f64::NAN, low: f64::NAN, high: f64::NAN };
    let with_outcomes = |stored: &StoredNeighbor<'_>| neighbor_with(stored, columns.iter().copied());
    Answer {
        problem: query.name.into(),
        candidates: order
            .iter()
            .map(|&member| candidate(&pool.members.names, prediction, member, unknown))
            .collect(),
        neighbors: query.neighbors.iter().map(with_outcomes).collect(),
        rules: Vec::new(),
        records: Vec::new(),
        unfamiliar: query.is_unfamiliar,
    }
}

fn candidate(names: &[String], prediction: &Prediction, algorithm: usize, estimate: Estimate) -> Candidate {
    let Estimate { mean, low, high } = estimate;
    Candidate {
        algorithm: names[algorithm].clone(),
        rank: prediction.ranks[algorithm],
        score: known(prediction.scores[algorithm]),
        probability: prediction.probability(algorithm),
        recommended: prediction.recommended.as_ref().is_some_and(|recommended| recommended[algorithm]),
        pick: algorithm == prediction.pick,
        expected: known(mean).map(|mean| Expected { mean, low, high }),
        gain: None,
        expected_seconds: None,
        expected_cost: None,
    }
}

/// A neighbour, with the outcomes of these algorithms.
pub(super) fn neighbor(stored: &StoredNeighbor<'_>, algorithms: &[usize]) -> Neighbor {
    neighbor_with(stored, algorithms.iter().copied().map(Some))
}

fn neighbor_with(stored: &StoredNeighbor<'_>, algorithms: impl Iterator<Item = Option<usize>>) -> Neighbor {
    let all = stored.outcomes();
    let never_ran = Outcome { value: None, rank: None, appropriate: None };
    let outcome = |algorithm: usize| Outcome {
        value: known(stored.metric_value(algorithm)),
        rank: known(all.ranks[algorithm]),
        appropriate: all.labels[algorithm],
    };
    Neighbor {
        problem: stored.name().into(),
        distance: stored.distance,
        outcomes: algorithms.map(|algorithm| algorithm.map_or(never_ran, outcome)).collect(),
    }
}

fn fired_rules(scope: &ResolvedScope, model: &Model, features: &[f64]) -> Vec<FiredRule> {
    let mut fired = Vec::new();
    for rule in model.rules.rules().iter().filter(|rule| rule.fires(features)) {
        fired.push(FiredRule {
            better: scope.algorithms.names[rule.better].clone(),
            worse: scope.algorithms.names[rule.worse].clone(),
            rule: rule.describe(&scope.features.names),
            confidence: rule.confidence,
        });
    }
    fired
}
