//! Tells the columns that describe a row of a wide table from those that hold scores.

use std::collections::BTreeSet;

use whichalgo_core::error::Result;
use whichalgo_core::message::setting;
use whichalgo_core::vocabulary::{Dimension, MetricKind, MetricMeaning, WrittenUnit, columns as names};

use super::background::Background;
use super::content::{Content, share_of_algorithms};
use super::headings::Heading;
use super::{keys, log, summaries};
use crate::columns::TableColumns;
use crate::doubt::Doubt;
use crate::reading::ColumnRole::{Feature, Ignore, Metric, Problem};
use crate::reading::Layout;

/// Why a column is left out.
pub(super) const DESCRIBES_THE_ROW: &str = "it describes the row";
/// A column with one of these words is worked out from the scores, or is another kind of figure.
const DERIVED: &str = "speedup slowdown overhead improvement diff price std stddev stdev stderr";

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
    let is_size = [names::SIZE_LETTERS, names::PROBLEM_DETAIL, names::MAYBE_PROBLEM]
        .iter()
        .any(|list| words.is_in(list));
    let is_count =
        is_leading && (is_bookkeeping || is_size) && columns.holds_counts(heading.column, u32::MAX);
    let is_time = meaning.kind == Some(MetricKind::Time) && meaning.is_wholly_known;
    let is_model_size = words.has_any(names::MODEL_SIZE);
    let is_named = is_bookkeeping && meaning.is_wholly_known
        || name.starts_with(['#', '|'])
        || is_time
        || is_model_size && is_leading;
    heading.measure.is_none() && (is_named || is_count) && share_of_algorithms(&[name]) == 0.0
}

/// What the columns of scores have in common.
struct Scale {
    /// The range of the columns that have fractions, and how many those are.
    lowest: f64,
    highest: f64,
    fractional: usize,
    /// How many of them stay between -1 and 1.
    shares: usize,
    is_timed: bool,
}

impl Scale {
    fn of(columns: &TableColumns<'_>, scores: &[usize], is_timed: bool) -> Self {
        let fractional: Vec<usize> =
            scores.iter().copied().filter(|&column| !is_whole(columns, column)).collect();
        let numbers = || fractional.iter().flat_map(|&column| columns.known_numbers(column));
        let is_share = |&&column: &&usize| columns.known_numbers(column).all(|number| number.abs() <= 1.0);
        Self {
            lowest: numbers().fold(f64::INFINITY, f64::min),
            highest: numbers().fold(f64::NEG_INFINITY, f64::max),
            fractional: fractional.len(),
            shares: fractional.iter().filter(is_share).count(),
            is_timed,
        }
    }

    /// Whether it has whole numbers beside columns of fractions. A few that fit among those may be chance.
    fn is_count(&self, columns: &TableColumns<'_>, column: usize, may_be_chance: bool) -> bool {
        let numbers = || columns.known_numbers(column);
        let most = if self.highest <= 1.0 { 1.0 } else { 2.0 * self.highest };
        let fits = may_be_chance
            && numbers().count() <= 3
            && numbers().all(|number| (self.lowest / 2.0..=most).contains(&number));
        // A solver that always times out has just the cutoff.
        let is_cutoff =
            self.is_timed && !columns.varies(column) && numbers().all(|number| number >= self.highest);
        self.fractional > 1 && is_whole(columns, column) && !fits && !is_cutoff
    }

    /// Whether it is mostly far above 1, where other columns never are.
    fn exceeds_shares(&self, columns: &TableColumns<'_>, column: usize) -> bool {
        let numbers = || columns.known_numbers(column);
        !self.is_timed
            && self.shares > 1
            && 2 * numbers().filter(|number| number.abs() > 2.0).count() > numbers().count()
    }
}

fn is_whole(columns: &TableColumns<'_>, column: usize) -> bool {
    columns.content(column) == Content::Numbers
        && columns.known_numbers(column).all(|number| number.fract() == 0.0)
}

/// What the unit in its cells or in its heading measures.
fn dimension(columns: &TableColumns<'_>, heading: &Heading) -> Option<Dimension> {
    match columns.content(heading.column) {
        Content::Quantities(dimension) => Some(dimension),
        _ => Some(WrittenUnit::parse(heading.unit()?)?.dimension),
    }
}

