//! Sorts the columns of a run into metrics, times and statuses, and finds the times' units.

use whichalgo_core::facts::Direction;
use whichalgo_core::objective::RUNTIME;
use whichalgo_core::vocabulary::{MetricKind, MetricMeaning, Unit, Words, columns as names};

use super::background::Background;
use super::content::Content;
use super::plan::{ScoreColumn, Series, TimeScale};
use super::statuses::{self, StatusColumn, StatusKind};
use crate::columns::{BY_NAME, NamedColumn, TableColumns};
use crate::reading::ColumnRole::{Cutoff, Metric, Runtime, Status};

/// Why a column is the runtime, where its name does not set it apart from other times.
pub(super) const FIRST_OF_SEVERAL: &str = "it is the first of several times";
/// Why a column is the status of one algorithm or problem in the header.
pub(super) const OF_ONE_SERIES: &str = "it says how these runs ended";

/// The measures of a table with a row per run. With `declared` metrics, other columns of numbers are not read.
pub(super) fn of_row(
    columns: &mut TableColumns<'_>,
    background: &Background<'_>,
    declared: Option<Vec<NamedColumn>>,
) -> Series {
    let mut series = Series::default();
    if columns.first_with(Runtime).is_none() {
        let is_runtime = |&column: &usize| is_runtime_with_unit(columns.name(column));
        let found = columns.find_free(RUNTIME).or_else(|| columns.free().into_iter().find(is_runtime));
        let mut times = columns.free();
        times.retain(|&column| columns.holds_times(column));
        // A runtime may also be the likes of `onnx`.
        let is_timed =
            |&column: &usize| is_scored(columns, background, column) && !is_sparse(columns, column, &times);
        if let Some(column) = found.filter(is_timed) {
            columns.assign(Runtime, column, BY_NAME);
        }
    }
    let given = columns.named(columns.with_role(Runtime));
    series.runtime = given.iter().map(|time| runtime(columns, background, time)).collect();
    claim_statuses(&mut series, columns, background, declared.is_none());
    let is_open = declared.is_none() && !columns.is_given(Metric);
    let candidates = match declared {
        Some(declared) if declared.is_empty() || !columns.is_given(Metric) => declared,
        _ if columns.is_given(Metric) => columns.named(columns.with_role(Metric)),
        _ => columns.named(
            columns.free().into_iter().filter(|&column| is_scored(columns, background, column)).collect(),
        ),
    };
    for mut candidate in candidates {
        candidate.name = candidate.name.trim_start_matches("metrics.").into();
        series.metrics.push(ScoreColumn { is_declared: !is_open, ..metric(columns, background, &candidate) });
    }
    // A status alone ranks nothing, where a column such as `solved` does.
    if series.metrics.is_empty() && series.runtime.is_empty() && is_open {
        let flags = series.statuses.extract_if(.., |status| status.kind == StatusKind::SuccessFlag);
        for flag in flags.collect::<Vec<_>>() {
            columns.unassign(flag.column);
            series.metrics.push(ScoreColumn::new(columns.name(flag.column), flag.column));
        }
    }
    name_unnamed_score(&mut series, columns, background);
    let reason = choose_runtime(&mut series, columns, background);
    for time in &series.runtime {
        if columns.lacks_role(Runtime, time.column) {
            columns.assign(Runtime, time.column, reason);
        }
    }
    series
}

/// The measures of one algorithm or problem in the header.
pub(super) fn of_subject(
    columns: &mut TableColumns<'_>,
    background: &Background<'_>,
    own: Vec<NamedColumn>,
    is_declared: bool,
) -> Series {
    let mut series = Series::default();
    for candidate in own {
        let status =
            (!is_declared).then(|| statuses::recognise_as(columns, &candidate.name, candidate.column));
        if let Some(kind) = status.flatten() {
            series.statuses.push(StatusColumn::new(columns, candidate.column, kind));
            columns.assign(Status, candidate.column, OF_ONE_SERIES);
        } else if candidate.name == RUNTIME {
            series.runtime.push(runtime(columns, background, &candidate));
        } else if is_declared || columns.holds_scores(candidate.column) {
            series.metrics.push(ScoreColumn { is_declared, ..metric(columns, background, &candidate) });
        }
    }
    name_unnamed_score(&mut series, columns, background);
    if choose_runtime(&mut series, columns, background) == FIRST_OF_SEVERAL {
        columns.assign(Runtime, series.runtime[0].column, FIRST_OF_SEVERAL);
    }
    series
}

