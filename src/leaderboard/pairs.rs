//! The algebra of comparisons in pairs, which both models of a leaderboard rest on.

use nalgebra::{Cholesky, DMatrix, Dyn};
use whichalgo_learn::sparse::{Sparse, SparseRow};

/// For each pair of columns, the sum of the weights of the rows in which both have a cell.
pub(super) fn meetings(table: &Sparse<f64>, weight: impl Fn(SparseRow<'_, f64>) -> f64) -> DMatrix<f64> {
    let width = table.column_count();
    let of_complete_rows = table.rows().filter(|row| row.is_complete()).map(&weight).sum();
    let mut sums = vec![of_complete_rows; width * width];
    for row in table.rows().filter(|row| !row.is_complete()) {
        let weight = weight(row);
        let columns: Vec<usize> = row.entries().map(|(column, _)| column).collect();
        for &first in &columns {
            let own = &mut sums[first * width..][..width];
            columns.iter().for_each(|&second| own[second] += weight);
        }
    }
    DMatrix::from_vec(width, width, sums)
}

/// The Laplacian of the graph whose edges have these weights. Times a vector, it gives each entry's weighted sum of
/// differences from the others.
pub(super) fn laplacian(weights: DMatrix<f64>) -> DMatrix<f64> {
    let sums = weights.row_sum_tr();
    DMatrix::from_diagonal(&sums) - weights
}

/// A Laplacian, ready to be solved. It fixes only differences, so a positive `ridge` pulls the whole towards zero.
pub(super) fn solver(mut laplacian: DMatrix<f64>, ridge: f64) -> Cholesky<f64, Dyn> {
    (0..laplacian.nrows()).for_each(|at| laplacian[(at, at)] += ridge);
    Cholesky::new_unchecked(laplacian)
}
