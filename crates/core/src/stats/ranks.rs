//! Average ranks. NaN is unknown throughout.

/// Rounds to 12 significant digits, so that sums taken in another order still tie.
pub fn round_for_ranking(value: f64) -> f64 {
    const POWERS: [f64; 23] = [
        1e0, 1e1, 1e2, 1e3, 1e4, 1e5, 1e6, 1e7, 1e8, 1e9, 1e10, 1e11, 1e12, 1e13, 1e14, 1e15, 1e16, 1e17,
        1e18, 1e19, 1e20, 1e21, 1e22,
    ];
    let size = value.abs();
    if size == 0.0 || !size.is_finite() {
        return value + 0.0;
    }
    if !(1e-11..1e12).contains(&size) {
        return format!("{value:.11e}").parse().unwrap_or(value);
    }
    let scale = POWERS[POWERS.partition_point(|power| size * power < 1e11).min(POWERS.len() - 1)];
    // At this size a float has no fraction, so adding it rounds, without a call into the maths library.
    const WHOLE: f64 = (3u64 << 51) as f64;
    (value * scale + WHOLE - WHOLE) / scale
}

/// Ranks from 1 for the lowest value, with ties averaged after rounding.
pub fn average_ranks(values: &[f64]) -> Vec<f64> {
    let known = values.iter().zip(0..).filter(|(value, _)| !value.is_nan());
    let mut keyed = Vec::with_capacity(values.len());
    keyed.extend(known.map(|(&value, position)| (round_for_ranking(value), position)));
    rank_by_key(values.len(), keyed)
}

/// Average ranks of the given `(key, position)` pairs, lowest key first; other positions stay NaN.
pub fn rank_by_key<K: PartialOrd>(length: usize, mut keyed: Vec<(K, usize)>) -> Vec<f64> {
    keyed.sort_unstable_by(|(a, _), (b, _)| a.partial_cmp(b).unwrap_or(std::cmp::Ordering::Equal));
    let mut ranks = vec![f64::NAN; length];
    let mut before = 0;
    for tied in keyed.chunk_by(|(a, _), (b, _)| a == b) {
        for (_, position) in tied {
            ranks[*position] = before as f64 + (tied.len() as f64 + 1.0) / 2.0;
        }
        before += tied.len();
    }
    ranks
}

/// The position of the lowest value; the earlier one among equals.
pub fn position_of_lowest(values: impl IntoIterator<Item = f64>) -> Option<usize> {
    let known = values.into_iter().map(round_for_ranking).enumerate().filter(|(_, value)| !value.is_nan());
    known.min_by(|(_, a), (_, b)| a.total_cmp(b)).map(|(position, _)| position)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn sums_in_another_order_tie() {
        assert_eq!(average_ranks(&[0.1 + 0.2, 0.3, 0.2]), [2.5, 2.5, 1.0]);
        assert_eq!(average_ranks(&[1e20 + 16384.0, 1e20, -0.0, 0.0]), [3.5, 3.5, 1.5, 1.5]);
    }
}
