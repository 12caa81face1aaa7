//! Finds the cut of one feature that best tells the problems an algorithm ran on from the others.

use serde::{Deserialize, Serialize};
use whichalgo_core::matrix::Matrix;

use super::attendance::{Absence, Tally};
use super::quantity::Quantity;
use crate::Categories;

/// Beyond the logarithm of the number of cuts tried, a split must gain this much log-likelihood.
const LEAST_GAIN: f64 = 1.0;
/// Divisibility must gain this much more than a value, since large sizes tend to be round ones too.
const DIVISIBILITY_HANDICAP: f64 = 1.0;

#[derive(Clone, Copy)]
struct ValueOfRow {
    value: f64,
    row: u32,
}

/// Some rows, in the order of each quantity.
pub(super) struct SortedRows {
    rows: Vec<u32>,
    quantities: Vec<Quantity>,
    /// By quantity, the rows that have a value.
    columns: Vec<Vec<ValueOfRow>>,
}

impl SortedRows {
    pub fn new(features: &Matrix, categories: &Categories) -> Self {
        let quantities = Quantity::all(features, categories);
        let sorted_column = |quantity: &Quantity| {
            let entries =
                features.rows().zip(0..).map(|(own, row)| ValueOfRow { value: quantity.of(own), row });
            let mut known: Vec<ValueOfRow> = entries.filter(|entry| !entry.value.is_nan()).collect();
            known.sort_by(|a, b| a.value.total_cmp(&b.value));
            known
        };
        let columns = quantities.iter().map(sorted_column).collect();
        Self { rows: (0..features.row_count() as u32).collect(), quantities, columns }
    }

    pub fn filtered(&self, keep: impl Fn(usize) -> bool) -> Self {
        let kept = |column: &Vec<ValueOfRow>| {
            column.iter().copied().filter(|entry| keep(entry.row as usize)).collect()
        };
        Self {
            rows: self.rows.iter().copied().filter(|&row| keep(row as usize)).collect(),
            quantities: self.quantities.clone(),
            columns: self.columns.iter().map(kept).collect(),
        }
    }

    pub fn total(&self, tallies: &[Tally]) -> Tally {
        let mut total = Tally::default();
        self.rows.iter().for_each(|&row| total += tallies[row as usize]);
        total
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
pub(super) enum Side {
    Low,
    High,
}

#[derive(Clone, Copy, Debug, Serialize, Deserialize)]
pub(super) struct Split {
    quantity: Quantity,
    /// The greatest value seen on the low side.
    low_end: f64,
    /// The least value seen on the high side.
    high_start: f64,
    /// Nothing where no value was missing.
    missing: Option<Side>,
}

impl Split {
    /// Nothing for a value that is like none of either side.
    pub fn side(&self, features: &[f64]) -> Option<Side> {
        match self.quantity.of(features) {
            value if value <= self.low_end => Some(Side::Low),
            value if value >= self.high_start => Some(Side::High),
            value if value.is_nan() => self.missing,
            _ => None,
        }
    }

    /// The best split of these rows, unless their absences could be chance and chance could give one as good.
    pub fn best(rows: &SortedRows, tallies: &[Tally], absence: Absence) -> Option<Self> {
        let total = rows.total(tallies);
        if total.ran == 0.0 || total.absent == 0.0 {
            return None;
        }
        let mut best = None;
        let mut best_gain = 0.0;
        let mut cuts_tried = 1.0;
        for (&quantity, column) in rows.quantities.iter().zip(&rows.columns) {
            let scan = Scan::new(column, tallies, total);
            cuts_tried += total.total().min(scan.cut_count as f64);
            let has_missing = column.len() < rows.rows.len();
            let handicap = if matches!(quantity, Quantity::Value(_)) { 0.0 } else { DIVISIBILITY_HANDICAP };
            for (split, low) in scan.splits(quantity, has_missing, total) {
                let gain = low.gain_apart_from(total - low) - handicap;
                if gain > best_gain {
                    best_gain = gain;
                    best = Some(split);
                }
            }
        }
        best.filter(|_| absence == Absence::Stated || best_gain > LEAST_GAIN + libm::log(cuts_tried))
    }
}

/// A place between two values of a feature.
#[derive(Clone, Copy)]
struct Cut {
    low_end: f64,
    high_start: f64,
    below: Tally,
}

/// One pass over a feature. Logarithms are dear, so it keeps only the cuts that are worth them.
#[derive(Default)]
struct Scan {
    before_first_run: Option<Cut>,
    after_last_run: Option<Cut>,
    least_gini_impurity: Option<Cut>,
    cut_count: usize,
    known: Tally,
}

impl Scan {
    fn new(column: &[ValueOfRow], tallies: &[Tally], total: Tally) -> Self {
        let mut scan = Self::default();
        let mut best_purity = 0.0;
        let mut previous = f64::NAN;
        for entry in column {
            let tally = tallies[entry.row as usize];
            if previous < entry.value {
                let cut = Cut { low_end: previous, high_start: entry.value, below: scan.known };
                scan.cut_count += 1;
                scan.after_last_run.get_or_insert(cut);
                if cut.below.ran == 0.0 {
                    scan.before_first_run = Some(cut);
                }
                let purity = purity(cut.below) + purity(total - cut.below);
                if purity > best_purity {
                    best_purity = purity;
                    scan.least_gini_impurity = Some(cut);
                }
            }
            if tally.ran > 0.0 {
                scan.after_last_run = None;
            }
            scan.known += tally;
            previous = entry.value;
        }
        scan
    }

    /// Each with the tally of its low side.
    fn splits(&self, quantity: Quantity, has_missing: bool, total: Tally) -> Vec<(Split, Tally)> {
        let missing = has_missing.then_some(Side::High);
        let mut splits = Vec::new();
        for cut in
            [self.before_first_run, self.after_last_run, self.least_gini_impurity].into_iter().flatten()
        {
            let split = Split { quantity, low_end: cut.low_end, high_start: cut.high_start, missing };
            splits.push((split, cut.below));
            if has_missing {
                splits.push((Split { missing: Some(Side::Low), ..split }, total - (self.known - cut.below)));
            }
        }
        if has_missing {
            let known_or_not = Split { quantity, low_end: f64::INFINITY, high_start: f64::INFINITY, missing };
            splits.push((known_or_not, self.known));
        }
        splits
    }
}

fn purity(tally: Tally) -> f64 {
    const ROUNDING: f64 = 1e-9;
    tally.ran * tally.ran / tally.total().max(ROUNDING)
}
