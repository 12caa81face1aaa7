//! Scores one answer. The measures are kept as sums, so that any set of problems can be totalled.

use whichalgo_core::stats::correlation::{Correlations, correlations};
use whichalgo_core::stats::jackknife::Ratio;
use whichalgo_core::stats::ranks::position_of_lowest;
use whichalgo_core::stats::summary::{HEADROOM, without_headroom};
use whichalgo_learn::sparse::SparseRow;
use whichalgo_learn::{Eligible, Outcomes, Prediction};

use super::Measure;

const CALIBRATION_BINS: usize = 10;

/// Every measure, summed over some answers.
#[derive(Clone, Debug, Default)]
pub(super) struct MeasureSums {
    /// Those in the metric's units are held with [`HEADROOM`], and the slowdown as its logarithm.
    ratios: [Ratio; Measure::ALL.len()],
    /// In each bin, the probabilities given less the labels seen.
    excess_probability: [f64; CALIBRATION_BINS],
}

/// A held-out problem, with what really happened on it.
pub(super) struct HeldOutProblem<'a> {
    pub outcomes: Outcomes<'a>,
    /// The values of the outcomes, and estimates for the runs that were stopped.
    pub values: SparseRow<'a, f64>,
    /// For each of those, the share of its runs that failed.
    pub failures: SparseRow<'a, f32>,
    /// Multiplying a value by this makes lower better.
    pub cost_sign: f64,
    /// The pick of the training part's baseline.
    pub single_best: usize,
    pub feature_charge: Option<FeatureCharge>,
    /// Set where the values are times: what a time of 0 counts as in a slowdown.
    pub shortest_time: Option<f64>,
}

/// The time that a problem's features took, which every run chosen with them pays.
#[derive(Clone, Copy)]
pub(super) struct FeatureCharge {
    pub seconds: f64,
    pub cutoff: Option<f64>,
    /// What a run counts as if the charge takes it past the cutoff.
    pub timeout_value: f64,
}

/// What following some advice came to. Both are NaN where that was never run.
#[derive(Clone, Copy)]
pub(super) struct Achieved {
    pub value: f64,
    pub failed: f64,
}

impl HeldOutProblem<'_> {
    fn run(&self, algorithm: usize) -> Achieved {
        let value = self.values[algorithm];
        let failed = f64::from(self.failures[algorithm]);
        match self.feature_charge.filter(|_| failed < 1.0) {
            None => Achieved { value, failed },
            Some(FeatureCharge { seconds, cutoff: Some(cutoff), timeout_value })
                if value.min(cutoff) + seconds > cutoff =>
            {
                Achieved { value: timeout_value.max(value), failed: 1.0 }
            }
            Some(charge) => Achieved { value: value + charge.seconds, failed },
        }
    }

    /// What a selector would pick if it were offered the algorithms that ran.
    fn pick_among_runs(&self, prediction: &Prediction) -> Option<usize> {
        let has_run = |algorithm: usize| !self.values[algorithm].is_nan();
        if has_run(prediction.pick) {
            return Some(prediction.pick);
        }
        let offered = Eligible::from_flags((0..prediction.ranks.len()).map(has_run))?;
        Some(prediction.clone().limited_to(&offered).pick)
    }

    /// A value as a cost, with headroom for sums and differences.
    fn cost(&self, value: f64) -> f64 {
        self.cost_sign * value * HEADROOM
    }

    fn lowest_cost(&self) -> f64 {
        self.values.cells().iter().map(|&value| self.cost(value)).fold(f64::NAN, f64::min)
    }

    /// Where one algorithm ran, it is trivially the best, and would pass for a pick without regret.
    fn offers_a_choice(&self) -> bool {
        self.values.cells().iter().filter(|value| !value.is_nan()).count() > 1
    }
}

/// Turns a figure computed from [`MeasureSums::ratio`] into the measure's own units.
pub(super) fn in_own_units(measure: Measure, figure: f64) -> f64 {
    match measure {
        Measure::Slowdown => libm::exp(figure),
        _ if measure.is_in_metric_units() => without_headroom(figure),
        _ => figure,
    }
}

impl MeasureSums {
    pub fn add(&mut self, other: &Self) {
        for (own, other) in self.ratios.iter_mut().zip(other.ratios) {
            own.add(other);
        }
        for (own, other) in self.excess_probability.iter_mut().zip(other.excess_probability) {
            *own += other;
        }
    }

    pub fn subtract(&mut self, other: &Self) {
        for (own, other) in self.ratios.iter_mut().zip(other.ratios) {
            own.add(Ratio { sum: -other.sum, weight: -other.weight });
        }
        for (own, other) in self.excess_probability.iter_mut().zip(other.excess_probability) {
            *own -= other;
        }
    }

    /// For `gap_closed`, the regret over the single best's; for `calibration_error`, the weight alone.
    pub fn ratio(&self, measure: Measure) -> Ratio {
        self.ratios[measure as usize]
    }

    /// NaN where nothing was scored.
    pub fn value(&self, measure: Measure) -> f64 {
        let ratio = self.ratio(measure);
        match measure {
            Measure::GapClosed => 1.0 - ratio.value(),
            Measure::CalibrationError => {
                let sum = self.excess_probability.iter().map(|excess| excess.abs()).sum();
                Ratio { sum, ..ratio }.value()
            }
            _ => in_own_units(measure, ratio.value()),
        }
    }

    fn set(&mut self, measure: Measure, value: f64) {
        if !value.is_nan() {
            self.ratios[measure as usize] = Ratio { sum: value, weight: 1.0 };
        }
    }

