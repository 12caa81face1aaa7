//! What the measures are called on a page.

use crate::evaluate::Measure;

pub(crate) fn title_of(measure: Measure) -> &'static str {
    match measure {
        Measure::HammingLoss => "Hamming loss",
        Measure::FMeasure => "F-measure",
        Measure::Accuracy => "Accuracy",
        Measure::HitRatio => "Hit ratio",
        Measure::Spearman => "Spearman",
        Measure::Regret => "Regret",
        Measure::Slowdown => "Slowdown",
        other => other.name(),
    }
}

/// The same, saying so where lower is better.
pub(crate) fn caption_of(measure: Measure) -> String {
    format!("{}{}", title_of(measure), if measure.sign() < 0.0 { " (lower is better)" } else { "" })
}
