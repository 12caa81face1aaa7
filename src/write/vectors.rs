//! Keeps the vectors of each feature to one length and one embedder.

use std::sync::Arc;

use whichalgo_core::error::{Result, bail};
use whichalgo_core::feature::FeatureValue;
use whichalgo_core::message::{message, setting};
use whichalgo_core::vector;

use super::categories::holds_numbers;
use super::checks::check_name;
use super::state::WriteState;
use crate::store::VectorSpace;

/// Whether the feature holds vectors, or this value would be its first.
pub(super) fn is_vector(write: &WriteState<'_>, feature: u32, value: FeatureValue<'_>) -> bool {
    matches!(value, FeatureValue::Vector(_)) || write.catalog.vectors.contains_key(&feature)
}

/// Nothing for an unknown one. A feature's first vector settles its length.
pub(super) fn stored_vector(
    write: &mut WriteState<'_>,
    feature: u32,
    value: FeatureValue<'_>,
) -> Result<Option<Arc<[f32]>>> {
    if let (FeatureValue::Vector(first), false) = (value, write.catalog.vectors.contains_key(&feature)) {
        vector::check(write.catalog.features.name(feature), first)?;
        if write.catalog.categories.contains_key(&feature) || holds_numbers(write, feature)? {
            return Err(value.is_unwanted_vector(write.catalog.features.name(feature)));
        }
        write.catalog.vectors.insert(feature, VectorSpace { dimensions: first.len(), embedder: None });
    }
    let dimensions = write.catalog.vectors[&feature].dimensions;
    let Some(vector) = value.to_vector(write.catalog.features.name(feature), dimensions)? else {
        return Ok(None);
    };
    write.effects.has_vectors = true;
    if let Some(embedder) = &write.options.embedder {
        record_embedder(write, feature, embedder)?;
    }
    Ok(Some(vector.into()))
}

/// Records the embedders that came with a problem's vectors, each after the name of its feature.
pub(super) fn record_embedders(write: &mut WriteState<'_>, embedders: &[(&str, &str)]) -> Result<()> {
    for &(feature, embedder) in embedders {
        if let Some(feature) = write.catalog.features.id(feature) {
            record_embedder(write, feature, embedder)?;
        }
    }
    Ok(())
}

/// The embedder of a write that has no vectors is that of the stored ones.
pub(super) fn apply_given_embedder(write: &mut WriteState<'_>) -> Result<()> {
    let Some(embedder) = write.options.embedder.as_ref().filter(|_| !write.effects.has_vectors) else {
        return Ok(());
    };
    let features: Vec<u32> = write.catalog.vectors.keys().copied().collect();
    if features.is_empty() {
        bail!(message![
            setting("embedder"),
            " names what made the vectors, and there are none; give a feature that is a list of floats, or leave it out"
        ]);
    }
    features.into_iter().try_for_each(|feature| record_embedder(write, feature, embedder))
}

fn record_embedder(write: &mut WriteState<'_>, feature: u32, embedder: &str) -> Result<()> {
    let Some(space) = write.catalog.vectors.get_mut(&feature) else { return Ok(()) };
    match &space.embedder {
        Some(stored) if stored == embedder => {}
        Some(stored) => {
            return Err(vector::other_embedder(write.catalog.features.name(feature), stored, embedder));
        }
        None => {
            check_name("embedder", embedder)?;
            space.embedder = Some(embedder.into());
            write.effects.changed_data = true;
        }
    }
    Ok(())
}
