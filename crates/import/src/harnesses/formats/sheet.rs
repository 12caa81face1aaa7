//! A harness's own CSV or Markdown, whose columns are known.

use arrow_array::StringArray;
use whichalgo_core::error::{Error, Result};
use whichalgo_core::names::name_key;
use whichalgo_tables::{Block, Rows, numbers};

use super::super::benchmark::Argument;
use crate::columns::text;

pub(super) struct Sheet<'a> {
    rows: &'a Rows,
    block: &'a Block,
    cells: Vec<StringArray>,
}

#[derive(Clone, Copy)]
pub(super) struct Row<'a> {
    sheet: &'a Sheet<'a>,
    position: usize,
}

impl<'a> Sheet<'a> {
    pub fn new(rows: &'a Rows, block: &'a Block) -> Result<Self> {
        let cells = (0..rows.header.len()).map(|column| rows.texts(block, column)).collect::<Result<_>>()?;
        Ok(Self { rows, block, cells })
    }

    pub fn header(&self) -> &[String] {
        &self.rows.header
    }

    pub fn has_any(&self, columns: &[&str]) -> bool {
        columns.iter().any(|name| self.rows.find(name).is_some())
    }

    pub fn rows(&self) -> impl Iterator<Item = Row<'_>> {
        (0..self.block.len()).map(|position| Row { sheet: self, position })
    }
}

impl<'a> Row<'a> {
    pub fn line(self) -> u64 {
        self.sheet.block.places[self.position]
    }

    /// Empty where the cell is, or the table has no such column.
    pub fn text(self, name: &str) -> &'a str {
        self.sheet.rows.find(name).map_or("", |column| self.cell(column))
    }

    pub fn cell(self, column: usize) -> &'a str {
        text(&self.sheet.cells[column], self.position).unwrap_or_default()
    }

    /// No harness groups the digits in its CSV, so a comma is the decimal mark of the machine's language.
    pub fn optional_number(self, name: &str) -> Option<f64> {
        numbers::parse(&self.text(name).replace(',', "."), whichalgo_tables::DecimalMark::Point)
    }

    pub fn number(self, name: &str) -> Result<f64> {
        self.optional_number(name).ok_or_else(|| self.error(name, "a number belongs here; export it again"))
    }

    /// The columns whose names start so, by the rest of their names.
    pub fn parameters(self, prefix: &str) -> Vec<Argument> {
        let parameter = |(column, name): (usize, &String)| {
            let value = Some(self.cell(column)).filter(|value| !value.is_empty())?;
            let (start, rest) = name.split_at_checked(prefix.len())?;
            (name_key(start) == name_key(prefix)).then(|| Argument::parameter(rest.trim(), value))
        };
        self.sheet.header().iter().enumerate().filter_map(parameter).collect()
    }

    pub fn error(self, name: &str, message: &str) -> Error {
        let Sheet { rows, block, .. } = self.sheet;
        rows.cell_error(block, self.position, rows.find(name).unwrap_or_default(), message)
    }
}
