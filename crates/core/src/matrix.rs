//! A row-major matrix whose rows are plain slices.

use serde::{Deserialize, Serialize};

#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Matrix<T = f64> {
    rows: usize,
    columns: usize,
    cells: Vec<T>,
}

impl<T: Copy> Matrix<T> {
    pub fn new(rows: usize, columns: usize, cells: Vec<T>) -> Self {
        assert_eq!(cells.len(), rows * columns, "one cell per row and column");
        Self { rows, columns, cells }
    }

    pub fn filled(rows: usize, columns: usize, cell: T) -> Self {
        Self { rows, columns, cells: vec![cell; rows * columns] }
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
        self.rows
    }

    pub fn column_count(&self) -> usize {
        self.columns
    }

    pub fn cells(&self) -> &[T] {
        &self.cells
    }

    pub fn cells_mut(&mut self) -> &mut [T] {
        &mut self.cells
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
