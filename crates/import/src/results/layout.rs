//! Tells the layout of a results table from its columns, and plans a table with a row per run.

use whichalgo_core::error::Result;
use whichalgo_core::objective::RUNTIME;
use whichalgo_core::vocabulary::{MetricKind, MetricMeaning, Words, columns as names};

use super::background::Background;
use super::content::share_of;
use super::keys::{self, is_fact_of_problem, lacks_problem};
use super::plan::{Plan, RowMetric, ScoreColumn};
use super::{algorithms, log, matrix, measures, repeats, repetitions, subsets, summaries, units};
use crate::columns::{NamedColumn, TableColumns};
use crate::naming::Naming;
use crate::reading::ColumnRole::{self, Algorithm, Metric, MetricName, Problem};
use crate::reading::Layout;

/// Plans a table that is no known tool's export.
pub(super) fn plan(columns: &mut TableColumns<'_>, background: &Background<'_>) -> Result<Plan> {
    keys::claim_metric_name(columns);
    units::join_unit_columns(columns, background)?;
    keys::claim_named(columns, background)?;
    log::name_problems_by_given_features(columns, background);
    // An export of the store's own has the number of each run's ingest.
    columns.take("ingest");
    let numbered = repetitions::claim(columns, background)?;
    let has_algorithm = columns.first_with(Algorithm).is_some();
    let has_values = columns.first_with(MetricName).is_some() && value_column(columns).is_some();
    let may_be_matrix = match background.inputs.layout {
        Some(layout) => matches!(layout, Layout::Wide | Layout::Transposed),
        None => {
            !(has_values
                || has_algorithm && columns.first_with(Problem).is_some()
                || background.inputs.algorithm_name.is_some())
        }
    };
    if may_be_matrix
        && numbered.is_empty()
        && let Some(plan) = matrix::plan(columns, background)?
    {
        return Ok(plan);
    }
    if !has_values && !columns.is_given(MetricName) {
        columns.with_role(MetricName).into_iter().for_each(|column| columns.unassign(column));
    }
    let mut plan = Plan::default();
    subsets::leave_out_warm_ups(&mut plan, columns)?;
    if !has_algorithm {
        algorithms::find(&mut plan, columns, background)?;
    }
    if lacks_problem(columns, background) {
        log::infer_problems_from_features(columns, background);
    }
    if lacks_problem(columns, background) {
        keys::infer_problem(columns);
    }
    log::release_vectors_of_runs(columns);
    keys::claim_blocks(columns);
    columns.claim(ColumnRole::Version);
    let roles = if plan.algorithm.is_some() { &[Problem][..] } else { &[Problem, Algorithm] };
    keys::tell_runs_apart(&mut plan, columns, roles, background)?;
    repeats::check_repetitions(columns, roles)?;
    if !background.appends {
        // Scores of one problem come as a list per algorithm, as from cross-validation.
        let are_lists = columns.first_with(Problem).is_none() && columns.repeats(&keys::key_columns(columns));
        plan.numbers_repeats |= are_lists || log::are_problems_named_by_features(columns);
    }
    plan_rows(&mut plan, columns, background)?;
    log::claim_features(columns, background);
    match numbered.is_empty() {
        true => plan_measures(&mut plan, columns, background, None)?,
        false => repetitions::plan_series(&mut plan, columns, background, &numbered)?,
    }
    summaries::find(&mut plan, columns, background)?;
    Ok(plan)
}

/// Settles what each row of a table with a row per run is about.
pub(super) fn plan_rows(
    plan: &mut Plan,
    columns: &mut TableColumns<'_>,
    background: &Background<'_>,
) -> Result<()> {
    plan.problem = Some(problem_naming(columns, background));
    plan.algorithm = plan.algorithm.take().or(columns.naming(Algorithm));
    if plan.algorithm.is_none() {
        return Err(columns.lacks(Algorithm));
    }
    plan_details(plan, columns);
    Ok(())
}

/// The problem's columns, or else the one problem that the user or the file's name gives.
pub(super) fn problem_naming(columns: &mut TableColumns<'_>, background: &Background<'_>) -> Naming {
    let inputs = background.inputs;
    let own = columns.with_role(Problem);
    let may_rename = inputs.results.len() == 1 && inputs.dataset.is_empty() && !columns.is_given(Problem);
    if let Some(name) = &inputs.problem_name
        && (own.is_empty() || may_rename && columns.distinct(&own) == 1)
    {
        inputs.usage.record("problem");
        for column in own {
            columns.unassign(column);
            columns.assign(ColumnRole::Ignore, column, "the problem's name is given");
        }
        return Naming::Fixed(name.clone());
    }
    let naming = columns.naming(Problem).unwrap_or_else(|| Naming::Fixed(background.stem.clone()));
    let lacks_task =
        log::are_problems_named_by_features(columns) && columns.first_with(ColumnRole::Task).is_none();
    match lacks_task.then(|| inputs.task_of_all()).flatten() {
        Some(task) => Naming::Prefixed(format!("task={task}"), naming.into()),
        None => naming,
    }
}

/// Takes the columns that describe a run in every layout.
pub(super) fn plan_details(plan: &mut Plan, columns: &mut TableColumns<'_>) {
    plan.repetition = columns.first_with(ColumnRole::Repetition);
    plan.fold = columns.first_with(ColumnRole::Fold);
    plan.version = columns.first_with(ColumnRole::Version);
    plan.choice_probability = columns.claim(ColumnRole::ChoiceProbability);
    if columns.find_free("group").is_some_and(|column| is_fact_of_problem(columns, column)) {
        columns.claim(ColumnRole::Group);
    }
    // These are kinds of classification, whose problems are advised together.
    let is_task = |cell: &str| !Words::of(cell).has_any("binary multiclass binclass");
    let holds_tasks = |column: usize| {
        columns.holds_words(column)
            && columns.share(column, is_task) == 1.0
            && is_fact_of_problem(columns, column)
    };
    if columns.find_free("task").is_some_and(holds_tasks) {
        columns.claim(ColumnRole::Task);
    }
}

