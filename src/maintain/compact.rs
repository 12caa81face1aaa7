//! Renews a large store's index, and gives free space back.

use whichalgo_core::error::{ErrorKind, Result};
#[cfg(feature = "tables")]
use whichalgo_tables::table::{Columns, Table};

use crate::store::{Catalog, Decision, StoreFile, Writer};
use crate::targets::follows_current_rules;
use crate::write::{WriteOptions, derived};

/// The sizes of a store's file around [`Database::compact`](crate::Database::compact). One in memory has none.
#[derive(Clone, Copy, Debug, PartialEq)]
#[non_exhaustive]
pub struct Compaction {
    /// Before.
    pub bytes_before: Option<usize>,
    /// After.
    pub bytes_after: Option<usize>,
}

#[cfg(feature = "tables")]
impl Compaction {
    /// `bytes_before, bytes_after`.
    pub fn to_table(&self) -> Table {
        Columns::new()
            .optional_count("bytes_before", [self.bytes_before])
            .optional_count("bytes_after", [self.bytes_after])
            .table(Vec::new())
    }
}

pub(crate) fn compact(file: &StoreFile, options: &WriteOptions) -> Result<()> {
    if options.dry_run {
        return Ok(());
    }
    let wait = options.waiting();
    options.control.stage("compacting", 0).advance(0)?;
    // Shrinking is what other jobs can hold up. It comes first, so that the store is unchanged when they do.
    file.shrink(&wait)?;
    if !file.write(&wait, |writer| bring_up_to_date(writer, options))? {
        return Ok(());
    }
    match file.shrink(&wait) {
        // The old index's pages then stay in the file, free for later writes.
        Err(error) if matches!(error.kind(), ErrorKind::Busy | ErrorKind::Cancelled) => Ok(()),
        other => other,
    }
}

/// Says whether there was anything to do.
fn bring_up_to_date(mut writer: Writer<'_>, options: &WriteOptions) -> Result<Decision<bool>> {
    let mut catalog = Catalog::load(writer.tables())?;
    let has_old_rules = catalog.problem_count > 0 && !follows_current_rules(&catalog);
    // A write that leaves sealed runs unread cannot derive their problem's targets.
    let may_lack_targets = has_old_rules || writer.tables().has_sealed_runs()?;
    if may_lack_targets {
        derived::rederive_targets(&mut writer, &mut catalog, &options.control)?;
    }
    let is_index_due = has_old_rules || writer.tables().count_written_since_index()? > 0;
    if is_index_due {
        catalog.revision += 1;
        derived::renew_index(&mut writer, &mut catalog, &options.control)?;
        writer.put_catalog(&catalog)?;
    }
    let changed = may_lack_targets || is_index_due || writer.is_old_format();
    Ok(Decision::commit_if(changed, changed))
}
