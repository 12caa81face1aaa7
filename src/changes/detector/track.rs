//! What the nights so far say of one benchmark: its level, its noise and how it follows the machine.

use super::robust::{error_size, latest, median, midmean, variance};
use super::similar::{MOST_SIMILAR, SimilarNights};
use super::{LEAST_NIGHTS, MEMORY, Observation};

/// The weight of the belief that a benchmark moves just as the machine does, in squared deviations of its noise.
const SENSITIVITY_PRIOR: f64 = 100.0;
const MOST_SENSITIVITY: f64 = 2.0;
/// In the variance of a baseline, no night counts as farther off.
const MOST_DEVIATIONS: f64 = 3.0;
/// Values that differ by less than this share differ by rounding alone.
const ROUNDING: f64 = 1e-12;
/// A drift is a step once it has held for this many nights, at this share of the bar for one night.
const SLOW_STEP_NIGHTS: usize = 4;
const SLOW_STEP_SHARE: f64 = 0.52;
/// Each of those nights has this share of their mean.
const SLOW_STEP_EVENNESS: f64 = 0.55;
/// A steady benchmark that has moved on so many nights in a row may have turned noisy.
const RESTLESS_NIGHTS: usize = 5;
/// What a benchmark has done this often is its habit.
const HABIT: usize = 2;
/// A spike is like another if it has this share of its size.
const SPIKE_SHARE: f64 = 0.9;

pub(super) fn is_same(first: f64, second: f64) -> bool {
    (first - second).abs() <= ROUNDING * first.abs().max(second.abs())
}

/// The value that a benchmark should have on a night like the similar ones.
#[derive(Clone, Copy)]
pub(super) struct Baseline {
    pub level: f64,
    /// How many values it rests on.
    pub count: usize,
    /// Their variance; NaN where they are too few.
    pub variance: f64,
}

impl Baseline {
    /// By how much its own error widens that of one night.
    pub fn widening(&self) -> f64 {
        (1.0 + 1.2 / self.count as f64).sqrt()
    }
}

/// A change that was reported, and may be a step or a spike.
#[derive(Clone, Copy)]
pub(super) struct Pending {
    pub size: f64,
    /// The night on which it began.
    pub since: usize,
}

#[derive(Clone, Copy)]
struct Settling {
    since: usize,
    /// How many nights its size is the mean of.
    nights: usize,
}

#[derive(Clone, Copy)]
struct Residual {
    night: usize,
    size: f64,
    /// The same over the bar of that night.
    excess: f64,
}

#[derive(Clone, Default)]
pub(super) struct Track {
    /// Whether its values are logarithms, which a machine shifts alike.
    pub is_logarithmic: bool,
    /// By night, moved to today's level by the steps since. NaN where it has none.
    pub levelled: Vec<f64>,
    pub pending: Option<Pending>,
    /// The known values as they came.
    recorded: Vec<f64>,
    /// Whether each of those repeated the one before.
    repeats: Vec<bool>,
    is_steady: bool,
    /// How far each night was from its baseline, as one night's error.
    errors: Vec<f64>,
    noise: f64,
    /// Those since its last change, with their nights.
    residuals: Vec<Residual>,
    /// The last step, while later nights still improve its size.
    settling: Option<Settling>,
    /// The reported changes that did not last.
    spikes: Vec<Pending>,
    /// Sums for the regression of its deviations on the machine's.
    products: f64,
    squares: f64,
    /// Its usual move from one night to the next, with the machine left in.
    jitter: f64,
}

impl Track {
    pub fn new(is_logarithmic: bool) -> Self {
        Self { is_logarithmic, noise: f64::NAN, ..Self::default() }
    }

    pub fn last(&self) -> Option<f64> {
        self.recorded.last().copied()
    }

    /// Whether it mostly repeats its value, as a count does or a coarse clock.
    pub fn is_steady(&self) -> bool {
        self.is_steady
    }

    /// The usual move of a steady benchmark back to a value that it had. It is 0 unless that happened twice.
    pub fn flicker(&self) -> f64 {
        let values = latest(&self.recorded, MEMORY);
        let is_return = |&at: &usize| {
            !is_same(values[at], values[at - 1]) && values[..at].iter().any(|&old| is_same(old, values[at]))
        };
        let returns = (1..values.len()).filter(is_return);
        let mut moves: Vec<f64> = returns.map(|at| (values[at] - values[at - 1]).abs()).collect();
        if moves.len() < 2 { 0.0 } else { median(&mut moves) }
    }

