//! Leaves out the rows that are no results: scores on the training data, and runs that only warm up.

use whichalgo_core::error::Result;
use whichalgo_core::message::{Field, message, notice};
use whichalgo_core::vocabulary::{Words, columns as names};

use super::edits::Change;
use super::plan::Plan;
use super::{keys, log, statuses};
use crate::columns::TableColumns;
use crate::reading::ColumnRole::{Ignore, Problem, Repetition};

pub(super) fn holds_splits(columns: &TableColumns<'_>, column: usize) -> bool {
    columns.share(column, |cell| Words::of(cell).is_in(names::DATA_SPLITS)) == 1.0
}

/// Keeps the scores on the test data, or on the data that come closest.
pub(super) fn keep_held_out_rows(
    plan: &mut Plan,
    columns: &mut TableColumns<'_>,
    column: usize,
) -> Result<()> {
    let preference = |cell: &&str| Words::of(cell).position_in(names::DATA_SPLITS);
    let kept = columns.labels(column).into_iter().min_by_key(preference).unwrap_or_default().to_owned();
    keep_only(plan, columns, column, kept)
}

pub(super) fn leave_out_warm_ups(plan: &mut Plan, columns: &mut TableColumns<'_>) -> Result<()> {
    let mut named = columns.listed(names::WARM_UP).into_iter();
    // Beside a score, or without repeated runs, a warm-up is a setting.
    let has_repeats =
        columns.first_with(Repetition).is_some() || !columns.listed(names::MAYBE_REPETITION).is_empty();
    let marks_runs = |&column: &usize| {
        statuses::holds_yes_and_no(columns, column)
            && columns.filled(column) == columns.sample.len()
            && has_repeats
            && log::is_timed(columns)
            && keys::tells_apart(columns, column)
    };
    let Some(column) = named.find(marks_runs) else { return Ok(()) };
    let no = columns.labels(column).into_iter().find(|cell| statuses::flag(cell) == Some(false));
    keep_only(plan, columns, column, no.unwrap_or_default().to_owned())
}

fn keep_only(plan: &mut Plan, columns: &mut TableColumns<'_>, column: usize, kept: String) -> Result<()> {
    keep_rows(columns, column, &kept)?;
    let name = columns.name(column).to_owned();
    let remedy = columns.remedy(Problem, column);
    let notice = notice!(
        LeftOut,
        message![
            "kept only the rows whose {name:?} is {kept:?}; with ",
            remedy,
            " beside the problem's column, all are kept"
        ]
    );
    columns.rows.notice(notice.about(Field::Column, &name));
    columns.assign(Ignore, column, format!("only its rows of {kept:?} are read"));
    plan.only_rows.insert(name, kept);
    Ok(())
}

pub(super) fn keep_rows(columns: &mut TableColumns<'_>, column: usize, value: &str) -> Result<()> {
    if columns.texts(column).iter().all(|cell| cell != Some(value)) {
        let message = format!("no row has {value:?} as its {:?}; mend the table", columns.name(column));
        return Err(columns.rows.column_error(column, message));
    }
    columns.edit(column, Change::KeepRowsOf(value.into()))
}
