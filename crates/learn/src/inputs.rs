//! Features as quantities with an order. The codes of categories have none, so each category becomes an indicator.

use std::cmp::Reverse;

use serde::{Deserialize, Serialize};
use whichalgo_core::matrix::Matrix;

/// Only a feature's commonest categories get an indicator, which bounds the time and the memory.
const MOST_INDICATORS: usize = 64;

/// For each feature its sorted categories, or `None` for a number. Features beyond the list are numbers.
pub type Categories = [Option<Vec<String>>];

/// A number as it is, or 1 where a feature has one category and 0 where it has another.
#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
pub struct Input {
    pub feature: usize,
    indicator: Option<Indicator>,
}

#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
struct Indicator {
    code: u32,
    /// Codes from here on are of unseen categories.
    count: u32,
}

impl Input {
    /// Those of all features, in their order.
    pub fn all(features: &Matrix, categories: &Categories) -> Vec<Self> {
        (0..features.column_count())
            .flat_map(|feature| Self::of_feature(features, categories, feature))
            .collect()
    }

    pub fn of_feature(features: &Matrix, categories: &Categories, feature: usize) -> Vec<Self> {
        let Some(Some(names)) = categories.get(feature) else {
            return vec![Self { feature, indicator: None }];
        };
        let mut codes = common_codes(features, feature, names.len());
        // Of two categories, each is the other's absence.
        if codes.len() == 2 {
            codes.remove(0);
        }
        let indicator = |code| Some(Indicator { code, count: names.len() as u32 });
        codes.into_iter().map(|code| Self { feature, indicator: indicator(code) }).collect()
    }

    /// The code of the category that it indicates.
    pub fn category(self) -> Option<u32> {
        self.indicator.map(|indicator| indicator.code)
    }

    /// NaN where the feature is missing, or its category unseen.
    #[inline]
    pub fn of(self, features: &[f64]) -> f64 {
        let value = features[self.feature];
        match self.indicator {
            None => value,
            Some(Indicator { code, count }) if value < f64::from(count) => {
                f64::from(value == f64::from(code))
            }
            Some(_) => f64::NAN,
        }
    }

    pub fn column(self, features: &Matrix) -> impl ExactSizeIterator<Item = f64> + Clone {
        features.rows().map(move |row| self.of(row))
    }
}

/// The commonest of a feature's `count` categories among these problems, in the order of their codes.
pub(crate) fn common_codes(features: &Matrix, feature: usize, count: usize) -> Vec<u32> {
    let mut uses = vec![0usize; count];
    for code in features.column(feature).filter(|&code| code < count as f64) {
        uses[code as usize] += 1;
    }
    let mut codes: Vec<u32> = (0..count as u32).filter(|&code| uses[code as usize] > 0).collect();
    codes.sort_by_key(|&code| Reverse(uses[code as usize]));
    codes.truncate(MOST_INDICATORS);
    codes.sort_unstable();
    codes
}
