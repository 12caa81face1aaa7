//! One leaf of a policy: its favourite, and how much each rival deserves to be tried.

use super::Setup;
use super::estimates::{Cell, Estimates};
use super::hazard::Hazard;
use super::history::{Observation, Scale};
use super::policy::{Entry, Leaf};
use super::set::AlgorithmSet;
use super::space::TREND;

/// An outcome is never expected more closely than this, so that a small drift is no alarm.
const LEAST_DEVIATION: f32 = 0.2;
/// The favourite is the best by its mean plus so many deviations.
const CAUTION: f32 = 0.3;
/// The chance that an algorithm blows up where little is known of it.
const BLOWUP_CHANCE: f32 = 0.02;
/// What shares of the requests try algorithms that seem hopeless, since the model may be wrong or the world change:
/// for ever, and at first. The second has halved after so many observations.
const LASTING_FLOOR: f32 = 0.002;
const EARLY_FLOOR: f32 = 0.2;
const EARLY: f32 = 200.0;
/// What is added for an algorithm that changed lately.
const UNSTEADY_FLOOR: f32 = 0.02;
/// What is added where a leaf of so many rows has never tried an algorithm: it may be judged by other inputs.
const NOVELTY_FLOOR: f32 = 0.4;
const BUSY_LEAF: f32 = 100.0;
/// What is added on cheap requests for an algorithm that has had few runs anywhere: those may have been its worst.
const SECOND_CHANCE: f32 = 500.0;

/// All that a policy is made from.
pub(super) struct Evidence<'a> {
    pub setup: &'a Setup,
    pub observations: &'a [Observation],
    /// The algorithms that changed lately, and so may change back.
    pub unsteady: AlgorithmSet,
    pub estimates: &'a Estimates,
    pub hazards: &'a [Hazard],
    /// By algorithm.
    pub runs: Vec<f32>,
    /// The mean cost of the requests, in the model's units.
    pub usual_cost: f32,
}

impl Evidence<'_> {
    /// How many deviations a rival is given the benefit of. It narrows with experience, and the more rivals there are.
    fn optimism(&self, rivals: usize) -> f32 {
        let experience = 1.0 + self.estimates.own_successes as f32 / 1000.0;
        2.27 * libm::powf(experience, -0.25) * libm::powf(rivals as f32, -0.4)
    }

    fn second_chance(&self, algorithm: usize, rivals: usize, importance: f32) -> f32 {
        let share = SECOND_CHANCE / (rivals as f32).powi(3);
        share / ((1.0 + self.runs[algorithm]).powi(2) * (1.0 + 4.0 * importance))
    }

    fn floor(&self, rivals: usize) -> f32 {
        (LASTING_FLOOR + EARLY_FLOOR * EARLY / (EARLY + self.estimates.own_successes as f32)) / rivals as f32
    }
}

struct Rival {
    entry: Entry,
    /// How much it deserves to be tried, beside the favourite's 1.
    promise: f32,
    /// What a trial may lose.
    risk: f32,
}

impl Rival {
    fn weight(&self, price: f32) -> f32 {
        let charge = 1.0 + price * self.risk;
        if charge.is_finite() { self.promise / (charge * charge) } else { 0.0 }
    }
}

/// The requests of one leaf.
pub(super) struct Region {
    pub requests: f32,
    /// What the favourite costs on one of them.
    pub stake: f32,
    /// The favourite first.
    rivals: Vec<Rival>,
}

