//! Settings for files that cannot speak for themselves.

use crate::choice::{choice, setters};

choice! {
    /// The character between a number's whole part and its fraction.
    DecimalMark, "decimal mark" {
        /// As in `1,234.5`.
        Point = "point",
        /// As in `1.234,5`.
        Comma = "comma",
    }
}

/// How to read a file. All but the encoding are detected unless set.
///
/// ```
/// use whichalgo::{DecimalMark, ReadOptions};
/// let options = ReadOptions::new().encoding("windows-1252").separator(';').decimal(DecimalMark::Comma);
/// ```
#[derive(Clone, Debug, Default)]
#[non_exhaustive]
pub struct ReadOptions {
    pub(crate) encoding: Option<String>,
    pub(crate) separator: Option<char>,
    pub(crate) decimal: Option<DecimalMark>,
    pub(crate) sheet: Option<String>,
    pub(crate) header_row: Option<u64>,
    pub(crate) missing: Option<Vec<String>>,
    pub(crate) nominal: Vec<String>,
    pub(crate) numeric: Vec<String>,
}

impl ReadOptions {
    /// UTF-8, with everything else detected.
    pub fn new() -> Self {
        Self::default()
    }

    setters! {
        /// The encoding of text without a byte-order mark, such as `windows-1252` or `shift_jis`.
        encoding: &str => |label| Some(label.into());
        /// The ASCII character between the cells of a row.
        separator: char => |separator| Some(separator);
        /// The decimal mark of numbers that are stored as text.
        decimal: DecimalMark => |mark| Some(mark);
        /// The name of a workbook's sheet.
        sheet: &str => |name| Some(name.into());
        /// The line or row that names the columns, counted from 1; 0 if none does.
        header_row: u64 => |row| Some(row);
    }

    /// The words that stand for a missing value, in place of the usual ones. An empty cell always does.
    #[must_use]
    pub fn missing<S: Into<String>>(mut self, words: impl IntoIterator<Item = S>) -> Self {
        self.missing = Some(words.into_iter().map(Into::into).collect());
        self
    }

    /// The columns of a dataset whose values are names, even where they look like numbers.
    #[must_use]
    pub fn nominal<S: Into<String>>(mut self, columns: impl IntoIterator<Item = S>) -> Self {
        self.nominal = columns.into_iter().map(Into::into).collect();
        self
    }

    /// The columns of a dataset whose values are numbers, even where they have leading zeros; other text in them is an error.
    #[must_use]
    pub fn numeric<S: Into<String>>(mut self, columns: impl IntoIterator<Item = S>) -> Self {
        self.numeric = columns.into_iter().map(Into::into).collect();
        self
    }
}
