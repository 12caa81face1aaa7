//! Reads a table's columns of features, each as the type that the store or its cells give it.

use whichalgo_core::error::Result;
use whichalgo_core::feature::are_booleans;
use whichalgo_core::message::message;
use whichalgo_tables::{Block, FeatureCells, Rows};

use crate::Destination;
use crate::columns::{NamedColumn, TableColumns};
use crate::reading::ColumnRole;

/// In fewer rows, even real categories may all differ.
const TELLING_ROWS: usize = 50;

/// How a column of features is read.
#[derive(Clone, Copy)]
pub(crate) enum FeatureType {
    /// As numbers, booleans or text, whichever the cells hold.
    ByCells,
    /// As text, even where it looks like numbers.
    Text,
}

impl FeatureType {
    /// A feature that has had text keeps to it.
    pub fn of(feature: &str, destination: &dyn Destination) -> Self {
        let has_text = destination.categories(feature).is_some_and(|categories| !are_booleans(&categories));
        if has_text { Self::Text } else { Self::ByCells }
    }

    pub fn read(self, rows: &Rows, block: &Block, column: usize) -> Result<FeatureCells> {
        match self {
            Self::ByCells => rows.feature_cells(block, column),
            Self::Text => rows.categories(block, column),
        }
    }
}

/// Whether a column's text is different for nearly each of so many problems, as names, dates and remarks are.
pub(crate) fn holds_free_text(columns: &TableColumns<'_>, column: usize, problems: usize) -> bool {
    problems >= TELLING_ROWS && columns.holds_words(column) && 10 * columns.distinct(&[column]) > 9 * problems
}

/// Nothing could be learned from such a feature.
pub(crate) fn refuse_free_text(columns: &TableColumns<'_>, features: &[NamedColumn]) -> Result<()> {
    let is_free_text =
        |feature: &&NamedColumn| holds_free_text(columns, feature.column, columns.sample.len());
    let Some(NamedColumn { name, column }) = features.iter().find(is_free_text) else { return Ok(()) };
    let message = message![
        "the column {name:?} has other text in nearly every row, so it holds neither numbers nor categories; \
         mend it, or leave it out with ",
        columns.remedy(ColumnRole::Ignore, *column)
    ];
    Err(columns.rows.column_error(*column, message))
}
