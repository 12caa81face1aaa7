//! Gets a model: from memory, from the store, or by training.

use std::sync::Arc;
use std::time::{Duration, Instant};

use serde::{Deserialize, Serialize};

use super::graph::Graph;
use super::{Frame, Snapshot};
use crate::control::Control;
use crate::error::{Result, counted};
use crate::learn::voting::Voter;
use crate::learn::{Model, Recipe};
use crate::message::{Notice, notice};
use crate::options::Options;
use crate::store::{TableId, Writer, encode};

/// Raise this when any model's layout or meaning changes; models saved before are then trained again.
const MODEL_VERSION: u32 = 1;
const SLOW: Duration = Duration::from_secs(1);

#[derive(Serialize, Deserialize)]
pub(crate) enum Trained {
    /// Votes among the neighbours that the snapshot finds.
    Voter(Voter),
    Graph(Graph),
    Model(Model),
}

impl Trained {
    pub fn notices(&self) -> Vec<Notice> {
        if let Self::Model(model) = self { model.explanation().0 } else { Vec::new() }
    }
}

/// The label on a saved model. Its key is the recipe and the request in words.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub(crate) struct SavedModel {
    version: u32,
    revision: u64,
    /// For MLkNN's neighbours, which stay valid as long as this index does.
    index_revision: Option<u64>,
    /// Whether plain neighbours vote, so that it is brought up to date when it is next used.
    pub follows_writes: bool,
    algorithms: Vec<String>,
    features: Vec<String>,
}

impl SavedModel {
    pub fn key(recipe: &Recipe, frame: &Frame) -> String {
        format!("{recipe}; {}", frame.request)
    }

    pub fn is_current(&self, snapshot: &Snapshot) -> bool {
        let same_index =
            self.index_revision.is_some() && self.index_revision == snapshot.catalog().index_revision;
        self.version == MODEL_VERSION && (self.revision == snapshot.revision() || same_index)
    }

    fn fits(&self, frame: &Frame) -> bool {
        self.version == MODEL_VERSION
            && self.algorithms == frame.algorithms.names
            && self.features == frame.features.names
    }

    pub fn save(
        writer: &mut Writer<'_>,
        snapshot: &Snapshot,
        recipe: &Recipe,
        frame: &Frame,
        trained: &Trained,
    ) -> Result<usize> {
        let saved = Self {
            version: MODEL_VERSION,
            revision: snapshot.revision(),
            index_revision: snapshot
                .catalog()
                .index_revision
                .filter(|_| frame.fits_stored_index && matches!(trained, Trained::Graph(_))),
            follows_writes: recipe.plain_k().is_some(),
            algorithms: frame.algorithms.names.clone(),
            features: frame.features.names.clone(),
        };
        let key = Self::key(recipe, frame);
        let bytes = encode(trained);
        writer.put(TableId::Models, key.as_bytes(), &saved)?;
        writer.put_blob(TableId::ModelBytes, &key, &bytes).map(|()| bytes.len())
    }
}

impl Snapshot {
    /// How many problems can vote.
    pub(crate) fn ranked_count(&self, frame: &Frame, control: &Control) -> Result<usize> {
        match self.live(frame, control)? {
            Some(live) => Ok(live.ranked_count),
            None => Ok(self.view(frame, control)?.electorate()?.rows.len()),
        }
    }

    pub(crate) fn recipe(&self, frame: &Frame, options: &Options) -> Result<Recipe> {
        let k = options.k.map(|k| k.among(|| self.ranked_count(frame, &options.control))).transpose()?;
        options.recipe(options.method, options.meta_rules, k)
    }

    /// A model that is true to this snapshot.
    pub(crate) fn trained(
        &self,
        frame: &Frame,
        recipe: &Recipe,
        control: &Control,
        notices: &mut Vec<Notice>,
    ) -> Result<Arc<Trained>> {
        if let Some(found) = self.learned.trained.find(|(key, own)| own == recipe && *key == frame.key) {
            return Ok(found);
        }
        let make = || self.load_or_train(frame, recipe, control, notices);
        self.learned.trained.get_or_make((frame.key.clone(), *recipe), make)
    }

    fn load_or_train(
        &self,
        frame: &Frame,
        recipe: &Recipe,
        control: &Control,
        notices: &mut Vec<Notice>,
    ) -> Result<Trained> {
        let key = SavedModel::key(recipe, frame);
        let started = Instant::now();
        let saved: Option<SavedModel> = self.tables().get(TableId::Models, key.as_bytes())?;
        let earlier =
            self.learned.earlier_graphs.iter().find(|((key, own), _)| own == recipe && *key == frame.key);
        let start = match (earlier.filter(|_| frame.fits_stored_index), &saved) {
            (Some((_, graph)), _) => Some(graph.clone()),
            (None, Some(saved)) if saved.fits(frame) && saved.is_current(self) => {
                match self.tables().blob(TableId::ModelBytes, &key) {
                    Ok(graph @ Trained::Graph(_)) if saved.revision != self.revision() => {
                        Some(Arc::new(graph))
                    }
                    Ok(current) => return Ok(current),
                    // A model is derived data, so one that cannot be read is trained again.
                    Err(_) => None,
                }
            }
            _ => None,
        };
        let trained = self.train(frame, recipe, start.as_deref(), control)?;
        if let Some(saved) = saved.filter(|saved| !saved.is_current(self) && recipe.plain_k().is_none()) {
            let or_go_on = if saved.fits(frame) { ", and --allow-stale uses the old" } else { "" };
            notices.push(notice!(StaleModel, "the saved {recipe} model is stale, so it was trained again in memory; `fit` saves a new one{or_go_on}"));
        } else if started.elapsed() > SLOW {
            let remedy = if frame.lacks_features {
                "a model that `fit` saves serves only queries that have all its features"
            } else {
                "`fit` saves a model, so that later queries need not train"
            };
            notices.push(notice!(
                SlowWork,
                "training {recipe} took {:.1} s; {remedy}",
                started.elapsed().as_secs_f64()
            ));
        }
        Ok(trained)
    }

    /// The saved model that the caller would rather use stale than wait for a new one, with the frame that it sees.
    pub(crate) fn stale_model(
        &self,
        frame: &Frame,
        recipe: &Recipe,
        options: &Options,
        offered: Option<&[String]>,
        notices: &mut Vec<Notice>,
    ) -> Result<Option<(Arc<Frame>, Arc<Trained>)>> {
        if !options.allow_stale || recipe.plain_k().is_some() {
            return Ok(None);
        }
        let key = SavedModel::key(recipe, frame);
        let Some(saved) = self
            .tables()
            .get::<SavedModel>(TableId::Models, key.as_bytes())?
            .filter(|saved| !saved.is_current(self))
        else {
            return Ok(None);
        };
        // Algorithms and features that came later are left out. Where one has gone, the model is of no use.
        let mut scope = options.scope.clone();
        (scope.algorithms, scope.families) = (saved.algorithms.clone(), saved.features.clone());
        let Some(narrowed) = self.frame(&scope, offered).ok().filter(|narrowed| saved.fits(narrowed)) else {
            return Ok(None);
        };
        let behind = counted((self.revision() - saved.revision) as usize, "write");
        notices.push(notice!(
            StaleModel,
            "this uses the saved {recipe} model, which is stale by {behind}; `fit` saves a new one"
        ));
        let load = || self.tables().blob(TableId::ModelBytes, &key);
        Ok(Some((
            narrowed,
            self.learned.trained.get_or_make((format!("{key} at {}", saved.revision), *recipe), load)?,
        )))
    }
}
