//! Plans a table whose columns are algorithms or problems.

use whichalgo_core::error::{Result, list_names};
use whichalgo_core::facts::Direction;
use whichalgo_core::message::{Field, message, notice, setting};
use whichalgo_core::objective::RUNTIME;
use whichalgo_core::vocabulary::{MetricKind, MetricMeaning, Outcome, Unit, Words, columns as names};

use super::background::Background;
use super::content::{Content, share_of_algorithms};
use super::headings::{self, Heading};
use super::plan::{Plan, Series, UNNAMED_METRIC};
use super::{layout, measures, statuses, summaries};
use crate::columns::{NamedColumn, TableColumns};
use crate::reading::ColumnRole::{self, Algorithm, Fold, Ignore, Metric, MetricName, Problem, Repetition};
use crate::reading::Layout;

/// None if the columns are the measures of one run.
pub(super) fn plan(columns: &mut TableColumns<'_>, background: &Background<'_>) -> Result<Option<Plan>> {
    let is_cutoff = |column: usize| columns.words(column).is_in(names::CUTOFF);
    let scores: Vec<usize> = columns
        .free()
        .into_iter()
        .filter(|&column| columns.holds_scores(column) && !is_cutoff(column))
        .collect();
    let headings = match headings::split(columns, &scores, background) {
        Some(headings) => headings,
        None if layout::are_measures(columns, &scores, background) => return Ok(None),
        None if columns.claim(ColumnRole::Status).is_some() => return Ok(None),
        None => scores.iter().map(|&column| Heading::whole(columns.name(column), column)).collect(),
    };
    let Some(layout) = orient(columns, &headings, background) else { return Ok(None) };
    let mut plan = Plan::new(layout);
    let headings = without_descriptions(columns, headings, background)?;
    if layout == Layout::Wide {
        plan.problem = Some(layout::problem_naming(columns, background));
    } else {
        plan.algorithm = columns.naming(Algorithm);
    }
    columns.claim(ColumnRole::Version);
    let has_blocks = columns.first_with(Fold).or(columns.first_with(Repetition)).is_some();
    plan.numbers_repeats = layout == Layout::Wide && columns.first_with(Problem).is_none() && !has_blocks;
    if !background.appends && !plan.numbers_repeats {
        plan.numbers_repeats = super::keys::tell_runs_apart(columns)? == super::keys::Repeats::Numbered;
        plan.problem = plan.problem.and(Some(layout::problem_naming(columns, background)));
        plan.algorithm = plan.algorithm.and(columns.naming(Algorithm));
    }
    layout::plan_details(&mut plan, columns);
    let cutoff = measures::claim_cutoff(columns);
    plan.series = series(columns, background, layout, &headings);
    plan.cutoff = cutoff
        .zip(plan.series.first())
        .map(|(column, first)| measures::cutoff(columns, background, column, first));
    if let Some(name) = columns.first_with(MetricName) {
        if let Some(whole) = columns.rows.whole()? {
            columns.sample = whole.clone();
            columns.rows.put_back(whole);
        }
        plan.row_metric =
            Some(super::plan::RowMetric { name, per_fold: None, has_common: false, others: Vec::new() });
    }
    summaries::find(&mut plan, columns, background)?;
    Ok(Some(plan))
}

