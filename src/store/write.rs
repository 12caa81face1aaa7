//! Writing records by what they are.

use serde::Serialize;
use whichalgo_core::error::Result;

use super::catalog::Catalog;
use super::configuration::AlgorithmRecord;
use super::header::FORMAT_VERSION;
use super::ingest::IngestRecord;
use super::problem::ProblemRecord;
use super::read::{CATALOG_KEY, NameRecord, fingerprint_key};
use super::record::encode_model_header;
use super::record::{Record, encode};
use super::runs::RunLog;
use super::tables::{TableId, Writer};

/// Those of a problem's records that are to be written. Encoding needs no writer, so any thread can do it.
pub(crate) struct EncodedProblem {
    id: u32,
    record: Option<Vec<u8>>,
    runs: Option<Vec<u8>>,
    targets: Option<Vec<u8>>,
}

impl EncodedProblem {
    pub fn new(
        id: u32,
        record: Option<&ProblemRecord>,
        runs: Option<&RunLog>,
        targets: Option<&impl Serialize>,
    ) -> Self {
        Self {
            id,
            record: record.map(Record::encode),
            runs: runs.map(Record::encode),
            targets: targets.map(encode),
        }
    }
}

/// A name or an alias, with its problem.
pub(crate) struct ProblemName {
    pub name: String,
    pub problem: u32,
    pub is_alias: bool,
}

#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub(crate) struct Fingerprint {
    /// The checksum of the problem's known features.
    pub value: u32,
    pub problem: u32,
}

impl Writer<'_> {
    /// Brings a store of format 1 to format 2 as part of this write, so that both happen or neither.
    ///
    /// The new tables have been made already. Other records keep their version until they are next
    /// written, so this takes the same time for a store of any size.
    pub(super) fn migrate(&mut self) -> Result<()> {
        self.is_old_format = self.tables().format()? < FORMAT_VERSION;
        if self.is_old_format {
            self.put_catalog(&Catalog::load(self.tables())?)?;
        }
        Ok(())
    }

    /// Whether committing this write would migrate the store.
    pub fn is_old_format(&self) -> bool {
        self.is_old_format
    }

    pub fn put_catalog(&mut self, catalog: &Catalog) -> Result<()> {
        self.put_bytes(TableId::Catalog, CATALOG_KEY, &catalog.encode())
    }

    pub fn put_ingest(&mut self, id: u32, record: &IngestRecord) -> Result<()> {
        if let Some(batch) = &record.batch {
            self.put_bytes(TableId::Batches, batch.as_bytes(), &encode(&id))?;
        }
        self.put_bytes(TableId::Ingests, &id.to_be_bytes(), &record.encode())
    }

    pub fn delete_ingest(&mut self, id: u32, record: &IngestRecord) -> Result<()> {
        if let Some(batch) = &record.batch {
            self.delete(TableId::Batches, batch.as_bytes())?;
        }
        self.delete(TableId::Ingests, &id.to_be_bytes())
    }

    /// A record without layers is deleted.
    pub fn put_algorithms(&mut self, records: &[(u32, AlgorithmRecord)]) -> Result<()> {
        let mut entries = Vec::with_capacity(records.len());
        for (id, record) in records {
            if record.layers.is_empty() {
                self.delete(TableId::Algorithms, &id.to_be_bytes())?;
            } else {
                entries.push((id.to_be_bytes(), record.encode()));
            }
        }
        self.put_all(TableId::Algorithms, entries)
    }

    pub fn put_problems(&mut self, problems: Vec<EncodedProblem>) -> Result<()> {
        let mut records = Vec::new();
        let mut runs = Vec::new();
        let mut targets = Vec::new();
        for problem in problems {
            let with_key = |bytes| (problem.id.to_be_bytes(), bytes);
            records.extend(problem.record.map(with_key));
            runs.extend(problem.runs.map(with_key));
            targets.extend(problem.targets.map(with_key));
        }
        self.put_all(TableId::Problems, records)?;
        self.put_all(TableId::Runs, runs)?;
        self.put_all(TableId::Targets, targets)
    }

    /// Deletes a problem's record and its names.
    pub fn delete_problem(&mut self, id: u32, record: &ProblemRecord) -> Result<()> {
        for name in record.aliases.iter().chain([&record.name]) {
            self.delete(TableId::Names, name.as_bytes())?;
        }
        self.delete(TableId::Problems, &id.to_be_bytes())
    }

    pub fn delete_runs(&mut self, problem: u32) -> Result<()> {
        self.delete(TableId::Runs, &problem.to_be_bytes())
    }

    pub fn delete_targets(&mut self, problem: u32) -> Result<()> {
        self.delete(TableId::Targets, &problem.to_be_bytes())
    }

    pub fn clear_targets(&mut self) -> Result<()> {
        self.clear(TableId::Targets)
    }

    pub fn put_names(&mut self, names: impl IntoIterator<Item = ProblemName>) -> Result<()> {
        let entry =
            |ProblemName { name, problem, is_alias }| (name, encode(&NameRecord { problem, is_alias }));
        self.put_all(TableId::Names, names.into_iter().map(entry).collect())
    }

    pub fn clear_names(&mut self) -> Result<()> {
        self.clear(TableId::Names)
    }

    pub fn put_fingerprints(&mut self, fingerprints: impl IntoIterator<Item = Fingerprint>) -> Result<()> {
        let entry = |Fingerprint { value, problem }| (fingerprint_key(value, problem), Vec::new());
        self.put_all(TableId::Twins, fingerprints.into_iter().map(entry).collect())
    }

    pub fn delete_fingerprint(&mut self, fingerprint: Fingerprint) -> Result<()> {
        self.delete(TableId::Twins, &fingerprint_key(fingerprint.value, fingerprint.problem))
    }

    pub fn clear_fingerprints(&mut self) -> Result<()> {
        self.clear(TableId::Twins)
    }

    /// Notes that the index no longer describes these problems.
    pub fn put_written_since_index(&mut self, problems: &[u32], revision: u64) -> Result<()> {
        let entries = problems.iter().map(|id| (id.to_be_bytes(), encode(&revision)));
        self.put_all(TableId::Touched, entries.collect())
    }

    pub fn clear_index(&mut self) -> Result<()> {
        self.clear(TableId::Index)?;
        self.clear(TableId::Touched)
    }

    /// Gives the model's size in bytes.
    pub fn put_model(&mut self, key: &str, label: &impl Serialize, model: &impl Serialize) -> Result<usize> {
        let bytes = encode(model);
        self.put_bytes(TableId::Models, key.as_bytes(), &encode_model_header(label))?;
        self.put_blob(TableId::ModelBytes, key, &bytes)?;
        Ok(bytes.len())
    }

    /// Gives how many there were.
    pub fn clear_models(&mut self) -> Result<usize> {
        let count = self.tables().count(TableId::Models)?;
        self.clear(TableId::Models)?;
        self.clear(TableId::ModelBytes)?;
        Ok(count)
    }
}
