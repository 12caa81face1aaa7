//! Reads cells of scores and times as people and tools write them.

use foldhash::HashMap;
use whichalgo_core::error::Result;
use whichalgo_core::message::setting;
use whichalgo_core::vocabulary::{Dimension, Outcome, Unit, Words, WrittenUnit, quantity};
use whichalgo_tables::numbers::{estimate, truth};
use whichalgo_tables::{Block, Rows, excerpt};

use super::plan::ScoreColumn;
use super::statuses::TIMEOUT;
use crate::columns::{text, whole_numbers};
use crate::doubt::Doubt;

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
    InBaseUnit(f64),
    Failure(String),
}

impl Scores {
    /// With `may_diverge`, an infinite score is none: a diverged trial logs one, where elsewhere it is a slip.
    pub fn read(score: &ScoreColumn, rows: &Rows, block: &Block, may_diverge: bool) -> Result<Self> {
        let column = score.column;
        let mut scores = Self { values: Vec::new(), failures: HashMap::default() };
        let mut converted = Vec::new();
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
                    WrittenValue::InBaseUnit(value) => {
                        scores.values.push(f64::NAN);
                        converted.push((row, value));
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
        let unit = score.time.map(|scale| scale.unit).filter(|_| !block.is_temporal(column));
        if let Some(unit) = unit.filter(|unit| !matches!(unit, Unit::Seconds | Unit::AsWritten)) {
            scores.values.iter_mut().for_each(|time| *time = unit.to_seconds(*time));
        }
        converted.into_iter().for_each(|(row, value)| scores.values[row] = value);
        Ok(scores)
    }

    /// A negative time is mostly a code for a run that was skipped.
    pub fn check_not_negative(&self, column: usize, rows: &Rows, block: &Block) -> Result<()> {
        let Some(row) = self.values.iter().position(|&seconds| seconds < 0.0) else { return Ok(()) };
        let cells = rows.texts(block, column)?;
        // The heading's unit may have been added to it.
        let cell = cells.value(row).split(' ').next().unwrap_or_default();
        let doubt = Doubt::new(format!("the runtime is {cell}, but must be 0 or more"))
            .reading("that number stands for no result", [setting("missing").to(cell)]);
        Err(rows.cell_error(block, row, column, doubt))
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
}

/// The value of a cell that states its unit, as `950 MiB/s` and `1.2 ± 0.1 ms` do, in the base unit.
pub(super) fn with_unit(cell: &str, column: usize, rows: &Rows) -> Option<(f64, Dimension)> {
    let number = |text: &str| rows.number(text, column).filter(|number| !number.is_nan());
    let bare = estimate(cell);
    quantity(bare, number).or_else(|| {
        let unit = WrittenUnit::parse(cell.rsplit_once(' ')?.1)?;
        Some((unit.to_base(number(bare)?), unit.dimension))
    })
}

/// `0.91 ± 0.02`, `true`, `TO`, `450 ms`, and for times also `>600`.
fn dressed(cell: &str, score: &ScoreColumn, rows: &Rows) -> Option<WrittenValue> {
    if score.time.is_some() && cell.starts_with(['>', '≥']) {
        return Some(WrittenValue::Failure(TIMEOUT.into()));
    }
    // A time below the clock's resolution is about that resolution.
    let bound = if score.time.is_some() { cell.trim_start_matches(['<', '≤', ' ']) } else { cell };
    let fits = |(_, dimension): &(f64, Dimension)| {
        score.time.is_some() == (*dimension == Dimension::Time) || score.is_of_any_metric
    };
    if let Some(quantity) = with_unit(bound, score.column, rows) {
        return fits(&quantity).then_some(WrittenValue::InBaseUnit(quantity.0));
    }
    let number = rows.number(estimate(bound), score.column).or(truth(cell).map(f64::from));
    let failure = || (Outcome::of(cell) == Some(Outcome::Failed)).then(|| WrittenValue::Failure(cell.into()));
    number.map(WrittenValue::Number).or_else(failure)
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
