//! A feature that is a vector, such as an embedding. Only its direction counts.

use crate::error::{Error, Result, bail};
use crate::message::Field;

pub const MOST_DIMENSIONS: usize = 4096;

/// Refuses a vector that has no direction, or too many dimensions.
pub fn check(feature: &str, vector: &[f32]) -> Result<()> {
    let length = vector.len();
    if !(1..=MOST_DIMENSIONS).contains(&length) {
        bail!([Feature: feature], "the vector {feature:?} has {length} dimensions; give from 1 to {MOST_DIMENSIONS}");
    }
    if let Some(position) = vector.iter().position(|value| !value.is_finite()) {
        let value = if vector[position].is_nan() { "NaN" } else { "a number beyond single precision" };
        bail!(
            [Feature: feature],
            "the vector {feature:?} has {value} at index {position}; compute it again, or leave the whole vector out"
        );
    }
    if vector.iter().all(|&value| value == 0.0) {
        bail!(
            [Feature: feature],
            "the vector {feature:?} is all zeros, so it has no direction; compute it again, or leave it out"
        );
    }
    Ok(())
}

/// Refuses a vector that is not as long as the feature's others.
pub fn check_length(feature: &str, vector: &[f32], dimensions: usize) -> Result<()> {
    let length = vector.len();
    if length != dimensions {
        bail!(
            [Feature: feature],
            "the vector {feature:?} has {length} dimensions, and the others have {dimensions}; \
             make all with the same embedder"
        );
    }
    Ok(())
}

/// The error for vectors that another embedder made than the stored ones.
#[cold]
pub fn other_embedder(feature: &str, stored: &str, given: &str) -> Error {
    let message = format!(
        "the stored vectors {feature:?} are from the embedder {stored:?}, and cannot be compared with those of \
         {given:?}; embed with {stored:?}"
    );
    Error::input(message).about(Field::Feature, feature)
}

/// The coordinates of a checked vector at length 1.
pub fn direction(vector: &[f32]) -> impl Iterator<Item = f64> {
    let coordinates = vector.iter().copied().map(f64::from);
    let length = coordinates.clone().map(|value| value * value).sum::<f64>().sqrt();
    coordinates.map(move |value| value / length)
}

/// A whole number below 2^53 that tells vectors apart. Stores hold it, so it must never change.
pub fn digest(vector: &[f32]) -> f64 {
    let mix = |state: u64, value: &f32| {
        // Adding zero makes -0 and 0 one value.
        let product = (state ^ u64::from((value + 0.0).to_bits())).wrapping_mul(0x9E37_79B9_7F4A_7C15);
        product ^ (product >> 32)
    };
    (vector.iter().fold(vector.len() as u64, mix) >> 11) as f64
}

/// Reads a list such as `[0.25, -1e-3]`. A `null` is NaN.
pub fn parse(text: &str) -> Option<Vec<f32>> {
    let items = text.trim().strip_prefix('[')?.strip_suffix(']')?.trim();
    if items.is_empty() {
        return Some(Vec::new());
    }
    let number = |item: &str| if item == "null" { Some(f32::NAN) } else { item.parse().ok() };
    items.split(',').map(str::trim).map(number).collect()
}
