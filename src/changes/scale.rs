//! Between a result's own unit and the numbers that the detector judges.

use super::answer::ratio;
use super::detector::Observation;
use super::history::{Point, Series};

/// Noise and machines multiply a result, so logarithms are judged wherever they exist.
#[derive(Clone, Copy, Debug, PartialEq)]
pub(super) enum Scale {
    Logarithmic,
    Linear,
}

impl Scale {
    pub fn of(series: &Series) -> Self {
        if series.points.iter().any(|point| point.value <= 0.0) { Self::Linear } else { Self::Logarithmic }
    }

    pub fn observation(self, point: Option<&Point>) -> Observation {
        let Some(point) = point.filter(|point| !point.has_failed()) else { return Observation::NONE };
        let (value, spread) = match self {
            Self::Logarithmic => (libm::log(point.value), point.spread / point.value),
            Self::Linear => (point.value, point.spread),
        };
        Observation { value, variance: (spread * spread).max(0.0), count: point.samples }
    }

    pub fn value(self, judged: f64) -> f64 {
        match self {
            Self::Logarithmic => libm::exp(judged),
            Self::Linear => judged,
        }
    }

    /// What a move from a judged level multiplies the value by.
    pub fn ratio(self, level: f64, size: f64) -> f64 {
        match self {
            Self::Logarithmic => libm::exp(size),
            Self::Linear => ratio(level + size, level),
        }
    }
}
