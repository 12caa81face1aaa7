//! Lets this repository's tests reach under the store.

use std::sync::Arc;

use super::{StoreFile, TableId};
use crate::{Database, Result, Snapshot, WriteOptions};

/// A store on storage of the test's making, which commits as a file does.
pub fn on_disk(disk: Arc<dyn redb::StorageBackend>) -> Result<Database> {
    Ok(Database::new(StoreFile::on_disk(disk, true)?, false))
}

/// Calls `visit` with the table, key and value of every record.
pub fn raw_records(snapshot: &Snapshot, mut visit: impl FnMut(&str, &[u8], &[u8])) -> Result<()> {
    TableId::ALL.iter().try_for_each(|&(id, table)| {
        snapshot.tables().scan(id, &[], &mut |key, value| {
            visit(table, key, value);
            Ok(true)
        })
    })
}

/// Makes a record go missing, or gives it other bytes.
pub fn drop_record(database: &Database, table: &str, key: &[u8], instead: Option<&[u8]>) -> Result<()> {
    database.forget_learned();
    database.transact(&WriteOptions::new().patience(), |mut writer| {
        for &(id, _) in TableId::ALL.iter().filter(|(_, name)| *name == table) {
            writer.delete(id, key)?;
            instead.map_or(Ok(()), |bytes| writer.put_bytes(id, key, bytes))?;
        }
        Ok(((), true))
    })
}
