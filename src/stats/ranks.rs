//! Average ranks and their correlations. NaN is unknown throughout.

use crate::simd::vectorized;

/// Rounds to 12 significant digits, so that sums taken in another order still tie.
pub(crate) fn round_for_ranking(value: f64) -> f64 {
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
pub(crate) fn average_ranks(values: &[f64]) -> Vec<f64> {
    let known = values.iter().zip(0..).filter(|(value, _)| !value.is_nan());
    let mut keyed = Vec::with_capacity(values.len());
    keyed.extend(known.map(|(&value, position)| (round_for_ranking(value), position)));
    rank_by_key(values.len(), keyed)
}

/// Average ranks of the given `(key, position)` pairs, lowest key first; other positions stay NaN.
pub(crate) fn rank_by_key<K: PartialOrd>(length: usize, mut keyed: Vec<(K, usize)>) -> Vec<f64> {
    keyed.sort_unstable_by(|a, b| a.0.partial_cmp(&b.0).unwrap_or(std::cmp::Ordering::Equal));
    let mut ranks = vec![f64::NAN; length];
    let mut before = 0;
    for tied in keyed.chunk_by(|a, b| a.0 == b.0) {
        for (_, position) in tied {
            ranks[*position] = before as f64 + (tied.len() as f64 + 1.0) / 2.0;
        }
        before += tied.len();
    }
    ranks
}

/// Stretches the ranks of a problem that knows j of m algorithms from 1..j to 1..m.
pub(crate) fn stretch(ranks: &mut [f64]) {
    let all = ranks.len();
    let known = ranks.iter().filter(|rank| !rank.is_nan()).count();
    if known < all && known > 1 {
        for rank in ranks {
            *rank = 1.0 + (*rank - 1.0) * (all - 1) as f64 / (known - 1) as f64;
        }
    }
}

/// The position of the lowest value; the earlier one among equals.
pub(crate) fn position_of_lowest(values: impl IntoIterator<Item = f64>) -> Option<usize> {
    let known = values.into_iter().map(round_for_ranking).enumerate().filter(|(_, value)| !value.is_nan());
    known.min_by(|a, b| a.1.total_cmp(&b.1)).map(|(position, _)| position)
}

/// Spearman's correlation and Kendall's tau-b on the cells that both know: NaN where the truth all ties,
/// 0 where the prediction does.
pub(crate) fn correlations(truth: &[f64], predicted: &[f64]) -> [f64; 2] {
    let mut pairs = Vec::with_capacity(truth.len());
    pairs.extend(
        truth.iter().zip(predicted).map(|(&a, &b)| (a, b)).filter(|(a, b)| !a.is_nan() && !b.is_nan()),
    );
    let sign = |a: f64, b: f64| i64::from(a > b) - i64::from(a < b);
    let mut by_rank = [0; 3];
    let mut by_pair = [0; 3];
    let add =
        |sums: &mut [i64; 3], a: i64, b: i64| *sums = [sums[0] + a * b, sums[1] + a * a, sums[2] + b * b];
    vectorized(
        #[inline(always)]
        || {
            for own in &pairs {
                // A cell's signs against all others sum to twice its average rank's distance from the middle.
                let mut first = 0;
                let mut second = 0;
                for other in &pairs {
                    let a = sign(own.0, other.0);
                    let b = sign(own.1, other.1);
                    add(&mut by_pair, a, b);
                    (first, second) = (first + a, second + b);
                }
                add(&mut by_rank, first, second);
            }
        },
    );
    [by_rank, by_pair].map(|sums| match sums {
        [_, 0, _] => f64::NAN,
        [_, _, 0] => 0.0,
        [both, first, second] => both as f64 / (first as f64 * second as f64).sqrt(),
    })
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn sums_in_another_order_tie() {
        assert_eq!(average_ranks(&[0.1 + 0.2, 0.3, 0.2]), [2.5, 2.5, 1.0]);
        assert_eq!(average_ranks(&[1e20 + 16384.0, 1e20, -0.0, 0.0]), [3.5, 3.5, 1.5, 1.5]);
    }

    #[test]
    fn correlations_equal_scipy() {
        // The example of scipy.stats.kendalltau, and scipy.stats.spearmanr on the same numbers.
        let a = [12.0, 2.0, 1.0, 12.0, 2.0];
        let b = [1.0, 4.0, 7.0, 1.0, 0.0];
        let [spearman, kendall] = correlations(&a, &b);
        assert!((kendall + 0.47140452079103173).abs() < 1e-12);
        assert!((spearman + 0.5407380704358752).abs() < 1e-12);
    }

    #[test]
    fn ties_leave_out_the_truth_and_zero_the_prediction() {
        assert!(correlations(&[1.5, 1.5], &[1.0, 2.0]).iter().all(|value| value.is_nan()));
        assert_eq!(correlations(&[1.0, 2.0], &[1.5, 1.5]), [0.0; 2]);
    }
}
