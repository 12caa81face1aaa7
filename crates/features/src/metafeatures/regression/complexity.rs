//! Non-linearity and noise, from what one landmarker explains and another does not.

use super::landmark::{Landmarks, Learner};
use super::{correlation, standardized};
use crate::metafeatures::{Reason, Value};

pub(super) const NAMES: [&str; 7] = [
    "noise",
    "nonlinear_gain",
    "interaction_gain",
    "smooth_gain",
    "relevant_share",
    "residual_kurtosis",
    "heteroscedasticity",
];

/// Added to both errors of a ratio, so that two perfect fits are equal.
const LEAST_ERROR: f64 = 1e-4;
/// A smaller share of the variance is only rounding.
const ROUNDING: f64 = 1e-9;

pub(super) fn values(landmarks: &Landmarks) -> [Value; NAMES.len()] {
    use Learner::{Additive, Boosted, EliteKernel, Kernel, Linear, Tree};
    let best = landmarks.fits.iter().max_by(|a, b| a.r2.total_cmp(&b.r2)).expect("there are learners");
    let error = |learners: &[Learner]| {
        let r2 = learners.iter().map(|&learner| landmarks.r2(learner)).fold(0.0, f64::max);
        1.0 - r2 + LEAST_ERROR
    };
    // Losses are compared by their ratio, so gains are too: this is the logarithm of that of the RMSEs.
    let gain = |from: &[Learner], to: &[Learner]| Ok(0.5 * libm::log(error(from) / error(to)));
    let residuals: Vec<f64> = landmarks.target.iter().zip(&best.predictions).map(|(a, b)| a - b).collect();
    let residuals = standardized(residuals).filter(|_| 1.0 - best.r2 > ROUNDING);
    let residuals = residuals.as_deref().ok_or("a landmarker fits the target exactly");
    [
        Ok(1.0 - best.r2.max(0.0)),
        gain(&[Linear], &[Additive, Kernel, EliteKernel, Tree, Boosted]),
        gain(&[Linear, Additive], &[Kernel, EliteKernel, Tree, Boosted]),
        gain(&[Tree, Boosted], &[Linear, Additive, Kernel, EliteKernel]),
        relevant_share(&landmarks.gains),
        residuals.map(excess_kurtosis),
        residuals.and_then(|residuals| heteroscedasticity(residuals, &best.predictions)),
    ]
}

/// The number of attributes that would share the gains equally with the same entropy, over that of all.
fn relevant_share(gains: &[f64]) -> Value {
    let total: f64 = gains.iter().sum();
    if total == 0.0 {
        return Err("no attribute allows a split");
    }
    let shares = gains.iter().filter(|&&gain| gain > 0.0).map(|gain| gain / total);
    let entropy: f64 = shares.map(|share| -share * libm::log(share)).sum();
    Ok((libm::exp(entropy) / gains.len() as f64).min(1.0))
}

fn excess_kurtosis(standardized: &[f64]) -> f64 {
    let squares = standardized.iter().map(|value| value * value);
    squares.map(|square| square * square).sum::<f64>() / standardized.len() as f64 - 3.0
}

/// The correlation of the residuals' sizes with the predictions.
fn heteroscedasticity(residuals: &[f64], predictions: &[f64]) -> Value {
    const CONSTANT: Reason = "the predictions or the sizes of their errors do not vary";
    let sizes = standardized(residuals.iter().map(|residual| residual.abs()).collect()).ok_or(CONSTANT)?;
    Ok(correlation(&sizes, &standardized(predictions.to_vec()).ok_or(CONSTANT)?))
}
