//! What usually wins: the method that uses no features, and that every other must beat.

use serde::{Deserialize, Serialize};

use super::{Learner, Outcomes, Prediction, Settings, TrainingSet};
use crate::control::Control;
use crate::error::Result;
use crate::stats::ranks::position_of_lowest;

/// A sum and a count per algorithm.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub(crate) struct Sums(Vec<(f64, f64)>);

impl Sums {
    pub fn new(algorithms: usize) -> Self {
        Self(vec![(0.0, 0.0); algorithms])
    }

    pub fn add(&mut self, cells: impl IntoIterator<Item = f64>) {
        for ((sum, count), cell) in self.0.iter_mut().zip(cells).filter(|(_, cell)| !cell.is_nan()) {
            *sum += cell;
            *count += 1.0;
        }
    }

    pub fn add_one(&mut self, position: usize, cell: f64) {
        self.0[position] = (self.0[position].0 + cell, self.0[position].1 + 1.0);
    }

    pub fn add_labels(&mut self, labels: &[Option<bool>]) {
        self.add(labels.iter().map(|label| label.map_or(f64::NAN, f64::from)));
    }

    fn join(&mut self, other: &Self) {
        self.0.iter_mut().zip(&other.0).for_each(|(own, other)| *own = (own.0 + other.0, own.1 + other.1));
    }

    /// NaN where nothing is known.
    pub fn means(&self) -> Vec<f64> {
        self.0.iter().map(|(sum, count)| sum / count).collect()
    }

    /// Where nothing is known, the mean of `wider`.
    pub fn means_or(&self, wider: &Self) -> Vec<f64> {
        self.0
            .iter()
            .zip(&wider.0)
            .map(|(own, wider)| if own.1 > 0.0 { own.0 / own.1 } else { wider.0 / wider.1 })
            .collect()
    }
}

#[derive(Clone, Debug, Serialize, Deserialize)]
pub(crate) struct Baseline {
    pub ranks: Sums,
    pub labels: Sums,
    values: Sums,
    /// From problems on which one algorithm ran.
    lone_values: Sums,
    cost_sign: f64,
}

impl Baseline {
    pub fn empty(algorithms: usize, cost_sign: f64) -> Self {
        let sums = Sums::new(algorithms);
        Self { ranks: sums.clone(), labels: sums.clone(), values: sums.clone(), lone_values: sums, cost_sign }
    }

    pub fn of(training: &TrainingSet, rows: impl IntoIterator<Item = usize>) -> Self {
        let mut baseline = Self::empty(training.algorithm_count(), training.cost_sign());
        rows.into_iter().for_each(|row| baseline.add(training.outcomes(row)));
        baseline
    }

    pub fn add(&mut self, outcomes: Outcomes<'_>) {
        self.ranks.add(outcomes.ranks.iter().copied());
        self.labels.add_labels(outcomes.labels);
        let is_lone = outcomes.values.iter().filter(|value| !value.is_nan()).count() < 2;
        if is_lone { &mut self.lone_values } else { &mut self.values }.add(outcomes.values.iter().copied());
    }

    pub fn join(&mut self, other: &Self) {
        self.ranks.join(&other.ranks);
        self.labels.join(&other.labels);
        self.values.join(&other.values);
        self.lone_values.join(&other.lone_values);
    }

    pub fn prediction(&self) -> Prediction {
        // Each algorithm met other problems in its lone runs, so those decide only where nothing else can.
        let compared = self.values.0.iter().any(|(_, count)| *count > 0.0);
        let costs: Vec<f64> = if compared { &self.values } else { &self.lone_values }
            .means()
            .iter()
            .map(|value| self.cost_sign * value)
            .collect();
        let mean_ranks = self.ranks.means();
        let ranking = if mean_ranks.iter().all(|rank| rank.is_nan()) {
            Prediction::lowest_first(Prediction::lowest_first(costs.clone()).ranks)
        } else {
            Prediction::lowest_first(mean_ranks)
        };
        let pick = position_of_lowest(costs).unwrap_or(ranking.pick);
        let mut set = Prediction::from_probabilities(self.labels.means());
        if set.scores.iter().all(|share| share.is_nan()) {
            set.recommended = Some((0..set.scores.len()).map(|algorithm| algorithm == pick).collect());
        }
        Prediction { pick, probabilities: set.probabilities, recommended: set.recommended, ..ranking }
    }
}

impl Learner for Baseline {
    fn fit(training: &TrainingSet, _: &Settings, _: &Control) -> Result<Self> {
        Ok(Self::of(training, 0..training.problem_count()))
    }

    fn predict(&self, _: &[f64]) -> Prediction {
        self.prediction()
    }
}
