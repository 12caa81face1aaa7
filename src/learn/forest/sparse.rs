//! A table of problems by algorithms that holds only its known cells.

use std::hint::black_box;

use serde::{Deserialize, Serialize};

use crate::stats::summary::mean;

/// Each row lists `(algorithm, cell)` in the order of the algorithms.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub(crate) struct Sparse<T> {
    algorithms: usize,
    starts: Vec<usize>,
    cells: Vec<(u32, T)>,
}

impl<T: Copy> Sparse<T> {
    /// The cells of the given problems for which `cell(problem, algorithm)` has something.
    pub fn gather(problems: &[usize], algorithms: usize, cell: impl Fn(usize, usize) -> Option<T>) -> Self {
        let mut starts = vec![0];
        let mut cells = Vec::new();
        for &problem in problems {
            cells.extend((0..algorithms).filter_map(|column| Some((column as u32, cell(problem, column)?))));
            starts.push(cells.len());
        }
        Self { algorithms, starts, cells }
    }

    /// The same cells, each replaced by `change(row, algorithm, cell)`.
    pub fn map<U>(&self, change: impl Fn(usize, usize, T) -> U) -> Sparse<U> {
        let mut cells = Vec::with_capacity(self.cells.len());
        cells.extend(self.iter().map(|(row, column, cell)| (column as u32, change(row, column, cell))));
        Sparse { algorithms: self.algorithms, starts: self.starts.clone(), cells }
    }

    pub fn row_count(&self) -> usize {
        self.starts.len() - 1
    }

    pub fn algorithm_count(&self) -> usize {
        self.algorithms
    }

    pub fn cell_count(&self) -> usize {
        self.cells.len()
    }

    /// How many rows it takes to see an algorithm once: 1 where all is known.
    pub fn sparsity(&self) -> f64 {
        ((self.row_count() * self.algorithms) as f64 / self.cells.len().max(1) as f64).max(1.0)
    }

    /// `(algorithm, cell)`.
    pub fn row(&self, row: usize) -> impl ExactSizeIterator<Item = (usize, T)> + Clone {
        self.cells[self.starts[row]..self.starts[row + 1]]
            .iter()
            .map(|&(column, cell)| (column as usize, cell))
    }

    /// Calls `visit(algorithm, cell, weight)` for each cell of the weighted rows.
    pub fn visit(&self, weights: &[(u32, f32)], mut visit: impl FnMut(usize, T, f32)) {
        let cells_of =
            |&(row, _): &(u32, f32)| &self.cells[self.starts[row as usize]..self.starts[row as usize + 1]];
        for weights in weights.chunks(32) {
            // The rows lie far apart. Touching each cache line first lets the waits for memory overlap.
            let lines = weights.iter().map(cells_of).flat_map(|cells| cells.iter().step_by(4).take(16));
            black_box(lines.fold(0, |mixed, cell| mixed ^ cell.0));
            for weighted in weights {
                cells_of(weighted)
                    .iter()
                    .for_each(|&(algorithm, cell)| visit(algorithm as usize, cell, weighted.1));
            }
        }
    }

    pub fn get(&self, row: usize, algorithm: usize) -> Option<T> {
        let cells = &self.cells[self.starts[row]..self.starts[row + 1]];
        cells.binary_search_by_key(&(algorithm as u32), |cell| cell.0).ok().map(|position| cells[position].1)
    }

    /// `(row, algorithm, cell)`, row by row.
    pub fn iter(&self) -> impl Iterator<Item = (usize, usize, T)> {
        (0..self.row_count()).flat_map(|row| self.row(row).map(move |(column, cell)| (row, column, cell)))
    }

    /// Each algorithm's cells.
    pub fn columns(&self) -> Vec<Vec<T>> {
        let mut columns = vec![Vec::new(); self.algorithms];
        self.iter().for_each(|(_, algorithm, cell)| columns[algorithm].push(cell));
        columns
    }
}

impl Sparse<f64> {
    /// Each cell less its algorithm's mean, as a forest wants its targets.
    pub fn centred(&self) -> Sparse<f32> {
        let means: Vec<f64> = self.columns().into_iter().map(mean).collect();
        self.map(|_, algorithm, cell| (cell - means[algorithm]) as f32)
    }
}
