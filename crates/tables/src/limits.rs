//! Limits on input, far above real use, so that a runaway file is refused before it fills the memory.

use whichalgo_core::error::{Error, Result, bail};

pub const COLUMNS: usize = 100_000;
pub const CELL_BYTES: usize = 1 << 20;
pub const LINE_BYTES: usize = 32 << 20;
/// For tables that are held in memory whole. Results and features stream, and have no such limit.
pub const CELLS: usize = 1_000_000_000;
/// Compressed input may unpack to this size, or to [`EXPANSION`] times its own if that is more.
const ALWAYS_UNPACKED_BYTES: u64 = 64 << 20;
const EXPANSION: u64 = 100;

pub fn check_columns(count: usize) -> Result<()> {
    if count > COLUMNS {
        bail!("more than {COLUMNS} columns, which is the limit; keep only the columns that you need");
    }
    Ok(())
}

pub fn check_cell(bytes: usize) -> Result<()> {
    if bytes > CELL_BYTES {
        bail!("a cell is longer than the limit of {} MiB; shorten it", CELL_BYTES >> 20);
    }
    Ok(())
}

#[cfg(feature = "formats")]
pub fn check_nesting(levels: usize) -> Result<()> {
    const LEVELS: usize = 64;
    if levels > LEVELS {
        bail!("a column is nested deeper than the limit of {LEVELS} levels; flatten or remove it");
    }
    Ok(())
}

pub fn check_cells(rows: usize, columns: usize) -> Result<()> {
    if rows.saturating_mul(columns) > CELLS {
        bail!("more than {CELLS} cells, which is the limit; give a sample of the rows");
    }
    Ok(())
}

pub fn check_unpacked(packed: u64, unpacked: u64) -> Result<()> {
    if unpacked > ALWAYS_UNPACKED_BYTES.max(packed.saturating_mul(EXPANSION)) {
        bail!(
            "it unpacks to more than {} MiB and {EXPANSION} times its size, which is the limit; \
             if that is intended, save it unpacked",
            ALWAYS_UNPACKED_BYTES >> 20
        );
    }
    Ok(())
}

/// Makes room, with an error instead of an abort where there is none.
pub fn reserve<T>(cells: &mut Vec<T>, more: usize) -> Result<()> {
    cells.try_reserve(more).map_err(|_| Error::input("it does not fit in memory; give a sample of the rows"))
}