/// Says whether the rows are problems or algorithms, and gives their labels that role.
fn orient(
    columns: &mut TableColumns<'_>,
    headings: &[Heading],
    background: &Background<'_>,
) -> Option<Layout> {
    if columns.first_with(Problem).is_some() {
        // Rows of one problem that differ in a column of words are runs.
        let keys = super::keys::key_columns(columns);
        let has_words = columns.free().into_iter().any(|column| !columns.holds_scores(column));
        let is_plain = headings.iter().all(|heading| heading.measure.is_none());
        return (!(is_plain && has_words && columns.repeats(&keys))).then_some(Layout::Wide);
    }
    let subjects: Vec<&str> = headings.iter().map(|heading| heading.subject.as_str()).collect();
    let in_columns = share_of_algorithms(&subjects);
    if let Some(column) = columns.first_with(Algorithm) {
        let is_certain = columns.is_given(Algorithm) || columns.words(column).is_in("algorithm");
        let are_known = in_columns >= 0.5 && share_of_algorithms(&columns.known_cells(column)) < in_columns;
        // `Estimators:` introduces the header's own row.
        if !is_certain && are_known || !columns.is_given(Algorithm) && columns.name(column).ends_with(':') {
            columns.unassign(column);
            columns.assign(Problem, column, "it labels the rows, and the columns are algorithms");
            return Some(Layout::Wide);
        }
        let has_problems =
            background.inputs.problem_name.is_some() || !columns.listed(names::MAYBE_PROBLEM).is_empty();
        return (!has_problems).then_some(Layout::Transposed);
    }
    let words = [columns.unnamed(), columns.free()]
        .concat()
        .into_iter()
        .find(|&column| !columns.holds_scores(column));
    let named = columns.listed(names::MAYBE_PROBLEM).into_iter().chain(columns.listed(names::PROBLEM_DETAIL));
    let first = columns.free().first().copied();
    let numbered = named.into_iter().find(|&column| Some(column) == first && columns.holds_labels(column));
    let has_blocks = columns.first_with(Fold).or(columns.first_with(Repetition)).is_some();
    let Some(labels) = words.or(numbered).or_else(|| columns.unnamed_ids()) else {
        return (has_blocks || background.inputs.problem_name.is_some()).then_some(Layout::Wide);
    };
    let in_rows = share_of_algorithms(&columns.known_cells(labels));
    if in_rows > 0.5 && in_rows > in_columns && columns.distinct(&[labels]) > 1 {
        columns.assign(Algorithm, labels, "it holds well-known algorithms");
        return Some(Layout::Transposed);
    }
    columns.assign(Problem, labels, "it labels the rows");
    Some(Layout::Wide)
}

/// Leaves out the columns that describe the row, such as its number of instances.
fn without_descriptions(
    columns: &mut TableColumns<'_>,
    mut headings: Vec<Heading>,
    background: &Background<'_>,
) -> Result<Vec<Heading>> {
    let free = columns.free();
    headings.retain(|heading| free.binary_search(&heading.column).is_ok());
    if background.inputs.exact_names {
        return Ok(headings);
    }
    let describes = |heading: &Heading| is_description(columns, heading, false);
    let timed = headings.iter().filter(|heading| states_time_unit(heading)).count();
    let is_count_beside_times = |heading: &Heading| {
        timed > 1 && !states_time_unit(heading) && columns.holds_counts(heading.column, u32::MAX)
    };
    let is_leading =
        |heading: &&Heading| is_description(columns, heading, true) || is_count_beside_times(heading);
    let leading = headings.iter().take_while(is_leading).count();
    let mut descriptions: Vec<Heading> = headings.drain(..leading).collect();
    descriptions.extend(headings.extract_if(.., |heading| describes(heading)));
    descriptions.iter().for_each(|heading| columns.assign(Ignore, heading.column, "it describes the row"));
    if !descriptions.is_empty() {
        let names = descriptions.iter().map(|heading| &heading.subject);
        let remedy = setting("exact_names");
        let notice = notice!(
            LeftOut,
            message![
                "left out ",
                list_names(names.clone()),
                ", as describing the rows; ",
                remedy,
                " keeps them"
            ]
        );
        columns.rows.notice(notice.about_each(Field::Column, names));
    }
    check_scales(columns, &headings)?;
    Ok(headings)
}

