//! What a tree may cut: a feature, or how divisible it is. Many kernels need a size that is a multiple of their tile.

use serde::{Deserialize, Serialize};
use whichalgo_core::matrix::Matrix;

use crate::{Categories, Input};

const PRIMES: [u32; 4] = [2, 3, 5, 7];
/// From here on every float is a whole number.
const LARGEST_COUNT: f64 = (1u64 << 53) as f64;

#[derive(Clone, Copy, Debug, Serialize, Deserialize)]
pub(super) enum Quantity {
    Value(Input),
    /// How many times the prime divides the input. That 2 does so three times or more means a multiple of 8.
    Multiplicity {
        input: Input,
        prime: u32,
    },
}

impl Quantity {
    /// The values come first.
    pub fn all(features: &Matrix, categories: &Categories) -> Vec<Self> {
        let inputs = Input::all(features, categories);
        let mut quantities: Vec<Self> = inputs.iter().copied().map(Self::Value).collect();
        for input in inputs {
            let known = || input.column(features).filter(|value| !value.is_nan());
            if known().all(is_whole) {
                let largest = known().map(f64::abs).fold(0.0, f64::max);
                let primes = PRIMES.into_iter().filter(|&prime| f64::from(prime) < largest);
                quantities.extend(primes.map(|prime| Self::Multiplicity { input, prime }));
            }
        }
        quantities
    }

    /// NaN where the feature is missing.
    pub fn of(self, features: &[f64]) -> f64 {
        match self {
            Self::Value(input) => input.of(features),
            Self::Multiplicity { input, prime } => multiplicity(input.of(features), prime.into()),
        }
    }
}

fn is_whole(value: f64) -> bool {
    value.fract() == 0.0 && value.abs() < LARGEST_COUNT
}

/// Zero is a multiple of everything, and a fraction of nothing.
fn multiplicity(value: f64, prime: u64) -> f64 {
    if value.is_nan() {
        return value;
    }
    if value == 0.0 {
        return f64::MAX;
    }
    let mut rest = value.abs() as u64;
    let mut times = 0.0;
    while is_whole(value) && rest.is_multiple_of(prime) {
        rest /= prime;
        times += 1.0;
    }
    times
}
