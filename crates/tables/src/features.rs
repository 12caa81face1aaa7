//! The cells of a feature's column, as numbers, categories or vectors.

use arrow_array::{Array, StringArray};
use foldhash::HashSet;
use whichalgo_core::error::Result;
use whichalgo_core::feature::FeatureValue;

use super::block::Block;
use super::numbers::truth;
use super::rows::{Kind, Rows};

/// One block of one column.
pub enum FeatureCells {
    Numbers(Vec<f64>),
    /// A missing one is null.
    Categories(StringArray),
    Vectors(Vec<Option<Vec<f32>>>),
}

impl FeatureCells {
    #[inline]
    pub fn value(&self, row: usize) -> FeatureValue<'_> {
        match self {
            Self::Numbers(numbers) => numbers[row].into(),
            Self::Categories(texts) if texts.is_null(row) => FeatureValue::UNKNOWN,
            Self::Categories(texts) => texts.value(row).into(),
            Self::Vectors(vectors) => vectors[row].as_deref().map_or(FeatureValue::UNKNOWN, Into::into),
        }
    }
}

impl Rows {
    /// A column as what it holds.
    pub fn feature_cells(&self, block: &Block, column: usize) -> Result<FeatureCells> {
        if self.holds_vectors(block, column) {
            return self.vectors(block, column).map(FeatureCells::Vectors);
        }
        if !self.holds_categories(block, column) {
            return self.finite_numbers(block, column).map(FeatureCells::Numbers);
        }
        let texts = self.texts(block, column)?;
        if self.has_text(&texts, column) {
            return self.categories(block, column);
        }
        // Among booleans, as among numbers, no word for a gap is a name.
        Ok(FeatureCells::Categories(
            texts.iter().map(|cell| cell.filter(|cell| truth(cell).is_some())).collect(),
        ))
    }

    /// A column as categories, even those that look like numbers or like `NA`.
    pub fn categories(&self, block: &Block, column: usize) -> Result<FeatureCells> {
        let texts = self.texts(block, column)?;
        Ok(FeatureCells::Categories(
            texts.iter().map(|cell| cell.filter(|cell| self.is_name(cell))).collect(),
        ))
    }

    /// The cells that are gaps among numbers and names among categories, such as `NA` and `none`. Others are null.
    pub fn names_or_gaps(&self, block: &Block, column: usize) -> Result<StringArray> {
        if !block.is_text(column) || self.holds_vectors(block, column) {
            return Ok(StringArray::new_null(block.len()));
        }
        let is_either = |cell: &&str| self.missing.among_numbers(cell) && self.is_name(cell);
        Ok(self.texts(block, column)?.iter().map(|cell| cell.filter(is_either)).collect())
    }

    /// Whether a column has only such cells, or booleans beside them, so that other rows must say what they are.
    pub fn is_undecided(&self, block: &Block, column: usize) -> Result<bool> {
        if !block.is_text(column) || self.holds_vectors(block, column) {
            return Ok(false);
        }
        let texts = self.texts(block, column)?;
        let is_open = |cell: &str| self.missing.among_numbers(cell) || truth(cell).is_some();
        Ok(texts.iter().flatten().all(is_open)
            && self.names_or_gaps(block, column)?.null_count() < block.len())
    }

    /// Whether some cell is neither a number, a boolean nor a gap.
    pub fn has_text(&self, cells: &StringArray, column: usize) -> bool {
        cells.iter().flatten().any(|cell| self.number(cell, column).is_none() && truth(cell).is_none())
    }

    fn is_name(&self, cell: &str) -> bool {
        self.declares_missing() || !self.missing.in_text_feature(cell)
    }

    /// Whether a column has booleans, or more different words than numbers. Fewer words are slips among numbers.
    pub fn holds_categories(&self, block: &Block, column: usize) -> bool {
        if !block.is_text(column) {
            return *block.columns[column].data_type() == arrow_schema::DataType::Boolean;
        }
        let Ok(texts) = self.texts(block, column) else { return false };
        let is_word = |cell: &&str| self.number(cell, column).is_none();
        let words: HashSet<&str> = texts.iter().flatten().filter(is_word).collect();
        if words.is_empty() || self.kinds[column] == Kind::Number {
            return false;
        }
        let is_number = |cell: &&str| self.number(cell, column).is_some_and(|number| !number.is_nan());
        let numbers: HashSet<&str> = texts.iter().flatten().filter(is_number).collect();
        numbers.is_empty() || words.iter().filter(|word| truth(word).is_none()).count() > numbers.len()
    }
}
