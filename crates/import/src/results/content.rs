//! What the cells of a column hold. Nothing here depends on the order of the rows.

use std::cell::OnceCell;
use std::hash::BuildHasher;

use foldhash::quality::FixedState;
use foldhash::{HashMap, HashSet};
use whichalgo_core::vocabulary::{
    Dimension, MetricKind, MetricMeaning, Outcome, Unit, Words, columns as names, is_statistic,
};
use whichalgo_tables::numbers::{estimate, is_number, truth};
use whichalgo_tables::{Block, Rows};

use super::cells::with_unit;
use super::headings::unit_at_end;
use crate::columns::TableColumns;
use crate::reading::ColumnRole;

/// So many of a column's commonest values tell what it holds.
const TELLING_VALUES: usize = 200;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Content {
    Empty,
    Numbers,
    /// Numbers that bring their own unit.
    Quantities(Dimension),
    Words,
}

/// A value of a column, and how many rows have it.
#[derive(Clone)]
struct Label {
    text: String,
    rows: usize,
}

/// What has been worked out about one column.
#[derive(Clone, Default)]
pub(crate) struct Profile {
    content: OnceCell<Content>,
    labels: OnceCell<Vec<Label>>,
    numbers: OnceCell<Vec<f64>>,
    /// A hash of each cell.
    fingerprints: OnceCell<Vec<u64>>,
}

