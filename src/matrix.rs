//! A row-major matrix whose rows are plain slices.

use ndarray::Array2;
use serde::{Deserialize, Serialize};

/// An ndarray that is always in standard layout, so that hot loops get slices.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub(crate) struct Matrix<T = f64>(Array2<T>);

impl<T: Copy> Matrix<T> {
    pub fn new(rows: usize, columns: usize, cells: Vec<T>) -> Self {
        Self(Array2::from_shape_vec((rows, columns), cells).expect("one cell per row and column"))
    }

    pub fn filled(rows: usize, columns: usize, cell: T) -> Self {
        Self(Array2::from_elem((rows, columns), cell))
    }

    pub fn from_rows<R: AsRef<[T]>>(columns: usize, rows: impl IntoIterator<Item = R>) -> Self {
        let rows = rows.into_iter();
        let mut cells = Vec::with_capacity(rows.size_hint().0 * columns);
        let mut count = 0;
        for row in rows {
            cells.extend_from_slice(row.as_ref());
            count += 1;
        }
        Self::new(count, columns, cells)
    }

    pub fn row_count(&self) -> usize {
        self.0.nrows()
    }

    pub fn column_count(&self) -> usize {
        self.0.ncols()
    }

    pub fn cells(&self) -> &[T] {
        self.0.as_slice().expect("standard layout")
    }

    pub fn cells_mut(&mut self) -> &mut [T] {
        self.0.as_slice_mut().expect("standard layout")
    }

    pub fn row(&self, row: usize) -> &[T] {
        &self.cells()[row * self.column_count()..][..self.column_count()]
    }

    pub fn row_mut(&mut self, row: usize) -> &mut [T] {
        let columns = self.column_count();
        &mut self.cells_mut()[row * columns..][..columns]
    }

    pub fn rows(&self) -> impl ExactSizeIterator<Item = &[T]> + Clone {
        (0..self.row_count()).map(|row| self.row(row))
    }

    pub fn column(&self, column: usize) -> impl ExactSizeIterator<Item = T> + Clone {
        self.rows().map(move |row| row[column])
    }

    pub fn select_rows(&self, rows: &[usize]) -> Self {
        Self::from_rows(self.column_count(), rows.iter().map(|&row| self.row(row)))
    }
}
