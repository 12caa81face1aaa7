//! Compares algorithms that ran on different problems.
//!
//! A plain mean favours whichever algorithm ran only on easy problems. So the single best is found head to head:
//! the first leader is the widely run algorithm that does best against each problem's own mean, and another takes
//! its place only by beating it on the problems that both ran. On a complete table this is the best mean.

use std::collections::BTreeMap;
use std::sync::{Arc, Mutex, PoisonError};

use whichalgo_core::stats::ranks::position_of_lowest;
use whichalgo_core::stats::summary::mean;

use super::{Totals, TrainingSet};
use crate::sparse::SparseRow;

/// A challenger that ran on only some of the leader's problems must win by this many standard errors.
const STANDARD_ERRORS: f64 = 2.0;
/// Head-to-head results may go round in a circle.
const MOST_LEADERS: usize = 8;
/// A lead below this share of the largest cost is a rounding error.
const NEGLIGIBLE: f64 = 1e-14;

/// The sums from which a sample's mean and variance follow. Rows can be taken out again.
#[derive(Clone, Copy, Default)]
struct Moments {
    count: f64,
    sum: f64,
    squares: f64,
}

impl Moments {
    fn add(&mut self, value: f64, weight: f64) {
        self.count += weight;
        self.sum += weight * value;
        self.squares += weight * value * value;
    }

    fn mean(&self) -> f64 {
        if self.count > 0.0 { self.sum / self.count } else { f64::NAN }
    }

    /// The standard error of the mean, as an estimate of the mean of `population` values that include these.
    fn standard_error(&self, population: f64) -> f64 {
        if self.count >= population {
            return 0.0;
        }
        if self.count < 2.0 {
            return f64::INFINITY;
        }
        let variance = (self.squares - self.sum * self.mean()).max(0.0) / (self.count - 1.0);
        (variance / self.count * (1.0 - self.count / population)).sqrt()
    }
}

/// What costs are measured from, on each problem.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
enum Reference {
    ProblemMean,
    Algorithm(usize),
}

/// The algorithms of a training set, compared on the problems that they share.
pub struct HeadToHead<'a> {
    training: &'a TrainingSet,
    /// Dividing a value by this gives a cost between -1 and 1.
    unit: f64,
    /// Over all rows, by algorithm. Leave-one-out asks for the same few again and again.
    differences: Mutex<BTreeMap<Reference, Arc<Vec<Moments>>>>,
}

impl<'a> HeadToHead<'a> {
    pub fn new(training: &'a TrainingSet) -> Self {
        let sizes = training.values.cells().iter().map(|value| value.abs());
        let unit = training.cost_sign() * sizes.fold(f64::MIN_POSITIVE, f64::max);
        Self { training, unit, differences: Mutex::default() }
    }

    /// The one algorithm to run on every problem. Nothing where no problem has two values.
    pub fn single_best(&self) -> Option<usize> {
        self.single_best_without(&[])
    }

    /// The same without some rows, at a cost that follows those rows and not the whole set.
    pub fn single_best_without(&self, held_out: &[usize]) -> Option<usize> {
        let against_mean = self.differences_without(Reference::ProblemMean, held_out);
        let most_problems = against_mean.iter().map(|moments| moments.count).fold(0.0, f64::max);
        let if_widely_run =
            |moments: &Moments| if 2.0 * moments.count >= most_problems { moments.mean() } else { f64::NAN };
        let mut leader = earliest_of_lowest(against_mean.iter().map(if_widely_run).collect())?;
        let mut earlier_leaders = Vec::new();
        while earlier_leaders.len() < MOST_LEADERS {
            earlier_leaders.push(leader);
            match self.strongest_challenger(leader, held_out) {
                Some(challenger) if !earlier_leaders.contains(&challenger) => leader = challenger,
                _ => break,
            }
        }
        Some(leader)
    }

    /// Each algorithm's mean value as if all had run on the same problems; NaN for one that was never compared.
    ///
    /// Where runs are missing, it is the single best's mean plus the algorithm's mean difference from it on
    /// shared problems.
    pub fn mean_values(&self) -> Vec<f64> {
        let totals = Totals::of(self.training, 0..self.training.problem_count());
        let plain_means = totals.mean_values();
        let Some(best) = totals.has_missing_runs().then(|| self.single_best()).flatten() else {
            return plain_means;
        };
        let against_best = self.differences(Reference::Algorithm(best));
        let against_mean = self.differences(Reference::ProblemMean);
        let adjusted = |algorithm: usize| {
            let mut difference = against_best[algorithm].mean();
            if difference.is_nan() {
                difference = against_mean[algorithm].mean() - against_mean[best].mean();
            }
            self.value(self.cost(plain_means[best]) + difference)
        };
        (0..plain_means.len()).map(adjusted).collect()
    }

    fn strongest_challenger(&self, leader: usize, held_out: &[usize]) -> Option<usize> {
        let differences = self.differences_without(Reference::Algorithm(leader), held_out);
        let leader_problems = differences[leader].count;
        let proven_difference = |moments: &Moments| {
            let bound = moments.mean() + STANDARD_ERRORS * moments.standard_error(leader_problems);
            if bound < -NEGLIGIBLE { bound } else { f64::NAN }
        };
        earliest_of_lowest(differences.iter().map(proven_difference).collect())
    }

    fn differences_without(&self, reference: Reference, held_out: &[usize]) -> Vec<Moments> {
        let mut moments = self.differences(reference).to_vec();
        for &row in held_out {
            self.add_row(&mut moments, self.training.values.row(row), reference, -1.0);
        }
        moments
    }

    /// Each algorithm's costs less the reference's, on the problems that have both.
    fn differences(&self, reference: Reference) -> Arc<Vec<Moments>> {
        let sum_all_rows = || {
            let mut moments = vec![Moments::default(); self.training.algorithm_count()];
            for values in self.training.values.rows() {
                self.add_row(&mut moments, values, reference, 1.0);
            }
            Arc::new(moments)
        };
        let mut known = self.differences.lock().unwrap_or_else(PoisonError::into_inner);
        known.entry(reference).or_insert_with(sum_all_rows).clone()
    }

    fn cost(&self, value: f64) -> f64 {
        self.training.slowdown_scale().map_or(value / self.unit, |scale| scale.cost(value))
    }

    fn value(&self, cost: f64) -> f64 {
        let linear = (cost * self.unit).clamp(f64::MIN, f64::MAX);
        self.training.slowdown_scale().map_or(linear, |scale| scale.value(cost))
    }

    fn add_row(
        &self,
        moments: &mut [Moments],
        values: SparseRow<'_, f64>,
        reference: Reference,
        weight: f64,
    ) {
        let costs = values.known().map(|(algorithm, value)| (algorithm, self.cost(value)));
        let reference_cost = match reference {
            Reference::ProblemMean => mean(costs.clone().map(|(_, cost)| cost)),
            Reference::Algorithm(algorithm) => self.cost(values[algorithm]),
        };
        let is_compared = costs.clone().nth(1).is_some();
        if is_compared && !reference_cost.is_nan() {
            for (algorithm, cost) in costs {
                moments[algorithm].add(cost - reference_cost, weight);
            }
        }
    }
}

/// Differences lie near 0, where rounding to significant digits would not make equal ones tie.
fn earliest_of_lowest(differences: Vec<f64>) -> Option<usize> {
    let lowest = differences[position_of_lowest(differences.iter().copied())?];
    differences.iter().position(|&difference| difference <= lowest + NEGLIGIBLE)
}
