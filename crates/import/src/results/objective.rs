//! Chooses the metric that a table's algorithms are ranked by, or refuses where that is in doubt.

use arrow_array::StringArray;
use whichalgo_core::error::{Error, Result, list_names};
use whichalgo_core::message::{Field, Message, message, setting};
use whichalgo_core::names::name_key;
use whichalgo_core::objective::RUNTIME;
use whichalgo_core::vocabulary::{MetricKind, ValueRange, Words, columns as names, is_listed};

use super::content::Content;
use super::directions::{Context, Decision, PossibleMetric};
use super::plan::{Series, UNNAMED_METRIC};
use crate::columns::text;
use crate::reading::ColumnRole::{self, Problem};
use crate::reading::{Layout, ObjectiveReading};

/// How fit a metric is to be the default objective; the earlier the better.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
enum Fitness {
    Chosen,
    Stored,
    Quality,
    OneFold,
    Rank,
    Training,
    /// It may well be the result, so the runtime may not take its place unasked.
    Unknown,
    Runtime,
    Other,
    Unfit,
}

impl Context<'_, '_> {
    fn fitness(&self, candidate: &PossibleMetric, decision: &Decision) -> Fitness {
        let name = &candidate.name;
        let is_stored_default =
            self.background.stored_metric.as_ref().is_some_and(|stored| name_key(stored) == name_key(name));
        match decision {
            Decision::Drop(_) => Fitness::Unfit,
            _ if self.background.is_chosen(name) => Fitness::Chosen,
            _ if is_stored_default => Fitness::Stored,
            _ => self.own_fitness(candidate, decision),
        }
    }

    /// The metric that the table would be ranked by in a new store.
    pub fn own_objective(&self, decisions: &[Decision]) -> Option<String> {
        let kept = self
            .candidates
            .iter()
            .zip(decisions)
            .filter(|(_, decision)| matches!(decision, Decision::Keep(..)));
        let (best, _) = kept.min_by_key(|(candidate, decision)| self.own_fitness(candidate, decision))?;
        Some(best.name.clone())
    }

    fn own_fitness(&self, candidate: &PossibleMetric, decision: &Decision) -> Fitness {
        let PossibleMetric { name, meaning, .. } = candidate;
        let is_kept = matches!(decision, Decision::Keep(..));
        let is_empty = candidate.values.iter().all(|value| value.is_nan()) && self.plan.row_metric.is_none();
        match meaning.kind {
            _ if is_empty && self.candidates.len() > 1 => Fitness::Other,
            _ if self.is_a_fixed_budget(candidate) => Fitness::Unfit,
            _ if name == RUNTIME => Fitness::Runtime,
            Some(MetricKind::Spread) if !candidate.is_declared => Fitness::Unfit,
            Some(MetricKind::Time | MetricKind::Resource | MetricKind::Spread) => Fitness::Other,
            _ if self.is_time(candidate) => Fitness::Other,
            Some(MetricKind::Rank) => Fitness::Rank,
            _ if self.is_beside_the_point(candidate, is_kept) => Fitness::Other,
            _ if self.is_a_tolerance(candidate) => Fitness::Other,
            _ if self.is_a_table_of_timings() || self.is_shared_by_finishers(candidate) => Fitness::Other,
            _ if !is_kept && meaning.direction.is_none() => Fitness::Unknown,
            // An SVM has a cost, and a network a precision.
            _ if meaning.is_training || self.is_setting(candidate) => Fitness::Training,
            _ if is_of_one_fold(name) => Fitness::OneFold,
            _ => Fitness::Quality,
        }
    }

    /// Solvers that run until they have an answer differ in their time, and not in their objective or gap.
    fn is_beside_the_point(&self, candidate: &PossibleMetric, is_kept: bool) -> bool {
        let are_answered = self.plan.series.iter().take(1).any(|series| {
            !series.runtime.is_empty()
                && series.statuses.iter().any(|status| status.holds_answers && !status.holds_mere_solutions)
        });
        let closed = candidate.values.iter().filter(|value| value.abs() <= 1e-4).count();
        let is_closed_gap = candidate.meaning.term.ends_with("gap") && 3 * closed >= candidate.values.len();
        are_answered && (!is_kept || is_closed_gap)
    }

    /// A time that all runs share is what they were given. The result is then in a column that differs.
    fn is_a_fixed_budget(&self, candidate: &PossibleMetric) -> bool {
        let varies = |candidate: &PossibleMetric| self.columns.distinct(&[candidate.column]) > 1;
        let is_time = candidate.name == RUNTIME || candidate.meaning.kind == Some(MetricKind::Time);
        let has_statuses = self.plan.series.iter().any(|series| !series.statuses.is_empty());
        is_time
            && self.plan.layout == Layout::Long
            && !has_statuses
            && !varies(candidate)
            && self.candidates.iter().any(varies)
    }

    /// A gap or a residual that is next to nothing in most runs only shows where each solver was told to stop.
    fn is_a_tolerance(&self, candidate: &PossibleMetric) -> bool {
        let is_solvers_table = self.plan.series.first().is_some_and(Series::has_times_and_statuses);
        let known = candidate.values.iter().filter(|value| value.is_finite());
        let closed = known.clone().filter(|value| value.abs() <= 1e-3).count();
        let is_gap = candidate.meaning.term.ends_with("gap") || candidate.meaning.term == "residual";
        is_solvers_table && is_gap && 3 * closed >= 2 * known.count()
    }

