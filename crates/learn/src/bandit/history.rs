//! The evidence that a bandit holds.

use super::change::Change;
use super::set::AlgorithmSet;

/// The most observations that a refit reads.
pub const MOST_OBSERVATIONS: usize = 20_000;
/// What is left of an observation's weight after its algorithm has changed.
const FADED: f32 = 0.1;
/// A clock may read 0 for a quick run, which has no logarithm.
const SHORTEST_SECONDS: f64 = 1e-9;

/// How costs compare.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Scale {
    /// By their ratio, as times do.
    Ratio,
    /// By their difference.
    Difference,
}

impl Scale {
    /// A cost on the scale on which effects add up.
    pub(super) fn level(self, cost: f64) -> f64 {
        match self {
            Self::Ratio => libm::log(cost.max(SHORTEST_SECONDS)),
            Self::Difference => cost,
        }
    }

    pub(super) fn cost(self, level: f64) -> f64 {
        match self {
            Self::Ratio => libm::exp(level),
            Self::Difference => level,
        }
    }
}

/// Where an observation was made. Each machine has a speed of its own.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord)]
pub struct Origin(pub u16);

impl Origin {
    pub const HERE: Self = Self(0);
}

/// One algorithm's outcome on one request.
#[derive(Clone, Debug)]
pub struct Observation {
    /// NaN is missing.
    pub features: Box<[f64]>,
    pub offered: AlgorithmSet,
    pub algorithm: usize,
    /// Lower is better. Nothing for a failure.
    pub cost: Option<f64>,
    /// 1 for fresh evidence from this machine.
    pub weight: f32,
    pub origin: Origin,
}

/// Oldest first.
pub(super) struct History(Vec<Observation>);

impl History {
    pub fn new(observations: Vec<Observation>) -> Self {
        Self(observations)
    }

    pub fn len(&self) -> usize {
        self.0.len()
    }

    pub fn observations(&self) -> &[Observation] {
        &self.0
    }

    pub fn push(&mut self, observation: Observation) {
        self.0.push(observation);
    }

    /// Drops the oldest observations of the algorithms that have most, since those of the others were dear to get.
    pub fn trim(&mut self, algorithms: usize) {
        if self.0.len() <= MOST_OBSERVATIONS {
            return;
        }
        let mut counts = vec![0_usize; algorithms];
        self.0.iter().for_each(|observation| counts[observation.algorithm] += 1);
        let kept_under = |cap: usize| counts.iter().map(|&count| count.min(cap)).sum::<usize>();
        let caps: Vec<usize> = (1..=MOST_OBSERVATIONS).collect();
        let cap = caps.partition_point(|&cap| kept_under(cap) <= MOST_OBSERVATIONS);
        self.0.retain(|observation| {
            let from_here_on = &mut counts[observation.algorithm];
            *from_here_on -= 1;
            *from_here_on < cap
        });
    }

    /// Moves an algorithm's costs from before a change to its new level, and makes them count for little.
    ///
    /// They still say how cost varies with the input, which the few new ones cannot.
    pub fn fade(&mut self, algorithm: usize, change: &Change, scale: Scale) {
        let newest_first = self.0.iter_mut().rev().filter(|old| old.algorithm == algorithm);
        let before: Vec<&mut Observation> = newest_first.skip(change.observations).collect();
        let weight: f32 = before.iter().map(|old| old.weight).sum();
        // Successes cannot be moved to failures, so the new observations must outweigh them.
        let kept =
            if change.shift.is_some() { FADED } else { (change.observations as f32 / weight).min(FADED) };
        for old in before {
            if let Some(shift) = change.shift {
                old.cost = old.cost.map(|cost| scale.cost(scale.level(cost) + shift));
            }
            old.weight *= kept;
        }
    }
}
