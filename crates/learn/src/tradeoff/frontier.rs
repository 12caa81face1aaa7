//! What picks on held-out problems gained and cost, as the weight of the cost rises.

use rand::RngExt;
use whichalgo_core::random::seeded;
use whichalgo_core::stats::summary::{mean, quantile, sorted_known};

use super::{Prospects, Switch, are_alike};

/// Weights are spread this finely over the switches, and as finely over the cost.
const WEIGHTS: usize = 50;
const BUDGETS: usize = 50;
/// Groups are pooled into so many blocks, which are resampled.
const MOST_BLOCKS: usize = 200;
const RESAMPLES: u64 = 1000;

/// A cost, and a score with the sign that makes higher better.
#[derive(Clone, Copy, Debug, Default, PartialEq)]
pub struct Point {
    pub cost: f64,
    pub gain: f64,
}

impl Point {
    fn add(&mut self, other: Self) {
        self.cost += other.cost;
        self.gain += other.gain;
    }
}

/// A held-out problem, with what each algorithm was expected to do on it and what it did.
pub struct RoutedProblem {
    pub group: u32,
    pub expected: Prospects,
    pub actual: Vec<Point>,
}

/// A figure with its 95% interval.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Bounded {
    pub value: f64,
    pub low: f64,
    pub high: f64,
}

pub struct Sweep {
    /// Rising from 0.
    pub weights: Vec<f64>,
    /// The means at each of them.
    pub routed: Vec<Point>,
    /// The means of each algorithm.
    pub algorithms: Vec<Point>,
    /// The algorithm of the highest mean gain.
    pub best: usize,
    /// The share of its cost that routing saves at its gain; 0 where routing does not reach that.
    pub saving: Bounded,
    /// The mean gain over budgets from the cheapest algorithm's cost to the best one's.
    pub mean_gain: f64,
    /// By how much that exceeds the same for the best mix of algorithms.
    pub lead: Bounded,
}

/// Sums over some problems.
#[derive(Clone)]
struct Sums {
    problems: usize,
    routed: Vec<Point>,
    algorithms: Vec<Point>,
}

impl Sweep {
    /// There is at least one problem, and each has an algorithm of which something is expected.
    pub fn new(problems: &[RoutedProblem], seed: u64) -> Self {
        let switches: Vec<Vec<Switch>> = problems.iter().map(|problem| problem.expected.switches()).collect();
        let weights = spread_weights(problems, &switches);
        let blocks = blocks(problems, &switches, &weights);
        let whole = Sums::of(blocks.iter()).means();
        let best = *best_mix(&whole.algorithms).last().expect("there is an algorithm");

        let resample = |number: u64| {
            let mut random = seeded(seed, number);
            Sums::of((0..blocks.len()).map(|_| &blocks[random.random_range(0..blocks.len() as u32) as usize]))
                .means()
        };
        let resamples: Vec<Sums> = (0..RESAMPLES).map(resample).collect();
        let bounded = |figure: fn(&Sums, usize) -> f64| {
            let value = figure(&whole, best);
            let sorted = sorted_known(resamples.iter().map(|sums| figure(sums, best)).chain([value]));
            Bounded {
                value,
                low: quantile(&sorted, 0.025).min(value),
                high: quantile(&sorted, 0.975).max(value),
            }
        };
        let (saving, lead) = (bounded(Sums::saving), bounded(Sums::lead));
        let mean_gain = whole.mean_gain(&by_cost(&whole.routed), best);
        Self { weights, routed: whole.routed, algorithms: whole.algorithms, best, saving, mean_gain, lead }
    }
}

/// The algorithms that a random mix should draw from, cheapest first: the upper hull of their points.
pub fn best_mix(algorithms: &[Point]) -> Vec<usize> {
    let (gains, costs) = algorithms.iter().map(|point| (point.gain, point.cost)).unzip();
    Prospects { gains, costs }.switches().iter().rev().map(|switch| switch.algorithm).collect()
}

