//! Gets a model: from the cache, from the store, or by training.

use std::sync::Arc;
use std::time::{Duration, Instant};

use serde::{Deserialize, Serialize};
use whichalgo_core::control::Control;
use whichalgo_core::error::{Result, counted};
use whichalgo_core::message::{Notice, command, message, notice, setting};
use whichalgo_learn::next::Planner;
use whichalgo_learn::parameters::Surrogate;
use whichalgo_learn::voting::Voter;
use whichalgo_learn::{Applicability, Model, ModelSpec, Settings};

use super::cache::{Cached, Key};
use super::graph::NeighborGraph;
use super::problems::sampling_notice;
use super::{ModelHeader, ProblemSet, ResolvedScope, Snapshot, training};
use crate::options::Scope;
use crate::store::encoded_size;

const SLOW: Duration = Duration::from_secs(1);

#[derive(Serialize, Deserialize)]
pub(crate) enum Predictor {
    /// Needs nothing but the features.
    Model(Model),
    /// Votes among the neighbours that the snapshot finds, so that the store is not held twice.
    Voter {
        voter: Voter,
        /// On a large store, what lets MLkNN follow writes.
        graph: Option<NeighborGraph>,
    },
}

/// A method trained on a snapshot.
#[derive(Serialize, Deserialize)]
pub(crate) struct Trained {
    pub predictor: Predictor,
    /// Every prediction is limited to the algorithms that this finds eligible.
    pub applicability: Arc<Applicability>,
    /// It learned from one problem in this many.
    pub(super) sampling_step: usize,
}

impl Trained {
    pub fn model(&self) -> Option<&Model> {
        match &self.predictor {
            Predictor::Model(model) => Some(model),
            Predictor::Voter { .. } => None,
        }
    }

    pub fn voter(&self) -> Option<&Voter> {
        match &self.predictor {
            Predictor::Model(_) => None,
            Predictor::Voter { voter, .. } => Some(voter),
        }
    }

    pub(super) fn graph(&self) -> Option<&NeighborGraph> {
        match &self.predictor {
            Predictor::Model(_) => None,
            Predictor::Voter { graph, .. } => graph.as_ref(),
        }
    }

    pub fn notices(&self) -> Vec<Notice> {
        let of_model = self.model().map(Model::notices).unwrap_or_default();
        sampling_notice(self.sampling_step)
            .into_iter()
            .chain(of_model)
            .chain(self.applicability.notice())
            .collect()
    }
}

impl Cached for Trained {
    fn bytes(&self) -> usize {
        // A model's encoding packs its numbers into about half the room.
        self.graph().map_or_else(|| 2 * encoded_size(self), NeighborGraph::bytes)
    }
}

impl Cached for Applicability {
    fn bytes(&self) -> usize {
        2 * encoded_size(self)
    }
}

/// Where the scope's algorithms can run. All methods share it.
pub(crate) fn applicability(
    snapshot: &Snapshot,
    scope: &ResolvedScope,
    control: &Control,
) -> Result<Arc<Applicability>> {
    snapshot.cache.values.get_or_make(Key::Applicability { scope: scope.key.clone() }, || {
        let has_stated_limits = !scope.goal.inapplicable_statuses.is_empty();
        if !has_stated_limits && (scope.features.single_count() == 0 || scope.is_complete(snapshot.catalog()))
        {
            return Ok(Applicability::default());
        }
        let sample = snapshot.sample_of_problems(scope, Applicability::MOST_PROBLEMS, control)?;
        Ok(Applicability::of(&sample.training))
    })
}

/// How many problems can vote.
pub(crate) fn ranked_count(snapshot: &Snapshot, scope: &ResolvedScope, control: &Control) -> Result<usize> {
    match snapshot.search_index(scope, control)? {
        Some(index) => Ok(index.ranked_count),
        None => Ok(snapshot.problems(scope, control)?.neighbor_set().rows.len()),
    }
}

/// A model that is true to the snapshot. `notices` gets what loading or training it has to say.
pub(crate) fn current(
    snapshot: &Snapshot,
    scope: &ResolvedScope,
    spec: &ModelSpec,
    control: &Control,
    notices: &mut Vec<Notice>,
) -> Result<Arc<Trained>> {
    let key = Key::Model { scope: scope.key.clone(), spec: *spec };
    snapshot.cache.values.get_or_make(key.clone(), || {
        let earlier = snapshot.cache.earlier_model(&key).filter(|_| scope.fits_stored_index);
        load_or_train(snapshot, scope, spec, earlier, control, notices)
    })
}

/// Whether `fit` saved this model, and it is still true to the snapshot.
pub(crate) fn is_saved(snapshot: &Snapshot, scope: &ResolvedScope, spec: &ModelSpec) -> Result<bool> {
    let saved = ModelHeader::find(snapshot, &ModelHeader::key(spec, scope))?;
    Ok(saved.is_some_and(|saved| saved.fits(scope) && saved.is_current(snapshot)))
}

/// `earlier` is a model of an earlier revision that can be brought up to date.
fn load_or_train(
    snapshot: &Snapshot,
    scope: &ResolvedScope,
    spec: &ModelSpec,
    mut earlier: Option<Arc<Trained>>,
    control: &Control,
    notices: &mut Vec<Notice>,
) -> Result<Trained> {
    let started = Instant::now();
    let key = ModelHeader::key(spec, scope);
    let saved = ModelHeader::find(snapshot, &key)?;
    // A model is derived data, so one that cannot be read is trained again.
    if let Some(saved) = &saved
        && earlier.is_none()
        && saved.fits(scope)
        && saved.is_current(snapshot)
        && let Ok(model) = ModelHeader::load(snapshot, &key)
    {
        if saved.revision == snapshot.revision() {
            return Ok(model);
        }
        earlier = Some(Arc::new(model));
    }
    let trained =
        training::train(snapshot, scope, spec, earlier.as_deref().and_then(Trained::graph), control)?;
    let retrained = saved.and_then(|saved| retrained_notice(&saved, snapshot, scope, spec));
    notices.extend(retrained.or_else(|| slow_training_notice(started.elapsed(), scope, spec)));
    Ok(trained)
}

