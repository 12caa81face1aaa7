//! What each offered algorithm would have cost on some requests, and how sure that is.

use std::ops::Range;

use whichalgo_core::random::Random;
use whichalgo_core::stats::summary::mean;

use super::Setup;
use super::boost::Booster;
use super::effort::Effort;
use super::history::{Observation, Origin, Scale};
use super::space::Points;

/// What certain failure adds to a level: as a ratio, a hundredfold.
pub(super) const FAILURE_PENALTY: f32 = 4.6;
/// The weight of other machines' observations halves when this machine has made so many.
const OWN_EVIDENCE: f32 = 500.0;

/// One algorithm on one request.
#[derive(Clone, Copy, Debug, Default)]
pub(super) struct Cell {
    pub algorithm: usize,
    /// What it adds to the request's base.
    pub effect: f32,
    /// What its failures add.
    pub penalty: f32,
    pub variance: f32,
}

/// Turns levels into numbers around 0 that vary about as the logarithms of times do.
#[derive(Clone, Copy, Debug)]
pub(super) struct Units {
    pub centre: f64,
    pub size: f64,
}

impl Units {
    /// `levels` are by observation.
    fn of(setup: &Setup, observations: &[Observation], levels: &[Option<f64>]) -> Self {
        let count = levels.iter().flatten().count().max(1) as f64;
        let centre = levels.iter().flatten().map(|level| level / count).sum::<f64>();
        if setup.scale == Scale::Ratio {
            return Self { centre, size: 1.0 };
        }
        // Each algorithm counts alike, or a favourite with a constant score would shrink the unit to nothing.
        let mut deviations = vec![Vec::new(); setup.algorithms];
        for (observation, level) in observations.iter().zip(levels) {
            deviations[observation.algorithm].extend(level.map(|level| (level - centre).abs()));
        }
        let deviation = mean(deviations.into_iter().filter(|own| !own.is_empty()).map(mean));
        Self { centre, size: if deviation > 0.0 { 2.0 * deviation } else { 1.0 } }
    }

    #[inline]
    pub fn level(self, value: f32) -> f64 {
        self.centre + self.size * f64::from(value)
    }
}

pub(super) struct Estimates {
    pub points: Points,
    pub units: Units,
    /// The rows that have cells.
    pub contexts: Range<usize>,
    /// By row: what is expected of an average algorithm on this machine.
    pub bases: Vec<f32>,
    /// The variance of the noise.
    pub noise: f32,
    /// How many successes were seen on this machine.
    pub own_successes: usize,
    pub effort: Effort,
    cells: Cells,
}

pub(super) struct Cells {
    /// By row, and one more.
    starts: Vec<usize>,
    pub all: Vec<Cell>,
}

impl Cells {
    fn new(observations: &[Observation], first_context: usize) -> Self {
        let mut cells = Self { starts: vec![0; first_context + 1], all: Vec::new() };
        for observation in &observations[first_context..] {
            cells
                .all
                .extend(observation.offered.iter().map(|algorithm| Cell { algorithm, ..Cell::default() }));
            cells.starts.push(cells.all.len());
        }
        cells
    }

    pub fn span(&self, row: usize) -> Range<usize> {
        self.starts[row]..self.starts[row + 1]
    }
}

impl Estimates {
    /// Estimates for the observations from `first_context` on. One of weight 0 is not learned from.
    pub fn fit(
        setup: &Setup,
        observations: &[Observation],
        first_context: usize,
        effort: Effort,
        random: &mut Random,
    ) -> Self {
        let is_own_success = |it: &&Observation| it.origin == Origin::HERE && it.cost.is_some();
        let own_successes = observations.iter().filter(is_own_success).count();
        let foreign = OWN_EVIDENCE / (OWN_EVIDENCE + own_successes as f32);
        let weight = |it: &Observation| it.weight * if it.origin == Origin::HERE { 1.0 } else { foreign };

        let level =
            |it: &Observation| it.cost.filter(|_| it.weight > 0.0).map(|cost| setup.scale.level(cost));
        let levels: Vec<Option<f64>> = observations.iter().map(level).collect();
        let units = Units::of(setup, observations, &levels);
        let in_units =
            |level: &Option<f64>| level.map_or(0.0, |level| (level - units.centre) / units.size) as f32;
        let targets: Vec<f32> = levels.iter().map(in_units).collect();
        let weights: Vec<f32> = observations.iter().map(|it| it.cost.map_or(0.0, |_| weight(it))).collect();

        let points = Points::new(&setup.is_category, observations, &targets, &weights);
        let mut cells = Cells::new(observations, first_context);
        let mut costs = Booster::new(setup, observations, &points, &cells, targets, weights, effort);
        let bases = costs.fit_costs(observations, random);
        let Booster { effects, variances, noise, drift, .. } = costs;
        for (cell, (effect, variance)) in cells.all.iter_mut().zip(effects.into_iter().zip(variances)) {
            cell.effect = effect;
            cell.variance = variance;
        }

        if observations.iter().any(|it| it.cost.is_none()) {
            let failed = observations.iter().map(|it| f32::from(it.cost.is_none())).collect();
            let weights = observations.iter().map(weight).collect();
            let mut failures = Booster::new(setup, observations, &points, &cells, failed, weights, effort);
            failures.fit_rates(noise, drift, random);
            let Booster { effects, variances, .. } = failures;
            for (cell, (rate, variance)) in cells.all.iter_mut().zip(effects.into_iter().zip(variances)) {
                cell.penalty = FAILURE_PENALTY * rate.clamp(0.0, 1.0);
                cell.variance = cell.variance.min(variance);
            }
        }
        Self {
            points,
            units,
            contexts: first_context..observations.len(),
            bases,
            noise,
            own_successes,
            effort,
            cells,
        }
    }

    /// One for each algorithm that was offered.
    pub fn cells(&self, row: usize) -> &[Cell] {
        &self.cells.all[self.cells.span(row)]
    }
}
