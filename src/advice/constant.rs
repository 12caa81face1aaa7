//! What the best constant prediction scores on a dataset: the floor for any model.

use whichalgo_core::stats::summary::{mean, quantile, sorted_known};
use whichalgo_features::dataset::Dataset;

/// By the metric's name. Empty without a target.
pub(super) fn constant_scores(dataset: &Dataset) -> Vec<(&'static str, f64)> {
    match dataset.class_column() {
        Some(classes) => class_scores(&classes.counts()),
        None => dataset.target_numbers().map(|target| regression_scores(&target.dense())).unwrap_or_default(),
    }
}

fn class_scores(counts: &[usize]) -> Vec<(&'static str, f64)> {
    let rows = counts.iter().sum::<usize>() as f64;
    let shares: Vec<f64> =
        counts.iter().filter(|&&count| count > 0).map(|&count| count as f64 / rows).collect();
    let one_of_all = 1.0 / shares.len() as f64;
    vec![
        ("accuracy", shares.iter().copied().fold(0.0, f64::max)),
        ("balanced_accuracy", one_of_all),
        ("roc_auc", 0.5),
        // Of two classes the later is the positive one, and of more each is in turn.
        ("average_precision", if let [_, positive] = shares[..] { positive } else { one_of_all }),
        ("log_loss", -shares.iter().map(|&share| share * libm::log(share)).sum::<f64>()),
    ]
}

fn regression_scores(target: &[f64]) -> Vec<(&'static str, f64)> {
    let sorted = sorted_known(target.iter().copied());
    let centre = mean(sorted.iter().copied());
    let median = quantile(&sorted, 0.5);
    let variance = mean(sorted.iter().map(|value| (value - centre) * (value - centre)));
    vec![
        ("rmse", variance.sqrt()),
        ("mae", mean(sorted.iter().map(|value| (value - median).abs()))),
        ("r2", 0.0),
    ]
}
