//! Lets this repository's tests reach under a database.

use std::sync::Arc;

use whichalgo_core::error::Result;

use super::Database;
use crate::snapshot::Snapshot;
use crate::store::hooks;

/// A store on storage of the test's making, which commits as a file does.
pub fn on_disk(disk: Arc<dyn redb::StorageBackend>) -> Result<Database> {
    Ok(Database::new(hooks::on_disk(disk)?, false))
}

/// Calls `visit` with the table, key and value of every record.
pub fn raw_records(snapshot: &Snapshot, visit: impl FnMut(&str, &[u8], &[u8])) -> Result<()> {
    hooks::raw_records(snapshot.tables(), visit)
}

/// Makes a record go missing, or gives it other bytes. An unknown table is made, as a later release might.
pub fn drop_record(database: &Database, table: &str, key: &[u8], instead: Option<&[u8]>) -> Result<()> {
    *database.latest_cache() = None;
    hooks::drop_record(&database.file, table, key, instead)
}

/// From now on, the handle and its snapshots behave as if a forked child had inherited them.
pub fn pretend_fork(database: &Database) {
    hooks::pretend_fork(&database.file);
}
