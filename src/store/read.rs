//! Reading records by what they are. No other module knows their tables, keys or bytes.

use std::collections::BTreeMap;

use serde::de::DeserializeOwned;
use serde::{Deserialize, Serialize};
use whichalgo_core::algorithm::Configuration;
use whichalgo_core::error::{Result, list_names};
use whichalgo_core::message::{Notice, notice};
use whichalgo_core::parallel::Parallel;

use super::catalog::Catalog;
use super::configuration::AlgorithmRecord;
use super::errors::{beyond_salvage, damaged};
use super::header::FORMAT_VERSION;
use super::ingest::IngestRecord;
use super::problem::{ProblemRecord, StoredProblem};
use super::record::{Record, decode, decode_model_header};
use super::tables::{TableId, Tables, id_in};

pub(super) const CATALOG_KEY: &[u8] = b"catalog";

/// What a problem's name or alias leads to.
#[derive(Serialize, Deserialize)]
pub(super) struct NameRecord {
    pub problem: u32,
    pub is_alias: bool,
}

pub(super) fn fingerprint_key(fingerprint: u32, problem: u32) -> [u8; 8] {
    (u64::from(fingerprint) << 32 | u64::from(problem)).to_be_bytes()
}

impl dyn Tables + '_ {
    pub(super) fn record<T: Record>(&self, table: TableId, id: u32) -> Result<Option<T>> {
        self.bytes(table, &id.to_be_bytes())?.map(|bytes| T::decode(&bytes)).transpose()
    }

    fn value<T: DeserializeOwned>(&self, table: TableId, key: &[u8]) -> Result<Option<T>> {
        self.bytes(table, key)?.map(|bytes| decode(&bytes)).transpose()
    }

    /// Every value of a table whose keys are ids.
    fn by_id<T>(&self, table: TableId, decode: impl Fn(&[u8]) -> Result<T>) -> Result<Vec<(u32, T)>> {
        let mut values = Vec::new();
        self.scan(table, &[], &mut |key, bytes| {
            values.push((id_in(key)?, decode(bytes)?));
            Ok(true)
        })?;
        Ok(values)
    }

    fn catalog_bytes(&self) -> Result<Vec<u8>> {
        self.bytes(TableId::Catalog, CATALOG_KEY)?.ok_or_else(|| damaged("its catalog has gone missing"))
    }

    /// The format of the file: 1 until a write migrates it.
    pub fn format(&self) -> Result<u32> {
        let mut format = FORMAT_VERSION;
        // Unlike `bytes`, a scan does not copy the catalog, which may be large.
        self.scan(TableId::Catalog, CATALOG_KEY, &mut |_, bytes| {
            if bytes.first() == Some(&1) {
                format = 1;
            }
            Ok(false)
        })?;
        Ok(format)
    }

    pub fn notice_of_unknown_tables(&self) -> Option<Notice> {
        let unknown = self.unknown_tables();
        let notice = notice!(
            LeftOut,
            "a later release added tables ({}) that this one does not read or copy; \
             upgrade whichalgo to use them",
            list_names(unknown)
        );
        (!unknown.is_empty()).then_some(notice)
    }

    pub fn ingest(&self, id: u32) -> Result<Option<IngestRecord>> {
        self.record(TableId::Ingests, id)
    }

    /// Oldest first.
    pub fn ingests(&self) -> Result<Vec<(u32, IngestRecord)>> {
        self.by_id(TableId::Ingests, IngestRecord::decode)
    }

    pub fn ingest_count(&self) -> Result<usize> {
        self.count(TableId::Ingests)
    }

    pub fn ingest_of_batch(&self, batch: &str) -> Result<Option<u32>> {
        self.value(TableId::Batches, batch.as_bytes())
    }

    /// The record of one of the catalog's `described` algorithms.
    pub fn described_algorithm(&self, algorithm: u32) -> Result<AlgorithmRecord> {
        let missing = || damaged("the parameters of an algorithm have gone missing");
        self.record(TableId::Algorithms, algorithm)?.ok_or_else(missing)
    }

    /// An algorithm's family and parameters, if it has any.
    pub fn configuration(&self, algorithm: u32) -> Result<Option<Configuration>> {
        let record: Option<AlgorithmRecord> = self.record(TableId::Algorithms, algorithm)?;
        Ok(record.map(AlgorithmRecord::into_configuration))
    }

    /// Those of every algorithm that has any, in the order of the algorithms' ids.
    pub fn configurations(&self) -> Result<Vec<(u32, Configuration)>> {
        self.by_id(TableId::Algorithms, |bytes| Ok(AlgorithmRecord::decode(bytes)?.into_configuration()))
    }

    /// Nothing for a problem that was removed.
    pub fn problem_if_any(&self, id: u32) -> Result<Option<ProblemRecord>> {
        self.record(TableId::Problems, id)
    }

    /// Visits the current name and the id of every problem, in the order of the names.
    pub fn each_problem_name(&self, mut visit: impl FnMut(&str, u32)) -> Result<()> {
        self.scan(TableId::Names, &[], &mut |name, bytes| {
            let record: NameRecord = decode(bytes)?;
            if !record.is_alias {
                visit(&String::from_utf8_lossy(name), record.problem);
            }
            Ok(true)
        })
    }

    /// A problem's stored values, ranks and labels under the default objective.
    pub fn targets<T: DeserializeOwned>(&self, problem: u32) -> Result<Option<T>> {
        self.value(TableId::Targets, &problem.to_be_bytes())
    }

    /// The problems written since the index was built, each with the revision that last wrote it.
    pub fn written_since_index(&self) -> Result<Vec<(u32, u64)>> {
        self.by_id(TableId::Touched, decode)
    }

    pub fn count_written_since_index(&self) -> Result<usize> {
        self.count(TableId::Touched)
    }

    pub fn has_fingerprints(&self) -> Result<bool> {
        Ok(self.count(TableId::Twins)? > 0)
    }

    pub fn has_fingerprint(&self, problem: u32, fingerprint: u32) -> Result<bool> {
        Ok(self.bytes(TableId::Twins, &fingerprint_key(fingerprint, problem))?.is_some())
    }

    /// The problem of the lowest id whose features have this fingerprint.
    pub fn first_with_fingerprint(&self, fingerprint: u32) -> Result<Option<u32>> {
        let mut first = None;
        self.scan(TableId::Twins, &fingerprint_key(fingerprint, 0), &mut |key, _| {
            first = key.starts_with(&fingerprint.to_be_bytes()).then(|| id_in(key)).transpose()?;
            Ok(false)
        })?;
        Ok(first)
    }

    pub fn model_header<L: DeserializeOwned>(&self, key: &str) -> Result<Option<L>> {
        self.bytes(TableId::Models, key.as_bytes())?.map(|bytes| decode_model_header(&bytes)).transpose()
    }

    /// The label of every saved model, by its key.
    pub fn model_labels<L: DeserializeOwned>(&self) -> Result<BTreeMap<String, L>> {
        let mut labels = BTreeMap::new();
        self.scan(TableId::Models, &[], &mut |key, bytes| {
            labels.insert(String::from_utf8_lossy(key).into_owned(), decode_model_header(bytes)?);
            Ok(true)
        })?;
        Ok(labels)
    }

    pub fn model_count(&self) -> Result<usize> {
        self.count(TableId::Models)
    }

    pub fn model<M: DeserializeOwned>(&self, key: &str) -> Result<M> {
        decode(&self.blob_bytes(TableId::ModelBytes, key)?)
    }
}

