//! A query's features as the columns that learners are given.

use std::ops::Deref;

use whichalgo_core::error::Result;
use whichalgo_core::feature::FeatureValue;

use super::ColumnIndex;
use crate::store::{Catalog, Facts};

/// Some of a catalog's features as columns. A category's code is its position among the feature's sorted ones.
#[derive(Clone, Debug)]
pub(crate) struct FeatureColumns {
    index: ColumnIndex,
    /// By column, in order; nothing for a number.
    pub categories: Vec<Option<Vec<String>>>,
    /// For each column of categories, the code of each category's number in the store.
    codes: Vec<(usize, Vec<f64>)>,
}

impl FeatureColumns {
    pub fn new(catalog: &Catalog, ids: Vec<u32>) -> Self {
        let mut categories = vec![None; ids.len()];
        let mut codes = Vec::new();
        for (column, id) in ids.iter().enumerate() {
            let Some(names) = catalog.categories.get(id) else { continue };
            let mut by_number = vec![f64::NAN; names.id_limit()];
            let mut sorted = Vec::new();
            for number in names.by_name() {
                by_number[number as usize] = sorted.len() as f64;
                sorted.push(names.name(number).to_owned());
            }
            categories[column] = Some(sorted);
            codes.push((column, by_number));
        }
        Self { index: ColumnIndex::new(&catalog.features, ids), categories, codes }
    }

    /// All the features that some problem has.
    pub fn in_use(catalog: &Catalog) -> Self {
        Self::new(catalog, catalog.features.in_use())
    }

    /// One problem's numbers and codes, NaN where it has none.
    pub fn feature_row(&self, facts: &Facts) -> Vec<f64> {
        let mut row = self.spread(facts.features.iter(), f64::NAN);
        for (column, codes) in &self.codes {
            let stored = &mut row[*column];
            if !stored.is_nan() {
                *stored = codes.get(*stored as usize).copied().unwrap_or(f64::NAN);
            }
        }
        row
    }

    /// What a learner is given for a query's value. It refuses one of the wrong type.
    #[inline]
    pub fn code(&self, column: usize, value: FeatureValue<'_>) -> Result<f64> {
        match (value, self.categories[column].as_deref()) {
            // The usual case, kept small enough to be inlined into a selector's pick.
            (FeatureValue::Number(number), None) if !number.is_infinite() => Ok(number),
            (_, categories) => value.code(&self.names[column], categories),
        }
    }
}

impl Deref for FeatureColumns {
    type Target = ColumnIndex;

    fn deref(&self) -> &ColumnIndex {
        &self.index
    }
}
