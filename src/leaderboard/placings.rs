//! Puts the algorithms of one table of results in order.

use std::f64::consts::LN_10;
use std::ops::Range;

use whichalgo_core::error::{Result, bail};
use whichalgo_core::message::{message, setting};
use whichalgo_core::stats::jackknife::are_enough;
use whichalgo_core::stats::ranks::round_for_ranking;

use super::caveats::Caveats;
use super::duels::Duels;
use super::ratios::{converted, median_seconds, skills, slowdowns, unpriced_failures};
use super::read::Part;
use super::resample::{Resamples, group_numbers};
use super::results::{Results, Source};
use super::skipped::fail_on_skipped_problems;
use super::strengths::Strengths;
use crate::Interval;
use crate::options::Options;
use crate::targets::Goal;

/// Memory grows with the square of the algorithms, and time with the cube.
const MOST_ALGORITHMS: usize = 2000;
const DIAGRAM_ALGORITHMS: usize = 20;
const MEAN_ELO: f64 = 1000.0;
/// A lead of 400 points means odds of ten to one.
const ELO_PER_STRENGTH: f64 = 400.0 / LN_10;

/// One algorithm's line of a [`Leaderboard`](crate::Leaderboard).
///
/// The ends of an interval are NaN where the algorithm ran in fewer than six groups of problems.
#[derive(Clone, Debug, PartialEq)]
#[non_exhaustive]
pub struct Placing {
    /// The value of [`by`](crate::LeaderboardOptions::by) that it is for.
    pub part: Option<String>,
    /// The algorithm's name.
    pub algorithm: String,
    /// On how many problems it ran.
    pub problems: usize,
    /// Its mean rank; 1 is best.
    pub mean_rank: Interval,
    /// The share of the other algorithms that it beats on a problem, a tie counting half.
    pub win_rate: Interval,
    /// 1 less the geometric mean of its loss over the reference's. Nothing without losses or a reference.
    pub skill: Option<Interval>,
    /// Its Bradley-Terry strength. The mean is 1,000, and a lead of 400 means odds of ten to one.
    pub elo: Interval,
    /// Where the metric is a time, the geometric mean of its time over each problem's best.
    /// Nothing if it failed on a problem without a cutoff, unless a failure score is given.
    pub slowdown: Option<Interval>,
    /// Whether it is the first, or the test does not show that the first is better.
    pub is_tied_with_best: bool,
    /// Of Wilcoxon's test against the first, with Holm's correction. Nothing for the first itself.
    pub p_value: Option<f64>,
    /// On how many problems a run failed.
    pub failures: usize,
    /// Its median time, as if it had run on every problem. Nothing without runtimes.
    pub median_seconds: Option<f64>,
    /// Whether no other algorithm is both quicker and more often the winner.
    pub is_on_pareto_front: bool,
}

/// What the critical-difference diagram shows.
#[derive(Clone, Debug, Default)]
pub(super) struct Diagram {
    /// How many of the first placings.
    pub shown: usize,
    /// Each longest run of places in which the first clearly beats none of the others.
    pub bands: Vec<Range<usize>>,
}

pub(super) struct Ranking {
    /// The best first.
    pub placings: Vec<Placing>,
    pub diagram: Diagram,
}

/// The part must have a problem with two algorithms.
pub(super) fn rank(
    Part { label, mut results }: Part,
    reference: Option<&str>,
    goal: &Goal,
    options: &Options,
    caveats: &mut Caveats,
) -> Result<Ranking> {
    keep_comparable(&mut results, goal, caveats)?;
    let groups = group_numbers(&results);
    let resamples = Resamples::new(&groups, options.seed);
    let mut placings = figures(&results, reference, goal, &resamples, options)?;

    let most_problems = placings.iter().map(|placing| placing.problems).max().unwrap_or(0);
    // A few lucky runs must not take the first place.
    let is_untried =
        |placing: &Placing| !are_enough(placing.problems as f64) && 2 * placing.problems < most_problems;
    let win_rate = |algorithm: usize| (placings[algorithm].win_rate.value * 1e9).round();
    let mut order: Vec<usize> = (0..placings.len()).collect();
    order.sort_by(|&a, &b| win_rate(b).total_cmp(&win_rate(a)));
    order.sort_by_key(|&algorithm| is_untried(&placings[algorithm]));
    let tried = order.partition_point(|&algorithm| !is_untried(&placings[algorithm]));
    caveats.untried.extend(order[tried..].iter().map(|&algorithm| results.algorithms[algorithm].clone()));
    caveats.lacks_intervals |=
        order[..tried].iter().any(|&algorithm| placings[algorithm].win_rate.low.is_nan());

    let duels = Duels::new(&results, &groups, goal);
    for (&rival, test) in order[1..].iter().zip(duels.tests(order[0], &order[1..])) {
        placings[rival].p_value = Some(test.p_value);
        placings[rival].is_tied_with_best = !test.shows_a_lead(goal.level);
    }
    let labelled = |&algorithm: &usize| Placing { part: label.clone(), ..placings[algorithm].clone() };
    let mut placings: Vec<Placing> = order.iter().map(labelled).collect();
    mark_pareto_front(&mut placings[..tried]);
    let shown = if label.is_none() { tried.min(DIAGRAM_ALGORITHMS) } else { 0 };
    let bands = bands(&duels, &order[..shown], &placings, goal.level);
    Ok(Ranking { placings, diagram: Diagram { shown, bands } })
}

