//! Boosted trees that tell an algorithm's effect from its input's.
//!
//! A level is the sum of a linear trend, of what the input adds for all algorithms, and of the algorithm's own effect
//! there. Trees for the last two are boosted in turn. A tree of effects passes each algorithm's estimate down, and
//! moves it as far as the evidence in each node allows. No tree is kept: the requests are among the rows.

use whichalgo_core::random::Random;

use super::Setup;
use super::effort::{Effort, Search};
use super::estimates::Cells;
use super::history::{Observation, Origin};
use super::slopes::Slopes;
use super::space::{Points, TREND, weighted_mean};
use super::split::{Split, shuffled, thinned};

/// How one kind of tree is grown.
struct Growth {
    depth: usize,
    /// Of a node that is split.
    fewest_rows: usize,
    /// A node's mean is drawn towards its parent's as by so many observations.
    shrinkage: f32,
}

const BASES: Growth = Growth { depth: 12, fewest_rows: 30, shrinkage: 4.0 };
const BASE_SEARCH: Search = Search { tries: 3, sample: 128 };
const EFFECTS: Growth = Growth { depth: 8, fewest_rows: 30, shrinkage: 6.0 };
const ROOT_SHRINKAGE: f32 = 0.5;
/// The drift is these shares of the noise and of the spread of the effects.
const DRIFT_OF_NOISE: f32 = 0.25;
const DRIFT_OF_SPREAD: f32 = 0.03;
/// The variance of the level of an algorithm that never ran.
const PRIOR_VARIANCE: f32 = 1.0;
/// The variance of the noise that is assumed until the residuals say otherwise.
const PRIOR_NOISE: f32 = 0.1;
/// A residual pulls no harder than this, since a run may have been interrupted.
const CLIP: f32 = 4.0;

#[derive(Clone, Copy, Default)]
struct Sum {
    residual: f32,
    weight: f32,
}

impl Sum {
    fn add(&mut self, other: Self) {
        self.residual += other.residual;
        self.weight += other.weight;
    }

    fn less(self, part: Self) -> Self {
        Self { residual: self.residual - part.residual, weight: self.weight - part.weight }
    }

    /// The mean, drawn towards 0 as by so many observations.
    fn step(self, shrinkage: f32) -> f32 {
        self.residual / (self.weight + shrinkage)
    }

    fn gain(self, shrinkage: f32) -> f32 {
        self.residual * self.step(shrinkage)
    }
}

/// What a node believes of one algorithm.
#[derive(Clone, Copy)]
struct Belief {
    effect: f32,
    variance: f32,
}

/// A row as the search for a split reads it.
struct Sample {
    row: u32,
    algorithm: u32,
    sum: Sum,
}

pub(super) struct Booster<'a> {
    points: &'a Points,
    cells: &'a Cells,
    algorithm_count: usize,
    effort: Effort,
    /// These three by row.
    algorithms: Vec<u32>,
    residuals: Vec<f32>,
    weights: Vec<f32>,
    /// These two by cell.
    pub effects: Vec<f32>,
    pub variances: Vec<f32>,
    pub noise: f32,
    /// By how much an effect may differ from its parent node's, as a variance.
    pub drift: f32,
    /// By depth, then by algorithm.
    beliefs: Vec<Belief>,
    /// The rest is room for the search of a split.
    samples: Vec<Sample>,
    sums: Vec<Sum>,
    passed: Vec<Sum>,
    present: Vec<usize>,
}

impl<'a> Booster<'a> {
    pub fn new(
        setup: &Setup,
        observations: &[Observation],
        points: &'a Points,
        cells: &'a Cells,
        targets: Vec<f32>,
        weights: Vec<f32>,
        effort: Effort,
    ) -> Self {
        Self {
            points,
            cells,
            algorithm_count: setup.algorithms,
            effort,
            algorithms: observations.iter().map(|observation| observation.algorithm as u32).collect(),
            residuals: targets,
            weights,
            effects: vec![0.0; cells.all.len()],
            variances: vec![0.0; cells.all.len()],
            noise: PRIOR_NOISE,
            drift: 0.0,
            beliefs: vec![
                Belief { effect: 0.0, variance: PRIOR_VARIANCE };
                (EFFECTS.depth + 2) * setup.algorithms
            ],
            samples: Vec::new(),
            sums: vec![Sum::default(); setup.algorithms],
            passed: vec![Sum::default(); setup.algorithms],
            present: Vec::new(),
        }
    }

