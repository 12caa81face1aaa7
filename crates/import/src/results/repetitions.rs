//! Tables with a column per repetition or fold, such as `0,1,2` or `run1,run2,run3`.

use whichalgo_core::error::Result;
use whichalgo_core::message::setting;
use whichalgo_core::vocabulary::{MetricKind, MetricMeaning, Words, columns as names};

use super::background::Background;
use super::headings::Heading;
use super::plan::Plan;
use super::{matrix, summaries};
use crate::columns::TableColumns;
use crate::doubt::Doubt;
use crate::naming::without_zero_fraction;
use crate::reading::ColumnRole::{Algorithm, Ignore, Metric, Problem};
use crate::reading::Layout;

/// Why a column holds scores.
pub(super) const HOLDS_ONE: &str = "it holds one repetition";

pub(super) struct NumberedColumn {
    column: usize,
    number: u32,
    /// The words in front of the number.
    prefix: Words,
}

/// Takes the numbered columns, if they are the table's scores.
pub(super) fn claim(
    columns: &mut TableColumns<'_>,
    background: &Background<'_>,
) -> Result<Vec<NumberedColumn>> {
    let is_given = background.inputs.layout == Some(Layout::Repetitions);
    if !is_given && (background.inputs.layout.is_some() || columns.is_given(Metric)) {
        return Ok(Vec::new());
    }
    let mut scores = [columns.with_role(Metric), columns.free()].concat();
    scores.retain(|&column| columns.holds_scores(column));
    let found: Vec<NumberedColumn> = scores.iter().filter_map(|&column| numbered(columns, column)).collect();
    let [first, _, ..] = &found[..] else { return Ok(Vec::new()) };
    let is_bare = first.prefix.all().is_empty();
    let counts_up = first.number <= 1
        && found.windows(2).all(|pair| pair[1].number.checked_sub(pair[0].number) == Some(1));
    let is_measure =
        |&column: &usize| matches!(columns.kind(column), Some(MetricKind::Quality | MetricKind::Time));
    let is_series = found.iter().all(|other| other.prefix == first.prefix)
        && (counts_up || !is_bare || is_announced(columns));
    if !is_given && (!is_series || scores.iter().any(is_measure)) {
        return Ok(Vec::new());
    }
    let lacks_problem = columns.first_with(Problem).is_none();
    if !is_given && is_bare && lacks_problem && columns.first_with(Algorithm).is_some() {
        let doubt = Doubt::new("the columns have only numbers for names")
            .reading("they are repetitions", [setting("layout").to(Layout::Repetitions)])
            .reading("they are problems", [setting("layout").to(Layout::Transposed)]);
        return Err(columns.rows.error(doubt));
    }
    if lacks_problem && is_announced(columns) && columns.is_free(0) {
        columns.assign(Problem, 0, "it labels the rows");
    }
    for numbered in &found {
        columns.unassign(numbered.column);
        columns.assign(Metric, numbered.column, HOLDS_ONE);
    }
    Ok(found)
}

/// Whether the corner says what the header counts, as `Resamples:` does.
pub(super) fn is_announced(columns: &TableColumns<'_>) -> bool {
    columns.words(0).is_in("resamples folds seeds repetitions")
}

fn numbered(columns: &TableColumns<'_>, column: usize) -> Option<NumberedColumn> {
    let name = without_zero_fraction(columns.name(column));
    let prefix = name.trim_end_matches(|letter: char| letter.is_ascii_digit());
    let number = name[prefix.len()..].parse().ok()?;
    let words = Words::of(prefix);
    let is_counter =
        prefix.is_empty() || words.is_in(names::FOLD_PREFIXES) || words.is_in(names::REPETITION_PREFIXES);
    is_counter.then_some(NumberedColumn { column, number, prefix: words })
}

/// Refuses to leave out unknown scores that stand among the repetitions, or next to them.
fn check_neighbours(columns: &TableColumns<'_>, numbered: &[NumberedColumn]) -> Result<()> {
    let is_suspect = |&column: &usize| {
        let meaning = MetricMeaning::of(columns.name(column));
        numbered.iter().any(|own| own.column.abs_diff(column) == 1)
            && columns.known_numbers(column).next().is_some()
            && columns.holds_scores(column)
            && !(meaning.kind.is_some() && meaning.is_wholly_known)
            && !summaries::may_be_summary(columns.name(column))
    };
    // The first column without a heading only numbers the rows.
    let unnamed = columns.unnamed().into_iter().filter(|&column| column > 0);
    let Some(column) = unnamed.chain(columns.free()).find(is_suspect) else { return Ok(()) };
    let ignored = (!columns.rows.is_unnamed(column)).then(|| columns.remedy(Ignore, column));
    let finding = format!(
        "column {} stands beside the repetitions, but its heading has no number; give it one",
        column + 1
    );
    Err(columns.rows.column_error(column, Doubt::new(finding).reading("it is no result", ignored)))
}

/// Makes a series of each column.
pub(super) fn plan_series(
    plan: &mut Plan,
    columns: &mut TableColumns<'_>,
    background: &Background<'_>,
    numbered: &[NumberedColumn],
) -> Result<()> {
    let headings: Vec<Heading> =
        numbered.iter().map(|own| Heading::whole(columns.name(own.column), own.column)).collect();
    plan.layout = Layout::Repetitions;
    matrix::plan_series(plan, columns, background, &headings)?;
    check_neighbours(columns, numbered)?;
    for (series, own) in plan.series.iter_mut().zip(numbered) {
        let is_fold = own.prefix.is_in("fold split") || plan.repetition.is_some();
        *if is_fold { &mut series.fold } else { &mut series.repetition } = Some(own.number);
    }
    Ok(())
}
