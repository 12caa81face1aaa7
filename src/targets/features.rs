//! A query's features as the columns that learners are given.

use std::ops::{Deref, Range};

use whichalgo_core::error::Result;
use whichalgo_core::feature::FeatureValue;
use whichalgo_core::matrix::Matrix;
use whichalgo_core::vector::direction;
use whichalgo_learn::neighbors::{Scale, Scaling};

use super::ColumnIndex;
use crate::store::{Catalog, Facts};

/// Some of a catalog's features as columns. A category's code is its position among the feature's sorted ones.
///
/// Vectors come last, at length 1, with a column such as `embedding[0]` for each coordinate.
#[derive(Clone, Debug)]
pub(crate) struct FeatureColumns {
    index: ColumnIndex,
    /// Each feature once, in the order of the names.
    pub feature_ids: Vec<u32>,
    pub vectors: Vec<VectorColumns>,
    /// By column, in order; nothing for a number.
    pub categories: Vec<Option<Vec<String>>>,
    /// For each column of categories, the code of each category's number in the store.
    codes: Vec<(usize, Vec<f64>)>,
}

/// One feature that is a vector.
#[derive(Clone, Debug)]
pub(crate) struct VectorColumns {
    pub id: u32,
    pub name: String,
    pub embedder: Option<String>,
    pub columns: Range<usize>,
}

impl FeatureColumns {
    pub fn new(catalog: &Catalog, feature_ids: Vec<u32>) -> Self {
        let ids: Vec<u32> =
            feature_ids.iter().copied().filter(|id| !catalog.vectors.contains_key(id)).collect();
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
        let mut index = ColumnIndex::new(&catalog.features, ids);
        let mut vectors = Vec::new();
        for &id in &feature_ids {
            let Some(space) = catalog.vectors.get(&id) else { continue };
            let name = catalog.features.name(id);
            let columns = index.push_several(id, (0..space.dimensions).map(|axis| format!("{name}[{axis}]")));
            vectors.push(VectorColumns { id, name: name.into(), embedder: space.embedder.clone(), columns });
        }
        categories.resize(index.len(), None);
        Self { index, feature_ids, vectors, categories, codes }
    }

    /// How many of the columns are no coordinates.
    #[inline]
    pub fn single_count(&self) -> usize {
        self.vectors.first().map_or(self.len(), |first| first.columns.start)
    }

    /// The name of the feature that a column belongs to.
    pub fn feature_name(&self, column: usize) -> &str {
        let vector = self.vectors.iter().find(|vector| vector.columns.contains(&column));
        vector.map_or(&self.names[column], |vector| &vector.name)
    }

    pub fn vector_columns(&self) -> Vec<Range<usize>> {
        self.vectors.iter().map(|vector| vector.columns.clone()).collect()
    }

    /// The scale of problems that have these columns.
    pub fn scale(&self, scaling: Scaling, rows: &Matrix) -> Scale {
        Scale::fit_with_vectors(scaling, rows, &self.categories, &self.vector_columns())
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
        for vector in &self.vectors {
            let coordinates = direction(facts.vector(vector.id).unwrap_or_default());
            row[vector.columns.clone()].iter_mut().zip(coordinates).for_each(|(cell, value)| *cell = value);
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

impl VectorColumns {
    /// Adds what a learner is given for a query's value. It refuses one that is no such vector.
    pub fn encode(&self, value: FeatureValue<'_>, codes: &mut Vec<f64>) -> Result<()> {
        if let Some(vector) = value.to_vector(&self.name, self.columns.len())? {
            codes.extend(direction(&vector));
        }
        codes.resize(self.columns.end, f64::NAN);
        Ok(())
    }
}

impl Deref for FeatureColumns {
    type Target = ColumnIndex;

    fn deref(&self) -> &ColumnIndex {
        &self.index
    }
}
