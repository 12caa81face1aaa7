//! A fitted column of numbers, durations or dates.

use serde::{Deserialize, Serialize};
use whichalgo_core::error::{Error, Result};
use whichalgo_tables::numbers::{self, MissingWords};
use whichalgo_tables::{Rows, excerpt};

use super::changed;
use super::stored::{Storage, StoredColumn};
use crate::dataset::column::{Cells, Column, Nominal};
use crate::dataset::notation::{self, Amounts, Conversion, Dates, Durations, Notation, Purpose};
use crate::dataset::values::Values;

#[derive(Clone, Debug, Serialize, Deserialize)]
pub(super) struct Quantity {
    notation: Notation,
    /// The texts that stood for missing values, sorted.
    strays: Vec<String>,
}

impl Quantity {
    /// None for a column of names. Text that spells numbers is converted.
    pub fn fit(stored: &mut StoredColumn, rows: &Rows) -> Option<Self> {
        if stored.column.nominal().is_some() {
            let Conversion { notation, strays, .. } =
                notation::convert_text_column(&mut stored.column, rows, Purpose::Attribute)?;
            return Some(Self { notation, strays });
        }
        let notation = match stored.storage {
            Storage::Durations => Notation::Durations(Durations::stored()),
            Storage::Dates { is_zoned } => Notation::Dates(Dates::stored(is_zoned)),
            Storage::Numbers | Storage::Text => Notation::Amounts(Amounts::default()),
        };
        Some(Self { notation, strays: Vec::new() })
    }

    pub fn is_date(&self) -> bool {
        matches!(self.notation, Notation::Dates(_))
    }

    /// Each row's number in the fitted unit; dates and durations are in seconds.
    pub fn read(&self, StoredColumn { column, storage }: StoredColumn) -> Result<Vec<f64>> {
        // A column of missing values alone gets whatever type its library falls back on.
        if storage != Storage::Text && !self.takes(storage) && column.distinct_up_to_two() > 0 {
            return Err(self.refusal(&column, storage));
        }
        match column.cells {
            Cells::Nominal(ref texts) => self.read_texts(&column, texts),
            Cells::Numeric(Values::Dense(numbers)) => Ok(numbers),
            Cells::Numeric(Values::Sparse(numbers)) => Ok(numbers.to_dense()),
        }
    }

    fn takes(&self, storage: Storage) -> bool {
        match (&self.notation, storage) {
            (Notation::Durations(durations), Storage::Durations) => durations.takes_stored(),
            (Notation::Dates(dates), Storage::Dates { is_zoned }) => dates.takes(is_zoned),
            (notation, Storage::Numbers) => notation.takes_plain_numbers(),
            _ => false,
        }
    }

    fn read_texts(&self, column: &Column, texts: &Nominal) -> Result<Vec<f64>> {
        let numbers: Vec<Option<f64>> = texts.names.iter().map(|text| self.read_text(text)).collect();
        let mut unread_rows = 0;
        for ((text, rows), number) in texts.names.iter().zip(texts.counts()).zip(&numbers) {
            if number.is_some() {
                continue;
            }
            unread_rows += rows;
            if !self.can_be_stray(text) || 2 * unread_rows > texts.codes.len() {
                return Err(self.refusal(column, format!("text such as {}", excerpt(text))));
            }
        }
        let by_value: Vec<f64> = numbers.into_iter().map(|number| number.unwrap_or(f64::NAN)).collect();
        Ok(texts.to_numbers(&by_value))
    }

    fn read_text(&self, text: &str) -> Option<f64> {
        let is_missing = MissingWords::default().among_numbers(text.trim())
            || text.parse().is_ok_and(f64::is_infinite)
            || self.strays.binary_search_by(|stray| stray.as_str().cmp(text)).is_ok();
        if is_missing { Some(f64::NAN) } else { self.notation.read(text) }
    }

    /// New words are missing values where the training rows had words, and new slips where they had slips.
    fn can_be_stray(&self, text: &str) -> bool {
        let has_digit = |text: &str| text.bytes().any(|byte| byte.is_ascii_digit());
        !numbers::is_number(text) && self.strays.iter().any(|stray| has_digit(stray) == has_digit(text))
    }

    fn refusal(&self, column: &Column, holds: impl std::fmt::Display) -> Error {
        let (held, remedy) = match &self.notation {
            Notation::Durations(_) => ("durations or times of day", "write them as they were in training"),
            Notation::Dates(dates) if dates.takes(false) => {
                ("dates without a time zone", "pass such dates, or text such as 2021-03-25")
            }
            Notation::Dates(_) => ("times with a time zone", "pass times that have their zone"),
            Notation::Amounts(_) | Notation::Units(_) => {
                ("numbers in another form or unit", "write them as they were in training")
            }
        };
        changed(column, held, holds, remedy)
    }
}
