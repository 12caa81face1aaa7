//! Waiting for a turn, with a limit.

use std::sync::{Mutex, MutexGuard, TryLockError};
use std::time::{Duration, Instant};

use whichalgo_core::control::Control;
use whichalgo_core::error::{Error, ErrorKind, Result};
use whichalgo_core::message::{message, setting};

/// Locks on the header are held for moments, which should not count as another job's turn.
const SHORTEST: Duration = Duration::from_millis(250);
const FIRST_PAUSE: Duration = Duration::from_micros(100);
const LONGEST_PAUSE: Duration = Duration::from_millis(10);

/// How long to wait for other jobs, and what can cancel the wait.
#[derive(Clone, Debug)]
pub(crate) struct Wait {
    pub limit: Duration,
    pub control: Control,
}

impl Wait {
    pub const USUAL: Duration = Duration::from_secs(60);

    pub(super) fn up_to(limit: Duration) -> Self {
        Self { limit, control: Control::new() }
    }

    /// Repeats `attempt` until it gives something.
    pub(super) fn retry<T>(&self, mut attempt: impl FnMut() -> Result<Option<T>>) -> Result<T> {
        let started = Instant::now();
        let mut pause = FIRST_PAUSE;
        let waiting = self.control.stage("waiting for another job", 0);
        loop {
            if let Some(done) = attempt()? {
                return Ok(done);
            }
            if started.elapsed() > self.limit.max(SHORTEST) {
                return Err(self.busy());
            }
            waiting.advance(0)?;
            std::thread::sleep(pause);
            pause = (pause * 2).min(LONGEST_PAUSE);
        }
    }

    pub(super) fn lock<'a, T>(&self, mutex: &'a Mutex<T>) -> Result<MutexGuard<'a, T>> {
        self.retry(|| match mutex.try_lock() {
            Ok(guard) => Ok(Some(guard)),
            Err(TryLockError::Poisoned(poisoned)) => Ok(Some(poisoned.into_inner())),
            Err(TryLockError::WouldBlock) => Ok(None),
        })
    }

    fn busy(&self) -> Error {
        let message = message![
            "the store is busy: another job used it for all of ",
            self.limit.as_secs_f64(),
            " s; try again, or raise ",
            setting("wait")
        ];
        Error::new(ErrorKind::Busy, message)
    }
}