    /// Where a bare `mean` or `median` is a time, the other columns only comment on it.
    fn is_a_table_of_timings(&self) -> bool {
        let runtime = self.plan.series.first().and_then(|series| series.runtime.first());
        runtime.is_some_and(|time| self.columns.words(time.column).is_in(names::TYPICAL_TIME))
    }

    /// Whether all the runs that finish a problem get the same value, as exact solvers do. Then time decides.
    fn is_shared_by_finishers(&self, candidate: &PossibleMetric) -> bool {
        let [series] = &self.plan.series[..] else { return false };
        if !series.has_times_and_statuses()
            || self.plan.layout != Layout::Long
            || candidate.meaning.range == ValueRange::Share
        {
            return false;
        }
        let texts_of = |column: usize| self.columns.texts(column);
        let problems: Vec<StringArray> = self.columns.with_role(Problem).into_iter().map(texts_of).collect();
        let statuses: Vec<StringArray> =
            series.statuses.iter().map(|status| texts_of(status.column)).collect();
        let mut first_values = foldhash::HashMap::default();
        let mut finishers = 0;
        for (row, &value) in candidate.values.iter().enumerate() {
            let mut outcomes = series.statuses.iter().zip(&statuses);
            let has_failed =
                outcomes.any(|(status, cells)| status.is_failure(text(cells, row).unwrap_or("")));
            if has_failed || value.is_nan() {
                continue;
            }
            let problem: Vec<Option<&str>> = problems.iter().map(|cells| text(cells, row)).collect();
            if *first_values.entry(problem).or_insert(value) != value {
                return false;
            }
            finishers += 1;
        }
        // One or two ties may be chance.
        finishers >= first_values.len() + 3
    }

    fn is_time(&self, candidate: &PossibleMetric) -> bool {
        self.columns.content(candidate.column) == Content::Durations
    }

    /// Refuses a doubt about the objective, or about a metric that the user named.
    pub fn objective(&self, decisions: &[Decision]) -> Result<Option<ObjectiveReading>> {
        let all = || self.candidates.iter().zip(decisions);
        let best = all().min_by_key(|(candidate, decision)| self.fitness(candidate, decision));
        let Some((best, decision)) = best else { return Ok(None) };
        let named =
            all().filter(|_| self.columns.is_given(ColumnRole::Metric) && self.plan.row_metric.is_none());
        for (candidate, decision) in [(best, decision)].into_iter().chain(named) {
            if let Decision::Doubt(reason) = decision {
                return Err(self.refusal(candidate, reason));
            }
        }
        let fitness = self.fitness(best, decision);
        let reason = match fitness {
            Fitness::Chosen => "as chosen",
            Fitness::Stored => "the store's default",
            Fitness::Unfit if self.background.is_stored && self.background.stored_metric.is_none() => {
                return Err(self.lacks_objective(best));
            }
            _ if self.candidates.len() == 1 => "the only measure",
            Fitness::Quality => "the first measure of quality that is not on the training data",
            Fitness::Runtime => "nothing measures quality",
            _ => "nothing measures quality better",
        };
        let Decision::Keep(direction, _) = decision else { return Ok(None) };
        Ok(Some(ObjectiveReading { metric: best.name.clone(), direction: *direction, reason: reason.into() }))
    }

    fn refusal(&self, candidate: &PossibleMetric, reason: &str) -> Error {
        let name = &candidate.name;
        let [maximize, minimize] = ["maximize", "minimize"].map(setting);
        let message = if name == UNNAMED_METRIC {
            let example = setting("metric").to("accuracy");
            let subject =
                if self.plan.is_matrix() { "the table".into() } else { format!("the column {name:?}") };
            let long_layout = match self.plan.layout {
                Layout::Transposed => {
                    message!["; if the columns are metrics of one problem, give ", setting("problem")]
                }
                _ => Message::default(),
            };
            message![
                "{subject} does not say whether higher or lower values are better; add ",
                maximize,
                " or ",
                minimize,
                ", or name the metric, as in ",
                example,
                long_layout
            ]
        } else {
            message![
                "{name:?} is read as a metric, but {reason}; add ",
                maximize.to(name),
                " or ",
                minimize.to(name),
                ", choose another with ",
                setting("metric"),
                ", or leave it out with ",
                self.columns.remedy(ColumnRole::Ignore, candidate.column)
            ]
        };
        self.columns.rows.column_error(candidate.column, message).about(Field::Metric, name)
    }

    fn lacks_objective(&self, best: &PossibleMetric) -> Error {
        let names = list_names(self.candidates.iter().map(|candidate| &candidate.name));
        let message = message![
            "none of {names} looks like a result; say which is with ",
            setting("metric").to("NAME"),
            ", and add ",
            setting("maximize"),
            " or ",
            setting("minimize")
        ];
        self.columns.rows.column_error(best.column, message)
    }
}

/// As in `rmse_fold_0`, which its mean beside it sums up.
fn is_of_one_fold(name: &str) -> bool {
    let words = Words::of(name);
    let is_fold = |word: &String| is_listed(word.trim_end_matches(char::is_numeric), names::FOLD_PREFIXES);
    words.all().iter().any(is_fold) && name.contains(char::is_numeric) && !words.has_any(names::TYPICAL_TIME)
}
