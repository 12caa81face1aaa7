//! One method's measures, with their intervals.

use std::sync::Arc;

use whichalgo_core::stats::jackknife::{Estimate, Ratio};
use whichalgo_core::stats::summary::standard_deviation;
use whichalgo_core::stats::wilcoxon::{Alternative, signed_rank};
use whichalgo_learn::rules::MetaRules;
use whichalgo_learn::{Method, Prediction};

use super::sample::{Sample, Unit};
use super::sums::{MeasureSums, in_own_units};
use super::{Measure, Strategy};
use crate::schedule::ScheduleStep;

/// Where fewer picks than this have a known outcome, regret says more about what was run than about the method.
const KNOWN_ENOUGH: f64 = 0.5;

/// A figure with its 95% interval, from a jackknife over groups, or in a frontier from resampling them.
#[derive(Clone, Copy, Debug, PartialEq)]
#[non_exhaustive]
pub struct Measured {
    /// The figure on all held-out problems.
    pub value: f64,
    /// The interval's lower end. NaN with fewer than six independent groups.
    pub low: f64,
    /// The interval's upper end. NaN likewise.
    pub high: f64,
    /// The standard deviation over the splits, under a protocol with folds or repeated splits.
    pub spread: Option<f64>,
}

impl Measured {
    fn new(estimate: Estimate, measure: Measure) -> Option<Self> {
        let margin = estimate.margin();
        (!estimate.value.is_nan()).then(|| Self {
            value: in_own_units(measure, estimate.value),
            low: in_own_units(measure, estimate.value - margin),
            high: in_own_units(measure, estimate.value + margin),
            spread: None,
        })
    }

    /// A figure of just these problems, which estimates nothing.
    fn alone(value: f64) -> Option<Self> {
        (!value.is_nan()).then_some(Self { value, low: f64::NAN, high: f64::NAN, spread: None })
    }

    fn map(self, change: impl Fn(f64) -> f64) -> Self {
        Self { value: change(self.value), low: change(self.low), high: change(self.high), ..self }
    }

    /// Whether there were enough independent groups for an interval.
    pub fn has_interval(&self) -> bool {
        !self.low.is_nan()
    }

    /// Stretches the interval over another's, or to 0 where that has none.
    fn covering(self, other: Option<Self>) -> Self {
        match other.filter(Self::has_interval) {
            _ if !self.has_interval() => self,
            Some(other) => Self { low: self.low.min(other.low), high: self.high.max(other.high), ..self },
            None => Self { low: self.low.min(0.0), high: self.high.max(0.0), ..self },
        }
    }
}

#[derive(Clone)]
pub(super) enum Answer {
    Prediction(Prediction),
    Schedule(Vec<ScheduleStep>),
}

/// An answer for a held-out problem.
#[derive(Clone)]
pub(super) struct HeldOutAnswer {
    /// The number of the split.
    pub split: usize,
    /// The problem's row.
    pub row: usize,
    pub answer: Answer,
}

/// How one method, with one k and one kind of rules, did.
#[derive(Clone)]
#[non_exhaustive]
pub struct Score {
    /// The method.
    pub method: Strategy,
    /// The neighbours that voted, for a method that has any.
    pub k: Option<usize>,
    /// The meta-rules that it used.
    pub meta_rules: MetaRules,
    pub(super) sample: Sample,
    /// Empty where each split is one problem or group.
    pub(super) by_split: Vec<MeasureSums>,
    /// Kept only on request.
    pub(super) answers: Vec<HeldOutAnswer>,
    /// The baseline, had it been trained on the held-out problems too.
    ///
    /// Where algorithms are nearly tied, holding a problem out tips the baseline towards whichever loses on it,
    /// so that even a coin seems to beat it. A win over the baseline must therefore hold against this one too.
    pub(super) hindsight_baseline: Arc<Sample>,
    /// Whether most algorithms ran only once, as in a tuning history.
    pub(super) is_of_histories: bool,
}

