//! Chooses the metric that a table's algorithms are ranked by, or refuses where that is in doubt.

use whichalgo_core::error::{Error, Result, list_names};
use whichalgo_core::message::{Field, message, setting};
use whichalgo_core::names::name_key;
use whichalgo_core::objective::RUNTIME;
use whichalgo_core::vocabulary::{MetricKind, ValueRange, Words, columns as names, is_listed};

use super::checks::offer_status;
use super::directions::{AS_A_RATE, Context, Decision, PossibleMetric, SOME_NEGATIVE};
use super::measures::FIRST_OF_SEVERAL;
use super::plan::UNNAMED_METRIC;
use crate::doubt::Doubt;
use crate::reading::ColumnRole::{self, Algorithm, Problem, Runtime};
use crate::reading::{Layout, ObjectiveReading};

/// About that of a long sum in half precision.
const LARGEST_ROUNDING_ERROR: f64 = 0.01;
/// Solvers usually call a solution feasible within this.
const FEASIBILITY_TOLERANCE: f64 = 1e-6;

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
    /// All the algorithms have the same value of it on each problem, which may be chance.
    Tied,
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
        let ties =
            std::cell::LazyCell::new(|| if self.candidates.len() > 1 { self.ties(candidate) } else { 0 });
        match meaning.kind {
            _ if self.candidates.len() > 1 && self.is_nearly_empty(candidate) => Fitness::Other,
            _ if self.is_a_fixed_budget(candidate) => Fitness::Unfit,
            _ if name == RUNTIME => Fitness::Runtime,
            Some(MetricKind::Spread) if !candidate.is_declared => Fitness::Unfit,
            Some(MetricKind::Time | MetricKind::Resource | MetricKind::Spread) => Fitness::Other,
            Some(MetricKind::Rank) => Fitness::Rank,
            _ if matches!(decision, Decision::Keep(_, reason) if reason == AS_A_RATE) => Fitness::Other,
            // Each algorithm may have a baseline of its own.
            _ if meaning.term == "speedup" => Fitness::Other,
            _ if !is_kept && self.are_answered() => Fitness::Other,
            _ if self.is_a_table_of_timings() || self.is_a_rounding_check(candidate) => Fitness::Other,
            // Where exact solvers agree, the time decides. That all classifiers are perfect is a result.
            _ if *ties >= 3 && meaning.range != ValueRange::Share => Fitness::Other,
            _ if *ties >= 1 && self.is_a_tolerance(candidate) => Fitness::Other,
            _ if *ties >= 2 => Fitness::Tied,
            _ if !is_kept && meaning.direction.is_none() => Fitness::Unknown,
            // An SVM has a cost, and a network a precision.
            _ if self.is_a_whole_setting(candidate) => Fitness::Other,
            _ if meaning.is_training || self.is_setting(candidate) => Fitness::Training,
            _ if is_of_one_fold(name) => Fitness::OneFold,
            _ => Fitness::Quality,
        }
    }

    /// Solvers that run until they have an answer differ in their time, whatever else they count.
    fn are_answered(&self) -> bool {
        self.plan.series.first().is_some_and(|series| {
            !series.runtime.is_empty()
                && series.statuses.iter().any(|status| status.holds_answers && !status.holds_mere_solutions)
        })
    }

    /// Whether nine in ten of the successful runs lack it.
    fn is_nearly_empty(&self, candidate: &PossibleMetric) -> bool {
        let known = candidate.values.iter().filter(|value| !value.is_nan()).count();
        match &self.plan.series[..] {
            _ if self.plan.row_metric.is_some() => false,
            [series] if candidate.name != RUNTIME && 10 * known < candidate.values.len() => {
                known == 0 || 10 * known < series.successful_rows(self.columns).len()
            }
            _ => known == 0,
        }
    }

    /// A time that all runs share is what they were given. The result is then in a column that differs.
    fn is_a_fixed_budget(&self, candidate: &PossibleMetric) -> bool {
        let varies = |candidate: &PossibleMetric| self.columns.varies(candidate.column);
        let is_time = candidate.name == RUNTIME || candidate.meaning.kind == Some(MetricKind::Time);
        is_time
            && self.plan.layout == Layout::Long
            && !self.plan.has_statuses()
            && !varies(candidate)
            && self.candidates.iter().any(varies)
    }

    /// Where a bare `mean` or `median` is a time, the other columns only comment on it.
    fn is_a_table_of_timings(&self) -> bool {
        let runtime = self.plan.series.first().and_then(|series| series.runtime.first());
        runtime.is_some_and(|time| self.columns.words(time.column).is_in(names::TYPICAL_TIME))
    }

    /// Beside its time, a kernel's `max_abs_err` only shows that it computed the right thing, as a tiny violation does.
    fn is_a_rounding_check(&self, candidate: &PossibleMetric) -> bool {
        let words = Words::of(&candidate.name);
        let stays_within = |bound: f64| !candidate.values.iter().any(|value| value.abs() > bound);
        if words.has_any("violation violations integrality infeasibility") {
            return stays_within(FEASIBILITY_TOLERANCE) && self.candidates.len() > 1;
        }
        let is_check = words.has_any("max_abs max_rel")
            || words.has_any("max abs rel linf")
                && !words.has_any("mean avg median")
                && stays_within(LARGEST_ROUNDING_ERROR);
        is_listed(&candidate.meaning.term, "err error")
            && is_check
            && self.candidates.iter().any(|other| other.name == RUNTIME)
    }

    /// Whether each algorithm has one whole number, such as 16, on all the problems.
    fn is_a_whole_setting(&self, candidate: &PossibleMetric) -> bool {
        candidate.values.iter().all(|value| *value > 1.0 && value.fract() == 0.0)
            && self.is_setting(candidate)
            && self.columns.has_several(Problem)
    }

    /// A solver's gap or residual, which is next to nothing wherever it was told to stop.
    fn is_a_tolerance(&self, candidate: &PossibleMetric) -> bool {
        let is_gap = candidate.meaning.term.ends_with("gap") || candidate.meaning.term == "residual";
        is_gap && self.plan.series.first().is_some_and(|series| series.has_times_and_statuses())
    }

    /// How many successful runs repeat the value of another on their problem, if none differs.
    fn ties(&self, candidate: &PossibleMetric) -> usize {
        let [series] = &self.plan.series[..] else { return 0 };
        if self.plan.layout != Layout::Long
            || candidate.name == RUNTIME
            || !self.columns.has_several(Algorithm)
        {
            return 0;
        }
        let negligible = if self.is_a_tolerance(candidate) { 1e-3 } else { 0.0 };
        let problems: Vec<u64> = self.columns.combinations(&self.columns.with_role(Problem)).collect();
        let mut first_values = foldhash::HashMap::default();
        let mut finishers = series.successful_rows(self.columns);
        finishers.retain(|&row| !candidate.values[row].is_nan());
        let agree = finishers.iter().all(|&row| {
            let value = if candidate.values[row].abs() <= negligible { 0.0 } else { candidate.values[row] };
            *first_values.entry(problems[row]).or_insert(value) == value
        });
        if agree { finishers.len() - first_values.len() } else { 0 }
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
        if best.name == RUNTIME
            && self.columns.reason(Runtime) == Some(FIRST_OF_SEVERAL)
            && self.background.is_stored
        {
            return Err(self.several_times());
        }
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
        let doubt = match self.plan.is_matrix() && candidate.name == UNNAMED_METRIC {
            true => self.doubt_about_cells(),
            false => self.doubt_about_column(candidate, reason),
        };
        self.columns.rows.column_error(candidate.column, doubt).about(Field::Metric, &candidate.name)
    }

    fn doubt_about_cells(&self) -> Doubt {
        let series = self.plan.series.iter();
        let subjects = list_names(series.flat_map(|series| series.algorithm.iter().chain(&series.problem)));
        let (finding, turned) = match self.plan.layout {
            Layout::Wide => (format!("the algorithms are read as {subjects}"), Some(Layout::Transposed)),
            Layout::Transposed => (format!("the problems are read as {subjects}"), Some(Layout::Wide)),
            _ => ("the columns are read as repetitions".into(), None),
        };
        let is_open = self.background.inputs.layout.is_none() && turned.is_some();
        let labels = [self.columns.with_role(Problem), self.columns.with_role(Algorithm)].concat();
        let may_turn = is_open
            && !self.columns.is_given(Problem)
            && !self.columns.is_given(Algorithm)
            && labels.iter().any(|&column| !self.columns.holds_scores(column));
        let example = setting("metric").to("accuracy");
        Doubt::new(message![
            "{finding}, but the table does not say whether higher or lower values are better, as ",
            example,
            " would. If a column is none of them, leave it out with ",
            setting("column").to("ignore=NAME")
        ])
        .reading("higher is better", [setting("maximize")])
        .reading("lower is better", [setting("minimize")])
        .reading("they are seconds", [setting("metric").to(RUNTIME)])
        .reading(
            "rows and columns are the other way round",
            turned.filter(|_| may_turn).map(|layout| setting("layout").to(layout)),
        )
        .reading("each column is a metric of its own", is_open.then(|| setting("layout").to(Layout::Long)))
    }

    fn doubt_about_column(&self, candidate: &PossibleMetric, reason: &str) -> Doubt {
        let name = &candidate.name;
        let is_own_column = self.plan.layout == Layout::Long && !candidate.is_declared;
        let has_runtime = self.candidates.iter().any(|other| other.name == RUNTIME);
        let unknown =
            self.candidates.iter().filter(|other| self.columns.kind(other.column).is_none()).count();
        let may_be_wide = is_own_column
            && unknown > 1
            && self.background.inputs.layout.is_none()
            && !self.columns.is_given(Algorithm)
            && !self.columns.has(Algorithm.name());
        let doubt = Doubt::new(message![
            "{name:?} is read as the metric, unless ",
            setting("metric"),
            " names another, but {reason}"
        ])
        .reading("higher is better", [setting("maximize").to(name)])
        .reading("lower is better", [setting("minimize").to(name)]);
        let mut negatives = candidate.values.iter().filter(|value| **value < 0.0);
        let code = negatives
            .next()
            .filter(|first| reason == SOME_NEGATIVE && negatives.all(|other| other == *first));
        let doubt =
            doubt.reading("that number stands for no result", code.map(|code| setting("missing").to(code)));
        // Alone, a metric's name would make the columns algorithms or problems.
        let layout = (is_own_column && self.background.inputs.layout.is_none())
            .then(|| setting("layout").to(Layout::Long));
        let mut by_runtime = Vec::from_iter(layout.into_iter().chain([setting("metric").to(RUNTIME)]));
        by_runtime.retain(|_| has_runtime && self.background.chosen_metric.is_none());
        let may_be_left_out = is_own_column && self.candidates.len() > 1;
        let doubt = if is_own_column { offer_status(doubt, self.columns, candidate.column) } else { doubt };
        doubt
            .reading(
                "it is no result",
                may_be_left_out.then(|| self.columns.remedy(ColumnRole::Ignore, candidate.column)),
            )
            .reading("the runtime decides", by_runtime)
            .reading(
                "each column of numbers is an algorithm",
                may_be_wide.then(|| setting("layout").to(Layout::Wide)),
            )
    }

    fn several_times(&self) -> Error {
        let is_time =
            |other: &&PossibleMetric| other.name != RUNTIME && other.meaning.kind == Some(MetricKind::Time);
        // A role would turn a wide table into one with a row per run.
        if self.plan.is_matrix() {
            let offer = |doubt: Doubt, PossibleMetric { name, .. }: &PossibleMetric| {
                doubt.reading(format!("{name:?} is"), [setting("metric").to(name)])
            };
            let doubt = Doubt::new("several times could be the runtime");
            return self.columns.rows.error(self.candidates.iter().filter(is_time).fold(doubt, offer));
        }
        let times: Vec<usize> = self.candidates.iter().filter(is_time).map(|time| time.column).collect();
        let mut doubt = Doubt::new(format!("any of {} could be the runtime", self.columns.list(&times)));
        for &time in &times {
            doubt = doubt
                .reading(format!("{:?} is", self.columns.name(time)), [self.columns.remedy(Runtime, time)]);
        }
        let doubt = doubt.reading("they add up", self.columns.remedies(Runtime, &times));
        self.columns.rows.error(doubt)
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
