//! Reads cells of scores and times as people and tools write them.

use foldhash::HashMap;
use whichalgo_core::error::Result;
use whichalgo_core::vocabulary::{Outcome, Unit, Words, duration_seconds};
use whichalgo_tables::numbers::{estimate, truth};
use whichalgo_tables::{Block, Rows, excerpt};

use super::plan::{ScoreColumn, TimeScale};
use super::statuses::TIMEOUT;
use crate::columns::{text, whole_numbers};

/// One block's cells of a column of scores.
pub(super) struct Scores {
    /// NaN where there is none.
    pub values: Vec<f64>,
    /// By row, a word such as `TO` that stands in place of a score.
    pub failures: HashMap<usize, String>,
}

/// A cell that is no plain number.
enum WrittenValue {
    Number(f64),
    Seconds(f64),
    Failure(String),
}

impl Scores {
    /// With `may_diverge`, an infinite score is none: a diverged trial logs one, where elsewhere it is a slip.
    pub fn read(score: &ScoreColumn, rows: &Rows, block: &Block, may_diverge: bool) -> Result<Self> {
        let column = score.column;
        let mut scores = Self { values: Vec::new(), failures: HashMap::default() };
        let mut in_seconds = Vec::new();
        if block.is_text(column) {
            rows.check_mark(block, column)?;
            for (row, cell) in rows.texts(block, column)?.iter().enumerate() {
                let cell = cell.unwrap_or_default();
                let read = rows
                    .number(cell, column)
                    .map(WrittenValue::Number)
                    .or_else(|| dressed(cell, score, rows));
                match read.ok_or_else(|| rows.not_a_number(block.places[row], column, cell))? {
                    WrittenValue::Number(number) => scores.values.push(number),
                    WrittenValue::Seconds(seconds) => {
                        scores.values.push(f64::NAN);
                        in_seconds.push((row, seconds));
                    }
                    WrittenValue::Failure(word) => {
                        scores.values.push(f64::NAN);
                        scores.failures.insert(row, word);
                    }
                }
            }
        } else {
            scores.values = rows.numbers(block, column)?;
        }
        scores.check_finite(score, rows, block, may_diverge)?;
        if let Some(scale) = score.time.filter(|_| !block.is_temporal(column)) {
            scores.convert_to_seconds(scale, rows, block)?;
        }
        in_seconds.into_iter().for_each(|(row, seconds)| scores.values[row] = seconds);
        Ok(scores)
    }

    fn check_finite(
        &mut self,
        score: &ScoreColumn,
        rows: &Rows,
        block: &Block,
        may_diverge: bool,
    ) -> Result<()> {
        for (row, value) in self.values.iter_mut().enumerate().filter(|(_, value)| value.is_infinite()) {
            if score.time.is_some() && *value > 0.0 {
                self.failures.insert(row, TIMEOUT.into());
            } else if !may_diverge {
                let message = "the value is infinite; give a finite number, or leave it empty";
                return Err(rows.cell_error(block, row, score.column, message));
            }
            *value = f64::NAN;
        }
        Ok(())
    }

    fn convert_to_seconds(&mut self, scale: TimeScale, rows: &Rows, block: &Block) -> Result<()> {
        let Some(column) = scale.unit_column else {
            if !matches!(scale.unit, Unit::Seconds | Unit::AsWritten) {
                self.values.iter_mut().for_each(|time| *time = scale.unit.to_seconds(*time));
            }
            return Ok(());
        };
        let units = rows.texts(block, column)?;
        for (row, time) in self.values.iter_mut().enumerate().filter(|(_, time)| !time.is_nan()) {
            let word = text(&units, row).unwrap_or_default();
            match Unit::of_time(word) {
                Some(unit) => *time = unit.to_seconds(*time),
                None if scale.is_optional => {}
                None => {
                    let message =
                        format!("{} is no unit of time; write one such as ms, s or min", excerpt(word));
                    return Err(rows.cell_error(block, row, column, message));
                }
            }
        }
        Ok(())
    }
}

/// `0.91 ± 0.02`, `true`, `TO`, and for times also `450 ms` and `>600`.
fn dressed(cell: &str, score: &ScoreColumn, rows: &Rows) -> Option<WrittenValue> {
    let number = |text: &str| rows.number(text, score.column).filter(|number| !number.is_nan());
    let bare = estimate(cell);
    if let Some(number) = number(bare).or(truth(cell).map(f64::from)) {
        return Some(WrittenValue::Number(number));
    }
    if score.time.is_some() {
        if cell.starts_with(['>', '≥']) {
            return Some(WrittenValue::Failure(TIMEOUT.into()));
        }
        // A time below the clock's resolution is about that resolution.
        let bound = bare.trim_start_matches(['<', '≤', ' ']);
        if let Some(time) = duration_seconds(bound, number)
            .map(WrittenValue::Seconds)
            .or(number(bound).map(WrittenValue::Number))
        {
            return Some(time);
        }
    }
    (Outcome::of(cell) == Some(Outcome::Failed)).then(|| WrittenValue::Failure(cell.into()))
}

/// A column of folds or repetitions, as numbers or as `Fold03.Rep2`.
pub(super) fn block_numbers(rows: &Rows, block: &Block, column: usize) -> Result<Vec<Option<u32>>> {
    let numbers =
        rows.numbers_or(block, column, |label| numbers_in(label).first().copied().map(f64::from))?;
    whole_numbers(rows, block, column, numbers)
}

/// The repetitions that a column of folds names, as caret's `Fold03.Rep2` does.
pub(super) fn repetitions_in_folds(
    rows: &Rows,
    block: &Block,
    column: usize,
) -> Result<Option<Vec<Option<u32>>>> {
    if !block.is_text(column) {
        return Ok(None);
    }
    let labels = rows.texts(block, column)?;
    let repetition = |label: &str| {
        label.starts_with(char::is_alphabetic).then(|| numbers_in(label).get(1).copied()).flatten()
    };
    Ok(Some(labels.iter().map(|label| repetition(label?)).collect()))
}

fn numbers_in(label: &str) -> Vec<u32> {
    let is_label = Words::of(label).all().first().is_some_and(|word| word.starts_with(char::is_alphabetic));
    let digits = label.split(|letter: char| !letter.is_ascii_digit()).filter(|_| is_label);
    digits.filter_map(|digits| digits.parse().ok()).collect()
}

/// Each row's list of one value per fold, as in `[0.9, 0.8]`. It is empty where the row has none.
pub(super) fn fold_lists(rows: &Rows, block: &Block, column: usize) -> Result<Vec<Vec<f64>>> {
    let lists = rows.texts(block, column)?;
    let number = |item: &str| item.parse().ok().or(rows.missing.among_numbers(item).then_some(f64::NAN));
    let read = |row: usize| {
        let list = text(&lists, row).filter(|list| !rows.missing.among_numbers(list)).unwrap_or_default();
        let items = list.split(['[', ']', ',', ' ', '\n']).filter(|item| !item.is_empty());
        items.map(number).collect::<Option<Vec<f64>>>().ok_or_else(|| {
            let message = format!("{} is not a list of numbers; write it as [0.9, 0.8]", excerpt(list));
            rows.cell_error(block, row, column, message)
        })
    };
    (0..block.len()).map(read).collect()
}
