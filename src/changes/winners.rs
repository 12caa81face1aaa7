//! The problems on which a change has put another algorithm first.

use super::answer::NewWinner;
use super::rows::Row;

/// `rows` are those of one problem. Near rivals trade places by chance, so only a change makes a new winner.
pub(super) fn new_winner(rows: &[Row], cost_sign: f64) -> Option<NewWinner> {
    let old = best(rows, |row| cost_sign * row.result.before)?;
    let new = best(rows, |row| cost_sign * row.settled)?;
    let has_overtaken =
        |value: fn(&Row) -> f64| value(old).is_nan() || cost_sign * value(new) < cost_sign * value(old);
    (has_overtaken(|row| row.settled) && has_overtaken(Row::latest)).then(|| NewWinner {
        problem: new.result.problem.clone(),
        before: old.result.algorithm.clone(),
        after: new.result.algorithm.clone(),
    })
}

/// The first of those with the lowest known cost.
pub(super) fn best(rows: &[Row], cost: impl Fn(&Row) -> f64) -> Option<&Row> {
    rows.iter().filter(|row| !cost(row).is_nan()).min_by(|a, b| cost(a).total_cmp(&cost(b)))
}
