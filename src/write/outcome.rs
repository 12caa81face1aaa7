//! Where an addition came from, and what merging it did.

use std::collections::BTreeSet;

use whichalgo_core::error::Error;

use super::Changes;

/// Where an added fact came from.
#[derive(Clone, Copy, Debug, Default, PartialEq)]
pub(super) struct Place {
    /// 0 for a direct call, else one more than the position among the transaction's sources.
    pub source: u32,
    /// The line or row; 0 where there is none.
    pub number: u64,
}

/// An error about something that was buffered.
pub(super) struct PlacedError {
    pub error: Error,
    pub place: Place,
}

impl From<Error> for PlacedError {
    fn from(error: Error) -> Self {
        Self { error, place: Place::default() }
    }
}

/// An ingest, and another that holds a value for it.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub(super) struct Reliance {
    pub ingest: u32,
    pub on: u32,
}

/// What merging did.
#[derive(Default)]
pub(super) struct MergeOutcome {
    pub changes: Changes,
    /// Stored values that were kept although the new ones differed.
    pub kept: usize,
    /// The ingests of which something was stored.
    pub ingests: BTreeSet<u32>,
    /// Whether some of that was more than a repeat.
    pub has_news: bool,
    /// The ingests that stored a value again, each with the last one that had given it.
    pub repeats: BTreeSet<Reliance>,
    pub reliances: BTreeSet<Reliance>,
}

impl MergeOutcome {
    pub fn note_repeat(&mut self, ingest: u32, on: u32) {
        if ingest != on {
            self.repeats.insert(Reliance { ingest, on });
        }
    }

    pub fn note_reliance(&mut self, ingest: u32, on: u32) {
        if ingest != on {
            self.reliances.insert(Reliance { ingest, on });
        }
    }
}
