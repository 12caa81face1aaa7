//! The outcome of an experiment.

use std::collections::BTreeMap;
use std::sync::Arc;

use whichalgo_core::message::Notice;
use whichalgo_core::stats::jackknife::effective_groups;
use whichalgo_learn::rules::MetaRules;

use super::verdict::{Judgement, judge};
use super::{Protocol, Score};
use crate::snapshot::{ProblemSet, ResolvedScope};

/// The held-out figures of an experiment.
#[derive(Clone)]
#[non_exhaustive]
pub struct Evaluation {
    /// How problems were held out.
    pub protocol: Protocol,
    /// The baseline first, then the methods in the order asked for.
    pub scores: Vec<Score>,
    /// What the reader should know.
    pub notices: Vec<Notice>,
    pub(super) problem_set: Arc<ProblemSet>,
    pub(super) scope: Arc<ResolvedScope>,
    pub(super) groups: ScoredGroups,
    pub(super) judgements: Vec<Judgement>,
    /// Whether schedules were asked for with a number of cores.
    pub(super) shows_cores: bool,
}

/// The groups of the problems that were scored.
#[derive(Clone, Copy)]
pub(super) struct ScoredGroups {
    pub problems: usize,
    pub count: usize,
    /// The number of equal groups that would tell as much.
    pub effective: f64,
}

impl ScoredGroups {
    /// From the group of each scored problem.
    pub fn new(groups: impl IntoIterator<Item = u32>) -> Self {
        let mut sizes = BTreeMap::<u32, usize>::new();
        groups.into_iter().for_each(|group| *sizes.entry(group).or_default() += 1);
        Self {
            problems: sizes.values().sum(),
            count: sizes.len(),
            effective: effective_groups(sizes.values().map(|&size| size as f64)),
        }
    }
}

impl Evaluation {
    pub(super) fn new(
        protocol: Protocol,
        problem_set: Arc<ProblemSet>,
        scope: Arc<ResolvedScope>,
        scores: Vec<Score>,
        groups: ScoredGroups,
        notices: Vec<Notice>,
    ) -> Self {
        let judgements = judge(&scores, problem_set.training.by_slowdown);
        let mut evaluation =
            Self { protocol, scores, notices, problem_set, scope, groups, judgements, shows_cores: false };
        evaluation.notices.extend(evaluation.verdict_notices());
        evaluation
    }

    /// The number of problems that were held out and scored.
    pub fn problem_count(&self) -> usize {
        self.groups.problems
    }

    /// The method's name, with whatever tells it from the other rows.
    pub(super) fn label(&self, score: &Score) -> String {
        let mut label = score.method.to_string();
        if score.meta_rules != MetaRules::None {
            label += &format!("+{}", score.meta_rules);
        }
        let is_swept = self.scores.iter().any(|other| other.method == score.method && other.k != score.k);
        if let Some(k) = score.k.filter(|_| is_swept) {
            label += &format!(" k={k}");
        }
        label
    }
}

impl std::fmt::Debug for Evaluation {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        f.debug_struct("Evaluation")
            .field("protocol", &self.protocol)
            .field("scores", &self.scores)
            .finish_non_exhaustive()
    }
}
