//! Trains models and saves them.

use std::sync::Arc;

use whichalgo_core::error::Result;
use whichalgo_core::message::{Notice, notice};
use whichalgo_learn::ModelSpec;
#[cfg(feature = "tables")]
use whichalgo_tables::table::{Columns, Table};

use crate::advice::{Request, Weigher};
use crate::options::Options;
use crate::snapshot::{ModelHeader, ResolvedScope, Snapshot, Trained, several_tasks};
use crate::store::{Catalog, Decision, StoreFile, Wait};

/// What [`Database::fit`](crate::Database::fit) saved.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct Fit {
    /// One for each task, and for a method that only ranks, also the one that says how many to recommend.
    pub models: Vec<SavedModel>,
    /// What the reader should know.
    pub notices: Vec<Notice>,
}

/// A model in a store.
#[derive(Clone, Debug, PartialEq)]
#[non_exhaustive]
pub struct SavedModel {
    /// The method and its settings.
    pub model: String,
    /// The objective and the scope that it was trained for.
    pub objective: String,
    /// Its size.
    pub bytes: usize,
}

#[cfg(feature = "tables")]
impl Fit {
    /// `model, objective, bytes`.
    pub fn to_table(&self) -> Table {
        Columns::new()
            .text("model", self.models.iter().map(|saved| &saved.model))
            .text("objective", self.models.iter().map(|saved| &saved.objective))
            .count("bytes", self.models.iter().map(|saved| saved.bytes))
            .table(self.notices.clone())
    }
}

struct Fitted {
    spec: ModelSpec,
    scope: Arc<ResolvedScope>,
    model: Arc<Trained>,
}

pub(crate) fn fit(file: &StoreFile, snapshot: &Snapshot, options: &Options, wait: &Wait) -> Result<Fit> {
    options.refuse(&["allow_stale"], "fitting")?;
    let mut notices = Vec::new();
    let mut models = Vec::new();
    for options in options_by_task(snapshot, options)? {
        models.extend(train(snapshot, &options, &mut notices)?);
    }
    let mut saved = Vec::new();
    let revision = file.write(wait, |mut writer| {
        for Fitted { spec, scope, model } in &models {
            let bytes = ModelHeader::save(&mut writer, snapshot, spec, scope, model)?;
            saved.push(SavedModel { model: spec.key(), objective: scope.description.clone(), bytes });
        }
        Ok(Decision::Commit(Catalog::load(writer.tables())?.revision))
    })?;
    if revision != snapshot.revision() {
        let notice =
            notice!(StaleModel, "the store changed during training, so the saved model is stale already");
        notices.push(notice);
    }
    Ok(Fit { models: saved, notices })
}

/// Where the options name no task and the store has several, each gets its own model.
fn options_by_task(snapshot: &Snapshot, options: &Options) -> Result<Vec<Options>> {
    let options = options.clone().allow_stale(false);
    let scope = &options.scope;
    // A metric or a list of algorithms usually belongs to one task, which the scope then finds.
    let is_for_all = scope.task.is_none() && scope.objective.metric.is_none() && scope.algorithms.is_empty();
    let tasks = if is_for_all { several_tasks(snapshot)? } else { Vec::new() };
    if tasks.is_empty() {
        return Ok(vec![options]);
    }
    Ok(tasks.iter().map(|task| options.clone().task(task)).collect())
}

fn train(snapshot: &Snapshot, options: &Options, notices: &mut Vec<Notice>) -> Result<Vec<Fitted>> {
    let request = Request::resolve(snapshot, None, options)?;
    // Training's own notices only recommend a `fit`.
    let model = request.train(&mut Vec::new())?;
    let set_size = request.train_count_model(&mut Vec::new())?;
    let weigher = Weigher::train(&request, None, &model, true, &mut Vec::new())?;
    notices.extend(model.notices());
    let fitted = |spec, model| Fitted { spec, scope: request.scope.clone(), model };
    let mut models = vec![fitted(request.spec, model)];
    models.extend(set_size.map(|model| fitted(ModelSpec::for_set_size(), model)));
    for (scope, model) in weigher.into_iter().flat_map(|weigher| weigher.further_models) {
        models.push(Fitted { spec: request.spec, scope, model });
    }
    Ok(models)
}