impl TableColumns<'_> {
    /// The different values that are not missing, the commonest first.
    pub fn labels(&self, column: usize) -> Vec<&str> {
        self.counted_labels(column).iter().map(|label| label.text.as_str()).collect()
    }

    fn counted_labels(&self, column: usize) -> &[Label] {
        self.profiles[column].labels.get_or_init(|| {
            let mut labels = by_frequency(self.texts(column).iter().flatten());
            labels.retain(|label| !self.rows.missing.among_categories(&label.text));
            labels
        })
    }

    /// The share of the cells that pass a test, or 0 of none.
    pub fn share(&self, column: usize, test: impl Fn(&str) -> bool) -> f64 {
        let telling = self.counted_labels(column).iter().take(TELLING_VALUES);
        let passing: usize = telling.clone().filter(|label| test(&label.text)).map(|label| label.rows).sum();
        passing as f64 / telling.map(|label| label.rows).sum::<usize>().max(1) as f64
    }

    /// How many cells are not missing.
    pub fn filled(&self, column: usize) -> usize {
        self.counted_labels(column).iter().map(|label| label.rows).sum()
    }

    /// What most cells are. Words for a failed run count for nothing among numbers.
    pub fn content(&self, column: usize) -> Content {
        *self.profiles[column].content.get_or_init(|| match () {
            _ if self.sample.is_duration(column) => Content::Quantities(Dimension::Time),
            _ if self.sample.is_temporal(column) => Content::Words,
            _ if self.sample.is_text(column) => self.content_of_text(column),
            _ => Content::Numbers,
        })
    }

    fn content_of_text(&self, column: usize) -> Content {
        let texts = self.texts(column);
        let is_plain = |cell: &str| cell.parse::<f64>().is_ok_and(|number| !number.is_nan());
        let mut plain = 0;
        let mut others = by_frequency(texts.iter().flatten().filter(|cell| {
            let is_plain = is_plain(cell);
            plain += usize::from(is_plain);
            !is_plain
        }));
        others.retain(|label| !self.rows.missing.among_numbers(&label.text));
        let telling = &others[..others.len().min(TELLING_VALUES)];
        let kinds: Vec<Option<Content>> =
            telling.iter().map(|label| self.cell_content(&label.text, column)).collect();
        let rows_of = |labels: &[Label]| labels.iter().map(|label| label.rows).sum::<usize>() as f64;
        let scale = rows_of(&others) / rows_of(telling).max(1.0);
        let count = |content: Content| {
            let own = telling.iter().zip(&kinds).filter(|(_, kind)| **kind == Some(content));
            scale * own.map(|(label, _)| label.rows).sum::<usize>() as f64
        };
        let numbers = plain as f64 + count(Content::Numbers);
        let quantity = kinds.iter().flatten().copied().find(|kind| matches!(kind, Content::Quantities(_)));
        let quantities = quantity.map_or(0.0, count);
        match quantity {
            _ if plain == 0 && others.is_empty() => Content::Empty,
            _ if count(Content::Words) > numbers + quantities || numbers + quantities == 0.0 => {
                Content::Words
            }
            Some(quantity) if quantities > numbers => quantity,
            _ => Content::Numbers,
        }
    }

    /// None for a word that means failure.
    fn cell_content(&self, cell: &str, column: usize) -> Option<Content> {
        let cell = cell.trim_start_matches(['>', '<', '≥', '≤', ' ']);
        let bare = estimate(cell);
        match with_unit(cell, column, self.rows) {
            Some((_, Dimension::Bytes)) if self.may_name_inputs(column) => Some(Content::Words),
            Some((_, dimension)) => Some(Content::Quantities(dimension)),
            None if is_number(bare) || self.rows.number(bare, column).is_some() || truth(cell).is_some() => {
                Some(Content::Numbers)
            }
            None => (Outcome::of(cell) != Some(Outcome::Failed)).then_some(Content::Words),
        }
    }

    /// In such a column, `4 KB` is a name and no result.
    fn may_name_inputs(&self, column: usize) -> bool {
        column == 0 || self.kind(column) == Some(MetricKind::Bookkeeping)
    }

    pub fn holds_durations(&self, column: usize) -> bool {
        self.content(column) == Content::Quantities(Dimension::Time)
    }

    /// Whether its name or its unit says so.
    pub fn holds_times(&self, column: usize) -> bool {
        let name = self.name(column);
        let bare =
            name.rsplit_once('_').filter(|(_, last)| is_statistic(last)).map_or(name, |(rest, _)| rest);
        let has_unit = || unit_at_end(bare).and_then(Unit::of_time).is_some();
        self.holds_durations(column)
            || self.kind(column).map_or_else(has_unit, |kind| kind == MetricKind::Time)
    }

    /// Whether the column holds scores or times, or failures in their place.
    pub fn holds_scores(&self, column: usize) -> bool {
        self.content(column) != Content::Words
            || self.share(column, |cell| Outcome::of(cell) == Some(Outcome::Failed)) == 1.0
    }

    pub fn lenient_numbers(&self, column: usize) -> &[f64] {
        self.profiles[column].numbers.get_or_init(|| lenient_numbers(self.rows, &self.sample, column))
    }

    pub fn known_numbers(&self, column: usize) -> impl Iterator<Item = f64> + Clone {
        self.lenient_numbers(column).iter().copied().filter(|number| number.is_finite())
    }

    /// Whether it has numbers, and all are whole and from 0 to `most`.
    pub fn holds_counts(&self, column: usize, most: u32) -> bool {
        let is_count = |number: f64| number.fract() == 0.0 && (0.0..=f64::from(most)).contains(&number);
        self.content(column) == Content::Numbers
            && self.known_numbers(column).next().is_some()
            && self.known_numbers(column).all(is_count)
    }

    pub fn holds_shares(&self, column: usize) -> bool {
        self.known_numbers(column).all(|number| (0.0..=1.0).contains(&number))
    }

    /// Whether the cells could be names: words, or ids.
    pub fn holds_labels(&self, column: usize) -> bool {
        self.content(column) == Content::Words || self.holds_counts(column, u32::MAX)
    }

    pub fn holds_dates(&self, column: usize) -> bool {
        let is_date = |cell: &&str| whichalgo_tables::iso_seconds(cell).is_some();
        self.sample.is_temporal(column)
            || self.sample.is_text(column) && self.labels(column).iter().any(is_date)
    }

    /// Whether most cells are like `Fold3` or `Resample07`.
    pub fn holds_fold_labels(&self, column: usize) -> bool {
        let is_fold = |cell: &str| {
            let digits = cell.find(|letter: char| letter.is_ascii_digit());
            digits.is_some_and(|start| Words::of(&cell[..start]).is_in(names::FOLD_PREFIXES))
        };
        self.content(column) == Content::Words && self.share(column, is_fold) > 0.5
    }

    fn fingerprints(&self, column: usize) -> &[u64] {
        let hasher = FixedState::with_seed(column as u64);
        self.profiles[column].fingerprints.get_or_init(|| match self.sample.is_text(column) {
            true => self.texts(column).iter().map(|cell| hasher.hash_one(cell.unwrap_or_default())).collect(),
            false => {
                self.lenient_numbers(column).iter().map(|number| hasher.hash_one(number.to_bits())).collect()
            }
        })
    }

    /// For each row, a number that it shares only with the rows that agree in these columns.
    pub fn combinations(&self, columns: &[usize]) -> impl Iterator<Item = u64> + use<'_> {
        let cells: Vec<&[u64]> = columns.iter().map(|&column| self.fingerprints(column)).collect();
        (0..self.sample.len())
            .map(move |row| cells.iter().fold(0, |sum: u64, cells| sum.wrapping_add(cells[row])))
    }

    /// How many different combinations of values these columns have.
    pub fn distinct(&self, columns: &[usize]) -> usize {
        let mut combinations: Vec<u64> = self.combinations(columns).collect();
        combinations.dedup();
        combinations.sort_unstable();
        combinations.dedup();
        combinations.len()
    }

    /// Whether some rows agree in all these columns.
    pub fn repeats(&self, columns: &[usize]) -> bool {
        let mut seen = HashSet::default();
        self.combinations(columns).any(|combination| !seen.insert(combination))
    }

    /// Whether the rows that agree in the `keys` also agree in the column.
    pub fn determines(&self, keys: &[usize], column: usize) -> bool {
        let mut values = HashMap::default();
        let mut rows = self.combinations(keys).zip(self.fingerprints(column));
        rows.all(|(key, value)| *values.entry(key).or_insert(value) == value)
    }

    pub fn varies(&self, column: usize) -> bool {
        !self.determines(&[], column)
    }

    /// Whether the table has more than one problem, algorithm or the like.
    pub fn has_several(&self, role: ColumnRole) -> bool {
        self.with_role(role).iter().any(|&column| self.varies(column))
    }

    /// Whether a column has one value for each problem or algorithm, of which some have several rows.
    pub fn describes(&self, role: ColumnRole, column: usize) -> bool {
        let keys = self.with_role(role);
        self.determines(&keys, column) && self.repeats(&keys)
    }

    /// What a column's name says that it measures.
    pub fn kind(&self, column: usize) -> Option<MetricKind> {
        MetricMeaning::of(self.name(column)).kind
    }
}

