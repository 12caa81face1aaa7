//! A sample as numeric columns, which is what the regression landmarkers learn from.

use std::cmp::Reverse;

use super::standardized;
use crate::dataset::count_codes;
use crate::metafeatures::sample::Attribute;

/// Trees split a column between at most this many bins.
pub(super) const BINS: usize = 32;
/// A nominal value gets an indicator if it has this many rows and is among the commonest of its attribute.
const FEWEST_ROWS_PER_VALUE: usize = 5;
const MOST_INDICATORS: usize = 32;
/// With many attributes each gets fewer indicators, so that there are about this many columns at most.
const MOST_COLUMNS: usize = 2_000;
/// A standardised value is clipped here, so that one wild cell does not decide a fit.
const FURTHEST: f64 = 5.0;

pub(super) struct DesignColumn {
    /// The place in the sample of the attribute that it comes from.
    pub attribute: usize,
    /// Standardised and clipped for a numeric attribute, with missing values at 0; an indicator of a nominal value.
    pub values: Vec<f64>,
    /// Each row's bin. The bins rise with the values, and hold about equally many rows.
    pub bins: Vec<u8>,
    /// The values at which the additive model may bend.
    pub knots: Vec<f64>,
}

pub(super) fn design_columns(attributes: &[Attribute]) -> Vec<DesignColumn> {
    let most_indicators = (MOST_COLUMNS / attributes.len()).clamp(1, MOST_INDICATORS);
    let mut columns = Vec::new();
    for (place, attribute) in attributes.iter().enumerate() {
        if attribute.numbers.is_some() {
            columns.extend(numeric_column(place, attribute));
        } else {
            columns.extend(indicators(place, attribute, most_indicators));
        }
    }
    columns
}

fn numeric_column(place: usize, attribute: &Attribute) -> Option<DesignColumn> {
    let mut values = standardized(attribute.scaled()?)?;
    let mut sorted = values.clone();
    sorted.sort_unstable_by(f64::total_cmp);
    let cuts = cuts(&sorted);
    let bins = values.iter().map(|value| cuts.partition_point(|cut| cut < value) as u8).collect();
    for value in values.iter_mut().chain(&mut sorted) {
        *value = value.clamp(-FURTHEST, FURTHEST);
    }
    let mut knots = quantiles(&sorted, 5);
    knots.retain(|&knot| sorted[0] < knot && knot < sorted[sorted.len() - 1]);
    Some(DesignColumn { attribute: place, values, bins, knots })
}

/// The highest value of each bin. With few different values, each has a bin of its own.
fn cuts(sorted: &[f64]) -> Vec<f64> {
    let mut distinct = sorted.to_vec();
    distinct.dedup();
    if distinct.len() <= BINS { distinct } else { quantiles(sorted, BINS) }
}

/// The different values that end each of so many equal parts but the last.
fn quantiles(sorted: &[f64], parts: usize) -> Vec<f64> {
    let mut ends: Vec<f64> =
        (1..parts).map(|part| sorted[(sorted.len() * part).div_ceil(parts) - 1]).collect();
    ends.dedup();
    ends
}

fn indicators(place: usize, attribute: &Attribute, most: usize) -> Vec<DesignColumn> {
    let rows = attribute.codes.len();
    let counts = count_codes(&attribute.codes, attribute.levels);
    let is_common = |level: &usize| (FEWEST_ROWS_PER_VALUE..rows).contains(&counts[*level]);
    let mut levels: Vec<usize> = (0..attribute.levels).filter(is_common).collect();
    levels.sort_by_key(|&level| Reverse(counts[level]));
    // Of two values that fill every row, one says it all.
    let is_binary = counts.len() == 2 && counts.iter().sum::<usize>() == rows;
    levels.truncate(if is_binary { 1 } else { most });
    let indicator = |level: usize| {
        let bins: Vec<u8> = attribute.codes.iter().map(|&code| u8::from(code as usize == level)).collect();
        let values = bins.iter().map(|&bin| f64::from(bin)).collect();
        DesignColumn { attribute: place, values, bins, knots: Vec::new() }
    };
    levels.into_iter().map(indicator).collect()
}
