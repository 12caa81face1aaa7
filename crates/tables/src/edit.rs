//! Changes to a table on its way in: rows left out, columns added, labels filled down.

use arrow_array::{Array, ArrayRef, BooleanArray, StringArray, UInt32Array};
use arrow_schema::DataType;
use whichalgo_core::error::Result;

use super::block::Block;
use super::rows::{Kind, Rows};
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
        let mut blocks = Vec::new();
        while let Some(block) = self.next_block()? {
            blocks.push(block);
        }
        if blocks.len() < 2 {
            return Ok(blocks.pop());
        }
        let joined = |column: usize| {
            let parts: Vec<&dyn Array> = blocks.iter().map(|block| &*block.columns[column]).collect();
            arrow_select::concat::concat(&parts).map_err(|error| arrow_error(error).in_file(&self.name))
        };
        let is_doubtful = |column: usize| blocks.iter().any(|block| block.doubtful[column]);
        Ok(Some(Block {
            columns: (0..self.header.len()).map(joined).collect::<Result<_>>()?,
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
    label: Option<String>,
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
