//! Refuses a wide table whose columns of scores are not alike, and offers the sets of columns that are.

use std::collections::BTreeSet;

use whichalgo_core::error::{Result, list_names};
use whichalgo_core::message::{Remedy, setting};
use whichalgo_core::vocabulary::{Dimension, WrittenUnit, columns as names};

use super::background::Background;
use super::content::Content;
use super::descriptions::is_whole;
use super::grid::Grid;
use super::headings::Heading;
use super::layout::is_clear_metric;
use super::{families, keys, log, summaries};
use crate::columns::TableColumns;
use crate::doubt::Doubt;
use crate::reading::ColumnRole::{Feature, Ignore, Metric, Problem};
use crate::reading::Layout;

const MOST_OFFERED: usize = 4;

/// How the cells are read.
#[derive(Clone, Copy)]
pub(super) struct Cells {
    pub layout: Layout,
    pub is_timed: bool,
}

/// The user says that the `certain` columns hold scores, whatever they look like.
pub(super) fn check(
    columns: &TableColumns<'_>,
    headings: &[Heading],
    certain: &[usize],
    cells: Cells,
    background: &Background<'_>,
) -> Result<()> {
    let is_checked = |heading: &&Heading| {
        let has_numbers = columns.known_numbers(heading.column).next().is_some();
        heading.measure.is_none() && has_numbers && !summaries::may_be_summary(&heading.subject)
    };
    let checked: Vec<&Heading> = headings.iter().filter(is_checked).collect();
    let all: Vec<usize> = checked.iter().map(|heading| heading.column).collect();
    let mut alike = families::of(columns, &checked);
    alike.retain(|family| family.len() < all.len());
    // A few algorithms may well have a word such as `mean` in their names.
    if alike.is_empty() || 2 * alike.iter().map(Vec::len).sum::<usize>() < all.len() {
        let unsuspected = without(&all, &suspects(columns, &checked, cells));
        alike.retain(|family| *family != unsuspected);
        alike.insert(0, unsuspected);
    }
    let doubtful = without(&without(&all, &alike[0]), certain);
    let Some(&first) = doubtful.first() else { return Ok(()) };
    let subjects = if cells.layout == Layout::Wide { "algorithms" } else { "problems" };
    let mut doubt = Doubt::new(format!(
        "the columns of scores are not alike: {} may not be {subjects}",
        columns.list(&doubtful)
    ));
    let has_several_measures = |grid: &Grid| grid.headings.len() > grid.subjects().len();
    if let Some(grid) = Grid::of(columns, &all).filter(has_several_measures) {
        let condition =
            format!("the {subjects} are {}, each with several measures", list_names(grid.subjects()));
        doubt = doubt.reading(condition, set_aside(columns, &grid.strays, cells.layout));
    }
    for family in alike.iter().take(MOST_OFFERED) {
        let others = without(&without(&all, family), certain);
        let kept = without(&all, &others);
        let remedies = if kept.is_empty() { Vec::new() } else { set_aside(columns, &others, cells.layout) };
        doubt = doubt.reading(format!("the {subjects} are {}", columns.list(&kept)), remedies);
    }
    let is_open = background.inputs.layout.is_none();
    let layout = |layout: Layout| is_open.then(|| setting("layout").to(layout));
    let as_scores = layout(cells.layout).into_iter().chain(columns.remedies(Metric, &doubtful));
    let doubt = doubt
        .reading("they hold scores like the others", as_scores)
        .reading("each column is a metric of its own", layout(Layout::Long));
    Err(columns.rows.column_error(first, doubt))
}

fn without(columns: &[usize], others: &[usize]) -> Vec<usize> {
    let others: BTreeSet<&usize> = others.iter().collect();
    columns.iter().copied().filter(|column| !others.contains(column)).collect()
}

/// The settings that leave these columns out, but for those that tell the rows apart.
fn set_aside(columns: &TableColumns<'_>, unwanted: &[usize], layout: Layout) -> Vec<Remedy> {
    let problem = columns.with_role(Problem);
    // Behind a score, whole numbers are results, unless nothing else names the rows.
    let is_in_front =
        |column: usize| !(0..column).any(|other| columns.holds_scores(other) && !is_whole(columns, other));
    let is_key = |&&column: &&usize| {
        let is_placed = is_in_front(column) || problem.is_empty();
        let could_be_key =
            is_whole(columns, column) || is_in_front(column) && keys::recurs_often(columns, column);
        layout == Layout::Wide && is_placed && could_be_key && keys::tells_apart(columns, column)
    };
    let (mut keys, mut others): (Vec<usize>, Vec<usize>) = unwanted.iter().partition(is_key);
    if keys::label_columns(columns).into_iter().any(|label| keys::completes_keys(columns, &[label])) {
        others.append(&mut keys);
    }
    let role =
        if problem.is_empty() || log::are_problems_named_by_features(columns) { Feature } else { Problem };
    let as_keys =
        if keys.is_empty() { Vec::new() } else { columns.remedies(role, &[problem, keys].concat()) };
    [as_keys, columns.remedies(Ignore, &others)].concat()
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

/// What the unit in its cells or in its heading measures.
fn dimension(columns: &TableColumns<'_>, heading: &Heading) -> Option<Dimension> {
    match columns.content(heading.column) {
        Content::Quantities(dimension) => Some(dimension),
        _ => Some(WrittenUnit::parse(heading.unit()?)?.dimension),
    }
}

/// The columns that are unlike the others by their values or their names.
fn suspects(
    columns: &TableColumns<'_>,
    headings: &[&Heading],
    Cells { layout, is_timed }: Cells,
) -> Vec<usize> {
    let scores: Vec<usize> = headings.iter().map(|heading| heading.column).collect();
    let scale = Scale::of(columns, &scores, is_timed);
    let is_named = |column: usize| {
        let words = columns.words(column);
        let is_count = words.phrase().starts_with("n_") && is_whole(columns, column);
        // An algorithm may be called after a measure, but hardly a problem.
        let is_metric = layout == Layout::Transposed && is_clear_metric(columns.name(column));
        is_count || is_metric || words.has_any(names::DESCRIPTION) || words.has_any(names::DERIVED)
    };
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
            || is_percent(column) == are_percentages_few
    };
    headings.iter().filter(is_suspect).map(|heading| heading.column).collect()
}
