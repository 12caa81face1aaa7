//! Groups the plain headings of a wide table by what they measure, where they measure several things.

use whichalgo_core::vocabulary::{
    MetricKind, MetricMeaning, Unit, Words, columns as names, is_listed, is_statistic,
};

use super::headings::Heading;
use crate::columns::TableColumns;

/// The columns whose headings name one measure, as `cpu_p95_ms` and `gpu_p95_ms` do, in the table's order.
///
/// It is empty where all have the same, or most have none.
pub(super) fn of(columns: &TableColumns<'_>, headings: &[&Heading]) -> Vec<Vec<usize>> {
    let are_shares = headings.iter().all(|heading| columns.holds_shares(heading.column));
    let mut families: Vec<Vec<usize>> = Vec::new();
    let mut positions = foldhash::HashMap::default();
    for heading in headings {
        let mut measure = measure_words(&heading.subject);
        // Among scores from 0 to 1, `inception_time` is an algorithm's name.
        measure.retain(|word| !(are_shares && word == "time"));
        if measure.is_empty() {
            continue;
        }
        let position = *positions.entry(measure).or_insert(families.len());
        if position == families.len() {
            families.push(Vec::new());
        }
        families[position].push(heading.column);
    }
    families.retain(|family| family.len() > 1);
    let members: usize = families.iter().map(Vec::len).sum();
    let is_uniform = families.first().is_some_and(|first| first.len() == headings.len());
    if is_uniform || 2 * members < headings.len() { Vec::new() } else { families }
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
        let is_other = word == "per" || word.ends_with("flops") || is_listed(word, names::DESCRIPTION);
        (is_metric || is_other || is_statistic(word)).then(|| word.clone())
    };
    Words::of(name).all().iter().filter_map(measure_word).collect()
}
