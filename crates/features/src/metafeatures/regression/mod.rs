//! The features of a regression problem. None depends on the target's unit or origin.

mod complexity;
mod design;
mod landmark;
mod ridge;
mod target;
mod trees;

pub(super) use landmark::Landmarks;

use whichalgo_core::error::Result;

use super::products::dot;
use super::{Extraction, Family, Named, Reason, named};

const CONSTANT_TARGET: Reason = "the target is constant";
const TOO_FEW_ROWS: Reason = "it needs ten rows, and a target that varies among them";

/// What a regression problem adds to a family.
pub(super) fn extract(data: &Extraction, target: &[f64], family: Family) -> Result<Named> {
    let landmarks = || -> Result<Result<&Landmarks, Reason>> {
        let fitted = data.regression_landmarks.get_or_init(|| Landmarks::fit(data, target));
        Ok(fitted.as_ref().map_err(Clone::clone)?.as_ref().ok_or(TOO_FEW_ROWS))
    };
    Ok(match family {
        Family::Statistical => target::extract(data, target),
        Family::Landmark => named(landmark::NAMES, landmarks()?.map(Landmarks::values)),
        Family::Complexity => named(complexity::NAMES, landmarks()?.map(complexity::values)),
        Family::Tree | Family::Structural => Vec::new(),
    })
}

/// With mean 0 and variance 1, and missing values at the mean. None for a constant.
fn standardized(mut numbers: Vec<f64>) -> Option<Vec<f64>> {
    let mean = whichalgo_core::stats::summary::mean(numbers.iter().copied());
    for number in &mut numbers {
        *number = if number.is_nan() { 0.0 } else { *number - mean };
    }
    let deviation = (dot(&numbers, &numbers) / numbers.len() as f64).sqrt();
    let varies = numbers.iter().any(|number| *number != numbers[0]) && deviation > 0.0;
    varies.then(|| numbers.iter().map(|number| number / deviation).collect())
}

/// Pearson's, of two standardised vectors.
fn correlation(first: &[f64], second: &[f64]) -> f64 {
    (dot(first, second) / first.len() as f64).clamp(-1.0, 1.0)
}
