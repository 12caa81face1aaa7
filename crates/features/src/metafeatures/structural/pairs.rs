//! Counts, for every pair of items of different attributes, the rows that have exactly one of the two.
//!
//! Every pair is first counted as if its items never met, and those that do meet are then moved. That keeps two
//! identifier columns from costing the square of the rows.

use rayon::prelude::*;
use whichalgo_core::error::Result;
use whichalgo_core::simd::vectorized;

use crate::dataset::{Cells, MISSING, count_codes};
use crate::metafeatures::Extraction;
use crate::metafeatures::profile::{Bin, Profile};
use crate::metafeatures::sampling::Selection;

/// Up to so many items, an attribute also keeps a set of rows for each. Those intersect 64 rows at a time.
const MOST_ROW_SETS: usize = 16;
/// Two attributes with at most this many pairs of items for each row are counted in a table of all pairs.
const PAIRS_PER_ROW: usize = 20;

/// The items of one attribute, on the sampled rows.
struct Items {
    /// Each row's item. A gap has the number after the last item.
    codes: Vec<u32>,
    /// The rows that have each item.
    counts: Vec<usize>,
    /// For each item, a bit for each row; unless the items are many.
    row_sets: Option<Vec<Vec<u64>>>,
}

/// How many pairs of items have each number of rows with exactly one of the two.
pub(super) fn histogram(
    data: &Extraction,
    Selection { mut rows, attributes }: Selection,
) -> Result<Vec<i64>> {
    // Counting is exact, so the rows may go in the order that reads memory fastest.
    rows.sort_unstable();
    let profiles = data.profiles();
    let items_of =
        |&place: &usize| Items::new(&data.attributes[place].cells, profiles[place].as_ref(), &rows);
    let attributes: Vec<Items> = attributes.par_iter().map(items_of).collect();
    let empty = || vec![0_i64; 2 * rows.len() + 1];
    let moves = (0..attributes.len()).into_par_iter().try_fold(empty, |mut histogram, first| {
        for second in &attributes[..first] {
            move_pairs_that_meet(&attributes[first], second, &mut histogram);
        }
        data.control.check().map(|()| histogram)
    });
    let add = |a: Vec<i64>, b: Vec<i64>| Ok(a.iter().zip(b).map(|(a, b)| a + b).collect());
    add(as_if_apart(&attributes, empty()), moves.try_reduce(empty, add)?)
}

impl Items {
    fn new(cells: &Cells, profile: Option<&Profile>, rows: &[usize]) -> Self {
        let bins = profile.map_or(&[][..], |profile| &profile.bins);
        let (mut codes, distinct) = match cells {
            Cells::Nominal(nominal) => (nominal.codes.gather(rows), nominal.names.len()),
            Cells::Numeric(numbers) => (bin_codes(&numbers.gather(rows), bins), bins.len()),
        };
        let counts = count_codes(&codes, distinct);
        codes.iter_mut().for_each(|code| *code = (*code).min(distinct as u32));
        let row_sets = (distinct <= MOST_ROW_SETS).then(|| row_sets(&codes, distinct));
        Self { codes, counts, row_sets }
    }
}

fn bin_codes(numbers: &[f64], bins: &[Bin]) -> Vec<u32> {
    let mut ends = [f64::INFINITY; 10];
    for (end, bin) in ends.iter_mut().zip(bins) {
        *end = bin.highest;
    }
    let bin = |number: f64| ends.iter().map(|&end| u32::from(end < number)).sum();
    numbers.iter().map(|&number| if number.is_nan() { MISSING } else { bin(number) }).collect()
}

fn row_sets(codes: &[u32], items: usize) -> Vec<Vec<u64>> {
    let mut sets = vec![Vec::with_capacity(codes.len().div_ceil(64)); items];
    for codes in codes.chunks(64) {
        let mut words = [0_u64; MOST_ROW_SETS + 1];
        for (row, &code) in codes.iter().enumerate() {
            words[code as usize] |= 1 << row;
        }
        for (set, word) in sets.iter_mut().zip(words) {
            set.push(word);
        }
    }
    sets
}

fn move_pairs_that_meet(first: &Items, second: &Items, histogram: &mut [i64]) {
    let move_pair = |a: usize, b: usize, together: usize| {
        if let (Some(a), Some(b)) = (first.counts.get(a), second.counts.get(b)) {
            histogram[a + b] -= 1;
            histogram[a + b - 2 * together] += 1;
        }
    };
    let pairs = (first.counts.len() + 1).saturating_mul(second.counts.len() + 1);
    match (&first.row_sets, &second.row_sets) {
        (Some(first), Some(second)) => meet_by_sets(first, second, move_pair),
        _ if pairs <= PAIRS_PER_ROW * first.codes.len() => meet_by_table(first, second, pairs, move_pair),
        _ => meet_by_sorting(first, second, move_pair),
    }
}

/// Each of the three ways calls `visit` with two items and the rows that have both, at least where there are any.
fn meet_by_sets(first: &[Vec<u64>], second: &[Vec<u64>], mut visit: impl FnMut(usize, usize, usize)) {
    vectorized(
        #[inline(always)]
        || {
            for (b, second) in second.iter().enumerate() {
                for (a, first) in first.iter().enumerate() {
                    let mut together = 0;
                    for (first, second) in first.iter().zip(second) {
                        together += u64::from((first & second).count_ones());
                    }
                    visit(a, b, together as usize);
                }
            }
        },
    );
}

fn meet_by_table(first: &Items, second: &Items, pairs: usize, mut visit: impl FnMut(usize, usize, usize)) {
    let width = second.counts.len() + 1;
    let mut table = vec![0_u32; pairs];
    for (&a, &b) in first.codes.iter().zip(&second.codes) {
        table[a as usize * width + b as usize] += 1;
    }
    for (pair, &together) in table.iter().enumerate().filter(|(_, together)| **together > 0) {
        visit(pair / width, pair % width, together as usize);
    }
}

fn meet_by_sorting(first: &Items, second: &Items, mut visit: impl FnMut(usize, usize, usize)) {
    let pair = |(&a, &b): (&u32, &u32)| u64::from(a) << 32 | u64::from(b);
    let mut pairs: Vec<u64> = first.codes.iter().zip(&second.codes).map(pair).collect();
    pairs.sort_unstable();
    for equal in pairs.chunk_by(|a, b| a == b) {
        visit((equal[0] >> 32) as usize, equal[0] as u32 as usize, equal.len());
    }
}

/// Fills the histogram as if no two items had a row in common.
fn as_if_apart(attributes: &[Items], mut histogram: Vec<i64>) -> Vec<i64> {
    add_sums(&mut histogram, attributes.iter().flat_map(|items| &items.counts), 1);
    for items in attributes {
        add_sums(&mut histogram, &items.counts, -1);
    }
    histogram.into_iter().map(|ordered_pairs| ordered_pairs / 2).collect()
}

/// Adds `sign` at the sum of every ordered pair of the non-zero counts, an item with itself included.
fn add_sums<'a>(histogram: &mut [i64], counts: impl IntoIterator<Item = &'a usize>, sign: i64) {
    let mut counts: Vec<usize> = counts.into_iter().copied().filter(|&count| count > 0).collect();
    counts.sort_unstable();
    let runs: Vec<&[usize]> = counts.chunk_by(|a, b| a == b).collect();
    for first in &runs {
        for second in &runs {
            histogram[first[0] + second[0]] += sign * first.len() as i64 * second.len() as i64;
        }
    }
}
