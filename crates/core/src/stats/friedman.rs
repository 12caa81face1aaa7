//! Friedman's test on ranks within blocks, and Holm's step-down procedure.

use statrs::distribution::{ChiSquared, ContinuousCDF};

pub struct Friedman {
    pub mean_ranks: Vec<f64>,
    /// Chi-squared, corrected for ties; 0 where everything ties.
    pub statistic: f64,
    pub p_value: f64,
    blocks: f64,
}

impl Friedman {
    /// Tests blocks that each rank the same two or more algorithms.
    pub fn test<R: AsRef<[f64]>>(algorithms: usize, blocks: impl IntoIterator<Item = R>) -> Self {
        let middle = (algorithms as f64 + 1.0) / 2.0;
        let mut sums = vec![0.0; algorithms];
        let mut spread = 0.0;
        let mut count = 0.0;
        for ranks in blocks {
            for (sum, rank) in sums.iter_mut().zip(ranks.as_ref()) {
                *sum += rank;
                spread += (rank - middle) * (rank - middle);
            }
            count += 1.0;
        }
        // Dividing by the ranks' actual spread is the correction for ties.
        let between: f64 = sums.iter().map(|sum| (sum - count * middle) * (sum - count * middle)).sum();
        let freedom = algorithms as f64 - 1.0;
        let statistic = if spread > 0.0 { freedom * between / spread } else { 0.0 };
        let p_value = ChiSquared::new(freedom).map_or(1.0, |distribution| distribution.sf(statistic));
        Self { mean_ranks: sums.iter().map(|sum| sum / count).collect(), statistic, p_value, blocks: count }
    }

    /// Each algorithm's Holm-adjusted p-value for being worse than the reference, whose own is 1.
    pub fn against(&self, reference: usize) -> Vec<f64> {
        let algorithms = self.mean_ranks.len() as f64;
        let error = (algorithms * (algorithms + 1.0) / (6.0 * self.blocks)).sqrt();
        let z = |rank: &f64| (rank - self.mean_ranks[reference]).max(0.0) / error;
        let mut raw: Vec<f64> =
            self.mean_ranks.iter().map(|rank| libm::erfc(z(rank) / std::f64::consts::SQRT_2)).collect();
        raw.remove(reference);
        let mut adjusted = holm(&raw);
        adjusted.insert(reference, 1.0);
        adjusted
    }
}

/// Holm-adjusted p-values, in the order given. NaN stands for no test, and stays.
pub fn holm(p_values: &[f64]) -> Vec<f64> {
    let mut order: Vec<usize> = (0..p_values.len()).filter(|&at| !p_values[at].is_nan()).collect();
    order.sort_by(|&a, &b| p_values[a].total_cmp(&p_values[b]));
    let mut adjusted = vec![f64::NAN; p_values.len()];
    let mut highest = 0.0f64;
    for (step, &position) in order.iter().enumerate() {
        highest = highest.max(p_values[position] * (order.len() - step) as f64).min(1.0);
        adjusted[position] = highest;
    }
    adjusted
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn ties_are_corrected_as_in_the_textbook_formula() {
        // Two tied pairs divide the uncorrected statistic by 1 - 12/96.
        let test = Friedman::test(3, [[1.0, 2.0, 3.0], [1.5, 1.5, 3.0], [1.0, 2.5, 2.5], [2.0, 3.0, 1.0]]);
        let sums: [f64; 3] = [5.5, 9.0, 9.5];
        let textbook =
            (12.0 / 48.0 * sums.iter().map(|sum| sum * sum).sum::<f64>() - 48.0) / (1.0 - 12.0 / 96.0);
        assert!((test.statistic - textbook).abs() < 1e-12);
        assert!((test.p_value - (-textbook / 2.0).exp()).abs() < 1e-12);
    }

    #[test]
    fn holm_never_falls_along_the_steps() {
        assert_eq!(holm(&[0.25, 0.0625, 0.078125]), [0.25, 0.1875, 0.1875]);
    }
}