/// Leaves a table in which every algorithm is linked to every other, and every problem has two.
fn keep_comparable(results: &mut Results, goal: &Goal, caveats: &mut Caveats) -> Result<()> {
    let is_linked = results.largest_linked_set();
    let problems = results.count(|_| true);
    let unlinked = (0..problems.len()).filter(|&algorithm| !is_linked[algorithm] && problems[algorithm] > 0);
    caveats.unlinked.extend(unlinked.map(|algorithm| results.algorithms[algorithm].clone()));
    results.keep_algorithms(&is_linked);
    let count = results.algorithms.len();
    if count > MOST_ALGORITHMS {
        bail!(message![
            "a leaderboard takes at most {MOST_ALGORITHMS} algorithms, and there are {count}; choose some with ",
            setting("algorithms")
        ]);
    }
    results.rows.retain(|row| !row.cells.is_empty());
    let failed = fail_on_skipped_problems(results, goal);
    caveats.kept_to_easy.extend(failed.into_iter().map(|algorithm| results.algorithms[algorithm].clone()));
    caveats.lone_problems += results.rows.iter().filter(|row| row.cells.len() == 1).count();
    results.rows.retain(|row| row.cells.len() > 1);
    caveats.has_missing_runs |= results.rows.iter().any(|row| row.cells.len() < count);
    Ok(())
}

/// In the order of the algorithms, and before any test.
fn figures(
    results: &Results,
    reference: Option<&str>,
    goal: &Goal,
    resamples: &Resamples,
    options: &Options,
) -> Result<Vec<Placing>> {
    let ranks = results.numbers(|cell| cell.rank);
    let groups = resamples.groups_with_cells(&ranks);
    let ratings = Strengths::fit(&ranks, &options.control)?.ratings(resamples, &options.control)?;
    let win_rates = resamples.intervals(&ratings.win_rate, &groups);
    let strengths = resamples.intervals(&ratings.strength, &groups);
    let skills = reference.map(|reference| skills(results, reference, goal, resamples));
    let slowdowns = goal.is_time().then(|| slowdowns(results, goal, resamples));
    let problems = results.count(|cell| cell.source != Source::Skipped);
    let failures =
        results.count(|cell| matches!(cell.source, Source::SometimesFailed | Source::AlwaysFailed));
    let lost = results.count(|cell| cell.source == Source::AlwaysFailed);
    // A stand-in for every one of its values would make up a figure.
    let has_succeeded = |at: usize| lost[at] < problems[at];
    let has_unpriced_failure = unpriced_failures(results, goal);
    let seconds = median_seconds(results);

    let rivals = (results.algorithms.len() - 1) as f64;
    let is_known = |interval: &Interval| !interval.value.is_nan();
    let mut placings = Vec::new();
    for (at, name) in results.algorithms.iter().enumerate() {
        let win_rate = converted(win_rates[at], |rate| rate.clamp(0.0, 1.0));
        placings.push(Placing {
            part: None,
            algorithm: name.clone(),
            problems: problems[at],
            mean_rank: converted(win_rate, |rate| round_for_ranking(1.0 + rivals * (1.0 - rate))),
            win_rate,
            skill: skills.as_ref().filter(|_| has_succeeded(at)).map(|skills| skills[at]).filter(is_known),
            elo: converted(strengths[at], |strength| MEAN_ELO + ELO_PER_STRENGTH * strength),
            slowdown: slowdowns
                .as_ref()
                .filter(|_| has_succeeded(at) && !has_unpriced_failure[at])
                .map(|slowdowns| slowdowns[at])
                .filter(is_known),
            is_tied_with_best: true,
            p_value: None,
            failures: failures[at],
            median_seconds: Some(seconds[at]).filter(|seconds| !seconds.is_nan()),
            is_on_pareto_front: false,
        });
    }
    Ok(placings)
}

/// The placings are in the order of their win rates.
fn mark_pareto_front(placings: &mut [Placing]) {
    let mut quickest_of_better = f64::INFINITY;
    for equals in placings.chunk_by_mut(|a, b| a.win_rate.value == b.win_rate.value) {
        let quickest =
            equals.iter().filter_map(|placing| placing.median_seconds).fold(f64::INFINITY, f64::min);
        if quickest < quickest_of_better {
            equals
                .iter_mut()
                .for_each(|placing| placing.is_on_pareto_front = placing.median_seconds == Some(quickest));
            quickest_of_better = quickest;
        }
    }
}

/// Each algorithm is tested against those after it. The first one's tests are those of the table.
fn bands(duels: &Duels<'_>, order: &[usize], placings: &[Placing], level: f64) -> Vec<Range<usize>> {
    let mut bands: Vec<Range<usize>> = Vec::new();
    for start in 0..order.len() {
        let first_beaten = if start == 0 {
            placings[1..].iter().position(|placing| !placing.is_tied_with_best)
        } else {
            duels.tests(order[start], &order[start + 1..]).iter().position(|test| test.shows_a_lead(level))
        };
        let end = first_beaten.map_or(order.len(), |rival| order.len().min(start + 1 + rival));
        if end > start + 1 && bands.last().is_none_or(|band| band.end < end) {
            bands.push(start..end);
        }
    }
    bands
}
