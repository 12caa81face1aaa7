//! What a fork of the tree asks. Generated source repeats these steps exactly, so it rounds as the library does.

use serde::{Deserialize, Serialize};

/// A numeric feature, or a product or ratio of sizes.
#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
pub struct Quantity {
    /// The features that are multiplied, from left to right.
    pub factors: Vec<usize>,
    /// The feature that the product is a multiple of. It multiplies the threshold, so nothing is divided by 0.
    #[serde(default)]
    pub per: Option<usize>,
}

impl Quantity {
    pub fn of(feature: usize) -> Self {
        Self { factors: vec![feature], per: None }
    }

    pub fn features(&self) -> impl Iterator<Item = usize> + '_ {
        self.factors.iter().copied().chain(self.per)
    }

    pub(super) fn value(&self, features: &[f64]) -> f64 {
        self.product(&|at| features[at]) / self.per.map_or(1.0, |per| features[per])
    }

    #[inline]
    fn product(&self, feature: &impl Fn(usize) -> f64) -> f64 {
        self.factors.iter().map(|&factor| feature(factor)).product()
    }

    #[inline]
    fn bound(&self, threshold: f64, feature: &impl Fn(usize) -> f64) -> f64 {
        self.per.map_or(threshold, |per| threshold * feature(per))
    }
}

/// A question about a problem. A missing value answers no to all but [`Missing`](Self::Missing), and so does an
/// unseen category.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Condition {
    AtMost {
        quantity: Quantity,
        threshold: f64,
    },
    Above {
        quantity: Quantity,
        threshold: f64,
    },
    /// Kernels and vector loops are faster on aligned sizes.
    MultipleOf {
        feature: usize,
        divisor: u32,
    },
    OneOf {
        feature: usize,
        categories: Vec<usize>,
    },
    Missing {
        feature: usize,
    },
}

impl Condition {
    /// `feature` gives the value in a column.
    #[inline]
    pub fn holds(&self, feature: &impl Fn(usize) -> f64) -> bool {
        match self {
            Self::AtMost { quantity, threshold } => {
                quantity.product(feature) <= quantity.bound(*threshold, feature)
            }
            Self::Above { quantity, threshold } => {
                quantity.product(feature) > quantity.bound(*threshold, feature)
            }
            Self::MultipleOf { feature: at, divisor } => is_multiple(feature(*at), *divisor),
            Self::OneOf { feature: at, categories } => {
                let code = feature(*at);
                categories.iter().any(|&category| category as f64 == code)
            }
            Self::Missing { feature: at } => feature(*at).is_nan(),
        }
    }

    pub fn features(&self) -> Vec<usize> {
        match self {
            Self::AtMost { quantity, .. } | Self::Above { quantity, .. } => quantity.features().collect(),
            Self::MultipleOf { feature, .. } | Self::OneOf { feature, .. } | Self::Missing { feature } => {
                vec![*feature]
            }
        }
    }
}

/// Up to here a float holds every whole number.
const LARGEST_WHOLE: f64 = 9e15;

#[inline]
pub(super) fn is_multiple(value: f64, divisor: u32) -> bool {
    let whole = value as i64;
    value.abs() <= LARGEST_WHOLE && whole as f64 == value && whole % i64::from(divisor) == 0
}

/// A short number near the middle of a gap between two values: at least `low`, and less than `high`.
pub(super) fn threshold_between(low: f64, high: f64) -> f64 {
    if low.fract() == 0.0 && high - low == 1.0 {
        return low;
    }
    // Sizes are spread evenly in their logarithm.
    let middle = if low > 0.0 && high.is_finite() { low.sqrt() * high.sqrt() } else { low.midpoint(high) };
    let central = low.midpoint(middle)..middle.midpoint(high);
    let rounded = |digits: usize| format!("{middle:.digits$e}").parse::<f64>().ok();
    (0..17).filter_map(rounded).find(|value| central.contains(value) && *value < high).unwrap_or(low) + 0.0
}
