//! Nemenyi's test of all pairs of mean ranks.

use super::normality::normal_tail;

/// How far apart two of `algorithms` mean ranks over `units` independent problems must be to differ at `level`.
pub fn critical_difference(algorithms: usize, units: usize, level: f64) -> f64 {
    let count = algorithms as f64;
    let mut low = 0.0f64;
    let mut high = 20.0;
    while high - low > 1e-9 {
        let middle = low.midpoint(high);
        if range_within(middle, count) < 1.0 - level { low = middle } else { high = middle }
    }
    low * (count * (count + 1.0) / (12.0 * units as f64)).sqrt()
}

/// The chance that `count` standard normal values span at most `range`.
fn range_within(range: f64, count: f64) -> f64 {
    const STEP: f64 = 0.05;
    let with_lowest =
        |z: f64| libm::exp(-z * z / 2.0) * libm::pow(normal_tail(z) - normal_tail(z + range), count - 1.0);
    let area: f64 = (-180..=180).map(|step| with_lowest(f64::from(step) * STEP) * STEP).sum();
    count * area / std::f64::consts::TAU.sqrt()
}

#[cfg(test)]
mod tests {
    #[test]
    fn critical_differences_equal_scipy() {
        // scipy.stats.studentized_range.ppf(0.95, m, inf) * sqrt(m * (m + 1) / (12 * 49)).
        for (algorithms, expected) in [(2, 0.27999485), (13, 2.60644879), (219, 59.27259064)] {
            assert!((super::critical_difference(algorithms, 49, 0.05) - expected).abs() < 1e-6);
        }
    }
}
