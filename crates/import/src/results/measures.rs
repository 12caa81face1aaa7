//! Sorts the columns of a run into metrics, times and statuses, and finds the times' units.

use whichalgo_core::facts::Direction;
use whichalgo_core::objective::RUNTIME;
use whichalgo_core::vocabulary::{MetricKind, MetricMeaning, Unit, Words, columns as names};

use super::background::Background;
use super::content::{Content, share_of};
use super::plan::{ScoreColumn, Series, TimeScale};
use super::statuses::{self, StatusColumn, StatusKind};
use crate::columns::{BY_NAME, NamedColumn, TableColumns};
use crate::reading::ColumnRole::{Cutoff, Metric, Runtime, Status, TimeUnit};

/// The measures of a table with a row per run. With `declared` metrics, other columns of numbers are not read.
pub(super) fn of_row(
    columns: &mut TableColumns<'_>,
    background: &Background<'_>,
    declared: Option<Vec<NamedColumn>>,
) -> Series {
    claim_time_unit(columns);
    let mut series = Series::default();
    if columns.first_with(Runtime).is_none() {
        let is_runtime = |&column: &usize| is_runtime_with_unit(columns.name(column));
        let found = columns.find_free(RUNTIME).or_else(|| columns.free().into_iter().find(is_runtime));
        found.into_iter().for_each(|column| columns.assign(Runtime, column, BY_NAME));
    }
    let timed = |column: usize| {
        runtime(columns, background, &NamedColumn { name: columns.name(column).into(), column })
    };
    series.runtime = columns.with_role(Runtime).into_iter().map(timed).collect();
    claim_statuses(&mut series, columns, background, declared.is_none());
    let is_open = declared.is_none() && !columns.is_given(Metric);
    let candidates = match declared {
        Some(declared) if declared.is_empty() || !columns.is_given(Metric) => declared,
        _ if columns.is_given(Metric) => columns.named(columns.with_role(Metric)),
        _ => columns.named(columns.free().into_iter().filter(|&column| is_scored(columns, column)).collect()),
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
    if series.runtime.is_empty() {
        series.runtime = runtime_among(&series.metrics, columns, background);
        let found: Vec<usize> = series.runtime.iter().map(|time| time.column).collect();
        found.into_iter().for_each(|column| columns.assign(Runtime, column, "it holds the run's time"));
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
            columns.assign(Status, candidate.column, "it says how the run ended");
        } else if candidate.name == RUNTIME {
            series.runtime.push(runtime(columns, background, &candidate));
        } else if is_declared || columns.holds_scores(candidate.column) {
            series.metrics.push(ScoreColumn { is_declared, ..metric(columns, background, &candidate) });
        }
    }
    name_unnamed_score(&mut series, columns, background);
    if series.runtime.is_empty() {
        series.runtime = runtime_among(&series.metrics, columns, background);
    }
    series
}

/// The column of values beside a column of metrics' names.
pub(super) fn row_value(
    columns: &TableColumns<'_>,
    background: &Background<'_>,
    column: usize,
) -> ScoreColumn {
    let value = NamedColumn { name: columns.name(column).into(), column };
    let time = columns
        .first_with(TimeUnit)
        .map(|_| TimeScale { is_optional: true, ..time_scale(columns, background, &value, &[]) });
    ScoreColumn { time, is_declared: true, ..ScoreColumn::new(&value.name, column) }
}

