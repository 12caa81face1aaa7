//! Plans trials by expected improvement (Jones, Schonlau and Welch 1998), starting from what the store expects.

use std::f64::consts::{PI, SQRT_2};

use whichalgo_core::stats::ranks::position_of_lowest;
use whichalgo_core::stats::summary::mean;

use super::history::standardised;
use super::{LEVEL_VARIANCE, NOISE_VARIANCE, OWN_VARIANCE, Point, Ranker, Surrogate};
use crate::TrainingSet;
use crate::next::{PLANNED_AHEAD, PlanQuery, PlannedTrial, TrialResult};

/// Only this many untried configurations, those that the store expects most of, take part in a plan.
const MOST_OPEN: usize = 4096;
/// Only this many trials inform it, the best first.
const MOST_OBSERVED: usize = 512;
/// The best trial is often far better than a normal distribution allows, so doubt counts this much more.
const EXPLORATION: f64 = 1.5;

/// A configuration that can be tried.
pub struct Arm {
    pub point: Point,
    /// NaN where no runtime is known.
    pub seconds: f64,
}

#[derive(Debug)]
pub struct Tuner {
    pub ranker: Ranker,
    points: Vec<Point>,
    seconds: Vec<f64>,
    /// Whether a plan may propose it. The result of any arm counts.
    is_offered: Vec<bool>,
    /// What one without a known runtime is charged: the mean of the stored ones.
    usual_seconds: f64,
    cost_sign: f64,
}

impl Tuner {
    pub fn new(surrogate: &Surrogate, arms: Vec<Arm>, usual_seconds: f64, cost_sign: f64) -> Self {
        let seconds = arms.iter().map(|arm| arm.seconds).collect();
        let points: Vec<Point> = arms.into_iter().map(|arm| arm.point).collect();
        let is_offered = vec![true; points.len()];
        Self { ranker: surrogate.ranker(&points), is_offered, points, seconds, usual_seconds, cost_sign }
    }

    /// Chooses among the algorithms of the training set.
    pub fn of_stored(surrogate: &Surrogate, training: &TrainingSet) -> Self {
        let seconds = training.runtimes.column_means();
        let arm = |(point, &seconds): (&Point, &f64)| Arm { point: point.clone(), seconds };
        let arms = training.points().iter().zip(&seconds).map(arm).collect();
        Self::new(surrogate, arms, mean(seconds), training.cost_sign())
    }

    /// Takes a flag for each arm.
    pub fn exclude(&mut self, is_excluded: impl Iterator<Item = bool>) {
        self.is_offered = is_excluded.map(|is_excluded| !is_excluded).collect();
    }

    pub fn knows_runtimes(&self) -> bool {
        !self.usual_seconds.is_nan()
    }

    /// About how much memory it takes.
    pub fn bytes(&self) -> usize {
        256 * self.points.len()
    }

    /// Up to `steps` trials, eligible and not yet made, whose expected seconds together fit in the budget.
    pub fn plan(&self, query: PlanQuery<'_>, steps: usize, budget_seconds: Option<f64>) -> Vec<PlannedTrial> {
        let PlanQuery { features, eligible, known } = query;
        let costs = self.ranker.costs(features);
        let price = |&seconds: &f64| if seconds.is_nan() { self.usual_seconds.max(0.0) } else { seconds };
        let prices: Vec<f64> = self.seconds.iter().map(price).collect();
        let mut left = budget_seconds.unwrap_or(f64::INFINITY);
        let is_possible = |arm: usize| self.is_offered[arm] && eligible.contains(arm) && prices[arm] <= left;
        let mut is_open: Vec<bool> = (0..prices.len()).map(is_possible).collect();
        known.iter().for_each(|trial| is_open[trial.algorithm] = false);

        // The trials that tell something come first among the members.
        let known: Vec<TrialResult> =
            known.iter().copied().filter(|trial| trial.value.is_some() || trial.failed).collect();
        let mut members: Vec<usize> = known.iter().map(|trial| trial.algorithm).collect();
        members.extend(shortlist(&costs, &is_open));
        let mut belief = Belief::new(members.iter().map(|&arm| (&self.points[arm], costs[arm])));
        belief.observe_all(&self.observed_costs(&known, &belief));

        let mut plan = Vec::new();
        while plan.len() < steps {
            let fair_price = left / (steps - plan.len()).min(PLANNED_AHEAD) as f64;
            let loss = |(member, &arm): (usize, &usize)| {
                let is_possible = is_open[arm] && prices[arm] <= left;
                let markup = (prices[arm] / fair_price).max(1.0);
                if is_possible { -belief.promise(member) / markup } else { f64::NAN }
            };
            let Some(member) = position_of_lowest(members.iter().enumerate().map(loss)) else { break };
            let arm = members[member];
            is_open[arm] = false;
            left -= prices[arm];
            // Supposing that it turns out as expected makes its near-copies unattractive.
            belief.observe(member, belief.means[member]);
            plan.push(PlannedTrial { algorithm: arm, expected_seconds: self.seconds[arm] });
        }
        plan
    }

