//! Holds a plan against the columns that may tell of failed runs: it must neither miss a failure nor make one up.

use whichalgo_core::error::Result;
use whichalgo_core::message::{Field, Message, Remedy, message, notice, setting};
use whichalgo_core::vocabulary::{Outcome, columns as names};

use super::content::Content;
use super::keys::recurs_often;
use super::plan::Plan;
use super::statuses::{FEW_WORDS, StatusColumn, StatusKind, holds_yes_and_no};
use crate::Inputs;
use crate::columns::{GIVEN, TableColumns, text};
use crate::doubt::Doubt;
use crate::reading::ColumnRole::{Algorithm, Ignore, Problem, Status};

/// More words than these are no list to paste.
const MOST_WORDS: usize = 20;

/// `is_race` says that the runs on each problem are ranked by their times, so that a quick failure would win.
pub(super) fn check_left_out(plan: &Plan, columns: &mut TableColumns<'_>, is_race: bool) -> Result<()> {
    let [series] = &plan.series[..] else { return check_left_out_of_wide(plan, columns) };
    let has_several_algorithms = columns.has_several(Algorithm);
    for column in columns.with_role(Ignore) {
        if columns.reason_for(Ignore, column) == Some(GIVEN)
            || has_several_algorithms && columns.describes(Problem, column)
        {
            continue;
        }
        let name = columns.name(column).to_owned();
        let words = words_of_failure(columns, column);
        let cells = columns.texts(column);
        let is_told = |&row: &usize| text(&cells, row).is_some_and(|cell| words.contains(&cell));
        let told =
            (!words.is_empty()).then(|| series.successful_rows(columns).into_iter().find(is_told)).flatten();
        let is_flag = holds_yes_and_no(columns, column);
        let is_check = columns.words(column).has_any(names::CHECK);
        let finding = match told {
            Some(row) => {
                format!("{name:?} says {:?} of a run that would count as a success", cells.value(row))
            }
            None if is_flag && (is_race || is_check) && has_several_algorithms => {
                format!("{name:?} says yes of some runs and no of others")
            }
            None if has_several_algorithms && may_be_foreign_status(columns, column) => {
                let doubt =
                    Doubt::new(format!("{name:?} may say which runs failed, in words that are not known"))
                        .reading("it says how the runs ended", as_further_status(columns, column))
                        .reading("all the runs count", [columns.remedy(Ignore, column)]);
                return Err(columns.rows.column_error(column, doubt));
            }
            None if is_flag && has_several_algorithms && !columns.describes(Algorithm, column) => {
                let remedies = as_further_status(columns, column).into_iter().map(|remedy| message![remedy]);
                let remedy = Message::join(&Vec::from_iter(remedies), " ");
                let text = message![
                    "{name:?} holds yes and no, and is left out; if it says whether a run succeeded, give ",
                    remedy
                ];
                columns.rows.notice(notice!(Suspicious, text).about(Field::Column, name));
                continue;
            }
            None => continue,
        };
        let doubt = offer_status(Doubt::new(finding), columns, column)
            .reading("all the runs count", [columns.remedy(Ignore, column)]);
        return Err(columns.rows.column_error(column, doubt));
    }
    Ok(())
}

/// Whether a few words recur, of which some are not even in the vocabulary's alphabet.
fn may_be_foreign_status(columns: &TableColumns<'_>, column: usize) -> bool {
    let words = columns.labels(column);
    columns.content(column) == Content::Words
        && words.len() <= FEW_WORDS
        && words.iter().any(|word| !word.is_ascii())
        && columns.varies(column)
        && recurs_often(columns, column)
        && !columns.describes(Algorithm, column)
}

fn words_of_failure<'a>(columns: &'a TableColumns<'_>, column: usize) -> Vec<&'a str> {
    let mut words = columns.labels(column);
    words.retain(|word| Outcome::is_plain_failure(word));
    words
}

