//! One comparison of a feature with a threshold.

use serde::{Deserialize, Serialize};

/// A missing value meets no condition.
#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
pub(super) struct Condition {
    pub feature: usize,
    /// `> threshold` if true, else `<= threshold`.
    pub above: bool,
    pub threshold: f64,
}

impl Condition {
    pub fn holds(&self, value: f64) -> bool {
        if self.above { value > self.threshold } else { value <= self.threshold }
    }

    /// Whether this leaves nothing for `other` to add.
    pub fn implies(&self, other: &Self) -> bool {
        let tighter =
            if self.above { self.threshold >= other.threshold } else { self.threshold <= other.threshold };
        (self.feature, self.above) == (other.feature, other.above) && tighter
    }

    pub fn describe(&self, feature_names: &[String]) -> String {
        let name = &feature_names[self.feature];
        let threshold = self.threshold;
        let sign = if self.above { ">" } else { "<=" };
        if threshold == 0.0 || (1e-5..1e9).contains(&threshold.abs()) {
            format!("{name} {sign} {threshold}")
        } else {
            format!("{name} {sign} {threshold:e}")
        }
    }
}

/// A short decimal that parts two neighbouring values, so that a rule is exactly what it prints as.
pub(super) fn threshold_between(low: f64, high: f64) -> f64 {
    if low.fract() == 0.0 && high - low == 1.0 {
        return low + 0.0;
    }
    let middle = low.midpoint(high);
    let slack = high / 4.0 - low / 4.0;
    let rounded = (0..17).filter_map(|decimals| format!("{middle:.decimals$e}").parse().ok());
    let mut candidates = std::iter::once(0.0).chain(rounded);
    candidates.find(|value| (low..high).contains(value) && (value - middle).abs() <= slack).unwrap_or(low)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn thresholds_are_short_and_part_the_values() {
        assert_eq!(threshold_between(40.0, 41.0), 40.0);
        assert_eq!(threshold_between(0.9312, 1.0877), 1.0);
        assert_eq!(threshold_between(1203.0, 1391.0), 1300.0);
        assert_eq!(threshold_between(-0.31, 0.42), 0.0);
        assert_eq!(threshold_between(0.1, 0.1f64.next_up()), 0.1);
        assert_eq!(threshold_between(-f64::MAX, f64::MAX), 0.0);
    }
}