    /// The largest recent move of a steady benchmark that now goes up and down every night, as a time does that has
    /// left the clock's floor. Otherwise 0.
    pub fn unrest(&self) -> f64 {
        let values = latest(&self.recorded, RESTLESS_NIGHTS + 1);
        let moves =
            || values.windows(2).filter(|pair| !is_same(pair[0], pair[1])).map(|pair| pair[1] - pair[0]);
        let goes_both_ways = moves().any(|step| step > 0.0) && moves().any(|step| step < 0.0);
        if goes_both_ways && moves().count() == RESTLESS_NIGHTS {
            moves().map(f64::abs).fold(0.0, f64::max)
        } else {
            0.0
        }
    }

    /// How many errors its noise rests on.
    pub fn error_count(&self) -> usize {
        self.errors.len().min(MEMORY)
    }

    /// The standard deviation of one night's value; NaN where it has too few nights.
    pub fn noise(&self) -> f64 {
        self.noise
    }

    /// How far it moves when the machine moves by 1.
    pub fn sensitivity(&self, noise: f64) -> f64 {
        // Taking the machine out adds the noise of the other benchmarks, which may be far more than its own.
        let own_noise = if noise > self.jitter { self.jitter } else { noise };
        let prior = SENSITIVITY_PRIOR * own_noise * own_noise;
        match self.is_logarithmic {
            false => 0.0,
            true if prior > 0.0 => {
                ((self.products + prior) / (self.squares + prior)).clamp(0.0, MOST_SENSITIVITY)
            }
            true => 1.0,
        }
    }

    /// From the similar nights or, where it has none of them, from its latest.
    pub fn baseline(&self, similar: &SimilarNights, speeds: &[f64], noise: f64) -> Option<Baseline> {
        let sensitivity = self.sensitivity(noise);
        let on_that_machine = |night: usize| {
            let value = self.levelled[night] + sensitivity * (similar.speed - speeds[night]);
            (!value.is_nan()).then_some(value)
        };
        let mut values: Vec<f64> = similar.nights.iter().copied().filter_map(on_that_machine).collect();
        if values.is_empty() {
            values.extend((0..self.levelled.len()).rev().filter_map(on_that_machine).take(MOST_SIMILAR));
        }
        let count = values.len();
        let level = (count > 0).then(|| midmean(&mut values))?;
        // One wild night must not blind the benchmark for as long as it is among the similar ones.
        let middle_half = values[count - 1 - count / 4] - values[count / 4];
        let reach = MOST_DEVIATIONS * noise.max(middle_half);
        values.iter_mut().for_each(|value| *value = value.max(level - reach).min(level + reach));
        Some(Baseline { level, count, variance: if count > 2 { variance(&values) } else { f64::NAN } })
    }

    /// The first of the unbroken nights before tonight that were at least half as far off, and clearly so.
    pub fn onset(&self, size: f64, tonight: usize) -> usize {
        let is_part = |earlier: &&Residual| earlier.size / size > 0.5 && earlier.excess.abs() > 0.5;
        self.residuals.iter().rev().take_while(is_part).last().map_or(tonight, |first| first.night)
    }

    /// The mean of tonight's residual and those from a night on.
    pub fn mean_residual(&self, since: usize, tonight: f64) -> f64 {
        let run = self.residuals.iter().rev().take_while(|earlier| earlier.night >= since);
        (run.clone().map(|earlier| earlier.size).sum::<f64>() + tonight) / (run.count() + 1) as f64
    }

    /// Whether tonight completes a run of nights that are each too little off to tell.
    pub fn completes_slow_step(&self, excess: f64) -> bool {
        let run = latest(&self.residuals, SLOW_STEP_NIGHTS - 1);
        let excesses = || run.iter().map(|earlier| earlier.excess).chain([excess]);
        let mean = excesses().sum::<f64>() / SLOW_STEP_NIGHTS as f64;
        run.len() == SLOW_STEP_NIGHTS - 1
            && mean.abs() > SLOW_STEP_SHARE
            && excesses().all(|own| own / mean > SLOW_STEP_EVENNESS)
    }

