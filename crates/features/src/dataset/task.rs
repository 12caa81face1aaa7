//! Tells from a numeric target's values and name whether it holds classes or a quantity.

use super::column::{RankedNumbers, count_codes};
use super::options::Task;

/// So few different whole numbers are codes, unless the name says otherwise.
const FEW_CODES: usize = 7;
/// Up to here codes may be any numbers. More of them are numbered from 0 or 1.
const MOST_ARBITRARY_CODES: usize = 10;
/// More different whole numbers are a quantity, unless everything else speaks for classes.
const MOST_CODES: usize = 30;
const MOST_FRACTIONAL_CODES: usize = 5;

/// The last word of the name of a column of classes.
const CLASS_WORDS: [&str; 15] = [
    "category", "class", "cls", "cluster", "code", "digit", "genre", "group", "id", "kind", "label",
    "segment", "species", "status", "type",
];
/// The last word of the name of a quantity.
const QUANTITY_WORDS: [&str; 21] = [
    "age", "amount", "cnt", "cost", "count", "counts", "days", "duration", "hours", "income", "minutes",
    "price", "qty", "quantity", "revenue", "salary", "sales", "seconds", "total", "visits", "years",
];
/// The first word of the name of a count, as in `n_rooms`.
const COUNT_PREFIXES: [&str; 5] = ["count", "n", "nb", "num", "number"];

/// For a target with no cell missing. Two values are always classes.
pub(super) fn infer_task(name: &str, numbers: &[f64]) -> Task {
    let RankedNumbers { codes, distinct } = RankedNumbers::new(numbers);
    let histogram = Histogram { counts: count_codes(&codes, distinct.len()), values: distinct };
    if histogram.values.len() <= 2 || histogram.holds_classes(suggested_by(name)) {
        Task::Classification
    } else {
        Task::Regression
    }
}

struct Histogram {
    /// Lowest first.
    values: Vec<f64>,
    counts: Vec<usize>,
}

impl Histogram {
    fn holds_classes(&self, by_name: Option<Task>) -> bool {
        let distinct = self.values.len();
        let rows: usize = self.counts.iter().sum();
        if 2 * distinct > rows || by_name == Some(Task::Regression) {
            return false;
        }
        let named_as_classes = by_name == Some(Task::Classification);
        if self.values.iter().any(|value| value.fract() != 0.0) {
            return distinct <= if named_as_classes { MOST_ARBITRARY_CODES } else { MOST_FRACTIONAL_CODES };
        }
        if distinct > MOST_CODES {
            return named_as_classes && self.is_numbered_from_the_start() && !self.has_thin_tail();
        }
        if distinct <= FEW_CODES || named_as_classes {
            return true;
        }
        let looks_counted = self.is_smooth() && self.has_thin_tail();
        if distinct <= MOST_ARBITRARY_CODES {
            return !(looks_counted && self.values[0] == 0.0);
        }
        self.is_numbered_from_the_start() && !looks_counted
    }

    /// Whether the values run up from about 0, with few left out.
    fn is_numbered_from_the_start(&self) -> bool {
        let lowest = self.values[0];
        let highest = self.values[self.values.len() - 1];
        (-1.0..=1.0).contains(&lowest) && highest - lowest < 1.5 * self.values.len() as f64
    }

    /// Whether the highest value is far rarer than the commonest.
    fn has_thin_tail(&self) -> bool {
        let commonest = self.counts.iter().copied().max().unwrap_or_default();
        5 * self.counts[self.counts.len() - 1] <= commonest
    }

    /// Whether neighbouring values are about equally common, as those of a quantity are.
    ///
    /// This is von Neumann's ratio, which is near 2 for sizes in an arbitrary order. Square roots give small
    /// and large counts the same sampling noise.
    fn is_smooth(&self) -> bool {
        let heights: Vec<f64> = self.counts.iter().map(|&count| (count as f64).sqrt()).collect();
        let mean = heights.iter().sum::<f64>() / heights.len() as f64;
        let steps: f64 = heights.windows(2).map(|pair| (pair[1] - pair[0]) * (pair[1] - pair[0])).sum();
        let spread: f64 = heights.iter().map(|height| (height - mean) * (height - mean)).sum();
        steps < 0.8 * spread
    }
}

fn suggested_by(name: &str) -> Option<Task> {
    let words = words_of(name);
    let last = words.last()?.as_str();
    if (words.len() > 1 && COUNT_PREFIXES.contains(&words[0].as_str())) || QUANTITY_WORDS.contains(&last) {
        Some(Task::Regression)
    } else {
        CLASS_WORDS.contains(&last).then_some(Task::Classification)
    }
}

/// In lower case, split at punctuation and where a capital follows a small letter.
pub(super) fn words_of(name: &str) -> Vec<String> {
    let mut spaced = String::new();
    let mut previous = ' ';
    for letter in name.chars() {
        if letter.is_uppercase() && previous.is_lowercase() {
            spaced.push(' ');
        }
        spaced.push(if letter.is_alphabetic() { letter } else { ' ' });
        previous = letter;
    }
    spaced.split_whitespace().map(str::to_lowercase).collect()
}