/// As in `Dijkstra (ms)`. A single letter in brackets may be a variant's.
fn states_time_unit(heading: &Heading) -> bool {
    let bracketed = heading.subject.strip_suffix([')', ']']).and_then(|rest| rest.rsplit_once(['(', '[']));
    bracketed.is_some_and(|(_, unit)| Unit::of_time(unit).is_some() && (unit.len() > 1 || unit == "s"))
}

/// In front of the scores, counts under a name such as `n_missing` are enough. `LR` is an algorithm.
fn is_description(columns: &TableColumns<'_>, heading: &Heading, is_leading: bool) -> bool {
    let name = &heading.subject;
    let meaning = MetricMeaning::of(name);
    let is_bookkeeping = meaning.kind == Some(MetricKind::Bookkeeping);
    let is_count = is_leading && is_bookkeeping && columns.holds_counts(heading.column, u32::MAX);
    let is_time = meaning.kind == Some(MetricKind::Time) && meaning.is_wholly_known;
    let is_model_size = columns.words(heading.column).has_any(names::MODEL_SIZE);
    let is_named = is_bookkeeping && meaning.is_wholly_known
        || name.starts_with(['#', '|'])
        || is_time
        || is_model_size && is_leading;
    heading.measure.is_none() && (is_named || is_count) && share_of_algorithms(&[name]) == 0.0
}

/// Refuses a column of counts among columns of fractions, which may be percentages or a description.
fn check_scales(columns: &TableColumns<'_>, headings: &[Heading]) -> Result<()> {
    if headings.iter().any(|heading| heading.measure.is_some()) {
        return Ok(());
    }
    let is_fraction = |column: usize| {
        let numbers = columns.lenient_numbers(column);
        let above_one = numbers.iter().filter(|number| **number > 1.0).count();
        4 * above_one <= numbers.len()
            && numbers.iter().any(|number| (0.0..1.0).contains(number) && *number > 0.0)
    };
    let is_count = |column: usize| {
        columns.holds_counts(column, u32::MAX)
            && columns.lenient_numbers(column).iter().all(|number| *number > 1.0)
    };
    let (counts, others): (Vec<usize>, Vec<usize>) =
        headings.iter().map(|heading| heading.column).partition(|&column| is_count(column));
    let is_summary = |column: &usize| summaries::may_be_summary(columns.name(*column));
    let suspect = counts.iter().find(|column| !is_summary(column));
    let Some(&column) =
        suspect.filter(|_| others.len() > 1 && others.iter().all(|&column| is_fraction(column)))
    else {
        return Ok(());
    };
    let message = message![
        "the column ",
        format!("{:?}", columns.name(column)),
        " holds whole numbers among columns of fractions; if it describes the rows give ",
        columns.remedy(Ignore, column),
        ", and if it holds scores ",
        setting("exact_names")
    ];
    Err(columns.rows.column_error(column, message))
}

/// An algorithm or a problem in the header, with its columns.
struct Subject<'a> {
    name: &'a str,
    measures: Vec<NamedColumn>,
}

/// One series for each algorithm or problem in the header.
fn series(
    columns: &mut TableColumns<'_>,
    background: &Background<'_>,
    layout: Layout,
    headings: &[Heading],
) -> Vec<Series> {
    let is_plain = headings.iter().any(|heading| heading.measure.is_none());
    let is_unnamed = is_plain || headings::are_qualified_only(headings);
    let metric = is_unnamed.then(|| cell_metric(columns, background, headings));
    let main = headings::main_qualifier(headings);
    let mut subjects: Vec<Subject<'_>> = Vec::new();
    let mut positions = foldhash::HashMap::default();
    for heading in headings {
        let position = *positions.entry(heading.subject.as_str()).or_insert(subjects.len());
        if position == subjects.len() {
            subjects.push(Subject { name: &heading.subject, measures: Vec::new() });
        }
        let name = match (&heading.measure, &metric) {
            (Some(measure), Some(metric)) if !is_plain && Some(measure) != main => {
                format!("{measure} {metric}")
            }
            (Some(measure), _) if is_plain || metric.is_none() => measure.clone(),
            _ => metric.clone().unwrap_or_default(),
        };
        subjects[position].measures.push(NamedColumn { name, column: heading.column });
    }
    let mut all = Vec::new();
    for Subject { name: subject, measures: own } in subjects {
        let mut series = measures::of_subject(columns, background, own, is_plain);
        let name = if layout == Layout::Wide { &mut series.algorithm } else { &mut series.problem };
        *name = Some(subject.into());
        for column in series.metrics.iter().chain(&series.runtime).map(|score| score.column) {
            if columns.is_free(column) {
                columns.assign(Metric, column, format!("it holds scores of {subject:?}"));
            }
        }
        all.push(series);
    }
    all
}

