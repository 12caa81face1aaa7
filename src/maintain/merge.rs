//! Merging a snapshot into a write, which knows only tables.

use whichalgo_core::error::Result;

use crate::snapshot::Snapshot;
use crate::write::Transaction;

impl Transaction<'_> {
    /// Adds all that another store holds. Its ingests become new ingests here, with their tags.
    ///
    /// Values that differ are treated as [`OnConflict`](crate::OnConflict) says, but appending leaves out
    /// the ingests that this store has already. A store that holds nothing yet becomes a whole copy, with
    /// the same ingest ids and the same default objective.
    pub fn merge(&mut self, other: &Snapshot) -> Result<()> {
        self.all_or_nothing(|transaction| transaction.copy_store(other.tables(), other.catalog()))
    }
}
