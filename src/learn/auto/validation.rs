//! Judges and blends predictions for training problems whose whole group was held out.

use std::collections::BTreeMap;

use super::evidence::Marks;
use crate::learn::TrainingSet;
use crate::learn::forest::sample;
use crate::random::seeded;
use crate::stats::summary::standard_deviation;

/// With fewer groups than this, holding one out leaves too little to learn from.
pub(super) const FEWEST_GROUPS: usize = 5;
/// How firmly a blend is held to its starting weights, relative to the learners' mean squared error.
const STIFFNESS: f64 = 0.1;

/// The groups that validation holds out, for the rows of one committee.
pub(super) struct Split {
    /// Numbered from 0 without gaps.
    pub groups: Vec<u32>,
    pub group_count: usize,
    /// The problems came in too few groups, so each is held out alone.
    pub ignores_groups: bool,
    seed: u64,
}

impl Split {
    pub fn new(training: &TrainingSet, problems: &[usize], seed: u64) -> Self {
        let mut numbers = BTreeMap::new();
        let number = |group| {
            let next = numbers.len() as u32;
            *numbers.entry(group).or_insert(next)
        };
        let groups: Vec<u32> = source_groups(training, problems).into_iter().map(number).collect();
        if numbers.len() >= FEWEST_GROUPS.min(problems.len()) {
            return Self { groups, group_count: numbers.len(), ignores_groups: false, seed };
        }
        let groups = (0..problems.len() as u32).collect();
        Self { groups, group_count: problems.len(), ignores_groups: true, seed }
    }

    /// At most `count` rows, in order.
    pub fn sample(&self, count: usize) -> Vec<usize> {
        sample((0..self.groups.len()).collect(), count, &mut seeded(self.seed, u64::MAX))
    }
}

/// A service meets the same instance again and again, each time as a new problem with one run. Such twins
/// join one group, or validation would reward a learner for looking them up. Where the features take only a
/// few values, equal ones are a kind of problem rather than an instance, and the groups stay as they are.
fn source_groups(training: &TrainingSet, problems: &[usize]) -> Vec<u32> {
    const FEWEST_INSTANCES: usize = 50;
    let is_lone = |problem: usize| !training.is_ranked(problem);
    let mut groups: Vec<u32> = problems.iter().map(|&problem| training.groups[problem]).collect();
    if !problems.iter().any(|&problem| is_lone(problem)) {
        return groups;
    }
    let bits = |row: usize| training.features.row(problems[row]).iter().map(|value| value.to_bits());
    let mut rows: Vec<usize> = (0..problems.len()).collect();
    rows.sort_by(|&a, &b| bits(a).cmp(bits(b)));
    let instances: Vec<&[usize]> = rows.chunk_by(|&a, &b| bits(a).eq(bits(b))).collect();
    if instances.len() >= FEWEST_INSTANCES {
        for twins in instances {
            let host = groups[*twins.iter().find(|&&row| !is_lone(problems[row])).unwrap_or(&twins[0])];
            twins.iter().filter(|&&row| is_lone(problems[row])).for_each(|&row| groups[row] = host);
        }
    }
    groups
}

/// The known cells of the problems that validation looks at, one after another.
pub(super) struct Exam {
    pub groups: Vec<u32>,
    pub truths: Vec<Marks>,
}

/// How a challenger's predictions fare against an incumbent's.
pub(super) struct Verdict {
    /// How far to move from the incumbent to the challenger for the least squared error.
    pub step: f64,
    /// The step's standard error, taking each group as one observation.
    pub error: f64,
}

impl Exam {
    /// `(cell, truth)` where this mark is known.
    fn known(&self, mark: usize) -> impl Iterator<Item = (usize, f32)> {
        self.truths.iter().map(move |truth| truth[mark]).enumerate().filter(|(_, truth)| !truth.is_nan())
    }

    /// Weights that are not negative, sum to 1 and give a low squared error, staying near `start`.
    pub fn blend(&self, answers: &[Vec<Marks>], mark: usize, start: &[f64]) -> Vec<f64> {
        let count = answers.len();
        let mut products = vec![vec![0.0; count]; count];
        for (cell, truth) in self.known(mark) {
            let error = |learner: usize| f64::from(answers[learner][cell][mark] - truth);
            for (first, products) in products.iter_mut().enumerate() {
                products
                    .iter_mut()
                    .enumerate()
                    .for_each(|(second, sum)| *sum += error(first) * error(second));
            }
        }
        let least = (0..count).map(|learner| products[learner][learner]).fold(f64::INFINITY, f64::min);
        let stiffness = (STIFFNESS * least).max(1e-12);
        let mut weights = start.to_vec();
        let pairs = (0..count).flat_map(|to| (0..to).map(move |from| (from, to)));
        // Each move hands weight from one learner to another, by the amount that is best for that pair.
        for (from, to) in pairs.cycle().take(200 * count) {
            let slope = |learner: usize| {
                let error: f64 =
                    products[learner].iter().zip(&weights).map(|(sum, weight)| sum * weight).sum();
                error + stiffness * (weights[learner] - start[learner])
            };
            let curvature =
                products[from][from] + products[to][to] - 2.0 * products[from][to] + 2.0 * stiffness;
            let moved = ((slope(from) - slope(to)) / curvature).max(-weights[to]).min(weights[from]);
            weights[from] -= moved;
            weights[to] += moved;
        }
        weights
    }

    pub fn judge(&self, challenger: &[Marks], incumbent: &[Marks], mark: usize) -> Verdict {
        let mut agreements = BTreeMap::<u32, f64>::new();
        let mut squares = 0.0;
        for (cell, truth) in self.known(mark) {
            let claim = f64::from(challenger[cell][mark] - incumbent[cell][mark]);
            *agreements.entry(self.groups[cell]).or_default() +=
                claim * f64::from(truth - incumbent[cell][mark]);
            squares += claim * claim;
        }
        let total: f64 = agreements.values().sum();
        let by_group: Vec<f64> = agreements.into_values().collect();
        let noise = standard_deviation(&by_group) * (by_group.len() as f64).sqrt();
        if squares > 0.0 && noise >= 0.0 {
            Verdict { step: total / squares, error: noise / squares }
        } else {
            Verdict { step: 0.0, error: 0.0 }
        }
    }
}

/// The weighted sum of the learners' answers, with each mark's own weights.
pub(super) fn blended(answers: &[Vec<Marks>], weights: &[Marks]) -> Vec<Marks> {
    let mut sums = vec![[0.0; 3]; answers.first().map_or(0, Vec::len)];
    for (answer, weights) in answers.iter().zip(weights) {
        for (sum, marks) in sums.iter_mut().zip(answer) {
            *sum = std::array::from_fn(|mark| sum[mark] + weights[mark] * marks[mark]);
        }
    }
    sums
}
