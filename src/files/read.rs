//! Whole tables and wide tables.

use std::sync::Arc;

use arrow_array::{Array, BooleanArray, RecordBatch, RecordBatchOptions, StringArray};
use arrow_schema::SchemaRef;

use super::block::Block;
use super::options::ReadOptions;
use super::rows::{Kind, Rows, name_key};
use super::source::Source;
use super::{limits, numbers};
use crate::error::{Result, list_names};
use crate::message::{Field, notice};
use crate::queries::Queries;
use crate::table::{Columns, Table, arrow_error};

/// Columns that hold names, however much those look like numbers.
const NAME_COLUMNS: [&str; 11] = [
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
/// What other tools call the problem.
pub(crate) const PROBLEM_COLUMNS: [&str; 7] =
    ["problem", "dataset", "data_set", "instance", "instance_id", "task", "name"];

impl Table {
    /// Reads CSV, TSV, ARFF, Parquet, Arrow IPC or xlsx, with or without gzip.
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
    Ok(Table { schema, batches, notices: rows.notices.into() })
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

/// The column that names the queries: one that is usually so called, or else a first one of words.
fn problem_column(rows: &mut Rows) -> Result<Option<usize>> {
    let first = rows.peek()?;
    let holds_words = |column: &usize| first.as_ref().is_some_and(|block| rows.holds_words(block, *column));
    let mut labels = (0..rows.header.len()).filter(|&column| {
        column == 0 && first.as_ref().is_some_and(|block| block.len() > 1) || rows.is_unnamed(column)
    });
    let found = PROBLEM_COLUMNS.iter().find_map(|name| rows.find(name)).or_else(|| labels.find(holds_words));
    if let Some(column) = found.filter(|&column| name_key(&rows.header[column]) != "problem") {
        let name = &rows.header[column];
        let notice = notice!(Reading, "the problems' names are taken from column {name:?}");
        rows.notice(notice.about(Field::Column, name));
    }
    Ok(found)
}

/// The other columns, without those that hold remarks. A word in a lone row is more likely a slip.
fn feature_columns(rows: &mut Rows, problem: Option<usize>) -> Result<Vec<usize>> {
    let first = rows.peek()?;
    let is_remark = |&column: &usize| {
        let is_name = NAME_COLUMNS.contains(&name_key(&rows.header[column]).as_str());
        first.as_ref().is_some_and(|block| (is_name || block.len() > 1) && rows.holds_words(block, column))
    };
    let others = (0..rows.header.len()).filter(|&column| Some(column) != problem && !rows.is_unnamed(column));
    let (remarks, features): (Vec<usize>, Vec<usize>) = others.partition(is_remark);
    if !remarks.is_empty() {
        let names: Vec<&String> = remarks.iter().map(|&column| &rows.header[column]).collect();
        let notice = notice!(LeftOut, "left out, for holding text and no numbers: {}", list_names(&names));
        rows.notice(notice.about_each(Field::Column, names));
    }
    Ok(features)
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

impl Queries {
    /// Reads a features table: `problem`, then one column per feature.
    ///
    /// Without a `problem` column, the rows are named after the source.
    pub fn read(source: impl Into<Source>, options: &ReadOptions) -> Result<Self> {
        let source = source.into();
        let mut rows = Rows::open(&source, options)?;
        rows.check_distinct_names()?;
        let problem = problem_column(&mut rows)?;
        let features = feature_columns(&mut rows, problem)?;
        let mut queries = Self::new(features.iter().map(|&column| &rows.header[column]))?;
        let mut seen = foldhash::HashSet::default();
        while let Some(block) = rows.next_block()? {
            let names = problem.map(|column| rows.names(&block, column)).transpose()?;
            let numbers = features
                .iter()
                .map(|&column| rows.finite_numbers(&block, column))
                .collect::<Result<Vec<_>>>()?;
            limits::reserve(&mut queries.values, block.len() * numbers.len())
                .map_err(|error| error.in_file(&rows.name))?;
            for row in 0..block.len() {
                let numbered = || format!("{}:{}", source.stem(), seen.len() + 1);
                let name = names.as_ref().map_or_else(numbered, |names| names.value(row).into());
                if !seen.insert(name.clone()) {
                    let message = format!("the problem {name:?} comes twice; give each problem one row");
                    return Err(rows.cell_error(&block, row, problem.unwrap_or(0), message));
                }
                queries.problems.push(name);
                queries.values.extend(numbers.iter().map(|column| column[row]));
            }
        }
        if queries.problems.is_empty() {
            return Err(rows.error("it has no rows; give one row of features per problem"));
        }
        queries.notices = rows.notices.into();
        Ok(queries)
    }
}
