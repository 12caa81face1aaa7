//! From estimates to a policy: one tree that sets apart requests of different winners or costs, and its chances.

use whichalgo_core::random::Random;

use super::Setup;
use super::estimates::{Cell, Estimates};
use super::hazard::hazards;
use super::history::Observation;
use super::policy::{Node, Policy};
use super::region::{Evidence, Region, ratio};
use super::set::AlgorithmSet;
use super::split::{Split, shuffled, thinned};

const DEEPEST: usize = 16;
/// Of a node that is split.
const FEWEST_ROWS: usize = 6;
const LEAST_GAIN: f32 = 0.02;
/// What a difference in the base counts for beside one in the claims.
const BASE_WEIGHT: f32 = 0.2;
/// How many contenders of a request the tree looks at, and the gap at which a claim has fallen to 1/e.
const CONTENDERS: usize = 3;
const SOFTNESS: f32 = 0.05;
/// Forecasts need so many successes on this machine.
const FEWEST_TO_FORECAST: usize = 8;

/// The policy whose exploration is expected to lose at most `share` of the cost.
pub(super) fn policy(
    setup: &Setup,
    observations: &[Observation],
    estimates: &Estimates,
    unsteady: AlgorithmSet,
    share: f64,
    random: &mut Random,
) -> Policy {
    let usual_cost = estimates.bases.iter().map(|&base| ratio(base)).sum::<f32>() / observations.len() as f32;
    let hazards = &hazards(setup, observations, estimates, usual_cost);
    let mut runs = vec![0.0; setup.algorithms];
    observations.iter().for_each(|observation| runs[observation.algorithm] += 1.0);
    let evidence = &Evidence { setup, observations, unsteady, estimates, hazards, runs, usual_cost };
    let mut rows = shuffled(estimates.contexts.clone(), random);
    let mut order = Region::new(evidence, &rows).order();
    let never_offered: Vec<usize> = (0..setup.algorithms).filter(|at| !order.contains(at)).collect();
    order.extend(never_offered);

    let claims = estimates.contexts.clone().map(|row| claims(estimates.cells(row))).collect();
    let mut grower = Grower { evidence, claims, nodes: Vec::new(), regions: Vec::new() };
    grower.grow(&mut rows, 0, random);
    let price = price_of_loss(&grower.regions, share);
    Policy {
        space: estimates.points.space.clone(),
        units: estimates.units,
        leaves: grower.regions.iter().map(|region| region.leaf(price, setup.default)).collect(),
        nodes: grower.nodes,
        order,
        forecasts: estimates.own_successes >= FEWEST_TO_FORECAST,
        edition: 0,
    }
}

/// The least price at which the expected loss is within the share. Dear trials are the first to be priced out.
fn price_of_loss(regions: &[Region], share: f64) -> f32 {
    let total: f32 = regions.iter().map(|region| region.requests * region.stake).sum();
    let requests: f32 = regions.iter().map(|region| region.requests).sum();
    let is_within = |price: f32| {
        regions.iter().map(|region| region.expected_loss(price)).sum::<f32>() <= share as f32 * total
    };
    let prices: Vec<f32> = (-20..40).map(|step| libm::exp2f(step as f32 / 2.0) * requests / total).collect();
    let first_within = prices.partition_point(|&price| !is_within(price));
    prices.get(first_within).copied().filter(|_| share > 0.0).unwrap_or(f32::INFINITY)
}

/// An algorithm's claim to a request. A request's claims add up to 1.
#[derive(Clone, Copy, Default)]
struct Claim {
    algorithm: usize,
    share: f32,
}

fn claims(cells: &[Cell]) -> [Claim; CONTENDERS] {
    let mut best = [(f32::INFINITY, 0); CONTENDERS];
    for cell in cells {
        let mut contender = (cell.effect + cell.penalty, cell.algorithm);
        for place in &mut best {
            if contender.0 < place.0 {
                std::mem::swap(place, &mut contender);
            }
        }
    }
    let shares = best.map(|(level, _)| libm::expf((best[0].0 - level) / SOFTNESS));
    let total: f32 = shares.iter().sum();
    std::array::from_fn(|place| Claim { algorithm: best[place].1, share: shares[place] / total })
}

struct Grower<'a> {
    evidence: &'a Evidence<'a>,
    /// By context.
    claims: Vec<[Claim; CONTENDERS]>,
    nodes: Vec<Node>,
    regions: Vec<Region>,
}

impl Grower<'_> {
    fn grow(&mut self, rows: &mut [u32], depth: usize, random: &mut Random) {
        let least_rows = self.evidence.estimates.effort.least_share * self.claims.len() as f32;
        let may_split = depth < DEEPEST && rows.len() >= FEWEST_ROWS.max(least_rows as usize);
        let Some(split) = may_split.then(|| self.split(rows, random)).flatten() else {
            self.nodes.push(Node::Leaf(self.regions.len()));
            self.regions.push(Region::new(self.evidence, rows));
            return;
        };
        let fork = self.nodes.len();
        self.nodes.push(Node::Leaf(0));
        let [passed, failed] = split.divide(&self.evidence.estimates.points, rows);
        self.grow(passed, depth + 1, random);
        self.nodes[fork] = Node::Fork { split, otherwise: self.nodes.len() };
        self.grow(failed, depth + 1, random);
    }

    /// By the squared error of the claims, and of the base: a leaf's trials are priced by what its requests cost.
    fn split(&self, rows: &[u32], random: &mut Random) -> Option<Split> {
        let search = self.evidence.estimates.effort.policy_search;
        let sample: Vec<u32> = thinned(rows, search.sample).collect();
        let base_slot = self.evidence.setup.algorithms;
        let add = |sums: &mut [f32], row: u32| {
            let claims = &self.claims[row as usize - self.evidence.estimates.contexts.start];
            claims.iter().for_each(|claim| sums[claim.algorithm] += claim.share);
            sums[base_slot] += BASE_WEIGHT * self.evidence.estimates.bases[row as usize];
        };
        let mut whole = vec![0.0; base_slot + 1];
        sample.iter().for_each(|&row| add(&mut whole, row));
        let present: Vec<usize> = (0..=base_slot).filter(|&slot| whole[slot] != 0.0).collect();
        let mut passed = whole.clone();
        Split::best(&self.evidence.estimates.points, rows, search.tries, random, |split| {
            let passes = split.on(&self.evidence.estimates.points);
            present.iter().for_each(|&slot| passed[slot] = 0.0);
            let mut count = 0.0;
            for &row in sample.iter().filter(|&&row| passes(row)) {
                add(&mut passed, row);
                count += 1.0;
            }
            let total = sample.len() as f32;
            if count == 0.0 || count == total {
                return 0.0;
            }
            let excess = |&slot: &usize| (passed[slot] - whole[slot] * count / total).powi(2);
            present.iter().map(excess).sum::<f32>() * total / (count * (total - count)) - LEAST_GAIN
        })
    }
}