/// A column's numbers, in their base unit, with NaN for every other cell.
pub(super) fn lenient_numbers(rows: &Rows, block: &Block, column: usize) -> Vec<f64> {
    let number = |cell: &str| {
        let dressed = || with_unit(cell, column, rows).map(|(number, _)| number);
        let plain = rows.number(cell, column).or_else(dressed);
        plain.or_else(|| rows.number(estimate(cell), column)).or(truth(cell).map(f64::from))
    };
    let numbers = match block.is_text(column) {
        true => rows
            .texts(block, column)
            .map(|cells| cells.iter().map(|cell| cell.and_then(number).unwrap_or(f64::NAN)).collect()),
        false => rows.numbers(block, column),
    };
    numbers.unwrap_or_else(|_| vec![f64::NAN; block.len()])
}

fn by_frequency<'a>(cells: impl Iterator<Item = &'a str>) -> Vec<Label> {
    let mut counts = HashMap::<&str, usize>::default();
    cells.for_each(|cell| *counts.entry(cell).or_default() += 1);
    let mut labels: Vec<Label> =
        counts.into_iter().map(|(text, rows)| Label { text: text.into(), rows }).collect();
    labels.sort_unstable_by(|a, b| b.rows.cmp(&a.rows).then_with(|| a.text.cmp(&b.text)));
    labels
}

/// The share of the names that pass a test, or 0 of none.
pub(super) fn share_of(names: &[&str], test: impl Fn(&str) -> bool) -> f64 {
    names.iter().filter(|name| test(name)).count() as f64 / names.len().max(1) as f64
}

/// The share of the names that have the word of a well-known algorithm.
pub(super) fn share_of_algorithms(names: &[&str]) -> f64 {
    let first = &names[..names.len().min(TELLING_VALUES)];
    share_of(first, |name| Words::of(name).has_any(names::WELL_KNOWN_ALGORITHMS))
}
