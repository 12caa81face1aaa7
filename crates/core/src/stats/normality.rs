//! The normal distribution, and the test of whether a sample follows it.

use std::f64::consts::{FRAC_PI_3, PI, SQRT_2};

use statrs::function::erf::erfc_inv;

use super::summary::{mean, sorted_known};

/// The chance that a standard normal variable exceeds `z`.
pub fn normal_tail(z: f64) -> f64 {
    libm::erfc(z / SQRT_2) / 2.0
}

/// The p-value of Shapiro and Wilk's test by Royston's (1995) approximation; NaN for a constant sample or
/// fewer than three values.
pub(super) fn shapiro_wilk(sample: impl IntoIterator<Item = f64>) -> f64 {
    let sorted = sorted_known(sample);
    if sorted.len() < 3 || sorted.first() == sorted.last() {
        return f64::NAN;
    }
    let centre = mean(sorted.iter().copied());
    let squares: f64 = sorted.iter().map(|value| (value - centre) * (value - centre)).sum();
    let spans = sorted.iter().rev().zip(&sorted).map(|(high, low)| high - low);
    let slope: f64 = weights(sorted.len()).iter().zip(spans).map(|(weight, span)| weight * span).sum();
    significance((slope * slope / squares).min(1.0), sorted.len())
}

/// The weights of the upper half of the order statistics, largest first.
fn weights(count: usize) -> Vec<f64> {
    const CORRECTIONS: [[f64; 6]; 2] = [
        [0.0, 0.221157, -0.147981, -2.071190, 4.434685, -2.706056],
        [0.0, 0.042981, -0.293762, -1.752461, 5.682633, -3.582633],
    ];
    if count == 3 {
        return vec![SQRT_2 / 2.0];
    }
    let size = count as f64;
    let score = |place: usize| SQRT_2 * erfc_inv(2.0 * (place as f64 + 0.625) / (size + 0.25));
    let mut weights: Vec<f64> = (0..count / 2).map(score).collect();
    let squares = |half: &[f64]| 2.0 * half.iter().map(|weight| weight * weight).sum::<f64>();
    let length = squares(&weights).sqrt();
    let (outer, inner) = weights.split_at_mut(if count > 5 { 2 } else { 1 });
    for (weight, correction) in outer.iter_mut().zip(&CORRECTIONS) {
        *weight = *weight / length + polynomial(correction, 1.0 / size.sqrt());
    }
    let shrink = ((1.0 - squares(outer)) / squares(inner)).sqrt();
    inner.iter_mut().for_each(|weight| *weight *= shrink);
    weights
}

fn significance(w: f64, count: usize) -> f64 {
    let size = count as f64;
    let shortfall = libm::log(1.0 - w);
    let (statistic, centre, log_spread) = match count {
        3 => return (6.0 / PI * (libm::asin(w.sqrt()) - FRAC_PI_3)).max(0.0),
        4..=11 => (
            -libm::log((polynomial(&[-2.273, 0.459], size) - shortfall).max(0.0)),
            polynomial(&[0.5440, -0.39978, 0.025054, -6.714e-4], size),
            polynomial(&[1.3822, -0.77857, 0.062767, -0.0020322], size),
        ),
        _ => (
            shortfall,
            polynomial(&[-1.5861, -0.31082, -0.083751, 0.0038915], libm::log(size)),
            polynomial(&[-0.4803, -0.082676, 0.0030302], libm::log(size)),
        ),
    };
    normal_tail((statistic - centre) / libm::exp(log_spread))
}

/// The constant term comes first.
fn polynomial(coefficients: &[f64], x: f64) -> f64 {
    coefficients.iter().rev().fold(0.0, |sum, coefficient| sum * x + coefficient)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn p_values_equal_scipy() {
        // scipy.stats.shapiro 1.17, at sizes on either side of each change of formula.
        let cases = [
            (3, 0.01077903801467528),
            (4, 0.007650257119947914),
            (5, 0.005605621721627393),
            (8, 0.02774867304635346),
            (11, 0.1881352088353328),
            (12, 0.2844206455086914),
            (60, 0.329303685760349),
            (650, 0.01751342184620867),
        ];
        let value = |i: u32| {
            f64::from(i * 37 % 101).sqrt() + f64::from(i * 53 % 89) / 10.0 + f64::from(i * 29 % 13) / 3.0
        };
        for (count, expected) in cases {
            let found = shapiro_wilk((0..count).map(value));
            assert!((found - expected).abs() < 1e-6, "{count}: {found}");
        }
    }
}
