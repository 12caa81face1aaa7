//! Finds headings such as `svm_accuracy` and `time (tree)`, where every subject has the same measures.

use std::collections::{BTreeMap, BTreeSet};

use whichalgo_core::vocabulary::{MetricKind, MetricMeaning, Unit, Words, columns as names, is_listed};

use super::headings::{Heading, is_measure};
use crate::columns::TableColumns;

const SEPARATORS: [char; 9] = ['~', '_', ' ', '.', '/', ':', '-', '(', '['];

pub(super) struct Grid {
    pub headings: Vec<Heading>,
    /// The columns of scores that belong to no subject.
    pub strays: Vec<usize>,
}

impl Grid {
    pub fn of(columns: &TableColumns<'_>, scores: &[usize]) -> Option<Self> {
        let mut headings = Vec::new();
        let mut others = Vec::new();
        for column in columns.free() {
            let name = columns.name(column);
            match split_name(name, column) {
                Some(heading) => headings.push(heading),
                None if has_spread_beside(columns, column) => {
                    headings.push(Heading { measure: Some("mean".into()), ..Heading::whole(name, column) });
                }
                None if is_average_of(name, &headings) => {}
                None if MetricMeaning::of(name).kind == Some(MetricKind::Bookkeeping) => {}
                None => others.push(column),
            }
        }
        let mut measures = BTreeMap::<&str, BTreeSet<&Option<String>>>::new();
        for heading in &headings {
            measures.entry(&heading.subject).or_default().insert(&heading.measure);
        }
        let first = measures.values().next()?;
        if measures.len() < 2 || measures.values().any(|own| own != first) {
            return None;
        }
        let further = unknown_measures(columns, &others, &measures.into_keys().collect());
        let taken: BTreeSet<usize> = further.iter().map(|heading| heading.column).collect();
        others.retain(|column| scores.contains(column) && !taken.contains(column));
        headings.extend(further);
        headings.sort_by_key(|heading| heading.column);
        Some(Self { headings, strays: others })
    }

    pub fn subjects(&self) -> BTreeSet<&str> {
        self.headings.iter().map(|heading| heading.subject.as_str()).collect()
    }
}

/// Beside `greedy_time`, `greedy_cliques` is one more measure, if every subject has it.
fn unknown_measures(columns: &TableColumns<'_>, others: &[usize], subjects: &BTreeSet<&str>) -> Vec<Heading> {
    let mut by_measure = BTreeMap::<&str, Vec<Heading>>::new();
    for &column in others {
        let named = cuts(columns.name(column)).filter(|cut| subjects.contains(cut.subject));
        if let Some(Cut { subject, measure }) = named.max_by_key(|cut| cut.subject.len()) {
            let heading = Heading { measure: Some(measure.into()), ..Heading::whole(subject, column) };
            by_measure.entry(measure).or_default().push(heading);
        }
    }
    by_measure.into_values().filter(|all| all.len() == subjects.len()).flatten().collect()
}

/// One way to read a name in two parts.
struct Cut<'a> {
    subject: &'a str,
    measure: &'a str,
}

/// At each separator, either way round.
fn cuts(name: &str) -> impl Iterator<Item = Cut<'_>> {
    name.match_indices(SEPARATORS).flat_map(|(at, _)| {
        let (left, right) = (&name[..at], &name[at + 1..]);
        [Cut { subject: left, measure: right }, Cut { subject: right, measure: left }]
    })
}

/// As `Average WER` is behind `News WER` and `Calls WER`.
fn is_average_of(name: &str, earlier: &[Heading]) -> bool {
    let words = Words::of(name);
    let Some((first, rest)) = words.all().split_first() else { return false };
    let has_measure =
        |heading: &Heading| heading.measure.as_ref().is_some_and(|own| Words::of(own).all() == rest);
    is_listed(first, names::MEAN) && earlier.iter().any(has_measure)
}

/// As `svm` has in `svm_std`.
fn has_spread_beside(columns: &TableColumns<'_>, column: usize) -> bool {
    let next = columns.rows.header.get(column + 1).and_then(|name| split_name(name, column + 1));
    next.is_some_and(|next| {
        let is_spread = |measure: String| MetricMeaning::of(&measure).kind == Some(MetricKind::Spread);
        next.subject == columns.name(column) && next.measure.is_some_and(is_spread)
    })
}

/// Splits at the separator that leaves the longest measure.
fn split_name(name: &str, column: usize) -> Option<Heading> {
    let heading = |subject: &str, measure: &str| {
        let trimmed = |part: &str, is_last: bool| {
            let part = part.trim_start_matches(SEPARATORS);
            let is_unopened = is_last && !part.contains(['(', '[']);
            part.trim_end_matches(|end: char| is_unopened && matches!(end, ')' | ']'))
                .trim_matches(SEPARATORS)
                .to_owned()
        };
        let subject_is_last = name.ends_with(subject);
        Heading {
            subject: trimmed(subject, subject_is_last),
            measure: Some(trimmed(measure, !subject_is_last)),
            column,
        }
    };
    if let Some((subject, measure)) = name.rsplit_once('~') {
        return Some(heading(subject, measure));
    }
    if is_measure(name) {
        return None;
    }
    // The number in `model_1_accuracy` belongs to the model.
    let starts_with_word = |measure: &str| !measure.starts_with(|first: char| first.is_ascii_digit());
    let ends_with_word =
        |measure: &str| Words::of(measure).all().last().is_some_and(|last| last.parse::<u32>().is_err());
    let fitting = cuts(name).filter(|Cut { subject, measure }| {
        !subject.is_empty() && is_measure(measure) && starts_with_word(measure) && ends_with_word(measure)
    });
    let Cut { subject, measure } = fitting.max_by_key(|cut| cut.measure.len())?;
    let mut heading = heading(subject, measure);
    // `Naive (s)` has a time, of which the brackets alone tell.
    let is_bracketed = measure.starts_with(['(', '[']);
    let unit = heading.measure.as_deref().filter(|own| is_bracketed && Unit::of_time(own).is_some());
    if let Some(unit) = unit {
        heading.measure = Some(format!("time ({unit})"));
    }
    Some(heading)
}
