//! Quantiles of the frequencies of items and of pairs of items (Song, Wang and Wang 2012).
//!
//! Frequencies are whole numbers of rows, so a histogram holds any number of them exactly.

use std::ops::Range;

use rayon::prelude::*;

use super::profile::Profile;
use super::sampling::Selection;
use super::{Extraction, Named, Reason, Value, named};
use crate::dataset::{Cells, MISSING, Nominal, count_codes};
use crate::error::Result;
use crate::matrix::Matrix;

const ONE_ITEM: [&str; 9] = [
    "one_item_q0",
    "one_item_q1",
    "one_item_q2",
    "one_item_q3",
    "one_item_q4",
    "one_item_q5",
    "one_item_q6",
    "one_item_q7",
    "one_item_q8",
];
const TWO_ITEM: [&str; 9] = [
    "two_item_q0",
    "two_item_q1",
    "two_item_q2",
    "two_item_q3",
    "two_item_q4",
    "two_item_q5",
    "two_item_q6",
    "two_item_q7",
    "two_item_q8",
];

pub(super) fn extract(data: &Extraction) -> Result<Named> {
    let mut singles = vec![0; data.rows + 1];
    for (column, profile) in data.attributes.iter().zip(data.profiles()) {
        let bins = profile.iter().flat_map(|profile| &profile.bins).map(|bin| bin.count);
        for count in bins.chain(column.nominal().into_iter().flat_map(Nominal::counts)) {
            singles[count] += 1;
        }
    }
    let items = Items::new(data, data.sampler.for_pairs(data.attributes.len()));
    let one_item = octiles(&singles, data.rows).ok_or("every cell is missing");
    let two_item = octiles(&items.pair_histogram(data)?, items.by_row.row_count());
    const NO_PAIR: Reason = "fewer than two attributes have a value";
    Ok([named(ONE_ITEM, one_item), named(TWO_ITEM, two_item.ok_or(NO_PAIR))].concat())
}

/// The quantiles 0/8 to 8/8 of `count / rows`, where `histogram[count]` tells how often each count occurs.
fn octiles(histogram: &[i64], rows: usize) -> Option<[Value; 9]> {
    let running = histogram.iter().scan(0, |total, times| {
        *total += times;
        Some(*total)
    });
    let running: Vec<i64> = running.collect();
    let last = running.last().filter(|total| **total > 0)? - 1;
    let at = |place: i64| running.partition_point(|&total| total <= place.min(last)) as f64;
    Some(std::array::from_fn(|octile| {
        let below = last * octile as i64 / 8;
        let eighths = last * octile as i64 % 8;
        Ok((at(below) + (at(below + 1) - at(below)) * eighths as f64 / 8.0) / rows as f64)
    }))
}

/// Items numbered through all attributes. Each attribute has one more number, for its missing cells.
struct Items {
    by_row: Matrix<u32>,
    /// Each attribute's numbers.
    ranges: Vec<Range<usize>>,
    /// The rows that have each item; 0 for what is no item.
    counts: Vec<usize>,
}

impl Items {
    fn new(data: &Extraction, Selection { mut rows, attributes }: Selection) -> Self {
        // Counting is exact, so the rows may go in the order that reads memory fastest.
        rows.sort_unstable();
        let mut items = Self {
            by_row: Matrix::filled(rows.len(), attributes.len(), 0),
            ranges: Vec::new(),
            counts: Vec::new(),
        };
        for (slot, &place) in attributes.iter().enumerate() {
            let (codes, distinct) =
                item_codes(&data.attributes[place].cells, data.profiles()[place].as_ref(), &rows);
            let start = items.counts.len();
            items.counts.extend(count_codes(&codes, distinct + 1));
            items.ranges.push(start..items.counts.len());
            for (cells, code) in items.by_row.cells_mut().chunks_mut(attributes.len()).zip(codes) {
                cells[slot] = start as u32 + code.min(distinct as u32);
            }
        }
        items
    }

