//! The cells of one column, stored densely or sparsely.

use std::borrow::Cow;

/// A column is stored sparsely only if at most one cell in this many differs from the rest.
const SPARSITY: usize = 3;

#[derive(Debug)]
pub enum Values<T> {
    Dense(Vec<T>),
    Sparse(Sparse<T>),
}

/// Cells that all hold `fill`, but for those listed.
#[derive(Debug)]
pub struct Sparse<T> {
    pub length: usize,
    /// For numbers this is always 0.
    pub fill: T,
    /// Rising, and fewer than `length`.
    pub rows: Vec<u32>,
    pub values: Vec<T>,
}

impl<T: Copy> Sparse<T> {
    /// How many cells are not listed.
    pub fn fill_count(&self) -> usize {
        self.length - self.rows.len()
    }

    /// The row and value of each listed cell.
    pub fn entries(&self) -> impl Iterator<Item = (usize, T)> {
        self.rows.iter().map(|&row| row as usize).zip(self.values.iter().copied())
    }

    pub fn to_dense(&self) -> Vec<T> {
        let mut cells = vec![self.fill; self.length];
        for (row, value) in self.entries() {
            cells[row] = value;
        }
        cells
    }

    fn get(&self, row: usize) -> T {
        self.rows.binary_search(&(row as u32)).map_or(self.fill, |entry| self.values[entry])
    }
}

impl<T: Copy> From<Sparse<T>> for Values<T> {
    /// Takes the cheaper of the two forms.
    fn from(sparse: Sparse<T>) -> Self {
        if SPARSITY * sparse.rows.len() < sparse.length {
            Self::Sparse(sparse)
        } else {
            Self::Dense(sparse.to_dense())
        }
    }
}

impl<T: Copy> Values<T> {
    pub fn len(&self) -> usize {
        match self {
            Self::Dense(cells) => cells.len(),
            Self::Sparse(sparse) => sparse.length,
        }
    }

    pub fn is_empty(&self) -> bool {
        self.len() == 0
    }

    pub fn get(&self, row: usize) -> T {
        match self {
            Self::Dense(cells) => cells[row],
            Self::Sparse(sparse) => sparse.get(row),
        }
    }

    /// Every cell. A sparse column is spelled out, so use this on one column at a time.
    pub fn dense(&self) -> Cow<'_, [T]> {
        match self {
            Self::Dense(cells) => Cow::Borrowed(cells),
            Self::Sparse(sparse) => Cow::Owned(sparse.to_dense()),
        }
    }

    /// The cells of these rows, in their order.
    pub fn gather(&self, rows: &[usize]) -> Vec<T> {
        match self {
            Self::Dense(cells) => rows.iter().map(|&row| cells[row]).collect(),
            Self::Sparse(sparse) => rows.iter().map(|&row| sparse.get(row)).collect(),
        }
    }

    /// The column with only these rows, which are rising.
    pub fn select(&self, kept_rows: &[usize]) -> Self {
        let Self::Sparse(sparse) = self else { return Self::Dense(self.gather(kept_rows)) };
        let renumbered = |(row, value)| Some((kept_rows.binary_search(&row).ok()? as u32, value));
        let (rows, values) = sparse.entries().filter_map(renumbered).unzip();
        Sparse { length: kept_rows.len(), fill: sparse.fill, rows, values }.into()
    }

    /// The cells that take memory: all of a dense column, and the listed ones of a sparse one.
    pub fn stored(&self) -> &[T] {
        match self {
            Self::Dense(cells) => cells,
            Self::Sparse(sparse) => &sparse.values,
        }
    }

    pub fn stored_mut(&mut self) -> &mut [T] {
        match self {
            Self::Dense(cells) => cells,
            Self::Sparse(sparse) => &mut sparse.values,
        }
    }

    pub fn as_sparse(&self) -> Option<&Sparse<T>> {
        match self {
            Self::Dense(_) => None,
            Self::Sparse(sparse) => Some(sparse),
        }
    }

    /// Replaces every cell, listed or not.
    pub fn map_in_place(&mut self, change: impl Fn(T) -> T) {
        for cell in self.stored_mut() {
            *cell = change(*cell);
        }
        if let Self::Sparse(sparse) = self {
            sparse.fill = change(sparse.fill);
        }
    }
}
