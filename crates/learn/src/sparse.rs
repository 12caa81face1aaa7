//! Tables of problems by algorithms that hold only the cells that exist, so that cost follows the runs.

use std::hint::black_box;
use std::ops::Index;

use serde::{Deserialize, Serialize};
use whichalgo_core::matrix::Matrix;
use whichalgo_core::stats::summary::mean;

/// A kind of cell with a value that stands for "not known". Indexing gives it where a row has no cell.
pub trait Unknown: Copy + 'static {
    const UNKNOWN: &'static Self;
}

impl Unknown for f64 {
    const UNKNOWN: &'static Self = &f64::NAN;
}

impl Unknown for f32 {
    const UNKNOWN: &'static Self = &f32::NAN;
}

impl Unknown for Option<bool> {
    const UNKNOWN: &'static Self = &None;
}

/// One problem's cells, in the order of their columns. A cell that exists may still hold an unknown value.
#[derive(Clone, Copy, Debug)]
pub struct SparseRow<'a, T> {
    /// Empty where the cells fill the first columns without a gap, as in a complete table.
    columns: &'a [u32],
    cells: &'a [T],
    width: usize,
}

impl<'a, T: Copy> SparseRow<'a, T> {
    /// A row with a cell in every column.
    pub fn dense(cells: &'a [T]) -> Self {
        Self { columns: &[], cells, width: cells.len() }
    }

    /// The cells that exist, without their columns.
    pub fn cells(self) -> &'a [T] {
        self.cells
    }

    /// `(column, cell)` for the cells that exist.
    pub fn entries(self) -> impl ExactSizeIterator<Item = (usize, T)> + Clone + 'a {
        let column_at = move |position| self.columns.get(position).map_or(position, |&at| at as usize);
        self.cells.iter().enumerate().map(move |(position, &cell)| (column_at(position), cell))
    }

    pub fn get(self, column: usize) -> Option<T> {
        self.find(column).copied()
    }

    /// The same cells, each changed.
    pub fn map(self, change: impl Fn(T) -> T) -> SparseVec<T> {
        let cells = self.cells.iter().map(|&cell| change(cell)).collect();
        SparseVec { columns: self.columns.to_vec(), cells, width: self.width }
    }

    /// Whether every column has a cell.
    pub fn is_complete(self) -> bool {
        self.cells.len() == self.width
    }

    fn find(self, column: usize) -> Option<&'a T> {
        if self.columns.is_empty() {
            return self.cells.get(column);
        }
        let position = self.columns.binary_search(&(column as u32)).ok()?;
        Some(&self.cells[position])
    }
}

impl<T: Unknown> SparseRow<'_, T> {
    /// One value per column.
    pub fn to_dense(self) -> Vec<T> {
        let mut dense = vec![*T::UNKNOWN; self.width];
        for (column, cell) in self.entries() {
            dense[column] = cell;
        }
        dense
    }
}

impl<'a> SparseRow<'a, f64> {
    /// `(column, value)` for the cells that are not NaN.
    pub fn known(self) -> impl Iterator<Item = (usize, f64)> + Clone + 'a {
        self.entries().filter(|(_, value)| !value.is_nan())
    }
}

impl<'a> SparseRow<'a, Option<bool>> {
    /// `(column, label)` for the labels that are known.
    pub fn known(self) -> impl Iterator<Item = (usize, bool)> + Clone + 'a {
        self.entries().filter_map(|(column, label)| Some((column, label?)))
    }
}

impl<T: Unknown> Index<usize> for SparseRow<'_, T> {
    type Output = T;

    fn index(&self, column: usize) -> &T {
        self.find(column).unwrap_or(T::UNKNOWN)
    }
}

/// Whether rising columns are 0, 1, 2 and so on, so that they need not be kept.
fn are_consecutive(columns: &[u32]) -> bool {
    columns.last().is_none_or(|&last| last as usize + 1 == columns.len())
}

/// A [`SparseRow`] that owns its cells.
#[derive(Clone, Debug)]
pub struct SparseVec<T> {
    columns: Vec<u32>,
    cells: Vec<T>,
    width: usize,
}

impl<T: Copy> SparseVec<T> {
    /// `columns` rise, and there is one for each cell.
    pub fn new(width: usize, columns: &[u32], cells: Vec<T>) -> Self {
        let columns = if are_consecutive(columns) { Vec::new() } else { columns.to_vec() };
        Self { columns, cells, width }
    }

    pub fn as_row(&self) -> SparseRow<'_, T> {
        SparseRow { columns: &self.columns, cells: &self.cells, width: self.width }
    }

    pub fn cells_mut(&mut self) -> &mut [T] {
        &mut self.cells
    }
}

impl<T: Unknown> Index<usize> for SparseVec<T> {
    type Output = T;

    fn index(&self, column: usize) -> &T {
        self.as_row().find(column).unwrap_or(T::UNKNOWN)
    }
}

/// Where a row ends in the two arrays of its table.
#[derive(Clone, Copy, Debug, Default, Serialize, Deserialize)]
struct Offsets {
    column: usize,
    cell: usize,
}

