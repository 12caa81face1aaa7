//! Writes changed problems, and keeps the catalog's counts and the derived tables true.

use std::collections::BTreeSet;

use rayon::prelude::*;

use super::Transaction;
use super::twins::twin_key;
use super::upkeep::{self, Derivation};
use crate::error::Result;
use crate::store::{Catalog, Stored, TableId, encode};

/// What a problem contributes to the catalog and to the table of twins.
#[derive(Clone, Debug, Default, PartialEq)]
pub(crate) struct Footprint {
    pub(super) exists: bool,
    pub runs: usize,
    algorithms: Vec<u32>,
    features: Vec<u32>,
    metrics: Vec<u32>,
    tags: Vec<u32>,
    extractor: Option<u32>,
    given: bool,
    pub fingerprint: Option<u32>,
}

impl Footprint {
    pub fn of(stored: &Stored) -> Self {
        fn distinct(ids: impl Iterator<Item = u32>) -> Vec<u32> {
            let mut ids: Vec<u32> = ids.collect();
            ids.dedup();
            ids.sort_unstable();
            ids.dedup();
            ids
        }
        let facts = stored.record.facts();
        Self {
            exists: !stored.is_empty(),
            runs: stored.runs.effective().rows.len(),
            algorithms: distinct(stored.runs.rows.iter().map(|row| row.algorithm).chain(facts.algorithms())),
            features: facts.features.iter().map(|cell| cell.0).collect(),
            metrics: stored.runs.metrics.clone(),
            tags: facts.tags.keys().copied().collect(),
            extractor: facts.extractor_version,
            given: facts.has_given(),
            fingerprint: facts.features.fingerprint(),
        }
    }

    /// Counts the problem in, with a `sign` of 1, or out, with -1.
    pub fn enter(&self, catalog: &mut Catalog, sign: i64) {
        let add = |count: &mut u64, amount: usize| *count = count.saturating_add_signed(sign * amount as i64);
        add(&mut catalog.problem_count, self.exists.into());
        add(&mut catalog.run_count, self.runs);
        add(&mut catalog.given_count, self.given.into());
        if let Some(version) = self.extractor {
            add(catalog.extractors.entry(version).or_default(), 1);
        }
        let Catalog { algorithms, features, metrics, problem_tags, .. } = catalog;
        for (names, ids) in [
            (algorithms, &self.algorithms),
            (features, &self.features),
            (metrics, &self.metrics),
            (problem_tags, &self.tags),
        ] {
            ids.iter().for_each(|&id| names.count_use(id, sign));
        }
    }
}

/// A problem as it is to be written. One with nothing left is removed.
pub(super) struct Rewrite {
    pub id: u32,
    pub before: Footprint,
    pub stored: Stored,
    pub facts_changed: bool,
    pub runs: Runs,
}

/// What became of a rewritten problem's runs.
#[derive(Clone, Copy, PartialEq)]
pub(super) enum Runs {
    /// Nothing about algorithms arrived, so the log stayed on disk and is in neither footprint.
    Unread,
    Same,
    Changed,
}

/// A problem's records, ready for their tables.
struct Encoded {
    id: u32,
    record: Option<Vec<u8>>,
    runs: Option<Vec<u8>>,
    targets: Option<Vec<u8>>,
    untested: bool,
}

impl Rewrite {
    fn encode(self, exists: bool, derivation: &Derivation) -> Encoded {
        let Stored { record, runs } = &self.stored;
        let runs = (self.runs == Runs::Changed && record.has_runs).then_some(runs);
        let (targets, untested) = runs.map(|runs| derivation.derive(runs)).unwrap_or_default();
        let record = (self.facts_changed && exists).then(|| encode(record));
        Encoded { id: self.id, record, runs: runs.map(encode), targets, untested }
    }
}

#[derive(Default)]
pub(super) struct Remarks {
    pub twins: Vec<(String, String)>,
    /// A problem's later runs may take it out again.
    pub untested: foldhash::HashSet<u32>,
    pub kept: usize,
}

#[derive(Default)]
pub(super) struct Accounts {
    pub wrote: bool,
    pub ingests_used: BTreeSet<u32>,
    pub remarks: Remarks,
    /// Whether the stored targets were derived for more than one objective.
    pub targets_mixed: bool,
    pub touched: Vec<u32>,
    /// By problem: the fingerprint that awaits the table of twins, and whether its features are new.
    pub fingerprints: foldhash::HashMap<u32, (u32, bool)>,
}

