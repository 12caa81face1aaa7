//! Lets this repository's tests reach under the store.

use std::sync::Arc;

use super::{Shelf, StoreFile};
use crate::{Database, Result, Snapshot, WriteOptions};

/// A store on storage of the test's making, which commits as a file does.
pub fn on_disk(disk: Arc<dyn redb::StorageBackend>) -> Result<Database> {
    Ok(Database::new(StoreFile::on_disk(disk, true)?, false))
}

/// Calls `visit` with the table, key and value of every record.
pub fn raw_records(snapshot: &Snapshot, mut visit: impl FnMut(&str, &[u8], &[u8])) -> Result<()> {
    Shelf::ALL.iter().try_for_each(|&(shelf, table)| {
        snapshot.shelves().scan(shelf, &[], &mut |key, value| {
            visit(table, key, value);
            Ok(true)
        })
    })
}

/// Makes a record go missing, or gives it other bytes.
pub fn drop_record(database: &Database, table: &str, key: &[u8], instead: Option<&[u8]>) -> Result<()> {
    database.forget_learned();
    database.transact(&WriteOptions::new().patience(), |mut writer| {
        for &(shelf, _) in Shelf::ALL.iter().filter(|shelf| shelf.1 == table) {
            writer.delete(shelf, key)?;
            instead.map_or(Ok(()), |bytes| writer.put_bytes(shelf, key, bytes))?;
        }
        Ok(((), true))
    })
}