    pub fn of_prediction(prediction: &Prediction, problem: &HeldOutProblem<'_>) -> Self {
        let mut sums = Self::of_trials(prediction.pick, &prediction.order(), problem);
        if let Some(pick) = problem.shortest_time.and_then(|_| problem.pick_among_runs(prediction)) {
            sums.score_time(problem.run(pick).value, problem);
        }
        let true_ranks = problem.outcomes.ranks;
        let predicted_ranks: Vec<f64> =
            true_ranks.entries().map(|(algorithm, _)| prediction.ranks[algorithm]).collect();
        let Correlations { spearman, kendall } = correlations(true_ranks.cells(), &predicted_ranks);
        sums.set(Measure::Spearman, spearman);
        sums.set(Measure::Kendall, kendall);
        if let Some(recommended) = &prediction.recommended {
            sums.score_set(recommended, problem.outcomes);
        }
        if let Some(probabilities) = &prediction.probabilities {
            sums.score_probabilities(probabilities, problem.outcomes.labels);
        }
        sums
    }

    /// Scores a pick, and the algorithms in the order in which they would be tried.
    pub fn of_trials(pick: usize, order: &[usize], problem: &HeldOutProblem<'_>) -> Self {
        let is_known = !problem.outcomes.values[pick].is_nan();
        let mut sums = Self::of_achieved(problem.run(pick), is_known, problem);
        if !problem.offers_a_choice() {
            return sums;
        }
        let lowest_cost = problem.lowest_cost();
        for &measure in Measure::ALL {
            let Some(trials) = measure.trials() else { continue };
            let costs = order.iter().take(trials).map(|&tried| problem.cost(problem.run(tried).value));
            sums.set(measure, costs.fold(f64::NAN, f64::min) - lowest_cost);
        }
        sums
    }

    /// Scores what a pick or a schedule came to, which is an estimate unless it `is_known`.
    pub fn of_achieved(achieved: Achieved, is_known: bool, problem: &HeldOutProblem<'_>) -> Self {
        let mut sums = Self::default();
        let lowest_cost = problem.lowest_cost();
        if lowest_cost.is_nan() {
            return sums;
        }
        sums.set(Measure::KnownPicks, f64::from(is_known));
        sums.set(Measure::FailedPicks, achieved.failed);
        sums.set(Measure::Solved, 1.0 - achieved.failed);
        if !problem.offers_a_choice() {
            return sums;
        }
        let single_best = problem.values[problem.single_best];
        let regret = problem.cost(achieved.value) - lowest_cost;
        let single_best_regret = problem.cost(single_best) - lowest_cost;
        sums.score_time(achieved.value, problem);
        sums.set(Measure::Regret, regret);
        sums.set(Measure::Value, achieved.value * HEADROOM);
        sums.set(Measure::SingleBest, single_best * HEADROOM);
        sums.set(Measure::VirtualBest, problem.cost_sign * lowest_cost);
        if !regret.is_nan() && !single_best_regret.is_nan() {
            sums.ratios[Measure::GapClosed as usize] = Ratio { sum: regret, weight: single_best_regret };
        }
        sums
    }

    fn score_time(&mut self, time: f64, problem: &HeldOutProblem<'_>) {
        let Some(shortest) = problem.shortest_time.filter(|_| problem.offers_a_choice()) else { return };
        let best = problem.values.cells().iter().copied().fold(f64::NAN, f64::min);
        let logarithm = |time: f64| libm::log(time.clamp(shortest, f64::MAX));
        self.set(Measure::Slowdown, logarithm(time) - logarithm(best));
        self.set(Measure::TotalTime, time * HEADROOM);
    }

    fn score_probabilities(&mut self, probabilities: &[f64], labels: SparseRow<'_, Option<bool>>) {
        for (algorithm, label) in labels.known().filter(|&(algorithm, _)| !probabilities[algorithm].is_nan())
        {
            let probability = probabilities[algorithm];
            let bin = ((probability * CALIBRATION_BINS as f64) as usize).min(CALIBRATION_BINS - 1);
            self.excess_probability[bin] += probability - f64::from(label);
            self.ratios[Measure::CalibrationError as usize].weight += 1.0;
        }
    }

    fn score_set(&mut self, recommended: &[bool], outcomes: Outcomes<'_>) {
        let mut known = 0.0;
        let mut appropriate = 0.0;
        let mut chosen = 0.0;
        let mut both = 0.0;
        for (algorithm, is_appropriate) in outcomes.labels.known() {
            let is_chosen = recommended[algorithm];
            known += 1.0;
            appropriate += f64::from(is_appropriate);
            chosen += f64::from(is_chosen);
            both += f64::from(is_appropriate && is_chosen);
        }
        if known == 0.0 {
            return;
        }
        let share = |part: f64, whole: f64| if whole == 0.0 { 0.0 } else { part / whole };
        self.set(Measure::HammingLoss, (appropriate + chosen - 2.0 * both) / known);
        self.set(Measure::Precision, share(both, chosen));
        self.set(Measure::Recall, share(both, appropriate));
        self.set(Measure::FMeasure, share(2.0 * both, appropriate + chosen));
        self.set(Measure::Accuracy, share(both, appropriate + chosen - both));
        self.set(Measure::HitRatio, f64::from(both > 0.0));
        let best_cell = position_of_lowest(outcomes.ranks.cells().iter().copied());
        if let Some((best, _)) = best_cell.and_then(|cell| outcomes.ranks.entries().nth(cell)) {
            self.set(Measure::BestHitRatio, f64::from(recommended[best]));
        }
    }
}
