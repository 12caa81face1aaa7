//! Reads a table's columns of features, each as the type that the store or its cells give it.

use whichalgo_core::control::Control;
use whichalgo_core::error::Result;
use whichalgo_core::feature::are_booleans;
use whichalgo_core::message::message;
use whichalgo_tables::{Block, FeatureCells, ReadOptions, Rows, Source};

use crate::columns::{NamedColumn, TableColumns};
use crate::reading::ColumnRole;
use crate::{Destination, each_block};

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
        if holds_text(columns.rows, &columns.sample, column) { Self::Text } else { Self::ByCells }
    }

    pub fn read(self, rows: &Rows, block: &Block, column: usize) -> Result<FeatureCells> {
        match self {
            Self::ByCells => rows.feature_cells(block, column),
            Self::Text => rows.categories(block, column),
        }
    }
}

/// The columns that start with only the likes of `none`, and that later rows show to hold text.
///
/// A pipe cannot be read twice, so it is held, and is its own sample.
pub(crate) fn late_texts(
    rows: &mut Rows,
    source: &Source,
    options: &ReadOptions,
    control: &Control,
) -> Result<Vec<usize>> {
    let first = rows.sample()?;
    let mut open = Vec::new();
    for column in 0..rows.header.len() {
        open.extend(rows.is_undecided(&first, column)?.then_some(column));
    }
    let mut texts = Vec::new();
    if open.is_empty() {
        return Ok(texts);
    }
    if !source.can_be_reopened() {
        return rows.hold_whole(control).map(|()| texts);
    }
    each_block(&mut Rows::open(source, options)?, control, |rows, block| {
        let has_number =
            |column| rows.numbers(block, column).is_ok_and(|all| all.iter().any(|one| one.is_finite()));
        open.retain(|&column| !has_number(column));
        texts.extend(open.extract_if(.., |column| holds_text(rows, block, *column)));
        Ok(())
    })?;
    Ok(texts)
}

fn holds_text(rows: &Rows, block: &Block, column: usize) -> bool {
    !rows.holds_vectors(block, column)
        && rows.holds_categories(block, column)
        && rows.texts(block, column).is_ok_and(|cells| rows.has_text(&cells, column))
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
