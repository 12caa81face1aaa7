//! The cells of a block of rows, as names or as numbers.

use std::sync::Arc;

use arrow_array::builder::StringBuilder;
use arrow_array::cast::AsArray;
use arrow_array::types::{Float64Type, Int64Type};
use arrow_array::{Array, ArrayRef, StringArray};
use arrow_schema::{ArrowError, DataType};
use whichalgo_core::error::{Error, Result};
use whichalgo_core::message::{Field, Message, message, setting};

use super::options::DecimalMark;
use super::place::Place;
use super::rows::{Chunk, Rows, block_is_full};
use super::{arrow_types, limits, numbers};
use crate::table::per_second;

#[derive(Clone)]
pub struct Block {
    pub(super) columns: Vec<ArrayRef>,
    /// The line or row number of each row.
    pub places: Vec<u64>,
    /// Per column, whether it holds a number that nothing settles the decimal mark of.
    pub(super) doubtful: Vec<bool>,
}

impl Block {
    pub fn len(&self) -> usize {
        self.places.len()
    }

    pub fn is_empty(&self) -> bool {
        self.len() == 0
    }

    pub fn is_temporal(&self, column: usize) -> bool {
        self.columns[column].data_type().is_temporal()
    }

    /// Whether the cells are stored as lengths of time, and not as dates.
    pub fn is_duration(&self, column: usize) -> bool {
        let stored = self.columns[column].data_type();
        matches!(stored, DataType::Duration(_) | DataType::Time32(_) | DataType::Time64(_))
    }

    /// Whether the cells are stored as text, whatever they mean.
    pub fn is_text(&self, column: usize) -> bool {
        let stored = self.columns[column].data_type();
        !(stored.is_numeric() || stored.is_temporal() || matches!(stored, DataType::Boolean | DataType::Null))
    }
}

impl Rows {
    /// A column as text; an empty cell is null.
    pub fn texts(&self, block: &Block, column: usize) -> Result<StringArray> {
        let cells = &block.columns[column];
        if cells.data_type().is_floating() {
            // pandas turns whole numbers with missing values into floats, and `7.0` is then the name `7`.
            let numbers = self.numbers(block, column)?.into_iter();
            return Ok(numbers.map(|number| (!number.is_nan()).then(|| number.to_string())).collect());
        }
        let texts = arrow_types::as_text(cells).map_err(|error| self.unreadable(column, &error))?;
        for (row, length) in texts.offsets().lengths().enumerate() {
            limits::check_cell(length).map_err(|error| self.locate(block.places[row], column, error))?;
        }
        Ok(texts)
    }

    /// A column as numbers, NaN where they are missing. Times and durations are in seconds.
    pub fn numbers(&self, block: &Block, column: usize) -> Result<Vec<f64>> {
        self.numbers_or(block, column, |cell| numbers::truth(cell).map(f64::from))
    }

    /// As `numbers`, with `other` to read the cells that are no numbers.
    pub fn numbers_or(
        &self,
        block: &Block,
        column: usize,
        other: impl Fn(&str) -> Option<f64>,
    ) -> Result<Vec<f64>> {
        if !block.is_text(column) {
            let mut numbers = self.stored_numbers(&block.columns[column], column)?;
            self.missing.blank_out(&mut numbers);
            return Ok(numbers);
        }
        self.check_mark(block, column)?;
        let texts = self.texts(block, column)?;
        let mut values = Vec::with_capacity(texts.len());
        for (row, cell) in texts.iter().enumerate() {
            let cell = cell.unwrap_or_default();
            let value = self.number(cell, column).or_else(|| other(cell));
            values.push(value.ok_or_else(|| self.not_a_number(block.places[row], column, cell))?);
        }
        Ok(values)
    }

    /// One cell of a column: NaN if it is missing, and none if it is other text.
    #[inline]
    pub fn number(&self, cell: &str, column: usize) -> Option<f64> {
        if self.missing.is_given() && self.missing.among_numbers(cell) {
            return Some(f64::NAN);
        }
        numbers::parse(cell, self.marks[column].unwrap_or(DecimalMark::Point))
            .or_else(|| self.missing.among_numbers(cell.trim()).then_some(f64::NAN))
    }

