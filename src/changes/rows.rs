//! The verdict on each result, from the detector's judgement and from what is missing or has failed.

use super::answer::{Basis, Change, ResultChange, ratio};
use super::detector::{Evidence, Judgement};
use super::history::{Point, Series};
use super::scale::Scale;
use crate::snapshot::ResolvedScope;

/// A result's verdict, with what the findings on winners and selectors need.
pub(super) struct Row {
    pub problem_id: u32,
    pub algorithm: usize,
    pub result: ResultChange,
    /// Its value now, free of noise and of the machine: the earlier one unless it changed.
    /// That of a result which is gone still counts, as it does for advice.
    pub settled: f64,
    /// False for a result that is not compared, and only stands as a rival.
    pub is_listed: bool,
}

impl Row {
    /// Without a judgement, so that only what is missing or has failed is a change.
    pub fn new(
        series: &Series,
        scope: &ResolvedScope,
        before: Option<&Point>,
        after: Option<&Point>,
    ) -> Self {
        let (change, basis) = match (before.map(Point::has_failed), after.map(Point::has_failed)) {
            (None, _) => (Change::New, None),
            (_, None) => (Change::Gone, None),
            (Some(false), Some(true)) => (Change::Worse, Some(Basis::Failure)),
            (Some(true), Some(false)) => (Change::Better, Some(Basis::Failure)),
            (Some(true), Some(true)) => (Change::None, Some(Basis::Failure)),
            (Some(false), Some(false)) => (Change::None, Some(Basis::TooLittle)),
        };
        let since = after.filter(|_| change != Change::None).map(|point| point.ingest);
        let [before, after] = [before, after].map(|point| point.map_or(f64::NAN, |point| point.value));
        let result = ResultChange {
            problem: series.problem.clone(),
            algorithm: scope.algorithms.names[series.algorithm].clone(),
            before,
            after,
            change,
            net_ratio: ratio(after, before),
            threshold: f64::NAN,
            basis,
            since,
        };
        let settled = if matches!(change, Change::None | Change::Gone) { before } else { after };
        Self { problem_id: series.problem_id, algorithm: series.algorithm, result, settled, is_listed: true }
    }

    /// A result that is not compared, with the value that it last had.
    pub fn rival(series: &Series, scope: &ResolvedScope, last: &Point) -> Self {
        Self { is_listed: false, ..Self::new(series, scope, Some(last), Some(last)) }
    }

    /// Its value as it was last measured. NaN where it failed.
    pub fn latest(&self) -> f64 {
        if self.result.change == Change::Gone { self.result.before } else { self.result.after }
    }

    /// `since` is the ingest at which the judgement's change began, if it has one.
    pub fn judged(mut self, judgement: &Judgement, since: Option<u32>, scale: Scale, cost_sign: f64) -> Self {
        let result = &mut self.result;
        let is_worse = since.is_some() && cost_sign * judgement.residual > 0.0;
        // A result that no longer fails is better, unless it has come back worse than it was.
        if result.basis == Some(Basis::Failure) && !is_worse {
            return self;
        }
        let level = scale.value(judgement.before);
        // A value that is known exactly is not given back with the rounding of its logarithm.
        let is_known = (level - result.before).abs() <= 1e-12 * level.abs();
        result.before = if is_known { result.before } else { level };
        result.net_ratio = scale.ratio(judgement.before, judgement.residual);
        let threshold = (scale.ratio(judgement.before, judgement.limit) - 1.0).abs();
        result.threshold = if threshold.is_finite() { threshold } else { f64::NAN };
        result.basis = Some(basis(judgement.evidence));
        result.since = since;
        result.change = match since {
            None => Change::None,
            Some(_) if is_worse => Change::Worse,
            Some(_) => Change::Better,
        };
        self.settled = since.map_or(result.before, |_| scale.value(judgement.before + judgement.residual));
        self
    }
}

fn basis(evidence: Evidence) -> Basis {
    match evidence {
        Evidence::History => Basis::History,
        Evidence::Samples => Basis::Samples,
        Evidence::Repeats => Basis::Exact,
        Evidence::TooLittle => Basis::TooLittle,
    }
}