/// The columns that are unlike the others by their values or their names.
pub(super) fn suspects(
    columns: &TableColumns<'_>,
    headings: &[Heading],
    layout: Layout,
    is_timed: bool,
) -> Vec<usize> {
    let is_checked = |heading: &&Heading| {
        let has_numbers = columns.known_numbers(heading.column).next().is_some();
        heading.measure.is_none() && has_numbers && !summaries::may_be_summary(&heading.subject)
    };
    let headings: Vec<&Heading> = headings.iter().filter(is_checked).collect();
    let scores: Vec<usize> = headings.iter().map(|heading| heading.column).collect();
    let scale = Scale::of(columns, &scores, is_timed);
    let is_named =
        |column: usize| [names::DESCRIPTION, DERIVED].iter().any(|list| columns.words(column).has_any(list));
    let are_names_telling = !scores.iter().all(|&column| is_named(column));
    let dimensions: Vec<Option<Dimension>> =
        headings.iter().map(|heading| dimension(columns, heading)).collect();
    // A unit that several columns share is a better sign than the lack of one.
    let weight = |own: &Option<Dimension>| match dimensions.iter().filter(|&other| other == own).count() {
        count @ 2.. if own.is_some() => 2 * count,
        count => count,
    };
    let usual = BTreeSet::from_iter(dimensions.iter().copied()).into_iter().max_by_key(weight).flatten();
    let is_percent = |column: usize| columns.share(column, |cell| cell.ends_with('%')) > 0.5;
    let are_percentages_few = 2 * scores.iter().filter(|&&column| is_percent(column)).count() < scores.len();
    let lacks_labels = layout == Layout::Wide && columns.first_with(Problem).is_none();
    let is_suspect = |heading: &&&Heading| {
        let column = heading.column;
        scale.is_count(columns, column, !(lacks_labels && column == 0))
            || layout == Layout::Wide && scale.exceeds_shares(columns, column)
            || are_names_telling && is_named(column)
            || dimension(columns, heading) != usual
            || are_percentages_few && is_percent(column)
    };
    headings.iter().filter(is_suspect).map(|heading| heading.column).collect()
}

/// Refuses the suspects, if there are any.
pub(super) fn refuse(
    columns: &TableColumns<'_>,
    suspects: &[usize],
    layout: Layout,
    background: &Background<'_>,
) -> Result<()> {
    let Some(&first) = suspects.first() else { return Ok(()) };
    let problem = columns.with_role(Problem);
    // Behind a score, whole numbers are results, unless nothing else names the rows.
    let is_in_front =
        |column: usize| !(0..column).any(|other| columns.holds_scores(other) && !is_whole(columns, other));
    let is_key = |&&column: &&usize| {
        let is_placed = is_in_front(column) || problem.is_empty();
        layout == Layout::Wide && is_placed && is_whole(columns, column) && keys::tells_apart(columns, column)
    };
    let (mut keys, mut others): (Vec<usize>, Vec<usize>) = suspects.iter().partition(is_key);
    if keys::label_columns(columns).into_iter().any(|label| keys::completes_keys(columns, &[label])) {
        others.append(&mut keys);
    }
    let role =
        if problem.is_empty() || log::are_problems_named_by_features(columns) { Feature } else { Problem };
    let as_keys =
        if keys.is_empty() { Vec::new() } else { columns.remedies(role, &[problem, keys].concat()) };
    let is_open = background.inputs.layout.is_none();
    let as_scores =
        is_open.then(|| setting("layout").to(layout)).into_iter().chain(columns.remedies(Metric, suspects));
    let doubt = Doubt::new(format!(
        "the columns of scores are not alike: {} may describe the rows",
        columns.list(suspects)
    ))
    .reading("they do", [as_keys, columns.remedies(Ignore, &others)].concat())
    .reading("they hold scores like the others", as_scores)
    .reading("each column is a metric of its own", is_open.then(|| setting("layout").to(Layout::Long)));
    Err(columns.rows.column_error(first, doubt))
}
