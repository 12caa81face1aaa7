//! The part of a store that a page is about.

use std::sync::Arc;

use whichalgo_core::error::{Result, counted};
use whichalgo_report::markup::clip;
use whichalgo_report::page::NAME_ROOM;

use crate::advice::ranked_problems;
use crate::options::Options;
use crate::snapshot::{ProblemSet, ResolvedScope, Snapshot};

pub(crate) struct StoreContents<'a> {
    pub snapshot: &'a Snapshot,
    pub options: &'a Options,
    pub scope: Arc<ResolvedScope>,
    pub set: Arc<ProblemSet>,
}

impl<'a> StoreContents<'a> {
    pub fn new(snapshot: &'a Snapshot, options: &'a Options) -> Result<Self> {
        let (scope, set) = ranked_problems(snapshot, options)?;
        Ok(Self { snapshot, options, scope, set })
    }

    /// The limit on stored problems that leaves about `most` of those that pass the filter.
    pub fn limit(&self, most: usize) -> usize {
        self.snapshot.problem_count().div_ceil(self.set.problems.len().div_ceil(most))
    }

    pub fn group_count(&self) -> usize {
        self.set.training.groups.iter().collect::<std::collections::BTreeSet<_>>().len()
    }

    pub fn summary(&self) -> String {
        let goal = &self.scope.goal;
        let groups = if self.set.has_groups {
            format!(" in {}", counted(self.group_count(), "group"))
        } else {
            String::new()
        };
        let weight = if goal.time_weight > 0.0 {
            format!(" at time weight {}", goal.time_weight)
        } else {
            String::new()
        };
        format!(
            "{}{groups} · {} · {} · {} {}{weight}",
            counted(self.set.problems.len(), "problem"),
            counted(self.scope.algorithms.len(), "algorithm"),
            counted(self.scope.features.feature_ids.len(), "feature"),
            if goal.maximize { "highest" } else { "lowest" },
            clip(&goal.name, NAME_ROOM),
        )
    }

    /// The problems that something rests on, as in `a sample of 3000 of the 9000 problems`.
    pub fn share_of_problems(&self, count: usize) -> String {
        match self.set.problems.len() {
            all if count < all => format!("a sample of {count} of the {all} problems"),
            all => counted(all, "problem"),
        }
    }
}
