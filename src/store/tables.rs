//! The tables of the file, as maps from bytes to bytes.

use std::ops::Bound;
use std::sync::Arc;

use redb::{ReadableDatabase, ReadableTable, ReadableTableMetadata, TableDefinition, TableHandle};
use whichalgo_core::error::Result;

use super::errors::{damaged, guarded};
use super::identity::FileIdentity;

/// Just under a power of two, to which redb rounds large values up.
pub(super) const BLOB_CHUNK: usize = 64_000;

/// A redb table. `schema/format.md` says what each holds.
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
    Algorithms,
    SealedRuns,
    SealedFacts,
    Summaries,
}

impl TableId {
    /// In the order of the variants. A new table goes last.
    pub(super) const ALL: [(Self, &'static str); 16] = [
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
        (Self::Algorithms, "algorithms"),
        (Self::SealedRuns, "sealed_runs"),
        (Self::SealedFacts, "sealed_facts"),
        (Self::Summaries, "summaries"),
    ];

    /// Every store has the tables of format 1. It may lack a later one, which then reads as empty.
    fn is_optional(self) -> bool {
        self as usize > Self::ModelBytes as usize
    }

    fn definition(self) -> TableDefinition<'static, Bytes, Bytes> {
        let (_, name) = Self::ALL[self as usize];
        TableDefinition::new(name)
    }
}

type Bytes = &'static [u8];
type Visit<'a> = &'a mut dyn FnMut(&[u8], &[u8]) -> Result<bool>;

/// The big-endian id that a key ends with.
pub(super) fn id_in(key: &[u8]) -> Result<u32> {
    key.last_chunk().map(|id| u32::from_be_bytes(*id)).ok_or_else(|| damaged("a key is too short"))
}

fn chunk_key(blob: &str, chunk: usize) -> Vec<u8> {
    [blob.as_bytes(), &[0], &(chunk as u32).to_be_bytes()].concat()
}

/// A store's tables, in a snapshot or inside a write. Other modules use the typed methods of `dyn Tables`.
pub(crate) trait Tables: Sync {
    fn bytes(&self, table: TableId, key: &[u8]) -> Result<Option<Vec<u8>>>;

    /// Visits keys from `start` on, in order, while `visit` returns true.
    fn scan(&self, table: TableId, start: &[u8], visit: Visit<'_>) -> Result<()>;

    fn count(&self, table: TableId) -> Result<usize>;

    /// The file that they are in.
    fn identity(&self) -> &FileIdentity;

    /// The names of the tables that a later release added. This one leaves them as they are.
    fn unknown_tables(&self) -> &[String];
}

impl dyn Tables + '_ {
    pub(super) fn chunk(&self, table: TableId, blob: &str, chunk: usize) -> Result<Vec<u8>> {
        self.bytes(table, &chunk_key(blob, chunk))?.ok_or_else(|| damaged("derived data has gone missing"))
    }

    /// A value of any size. Its last chunk is the first short one.
    pub(super) fn blob_bytes(&self, table: TableId, blob: &str) -> Result<Vec<u8>> {
        let mut bytes = Vec::new();
        for chunk in 0.. {
            bytes.extend(self.chunk(table, blob, chunk)?);
            if bytes.len() < (chunk + 1) * BLOB_CHUNK {
                break;
            }
        }
        Ok(bytes)
    }
}

pub(crate) struct OpenTables<T> {
    /// By `TableId`.
    open: Vec<Option<T>>,
    identity: FileIdentity,
    unknown: Vec<String>,
    /// Keeps the file open for these tables, should its handle move on.
    _database: Option<Arc<redb::ReadOnlyDatabase>>,
}

pub(crate) type Reader = OpenTables<redb::ReadOnlyTable<Bytes, Bytes>>;

impl<T: ReadableTable<Bytes, Bytes> + ReadableTableMetadata + Sync> Tables for OpenTables<T> {
    fn bytes(&self, table: TableId, key: &[u8]) -> Result<Option<Vec<u8>>> {
        let Some(table) = &self.open[table as usize] else { return Ok(None) };
        guarded(|| table.get(key).map(|found| found.map(|bytes| bytes.value().to_vec())))
    }

    fn scan(&self, table: TableId, start: &[u8], visit: Visit<'_>) -> Result<()> {
        let Some(table) = &self.open[table as usize] else { return Ok(()) };
        let mut entries = guarded(|| table.range(start..))?;
        while let Some((key, bytes)) = guarded(|| entries.next().transpose())? {
            if !visit(key.value(), bytes.value())? {
                break;
            }
        }
        Ok(())
    }

    fn count(&self, table: TableId) -> Result<usize> {
        let Some(table) = &self.open[table as usize] else { return Ok(0) };
        guarded(|| table.len()).map(|count| count as usize)
    }

    fn identity(&self) -> &FileIdentity {
        &self.identity
    }

    fn unknown_tables(&self) -> &[String] {
        &self.unknown
    }
}

impl Reader {
    pub(super) fn new(database: &impl ReadableDatabase, identity: FileIdentity) -> Result<Self> {
        let transaction = guarded(|| database.begin_read())?;
        let mut open = Vec::new();
        for (table, _) in TableId::ALL {
            open.push(guarded(|| match transaction.open_table(table.definition()) {
                Err(redb::TableError::TableDoesNotExist(_)) if table.is_optional() => Ok(None),
                other => other.map(Some),
            })?);
        }
        let names = guarded(|| transaction.list_tables())?.map(|table| table.name().to_owned());
        let unknown = names.filter(|name| TableId::ALL.iter().all(|(_, known)| known != name)).collect();
        Ok(Self { open, identity, unknown, _database: None })
    }

