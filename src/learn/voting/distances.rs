//! How differently the algorithms behave.

use crate::error::Result;
use crate::learn::TrainingSet;
use crate::learn::hierarchy::{rank_distances, require_few_algorithms};
use crate::learn::totals::Means;
use crate::matrix::Matrix;

/// How often predictions differ on these rows, where that is stored for every pair; else how ranks differ.
pub(crate) fn algorithm_distances(training: &TrainingSet, rows: &[usize]) -> Result<Matrix> {
    let count = training.algorithm_count();
    require_few_algorithms(count)?;
    let mut shares = Means::new(count * count);
    for disagreement in rows.iter().flat_map(|&row| &training.disagreements[row]) {
        let [first, second] = disagreement.algorithms.map(|algorithm| algorithm as usize);
        shares.add(first * count + second, disagreement.share);
        shares.add(second * count + first, disagreement.share);
    }
    for algorithm in 0..count {
        shares.add(algorithm * count + algorithm, 0.0);
    }
    let shares = shares.means();
    if shares.iter().any(|share| share.is_nan()) {
        return Ok(rank_distances(&training.ranks.select_rows(rows)));
    }
    Ok(Matrix::new(count, count, shares))
}
