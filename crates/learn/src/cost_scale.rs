//! How values become costs: lower is better, and their mean is what a pick should keep low.

use serde::{Deserialize, Serialize};

#[derive(Clone, Copy, Debug, Serialize, Deserialize)]
pub(crate) enum CostScale {
    /// The value times a factor.
    Linear { factor: f64 },
    /// The logarithm of a time, so that two costs on one problem differ by the logarithm of a slowdown.
    Logarithmic { shortest: f64 },
}

impl CostScale {
    /// NaN stays NaN.
    pub fn cost(self, value: f64) -> f64 {
        match self {
            Self::Linear { factor } => factor * value,
            Self::Logarithmic { shortest } => libm::log(value.clamp(shortest, f64::MAX)),
        }
    }

    pub fn value(self, cost: f64) -> f64 {
        let value = match self {
            Self::Linear { factor } => cost / factor,
            Self::Logarithmic { .. } => libm::exp(cost),
        };
        // Adding 0 turns -0 into 0.
        value.clamp(f64::MIN, f64::MAX) + 0.0
    }
}

/// What a time of 0 counts as in a slowdown: half the shortest that the clock could tell from it.
pub fn shortest_time(times: &[f64]) -> f64 {
    let positive = times.iter().copied().filter(|&time| time > 0.0);
    positive.reduce(f64::min).map_or(1.0, |shortest| (shortest / 2.0).clamp(f64::MIN_POSITIVE, f64::MAX))
}
