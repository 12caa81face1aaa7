//! The tables of the file, as maps from bytes to bytes.

use std::ops::Bound;
use std::panic::{AssertUnwindSafe, catch_unwind};

use redb::{ReadableTable, ReadableTableMetadata, TableDefinition};
use serde::Serialize;
use serde::de::DeserializeOwned;

use super::damaged;
use crate::error::{Error, ErrorKind, Result};

/// The first byte of every record.
const RECORD_VERSION: u8 = 1;

/// Just under a power of two, to which redb rounds large values up.
pub(crate) const BLOB_CHUNK: usize = 64_000;

/// A redb table. Those from `Targets` on are derived, and can be rebuilt from the others.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum TableId {
    Catalog,
    Names,
    Problems,
    Runs,
    Ingests,
    Batches,
    Targets,
    Twins,
    Touched,
    Index,
    Models,
    ModelBytes,
}

impl TableId {
    pub const ALL: [(Self, &'static str); 12] = [
        (Self::Catalog, "catalog"),
        (Self::Names, "names"),
        (Self::Problems, "problems"),
        (Self::Runs, "runs"),
        (Self::Ingests, "ingests"),
        (Self::Batches, "batches"),
        (Self::Targets, "targets"),
        (Self::Twins, "twins"),
        (Self::Touched, "touched"),
        (Self::Index, "index"),
        (Self::Models, "models"),
        (Self::ModelBytes, "model_bytes"),
    ];
}

type Bytes = &'static [u8];
type Visit<'a> = &'a mut dyn FnMut(&[u8], &[u8]) -> Result<bool>;

pub(super) fn translate(error: impl Into<redb::Error>) -> Error {
    let failed = |cause: &dyn std::fmt::Display| {
        Error::new(ErrorKind::Io, format!("cannot use the store: {cause}; what was stored before is safe"))
    };
    match error.into() {
        redb::Error::Backend(cause) => {
            cause.downcast_ref::<Error>().cloned().unwrap_or_else(|| failed(&cause))
        }
        redb::Error::Io(cause) if cause.kind() != std::io::ErrorKind::InvalidData => failed(&cause),
        redb::Error::PreviousIo => damaged("or the disk failed: an earlier read or write went wrong"),
        cause @ (redb::Error::Io(_) | redb::Error::Corrupted(_) | redb::Error::TableDoesNotExist(_)) => {
            damaged(cause)
        }
        cause => failed(&cause),
    }
}

/// redb may panic on pages that pass their checksum but do not belong together.
pub(super) fn guarded<T, E: Into<redb::Error>>(work: impl FnOnce() -> Result<T, E>) -> Result<T> {
    match catch_unwind(AssertUnwindSafe(work)) {
        Ok(result) => result.map_err(translate),
        Err(_) => Err(damaged("its pages do not fit together")),
    }
}

pub(crate) fn encode(record: &impl Serialize) -> Vec<u8> {
    postcard::to_extend(record, vec![RECORD_VERSION]).expect("records have known lengths")
}

pub(crate) fn decode<T: DeserializeOwned>(bytes: &[u8]) -> Result<T> {
    match bytes.split_first() {
        Some((&RECORD_VERSION, body)) => match postcard::take_from_bytes(body) {
            Ok((record, [])) => Ok(record),
            _ => Err(damaged("a record does not decode")),
        },
        _ => Err(damaged("a record has an unknown version")),
    }
}

/// The big-endian id that a key ends with.
pub(crate) fn id_in(key: &[u8]) -> Result<u32> {
    key.last_chunk().map(|id| u32::from_be_bytes(*id)).ok_or_else(|| damaged("a key is too short"))
}

fn chunk_key(blob: &str, chunk: usize) -> Vec<u8> {
    [blob.as_bytes(), &[0], &(chunk as u32).to_be_bytes()].concat()
}

/// Reading, in a snapshot or inside a write.
pub(crate) trait Tables: Sync {
    fn bytes(&self, table: TableId, key: &[u8]) -> Result<Option<Vec<u8>>>;

    /// Visits keys from `start` on, in order, while `visit` returns true.
    fn scan(&self, table: TableId, start: &[u8], visit: Visit<'_>) -> Result<()>;

    fn count(&self, table: TableId) -> Result<usize>;
}

impl dyn Tables + '_ {
    pub fn get<T: DeserializeOwned>(&self, table: TableId, key: &[u8]) -> Result<Option<T>> {
        self.bytes(table, key)?.map(|bytes| decode(&bytes)).transpose()
    }

    /// Every record of a table whose keys are ids.
    pub fn all<T: DeserializeOwned>(&self, table: TableId) -> Result<Vec<(u32, T)>> {
        let mut records = Vec::new();
        self.scan(table, &[], &mut |key, bytes| {
            records.push((id_in(key)?, decode(bytes)?));
            Ok(true)
        })?;
        Ok(records)
    }

    pub fn chunk(&self, table: TableId, blob: &str, chunk: usize) -> Result<Vec<u8>> {
        self.bytes(table, &chunk_key(blob, chunk))?.ok_or_else(|| damaged("derived data has gone missing"))
    }

