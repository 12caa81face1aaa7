//! The `statistical` family: counts and moments here, the rest in `covariance` and `entropy`.

use whichalgo_core::error::Result;

use super::profile::Profile;
use super::{Classes, Extraction, Named, Reason, Value, covariance, entropy};

pub(super) const NO_NUMBERS: Reason = "no numeric attribute has a value";
pub(super) const ALL_CONSTANT: Reason = "every numeric attribute is constant";

pub(super) fn extract(data: &Extraction) -> Result<Named> {
    Ok([counts(data), moments(data), covariance::extract(data)?, entropy::extract(data)].concat())
}

fn counts(data: &Extraction) -> Named {
    let rows = data.rows as f64;
    let attributes = data.attributes.len() as f64;
    let class_share = |pick: fn(usize, usize) -> usize| {
        let Classes { sizes, .. } = data.classes()?;
        Ok(sizes.iter().copied().fold(sizes[0], pick) as f64 / rows)
    };
    let nominal = || data.attributes.iter().filter_map(|column| column.nominal());
    let mut has_missing = vec![false; data.rows];
    let mut missing = 0_usize;
    for row in data.attributes.iter().flat_map(|column| column.missing_rows()) {
        has_missing[row] = true;
        missing += 1;
    }
    vec![
        ("ins_num", Ok(rows)),
        ("attr_num", Ok(attributes)),
        ("target_num", data.classes().map(|classes| classes.sizes.len() as f64)),
        ("target_min", class_share(usize::min)),
        ("target_max", class_share(usize::max)),
        ("pro_bin", Ok(nominal().filter(|column| column.names.len() == 2).count() as f64 / attributes)),
        ("pro_nom", Ok(nominal().count() as f64 / attributes)),
        ("pro_num", Ok((attributes - nominal().count() as f64) / attributes)),
        ("pro_miss_ins", Ok(has_missing.iter().filter(|&&has_missing| has_missing).count() as f64 / rows)),
        ("pro_miss_values", Ok(missing as f64 / (rows * attributes))),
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
        ("std", average(|profile| profile.standard_deviation, ONE_VALUE)),
        ("percentile", average(|profile| Some(profile.upper_quartile), NO_NUMBERS)),
        ("iqr", average(|profile| Some(profile.interquartile_range), NO_NUMBERS)),
        ("prop_outlier", average(|profile| Some(f64::from(profile.outlier_share > 0.0)), NO_NUMBERS)),
        ("skewness", average(|profile| Some(profile.shape?.skewness), ALL_CONSTANT)),
        ("kurtosis", average(|profile| Some(profile.shape?.kurtosis), ALL_CONSTANT)),
    ]
}

pub(super) fn average_or(values: &[f64], reason: Reason) -> Value {
    if values.is_empty() {
        return Err(reason);
    }
    let count = values.len() as f64;
    let sum: f64 = values.iter().sum();
    // A sum can overflow where the mean does not.
    Ok(if sum.is_finite() { sum / count } else { values.iter().map(|value| value / count).sum() })
}
