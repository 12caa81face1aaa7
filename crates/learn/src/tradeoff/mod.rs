//! Trades score against cost. The two are forecast apart, so their weight can be chosen at the pick.

mod budget;
mod frontier;
mod local_means;

pub use budget::CostCurve;
pub use frontier::{Bounded, Point, RoutedProblem, Sweep, best_mix};
pub use local_means::LocalMeans;
use whichalgo_core::stats::ranks::rank_by_key;

use crate::Eligible;

/// What is expected of each algorithm on one problem.
#[derive(Clone, Debug)]
pub struct Prospects {
    /// The scores, with the sign that makes higher better. An algorithm with NaN is never picked.
    pub gains: Vec<f64>,
    pub costs: Vec<f64>,
}

/// From this weight on, this algorithm is the best.
#[derive(Clone, Copy, Debug, PartialEq)]
pub(crate) struct Switch {
    pub weight: f64,
    pub algorithm: usize,
}

/// Whether two rising weights differ by rounding alone, so that no weight lies safely between them.
fn are_alike(lower: f64, higher: f64) -> bool {
    higher - lower <= 1e-9 * higher
}

impl Prospects {
    #[must_use]
    pub fn limited_to(mut self, eligible: &Eligible) -> Self {
        for (algorithm, gain) in self.gains.iter_mut().enumerate() {
            if !eligible.contains(algorithm) {
                *gain = f64::NAN;
            }
        }
        self
    }

    /// The highest gain less the weighted cost, and among equals the cheapest. An infinite weight takes the cheapest.
    pub fn best(&self, weight: f64) -> Option<usize> {
        self.known().reduce(
            |best, other| if self.loss(other, weight) < self.loss(best, weight) { other } else { best },
        )
    }

    /// By the same order, from 1. The unknown come last.
    pub fn ranks(&self, weight: f64) -> Vec<f64> {
        let key = |algorithm: usize| {
            self.loss(algorithm, weight).map(|part| if part.is_nan() { f64::INFINITY } else { part })
        };
        let count = self.gains.len();
        rank_by_key(count, (0..count).map(key).zip(0..).collect())
    }

    /// The best algorithm at each weight from 0 up, each cheaper than the one before.
    pub(crate) fn switches(&self) -> Vec<Switch> {
        let first = self.best(0.0).map(|algorithm| Switch { weight: 0.0, algorithm });
        std::iter::successors(first, |current| self.next_switch(*current)).collect()
    }

    fn next_switch(&self, current: Switch) -> Option<Switch> {
        let (gain, cost) = (self.gains[current.algorithm], self.costs[current.algorithm]);
        let cheaper = self.known().filter(|&other| self.costs[other] < cost);
        let switch = |algorithm: usize| {
            let break_even = (gain - self.gains[algorithm]) / (cost - self.costs[algorithm]);
            Switch { weight: break_even.max(current.weight).min(f64::MAX), algorithm }
        };
        cheaper.map(switch).min_by(|a, b| a.weight.total_cmp(&b.weight))
    }

    fn known(&self) -> impl Iterator<Item = usize> {
        (0..self.gains.len())
            .filter(|&algorithm| !self.gains[algorithm].is_nan() && !self.costs[algorithm].is_nan())
    }

    fn loss(&self, algorithm: usize, weight: f64) -> [f64; 2] {
        let (gain, cost) = (self.gains[algorithm], self.costs[algorithm]);
        if weight.is_infinite() && !gain.is_nan() { [cost, -gain] } else { [weight * cost - gain, cost] }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_switches_pass_over_what_is_never_best() {
        let prospects =
            Prospects { gains: vec![1.0, 0.75, 0.5, 0.25, f64::NAN], costs: vec![10.0, 2.0, 6.0, 1.0, 0.0] };
        let switches: Vec<(f64, usize)> =
            prospects.switches().iter().map(|own| (own.weight, own.algorithm)).collect();
        assert_eq!(switches, [(0.0, 0), (0.25 / 8.0, 1), (0.5, 3)]);
        assert_eq!(
            [0.0, 0.1, 0.5, f64::INFINITY].map(|weight| prospects.best(weight)),
            [0, 1, 3, 3].map(Some)
        );
        assert_eq!(prospects.ranks(0.1), [3.0, 1.0, 4.0, 2.0, 5.0]);
    }
}
