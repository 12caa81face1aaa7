//! Wilcoxon's signed-rank test, with the defaults of `scipy.stats.wilcoxon`.

use super::normality::normal_tail;
use super::ranks::average_ranks;

/// What a small p-value speaks for.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Alternative {
    TwoSided,
    /// The differences lean above zero.
    Greater,
    /// The differences lean below zero.
    Less,
}

/// The most differences that get an exact p-value, without and with ties or zeros.
const EXACT_UP_TO: usize = 50;
const EXACT_WITH_TIES_UP_TO: usize = 13;

/// The p-value for paired differences. NaN is skipped, zeros are dropped, and it is 1 where none is left.
pub fn signed_rank(differences: &[f64], alternative: Alternative) -> f64 {
    let known = differences.iter().copied().filter(|difference| !difference.is_nan());
    let count = known.clone().count();
    let signed: Vec<f64> = known.filter(|&difference| difference != 0.0).collect();
    if signed.is_empty() {
        return 1.0;
    }
    let ranks = average_ranks(&signed.iter().map(|difference| difference.abs()).collect::<Vec<_>>());
    let above_zero = ranks.iter().zip(&signed).filter(|(_, difference)| **difference > 0.0);
    let statistic: f64 = above_zero.map(|(rank, _)| rank).sum();
    let squares: f64 = ranks.iter().map(|rank| rank * rank).sum();
    // Zeros and ties each make the sum of squares fall short of that of 1..count.
    let is_plain = || squares == (1..=count).map(|rank| rank * rank).sum::<usize>() as f64;
    let (at_most, at_least) = if count <= EXACT_WITH_TIES_UP_TO || (count <= EXACT_UP_TO && is_plain()) {
        exact_tails(&ranks, statistic)
    } else {
        let z = (2.0 * statistic - ranks.iter().sum::<f64>()) / squares.sqrt();
        (normal_tail(-z), normal_tail(z))
    };
    match alternative {
        Alternative::TwoSided => (2.0 * at_most.min(at_least)).min(1.0),
        Alternative::Greater => at_least,
        Alternative::Less => at_most,
    }
}

/// The chances of a sum at most and at least `statistic` when each rank counts on the toss of a coin.
fn exact_tails(ranks: &[f64], statistic: f64) -> (f64, f64) {
    let halves = |rank: f64| (2.0 * rank) as usize;
    let mut chances = vec![0.0; halves(ranks.iter().sum()) + 1];
    chances[0] = 1.0;
    for &rank in ranks {
        for sum in (0..chances.len()).rev() {
            let with_rank = sum.checked_sub(halves(rank)).map_or(0.0, |before| chances[before]);
            chances[sum] = (chances[sum] + with_rank) / 2.0;
        }
    }
    (chances[..=halves(statistic)].iter().sum(), chances[halves(statistic)..].iter().sum())
}

#[cfg(test)]
mod tests {
    use super::Alternative::{Greater, Less, TwoSided};
    use super::*;

    #[test]
    fn p_values_equal_scipy() {
        // scipy.stats.wilcoxon 1.17: exact twice, by permutation with ties and zeros, asymptotic twice.
        let cases = [
            (5, 101, 20.25, [0.4375, 0.21875, 0.84375]),
            (30, 101, 35.25, [0.03841841779649258, 0.01920920889824629, 0.9817825015634298]),
            (12, 7, 2.0, [0.2265625, 0.11328125, 0.912109375]),
            (30, 7, 2.0, [0.030686367596577988, 0.015343183798288994, 0.984656816201711]),
            (200, 101, 45.0, [0.01964228776823259, 0.009821143884116295, 0.9901788561158837]),
        ];
        for (count, modulus, shift, expected) in cases {
            let differences: Vec<f64> = (0..count).map(|i| f64::from(i * 37 % modulus) - shift).collect();
            for (alternative, expected) in [TwoSided, Greater, Less].into_iter().zip(expected) {
                let found = signed_rank(&differences, alternative);
                assert!((found - expected).abs() < 1e-12, "{count} {alternative:?}: {found}");
            }
        }
    }

    #[test]
    fn no_difference_is_no_evidence() {
        assert_eq!(signed_rank(&[], TwoSided), 1.0);
        assert_eq!(signed_rank(&[0.0, f64::NAN, 0.0], Greater), 1.0);
    }
}
