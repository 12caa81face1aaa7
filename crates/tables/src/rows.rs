//! A table being read: its header, and one block of rows after another.

use std::sync::{Arc, Mutex, PoisonError};

use arrow_array::cast::AsArray;
use arrow_array::{ArrayRef, RecordBatch};
use arrow_schema::Schema;
use whichalgo_core::error::{Error, Result, list_names};
use whichalgo_core::message::{Field, Message, Notice, Piece, message, notice, setting};
use whichalgo_core::names::name_key;

use super::arff::SparseRows;
use super::block::Block;
use super::edit::FilledDown;
use super::numbers::{MarkCounts, MissingWords};
use super::options::{DecimalMark, ReadOptions};
use super::source::Source;
use super::{arrow_types, limits};

/// Rows are read in blocks of at most this many rows, cells and bytes of text.
const BLOCK_ROWS: usize = 8192;
const BLOCK_CELLS: usize = 1 << 20;
pub(super) const BLOCK_BYTES: usize = 16 << 20;

pub(super) fn rows_per_block(columns: usize) -> usize {
    (BLOCK_CELLS / columns.max(1)).clamp(16, BLOCK_ROWS)
}

pub(super) fn block_is_full(rows: usize, columns: usize, bytes: usize) -> bool {
    rows >= rows_per_block(columns) || bytes >= BLOCK_BYTES
}

/// What a file says a column is.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Kind {
    /// Only the cells can tell, as in CSV.
    Undeclared,
    Number,
    Nominal,
    Text,
}

/// The columns of some rows, and the line or row number of each.
pub(super) struct Chunk {
    pub columns: Vec<ArrayRef>,
    pub places: Vec<u64>,
}

pub(super) type Chunks = Box<dyn Iterator<Item = Result<Chunk>> + Send>;

/// Which marks a file would take for granted, where no cell settles it.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Convention {
    /// Commas separate the cells, so `1.234` and `1,234` are English.
    English,
    /// `1.234` has a decimal point, but `1,234` could be either.
    Neutral,
    /// Semicolons separate the cells, so even `1.234` could be either.
    Continental,
}

pub struct Rows {
    /// The source, for messages.
    pub name: String,
    /// `line` or `row`.
    pub unit: &'static str,
    /// The columns' names; one that has none is empty.
    pub header: Vec<String>,
    /// By column, its cell in each row of a header that has several. Otherwise empty.
    pub levels: Vec<Vec<String>>,
    /// The titles above the table.
    pub caption: String,
    pub kinds: Vec<Kind>,
    /// The columns in which a workbook seems to keep durations as days.
    pub day_columns: Vec<usize>,
    pub missing: MissingWords,
    pub notices: Vec<Notice>,
    /// Whether the format declares its columns, as ARFF and Arrow do.
    pub(super) typed: bool,
    /// The Arrow types, if the source has its own.
    pub schema: Option<Arc<Schema>>,
    /// The number of rows, if the source states it.
    pub length: Option<usize>,
    /// The same rows as the file lists them, if it is sparse.
    pub sparse: Option<SparseRows>,
    pub(super) marks: Vec<Option<DecimalMark>>,
    pub(super) convention: Convention,
    /// Behind a lock only so that threads can share the rest while they convert a block.
    chunks: Mutex<Chunks>,
    pub(super) peeked: Option<Block>,
    pub(super) filled_down: Vec<FilledDown>,
}

impl Rows {
    pub(super) fn new(name: &str, unit: &'static str, header: Vec<String>, chunks: Chunks) -> Self {
        Self {
            name: name.into(),
            unit,
            kinds: vec![Kind::Undeclared; header.len()],
            marks: vec![None; header.len()],
            header,
            missing: MissingWords::default(),
            notices: Vec::new(),
            typed: false,
            schema: None,
            length: None,
            sparse: None,
            convention: Convention::Neutral,
            chunks: Mutex::new(chunks),
            peeked: None,
            filled_down: Vec::new(),
            levels: Vec::new(),
            caption: String::new(),
            day_columns: Vec::new(),
        }
    }

