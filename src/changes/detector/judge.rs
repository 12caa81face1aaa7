//! Decides whether one result changed, and what its track learns from that.

use super::bar::Stretch;
use super::machine::Conditions;
use super::night::{Allowance, Night, Pair};
use super::track::{Pending, Track};
use super::{Evidence, Judgement, Observation};

/// A result that is held against one night, and not against a baseline, has this much more noise.
const AGAINST_ONE_NIGHT: f64 = 1.3;
/// A reported change lasts if the next night has the first share of it, and is over if it has less than the second.
const LASTING_SHARE: f64 = 0.5;
const FADED_SHARE: f64 = 0.25;
/// Nights that scatter more say little of how a benchmark follows its usual machines.
const MOST_SCATTER_TO_LEARN_FROM: f64 = 2.0;

/// What holds for all results of a night.
pub(super) struct Judge {
    pub conditions: Conditions,
    /// Whether the shift is more than the machine's own.
    pub is_unusual: bool,
    /// Whether there are enough benchmarks to tell what the machine did.
    pub knows_machine: bool,
    pub stretch: Stretch,
    /// NaN where no result follows the machine.
    pub typical_noise: f64,
    pub tonight: usize,
}

/// What has become of a change that was reported before.
#[derive(Clone, Copy)]
enum Sequel {
    /// There was none, or it was a spike.
    None,
    Undecided,
    Lasts,
}

pub(super) struct Outcome {
    pub judgement: Judgement,
    /// The stretch of the bar that would have just held it, with its sign.
    pub needed_stretch: Option<f64>,
    sequel: Sequel,
    /// How far it is from its baseline, with the machine left in.
    deviation: f64,
    widening: f64,
    sensitivity: f64,
}

