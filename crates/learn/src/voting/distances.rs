//! How differently the algorithms behave.

use whichalgo_core::control::Control;
use whichalgo_core::error::Result;
use whichalgo_core::matrix::Matrix;

use crate::TrainingSet;
use crate::hierarchy::{rank_distances, require_few_algorithms};
use crate::totals::Means;

/// How often predictions differ on these rows, where that is stored for every pair; else how ranks differ.
pub fn algorithm_distances(training: &TrainingSet, rows: &[usize], control: &Control) -> Result<Matrix> {
    let count = training.algorithm_count();
    require_few_algorithms(count)?;
    let stored: usize = rows.iter().map(|&row| training.disagreements[row].len()).sum();
    let may_cover_every_pair = stored >= count * count.saturating_sub(1) / 2;
    match may_cover_every_pair.then(|| mean_disagreements(training, rows)).flatten() {
        Some(distances) => Ok(distances),
        None => rank_distances(&training.ranks.select_rows(rows), control),
    }
}

/// Nothing unless every pair has one.
fn mean_disagreements(training: &TrainingSet, rows: &[usize]) -> Option<Matrix> {
    let count = training.algorithm_count();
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
    let is_complete = shares.iter().all(|share| !share.is_nan());
    is_complete.then(|| Matrix::new(count, count, shares))
}
