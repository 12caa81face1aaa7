//! RIPPER as a plain classifier, to set it against Weka's JRip.

use whichalgo_core::control::Control;
use whichalgo_core::error::Result;
use whichalgo_core::matrix::Matrix;
use whichalgo_core::random::seeded;

use super::ripper::{RuleSet, ripper};
use super::rows::Rows;
use super::sorted::SortedFeatures;

/// One rule set for two classes.
pub struct RipperClassifier(RuleSet);

impl RipperClassifier {
    /// Sorts the features and learns from rows of equal length, in which NaN is missing.
    pub fn fit(rows: &[&[f64]], labels: &[bool], seed: u64) -> Result<Self> {
        let features =
            SortedFeatures::new(&Matrix::from_rows(rows.first().map_or(0, |row| row.len()), rows), &[]);
        let all = Rows::matching(labels, |_| true);
        let positive = Rows::matching(labels, |&label| label);
        ripper(&features, &all, &positive, seeded(seed, 0), &Control::new()).map(Self)
    }

    /// The rules, without the default one.
    pub fn rule_count(&self) -> usize {
        self.0.rules.len()
    }

    /// The class of one row.
    pub fn predict(&self, row: &[f64]) -> bool {
        let mut rules = self.0.rules.iter();
        rules.any(|rule| rule.conditions.iter().all(|c| c.holds(row[c.feature]))) == self.0.predicts_positive
    }
}