    /// Whether it has had about this value in several spells, as it does on a pool of unlike machines.
    pub fn alternates_with(&self, value: f64, margin: f64) -> bool {
        let is_alike = |earlier: &f64| (earlier - value).abs() < margin;
        let spells = latest(&self.recorded, MEMORY).chunk_by(|a, b| is_alike(a) == is_alike(b));
        spells.filter(|spell| is_alike(&spell[0])).count() >= HABIT
    }

    /// Whether it has lately had several spikes of about this size or more.
    pub fn often_spikes_by(&self, size: f64) -> bool {
        let recent = self.spikes.iter().filter(|spike| spike.since + MEMORY > self.levelled.len());
        recent.filter(|spike| spike.size / size > SPIKE_SHARE).count() >= HABIT
    }

    /// Adds a night, which counts towards its level.
    pub fn record(&mut self, observation: &Observation) {
        self.levelled.push(observation.value);
        if observation.is_known() {
            if let Some(last) = self.last() {
                self.note_move(last, observation.value);
            }
            self.recorded.push(observation.value);
        }
    }

    fn note_move(&mut self, from: f64, to: f64) {
        /// A step counts as no more than this many usual moves.
        const MOST_MOVES: f64 = 5.0;
        const NIGHTS: usize = 20;
        self.repeats.push(is_same(from, to));
        let recent = latest(&self.repeats, MEMORY);
        let repeats = recent.iter().filter(|&&repeated| repeated).count();
        self.is_steady = repeats >= 2 && 2 * repeats >= recent.len();

        let size = (to - from).abs();
        let is_settled = self.repeats.len() > LEAST_NIGHTS && self.jitter > 0.0;
        let size = if is_settled { size.min(MOST_MOVES * self.jitter) } else { size };
        self.jitter += (size - self.jitter) / self.repeats.len().min(NIGHTS) as f64;
    }

    /// Notes how far off the last night was.
    pub fn note_error(&mut self, error: f64) {
        self.errors.push(error);
        // One more error among many hardly moves the noise, and working it out is most of a night's cost.
        let count = self.errors.len();
        if count + 1 >= LEAST_NIGHTS && count.is_multiple_of((count / 20).clamp(1, 3)) {
            self.noise = error_size(latest(&self.errors, MEMORY));
        }
    }

    /// Notes a last night that was no change.
    pub fn note_residual(&mut self, size: f64, excess: f64) {
        self.residuals.push(Residual { night: self.levelled.len() - 1, size, excess });
        if let Some(step) = self.settling.as_mut().filter(|step| step.nights < MOST_SIMILAR) {
            step.nights += 1;
            self.levelled[..step.since].iter_mut().for_each(|value| *value += size / step.nights as f64);
        }
    }

    pub fn note_machine(&mut self, deviation: f64, shift: f64) {
        const KEPT: f64 = 1.0 - 1.0 / MEMORY as f64;
        self.products = KEPT * self.products + deviation * shift;
        self.squares = KEPT * self.squares + shift * shift;
    }

    /// Takes a change out of the nights that had it, until it proves to last.
    pub fn suspect(&mut self, change: Pending) {
        self.levelled[change.since..].iter_mut().for_each(|value| *value -= change.size);
        self.residuals.clear();
        self.pending = Some(change);
    }

    /// Leaves the last night out of the level, since it is unclear whether it had the pending change.
    pub fn hold_back(&mut self) {
        self.levelled.pop();
        self.levelled.push(f64::NAN);
    }

    /// Takes the pending change for a spike.
    pub fn dismiss(&mut self) {
        self.spikes.extend(self.pending);
        self.restore();
    }

    /// Makes the pending change the new level.
    pub fn settle(&mut self) {
        let Some(Pending { size, since }) = self.pending else { return };
        self.levelled[..since].iter_mut().for_each(|value| *value += size);
        self.settling = Some(Settling { since, nights: 1 });
        self.restore();
    }

    /// Gives the pending change back to its nights. A spike hardly moves a baseline, and shows a restless benchmark.
    fn restore(&mut self) {
        let Some(pending) = self.pending.take() else { return };
        self.levelled[pending.since..].iter_mut().for_each(|value| *value += pending.size);
    }
}
