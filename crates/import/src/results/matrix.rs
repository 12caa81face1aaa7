//! Plans a table whose columns are algorithms or problems.

use whichalgo_core::error::{Error, Result, list_names};
use whichalgo_core::facts::Direction;
use whichalgo_core::message::{message, setting};
use whichalgo_core::objective::RUNTIME;
use whichalgo_core::vocabulary::{MetricKind, MetricMeaning, Words, columns as names, is_listed};

use super::background::Background;
use super::content::{Content, share_of_algorithms};
use super::descriptions::DESCRIBES_THE_ROW;
use super::edits::Change;
use super::headings::{self, Heading};
use super::plan::{Plan, RowMetric, UNNAMED_METRIC};
use super::unlike::{self, Cells};
use super::{descriptions, keys, layout, measures, statuses, summaries};
use crate::columns::{NamedColumn, TableColumns};
use crate::doubt::Doubt;
use crate::reading::ColumnRole::{self, Algorithm, Fold, Metric, MetricName, Problem, Repetition};
use crate::reading::Layout;

/// None if the columns are the measures of one run.
pub(super) fn plan(columns: &mut TableColumns<'_>, background: &Background<'_>) -> Result<Option<Plan>> {
    let given = background.inputs.layout;
    // Beside a layout, a column that is called a metric holds scores, whatever it looks like.
    let certain = if given.is_some() { columns.with_role(Metric) } else { Vec::new() };
    certain.iter().for_each(|&column| columns.unassign(column));
    let mut scores = columns.free();
    scores.retain(|column| {
        certain.contains(column)
            || columns.holds_scores(*column) && !columns.words(*column).is_in(names::CUTOFF)
    });
    let mut headings = match headings::split(columns, &scores, background) {
        Some(headings) => with_sizes(columns, headings, background),
        None if given.is_none() && layout::are_measures(columns, &scores, background) => return Ok(None),
        None if columns.claim(ColumnRole::Status).is_some() && given.is_none() => return Ok(None),
        None => scores.iter().map(|&column| Heading::whole(columns.name(column), column)).collect(),
    };
    let Some(layout) = orient(columns, &headings, background)? else { return Ok(None) };
    let mut plan = Plan { layout, ..Plan::default() };
    let role = if layout == Layout::Wide { Problem } else { Algorithm };
    headings.retain(|heading| columns.is_free(heading.column));
    let mut described = Vec::new();
    if !background.inputs.exact_names {
        described = descriptions::take(columns, &mut headings, &certain);
        if layout == Layout::Wide {
            descriptions::claim_sizes(columns, &described, background);
        }
        let is_timed = cell_metric(columns, background, &headings) == RUNTIME;
        unlike::check(columns, &headings, &certain, Cells { layout, is_timed }, background)?;
    }
    let has_blocks = columns.first_with(Fold).or(columns.first_with(Repetition)).is_some();
    plan.numbers_repeats = columns.first_with(role).is_none() && !has_blocks;
    if plan.numbers_repeats && given.is_none() && background.inputs.problem_name.is_none() {
        return Ok(None);
    }
    columns.claim(ColumnRole::Version);
    plan_series(&mut plan, columns, background, &headings)?;
    if !plan.numbers_repeats {
        keys::tell_runs_apart(&mut plan, columns, &[role], background)?;
    }
    described.retain(|&column| columns.is_free(column));
    described.into_iter().for_each(|column| columns.assign(ColumnRole::Ignore, column, DESCRIBES_THE_ROW));
    match layout {
        Layout::Wide => plan.problem = Some(layout::problem_naming(columns, background)),
        _ => plan.algorithm = Some(columns.naming(Algorithm).ok_or_else(|| columns.lacks(Algorithm))?),
    }
    layout::plan_details(&mut plan, columns);
    summaries::find(&mut plan, columns, background)?;
    Ok(Some(plan))
}

/// Puts back the sizes in front of headings of two parts.
fn with_sizes(
    columns: &TableColumns<'_>,
    headings: Vec<Heading>,
    background: &Background<'_>,
) -> Vec<Heading> {
    let in_front = columns.free().into_iter().take_while(|&column| column < headings[0].column);
    let sizes = in_front.map(|column| Heading::whole(columns.name(column), column));
    let is_size = |size: &Heading| {
        columns.holds_scores(size.column) && descriptions::is_description(columns, size, true)
    };
    let sizes: Vec<Heading> = sizes.filter(|size| !background.inputs.exact_names && is_size(size)).collect();
    sizes.into_iter().chain(headings).collect()
}

