//! Runs work without the GIL, while the calling thread watches for Ctrl-C and relays progress.

use std::sync::mpsc::{self, RecvTimeoutError};
use std::sync::{Arc, Mutex, MutexGuard, PoisonError};
use std::time::Duration;

use pyo3::import_exception;
use pyo3::prelude::*;
use whichalgo::{Control, ErrorKind};

const POLL: Duration = Duration::from_millis(50);

import_exception!(whichalgo._errors, BusyError);
import_exception!(whichalgo._errors, ConflictError);
import_exception!(whichalgo._errors, DamagedError);
import_exception!(whichalgo._errors, Error);
import_exception!(whichalgo._errors, FileError);
import_exception!(whichalgo._errors, InputError);
import_exception!(whichalgo._errors, StoreError);

pub fn exception(error: whichalgo::Error) -> PyErr {
    let message = error.to_string();
    match error.kind() {
        ErrorKind::Input | ErrorKind::Usage => InputError::new_err(message),
        ErrorKind::Conflict => ConflictError::new_err(message),
        ErrorKind::NotAStore | ErrorKind::NewerFormat | ErrorKind::ReadOnly => StoreError::new_err(message),
        ErrorKind::Damaged => DamagedError::new_err(message),
        ErrorKind::Busy => BusyError::new_err(message),
        ErrorKind::Io => FileError::new_err(message),
        _ => Error::new_err(message),
    }
}

/// What the work has reported since the last look. Workers only leave it here, so none waits for the GIL.
#[derive(Default)]
struct News {
    progress: Option<(String, u64, u64)>,
    warnings: Vec<String>,
}

#[derive(Clone, Default)]
struct Mailbox(Arc<Mutex<News>>);

impl Mailbox {
    fn lock(&self) -> MutexGuard<'_, News> {
        self.0.lock().unwrap_or_else(PoisonError::into_inner)
    }

    fn control(&self) -> Control {
        let steps = self.clone();
        let warnings = self.clone();
        Control::new()
            .on_progress(move |now| steps.lock().progress = Some((now.stage.into(), now.done, now.total)))
            .on_slow_work(move |warning| warnings.lock().warnings.push(warning.into()))
    }

    fn relay(&self, py: Python<'_>, watcher: Option<&Py<PyAny>>) -> PyResult<()> {
        py.check_signals()?;
        let news = std::mem::take(&mut *self.lock());
        let Some(watcher) = watcher else { return Ok(()) };
        for warning in news.warnings {
            watcher.call_method1(py, "warn", (warning,))?;
        }
        news.progress.map_or(Ok(()), |progress| watcher.call_method1(py, "advance", progress).map(drop))
    }
}

/// After an interruption, waits until the work has let go of the store.
pub fn interruptibly<T: Send>(
    py: Python<'_>,
    watcher: Option<Py<PyAny>>,
    work: impl FnOnce(Control) -> whichalgo::Result<T> + Send,
) -> PyResult<T> {
    // A pool per call, because the threads of a lasting one would not survive `os.fork`.
    let pool = rayon::ThreadPoolBuilder::new().build().map_err(|error| Error::new_err(error.to_string()))?;
    let mailbox = Mailbox::default();
    let control = mailbox.control();
    py.detach(|| {
        pool.in_place_scope(|scope| {
            let (sender, receiver) = mpsc::channel();
            let workers_control = control.clone();
            scope.spawn(move |_| drop(sender.send(work(workers_control))));
            loop {
                match receiver.recv_timeout(POLL) {
                    Ok(result) => return result.map_err(exception),
                    Err(RecvTimeoutError::Disconnected) => return Err(Error::new_err("the work panicked")),
                    Err(RecvTimeoutError::Timeout) => {
                        Python::attach(|py| mailbox.relay(py, watcher.as_ref()))
                            .inspect_err(|_| control.cancel())?;
                    }
                }
            }
        })
    })
}