    /// How many pairs of items have each number of rows with exactly one of the two.
    ///
    /// Every pair is first counted as if its items never met, and those that do meet are then moved. That
    /// keeps two identifier columns from costing the square of the rows.
    fn pair_histogram(&self, data: &Extraction) -> Result<Vec<i64>> {
        let empty = || vec![0_i64; 2 * self.by_row.row_count() + 1];
        let mut apart = empty();
        add_sums(&mut apart, &self.counts, 1);
        self.ranges.iter().for_each(|range| add_sums(&mut apart, &self.counts[range.clone()], -1));
        let moves = (0..self.ranges.len() - 1).into_par_iter().try_fold(empty, |mut histogram, attribute| {
            self.move_pairs_that_meet(attribute, &mut histogram);
            data.control.check().map(|()| histogram)
        });
        let add = |a: Vec<i64>, b: Vec<i64>| Ok(a.iter().zip(b).map(|(a, b)| a + b).collect());
        add(apart.iter().map(|ordered_pairs| ordered_pairs / 2).collect(), moves.try_reduce(empty, add)?)
    }

    /// For the pairs of one attribute's items with those of later attributes.
    fn move_pairs_that_meet(&self, attribute: usize, histogram: &mut [i64]) {
        /// Counters that stay in the cache. Items that share them share one pass over the rows, in order.
        const COUNTERS: usize = 1 << 16;
        let width = self.counts.len();
        let own = &self.ranges[attribute];
        let at_once = (COUNTERS / width).max(1);
        let place = |(item, _): &(u32, u32)| (*item - own.start as u32) / at_once as u32;
        let mut rows: Vec<(u32, u32)> = self.by_row.column(attribute).zip(0..).collect();
        rows.sort_by_key(place);
        let mut together = vec![0_u32; at_once.min(own.len()) * width];
        for rows in rows.chunk_by(|a, b| place(a) == place(b)) {
            let first = own.start + place(&rows[0]) as usize * at_once;
            let met =
                |row: u32| self.by_row.row(row as usize)[attribute + 1..].iter().map(|&other| other as usize);
            for &(item, row) in rows {
                let together = &mut together[(item as usize - first) * width..];
                met(row).for_each(|other| together[other] += 1);
            }
            let mut settle = |item: usize, other: usize| {
                let both = std::mem::take(&mut together[(item - first) * width + other]) as usize;
                if both > 0 && self.counts[item] > 0 && self.counts[other] > 0 {
                    histogram[self.counts[item] + self.counts[other]] -= 1;
                    histogram[self.counts[item] + self.counts[other] - 2 * both] += 1;
                }
            };
            let items = first..own.end.min(first + at_once);
            let later = own.end..width;
            if rows.len() * (self.ranges.len() - attribute) < items.len() * later.len() {
                rows.iter().for_each(|&(item, row)| met(row).for_each(|other| settle(item as usize, other)));
            } else {
                items.for_each(|item| later.clone().for_each(|other| settle(item, other)));
            }
        }
    }
}

/// Each row's value or decile bin, and how many of those the attribute has.
fn item_codes(cells: &Cells, profile: Option<&Profile>, rows: &[usize]) -> (Vec<u32>, usize) {
    match cells {
        Cells::Nominal(nominal) => (nominal.codes.gather(rows), nominal.names.len()),
        Cells::Numeric(numbers) => {
            let bins = profile.map_or(&[][..], |profile| &profile.bins);
            let bin = |number: f64| {
                if number.is_nan() {
                    MISSING
                } else {
                    bins.partition_point(|bin| bin.highest < number) as u32
                }
            };
            (numbers.gather(rows).into_iter().map(bin).collect(), bins.len())
        }
    }
}

/// Adds `sign` at the sum of every ordered pair of the non-zero counts, an item with itself included.
fn add_sums(histogram: &mut [i64], counts: &[usize], sign: i64) {
    let mut counts: Vec<usize> = counts.iter().copied().filter(|&count| count > 0).collect();
    counts.sort_unstable();
    let distinct: Vec<(usize, i64)> =
        counts.chunk_by(|a, b| a == b).map(|equal| (equal[0], equal.len() as i64)).collect();
    for (first, first_times) in &distinct {
        for (second, second_times) in &distinct {
            histogram[first + second] += sign * first_times * second_times;
        }
    }
}
