//! Scores one prediction. Scores are kept as sums, so that any set of problems can be totalled.

use crate::choice::choice;
use crate::learn::{Outcomes, Prediction};
use crate::stats::ranks::{correlations, position_of_lowest};

choice! {
    /// A measure of held-out advice. Each skips the cells that are unknown.
    Measure, "measure" {
        /// The share of algorithms wrongly recommended or wrongly left out.
        HammingLoss = "hamming_loss",
        /// The share of the recommended algorithms that are appropriate.
        Precision = "precision",
        /// The share of the appropriate algorithms that are recommended.
        Recall = "recall",
        /// The harmonic mean of a problem's precision and recall.
        FMeasure = "f_measure",
        /// The algorithms in both sets, as a share of those in either.
        Accuracy = "accuracy",
        /// The share of problems on which some recommended algorithm is appropriate.
        HitRatio = "hit_ratio",
        /// Spearman's correlation of predicted and true ranks.
        Spearman = "spearman",
        /// Kendall's tau-b of predicted and true ranks.
        Kendall = "kendall",
        /// The distance, in the metric, from the pick to the problem's best.
        Regret = "regret",
        /// The share of the single best algorithm's regret that the picks avoid.
        GapClosed = "gap_closed",
        /// How far probabilities are from the frequencies seen, in ten bins.
        CalibrationError = "calibration_error",
        /// The share of problems on which the very best algorithm is recommended.
        BestHitRatio = "best_hit_ratio",
        /// The share of picks whose outcome is known.
        KnownPicks = "known_picks",
        /// The share of the picks' runs that failed.
        FailedPicks = "failed_picks",
        /// The picks' mean value.
        Value = "value",
        /// The mean value of the algorithm that is best on average in the training part.
        SingleBest = "single_best",
        /// The mean value of a perfect choice.
        VirtualBest = "virtual_best",
        /// The share of the picks' runs that succeeded.
        Solved = "solved",
        /// The regret after the first trial.
        RegretAt1 = "regret_at_1",
        /// The regret of the best of three trials.
        RegretAt3 = "regret_at_3",
        /// The regret of the best of five trials.
        RegretAt5 = "regret_at_5",
        /// The regret of the best of ten trials.
        RegretAt10 = "regret_at_10",
    }
}

pub(super) const TRIALS: [(Measure, usize); 4] =
    [(Measure::RegretAt1, 1), (Measure::RegretAt3, 3), (Measure::RegretAt5, 5), (Measure::RegretAt10, 10)];
const BINS: usize = 10;

impl Measure {
    /// Multiplying a difference by this makes more better; 0 for a measure that judges no method.
    pub(crate) fn sign(self) -> f64 {
        use Measure::*;
        match self {
            HammingLoss | Regret | CalibrationError | FailedPicks | RegretAt1 | RegretAt3 | RegretAt5
            | RegretAt10 => -1.0,
            KnownPicks | Value | SingleBest | VirtualBest => 0.0,
            _ => 1.0,
        }
    }

    pub(super) fn rests_on_picks(self) -> bool {
        matches!(self, Self::Regret | Self::GapClosed | Self::Value) || self.is_of_trials()
    }

    pub(super) fn is_of_trials(self) -> bool {
        TRIALS.iter().any(|trial| trial.0 == self)
    }
}

/// A numerator and a denominator per measure, and each calibration bin's excess of probability.
#[derive(Clone, Debug, Default)]
#[repr(align(64))]
pub(super) struct Tally {
    ratios: [[f64; 2]; Measure::ALL.len()],
    bins: [f64; BINS],
}

/// What a held-out problem really did.
pub(super) struct Truth<'a> {
    pub outcomes: Outcomes<'a>,
    pub failures: &'a [f32],
    pub cost_sign: f64,
    /// The pick of the training part's baseline.
    pub single_best: usize,
    /// Seconds that the features cost, and the cutoff that they count against.
    pub charge: Option<(f64, Option<f64>)>,
}

impl Tally {
    pub fn add(&mut self, other: &Self) {
        self.add_times(other, 1.0);
    }

    #[inline(always)]
    pub fn add_times(&mut self, other: &Self, times: f64) {
        for (own, other) in self.ratios.as_flattened_mut().iter_mut().zip(other.ratios.as_flattened()) {
            *own += times * other;
        }
        for (own, other) in self.bins.iter_mut().zip(&other.bins) {
            *own += times * other;
        }
    }