/// Gives the metric that the user names to a column such as `mean` or `value`, if no column has that name.
pub(super) fn name_unnamed_score(
    series: &mut Series,
    columns: &TableColumns<'_>,
    background: &Background<'_>,
) {
    let Some(name) = background.inputs.metric_name.as_deref() else { return };
    let is_present = series.metrics.iter().any(|metric| Words::of(&metric.name) == Words::of(name))
        || name == RUNTIME && !series.runtime.is_empty()
        || columns.first_with(crate::reading::ColumnRole::MetricName).is_some();
    let is_unnamed = |name: &str| {
        Words::of(name).is_in(names::UNNAMED_SCORE) && MetricMeaning::of(name).direction.is_none()
    };
    let unnamed = series.metrics.iter().position(|metric| is_unnamed(&metric.name));
    let Some(position) = unnamed.filter(|_| !is_present) else { return };
    let renamed = NamedColumn { name: name.into(), column: series.metrics[position].column };
    if name == RUNTIME {
        series.metrics.remove(position);
        series.runtime.push(runtime(columns, background, &renamed));
    } else {
        series.metrics[position] = metric(columns, background, &renamed);
    }
}

fn is_runtime_with_unit(name: &str) -> bool {
    let words = Words::of(name);
    matches!(words.all(), [first, unit] if first == RUNTIME && Unit::of_time(unit).is_some() && name.ends_with([')', ']']))
}

/// Whether a column holds scores, or should: a metric's cells that start with a digit are no remarks.
fn is_scored(columns: &TableColumns<'_>, column: usize) -> bool {
    let starts_with_digit = |cell: &str| cell.starts_with(|first: char| first.is_ascii_digit());
    match columns.content(column) {
        Content::Words => {
            let is_metric = super::layout::is_clear_metric(columns.name(column));
            let cells = columns.known_cells(column);
            let are_dates = cells.iter().any(|cell| whichalgo_tables::iso_seconds(cell).is_some());
            is_metric
                && !are_dates
                && (columns.holds_scores(column) || share_of(&cells, starts_with_digit) >= 0.5)
        }
        _ => true,
    }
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
    for column in columns.with_role(Status) {
        let kind = statuses::recognise(columns, column).unwrap_or(StatusKind::Word);
        series.statuses.push(StatusColumn::new(columns, column, kind));
    }
    if let Some(column) = series.statuses.iter().find_map(|status| status.expected) {
        columns.assign(Status, column, "an answer that differs from it is wrong");
    }
}