/// With a run of each algorithm in a row, a word of failure must go with a missing or failed one.
fn check_left_out_of_wide(plan: &Plan, columns: &TableColumns<'_>) -> Result<()> {
    for column in columns.with_role(Ignore) {
        let words = words_of_failure(columns, column);
        if words.is_empty() || columns.reason_for(Ignore, column) == Some(GIVEN) {
            continue;
        }
        let mut successes = vec![0; columns.sample.len()];
        plan.series
            .iter()
            .flat_map(|series| series.successful_rows(columns))
            .for_each(|row| successes[row] += 1);
        let cells = columns.texts(column);
        let all_succeed = (0..successes.len()).filter(|&row| successes[row] == plan.series.len());
        let Some(word) = all_succeed.filter_map(|row| text(&cells, row)).find(|cell| words.contains(cell))
        else {
            continue;
        };
        let finding = format!(
            "{:?} says {word:?} in a row whose runs would all count as successes; write that word in place of the failed run's result",
            columns.name(column)
        );
        let doubt = Doubt::new(finding).reading("all the runs count", [columns.remedy(Ignore, column)]);
        return Err(columns.rows.column_error(column, doubt));
    }
    Ok(())
}

/// Refuses a no that all algorithms give on the same problems, such as `found` where a maze has no path.
///
/// A file of one algorithm cannot show that its rivals say yes there, so it is refused too.
pub(super) fn check_shared_failures(plan: &Plan, columns: &TableColumns<'_>, inputs: &Inputs) -> Result<()> {
    let [series] = &plan.series[..] else { return Ok(()) };
    for status in &series.statuses {
        let column = status.column;
        let words = columns.words(column);
        let may_answer = words.is_in(names::SOLUTION_FLAG)
            || status.kind == StatusKind::Word && !words.has_any(names::STATUS);
        let is_shared = || columns.determines(&columns.with_role(Problem), column);
        if !may_answer || columns.is_given(Status) || !holds_yes_and_no(columns, column) || !is_shared() {
            continue;
        }
        let name = columns.name(column);
        let is_open = |word: &&str| status.is_failure(word) && status.given_meaning(word, inputs).is_none();
        let Some(no) = columns.labels(column).into_iter().find(is_open) else { continue };
        let meaning = |meaning: &str| [setting("status").to(format_args!("{name}={no}={meaning}"))];
        let doubt = Doubt::new(format!("on some problems every run says {no:?} in {name:?}"))
            .reading("that is the right answer to those problems", meaning("ok"))
            .reading("those runs failed", meaning("failed"));
        return Err(columns.rows.column_error(column, doubt));
    }
    Ok(())
}

/// Once the user names one column of statuses, no other is inferred.
fn as_further_status(columns: &TableColumns<'_>, column: usize) -> Vec<Remedy> {
    columns.remedies(Status, &[columns.with_role(Status), vec![column]].concat())
}

/// Adds the readings in which a column says which runs failed, where its values allow them.
pub(super) fn offer_status(doubt: Doubt, columns: &TableColumns<'_>, column: usize) -> Doubt {
    let words = columns.labels(column);
    let with_meanings = |meanings: Vec<String>| -> Vec<Remedy> {
        // In another column of statuses, the same word may mean the opposite.
        let of_column = |meaning| setting("status").to(format_args!("{}={meaning}", columns.name(column)));
        let meanings = meanings.into_iter().map(of_column);
        as_further_status(columns, column).into_iter().chain(meanings).collect()
    };
    if holds_yes_and_no(columns, column) {
        let failing = |failure: &str| {
            with_meanings(
                words
                    .iter()
                    .map(|&word| format!("{word}={}", if word == failure { "failed" } else { "ok" }))
                    .collect(),
            )
        };
        return words.iter().fold(doubt, |doubt, word| {
            doubt.reading(format!("the runs with {word:?} failed"), failing(word))
        });
    }
    let mut others = words.clone();
    others.retain(|word| !Outcome::is_plain_failure(word));
    let has_failures = others.len() < words.len();
    if StatusColumn::new(columns, column, StatusKind::Word).holds_any_answers {
        others.clear();
    }
    if !has_failures || others.len() > MOST_WORDS {
        return doubt;
    }
    let meanings = others.iter().map(|word| format!("{word}=ok")).collect();
    doubt.reading("it only says which runs failed", with_meanings(meanings))
}
