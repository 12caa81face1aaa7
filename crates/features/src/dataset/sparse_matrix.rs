//! Sparse matrices in the compressed forms that SciPy and most other libraries use.

use std::fmt;

use whichalgo_core::error::{Result, bail};

use super::memory;
use super::values::{Sparse, Values};

/// What a column costs before it holds a cell: its name, its lists and its summary.
const BYTES_PER_COLUMN: usize = 400;
/// The target, and the order of the rows.
const BYTES_PER_ROW: usize = 64;

/// Numbers of which most are 0, for `Dataset::from_sparse`.
///
/// Indices may be of any integer type and in any order. Entries for one cell add up, as in SciPy.
#[non_exhaustive]
pub struct SparseMatrix {
    rows: usize,
    columns: Vec<Vec<NonZero>>,
}

#[derive(Clone, Copy)]
struct NonZero {
    row: u32,
    value: f64,
}

impl SparseMatrix {
    /// From compressed rows: row `r` has `values[i]` in column `indices[i]`, for `i` in `starts[r]..starts[r + 1]`.
    ///
    /// SciPy calls the three slices `indptr`, `indices` and `data`.
    pub fn from_csr<I>(columns: usize, starts: &[I], indices: &[I], values: &[f64]) -> Result<Self>
    where
        I: Copy + TryInto<usize>,
    {
        let mut matrix = Self::empty(starts.len().saturating_sub(1), columns)?;
        each_entry(starts, indices, values, |row, column, value| matrix.add(row, column, value))?;
        Ok(matrix)
    }

    /// From compressed columns: as [`from_csr`](Self::from_csr), with rows and columns exchanged.
    pub fn from_csc<I>(rows: usize, starts: &[I], indices: &[I], values: &[f64]) -> Result<Self>
    where
        I: Copy + TryInto<usize>,
    {
        let mut matrix = Self::empty(rows, starts.len().saturating_sub(1))?;
        each_entry(starts, indices, values, |column, row, value| matrix.add(row, column, value))?;
        Ok(matrix)
    }

    fn empty(rows: usize, columns: usize) -> Result<Self> {
        if u32::try_from(rows).is_err() {
            bail!("there are more than {} rows, which is the limit; give a sample of them", u32::MAX);
        }
        let bytes =
            columns.saturating_mul(BYTES_PER_COLUMN).saturating_add(rows.saturating_mul(BYTES_PER_ROW));
        memory::check_bytes(rows, columns, bytes)?;
        Ok(Self { rows, columns: vec![Vec::new(); columns] })
    }

    fn add(&mut self, row: usize, column: usize, value: f64) -> Result<()> {
        if row >= self.rows || column >= self.columns.len() {
            bail!(
                "there is an entry in row {row} and column {column}, outside {} rows and {} columns; \
                 count both from 0",
                self.rows,
                self.columns.len()
            );
        }
        self.columns[column].push(NonZero { row: row as u32, value });
        Ok(())
    }

    pub(super) fn row_count(&self) -> usize {
        self.rows
    }

    pub(super) fn into_columns(self) -> Vec<Values<f64>> {
        self.columns.into_iter().map(|entries| into_column(self.rows, entries)).collect()
    }
}

fn each_entry<I: Copy + TryInto<usize>>(
    starts: &[I],
    indices: &[I],
    values: &[f64],
    mut visit: impl FnMut(usize, usize, f64) -> Result<()>,
) -> Result<()> {
    if indices.len() != values.len() {
        bail!("there are {} indices for {} values; give one index per value", indices.len(), values.len());
    }
    let starts: Vec<usize> = starts.iter().map(|&start| start.try_into().unwrap_or(usize::MAX)).collect();
    if starts.first() != Some(&0) || starts.last() != Some(&values.len()) || !starts.is_sorted() {
        let count = values.len();
        bail!("the starts of the sparse matrix must rise from 0 to the number of its values, {count}");
    }
    for (outer, bounds) in starts.windows(2).enumerate() {
        for entry in bounds[0]..bounds[1] {
            let Ok(inner) = indices[entry].try_into() else {
                bail!("the index of entry {entry} of the sparse matrix is out of range; count from 0");
            };
            visit(outer, inner, values[entry])?;
        }
    }
    Ok(())
}

fn into_column(length: usize, mut entries: Vec<NonZero>) -> Values<f64> {
    entries.sort_by_key(|entry| entry.row);
    let mut column = Sparse { length, fill: 0.0, rows: Vec::new(), values: Vec::new() };
    for same_cell in entries.chunk_by(|a, b| a.row == b.row) {
        column.rows.push(same_cell[0].row);
        column.values.push(same_cell.iter().map(|entry| entry.value).sum());
    }
    column.into()
}

impl fmt::Debug for SparseMatrix {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("SparseMatrix")
            .field("rows", &self.rows)
            .field("columns", &self.columns.len())
            .finish_non_exhaustive()
    }
}
