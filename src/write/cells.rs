//! Decides, value by value, what of an addition is stored.

use std::collections::BTreeMap;
use std::fmt::Debug;

use whichalgo_core::error::{Error, ErrorKind, Result};
use whichalgo_core::message::{Field, setting};

use super::{Counts, OnConflict};

/// What to do with a value where one is stored already.
#[derive(Clone, Copy, PartialEq)]
pub(super) enum MergeRule {
    Resolve(OnConflict),
    /// It is another store's history, which is stored as it is.
    Copy,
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
    rule: MergeRule,
    /// How many values are to be stored.
    pub stored: usize,
    /// How many stored values stay although the new ones differ.
    pub kept: usize,
    /// The ingests whose values make storing the new ones needless.
    pub relied_on: Vec<u32>,
    first_conflict: Option<Error>,
}

impl<'a> CellMerger<'a> {
    pub fn new(owner_kind: Field, owner: &'a str, rule: MergeRule) -> Self {
        Self { owner_kind, owner, rule, stored: 0, kept: 0, relied_on: Vec::new(), first_conflict: None }
    }

    /// Whether `new` is to be stored. `what` names the value in a message.
    pub fn accepts<T: PartialEq + Debug>(
        &mut self,
        what: impl FnOnce() -> String,
        old: Option<StoredValue<&T>>,
        new: &T,
        counts: &mut Counts,
    ) -> bool {
        match (old, self.rule) {
            (None, _) => counts.added += 1,
            (Some(_), MergeRule::Copy) => {}
            (Some(old), MergeRule::Resolve(OnConflict::Replace)) if old.value != new => counts.replaced += 1,
            (Some(old), MergeRule::Resolve(rule)) if old.value == new || rule == OnConflict::Keep => {
                self.kept += usize::from(old.value != new);
                counts.unchanged += 1;
                self.rely_on(old.ingest);
                return false;
            }
            (Some(old), MergeRule::Resolve(_)) => {
                if self.first_conflict.is_none() {
                    self.first_conflict = Some(self.conflict(&what(), old.value, new));
                }
                return false;
            }
        }
        self.stored += 1;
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

    pub fn rely_on(&mut self, ingest: u32) {
        if self.relied_on.last() != Some(&ingest) {
            self.relied_on.push(ingest);
        }
    }

    pub fn require_no_conflict(&mut self) -> Result<()> {
        self.first_conflict.take().map_or(Ok(()), Err)
    }

    fn conflict(&self, what: &str, old: &dyn Debug, new: &dyn Debug) -> Error {
        let message = format!(
            "{what} of {:?} is {old:?} already, not {new:?}; use {} or replace",
            self.owner,
            setting("on_conflict").to("keep")
        );
        Error::new(ErrorKind::Conflict, message).about(self.owner_kind, self.owner)
    }
}