fn retrained_notice(
    saved: &ModelHeader,
    snapshot: &Snapshot,
    scope: &ResolvedScope,
    spec: &ModelSpec,
) -> Option<Notice> {
    let reason = if !saved.is_readable() {
        "is from another release"
    } else if saved.is_current(snapshot) || saved.follows_writes {
        return None;
    } else {
        "is stale"
    };
    let mut remedy = message![command("fit"), " saves a new one"];
    if saved.fits(scope) {
        remedy = message![remedy, ", and ", setting("allow_stale"), " uses the old"];
    }
    Some(notice!(
        StaleModel,
        message!["the saved ", spec, " model {reason}, so it was trained again in memory; ", remedy]
    ))
}

fn slow_training_notice(time: Duration, scope: &ResolvedScope, spec: &ModelSpec) -> Option<Notice> {
    let fit = command("fit");
    let remedy = if scope.lacks_features {
        message!["a model that ", fit, " saves serves only queries that have all its features"]
    } else {
        message![fit, " saves a model, so that later queries need not train"]
    };
    (time > SLOW).then(|| {
        notice!(
            SlowWork,
            message!["training ", spec, " took ", format!("{:.1}", time.as_secs_f64()), " s; ", remedy]
        )
    })
}

/// A saved model that later writes have overtaken, and that can still answer.
pub(crate) struct StaleModel {
    /// The scope that it was trained for, without the algorithms and features that came later.
    pub scope: Arc<ResolvedScope>,
    key: String,
    revision: u64,
}

impl StaleModel {
    /// `resolved` is what `scope` and `offered` resolve to.
    pub fn find(
        snapshot: &Snapshot,
        scope: &Scope,
        offered: Option<&[String]>,
        resolved: &ResolvedScope,
        spec: &ModelSpec,
    ) -> Result<Option<Self>> {
        let key = ModelHeader::key(spec, resolved);
        let saved = ModelHeader::find(snapshot, &key)?;
        let Some(saved) = saved.filter(|saved| !saved.is_current(snapshot) && !saved.follows_writes) else {
            return Ok(None);
        };
        let had_column = |column: &usize| saved.features.contains(&resolved.features.names[*column]);
        let columns = (0..resolved.features.len()).filter(had_column);
        let mut families: Vec<String> =
            columns.map(|column| resolved.features.feature_name(column).into()).collect();
        families.dedup();
        let its_columns = Scope { algorithms: saved.algorithms.clone(), families, ..scope.clone() };
        // Where an algorithm or a feature has gone, the model is of no use.
        let scope = snapshot.resolve(&its_columns, offered).ok().filter(|scope| saved.fits(scope));
        Ok(scope.map(|scope| Self { scope, key, revision: saved.revision }))
    }

    pub fn load(
        &self,
        snapshot: &Snapshot,
        spec: &ModelSpec,
        notices: &mut Vec<Notice>,
    ) -> Result<Arc<Trained>> {
        notices.push(notice!(
            StaleModel,
            message![
                "this uses the saved ",
                spec,
                " model, which is stale by ",
                counted((snapshot.revision() - self.revision) as usize, "write"),
                "; ",
                command("fit"),
                " saves a new one"
            ]
        ));
        let key = Key::StaleModel { saved_as: self.key.clone(), revision: self.revision };
        snapshot.cache.values.get_or_make(key, || ModelHeader::load(snapshot, &self.key))
    }
}

/// A planner trained on a snapshot.
pub(crate) struct TrainedPlanner {
    pub planner: Planner,
    pub notices: Vec<Notice>,
}

impl Cached for TrainedPlanner {
    fn bytes(&self) -> usize {
        self.planner.bytes()
    }
}

pub(crate) fn planner(
    snapshot: &Snapshot,
    scope: &ResolvedScope,
    settings: &Settings,
    control: &Control,
) -> Result<Arc<TrainedPlanner>> {
    snapshot.cache.values.get_or_make(Key::Planner { scope: scope.key.clone(), settings: *settings }, || {
        let sample = training::training_sample(snapshot, scope, control)?;
        let planner = Planner::fit(&sample.training, settings, control)?;
        Ok(TrainedPlanner { planner, notices: sampling_notice(sample.sampling_step).into_iter().collect() })
    })
}

/// What a snapshot knows of the response to parameters.
pub(crate) struct TrainedSurrogate {
    /// Nothing where there is nothing to learn it from.
    pub surrogate: Option<Surrogate>,
    /// What it learned from.
    pub sample: Arc<ProblemSet>,
}

impl Cached for TrainedSurrogate {
    fn bytes(&self) -> usize {
        self.sample.bytes()
    }
}

pub(crate) fn surrogate(
    snapshot: &Snapshot,
    scope: &ResolvedScope,
    seed: u64,
    control: &Control,
) -> Result<Arc<TrainedSurrogate>> {
    snapshot.cache.values.get_or_make(Key::Surrogate { scope: scope.key.clone(), seed }, || {
        let sample = training::training_sample(snapshot, scope, control)?;
        Ok(TrainedSurrogate { surrogate: Surrogate::fit(&sample.training, seed, control)?, sample })
    })
}
