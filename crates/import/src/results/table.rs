//! One results table, from its plan to its reading.

use foldhash::HashMap;
use whichalgo_core::control::Control;
use whichalgo_core::error::{Result, counted, list_names};
use whichalgo_core::facts::Run;
use whichalgo_core::message::{Field, Message, Notice, message, notice, setting};
use whichalgo_core::names::name_key;
use whichalgo_core::objective::RUNTIME;
use whichalgo_core::vocabulary::{MetricKind, MetricMeaning, Unit};
use whichalgo_tables::Rows;

use super::background::Background;
use super::configurations::{Configurations, ParameterSource};
use super::descriptions::DESCRIBES_THE_ROW;
use super::directions::{self, Metrics};
use super::plan::{Plan, ScoreColumn};
use super::problem_facts::ProblemFacts;
use super::statuses::{StatusCounts, TIMEOUT};
use super::stream::Stream;
use super::tally::Tally;
use super::{SavedTable, checks, keys, layout, log, sample, spelling, tools, units};
use crate::Inputs;
use crate::columns::{BY_NAME, GIVEN, TableColumns};
use crate::naming::Naming;
use crate::reading::ColumnRole::{self, *};
use crate::reading::{ColumnReading, Layout, Reading};

const HAS_NO_ROLE: &str = "it has no role";
/// A results table must have the columns that the user gives these roles.
const OWN_ROLES: &[ColumnRole] =
    &[Problem, Algorithm, Repetition, Fold, Runtime, Cutoff, Status, Version, Metric, MetricName, Feature];
/// These may be meant for another table.
const SHARED_ROLES: &[ColumnRole] =
    &[Group, File, Target, Task, Family, Parameter, TimeUnit, ChoiceProbability];

pub(super) struct ResultsTable<'a> {
    pub source: String,
    pub inputs: &'a Inputs,
    pub plan: Plan,
    pub metrics: Metrics,
    pub tally: Tally,
    pub configurations: Configurations<'a>,
    pub problem_facts: ProblemFacts<'a>,
    /// The names of `metrics.kept` in the table, which may be spelled otherwise in the store.
    names_in_table: Vec<String>,
    columns: Vec<ColumnReading>,
    statuses: StatusCounts,
    /// What it takes to read such a table again.
    pub saved: SavedTable,
}

impl<'a> ResultsTable<'a> {
    /// None for a table without rows.
    pub fn plan(rows: &mut Rows, background: &Background<'a>) -> Result<Option<Self>> {
        let inputs = background.inputs;
        let tool = tools::recognise(rows);
        if let Some(tool) = tool {
            rows.hold_whole(&background.control)?;
            tool.prepare(rows, inputs)?;
        }
        rows.check_distinct_names()?;
        let mut columns = TableColumns::new(rows, inputs, OWN_ROLES, SHARED_ROLES)?;
        if columns.sample.is_empty() {
            inputs.usage.excuse_all();
            columns.rows.notice(notice!(Reading, "it has a header, but no rows"));
            return Ok(None);
        }
        let (mut plan, mut parameters) = match tool {
            Some(tool) => tool.plan(&mut columns, background)?,
            None => (plan_plain(&mut columns, background)?, ParameterSource::mapped(&columns)),
        };
        let metrics = directions::settle(&mut plan, &mut columns, background)?;
        parameters.finish(&mut columns);
        let reason = match plan.tool {
            Some(_) => "it is of no use here",
            None if columns.is_given(Metric) => "other columns are the metrics",
            None => HAS_NO_ROLE,
        };
        columns.free().into_iter().for_each(|column| columns.assign(Ignore, column, reason));
        plan.edits = std::mem::take(&mut columns.edits);
        let objective = metrics.objective.as_ref().map_or(RUNTIME, |objective| &objective.metric);
        let tally = Tally {
            objective: objective.into(),
            is_timed: MetricMeaning::of(objective).kind == Some(MetricKind::Time),
            has_statuses: plan.has_statuses(),
            default_cutoff: background.cutoff,
            ..Tally::default()
        };
        if plan.tool.is_none() && background.is_stored {
            let is_log = background.appends
                || plan.choice_probability.is_some()
                || !columns.repeats(&columns.with_role(Problem));
            checks::check_shared_failures(&plan, &columns, inputs)?;
            checks::check_left_out(&plan, &mut columns, tally.is_timed && !is_log)?;
            if !inputs.exact_names {
                spelling::settle(&mut plan, &mut columns, &background.algorithms)?;
            }
        }
        let mut problem_facts = ProblemFacts::new(&columns, inputs.task_of_all());
        plan.series
            .iter()
            .flat_map(|series| &series.problem)
            .for_each(|name| problem_facts.add_problem(name, 0));
        Ok(Some(Self {
            saved: SavedTable::of_plan(&plan, &columns, inputs),
            source: columns.rows.name.clone(),
            inputs,
            names_in_table: metrics.kept.iter().map(|metric| metric.name.clone()).collect(),
            columns: columns.readings(),
            configurations: Configurations::new(parameters, inputs),
            statuses: StatusCounts::default(),
            plan,
            metrics,
            tally,
            problem_facts,
        }))
    }

