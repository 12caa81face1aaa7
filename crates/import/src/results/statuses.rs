//! Finds the columns that say how runs ended, and what each of their words means.

use std::collections::{BTreeMap, BTreeSet};
use std::rc::Rc;

use arrow_array::StringArray;
use whichalgo_core::vocabulary::{Outcome, Words, columns as names};
use whichalgo_tables::numbers::truth;

use super::content::Content;
use crate::Inputs;
use crate::columns::{GIVEN, TableColumns, text};
use crate::reading::{ColumnRole, StatusReading};

/// The status of a failed run that has no word of its own.
pub(super) const FAILED: &str = "failed";
pub(super) const WRONG: &str = "wrong";
pub(super) const TIMEOUT: &str = "timeout";

#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum StatusKind {
    Word,
    /// True where the run succeeded.
    SuccessFlag,
    /// True where it failed, for the reason that the column names.
    FailureFlag,
    ExitCode,
    /// Empty unless it failed.
    Message,
}

#[derive(Clone)]
pub(super) struct StatusColumn {
    pub column: usize,
    pub kind: StatusKind,
    name: String,
    /// Whether success is marked by a word such as `ok`, or by no word. Unknown words are then failures.
    marks_success_plainly: bool,
    /// Whether success is marked by a solver's answer. No word, or the exit code 0, is then a failure.
    pub holds_answers: bool,
    /// Whether the answers are what was computed, such as a sum, so that only words of failure mean anything.
    pub holds_any_answers: bool,
    /// Whether failures have words of their own, so that a `false` may be an answer.
    names_failures: bool,
    /// Whether some answers are solutions that may not be the best, so that their quality matters.
    pub holds_mere_solutions: bool,
    /// The column of the right answers.
    pub expected: Option<usize>,
}

impl StatusColumn {
    pub fn new(columns: &TableColumns<'_>, column: usize, kind: StatusKind) -> Self {
        let words = columns.labels(column);
        let has = |test: &dyn Fn(&str) -> bool| words.iter().take(MOST_STATUSES).any(|word| test(word));
        let has_plain_word = has(&Outcome::is_plain_success);
        let expected =
            expected_column(columns).filter(|&expected| expected != column && kind == StatusKind::Word);
        let is_mostly_unknown = 2 * columns.filled(column) > columns.sample.len()
            && columns.share(column, |word| Outcome::of(word).is_none()) > 0.5;
        let is_checked = expected.is_some() || words.iter().any(|word| Outcome::is_plain_failure(word));
        let holds_any_answers = is_mostly_unknown
            && is_checked
            && !columns.words(column).has_any("status")
            && (words.len() > FEW_WORDS || columns.content(column) != Content::Words);
        let holds_answers = match kind {
            StatusKind::ExitCode => has(&|code| ANSWER_CODES.contains(&code)),
            _ => {
                holds_any_answers
                    || !has_plain_word
                        && has(&|word| {
                            Outcome::of(word) == Some(Outcome::Succeeded)
                                || expected.is_some() && decision(word).is_some()
                        })
            }
        };
        // Under a name that we do not know, `yes` may mean no more than that the run counts.
        let is_plain_yes = |word: &str| kind == StatusKind::Word && is_yes(word).is_some();
        Self {
            column,
            kind,
            name: columns.name(column).into(),
            marks_success_plainly: has_plain_word
                || columns.filled(column) < columns.sample.len() && !holds_answers,
            holds_answers,
            holds_any_answers,
            names_failures: has(&|word| {
                word.starts_with("false(")
                    || flag(word).is_none() && Outcome::of(word) == Some(Outcome::Failed)
            }),
            holds_mere_solutions: columns.words(column).is_in(names::SOLUTION_FLAG)
                || has(&|word| Outcome::is_any_solution(word) || is_plain_yes(word)),
            expected: expected.filter(|_| holds_answers),
        }
    }

    /// Whether a row's answer contradicts the expected one.
    pub fn is_wrong(&self, answers: &StringArray, expected: &StringArray, row: usize) -> bool {
        let Some((answer, right)) = text(answers, row).zip(text(expected, row)) else { return false };
        match (answer.parse::<f64>(), right.parse::<f64>(), decision(answer).zip(decision(right))) {
            (Ok(answer), Ok(right), _) => (answer - right).abs() > 1e-6 * right.abs(),
            (_, _, Some((answer, right))) => answer != right,
            _ => self.holds_any_answers && answer != right && Outcome::of(right).is_none(),
        }
    }

