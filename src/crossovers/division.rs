//! Chooses the feature to follow, and divides the problems into series that differ only along it.

use std::cmp::Ordering;

use whichalgo_core::error::{Result, bail, list_names};
use whichalgo_core::message::{command, message, setting};
use whichalgo_core::stats::summary::sorted_known;

use super::read::Column;

pub(super) const FEWEST_SIZES: usize = 4;
const SIZE_NAMES: [&str; 9] = ["n", "size", "len", "length", "rows", "elements", "items", "count", "bytes"];
/// A column divides the problems where the series then cover this much more ground than before.
const LEAST_GAIN: f64 = 1.25;
/// And where each keeps this share of the ground, on average.
const LEAST_KEPT: f64 = 1.0 / 3.0;
/// A number with at most this many values names kinds of problem, as a category does.
const FEW_VALUES: usize = 8;
/// More numeric features than this describe the problems, and are not the settings of a benchmark.
const FEW_FEATURES: usize = 8;

/// The different values, lowest first.
fn distinct(values: impl IntoIterator<Item = f64>) -> Vec<f64> {
    let mut values = sorted_known(values);
    values.dedup();
    values
}

pub(super) fn choose_feature<'a>(columns: &'a [Column], named: Option<&str>) -> Result<&'a Column> {
    let numeric: Vec<&Column> = columns.iter().filter(|column| column.texts.is_none()).collect();
    if numeric.is_empty() {
        let ingest = command("ingest").with("features");
        bail!(message![
            "crossovers need a numeric feature, such as a size, and there is none; add one with ",
            ingest
        ]);
    }
    let names = |columns: &[&Column]| list_names(columns.iter().map(|column| &column.name));
    let size_count = |column: &Column| distinct(column.codes.iter().copied()).len();
    let mut candidates = numeric.clone();
    if let Some(name) = named {
        candidates.retain(|column| column.name == name);
        if candidates.is_empty() {
            let known = names(&numeric);
            bail!([Feature: name], message!["there is no numeric feature {name:?}; give ", setting("feature"), " one of {known}"]);
        }
    }
    let widest = candidates.iter().copied().max_by_key(|column| size_count(column)).unwrap_or(numeric[0]);
    candidates.retain(|column| size_count(column) >= FEWEST_SIZES);
    let is_like = |column: &Column, word: &str| {
        let name = if numeric.len() <= FEW_FEATURES { last_word(&column.name) } else { &column.name };
        name.eq_ignore_ascii_case(word)
    };
    let named_like = |word: &&str| candidates.iter().find(|column| is_like(column, word));
    match (candidates.as_slice(), SIZE_NAMES.iter().find_map(named_like)) {
        ([only], _) | (_, Some(only)) => Ok(only),
        ([], None) => {
            let name = &widest.name;
            let count = size_count(widest);
            bail!([Feature: name], "crossovers need results at four values of a feature, and {name:?} has {count}; measure more sizes")
        }
        _ => bail!(message![
            "several features could be the size; give ",
            setting("feature"),
            " one of ",
            names(&candidates)
        ]),
    }
}

fn last_word(name: &str) -> &str {
    name.rsplit(['.', '_', ' ']).next().unwrap_or(name)
}

/// Problems, by their positions, in series.
pub(super) struct Division<'a> {
    size: &'a Column,
    /// The columns that tell the series apart.
    keys: Vec<&'a Column>,
    /// Each is in the order of the sizes.
    pub series: Vec<Vec<usize>>,
}

impl<'a> Division<'a> {
    pub fn new(columns: &'a [Column], size: &'a Column, by: Option<&[String]>) -> Result<Self> {
        let mut problems: Vec<usize> = (0..size.codes.len()).filter(|&at| !size.codes[at].is_nan()).collect();
        problems.sort_by(|&a, &b| size.codes[a].total_cmp(&size.codes[b]));
        let whole = Self { size, keys: Vec::new(), series: vec![problems] };
        let Some(keys) = by else { return Ok(whole.divided_where_repeated(columns)) };
        keys.iter().try_fold(whole, |division, key| Ok(division.divided_by(column_named(columns, key)?)))
    }