    pub(super) fn from_batches(
        name: &str,
        schema: Arc<Schema>,
        batches: impl Iterator<Item = Result<RecordBatch>> + Send + 'static,
    ) -> Result<Self> {
        limits::check_columns(schema.fields().len()).map_err(|error| error.in_file(name))?;
        let step = rows_per_block(schema.fields().len());
        let source = name.to_owned();
        let mut next_row = 1;
        let batches = batches.map(move |batch| batch.map_err(|error| error.in_file(&source)));
        let slices = batches.flat_map(move |batch| slices_of(batch, step));
        let chunks = slices.map(move |slice: Result<RecordBatch>| {
            let (_, columns, rows) = slice?.into_parts();
            let first = next_row;
            next_row += rows as u64;
            Ok(Chunk { columns, places: (first..next_row).collect() })
        });
        let header = schema.fields().iter().map(|field| field.name().clone()).collect();
        let mut rows = Self::new(name, "row", header, Box::new(chunks));
        rows.kinds = schema.fields().iter().map(|field| arrow_types::kind_of(field.data_type())).collect();
        rows.schema = Some(schema);
        rows.typed = true;
        Ok(rows)
    }

    pub(super) fn with_options(mut self, options: &ReadOptions) -> Self {
        self.missing = MissingWords(options.missing.clone());
        self.marks.iter_mut().for_each(|mark| *mark = mark.or(options.decimal));
        if options.decimal == Some(DecimalMark::Comma) {
            self.convention = Convention::Continental;
        }
        self
    }

    pub fn next_block(&mut self) -> Result<Option<Block>> {
        if let Some(block) = self.peeked.take() {
            return Ok(Some(block));
        }
        let Some(Chunk { columns, places }) = self.next_chunk()? else { return Ok(None) };
        let columns: Vec<ArrayRef> = columns.into_iter().map(arrow_types::plain).collect();
        let doubtful = self.settle_marks(&columns);
        let mut block = Block { columns, places, doubtful };
        self.filled_down.iter_mut().for_each(|filled| filled.apply(&mut block));
        Ok(Some(block))
    }

    /// Starts again at the first row of the source. What the cells have settled so far stays.
    pub fn reopen(&mut self, source: &Source, options: &ReadOptions) -> Result<()> {
        self.replay(Vec::new());
        let again = Self::open_stacked(source, options)?;
        if again.header != self.header {
            return Err(self.error("it changed while it was read; try again once it is complete"));
        }
        self.chunks = again.chunks;
        self.peeked = again.peeked;
        Ok(())
    }

    /// Starts again with blocks that were read before.
    pub fn replay(&mut self, blocks: Vec<Block>) {
        let chunks = blocks.into_iter().map(|Block { columns, places, .. }| Ok(Chunk { columns, places }));
        self.chunks = Mutex::new(Box::new(chunks));
        self.peeked = None;
        self.filled_down.iter_mut().for_each(|filled| filled.label = None);
    }

    /// The next rows, in the types that the source has.
    pub(super) fn next_chunk(&mut self) -> Result<Option<Chunk>> {
        self.chunks.get_mut().unwrap_or_else(PoisonError::into_inner).next().transpose()
    }

    /// The first rows, which the next call of `next_block` gives again.
    pub fn peek(&mut self) -> Result<Option<Block>> {
        self.peeked = self.next_block()?;
        Ok(self.peeked.clone())
    }

    /// As `peek`, with a block of no rows for a table that has none.
    pub fn sample(&mut self) -> Result<Block> {
        let width = self.header.len();
        let nothing = arrow_array::new_empty_array(&arrow_schema::DataType::Null);
        let empty =
            || Block { columns: vec![nothing; width], places: Vec::new(), doubtful: vec![false; width] };
        Ok(self.peek()?.unwrap_or_else(empty))
    }

    /// Whether the file is of a kind that has decimal commas, or is said to have them.
    pub fn writes_decimal_commas(&self) -> bool {
        self.convention == Convention::Continental
    }

