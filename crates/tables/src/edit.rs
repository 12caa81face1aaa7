//! Changes to a table on its way in: rows left out, columns added, labels filled down.

use arrow_array::{Array, ArrayRef, BooleanArray, StringArray, UInt32Array};
use arrow_schema::DataType;
use whichalgo_core::control::Control;
use whichalgo_core::error::Result;

use super::block::Block;
use super::rows::{Kind, Rows, rows_per_block};
use crate::table::arrow_error;

impl Block {
    /// The rows for which `keep` is true.
    pub fn filter(&self, keep: &[bool]) -> Result<Self> {
        let mask = BooleanArray::from(keep.to_vec());
        let filtered = self.columns.iter().map(|cells| arrow_select::filter::filter(cells, &mask));
        let places = self.places.iter().zip(keep).filter_map(|(&place, &is_kept)| is_kept.then_some(place));
        Ok(Self {
            columns: filtered.collect::<Result<_, _>>().map_err(arrow_error)?,
            places: places.collect(),
            doubtful: self.doubtful.clone(),
        })
    }

    /// The same rows in blocks of the usual size, which share their cells with this one.
    pub fn slices(&self) -> impl Iterator<Item = Self> {
        let step = rows_per_block(self.columns.len());
        self.places.chunks(step).enumerate().map(move |(position, places)| Self {
            columns: self.columns.iter().map(|cells| cells.slice(position * step, places.len())).collect(),
            places: places.to_vec(),
            doubtful: self.doubtful.clone(),
        })
    }

    /// A column's cells, if they are stored as strings.
    pub fn strings(&self, column: usize) -> Option<&StringArray> {
        self.columns[column].as_any().downcast_ref()
    }

    /// The same rows with other cells in one column.
    #[must_use]
    pub fn with_strings(&self, column: usize, cells: StringArray) -> Self {
        let mut block = self.clone();
        block.columns[column] = std::sync::Arc::new(cells);
        block
    }

    /// The rows at these positions, in this order.
    pub fn take(&self, rows: &[usize]) -> Result<Self> {
        let positions = UInt32Array::from_iter_values(rows.iter().map(|&row| row as u32));
        let taken = self.columns.iter().map(|cells| arrow_select::take::take(cells, &positions, None));
        Ok(Self {
            columns: taken.collect::<Result<_, _>>().map_err(arrow_error)?,
            places: rows.iter().map(|&row| self.places[row]).collect(),
            doubtful: self.doubtful.clone(),
        })
    }
}

impl Rows {
    /// Reads all that is left as one block, which [`put_back`](Self::put_back) can return once it is edited.
    pub fn whole(&mut self) -> Result<Option<Block>> {
        self.whole_with(&Control::new())
    }

    /// Makes all that is left the next block, and so the sample.
    pub fn hold_whole(&mut self, control: &Control) -> Result<()> {
        self.peeked = self.whole_with(control)?;
        self.length = self.peeked.as_ref().map(Block::len);
        Ok(())
    }

    fn whole_with(&mut self, control: &Control) -> Result<Option<Block>> {
        let stage = control.stage("scanning rows", self.length.unwrap_or(0));
        let mut blocks = Vec::new();
        while let Some(block) = self.next_block()? {
            stage.advance(block.len())?;
            blocks.push(block);
        }
        self.join(blocks)
    }

    /// Makes one block of several, in their order.
    pub fn join(&self, mut blocks: Vec<Block>) -> Result<Option<Block>> {
        if blocks.len() < 2 {
            return Ok(blocks.pop());
        }
        // Each column's parts are freed once it is joined, so that the table is never held twice.
        let mut columns = Vec::new();
        for _ in &self.header {
            let parts: Vec<ArrayRef> = blocks.iter_mut().filter_map(|block| block.columns.pop()).collect();
            let joined = arrow_select::concat::concat(&Vec::from_iter(parts.iter().map(AsRef::as_ref)));
            columns.push(joined.map_err(|error| arrow_error(error).in_file(&self.name))?);
        }
        columns.reverse();
        // A later block may have settled a decimal mark.
        let is_doubtful =
            |column: usize| self.marks[column].is_none() && blocks.iter().any(|block| block.doubtful[column]);
        Ok(Some(Block {
            columns,
            places: blocks.iter().flat_map(|block| block.places.iter().copied()).collect(),
            doubtful: (0..self.header.len()).map(is_doubtful).collect(),
        }))
    }

    /// Makes this the next block.
    pub fn put_back(&mut self, block: Block) {
        self.peeked = (!block.is_empty()).then_some(block);
    }

    /// Adds a column of text to the block that holds the whole table, or replaces the one of that name.
    pub fn set_column(&mut self, whole: &mut Block, name: &str, cells: StringArray) {
        let cells: ArrayRef = std::sync::Arc::new(cells);
        if let Some(column) = self.find(name) {
            self.kinds[column] = Kind::Text;
            whole.columns[column] = cells;
            return;
        }
        self.header.push(name.into());
        self.kinds.push(Kind::Text);
        self.marks.push(None);
        whole.columns.push(cells);
        whole.doubtful.push(false);
    }

    /// Says that a column which was set here has Rust's own numbers.
    pub fn set_decimal_point(&mut self, name: &str) {
        if let Some(column) = self.find(name) {
            self.marks[column] = Some(super::DecimalMark::Point);
        }
    }

    /// From now on, an empty cell of this column of text takes the label above it.
    pub fn fill_down(&mut self, column: usize) {
        self.filled_down.push(FilledDown { column, label: None });
        if let (Some(block), Some(filled)) = (&mut self.peeked, self.filled_down.last_mut()) {
            filled.apply(block);
        }
    }
}

/// A column whose labels are written once for several rows, as merged cells are saved in CSV.
pub(super) struct FilledDown {
    column: usize,
    /// The last label so far.
    pub label: Option<String>,
}

impl FilledDown {
    pub fn apply(&mut self, block: &mut Block) {
        let cells = &block.columns[self.column];
        if *cells.data_type() != DataType::Utf8 {
            return;
        }
        let mut label = self.label.as_deref();
        let fill = |cell| {
            label = Option::or(cell, label);
            label
        };
        let filled: StringArray = arrow_array::cast::as_string_array(cells).iter().map(fill).collect();
        self.label = filled.iter().next_back().flatten().map(Into::into);
        block.columns[self.column] = std::sync::Arc::new(filled);
    }
}
