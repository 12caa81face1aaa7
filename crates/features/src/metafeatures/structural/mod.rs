//! Quantiles of the frequencies of items and of pairs of items (Song, Wang and Wang 2012).
//!
//! Frequencies are whole numbers of rows, so a histogram holds any number of them exactly.

mod pairs;

use whichalgo_core::error::Result;

use super::{Extraction, Named, Reason, Value, named};
use crate::dataset::Nominal;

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
    const NO_PAIR: Reason = "fewer than two attributes have a value";
    let selection = data.sampler.for_pairs(data.attributes.len());
    let sampled_rows = selection.rows.len();
    let one_item = octiles(&singles, data.rows).ok_or("every cell is missing");
    let two_item = octiles(&pairs::histogram(data, selection)?, sampled_rows).ok_or(NO_PAIR);
    Ok([named(ONE_ITEM, one_item), named(TWO_ITEM, two_item)].concat())
}

/// The quantiles 0/8 to 8/8 of `count / rows`, where `histogram[count]` tells how often each count occurs.
fn octiles(histogram: &[i64], rows: usize) -> Option<[Value; 9]> {
    let mut running = histogram.to_vec();
    for count in 1..running.len() {
        running[count] += running[count - 1];
    }
    let last = running.last().filter(|total| **total > 0)? - 1;
    let at = |place: i64| running.partition_point(|&total| total <= place.min(last)) as f64;
    Some(std::array::from_fn(|octile| {
        let below = last * octile as i64 / 8;
        let eighths = last * octile as i64 % 8;
        Ok((at(below) + (at(below + 1) - at(below)) * eighths as f64 / 8.0) / rows as f64)
    }))
}