impl Region {
    pub fn new(evidence: &Evidence<'_>, rows: &[u32]) -> Self {
        let &Evidence { setup, estimates, hazards, .. } = evidence;
        let requests = rows.len() as f32;
        let mean = |of_row: &dyn Fn(usize) -> f32| {
            rows.iter().map(|&row| of_row(row as usize)).sum::<f32>() / requests
        };
        let offset_of = |row: usize| estimates.bases[row] - estimates.points.columns[TREND][row];
        let offset = mean(&offset_of);
        let spread = mean(&|row| (offset_of(row) - offset) * (offset_of(row) - offset));
        let is_timed = setup.scale == Scale::Ratio;
        let cost = if is_timed { mean(&|row| ratio(estimates.bases[row])) } else { 1.0 };
        let importance = cost / evidence.usual_cost;

        let wary = |cell: &Cell| {
            let ignorance = (cell.variance / estimates.noise).min(1.0);
            let doubt = CAUTION * cell.variance.sqrt() + cell.variance;
            cell.effect
                + cell.penalty
                + doubt
                + libm::log1pf(BLOWUP_CHANCE * ignorance * importance * hazards[cell.algorithm].blowup)
        };
        let mut cells = mean_cells(setup.algorithms, estimates, rows);
        cells.sort_by(|a, b| wary(a).total_cmp(&wary(b)));
        let favourite = cells[0];
        let stake = if is_timed { cost * ratio(favourite.effect) } else { 1.0 };

        let optimism = evidence.optimism(cells.len());
        let mut trials = vec![0.0; setup.algorithms];
        rows.iter().for_each(|&row| trials[evidence.observations[row as usize].algorithm] += 1.0);
        let floor = |cell: &Cell| {
            let spread_over = cells.len() as f32 * (1.0 + trials[cell.algorithm]);
            let novelty = NOVELTY_FLOOR * (requests / BUSY_LEAF).min(1.0) / (spread_over * spread_over);
            let unsteady = if evidence.unsteady.contains(cell.algorithm) { UNSTEADY_FLOOR } else { 0.0 };
            let second_chance = evidence.second_chance(cell.algorithm, cells.len(), importance);
            evidence.floor(cells.len()) + novelty + unsteady + second_chance
        };
        let rival = |cell: &Cell| {
            let gap = (cell.effect + cell.penalty - favourite.effect - favourite.penalty).max(0.0);
            let bad_case = gap + cell.variance.sqrt();
            let risk =
                if is_timed { ratio(bad_case) - 1.0 + hazards[cell.algorithm].blowup } else { bad_case };
            // Of two that may be equal, the less known is the one to try.
            let share_of_doubt = cell.variance / (cell.variance + favourite.variance);
            let plausibility = libm::expf(-0.5 * gap * gap / (optimism * optimism * cell.variance));
            let promise = 2.0 * share_of_doubt * plausibility + floor(cell) / (1.0 + risk).min(4.0);
            let entry = Entry {
                algorithm: cell.algorithm as u16,
                chance: 0.0,
                offset: offset + cell.effect,
                penalty: cell.penalty,
                reach: hazards[cell.algorithm].reach,
                deviation: (spread + estimates.noise + cell.variance).sqrt().max(LEAST_DEVIATION),
            };
            let exposure = hazards[cell.algorithm].blowup * importance;
            Rival { entry, promise: promise / (1.0 + exposure), risk: stake * risk }
        };
        Self { requests, stake, rivals: cells.iter().map(rival).collect() }
    }

    /// The safest choice first.
    pub fn order(&self) -> Vec<usize> {
        self.rivals.iter().map(|rival| rival.entry.algorithm.into()).collect()
    }

    fn total_weight(&self, price: f32) -> f32 {
        1.0 + self.rivals[1..].iter().map(|rival| rival.weight(price)).sum::<f32>()
    }

    pub fn expected_loss(&self, price: f32) -> f32 {
        let loss: f32 = self.rivals[1..].iter().map(|rival| rival.weight(price) * rival.risk).sum();
        self.requests * loss / self.total_weight(price)
    }

    pub fn leaf(&self, price: f32, default: usize) -> Leaf {
        let total = self.total_weight(price);
        let entry = |rival: &Rival| Entry { chance: rival.weight(price) / total, ..rival.entry };
        let entries: Vec<Entry> = self.rivals.iter().map(entry).collect();
        let yardstick = entries.iter().find(|entry| usize::from(entry.algorithm) == default);
        Leaf { yardstick: yardstick.copied(), entries }
    }
}

/// The cost of a level, kept where sums of such cannot overflow.
pub(super) fn ratio(level: f32) -> f32 {
    libm::expf(level.clamp(-25.0, 25.0))
}

/// Each algorithm's mean over the rows that offered it. Effects are compared within a row, as offers may differ.
fn mean_cells(algorithms: usize, estimates: &Estimates, rows: &[u32]) -> Vec<Cell> {
    let mut sums = vec![Cell::default(); algorithms];
    let mut counts = vec![0.0_f32; algorithms];
    let mut mean_best = 0.0;
    for cells in rows.iter().map(|&row| estimates.cells(row as usize)) {
        let best = cells.iter().map(|cell| cell.effect).fold(f32::INFINITY, f32::min);
        mean_best += best / rows.len() as f32;
        for cell in cells {
            let sum = &mut sums[cell.algorithm];
            sum.effect += cell.effect - best;
            sum.penalty += cell.penalty;
            sum.variance += cell.variance;
            counts[cell.algorithm] += 1.0;
        }
    }
    let mean = |algorithm: usize| Cell {
        algorithm,
        effect: mean_best + sums[algorithm].effect / counts[algorithm],
        penalty: sums[algorithm].penalty / counts[algorithm],
        variance: sums[algorithm].variance / counts[algorithm],
    };
    (0..algorithms).filter(|&algorithm| counts[algorithm] > 0.0).map(mean).collect()
}
