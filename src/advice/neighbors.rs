//! `neighbors`.

use whichalgo_core::error::{Result, counted};
use whichalgo_core::message::notice;

use super::explain::{self, SHOWN_NEIGHBORS};
use super::request::{query_notices, scope_with_task};
use super::search::{NeighborKind, NeighborSearch, Query};
use super::{Advice, Answer, Question, advise};
use crate::options::NeighborOptions;
use crate::queries::Queries;
use crate::snapshot::Snapshot;

pub(crate) fn neighbors(
    snapshot: &Snapshot,
    queries: &Queries,
    settings: &NeighborOptions,
) -> Result<Advice> {
    let options = &settings.options;
    if let Some(method) = settings.voters_of {
        let advice = advise(snapshot, queries, &options.clone().method(method), Question::Rank)?;
        return Ok(Advice { question: Question::Neighbors, ..advice });
    }
    let asked = scope_with_task(options, queries.task())?;
    let scope = snapshot.resolve(&asked, Some(&queries.features))?;
    scope.require_features(snapshot.catalog())?;
    let mut notices = query_notices(snapshot, &scope, queries)?;

    let kind = if scope.sets_what_is_best { NeighborKind::AllWithOutcomes } else { NeighborKind::AllByName };
    let search = NeighborSearch::new(snapshot, &scope, kind, &options.control)?;
    let problems = search.problem_count();
    let k = options.k.map_or(Ok(SHOWN_NEIGHBORS), |k| k.to_count(|| Ok(problems)))?;
    if options.k.is_some() && k > problems {
        let only = counted(problems, "problem");
        notices.push(notice!(Fallback, "k was lowered from {k} to {problems}, since there are only {only}"));
    }
    let algorithms = if scope.sets_what_is_best { (0..scope.algorithms.len()).collect() } else { Vec::new() };
    let answers = search.answer_each(queries, k, &mut notices, |query| Ok(answer(query, &algorithms)))?;
    Ok(Advice::new(Question::Neighbors, &scope, queries, answers, notices))
}

fn answer(query: &Query<'_>, algorithms: &[usize]) -> Answer {
    Answer {
        problem: query.name.into(),
        candidates: Vec::new(),
        neighbors: query.neighbors.iter().map(|stored| explain::neighbor(stored, algorithms)).collect(),
        rules: Vec::new(),
        records: Vec::new(),
        unfamiliar: query.is_unfamiliar,
    }
}
