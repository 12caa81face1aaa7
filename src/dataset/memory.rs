//! Refuses a dataset that cannot fit, before its cells are read.

use crate::error::{Result, bail};

/// For a table whose every cell is held as a number.
pub(super) fn check_dense(rows: usize, columns: usize) -> Result<()> {
    check_bytes(rows, columns, rows.saturating_mul(columns).saturating_mul(size_of::<f64>()))
}

/// Asks for all the memory at once, and gives it back untouched. Asked for column by column, it would be
/// granted until the process is killed.
pub(super) fn check_bytes(rows: usize, columns: usize, bytes: usize) -> Result<()> {
    let mut room = Vec::<u8>::new();
    if room.try_reserve_exact(bytes).is_err() {
        bail!(
            [Count: bytes],
            "{rows} rows of {columns} columns need {:.1} GB of memory, which is more than there is; \
             give a sample of the rows, or fewer columns",
            bytes as f64 / 1e9
        );
    }
    // The compiler may otherwise remove an allocation that nothing reads.
    std::hint::black_box(&room);
    Ok(())
}
