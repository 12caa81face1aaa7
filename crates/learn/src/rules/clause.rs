//! One part of a finished rule, in terms of the features.

use serde::{Deserialize, Serialize};
use whichalgo_core::feature::are_booleans;

use super::condition::Condition;
use crate::{Categories, Input};

/// A missing value meets no clause.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub(super) enum Clause {
    Threshold(Condition),
    Category { feature: usize, code: u32, name: String, is_equal: bool },
}

impl Clause {
    /// From a condition on one of the `inputs`.
    pub fn new(condition: Condition, inputs: &[Input], categories: &Categories) -> Self {
        let input = inputs[condition.feature];
        let feature = input.feature;
        let (Some(code), Some(Some(names))) = (input.category(), categories.get(feature)) else {
            return Self::Threshold(Condition { feature, ..condition });
        };
        // What is not true reads better as false.
        let is_other_boolean = !condition.above && names.len() == 2 && are_booleans(names);
        let code = if is_other_boolean { 1 - code } else { code };
        let name = names[code as usize].clone();
        Self::Category { feature, code, name, is_equal: condition.above || is_other_boolean }
    }

    pub fn holds(&self, features: &[f64]) -> bool {
        match *self {
            Self::Threshold(condition) => condition.holds(features[condition.feature]),
            Self::Category { feature, code, is_equal, .. } => {
                !features[feature].is_nan() && (features[feature] == f64::from(code)) == is_equal
            }
        }
    }

    pub fn describe(&self, feature_names: &[String]) -> String {
        match self {
            Self::Threshold(condition) => condition.describe(feature_names),
            Self::Category { feature, name, is_equal, .. } => {
                format!("{} {} {name}", feature_names[*feature], if *is_equal { "=" } else { "!=" })
            }
        }
    }
}
