//! Columns whose cells are vectors: lists of floats, or such lists as text.

use std::collections::HashMap;
use std::sync::Arc;

use arrow_array::builder::{Float32Builder, ListBuilder};
use arrow_array::cast::AsArray;
use arrow_array::types::Float32Type;
use arrow_array::{Array, ArrayRef};
use arrow_schema::{DataType, Field};
use whichalgo_core::error::Result;
use whichalgo_core::vector;

use super::block::{Block, excerpt};
use super::rows::Rows;
use crate::table::Columns;

/// The key of a column's metadata that names what made its vectors.
pub const EMBEDDER_KEY: &str = "embedder";
/// A shorter list of whole numbers is a category, as the shape `[3, 224, 224]` is.
const LONGEST_SHAPE: usize = 15;

/// The type of the items, for a list of numbers.
pub(crate) fn item_type(data_type: &DataType) -> Option<&DataType> {
    use DataType::{FixedSizeList, LargeList, LargeListView, List, ListView};
    match data_type {
        List(item) | LargeList(item) | FixedSizeList(item, _) | ListView(item) | LargeListView(item) => {
            Some(item.data_type()).filter(|item| item.is_numeric())
        }
        _ => None,
    }
}

impl Rows {
    /// Whether a column holds lists of floats, or long lists of whole numbers.
    pub fn holds_vectors(&self, block: &Block, column: usize) -> bool {
        let cells = &block.columns[column];
        if let Some(texts) = cells.as_string_opt::<i32>() {
            let mut known =
                texts.iter().flatten().filter(|cell| !self.missing.among_numbers(cell)).peekable();
            let Some(first) = known.peek().copied().and_then(vector::parse) else { return false };
            return first.len() > LONGEST_SHAPE || known.any(|cell| cell.contains('.') && cell.contains(','));
        }
        let Some(item) = item_type(cells.data_type()) else { return false };
        let first_is_long = || {
            let first = (0..cells.len()).find(|&row| cells.is_valid(row));
            let first = first.and_then(|row| self.listed_vectors(&cells.slice(row, 1), column).ok());
            first.iter().flatten().flatten().any(|first| first.len() > LONGEST_SHAPE)
        };
        !item.is_integer() || first_is_long()
    }

    /// Whether a column holds vectors and is named for them. Among results, a list may also be a run's samples.
    pub fn holds_embeddings(&self, block: &Block, column: usize) -> bool {
        let name = self.header[column].to_lowercase();
        ["embedding", "vector"].iter().any(|word| name.contains(word)) && self.holds_vectors(block, column)
    }

    /// What made a column's vectors, where the file says.
    pub fn embedder(&self, column: usize) -> Option<&str> {
        let field = self.schema.as_ref()?.field_with_name(&self.header[column]).ok()?;
        field.metadata().get(EMBEDDER_KEY).map(String::as_str)
    }

    /// A column as vectors, each of which has a direction.
    pub(super) fn vectors(&self, block: &Block, column: usize) -> Result<Vec<Option<Vec<f32>>>> {
        let vectors = match item_type(block.columns[column].data_type()) {
            Some(_) => self.listed_vectors(&block.columns[column], column)?,
            None => self.written_vectors(block, column)?,
        };
        let name = &self.header[column];
        let usual_length = length_of_most(&vectors);
        for (cell, &place) in vectors.iter().zip(&block.places) {
            let Some(cell) = cell else { continue };
            let located = |error| self.place(place).locate_cell(name, error);
            vector::check_length(name, cell, usual_length.unwrap_or(cell.len())).map_err(located)?;
            vector::check(name, cell).map_err(located)?;
        }
        Ok(vectors)
    }

    fn listed_vectors(&self, cells: &ArrayRef, column: usize) -> Result<Vec<Option<Vec<f32>>>> {
        let lists = self.cast(cells, column, &DataType::new_large_list(DataType::Float32, true))?;
        let floats = |items: ArrayRef| {
            let items = items.as_primitive::<Float32Type>();
            match items.null_count() {
                0 => items.values().to_vec(),
                _ => items.iter().map(|item| item.unwrap_or(f32::NAN)).collect(),
            }
        };
        Ok(lists.as_list::<i64>().iter().map(|items| items.map(floats)).collect())
    }

    fn written_vectors(&self, block: &Block, column: usize) -> Result<Vec<Option<Vec<f32>>>> {
        let mut vectors = Vec::with_capacity(block.len());
        for (row, cell) in self.texts(block, column)?.iter().enumerate() {
            let cell = cell.filter(|cell| !self.missing.among_numbers(cell));
            let refuse = |cell| {
                let message =
                    format!("{} is no vector; give a list of numbers, or leave it empty", excerpt(cell));
                self.cell_error(block, row, column, message)
            };
            vectors.push(cell.map(|cell| vector::parse(cell).ok_or_else(|| refuse(cell))).transpose()?);
        }
        Ok(vectors)
    }
}

/// The length of more than half the vectors, so that the odd one is blamed even where it comes first.
fn length_of_most(vectors: &[Option<Vec<f32>>]) -> Option<usize> {
    let mut lengths: Vec<usize> = vectors.iter().flatten().map(Vec::len).collect();
    lengths.sort_unstable();
    let middle = *lengths.get(lengths.len() / 2)?;
    (2 * lengths.iter().filter(|&&length| length == middle).count() > lengths.len()).then_some(middle)
}

impl Columns {
    /// A column of lists of single floats, which records their embedder.
    pub fn vectors<'a>(
        self,
        name: &str,
        embedder: Option<&str>,
        cells: impl IntoIterator<Item = Option<&'a [f32]>>,
    ) -> Self {
        let mut lists = ListBuilder::new(Float32Builder::new());
        for cell in cells {
            lists.values().append_slice(cell.unwrap_or_default());
            lists.append(cell.is_some());
        }
        let lists = lists.finish();
        let metadata: HashMap<String, String> =
            embedder.map(|embedder| (EMBEDDER_KEY.into(), embedder.into())).into_iter().collect();
        self.field(Field::new(name, lists.data_type().clone(), true).with_metadata(metadata), Arc::new(lists))
    }
}
