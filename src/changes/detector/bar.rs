//! How many deviations of its noise a result must move to count as a change.
//!
//! It starts from Student's t. Real noise has longer tails, so the bar rises until past nights would seldom have passed it.

use statrs::distribution::{ContinuousCDF, StudentsT};

use super::MEMORY;
use super::robust::{latest, quantile};

/// The chance that normal noise passes the bar in one direction: for one result, and for any of a night's.
const CHANCE_PER_RESULT: f64 = 0.001;
const CHANCE_PER_NIGHT: f64 = 0.04;
/// The same for the noise that the past nights had.
const SHARE_OF_RESULTS: f64 = 0.0015;
const SHARE_OF_NIGHTS: f64 = 0.06;
/// Real changes also passed the bar, and must not raise it without end.
const MOST_STRETCH: f64 = 1.5;
const LEAST_NIGHTS_TO_STRETCH: usize = 10;

pub(super) struct Bar {
    /// By degrees of freedom, less one.
    quantiles: Vec<f64>,
    share_of_nights: f64,
    /// Each night's largest rise and largest fall, over Student's bar.
    rises: Vec<f64>,
    falls: Vec<f64>,
}

/// What Student's bar is multiplied by.
#[derive(Clone, Copy)]
pub(super) struct Stretch {
    rise: f64,
    fall: f64,
}

impl Stretch {
    pub fn towards(self, size: f64) -> f64 {
        if size < 0.0 { self.fall } else { self.rise }
    }
}

impl Bar {
    pub fn new(results: usize) -> Self {
        let chance = CHANCE_PER_RESULT.min(CHANCE_PER_NIGHT / results as f64);
        let quantile = |freedom: usize| {
            let student = StudentsT::new(0.0, 1.0, freedom as f64).expect("the freedom is positive");
            -student.inverse_cdf(chance)
        };
        Self {
            quantiles: (1..=MEMORY).map(quantile).collect(),
            share_of_nights: SHARE_OF_NIGHTS.min(SHARE_OF_RESULTS * results as f64),
            rises: Vec::new(),
            falls: Vec::new(),
        }
    }

    pub fn student(&self, freedom: usize) -> f64 {
        self.quantiles[freedom.clamp(1, MEMORY) - 1]
    }

    pub fn stretch(&self) -> Stretch {
        let needed = |extremes: &[f64]| {
            let mut extremes = latest(extremes, 2 * MEMORY).to_vec();
            if extremes.len() < LEAST_NIGHTS_TO_STRETCH {
                return 1.0;
            }
            quantile(&mut extremes, 1.0 - self.share_of_nights).clamp(1.0, MOST_STRETCH)
        };
        Stretch { rise: needed(&self.rises), fall: needed(&self.falls) }
    }

    /// Takes a night's residuals over Student's bar.
    pub fn record(&mut self, excesses: &[f64]) {
        self.rises.extend(excesses.iter().copied().reduce(f64::max));
        self.falls.extend(excesses.iter().map(|excess| -excess).reduce(f64::max));
    }
}
