//! The record of one write that added or replaced something.

use std::collections::{BTreeMap, BTreeSet};
use std::time::{Duration, SystemTime};

use serde::{Deserialize, Serialize};
use whichalgo_core::error::Result;

use super::record::{Record, from_body, from_shorter_body, with_version};

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub(crate) struct IngestRecord {
    /// Seconds since 1970, UTC.
    pub time: i64,
    pub source: String,
    pub batch: Option<String>,
    pub tags: BTreeMap<String, String>,
    pub history: IngestHistory,
}

/// What merging and undoing must know about an ingest. Format 1 kept none of it.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(default)]
pub(crate) struct IngestHistory {
    /// A random number that stays with the ingest through merges and dumps.
    pub identity: Option<u64>,
    /// The ingests that hold values in place of this one's, so that they cannot be taken back alone.
    pub relies_on: BTreeSet<u32>,
    /// The settings of the store that it stated.
    pub settings: Vec<StatedSetting>,
    /// Whether it stored the values that it repeated. Before version 3 it only relied on the ingests that had them.
    pub owns_repeats: bool,
    /// The default metric of a store that began with it, if it brought runs.
    pub suggested_metric: Option<String>,
}

#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
pub(crate) enum Setting {
    /// A part of the default objective.
    Objective(String),
    /// The direction of this metric.
    Direction(String),
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub(crate) struct StatedSetting {
    pub setting: Setting,
    pub before: Option<String>,
    pub after: Option<String>,
}

impl IngestRecord {
    pub fn time_in_words(&self) -> String {
        /// The end of the year 9999, which is the last that RFC 3339 can write.
        const LATEST: i64 = 253_402_300_799;
        let since_epoch = Duration::from_secs(self.time.clamp(0, LATEST) as u64);
        humantime::format_rfc3339_seconds(SystemTime::UNIX_EPOCH + since_epoch).to_string()
    }
}

impl Record for IngestRecord {
    const NOUN: &str = "an ingest's record";
    const VERSION: u8 = 3;

    fn encode(&self) -> Vec<u8> {
        with_version(Self::VERSION, self)
    }

    fn decode_body(version: u8, body: &[u8]) -> Result<Self> {
        if version < Self::VERSION { from_shorter_body(body) } else { from_body(body) }
    }
}
