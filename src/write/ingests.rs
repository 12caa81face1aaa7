//! The ingests that a write makes: its own, and those of a store that it copies.

use std::collections::{BTreeMap, BTreeSet};

use super::OnConflict;
use super::cells::MergeRule;
use crate::store::{Catalog, IngestRecord};

pub(super) struct Ingests {
    /// The one that additions belong to.
    pub current: u32,
    /// Each is stored only if something that it brought is.
    pub records: BTreeMap<u32, IngestRecord>,
    /// Whether additions are another store's history, to be stored as they are.
    pub copies_history: bool,
    /// The ingests being merged that the store has already, under other ids.
    pub merged_again: BTreeSet<u32>,
    /// Whether an empty store is becoming a copy of another.
    pub copies_whole_store: bool,
}

impl Ingests {
    pub fn new(id: u32, record: IngestRecord) -> Self {
        Self {
            current: id,
            records: BTreeMap::from([(id, record)]),
            copies_history: false,
            merged_again: BTreeSet::new(),
            copies_whole_store: false,
        }
    }

    pub fn next_id(&self, catalog: &Catalog) -> u32 {
        self.records.keys().next_back().copied().unwrap_or(0).max(catalog.last_ingest) + 1
    }

    pub fn merge_rule(&self, on_conflict: OnConflict) -> MergeRule {
        if self.copies_history {
            MergeRule::Copy
        } else if self.merged_again.contains(&self.current) {
            MergeRule::Again(on_conflict)
        } else {
            MergeRule::Resolve(on_conflict)
        }
    }
}
