//! Summaries of a few numbers that an outlier does not move. Each may reorder its input, and gives NaN for none.

/// A quantile, interpolated linearly.
pub(super) fn quantile(values: &mut [f64], share: f64) -> f64 {
    let Some(last) = values.len().checked_sub(1) else { return f64::NAN };
    let position = share * last as f64;
    let (_, &mut low, above) = values.select_nth_unstable_by(position as usize, f64::total_cmp);
    let fraction = position.fract();
    if fraction == 0.0 {
        return low;
    }
    let high = above.iter().copied().fold(f64::INFINITY, f64::min);
    if high == low { low } else { (1.0 - fraction) * low + fraction * high }
}

pub(super) fn median(values: &mut [f64]) -> f64 {
    quantile(values, 0.5)
}

/// The mean of the middle half. It leaves the values sorted.
pub(super) fn midmean(values: &mut [f64]) -> f64 {
    values.sort_unstable_by(f64::total_cmp);
    let cut = values.len() / 4;
    let middle = &values[cut..values.len() - cut];
    middle.iter().sum::<f64>() / middle.len() as f64
}

/// The sample variance.
pub(super) fn variance(values: &[f64]) -> f64 {
    let mean = values.iter().sum::<f64>() / values.len() as f64;
    values.iter().map(|value| (value - mean) * (value - mean)).sum::<f64>() / (values.len() as f64 - 1.0)
}

/// The standard deviation of errors around zero, where those beyond about 2.5 deviations count as that much.
pub(super) fn error_size(errors: &[f64]) -> f64 {
    /// Of normal errors, four in five are within 1.28 deviations.
    const LIMIT_OVER_QUANTILE: f64 = 2.5 / 1.28;
    /// Makes up for what the limit takes from normal errors.
    const CORRECTION: f64 = 1.02;
    let mut sizes: Vec<f64> = errors.iter().map(|error| error.abs()).collect();
    let limit = LIMIT_OVER_QUANTILE * quantile(&mut sizes, 0.8);
    let squares: f64 = sizes.iter().map(|size| size.min(limit) * size.min(limit)).sum();
    CORRECTION * (squares / sizes.len() as f64).sqrt()
}

/// The last `count` items.
pub(super) fn latest<T>(items: &[T], count: usize) -> &[T] {
    &items[items.len().saturating_sub(count)..]
}
