//! Refuses a dataset that cannot fit, before its cells are read.

use whichalgo_core::error::{Result, bail};
use whichalgo_core::memory::has_room_for;

/// For a table whose every cell is held as a number.
pub(super) fn check_dense(rows: usize, columns: usize) -> Result<()> {
    check_bytes(rows, columns, rows.saturating_mul(columns).saturating_mul(size_of::<f64>()))
}

pub(super) fn check_bytes(rows: usize, columns: usize, bytes: usize) -> Result<()> {
    if !has_room_for(bytes) {
        bail!(
            [Count: bytes],
            "{rows} rows of {columns} columns need {:.1} GB of memory, which is more than there is; \
             give a sample of the rows, or fewer columns",
            bytes as f64 / 1e9
        );
    }
    Ok(())
}
