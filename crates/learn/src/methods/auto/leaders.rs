//! How well the features tell the leading algorithms apart, which is all that a pick depends on.
//!
//! Squared error over all algorithms mostly rewards knowing when a poor one is very poor. A blend that is
//! trusted that far also acts on differences among the good ones that are only noise.

use super::residuals::{LOSS, Outputs, Residuals};

/// So many of a problem's algorithms, by their predicted losses, contend for the pick.
const LEADERS: usize = 4;

/// One algorithm's loss on one held-out problem.
#[derive(Clone, Copy)]
struct Contender {
    /// Without the features.
    usual: f64,
    predicted: f64,
    actual: f64,
}

/// The step from `usual` towards `predicted` that best fits how the leaders differ from the single best.
///
/// Both hold residuals for the known cells of `rows`. None where the predictions make no such difference.
pub(super) fn best_step(
    residuals: &Residuals,
    rows: &[usize],
    usual: &[Outputs],
    predicted: &[Outputs],
) -> Option<f64> {
    let mut forecasts = usual.iter().zip(predicted);
    let mut agreement = 0.0;
    let mut squares = 0.0;
    for &row in rows {
        let mut contenders = Vec::new();
        for ((algorithm, actual), (usual, predicted)) in
            residuals.cells.row(row).entries().zip(&mut forecasts)
        {
            let loss = |residual: &Outputs| residuals.priors[algorithm][LOSS] + f64::from(residual[LOSS]);
            contenders.push(Contender {
                usual: loss(usual),
                predicted: loss(predicted),
                actual: loss(&actual),
            });
        }
        contenders.retain(|contender| !contender.actual.is_nan());
        let Some(&single_best) = contenders.iter().min_by(|a, b| a.usual.total_cmp(&b.usual)) else {
            continue;
        };
        contenders.sort_by(|a, b| a.predicted.total_cmp(&b.predicted));
        for leader in contenders.iter().take(LEADERS) {
            let usual_gap = leader.usual - single_best.usual;
            let predicted_change = leader.predicted - single_best.predicted - usual_gap;
            let actual_change = leader.actual - single_best.actual - usual_gap;
            agreement += predicted_change * actual_change;
            squares += predicted_change * predicted_change;
        }
    }
    (squares > 0.0).then(|| agreement / squares)
}
