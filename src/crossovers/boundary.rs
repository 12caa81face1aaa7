//! Narrows down where one reign ends and the next begins, and what to measure to narrow it further.

use super::Certainty;
use super::duel::{Duel, Gap, Noise, evidence_needed, is_real_lead};
use super::reigns::Reign;
use super::series::Series;

pub(super) struct Boundary {
    /// The positions of the sizes between which the winner changes.
    pub low: usize,
    pub high: usize,
    pub certainty: Certainty,
    pub estimate: Option<f64>,
    pub next: Option<f64>,
}

pub(super) fn boundary(series: &Series<'_>, before: &Reign, after: &Reign, noise: Noise) -> Boundary {
    let duel = Duel::new(series, before.algorithm, after.algorithm, noise);
    let below = duel.gaps_within(&before.sizes, &after.sizes);
    let above = duel.gaps_within(&after.sizes, &before.sizes);
    let (Some(&nearest_below), Some(&nearest_above)) = (below.first(), above.first()) else {
        let high = after.sizes.start;
        let unmeasured = if above.is_empty() { high } else { high - 1 };
        let next = Some(series.sizes[unmeasured]);
        return Boundary { low: high - 1, high, certainty: Certainty::Unmeasured, estimate: None, next };
    };
    let sure_low = first_convincing(series, &below, 1.0);
    let sure_high = first_convincing(series, &above, -1.0);
    let low = sure_low.unwrap_or(farthest_lead(&below, 1.0));
    let high = sure_high.unwrap_or(farthest_lead(&above, -1.0));
    let estimate = crossing(series, nearest_below, nearest_above);

    let is_inside = |gap: &&Gap| low < gap.at && gap.at < high;
    let by_lead = |a: &&Gap, b: &&Gap| a.lead.abs().total_cmp(&b.lead.abs());
    let closest = [nearest_below, nearest_above].into_iter().filter(is_inside).min_by(by_lead);
    let last = series.sizes.len() - 1;
    let (certainty, next) = match (sure_low, sure_high, closest) {
        (Some(_), Some(_), None) => (Certainty::Clear, new_size_between(series, low, high, estimate)),
        (Some(_), Some(_), Some(gap)) => (Certainty::Noisy, Some(series.sizes[gap.at])),
        (_, None, _) if high == last => (Certainty::Doubtful, Some(step_beyond(series))),
        (_, None, _) => (Certainty::Doubtful, Some(series.sizes[high])),
        (None, _, _) => (Certainty::Doubtful, Some(series.sizes[low])),
    };
    Boundary { low, high, certainty, estimate: Some(estimate), next }
}

/// The size by which the gaps, taken together, show that the side of this `sign` is ahead.
fn first_convincing(series: &Series<'_>, gaps: &[&Gap], sign: f64) -> Option<usize> {
    let mut evidence = 0.0;
    let convinces = |gap: &&&Gap| {
        evidence += sign * gap.evidence();
        evidence >= evidence_needed(series)
    };
    gaps.iter().find(convinces).map(|gap| gap.at).filter(|_| is_real_lead(series, gaps, sign))
}

/// The last size at which the side of this `sign` is ahead at all.
fn farthest_lead(gaps: &[&Gap], sign: f64) -> usize {
    gaps.iter().rfind(|gap| sign * gap.lead >= 0.0).unwrap_or(&gaps[0]).at
}

/// Where the line between two gaps passes zero. A failure's gap has no size, so then it is halfway.
fn crossing(series: &Series<'_>, below: &Gap, above: &Gap) -> f64 {
    let is_crossed = below.lead > above.lead && !below.has_failure && !above.has_failure;
    let share = if is_crossed { (below.lead / (below.lead - above.lead)).clamp(0.0, 1.0) } else { 0.5 };
    series.size_between(below.at, above.at, share).clamp(series.sizes[below.at], series.sizes[above.at])
}

/// A round size near the estimate. Nothing where no whole size is left between the two.
fn new_size_between(series: &Series<'_>, low: usize, high: usize, estimate: f64) -> Option<f64> {
    let is_inside = |size: &f64| series.sizes[low] < *size && *size < series.sizes[high];
    let targets = [estimate, series.size_between(low, high, 0.5)].into_iter();
    targets.flat_map(|target| (2..=12).map(move |digits| rounded(series, target, digits))).find(is_inside)
}

/// As far beyond the largest size as that is beyond the one before, and at least twice as large.
fn step_beyond(series: &Series<'_>) -> f64 {
    let last = series.sizes.len() - 1;
    rounded(series, series.size_between(last - 1, last, 2.0).max(2.0 * series.sizes[last]), 9)
}

/// To significant digits, and to a whole number where all sizes are.
fn rounded(series: &Series<'_>, size: f64, digits: usize) -> f64 {
    let size = format!("{size:.*e}", digits - 1).parse().unwrap_or(size);
    if series.sizes.iter().all(|size| size.fract() == 0.0) { size.round() } else { size }
}
