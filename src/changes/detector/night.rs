//! Judges one night's results against their baselines.

use super::bar::Bar;
use super::machine::{Conditions, Deviation, LEAST_BENCHMARKS};
use super::robust::median;
use super::track::{Baseline, Track, is_same};
use super::{Evidence, Observation};

/// The share of a variance that is taken from the similar nights alone.
const LOCAL_SHARE: f64 = 0.15;
/// Noise is drawn towards that of the typical benchmark, but only within these factors of its own.
const POOLING: [f64; 2] = [0.9, 1.25];
/// Samples of one process miss what varies between processes, which is taken to be this share of their variance.
const BETWEEN_RUNS: f64 = 0.25;
const LEAST_SAMPLE_FREEDOM: usize = 3;
const MOST_SAMPLE_FREEDOM: usize = 20;
/// With nothing of its own to go by, a result must move by this many deviations of the others, and by half.
const GROSS_DEVIATIONS: f64 = 10.0;
const GROSS_CHANGE: f64 = 0.4;
/// A steady result must move by this many of its flickers.
const FLICKERS: f64 = 2.1;

/// One result of a night, beside what it is compared with.
pub(super) struct Pair<'a> {
    pub track: &'a Track,
    pub baseline: Baseline,
    /// The samples behind the baseline, as far as they are known.
    pub before: Observation,
    pub after: Observation,
    /// The track's.
    pub noise: f64,
    /// What the noise of one night is multiplied by, for the difference of the two sides.
    pub widening: f64,
}

/// How far one result may move by chance.
#[derive(Clone, Copy)]
pub(super) struct Allowance {
    pub evidence: Evidence,
    /// The standard deviation of its difference from the baseline.
    pub noise: f64,
    /// On a usual night, before the bar is stretched.
    pub limit: f64,
    pub sensitivity: f64,
}

impl Pair<'_> {
    pub fn deviation(&self) -> f64 {
        if is_same(self.after.value, self.baseline.level) {
            0.0
        } else {
            self.after.value - self.baseline.level
        }
    }

    fn allowance(&self, suite: &Suite, bar: &Bar) -> Allowance {
        let exact = |limit| Allowance { evidence: Evidence::Repeats, noise: 0.0, limit, sensitivity: 0.0 };
        if self.track.is_steady() {
            return exact(FLICKERS * self.track.flicker().max(self.track.unrest()));
        }
        let sensitivity = self.track.sensitivity(self.noise);
        let by_student = |evidence, noise, freedom| Allowance {
            evidence,
            noise,
            limit: noise * bar.student(freedom),
            sensitivity,
        };
        if !self.noise.is_nan() {
            return by_student(Evidence::History, self.noise_of_history(suite), self.track.error_count());
        }
        let freedom = self.before.freedom() + self.after.freedom();
        if freedom >= LEAST_SAMPLE_FREEDOM {
            let noise = self.noise_of_samples();
            if noise == 0.0 {
                return exact(0.0);
            }
            return by_student(Evidence::Samples, noise, freedom.min(MOST_SAMPLE_FREEDOM));
        }
        if suite.repeats_itself {
            return exact(0.0);
        }
        let noise = if self.track.is_logarithmic { suite.spread } else { f64::NAN };
        let limit = if noise.is_nan() { f64::INFINITY } else { GROSS_CHANGE.max(GROSS_DEVIATIONS * noise) };
        Allowance { evidence: Evidence::TooLittle, noise, limit, sensitivity }
    }

    fn noise_of_history(&self, suite: &Suite) -> f64 {
        let mut variance = self.noise * self.noise;
        if self.track.is_logarithmic && suite.noise > 0.0 && self.noise > 0.0 {
            variance *= (suite.noise / self.noise).clamp(POOLING[0] * POOLING[0], POOLING[1] * POOLING[1]);
        }
        if !self.baseline.variance.is_nan() {
            variance += LOCAL_SHARE * (self.baseline.variance - variance);
        }
        let of_samples = self.after.variance / self.after.count as f64;
        self.widening * variance.max(of_samples).sqrt()
    }

    fn noise_of_samples(&self) -> f64 {
        let sides = [self.before, self.after];
        let squares: f64 = sides.iter().map(|side| side.variance * side.freedom() as f64).sum();
        let variance = squares / (self.before.freedom() + self.after.freedom()) as f64;
        let shares: f64 = sides.iter().map(|side| 1.0 / side.count as f64 + BETWEEN_RUNS).sum();
        (variance * shares).sqrt()
    }
}

/// What all of a night's results say of each.
struct Suite {
    /// The typical noise of those that have enough history.
    noise: f64,
    /// The standard deviation of tonight's differences; NaN where they are too few.
    spread: f64,
    /// Whether most came out exactly as before.
    repeats_itself: bool,
}

impl Suite {
    fn of(pairs: &[&Pair<'_>]) -> Self {
        /// The standard deviation of normal errors over their median size.
        const PER_MEDIAN: f64 = 1.4826;
        let varying = || pairs.iter().filter(|pair| pair.track.is_logarithmic && !pair.track.is_steady());
        let mut noises: Vec<f64> = varying().map(|pair| pair.noise).filter(|noise| !noise.is_nan()).collect();
        let mut sizes: Vec<f64> = varying().map(|pair| pair.deviation()).collect();
        let middle = median(&mut sizes);
        sizes.iter_mut().for_each(|size| *size = (*size - middle).abs());
        let young = || pairs.iter().filter(|pair| pair.noise.is_nan());
        let repeats = young().filter(|pair| is_same(pair.before.value, pair.after.value)).count();
        Self {
            noise: if noises.len() < LEAST_BENCHMARKS { f64::NAN } else { median(&mut noises) },
            spread: if sizes.len() < LEAST_BENCHMARKS { f64::NAN } else { PER_MEDIAN * median(&mut sizes) },
            repeats_itself: repeats >= 2 && 2 * repeats >= young().count(),
        }
    }
}

/// What a night's results allow for, each and together.
pub(super) struct Night {
    /// One for each pair.
    pub allowances: Vec<Option<Allowance>>,
    /// Nothing where too few results follow the machine to tell.
    pub conditions: Option<Conditions>,
    /// The noise of the typical result that follows the machine.
    pub noise: f64,
}

impl Night {
    /// `usual_move` is as far as the machine is known to move by itself.
    pub fn assess(pairs: &[Option<Pair<'_>>], bar: &Bar, usual_move: Option<f64>) -> Self {
        let suite = Suite::of(&Vec::from_iter(pairs.iter().flatten()));
        let allowances: Vec<Option<Allowance>> =
            pairs.iter().map(|pair| Some(pair.as_ref()?.allowance(&suite, bar))).collect();
        let mut deviations = Vec::new();
        for (pair, allowance) in pairs.iter().flatten().zip(allowances.iter().flatten()) {
            if pair.track.is_logarithmic && allowance.evidence != Evidence::Repeats && allowance.noise >= 0.0
            {
                let noise = allowance.noise.max(f64::EPSILON.sqrt());
                deviations.push(Deviation {
                    size: pair.deviation(),
                    noise,
                    sensitivity: allowance.sensitivity,
                });
            }
        }
        let noise = median(&mut Vec::from_iter(deviations.iter().map(|deviation| deviation.noise)));
        let usual_shift = usual_move.unwrap_or(0.0).max(2.0 * noise);
        let conditions =
            (deviations.len() >= LEAST_BENCHMARKS).then(|| Conditions::of(&deviations, usual_shift));
        Self { allowances, conditions, noise }
    }
}
