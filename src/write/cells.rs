//! Decides, value by value, what of an addition is stored.

use std::collections::{BTreeMap, BTreeSet};
use std::fmt::Debug;

use whichalgo_core::error::{Error, ErrorKind, Result};
use whichalgo_core::message::{Field, message, setting};

use super::outcome::MergeOutcome;
use super::{Counts, OnConflict};

/// What to do with a value where one is stored already.
#[derive(Clone, Copy, PartialEq)]
pub(super) enum MergeRule {
    Resolve(OnConflict),
    /// The same for an ingest that the store has under another id, which owns what this one repeats.
    Again(OnConflict),
    /// It is another store's history, which is stored as it is.
    Copy,
    /// It is a row of another store that the run before it shadows there. It is stored for its ingest's sake.
    Shadowed,
}

impl MergeRule {
    pub fn on_conflict(self) -> Option<OnConflict> {
        match self {
            Self::Resolve(rule) | Self::Again(rule) => Some(rule),
            Self::Copy | Self::Shadowed => None,
        }
    }

    pub fn stores_repeats(self) -> bool {
        !matches!(self, Self::Again(_))
    }
}

/// A stored value, with the ingest that gave it.
pub(super) struct StoredValue<T> {
    pub ingest: u32,
    pub value: T,
}

/// Compares what one ingest says about one problem, algorithm or step with what is stored.
pub(super) struct CellMerger<'a> {
    /// The kind of thing that the values belong to, and its name.
    owner_kind: Field,
    owner: &'a str,
    /// The ingest that the new values belong to.
    ingest: u32,
    rule: MergeRule,
    /// How many values are new, or replace others.
    pub news: usize,
    /// How many stored values stay although the new ones differ.
    kept: usize,
    /// The ingests whose values stay although the new ones differ.
    yielded_to: BTreeSet<u32>,
    /// The ingests whose values are stored again.
    repeated: BTreeSet<u32>,
    first_conflict: Option<Error>,
}

impl<'a> CellMerger<'a> {
    pub fn new(owner_kind: Field, owner: &'a str, ingest: u32, rule: MergeRule) -> Self {
        Self {
            owner_kind,
            owner,
            ingest,
            rule,
            news: 0,
            kept: 0,
            yielded_to: BTreeSet::new(),
            repeated: BTreeSet::new(),
            first_conflict: None,
        }
    }

    /// Whether `new` is to be stored. `what` names the value in a message.
    pub fn accepts<T: PartialEq + Debug>(
        &mut self,
        what: impl FnOnce() -> String,
        old: Option<StoredValue<&T>>,
        new: &T,
        counts: &mut Counts,
    ) -> bool {
        match (old, self.rule.on_conflict()) {
            (None, _) => counts.added += 1,
            (Some(_), None) => {}
            (Some(old), _) if old.value == new => {
                counts.unchanged += 1;
                return self.accepts_repeat(old.ingest);
            }
            (Some(_), Some(OnConflict::Replace)) => counts.replaced += 1,
            (Some(old), Some(OnConflict::Keep)) => {
                self.kept += 1;
                counts.unchanged += 1;
                self.yielded_to.insert(old.ingest);
                return false;
            }
            (Some(old), _) => {
                if self.first_conflict.is_none() {
                    self.first_conflict = Some(self.conflict(&what(), old.value, new));
                }
                return false;
            }
        }
        self.news += 1;
        true
    }

    /// Keeps those entries of `new` that are to be stored. `layers` are the stored maps, oldest first.
    pub fn filter_map<'m, K: Ord + 'm, T: PartialEq + Debug + 'm>(
        &mut self,
        what: impl Fn(&K) -> String,
        layers: impl DoubleEndedIterator<Item = StoredValue<&'m BTreeMap<K, T>>> + Clone,
        new: &mut BTreeMap<K, T>,
        counts: &mut Counts,
    ) {
        new.retain(|key, value| {
            let in_layer = |layer: StoredValue<&'m BTreeMap<K, T>>| {
                Some(StoredValue { ingest: layer.ingest, value: layer.value.get(key)? })
            };
            self.accepts(|| what(key), layers.clone().rev().find_map(in_layer), value, counts)
        });
    }

    /// Whether a value that the `earlier` ingest gave is to be stored again, so that this one owns it too.
    pub fn accepts_repeat(&mut self, earlier: u32) -> bool {
        let is_stored = earlier != self.ingest && self.rule.stores_repeats();
        if is_stored {
            self.repeated.insert(earlier);
        }
        is_stored
    }

    pub fn has_met_values(&self) -> bool {
        self.news > 0 || !self.repeated.is_empty() || !self.yielded_to.is_empty()
    }

    /// Says whether there is anything to store.
    pub fn finish(self, outcome: &mut MergeOutcome) -> Result<bool> {
        if let Some(conflict) = self.first_conflict {
            return Err(conflict);
        }
        outcome.kept += self.kept;
        outcome.has_news |= self.news > 0;
        self.yielded_to.iter().for_each(|&earlier| outcome.note_reliance(self.ingest, earlier));
        self.repeated.iter().for_each(|&earlier| outcome.note_repeat(self.ingest, earlier));
        let is_stored = self.news > 0 || !self.repeated.is_empty();
        if is_stored {
            outcome.ingests.insert(self.ingest);
        }
        Ok(is_stored)
    }

    fn conflict(&self, what: &str, old: &dyn Debug, new: &dyn Debug) -> Error {
        let message = message![
            "{what} of ",
            format!("{:?}", self.owner),
            " is {old:?} already, not {new:?}; use ",
            setting("on_conflict").to("keep"),
            " or replace"
        ];
        Error::new(ErrorKind::Conflict, message).about(self.owner_kind, self.owner)
    }
}