impl Catalog {
    pub fn load(tables: &dyn Tables) -> Result<Self> {
        tables.catalog_bytes().and_then(|bytes| Self::decode(&bytes)).map_err(beyond_salvage)
    }
}

impl ProblemRecord {
    pub fn load(tables: &dyn Tables, id: u32) -> Result<Self> {
        tables.problem_if_any(id)?.ok_or_else(|| damaged("a problem has gone missing"))
    }

    /// Maps every problem in parallel, and hands the results over in order of id, a batch at a time.
    pub fn map_all<T: Send>(
        tables: &dyn Tables,
        catalog: &Catalog,
        map: impl Fn(u32, Self) -> Result<T> + Sync,
        mut take: impl FnMut(Vec<T>) -> Result<()>,
    ) -> Result<()> {
        const BATCH: usize = 4096;
        let mut start = 0u32;
        let mut seen = 0;
        loop {
            let mut batch = Vec::new();
            tables.scan(TableId::Problems, &start.to_be_bytes(), &mut |key, bytes| {
                batch.push((id_in(key)?, bytes.to_vec()));
                Ok(batch.len() < BATCH)
            })?;
            let Some((last, _)) = batch.last() else { break };
            start = last + 1;
            seen += batch.len() as u64;
            let mapped: Vec<Result<T>> =
                batch.into_iter().par_map(1, |(id, bytes)| map(id, Self::decode(&bytes)?));
            take(mapped.into_iter().collect::<Result<_>>()?)?;
        }
        if seen == catalog.problem_count { Ok(()) } else { Err(damaged("a problem has gone missing")) }
    }

    /// Whether some problem passes a test. It reads no further than the first that does.
    pub fn any(tables: &dyn Tables, test: impl Fn(&Self) -> bool) -> Result<bool> {
        let mut is_found = false;
        tables.scan(TableId::Problems, &[], &mut |_, bytes| {
            is_found = test(&Self::decode(bytes)?);
            Ok(!is_found)
        })?;
        Ok(is_found)
    }

    /// Every problem's id, in the order of the names.
    pub fn ids_by_name(tables: &dyn Tables, catalog: &Catalog) -> Result<Vec<u32>> {
        let mut ids = Vec::new();
        tables.each_problem_name(|_, id| ids.push(id))?;
        if ids.len() as u64 != catalog.problem_count {
            return Err(damaged("a name has gone missing"));
        }
        Ok(ids)
    }

    /// The problem that has, or once had, this name.
    pub fn find(tables: &dyn Tables, name: &str) -> Result<Option<u32>> {
        let record: Option<NameRecord> = tables.value(TableId::Names, name.as_bytes())?;
        Ok(record.map(|record| record.problem))
    }
}

impl StoredProblem {
    pub fn load(tables: &dyn Tables, id: u32) -> Result<Self> {
        Self::with_runs(tables, id, ProblemRecord::load(tables, id)?)
    }

    /// The whole history of a problem whose record has been read already.
    pub fn with_runs(tables: &dyn Tables, id: u32, record: ProblemRecord) -> Result<Self> {
        Ok(Self { runs: record.runs(tables, id)?, record: record.with_all_layers(tables, id)? })
    }
}
