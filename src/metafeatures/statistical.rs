//! Counts, moments and entropies.

use rayon::prelude::*;

use super::profile::Profile;
use super::{Extraction, Named, Reason, Value, covariance, named};
use crate::dataset::Nominal;
use crate::error::Result;

pub(super) const NO_NUMBERS: Reason = "no numeric attribute has a value";
pub(super) const ALL_CONSTANT: Reason = "every numeric attribute is constant";

pub(super) fn extract(data: &Extraction) -> Result<Named> {
    Ok([counts(data), moments(data), covariance::extract(data)?, entropies(data)].concat())
}

fn counts(data: &Extraction) -> Named {
    let rows = data.rows as f64;
    let attributes = data.attributes.len() as f64;
    let sizes = data.classes.map(Nominal::counts);
    let class_share = |pick: fn(usize, usize) -> usize| {
        sizes
            .as_ref()
            .map(|sizes| sizes.iter().copied().fold(sizes[0], pick) as f64 / rows)
            .map_err(|reason| *reason)
    };
    let nominal = || data.attributes.iter().filter_map(|column| column.nominal());
    let mut gaps = vec![0_u32; data.rows];
    for column in &data.attributes {
        gaps.iter_mut().enumerate().for_each(|(row, gaps)| *gaps += u32::from(column.is_missing(row)));
    }
    vec![
        ("ins_num", Ok(rows)),
        ("attr_num", Ok(attributes)),
        ("target_num", data.classes.map(|classes| classes.names.len() as f64)),
        ("target_min", class_share(usize::min)),
        ("target_max", class_share(usize::max)),
        ("pro_bin", Ok(nominal().filter(|column| column.names.len() == 2).count() as f64 / attributes)),
        ("pro_nom", Ok(nominal().count() as f64 / attributes)),
        ("pro_num", Ok((attributes - nominal().count() as f64) / attributes)),
        ("pro_miss_ins", Ok(gaps.iter().filter(|&&gaps| gaps > 0).count() as f64 / rows)),
        ("pro_miss_values", Ok(gaps.iter().map(|&gaps| f64::from(gaps)).sum::<f64>() / (rows * attributes))),
    ]
}

fn moments(data: &Extraction) -> Named {
    const ALL_ZERO: Reason = "every known number is 0";
    const ONE_VALUE: Reason = "no numeric attribute has two known cells";
    let profiles: Vec<&Profile> = data.profiles().iter().flatten().collect();
    let average = |measure: fn(&Profile) -> Option<f64>, reason: Reason| {
        let defined: Vec<f64> = profiles.iter().filter_map(|profile| measure(profile)).collect();
        average_or(&defined, if profiles.is_empty() { NO_NUMBERS } else { reason })
    };
    vec![
        ("mean_geo", average(|profile| profile.geometric_mean, ALL_ZERO)),
        ("mean_harm", average(|profile| profile.harmonic_mean, ALL_ZERO)),
        ("mean_trim", average(|profile| Some(profile.trimmed_mean), NO_NUMBERS)),
        ("mad", average(|profile| Some(profile.mean_deviation), NO_NUMBERS)),
        ("var", average(|profile| profile.variance, ONE_VALUE)),
        ("std", average(|profile| profile.variance.map(f64::sqrt), ONE_VALUE)),
        ("percentile", average(|profile| Some(profile.upper_quartile), NO_NUMBERS)),
        ("iqr", average(|profile| Some(profile.interquartile_range), NO_NUMBERS)),
        ("prop_outlier", average(|profile| Some(f64::from(profile.has_outlier)), NO_NUMBERS)),
        ("skewness", average(|profile| Some(profile.shape?.0), ALL_CONSTANT)),
        ("kurtosis", average(|profile| Some(profile.shape?.1), ALL_CONSTANT)),
    ]
}

fn average_or(values: &[f64], reason: Reason) -> Value {
    if values.is_empty() { Err(reason) } else { Ok(values.iter().sum::<f64>() / values.len() as f64) }
}

fn entropies(data: &Extraction) -> Named {
    const NO_NOMINAL: Reason = "there is no nominal attribute";
    let nominal: Vec<&Nominal> = data.attributes.iter().filter_map(|column| column.nominal()).collect();
    let own: Vec<f64> = nominal.par_iter().map(|column| entropy_of(column)).collect();
    let attribute_entropy = average_or(&own, NO_NOMINAL);
    let class_entropy = data.classes.map(entropy_of);
    let mutual_information = data.classes.and_then(|classes| {
        let class_entropy = class_entropy?;
        let shared = |(column, own): (&&Nominal, &f64)| {
            (own + class_entropy - joint_entropy(column, classes)).max(0.0)
        };
        average_or(&nominal.par_iter().zip(&own).map(shared).collect::<Vec<_>>(), NO_NOMINAL)
    });
    let per_shared_bit = |bits: Value| match mutual_information? {
        shared if shared < 1e-12 => Err("the nominal attributes tell nothing about the class"),
        shared => Ok(bits? / shared),
    };
    let noise_to_signal = per_shared_bit(attribute_entropy).map(|ratio| ratio - 1.0);
    named(
        ["class_entropy", "attr_entropy", "mutual_info", "en_attr", "ns_ratio"],
        Ok([
            class_entropy,
            attribute_entropy,
            mutual_information,
            per_shared_bit(class_entropy),
            noise_to_signal,
        ]),
    )
}

/// In bits, with missing as a value of its own.
fn entropy_of(column: &Nominal) -> f64 {
    let counts = column.counts();
    let rows = column.codes.len();
    let missing = rows - counts.iter().sum::<usize>();
    entropy(counts.into_iter().chain([missing]), rows)
}

/// Counts by sorting, since a table of values by classes can be far larger than the data.
fn joint_entropy(first: &Nominal, second: &Nominal) -> f64 {
    let mut pairs: Vec<u64> =
        first.codes.iter().zip(&second.codes).map(|(&a, &b)| u64::from(a) << 32 | u64::from(b)).collect();
    pairs.sort_unstable();
    entropy(pairs.chunk_by(|a, b| a == b).map(<[u64]>::len), pairs.len())
}

fn entropy(counts: impl Iterator<Item = usize>, rows: usize) -> f64 {
    let shares = counts.filter(|&count| count > 0).map(|count| count as f64 / rows as f64);
    shares.map(|share| -share * libm::log2(share)).sum()
}
