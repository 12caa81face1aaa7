//! A leaderboard as tables.

use whichalgo_tables::format_number;
use whichalgo_tables::table::{Columns, Table};

use super::{Leaderboard, Placing};
use crate::Interval;

/// A figure that has an interval.
struct IntervalColumn {
    name: &'static str,
    of: fn(&Placing) -> Option<Interval>,
}

const MEAN_RANK: IntervalColumn = IntervalColumn { name: "mean_rank", of: |placing| Some(placing.mean_rank) };
const WIN_RATE: IntervalColumn = IntervalColumn { name: "win_rate", of: |placing| Some(placing.win_rate) };
const SKILL: IntervalColumn = IntervalColumn { name: "skill", of: |placing| placing.skill };
const ELO: IntervalColumn = IntervalColumn { name: "elo", of: |placing| Some(placing.elo) };
const SLOWDOWN: IntervalColumn = IntervalColumn { name: "slowdown", of: |placing| placing.slowdown };

impl Leaderboard {
    /// `algorithm, problems, mean_rank, win_rate, skill, elo` and, for times, `slowdown`. Then the `_low` and `_high`
    /// of each figure, and `tied_with_best, p_value, failures, median_seconds, pareto`.
    ///
    /// With `against` it is `algorithm, rival, problems, wins, ties, losses, win_rate, ratio, p_value, outcome,
    /// widest_win, widest_loss`. With `by`, a column of that name comes first.
    pub fn to_table(&self) -> Table {
        if let Some(algorithm) = &self.against {
            return self.with_parts(self.matchup_columns(algorithm));
        }
        let all = || self.placings.iter();
        let mut figures = vec![MEAN_RANK, WIN_RATE, SKILL, ELO];
        figures.extend(self.is_time.then_some(SLOWDOWN));
        let mut columns =
            figures.iter().fold(self.first_columns(), |columns, figure| self.values(columns, figure));
        for IntervalColumn { name, of } in figures {
            columns = columns
                .number(&format!("{name}_low"), all().map(|placing| Some(of(placing)?.low)))
                .number(&format!("{name}_high"), all().map(|placing| Some(of(placing)?.high)));
        }
        let columns = columns
            .flag("tied_with_best", all().map(|placing| placing.is_tied_with_best))
            .number("p_value", all().map(|placing| placing.p_value))
            .count("failures", all().map(|placing| placing.failures))
            .number("median_seconds", all().map(|placing| placing.median_seconds))
            .flag("pareto", all().map(|placing| placing.is_on_pareto_front));
        self.with_parts(columns)
    }

    /// The table for a screen or a page. It has two of the intervals, as text, and no column that says nothing.
    pub fn to_brief_table(&self) -> Table {
        if self.against.is_some() {
            return self.to_table();
        }
        let all = || self.placings.iter();
        let mut columns = self.values(self.first_columns(), &MEAN_RANK);
        columns = self.ranges(self.values(columns, &WIN_RATE), &WIN_RATE);
        if all().any(|placing| placing.skill.is_some()) {
            columns = self.values(columns, &SKILL);
            columns = if self.is_time { columns } else { self.ranges(columns, &SKILL) };
        }
        columns = columns.number("elo", all().map(|placing| placing.elo.value.round()));
        if self.is_time {
            columns = self.ranges(self.values(columns, &SLOWDOWN), &SLOWDOWN);
        }
        if all().any(|placing| placing.failures > 0) {
            columns = columns.count("failures", all().map(|placing| placing.failures));
        }
        if all().any(|placing| placing.median_seconds.is_some()) {
            columns = columns.number("median_seconds", all().map(|placing| placing.median_seconds));
        }
        self.with_parts(columns.optional_text("best", all().map(Placing::mark)))
    }

    fn first_columns(&self) -> Columns {
        Columns::new()
            .text("algorithm", self.placings.iter().map(|placing| &placing.algorithm))
            .count("problems", self.placings.iter().map(|placing| placing.problems))
    }

    fn values(&self, columns: Columns, figure: &IntervalColumn) -> Columns {
        columns.number(figure.name, self.placings.iter().map(|placing| Some((figure.of)(placing)?.value)))
    }

    fn ranges(&self, columns: Columns, figure: &IntervalColumn) -> Columns {
        let ranges: Vec<Option<String>> =
            self.placings.iter().map(|placing| range((figure.of)(placing)?)).collect();
        if ranges.iter().all(Option::is_none) {
            return columns;
        }
        columns.optional_text(&format!("{}_95", figure.name), ranges)
    }

    fn matchup_columns(&self, algorithm: &str) -> Columns {
        let all = || self.matchups.iter();
        let outcome = |is_better| match is_better {
            Some(true) => "better",
            Some(false) => "worse",
            None => "unclear",
        };
        Columns::new()
            .text("algorithm", all().map(|_| algorithm))
            .text("rival", all().map(|matchup| &matchup.rival))
            .count("problems", all().map(|matchup| matchup.problems()))
            .count("wins", all().map(|matchup| matchup.wins))
            .count("ties", all().map(|matchup| matchup.ties))
            .count("losses", all().map(|matchup| matchup.losses))
            .number("win_rate", all().map(|matchup| matchup.win_rate()))
            .number("ratio", all().map(|matchup| matchup.ratio))
            .number("p_value", all().map(|matchup| matchup.p_value))
            .text("outcome", all().map(|matchup| outcome(matchup.is_better)))
            .optional_text("widest_win", all().map(|matchup| matchup.widest_win.as_ref()))
            .optional_text("widest_loss", all().map(|matchup| matchup.widest_loss.as_ref()))
    }

    fn with_parts(&self, columns: Columns) -> Table {
        let Some(key) = &self.by else { return columns.table(self.notices.clone()) };
        let batch = columns.batch();
        let is_taken = batch.column_by_name(key).is_some();
        let name = if is_taken { format!("by.{key}") } else { key.clone() };
        let of_placings = self.placings.iter().map(|placing| placing.part.as_ref());
        let parts = of_placings.chain(self.matchups.iter().map(|matchup| matchup.part.as_ref()));
        let mut columns = Columns::new().optional_text(&name, parts);
        for (field, cells) in batch.schema().fields().iter().zip(batch.columns()) {
            columns = columns.array(field.name(), cells.clone());
        }
        columns.table(self.notices.clone())
    }
}

impl Placing {
    /// The word for the first, and for those that cannot be told from it.
    pub(crate) fn mark(&self) -> Option<&'static str> {
        self.is_tied_with_best.then_some(if self.p_value.is_none() { "first" } else { "tied" })
    }
}

fn range(Interval { low, high, .. }: Interval) -> Option<String> {
    let end = |value: f64| if value.abs() < 10.0 { format!("{value:.3}") } else { format_number(value) };
    (!low.is_nan()).then(|| format!("{} to {}", end(low), end(high)))
}
