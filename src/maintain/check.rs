//! Verifies a store, rebuilds what is derived, and saves what can be saved of a damaged one.

use std::collections::BTreeMap;

use crate::control::Control;
use crate::database::Database;
use crate::error::{ErrorKind, Result, counted};
use crate::neighbors::Index;
use crate::snapshot::{SavedModel, Snapshot, Trained};
use crate::store::{Catalog, IngestRecord, ProblemRecord, Stored, StoredIndex, TableId, decode};
use crate::table::{Columns, Table};
use crate::targets::{Roster, is_ranked};
use crate::write::WriteOptions;
use crate::write::upkeep::{self, Derivation, Footprint, twin_key};

/// What `check` found.
#[derive(Clone, Debug, Default)]
#[non_exhaustive]
pub struct Checkup {
    /// The problems whose own data cannot be read.
    pub damaged_problems: Vec<String>,
    /// Each part that was checked, with its first fault if it has any.
    findings: Vec<(&'static str, Option<String>)>,
}

impl Checkup {
    /// Whether nothing is wrong.
    pub fn is_sound(&self) -> bool {
        self.damaged_problems.is_empty() && self.findings.iter().all(|finding| finding.1.is_none())
    }

    /// `part, status, detail`, with a row for each damaged problem.
    pub fn to_table(&self) -> Table {
        let parts = self.findings.iter().map(|(part, fault)| (*part, fault.as_deref()));
        let rows: Vec<(&str, Option<&str>)> =
            parts.chain(self.damaged_problems.iter().map(|name| ("problem", Some(name.as_str())))).collect();
        Columns::new()
            .text("part", rows.iter().map(|row| row.0))
            .text("status", rows.iter().map(|row| if row.1.is_some() { "damaged" } else { "ok" }))
            .optional_text("detail", rows.iter().map(|row| row.1))
            .table(Vec::new())
    }

    fn note(&mut self, part: &'static str, fault: Option<String>) {
        match self.findings.iter_mut().find(|finding| finding.0 == part) {
            Some(finding) => finding.1 = finding.1.take().or(fault),
            None => self.findings.push((part, fault)),
        }
    }
}

/// Reads on after damage. redb refuses every read after one that failed, so each failure takes a new snapshot.
struct Rescue<'a> {
    database: &'a Database,
    snapshot: Snapshot,
}

impl<'a> Rescue<'a> {
    fn new(database: &'a Database) -> Result<Self> {
        Ok(Self { database, snapshot: database.snapshot()? })
    }

    /// The inner error says what is damaged.
    fn attempt<T>(&mut self, read: impl FnOnce(&Snapshot) -> Result<T>) -> Result<Result<T, String>> {
        match read(&self.snapshot) {
            Err(error) if error.kind() == ErrorKind::Damaged => {
                self.database.file.reopen()?;
                self.snapshot = self.database.snapshot()?;
                Ok(Err(error.to_string().split("; ").next().unwrap_or_default().into()))
            }
            other => other.map(Ok),
        }
    }

    /// Visits every problem that can be read, and names the others.
    fn each_problem(
        &mut self,
        control: &Control,
        mut visit: impl FnMut(&mut Self, u32, Stored) -> Result<()>,
    ) -> Result<Vec<String>> {
        let mut names = BTreeMap::new();
        let listed = self.attempt(|snapshot| {
            snapshot.tables().scan(TableId::Names, &[], &mut |name, bytes| {
                if let (id, false) = decode::<(u32, bool)>(bytes)? {
                    names.insert(id, String::from_utf8_lossy(name).into_owned());
                }
                Ok(true)
            })
        })?;
        let limit = self.snapshot.catalog().next_problem;
        let mut damaged = Vec::new();
        let stage = control.stage("checking problems", limit as usize);
        for id in 0..limit {
            let mut name = names.remove(&id);
            let read = self.attempt(|snapshot| {
                let Some(record) =
                    snapshot.tables().get::<ProblemRecord>(TableId::Problems, &id.to_be_bytes())?
                else {
                    return Ok(None);
                };
                name = Some(record.name.clone());
                Stored::with_runs(snapshot.tables(), id, record).map(Some)
            })?;
            match read {
                Ok(Some(stored)) => visit(self, id, stored)?,
                Ok(None) => damaged.extend(name),
                Err(_) => damaged
                    .extend(name.or_else(|| listed.is_err().then(|| format!("the problem numbered {id}")))),
            }
            stage.advance(1)?;
        }
        damaged.sort();
        Ok(damaged)
    }
}

