//! Passes over the stored problems, in the order of their names and in bounded memory.

use std::sync::Arc;

use whichalgo_core::control::Control;
use whichalgo_core::error::{Result, bail};
use whichalgo_core::matrix::Matrix;
use whichalgo_core::message::{message, setting};
use whichalgo_core::parallel::Parallel;
use whichalgo_learn::Totals;
use whichalgo_learn::neighbors::{Scale, Scaling};

use super::cache::{Cached, Key};
use super::{ResolvedScope, Snapshot};
use crate::store::{IndexHead, ProblemRecord};
use crate::targets::FeatureColumns;

const CELLS_PER_BATCH: usize = 1 << 18;

pub(super) fn problem_ids(snapshot: &Snapshot) -> Result<Vec<u32>> {
    ProblemRecord::ids_by_name(snapshot.tables(), snapshot.catalog())
}

/// Maps these problems in parallel, and yields the results in batches.
pub(super) fn batches<'a, T: Send>(
    snapshot: &'a Snapshot,
    ids: Vec<u32>,
    control: &'a Control,
    map: impl Fn(u32, ProblemRecord) -> Result<Option<T>> + Sync + 'a,
) -> impl Iterator<Item = Result<Vec<T>>> + 'a {
    batches_of_runs(snapshot, ids, snapshot.run_count(), control, map)
}

/// The same, where the results of all the store's problems together hold this many runs.
pub(super) fn batches_of_runs<'a, T: Send>(
    snapshot: &'a Snapshot,
    ids: Vec<u32>,
    runs: usize,
    control: &'a Control,
    map: impl Fn(u32, ProblemRecord) -> Result<Option<T>> + Sync + 'a,
) -> impl Iterator<Item = Result<Vec<T>>> + 'a {
    let catalog = snapshot.catalog();
    let runs_per_problem = runs / snapshot.problem_count().max(1);
    let coordinates: usize = catalog.vectors.values().map(|space| space.dimensions).sum();
    let cells_per_problem = runs_per_problem
        + coordinates
        + catalog.features.id_limit()
        + catalog.algorithms.id_limit().min(4096);
    let size = (CELLS_PER_BATCH / cells_per_problem.max(32)).max(1);
    let stage = control.stage("reading the store", ids.len());
    (0..ids.len()).step_by(size).map(move |start| {
        let ids = &ids[start..ids.len().min(start + size)];
        let read = |&id: &u32| map(id, ProblemRecord::load(snapshot.tables(), id)?);
        let mapped: Vec<_> = ids.iter().par_map(16, read);
        stage.advance(ids.len())?;
        mapped.into_iter().filter_map(Result::transpose).collect()
    })
}

/// The features of those problems for which `read` gives something; that goes to `take`.
pub(super) fn gather<T: Send>(
    snapshot: &Snapshot,
    scope: &ResolvedScope,
    ids: Vec<u32>,
    control: &Control,
    read: impl Fn(u32, &ProblemRecord) -> Result<Option<T>> + Sync,
    mut take: impl FnMut(T),
) -> Result<Matrix> {
    let mut cells = Vec::with_capacity(ids.len() * scope.features.len());
    let mut rows = 0;
    let with_features = |id, record: ProblemRecord| {
        Ok(read(id, &record)?.map(|item| (scope.features.feature_row(&record.facts()), item)))
    };
    for batch in batches(snapshot, ids, control, with_features) {
        for (features, item) in batch? {
            cells.extend(features);
            rows += 1;
            take(item);
        }
    }
    Ok(Matrix::new(rows, scope.features.len(), cells))
}

/// The scale of all the task's problems, whatever the filter; a large store keeps the one that its index has.
///
/// `of_task` spares a pass, if the caller has the features of all those problems.
pub(super) fn scale(
    snapshot: &Snapshot,
    scope: &ResolvedScope,
    of_task: Option<&Matrix>,
    control: &Control,
) -> Result<Scale> {
    let is_indexed = snapshot.catalog().index_revision.is_some();
    if is_indexed && scope.scaling == Scaling::MinMax && !scope.excludes_tasks() {
        let IndexHead { scale, features, .. } = IndexHead::load(snapshot.tables())?;
        let indexed = FeatureColumns::new(snapshot.catalog(), features);
        let is_used = |column: &usize| scope.features.column(indexed.ids[*column]).is_some();
        return Ok(scale.select((0..indexed.len()).filter(is_used)));
    }
    if let Some(features) = of_task {
        return Ok(scope.features.scale(scope.scaling, features));
    }
    let if_of_task = |_, record: &ProblemRecord| Ok(scope.is_of_task(record).then_some(()));
    let features = gather(snapshot, scope, problem_ids(snapshot)?, control, if_of_task, drop)?;
    Ok(scope.features.scale(scope.scaling, &features))
}

impl Cached for Totals {
    fn bytes(&self) -> usize {
        Totals::bytes(self)
    }
}

/// The totals of a scope, without holding its problems in memory.
pub(crate) fn totals(snapshot: &Snapshot, scope: &ResolvedScope, control: &Control) -> Result<Arc<Totals>> {
    snapshot.cache.values.get_or_make(Key::Totals { scope: scope.key.clone() }, || {
        let mut totals = Totals::new(scope.algorithms.len());
        for batch in snapshot.batches(control, |id, record| scope.score(snapshot, id, &record))? {
            for problem in batch? {
                totals.add(problem.outcomes());
            }
        }
        Ok(totals)
    })
}

pub(crate) fn require_some(problems: usize) -> Result<()> {
    if problems == 0 {
        bail!(message!["no stored problem passes the filter; loosen ", setting("where")]);
    }
    Ok(())
}
