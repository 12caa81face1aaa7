//! The threads that work runs on. They last from call to call, and are made anew after a fork.
//!
//! A pool serves one call at a time. A rayon thread that waits takes up other jobs of its pool, so in a
//! shared one a write could end up waiting for a lock that its own thread holds. A program that makes one
//! call at a time therefore has one pool, and calls that overlap get one each.

use std::sync::{Mutex, MutexGuard, PoisonError};

use pyo3::prelude::*;
use rayon::{ThreadPool, ThreadPoolBuilder};
use whichalgo::{Error, ErrorKind};

use crate::messages::exception;

const MOST_IDLE_POOLS: usize = 4;

static IDLE: Mutex<Vec<Pool>> = Mutex::new(Vec::new());

pub struct Pool {
    pub threads: ThreadPool,
    /// The number of threads that was asked for; 0 is one per core.
    size: usize,
    process: u32,
}

impl Pool {
    pub fn take(py: Python<'_>, size: usize) -> PyResult<Self> {
        let mut idle = idle_pools(py);
        if let Some(position) = idle.iter().rposition(|pool| pool.size == size) {
            return Ok(idle.remove(position));
        }
        drop(idle);
        let builder = ThreadPoolBuilder::new().num_threads(size);
        let threads =
            builder.thread_name(|number| format!("whichalgo-{number}")).build().map_err(|cause| {
                exception(Error::new(ErrorKind::Io, format!("cannot start threads: {cause}; lower threads=")))
            })?;
        Ok(Self { threads, size, process: std::process::id() })
    }

    pub fn put_back(self, py: Python<'_>) {
        let mut idle = idle_pools(py);
        if idle.len() == MOST_IDLE_POOLS {
            idle.remove(0);
        }
        idle.push(self);
    }
}

/// Python forks while it holds the GIL, so a lock that is only taken under the GIL is free in the child.
fn idle_pools(_gil: Python<'_>) -> MutexGuard<'static, Vec<Pool>> {
    let mut idle = IDLE.lock().unwrap_or_else(PoisonError::into_inner);
    // A child has none of its parent's threads. Dropping their pool would try to wake them.
    let process = std::process::id();
    idle.extract_if(.., |pool| pool.process != process).for_each(std::mem::forget);
    idle
}
