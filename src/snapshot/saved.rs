//! The models that `fit` keeps in the store.

use serde::{Deserialize, Serialize};
use whichalgo_core::error::Result;
use whichalgo_learn::ModelSpec;

use super::{ResolvedScope, Snapshot, Trained};
use crate::store::Writer;

/// Raise this when any model's layout or meaning changes; models saved before are then trained again.
const MODEL_VERSION: u32 = 6;

/// What is known of a saved model without reading it.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub(crate) struct ModelHeader {
    version: u32,
    pub(super) revision: u64,
    /// For a graph of neighbours, which stays valid as long as this index does.
    index_revision: Option<u64>,
    /// Whether plain neighbours vote, so that it is brought up to date when it is next used.
    pub follows_writes: bool,
    pub(super) algorithms: Vec<String>,
    pub(super) features: Vec<String>,
    /// Of the features that have any. A new one shifts the codes of the others.
    categories: Vec<Vec<String>>,
}

impl ModelHeader {
    /// The specification and the request in words.
    pub fn key(spec: &ModelSpec, scope: &ResolvedScope) -> String {
        format!("{}; {}", spec.key(), scope.description)
    }

    pub(super) fn find(snapshot: &Snapshot, key: &str) -> Result<Option<Self>> {
        snapshot.tables().model_header(key)
    }

    pub(super) fn load(snapshot: &Snapshot, key: &str) -> Result<Trained> {
        snapshot.tables().model(key)
    }

    /// Whether this release can read the model.
    pub(super) fn is_readable(&self) -> bool {
        self.version == MODEL_VERSION
    }

    /// Whether it fits the snapshot as it is, or can be brought up to date without training.
    pub fn is_current(&self, snapshot: &Snapshot) -> bool {
        let same_index =
            self.index_revision.is_some() && self.index_revision == snapshot.catalog().index_revision;
        self.is_readable() && (self.revision == snapshot.revision() || same_index)
    }

    /// Whether the model has the scope's columns.
    pub(super) fn fits(&self, scope: &ResolvedScope) -> bool {
        self.is_readable()
            && self.algorithms == scope.algorithms.names
            && self.features == scope.features.names
            && self.categories.iter().eq(scope.features.categories.iter().flatten())
    }

    /// Gives the size in bytes.
    pub fn save(
        writer: &mut Writer<'_>,
        snapshot: &Snapshot,
        spec: &ModelSpec,
        scope: &ResolvedScope,
        trained: &Trained,
    ) -> Result<usize> {
        let follows_index = scope.fits_stored_index && trained.graph().is_some();
        let label = Self {
            version: MODEL_VERSION,
            revision: snapshot.revision(),
            index_revision: snapshot.catalog().index_revision.filter(|_| follows_index),
            follows_writes: spec.plain_k().is_some(),
            algorithms: scope.algorithms.names.clone(),
            features: scope.features.names.clone(),
            categories: scope.features.categories.iter().flatten().cloned().collect(),
        };
        writer.put_model(&Self::key(spec, scope), &label, trained)
    }
}