impl Score {
    /// A measure, unless it does not apply to the method or is withheld.
    pub fn get(&self, measure: Measure) -> Option<Measured> {
        if self.withholds(measure) {
            return None;
        }
        if measure == Measure::TotalTime || measure.slowdown_quantile().is_some() {
            return Measured::alone(self.value(measure));
        }
        let mut figure = Measured::new(self.sample.estimate(measure), measure)?;
        if measure == Measure::GapClosed && self.method != Method::Baseline {
            let in_hindsight = self.sample.gap_closed_against(&self.hindsight_baseline);
            figure = figure.covering(Measured::new(in_hindsight, measure));
        }
        let range = measure.range();
        let by_split: Vec<f64> = self.by_split.iter().map(|sums| sums.value(measure)).collect();
        Some(Measured {
            value: self.value(measure),
            low: figure.low.clamp(range.start().min(figure.value), *range.end()),
            high: figure.high.clamp(*range.start(), range.end().max(figure.value)),
            spread: Some(standard_deviation(&by_split)).filter(|spread| !spread.is_nan()),
        })
    }

    /// This score minus another of the same evaluation, on the problems where both are known, with the interval
    /// of that paired difference.
    pub fn minus(&self, other: &Self, measure: Measure) -> Option<Measured> {
        if measure.slowdown_quantile().is_some() {
            return Measured::alone(self.value(measure) - other.value(measure));
        }
        let in_own_units = |estimate| {
            let figure = Measured::new(estimate, measure)?;
            Some(match measure {
                // Logarithms were subtracted, which gave a ratio.
                Measure::Slowdown => figure.map(|ratio| (ratio - 1.0) * other.value(measure)),
                Measure::TotalTime => figure.map(|mean| mean * self.sample.problems_knowing(measure) as f64),
                _ => figure,
            })
        };
        let difference = in_own_units(self.estimate_minus(other, measure)?)?;
        let in_hindsight = match (self.method == Method::Baseline, other.method == Method::Baseline) {
            (true, true) => return Some(difference),
            (true, _) => self.hindsight_baseline.minus(&other.sample, measure),
            (_, true) => self.sample.minus(&self.hindsight_baseline, measure),
            _ => return Some(difference),
        };
        Some(difference.covering(in_own_units(in_hindsight)))
    }

    pub(super) fn estimate_minus(&self, other: &Self, measure: Measure) -> Option<Estimate> {
        let estimate = self.sample.minus(&other.sample, measure);
        let is_withheld = self.withholds(measure) || other.withholds(measure);
        (!is_withheld && !estimate.value.is_nan()).then_some(estimate)
    }

    /// NaN where [`get`](Self::get) gives nothing.
    pub(crate) fn value(&self, measure: Measure) -> f64 {
        if self.withholds(measure) { f64::NAN } else { self.sample.value(measure) }
    }

    pub(super) fn withholds(&self, measure: Measure) -> bool {
        measure.rests_on_picks() && self.has_mostly_unknown_picks()
    }

    /// A method most of whose picks are unknown is judged only on what ran, which is not what it advises.
    ///
    /// In tuning histories no pick can be known, and the advice is the order of new configurations.
    pub(super) fn can_win(&self, measure: Measure) -> bool {
        let is_ranking = matches!(measure, Measure::Spearman | Measure::Kendall);
        !self.has_mostly_unknown_picks() || (self.is_of_histories && is_ranking)
    }

    fn has_mostly_unknown_picks(&self) -> bool {
        self.sample.total.value(Measure::KnownPicks) < KNOWN_ENOUGH
    }

    /// This score's first measure minus the other's second, in each unit that knows both. Only their signs and
    /// order are meant.
    pub(crate) fn differences(&self, other: &Self, measures: [Measure; 2], unit: Unit) -> Vec<f64> {
        known_values(self.sample.differences(&other.sample, measures, unit))
    }

    /// Wilcoxon's one-sided p-value for being better than the baseline in hindsight.
    pub(crate) fn p_better_in_hindsight(&self, measure: Measure, unit: Unit) -> f64 {
        let differences = known_values(self.sample.differences(&self.hindsight_baseline, [measure; 2], unit));
        let side = if measure.sign() < 0.0 { Alternative::Less } else { Alternative::Greater };
        signed_rank(&differences, side)
    }
}

fn known_values(ratios: Vec<Ratio>) -> Vec<f64> {
    ratios.into_iter().map(Ratio::value).filter(|value| !value.is_nan()).collect()
}

impl std::fmt::Debug for Score {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        f.debug_struct("Score").field("method", &self.method).field("k", &self.k).finish_non_exhaustive()
    }
}