/// Says whether the rows are problems or algorithms, and gives their labels that role.
fn orient(
    columns: &mut TableColumns<'_>,
    headings: &[Heading],
    background: &Background<'_>,
) -> Result<Option<Layout>> {
    let mut of_words = [columns.unnamed(), columns.free()].concat();
    of_words.retain(|&column| !columns.holds_scores(column));
    let words = of_words.into_iter().min_by_key(|&column| (columns.holds_dates(column), column));
    let is_heading = |&column: &usize| headings.iter().any(|heading| heading.column == column);
    // Behind the scores of numbered rows, words such as a winner's name are remarks. So is one word in all rows.
    let is_numbered =
        headings.first().is_some_and(|first| descriptions::is_description(columns, first, true));
    let is_constant = |column: usize| columns.sample.len() > 1 && !columns.varies(column);
    let is_remark = |&column: &usize| {
        is_numbered && (is_constant(column) || headings.iter().all(|heading| heading.column < column))
    };
    let labels =
        words.filter(|column| !is_heading(column) && !is_remark(column)).or_else(|| columns.unnamed_ids());
    let subjects: Vec<&str> = headings.iter().map(|heading| heading.subject.as_str()).collect();
    let in_columns = share_of_algorithms(&subjects);
    let in_rows = |column: usize| share_of_algorithms(&columns.labels(column));
    // Rows of one problem that differ in a column of words are runs.
    let are_runs = columns.first_with(Problem).is_some()
        && headings.iter().all(|heading| heading.measure.is_none())
        && words.is_some()
        && columns.repeats(&keys::key_columns(columns));
    let layout = match (background.inputs.layout, columns.first_with(Algorithm), labels) {
        (Some(layout), ..) => layout,
        _ if are_runs => return Ok(None),
        (_, None, _) if are_operations(headings) => return Err(doubt_orientation(columns, &subjects)),
        _ if columns.first_with(Problem).is_some() => return Ok(Some(Layout::Wide)),
        (_, Some(column), _) => {
            let are_known = in_columns >= 0.5
                && in_rows(column) < in_columns
                && !columns.words(column).is_in("algorithm");
            let has_problems =
                background.inputs.problem_name.is_some() || !columns.listed(names::MAYBE_PROBLEM).is_empty();
            // `Estimators:` introduces the header's own row.
            match !columns.is_given(Algorithm) && (are_known || columns.name(column).ends_with(':')) {
                true => Layout::Wide,
                false if has_problems || columns.repeats(&keys::key_columns(columns)) => {
                    return Ok(None);
                }
                false => Layout::Transposed,
            }
        }
        (_, _, Some(column)) if in_rows(column) > in_columns.max(0.5) && columns.varies(column) => {
            Layout::Transposed
        }
        (_, _, Some(column)) if in_columns == 0.0 && may_be_transposed(columns, column, headings) => {
            return Err(doubt_orientation(columns, &subjects));
        }
        _ => Layout::Wide,
    };
    let (role, other) = if layout == Layout::Wide { (Problem, Algorithm) } else { (Algorithm, Problem) };
    if columns.is_given(other) {
        let given = setting("layout").to(layout);
        return Err(columns.rows.error(message![
            "with ",
            given,
            ", no column can be the {other}; leave out one of the two"
        ]));
    }
    let mut own = columns.with_role(other);
    own.extend(labels.filter(|_| own.is_empty() && columns.first_with(role).is_none()));
    for column in own {
        columns.unassign(column);
        columns.assign(role, column, "it labels the rows");
    }
    Ok(Some(layout))
}

fn doubt_orientation(columns: &TableColumns<'_>, subjects: &[&str]) -> Error {
    let layout = |layout: Layout| [setting("layout").to(layout)];
    let doubt = Doubt::new("nothing says whether the rows or the columns are the algorithms")
        .reading(format!("{} are algorithms", list_names(subjects)), layout(Layout::Wide))
        .reading("they are problems", layout(Layout::Transposed))
        .reading("they are metrics", layout(Layout::Long));
    columns.rows.error(doubt)
}