fn spread_weights(problems: &[RoutedProblem], switches: &[Vec<Switch>]) -> Vec<f64> {
    let mut savings: Vec<(f64, f64)> = Vec::new();
    for (problem, switches) in problems.iter().zip(switches) {
        let cost = |switch: Switch| problem.expected.costs[switch.algorithm];
        savings.extend(switches.windows(2).map(|pair| (pair[1].weight, cost(pair[0]) - cost(pair[1]))));
    }
    savings.sort_by(|(a, _), (b, _)| a.total_cmp(b));
    let total: f64 = savings.iter().map(|(_, saving)| saving).sum();
    let mut weights = vec![0.0];
    let (mut saved, mut switched) = (0.0, 0);
    let mut at_once = savings.chunk_by(|&(a, _), &(b, _)| are_alike(a, b)).peekable();
    while let Some(alike) = at_once.next() {
        saved += alike.iter().map(|(_, saving)| saving).sum::<f64>();
        switched += alike.len();
        let next = at_once.peek().map(|next| next[0].0);
        if next.is_none() || saved * WEIGHTS as f64 >= total || switched * WEIGHTS >= savings.len() {
            let (own, _) = alike[0];
            weights.push(own.midpoint(next.unwrap_or(2.0 * own)));
            (saved, switched) = (0.0, 0);
        }
    }
    weights
}

fn blocks(problems: &[RoutedProblem], switches: &[Vec<Switch>], weights: &[f64]) -> Vec<Sums> {
    let mut blocks = vec![Sums::none(weights.len(), problems[0].actual.len()); MOST_BLOCKS];
    for (problem, switches) in problems.iter().zip(switches) {
        let block = &mut blocks[problem.group as usize % MOST_BLOCKS];
        block.problems += 1;
        for (sum, &weight) in block.routed.iter_mut().zip(weights) {
            let pick = switches[switches.partition_point(|switch| switch.weight <= weight) - 1];
            sum.add(problem.actual[pick.algorithm]);
        }
        block.algorithms.iter_mut().zip(&problem.actual).for_each(|(sum, &own)| sum.add(own));
    }
    blocks.retain(|block| block.problems > 0);
    blocks
}

impl Sums {
    fn none(weights: usize, algorithms: usize) -> Self {
        Self {
            problems: 0,
            routed: vec![Point::default(); weights],
            algorithms: vec![Point::default(); algorithms],
        }
    }

    fn of<'a>(mut parts: impl Iterator<Item = &'a Self>) -> Self {
        let mut whole = parts.next().expect("there is a problem").clone();
        for part in parts {
            whole.problems += part.problems;
            whole.routed.iter_mut().zip(&part.routed).for_each(|(sum, &own)| sum.add(own));
            whole.algorithms.iter_mut().zip(&part.algorithms).for_each(|(sum, &own)| sum.add(own));
        }
        whole
    }

    fn means(mut self) -> Self {
        let count = self.problems as f64;
        for point in self.routed.iter_mut().chain(&mut self.algorithms) {
            *point = Point { cost: point.cost / count, gain: point.gain / count };
        }
        self
    }

    fn saving(&self, best: usize) -> f64 {
        let goal = self.algorithms[best];
        let curve = by_cost(&self.routed);
        let Some(reached) = curve.iter().position(|point| point.gain >= goal.gain) else { return 0.0 };
        let (before, after) = (curve[reached.saturating_sub(1)], curve[reached]);
        let fraction = if reached == 0 { 0.0 } else { (after.gain - goal.gain) / (after.gain - before.gain) };
        let cost = after.cost - fraction * (after.cost - before.cost);
        if goal.cost > 0.0 { (1.0 - cost / goal.cost).max(0.0) } else { 0.0 }
    }

    fn lead(&self, best: usize) -> f64 {
        let mix: Vec<Point> =
            best_mix(&self.algorithms).into_iter().map(|own| self.algorithms[own]).collect();
        self.mean_gain(&by_cost(&self.routed), best) - self.mean_gain(&mix, best)
    }

    fn mean_gain(&self, curve: &[Point], best: usize) -> f64 {
        let cheapest = self.algorithms.iter().map(|point| point.cost).fold(f64::NAN, f64::min);
        let step = (self.algorithms[best].cost - cheapest) / (BUDGETS - 1) as f64;
        mean((0..BUDGETS).map(|budget| gain_at(curve, cheapest + step * budget as f64)))
    }
}

fn by_cost(points: &[Point]) -> Vec<Point> {
    let mut curve = points.to_vec();
    curve.sort_by(|a, b| a.cost.total_cmp(&b.cost));
    curve
}

/// On the line through points in the order of their costs, which is level beyond its ends.
fn gain_at(curve: &[Point], cost: f64) -> f64 {
    let next = curve.partition_point(|point| point.cost <= cost);
    match (curve[..next].last(), curve.get(next)) {
        (Some(before), Some(after)) => {
            before.gain + (cost - before.cost) / (after.cost - before.cost) * (after.gain - before.gain)
        }
        (before, after) => before.or(after).map_or(f64::NAN, |end| end.gain),
    }
}