    /// Gives the bases.
    pub fn fit_costs(&mut self, observations: &[Observation], random: &mut Random) -> Vec<f32> {
        let mut bases = self.points.columns[TREND].clone();
        self.residuals.iter_mut().zip(&bases).for_each(|(residual, trend)| *residual -= trend);
        let mut rows = shuffled(0..bases.len(), random);
        if self.effort.slopes {
            self.remove_speeds(observations, &mut bases);
            self.fit_slopes();
        }
        let rounds = self.effort.rounds;
        for round in 0..rounds {
            self.remove_speeds(observations, &mut bases);
            self.grow_effects(&mut rows, 0, random);
            self.grow_bases(&mut rows, 0, &mut bases, random);
            // Later residuals are smaller than a new observation's would be.
            if round < rounds / 2 {
                self.measure_noise();
            }
            if round + 1 == rounds / 2 {
                self.variances.fill(0.0);
                self.drift = DRIFT_OF_NOISE * self.noise + DRIFT_OF_SPREAD * self.spread_of_effects();
            }
        }
        let trees = (rounds - rounds / 2) as f32;
        self.variances.iter_mut().for_each(|variance| *variance /= trees);
        bases
    }

    /// Fits effects alone, so that an algorithm's failures say nothing of the others.
    pub fn fit_rates(&mut self, noise: f32, drift: f32, random: &mut Random) {
        self.noise = noise;
        self.drift = drift;
        let mut rows = shuffled(0..self.residuals.len(), random);
        let rounds = self.effort.rounds;
        (0..rounds).for_each(|_| self.grow_effects(&mut rows, 0, random));
        self.variances.iter_mut().for_each(|variance| *variance /= rounds as f32);
    }

    fn fit_slopes(&mut self) {
        let slopes =
            Slopes::fit(self.points, self.algorithm_count, &self.algorithms, &self.residuals, &self.weights);
        for (row, residual) in self.residuals.iter_mut().enumerate() {
            *residual -= slopes.effect(row, self.algorithms[row] as usize);
            for at in self.cells.span(row) {
                self.effects[at] += slopes.effect(row, self.cells.all[at].algorithm);
            }
        }
    }

    /// The variance among the algorithms on one request. Where they differ much, so may one from place to place.
    fn spread_of_effects(&self) -> f32 {
        let spans = (0..self.residuals.len()).map(|row| self.cells.span(row)).filter(|span| span.len() > 1);
        let (mut squares, mut freedom) = (0.0, 0);
        for effects in spans.map(|span| &self.effects[span]) {
            let mean = effects.iter().sum::<f32>() / effects.len() as f32;
            squares += effects.iter().map(|effect| (effect - mean).powi(2)).sum::<f32>();
            freedom += effects.len() - 1;
        }
        squares / freedom.max(1) as f32
    }

    fn measure_noise(&mut self) {
        const PRIOR_WEIGHT: f32 = 4.0;
        const LEAST: f32 = 1e-4;
        let squares: Vec<f32> =
            self.residuals.iter().map(|residual| (residual * residual).min(1.0)).collect();
        let total: f32 = self.weights.iter().sum();
        let sum = weighted_mean(&squares, &self.weights) * total;
        self.noise = ((sum + PRIOR_WEIGHT * PRIOR_NOISE) / (total + PRIOR_WEIGHT)).max(LEAST);
    }

    /// Takes each machine's mean out of its residuals. That of this machine goes into the bases.
    fn remove_speeds(&mut self, observations: &[Observation], bases: &mut [f32]) {
        let origin = |row: usize| usize::from(observations[row].origin.0);
        let mut sums = vec![Sum::default(); (0..bases.len()).map(origin).max().unwrap_or(0) + 1];
        for (row, (residual, &weight)) in self.residuals.iter().zip(&self.weights).enumerate() {
            sums[origin(row)].add(Sum { residual: weight * residual, weight });
        }
        let speeds: Vec<f32> = sums.iter().map(|sum| sum.step(1e-3)).collect();
        for (row, base) in bases.iter_mut().enumerate() {
            self.residuals[row] -= speeds[origin(row)];
            *base += speeds[usize::from(Origin::HERE.0)];
        }
    }

    fn sum(&self, row: u32) -> Sum {
        let weight = self.weights[row as usize];
        Sum { residual: weight * self.residuals[row as usize].clamp(-CLIP, CLIP), weight }
    }

    fn grow_bases(&mut self, rows: &mut [u32], depth: usize, bases: &mut [f32], random: &mut Random) {
        if depth < BASES.depth
            && rows.len() >= BASES.fewest_rows
            && let Some(split) = self.split_of_bases(rows, random)
        {
            for part in split.divide(self.points, rows) {
                self.grow_bases(part, depth + 1, bases, random);
            }
            return;
        }
        let mut sum = Sum::default();
        rows.iter().for_each(|&row| sum.add(self.sum(row)));
        let step = self.effort.base_rate * sum.step(BASES.shrinkage);
        for &row in rows.iter() {
            self.residuals[row as usize] -= step;
            bases[row as usize] += step;
        }
    }

