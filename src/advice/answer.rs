//! What a query answers with.

use std::sync::Arc;

use whichalgo_core::message::Notice;

use super::gains::Record;
use super::parameters::ShownParameters;
use crate::queries::Queries;
use crate::snapshot::ResolvedScope;

/// The answers to one query, one per problem.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct Advice {
    /// In the order in which the problems were given.
    pub answers: Vec<Answer>,
    /// What the values measure, in words: the metric, or its ratio adjusted for time.
    pub metric: String,
    /// What the expected costs measure, where the options name a cost.
    pub cost: Option<String>,
    /// The weight of that cost: as given, or as it follows from [`max_cost`](crate::Options::max_cost).
    pub cost_weight: Option<f64>,
    /// The task that the advice is for, where the query or the store names one.
    pub task: Option<String>,
    /// What gains are measured against, where the objective is [relative](crate::Objective::relative_to).
    pub default_algorithm: Option<String>,
    /// The loss that gains are shares of, in words: the metric, or 1 less the metric.
    pub loss: String,
    /// The target column, where the query is one dataset.
    pub target: Option<String>,
    /// The features that the model relies on across all stored problems, not for these in particular, with their
    /// shares, the largest first. Forests alone can tell.
    pub importances: Vec<(String, f64)>,
    /// What the reader should know.
    pub notices: Vec<Notice>,
    pub(crate) question: Question,
    pub(crate) scope: Arc<ResolvedScope>,
    pub(super) parameters: ShownParameters,
}

impl Advice {
    pub(super) fn new(
        question: Question,
        scope: &Arc<ResolvedScope>,
        queries: &Queries,
        answers: Vec<Answer>,
        notices: Vec<Notice>,
    ) -> Self {
        let goal = &scope.goal;
        let metric = if goal.time_weight > 0.0 {
            format!("time-adjusted {} ratio", goal.name)
        } else {
            goal.name.clone()
        };
        Self {
            answers,
            metric,
            cost: None,
            cost_weight: None,
            task: scope.task.clone(),
            default_algorithm: scope.default_algorithm().map(|column| scope.algorithms.names[column].clone()),
            loss: if goal.maximize { format!("1 - {}", goal.name) } else { goal.name.clone() },
            target: queries.target.clone(),
            importances: Vec::new(),
            notices,
            question,
            scope: scope.clone(),
            parameters: ShownParameters::default(),
        }
    }
}

#[derive(Clone, Copy, Debug, PartialEq)]
pub(crate) enum Question {
    Recommend,
    Rank,
    Neighbors,
}

/// The advice for one problem, with its evidence.
#[derive(Clone, Debug, PartialEq)]
#[non_exhaustive]
pub struct Answer {
    /// The problem's name.
    pub problem: String,
    /// Every algorithm, best first; from `recommend`, the pick leads. Empty where only neighbours were asked for.
    pub candidates: Vec<Candidate>,
    /// The most similar stored problems, nearest first.
    pub neighbors: Vec<Neighbor>,
    /// The meta-rules that hold for this problem.
    pub rules: Vec<FiredRule>,
    /// Whether its nearest neighbour is farther than 19 in 20 stored problems are from another group.
    pub unfamiliar: bool,
    /// By candidate, where there is a default algorithm.
    pub(super) records: Vec<Option<Record>>,
}

impl Answer {
    /// The one algorithm to run if only one can be.
    pub fn pick(&self) -> Option<&Candidate> {
        self.candidates.iter().find(|candidate| candidate.pick)
    }

    /// The algorithms worth trying, best first.
    pub fn recommended(&self) -> impl Iterator<Item = &Candidate> {
        self.candidates.iter().filter(|candidate| candidate.recommended)
    }

    /// The rules that hold, the one of highest confidence first.
    pub fn surest_rules(&self) -> Vec<&FiredRule> {
        let mut rules: Vec<&FiredRule> = self.rules.iter().collect();
        rules.sort_by(|a, b| b.confidence.total_cmp(&a.confidence));
        rules
    }
}

/// One algorithm's prospects on a problem.
#[derive(Clone, Debug, PartialEq)]
#[non_exhaustive]
pub struct Candidate {
    /// Its name.
    pub algorithm: String,
    /// Its predicted rank: 1 is best, and ties are averaged.
    pub rank: f64,
    /// What the method ranks by: a probability, a mean rank, votes, a cost that parameters predict, or the
    /// expected value, less the weighted cost where there is one.
    pub score: Option<f64>,
    /// The chance that it is among those tied for best. A method that only ranks has none.
    pub probability: Option<f64>,
    /// Whether it is worth trying. From `rank`, a method that only ranks marks its pick alone.
    pub recommended: bool,
    /// Whether it is the one to run if only one can be.
    pub pick: bool,
    /// The value that it is likely to reach: `auto`'s estimate, or else that of the neighbours.
    pub expected: Option<Expected>,
    /// The share of the [default algorithm](Advice::default_algorithm)'s loss that it is likely to avoid.
    pub gain: Option<Expected>,
    /// How long it is likely to take on this dataset, on the machine that made the stored runs. It is given
    /// where the objective is relative.
    pub expected_seconds: Option<f64>,
    /// What it is likely to cost on this problem, where the options name a [cost](crate::Options::cost).
    pub expected_cost: Option<f64>,
}

/// A value with its uncertainty.
#[derive(Clone, Copy, Debug, PartialEq)]
#[non_exhaustive]
pub struct Expected {
    /// The mean.
    pub mean: f64,
    /// The low end of the range that holds the value four times in five.
    pub low: f64,
    /// The high end.
    pub high: f64,
}

/// A stored problem that resembles the new one.
#[derive(Clone, Debug, PartialEq)]
#[non_exhaustive]
pub struct Neighbor {
    /// Its name.
    pub problem: String,
    /// The Euclidean distance between the scaled features.
    pub distance: f64,
    /// How each algorithm did there, in the order of the answer's candidates, or without any, of the names.
    pub outcomes: Vec<Outcome>,
}

/// How an algorithm did on a stored problem. Everything is `None` where it never ran.
#[derive(Clone, Copy, Debug, PartialEq)]
#[non_exhaustive]
pub struct Outcome {
    /// Its value under the objective; under a relative one, in the metric's own unit.
    pub value: Option<f64>,
    /// Its rank, stretched to the number of candidates where only some of them ran.
    pub rank: Option<f64>,
    /// Whether it was among those tied for best.
    pub appropriate: Option<bool>,
}

/// A meta-rule that holds for a problem.
#[derive(Clone, Debug, PartialEq)]
#[non_exhaustive]
pub struct FiredRule {
    /// The algorithm that tends to win where the rule holds.
    pub better: String,
    /// The one that tends to lose.
    pub worse: String,
    /// The conditions, in the features' own units.
    pub rule: String,
    /// The share of the stored problems meeting the conditions on which it is right.
    pub confidence: f64,
}

pub(super) fn known(value: f64) -> Option<f64> {
    (!value.is_nan()).then_some(value)
}
