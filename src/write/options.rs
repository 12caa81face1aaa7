//! Settings of one write.

use std::collections::BTreeMap;
use std::hash::{BuildHasher, RandomState};
use std::time::{Duration, SystemTime};

use whichalgo_core::choice::{choice, setters};
use whichalgo_core::control::Control;
use whichalgo_core::facts::Direction;
use whichalgo_core::settings::{Pair, settings};

use crate::store::{IngestHistory, IngestRecord, Wait};

choice! {
    /// What to do with a value that differs from the stored one.
    #[derive(Default)]
    OnConflict, "conflict rule" {
        /// Refuse the whole write.
        #[default]
        Error = "error",
        /// Keep the stored value.
        Keep = "keep",
        /// Use the new value. Taking the ingest back restores the old one.
        Replace = "replace",
        /// A run that is stored already becomes the next repetition, even with equal values.
        Append = "append",
    }
}

/// Settings of one write.
///
/// ```
/// use whichalgo::{OnConflict, WriteOptions};
/// let options = WriteOptions::new().source("nightly").batch("2031-04-07").on_conflict(OnConflict::Append);
/// ```
#[derive(Clone, Debug, Default)]
#[non_exhaustive]
pub struct WriteOptions {
    pub(crate) source: Option<String>,
    pub(crate) batch: Option<String>,
    pub(crate) on_conflict: OnConflict,
    pub(crate) cutoff: Option<f64>,
    pub(crate) embedder: Option<String>,
    pub(crate) direction: Option<Direction>,
    pub(crate) dry_run: bool,
    pub(crate) tags: BTreeMap<String, String>,
    wait: Option<Duration>,
    pub(crate) control: Control,
}

impl WriteOptions {
    /// The defaults.
    pub fn new() -> Self {
        Self::default()
    }

    setters! {
        /// The direction of metrics whose names imply none; where all do, of the first metric.
        direction: Direction => |direction| Some(direction);
        /// How long to wait for other writers. The default is a minute.
        wait: Duration => |limit| Some(limit);
        /// Progress and cancellation.
        control: Control => |control| control;
    }

    pub(crate) fn ingest_record(&self) -> IngestRecord {
        let now = since_epoch();
        // Forked processes start from the same random keys.
        let identity = RandomState::new().hash_one((now, std::process::id()));
        IngestRecord {
            time: now.as_secs() as i64,
            source: self.source.clone().unwrap_or_default(),
            batch: self.batch.clone(),
            tags: self.tags.clone(),
            history: IngestHistory {
                identity: Some(identity),
                owns_repeats: true,
                ..IngestHistory::default()
            },
        }
    }

    pub(crate) fn waiting(&self) -> Wait {
        Wait { limit: self.wait.unwrap_or(Wait::USUAL), control: self.control.clone() }
    }
}

settings! {
    impl WriteOptions, "The write" {
        /// What to do with a value that differs from the stored one. By default it is an error.
        "on_conflict": one<OnConflict> "RULE"
        fn on_conflict(self, rule: OnConflict) { self.on_conflict = rule }

        /// A tag on the ingest, such as the machine that made its runs. Filters choose runs by it.
        "tag": pairs<Pair> "KEY=VALUE"
        fn tag(self, key: &str, value: &str) { self.tags.insert(key.into(), value.into()) }

        /// Where the data came from, for the list of ingests. By default, the names of the files read.
        "source": text<String> "TEXT"
        fn source(self, source: &str) { self.source = Some(source.into()) }

        /// An id for this write. A write whose id is stored already does nothing, so a retry is harmless.
        "batch": text<String> "ID"
        fn batch(self, id: &str) { self.batch = Some(id.into()) }

        /// The cutoff, in seconds, of runs that state none.
        "cutoff": one<f64> "SECONDS"
        fn cutoff(self, seconds: f64) { self.cutoff = Some(seconds) }

        /// The name of the model that made the vectors. The store records it, and refuses vectors of another.
        "embedder": text<String> "NAME"
        fn embedder(self, name: &str) { self.embedder = Some(name.into()) }

        /// Say what would change, and store nothing.
        "dry_run": one<bool> ""
        fn dry_run(self, dry_run: bool) { self.dry_run = dry_run }
    }
}

pub(super) fn since_epoch() -> Duration {
    SystemTime::UNIX_EPOCH.elapsed().unwrap_or_default()
}