/// A table in compressed rows. A complete table takes hardly more room than a dense one.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Sparse<T> {
    width: usize,
    /// One more than there are rows.
    offsets: Vec<Offsets>,
    columns: Vec<u32>,
    cells: Vec<T>,
}

impl<T: Copy> Sparse<T> {
    /// A table without rows.
    pub fn new(width: usize) -> Self {
        Self { width, offsets: vec![Offsets::default()], columns: Vec::new(), cells: Vec::new() }
    }

    pub fn push(&mut self, row: SparseRow<'_, T>) {
        self.columns.extend_from_slice(row.columns);
        self.cells.extend_from_slice(row.cells);
        self.end_row();
    }

    /// Adds a row of `(column, cell)`, in rising order of column.
    pub fn push_entries(&mut self, entries: impl IntoIterator<Item = (usize, T)>) {
        let start = self.columns.len();
        for (column, cell) in entries {
            self.columns.push(column as u32);
            self.cells.push(cell);
        }
        if are_consecutive(&self.columns[start..]) {
            self.columns.truncate(start);
        }
        self.end_row();
    }

    fn end_row(&mut self) {
        self.offsets.push(Offsets { column: self.columns.len(), cell: self.cells.len() });
    }

    pub fn row_count(&self) -> usize {
        self.offsets.len() - 1
    }

    pub fn column_count(&self) -> usize {
        self.width
    }

    /// The cells that exist, row after row.
    pub fn cells(&self) -> &[T] {
        &self.cells
    }

    pub fn bytes(&self) -> usize {
        size_of_val(&*self.offsets) + size_of_val(&*self.columns) + size_of_val(&*self.cells)
    }

    /// How many rows it takes to see a column once: 1 where the table is complete.
    pub fn sparsity(&self) -> f64 {
        (self.row_count() as f64 * self.width as f64 / self.cells.len().max(1) as f64).max(1.0)
    }

    pub fn row(&self, row: usize) -> SparseRow<'_, T> {
        let start = self.offsets[row];
        let end = self.offsets[row + 1];
        SparseRow {
            columns: &self.columns[start.column..end.column],
            cells: &self.cells[start.cell..end.cell],
            width: self.width,
        }
    }

    pub fn rows(&self) -> impl ExactSizeIterator<Item = SparseRow<'_, T>> + Clone {
        (0..self.row_count()).map(|row| self.row(row))
    }

    pub fn select_rows(&self, rows: &[usize]) -> Self {
        let mut selected = Self::new(self.width);
        for &row in rows {
            selected.push(self.row(row));
        }
        selected
    }

    /// The same cells, each replaced by `change(row, column, cell)`.
    pub fn map<U>(&self, change: impl Fn(usize, usize, T) -> U) -> Sparse<U> {
        let mut cells = Vec::with_capacity(self.cells.len());
        for (row, entries) in self.rows().enumerate() {
            cells.extend(entries.entries().map(|(column, cell)| change(row, column, cell)));
        }
        Sparse { width: self.width, offsets: self.offsets.clone(), columns: self.columns.clone(), cells }
    }

    /// Each column's cells.
    pub fn by_column(&self) -> Vec<Vec<T>> {
        let mut columns = vec![Vec::new(); self.width];
        for (column, cell) in self.rows().flat_map(SparseRow::entries) {
            columns[column].push(cell);
        }
        columns
    }

    /// Calls `visit(column, cell, weight)` for each cell of the weighted rows.
    pub fn visit(&self, weights: &[(u32, f32)], mut visit: impl FnMut(usize, T, f32)) {
        for weights in weights.chunks(32) {
            // The rows lie far apart. Touching each cache line first lets the waits for memory overlap.
            for &(row, _) in weights {
                for &cell in self.row(row as usize).cells.iter().step_by(5).take(16) {
                    black_box(cell);
                }
            }
            for &(row, weight) in weights {
                for (column, cell) in self.row(row as usize).entries() {
                    visit(column, cell, weight);
                }
            }
        }
    }
}

impl<T: Unknown> Sparse<T> {
    /// One value per row.
    pub fn column(&self, column: usize) -> impl ExactSizeIterator<Item = T> + Clone {
        self.rows().map(move |row| row[column])
    }

    /// For work that needs every cell. Mind the size.
    pub fn to_dense(&self) -> Matrix<T> {
        Matrix::from_rows(self.width, self.rows().map(SparseRow::to_dense))
    }
}

impl Sparse<f64> {
    /// The cells of a matrix that are not NaN.
    #[cfg(test)]
    pub fn from_dense(matrix: &Matrix) -> Self {
        let mut table = Self::new(matrix.column_count());
        for row in matrix.rows() {
            table.push_entries(SparseRow::dense(row).known());
        }
        table
    }

    /// NaN for a column of which nothing is known.
    pub fn column_means(&self) -> Vec<f64> {
        self.by_column().into_iter().map(mean).collect()
    }

    /// Each cell less its column's mean, as a forest wants its targets.
    pub fn centred(&self) -> Sparse<f32> {
        let means = self.column_means();
        self.map(|_, column, cell| (cell - means[column]) as f32)
    }
}
