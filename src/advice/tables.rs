//! Advice as tables.

use super::answer::Question;
use super::{Advice, Expected};
use crate::table::{Columns, Table};

impl Advice {
    /// The table of the command that was asked: `recommend`, `rank` or `neighbors`.
    pub fn to_table(&self) -> Table {
        let columns = if self.question == Question::Neighbors {
            self.neighbor_columns()
        } else {
            self.candidate_columns()
        };
        columns.table(self.notice_details.clone())
    }

    /// The neighbours behind the answers: `problem, neighbor, distance`.
    pub fn neighbor_table(&self) -> Table {
        self.neighbor_columns().table(self.notice_details.clone())
    }

    /// How every algorithm did on every neighbour: `problem, neighbor, distance, algorithm, value, rank, appropriate`.
    pub fn evidence_table(&self) -> Table {
        let cells = || {
            let neighbors = self
                .answers
                .iter()
                .flat_map(|answer| answer.neighbors.iter().map(move |neighbor| (answer, neighbor)));
            let cells = neighbors.flat_map(|(answer, neighbor)| {
                answer
                    .candidates
                    .iter()
                    .zip(&neighbor.outcomes)
                    .map(move |cell| (answer, neighbor, cell.0, cell.1))
            });
            cells.filter(|cell| cell.3.appropriate.is_some() || cell.3.value.is_some())
        };
        Columns::new()
            .text("problem", cells().map(|cell| &cell.0.problem))
            .text("neighbor", cells().map(|cell| &cell.1.problem))
            .number("distance", cells().map(|cell| cell.1.distance))
            .text("algorithm", cells().map(|cell| &cell.2.algorithm))
            .number("value", cells().map(|cell| cell.3.value))
            .number("rank", cells().map(|cell| cell.3.rank))
            .flag("appropriate", cells().map(|cell| cell.3.appropriate == Some(true)))
            .table(self.notice_details.clone())
    }

    fn neighbor_columns(&self) -> Columns {
        let rows = || {
            self.answers
                .iter()
                .flat_map(|answer| answer.neighbors.iter().map(move |neighbor| (answer, neighbor)))
        };
        Columns::new()
            .text("problem", rows().map(|row| &row.0.problem))
            .text("neighbor", rows().map(|row| &row.1.problem))
            .number("distance", rows().map(|row| row.1.distance))
    }

    fn candidate_columns(&self) -> Columns {
        let rows = || {
            self.answers
                .iter()
                .flat_map(|answer| answer.candidates.iter().map(move |candidate| (answer, candidate)))
        };
        let expected = |part: fn(Expected) -> f64| rows().map(move |row| row.1.expected.map(part));
        let columns = Columns::new()
            .text("problem", rows().map(|row| &row.0.problem))
            .text("algorithm", rows().map(|row| &row.1.algorithm));
        let columns = match self.question {
            Question::Rank => columns
                .number("rank", rows().map(|row| row.1.rank))
                .number("score", rows().map(|row| row.1.score)),
            _ => columns
                .number("probability", rows().map(|row| row.1.probability))
                .flag("recommended", rows().map(|row| row.1.recommended)),
        };
        columns
            .flag("pick", rows().map(|row| row.1.pick))
            .number("expected", expected(|expected| expected.mean))
            .number("expected_low", expected(|expected| expected.low))
            .number("expected_high", expected(|expected| expected.high))
    }
}