    /// Whether a cell of this column says that the run did not end well.
    pub fn is_failure(&self, cell: &str) -> bool {
        self.interpret(cell).outcome != Some(Outcome::Succeeded)
    }

    /// Whether the user says that a cell means success. `found=False`, as the summary has it, comes before `False`.
    pub fn given_meaning(&self, cell: &str, inputs: &Inputs) -> Option<bool> {
        inputs.status_of(&format!("{}={cell}", self.name)).or(inputs.status_of(cell))
    }

    /// What a cell means, which is empty where the table has a gap.
    fn interpret(&self, cell: &str) -> Meaning {
        match self.kind {
            StatusKind::Word => self.interpret_word(cell),
            _ if cell.is_empty() => Meaning::succeeded("it is empty"),
            StatusKind::SuccessFlag => {
                Meaning::of_flag(flag(cell) == Some(true), FAILED, "the column marks success")
            }
            StatusKind::FailureFlag => {
                let status = if is_timeout(&self.name) { TIMEOUT } else { FAILED };
                Meaning::of_flag(flag(cell) == Some(false), status, "the column marks failure")
            }
            StatusKind::ExitCode if ANSWER_CODES.contains(&cell) => {
                Meaning::succeeded("solvers answer with this code")
            }
            StatusKind::ExitCode if cell == "0" && !self.holds_answers => {
                Meaning::succeeded("it is the code of success")
            }
            StatusKind::ExitCode => Meaning::failed(FAILED, "it is no code of success here"),
            StatusKind::Message if Words::of(cell).is_in("none ok false") => {
                Meaning::succeeded("it is no message")
            }
            StatusKind::Message => Meaning::failed(FAILED, "the run left a message of failure"),
        }
    }

    fn interpret_word(&self, word: &str) -> Meaning {
        let known = |outcome| Meaning { outcome: Some(outcome), status: word.into(), reason: "a known word" };
        let is_no = flag(word) == Some(false) && Outcome::of(word).is_some();
        match Outcome::of(word) {
            _ if is_no && (self.expected.is_some() || self.holds_any_answers) => {
                Meaning::succeeded("it is an answer")
            }
            _ if is_no && self.holds_answers && self.names_failures => Meaning::unknown(word),
            Some(outcome) => known(outcome),
            None if word.is_empty() && self.holds_answers => {
                Meaning::failed("unknown", "other runs have an answer")
            }
            None if word.is_empty() => Meaning::succeeded("it is empty"),
            None if !word.contains(char::is_alphanumeric) => Meaning::failed(FAILED, "it is no answer"),
            None if self.holds_any_answers => Meaning::succeeded(ANY_ANSWER),
            None if self.expected.is_some() && flag(word).is_some() => Meaning::succeeded("it is an answer"),
            None if self.marks_success_plainly => Meaning::failed(word, "success is marked otherwise"),
            None => Meaning::unknown(word),
        }
    }
}

/// Satisfiable, unsatisfiable and optimal, by the conventions of the SAT and MaxSAT competitions.
const ANSWER_CODES: [&str; 3] = ["10", "20", "30"];

/// More different words than these are no set of statuses.
pub(super) const FEW_WORDS: usize = 8;
const MOST_STATUSES: usize = 1000;
const ANY_ANSWER: &str = "it is no word of failure";

pub(super) fn flag(cell: &str) -> Option<bool> {
    truth(cell).or_else(|| is_yes(cell))
}

fn decision(cell: &str) -> Option<bool> {
    Outcome::decision(cell).or_else(|| is_yes(cell))
}

/// The column of the right answers.
fn expected_column(columns: &TableColumns<'_>) -> Option<usize> {
    let candidates = [columns.with_role(ColumnRole::Status), columns.free()].concat();
    candidates.into_iter().find(|&column| columns.words(column).is_in(names::EXPECTED_ANSWER))
}

/// The columns that have the role of a status, without that of the right answers.
pub(super) fn of_rows(columns: &TableColumns<'_>) -> Vec<StatusColumn> {
    let mut all = columns.with_role(ColumnRole::Status);
    let expected = expected_column(columns).filter(|_| all.len() > 1);
    all.retain(|&column| Some(column) != expected);
    let status =
        |column| StatusColumn::new(columns, column, recognise(columns, column).unwrap_or(StatusKind::Word));
    all.into_iter().map(status).collect()
}

