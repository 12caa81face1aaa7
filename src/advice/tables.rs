//! Advice as tables, and in words what has no column.

use super::{Advice, Answer, Candidate, Expected, FiredRule, Neighbor, Outcome, Question};
use crate::message::{Field, Notice, command, notice};
use crate::table::{Columns, Table};

/// The rules of more problems than this are too many to read.
const MOST_PROBLEMS_EXPLAINED: usize = 3;
const MOST_RULES_EXPLAINED: usize = 10;
const MOST_FEATURES_EXPLAINED: usize = 3;

/// One algorithm on one neighbour of one problem.
struct EvidenceRow<'a> {
    problem: &'a str,
    neighbor: &'a Neighbor,
    algorithm: &'a str,
    outcome: &'a Outcome,
}

impl Advice {
    /// The table of the command that was asked: `recommend`, `rank` or `neighbors`.
    pub fn to_table(&self) -> Table {
        match self.question {
            Question::Neighbors => self.neighbor_table(),
            Question::Recommend | Question::Rank => {
                self.candidate_columns().table(self.notice_details.clone())
            }
        }
    }

    /// The neighbours behind the answers: `problem, neighbor, distance`.
    ///
    /// Where the options set an objective or algorithms, `best` and `appropriate` follow, with names joined by `;`.
    pub fn neighbor_table(&self) -> Table {
        let rows = || {
            self.answers
                .iter()
                .flat_map(|answer| answer.neighbors.iter().map(move |neighbor| (answer, neighbor)))
        };
        let mut columns = Columns::new()
            .text("problem", rows().map(|(answer, _)| &answer.problem))
            .text("neighbor", rows().map(|(_, neighbor)| &neighbor.problem))
            .number("distance", rows().map(|(_, neighbor)| neighbor.distance));
        if self.scope.sets_what_is_best {
            let best = |(answer, neighbor): (&Answer, &Neighbor)| {
                let first =
                    neighbor.outcomes.iter().filter_map(|outcome| outcome.rank).fold(f64::NAN, f64::min);
                self.names_where(answer, neighbor, |outcome| outcome.rank == Some(first))
            };
            let appropriate = |(answer, neighbor)| {
                self.names_where(answer, neighbor, |outcome| outcome.appropriate == Some(true))
            };
            columns = columns.text("best", rows().map(best)).text("appropriate", rows().map(appropriate));
        }
        columns.table(self.notice_details.clone())
    }

    /// How every algorithm did on every neighbour: `problem, neighbor, distance, algorithm, value, rank, appropriate`.
    pub fn evidence_table(&self) -> Table {
        let mut rows = Vec::new();
        for answer in &self.answers {
            for neighbor in &answer.neighbors {
                for (algorithm, outcome) in self.named_outcomes(answer, neighbor) {
                    if outcome.appropriate.is_some() || outcome.value.is_some() {
                        rows.push(EvidenceRow { problem: &answer.problem, neighbor, algorithm, outcome });
                    }
                }
            }
        }
        Columns::new()
            .text("problem", rows.iter().map(|row| row.problem))
            .text("neighbor", rows.iter().map(|row| &row.neighbor.problem))
            .number("distance", rows.iter().map(|row| row.neighbor.distance))
            .text("algorithm", rows.iter().map(|row| row.algorithm))
            .number("value", rows.iter().map(|row| row.outcome.value))
            .number("rank", rows.iter().map(|row| row.outcome.rank))
            .flag("appropriate", rows.iter().map(|row| row.outcome.appropriate == Some(true)))
            .table(self.notice_details.clone())
    }