    /// Refuses a column whose numbers read one way with a decimal point and another with a comma.
    pub fn check_mark(&self, block: &Block, column: usize) -> Result<()> {
        if !block.doubtful[column] {
            return Ok(());
        }
        for (row, cell) in self.texts(block, column)?.iter().enumerate() {
            let cell = cell.unwrap_or_default();
            if let [Some(point), Some(comma)] = [DecimalMark::Point, DecimalMark::Comma]
                .map(|mark| numbers::parse(numbers::estimate(cell), mark))
                && (point - comma).abs() > 0.0
            {
                let message = message![
                    "{cell:?} is ambiguous: it is {point} with ",
                    setting("decimal").to("point"),
                    " and {comma} with ",
                    setting("decimal").to("comma"),
                    "; give one of the two"
                ];
                return Err(self.cell_error(block, row, column, message));
            }
        }
        Ok(())
    }

    pub fn not_a_number(&self, place: u64, column: usize, cell: &str) -> Error {
        let remedy = if numbers::is_number(cell) {
            let decimal = setting("decimal");
            message![
                "its decimal mark is not that of the other numbers; mend it, or say which is meant \
             with ",
                decimal
            ]
        } else {
            message!["mend it, leave it empty, or name it with ", setting("missing")]
        };
        let error = Error::input(message![excerpt(cell), " is not a number; ", remedy]);
        self.locate(place, column, error.about(Field::Value, cell))
    }

    fn stored_numbers(&self, cells: &ArrayRef, column: usize) -> Result<Vec<f64>> {
        let ticks = match cells.data_type() {
            DataType::Date32 => 1.0 / 86_400.0,
            DataType::Date64 => 1e3,
            DataType::Timestamp(unit, _) | DataType::Duration(unit) => per_second(unit),
            DataType::Time32(unit) | DataType::Time64(unit) => per_second(unit),
            _ => {
                let numbers = self.cast(cells, column, &DataType::Float64)?;
                let numbers = numbers.as_primitive::<Float64Type>();
                return Ok(match numbers.null_count() {
                    0 => numbers.values().to_vec(),
                    _ => numbers.iter().map(|cell| cell.unwrap_or(f64::NAN)).collect(),
                });
            }
        };
        let counts = self.cast(cells, column, &DataType::Int64)?;
        let counts = counts.as_primitive::<Int64Type>().iter();
        Ok(counts.map(|count| count.map_or(f64::NAN, |count| count as f64 / ticks)).collect())
    }

    pub(super) fn cast(&self, cells: &ArrayRef, column: usize, to: &DataType) -> Result<ArrayRef> {
        arrow_types::cast(cells, to).map_err(|error| self.unreadable(column, &error))
    }

    fn unreadable(&self, column: usize, cause: &ArrowError) -> Error {
        let name = &self.header[column];
        let message =
            format!("column {name:?} holds neither numbers nor text ({cause}); convert or remove it");
        self.column_error(column, message)
    }

    /// An error about a whole column, which the message names itself.
    pub fn column_error(&self, column: usize, message: impl Into<Message>) -> Error {
        self.error(message).about(Field::Column, &self.header[column])
    }

    pub fn cell_error(&self, block: &Block, row: usize, column: usize, message: impl Into<Message>) -> Error {
        self.locate(block.places[row], column, Error::input(message))
    }

    fn locate(&self, place: u64, column: usize, error: Error) -> Error {
        self.place(place).locate_cell(&self.header[column], error)
    }

    pub fn place(&self, number: u64) -> Place<'_> {
        Place { file: &self.name, unit: self.unit, number }
    }
}

/// The beginning of a cell, quoted for a message.
pub fn excerpt(cell: &str) -> String {
    match cell.char_indices().nth(60) {
        Some((end, _)) => format!("{:?}...", &cell[..end]),
        None => format!("{cell:?}"),
    }
}

/// Builds a block's columns from rows of text.
pub(super) struct TextColumns {
    builders: Vec<StringBuilder>,
    places: Vec<u64>,
    bytes: usize,
}

impl TextColumns {
    pub fn new(columns: usize) -> Self {
        let builders = (0..columns).map(|_| StringBuilder::with_capacity(0, 0)).collect();
        Self { builders, places: Vec::new(), bytes: 0 }
    }

    #[inline]
    pub fn push(&mut self, column: usize, cell: Option<&str>) {
        self.bytes += cell.map_or(0, str::len);
        self.builders[column].append_option(cell);
    }

    pub fn end_row(&mut self, place: u64) {
        self.places.push(place);
    }

    pub fn is_full(&self) -> bool {
        block_is_full(self.places.len(), self.builders.len(), self.bytes)
    }

    pub fn finish(mut self) -> Option<Chunk> {
        let columns = self.builders.iter_mut().map(|builder| Arc::new(builder.finish()) as ArrayRef);
        (!self.places.is_empty()).then_some(Chunk { columns: columns.collect(), places: self.places })
    }
}