/// Gives the metric that the user names to a column such as `mean` or `value`, if no column has that name.
fn name_unnamed_score(series: &mut Series, columns: &TableColumns<'_>, background: &Background<'_>) {
    let Some(name) = background.inputs.metric_name.as_deref() else { return };
    let is_present = series.metrics.iter().any(|metric| Words::of(&metric.name) == Words::of(name))
        || name == RUNTIME && !series.runtime.is_empty()
        || columns.first_with(crate::reading::ColumnRole::MetricName).is_some();
    let is_unnamed = |name: &str| {
        Words::of(name).is_in(names::UNNAMED_SCORE) && MetricMeaning::of(name).direction.is_none()
    };
    let unnamed = series.metrics.iter().position(|metric| is_unnamed(&metric.name));
    // Beside `wall_ms`, a `mean` may still be the time, but a `result` is what was computed.
    let may_be_meant = |&position: &usize| {
        let own = &series.metrics[position];
        name != RUNTIME
            || own.time.is_some()
            || Words::of(&own.name).is_in(names::TYPICAL_TIME)
            || series.metrics.iter().all(|other| other.time.is_none())
    };
    let Some(position) = unnamed.filter(|_| !is_present).filter(may_be_meant) else { return };
    let renamed = NamedColumn { name: name.into(), column: series.metrics[position].column };
    if name == RUNTIME {
        series.metrics.remove(position);
        series.runtime.push(runtime(columns, background, &renamed));
    } else {
        series.metrics[position] = ScoreColumn { is_declared: true, ..metric(columns, background, &renamed) };
    }
}

fn is_runtime_with_unit(name: &str) -> bool {
    let words = Words::of(name);
    matches!(words.all(), [first, unit] if first == RUNTIME && Unit::of_time(unit).is_some() && name.ends_with([')', ']']))
}

/// Whether a column holds scores, or should: a metric's cells that start with a digit are no remarks.
fn is_scored(columns: &TableColumns<'_>, background: &Background<'_>, column: usize) -> bool {
    let name = columns.name(column);
    let starts_with_digit = |cell: &str| cell.starts_with(|first: char| first.is_ascii_digit());
    columns.content(column) != Content::Words
        || (super::layout::is_clear_metric(name) || background.is_wanted_as_metric(name))
            && !columns.holds_dates(column)
            && (columns.holds_scores(column) || columns.share(column, starts_with_digit) >= 0.5)
}

/// Whether a column has fewer than half as many numbers as one of the others.
fn is_sparse(columns: &TableColumns<'_>, column: usize, others: &[usize]) -> bool {
    let count = |column: usize| columns.known_numbers(column).count();
    others.iter().any(|&other| other != column && 2 * count(column) < count(other))
}

fn claim_statuses(
    series: &mut Series,
    columns: &mut TableColumns<'_>,
    background: &Background<'_>,
    is_open: bool,
) {
    if columns.claim(Status).is_none() || !columns.is_given(Status) && is_open {
        let is_maximized = background.bare_direction == Some(Direction::Maximize);
        let is_metric = |column: usize| {
            let is_meant = is_maximized && columns.words(column).is_in(names::SUCCESS_FLAG);
            (is_meant || background.is_wanted_as_metric(columns.name(column))) && columns.holds_scores(column)
        };
        let mut found = if is_open { columns.free() } else { Vec::new() };
        found.retain(|&column| !is_metric(column) && statuses::recognise(columns, column).is_some());
        found.into_iter().for_each(|column| columns.assign(Status, column, "it says how the run ended"));
    }
    series.statuses = statuses::of_rows(columns);
    if let Some(column) =
        series.statuses.iter().find_map(|status| status.expected).filter(|&column| columns.is_free(column))
    {
        columns.assign(Status, column, "an answer that differs from it is wrong");
    }
}

