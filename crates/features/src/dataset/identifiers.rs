//! Finds the identifiers: columns that tell the rows apart, and say nothing about the target.

use std::cmp::Reverse;

use statrs::distribution::{Beta, ContinuousCDF};

use super::column::{Cells, Column, MISSING, RankedNumbers, average_ranks, count_codes};
use super::task::words_of;

/// With fewer rows, values that all differ are no sign of anything, and no test has power.
const FEWEST_ROWS: usize = 20;
/// How often a column that says nothing is kept by chance.
const SIGNIFICANCE: f64 = 0.002;
/// A target of this many values or fewer is compared value by value.
const MOST_CLASSES: usize = 16;

/// The positions of the identifiers among `columns`. Without a target, their names and values decide.
pub(super) fn among(columns: &[&Column], target: Option<&Column>) -> Vec<usize> {
    let mut found: Vec<usize> = (0..columns.len()).filter(|&at| tells_rows_apart(columns[at])).collect();
    let Some(target) = target.filter(|_| !found.is_empty()).map(Target::new) else { return found };
    let others = (0..columns.len()).filter(|position| found.binary_search(position).is_err());
    let others: Vec<&Column> = others.map(|position| columns[position]).collect();
    found.retain(|&position| {
        let column = columns[position];
        // Rows that were sorted by the target and then numbered: the number says where a row was put.
        let is_place_in_sort = || {
            naming(&column.name) == Some(Naming::Identifier)
                && target.is_sorted_by(column)
                && others.iter().any(|other| target.depends_on(other))
        };
        column.nominal().is_some() || !target.depends_on(column) || is_place_in_sort()
    });
    found
}

#[derive(PartialEq)]
enum Naming {
    /// `customer_id`, `row_index`, `Unnamed: 0`.
    Identifier,
    /// `sample_index`, but also `price_index`.
    Index,
}

fn naming(name: &str) -> Option<Naming> {
    let words = words_of(name);
    let words: Vec<&str> = words.iter().map(String::as_str).collect();
    match words[..] {
        [.., "id"] | ["index" | "unnamed" | "rownames"] | ["row", "index"] | ["index", "level"] => {
            Some(Naming::Identifier)
        }
        [.., "index"] => Some(Naming::Index),
        _ => None,
    }
}

/// Text that differs in every row, or whole numbers that do and are named like an identifier.
fn tells_rows_apart(column: &Column) -> bool {
    let numbers = match &column.cells {
        Cells::Nominal(nominal) => {
            let rows = nominal.codes.len();
            return !column.declared_nominal && rows >= FEWEST_ROWS && nominal.names.len() == rows;
        }
        Cells::Numeric(numbers) => numbers,
    };
    let Some(naming) = naming(&column.name) else { return false };
    let numbers = numbers.dense();
    if numbers.len() < FEWEST_ROWS || numbers.iter().any(|number| number.fract() != 0.0) {
        return false;
    }
    let distinct = RankedNumbers::new(&numbers).distinct;
    let is_dense = distinct[distinct.len() - 1] - distinct[0] < 2.0 * numbers.len() as f64;
    distinct.len() == numbers.len() && (naming == Naming::Identifier || is_dense)
}

/// A column's values as codes: names in any order, and numbers from the lowest.
struct Coded {
    codes: Vec<u32>,
    count: usize,
}

impl Coded {
    fn new(column: &Column) -> Self {
        match &column.cells {
            Cells::Nominal(nominal) => {
                Self { codes: nominal.codes.dense().into_owned(), count: nominal.names.len() }
            }
            Cells::Numeric(numbers) => {
                let RankedNumbers { codes, distinct } = RankedNumbers::new(&numbers.dense());
                Self { codes, count: distinct.len() }
            }
        }
    }
}

struct Target {
    values: Coded,
    is_quantity: bool,
}

impl Target {
    fn new(column: &Column) -> Self {
        let values = Coded::new(column);
        Self { is_quantity: column.numbers().is_some() && values.count > MOST_CLASSES, values }
    }

    /// What is compared between groups of rows: a quantity's ranks and their distances from the middle, or
    /// an indicator of each common class. NaN is a gap.
    fn scores(&self) -> Vec<Vec<f64>> {
        let Coded { codes, count } = &self.values;
        let sizes = count_codes(codes, *count);
        if self.is_quantity {
            let ranks = average_ranks(codes, *count);
            let middle = sizes.iter().sum::<usize>() as f64 / 2.0;
            let distances = ranks.iter().map(|rank| (rank - middle).abs()).collect();
            return vec![ranks, distances];
        }
        let mut classes: Vec<u32> = (0..*count as u32).collect();
        classes.sort_by_key(|&class| Reverse(sizes[class as usize]));
        let indicator = |class: u32| {
            codes
                .iter()
                .map(|&code| if code == MISSING { f64::NAN } else { f64::from(code == class) })
                .collect()
        };
        classes.into_iter().take(MOST_CLASSES).map(indicator).collect()
    }

    /// An analysis of variance over a column's names, or over its numbers in 2, 4, 8 and more intervals.
    /// The wide intervals show a trend, and the narrow ones batches and cycles.
    fn depends_on(&self, column: &Column) -> bool {
        let Coded { codes, count } = Coded::new(column);
        let mut group_counts = vec![count];
        if column.numbers().is_some() {
            group_counts
                .extend((1..usize::BITS).map(|power| 1 << power).take_while(|&groups| groups < count));
        }
        let scores = self.scores();
        let level = SIGNIFICANCE / (scores.len() * group_counts.len()) as f64;
        group_counts.iter().any(|&groups| {
            let group_of = |&code: &u32| (code != MISSING).then(|| code as usize * groups / count);
            let group_of: Vec<Option<usize>> = codes.iter().map(group_of).collect();
            scores.iter().any(|score| p_value(&group_of, groups, score).is_some_and(|p| p < level))
        })
    }

    /// Whether, in the order of a column whose numbers all differ, a quantity only rises or falls, or each
    /// class is one block.
    fn is_sorted_by(&self, column: &Column) -> bool {
        let mut in_order = vec![MISSING; self.values.codes.len()];
        for (&place, &value) in Coded::new(column).codes.iter().zip(&self.values.codes) {
            in_order[place as usize] = value;
        }
        in_order.retain(|&value| value != MISSING);
        in_order.dedup();
        let is_monotonic = in_order.is_sorted() || in_order.iter().rev().is_sorted();
        is_monotonic || (!self.is_quantity && in_order.len() == self.values.count)
    }
}

/// The chance that groups differ so much in their mean score, if they are alike. None where it is undefined.
fn p_value(group_of: &[Option<usize>], groups: usize, scores: &[f64]) -> Option<f64> {
    let mut sums = vec![0.0; groups];
    let mut sizes = vec![0.0; groups];
    let mut squares = 0.0;
    for (group, &score) in group_of.iter().zip(scores) {
        let Some(group) = group.filter(|_| !score.is_nan()) else { continue };
        sums[group] += score;
        sizes[group] += 1.0;
        squares += score * score;
    }
    let rows: f64 = sizes.iter().sum();
    let total: f64 = sums.iter().sum();
    let filled = || sums.iter().zip(&sizes).filter(|(_, size)| **size > 0.0);
    let between = filled().map(|(sum, size)| sum * sum / size).sum::<f64>() - total * total / rows;
    let explained = between / (squares - total * total / rows);
    let groups = filled().count() as f64;
    let by_chance = Beta::new((groups - 1.0) / 2.0, (rows - groups) / 2.0).ok()?;
    explained.is_finite().then(|| by_chance.sf(explained.clamp(0.0, 1.0)))
}
