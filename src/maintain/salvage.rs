//! Reads on after damage, and copies what can be read.

use std::collections::BTreeMap;
use std::sync::Arc;

use whichalgo_core::control::Control;
use whichalgo_core::error::{ErrorKind, Result, counted, list_names};
use whichalgo_core::message::{Field, Notice, notice};

use crate::snapshot::Snapshot;
use crate::store::{IngestRecord, StoreFile, StoredProblem, Tables, beyond_salvage};
use crate::write::{StoreCopy, Transaction, WriteState};

/// What was read, or else what is damaged, in words.
pub(super) type Attempt<T> = Result<T, String>;

/// Goes on after damage. redb refuses every read after one that failed, so each failure takes a new snapshot.
pub(super) struct TolerantReader {
    file: Arc<StoreFile>,
    pub snapshot: Snapshot,
}

fn take_snapshot(file: &Arc<StoreFile>) -> Result<Snapshot> {
    Snapshot::new(file.clone(), file.read()?, None).map_err(|error| file.name_in(error))
}

impl TolerantReader {
    pub fn new(file: &Arc<StoreFile>) -> Result<Self> {
        Ok(Self { file: file.clone(), snapshot: take_snapshot(file)? })
    }

    pub fn attempt<T>(&mut self, read: impl FnOnce(&Snapshot) -> Result<T>) -> Result<Attempt<T>> {
        match read(&self.snapshot) {
            Err(error) if error.kind() == ErrorKind::Damaged => {
                self.file.reopen()?;
                self.snapshot = take_snapshot(&self.file)?;
                Ok(Err(format!("the store is damaged ({})", error.field(Field::Value).unwrap_or_default())))
            }
            other => other.map(Ok),
        }
    }

    /// Visits every problem that can be read, and names the others.
    pub fn each_problem(
        &mut self,
        control: &Control,
        mut visit: impl FnMut(&mut Self, u32, StoredProblem) -> Result<()>,
    ) -> Result<Vec<String>> {
        let mut names = BTreeMap::new();
        let list_names = |snapshot: &Snapshot| {
            snapshot.tables().each_problem_name(|name, id| _ = names.insert(id, name.to_owned()))
        };
        let has_all_names = self.attempt(list_names)?.is_ok();
        let id_limit = self.snapshot.catalog().next_problem;
        let stage = control.stage("checking problems", id_limit as usize);
        let mut damaged = Vec::new();
        for id in 0..id_limit {
            let mut name = names.remove(&id);
            match self.attempt(|snapshot| read_problem(snapshot.tables(), id, &mut name))? {
                Ok(Some(problem)) => visit(self, id, problem)?,
                Err(_) if name.is_none() && !has_all_names => {
                    damaged.push(format!("the problem numbered {id}"))
                }
                // Without a name, it is one that was removed.
                Ok(None) | Err(_) => damaged.extend(name),
            }
            stage.advance(1)?;
        }
        damaged.sort();
        Ok(damaged)
    }
}

/// Sets `name` as soon as it is known, since the runs may yet fail.
fn read_problem(tables: &dyn Tables, id: u32, name: &mut Option<String>) -> Result<Option<StoredProblem>> {
    let Some(record) = tables.problem_if_any(id)? else { return Ok(None) };
    *name = Some(record.name.clone());
    StoredProblem::with_runs(tables, id, record).map(Some)
}

pub(crate) struct Salvage {
    reader: TolerantReader,
    /// What could not be copied.
    pub lost: Vec<String>,
}

impl Salvage {
    pub fn begin(file: &Arc<StoreFile>) -> Result<Self> {
        Ok(Self { reader: TolerantReader::new(file)?, lost: Vec::new() })
    }

    pub fn copy_into(&mut self, transaction: &mut Transaction<'_>) -> Result<()> {
        // Damage that stops a salvage is none that a salvage could help with.
        self.copy_all(&mut transaction.state).map_err(|error| match error.kind() {
            ErrorKind::Damaged => self.reader.file.name_in(beyond_salvage(error)),
            _ => error,
        })
    }

    fn copy_all(&mut self, write: &mut WriteState<'_>) -> Result<()> {
        let catalog = self.reader.snapshot.catalog().clone();
        let is_same_file = write.writes_to(self.reader.snapshot.tables());
        let control = write.control();
        let mut copy = StoreCopy::begin(write, &catalog, self.ingests(catalog.last_ingest)?, is_same_file)?;
        self.lost =
            self.reader.each_problem(control, |_, _, problem| copy.add_problem(&catalog, &problem))?;
        for &id in &catalog.described {
            let name = catalog.algorithms.name(id);
            match self.reader.attempt(|snapshot| snapshot.tables().described_algorithm(id))? {
                Ok(record) => copy.add_algorithm(name, record)?,
                Err(_) => self.lost.push(format!("the parameters of {name}")),
            }
        }
        copy.finish(&catalog)
    }

    fn ingests(&mut self, last: u32) -> Result<Vec<(u32, IngestRecord)>> {
        let unreadable =
            IngestRecord { source: "unknown: its record was damaged".into(), ..Default::default() };
        let mut ingests = Vec::new();
        for id in 1..=last {
            match self.reader.attempt(|snapshot| snapshot.tables().ingest(id))? {
                Ok(record) => ingests.extend(record.map(|record| (id, record))),
                Err(_) => ingests.push((id, unreadable.clone())),
            }
        }
        Ok(ingests)
    }
}

pub(crate) fn notice_of_lost(lost: &[String]) -> Option<Notice> {
    let count = counted(lost.len(), "damaged problem");
    let notice = notice!(Damage, "left out {count}: {}", list_names(lost));
    (!lost.is_empty()).then(|| notice.about_each(Field::Problem, lost))
}
