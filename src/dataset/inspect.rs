//! What a column's values say about its role: identifier, free text, classes or a quantity.

use foldhash::HashSet;

use super::column::{Cells, Column, Nominal};
use crate::stats::summary::sorted_known;

/// With fewer rows, values that all differ are no sign of anything.
const FEWEST_ROWS: usize = 10;
const MOST_WHOLE_CLASSES: usize = 30;
const MOST_FRACTIONAL_CLASSES: usize = 10;

/// Phrases that seldom repeat, or a great many different sentences.
pub(super) fn is_free_text(text: &Nominal) -> bool {
    let distinct = text.names.len();
    let known = text.counts().iter().sum::<usize>();
    let words = text.names.iter().map(|name| count_words(name)).sum::<usize>() as f64 / distinct as f64;
    let seldom_repeats = distinct > 2 && 2 * distinct > known;
    (words >= 3.0 && seldom_repeats && known >= FEWEST_ROWS)
        || (words >= 6.0 && (seldom_repeats || distinct > 50))
}

fn count_words(text: &str) -> usize {
    // Chinese and Japanese put no spaces between words, which have about two characters.
    let unspaced = text.chars().filter(|letter| ('\u{3040}'..='\u{9FFF}').contains(letter)).count();
    text.split_whitespace().filter(|word| word.chars().any(char::is_alphabetic)).count().max(unspaced / 2)
}

/// Names that nearly all differ, or whole numbers that all differ and are consecutive or are called an id.
pub(super) fn is_identifier(column: &Column) -> bool {
    match &column.cells {
        Cells::Nominal(Nominal { codes, names }) => {
            codes.len() >= FEWEST_ROWS && 20 * names.len() >= 19 * codes.len()
        }
        Cells::Numeric(numbers) => {
            if numbers.len() < FEWEST_ROWS || numbers.iter().any(|number| number.fract() != 0.0) {
                return false;
            }
            let (low, high) =
                numbers.iter().fold((f64::MAX, f64::MIN), |(low, high), &x| (low.min(x), high.max(x)));
            let nearly_consecutive = (1.0..=1.1).contains(&((high - low + 1.0) / numbers.len() as f64));
            (nearly_consecutive || is_called_id(&column.name))
                && sorted_known(numbers.iter().copied()).windows(2).all(|pair| pair[0] != pair[1])
        }
    }
}

fn is_called_id(name: &str) -> bool {
    let is_id = |word: &str| ["id", "key", "index"].iter().any(|id| word.eq_ignore_ascii_case(id));
    name.ends_with("Id")
        || name.ends_with("ID")
        || name.split(|letter: char| !letter.is_alphabetic()).any(is_id)
}

/// Whether a numeric target, with no cell missing, has too many values to be classes.
pub(super) fn is_quantity(numbers: &[f64]) -> bool {
    let whole = numbers.iter().all(|number| number.fract() == 0.0);
    let most = if whole { MOST_WHOLE_CLASSES } else { MOST_FRACTIONAL_CLASSES };
    let most = most.min(numbers.len() / 2).max(2);
    let mut seen = HashSet::default();
    numbers.iter().any(|number| seen.insert(number.to_bits()) && seen.len() > most)
}
