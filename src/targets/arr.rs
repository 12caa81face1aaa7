//! The adjusted ratio of ratios (Brazdil, Soares and da Costa 2003), which trades score against time.

const FLOOR: f64 = 1e-6;

/// Each algorithm's mean ARR against the others. A NaN score is left out, and gets NaN.
pub(super) fn adjusted_ratios(scores: &[f64], seconds: &[f64], time_weight: f64) -> Vec<f64> {
    let known = (0..scores.len()).filter(|&position| !scores[position].is_nan());
    let present: Vec<(usize, f64, f64)> =
        known.map(|at| (at, scores[at].max(FLOOR), libm::log10(seconds[at].max(FLOOR)))).collect();
    let mut ratios = vec![f64::NAN; scores.len()];
    for &(position, score, log_time) in &present {
        // The ratio against itself is exactly 1. Summing it too gives equal algorithms equal sums.
        let against = |&(_, other, other_log_time): &(usize, f64, f64)| {
            score / other / (1.0 + time_weight * (log_time - other_log_time)).max(0.01)
        };
        let total: f64 = present.iter().map(against).sum();
        ratios[position] = match present.len() {
            1 => 1.0,
            count if total > 1.001 => (total - 1.0) / (count - 1) as f64,
            // Subtracting 1 would cancel most digits.
            count => {
                present.iter().filter(|other| other.0 != position).map(against).sum::<f64>()
                    / (count - 1) as f64
            }
        };
    }
    ratios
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
