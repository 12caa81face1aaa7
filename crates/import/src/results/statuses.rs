//! Finds the columns that say how runs ended, and what each of their words means.

use std::collections::BTreeMap;

use whichalgo_core::vocabulary::{Outcome, Words, columns as names};
use whichalgo_tables::numbers::truth;

use super::content::{Content, share_of};
use crate::Inputs;
use crate::columns::{GIVEN, TableColumns};
use crate::reading::StatusReading;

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
    /// Whether some answers are solutions that may not be the best, so that their quality matters.
    pub holds_mere_solutions: bool,
    /// The column of the right answers.
    pub expected: Option<usize>,
}

impl StatusColumn {
    pub fn new(columns: &TableColumns<'_>, column: usize, kind: StatusKind) -> Self {
        let mut words = columns.known_cells(column);
        let has_empty_cells = words.len() < columns.sample.len();
        words.sort_unstable();
        words.dedup();
        let has_plain_word = words.iter().any(|word| Outcome::is_plain_success(word));
        let holds_answers = match kind {
            StatusKind::ExitCode => words.iter().any(|code| ANSWER_CODES.contains(&code.as_str())),
            _ => !has_plain_word && words.iter().any(|word| Outcome::of(word) == Some(Outcome::Succeeded)),
        };
        let marks_success_plainly = has_plain_word || has_empty_cells && !holds_answers;
        // Under a name that we do not know, `yes` may mean no more than that the run counts.
        let is_plain_yes = |word: &String| kind == StatusKind::Word && is_yes(word).is_some();
        let holds_mere_solutions = columns.words(column).is_in(names::SOLUTION_FLAG)
            || words.iter().any(|word| Outcome::is_any_solution(word) || is_plain_yes(word));
        Self {
            column,
            kind,
            name: columns.name(column).into(),
            marks_success_plainly,
            holds_answers,
            holds_mere_solutions,
            expected: columns.listed(names::EXPECTED_ANSWER).first().copied().filter(|_| holds_answers),
        }
    }

    /// Whether a cell of this column says that the run did not end well.
    pub fn is_failure(&self, cell: &str) -> bool {
        self.interpret(cell).outcome != Some(Outcome::Succeeded)
    }

    /// What a cell means, which is empty where the table has a gap.
    fn interpret(&self, cell: &str) -> Meaning {
        let flag = || truth(cell).or_else(|| is_yes(cell));
        match self.kind {
            StatusKind::Word => self.interpret_word(cell),
            _ if cell.is_empty() => Meaning::succeeded("it is empty"),
            StatusKind::SuccessFlag if flag() == Some(true) => Meaning::succeeded("the column marks success"),
            StatusKind::SuccessFlag => Meaning::failed(FAILED, "the column marks success"),
            StatusKind::FailureFlag if flag() == Some(false) => {
                Meaning::succeeded("the column marks failure")
            }
            StatusKind::FailureFlag if is_timeout(&self.name) => {
                Meaning::failed(TIMEOUT, "the column marks failure")
            }
            StatusKind::FailureFlag => Meaning::failed(FAILED, "the column marks failure"),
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
        match Outcome::of(word) {
            Some(outcome) => known(outcome),
            None if word.is_empty() && self.holds_answers => {
                Meaning::failed("unknown", "other runs have an answer")
            }
            None if word.is_empty() => Meaning::succeeded("it is empty"),
            None if !word.contains(char::is_alphanumeric) => Meaning::failed(FAILED, "it is no answer"),
            None if self.marks_success_plainly => Meaning::failed(word, "success is marked otherwise"),
            None => Meaning { outcome: None, status: word.into(), reason: "such runs have no result" },
        }
    }
}

/// Satisfiable, unsatisfiable and optimal, by the conventions of the SAT and MaxSAT competitions.
const ANSWER_CODES: [&str; 3] = ["10", "20", "30"];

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
    let holds_flags = || {
        let cells = columns.known_cells(column);
        cells.iter().all(|cell| truth(cell).or_else(|| is_yes(cell)).is_some())
    };
    let holds_words = || columns.content(column) == Content::Words;
    if (words.is_in(names::SUCCESS_FLAG) || words.is_in(names::SOLUTION_FLAG)) && holds_flags() {
        Some(StatusKind::SuccessFlag)
    } else if words.is_in(names::FAILURE_FLAG) && holds_flags() && !is_constant_one(columns, column) {
        Some(StatusKind::FailureFlag)
    } else if words.is_in(names::EXIT_CODE) && !holds_words() {
        Some(StatusKind::ExitCode)
    } else if words.is_in("status")
        || words.has_any("status") && holds_several_codes(columns, column)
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
    columns.holds_counts(column, 999) && columns.distinct(&[column]) > 1
}

/// Whether a column holds both yes and no, or true and false, and nothing else.
pub(super) fn holds_yes_and_no(columns: &TableColumns<'_>, column: usize) -> bool {
    let answer = |cell: &String| truth(cell).or_else(|| is_yes(cell));
    let answers: Vec<Option<bool>> = columns.known_cells(column).iter().map(answer).collect();
    answers.contains(&Some(true)) && answers.contains(&Some(false)) && !answers.contains(&None)
}