/// Whether they differ as `Insert Time` and `Search Time` do, and `Linear Search` and `Binary Search` do not.
fn are_operations(headings: &[Heading]) -> bool {
    let operation = |heading: &Heading| {
        Words::of(&heading.subject).all().iter().find(|word| is_listed(word, names::OPERATIONS)).cloned()
    };
    headings.iter().filter_map(operation).collect::<foldhash::HashSet<String>>().len() > 1
}

/// Whether neither the corner nor a size such as `M` says that rows are problems.
///
/// Where the corner is empty, the problems are taken to outnumber the algorithms.
fn may_be_transposed(columns: &TableColumns<'_>, labels: usize, headings: &[Heading]) -> bool {
    let corner = columns.words(labels);
    let is_of_problems =
        |word: &String| word != "name" && keys::PROBLEM_NAMES.iter().any(|list| is_listed(word, list));
    let is_size = |first: &Heading| {
        columns.words(first.column).is_in(names::SIZE_LETTERS) && columns.holds_counts(first.column, u32::MAX)
    };
    let is_wide = corner.all().iter().any(is_of_problems)
        || headings.first().is_some_and(is_size)
        || layout::is_clear_metric(columns.name(labels))
        || columns.rows.is_unnamed(labels) && columns.sample.len() >= headings.len();
    !is_wide && headings.iter().all(|heading| heading.measure.is_none())
}

/// An algorithm or a problem in the header, with its columns.
struct Subject<'a> {
    name: &'a str,
    measures: Vec<NamedColumn>,
}

/// Makes a series of each algorithm, problem or repetition in the header.
pub(super) fn plan_series(
    plan: &mut Plan,
    columns: &mut TableColumns<'_>,
    background: &Background<'_>,
    headings: &[Heading],
) -> Result<()> {
    // One heading alone may end like a unit by chance.
    let plain = headings.iter().filter(|heading| heading.measure.is_none());
    let units: Vec<(usize, &str)> =
        plain.filter_map(|heading| Some((heading.column, heading.unit()?))).collect();
    if units.len() > 1 && background.inputs.units.is_empty() {
        for (column, unit) in units {
            if columns.content(column) == Content::Numbers {
                columns.edit(column, Change::AddUnit(unit.into()))?;
            }
        }
    }
    columns.claim(ColumnRole::Status);
    let of_rows = statuses::of_rows(columns);
    let cutoff = measures::claim_cutoff(columns);
    let is_plain = headings.iter().any(|heading| heading.measure.is_none());
    let is_unnamed = is_plain || headings::are_qualified_only(headings);
    let of_files = background.metric_of_files().filter(|_| plan.is_named_after_file).map(Into::into);
    let metric = is_unnamed.then(|| of_files.unwrap_or_else(|| cell_metric(columns, background, headings)));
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
    for Subject { name: subject, measures: own } in subjects {
        let mut series = measures::of_subject(columns, background, own, is_plain);
        series.algorithm = (plan.layout == Layout::Wide).then(|| subject.into());
        series.problem = (plan.layout == Layout::Transposed).then(|| subject.into());
        series.statuses.extend(of_rows.iter().cloned());
        for column in series.metrics.iter().chain(&series.runtime).map(|score| score.column) {
            if columns.is_free(column) {
                columns.assign(Metric, column, format!("it holds scores of {subject:?}"));
            }
        }
        plan.series.push(series);
    }
    let Some(first) = plan.series.first() else {
        return Err(columns
            .rows
            .error("it has no column of scores; add one, or check the roles that are given"));
    };
    plan.cutoff = cutoff.map(|column| measures::cutoff(columns, background, column, first));
    plan.cell_metric = metric;
    if let Some(name) = columns.first_with(MetricName) {
        plan.row_metric = Some(RowMetric { name, per_fold: None, has_common: false, others: Vec::new() });
    }
    Ok(())
}

/// The metric in the cells: the user's, the one in the corner or the caption, or else the runtime if they have units of time.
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
    if let Some(metric) = metric_in_caption(&columns.rows.caption) {
        return metric;
    }
    let are_times = headings.iter().any(|heading| columns.holds_durations(heading.column))
        || headings.iter().all(Heading::has_bracketed_time);
    if are_times { RUNTIME.into() } else { UNNAMED_METRIC.into() }
}

/// The metric in a caption that states its direction, such as `FID (↓) on three datasets`.
fn metric_in_caption(caption: &str) -> Option<String> {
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
