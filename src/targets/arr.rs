//! The adjusted ratio of ratios (Brazdil, Soares and da Costa 2003), which trades score against time.

use whichalgo_core::error::{Result, bail};
use whichalgo_core::message::{message, setting};

const FLOOR: f64 = 1e-6;
/// Beyond this many, the pairs take more than a quarter of a second for each problem and block.
const MOST_ALGORITHMS: usize = 10_000;

/// Refuses a problem on which too many algorithms ran.
pub(super) fn require_few_algorithms(count: usize) -> Result<()> {
    if count > MOST_ALGORITHMS {
        bail!([Count: count], message![setting("time_weight"), " compares every pair of algorithms, and takes at most {MOST_ALGORITHMS} on one \
             problem, not {count}; name fewer with ", setting("algorithms")]);
    }
    Ok(())
}

#[derive(Clone, Copy)]
struct Performance {
    position: usize,
    score: f64,
    log_seconds: f64,
}

/// Each algorithm's mean ARR against the others. A NaN score is left out, and gets NaN.
pub(super) fn adjusted_ratios(scores: &[f64], seconds: &[f64], time_weight: f64) -> Vec<f64> {
    let performance = |position: usize| Performance {
        position,
        score: scores[position].max(FLOOR),
        log_seconds: libm::log10(seconds[position].max(FLOOR)),
    };
    let all: Vec<Performance> =
        (0..scores.len()).filter(|&at| !scores[at].is_nan()).map(performance).collect();
    let mut ratios = vec![f64::NAN; scores.len()];
    for own in &all {
        // A ratio beyond the largest number is that number.
        ratios[own.position] = mean_ratio(own, &all, time_weight).min(f64::MAX);
    }
    ratios
}

fn mean_ratio(own: &Performance, all: &[Performance], time_weight: f64) -> f64 {
    if all.len() == 1 {
        return 1.0;
    }
    let against = |other: &Performance| {
        own.score / other.score / (1.0 + time_weight * (own.log_seconds - other.log_seconds)).max(0.01)
    };
    let others = (all.len() - 1) as f64;
    // The ratio against itself is exactly 1. Summing it too gives equal algorithms equal sums.
    let total: f64 = all.iter().map(against).sum();
    if total > 1.001 && total.is_finite() {
        return (total - 1.0) / others;
    }
    // Subtracting 1 would cancel most digits, or the sum has overflowed.
    all.iter().filter(|other| other.position != own.position).map(|other| against(other) / others).sum()
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn ten_times_slower_costs_the_time_weight() {
        let ratios = adjusted_ratios(&[0.9, 0.6, f64::NAN], &[10.0, 1.0, 1.0], 0.1);
        assert!((ratios[0] - 1.5 / 1.1).abs() < 1e-12);
        assert!((ratios[1] - 0.6 / 0.9 / 0.9).abs() < 1e-12);
        assert!(ratios[2].is_nan());
    }
}
