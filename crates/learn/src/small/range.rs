//! The values of a feature that were measured.

use std::collections::BTreeSet;

use serde::{Deserialize, Serialize};

use crate::TrainingSet;

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct Range {
    /// The lowest and the highest, of a number that was ever known.
    pub bounds: Option<[f64; 2]>,
    /// The codes of a category, in order.
    pub categories: Vec<usize>,
    pub has_missing: bool,
}

impl Range {
    /// One for each feature.
    pub fn of_each(training: &TrainingSet, rows: &[usize]) -> Vec<Self> {
        let range = |(column, categories): (usize, &Option<Vec<String>>)| {
            Self::of(rows.iter().map(|&row| training.features.row(row)[column]), categories.is_some())
        };
        training.categories.iter().enumerate().map(range).collect()
    }

    fn of(values: impl Iterator<Item = f64> + Clone, is_categorical: bool) -> Self {
        let mut range = Self { has_missing: values.clone().any(f64::is_nan), ..Self::default() };
        // Adding 0 turns -0 into 0.
        let known = values.filter(|value| !value.is_nan()).map(|value| value + 0.0);
        if is_categorical {
            range.categories = Vec::from_iter(known.map(|code| code as usize).collect::<BTreeSet<usize>>());
        } else {
            range.bounds = known.clone().reduce(f64::min).zip(known.reduce(f64::max)).map(Into::into);
        }
        range
    }

    pub fn contains(&self, value: f64) -> bool {
        match self.bounds {
            _ if value.is_nan() => self.has_missing,
            Some([low, high]) => low <= value && value <= high,
            None => self.categories.binary_search(&(value as usize)).is_ok(),
        }
    }

    pub(super) fn varies(&self) -> bool {
        self.categories.len() > 1 || self.bounds.is_some_and(|[low, high]| low < high)
    }
}
