//! The first two steps to an answer: resolving what is asked, and getting the trained model.

use std::borrow::Cow;
use std::sync::Arc;

use whichalgo_core::error::{Result, bail, list_names};
use whichalgo_core::message::{Field, Notice, message, notice, setting};
use whichalgo_learn::{FeatureUse, ModelSpec};

use crate::options::{Options, Scope};
use crate::queries::Queries;
use crate::snapshot::models::{self, StaleModel};
use crate::snapshot::{ResolvedScope, Snapshot, Trained};

/// What is asked of a snapshot, with nothing left to defaults.
pub(crate) struct Request<'a> {
    pub snapshot: &'a Snapshot,
    pub options: &'a Options,
    pub scope: Arc<ResolvedScope>,
    pub spec: ModelSpec,
    /// Set where the caller would rather use it than wait for a new one.
    stale_model: Option<StaleModel>,
}

impl<'a> Request<'a> {
    /// `queries` names the features and the task on offer; without it, all the store's features count.
    pub fn resolve(snapshot: &'a Snapshot, queries: Option<&Queries>, options: &'a Options) -> Result<Self> {
        let method = options.method;
        let capabilities = method.capabilities();
        let subject = format_args!("the method {method}");
        if !capabilities.grows_trees {
            options.refuse(&["trees"], subject)?;
        }
        if capabilities.features == FeatureUse::Ignored {
            options.refuse(&["meta_rules"], subject)?;
        }

        let asked = scope_with_task(options, queries.and_then(Queries::task))?;
        let offered = queries.map(Queries::feature_names);
        let scope = snapshot.resolve(&asked, offered)?;
        scope.require_choice(snapshot.catalog())?;
        if method.needs_features() {
            scope.require_features(snapshot.catalog())?;
        }
        options.check_tradeoff(&scope.goal)?;
        let ranked_count = || models::ranked_count(snapshot, &scope, &options.control);
        let k = options.k.map(|k| k.to_count(ranked_count)).transpose()?;
        let spec = options.model_spec(method, options.meta_rules, k)?;

        let mut request = Self { snapshot, options, scope, spec, stale_model: None };
        if options.allow_stale {
            request.stale_model = StaleModel::find(snapshot, &asked, offered, &request.scope, &spec)?;
        }
        Ok(request)
    }

    /// The scope that the model's algorithms and features belong to. A stale model has those of its own time.
    pub fn model_scope(&self) -> &Arc<ResolvedScope> {
        self.stale_model.as_ref().map_or(&self.scope, |stale| &stale.scope)
    }

    pub fn uses_stale_model(&self) -> bool {
        self.stale_model.is_some()
    }

    /// The model that was asked for: cached, saved or trained now.
    pub fn train(&self, notices: &mut Vec<Notice>) -> Result<Arc<Trained>> {
        match &self.stale_model {
            Some(stale) => stale.load(self.snapshot, &self.spec, notices),
            None => models::current(self.snapshot, &self.scope, &self.spec, &self.options.control, notices),
        }
    }

    /// For a method that only ranks, the model that says how many algorithms to recommend.
    pub fn train_count_model(&self, notices: &mut Vec<Notice>) -> Result<Option<Arc<Trained>>> {
        if !self.spec.method.only_ranks() {
            return Ok(None);
        }
        let spec = ModelSpec::for_set_size();
        models::current(self.snapshot, self.model_scope(), &spec, &self.options.control, notices).map(Some)
    }
}

/// The options' scope, narrowed to the task that the queries have.
pub(super) fn scope_with_task<'a>(options: &'a Options, task: Option<&str>) -> Result<Cow<'a, Scope>> {
    match (task, &options.scope.task) {
        (Some(own), Some(asked)) if own != asked => {
            bail!([Task: own], message!["the query's task is {own:?}, but ", setting("task"), " is {asked:?}; make them agree"])
        }
        (Some(own), None) => Ok(Cow::Owned(Scope { task: Some(own.into()), ..options.scope.clone() })),
        _ => Ok(Cow::Borrowed(&options.scope)),
    }
}

/// What there is to say about some queries before any is answered. It refuses an empty set of them.
pub(super) fn query_notices(
    snapshot: &Snapshot,
    scope: &ResolvedScope,
    queries: &Queries,
) -> Result<Vec<Notice>> {
    if queries.problems.is_empty() {
        bail!("the query has no problems; give at least one row of features");
    }
    let mut notices = [queries.notices(), &scope.notices].concat();
    if let Some(version) = queries.extractor_version
        && let Some(stored) = snapshot.catalog().extractors.keys().find(|&&stored| stored != version)
    {
        notices.push(notice!(
            ExtractorVersion,
            message![
                "the query's features are from version {version} of the extractor and stored ones \
             from version {stored}, so they may not be comparable; ingest the datasets again \
             with ",
                setting("on_conflict").to("replace")
            ]
        ));
    }
    let mut blank = Vec::new();
    for (row, name) in queries.problems.iter().enumerate() {
        let codes = scope.encode(queries, row)?;
        if !codes.is_empty() && codes.iter().all(|code| code.is_nan()) {
            blank.push(name.as_str());
        }
    }
    if !blank.is_empty() {
        let notice = notice!(
            MissingFeatures,
            "no feature value is known for {}, so the answer is that for a typical stored problem",
            list_names(&blank)
        );
        notices.push(notice.about_each(Field::Problem, blank));
    }
    Ok(notices)
}
