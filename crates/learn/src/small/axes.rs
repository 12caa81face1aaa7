//! The quantities that a fork may compare with a threshold, worked out once for all problems.

use std::collections::BTreeSet;

use whichalgo_core::matrix::Matrix;
use whichalgo_core::parallel::Parallel;
use whichalgo_core::stats::summary::sorted_known;

use super::Quantity;
use super::costs::CostTable;

/// A size is never negative, takes a few values, and spans at least this factor.
const LEAST_SPAN: f64 = 8.0;
const FEWEST_VALUES: usize = 4;

pub(super) struct Axis {
    pub quantity: Quantity,
    /// By row; NaN is missing.
    pub values: Vec<f64>,
    /// The rows that have a value, lowest first.
    pub sorted: Vec<u32>,
}

impl Axis {
    fn new(quantity: Quantity, features: &Matrix) -> Self {
        let values: Vec<f64> = features.rows().map(|row| quantity.value(row) + 0.0).collect();
        let mut sorted: Vec<u32> =
            (0..values.len() as u32).filter(|&row| !values[row as usize].is_nan()).collect();
        sorted.sort_by(|&a, &b| values[a as usize].total_cmp(&values[b as usize]));
        Self { quantity, values, sorted }
    }
}

/// All that the forks of a tree may ask about.
pub(super) struct Axes {
    pub numeric: Vec<Axis>,
    pub categorical: Vec<usize>,
    /// The features that are sizes. They may be multiplied, and asked for their alignment.
    pub sizes: Vec<usize>,
}

impl Axes {
    /// Each feature by itself. Of features that are equal throughout, the first stands for all.
    pub fn of_features(table: &CostTable) -> Self {
        let features = &table.features;
        let mut seen = BTreeSet::new();
        let is_new = |&at: &usize| seen.insert(Vec::from_iter(features.column(at).map(f64::to_bits)));
        let (categorical, numeric): (Vec<usize>, Vec<usize>) =
            (0..features.column_count()).filter(is_new).partition(|&at| table.is_categorical[at]);
        Self {
            sizes: numeric.iter().copied().filter(|&at| is_size(features.column(at))).collect(),
            numeric: numeric.into_iter().par_map(1, |at| Axis::new(Quantity::of(at), features)),
            categorical,
        }
    }

    /// Adds the products of two and three of these sizes, and the ratios of two.
    pub fn combine(&mut self, sizes: &[usize], features: &Matrix) {
        let mut quantities = Vec::new();
        for (position, &first) in sizes.iter().enumerate() {
            for (position, &second) in sizes.iter().enumerate().skip(position + 1) {
                quantities.push(Quantity { factors: vec![first, second], per: None });
                quantities.push(Quantity { factors: vec![first], per: Some(second) });
                for &third in &sizes[position + 1..] {
                    quantities.push(Quantity { factors: vec![first, second, third], per: None });
                }
            }
        }
        self.numeric.extend(quantities.into_iter().par_map(1, |quantity| Axis::new(quantity, features)));
    }
}

fn is_size(values: impl Iterator<Item = f64>) -> bool {
    let mut values = sorted_known(values);
    values.dedup();
    let Some(smallest) = values.iter().find(|&&value| value > 0.0) else { return false };
    values[0] >= 0.0 && values.len() >= FEWEST_VALUES && values[values.len() - 1] >= LEAST_SPAN * smallest
}
