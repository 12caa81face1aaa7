//! Noticing that an algorithm's outcomes no longer agree with its history, by two CUSUM charts.

/// Errors within this many deviations are no sign of change.
const SLACK: f64 = 1.0;
/// One outcome counts as at most this many deviations, so that an alarm takes many.
const CLIP: f64 = 3.0;
const ALARM: f64 = 30.0;

/// How an outcome differed from its forecast.
#[derive(Clone, Copy, Debug)]
pub(super) enum Surprise {
    Error {
        error: f64,
        deviation: f64,
    },
    /// Where it should have worked.
    Failed,
    /// Where it was likely to fail.
    Worked,
}

pub(super) struct Change {
    /// How many of the algorithm's latest observations came after it.
    pub observations: usize,
    /// By how much its level rose. Nothing where it began or ceased to fail.
    pub shift: Option<f64>,
}

#[derive(Clone, Default)]
struct Chart {
    sum: f64,
    /// These two since the sum last left 0.
    observations: usize,
    errors: Vec<f64>,
}

impl Chart {
    fn add(&mut self, deviations: f64, error: Option<f64>) -> Option<Change> {
        self.sum += deviations.clamp(-CLIP, CLIP) - SLACK;
        self.observations += 1;
        self.errors.extend(error);
        if self.sum <= 0.0 {
            self.sum = 0.0;
            self.observations = 0;
            self.errors.clear();
        }
        if self.sum < ALARM {
            return None;
        }
        self.errors.sort_by(f64::total_cmp);
        let is_shift = 4 * self.errors.len() > 3 * self.observations;
        Some(Change {
            observations: self.observations,
            shift: is_shift.then(|| self.errors[self.errors.len() / 2]),
        })
    }
}

#[derive(Clone, Default)]
pub(super) struct Detector {
    rise: Chart,
    fall: Chart,
    /// The refit after which it last gave an alarm. That policy's forecasts are known to be wrong.
    outdated: Option<u64>,
}

impl Detector {
    /// Takes an outcome that the policy of refit number `edition` had forecast.
    pub fn watch(&mut self, surprise: Surprise, edition: u64, latest_edition: u64) -> Option<Change> {
        if self.outdated.is_some_and(|outdated| edition <= outdated) {
            return None;
        }
        let (deviations, error) = match surprise {
            Surprise::Error { error, deviation } => (error / deviation, Some(error)),
            Surprise::Failed => (CLIP, None),
            Surprise::Worked => (-CLIP, None),
        };
        let change = self.rise.add(deviations, error).or(self.fall.add(-deviations, error))?;
        *self = Self { outdated: Some(latest_edition), ..Self::default() };
        Some(change)
    }
}
