//! Asks what it means that runs of one algorithm on one problem differ in a column.

use whichalgo_core::error::{Error, Result};
use whichalgo_core::message::{Remedy, setting};
use whichalgo_core::vocabulary::{MetricKind, columns as names};

use super::background::Background;
use super::content::Content;
use super::keys::{completes_keys, key_columns, recurs_often, tells_apart};
use super::statuses;
use crate::columns::TableColumns;
use crate::doubt::Doubt;
use crate::reading::ColumnRole::{self, Algorithm, Problem, Repetition};
use crate::reading::Layout;

/// A column such as `run` may number all the runs, and not the repeats of one. Their settings then differ.
pub(super) fn check_repetitions(columns: &TableColumns<'_>, roles: &[ColumnRole]) -> Result<()> {
    let Some(counter) = columns.first_with(Repetition).filter(|_| !columns.is_given(Repetition)) else {
        return Ok(());
    };
    let mut keys = key_columns(columns);
    keys.retain(|&column| column != counter);
    let [mut settings, mut sizes] =
        [names::HYPERPARAMETER, names::SIZE_COLUMN].map(|list| columns.listed(list));
    settings.retain(|&column| !columns.determines(&keys, column));
    sizes.retain(|&column| !columns.determines(&keys, column) && is_crossed(columns, column));
    let differing = [settings, sizes].concat();
    if differing.is_empty() {
        return Ok(());
    }
    let beside_others = |role, more: &[usize]| further_keys(columns, roles, role, more);
    let name = columns.name(counter);
    let doubt = Doubt::new(format!(
        "{name:?} may count repetitions, but those differ in {}",
        columns.list(&differing)
    ))
    .reading(format!("each {name:?} is another configuration"), beside_others(Algorithm, &[counter]))
    .reading("they are settings of the algorithm", beside_others(Algorithm, &differing))
    .reading("they are a part of the problem", beside_others(Problem, &differing))
    .reading("such runs are repetitions all the same", [columns.remedy(Repetition, counter)]);
    Err(columns.rows.column_error(counter, doubt))
}

/// The columns that could be a setting or a part of the problem: no measures, and with values that recur.
pub(super) fn unexplained(columns: &TableColumns<'_>, counters: &[usize]) -> Vec<usize> {
    let could_be_key = |column: usize| {
        // `nodes` is the input's size where the algorithms share its values.
        let is_plain = match columns.kind(column) {
            None | Some(MetricKind::Bookkeeping) => !columns.holds_times(column),
            Some(MetricKind::Resource) => is_crossed(columns, column),
            Some(MetricKind::Quality) => columns.words(column).has_any("param parameter"),
            _ => false,
        };
        (is_plain && columns.content(column) == Content::Numbers || !columns.holds_scores(column))
            && !columns.words(column).is_in(names::UNNAMED_SCORE)
    };
    let mut candidates = columns.free();
    candidates.retain(|&column| could_be_key(column) && !counters.contains(&column));
    candidates.retain(|&column| tells_apart(columns, column));
    candidates.retain(|&column| statuses::recognise(columns, column).is_none());
    candidates.retain(|&column| !columns.words(column).has_any("host hostname machine node"));
    // That a crashed run lacks its last epoch is no setting.
    candidates.retain(|&column| {
        counters.is_empty()
            || recurs_often(columns, column)
                && !(columns.words(column).has_any("epoch step") && columns.labels(column).len() < 2)
    });
    // Columns whose values recur are the likelier keys, and words likelier than numbers.
    candidates.sort_by_key(|&column| (!recurs_often(columns, column), columns.holds_scores(column)));
    if columns.first_with(Problem).is_none() && !columns.has_several(Algorithm) {
        // In a file of one algorithm, each problem has just one row.
        let names_rows = |column: usize| !columns.holds_scores(column) && completes_keys(columns, &[column]);
        candidates.sort_by_key(|&column| !names_rows(column));
    }
    candidates
}

/// Whether there are several algorithms, and most have each value of the column.
fn is_crossed(columns: &TableColumns<'_>, column: usize) -> bool {
    let algorithm = columns.with_role(Algorithm);
    let pairs = columns.distinct(&[&algorithm[..], &[column]].concat());
    columns.has_several(Algorithm)
        && 4 * pairs > 3 * columns.distinct(&algorithm) * columns.distinct(&[column])
}

/// Asks about the first of the columns that differ. Repetitions would cover up the others too, so it names those.
pub(super) fn ambiguous(
    columns: &TableColumns<'_>,
    differing: &[usize],
    roles: &[ColumnRole],
    background: &Background<'_>,
) -> Error {
    let column = differing[0];
    let has_others = differing.len() > 1;
    let beside_others = |role| further_keys(columns, roles, role, &[column]);
    // The header or the file's name may have been taken for the algorithms in error.
    let inputs = background.inputs;
    let may_name = !roles.contains(&Algorithm)
        && inputs.layout.is_none()
        && inputs.algorithm_name.is_none()
        && !columns.holds_scores(column);
    let as_algorithm = [setting("layout").to(Layout::Long), columns.remedy(Algorithm, column)];
    let may_count = columns.holds_counts(column, u32::MAX) && columns.first_with(Repetition).is_none();
    let doubt = Doubt::new(format!(
        "runs of one algorithm on one problem differ in the column {:?}",
        columns.name(column)
    ))
    .reading("it is a setting of the algorithm", beside_others(Algorithm))
    .reading(
        "it names the algorithms, and the numbers are metrics",
        as_algorithm.into_iter().filter(|_| may_name),
    )
    .reading("it is a part of the problem", beside_others(Problem))
    .reading("it counts repetitions", may_count.then(|| columns.remedy(Repetition, column)))
    .reading("it does not matter", has_others.then(|| columns.remedy(ColumnRole::Ignore, column)))
    .reading(
        format!("such runs are repetitions, though they differ in {}", columns.list(differing)),
        [setting("on_conflict").to("append")],
    );
    columns.rows.column_error(column, doubt)
}

/// The settings that give more columns a role, if it is among the `roles` that the rows have.
fn further_keys(
    columns: &TableColumns<'_>,
    roles: &[ColumnRole],
    role: ColumnRole,
    more: &[usize],
) -> Vec<Remedy> {
    match roles.contains(&role) {
        true => columns.remedies(role, &[&columns.with_role(role), more].concat()),
        false => Vec::new(),
    }
}
