//! Refuses names and numbers that cannot be stored.

use std::fmt::Display;
use std::ops::RangeInclusive;

use whichalgo_core::error::{Result, bail};

/// The longest name, in bytes.
const LONGEST_NAME: usize = 4096;

pub(super) const ANY: RangeInclusive<f64> = f64::MIN..=f64::MAX;
pub(super) const NOT_NEGATIVE: RangeInclusive<f64> = 0.0..=f64::MAX;
pub(super) const SHARE: RangeInclusive<f64> = 0.0..=1.0;

pub(crate) fn check_name(kind: &str, name: &str) -> Result<()> {
    if name.trim().is_empty() {
        bail!("the {kind} has no name; give it one");
    }
    if name.len() > LONGEST_NAME {
        bail!("the {kind}'s name has {} bytes; shorten it to {LONGEST_NAME}", name.len());
    }
    Ok(())
}

pub(super) fn check_algorithm_name(name: &str) -> Result<()> {
    if name == "problem" {
        bail!(
            [Algorithm: name],
            "\"problem\" cannot name an algorithm, since tables of labels use that column; \
             choose another name"
        );
    }
    check_name("algorithm", name)
}

/// NaN passes, since it stands for an unknown value.
pub(super) fn check_number(what: impl Display, value: f64, range: RangeInclusive<f64>) -> Result<()> {
    if value.is_infinite() {
        bail!([Value: value], "{what} is infinite; give a finite number, or leave it empty");
    }
    if value < *range.start() {
        bail!([Value: value], "{what} is {value}; give {} or more", range.start());
    }
    if value > *range.end() {
        bail!([Value: value], "{what} is {value}; give at most {}", range.end());
    }
    Ok(())
}
