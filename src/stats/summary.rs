//! Means and quantiles. NaN is unknown, and the summary of nothing is NaN.

/// The mean of the known values, summed in the order given.
pub(crate) fn mean(values: impl IntoIterator<Item = f64>) -> f64 {
    let known = values.into_iter().filter(|value| !value.is_nan());
    let (sum, count) = known.fold((0.0, 0usize), |(sum, count), value| (sum + value, count + 1));
    sum / count as f64
}

/// The mean of each column's known values.
pub(crate) fn column_means<'a>(width: usize, rows: impl IntoIterator<Item = &'a [f64]>) -> Vec<f64> {
    let mut sums = vec![0.0; width];
    let mut counts = vec![0.0; width];
    for row in rows {
        for ((sum, count), value) in sums.iter_mut().zip(&mut counts).zip(row) {
            if !value.is_nan() {
                *sum += value;
                *count += 1.0;
            }
        }
    }
    sums.iter().zip(counts).map(|(sum, count)| sum / count).collect()
}

/// The sample standard deviation of the known values.
pub(crate) fn standard_deviation(values: &[f64]) -> f64 {
    let centre = mean(values.iter().copied());
    let squares: Vec<f64> = values
        .iter()
        .filter(|value| !value.is_nan())
        .map(|value| (value - centre) * (value - centre))
        .collect();
    if squares.len() < 2 {
        f64::NAN
    } else {
        (squares.iter().sum::<f64>() / (squares.len() - 1) as f64).sqrt()
    }
}

/// The known values, lowest first.
pub(crate) fn sorted_known(values: impl IntoIterator<Item = f64>) -> Vec<f64> {
    let mut known: Vec<f64> = values.into_iter().filter(|value| !value.is_nan()).collect();
    known.sort_unstable_by(f64::total_cmp);
    known
}

/// A quantile of sorted values, interpolated linearly.
pub(crate) fn quantile(sorted: &[f64], share: f64) -> f64 {
    let Some(last) = sorted.len().checked_sub(1) else { return f64::NAN };
    let position = share * last as f64;
    let below = position as usize;
    let fraction = position.fract();
    if fraction == 0.0 {
        sorted[below]
    } else {
        sorted[below] + fraction * (sorted[below + 1] - sorted[below])
    }
}

/// A value's place among sorted landmarks, from 0 to 1. One that equals several takes their middle.
pub(crate) fn share_below(landmarks: &[f64], value: f64) -> f64 {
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
