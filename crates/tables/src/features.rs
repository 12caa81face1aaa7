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
        if self.holds_categories(block, column) {
            return self.categories(block, column);
        }
        self.finite_numbers(block, column).map(FeatureCells::Numbers)
    }

    /// A column as categories, even those that look like numbers.
    pub fn categories(&self, block: &Block, column: usize) -> Result<FeatureCells> {
        let is_known = |cell: &&str| self.declares_missing() || !self.missing.among_categories(cell);
        let texts = self.texts(block, column)?;
        Ok(FeatureCells::Categories(texts.iter().map(|cell| cell.filter(is_known)).collect()))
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
