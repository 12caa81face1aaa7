//! The shape of a numeric target, and how each attribute alone goes with it.

use rayon::prelude::*;

use super::{CONSTANT_TARGET, correlation, standardized};
use crate::dataset::{RankedNumbers, average_ranks, count_codes};
use crate::metafeatures::profile::Profile;
use crate::metafeatures::sample::Attribute;
use crate::metafeatures::statistical::average_or;
use crate::metafeatures::{Extraction, Named, Reason, Value, named};

const CORRELATIONS: [&str; 6] = [
    "target_corr_max",
    "target_corr_mean",
    "target_rank_corr_max",
    "target_rank_corr_mean",
    "target_eta_max",
    "target_eta_mean",
];

pub(super) fn extract(data: &Extraction, target: &[f64]) -> Named {
    [distribution(target), named(CORRELATIONS, correlations(data, target))].concat()
}

fn distribution(target: &[f64]) -> Named {
    let profile = Profile::from_parts(target, 0).expect("a dataset has rows, each with a target");
    let shape = profile.shape.ok_or(CONSTANT_TARGET);
    let RankedNumbers { codes, distinct } = RankedNumbers::new(target);
    let commonest = count_codes(&codes, distinct.len()).into_iter().max().unwrap_or_default();
    let rows = target.len() as f64;
    vec![
        ("target_skewness", shape.map(|shape| shape.skewness)),
        ("target_kurtosis", shape.map(|shape| shape.kurtosis)),
        ("target_outliers", Ok(profile.outlier_share)),
        ("target_distinct", Ok(distinct.len() as f64 / rows)),
        ("target_mode", Ok(commonest as f64 / rows)),
    ]
}

/// A numeric column's values and ranks, both standardised.
struct Standardized {
    values: Vec<f64>,
    ranks: Vec<f64>,
}

impl Standardized {
    /// None for a nominal or constant attribute.
    fn new(attribute: &Attribute) -> Option<Self> {
        let values = standardized(attribute.scaled()?)?;
        Some(Self { values, ranks: standardized(average_ranks(&attribute.codes, attribute.levels))? })
    }
}

fn correlations(data: &Extraction, target: &[f64]) -> Result<[Value; 6], Reason> {
    const NO_NUMBERS: Reason = "no numeric attribute varies";
    const NO_NOMINAL: Reason = "no nominal attribute has two values, and fewer than rows";
    let selection = data.sampler.for_target_correlations();
    let target: Vec<f64> = selection.rows.iter().map(|&row| target[row]).collect();
    let target = Standardized::new(&Attribute::from_numbers(&target)).ok_or(CONSTANT_TARGET)?;
    let attributes = data.attributes_in(&selection);
    let with_target = |own: Standardized| {
        (correlation(&own.values, &target.values).abs(), correlation(&own.ranks, &target.ranks).abs())
    };
    let (pearson, spearman): (Vec<f64>, Vec<f64>) =
        attributes.par_iter().filter_map(Standardized::new).map(with_target).unzip();
    let nominal = attributes.iter().filter(|attribute| attribute.numbers.is_none());
    let ratios: Vec<f64> =
        nominal.filter_map(|attribute| correlation_ratio(attribute, &target.values)).collect();
    let highest = |values: &[f64], reason| values.iter().copied().reduce(f64::max).ok_or(reason);
    Ok([
        highest(&pearson, NO_NUMBERS),
        average_or(&pearson, NO_NUMBERS),
        highest(&spearman, NO_NUMBERS),
        average_or(&spearman, NO_NUMBERS),
        highest(&ratios, NO_NOMINAL),
        average_or(&ratios, NO_NOMINAL),
    ])
}

/// The root of the share of variance between the attribute's values, missing being one. The share is adjusted
/// for their number (Kelley's epsilon squared), so that an identifier explains nothing.
fn correlation_ratio(attribute: &Attribute, target: &[f64]) -> Option<f64> {
    let mut sums = vec![0.0; attribute.levels + 1];
    let mut counts = vec![0_usize; attribute.levels + 1];
    for (&code, value) in attribute.codes.iter().zip(target) {
        let group = attribute.levels.min(code as usize);
        sums[group] += value;
        counts[group] += 1;
    }
    let occurring = || sums.iter().zip(&counts).filter(|(_, count)| **count > 0);
    let groups = occurring().count();
    let rows = target.len();
    if groups < 2 || groups == rows {
        return None;
    }
    let between = occurring().map(|(sum, &count)| sum * sum / count as f64).sum::<f64>() / rows as f64;
    let adjusted = 1.0 - (1.0 - between) * (rows - 1) as f64 / (rows - groups) as f64;
    Some(adjusted.clamp(0.0, 1.0).sqrt())
}
