//! The earlier nights that ran on a machine most like tonight's.
//!
//! Machines differ in what they are good at, so the pattern of a night's results is the mark of its machine.

use super::MEMORY;
use super::robust::median;

pub(super) const MOST_SIMILAR: usize = 8;
/// This many benchmarks tell machines apart.
pub(super) const MOST_PROBES: usize = 96;
/// No benchmark counts for more than this many deviations, so that one which changed does not choose the nights.
const MOST_DISTANCE: f64 = 6.0;
/// The oldest night must be this share nearer than the newest to be taken first.
const AGE_PENALTY: f64 = 0.5;
/// The weight of a difference in speed beside one in pattern.
const SPEED_WEIGHT: f64 = 0.03;
/// A night that is this many times as far as the nearest is from another machine.
const NEAR: f64 = 1.6;
/// How far apart two nights of one machine are, in deviations.
const USUAL_DISTANCE: f64 = 1.13;

/// A benchmark that helps to tell machines apart.
pub(super) struct Probe<'a> {
    pub tonight: f64,
    pub earlier: &'a [f64],
    pub noise: f64,
}

pub(super) struct SimilarNights {
    pub nights: Vec<usize>,
    /// The usual speed of the machine on those nights.
    pub speed: f64,
}

struct Candidate {
    night: usize,
    distance: f64,
    with_age: f64,
}

impl SimilarNights {
    /// `speeds` has an entry for each earlier night. Without probes, the latest nights are taken.
    pub fn find(probes: &[Probe<'_>], speeds: &[f64]) -> Self {
        let mut candidates = Vec::new();
        for (age, night) in (0..speeds.len()).rev().take(MEMORY).enumerate() {
            let distance = distance(probes, night);
            let with_age = distance * (1.0 + AGE_PENALTY * age as f64 / MEMORY as f64);
            candidates.push(Candidate { night, distance, with_age });
        }
        candidates.sort_by(|a, b| a.with_age.total_cmp(&b.with_age));
        let farthest = candidates.first().map_or(0.0, |nearest| NEAR * nearest.distance.max(USUAL_DISTANCE));
        let near = candidates.iter().take(MOST_SIMILAR).filter(|candidate| candidate.distance <= farthest);
        let nights: Vec<usize> = near.map(|candidate| candidate.night).collect();
        let mut of_nights: Vec<f64> = nights.iter().map(|&night| speeds[night]).collect();
        Self { speed: if nights.is_empty() { 0.0 } else { median(&mut of_nights) }, nights }
    }
}

/// How unlike tonight an earlier night is. One that shares too few benchmarks is as far as any can be.
fn distance(probes: &[Probe<'_>], night: usize) -> f64 {
    let shared = || probes.iter().filter(|probe| !probe.earlier[night].is_nan());
    let difference = |probe: &Probe<'_>| probe.tonight - probe.earlier[night];
    let mut differences: Vec<f64> = shared().map(difference).collect();
    if 2 * differences.len() <= probes.len() {
        return MOST_DISTANCE;
    }
    let shift = median(&mut differences);
    let part = |probe: &Probe<'_>| {
        let in_deviations = |amount: f64| (amount.abs() / probe.noise).min(MOST_DISTANCE);
        in_deviations(difference(probe) - shift) + SPEED_WEIGHT * in_deviations(shift)
    };
    let distance = shared().map(part).sum::<f64>() / differences.len() as f64;
    // Among a few benchmarks, the nearest nights would be those whose noise happens to be tonight's.
    distance.max(USUAL_DISTANCE * (1.0 + 1.0 / (differences.len() as f64).sqrt()))
}
