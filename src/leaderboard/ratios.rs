//! The figures that go by the size of the differences: skill, slowdown and the median time.

use whichalgo_core::error::{Result, bail};
use whichalgo_core::message::{Field, Notice, message, notice, setting};
use whichalgo_core::objective::FailureScore;
use whichalgo_core::stats::summary::{quantile, sorted_known};
use whichalgo_learn::sparse::Sparse;

use super::effects::Effects;
use super::read::Part;
use super::resample::Resamples;
use super::results::{CostScale, Results};
use crate::Interval;
use crate::targets::Goal;

/// A loss counts as at most this many times another, or as few, so that no one problem decides a mean.
const WIDEST_RATIO: f64 = 100.0;
/// The reference's ratio is 1 however hard the problem is, so it serves only to link the other algorithms.
const REFERENCE_WEIGHT: f64 = 1e-3;

/// NaN where either loss is unknown. Two losses of zero are equal.
pub(super) fn log_ratio(loss: f64, other: f64) -> f64 {
    if loss == other { 0.0 } else { libm::log((loss / other).clamp(1.0 / WIDEST_RATIO, WIDEST_RATIO)) }
}

/// Whether the values are losses, whose ratios mean something.
pub(super) fn has_losses(results: &Results, goal: &Goal) -> bool {
    let losses = || results.cells().map(|cell| cell.loss(goal));
    goal.time_weight == 0.0 && losses().any(|loss| loss >= 0.0) && !losses().any(|loss| loss < 0.0)
}

/// The algorithm that skill is measured against: the `given` one, or else the weakest of the most widely run.
/// Times need none, since they have their slowdowns.
pub(super) fn choose_reference(
    parts: &mut [Part],
    given: Option<String>,
    is_named: bool,
    goal: &Goal,
    notices: &mut Vec<Notice>,
) -> Result<Option<String>> {
    if given.is_none() && (is_named || goal.is_time()) {
        return Ok(None);
    }
    if !parts.iter().all(|part| has_losses(&part.results, goal)) {
        let need =
            "skill needs losses, which are scores of at most 1 to maximise or of 0 or more to minimise";
        let metric = &goal.name;
        if is_named {
            bail!([Metric: metric], message!["{need}, and these values of {metric:?} are not; leave out ", setting("relative_to")]);
        }
        notices.push(notice!(LeftOut, "{need}, so it is left out").about(Field::Metric, metric));
        return Ok(None);
    }
    if given.is_some() {
        return Ok(given);
    }
    let weakest = weakest_of_widely_run(parts);
    for row in parts.iter_mut().flat_map(|part| &mut part.results.rows) {
        row.reference_loss = row.cell(weakest).map_or(f64::NAN, |cell| cell.loss(goal));
    }
    let name = &parts[0].results.algorithms[weakest];
    let text = message!["skill is measured against {name:?}; choose another with ", setting("relative_to")];
    notices.push(notice!(Method, text).about(Field::Algorithm, name));
    Ok(Some(name.clone()))
}

fn weakest_of_widely_run(parts: &[Part]) -> usize {
    let count = parts[0].results.algorithms.len();
    let mut problems = vec![0.0; count];
    let mut shares_lost = vec![0.0; count];
    for row in parts.iter().flat_map(|part| &part.results.rows).filter(|row| row.cells.len() > 1) {
        for cell in &row.cells {
            problems[cell.algorithm] += 1.0;
            shares_lost[cell.algorithm] += (cell.rank - 1.0) / (row.cells.len() - 1) as f64;
        }
    }
    let order = |&a: &usize, &b: &usize| {
        f64::total_cmp(&problems[a], &problems[b]).then(f64::total_cmp(&shares_lost[a], &shares_lost[b]))
    };
    (0..count).max_by(order).unwrap_or(0)
}

