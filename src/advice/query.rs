//! `recommend` and `rank`.

use std::sync::Arc;

use whichalgo_core::error::{Result, bail};
use whichalgo_core::memory::has_room_for;
use whichalgo_core::message::{Notice, message, setting};

use super::candidates::{BY_PARAMETERS, CandidateList};
use super::parameters::ShownParameters;
use super::predict::Predictors;
use super::request::query_notices;
use super::search::{NeighborKind, NeighborSearch};
use super::{Advice, Candidate, Outcome, Question, Request, Weigher, explain};
use crate::options::Options;
use crate::queries::Queries;
use crate::snapshot::{ProblemSet, Snapshot, models};

/// As many as a store holds before it is searched through an index, so that a small one is read only once.
const MOST_TIMED_PROBLEMS: usize = 10_000;

/// Advice among the stored algorithms, or among the options' candidates.
pub(crate) fn advise(
    snapshot: &Snapshot,
    queries: &Queries,
    options: &Options,
    question: Question,
) -> Result<Advice> {
    let mut advice = match CandidateList::read(snapshot, options)? {
        Some(candidates) => among_candidates(snapshot, queries, options, question, &candidates)?,
        None => among_stored(snapshot, queries, options, question, Vec::new())?,
    };
    let listed = advice.answers.iter().take(1).flat_map(|answer| &answer.candidates);
    advice.parameters = ShownParameters::read(snapshot, options, listed.map(|own| own.algorithm.as_str()))?;
    Ok(advice)
}

fn among_candidates(
    snapshot: &Snapshot,
    queries: &Queries,
    options: &Options,
    question: Question,
    candidates: &CandidateList,
) -> Result<Advice> {
    let request = Request::resolve(snapshot, Some(queries), options)?;
    let scope = &request.scope;
    let mut notices = Vec::new();
    let Some(pool) = candidates.pool(snapshot, scope, options, options.method, &[], &mut notices)? else {
        return among_stored(snapshot, queries, &candidates.as_algorithms(options), question, notices);
    };
    options.refuse(&["meta_rules", "trees", "cost", "price"], BY_PARAMETERS)?;
    notices.extend(query_notices(snapshot, scope, queries)?);
    notices.push(pool.tuner.ranker.notice());
    let applicability = models::applicability(snapshot, scope, &options.control)?;
    notices.extend(applicability.notice());

    let search = NeighborSearch::new(snapshot, scope, NeighborKind::Voters, &options.control)?;
    let shown =
        options.k.map_or(Ok(explain::SHOWN_NEIGHBORS), |k| k.to_count(|| Ok(search.ranked_count())))?;
    require_room(queries.problems.len(), pool.members.names.len(), shown)?;
    let answers = search.answer_each(queries, shown, &mut notices, |query| {
        let eligible = applicability.eligible(query.features).select(pool.stored_columns.iter().copied());
        let prediction = pool.tuner.ranker.predict(query.features).limited_to(&eligible);
        Ok(explain::answer_by_parameters(&pool, query, &prediction))
    })?;
    // No gain is predicted, so there is nothing for a default algorithm to measure.
    Ok(Advice { default_algorithm: None, ..Advice::new(question, scope, queries, answers, notices) })
}

/// Resolves the request, trains, and then predicts and explains for each query.
fn among_stored(
    snapshot: &Snapshot,
    queries: &Queries,
    options: &Options,
    question: Question,
    mut notices: Vec<Notice>,
) -> Result<Advice> {
    let request = Request::resolve(snapshot, Some(queries), options)?;
    let scope = request.model_scope();
    notices.extend(query_notices(snapshot, &request.scope, queries)?);

    // Building an index takes more memory than keeping one, so it goes before a model is held.
    let search = NeighborSearch::new(snapshot, scope, NeighborKind::Voters, &options.control)?;
    let predictors = Predictors::train(&request, question, &mut notices)?;
    notices.extend(explain::training_notices(&request, &search, &predictors.main));

    let shown = explain::shown_neighbor_count(&request, &search, &predictors.main)?;
    require_room(queries.problems.len(), scope.algorithms.names.len(), shown)?;
    let sample = sample_for_gains(&request)?;
    let explainer = explain::Explainer {
        scope,
        trained: &predictors.main,
        question,
        shown_neighbors: shown,
        runtime_model: sample.as_deref().and_then(ProblemSet::runtime_model),
        loss_model: sample.as_deref().map(|sample| sample.loss_model(scope)),
    };
    let k = explainer.neighbors_needed().max(predictors.neighbors_needed());
    let weigher = Weigher::train(&request, Some(queries), &predictors.main, false, &mut notices)?;
    let answers = search.answer_each(queries, k, &mut notices, |query| {
        let prediction = predictors.predict(query)?;
        let Some(weigher) = &weigher else { return Ok(explainer.answer(query, &prediction, &[])) };
        let (prediction, costs) = weigher.weighed(prediction, query.features);
        Ok(explainer.answer(query, &prediction, &costs))
    })?;

    let mut advice = Advice::new(question, scope, queries, answers, notices);
    #[cfg(feature = "builtin")]
    if question == Question::Recommend {
        advice.notices.extend(crate::builtin::caveat(snapshot, scope.task.as_deref())?);
    }
    advice.importances = explain::importances(scope, &predictors.main);
    advice.cost = weigher.as_ref().map(|_| options.tradeoff.cost_name().into());
    advice.cost_weight = weigher.map(|weigher| weigher.weight);
    Ok(advice)
}

/// Every answer lists every algorithm, with its outcome on each neighbour.
fn require_room(problems: usize, algorithms: usize, neighbors: usize) -> Result<()> {
    const NAME_AND_TABLE_ROW: usize = 128;
    let per_algorithm = size_of::<Candidate>() + NAME_AND_TABLE_ROW + neighbors * size_of::<Outcome>();
    let bytes = problems.saturating_mul(algorithms).saturating_mul(per_algorithm);
    if !has_room_for(bytes) {
        bail!([Count: bytes], message!["advice on {algorithms} algorithms for {problems} problems needs ", format!("{:.1}", bytes as f64 / 1e9), " GB of memory, which is more than there is; ask about fewer problems at once, or \
             name fewer algorithms with ", setting("algorithms")]);
    }
    Ok(())
}

/// The problems to learn expected times and losses from. Only advice under a relative objective needs them.
fn sample_for_gains(request: &Request<'_>) -> Result<Option<Arc<ProblemSet>>> {
    let scope = request.model_scope();
    if !scope.goal.is_relative() {
        return Ok(None);
    }
    request.snapshot.sample_of_problems(scope, MOST_TIMED_PROBLEMS, &request.options.control).map(Some)
}
