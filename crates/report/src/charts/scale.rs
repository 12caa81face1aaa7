//! An axis that may be logarithmic.

use super::axis::Axis;
use crate::page::{duration, grouped};

/// The narrowest span of a logarithmic axis, in powers of ten. It leaves room for two ticks.
const NARROWEST: f64 = 0.5;
/// The share of the span that is added at each end.
const PADDING: f64 = 0.04;
const MOST_TICKS: usize = 9;

pub(super) enum Scale {
    Linear(Axis),
    Logarithmic { powers: [f64; 2], pixels: [f64; 2], tick_text: fn(f64) -> String },
}

impl Scale {
    /// Logarithmic where the values are positive and span a power of ten.
    pub fn of_numbers(values: &[f64], pixels: [f64; 2]) -> Self {
        let [low, high] = bounds(values.iter().copied());
        if low > 0.0 && high >= 10.0 * low {
            Self::logarithmic(low, high, pixels, grouped)
        } else {
            Self::Linear(Axis::covering(values.iter().copied(), 6.0, pixels))
        }
    }

    /// Always logarithmic. A time of zero is drawn at the lower end.
    pub fn of_seconds(values: &[f64], pixels: [f64; 2]) -> Self {
        match bounds(values.iter().copied().filter(|&seconds| seconds > 0.0)) {
            [low, _] if low.is_nan() => Self::logarithmic(1.0, 1.0, pixels, duration),
            [low, high] => Self::logarithmic(low, high, pixels, duration),
        }
    }

    fn logarithmic(low: f64, high: f64, pixels: [f64; 2], tick_text: fn(f64) -> String) -> Self {
        let [low, high] = [low, high].map(libm::log10);
        let reach = (high - low).max(NARROWEST) * (0.5 + PADDING);
        let middle = low.midpoint(high);
        Self::Logarithmic { powers: [middle - reach, middle + reach], pixels, tick_text }
    }

    pub fn place(&self, value: f64) -> f64 {
        match *self {
            Self::Linear(ref axis) => axis.place(value),
            Self::Logarithmic { powers: [low, high], pixels: [start, end], .. } => {
                let power = libm::log10(value.clamp(0.0, f64::MAX)).clamp(low, high);
                start + (power - low) / (high - low) * (end - start)
            }
        }
    }

    /// Each tick's pixel and text.
    pub fn ticks(&self) -> Vec<(f64, String)> {
        match *self {
            Self::Linear(ref axis) => axis.ticks().collect(),
            Self::Logarithmic { powers, tick_text, .. } => {
                round_values(powers).into_iter().map(|value| (self.place(value), tick_text(value))).collect()
            }
        }
    }
}

fn bounds(values: impl Iterator<Item = f64> + Clone) -> [f64; 2] {
    let finite = values.filter(|value| value.is_finite());
    [finite.clone().fold(f64::NAN, f64::min), finite.fold(f64::NAN, f64::max)]
}

fn round_values([low, high]: [f64; 2]) -> Vec<f64> {
    let factors: &[f64] = match high - low {
        ..1.2 => &[1.0, 2.0, 3.0, 5.0, 7.0],
        ..2.7 => &[1.0, 2.0, 5.0],
        _ => &[1.0],
    };
    let decades = (low.floor() as i32..=high.ceil() as i32).map(|power| libm::pow(10.0, power.into()));
    let mut values: Vec<f64> =
        decades.flat_map(|decade| factors.iter().map(move |factor| factor * decade)).collect();
    values.retain(|&value| (low..=high).contains(&libm::log10(value)));
    let step = values.len().div_ceil(MOST_TICKS).max(1);
    values.into_iter().step_by(step).collect()
}
