//! Whole tables, and columns that must hold names or finite numbers.

use std::sync::Arc;

use arrow_array::{Array, BooleanArray, RecordBatch, RecordBatchOptions, StringArray};
use arrow_schema::SchemaRef;
use whichalgo_core::error::Result;
use whichalgo_core::names::name_key;

use super::block::Block;
use super::options::ReadOptions;
use super::rows::{Kind, Rows};
use super::source::Source;
use super::{limits, numbers};
use crate::table::{Columns, Table, arrow_error};

/// Columns that hold names, however much those look like numbers.
pub const NAME_COLUMNS: [&str; 11] = [
    "problem",
    "algorithm",
    "algorithm_a",
    "algorithm_b",
    "neighbor",
    "group",
    "file",
    "target",
    "version",
    "status",
    "source",
];

impl Table {
    /// Reads CSV, TSV, JSON, ARFF, Parquet, Arrow IPC or xlsx, with or without gzip.
    ///
    /// A column of a text file becomes numbers if all its cells are, unless it holds names (`problem`,
    /// `algorithm`, `group` and the like) or a cell has leading zeros.
    ///
    /// ```
    /// use whichalgo::{ReadOptions, Table};
    /// # let folder = tempfile::tempdir()?;
    /// # let path = folder.path().join("scores.csv");
    /// std::fs::write(&path, "problem;accuracy\n007;93,5%\n")?;
    /// let table = Table::read(&path, &ReadOptions::new())?;
    /// assert_eq!(table.texts("problem")?, ["007"]);
    /// assert_eq!(table.numbers("accuracy")?, [0.935]);
    /// # Ok::<(), Box<dyn std::error::Error>>(())
    /// ```
    pub fn read(source: impl Into<Source>, options: &ReadOptions) -> Result<Self> {
        let mut rows = Rows::open(&source.into(), options)?;
        if let Some(schema) =
            rows.schema.clone().filter(|_| !rows.missing.is_given() && options.decimal.is_none())
        {
            return with_own_types(rows, schema);
        }
        let mut blocks = Vec::new();
        let mut count = 0;
        while let Some(block) = rows.next_block()? {
            count += block.len();
            rows.check_size(count)?;
            blocks.push(block);
        }
        let columns = (0..rows.header.len())
            .try_fold(Columns::new(), |columns, column| add_typed(columns, &rows, &blocks, column))?;
        Ok(columns.table(rows.notices))
    }
}

/// A source that has Arrow types keeps them.
fn with_own_types(mut rows: Rows, schema: SchemaRef) -> Result<Table> {
    let mut batches = Vec::new();
    let mut count = 0;
    while let Some(chunk) = rows.next_chunk()? {
        count += chunk.places.len();
        rows.check_size(count)?;
        let length = RecordBatchOptions::new().with_row_count(Some(chunk.places.len()));
        let batch = RecordBatch::try_new_with_options(schema.clone(), chunk.columns, &length);
        batches.push(batch.map_err(|error| arrow_error(error).in_file(&rows.name))?);
    }
    Ok(Table { schema, batches, notices: rows.notices })
}

fn add_typed(columns: Columns, rows: &Rows, blocks: &[Block], column: usize) -> Result<Columns> {
    let name = &rows.header[column];
    let texts = blocks.iter().map(|block| rows.texts(block, column)).collect::<Result<Vec<_>>>()?;
    let cells = || texts.iter().flatten();
    let open = (rows.kinds[column] == Kind::Undeclared || rows.schema.is_some())
        && !(NAME_COLUMNS.contains(&name_key(name).as_str()) || name.starts_with("tag."));
    let is_number = |cell: &str| {
        !matches!(cell.as_bytes(), [b'0', b'0'..=b'9', ..]) && rows.number(cell, column).is_some()
    };
    if rows.kinds[column] == Kind::Number || (open && cells().flatten().all(is_number)) {
        let numbers = blocks.iter().map(|block| rows.numbers(block, column)).collect::<Result<Vec<_>>>()?;
        return Ok(columns.number(name, numbers.into_iter().flatten()));
    }
    if open && cells().flatten().all(|cell| numbers::truth(cell).is_some()) {
        let flags: BooleanArray = cells().map(|cell| cell.and_then(numbers::truth)).collect();
        return Ok(columns.array(name, Arc::new(flags)));
    }
    Ok(columns.optional_text(name, cells()))
}

impl Rows {
    /// Refuses a table that is too large to be held whole, after `count` of its rows.
    fn check_size(&self, count: usize) -> Result<()> {
        let checked = limits::check_cells(self.length.unwrap_or(count), self.header.len());
        checked.map_err(|error| error.in_file(&self.name))
    }

    /// Whether a column has words in this block, and not one number.
    pub fn holds_words(&self, block: &Block, column: usize) -> bool {
        let is_missing = |cell: &&str| self.missing.among_numbers(cell);
        let is_word = |cell: &str| self.number(cell, column).is_none() && numbers::truth(cell).is_none();
        block.is_text(column)
            && self.kinds[column] != Kind::Number
            && !self.holds_vectors(block, column)
            && self.texts(block, column).map_or(true, |texts| {
                let mut known = texts.iter().flatten().filter(|cell| !is_missing(cell)).peekable();
                known.peek().is_some() && known.all(is_word)
            })
    }

    pub fn finite_numbers(&self, block: &Block, column: usize) -> Result<Vec<f64>> {
        let numbers = self.numbers(block, column)?;
        match numbers.iter().position(|number| number.is_infinite()) {
            Some(row) => Err(self.cell_error(
                block,
                row,
                column,
                "the value is infinite; give a finite number, or leave it empty",
            )),
            None => Ok(numbers),
        }
    }

    /// A column in which every row must have a name.
    pub fn names(&self, block: &Block, column: usize) -> Result<StringArray> {
        let names = self.texts(block, column)?;
        match (0..names.len()).find(|&row| names.is_null(row) || names.value_length(row) == 0) {
            Some(row) => {
                Err(self.cell_error(block, row, column, "the name is empty; fill it in, or remove the row"))
            }
            None => Ok(names),
        }
    }
}
