//! Settings for files that cannot speak for themselves.

use std::sync::Arc;
use std::sync::atomic::{AtomicU8, Ordering};

use whichalgo_core::choice::{choice, setters};
use whichalgo_core::error::{Error, Result};
use whichalgo_core::message::setting;

choice! {
    /// The character between a number's whole part and its fraction.
    DecimalMark, "decimal mark" {
        /// As in `1,234.5`.
        Point = "point",
        /// As in `1.234,5`.
        Comma = "comma",
    }
}

/// A setting of [`ReadOptions`], which applies to some formats and not to others.
#[derive(Clone, Copy, PartialEq)]
pub enum ReadSetting {
    Encoding,
    Separator,
    Decimal,
    Sheet,
    HeaderRow,
    Missing,
    ColumnKinds,
}

impl ReadSetting {
    fn bit(self) -> u8 {
        1 << self as u8
    }
}

/// How to read a file. All but the encoding are detected unless set.
///
/// A setting that cannot apply to the file, such as a sheet for CSV, is an error.
///
/// ```
/// use whichalgo::{DecimalMark, ReadOptions};
/// let options = ReadOptions::new().encoding("windows-1252").separator(';').decimal(DecimalMark::Comma);
/// ```
#[derive(Clone, Debug, Default)]
#[non_exhaustive]
pub struct ReadOptions {
    #[doc(hidden)]
    pub encoding: Option<String>,
    #[doc(hidden)]
    pub separator: Option<char>,
    pub(crate) decimal: Option<DecimalMark>,
    pub(crate) sheet: Option<String>,
    pub(crate) header_row: Option<u64>,
    #[doc(hidden)]
    pub missing: Option<Vec<String>>,
    #[doc(hidden)]
    pub nominal: Vec<String>,
    #[doc(hidden)]
    pub numeric: Vec<String>,
    /// For shared options, the settings that have applied to some file, as bits.
    #[doc(hidden)]
    pub used: Option<Arc<AtomicU8>>,
}

impl ReadOptions {
    /// For files whose format settles all else.
    #[doc(hidden)]
    pub fn only_encoding(&self) -> Self {
        Self { encoding: self.encoding.clone(), ..Self::new() }
    }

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

    /// Lets these options serve several files, so that a setting need apply to only one of them.
    ///
    /// Once all are read, [`check_used`](Self::check_used) refuses a setting that applied to none.
    #[must_use]
    pub fn shared(mut self) -> Self {
        self.used = Some(Arc::default());
        self
    }

    /// Refuses a setting that has applied to no file that was read with these [`shared`](Self::shared) options.
    pub fn check_used(&self) -> Result<()> {
        let used = self.used.as_ref().map_or(0, |used| used.load(Ordering::Relaxed));
        self.check_only(|setting| used & setting.bit() != 0)
    }

    /// These options for a file that may not be the only one that they serve.
    #[doc(hidden)]
    pub fn for_one_of_several(&self) -> Self {
        if self.used.is_some() { self.clone() } else { self.clone().shared() }
    }

    /// Takes note of the settings that apply to a file. Unless the options are shared, others are an error.
    #[doc(hidden)]
    pub fn apply(&self, applicable: &[ReadSetting]) -> Result<()> {
        let Some(used) = &self.used else { return self.check_only(|setting| applicable.contains(&setting)) };
        used.fetch_or(applicable.iter().fold(0, |bits, setting| bits | setting.bit()), Ordering::Relaxed);
        Ok(())
    }

    fn check_only(&self, applies: impl Fn(ReadSetting) -> bool) -> Result<()> {
        use ReadSetting::*;
        let settings = [
            (Encoding, self.encoding.is_some(), "encoding", "text files"),
            (Separator, self.separator.is_some(), "separator", "CSV and TSV"),
            (Decimal, self.decimal.is_some(), "decimal", "numbers that are stored as text"),
            (Sheet, self.sheet.is_some(), "sheet", "xlsx workbooks"),
            (HeaderRow, self.header_row.is_some(), "header_row", "CSV, TSV and xlsx"),
            (Missing, self.missing.is_some(), "missing", "tables and datasets"),
            (ColumnKinds, !self.nominal.is_empty(), "nominal", "datasets"),
            (ColumnKinds, !self.numeric.is_empty(), "numeric", "datasets"),
        ];
        for (which, is_given, name, scope) in settings {
            if is_given && !applies(which) {
                let name = setting(name);
                return Err(Error::input(format!("{name} applies only to {scope}; leave it out")));
            }
        }
        Ok(())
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

    /// The columns of a dataset whose values are numbers, even where they have leading zeros.
    /// Other text in them is an error.
    #[must_use]
    pub fn numeric<S: Into<String>>(mut self, columns: impl IntoIterator<Item = S>) -> Self {
        self.numeric = columns.into_iter().map(Into::into).collect();
        self
    }
}