/// 1 less the geometric mean of each algorithm's loss over the reference's, on the problems where that ran.
pub(super) fn skills(
    results: &Results,
    reference: &str,
    goal: &Goal,
    resamples: &Resamples,
) -> Vec<Interval> {
    let count = results.algorithms.len();
    let reference = results.position(reference);
    // The reference gets a further column, since it need not be among the algorithms.
    let mut ratios = Sparse::new(count + 1);
    for row in &results.rows {
        let others = row.cells.iter().filter(|cell| Some(cell.algorithm) != reference);
        let losses =
            others.map(|cell| (cell.algorithm, cell.loss(goal))).chain([(count, row.reference_loss)]);
        let entries = losses.map(|(column, loss)| (column, log_ratio(loss, row.reference_loss)));
        ratios.push_entries(entries.filter(|(_, ratio)| !ratio.is_nan()));
    }
    let mut weights = vec![1.0; count];
    weights.push(REFERENCE_WEIGHT);
    let means = Effects::weighted(&ratios, weights).means(resamples);
    let mut intervals = resamples.intervals(&means, &resamples.groups_with_cells(&ratios));
    if let Some(reference) = reference {
        intervals.swap(reference, count);
    }
    intervals[..count].iter().map(|interval| converted(*interval, |mean| 1.0 - libm::exp(mean))).collect()
}

/// The geometric mean of each algorithm's time over the problem's best.
pub(super) fn slowdowns(results: &Results, goal: &Goal, resamples: &Resamples) -> Vec<Interval> {
    let scale = CostScale::new(results, goal);
    let costs = results.numbers(|cell| scale.cost(cell));
    let least: Vec<f64> =
        costs.rows().map(|row| row.cells().iter().copied().fold(f64::NAN, f64::min)).collect();
    let ratios = costs.map(|row, _, cost| cost - least[row]);
    let means = Effects::fit(&ratios).means(resamples);
    let intervals = resamples.intervals(&means, &resamples.groups_with_cells(&ratios));
    let slowdown = |mean: f64| libm::exp(mean).clamp(1.0, f64::MAX);
    intervals.into_iter().map(|interval| converted(interval, slowdown)).collect()
}

/// By algorithm, whether it failed where nothing says what a failure costs. The worst success would flatter it.
pub(super) fn unpriced_failures(results: &Results, goal: &Goal) -> Vec<bool> {
    let mut unpriced = vec![false; results.algorithms.len()];
    if matches!(goal.failure_score, FailureScore::Par10) {
        let cells = results.rows.iter().filter(|row| row.cutoff.is_none()).flat_map(|row| &row.cells);
        for cell in cells.filter(|cell| cell.is_failure() && !cell.value.is_nan()) {
            unpriced[cell.algorithm] = true;
        }
    }
    unpriced
}

/// Each algorithm's median seconds, scaled by how much longer all problems take than those that it ran on.
pub(super) fn median_seconds(results: &Results) -> Vec<f64> {
    let median = |values: &[f64]| quantile(&sorted_known(values.iter().copied()), 0.5);
    let seconds = results.numbers(|cell| cell.seconds).by_column();
    // A clock too coarse for a run gives zero, which says nothing about a ratio.
    let logs = results.numbers(|cell| libm::log(cell.seconds));
    let effects = Effects::fit(&logs);
    let of_all = median(&effects.of_problems);
    let scaled = |(seconds, own_effects): (&Vec<f64>, Vec<f64>)| {
        let is_plain = seconds.len() == results.rows.len() || own_effects.is_empty();
        median(seconds) * if is_plain { 1.0 } else { libm::exp(of_all - median(&own_effects)) }
    };
    seconds.iter().zip(effects.of_own_problems()).map(scaled).collect()
}

/// The same interval on another scale, which may run the other way.
pub(super) fn converted(interval: Interval, convert: impl Fn(f64) -> f64) -> Interval {
    let [value, one, other] = [interval.value, interval.low, interval.high].map(convert);
    Interval { value, low: one.min(other), high: one.max(other) }
}