/// A `timeout` of 1 in every row is a second.
fn is_constant_one(columns: &TableColumns<'_>, column: usize) -> bool {
    columns.known_cells(column).iter().all(|cell| cell == "1")
}

fn has_empty_cells(columns: &TableColumns<'_>, column: usize) -> bool {
    let messages = columns.known_cells(column).into_iter().filter(|cell| !Words::of(cell).is_in("none"));
    messages.count() < columns.sample.len()
}

/// Whether the cells are mostly statuses. Words such as `yes` and `good` could answer any question.
fn holds_statuses(columns: &TableColumns<'_>, name: &Words, column: usize) -> bool {
    let mut cells = columns.known_cells(column);
    cells.truncate(1000);
    if name.is_in(names::STATUS) || name.has_any("status outcome") {
        return share_of(&cells, |cell| Outcome::of(cell).is_some()) > 0.0;
    }
    let is_vague = |cell: &str| {
        Words::of(cell).is_in("yes no y n true false good bad normal other new valid time memory")
    };
    let is_status =
        |cell: &str| !is_vague(cell) && Words::of(cell).all().len() <= 4 && Outcome::of(cell).is_some();
    if name.is_in(names::FAILURE_MESSAGE) && has_empty_cells(columns, column) {
        return false;
    }
    if name.has_any("result answer res termination exit reason") {
        return share_of(&cells, is_status) >= 0.3;
    }
    // Under any other name, it takes words for both outcomes, or timeouts alone.
    let has = |outcome| cells.iter().any(|cell| is_status(cell) && Outcome::of(cell) == Some(outcome));
    share_of(&cells, is_status) >= 0.9 && has(Outcome::Succeeded) && has(Outcome::Failed)
        || share_of(&cells, Outcome::is_plain_failure) == 1.0 && has_empty_cells(columns, column)
}

/// What a cell says about its run.
pub(super) struct Meaning {
    /// None for a word that could mean either.
    pub outcome: Option<Outcome>,
    /// The word that a failure is stored with.
    pub status: String,
    reason: &'static str,
}

impl Meaning {
    fn succeeded(reason: &'static str) -> Self {
        Self { outcome: Some(Outcome::Succeeded), status: String::new(), reason }
    }

    fn failed(status: &str, reason: &'static str) -> Self {
        Self { outcome: Some(Outcome::Failed), status: status.into(), reason }
    }
}

/// The different cells of a column of statuses, each interpreted once.
#[derive(Default)]
pub(super) struct StatusWords {
    positions: foldhash::HashMap<String, usize>,
    pub meanings: Vec<Meaning>,
    /// By meaning, the word to show, and how often it came.
    shown: Vec<String>,
    counts: Vec<usize>,
}

impl StatusWords {
    /// The position of the cell's meaning.
    pub fn look_up(&mut self, cell: &str, column: &StatusColumn, inputs: &Inputs) -> usize {
        let position = self.positions.get(cell).copied().unwrap_or_else(|| self.add(cell, column, inputs));
        self.counts[position] += 1;
        position
    }

    fn add(&mut self, cell: &str, column: &StatusColumn, inputs: &Inputs) -> usize {
        let meaning = match inputs.status_of(cell) {
            Some(true) => Meaning::succeeded(GIVEN),
            Some(false) => Meaning::failed(
                if Outcome::of(cell) == Some(Outcome::Succeeded) { FAILED } else { cell },
                GIVEN,
            ),
            None => column.interpret(cell),
        };
        self.shown.push(match column.kind {
            StatusKind::Word => cell.into(),
            _ if cell.is_empty() => String::new(),
            StatusKind::Message => format!("any {}", column.name),
            _ => format!("{}={cell}", column.name),
        });
        self.positions.insert(cell.into(), self.meanings.len());
        self.meanings.push(meaning);
        self.counts.push(0);
        self.meanings.len() - 1
    }

    pub fn report(&self, statuses: &mut StatusCounts) {
        for ((meaning, word), &runs) in self.meanings.iter().zip(&self.shown).zip(&self.counts) {
            let succeeded = meaning.outcome == Some(Outcome::Succeeded);
            if !(succeeded && word.is_empty()) && meaning.outcome != Some(Outcome::Unfinished) {
                statuses.add(word, succeeded, runs, meaning.reason);
            }
        }
    }
}

/// The statuses of a table, by their words.
#[derive(Default)]
pub(super) struct StatusCounts(BTreeMap<String, StatusReading>);

impl StatusCounts {
    pub fn add(&mut self, word: &str, succeeded: bool, runs: usize, reason: &str) {
        let new = || StatusReading { word: word.into(), succeeded, runs: 0, reason: reason.into() };
        self.0.entry(word.into()).or_insert_with(new).runs += runs;
    }

    pub fn into_readings(self) -> Vec<StatusReading> {
        self.0.into_values().collect()
    }
}
