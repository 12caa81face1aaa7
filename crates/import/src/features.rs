//! Reads a table's columns of features, each as the type that the store or its cells give it.

use whichalgo_core::control::Control;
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
    pub fn or_stored(self, feature: &str, destination: &dyn Destination) -> Self {
        let has_text = destination.categories(feature).is_some_and(|categories| !are_booleans(&categories));
        if has_text { Self::Text } else { self }
    }

    /// As text if the sample has some among its categories, since a block on its own may have only `NA`.
    pub fn in_sample(columns: &TableColumns<'_>, column: usize) -> Self {
        let rows = &*columns.rows;
        let is_text = !rows.holds_vectors(&columns.sample, column)
            && rows.holds_categories(&columns.sample, column)
            && rows.has_text(&columns.texts(column), column);
        if is_text { Self::Text } else { Self::ByCells }
    }

    pub fn read(self, rows: &Rows, block: &Block, column: usize) -> Result<FeatureCells> {
        match self {
            Self::ByCells => rows.feature_cells(block, column),
            Self::Text => rows.categories(block, column),
        }
    }
}

/// Reads on where the first rows of a feature have only the likes of `none`, which later rows may show to be a name.
pub(crate) fn sample_enough(rows: &mut Rows, control: &Control) -> Result<()> {
    let first = rows.sample()?;
    for column in 0..rows.header.len() {
        if rows.is_undecided(&first, column)? {
            return rows.hold_whole(control);
        }
    }
    Ok(())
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
