//! Flags that say how files are read.

use clap::Args;
use whichalgo::{DatasetOptions, DecimalMark, Family, FeatureOptions, ReadOptions, Task};

use super::flags::{one_of, set_if_given};
use super::session::Session;

fn separator(text: &str) -> Result<char, &'static str> {
    if matches!(text, "tab" | "\\t") {
        Ok('\t')
    } else {
        text.parse().map_err(|_| "give one character, or tab")
    }
}

#[derive(Args)]
#[command(next_help_heading = "Reading files")]
pub(super) struct ReadFlags {
    /// The encoding of text without a byte-order mark, such as windows-1252 [default: utf-8]
    #[arg(long, value_name = "NAME")]
    encoding: Option<String>,
    /// The character between cells, or tab [default: detected]
    #[arg(long, value_name = "CHARACTER", value_parser = separator)]
    separator: Option<char>,
    /// The decimal mark [default: detected]
    #[arg(long, value_parser = one_of(DecimalMark::ALL, DecimalMark::name))]
    decimal: Option<DecimalMark>,
    /// The sheet of a workbook
    #[arg(long, value_name = "NAME")]
    sheet: Option<String>,
    /// The line that holds the column names, or 0 for none [default: detected]
    #[arg(long, value_name = "N")]
    header_row: Option<u64>,
    /// The words that mean a missing value, in place of the usual ones
    #[arg(long, value_name = "WORD,WORD", value_delimiter = ',', allow_hyphen_values = true)]
    missing: Option<Vec<String>>,
    /// Columns of a dataset whose values are names, even where they look like numbers
    #[arg(long, value_name = "COLUMN,COLUMN", value_delimiter = ',')]
    nominal: Vec<String>,
    /// Columns of a dataset whose values are numbers, even with leading zeros
    #[arg(long, value_name = "COLUMN,COLUMN", value_delimiter = ',')]
    numeric: Vec<String>,
}

impl ReadFlags {
    pub fn options(&self) -> ReadOptions {
        let mut options = set_if_given(ReadOptions::new(), self.encoding.as_deref(), ReadOptions::encoding);
        options = set_if_given(options, self.separator, ReadOptions::separator);
        options = set_if_given(options, self.decimal, ReadOptions::decimal);
        options = set_if_given(options, self.sheet.as_deref(), ReadOptions::sheet);
        options = set_if_given(options, self.header_row, ReadOptions::header_row);
        set_if_given(options, self.missing.as_ref(), ReadOptions::missing)
            .nominal(&self.nominal)
            .numeric(&self.numeric)
    }
}

#[derive(Args)]
#[command(next_help_heading = "Datasets")]
pub(super) struct DatasetFlags {
    /// The target column [default: the last]
    #[arg(long, value_name = "COLUMN")]
    target: Option<String>,
    /// The table has no target
    #[arg(long, conflicts_with_all = ["target", "task"])]
    no_target: bool,
    /// Read the target as classes or as numbers, whatever its values suggest
    #[arg(long, value_parser = one_of(Task::ALL, Task::name))]
    task: Option<Task>,
    /// The same as --task classification
    #[arg(long, conflicts_with_all = ["task", "no_target", "regression"])]
    classification: bool,
    /// The same as --task regression
    #[arg(long, conflicts_with_all = ["task", "no_target"])]
    regression: bool,
    /// Leave these columns out
    #[arg(long, value_name = "COLUMN,COLUMN", value_delimiter = ',')]
    drop: Vec<String>,
}

impl DatasetFlags {
    pub fn options(&self) -> DatasetOptions {
        let by_name = self
            .classification
            .then_some(Task::Classification)
            .or(self.regression.then_some(Task::Regression));
        let mut options = DatasetOptions::new().drop(&self.drop);
        options = set_if_given(options, self.target.as_deref(), DatasetOptions::target);
        options = set_if_given(options, self.task.or(by_name), DatasetOptions::task);
        if self.no_target { options.no_target() } else { options }
    }
}

/// No families means all.
pub(super) fn feature_options(families: &[Family], session: &Session<'_>) -> FeatureOptions {
    FeatureOptions::new()
        .families(if families.is_empty() { Family::ALL } else { families })
        .seed(session.global_flags.seed)
        .control(session.control())
}
