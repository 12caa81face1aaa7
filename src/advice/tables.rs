//! Advice as tables.

use whichalgo_tables::table::{Columns, Table};

use super::{Advice, Answer, Candidate, Expected, Neighbor, Outcome, Question};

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
            Question::Recommend | Question::Rank => self.candidate_columns().table(self.notices.clone()),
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
        columns.table(self.notices.clone())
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
            .table(self.notices.clone())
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
        let mut columns = columns
            .flag("pick", rows().map(|candidate| candidate.pick))
            .number("expected", expected(|expected| expected.mean))
            .number("expected_low", expected(|expected| expected.low))
            .number("expected_high", expected(|expected| expected.high));
        if self.cost.is_some() {
            columns = columns.number("expected_cost", rows().map(|candidate| candidate.expected_cost));
        }
        self.parameters.add_to(columns, rows().map(|candidate| candidate.algorithm.as_str()))
    }
}
