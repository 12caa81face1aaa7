//! Progress and cancellation of long work.

use std::fmt;
use std::sync::Arc;
use std::sync::atomic::{AtomicBool, AtomicU64, Ordering};

use crate::error::{Error, ErrorKind, Result};
use crate::message::{Message, Notice, NoticeKind};

/// How far one stage of long work has come.
#[derive(Clone, Copy, Debug)]
pub struct Progress<'a> {
    /// What is being done, such as `growing trees`.
    pub stage: &'a str,
    /// Steps done so far.
    pub done: u64,
    /// Steps in all, or 0 where that is not known.
    pub total: u64,
}

type ProgressCallback = dyn Fn(Progress<'_>) + Send + Sync;
type WarningCallback = dyn Fn(&Notice) + Send + Sync;

/// Watches and stops long work. Clones share one cancellation flag.
///
/// ```
/// let control = whichalgo::Control::new().on_progress(|p| eprintln!("{}: {}/{}", p.stage, p.done, p.total));
/// control.clone().cancel();
/// assert!(control.is_cancelled());
/// ```
#[derive(Clone, Default)]
#[non_exhaustive]
pub struct Control {
    cancelled: Arc<AtomicBool>,
    progress: Option<Arc<ProgressCallback>>,
    warning: Option<Arc<WarningCallback>>,
}

impl Control {
    /// A control that reports nothing and is not cancelled.
    pub fn new() -> Self {
        Self::default()
    }

    /// Calls `callback` as work advances, from any thread.
    #[must_use]
    pub fn on_progress(mut self, callback: impl Fn(Progress<'_>) + Send + Sync + 'static) -> Self {
        self.progress = Some(Arc::new(callback));
        self
    }

    /// Calls `callback` before work that will take long, with the faster way where there is one.
    #[must_use]
    pub fn on_notice(mut self, callback: impl Fn(&Notice) + Send + Sync + 'static) -> Self {
        self.warning = Some(Arc::new(callback));
        self
    }

    /// Makes the work stop soon with [`ErrorKind::Cancelled`]. A cancelled write stores nothing.
    pub fn cancel(&self) {
        self.cancelled.store(true, Ordering::Relaxed);
    }

    /// Whether [`cancel`](Self::cancel) was called.
    pub fn is_cancelled(&self) -> bool {
        self.cancelled.load(Ordering::Relaxed)
    }

    #[doc(hidden)]
    pub fn check(&self) -> Result<()> {
        if self.is_cancelled() { Err(Error::new(ErrorKind::Cancelled, "cancelled")) } else { Ok(()) }
    }

    #[doc(hidden)]
    pub fn warn_slow(&self, message: impl Into<Message>) {
        if let Some(warning) = &self.warning {
            warning(&Notice::new(NoticeKind::SlowWork, message));
        }
    }

    /// For work nested in a stage that already reports.
    #[doc(hidden)]
    pub fn quiet(&self) -> Self {
        Self { cancelled: self.cancelled.clone(), progress: None, warning: None }
    }

    /// For the rest of a command that has made its write, and so can no longer be called off.
    #[doc(hidden)]
    pub fn without_cancellation(&self) -> Self {
        Self { cancelled: Arc::default(), ..self.clone() }
    }

    /// The same, but it may still warn of slow work.
    #[doc(hidden)]
    pub fn without_progress(&self) -> Self {
        Self { progress: None, ..self.clone() }
    }

    #[doc(hidden)]
    pub fn stage<'a>(&'a self, name: &'a str, total: usize) -> Stage<'a> {
        Stage { control: self, name, done: AtomicU64::new(0), total: total as u64 }
    }
}

impl fmt::Debug for Control {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Control").field("cancelled", &self.is_cancelled()).finish_non_exhaustive()
    }
}

/// A counter that threads share.
pub struct Stage<'a> {
    control: &'a Control,
    name: &'a str,
    done: AtomicU64,
    total: u64,
}

impl Stage<'_> {
    /// Reports `steps` more, and fails once the work is cancelled.
    pub fn advance(&self, steps: usize) -> Result<()> {
        if let Some(progress) = &self.control.progress {
            let done = self.done.fetch_add(steps as u64, Ordering::Relaxed) + steps as u64;
            progress(Progress { stage: self.name, done, total: self.total });
        }
        self.control.check()
    }
}