fn claim_time_unit(columns: &mut TableColumns<'_>) {
    let holds_units =
        |&column: &usize| share_of(&columns.known_cells(column), |cell| Unit::of_time(cell).is_some()) > 0.0;
    let found = columns.listed(names::TIME_UNIT).into_iter().find(holds_units);
    if let (None, Some(column)) = (columns.first_with(TimeUnit), found) {
        columns.assign(TimeUnit, column, "it holds units of time");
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
    let states_none = scale.unit_column.is_some() || scale.reason == USUAL_UNIT;
    if let (true, Some(runtime)) = (states_none, series.runtime.first()) {
        let cutoffs = columns.lenient_numbers(column);
        let runtimes = columns.lenient_numbers(runtime.column);
        let beyond =
            runtimes.iter().zip(&cutoffs).filter(|(runtime, cutoff)| **runtime > 10.0 * **cutoff).count();
        let units_vary = scale.unit_column.is_some_and(|units| columns.distinct(&[units]) > 1);
        let is_in_seconds = beyond > 0 || units_vary && columns.distinct(&[column]) == 1;
        scale = runtime.time.filter(|_| !is_in_seconds).unwrap_or(SECONDS);
    }
    ScoreColumn { time: Some(scale), ..ScoreColumn::new(&named.name, column) }
}

fn is_time(columns: &TableColumns<'_>, background: &Background<'_>, candidate: &NamedColumn) -> bool {
    background.inputs.unit_of(&candidate.name, Unit::is_time).is_some()
        || MetricMeaning::of(&candidate.name).kind == Some(MetricKind::Time)
        || columns.content(candidate.column) == Content::Durations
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
const SECONDS: TimeScale =
    TimeScale { unit: Unit::Seconds, unit_column: None, is_optional: false, reason: USUAL_UNIT };

/// `aliases` are further names under which the user may give the unit.
fn time_scale(
    columns: &TableColumns<'_>,
    background: &Background<'_>,
    time: &NamedColumn,
    aliases: &[&str],
) -> TimeScale {
    let scale = |unit, reason| TimeScale { unit, unit_column: None, is_optional: false, reason };
    let heading = columns.name(time.column);
    let mut all_names = [time.name.as_str(), heading].into_iter().chain(aliases.iter().copied());
    if let Some(unit) = all_names
        .find_map(|name| background.inputs.unit_of(name, |unit| unit.is_time() || unit == Unit::AsWritten))
    {
        scale(unit, crate::columns::GIVEN)
    } else if columns.content(time.column) == Content::Durations {
        scale(Unit::Seconds, "converted from the unit in each cell")
    } else if columns.rows.day_columns.contains(&time.column) {
        scale(Unit::Days, "pandas writes durations so")
    } else if let Some(unit) = Unit::in_name(&time.name) {
        scale(unit, BY_NAME)
    } else if let Some(unit) = Unit::in_name(heading).filter(|_| heading.ends_with([')', ']'])) {
        scale(unit, "as its heading says")
    } else if let Some(units) = columns.first_with(TimeUnit) {
        TimeScale { unit_column: Some(units), ..scale(Unit::Seconds, "converted from the unit in each row") }
    } else {
        SECONDS
    }
}

/// The time of the whole run, or else that of training and that of predicting.
fn runtime_among(
    metrics: &[ScoreColumn],
    columns: &TableColumns<'_>,
    background: &Background<'_>,
) -> Vec<ScoreColumn> {
    let is_usable = |metric: &&ScoreColumn| {
        let kind = MetricMeaning::of(&metric.name).kind;
        let numbers = columns.lenient_numbers(metric.column);
        // A negative time, or one of 30 years, is no duration.
        let is_duration = numbers.iter().all(|time| time.is_nan() || *time >= 0.0)
            && (Unit::in_name(&metric.name).is_some() || !numbers.iter().all(|time| *time > 1e9));
        metric.time.is_some()
            && is_duration
            && !matches!(kind, Some(MetricKind::Spread | MetricKind::Bookkeeping))
    };
    let times: Vec<&ScoreColumn> = metrics.iter().filter(is_usable).collect();
    let has = |time: &ScoreColumn, list: &str| Words::of(&time.name).has_any(list);
    let complete: Vec<&ScoreColumn> =
        times.iter().copied().filter(|time| !has(time, names::PARTIAL_TIME)).collect();
    let is_phase = |time: &ScoreColumn| has(time, names::TRAINING_TIME) || has(time, names::PREDICTION_TIME);
    let first_with = |list: &str| complete.iter().copied().find(|time| has(time, list));
    let chosen = times.iter().copied().find(|time| background.chosen_metric.as_ref() == Some(&time.name));
    // Beside the typical time of a call, a total is that of all the repeats.
    let typical = times.iter().copied().find(|time| Words::of(&time.name).is_in(names::TYPICAL_TIME));
    let whole = complete.iter().copied().find(|time| has(time, "total") && !is_phase(time));
    // Beside the times of training and predicting, one under a name of its own is a detail.
    let has_phases = complete.iter().any(|time| is_phase(time));
    let is_whole = |time: &&ScoreColumn| {
        !is_phase(time) && (!has_phases || MetricMeaning::of(&time.name).is_wholly_known)
    };
    let any_whole = || complete.iter().copied().find(is_whole);
    let mut parts: Vec<&ScoreColumn> = match chosen.or(typical).or(whole).or_else(any_whole) {
        Some(time) => vec![time],
        None => [first_with(names::TRAINING_TIME), first_with(names::PREDICTION_TIME)]
            .into_iter()
            .flatten()
            .collect(),
    };
    parts.dedup_by_key(|time| time.column);
    if parts.is_empty() {
        parts.extend(times.first());
    }
    let as_runtime = |time: &ScoreColumn| {
        runtime(columns, background, &NamedColumn { name: time.name.clone(), column: time.column })
    };
    parts.into_iter().map(as_runtime).collect()
}