    /// A record of any size. Its last chunk is the first short one.
    pub fn blob<T: DeserializeOwned>(&self, table: TableId, blob: &str) -> Result<T> {
        let mut bytes = Vec::new();
        for chunk in 0.. {
            bytes.extend(self.chunk(table, blob, chunk)?);
            if bytes.len() < (chunk + 1) * BLOB_CHUNK {
                break;
            }
        }
        decode(&bytes)
    }
}

pub(crate) struct OpenTables<T>(Vec<T>);
pub(crate) type Reader = OpenTables<redb::ReadOnlyTable<Bytes, Bytes>>;

impl<T: ReadableTable<Bytes, Bytes> + ReadableTableMetadata + Sync> Tables for OpenTables<T> {
    fn bytes(&self, table: TableId, key: &[u8]) -> Result<Option<Vec<u8>>> {
        guarded(|| self.0[table as usize].get(key).map(|found| found.map(|bytes| bytes.value().to_vec())))
    }

    fn scan(&self, table: TableId, start: &[u8], visit: Visit<'_>) -> Result<()> {
        let mut entries = guarded(|| self.0[table as usize].range(start..))?;
        while let Some((key, bytes)) = guarded(|| entries.next().transpose())? {
            if !visit(key.value(), bytes.value())? {
                break;
            }
        }
        Ok(())
    }

    fn count(&self, table: TableId) -> Result<usize> {
        guarded(|| self.0[table as usize].len()).map(|count| count as usize)
    }
}

impl Reader {
    pub(super) fn new(transaction: &redb::ReadTransaction) -> Result<Self> {
        let open = |&(_, name)| guarded(|| transaction.open_table(TableDefinition::new(name)));
        TableId::ALL.iter().map(open).collect::<Result<_>>().map(Self)
    }
}

pub(crate) struct Writer<'t> {
    tables: OpenTables<redb::Table<'t, Bytes, Bytes>>,
    transaction: &'t redb::WriteTransaction,
}

impl<'t> Writer<'t> {
    pub(super) fn new(transaction: &'t redb::WriteTransaction) -> Result<Self> {
        let open = |&(_, name)| guarded(|| transaction.open_table(TableDefinition::new(name)));
        Ok(Self { tables: OpenTables(TableId::ALL.iter().map(open).collect::<Result<_>>()?), transaction })
    }

    pub fn tables(&self) -> &dyn Tables {
        &self.tables
    }

    pub fn put_bytes(&mut self, table: TableId, key: &[u8], bytes: &[u8]) -> Result<()> {
        guarded(|| self.tables.0[table as usize].insert(key, bytes).map(drop))
    }

    pub fn put(&mut self, table: TableId, key: &[u8], record: &impl Serialize) -> Result<()> {
        self.put_bytes(table, key, &encode(record))
    }

    /// Puts many records, whose keys differ. Where no other key lies among them, whole pages are written at once.
    pub fn put_all<K: AsRef<[u8]>>(&mut self, table: TableId, mut records: Vec<(K, Vec<u8>)>) -> Result<()> {
        const WORTH_A_CURSOR: usize = 64;
        records.sort_unstable_by(|a, b| a.0.as_ref().cmp(b.0.as_ref()));
        let mut keys = records.iter().map(|record| record.0.as_ref());
        let (Some(first), Some(last)) = (keys.clone().next(), keys.clone().next_back()) else {
            return Ok(());
        };
        let mut is_undivided = records.len() >= WORTH_A_CURSOR;
        if is_undivided {
            self.tables().scan(table, first, &mut |stored, _| {
                is_undivided = stored > last || keys.find(|key| *key >= stored) == Some(stored);
                Ok(is_undivided && stored < last)
            })?;
        }
        if !is_undivided {
            return records.iter().try_for_each(|(key, bytes)| self.put_bytes(table, key.as_ref(), bytes));
        }
        let table = &mut self.tables.0[table as usize];
        guarded(|| -> Result<(), redb::Error> {
            table.retain_in(first..=last, |_, _| false)?;
            let mut cursor = table.lower_bound_mut(Bound::Included(first))?;
            records
                .iter()
                .try_for_each(|(key, bytes)| cursor.insert_before(key.as_ref(), bytes.as_slice()))?;
            Ok(cursor.close()?)
        })
    }

    pub fn delete(&mut self, table: TableId, key: &[u8]) -> Result<()> {
        guarded(|| self.tables.0[table as usize].remove(key).map(drop))
    }

    pub fn clear(&mut self, table: TableId) -> Result<()> {
        let definition = TableDefinition::<Bytes, Bytes>::new(TableId::ALL[table as usize].1);
        drop(self.tables.0.remove(table as usize));
        guarded(|| self.transaction.delete_table(definition))?;
        self.tables.0.insert(table as usize, guarded(|| self.transaction.open_table(definition))?);
        Ok(())
    }

    pub fn put_chunk(&mut self, table: TableId, blob: &str, chunk: usize, bytes: &[u8]) -> Result<()> {
        self.put_bytes(table, &chunk_key(blob, chunk), bytes)
    }

    pub fn put_blob(&mut self, table: TableId, blob: &str, bytes: &[u8]) -> Result<()> {
        self.delete_blob(table, blob)?;
        (0..=bytes.len() / BLOB_CHUNK).try_for_each(|chunk| {
            let rest = &bytes[chunk * BLOB_CHUNK..];
            self.put_chunk(table, blob, chunk, &rest[..rest.len().min(BLOB_CHUNK)])
        })
    }

    pub fn delete_blob(&mut self, table: TableId, blob: &str) -> Result<()> {
        let first = chunk_key(blob, 0);
        let last = chunk_key(blob, u32::MAX as usize);
        guarded(|| self.tables.0[table as usize].retain_in(first.as_slice()..=last.as_slice(), |_, _| false))
    }
}
