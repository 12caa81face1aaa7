//! Finds the results that changed, night by night. It knows only numbers.
//!
//! A night is judged in four steps:
//!
//! 1. [`similar`] finds the earlier nights whose machine was most like tonight's. They give each result's baseline.
//! 2. [`night`] says how far each result may move by chance, from its own history or its samples.
//! 3. [`machine`] takes out what moved all results together, and says whether that is news.
//! 4. [`judge`] holds what is left against the [`bar`]. A change that the next night repeats becomes the [`track`]'s new level.

mod bar;
mod judge;
mod machine;
mod night;
mod robust;
mod similar;
mod track;

use self::bar::Bar;
use self::judge::{Judge, Outcome};
use self::machine::{Conditions, LEAST_BENCHMARKS, Machine};
use self::night::{Night, Pair};
use self::similar::{MOST_PROBES, Probe, SimilarNights};
use self::track::{Baseline, Track};

/// How many nights a baseline or a noise rests on at most.
const MEMORY: usize = 90;
/// A result's noise is known from this many earlier nights on.
pub(super) const LEAST_NIGHTS: usize = 5;
/// How many nights to replay before the one that is judged, so that all those in its memory were judged well.
pub(super) const NIGHTS_TO_READ: usize = 120;

/// One result on one night.
#[derive(Clone, Copy, Debug)]
pub(super) struct Observation {
    /// NaN where there is none.
    pub value: f64,
    /// That of its samples, and 0 for one.
    pub variance: f64,
    pub count: usize,
}

impl Observation {
    pub const NONE: Self = Self { value: f64::NAN, variance: 0.0, count: 0 };

    fn is_known(&self) -> bool {
        !self.value.is_nan()
    }

    fn freedom(&self) -> usize {
        self.count.saturating_sub(1)
    }
}

/// What a result's noise is known from.
#[derive(Clone, Copy, Debug, PartialEq)]
pub(super) enum Evidence {
    History,
    Samples,
    /// It comes out the same each time, or nearly.
    Repeats,
    /// Only a gross change can be told.
    TooLittle,
}

/// What became of one result.
#[derive(Clone, Copy, Debug)]
pub(super) struct Judgement {
    /// The level that it had.
    pub before: f64,
    /// How far it moved from there, with the machine taken out.
    pub residual: f64,
    /// How far it may move by chance.
    pub limit: f64,
    pub evidence: Evidence,
    /// If it changed, the night on which that began.
    pub since: Option<usize>,
    /// The night of an earlier change that tonight has shown to last.
    pub lasting_since: Option<usize>,
}

/// A move of all results together.
#[derive(Clone, Copy, Debug)]
pub(super) struct Shift {
    pub size: f64,
    /// Whether the machine has enough history to rule out that it moves so by itself.
    pub is_judged: bool,
}

pub(super) struct Verdict {
    /// For each result; nothing where it lacks a value on either side.
    pub judgements: Vec<Option<Judgement>>,
    pub shift: Option<Shift>,
    /// How many times as widely as usual the results scatter.
    pub scatter: f64,
    /// What the machine adds to every result that follows it.
    pub speed: f64,
}

/// One side of a comparison.
pub(super) struct Side {
    pub observations: Vec<Observation>,
    /// For each, how many nights it sums up.
    pub nights: Vec<usize>,
}

pub(super) struct Detector {
    tracks: Vec<Track>,
    machine: Machine,
    bar: Bar,
    /// Each result's latest known observation.
    latest: Vec<Observation>,
}

impl Detector {
    /// Takes for each result whether its values are logarithms.
    pub fn new(are_logarithmic: impl IntoIterator<Item = bool>) -> Self {
        let tracks: Vec<Track> = are_logarithmic.into_iter().map(Track::new).collect();
        let latest = vec![Observation::NONE; tracks.len()];
        Self { bar: Bar::new(tracks.len()), machine: Machine::default(), tracks, latest }
    }

    /// Judges the next night, and learns from it.
    pub fn observe(&mut self, observations: &[Observation]) -> Verdict {
        let noises: Vec<f64> = self.tracks.iter().map(Track::noise).collect();
        let similar = SimilarNights::find(&self.probes(observations, &noises), &self.machine.speeds);
        let pair = |at: usize| self.pair(at, observations[at], noises[at], &similar);
        let pairs: Vec<Option<Pair<'_>>> = (0..self.tracks.len()).map(pair).collect();
        let night = Night::assess(&pairs, &self.bar, self.machine.usual_move());
        let conditions = night.conditions.unwrap_or(Conditions::USUAL);
        let speed = similar.speed + conditions.shift;
        let is_news = night.conditions.is_some() && !self.machine.knows(speed);
        let shift = self.shift(self.machine.move_to(speed), &night).filter(|_| is_news);

        let judge = self.judge(&night, conditions);
        let outcomes: Vec<Option<Outcome>> = judge.all(&pairs, &night, Judge::in_sequence);
        // Levels are given as on the earlier night of the most similar speed, unless tonight's speed is news.
        let shown_speed = if shift.is_some() { similar.speed } else { self.machine.nearest_to(speed) };
        let shown = |outcome: &Outcome| outcome.on_machine(shown_speed - similar.speed);
        let judgements = outcomes.iter().map(|outcome| outcome.as_ref().map(shown)).collect();
        self.learn(observations, &outcomes, &judge);
        self.machine.record(speed, night.conditions.is_some());
        Verdict { judgements, shift, scatter: conditions.scatter, speed }
    }

