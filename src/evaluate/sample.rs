//! One method's measures problem by problem, and the estimates that follow from them.

use std::sync::Arc;

use whichalgo_core::stats::jackknife::{Estimate, Ratio, effective_groups};
use whichalgo_core::stats::summary::{quantile, sorted_known};

use super::Measure;
use super::sums::{MeasureSums, in_own_units};

/// A sum of differences this far below the sum of their sizes is rounding alone.
const ROUNDING: f64 = 1e-12;

/// What counts once in a test.
#[derive(Clone, Copy, Debug, PartialEq)]
pub(crate) enum Unit {
    Problem,
    Group,
}

impl Unit {
    pub fn name(self) -> &'static str {
        match self {
            Self::Problem => "problem",
            Self::Group => "group",
        }
    }
}

/// Estimates in the metric's units come with headroom; see [`super::sums::in_own_units`].
#[derive(Clone)]
pub(super) struct Sample {
    by_problem: Vec<MeasureSums>,
    /// Each problem's group, numbered from 0.
    groups: Arc<[u32]>,
    pub total: MeasureSums,
}

impl Sample {
    pub fn new(by_problem: Vec<MeasureSums>, groups: Arc<[u32]>) -> Self {
        let mut total = MeasureSums::default();
        by_problem.iter().for_each(|sums| total.add(sums));
        Self { by_problem, groups, total }
    }

    /// The figure on all problems, in the measure's own units.
    pub fn value(&self, measure: Measure) -> f64 {
        if let Some(share) = measure.slowdown_quantile() {
            let logarithms = sorted_known(self.ratios(Measure::Slowdown).map(Ratio::value));
            return quantile(&Vec::from_iter(logarithms.into_iter().map(libm::exp)), share);
        }
        if measure == Measure::TotalTime {
            // A problem counts once, however often it was held out.
            let times = self.ratios(measure).map(Ratio::value).filter(|time| !time.is_nan());
            return in_own_units(measure, times.reduce(|sum, time| sum + time).unwrap_or(f64::NAN));
        }
        self.total.value(measure)
    }

    pub fn problems_knowing(&self, measure: Measure) -> usize {
        self.ratios(measure).filter(|ratio| ratio.weight > 0.0).count()
    }

    fn group_count(&self) -> usize {
        self.groups.iter().max().map_or(0, |&last| last as usize + 1)
    }

    fn by_group(&self, by_problem: impl IntoIterator<Item = Ratio>) -> Vec<Ratio> {
        let mut totals = vec![Ratio::default(); self.group_count()];
        for (ratio, &group) in by_problem.into_iter().zip(self.groups.iter()) {
            totals[group as usize].add(ratio);
        }
        totals
    }

    fn ratios(&self, measure: Measure) -> impl Iterator<Item = Ratio> {
        self.by_problem.iter().map(move |sums| sums.ratio(measure))
    }

    /// The effective number of groups in which a measure is known.
    fn groups_knowing(&self, measure: Measure) -> f64 {
        effective_groups(self.by_group(self.ratios(measure)).iter().map(|group| group.weight))
    }

    pub fn estimate(&self, measure: Measure) -> Estimate {
        match measure {
            Measure::GapClosed => self.gap_closed(self.ratios(measure)),
            Measure::CalibrationError => {
                let without_each = self.without_each_group(measure);
                Estimate::new(self.total.value(measure), &without_each, self.groups_knowing(measure))
            }
            _ => Estimate::of_mean(&self.by_group(self.ratios(measure))),
        }
    }

    /// From each problem's regret over that of the reference.
    fn gap_closed(&self, regrets: impl IntoIterator<Item = Ratio>) -> Estimate {
        let left_open = Estimate::of_ratio(&self.by_group(regrets), self.groups_knowing(Measure::Regret));
        Estimate { value: 1.0 - left_open.value, ..left_open }
    }

    /// The share of another method's regret that this one avoids.
    pub fn gap_closed_against(&self, other: &Self) -> Estimate {
        self.gap_closed(
            self.pairs(other, Measure::Regret)
                .map(|pair| Ratio { sum: pair.own * pair.weight, weight: pair.other * pair.weight }),
        )
    }

    fn without_each_group(&self, measure: Measure) -> Vec<f64> {
        let mut rows: Vec<usize> = (0..self.by_problem.len()).collect();
        rows.sort_by_key(|&row| self.groups[row]);
        let without = |group: &[usize]| {
            let mut rest = self.total.clone();
            group.iter().for_each(|&row| rest.subtract(&self.by_problem[row]));
            rest.value(measure)
        };
        rows.chunk_by(|&a, &b| self.groups[a] == self.groups[b]).map(without).collect()
    }

    /// This method's figure minus another's. A mean over problems counts only those that both know.
    pub fn minus(&self, other: &Self, measure: Measure) -> Estimate {
        if measure.is_per_problem() {
            return Estimate::of_mean(&self.differences(other, [measure; 2], Unit::Group));
        }
        let own = self.without_each_group(measure);
        let others = other.without_each_group(measure);
        let without_each: Vec<f64> = own.iter().zip(others).map(|(own, other)| own - other).collect();
        let counted = if measure == Measure::GapClosed { Measure::Regret } else { measure };
        let difference = self.total.value(measure) - other.total.value(measure);
        Estimate::new(difference, &without_each, self.groups_knowing(counted))
    }

    /// For each unit, the sum of this method's first measure minus the other's second.
    pub fn differences(&self, other: &Self, [own, others]: [Measure; 2], unit: Unit) -> Vec<Ratio> {
        let pairs = self.ratios(own).zip(other.ratios(others)).map(|(own, other)| Pair::new(own, other));
        let by_problem: Vec<Ratio> = pairs.map(Pair::difference).collect();
        if unit == Unit::Problem {
            return by_problem;
        }
        let sizes = self.by_group(by_problem.iter().map(|own| Ratio { sum: own.sum.abs(), ..*own }));
        let mut totals = self.by_group(by_problem);
        for (total, size) in totals.iter_mut().zip(sizes) {
            if total.sum.abs() < ROUNDING * size.sum {
                total.sum = 0.0;
            }
        }
        totals
    }

    fn pairs(&self, other: &Self, measure: Measure) -> impl Iterator<Item = Pair> {
        self.ratios(measure).zip(other.ratios(measure)).map(|(own, other)| Pair::new(own, other))
    }
}

/// Two methods' figures on one problem; all zero unless both are known.
#[derive(Clone, Copy, Default)]
struct Pair {
    own: f64,
    other: f64,
    /// How often the problem was held out.
    weight: f64,
}

impl Pair {
    fn new(own: Ratio, other: Ratio) -> Self {
        let weight = own.weight.min(other.weight);
        if weight == 0.0 { Self::default() } else { Self { own: own.value(), other: other.value(), weight } }
    }

    fn difference(self) -> Ratio {
        let difference = self.own - self.other;
        let is_rounding = difference.abs() < f64::EPSILON * 16.0 * self.own.abs();
        Ratio { sum: if is_rounding { 0.0 } else { difference * self.weight }, weight: self.weight }
    }
}
