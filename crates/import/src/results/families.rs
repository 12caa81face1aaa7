//! Groups the plain headings of a wide table by what they measure, where they measure several things.

use std::collections::BTreeMap;

use whichalgo_core::vocabulary::{
    MetricKind, MetricMeaning, Unit, Words, columns as names, is_listed, is_statistic,
};

use super::headings::Heading;
use crate::columns::TableColumns;

/// The columns whose headings name one measure, as `cpu_p95_ms` and `gpu_p95_ms` do, in the table's order.
pub(super) fn of(columns: &TableColumns<'_>, headings: &[&Heading]) -> Vec<Vec<usize>> {
    let are_shares = headings.iter().all(|heading| columns.holds_shares(heading.column));
    let known_measure = |heading: &Heading| {
        let mut measure = measure_words(&heading.subject);
        // Among scores from 0 to 1, `inception_time` is an algorithm's name.
        measure.retain(|word| !(are_shares && word == "time"));
        Some(measure).filter(|measure| !measure.is_empty())
    };
    if grouped(headings, known_measure).is_empty() {
        return Vec::new();
    }
    // Beside `a_time` and `b_time`, `a_dist` and `b_dist` end in a measure too.
    let mut uses = BTreeMap::<Vec<String>, usize>::new();
    headings
        .iter()
        .flat_map(|heading| endings(heading))
        .for_each(|ending| *uses.entry(ending).or_default() += 1);
    let shared_ending = |heading: &Heading| endings(heading).into_iter().find(|ending| uses[ending] > 1);
    grouped(headings, |heading| known_measure(heading).or_else(|| shared_ending(heading)))
}

/// Its last three words, its last two, and its last.
fn endings(heading: &Heading) -> Vec<Vec<String>> {
    let words = Words::of(&heading.subject);
    let words = words.all();
    (words.len().saturating_sub(3)..words.len()).map(|start| words[start..].to_vec()).collect()
}

/// The columns of each measure that several have.
fn grouped(headings: &[&Heading], measure_of: impl Fn(&Heading) -> Option<Vec<String>>) -> Vec<Vec<usize>> {
    let mut by_measure = BTreeMap::<Vec<String>, Vec<usize>>::new();
    for heading in headings {
        if let Some(measure) = measure_of(heading) {
            by_measure.entry(measure).or_default().push(heading.column);
        }
    }
    let mut families: Vec<Vec<usize>> = by_measure.into_values().filter(|family| family.len() > 1).collect();
    families.sort_unstable();
    families
}

/// Every unit of time counts as one word, since those convert.
fn measure_words(name: &str) -> Vec<String> {
    let measure_word = |word: &String| {
        if word.len() > 1 && word != "min" && Unit::of_time(word).is_some() {
            return Some(Unit::Seconds.to_string());
        }
        let meaning = MetricMeaning::of(word);
        let is_metric = meaning.is_wholly_known
            && matches!(meaning.kind, Some(MetricKind::Quality | MetricKind::Time | MetricKind::Spread))
            && !word.ends_with(|last: char| last.is_ascii_digit());
        let is_other = word.ends_with("flops")
            || [names::DESCRIPTION, names::DERIVED, "per gain delta"]
                .iter()
                .any(|list| is_listed(word, list));
        (is_metric || is_other || is_statistic(word)).then(|| word.clone())
    };
    Words::of(name).all().iter().filter_map(measure_word).collect()
}
