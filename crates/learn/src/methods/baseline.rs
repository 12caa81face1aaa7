//! What usually wins: the method that uses no features, and that every other must beat.

use serde::{Deserialize, Serialize};
use whichalgo_core::control::Control;
use whichalgo_core::error::Result;
use whichalgo_core::stats::ranks::position_of_lowest;

use crate::{HeadToHead, Learner, Prediction, Settings, Totals, TrainingSet};

#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Baseline {
    mean_ranks: Vec<f64>,
    /// The share of the problems on which each algorithm is appropriate.
    label_shares: Vec<f64>,
    single_best: usize,
}

impl Baseline {
    pub fn of(training: &TrainingSet) -> Self {
        let totals = Totals::of(training, 0..training.problem_count());
        Self::from_totals(&totals, training.cost_sign(), || HeadToHead::new(training).single_best())
    }

    /// `head_to_head_winner` is asked for the single best only where runs are missing.
    pub fn from_totals(
        totals: &Totals,
        cost_sign: f64,
        head_to_head_winner: impl FnOnce() -> Option<usize>,
    ) -> Self {
        let costs: Vec<f64> = totals.mean_values().iter().map(|value| cost_sign * value).collect();
        let mut mean_ranks = totals.ranks.means();
        if mean_ranks.iter().all(|rank| rank.is_nan()) {
            mean_ranks = Prediction::lowest_first(costs.clone()).ranks;
        }
        let best_value =
            if totals.has_missing_runs() { head_to_head_winner() } else { position_of_lowest(costs) };
        let single_best = best_value.or_else(|| position_of_lowest(mean_ranks.iter().copied())).unwrap_or(0);
        Self { mean_ranks, label_shares: totals.labels.means(), single_best }
    }

    pub fn prediction(&self) -> Prediction {
        let pick = self.single_best;
        let mut set = Prediction::from_probabilities(self.label_shares.clone());
        if self.label_shares.iter().all(|share| share.is_nan()) {
            set.recommend_where(|algorithm| algorithm == pick);
        }
        let ranking = Prediction::lowest_first(self.mean_ranks.clone());
        Prediction { pick, probabilities: set.probabilities, recommended: set.recommended, ..ranking }
    }
}

impl Learner for Baseline {
    fn fit(training: &TrainingSet, _: &Settings, _: &Control) -> Result<Self> {
        Ok(Self::of(training))
    }

    fn predict(&self, _: &[f64]) -> Prediction {
        self.prediction()
    }

    fn pick(&self, _: &[f64]) -> usize {
        self.single_best
    }
}
