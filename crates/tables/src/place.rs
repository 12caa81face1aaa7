//! Where in a file something stands.

use std::fmt;

use whichalgo_core::error::Error;
use whichalgo_core::message::Field;

/// A line of a text file, or a row of any other table.
#[derive(Clone, Copy)]
pub struct Place<'a> {
    pub file: &'a str,
    /// `line` or `row`.
    pub unit: &'static str,
    pub number: u64,
}

impl Place<'_> {
    /// Puts the place in front of an error, and keeps it as fields.
    pub fn locate(self, error: Error) -> Error {
        self.with_fields(error.at(self))
    }

    /// As `locate`, for one cell.
    pub fn locate_cell(self, column: &str, error: Error) -> Error {
        self.with_fields(error.at(format_args!("{self}, column {column:?}"))).about(Field::Column, column)
    }

    fn with_fields(self, error: Error) -> Error {
        error.about(Field::File, self.file).about(Field::Line, self.number)
    }
}

/// As in `runs.csv, line 7`.
impl fmt::Display for Place<'_> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{}, {} {}", self.file, self.unit, self.number)
    }
}