    pub(super) fn keeping_open(self, database: Arc<redb::ReadOnlyDatabase>) -> Self {
        Self { _database: Some(database), ..self }
    }
}

/// The tables inside a write.
pub(crate) struct Writer<'t> {
    tables: OpenTables<redb::Table<'t, Bytes, Bytes>>,
    transaction: &'t redb::WriteTransaction,
    /// Whether the store had an earlier format when this write began.
    pub(super) is_old_format: bool,
}

impl<'t> Writer<'t> {
    /// Makes the tables that the store lacks.
    pub(super) fn new(transaction: &'t redb::WriteTransaction, identity: FileIdentity) -> Result<Self> {
        let mut open = Vec::new();
        for (table, _) in TableId::ALL {
            open.push(Some(guarded(|| transaction.open_table(table.definition()))?));
        }
        let tables = OpenTables { open, identity, unknown: Vec::new(), _database: None };
        Ok(Self { tables, transaction, is_old_format: false })
    }

    pub fn tables(&self) -> &dyn Tables {
        &self.tables
    }

    fn table(&mut self, table: TableId) -> Result<&mut redb::Table<'t, Bytes, Bytes>> {
        self.tables.open[table as usize].as_mut().ok_or_else(|| damaged("a table could not be cleared"))
    }

    pub(super) fn put_bytes(&mut self, table: TableId, key: &[u8], bytes: &[u8]) -> Result<()> {
        let table = self.table(table)?;
        guarded(|| table.insert(key, bytes).map(drop))
    }

    /// Puts many values, whose keys differ. Where no other key lies among them, whole pages are written at once.
    pub(super) fn put_all<K: AsRef<[u8]>>(
        &mut self,
        table: TableId,
        mut entries: Vec<(K, Vec<u8>)>,
    ) -> Result<()> {
        const WORTH_A_CURSOR: usize = 64;
        entries.sort_unstable_by(|(first, _), (second, _)| first.as_ref().cmp(second.as_ref()));
        let keys: Vec<&[u8]> = entries.iter().map(|(key, _)| key.as_ref()).collect();
        if keys.len() < WORTH_A_CURSOR || self.has_other_key_among(table, &keys)? {
            return entries.iter().try_for_each(|(key, bytes)| self.put_bytes(table, key.as_ref(), bytes));
        }
        let first = keys[0];
        let last = keys[keys.len() - 1];
        let table = self.table(table)?;
        guarded(|| -> Result<(), redb::Error> {
            table.retain_in(first..=last, |_, _| false)?;
            let mut cursor = table.lower_bound_mut(Bound::Included(first))?;
            for (key, bytes) in &entries {
                cursor.insert_before(key.as_ref(), bytes.as_slice())?;
            }
            Ok(cursor.close()?)
        })
    }

    /// Whether the table has a key between the first and the last of the sorted `keys` that is none of them.
    fn has_other_key_among(&self, table: TableId, keys: &[&[u8]]) -> Result<bool> {
        let last = keys[keys.len() - 1];
        let mut remaining = keys.iter().copied();
        let mut found = false;
        self.tables().scan(table, keys[0], &mut |stored, _| {
            found = stored <= last && remaining.find(|key| *key >= stored) != Some(stored);
            Ok(!found && stored < last)
        })?;
        Ok(found)
    }

    pub(super) fn delete(&mut self, table: TableId, key: &[u8]) -> Result<()> {
        let table = self.table(table)?;
        guarded(|| table.remove(key).map(drop))
    }

    pub(super) fn clear(&mut self, table: TableId) -> Result<()> {
        // redb deletes only a table that is closed.
        self.tables.open[table as usize] = None;
        guarded(|| self.transaction.delete_table(table.definition()))?;
        self.tables.open[table as usize] = Some(guarded(|| self.transaction.open_table(table.definition()))?);
        Ok(())
    }

    pub(super) fn put_chunk(&mut self, table: TableId, blob: &str, chunk: usize, bytes: &[u8]) -> Result<()> {
        self.put_bytes(table, &chunk_key(blob, chunk), bytes)
    }

    pub(super) fn put_blob(&mut self, table: TableId, blob: &str, bytes: &[u8]) -> Result<()> {
        let first = chunk_key(blob, 0);
        let last = chunk_key(blob, u32::MAX as usize);
        let open = self.table(table)?;
        guarded(|| open.retain_in(first.as_slice()..=last.as_slice(), |_, _| false))?;
        for chunk in 0..=bytes.len() / BLOB_CHUNK {
            let rest = &bytes[chunk * BLOB_CHUNK..];
            self.put_chunk(table, blob, chunk, &rest[..rest.len().min(BLOB_CHUNK)])?;
        }
        Ok(())
    }

    /// Adds an empty table, as a later release might.
    #[cfg(feature = "internals")]
    pub(super) fn add_table(&mut self, name: &str) -> Result<()> {
        guarded(|| self.transaction.open_table(TableDefinition::<Bytes, Bytes>::new(name)).map(drop))
    }
}
