//! Changes that are decided on a table's sample, and then made to all its rows.

use std::collections::BTreeSet;

use arrow_array::StringArray;
use unicode_normalization::UnicodeNormalization;
use whichalgo_core::error::Result;
use whichalgo_core::vocabulary::WrittenUnit;
use whichalgo_tables::numbers::estimate;
use whichalgo_tables::{Block, Rows};

use super::content::lenient_numbers;
use crate::columns::text;

/// A change that goes by the cells of one column.
pub(crate) struct Edit {
    pub column: usize,
    pub change: Change,
}

pub(crate) enum Change {
    KeepRowsOf(String),
    DropRowsOf(BTreeSet<String>),
    ComposeAccents,
    /// Puts a unit behind each number.
    AddUnit(String),
    /// Puts the unit in this other column behind each number.
    AddUnitsFrom(usize),
}

impl Edit {
    pub fn apply(&self, rows: &Rows, block: &Block) -> Result<Block> {
        let cells = rows.texts(block, self.column)?;
        let keep = |is_kept: &dyn Fn(&str) -> bool| {
            block.filter(&Vec::from_iter(cells.iter().map(|cell| is_kept(cell.unwrap_or_default()))))
        };
        let edited = match &self.change {
            Change::KeepRowsOf(label) => return keep(&|cell| cell == label),
            Change::DropRowsOf(labels) => return keep(&|cell| !labels.contains(cell)),
            Change::ComposeAccents => cells.iter().map(|cell| cell.map(composed)).collect(),
            Change::AddUnit(unit) => self.with_units(rows, block, |_| Some(unit.as_str()))?,
            Change::AddUnitsFrom(column) => {
                let units = rows.texts(block, *column)?;
                self.with_units(rows, block, |row| text(&units, row))?
            }
        };
        Ok(block.with_strings(self.column, edited))
    }

    /// A unit that we do not know is not added.
    fn with_units<'u>(
        &self,
        rows: &Rows,
        block: &Block,
        unit_of: impl Fn(usize) -> Option<&'u str>,
    ) -> Result<StringArray> {
        rows.check_mark(block, self.column)?;
        let numbers = lenient_numbers(rows, block, self.column);
        let joined = |(row, cell): (usize, Option<&str>)| match unit_of(row) {
            Some(unit) if numbers[row].is_finite() && WrittenUnit::parse(unit).is_some() => {
                Some(format!("{} {unit}", estimate(cell?)))
            }
            _ => cell.map(Into::into),
        };
        Ok(rows.texts(block, self.column)?.iter().enumerate().map(joined).collect())
    }
}

pub(super) fn composed(label: &str) -> String {
    label.nfc().collect()
}
