//! What the cells of a column hold, as the sample shows it.

use whichalgo_core::vocabulary::{Outcome, Words, columns as names, duration_seconds, is_listed};
use whichalgo_tables::numbers::{estimate, truth};

use crate::columns::TableColumns;

/// So many cells tell what a column holds.
const TELLING_CELLS: usize = 200;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) enum Content {
    Empty,
    Numbers,
    /// Times that bring their own unit.
    Durations,
    Words,
}

impl TableColumns<'_> {
    /// The sample's cells that are not missing.
    pub fn known_cells(&self, column: usize) -> Vec<String> {
        let texts = self.texts(column);
        let known = texts.iter().flatten().filter(|cell| !self.rows.missing.among_categories(cell));
        known.map(Into::into).collect()
    }

    /// What most cells are. Words for a failed run count for nothing among numbers.
    pub(super) fn content(&self, column: usize) -> Content {
        if self.sample.is_duration(column) {
            return Content::Durations;
        }
        if self.sample.is_temporal(column) {
            return Content::Words;
        }
        if !self.sample.is_text(column) {
            return Content::Numbers;
        }
        let texts = self.texts(column);
        let known = texts.iter().flatten().filter(|cell| !self.rows.missing.among_numbers(cell));
        let cells: Vec<Option<Content>> =
            known.take(TELLING_CELLS).map(|cell| self.cell_content(cell, column)).collect();
        let count = |content| cells.iter().filter(|cell| **cell == Some(content)).count();
        let numbers = count(Content::Numbers);
        let durations = count(Content::Durations);
        match count(Content::Words) {
            _ if cells.is_empty() => Content::Empty,
            words if words > numbers + durations || numbers + durations == 0 => Content::Words,
            _ if durations > numbers => Content::Durations,
            _ => Content::Numbers,
        }
    }

    /// None for a word that means failure.
    fn cell_content(&self, cell: &str, column: usize) -> Option<Content> {
        let bare = estimate(cell.trim_start_matches(['>', '<', '≥', '≤', ' ']));
        if whichalgo_tables::numbers::is_number(bare)
            || self.rows.number(bare, column).is_some()
            || truth(cell).is_some()
        {
            Some(Content::Numbers)
        } else if duration_seconds(bare, |number| self.rows.number(number, column)).is_some() {
            Some(Content::Durations)
        } else {
            (Outcome::of(cell) != Some(Outcome::Failed)).then_some(Content::Words)
        }
    }

    /// Whether the column holds scores or times, or failures in their place.
    pub fn holds_scores(&self, column: usize) -> bool {
        let failed = |cell: &String| Outcome::of(cell) == Some(Outcome::Failed);
        self.content(column) != Content::Words || self.known_cells(column).iter().all(failed)
    }

    /// The sample's numbers, with NaN for every other cell.
    pub fn lenient_numbers(&self, column: usize) -> Vec<f64> {
        if !self.sample.is_text(column) {
            let numbers = self.rows.numbers(&self.sample, column);
            return numbers.unwrap_or_else(|_| vec![f64::NAN; self.sample.len()]);
        }
        let number = |cell: &str| {
            let plain = self.rows.number(cell, column);
            plain.or_else(|| self.rows.number(estimate(cell), column)).or(truth(cell).map(f64::from))
        };
        self.texts(column).iter().map(|cell| cell.and_then(number).unwrap_or(f64::NAN)).collect()
    }

    /// Whether it has numbers, and all are whole and from 0 to `most`.
    pub fn holds_counts(&self, column: usize, most: u32) -> bool {
        let numbers = self.lenient_numbers(column);
        let mut known = numbers.iter().filter(|number| !number.is_nan()).peekable();
        known.peek().is_some()
            && known.all(|number| number.fract() == 0.0 && (0.0..=f64::from(most)).contains(number))
            && self.content(column) == Content::Numbers
    }

    /// Whether the cells could be names: words, or ids.
    pub fn holds_labels(&self, column: usize) -> bool {
        self.content(column) == Content::Words || self.holds_counts(column, u32::MAX)
    }

    /// Whether most cells are like `Fold3` or `Resample07`.
    pub fn holds_fold_labels(&self, column: usize) -> bool {
        let is_fold = |cell: &&String| {
            let digits = cell.find(|letter: char| letter.is_ascii_digit());
            digits.is_some_and(|start| is_listed(&Words::of(&cell[..start]).phrase(), names::FOLD_PREFIXES))
        };
        let cells = self.known_cells(column);
        2 * cells.iter().filter(is_fold).count() > cells.len()
    }

    /// Whether some rows share a value.
    pub fn repeats(&self, columns: &[usize]) -> bool {
        self.distinct(columns) < self.sample.len()
    }
}

/// The share of the names that pass a test, or 0 of none.
pub(super) fn share_of<S: AsRef<str>>(names: &[S], test: impl Fn(&str) -> bool) -> f64 {
    names.iter().filter(|name| test(name.as_ref())).count() as f64 / names.len().max(1) as f64
}

/// The share of the names that have the word of a well-known algorithm.
pub(super) fn share_of_algorithms<S: AsRef<str>>(names: &[S]) -> f64 {
    let first = &names[..names.len().min(TELLING_CELLS)];
    share_of(first, |name| Words::of(name).has_any(names::WELL_KNOWN_ALGORITHMS))
}
