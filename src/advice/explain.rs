//! The last step to an answer: a prediction with names, the evidence for it, and what to know about the model.

use whichalgo_core::error::{Result, counted};
use whichalgo_core::message::{Notice, notice};
use whichalgo_core::stats::summary::{mean, quantile, sorted_known};
use whichalgo_learn::voting::usable_k;
use whichalgo_learn::{Estimate, Model, Prediction, RuntimeEstimate};

use super::answer::known;
use super::candidates::Pool;
use super::gains::RelativeScale;
use super::search::{NeighborSearch, Query, StoredNeighbor};
use super::{Answer, Candidate, Expected, FiredRule, Neighbor, Outcome, Request};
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
    let mut named: Vec<(String, f64)> = scope.features.names.iter().cloned().zip(shares).collect();
    named.retain(|&(_, share)| share > 0.0);
    named.sort_by(|(_, first), (_, second)| second.total_cmp(first));
    named
}

pub(super) fn answer(
    scope: &ResolvedScope,
    trained: &Trained,
    query: &Query<'_>,
    prediction: &Prediction,
    runtimes: Option<&[Option<RuntimeEstimate>]>,
    shown_neighbors: usize,
) -> Answer {
    let neighbors = &query.neighbors[..shown_neighbors.min(query.neighbors.len())];
    let relative_scale = RelativeScale::new(scope, query);
    let order = prediction.order();
    let candidate = |&algorithm: &usize| {
        let estimate = match &prediction.expected {
            Some(estimates) => estimates[algorithm],
            None => estimate_from_neighbors(algorithm, neighbors),
        };
        let mut candidate = candidate(&scope.algorithms.names, prediction, algorithm, estimate);
        if let Some(scale) = &relative_scale {
            candidate.expected = scale.score(estimate);
            candidate.gain = scale.gain(estimate);
        }
        candidate.expected_seconds = runtimes.and_then(|runtimes| Some(runtimes[algorithm]?.seconds));
        candidate
    };
    Answer {
        problem: query.name.into(),
        candidates: order.iter().map(candidate).collect(),
        neighbors: neighbors.iter().map(|stored| neighbor(stored, &order)).collect(),
        rules: trained.model().map(|model| fired_rules(scope, model, query.features)).unwrap_or_default(),
        unfamiliar: query.is_unfamiliar,
    }
}

/// The same for candidates that are judged by their parameters. Only those that ran have evidence.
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
        unfamiliar: query.is_unfamiliar,
    }
}

fn candidate(names: &[String], prediction: &Prediction, algorithm: usize, estimate: Estimate) -> Candidate {
    let Estimate { mean, low, high } = estimate;
    Candidate {
        algorithm: names[algorithm].clone(),
        rank: prediction.ranks[algorithm],
        score: known(prediction.scores[algorithm]),
        probability: prediction.probabilities.as_ref().and_then(|all| known(all[algorithm])),
        recommended: prediction.recommended.as_ref().is_some_and(|recommended| recommended[algorithm]),
        pick: algorithm == prediction.pick,
        expected: known(mean).map(|mean| Expected { mean, low, high }),
        gain: None,
        expected_seconds: None,
    }
}

fn estimate_from_neighbors(algorithm: usize, neighbors: &[StoredNeighbor<'_>]) -> Estimate {
    let values = sorted_known(neighbors.iter().map(|neighbor| neighbor.outcomes().values[algorithm]));
    Estimate { mean: mean(values.iter().copied()), low: quantile(&values, 0.1), high: quantile(&values, 0.9) }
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