/// What is derived from one problem, where it differs from what is stored.
fn derived_fault(
    snapshot: &Snapshot,
    derivation: &Derivation,
    id: u32,
    stored: &Stored,
    footprint: &Footprint,
) -> Result<Option<String>> {
    let tables = snapshot.tables();
    let name = &stored.record.name;
    let is_named = stored
        .record
        .aliases
        .iter()
        .chain([name])
        .map(|name| ProblemRecord::find(tables, name))
        .collect::<Result<Vec<_>>>()?
        .iter()
        .all(|found| *found == Some(id));
    let is_listed = footprint.fingerprint.map_or(Ok(true), |fingerprint| {
        tables.bytes(TableId::Twins, &twin_key(fingerprint, id)).map(|found| found.is_some())
    })?;
    let targets = tables.bytes(TableId::Targets, &id.to_be_bytes())?;
    let agree = targets.is_none_or(|targets| derivation.agrees(&targets, &stored.runs));
    Ok((!(is_named && is_listed && agree))
        .then(|| format!("what is derived from {name:?} does not agree with it")))
}

fn index_fault(snapshot: &Snapshot) -> Result<Option<String>> {
    let tables = snapshot.tables();
    let catalog = snapshot.catalog();
    if catalog.index_revision.is_none() {
        return Ok(None);
    }
    let StoredIndex { head, ranked, index } = StoredIndex::load(tables)?;
    let touched = BTreeMap::<u32, u64>::from_iter(tables.all(TableId::Touched)?);
    let features = Roster::new(&catalog.features, head.features);
    let algorithms = Roster::new(&catalog.algorithms, catalog.active_algorithms());
    let slots = index.slots_by_item();
    let mut fault = None;
    let disagrees = |id: u32, record: ProblemRecord| {
        let facts = record.facts();
        let point = Index::plain(features.len(), &[&head.scale.apply(&features.feature_row(&facts))]).points;
        let is_placed =
            slots.get(&id).is_some_and(|&slot| index.points[slot * point.len()..][..point.len()] == point);
        let agrees = touched.contains_key(&id)
            || is_placed
                && ranked.get(id as usize)
                    == Some(&is_ranked(&record.runs(tables, id)?, &facts, &algorithms));
        Ok((!agrees).then(|| format!("the index does not agree with {:?}", record.name)))
    };
    ProblemRecord::map_all(tables, catalog, disagrees, |faults| {
        fault = fault.take().or(faults.into_iter().flatten().next());
        Ok(())
    })?;
    Ok(fault)
}

fn model_fault(snapshot: &Snapshot) -> Result<Option<String>> {
    snapshot.tables().scan(TableId::Models, &[], &mut |key, bytes| {
        if decode::<SavedModel>(bytes)?.is_current(snapshot) {
            snapshot.tables().blob::<Trained>(TableId::ModelBytes, &String::from_utf8_lossy(key))?;
        }
        Ok(true)
    })?;
    Ok(None)
}