impl Transaction<'_> {
    pub(super) fn rewrite(&mut self, mut rewrites: Vec<Rewrite>) -> Result<()> {
        if rewrites.is_empty() {
            return Ok(());
        }
        self.accounts.wrote = true;
        let footprint = |rewrite: &Rewrite| {
            let after = Footprint::of(&rewrite.stored);
            Footprint { exists: after.exists || rewrite.runs == Runs::Unread, ..after }
        };
        let footprints: Vec<Footprint> = rewrites.par_iter().with_min_len(8).map(footprint).collect();
        let mut names = Vec::new();
        for (rewrite, after) in rewrites.iter_mut().zip(&footprints) {
            rewrite.before.enter(&mut self.catalog, -1);
            after.enter(&mut self.catalog, 1);
            self.changes.runs.removed += rewrite.before.runs.saturating_sub(after.runs);
            if rewrite.runs != Runs::Unread {
                rewrite.facts_changed |= rewrite.stored.record.has_runs != (after.runs > 0);
                rewrite.stored.record.has_runs = after.runs > 0;
            }
            if !rewrite.before.exists {
                names.push((rewrite.stored.record.name.clone(), encode(&(rewrite.id, false))));
            }
            self.forget_outdated(rewrite, after)?;
        }
        self.changes.problems.added += names.len();
        self.writer.put_all(TableId::Names, names)?;
        let derivation = Derivation::current(&self.catalog);
        if derivation.key != self.catalog.targets_key {
            let at_hand = rewrites.iter_mut().filter(|rewrite| rewrite.runs != Runs::Unread);
            at_hand.for_each(|rewrite| rewrite.runs = Runs::Changed);
            let derived_anew = rewrites.iter().filter(|rewrite| rewrite.runs == Runs::Changed).count();
            self.accounts.targets_mixed |= self.catalog.problem_count as usize > derived_anew;
            self.catalog.targets_key.clone_from(&derivation.key);
            self.writer.clear(TableId::Targets)?;
        }
        let prepare = |(rewrite, after): (Rewrite, Footprint)| {
            (after.runs > rewrite.before.runs, rewrite.encode(after.exists, &derivation))
        };
        self.shelve(rewrites.into_par_iter().zip(footprints).with_min_len(8).map(prepare).collect())
    }

    /// Each problem comes with whether it gained runs.
    fn shelve(&mut self, problems: Vec<(bool, Encoded)>) -> Result<()> {
        let mut tables =
            [TableId::Problems, TableId::Runs, TableId::Targets].map(|table| (table, Vec::new()));
        for (grew, Encoded { id, record, runs, targets, untested }) in problems {
            if untested && grew {
                self.accounts.remarks.untested.insert(id);
            } else if runs.is_some() {
                self.accounts.remarks.untested.remove(&id);
            }
            for ((_, records), bytes) in tables.iter_mut().zip([record, runs, targets]) {
                records.extend(bytes.map(|bytes| (id.to_be_bytes(), bytes)));
            }
            self.accounts.touched.push(id);
        }
        tables.into_iter().try_for_each(|(table, records)| self.writer.put_all(table, records))
    }

    /// Deletes the records that no longer hold for one problem, and notes its new fingerprint.
    fn forget_outdated(
        &mut self,
        Rewrite { id, before, stored, runs, .. }: &Rewrite,
        after: &Footprint,
    ) -> Result<()> {
        let record = &stored.record;
        let key = id.to_be_bytes();
        if before.exists && !after.exists {
            for name in record.aliases.iter().chain([&record.name]) {
                self.writer.delete(TableId::Names, name.as_bytes())?;
                self.problem_ids.remove(name);
            }
            self.writer.delete(TableId::Problems, &key)?;
            self.changes.problems.removed += 1;
        }
        if *runs == Runs::Changed && before.runs > 0 {
            self.writer.delete(TableId::Targets, &key)?;
            if !record.has_runs {
                self.writer.delete(TableId::Runs, &key)?;
            }
        }
        if before.fingerprint != after.fingerprint {
            if let Some(old) = before.fingerprint {
                self.writer.delete(TableId::Twins, &twin_key(old, *id))?;
            }
            let was_new = self.accounts.fingerprints.remove(id).is_some_and(|(_, is_new)| is_new);
            let is_new = was_new || before.fingerprint.is_none() && !self.verbatim;
            self.accounts.fingerprints.extend(after.fingerprint.map(|new| (*id, (new, is_new))));
        }
        Ok(())
    }

    /// Brings the derived data up to date at the end of a write.
    pub(super) fn keep_up(&mut self) -> Result<()> {
        let control = self.control();
        self.catalog.revision += 1;
        if self.accounts.targets_mixed || Derivation::current(&self.catalog).key != self.catalog.targets_key {
            upkeep::rederive_targets(&mut self.writer, &mut self.catalog, control)?;
        }
        upkeep::update_index(&mut self.writer, &mut self.catalog, &self.accounts.touched, false, control)
    }
}
