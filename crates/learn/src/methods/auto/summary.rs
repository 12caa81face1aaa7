//! What the user should know about how `auto` was fitted.

use serde::{Deserialize, Serialize};
use whichalgo_core::error::counted;
use whichalgo_core::message::{Notice, notice};

use super::TrainingRows;
use super::ensemble::EnsembleData;
use super::validation::FEWEST_GROUPS;
use crate::forest::{MOST_ROWS, MOST_TARGETS};

#[derive(Debug, Serialize, Deserialize)]
pub(super) struct FitSummary {
    problems: usize,
    compared_problems: usize,
    left_out: usize,
    algorithms: usize,
    groups: usize,
    ignores_groups: bool,
    uses_features: bool,
    has_crossover: bool,
}

impl FitSummary {
    pub fn new(
        data: &EnsembleData<'_>,
        rows: &TrainingRows,
        uses_features: bool,
        has_crossover: bool,
    ) -> Self {
        Self {
            problems: data.rows.len(),
            compared_problems: rows.compared.len(),
            left_out: rows.left_out,
            algorithms: data.residuals.priors.len(),
            groups: data.groups.count,
            ignores_groups: data.groups.are_single_problems,
            uses_features,
            has_crossover,
        }
    }

    pub fn notices(&self) -> Vec<Notice> {
        let Self { problems, algorithms, .. } = *self;
        let mut notices = Vec::from_iter(self.validation_notice());
        if self.left_out > 0 {
            let all = problems + self.left_out;
            notices.push(notice!(Sampled, "auto learned from a sample of {problems} of the {all} problems"));
        }
        if problems > MOST_ROWS && self.uses_features {
            notices.push(notice!(
                Sampled,
                "auto grew each tree on its own sample of at most {MOST_ROWS} of {problems} problems"
            ));
        }
        if algorithms > 10 * MOST_TARGETS && self.uses_features {
            notices.push(notice!(
                Method,
                "each of auto's trees chose its splits on {MOST_TARGETS} random mixtures of the \
                 {algorithms} algorithms"
            ));
        }
        if self.compared_problems == 0 {
            notices.push(notice!(
                LittleEvidence,
                "no problem has runs of two algorithms, so auto gives each a probability of 0.5"
            ));
        }
        notices
    }

    fn validation_notice(&self) -> Option<Notice> {
        if self.has_crossover && !self.uses_features {
            Some(notice!(
                LittleEvidence,
                "the winner changes along one feature, so auto goes by the nearest of the {} on either \
                 side; measure more problems near the change to place it better",
                counted(self.compared_problems, "problem"),
            ))
        } else if self.groups < FEWEST_GROUPS {
            Some(notice!(
                Fallback,
                "auto falls back on the baseline: it has {} to learn from, and needs {FEWEST_GROUPS} to \
                 test whether the features help; a problem that was measured gets its own results",
                counted(self.problems, "problem"),
            ))
        } else if !self.uses_features {
            Some(notice!(
                Fallback,
                "auto falls back on the baseline: the features did not help on held-out problems"
            ))
        } else if self.ignores_groups {
            Some(notice!(
                LittleEvidence,
                "with fewer than {FEWEST_GROUPS} groups, auto validated on single problems, so its advice \
                 may not carry over to a new group"
            ))
        } else {
            None
        }
    }
}