impl Judge {
    /// Judges each pair by [`alone`](Self::alone) or [`in_sequence`](Self::in_sequence).
    pub fn all(
        &self,
        pairs: &[Option<Pair<'_>>],
        night: &Night,
        judge: fn(&Self, &Pair<'_>, &Allowance) -> Outcome,
    ) -> Vec<Option<Outcome>> {
        let both = pairs.iter().zip(&night.allowances);
        both.map(|(pair, allowance)| Some(judge(self, pair.as_ref()?, allowance.as_ref()?))).collect()
    }

    /// Without regard to the nights just before.
    pub fn alone(&self, pair: &Pair<'_>, allowance: &Allowance) -> Outcome {
        let deviation = pair.deviation();
        let residual = self.residual(deviation, allowance);
        let limit = self.limit(residual, allowance);
        // Where nearly all moved, one that stayed where it was has not changed.
        let has_stayed = self.is_unusual && deviation.abs() < 2.0 * allowance.noise;
        let judgement = Judgement {
            before: pair.baseline.level,
            residual,
            limit,
            evidence: allowance.evidence,
            since: (residual.abs() > limit && !has_stayed).then_some(self.tonight),
            lasting_since: None,
        };
        let beyond_student = residual.abs() - allowance.limit * self.conditions.scatter;
        let needed = (1.0 + beyond_student / self.spike_unit(allowance)).max(0.0).copysign(residual);
        let needed_stretch = (allowance.evidence == Evidence::History && limit > 0.0).then_some(needed);
        Outcome {
            judgement,
            needed_stretch,
            sequel: Sequel::None,
            deviation,
            widening: pair.widening,
            sensitivity: allowance.sensitivity,
        }
    }

    /// As the next of a series, so that a change is reported once and from where it began.
    pub fn in_sequence(&self, pair: &Pair<'_>, allowance: &Allowance) -> Outcome {
        let mut outcome = self.alone(pair, allowance);
        let Judgement { residual, limit, since, .. } = outcome.judgement;
        let track = pair.track;
        if track.is_steady() {
            return outcome;
        }
        if let Some(pending) = track.pending {
            let share = residual / pending.size;
            if share > LASTING_SHARE || share > 0.0 && since.is_some() {
                return self.after_step(outcome, pending, allowance);
            }
            if share > FADED_SHARE {
                outcome.sequel = Sequel::Undecided;
                return outcome;
            }
        }
        let is_slow_step =
            allowance.evidence == Evidence::History && track.completes_slow_step(residual / limit);
        let is_change = is_slow_step || since.is_some() && !self.is_habit(pair, residual);
        outcome.judgement.since = is_change.then(|| track.onset(residual, self.tonight));
        if let Some(since) = outcome.judgement.since.filter(|_| is_slow_step) {
            // By now the baseline has begun to follow the step, so the whole run tells its size better.
            let size = track.mean_residual(since, residual);
            outcome.judgement.before += residual - size;
            outcome.judgement.residual = size;
        }
        outcome
    }

    /// Whether the benchmark has moved like this before, and come back. A second night in a row is no spike.
    fn is_habit(&self, pair: &Pair<'_>, residual: f64) -> bool {
        let track = pair.track;
        let is_spike = track.often_spikes_by(residual) && track.onset(residual, self.tonight) == self.tonight;
        is_spike || !self.knows_machine && track.alternates_with(pair.after.value, residual.abs() / 3.0)
    }

    /// Judges against the level that the pending change has set.
    fn after_step(&self, outcome: Outcome, step: Pending, allowance: &Allowance) -> Outcome {
        let residual = outcome.judgement.residual - step.size;
        let limit = AGAINST_ONE_NIGHT * self.limit(residual, allowance);
        let has_changed_again = residual.abs() > limit;
        let judgement = Judgement {
            before: outcome.judgement.before + step.size,
            residual,
            limit,
            since: has_changed_again.then_some(self.tonight),
            lasting_since: Some(step.since),
            ..outcome.judgement
        };
        let deviation = outcome.deviation - step.size;
        Outcome { judgement, needed_stretch: None, sequel: Sequel::Lasts, deviation, ..outcome }
    }

    fn residual(&self, deviation: f64, allowance: &Allowance) -> f64 {
        let shift = self.conditions.shift;
        let as_usual = deviation - allowance.sensitivity * shift;
        // A shift that is not the machine's may reach even a benchmark that the machine does not.
        let as_all = deviation - shift;
        let may_follow_all = self.is_unusual && allowance.evidence != Evidence::Repeats;
        if may_follow_all && as_all.abs() < as_usual.abs() { as_all } else { as_usual }
    }

    /// Spikes are no larger where the noise is, so the bar is stretched by no more than the typical result's.
    fn spike_unit(&self, allowance: &Allowance) -> f64 {
        allowance.limit * (self.typical_noise / allowance.noise).min(1.0)
    }

    fn limit(&self, residual: f64, allowance: &Allowance) -> f64 {
        match allowance.evidence {
            Evidence::History => {
                let for_spikes = (self.stretch.towards(residual) - 1.0) * self.spike_unit(allowance);
                allowance.limit * self.conditions.scatter + for_spikes
            }
            Evidence::Samples => allowance.limit * self.conditions.scatter,
            Evidence::Repeats | Evidence::TooLittle => allowance.limit,
        }
    }
}

impl Outcome {
    /// Its judgement, with the earlier level as on a machine that differs by this shift.
    pub fn on_machine(&self, shift: f64) -> Judgement {
        Judgement { before: self.judgement.before + self.sensitivity * shift, ..self.judgement }
    }

    /// Adds the night to the track.
    pub fn teach(&self, track: &mut Track, observation: &Observation, judge: &Judge) {
        let Judgement { residual, limit, since, .. } = self.judgement;
        let Conditions { shift, scatter } = judge.conditions;
        let was_steady = track.is_steady();
        match self.sequel {
            Sequel::None => track.dismiss(),
            Sequel::Undecided => {}
            Sequel::Lasts => track.settle(),
        }
        track.record(observation);
        track.note_error(residual / (self.widening * scatter));
        match (since, self.sequel) {
            _ if was_steady => {}
            (Some(since), _) => track.suspect(Pending { size: residual, since }),
            (None, Sequel::Undecided) => track.hold_back(),
            (None, _) => track.note_residual(residual, residual / limit),
        }
        if since.is_none() && !judge.is_unusual && scatter < MOST_SCATTER_TO_LEARN_FROM {
            track.note_machine(self.deviation, shift);
        }
    }
}