    /// NaN where nothing was scored.
    pub fn value(&self, measure: Measure) -> f64 {
        let [above, below] = self.ratios[measure as usize];
        match measure {
            _ if below == 0.0 => f64::NAN,
            Measure::GapClosed => 1.0 - above / below,
            Measure::CalibrationError => self.bins.iter().map(|excess| excess.abs()).sum::<f64>() / below,
            _ => above / below,
        }
    }

    fn set(&mut self, measure: Measure, value: f64) {
        if !value.is_nan() {
            self.ratios[measure as usize] = [value, 1.0];
        }
    }

    pub fn of_prediction(prediction: &Prediction, truth: &Truth<'_>) -> Self {
        let mut tally = Self::of_trials(prediction.pick, &prediction.order(), truth);
        let [spearman, kendall] = correlations(truth.outcomes.ranks, &prediction.ranks);
        tally.set(Measure::Spearman, spearman);
        tally.set(Measure::Kendall, kendall);
        if let Some(recommended) = &prediction.recommended {
            tally.score_set(recommended, truth.outcomes);
        }
        for (probability, label) in prediction.probabilities.iter().flatten().zip(truth.outcomes.labels) {
            if let Some(label) = label.filter(|_| !probability.is_nan()) {
                tally.bins[((probability * BINS as f64) as usize).min(BINS - 1)] +=
                    probability - f64::from(label);
                tally.ratios[Measure::CalibrationError as usize][1] += 1.0;
            }
        }
        tally
    }

    fn score_set(&mut self, recommended: &[bool], truth: Outcomes<'_>) {
        let cells =
            || truth.labels.iter().zip(recommended).filter_map(|(label, &chosen)| Some(((*label)?, chosen)));
        let count = |test: fn(&(bool, bool)) -> bool| cells().filter(test).count() as f64;
        let known = count(|_| true);
        let appropriate = count(|cell| cell.0);
        let chosen = count(|cell| cell.1);
        let both = count(|cell| cell.0 && cell.1);
        if known == 0.0 {
            return;
        }
        let ratio = |above: f64, below: f64| if below == 0.0 { 0.0 } else { above / below };
        self.set(Measure::HammingLoss, (appropriate + chosen - 2.0 * both) / known);
        self.set(Measure::Precision, ratio(both, chosen));
        self.set(Measure::Recall, ratio(both, appropriate));
        self.set(Measure::FMeasure, ratio(2.0 * both, appropriate + chosen));
        self.set(Measure::Accuracy, ratio(both, appropriate + chosen - both));
        self.set(Measure::HitRatio, f64::from(both > 0.0));
        self.set(
            Measure::BestHitRatio,
            position_of_lowest(truth.ranks.iter().copied())
                .map_or(f64::NAN, |best| f64::from(recommended[best])),
        );
    }

    /// Scores a pick, and the algorithms in the order in which they would be tried.
    pub fn of_trials(pick: usize, order: &[usize], truth: &Truth<'_>) -> Self {
        let mut tally = Self::default();
        let sign = truth.cost_sign;
        let values = truth.outcomes.values;
        let lowest_cost = |algorithms: &mut dyn Iterator<Item = usize>| {
            algorithms.map(|at| sign * values[at]).fold(f64::NAN, f64::min)
        };
        let best = lowest_cost(&mut (0..values.len()));
        if best.is_nan() {
            return tally;
        }
        let mut value = values[pick];
        let mut failed = f64::from(truth.failures[pick]);
        match truth.charge {
            Some((seconds, Some(cutoff))) if failed < 1.0 && value.min(cutoff) + seconds > cutoff => {
                (value, failed) = (10.0 * cutoff, 1.0)
            }
            Some((seconds, _)) if failed < 1.0 => value += seconds,
            _ => {}
        }
        tally.set(Measure::KnownPicks, f64::from(!value.is_nan()));
        tally.set(Measure::FailedPicks, failed);
        tally.set(Measure::Solved, 1.0 - failed);
        // Where one algorithm ran, it is trivially the best, and would pass for a pick without regret.
        if values.iter().filter(|value| !value.is_nan()).count() < 2 {
            return tally;
        }
        let regret = sign * value - best;
        let single_regret = sign * values[truth.single_best] - best;
        tally.set(Measure::Regret, regret);
        tally.set(Measure::Value, value);
        tally.set(Measure::SingleBest, values[truth.single_best]);
        tally.set(Measure::VirtualBest, sign * best);
        if !(regret + single_regret).is_nan() {
            tally.ratios[Measure::GapClosed as usize] = [regret, single_regret];
        }
        for (measure, trials) in TRIALS {
            tally.set(measure, lowest_cost(&mut order.iter().copied().take(trials)) - best);
        }
        tally
    }
}
