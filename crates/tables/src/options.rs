//! Settings for files that cannot speak for themselves.

use std::sync::Arc;
use std::sync::atomic::{AtomicU8, Ordering};

use whichalgo_core::choice::choice;
use whichalgo_core::error::{Error, Result};
use whichalgo_core::message::{message, setting};
use whichalgo_core::settings::settings;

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

settings! {
    impl ReadOptions, "Reading files" {
        /// The encoding of text without a byte-order mark, such as `windows-1252`. The default is UTF-8.
        "encoding": text<String> "NAME"
        fn encoding(self, label: &str) { self.encoding = Some(label.into()) }

        /// The ASCII character between cells, or `tab`. It is detected by default.
        "separator": one<char> "CHARACTER"
        fn separator(self, separator: char) { self.separator = Some(separator) }

        /// The decimal mark of numbers that are stored as text. It is detected by default.
        "decimal": one<DecimalMark> "MARK"
        fn decimal(self, mark: DecimalMark) { self.decimal = Some(mark) }

        /// The sheet of a workbook.
        "sheet": text<String> "NAME"
        fn sheet(self, name: &str) { self.sheet = Some(name.into()) }

        /// The line that holds the column names, from 1, or 0 for none. It is detected by default.
        "header_row": one<u64> "N"
        fn header_row(self, row: u64) { self.header_row = Some(row) }

        /// The words that mean a missing value, in place of the usual ones. An empty cell always does.
        "missing": list<String> "WORD,WORD"
        fn missing(self, names: impl IntoIterator<Item = impl Into<String>>) {
            self.missing = Some(names.into_iter().map(Into::into).collect())
        }

        /// Columns of a dataset whose values are names, even where they look like numbers.
        "nominal": list<String> "COLUMN,COLUMN"
        fn nominal(self, names: impl IntoIterator<Item = impl Into<String>>) {
            self.nominal = names.into_iter().map(Into::into).collect()
        }

        /// Columns of a dataset whose values are numbers, even with leading zeros. Other text there is an error.
        "numeric": list<String> "COLUMN,COLUMN"
        fn numeric(self, names: impl IntoIterator<Item = impl Into<String>>) {
            self.numeric = names.into_iter().map(Into::into).collect()
        }
    }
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
                return Err(Error::input(message![name, " applies only to {scope}; leave it out"]));
            }
        }
        Ok(())
    }
}
