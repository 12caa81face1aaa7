//! Means and quantiles. NaN is unknown, and the summary of nothing is NaN. None overflows on finite values.

/// 2^-40. Values times this can be summed without overflow, and a power of two changes no digit.
pub const HEADROOM: f64 = 1.0 / (1u64 << 40) as f64;

/// Undoes [`HEADROOM`]. What is too large for a float becomes the largest one.
pub fn without_headroom(value: f64) -> f64 {
    if value.is_finite() { (value / HEADROOM).clamp(f64::MIN, f64::MAX) } else { value }
}

/// A power of two to divide values by, so that their squares neither overflow nor vanish.
pub fn magnitude(values: impl IntoIterator<Item = f64>) -> f64 {
    let largest = values.into_iter().filter(|value| value.is_finite()).map(f64::abs).fold(0.0, f64::max);
    if largest.is_normal() { libm::scalbn(1.0, libm::ilogb(largest)) } else { 1.0 }
}

/// A running mean of the known values.
#[derive(Clone, Copy, Debug, Default)]
pub struct Mean {
    sum: f64,
    /// The same sum with headroom, for where the first overflows.
    small_sum: f64,
    count: f64,
}

impl Mean {
    pub fn add(&mut self, value: f64) {
        if !value.is_nan() {
            self.sum += value;
            self.small_sum += value * HEADROOM;
            self.count += 1.0;
        }
    }

    pub fn get(&self) -> f64 {
        if self.sum.is_finite() {
            self.sum / self.count
        } else {
            without_headroom(self.small_sum / self.count)
        }
    }
}

/// The mean of the known values, summed in the order given.
pub fn mean(values: impl IntoIterator<Item = f64>) -> f64 {
    let mut mean = Mean::default();
    values.into_iter().for_each(|value| mean.add(value));
    mean.get()
}

/// The mean of each column's known values.
pub fn column_means<'a>(width: usize, rows: impl IntoIterator<Item = &'a [f64]>) -> Vec<f64> {
    let mut means = vec![Mean::default(); width];
    for row in rows {
        means.iter_mut().zip(row).for_each(|(mean, &value)| mean.add(value));
    }
    means.iter().map(Mean::get).collect()
}

/// The sample standard deviation of the known values.
pub fn standard_deviation(values: &[f64]) -> f64 {
    let unit = magnitude(values.iter().copied());
    let known = values.iter().filter(|value| !value.is_nan()).map(|value| value / unit);
    let count = known.clone().count();
    if count < 2 {
        return f64::NAN;
    }
    let centre = mean(known.clone());
    let squares: f64 = known.map(|value| (value - centre) * (value - centre)).sum();
    ((squares / (count - 1) as f64).sqrt() * unit).clamp(0.0, f64::MAX)
}

/// The known values, lowest first.
pub fn sorted_known(values: impl IntoIterator<Item = f64>) -> Vec<f64> {
    let mut known: Vec<f64> = values.into_iter().filter(|value| !value.is_nan()).collect();
    known.sort_unstable_by(f64::total_cmp);
    known
}

/// A quantile of sorted values, interpolated linearly.
pub fn quantile(sorted: &[f64], share: f64) -> f64 {
    let Some(last) = sorted.len().checked_sub(1) else { return f64::NAN };
    let position = share * last as f64;
    let below = position as usize;
    let fraction = position.fract();
    if fraction == 0.0 {
        return sorted[below];
    }
    let low = sorted[below];
    let high = sorted[below + 1];
    let span = high - low;
    if span.is_finite() { low + fraction * span } else { (1.0 - fraction) * low + fraction * high }
}

/// A value's place among sorted landmarks, from 0 to 1. One that equals several takes their middle.
pub fn share_below(landmarks: &[f64], value: f64) -> f64 {
    let below = landmarks.partition_point(|landmark| *landmark < value);
    let through = landmarks.partition_point(|landmark| *landmark <= value);
    let last = landmarks.len() - 1;
    let position = if through > below {
        (below + through - 1) as f64 / 2.0
    } else if below == 0 || below > last {
        below.min(last) as f64
    } else {
        let from = landmarks[below - 1] / 2.0;
        let to = landmarks[below] / 2.0;
        (below - 1) as f64 + (value / 2.0 - from) / (to - from).max(f64::MIN_POSITIVE)
    };
    position / last as f64
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_largest_floats_do_not_overflow() {
        assert_eq!(mean([1.5e308, 1.5e308, f64::NAN]), 1.5e308);
        assert_eq!(quantile(&[-1.5e308, 1.5e308], 0.5), 0.0);
        assert!((standard_deviation(&[-1e308, 0.0, 1e308]) / 1e308 - 1.0).abs() < 1e-12);
    }
}