    /// The trials' results on the surrogate's scale. A failed trial counts as worse than any other.
    ///
    /// The new problem's scale is unknown, so the results get the spread that was expected of them.
    fn observed_costs(&self, known: &[TrialResult], belief: &Belief<'_>) -> Vec<f64> {
        let results: Vec<f64> =
            known.iter().filter_map(|trial| Some(self.cost_sign * trial.value?)).collect();
        let succeeded: Vec<usize> = (0..known.len()).filter(|&at| known[at].value.is_some()).collect();
        let spread = belief.expected_spread(&succeeded);
        let scores = standardised(&results);
        let worst = scores.iter().fold(0.0, |worst: f64, score| worst.max(spread * score));
        let mut costs = vec![worst + 1.0; known.len()];
        for (at, score) in succeeded.into_iter().zip(scores) {
            costs[at] = spread * score;
        }
        costs
    }
}

/// The open arms of lowest cost, in their own order.
fn shortlist(costs: &[f64], is_open: &[bool]) -> Vec<usize> {
    let mut open: Vec<usize> = (0..costs.len()).filter(|&arm| is_open[arm]).collect();
    if open.len() > MOST_OPEN {
        open.select_nth_unstable_by(MOST_OPEN, |&a, &b| costs[a].total_cmp(&costs[b]).then(a.cmp(&b)));
        open.truncate(MOST_OPEN);
        open.sort_unstable();
    }
    open
}

/// The posterior over some configurations' costs on the new problem.
struct Belief<'a> {
    points: Vec<&'a Point>,
    means: Vec<f64>,
    variances: Vec<f64>,
    /// The columns of a Cholesky factor: one per observation, with a cell for each point.
    factor: Vec<Vec<f64>>,
    best: Option<f64>,
}

impl<'a> Belief<'a> {
    fn new(members: impl Iterator<Item = (&'a Point, f64)>) -> Self {
        let (points, means): (Vec<&Point>, Vec<f64>) = members.unzip();
        let variances = vec![OWN_VARIANCE * Point::VARIANCE + LEVEL_VARIANCE; points.len()];
        Self { points, means, variances, factor: Vec::new(), best: None }
    }

    /// The standard deviation among some members' results, before any is observed.
    fn expected_spread(&self, members: &[usize]) -> f64 {
        let pairs = members.iter().flat_map(|&first| members.iter().map(move |&second| (first, second)));
        let half_squared_difference = |(first, second): (usize, usize)| {
            let apart = self.means[first] - self.means[second];
            let unshared = Point::VARIANCE - self.points[first].covariance(self.points[second]);
            apart * apart / 2.0 + OWN_VARIANCE * unshared
        };
        mean(pairs.map(half_squared_difference)).max(0.0).sqrt()
    }

    /// `costs` are those of the first members.
    fn observe_all(&mut self, costs: &[f64]) {
        let mut order: Vec<usize> = (0..costs.len()).collect();
        order.sort_by(|&a, &b| costs[a].total_cmp(&costs[b]).then(self.points[a].id.cmp(&self.points[b].id)));
        order.into_iter().for_each(|member| self.observe(member, costs[member]));
    }

    fn observe(&mut self, member: usize, cost: f64) {
        self.best = Some(self.best.map_or(cost, |best| best.min(cost)));
        if self.factor.len() == MOST_OBSERVED {
            return;
        }
        let prior = |point: &&Point| OWN_VARIANCE * point.covariance(self.points[member]) + LEVEL_VARIANCE;
        let mut column: Vec<f64> = self.points.iter().map(prior).collect();
        for earlier in &self.factor {
            let shared = earlier[member];
            column.iter_mut().zip(earlier).for_each(|(cell, earlier)| *cell -= shared * earlier);
        }
        let deviation = (column[member] + NOISE_VARIANCE).sqrt();
        let surprise = (cost - self.means[member]) / deviation;
        for (other, cell) in column.iter_mut().enumerate() {
            *cell /= deviation;
            self.means[other] += *cell * surprise;
            self.variances[other] -= *cell * *cell;
        }
        self.factor.push(column);
    }

    /// The expected improvement on the best so far. Before any trial it is a positive number that falls with the cost.
    fn promise(&self, member: usize) -> f64 {
        let Some(best) = self.best else { return libm::exp(-self.means[member]) };
        let deviation = EXPLORATION * (self.variances[member] + NOISE_VARIANCE).sqrt();
        let z = (best - self.means[member]) / deviation;
        let chance = libm::erfc(-z / SQRT_2) / 2.0;
        let density = libm::exp(-z * z / 2.0) / (2.0 * PI).sqrt();
        deviation * (z * chance + density)
    }
}