impl Database {
    /// Reads the whole file, and verifies that all derived data agrees with what the user stored.
    ///
    /// Damage is reported in the result. An error means that not even the store's catalog can be read.
    pub fn check(&self, control: &Control) -> Result<Checkup> {
        let mut checkup = Checkup::default();
        control.stage("verifying pages", 0).advance(0)?;
        let verified = self.file.verify();
        let mut rescue = Rescue::new(self)?;
        checkup.note("file", rescue.attempt(|_| verified)?.err());
        checkup.note(
            "ingests",
            rescue.attempt(|snapshot| snapshot.tables().all::<IngestRecord>(TableId::Ingests))?.err(),
        );
        let catalog = rescue.snapshot.catalog().clone();
        let derivation = Derivation::current(&catalog);
        let mut recount = catalog.uncounted();
        let mut derived = None;
        checkup.damaged_problems = rescue.each_problem(control, |rescue, id, stored| {
            let footprint = Footprint::of(&stored);
            footprint.enter(&mut recount, 1);
            if derived.is_none() {
                derived = rescue
                    .attempt(|snapshot| derived_fault(snapshot, &derivation, id, &stored, &footprint))?
                    .unwrap_or_else(Some);
            }
            Ok(())
        })?;
        let lost = catalog.problem_count.saturating_sub(recount.problem_count) as usize;
        checkup.note(
            "problems and runs",
            (lost > 0).then(|| format!("{} cannot be read", counted(lost, "problem"))),
        );
        checkup.note(
            "catalog",
            (lost == 0 && recount != catalog).then(|| "its counts do not agree with the problems".into()),
        );
        checkup.note("labels and ranks", derived);
        checkup.note("index", rescue.attempt(index_fault)?.unwrap_or_else(Some));
        checkup.note("saved models", rescue.attempt(model_fault)?.unwrap_or_else(Some));
        Ok(checkup)
    }

    /// Throws away all that is derived, saved models included, and builds it again from what the user stored.
    ///
    /// Where pages of the file are damaged, use [`salvage`](Self::salvage) instead.
    pub fn rebuild(&self, options: &WriteOptions) -> Result<()> {
        self.forget_learned();
        self.transact(&options.patience(), |mut writer| {
            let stored = Catalog::load(writer.tables())?;
            let mut entries = Vec::new();
            let mut catalog = stored.uncounted();
            let tables = writer.tables();
            let read = |id, record: ProblemRecord| {
                let stored = Stored::with_runs(tables, id, record)?;
                Ok((id, Footprint::of(&stored), stored.record.name, stored.record.aliases))
            };
            ProblemRecord::map_all(tables, &stored, read, |batch| {
                for (id, footprint, name, aliases) in batch {
                    footprint.enter(&mut catalog, 1);
                    entries.push((id, footprint.fingerprint, name, aliases));
                }
                options.control.check()
            })?;
            [TableId::Names, TableId::Twins, TableId::Models, TableId::ModelBytes]
                .into_iter()
                .try_for_each(|table| writer.clear(table))?;
            for (id, fingerprint, name, aliases) in entries {
                writer.put(TableId::Names, name.as_bytes(), &(id, false))?;
                aliases
                    .iter()
                    .try_for_each(|alias| writer.put(TableId::Names, alias.as_bytes(), &(id, true)))?;
                fingerprint.map_or(Ok(()), |fingerprint| {
                    writer.put_bytes(TableId::Twins, &twin_key(fingerprint, id), &[])
                })?;
            }
            catalog.revision += 1;
            upkeep::rederive_targets(&mut writer, &mut catalog, &options.control)?;
            upkeep::update_index(&mut writer, &mut catalog, &[], true, &options.control)?;
            catalog.save(&mut writer).map(|()| ((), !options.dry_run))
        })
    }

    /// Copies every problem that can still be read into another store, and names those that cannot.
    pub fn salvage(&self, into: &Database, options: &WriteOptions) -> Result<Vec<String>> {
        let mut rescue = Rescue::new(self)?;
        let mut damaged = Vec::new();
        let catalog = rescue.snapshot.catalog().clone();
        let mut ingests = Vec::new();
        for id in 1..=catalog.last_ingest {
            let unreadable = || {
                Some(IngestRecord {
                    source: "unknown: its record was damaged".into(),
                    ..IngestRecord::default()
                })
            };
            let record = rescue
                .attempt(|snapshot| snapshot.tables().get(TableId::Ingests, &id.to_be_bytes()))?
                .unwrap_or_else(|_| unreadable());
            ingests.extend(record.map(|record| (id, record)));
        }
        into.write_with(options, |tx| {
            let numbers = tx.adopt(&catalog, ingests)?;
            let mut aliases = Vec::new();
            damaged = rescue.each_problem(&options.control, |_, _, stored| {
                tx.copy_problem(&stored, &catalog, &numbers, &mut aliases)
            })?;
            tx.adopt_names(&catalog, &aliases)
        })?;
        Ok(damaged)
    }
}
