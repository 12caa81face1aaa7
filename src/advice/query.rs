//! `recommend` and `rank`.

use std::sync::Arc;

use super::constant::constant_scores;
use super::predict::Predictors;
use super::request::{query_notices, scope_with_task};
use super::search::{NeighborKind, NeighborSearch};
use super::{Advice, Question, Request, explain};
use crate::dataset::{Dataset, Task};
use crate::error::Result;
use crate::metafeatures::{Family, FeatureOptions};
use crate::options::Options;
use crate::queries::Queries;
use crate::snapshot::{ProblemSet, Snapshot};

/// As many as a store holds before it is searched through an index, so that a small one is read only once.
const MOST_TIMED_PROBLEMS: usize = 10_000;

/// Resolves the request, trains, and then predicts and explains for each query.
pub(crate) fn advise(
    snapshot: &Snapshot,
    queries: &Queries,
    options: &Options,
    question: Question,
) -> Result<Advice> {
    let request = Request::resolve(snapshot, Some(queries), options)?;
    let scope = request.model_scope();
    let mut notices = query_notices(snapshot, &request.scope, queries)?;

    // Building an index takes more memory than keeping one, so it goes before a model is held.
    let search = NeighborSearch::new(snapshot, scope, NeighborKind::Voters, &options.control)?;
    let predictors = Predictors::train(&request, question, &mut notices)?;
    notices.extend(explain::training_notices(&request, &search, &predictors.main));

    let shown = explain::shown_neighbor_count(&request, &search, &predictors.main)?;
    let k = shown.max(predictors.neighbors_needed());
    let runtime_sample = runtime_sample(&request)?;
    let runtime_model = runtime_sample.as_deref().and_then(ProblemSet::runtime_model);
    let answers = search.answer_each(queries, k, &mut notices, |query| {
        let prediction = predictors.predict(query)?;
        let runtimes = runtime_model.and_then(|model| model.predict(query.features));
        Ok(explain::answer(scope, &predictors.main, query, &prediction, runtimes.as_deref(), shown))
    })?;

    let mut advice = Advice::new(question, scope, queries, answers, notices);
    advice.importances = explain::importances(scope, &predictors.main);
    Ok(advice)
}

/// The problems to learn expected times from. Only advice under a relative objective states them.
fn runtime_sample(request: &Request<'_>) -> Result<Option<Arc<ProblemSet>>> {
    let scope = request.model_scope();
    if !scope.goal.is_relative() {
        return Ok(None);
    }
    request.snapshot.sample_of_problems(scope, MOST_TIMED_PROBLEMS, &request.options.control).map(Some)
}

/// Extracts only the families that the store can compare.
pub(crate) fn queries_for(snapshot: &Snapshot, dataset: &Dataset, options: &Options) -> Result<Queries> {
    let asked = scope_with_task(options, dataset.task().map(Task::name))?;
    let stored = &snapshot.resolve(&asked, None)?.features.names;
    let is_stored = |family: &Family| stored.iter().any(|name| name.split('.').next() == Some(family.name()));
    let families: Vec<Family> = Family::ALL.iter().copied().filter(is_stored).collect();
    let extraction = FeatureOptions::new()
        .families(if families.is_empty() { Family::ALL } else { &families })
        .seed(options.seed)
        .control(options.control.clone());
    let queries = Queries::from_features(&[dataset.features(&extraction)?])?;
    Ok(Queries { constant_scores: constant_scores(dataset), ..queries })
}