/// The metric in the cells: the user's, the one in the corner or the caption, or else the runtime if they look like times.
fn cell_metric(columns: &TableColumns<'_>, background: &Background<'_>, headings: &[Heading]) -> String {
    if let Some(name) = &background.inputs.metric_name {
        return name.clone();
    }
    if background.bare_direction.is_some() {
        return UNNAMED_METRIC.into();
    }
    let labels = [columns.with_role(Problem), columns.with_role(Algorithm)].concat();
    if let Some(corner) =
        labels.iter().map(|&column| columns.name(column)).find(|name| layout::is_clear_metric(name))
    {
        return corner.into();
    }
    let caption = &columns.rows.caption;
    if let Some(metric) = directed_metric_in_caption(caption).or_else(|| only_metric_in_caption(caption)) {
        return metric;
    }
    let is_time = |heading: &Heading| columns.content(heading.column) == Content::Durations;
    let has_timeouts = |heading: &Heading| {
        let cells = columns.known_cells(heading.column);
        cells.iter().any(|cell| statuses::is_timeout(cell) && Outcome::of(cell) == Some(Outcome::Failed))
    };
    let is_above_one =
        |heading: &Heading| columns.lenient_numbers(heading.column).iter().any(|number| *number > 100.0);
    let are_times = headings.iter().any(is_time)
        || headings.iter().all(states_time_unit)
        || headings.iter().any(has_timeouts)
            && (background.cutoff.is_some() || headings.iter().any(is_above_one));
    if are_times { RUNTIME.into() } else { UNNAMED_METRIC.into() }
}

/// The metric in a caption such as `Test error (%) over 5 seeds`: its only one, which no other word alters.
fn only_metric_in_caption(caption: &str) -> Option<String> {
    let words = caption.split(|letter: char| !letter.is_alphanumeric());
    let mut metrics = words.filter(|word| layout::is_clear_metric(word));
    let metric = metrics.next().filter(|_| metrics.next().is_none())?;
    let alone = MetricMeaning::of(metric);
    let whole = MetricMeaning::of(caption);
    let is_plain = whole.kind == alone.kind && whole.direction == alone.direction && !alone.is_generic();
    let is_comparison = Words::of(caption).has_any(names::COMPARISONS);
    (is_plain && !is_comparison).then(|| metric.into())
}

/// The metric in a caption that states its direction, such as `FID (↓) on three datasets`.
fn directed_metric_in_caption(caption: &str) -> Option<String> {
    let lower = caption.to_lowercase();
    let is_minimized = caption.contains('↓') || lower.contains("lower is better");
    let is_maximized = caption.contains('↑') || lower.contains("higher is better");
    let direction = if is_minimized { Direction::Minimize } else { Direction::Maximize };
    let mut words = caption.split(|letter: char| !letter.is_alphanumeric());
    let is_meant = |word: &&str| {
        let meaning = MetricMeaning::of(word);
        meaning.is_wholly_known
            && meaning.kind <= Some(MetricKind::Time)
            && meaning.direction == Some(direction)
    };
    words.find(is_meant).filter(|_| is_minimized != is_maximized).map(Into::into)
}
