//! What a column's values say about its role: free text, an identifier, or the labels of the rows.

use arrow_schema::Schema;
use whichalgo_core::stats::summary::sorted_known;

use super::column::{Cells, Column, Nominal};
use super::values::Values;

/// With fewer rows, values that all differ are no sign of anything.
const FEWEST_ROWS: usize = 10;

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
pub(super) fn looks_like_identifier(column: &Column) -> bool {
    match &column.cells {
        Cells::Nominal(Nominal { codes, names }) => {
            codes.len() >= FEWEST_ROWS && 20 * names.len() >= 19 * codes.len()
        }
        Cells::Numeric(Values::Dense(numbers)) => are_identifying_numbers(&column.name, numbers),
        Cells::Numeric(Values::Sparse(_)) => false,
    }
}

fn are_identifying_numbers(name: &str, numbers: &[f64]) -> bool {
    if numbers.len() < FEWEST_ROWS || numbers.iter().any(|number| number.fract() != 0.0) {
        return false;
    }
    let low = numbers.iter().copied().fold(f64::MAX, f64::min);
    let high = numbers.iter().copied().fold(f64::MIN, f64::max);
    let nearly_consecutive = (1.0..=1.1).contains(&((high - low + 1.0) / numbers.len() as f64));
    let all_differ = || sorted_known(numbers.iter().copied()).windows(2).all(|pair| pair[0] != pair[1]);
    (nearly_consecutive || is_called_id(name)) && all_differ()
}

fn is_called_id(name: &str) -> bool {
    let is_id = |word: &str| ["id", "key", "index"].iter().any(|id| word.eq_ignore_ascii_case(id));
    name.ends_with("Id")
        || name.ends_with("ID")
        || name.split(|letter: char| !letter.is_alphabetic()).any(is_id)
}

/// Digits with a leading zero, as in a postcode: a name, though it would parse as a number.
pub(super) fn is_zero_padded(text: &str) -> bool {
    text.len() > 1 && text.starts_with('0') && text.bytes().all(|byte| byte.is_ascii_digit())
}

/// The columns that only label the rows: pandas' index, and what R and Dask call theirs.
pub(super) struct RowLabels {
    index_columns: Vec<String>,
}

impl RowLabels {
    pub fn new(schema: Option<&Schema>) -> Self {
        Self { index_columns: schema.and_then(pandas_index_columns).unwrap_or_default() }
    }

    pub fn contains(&self, name: &str) -> bool {
        const NAMES: [&str; 7] =
            ["rownames", "rowname", "row.names", "row_names", "_row", "...1", "__null_dask_index__"];
        self.index_columns.iter().any(|level| level == name)
            || NAMES.iter().any(|label| label.eq_ignore_ascii_case(name))
            || name.starts_with("__index_level_")
            || name == "Unnamed: 0"
            || name.starts_with("Unnamed: 0.")
    }
}

/// pandas lists its index in the schema's metadata: a stored level by its name, and a range as an object.
fn pandas_index_columns(schema: &Schema) -> Option<Vec<String>> {
    let metadata: serde_json::Value = serde_json::from_str(schema.metadata().get("pandas")?).ok()?;
    let levels = metadata.get("index_columns")?.as_array()?;
    Some(levels.iter().filter_map(|level| level.as_str()).map(Into::into).collect())
}
