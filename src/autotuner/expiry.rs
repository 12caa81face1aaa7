//! Keeps an autotuner's part of the store bounded.

use std::time::Duration;

use whichalgo_core::error::Result;

use super::job::Job;
use super::tags::Note;
use crate::{Database, Removal, WriteOptions};

/// Each write has a record of its own, so their number is bounded too.
const MOST_WRITES: usize = 10_000;

/// What a write of so many runs takes up of the requests that are kept.
pub(super) fn room(job: &Job, runs: usize) -> usize {
    runs.max(job.settings.keep / MOST_WRITES)
}

/// Expires the oldest writes of this task and machine, by any process, beyond those that hold enough requests.
pub(super) fn expire(database: &Database, job: &Job, wait: Duration) -> Result<()> {
    let source = job.source();
    let ingests = database.snapshot()?.tables().ingests()?;
    let newest_first = ingests.iter().rev().filter(|(_, ingest)| ingest.source == source);
    let mut taken = 0;
    for (newer, (_, ingest)) in newest_first.enumerate() {
        if taken >= job.settings.keep {
            let removal = Removal::new().source(&source).keep_last(newer);
            return database.write_with(&WriteOptions::new().wait(wait), |tx| tx.remove(&removal)).map(drop);
        }
        taken += room(job, Note::read(ingest).map_or(0, |note| note.runs));
    }
    Ok(())
}