fn is_yes(cell: &str) -> Option<bool> {
    let words = Words::of(cell);
    words.is_in("1 1_0 yes y").then_some(true).or(words.is_in("0 0_0 no n").then_some(false))
}

pub(super) fn is_timeout(word: &str) -> bool {
    let words = Words::of(word);
    words.is_in("to t_o tl tle")
        || words.has_any("timeout timedout timed_out time_out timelimit time_limit censored")
}

/// How a column says that a run failed, if it does.
pub(super) fn recognise(columns: &TableColumns<'_>, column: usize) -> Option<StatusKind> {
    recognise_as(columns, columns.name(column), column)
}

pub(super) fn recognise_as(columns: &TableColumns<'_>, name: &str, column: usize) -> Option<StatusKind> {
    let words = Words::of(name);
    let holds_flags = || columns.labels(column).iter().all(|cell| flag(cell).is_some());
    let holds_words = || columns.content(column) == Content::Words;
    if (words.is_in(names::SUCCESS_FLAG) || words.is_in(names::SOLUTION_FLAG)) && holds_flags() {
        Some(StatusKind::SuccessFlag)
    } else if words.is_in(names::FAILURE_FLAG) && holds_flags() && !is_constant_one(columns, column) {
        Some(StatusKind::FailureFlag)
    } else if words.is_in(names::EXIT_CODE) && !holds_words() {
        Some(StatusKind::ExitCode)
    } else if words.is_in("status")
        || words.has_any("status") && holds_several_codes(columns, column)
        || words.is_in(names::ANSWER) && holds_answers(columns, column)
        || holds_words() && !words.has_any(names::NOT_A_STATUS) && holds_statuses(columns, &words, column)
    {
        Some(StatusKind::Word)
    } else {
        (words.is_in(names::FAILURE_MESSAGE) && holds_words() && has_empty_cells(columns, column))
            .then_some(StatusKind::Message)
    }
}

/// Each tool numbers its statuses in its own way, so the user must say which mean success.
fn holds_several_codes(columns: &TableColumns<'_>, column: usize) -> bool {
    columns.holds_counts(column, 999) && columns.varies(column)
}

/// Whether a column holds both yes and no, or true and false, and nothing else.
pub(super) fn holds_yes_and_no(columns: &TableColumns<'_>, column: usize) -> bool {
    matches!(columns.labels(column)[..], [first, second] if flag(first).zip(flag(second)).is_some_and(|(a, b)| a != b))
}

/// A `timeout` of 1 in every row is a second.
fn is_constant_one(columns: &TableColumns<'_>, column: usize) -> bool {
    matches!(columns.labels(column)[..], [] | ["1"])
}

fn has_empty_cells(columns: &TableColumns<'_>, column: usize) -> bool {
    columns.filled(column) < columns.sample.len()
        || columns.share(column, |cell| Words::of(cell).is_in("none")) > 0.0
}

/// Whether a column such as `result` mostly agrees with the expected answers, or has failures among words.
fn holds_answers(columns: &TableColumns<'_>, column: usize) -> bool {
    let agrees = |expected: usize| {
        let [answers, rights] = [column, expected].map(|column| columns.texts(column));
        let decides = |cell: &str| decision(cell).is_some();
        let equal = answers.iter().zip(&rights).filter(|(answer, right)| answer.is_some() && answer == right);
        columns.share(column, decides) > 0.0 && columns.share(expected, decides) > 0.5
            || 2 * equal.count() > columns.filled(column)
    };
    let holds_words = columns.content(column) == Content::Words
        || columns.share(column, |cell| truth(cell).is_some()) > 0.0;
    expected_column(columns).is_some_and(agrees)
        || holds_words && columns.labels(column).iter().any(|cell| Outcome::is_plain_failure(cell))
}