    /// A column's own cells settle its decimal mark, or else those of the others. Returns where none did.
    fn settle_marks(&mut self, columns: &[ArrayRef]) -> Vec<bool> {
        let mut counts = vec![MarkCounts::default(); columns.len()];
        for (column, cells) in columns.iter().enumerate() {
            if let (None, Some(cells)) = (self.marks[column], cells.as_string_opt::<i32>()) {
                counts[column] = MarkCounts::of(cells.iter().flatten());
                self.marks[column] = counts[column].mark();
            }
        }
        let count = |mark| self.marks.iter().filter(|settled| **settled == Some(mark)).count();
        let others = MarkCounts {
            point: count(DecimalMark::Point),
            comma: count(DecimalMark::Comma),
            ..MarkCounts::default()
        };
        let mut doubtful = vec![false; columns.len()];
        for (column, own) in counts.into_iter().enumerate() {
            if self.marks[column].is_none() && (own.doubtful_point || own.doubtful_comma) {
                self.marks[column] = others.mark().or_else(|| self.assumed_mark(column, own));
                doubtful[column] = self.marks[column].is_none();
            }
        }
        doubtful
    }

    fn assumed_mark(&mut self, column: usize, counts: MarkCounts) -> Option<DecimalMark> {
        match (self.convention, counts.doubtful_comma) {
            (Convention::Continental, _) | (Convention::Neutral, true) => return None,
            (Convention::English, true) => {
                let name = &self.header[column];
                let notice = notice!(
                    Reading,
                    message![
                        "commas in column {name:?} are read as thousands separators; ",
                        setting("decimal").to("comma"),
                        " reads them as decimal marks"
                    ]
                );
                self.notice(notice.about(Field::Column, name));
            }
            (_, false) => {}
        }
        Some(DecimalMark::Point)
    }

    /// The column of exactly this name, or else the first that differs only in letter case and spacing.
    pub fn find(&self, name: &str) -> Option<usize> {
        let key = name_key(name);
        let exact = self.header.iter().position(|column| column == name);
        exact.or_else(|| self.header.iter().position(|column| name_key(column) == key))
    }

    /// As `find`, with `remedy` in the error for a column that is not there.
    pub fn require(&self, name: &str, remedy: &(impl Piece + ?Sized)) -> Result<usize> {
        self.find(name).ok_or_else(|| {
            let message =
                message!["there is no column {name:?} among ", list_names(&self.header), "; ", remedy];
            self.error(message).about(Field::Column, name)
        })
    }

    /// Whether a column only numbers the rows, as pandas and R write it.
    pub fn is_unnamed(&self, column: usize) -> bool {
        let name = &self.header[column];
        name.is_empty() || name.starts_with("Unnamed: ") || name.starts_with("__index_level_")
    }

    /// The decimal mark of a column, or else the one that the file's separator suggests.
    pub fn decimal_mark(&self, column: usize) -> DecimalMark {
        let continental = self.convention == Convention::Continental;
        self.marks[column].unwrap_or(if continental { DecimalMark::Comma } else { DecimalMark::Point })
    }

    /// Whether the format marks missing cells itself, so that any text is a value.
    pub fn declares_missing(&self) -> bool {
        self.typed && !self.missing.is_given()
    }

    pub fn check_distinct_names(&self) -> Result<()> {
        let mut seen = foldhash::HashSet::default();
        match self.header.iter().find(|name| !name.is_empty() && !seen.insert(name.as_str())) {
            Some(name) => {
                let message = format!("two columns are named {name:?}; rename or remove one");
                Err(self.error(message).about(Field::Column, name))
            }
            None => Ok(()),
        }
    }

    pub fn error(&self, message: impl Into<Message>) -> Error {
        Error::input(message).in_file(&self.name)
    }

    pub fn notice(&mut self, notice: Notice) {
        self.notices.push(notice.in_file(&self.name));
    }
}

/// A batch in slices of at most `step` rows.
fn slices_of(batch: Result<RecordBatch>, step: usize) -> Vec<Result<RecordBatch>> {
    let batch = match batch {
        Ok(batch) => batch,
        Err(error) => return vec![Err(error)],
    };
    let starts = (0..batch.num_rows()).step_by(step);
    starts.map(|start| Ok(batch.slice(start, step.min(batch.num_rows() - start)))).collect()
}
