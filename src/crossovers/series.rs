//! The measurements of one series, size by size.

use std::collections::BTreeMap;

use whichalgo_core::stats::summary::{Mean, mean, quantile, sorted_known};

use super::read::{Measurement, Problem};
use crate::targets::Goal;

/// How far a failure is behind the problem's worst success: a factor of ten.
const FAILURE_COST: f64 = std::f64::consts::LN_10;

/// Makes costs of values. Lower is better, and a difference of 0.01 is about 1%.
#[derive(Clone, Copy)]
pub(super) struct CostScale {
    sign: f64,
    /// What values are divided by, where some are not positive and so have no logarithm.
    unit: Option<f64>,
}

impl CostScale {
    fn new(problems: &[&Problem], goal: &Goal) -> Self {
        let values = || problems.iter().flat_map(|problem| &problem.measurements).map(|own| own.value);
        let sizes = sorted_known(values().map(f64::abs).filter(|&size| size > 0.0));
        let unit = if sizes.is_empty() { 1.0 } else { quantile(&sizes, 0.5) };
        Self { sign: goal.cost_sign(), unit: values().any(|value| value <= 0.0).then_some(unit) }
    }

    pub fn cost(self, own: Measurement, problem: &Problem) -> f64 {
        if !own.value.is_nan() {
            return self.of_value(own.value);
        }
        let costs = problem.measurements.iter().map(|other| self.of_value(other.value));
        costs.filter(|cost| !cost.is_nan()).reduce(f64::max).unwrap_or(0.0) + FAILURE_COST
    }

    /// The variance of a measurement's cost; NaN without repeated runs.
    pub fn variance(self, own: Measurement) -> f64 {
        let error = own.error / self.unit.unwrap_or(own.value);
        error * error
    }

    fn of_value(self, value: f64) -> f64 {
        self.sign * self.unit.map_or_else(|| libm::log(value), |unit| value / unit)
    }

    /// The geometric mean, or the plain one where there are no logarithms. NaN is skipped.
    fn typical(self, values: Vec<f64>) -> f64 {
        let is_plain = self.unit.is_some() || values.len() == 1;
        if is_plain { mean(values) } else { libm::exp(mean(values.into_iter().map(libm::log))) }
    }
}

pub(super) struct Series<'a> {
    /// Lowest first.
    pub sizes: Vec<f64>,
    /// By size.
    pub problems: Vec<Vec<&'a Problem>>,
    pub scale: CostScale,
}

impl<'a> Series<'a> {
    /// `members` are positions among the `problems` and their `sizes`, in the order of the sizes.
    pub fn new(members: &[usize], problems: &'a [Problem], sizes: &[f64], goal: &Goal) -> Self {
        let by_size = members.chunk_by(|&a, &b| sizes[a] == sizes[b]);
        let problems_of = |members: &[usize]| Vec::from_iter(members.iter().map(|&member| &problems[member]));
        Self {
            sizes: by_size.clone().map(|members| sizes[members[0]]).collect(),
            problems: by_size.map(problems_of).collect(),
            scale: CostScale::new(&problems_of(members), goal),
        }
    }

    pub fn compares_any(&self) -> bool {
        self.problems.iter().flatten().any(|problem| problem.measurements.len() > 1)
    }

    /// How far a size lies on the way from one to another. The way is logarithmic if it starts above zero.
    pub fn share_between(&self, from: usize, at: usize, to: usize) -> f64 {
        let sizes = [from, at, to].map(|at| self.sizes[at]);
        let [from, at, to] = if sizes[0] > 0.0 { sizes.map(libm::log) } else { sizes };
        (at - from) / (to - from)
    }

    /// The size that lies a `share` of that way.
    pub fn size_between(&self, from: usize, to: usize, share: f64) -> f64 {
        let blend = |[from, to]: [f64; 2]| (1.0 - share) * from + share * to;
        let ends = [self.sizes[from], self.sizes[to]];
        if ends[0] > 0.0 { libm::exp(blend(ends.map(libm::log))) } else { blend(ends) }
    }

    pub fn has_run(&self, algorithm: usize, at: usize) -> bool {
        self.problems[at].iter().any(|problem| problem.measurement(algorithm).is_some())
    }

    /// An algorithm's value at a size; NaN where it has no successful run.
    pub fn value(&self, algorithm: usize, at: usize) -> f64 {
        let measurements = self.problems[at].iter().filter_map(|problem| problem.measurement(algorithm));
        self.scale.typical(measurements.map(|own| own.value).collect())
    }

    /// The algorithms that ran at a size, best first. Each is judged against its problems' mean costs.
    pub fn order_at(&self, at: usize) -> Vec<usize> {
        let mut excesses = BTreeMap::<usize, Mean>::new();
        for problem in &self.problems[at] {
            let costs = problem.measurements.iter().map(|&own| self.scale.cost(own, problem));
            let level = mean(costs.clone());
            for (own, cost) in problem.measurements.iter().zip(costs) {
                excesses.entry(own.algorithm).or_default().add(cost - level);
            }
        }
        let mut order = Vec::from_iter(excesses.keys().copied());
        order.sort_by(|a, b| excesses[a].get().total_cmp(&excesses[b].get()));
        order
    }
}