pub(super) fn claim_cutoff(columns: &mut TableColumns<'_>) -> Option<usize> {
    let is_cutoff = |&column: &usize| {
        let words = columns.words(column);
        let bare = words.all().split_last().filter(|(unit, _)| Unit::of_time(unit).is_some());
        let name = bare.map_or(words.phrase(), |(_, rest)| rest.join("_"));
        whichalgo_core::vocabulary::is_listed(&name, names::CUTOFF)
            && columns.content(column) != Content::Words
            && statuses::recognise(columns, column).is_none()
    };
    if let (None, Some(column)) = (
        columns.first_with(Cutoff),
        columns.find_free("cutoff").or(columns.free().into_iter().find(is_cutoff)),
    ) {
        columns.assign(Cutoff, column, BY_NAME);
    }
    columns.first_with(Cutoff)
}

/// A cutoff that states no unit has the runtime's, if it is on the scale of the runtime's numbers.
pub(super) fn cutoff(
    columns: &TableColumns<'_>,
    background: &Background<'_>,
    column: usize,
    series: &Series,
) -> ScoreColumn {
    let named = NamedColumn { name: columns.name(column).into(), column };
    let mut scale = time_scale(columns, background, &named, &["cutoff"]);
    if let Some(runtime) = series.runtime.first()
        && scale.reason == USUAL_UNIT
        && is_on_scale(columns, column, runtime.column)
    {
        scale = runtime.time.unwrap_or(SECONDS);
    }
    ScoreColumn { time: Some(scale), ..ScoreColumn::new(&named.name, column) }
}

/// Whether no runtime is far beyond its cutoff, as it would be in a smaller unit.
pub(super) fn is_on_scale(columns: &TableColumns<'_>, cutoff: usize, runtime: usize) -> bool {
    let mut pairs = columns.lenient_numbers(runtime).iter().zip(columns.lenient_numbers(cutoff));
    !pairs.any(|(runtime, cutoff)| *runtime > 10.0 * cutoff)
}

fn is_time(columns: &TableColumns<'_>, background: &Background<'_>, candidate: &NamedColumn) -> bool {
    background.inputs.unit_of(&candidate.name, Unit::is_time).is_some()
        || MetricMeaning::of(&candidate.name).kind == Some(MetricKind::Time)
        || columns.holds_durations(candidate.column)
        || candidate.name == columns.name(candidate.column) && columns.holds_times(candidate.column)
}

/// A metric keeps the unit in its name. Any other unit of time becomes seconds.
fn metric(columns: &TableColumns<'_>, background: &Background<'_>, candidate: &NamedColumn) -> ScoreColumn {
    let mut score = ScoreColumn::new(&candidate.name, candidate.column);
    if is_time(columns, background, candidate) {
        let mut scale = time_scale(columns, background, candidate, &[]);
        if scale.reason == BY_NAME {
            scale.unit = Unit::AsWritten;
        }
        score.time = Some(scale);
    }
    score
}

fn runtime(columns: &TableColumns<'_>, background: &Background<'_>, candidate: &NamedColumn) -> ScoreColumn {
    let time = Some(time_scale(columns, background, candidate, &[RUNTIME]));
    ScoreColumn { time, ..ScoreColumn::new(&candidate.name, candidate.column) }
}

const USUAL_UNIT: &str = "no unit is stated";
const SECONDS: TimeScale = TimeScale { unit: Unit::Seconds, reason: USUAL_UNIT };

/// `aliases` are further names under which the user may give the unit.
fn time_scale(
    columns: &TableColumns<'_>,
    background: &Background<'_>,
    time: &NamedColumn,
    aliases: &[&str],
) -> TimeScale {
    let scale = |unit, reason| TimeScale { unit, reason };
    let heading = columns.name(time.column);
    let mut all_names = [time.name.as_str(), heading].into_iter().chain(aliases.iter().copied());
    if let Some(unit) = all_names
        .find_map(|name| background.inputs.unit_of(name, |unit| unit.is_time() || unit == Unit::AsWritten))
    {
        scale(unit, crate::columns::GIVEN)
    } else if columns.holds_durations(time.column) {
        scale(Unit::Seconds, "converted from the unit in each cell")
    } else if columns.rows.day_columns.contains(&time.column) {
        scale(Unit::Days, "pandas writes durations so")
    } else if let Some(unit) = Unit::in_name(&time.name) {
        scale(unit, BY_NAME)
    } else if let Some(unit) = Unit::in_name(heading).filter(|_| heading.ends_with([')', ']'])) {
        scale(unit, "as its heading says")
    } else {
        SECONDS
    }
}