    /// As in `dtype = f32, threads = 4`; empty where there is one series.
    pub fn name(&self, series: &[usize]) -> String {
        Vec::from_iter(self.keys.iter().map(|key| key.describe(series[0]))).join(", ")
    }

    pub fn sizes(&self, series: &[usize]) -> Vec<f64> {
        distinct(series.iter().map(|&problem| self.size.codes[problem]))
    }

    /// Whether a column goes up and down within some series, as one that follows from the size would not.
    pub fn mixes(&self, column: &Column) -> bool {
        self.series.iter().any(|series| {
            let codes = series.iter().map(|&problem| column.codes[problem]).filter(|code| !code.is_nan());
            !codes.clone().is_sorted() && !codes.rev().is_sorted()
        })
    }

    fn divided_by(&self, key: &'a Column) -> Self {
        let order = |&a: &usize, &b: &usize| key.codes[a].total_cmp(&key.codes[b]);
        let mut divided = Vec::new();
        for mut series in self.series.iter().cloned() {
            series.sort_by(order);
            divided.extend(series.chunk_by(|a, b| order(a, b) == Ordering::Equal).map(Vec::from));
        }
        Self { size: self.size, keys: [self.keys.as_slice(), &[key]].concat(), series: divided }
    }

    /// Divides by each column for whose values the sizes were swept again. One that follows from the size does not
    /// qualify, and nor does one that was measured and so has a value of its own on every problem.
    fn divided_where_repeated(mut self, columns: &'a [Column]) -> Self {
        let all_sizes = distinct(self.size.codes.iter().copied());
        let (texts, numbers): (Vec<&Column>, Vec<_>) =
            columns.iter().partition(|column| column.texts.is_some());
        let settings = if numbers.len() <= FEW_FEATURES { numbers } else { Vec::new() };
        for key in texts.into_iter().chain(settings) {
            let is_kind = key.texts.is_some() || distinct(key.codes.iter().copied()).len() <= FEW_VALUES;
            let divided = self.divided_by(key);
            let gain = divided.ground(&all_sizes, is_kind) as f64 / self.ground(&all_sizes, is_kind) as f64;
            let kept = gain * self.series.len() as f64 / divided.series.len() as f64;
            if gain >= LEAST_GAIN && kept >= LEAST_KEPT && divided.mostly_has_enough_sizes() {
                self = divided;
            }
        }
        self
    }

    fn mostly_has_enough_sizes(&self) -> bool {
        let long_enough = self.series.iter().filter(|series| self.sizes(series).len() >= FEWEST_SIZES);
        2 * long_enough.map(Vec::len).sum::<usize>() >= self.series.iter().map(Vec::len).sum()
    }

    /// How many sizes the series have in sum. Kinds of problem need not share their very sizes, so for them
    /// a series counts `all_between` its ends.
    fn ground(&self, all_sizes: &[f64], all_between: bool) -> usize {
        let position = |problem: usize| all_sizes.partition_point(|&size| size < self.size.codes[problem]);
        let spanned = |series: &[usize]| position(series[series.len() - 1]) - position(series[0]) + 1;
        self.series
            .iter()
            .map(|series| if all_between { spanned(series) } else { self.sizes(series).len() })
            .sum()
    }
}

fn column_named<'a>(columns: &'a [Column], key: &str) -> Result<&'a Column> {
    let named = |name: &str| columns.iter().find(|column| column.name == name);
    let Some(column) = named(key).or_else(|| named(key.strip_prefix("tag.")?)) else {
        let known = list_names(columns.iter().map(|column| &column.name));
        bail!([Value: key], message!["the problems have no tag or feature {key:?}; give ", setting("by"), " some of {known}, or choose an ingest's tag with ", setting("where")]);
    };
    Ok(column)
}