    /// What the tables have no column for, to show beside them: the task, the rules that fired for the first
    /// few problems, and the features that the model relies on.
    pub fn explanation(&self) -> Vec<Notice> {
        let mut notices =
            Vec::from_iter(self.task.as_deref().map(|task| task_notice(task, self.target.as_deref())));
        for answer in self.answers.iter().take(MOST_PROBLEMS_EXPLAINED) {
            let problem = &answer.problem;
            let rules = answer.surest_rules();
            for rule in rules.iter().take(MOST_RULES_EXPLAINED) {
                notices.push(
                    notice!(Method, "rule fired for {problem:?}: {rule}").about(Field::Problem, problem),
                );
            }
            if let Some(rest @ 1..) = rules.len().checked_sub(MOST_RULES_EXPLAINED) {
                let all = command("rules");
                notices.push(notice!(Method, "{rest} more fired for {problem:?}; {all} lists them all"));
            }
        }
        if let Some(features) = self.main_features() {
            notices.push(notice!(Method, "across all stored problems, the model relies most on {features}"));
        }
        notices
    }

    /// The first few of the [`importances`](Self::importances) in words, as in `rows (40%), classes (12%)`.
    pub fn main_features(&self) -> Option<String> {
        let describe = |(name, share): &(String, f64)| format!("{name} ({:.0}%)", 100.0 * share);
        let names: Vec<String> =
            self.importances.iter().take(MOST_FEATURES_EXPLAINED).map(describe).collect();
        (!names.is_empty()).then(|| names.join(", "))
    }

    fn named_outcomes<'a>(
        &'a self,
        answer: &'a Answer,
        neighbor: &'a Neighbor,
    ) -> impl Iterator<Item = (&'a str, &'a Outcome)> {
        let name = |position: usize| match answer.candidates.get(position) {
            Some(candidate) => candidate.algorithm.as_str(),
            None => &self.scope.algorithms.names[position],
        };
        neighbor.outcomes.iter().enumerate().map(move |(position, outcome)| (name(position), outcome))
    }

    fn names_where(&self, answer: &Answer, neighbor: &Neighbor, holds: impl Fn(&Outcome) -> bool) -> String {
        let outcomes = self.named_outcomes(answer, neighbor);
        let mut names: Vec<&str> =
            outcomes.filter_map(|(name, outcome)| holds(outcome).then_some(name)).collect();
        names.sort_unstable();
        names.join(";")
    }

    fn candidate_columns(&self) -> Columns {
        let problems =
            self.answers.iter().flat_map(|answer| answer.candidates.iter().map(|_| &answer.problem));
        let candidates: Vec<&Candidate> = self.answers.iter().flat_map(|answer| &answer.candidates).collect();
        let rows = || candidates.iter();
        let expected = |part: fn(Expected) -> f64| rows().map(move |candidate| candidate.expected.map(part));
        let columns = Columns::new()
            .text("problem", problems)
            .text("algorithm", rows().map(|candidate| &candidate.algorithm));
        let columns = if self.question == Question::Rank {
            columns
                .number("rank", rows().map(|candidate| candidate.rank))
                .number("score", rows().map(|candidate| candidate.score))
        } else {
            columns
                .number("probability", rows().map(|candidate| candidate.probability))
                .flag("recommended", rows().map(|candidate| candidate.recommended))
        };
        let columns = columns
            .flag("pick", rows().map(|candidate| candidate.pick))
            .number("expected", expected(|expected| expected.mean))
            .number("expected_low", expected(|expected| expected.low))
            .number("expected_high", expected(|expected| expected.high));
        self.parameters.add_to(columns, rows().map(|candidate| candidate.algorithm.as_str()))
    }
}

pub(super) fn task_notice(task: &str, target: Option<&str>) -> Notice {
    let notice = match target {
        Some(target) => {
            notice!(Task, "the task is {task}, with the target {target:?}").about(Field::Column, target)
        }
        None => notice!(Task, "the task is {task}"),
    };
    notice.about(Field::Task, task)
}

impl std::fmt::Display for FiredRule {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        let Self { better, worse, rule, confidence } = self;
        write!(f, "{better} beats {worse} when {rule} (confidence {confidence:.2})")
    }
}
