//! Keeps each feature to one type, and numbers the categories.

use whichalgo_core::error::{Result, bail};
use whichalgo_core::feature::{FeatureValue, are_booleans, as_boolean};

use super::checks::{ANY, check_name, check_number};
use super::state::WriteState;
use crate::store::{Facts, ProblemRecord};

/// Every write reads and writes all categories, with the catalog.
const MOST_CATEGORIES: usize = 4096;

/// A number as it is, and a category as its number. A feature's first known value settles its type.
pub(super) fn stored_value(write: &mut WriteState<'_>, feature: u32, value: FeatureValue<'_>) -> Result<f64> {
    let has_categories = write.catalog.categories.contains_key(&feature);
    match value.normalized() {
        FeatureValue::Number(number) if number.is_nan() || !has_categories => {
            let name = write.catalog.features.name(feature);
            check_number(format_args!("the feature {name:?}"), number, ANY)?;
            Ok(number)
        }
        FeatureValue::Number(number) => number_among_categories(write, feature, number),
        value if has_categories || !holds_numbers(write, feature)? => category_number(write, feature, value),
        FeatureValue::Boolean(flag) => Ok(f64::from(flag)),
        text => Err(text.is_no_number(write.catalog.features.name(feature))),
    }
}

/// Only 1 and 0 are taken, for a feature of booleans.
fn number_among_categories(write: &mut WriteState<'_>, feature: u32, number: f64) -> Result<f64> {
    let categories = write.catalog.sorted_categories(feature).unwrap_or_default();
    match as_boolean(number).filter(|_| are_booleans(&categories)) {
        Some(flag) => category_number(write, feature, flag.into()),
        None => {
            Err(FeatureValue::Number(number)
                .is_no_category(write.catalog.features.name(feature), &categories))
        }
    }
}

fn category_number(write: &mut WriteState<'_>, feature: u32, value: FeatureValue<'_>) -> Result<f64> {
    let category = value.as_category().unwrap_or_default();
    let known = write.catalog.categories.get(&feature);
    if let Some(id) = known.and_then(|known| known.id(category)) {
        return Ok(id.into());
    }
    check_name("category", category)?;
    if known.is_some_and(|known| {
        known.id_limit() >= MOST_CATEGORIES && known.by_name().count() >= MOST_CATEGORIES
    }) {
        let name = write.catalog.features.name(feature);
        bail!(
            [Feature: name],
            "the feature {name:?} has more than {MOST_CATEGORIES} categories, too many to learn from; \
             give fewer kinds, or keep it as a tag"
        );
    }
    Ok(write.catalog.categories.entry(feature).or_default().intern(category).into())
}

/// For a feature without categories, whether any problem has a known value of it, overridden or not.
pub(super) fn holds_numbers(write: &mut WriteState<'_>, feature: u32) -> Result<bool> {
    if write.pending_facts.numeric_features.contains(&feature) {
        return Ok(true);
    }
    let has_value = |facts: &Facts| facts.features.known().any(|(id, _)| id == feature);
    let is_pending = write.pending_facts.layers.iter().any(|layer| has_value(&layer.facts));
    let may_be_stored = write.catalog.features.uses(feature) > 0;
    let is_in = |record: &ProblemRecord| record.layers.iter().any(has_value);
    let holds = is_pending || may_be_stored && ProblemRecord::any(write.writer.tables(), is_in)?;
    write.pending_facts.numeric_features.extend(holds.then_some(feature));
    Ok(holds)
}