    fn split_of_bases(&mut self, rows: &[u32], random: &mut Random) -> Option<Split> {
        self.samples.clear();
        let mut whole = Sum::default();
        for row in thinned(rows, BASE_SEARCH.sample) {
            let sum = self.sum(row);
            whole.add(sum);
            self.samples.push(Sample { row, algorithm: 0, sum });
        }
        Split::best(self.points, rows, BASE_SEARCH.tries, random, |split| {
            let passes = split.on(self.points);
            let mut passed = Sum::default();
            for sample in &self.samples {
                passed.add(sample.sum_if(passes(sample.row)));
            }
            passed.gain(1e-3) + whole.less(passed).gain(1e-3) - whole.gain(1e-3)
        })
    }

    fn grow_effects(&mut self, rows: &mut [u32], depth: usize, random: &mut Random) {
        self.update_beliefs(rows, depth);
        let own = (depth + 1) * self.algorithm_count;
        if depth < EFFECTS.depth
            && rows.len() >= EFFECTS.fewest_rows
            && let Some(split) = self.split_of_effects(rows, own, random)
        {
            for part in split.divide(self.points, rows) {
                self.grow_effects(part, depth + 1, random);
            }
            return;
        }
        let beliefs = &self.beliefs[own..];
        for row in rows.iter().map(|&row| row as usize) {
            self.residuals[row] -= self.effort.effect_rate * beliefs[self.algorithms[row] as usize].effect;
            for at in self.cells.span(row) {
                let belief = beliefs[self.cells.all[at].algorithm];
                self.effects[at] += self.effort.effect_rate * belief.effect;
                self.variances[at] += belief.variance;
            }
        }
    }

    /// Gives a node its parent's beliefs, moved by its own rows.
    fn update_beliefs(&mut self, rows: &[u32], depth: usize) {
        self.sums.fill(Sum::default());
        for &row in rows {
            let sum = self.sum(row);
            self.sums[self.algorithms[row as usize] as usize].add(sum);
        }
        let shrinkage = if depth == 0 { ROOT_SHRINKAGE } else { EFFECTS.shrinkage };
        let (parents, own) = self.beliefs[depth * self.algorithm_count..].split_at_mut(self.algorithm_count);
        for ((own, parent), sum) in own.iter_mut().zip(parents).zip(&self.sums) {
            let unexplained = Sum { residual: sum.residual - sum.weight * parent.effect, ..*sum };
            let variance = parent.variance + self.drift;
            own.effect = parent.effect + unexplained.step(shrinkage);
            // To this node, what its descendants will tell apart is noise.
            let noise = self.noise + self.drift * (EFFECTS.depth - depth) as f32;
            own.variance = variance * noise / (noise + sum.weight * variance);
        }
    }

    fn split_of_effects(&mut self, rows: &[u32], own: usize, random: &mut Random) -> Option<Split> {
        self.samples.clear();
        self.sums.fill(Sum::default());
        for row in thinned(rows, self.effort.effect_search.sample) {
            let algorithm = self.algorithms[row as usize];
            let mut sum = self.sum(row);
            sum.residual -= sum.weight * self.beliefs[own + algorithm as usize].effect;
            self.sums[algorithm as usize].add(sum);
            self.samples.push(Sample { row, algorithm, sum });
        }
        self.present.clear();
        self.present.extend((0..self.algorithm_count).filter(|&at| self.sums[at].weight > 0.0));
        Split::best(self.points, rows, self.effort.effect_search.tries, random, |split| {
            let passes = split.on(self.points);
            self.present.iter().for_each(|&at| self.passed[at] = Sum::default());
            for sample in &self.samples {
                self.passed[sample.algorithm as usize].add(sample.sum_if(passes(sample.row)));
            }
            let gain = |&at: &usize| {
                let (whole, passed) = (self.sums[at], self.passed[at]);
                passed.gain(EFFECTS.shrinkage) + whole.less(passed).gain(EFFECTS.shrinkage)
                    - whole.gain(EFFECTS.shrinkage)
            };
            // Any split is better than none, since the next may find what this one cannot.
            1.0 + self.present.iter().map(gain).sum::<f32>()
        })
    }
}

impl Sample {
    /// Without a branch, which could not be predicted.
    #[inline]
    fn sum_if(&self, counts: bool) -> Sum {
        let factor = f32::from(counts);
        Sum { residual: factor * self.sum.residual, weight: factor * self.sum.weight }
    }
}