    /// Judges one side against another, by the noise of the nights so far.
    ///
    /// With `keeps_shift`, a shift that the machine does not explain stays in each result.
    pub fn compare(&self, before: &Side, after: &Side, keeps_shift: bool) -> Verdict {
        let pair = |(at, track)| pair_of_sides(track, before, after, at);
        let pairs: Vec<Option<Pair<'_>>> = self.tracks.iter().enumerate().map(pair).collect();
        let night = Night::assess(&pairs, &self.bar, self.machine.usual_move());
        let mut conditions = night.conditions.unwrap_or(Conditions::USUAL);
        let mut shift = self.shift(conditions.shift, &night);
        if keeps_shift && (shift.take().is_some() || self.machine.usual_move().is_none()) {
            conditions = Conditions::USUAL;
        }
        let outcomes = self.judge(&night, conditions).all(&pairs, &night, Judge::alone);
        let judgements = outcomes.iter().map(|outcome| Some(outcome.as_ref()?.judgement)).collect();
        Verdict { judgements, shift, scatter: conditions.scatter, speed: conditions.shift }
    }

    fn probes(&self, observations: &[Observation], noises: &[f64]) -> Vec<Probe<'_>> {
        let tells = |&at: &usize| {
            let track = &self.tracks[at];
            observations[at].is_known() && noises[at] > 0.0 && track.is_logarithmic && !track.is_steady()
        };
        let telling: Vec<usize> = (0..self.tracks.len()).filter(tells).collect();
        if telling.len() < LEAST_BENCHMARKS {
            return Vec::new();
        }
        let probe = |&at: &usize| Probe {
            tonight: observations[at].value,
            earlier: &self.tracks[at].levelled,
            noise: noises[at],
        };
        telling.iter().step_by(telling.len().div_ceil(MOST_PROBES)).map(probe).collect()
    }

    fn pair(&self, at: usize, after: Observation, noise: f64, similar: &SimilarNights) -> Option<Pair<'_>> {
        let track = &self.tracks[at];
        let last = track.last().filter(|_| after.is_known())?;
        let baseline = if track.is_steady() || track::is_same(last, after.value) && noise.is_nan() {
            Baseline { level: last, count: 1, variance: f64::NAN }
        } else {
            track.baseline(similar, &self.machine.speeds, noise)?
        };
        Some(Pair { track, baseline, before: self.latest[at], after, noise, widening: baseline.widening() })
    }

    /// The move of everything, if it is beyond the machine's own or, for want of history, beyond the results' noise.
    fn shift(&self, size: f64, night: &Night) -> Option<Shift> {
        let usual_move = self.machine.usual_move();
        let is_large = size.abs() > usual_move.unwrap_or(3.0 * night.noise).max(night.noise);
        is_large.then_some(Shift { size, is_judged: usual_move.is_some() })
    }

    fn judge(&self, night: &Night, conditions: Conditions) -> Judge {
        Judge {
            conditions,
            is_unusual: self.shift(conditions.shift, night).is_some(),
            knows_machine: night.conditions.is_some(),
            typical_noise: night.noise,
            stretch: self.bar.stretch(),
            tonight: self.machine.speeds.len(),
        }
    }

    fn learn(&mut self, observations: &[Observation], outcomes: &[Option<Outcome>], judge: &Judge) {
        for (at, track) in self.tracks.iter_mut().enumerate() {
            match &outcomes[at] {
                Some(outcome) => outcome.teach(track, &observations[at], judge),
                None => track.record(&observations[at]),
            }
            if observations[at].is_known() {
                self.latest[at] = observations[at];
            }
        }
        self.bar
            .record(&Vec::from_iter(outcomes.iter().flatten().filter_map(|outcome| outcome.needed_stretch)));
    }
}

fn pair_of_sides<'a>(track: &'a Track, before: &Side, after: &Side, at: usize) -> Option<Pair<'a>> {
    /// Nights drift together, so a mean of many is little more certain than a mean of a few.
    const MOST_NIGHTS: usize = 4;
    let shares = [before, after].map(|side| 1.0 / side.nights[at].min(MOST_NIGHTS) as f64);
    let [before, after] = [before, after].map(|side| side.observations[at]);
    let baseline = Baseline { level: before.value, count: 1, variance: f64::NAN };
    let widening = (shares[0] + shares[1]).sqrt();
    let pair = Pair { track, baseline, before, after, noise: track.noise(), widening };
    (before.is_known() && after.is_known()).then_some(pair)
}
