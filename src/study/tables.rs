//! The study as tables.

use whichalgo_core::message::notice;
use whichalgo_tables::table::{Columns, Table};

use super::comparison::Outcome;
use super::{Comparison, Condition, MEASURES, Study, StudyTable, WinDrawLoss};

impl Study {
    /// One of the study's tables. `p_value` is for `mlknn` being better than the method it is set `against`.
    pub fn table(&self, table: StudyTable) -> Table {
        let columns = match table {
            StudyTable::Summary => self.summary_columns(),
            StudyTable::Tests => self.test_columns(),
            StudyTable::Appropriate => self.appropriate_columns(),
            StudyTable::Sweep => self.sweep_columns(),
        };
        columns.table(self.notices.iter().cloned().chain([notice!(Verdict, "{}", self.verdict())]).collect())
    }

    fn comparisons(&self) -> impl Iterator<Item = (&Condition, &Comparison)> + Clone {
        self.conditions
            .iter()
            .flat_map(|condition| condition.comparisons.iter().map(move |comparison| (condition, comparison)))
    }

    fn summary_columns(&self) -> Columns {
        let comparisons = || self.comparisons().map(|(_, comparison)| comparison);
        let columns = comparison_columns(self.comparisons())
            .number("mlknn", comparisons().map(|comparison| comparison.own_mean()))
            .number("other", comparisons().map(|comparison| comparison.other_mean()))
            .text("win_draw_loss", comparisons().map(|comparison| WinDrawLoss::of([comparison]).to_string()));
        self.families.iter().enumerate().fold(columns, |columns, (at, family)| {
            columns.number(
                &format!("p_{family}"),
                comparisons().map(|comparison| comparison.by_family[at].p_better),
            )
        })
    }

    fn test_columns(&self) -> Columns {
        let count = self.families.len();
        let rows = self.comparisons().flat_map(|row| std::iter::repeat_n(row, count));
        let tests = || self.comparisons().flat_map(|(_, comparison)| &comparison.by_family);
        let outcomes = tests().map(|test| match test.outcome {
            Outcome::Win => "win",
            Outcome::Draw => "draw",
            Outcome::Loss => "loss",
        });
        comparison_columns(rows)
            .text("family", self.comparisons().flat_map(|_| &self.families))
            .number("mlknn", tests().map(|test| test.own))
            .number("other", tests().map(|test| test.other))
            .number("p_value", tests().map(|test| test.p_better))
            .number("p_worse", tests().map(|test| test.p_worse))
            .text("outcome", outcomes)
    }

    fn appropriate_columns(&self) -> Columns {
        let objectives = || self.objectives.iter();
        Columns::new()
            .number(
                "time_weight",
                objectives().flat_map(|labels| labels.problems.iter().map(|_| labels.time_weight)),
            )
            .count("appropriate", objectives().flat_map(|labels| 1..=labels.problems.len()))
            .count("problems", objectives().flat_map(|labels| labels.problems.iter().copied()))
            .number("share", objectives().flat_map(|labels| labels.shares()))
    }

    fn sweep_columns(&self) -> Columns {
        let conditions =
            self.conditions.iter().flat_map(|condition| std::iter::repeat_n(condition, self.ks.len()));
        let columns = condition_columns(conditions)
            .count("k", self.conditions.iter().flat_map(|_| self.ks.iter().copied()));
        MEASURES.iter().enumerate().fold(columns, |columns, (at, measure)| {
            columns.number(
                measure.name(),
                self.conditions.iter().flat_map(|condition| &condition.sweep).map(|row| row[at]),
            )
        })
    }
}

fn condition_columns<'a>(rows: impl Iterator<Item = &'a Condition> + Clone) -> Columns {
    Columns::new()
        .text("protocol", rows.clone().map(|condition| condition.protocol.name()))
        .number("time_weight", rows.map(|condition| condition.time_weight))
}

fn comparison_columns<'a>(rows: impl Iterator<Item = (&'a Condition, &'a Comparison)> + Clone) -> Columns {
    condition_columns(rows.clone().map(|(condition, _)| condition))
        .text("against", rows.clone().map(|(_, comparison)| comparison.comparator.name()))
        .text("measure", rows.map(|(_, comparison)| comparison.measure.name()))
}