/// Whether the cells are mostly statuses. Words such as `yes` and `good` could answer any question.
fn holds_statuses(columns: &TableColumns<'_>, name: &Words, column: usize) -> bool {
    if name.is_in(names::STATUS) || name.has_any("status outcome") {
        return columns.share(column, |cell| Outcome::of(cell).is_some()) > 0.0;
    }
    let is_vague = |cell: &str| {
        Words::of(cell).is_in("yes no y n true false good bad normal other new valid time memory")
    };
    let outcome =
        |cell: &str| Outcome::of(cell).filter(|_| !is_vague(cell) && Words::of(cell).all().len() <= 4);
    let statuses = columns.share(column, |cell| outcome(cell).is_some());
    if name.is_in(names::FAILURE_MESSAGE) && has_empty_cells(columns, column) {
        return false;
    }
    if name.has_any("result answer res termination exit reason") {
        return statuses >= 0.3;
    }
    // Under any other name, it takes words for both outcomes, or failures alone among empty cells.
    let has = |wanted| columns.share(column, |cell| outcome(cell) == Some(wanted)) > 0.0;
    statuses >= 0.9 && has(Outcome::Succeeded) && has(Outcome::Failed)
        || columns.share(column, Outcome::is_plain_failure) == 1.0 && has_empty_cells(columns, column)
}

/// What a cell says about its run.
pub(super) struct Meaning {
    /// None for a word that could mean either.
    pub outcome: Option<Outcome>,
    /// The word that a failure is stored with.
    pub status: Rc<str>,
    reason: &'static str,
}

impl Meaning {
    fn succeeded(reason: &'static str) -> Self {
        Self { outcome: Some(Outcome::Succeeded), status: Rc::default(), reason }
    }

    fn of_flag(is_success: bool, status: &str, reason: &'static str) -> Self {
        if is_success { Self::succeeded(reason) } else { Self::failed(status, reason) }
    }

    fn unknown(status: &str) -> Self {
        Self { outcome: None, status: status.into(), reason: "such runs have no result" }
    }

    fn failed(status: &str, reason: &'static str) -> Self {
        Self { outcome: Some(Outcome::Failed), status: status.into(), reason }
    }
}

/// One of the different cells of a column of statuses.
pub(super) struct StatusWord {
    pub meaning: Meaning,
    shown: String,
    /// Whether it is one of a set of words, and no flag, code, message or free answer.
    is_word: bool,
    pub runs: usize,
}

impl StatusWord {
    pub fn new(cell: &str, column: &StatusColumn, inputs: &Inputs) -> Self {
        let meaning = match column.given_meaning(cell, inputs) {
            Some(true) => Meaning::succeeded(GIVEN),
            Some(false) if cell.is_empty() || Outcome::of(cell) == Some(Outcome::Succeeded) => {
                Meaning::failed(FAILED, GIVEN)
            }
            Some(false) => Meaning::failed(cell, GIVEN),
            None => column.interpret(cell),
        };
        let shown = match column.kind {
            _ if meaning.reason == ANY_ANSWER => format!("any other {}", column.name),
            // A yes means success in one column, and failure in another.
            StatusKind::Word if flag(cell).is_some() => format!("{}={cell}", column.name),
            StatusKind::Word => cell.into(),
            _ if cell.is_empty() => String::new(),
            StatusKind::Message => format!("any {}", column.name),
            _ => format!("{}={cell}", column.name),
        };
        let is_word = column.kind == StatusKind::Word && meaning.reason != ANY_ANSWER;
        Self { meaning, shown, is_word, runs: 0 }
    }

    pub fn report(&self, cell: &str, statuses: &mut StatusCounts) {
        let Meaning { outcome, reason, .. } = self.meaning;
        let succeeded = outcome == Some(Outcome::Succeeded);
        if outcome == Some(Outcome::Unfinished) || succeeded && self.shown.is_empty() {
            return;
        }
        statuses.add(&self.shown, succeeded, self.runs, reason);
        // What follows from the other words of a column might not follow in a table that lacks them.
        if outcome.is_some() && self.is_word && !cell.is_empty() {
            statuses.settings.insert(format!("{}={}", self.shown, if succeeded { "ok" } else { "failed" }));
        }
    }
}

/// The statuses of some tables, by their words and whether those mean success.
#[derive(Default)]
pub(super) struct StatusCounts {
    by_word: BTreeMap<(String, bool), StatusReading>,
    /// The settings that would give each word its meaning again.
    pub settings: BTreeSet<String>,
}

impl StatusCounts {
    pub fn add(&mut self, word: &str, succeeded: bool, runs: usize, reason: &str) {
        let new = || StatusReading { word: word.into(), succeeded, runs: 0, reason: reason.into() };
        self.by_word.entry((word.into(), succeeded)).or_insert_with(new).runs += runs;
    }

    pub fn into_readings(self) -> Vec<StatusReading> {
        self.by_word.into_values().collect()
    }
}
