//! The study as tables.

use std::cmp::Ordering;

use super::{Contest, MEASURES, Record, Setting, Study, StudyTable};
use crate::message::notice;
use crate::table::{Columns, Table};

impl Study {
    /// One of the study's tables. `p_value` is for `mlknn` being better than the method it is set `against`.
    pub fn table(&self, table: StudyTable) -> Table {
        let columns = match table {
            StudyTable::Summary => self.summary_columns(),
            StudyTable::Tests => self.test_columns(),
            StudyTable::Appropriate => self.appropriate_columns(),
            StudyTable::Sweep => self.sweep_columns(),
        };
        columns.table(
            self.notice_details.iter().cloned().chain([notice!(Verdict, "{}", self.verdict())]).collect(),
        )
    }

    fn contests(&self) -> impl Iterator<Item = (&Setting, &Contest)> + Clone {
        self.settings
            .iter()
            .flat_map(|setting| setting.contests.iter().map(move |contest| (setting, contest)))
    }

    fn summary_columns(&self) -> Columns {
        let contests = || self.contests().map(|(_, contest)| contest);
        let columns = contest_columns(self.contests())
            .number("mlknn", contests().map(|contest| contest.means()[0]))
            .number("other", contests().map(|contest| contest.means()[1]))
            .text("win_draw_loss", contests().map(|contest| Record::of([contest]).to_string()));
        self.families.iter().enumerate().fold(columns, |columns, (at, family)| {
            columns.number(&format!("p_{family}"), contests().map(|contest| contest.by_family[at].p_better))
        })
    }

    fn test_columns(&self) -> Columns {
        let count = self.families.len();
        let rows = self.contests().flat_map(|row| std::iter::repeat_n(row, count));
        let tests = || self.contests().flat_map(|(_, contest)| &contest.by_family);
        let outcomes =
            rows.clone().zip(tests()).map(|((_, contest), test)| match test.outcome(contest.measure) {
                Ordering::Greater => "win",
                Ordering::Equal => "draw",
                Ordering::Less => "loss",
            });
        contest_columns(rows)
            .text("family", self.contests().flat_map(|_| &self.families))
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
        let settings = self.settings.iter().flat_map(|setting| std::iter::repeat_n(setting, self.ks.len()));
        let columns =
            setting_columns(settings).count("k", self.settings.iter().flat_map(|_| self.ks.iter().copied()));
        MEASURES.iter().enumerate().fold(columns, |columns, (at, measure)| {
            columns.number(
                measure.name(),
                self.settings.iter().flat_map(|setting| &setting.sweep).map(|row| row[at]),
            )
        })
    }
}

fn setting_columns<'a>(rows: impl Iterator<Item = &'a Setting> + Clone) -> Columns {
    Columns::new()
        .text("protocol", rows.clone().map(|setting| setting.protocol.name()))
        .number("time_weight", rows.map(|setting| setting.time_weight))
}

fn contest_columns<'a>(rows: impl Iterator<Item = (&'a Setting, &'a Contest)> + Clone) -> Columns {
    setting_columns(rows.clone().map(|(setting, _)| setting))
        .text("against", rows.clone().map(|(_, contest)| contest.rival.name()))
        .text("measure", rows.map(|(_, contest)| contest.measure.name()))
}
