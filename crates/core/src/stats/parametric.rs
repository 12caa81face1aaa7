//! The parametric way to labels: checks of its assumptions, ANOVA, then Dunnett's test.

use statrs::distribution::{ContinuousCDF, FisherSnedecor};

use super::dunnett::largest_t_tail;
use super::normality::shapiro_wilk;
use super::summary::{magnitude, mean, quantile, sorted_known};

/// Each sample's two-sided p-value against the reference, where higher values are better.
///
/// It is 1 for a sample whose mean is not below the reference's, and for all where ANOVA does not reject.
/// `None` where, at `level`, the residuals are not normal (Shapiro-Wilk) or the variances differ (Levene,
/// about medians), or where the samples cannot be checked.
pub fn dunnett_against(samples: &[&[f64]], reference: usize, level: f64) -> Option<Vec<f64>> {
    let usable = |sample: &&[f64]| sample.len() > 1 && sample.iter().all(|value| value.is_finite());
    if samples.len() < 2 || !samples.iter().all(usable) {
        return None;
    }
    // No test here depends on the unit, and in this one no square overflows.
    let unit = magnitude(samples.iter().flat_map(|sample| sample.iter().copied()));
    let in_unit = |sample: &&[f64]| sample.iter().map(|value| value / unit).collect();
    let samples: Vec<Vec<f64>> = samples.iter().map(in_unit).collect();
    let anova = Anova::of(&samples);
    let residuals = samples
        .iter()
        .zip(&anova.means)
        .flat_map(|(sample, centre)| sample.iter().map(move |value| value - centre));
    if !(levene(&samples) >= level && shapiro_wilk(residuals) >= level) {
        return None;
    }
    Some(if anova.p_value() < level { anova.dunnett(reference) } else { vec![1.0; samples.len()] })
}

fn levene(samples: &[impl AsRef<[f64]>]) -> f64 {
    let deviations = |sample: &[f64]| {
        let median = quantile(&sorted_known(sample.iter().copied()), 0.5);
        sample.iter().map(|value| (value - median).abs()).collect::<Vec<_>>()
    };
    Anova::of(&samples.iter().map(AsRef::as_ref).map(deviations).collect::<Vec<_>>()).p_value()
}

/// One-way analysis of variance. Dunnett's test needs its parts, which statrs does not give.
struct Anova {
    means: Vec<f64>,
    sizes: Vec<f64>,
    /// Pooled within the samples.
    variance: f64,
    freedom: f64,
}

impl Anova {
    fn of(samples: &[impl AsRef<[f64]>]) -> Self {
        let samples = samples.iter().map(AsRef::as_ref);
        let means: Vec<f64> = samples.clone().map(|sample| mean(sample.iter().copied())).collect();
        let sizes: Vec<f64> = samples.clone().map(|sample| sample.len() as f64).collect();
        let squares = samples
            .zip(&means)
            .flat_map(|(sample, centre)| sample.iter().map(move |value| (value - centre) * (value - centre)));
        let freedom = sizes.iter().sum::<f64>() - sizes.len() as f64;
        Self { variance: squares.sum::<f64>() / freedom, means, sizes, freedom }
    }

    /// NaN where nothing varies within the samples.
    fn p_value(&self) -> f64 {
        let samples = self.means.iter().zip(&self.sizes);
        let centre =
            samples.clone().map(|(mean, size)| mean * size).sum::<f64>() / self.sizes.iter().sum::<f64>();
        let between: f64 = samples.map(|(mean, size)| size * (mean - centre) * (mean - centre)).sum();
        let contrasts = self.means.len() as f64 - 1.0;
        let ratio = between / contrasts / self.variance;
        match FisherSnedecor::new(contrasts, self.freedom) {
            Ok(distribution) if ratio.is_finite() => distribution.sf(ratio),
            _ => f64::NAN,
        }
    }

    fn dunnett(&self, reference: usize) -> Vec<f64> {
        let mut others = self.sizes.clone();
        let own = others.remove(reference);
        let ratios = sorted_known(others.iter().map(|size| size / own));
        let p_value = |(mean, size): (&f64, &f64)| {
            let t = (self.means[reference] - mean) / (self.variance * (1.0 / own + 1.0 / size)).sqrt();
            if t > 0.0 { largest_t_tail(t, &ratios, self.freedom) } else { 1.0 }
        };
        self.means.iter().zip(&self.sizes).map(p_value).collect()
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    const SAMPLES: [&[f64]; 4] = [
        &[9.8, 10.4, 10.1, 9.5, 10.9, 10.2, 9.9, 10.6],
        &[9.6, 10.1, 9.2, 9.9, 10.3, 9.7, 9.4],
        &[9.1, 9.7, 8.8, 9.4, 10.0, 9.3],
        &[8.2, 9.0, 8.7, 8.4, 9.3, 8.9, 8.6, 7.9],
    ];

    #[test]
    fn p_values_equal_scipy() {
        // scipy.stats.f_oneway, levene and dunnett 1.17. The last integrates at random, to about 1e-4.
        assert!((Anova::of(&SAMPLES).p_value() - 1.7263635290903306e-06).abs() < 1e-12);
        assert!((levene(&SAMPLES) - 0.9725510474931556).abs() < 1e-10);
        let found = dunnett_against(&SAMPLES, 0, 0.05).unwrap();
        for (found, expected) in found.iter().zip([1.0, 0.15937, 0.00650, 0.0]) {
            assert!((found - expected).abs() < 1e-4, "{found} against {expected}");
        }
    }

    #[test]
    fn one_comparison_is_the_t_test() {
        // With two samples F is t squared, so both tests have one p-value.
        let anova = Anova::of(&SAMPLES[1..3]);
        assert!((anova.dunnett(0)[1] - anova.p_value()).abs() < 1e-8);
    }

    #[test]
    fn none_is_worse_where_anova_does_not_reject() {
        assert_eq!(dunnett_against(&SAMPLES[1..3], 0, 0.05), Some(vec![1.0, 1.0]));
    }

    #[test]
    fn broken_assumptions_give_no_answer() {
        let wide = [2.0, 14.0, 8.0, -3.0, 19.0, 11.0, 5.0, 9.0];
        let skewed = [1.0, 1.1, 1.0, 1.2, 1.1, 1.0, 1.3, 9.0];
        assert_eq!(dunnett_against(&[SAMPLES[0], &wide], 0, 0.05), None);
        assert_eq!(dunnett_against(&[&skewed.map(|value| value + 5.0), &skewed], 0, 0.05), None);
        assert_eq!(dunnett_against(&[&[2.0; 5], &[1.0; 5]], 0, 0.05), None);
    }
}
