//! Splits headings such as `forest~Accuracy` into the algorithm or problem, and what was measured.

use std::collections::BTreeSet;

use whichalgo_core::objective::RUNTIME;
use whichalgo_core::vocabulary::{
    MetricKind, MetricMeaning, Unit, Words, WrittenUnit, columns as names, is_listed,
};

use super::background::Background;
use super::content::share_of;
use super::grid::Grid;
use crate::columns::TableColumns;
use crate::reading::ColumnRole;

/// A column of a table whose columns are algorithms or problems.
pub(super) struct Heading {
    /// The algorithm or the problem.
    pub subject: String,
    /// The metric or the status, if the heading names it.
    pub measure: Option<String>,
    pub column: usize,
}

impl Heading {
    pub fn whole(name: &str, column: usize) -> Self {
        Self { subject: name.into(), measure: None, column }
    }

    pub fn unit(&self) -> Option<&str> {
        unit_at_end(&self.subject)
    }

    /// As in `Dijkstra (ms)`.
    pub fn has_bracketed_time(&self) -> bool {
        self.subject.ends_with([')', ']']) && self.unit().and_then(Unit::of_time).is_some()
    }
}

/// As in `zstd (MB/s)` and `radix_us`. A single letter may be a variant's.
pub(super) fn unit_at_end(name: &str) -> Option<&str> {
    let bracketed = || Some(name.strip_suffix([')', ']'])?.rsplit_once(['(', '['])?.1);
    let time = || {
        let (rest, word) = name.rsplit_once('_')?;
        (is_listed(word, "ns us ms msec milli millis sec secs") && !rest.ends_with("_per")).then_some(word)
    };
    let is_unit = |word: &&str| WrittenUnit::parse(word).is_some() && (word.len() > 1 || *word == "s");
    bracketed().or_else(time).filter(is_unit)
}

/// None unless the headings have two parts.
pub(super) fn split(
    columns: &TableColumns<'_>,
    scores: &[usize],
    background: &Background<'_>,
) -> Option<Vec<Heading>> {
    if columns.is_given(ColumnRole::Metric) {
        return None;
    }
    if !columns.rows.levels.is_empty() {
        return by_levels(columns, scores);
    }
    let headings = Grid::of(columns, scores).filter(|grid| grid.strays.is_empty())?.headings;
    let measures = || headings.iter().flat_map(|heading| &heading.measure);
    if are_qualified_only(&headings) {
        // `knn_mean` and `knn_median` are two algorithms, but `knn_mean` and `knn_std` are one.
        let is_lesser = |measure: &String| {
            let meaning = MetricMeaning::of(measure);
            meaning.kind == Some(MetricKind::Spread) || meaning.is_training
        };
        return (measures().any(is_lesser) && main_qualifier(&headings).is_some()).then_some(headings);
    }
    // With another metric given, `net_mse` and `net_mae` may be the algorithms' names.
    let is_other = |name: &String| measures().all(|measure| Words::of(measure) != Words::of(name));
    let has_one_measure = headings.iter().all(|heading| heading.measure == headings[0].measure);
    let are_names = match &background.inputs.metric_name {
        Some(name) => is_other(name) && (name != RUNTIME || has_one_measure),
        None => has_one_measure && background.bare_direction.is_some(),
    };
    (!are_names).then_some(headings)
}

/// Whether the measures are only the likes of `mean`, `std` and `test`, which leave the metric unnamed.
pub(super) fn are_qualified_only(headings: &[Heading]) -> bool {
    let names_no_metric = |measure: &str| {
        let meaning = MetricMeaning::of(measure);
        let is_spread = meaning.kind == Some(MetricKind::Spread) && Words::of(measure).all().len() == 1;
        is_spread || meaning.direction.is_none() && !Words::of(measure).is_in(names::STATUS)
    };
    headings.iter().all(|heading| heading.measure.as_deref().is_some_and(names_no_metric))
}

/// Among such measures, the one that stands for the metric itself: the mean, or the score on the test data.
pub(super) fn main_qualifier(headings: &[Heading]) -> Option<&String> {
    let preference = |measure: &String| {
        let words = Words::of(measure);
        let split = words.position_in(names::DATA_SPLITS).filter(|_| !MetricMeaning::of(measure).is_training);
        words.position_in(names::UNNAMED_SCORE).or(split)
    };
    let measures = headings.iter().flat_map(|heading| &heading.measure);
    measures.filter(|measure| preference(measure).is_some()).min_by_key(|measure| preference(measure))
}

/// Whether a part of a heading says what was measured.
pub(super) fn is_measure(part: &str) -> bool {
    let meaning = MetricMeaning::of(part);
    let words = Words::of(part);
    // The unit alone is a part of a name such as `radix_us`.
    let is_unit = meaning.term == MetricMeaning::UNIT && Unit::of_time(part).is_some();
    meaning.is_wholly_known && meaning.kind != Some(MetricKind::Bookkeeping) && !is_unit
        || words.is_in(names::UNNAMED_SCORE)
        || words.is_in(names::DATA_SPLITS)
        || [names::STATUS, names::EXIT_CODE].iter().any(|list| words.is_in(list))
}

fn is_qualifier(part: &str) -> bool {
    let words = Words::of(part);
    Unit::of_time(&words.phrase()).is_some() || words.is_in("min max percent")
}

/// In a header of several rows, each row names either measures or subjects.
fn by_levels(columns: &TableColumns<'_>, scores: &[usize]) -> Option<Vec<Heading>> {
    let levels = &columns.rows.levels;
    let height = levels.first()?.len();
    let spans_levels = |&column: &usize| levels[column].iter().filter(|cell| !cell.is_empty()).count() > 1;
    let stacked: Vec<usize> = columns.free().into_iter().filter(spans_levels).collect();
    let cells_at = |level: usize| {
        let cells =
            stacked.iter().map(|&column| levels[column][level].as_str()).filter(|cell| !cell.is_empty());
        cells.collect::<BTreeSet<&str>>().into_iter().collect::<Vec<&str>>()
    };
    let names_measures =
        |level: usize| share_of(&cells_at(level), |cell| is_measure(cell) || is_qualifier(cell)) >= 0.5;
    let (measure_levels, other_levels): (Vec<usize>, Vec<usize>) =
        (0..height).filter(|&level| !cells_at(level).is_empty()).partition(|&level| names_measures(level));
    let varying: Vec<usize> =
        other_levels.iter().copied().filter(|&level| cells_at(level).len() > 1).collect();
    let subject_levels = if varying.is_empty() { other_levels } else { varying };
    let joined = |column: usize, chosen: &[usize]| {
        let cells =
            chosen.iter().map(|&level| levels[column][level].as_str()).filter(|cell| !cell.is_empty());
        cells.collect::<Vec<&str>>().join(" ")
    };
    let heading = |column: usize| Heading {
        subject: joined(column, &subject_levels),
        measure: Some(joined(column, &measure_levels)).filter(|measure| !measure.is_empty()),
        column,
    };
    let is_read = |column: &usize| !measure_levels.is_empty() || scores.contains(column);
    let headings: Vec<Heading> = stacked.iter().copied().filter(is_read).map(heading).collect();
    (!headings.is_empty() && headings.iter().all(|heading| !heading.subject.is_empty())).then_some(headings)
}
