//! Two algorithms along a series: the gap between them at each size, and how much of it may be noise.

use std::ops::Range;

use whichalgo_core::stats::summary::{mean, quantile, sorted_known, standard_deviation};

use super::series::Series;

/// From this many sizes, single runs show their noise by how they scatter about a smooth curve.
pub(super) const SIZES_TO_SHOW_NOISE: usize = 8;
/// From this many they are so close that scatter is not curvature, and counts beside that of repeated runs.
const DENSE: usize = 20;
/// The standard error of the gap between two single timings, where nothing shows it.
pub(super) const USUAL_TIMING_NOISE: f64 = 0.02;
/// The standard deviation of a normal distribution over its median absolute deviation.
const DEVIATIONS: f64 = 1.4826;

/// The evidence of a lead of 1.96 standard errors, which noise exceeds once in twenty times.
const CONVINCING: f64 = 1.92;

/// How much noise to expect at least.
#[derive(Clone, Copy)]
pub(super) struct Noise {
    /// However often the runs were repeated.
    pub always: f64,
    /// Where there are neither repeats nor enough sizes.
    pub if_unknown: f64,
}

#[derive(Clone, Copy)]
pub(super) struct Gap {
    /// The position of its size.
    pub at: usize,
    /// How much lower the first algorithm's cost is than the second's.
    pub lead: f64,
    variance: f64,
    /// On how many problems it was measured.
    problems: f64,
    /// Whether several runs or problems show its noise.
    pub is_repeated: bool,
    pub has_failure: bool,
}

impl Gap {
    /// The logarithm of how much likelier the gap is if the first algorithm is ahead than if the second is.
    pub fn evidence(&self) -> f64 {
        self.lead * self.lead.abs() / self.variance / 2.0
    }
}

pub(super) struct Duel {
    /// At the sizes where both ran on one problem.
    pub gaps: Vec<Gap>,
}

impl Duel {
    pub fn new(series: &Series<'_>, first: usize, second: usize, noise: Noise) -> Self {
        let mut gaps: Vec<Gap> =
            (0..series.sizes.len()).filter_map(|at| gap(series, first, second, at)).collect();
        // A few repeats may agree by chance, so no size is taken to be quieter than the typical one.
        let typical = quantile(&sorted_known(gaps.iter().map(|gap| gap.variance * gap.problems)), 0.5);
        let fewest = if typical.is_nan() { SIZES_TO_SHOW_NOISE } else { DENSE };
        let scatter = if gaps.len() >= fewest { scatter(series, &gaps) } else { f64::NAN };
        for gap in &mut gaps {
            let shown = gap.variance.max(typical / gap.problems).max(scatter * scatter);
            let variance = if shown.is_nan() { noise.if_unknown * noise.if_unknown } else { shown };
            gap.variance = variance.max(noise.always * noise.always);
        }
        Self { gaps }
    }

    /// The gaps within a run of sizes, starting from the end that is next to its `neighbor`.
    pub fn gaps_within(&self, sizes: &Range<usize>, neighbor: &Range<usize>) -> Vec<&Gap> {
        let mut gaps: Vec<&Gap> = self.gaps.iter().filter(|gap| sizes.contains(&gap.at)).collect();
        if neighbor.start > sizes.start {
            gaps.reverse();
        }
        gaps
    }

    /// The gap at a size, interpolated where it was not measured. Nothing beyond the measured ones.
    pub fn gap_at(&self, series: &Series<'_>, at: usize) -> Option<Gap> {
        let next = self.gaps.partition_point(|gap| gap.at < at);
        let after = *self.gaps.get(next)?;
        if after.at == at {
            return Some(after);
        }
        let before = self.gaps[next.checked_sub(1)?];
        let share = series.share_between(before.at, at, after.at);
        let lead = (1.0 - share) * before.lead + share * after.lead;
        Some(Gap { at, lead, variance: before.variance.max(after.variance), ..before })
    }
}

/// More sizes give noise more chances.
pub(super) fn evidence_needed(series: &Series<'_>) -> f64 {
    CONVINCING.max(1.4 * libm::log(series.sizes.len() as f64))
}

/// Whether the side of this `sign` is ahead by more than noise would put it anywhere in the series: at one size, or
/// over the first few gaps together.
pub(super) fn is_real_lead(series: &Series<'_>, gaps: &[&Gap], sign: f64) -> bool {
    let needed = evidence_needed(series);
    let mut weight = 0.0;
    let mut weighted_lead = 0.0;
    gaps.iter().any(|gap| {
        weight += 1.0 / gap.variance;
        weighted_lead += gap.lead / gap.variance;
        let together = Gap { lead: weighted_lead / weight, variance: 1.0 / weight, ..**gap };
        sign * gap.evidence() >= needed || sign * together.evidence() >= needed
    })
}

fn gap(series: &Series<'_>, first: usize, second: usize, at: usize) -> Option<Gap> {
    let scale = series.scale;
    let mut leads = Vec::new();
    let mut of_runs = f64::NAN;
    let mut has_failure = false;
    for problem in &series.problems[at] {
        let (Some(one), Some(other)) = (problem.measurement(first), problem.measurement(second)) else {
            continue;
        };
        leads.push(scale.cost(other, problem) - scale.cost(one, problem));
        // Where only one was repeated, the other is taken to be as noisy.
        of_runs = 2.0 * mean([scale.variance(one), scale.variance(other)]);
        has_failure |= one.value.is_nan() || other.value.is_nan();
    }
    let problems = leads.len() as f64;
    let spread = standard_deviation(&leads);
    let variance = if leads.len() > 1 { spread * spread / problems } else { of_runs };
    let lead = Some(mean(leads)).filter(|lead| lead.is_finite())?;
    Some(Gap { at, lead, variance, problems, is_repeated: !variance.is_nan(), has_failure })
}

/// The standard deviation of the gaps, by how far each lies from the line between its neighbours.
fn scatter(series: &Series<'_>, gaps: &[Gap]) -> f64 {
    let deviation = |three: &[Gap]| {
        let share = series.share_between(three[0].at, three[1].at, three[2].at);
        let expected = (1.0 - share) * three[0].lead + share * three[2].lead;
        (three[1].lead - expected).abs() / (1.0 + share * share + (1.0 - share) * (1.0 - share)).sqrt()
    };
    DEVIATIONS * quantile(&sorted_known(gaps.windows(3).map(deviation)), 0.5)
}