/// Takes the time of the whole run, or else that of training and that of predicting, and gives the reason.
fn choose_runtime(
    series: &mut Series,
    columns: &TableColumns<'_>,
    background: &Background<'_>,
) -> &'static str {
    const WHOLE: &str = "it holds the run's time";
    if !series.runtime.is_empty() {
        return WHOLE;
    }
    let is_duration = |metric: &&ScoreColumn| {
        let kind = MetricMeaning::of(&metric.name).kind;
        let numbers = || columns.known_numbers(metric.column);
        // A negative time, or one of 30 years, is no duration.
        metric.time.is_some()
            && !matches!(kind, Some(MetricKind::Spread | MetricKind::Bookkeeping))
            && !Words::of(&metric.name).has_any(names::UNMEASURED_TIME)
            && numbers().all(|time| time >= 0.0)
            && (Unit::in_name(&metric.name).is_some()
                || numbers().next().is_none()
                || numbers().any(|time| time <= 1e9))
    };
    let mut times: Vec<&ScoreColumn> = series.metrics.iter().filter(is_duration).collect();
    let all: Vec<usize> = times.iter().map(|time| time.column).collect();
    times.retain(|time| background.is_chosen(&time.name) || !is_sparse(columns, time.column, &all));
    let has = |time: &ScoreColumn, list: &str| Words::of(&time.name).has_any(list);
    let first = |test: &dyn Fn(&ScoreColumn) -> bool| times.iter().copied().find(|time| test(time));
    let phase = |list: &str| first(&|time| has(time, list) && !has(time, names::PARTIAL_TIME));
    let is_whole = |time: &ScoreColumn| {
        ![names::PARTIAL_TIME, names::TRAINING_TIME, names::PREDICTION_TIME]
            .iter()
            .any(|list| has(time, list))
    };
    // Beside the typical time of a call, a total is that of all the repeats.
    let named = first(&|time| background.is_chosen(&time.name))
        .or_else(|| first(&|time| Words::of(&time.name).is_in(names::UNNAMED_SCORE)))
        .or_else(|| first(&|time| is_whole(time) && has(time, "total")))
        .or_else(|| first(&|time| is_whole(time) && MetricMeaning::of(&time.name).is_wholly_known))
        .or_else(|| first(&|time| is_whole(time) && has(time, "wall e2e end_to_end overall")));
    let mut parts = match named {
        Some(time) => vec![time],
        None => [phase(names::TRAINING_TIME), phase(names::PREDICTION_TIME)].into_iter().flatten().collect(),
    };
    parts.dedup_by_key(|time| time.column);
    let has_rivals = parts.is_empty() && times.iter().filter(|time| is_whole(time)).count() > 1;
    if parts.is_empty() {
        parts.extend(first(&is_whole).or(times.first().copied()));
    }
    let as_runtime = |time: &ScoreColumn| {
        runtime(columns, background, &NamedColumn { name: time.name.clone(), column: time.column })
    };
    series.runtime = parts.into_iter().map(as_runtime).collect();
    // A bare `mean` or `value` is then nothing but the runtime.
    let is_runtime = |metric: &ScoreColumn| series.runtime.iter().any(|time| time.column == metric.column);
    let is_bare = |metric: &ScoreColumn| {
        Words::of(&metric.name).is_in(names::UNNAMED_SCORE) && !background.is_wanted_as_metric(&metric.name)
    };
    series.metrics.retain(|metric| !(is_runtime(metric) && is_bare(metric)));
    if has_rivals { FIRST_OF_SEVERAL } else { WHOLE }
}
