//! Takes the columns of a wide table whose names say that they describe the row.

use whichalgo_core::vocabulary::{MetricKind, MetricMeaning, columns as names};

use super::background::Background;
use super::content::{Content, share_of_algorithms};
use super::headings::Heading;
use super::{keys, log};
use crate::columns::TableColumns;
use crate::reading::ColumnRole::{Feature, Problem};

/// Why a column is left out.
pub(super) const DESCRIBES_THE_ROW: &str = "it describes the row";

/// Takes out the headings whose names say that they describe the row, such as its number of instances.
pub(super) fn take(columns: &TableColumns<'_>, headings: &mut Vec<Heading>, certain: &[usize]) -> Vec<usize> {
    let is_open = |heading: &Heading| !certain.contains(&heading.column);
    let is_leading = |heading: &&Heading| is_open(heading) && is_description(columns, heading, true);
    let leading = headings.iter().take_while(is_leading).count();
    let mut descriptions: Vec<Heading> = headings.drain(..leading).collect();
    // Elsewhere a count under the name of a size must also stand out among fractions.
    let has_fractions = headings.iter().filter(|heading| !is_whole(columns, heading.column)).count() > 1;
    let is_other = |heading: &mut Heading| {
        let is_size = columns.words(heading.column).is_in(names::PROBLEM_DETAIL)
            || heading.subject.len() == 1 && columns.known_numbers(heading.column).all(|size| size >= 8.0);
        is_open(heading) && is_description(columns, heading, has_fractions && is_size)
    };
    descriptions.extend(headings.extract_if(.., is_other));
    descriptions.iter().map(|heading| heading.column).collect()
}

/// Where nothing else tells the rows apart, their sizes name the problems, and are their features.
pub(super) fn claim_sizes(
    columns: &mut TableColumns<'_>,
    descriptions: &[usize],
    background: &Background<'_>,
) {
    let mut sizes = descriptions.to_vec();
    sizes.retain(|&column| {
        columns.holds_counts(column, u32::MAX)
            && !columns.words(column).has_any("id index idx no nr epoch step")
            && !columns.words(column).is_in(names::MAYBE_REPETITION)
    });
    if !sizes.iter().any(|&column| keys::tells_apart(columns, column))
        || background.inputs.problem_name.is_some()
    {
        return;
    }
    let is_named = |column: usize| columns.words(column).is_in(names::MAYBE_PROBLEM);
    let are_features = !background.inputs.has_features() && !sizes.iter().any(|&column| is_named(column));
    if sizes.len() > 1 && are_features && columns.first_with(Problem).is_none() {
        log::name_problems(columns, &sizes);
    } else {
        sizes.iter().for_each(|&column| columns.assign(Problem, column, "it tells the rows apart"));
    }
    sizes
        .iter()
        .filter(|_| are_features)
        .for_each(|&column| columns.assign(Feature, column, "it describes the input"));
}

/// In front of the scores, counts under a name such as `n_missing` are enough. `LR` is an algorithm.
pub(super) fn is_description(columns: &TableColumns<'_>, heading: &Heading, is_leading: bool) -> bool {
    let name = &heading.subject;
    let meaning = MetricMeaning::of(name);
    let is_bookkeeping = meaning.kind == Some(MetricKind::Bookkeeping);
    let words = columns.words(heading.column);
    let is_key = [names::SIZE_LETTERS, names::PROBLEM_DETAIL, names::MAYBE_PROBLEM, names::MAYBE_REPETITION]
        .iter()
        .any(|list| words.is_in(list));
    let is_count = is_leading && (is_bookkeeping || is_key) && columns.holds_counts(heading.column, u32::MAX);
    let is_time = meaning.kind == Some(MetricKind::Time) && meaning.is_wholly_known;
    let is_model_size = words.has_any(names::MODEL_SIZE);
    let is_named = is_bookkeeping && meaning.is_wholly_known
        || name.starts_with(['#', '|'])
        || is_time
        || is_model_size && is_leading;
    heading.measure.is_none() && (is_named || is_count) && share_of_algorithms(&[name]) == 0.0
}

pub(super) fn is_whole(columns: &TableColumns<'_>, column: usize) -> bool {
    columns.content(column) == Content::Numbers
        && columns.known_numbers(column).all(|number| number.fract() == 0.0)
}
