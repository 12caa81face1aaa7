//! Runs work without the GIL, while the calling thread watches for Ctrl-C and relays progress.

use std::sync::mpsc::{self, RecvTimeoutError};
use std::sync::{Arc, Mutex, MutexGuard, PoisonError};
use std::time::Duration;

use pyo3::prelude::*;
use whichalgo::{Control, Notice, Progress};

use crate::messages::{self, exception};
use crate::pools::Pool;

const POLL: Duration = Duration::from_millis(50);

struct Stage {
    name: String,
    done: u64,
    total: u64,
}

/// What the work has reported since the last look. Workers only leave it here, so none waits for the GIL.
#[derive(Default)]
struct Reports {
    stage: Option<Stage>,
    notices: Vec<Notice>,
}

fn lock(reports: &Mutex<Reports>) -> MutexGuard<'_, Reports> {
    reports.lock().unwrap_or_else(PoisonError::into_inner)
}

/// One piece of work: its threads, and the control that it reports to.
#[derive(Default)]
pub struct Worker {
    /// 0 is one per core.
    threads: usize,
    control: Control,
    reports: Arc<Mutex<Reports>>,
    /// Made on the first report, so that quick work pays nothing for it.
    progress_bar: Option<Py<PyAny>>,
}

impl Worker {
    pub fn new(threads: usize, quiet: bool) -> Self {
        let mut worker = Self { threads, ..Self::default() };
        if !quiet {
            let for_progress = worker.reports.clone();
            let for_notices = worker.reports.clone();
            let on_progress = move |Progress { stage, done, total, .. }: Progress<'_>| {
                lock(&for_progress).stage = Some(Stage { name: stage.into(), done, total });
            };
            let on_notice = move |notice: &Notice| lock(&for_notices).notices.push(notice.clone());
            worker.control = Control::new().on_progress(on_progress).on_notice(on_notice);
        }
        worker
    }

    pub fn control(&self) -> Control {
        self.control.clone()
    }

    /// After an interruption, waits until the work has let go of the store.
    pub fn run<T: Send>(
        self,
        py: Python<'_>,
        work: impl FnOnce() -> whichalgo::Result<T> + Send,
    ) -> PyResult<T> {
        let mut result = None;
        self.run_boxed(py, Box::new(|| result = Some(work())))?;
        result.expect("work that does not finish panics").map_err(exception)
    }

    /// Not generic, so that rayon's machinery is compiled once.
    fn run_boxed(mut self, py: Python<'_>, work: Box<dyn FnOnce() + Send + '_>) -> PyResult<()> {
        let pool = Pool::take(py, self.threads)?;
        let watched = py.detach(|| {
            pool.threads.in_place_scope(|scope| {
                let (running, finished) = mpsc::channel::<()>();
                scope.spawn(move |_| {
                    work();
                    drop(running);
                });
                while finished.recv_timeout(POLL) == Err(RecvTimeoutError::Timeout) {
                    Python::attach(|py| self.relay(py)).inspect_err(|_| self.control.cancel())?;
                }
                Ok(())
            })
        });
        pool.put_back(py);
        if let Some(bar) = &self.progress_bar {
            bar.call_method0(py, "close")?;
        }
        watched
    }

    fn relay(&mut self, py: Python<'_>) -> PyResult<()> {
        py.check_signals()?;
        let Reports { stage, notices } = std::mem::take(&mut *lock(&self.reports));
        if stage.is_none() && notices.is_empty() {
            return Ok(());
        }
        let bar = match &mut self.progress_bar {
            Some(bar) => bar,
            none => none.insert(py.import("whichalgo._progress")?.call_method0("ProgressBar")?.unbind()),
        };
        for notice in messages::notices(py, &notices)? {
            bar.call_method1(py, "warn", (notice,))?;
        }
        if let Some(Stage { name, done, total }) = stage {
            bar.call_method1(py, "advance", (name, done, total))?;
        }
        Ok(())
    }
}
