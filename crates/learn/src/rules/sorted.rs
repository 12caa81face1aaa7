//! Features sorted once, for every rule set that is learned from them.

use whichalgo_core::matrix::Matrix;
use whichalgo_core::parallel::Parallel;

use super::condition::Condition;
use super::rows::Rows;
use crate::{Categories, Input};

/// Up to this many different values, counting bits is faster than walking rows.
pub(super) const FEW_VALUES: usize = 12;

pub(super) struct SortedFeatures {
    /// One for each input. The feature of a condition that is being grown is a position among these.
    pub columns: Vec<Column>,
    pub inputs: Vec<Input>,
    /// `log2(count + 1)` for every count of rows.
    pub logs: Vec<f64>,
    /// How many different conditions there are.
    pub condition_count: usize,
}

pub(super) struct Column {
    pub values: Vec<f64>,
    pub order: Order,
    distinct: usize,
}

/// The rows that have a value, lowest first.
pub(super) enum Order {
    /// Each value with its rows.
    Levels(Vec<(f64, Rows)>),
    Listed(Vec<u32>),
}

impl SortedFeatures {
    pub fn new(features: &Matrix, categories: &Categories) -> Self {
        let inputs = Input::all(features, categories);
        let column = |input: &Input| Column::new(input.column(features).map(|value| value + 0.0).collect());
        let columns: Vec<Column> = inputs.iter().par_map(1, column);
        Self {
            condition_count: 2 * columns.iter().map(|column| column.distinct).sum::<usize>(),
            logs: (0..=features.row_count()).map(|count| libm::log2(count as f64 + 1.0)).collect(),
            columns,
            inputs,
        }
    }

    /// The rows that meet a condition.
    pub fn meeting(&self, condition: &Condition) -> Rows {
        let Column { values, order, .. } = &self.columns[condition.feature];
        match order {
            Order::Levels(levels) => {
                let passing = levels.iter().filter(|(value, _)| condition.holds(*value));
                passing.fold(Rows::empty(values.len()), |all, (_, rows)| all.or(rows))
            }
            Order::Listed(_) => Rows::matching(values, |&value| condition.holds(value)),
        }
    }
}

impl Column {
    fn new(values: Vec<f64>) -> Self {
        let mut keyed: Vec<(i64, u32)> = Vec::with_capacity(values.len());
        keyed.extend(
            values
                .iter()
                .zip(0..)
                .filter(|(value, _)| !value.is_nan())
                .map(|(&value, row)| (sort_key(value), row)),
        );
        keyed.sort_unstable_by_key(|&(key, _)| key);
        let runs = keyed.chunk_by(|(first, _), (second, _)| first == second);
        let distinct = runs.clone().count();
        let level = |run: &[(i64, u32)]| {
            let mut rows = Rows::empty(values.len());
            run.iter().for_each(|&(_, row)| rows.insert(row as usize));
            let (_, first_row) = run[0];
            (values[first_row as usize], rows)
        };
        let order = if distinct <= FEW_VALUES {
            Order::Levels(runs.map(level).collect())
        } else {
            Order::Listed(keyed.iter().map(|&(_, row)| row).collect())
        };
        Self { values, order, distinct }
    }
}

/// An integer that sorts as the value does, and faster.
fn sort_key(value: f64) -> i64 {
    let bits = value.to_bits() as i64;
    if bits < 0 { bits ^ i64::MAX } else { bits }
}