fn value_column(columns: &TableColumns<'_>) -> Option<usize> {
    let unnamed =
        || columns.listed(names::UNNAMED_SCORE).into_iter().find(|&column| columns.holds_scores(column));
    columns.first_with(Metric).or_else(unnamed)
}

/// Finds the scores, times and statuses of a table with a row per run. `declared` are a tool's own metrics.
pub(super) fn plan_measures(
    plan: &mut Plan,
    columns: &mut TableColumns<'_>,
    background: &Background<'_>,
    declared: Option<Vec<NamedColumn>>,
) -> Result<()> {
    if plan.tool.is_some() && columns.is_given(ColumnRole::TimeUnit) {
        units::join_unit_columns(columns, background)?;
    }
    let cutoff = measures::claim_cutoff(columns);
    let series = if let Some(name) = columns.first_with(MetricName) {
        let per_fold = plan.tool.and_then(|_| columns.take("values"));
        let value = value_column(columns).or(per_fold).ok_or_else(|| columns.lacks(Metric))?;
        if columns.first_with(Metric).is_none() {
            columns.assign(Metric, value, "it holds the value of the row's metric");
        }
        let declared = declared.unwrap_or_default().into_iter();
        let others = declared.map(|other| ScoreColumn::new(&other.name, other.column)).collect();
        plan.layout = Layout::RowPerMetric;
        plan.row_metric =
            Some(RowMetric { name, per_fold, has_common: has_metric_per_problem(columns, name), others });
        let mut series = measures::of_row(columns, background, Some(Vec::new()));
        let score = ScoreColumn::new(columns.name(value), value);
        series.metrics = vec![ScoreColumn { is_declared: true, is_of_any_metric: true, ..score }];
        series
    } else {
        measures::of_row(columns, background, declared)
    };
    if series.metrics.is_empty() && series.runtime.is_empty() && series.statuses.is_empty() {
        let words = columns.free().into_iter().filter(|&column| is_clear_metric(columns.name(column)));
        columns.check_numbers(&columns.named(words.collect()), "a metric")?;
        return Err(columns
            .rows
            .error("it has neither a metric nor a runtime; add a column such as accuracy"));
    }
    plan.cutoff = cutoff.map(|column| measures::cutoff(columns, background, column, &series));
    plan.series = vec![series];
    Ok(())
}

/// Whether the problems have different metrics, and each has only one.
fn has_metric_per_problem(columns: &TableColumns<'_>, name: usize) -> bool {
    columns.varies(name) && columns.determines(&columns.with_role(Problem), name)
}

/// Whether a name can only be that of a metric. `MAP` may be an algorithm, and `f1` a problem.
pub(super) fn is_clear_metric(name: &str) -> bool {
    let meaning = MetricMeaning::of(name);
    let is_measure = matches!(meaning.kind, Some(MetricKind::Quality | MetricKind::Time));
    let is_distinctive =
        meaning.term.len() > 3 || ["acc", "auc", "roc", "mae", "mse"].contains(&meaning.term.as_str());
    is_measure && meaning.is_wholly_known && meaning.direction.is_some() && is_distinctive
}

/// Whether these columns are the measures of one run, rather than algorithms or problems.
pub(super) fn are_measures(
    columns: &TableColumns<'_>,
    scores: &[usize],
    background: &Background<'_>,
) -> bool {
    let mut names: Vec<&str> = scores.iter().map(|&column| columns.name(column)).collect();
    names.retain(|name| !summaries::may_be_summary(name) || is_clear_metric(name));
    let named_metric = background.inputs.metric_name.as_deref();
    let is_measure =
        |name: &str| MetricMeaning::of(name).kind.is_some_and(|kind| kind != MetricKind::Bookkeeping);
    let is_known_measure = |name: &str| MetricMeaning::of(name).is_wholly_known && is_measure(name);
    let mut results = names.clone();
    results.retain(|name| MetricMeaning::of(name).kind != Some(MetricKind::Bookkeeping));
    let is_clear_time =
        |name: &&str| is_clear_metric(name) && MetricMeaning::of(name).kind == Some(MetricKind::Time);
    let is_time = |&column: &usize| columns.holds_durations(column);
    // Among scores from 0 to 1 under unknown names, `inception_time` is one more algorithm.
    let holds_shares = |&column: &usize| columns.holds_shares(column);
    let are_one_measure = || !names.iter().all(|name| is_measure(name)) && scores.iter().all(holds_shares);
    let has_statistics = scores.iter().any(|&column| columns.words(column).is_in(names::UNNAMED_SCORE))
        && scores.iter().any(|&column| columns.kind(column) == Some(MetricKind::Spread));
    columns.is_given(Metric)
        || columns.is_given(ColumnRole::Runtime)
        || named_metric.is_some_and(|metric| columns.has(metric))
        || names.iter().any(|name| is_clear_metric(name)) && named_metric.is_none()
        || named_metric == Some(RUNTIME)
            && columns.first_with(Algorithm).is_some()
            && names.iter().any(is_clear_time)
        || share_of(&names, is_measure) > 0.5 && named_metric.is_none() && !are_one_measure()
        || names.iter().all(|name| is_known_measure(name))
        || names.iter().any(|name| is_clear_metric(name)) && share_of(&results, is_known_measure) > 0.5
        || has_statistics && (names.len() < 3 || scores.iter().any(is_time))
        || names.len() < 2
}
