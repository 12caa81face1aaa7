//! Divides a series into reigns: runs of sizes with one winner.
//!
//! The best at each size would change with every flicker of noise. So each change costs something, and the division
//! that explains the gaps most cheaply is found by dynamic programming.

use std::collections::BTreeSet;
use std::ops::Range;

use whichalgo_core::parallel::Parallel;

use super::duel::{Duel, Noise, is_real_lead};
use super::series::Series;

/// The cost of reigning beyond the sizes at which an algorithm ran.
const FORBIDDEN: f64 = 1e9;
/// The most that one size can speak against an algorithm.
const CERTAIN: f64 = 1e3;
/// Among this many sizes, one single run that stands alone is taken for an outlier.
const SIZES_WITH_OUTLIERS: usize = 12;

pub(super) struct Reign {
    pub algorithm: usize,
    /// Positions among the sizes.
    pub sizes: Range<usize>,
}

/// There is at least one.
pub(super) fn reigns(series: &Series<'_>, noise: Noise) -> Vec<Reign> {
    let count = series.sizes.len();
    let best: Vec<usize> = (0..count).map(|at| series.order_at(at)[0]).collect();
    let candidates = Vec::from_iter(BTreeSet::from_iter(best.iter().copied()));
    let change_cost = libm::log(count as f64);
    let costs =
        candidates.iter().par_map(1, |&algorithm| costs(series, algorithm, &best, change_cost, noise));
    let mut winners: Vec<usize> =
        cheapest_path(&costs, change_cost).iter().map(|&at| candidates[at]).collect();
    while let Some(heir) = heir_of_a_chance_reign(series, &runs_of(&winners), noise) {
        winners[heir.sizes].fill(heir.algorithm);
    }
    admit_at_end(series, &mut winners, best[0], 0..count, noise);
    admit_at_end(series, &mut winners, best[count - 1], (0..count).rev(), noise);
    runs_of(&winners)
}

fn runs_of(winners: &[usize]) -> Vec<Reign> {
    let mut reigns: Vec<Reign> = Vec::new();
    for run in winners.chunk_by(|a, b| a == b) {
        let start = reigns.last().map_or(0, |reign| reign.sizes.end);
        reigns.push(Reign { algorithm: run[0], sizes: start..start + run.len() });
    }
    reigns
}

/// Between two equal algorithms, luck adds up to pay for a change. This finds a reign that does not beat its
/// neighbour's algorithm, and gives it to that.
fn heir_of_a_chance_reign(series: &Series<'_>, reigns: &[Reign], noise: Noise) -> Option<Reign> {
    let mut pairs =
        Vec::from_iter(reigns.windows(2).flat_map(|pair| [[&pair[0], &pair[1]], [&pair[1], &pair[0]]]));
    pairs.sort_by_key(|[reign, _]| reign.sizes.len());
    let is_chance = |[reign, neighbor]: &[&Reign; 2]| {
        let duel = Duel::new(series, reign.algorithm, neighbor.algorithm, noise);
        let gaps = duel.gaps_within(&reign.sizes, &neighbor.sizes);
        let is_covered = reign.sizes.clone().all(|at| duel.gap_at(series, at).is_some());
        is_covered && !is_real_lead(series, &gaps, 1.0)
    };
    let [reign, neighbor] = pairs.into_iter().find(is_chance)?;
    Some(Reign { algorithm: neighbor.algorithm, sizes: reign.sizes.clone() })
}

/// By size, the evidence against the algorithm being the winner.
fn costs(series: &Series<'_>, algorithm: usize, best: &[usize], change_cost: f64, noise: Noise) -> Vec<f64> {
    let mut costs = vec![0.0; best.len()];
    let of_single_run = if best.len() >= SIZES_WITH_OUTLIERS { 1.5 * change_cost } else { CERTAIN };
    for &rival in BTreeSet::from_iter(best).into_iter().filter(|&&rival| rival != algorithm) {
        let duel = Duel::new(series, rival, algorithm, noise);
        for gap in (0..best.len()).filter(|&at| best[at] == rival).filter_map(|at| duel.gap_at(series, at)) {
            costs[gap.at] =
                gap.evidence().max(0.0).min(if gap.is_repeated { CERTAIN } else { of_single_run });
        }
    }
    let is_absent = |at: &usize| !series.has_run(algorithm, *at);
    let beyond = (0..best.len()).take_while(is_absent).chain((0..best.len()).rev().take_while(is_absent));
    beyond.for_each(|at| costs[at] = FORBIDDEN);
    costs
}

/// For each size, a position among the candidates, whose `costs` are by size.
fn cheapest_path(costs: &[Vec<f64>], change_cost: f64) -> Vec<usize> {
    let cheapest =
        |totals: &[f64]| (0..totals.len()).min_by(|&a, &b| totals[a].total_cmp(&totals[b])).unwrap_or(0);
    let mut totals = vec![0.0; costs.len()];
    let mut origins: Vec<Vec<usize>> = Vec::new();
    for at in 0..costs[0].len() {
        let leader = cheapest(&totals);
        let by_change = totals[leader] + change_cost;
        origins
            .push((0..costs.len()).map(|own| if totals[own] <= by_change { own } else { leader }).collect());
        totals.iter_mut().zip(costs).for_each(|(total, own)| *total = total.min(by_change) + own[at]);
    }
    let mut current = cheapest(&totals);
    let mut path = vec![0; origins.len()];
    for (step, origins) in path.iter_mut().zip(&origins).rev() {
        *step = current;
        current = origins[current];
    }
    path
}

/// A lead at either end of the series may be where a crossover begins, so even a slight one is worth a mention.
fn admit_at_end(
    series: &Series<'_>,
    winners: &mut [usize],
    challenger: usize,
    inwards: impl Iterator<Item = usize>,
    noise: Noise,
) {
    let inwards = Vec::from_iter(inwards);
    let holder = winners[inwards[0]];
    let duel = Duel::new(series, challenger, holder, noise);
    let reign = inwards.iter().take_while(|&&at| winners[at] == holder).count();
    let is_ahead = |at: &&usize| duel.gap_at(series, **at).is_some_and(|gap| gap.lead > 0.0);
    let ahead = inwards.iter().take_while(is_ahead).count();
    // Among many sizes, a lead at only a few is a flicker.
    if inwards.len() / SIZES_WITH_OUTLIERS < ahead && ahead < reign {
        inwards[..ahead].iter().for_each(|&at| winners[at] = challenger);
    }
}
