//! What a sequence of runs can be expected to cost.

/// PAR10 charges a failure ten cutoffs, of which one was spent.
pub(super) const FAILURE_PENALTY: f32 = 9.0;

/// One run of a schedule.
#[derive(Clone, Copy, Debug, PartialEq)]
pub(crate) struct Slot {
    pub algorithm: usize,
    pub time: f32,
}

/// How far a new problem's runtime may be from that of a similar training problem.
///
/// Taking runtimes as exact would cut every slot to just fit some training run. They are instead the medians
/// of log-logistic distributions.
#[derive(Clone, Copy, Debug, PartialEq)]
pub(super) enum Spread {
    /// Nine in ten are within a factor of 2.1.
    Wide,
    /// Nine in ten are within a factor of 1.2.
    Narrow,
}

/// The expected outcome of some runs on one problem.
#[derive(Clone, Copy, Debug)]
pub(super) struct Attempt {
    /// The chance that none solves it.
    pub failure: f32,
    pub time: f32,
}

impl Attempt {
    pub const NOTHING: Self = Self { failure: 1.0, time: 0.0 };

    /// This and, if it fails, the next.
    #[inline(always)]
    pub fn then(self, next: Self) -> Self {
        Self { failure: self.failure * next.failure, time: self.time + self.failure * next.time }
    }

    /// This and another, each on its own core.
    pub fn beside(self, other: Self) -> Self {
        Self { failure: self.failure * other.failure, time: self.time.min(other.time) }
    }

    #[inline(always)]
    pub fn par10(self) -> f32 {
        self.time + FAILURE_PENALTY * self.failure
    }
}

impl Spread {
    /// A run of at most `limit`. The runtime must be above 0, and is infinite where the solver fails.
    #[inline(always)]
    pub fn run(self, runtime: f32, limit: f32) -> Attempt {
        // The tail is cut off, so that ten times the runtime is sure to be enough.
        const TAIL: f32 = 1.0 / 8192.0;
        let ratio = (limit / runtime).clamp(0.01, 10.0);
        let fourth_power = (ratio * ratio) * (ratio * ratio);
        let odds = match self {
            Self::Wide => fourth_power,
            Self::Narrow => (fourth_power * fourth_power) * (fourth_power * fourth_power),
        };
        let failure = ((1.0 + TAIL) / (1.0 + odds) - TAIL).max(0.0);
        Attempt { failure, time: failure * limit + (1.0 - failure) * runtime.min(limit) }
    }

    /// Each slot in turn, for exactly its time.
    pub fn run_all(self, slots: &[Slot], runtimes: &[f32]) -> Attempt {
        let run = |slot: &Slot| self.run(runtimes[slot.algorithm], slot.time);
        slots.iter().map(run).fold(Attempt::NOTHING, Attempt::then)
    }

    /// Each core's slots, when only `available` is left before the cutoff. The last slot takes all that remains.
    pub fn run_within(self, cores: &[Vec<Slot>], runtimes: &[f32], available: f32) -> Attempt {
        let run_core = |slots: &Vec<Slot>| {
            let mut attempt = Attempt::NOTHING;
            let mut left = available;
            for (position, slot) in slots.iter().enumerate() {
                let limit = if position + 1 == slots.len() { left } else { slot.time.min(left) };
                attempt = attempt.then(self.run(runtimes[slot.algorithm], limit));
                left -= limit;
            }
            attempt
        };
        cores.iter().map(run_core).reduce(Attempt::beside).unwrap_or(Attempt::NOTHING)
    }
}