    /// Stores a metric under another spelling.
    pub fn respell_metric(&mut self, position: usize, spelling: &str) {
        let old = std::mem::replace(&mut self.metrics.kept[position].name, spelling.into());
        let scores = self.plan.series.iter_mut().flat_map(|series| &mut series.metrics);
        let objective = self.metrics.objective.iter_mut().map(|objective| &mut objective.metric);
        let names = scores.map(|score| &mut score.name).chain(objective).chain([&mut self.tally.objective]);
        names.filter(|name| **name == old).for_each(|name| *name = spelling.into());
    }

    /// Passes every run to `on_run`, with its line or row.
    pub fn stream(
        &mut self,
        rows: &mut Rows,
        control: &Control,
        on_run: &mut dyn FnMut(u64, &Run<'_>) -> Result<()>,
    ) -> Result<()> {
        let metrics: HashMap<_, _> = self.names_in_table.iter().cloned().zip(&self.metrics.kept).collect();
        self.statuses = Stream::new(&self.plan, self.inputs, metrics).run(
            rows,
            control,
            &mut |rows, block, keys| {
                self.configurations.add(rows, block, keys, self.inputs)?;
                self.problem_facts.add(rows, block, keys)
            },
            &mut |place, run| {
                self.tally.pass(run);
                on_run(place, run)
            },
        )?;
        self.report_overruns(rows);
        Ok(())
    }

    fn report_overruns(&mut self, rows: &mut Rows) {
        let count = self.tally.overruns;
        let runs = counted(count, "run");
        let notice = match (count, self.tally.is_timed) {
            (0, _) => return,
            (_, true) => {
                self.statuses.add(TIMEOUT, false, count, "the run used up its cutoff");
                notice!(FailedRuns, "{runs} used up the cutoff, which counts as a timeout")
            }
            (_, false) => notice!(
                Suspicious,
                "{runs} used up the cutoff, but the scores count, since no status says otherwise"
            ),
        };
        rows.notice(notice.about(Field::Count, count));
    }

    /// Notices of the columns that were left out, unless another table gave them as `features`, by `name_key`.
    pub fn left_out(&self, features: &foldhash::HashSet<String>) -> Vec<Notice> {
        let [maximize, minimize] = ["maximize", "minimize"].map(|name| setting(name).to("NAME"));
        let undirected = message!["of unknown direction; ", maximize, " or ", minimize, " keeps one"];
        let unneeded =
            message!["which no run needs; ", setting("column").to("ROLE=NAME"), " gives a column a role"];
        let described =
            message!["as describing the rows; if they are scores after all, give ", setting("exact_names")];
        let with_reason = |reason: &str| {
            let columns = self.columns.iter().filter(|column| column.reason == reason);
            Vec::from_iter(columns.map(|column| column.name.clone()))
        };
        let notice = |(mut names, reason): (Vec<String>, Message)| {
            names.retain(|name| !features.contains(&name_key(name)));
            let notice = notice!(LeftOut, message!["left out ", list_names(&names), ", ", reason]);
            (!names.is_empty()).then(|| notice.about_each(Field::Column, names).in_file(&self.source))
        };
        let kinds = [
            (with_reason(DESCRIBES_THE_ROW), described),
            (self.metrics.undirected.clone(), undirected),
            (with_reason(HAS_NO_ROLE), unneeded),
        ];
        kinds.into_iter().filter_map(notice).collect()
    }

    /// Call it once the rows are read, and the directions are final.
    pub fn reading(&mut self) -> Reading {
        self.find_units();
        let mut reading =
            Reading::new(&self.source, self.plan.layout, describe(&[self]), self.columns.clone());
        reading.tool = self.plan.tool.map(Into::into);
        reading.problem = self.fixed_problem().map(Into::into);
        reading.objective.clone_from(&self.metrics.objective);
        reading.metrics.clone_from(&self.metrics.kept);
        self.tally
            .standings
            .rank(&mut reading, self.tally.is_timed, |problem| self.problem_facts.task_of(problem));
        let mut statuses = std::mem::take(&mut self.statuses);
        self.saved.finish(&self.metrics, std::mem::take(&mut statuses.settings).into_iter().collect());
        reading.saved = Some(self.saved.clone());
        reading.statuses = statuses.into_readings();
        reading
    }

    /// That no algorithms meet is usual in a log of decisions, and elsewhere a sign of wrong problems.
    pub fn without_rivals(&self, reading: &Reading) -> Option<Notice> {
        let Tally { runs, failed_runs, unmeasured_runs, algorithms, .. } = &self.tally;
        let could_meet = algorithms.len() > 1 && *runs > failed_runs + unmeasured_runs;
        let is_odd = could_meet && reading.ranking.is_empty() && self.plan.choice_probability.is_none();
        let notice = notice!(Suspicious, "no two of its algorithms have results on the same problem");
        is_odd.then(|| notice.in_file(&self.source))
    }

    pub fn fixed_problem(&self) -> Option<&str> {
        if let Some(Naming::Fixed(name)) = &self.plan.problem { Some(name) } else { None }
    }

    fn find_units(&mut self) {
        let Some(series) = self.plan.series.first() else { return };
        for metric in &mut self.metrics.kept {
            let is_own = |score: &&ScoreColumn| score.name == metric.name;
            let score = if metric.name == RUNTIME {
                series.runtime.first()
            } else {
                series.metrics.iter().find(is_own)
            };
            let share = self.tally.shares.iter().find(|share| share.metric == metric.name);
            let (unit, reason) = match (score.and_then(|score| score.time), share) {
                (Some(scale), _) if scale.unit == Unit::AsWritten => (Unit::in_name(&metric.name), BY_NAME),
                (Some(scale), _) => (Some(scale.unit), scale.reason),
                (_, Some(share)) if share.given.is_some() => (share.given, GIVEN),
                (_, Some(share)) => (share.own.unit(), "by its values"),
                _ => continue,
            };
            metric.unit = unit;
            metric.unit_reason = unit.map(|_| reason.into()).unwrap_or_default();
        }
    }
}

/// Says what tables of one layout were taken for, and what they hold together.
pub(super) fn describe(tables: &[&ResultsTable<'_>]) -> String {
    let first = tables[0];
    let shape = match (first.plan.tool, first.plan.layout) {
        (Some(tool), _) => tool,
        (_, Layout::Wide) => "a wide table with a column per algorithm",
        (_, Layout::Transposed) => "a wide table with a column per problem",
        (_, Layout::Repetitions) => "a table with a column per repetition",
        (_, Layout::RowPerMetric) => "a table with a row per run and metric",
        _ => "a table with a row per run",
    };
    let runs = counted(tables.iter().map(|table| table.tally.runs).sum(), "run");
    let names: foldhash::HashSet<&String> = tables.iter().flat_map(|table| &table.tally.algorithms).collect();
    let algorithms = match (&first.plan.algorithm, names.len()) {
        (Some(Naming::Fixed(name)), 1) => format!("the algorithm {name:?}"),
        (Some(Naming::Fixed(_)), count) => format!("{count} algorithms that are named after their files"),
        (_, count) => counted(count, "algorithm"),
    };
    let problem = match first.fixed_problem() {
        Some(name) if tables.iter().all(|table| table.fixed_problem() == Some(name)) => {
            format!(" on the problem {name:?}")
        }
        Some(_) => " on problems that are named after their files".into(),
        None => String::new(),
    };
    format!("recognised {shape}: {runs} of {algorithms}{problem}")
}

/// Plans a table that is no known tool's export, as it was saved if it was.
fn plan_plain(columns: &mut TableColumns<'_>, background: &Background<'_>) -> Result<Plan> {
    keys::fill_merged_labels(columns)?;
    sample::draw(columns, background)?;
    log::claim_vectors(columns);
    spelling::merge_unicode_forms(columns)?;
    background.saved.map_or(Ok(()), |saved| saved.leave_out(columns))?;
    let mut plan = layout::plan(columns, background)?;
    plan.numbers_repeats |= background.saved.is_some_and(|saved| saved.repeats);
    if background.inputs.layout == Some(plan.layout) {
        background.inputs.usage.record("layout");
    }
    let scores = plan.series.iter().flat_map(|series| series.metrics.iter().chain(&series.runtime));
    for score in scores.filter(|_| plan.row_metric.is_none()) {
        units::check_one_dimension(columns, score.column)?;
        units::check_not_mixed(columns, score, background)?;
    }
    Ok(plan)
}
