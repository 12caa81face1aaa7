//! Guards against the rare trial that costs as much as hundreds of requests, such as a quadratic sort of a long list.

use super::Setup;
use super::estimates::Estimates;
use super::history::{Observation, Origin, Scale};
use super::region::ratio;
use super::space::TREND;

/// An algorithm may run on requests about five times as hard as the hardest that it has had.
const STEP: f32 = 1.6;
/// It may also run on any request that would cost less than this share of all requests so far, of which it
/// expects at least so many.
const HARMLESS_SHARE: f32 = 0.01;
const FEWEST_REQUESTS: f32 = 400.0;
/// Slowdowns up to this are the ordinary price of exploring.
const ORDINARY_SLOWDOWN: f32 = 6.0;
/// One dreadful run may have been a cold start, so it must not bar an algorithm for good.
const WORST_BLOWUP: f32 = 10.0;
/// A run that loses less than this share of a usual request's cost says nothing, however slow it was.
const SLIGHT_LOSS: f32 = 0.25;
/// Of so many runs of any algorithm, one may have been interrupted.
const RUNS_PER_INTERRUPTION: usize = 300;

#[derive(Clone, Copy)]
pub(super) struct Hazard {
    /// The highest trend of a request that the algorithm may be given.
    pub reach: f32,
    /// By how much the slowdown of its worst runs exceeds an ordinary one.
    pub blowup: f32,
}

/// By algorithm. `usual_cost` is in the model's units.
pub(super) fn hazards(
    setup: &Setup,
    observations: &[Observation],
    estimates: &Estimates,
    usual_cost: f32,
) -> Vec<Hazard> {
    if setup.scale != Scale::Ratio {
        return vec![Hazard { reach: f32::INFINITY, blowup: 0.0 }; setup.algorithms];
    }
    let trends = &estimates.points.columns[TREND];
    let so_far: f32 = trends.iter().map(|&trend| ratio(trend)).sum();
    let total = so_far * (FEWEST_REQUESTS / trends.len() as f32).max(1.0);
    let cheapest = trends.iter().copied().fold(f32::INFINITY, f32::min);
    let mut reaches = vec![libm::logf(total * HARMLESS_SHARE).max(cheapest + STEP); setup.algorithms];
    for (observation, trend) in observations.iter().zip(trends) {
        let reach = &mut reaches[observation.algorithm];
        *reach = reach.max(trend + STEP);
    }
    reaches[setup.default] = f32::INFINITY;

    let mut slowdowns = vec![Vec::new(); setup.algorithms];
    for row in estimates.contexts.clone() {
        let Observation { algorithm, cost: Some(cost), origin: Origin::HERE, .. } = observations[row] else {
            continue;
        };
        let best_effect = estimates.cells(row).iter().map(|cell| cell.effect).fold(f32::INFINITY, f32::min);
        let best = ratio(estimates.bases[row] + best_effect);
        let own = ratio((setup.scale.level(cost) - estimates.units.centre) as f32);
        slowdowns[algorithm].push(if own - best > SLIGHT_LOSS * usual_cost { own / best } else { 1.0 });
    }
    let hazard = |(reach, slowdowns)| Hazard { reach, blowup: blowup(slowdowns) };
    reaches.into_iter().zip(slowdowns).map(hazard).collect()
}

fn blowup(mut slowdowns: Vec<f32>) -> f32 {
    slowdowns.sort_by(|a, b| b.total_cmp(a));
    let worst = slowdowns.get(slowdowns.len() / RUNS_PER_INTERRUPTION);
    worst.map_or(0.0, |slowdown| (slowdown - ORDINARY_SLOWDOWN).clamp(0.0, WORST_BLOWUP))
}
