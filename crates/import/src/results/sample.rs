//! Draws the rows by which a table is read. The order of the rows does not decide which they are.
//!
//! A small table is its own sample. That of a large one has whole problems, chosen by the hash of their names, since
//! most roles show in how the runs of a problem differ. It also has an example of whatever is rare in a column.

use std::hash::{BuildHasher, Hash};

use foldhash::HashMap;
use foldhash::quality::FixedState;
use whichalgo_core::error::Result;
use whichalgo_core::parallel::Parallel;
use whichalgo_core::vocabulary::{Outcome, columns as names};
use whichalgo_tables::{Block, Rows};

use super::background::Background;
use super::summaries::may_be_summary;
use crate::columns::TableColumns;
use crate::reading::ColumnRole::Problem;

const MOST_ROWS: usize = 100_000;
const MOST_CELLS: usize = 2_000_000;
const FEWEST_ROWS: usize = 256;
/// How many different numbers of a column get an example. That is enough for flags and exit codes.
const MOST_NUMBERS: usize = 32;

/// Scans the table for its sample, and leaves its rows to be read from the start.
pub(super) fn draw(columns: &mut TableColumns<'_>, background: &Background<'_>) -> Result<()> {
    let mut problem = columns.with_role(Problem);
    if problem.is_empty() {
        problem.extend(columns.listed(names::PROBLEM).first());
    }
    let size = (MOST_CELLS / columns.rows.header.len().max(1)).clamp(FEWEST_ROWS, MOST_ROWS);
    // Where the problems are yet to be found, no part of the table is known to hold whole ones.
    let size = if problem.is_empty() { usize::MAX } else { size };
    if let Some(sample) = (Sampler { problem, size }).scan(columns.rows, background)? {
        columns.set_sample(sample);
    }
    Ok(())
}

struct Sampler {
    /// The columns that name the problems.
    problem: Vec<usize>,
    /// How many rows it takes, beside the examples.
    size: usize,
}

/// The lower a row's is, the sooner it is taken.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
struct Lot {
    problem: u64,
    row: u64,
}

impl Sampler {
    fn scan(&self, rows: &mut Rows, background: &Background<'_>) -> Result<Option<Block>> {
        let stage = background.control.stage("scanning rows", rows.length.unwrap_or(0));
        let is_held = self.size < usize::MAX && !background.source.can_be_reopened();
        let mut held = Vec::new();
        let mut candidates = Vec::new();
        let mut count = 0;
        let mut count_when_thinned = 0;
        while let Some(block) = rows.next_block()? {
            stage.advance(block.len())?;
            count += block.len();
            held.extend(is_held.then(|| block.clone()));
            candidates.push(block);
            if count - count_when_thinned > self.size {
                candidates = Vec::from_iter(self.thin(rows, candidates)?);
                count_when_thinned = count;
            }
        }
        rows.length = Some(count);
        if count <= self.size {
            let whole = rows.join(candidates)?;
            whole.iter().for_each(|whole| rows.put_back(whole.clone()));
            return Ok(whole);
        }
        let sample = self.thin(rows, candidates)?;
        match is_held {
            true => rows.replay(held),
            false => rows.reopen(&background.source, background.read_options)?,
        }
        Ok(sample)
    }

    /// The sample of these rows. Thinning some of them first does not change it.
    fn thin(&self, rows: &Rows, blocks: Vec<Block>) -> Result<Option<Block>> {
        let Some(block) = rows.join(blocks)? else { return Ok(None) };
        let columns: Vec<Vec<Cell>> = (0..rows.header.len()).par_map(1, |column| cells(rows, &block, column));
        let lot = |row: usize| Lot {
            problem: self
                .problem
                .iter()
                .fold(0, |sum, &column| columns[column][row].hash().wrapping_add(sum)),
            row: columns.iter().fold(0, |so_far, cells| hash((so_far, cells[row].hash()))),
        };
        let lots: Vec<Lot> = (0..block.len()).map(lot).collect();
        let ending = |row: usize| columns.iter().fold(0, |so_far, cells| hash((so_far, cells[row].ending())));
        let mut chosen: Vec<usize> = (0..block.len()).collect();
        if chosen.len() > self.size {
            chosen.select_nth_unstable_by_key(self.size, |&row| lots[row]);
            chosen.truncate(self.size);
        }
        let most_words = (self.size / 100).max(MOST_NUMBERS);
        chosen.extend(columns.iter().par_map(1, |cells| examples(cells, &lots, ending, most_words)).concat());
        chosen.sort_unstable();
        chosen.dedup();
        block.take(&chosen).map(Some)
    }
}

#[derive(Clone, Copy)]
enum Cell {
    Missing,
    Number(f64),
    Word {
        hash: u64,
        /// A hash of its letters, such as the unit in `950 MiB/s`.
        letters: u32,
        /// Whether it tells of a failure or a summary.
        is_telling: bool,
    },
}

impl Cell {
    fn of_number(number: f64) -> Self {
        if number.is_nan() { Self::Missing } else { Self::Number(number) }
    }

    fn of_word(word: &str) -> Self {
        let is_plain = word.len() < 32 && !word.contains(|letter: char| letter.is_ascii_digit());
        Self::Word {
            hash: hash(word),
            letters: hash(word.matches(char::is_alphabetic).collect::<String>()) as u32,
            is_telling: is_plain && (Outcome::is_plain_failure(word) || may_be_summary(word)),
        }
    }

    fn hash(self) -> u64 {
        match self {
            Self::Missing => 0,
            Self::Number(number) => hash(number.to_bits()),
            Self::Word { hash, .. } => hash,
        }
    }

    /// The same for all the cells that say nothing of how a run ended.
    fn ending(self) -> u64 {
        if matches!(self, Self::Missing | Self::Word { is_telling: true, .. }) { self.hash() } else { 1 }
    }
}

pub(super) fn hash(value: impl Hash) -> u64 {
    FixedState::default().hash_one(value)
}

/// A column that cannot be read is empty here, and an error once it is used.
fn cells(rows: &Rows, block: &Block, column: usize) -> Vec<Cell> {
    let unreadable = || vec![Cell::Missing; block.len()];
    if !block.is_text(column) {
        let Ok(numbers) = rows.numbers(block, column) else { return unreadable() };
        return numbers.into_iter().map(Cell::of_number).collect();
    }
    let Ok(texts) = rows.texts(block, column) else { return unreadable() };
    let mut words = HashMap::default();
    let mut cells = Vec::with_capacity(block.len());
    let mut last_text = None;
    for text in texts.iter().map(Option::unwrap_or_default) {
        // A problem's name usually stands in many rows in turn.
        if last_text.replace(text) == Some(text) {
            cells.extend(cells.last().copied());
            continue;
        }
        let cell = words.get(text).copied().or_else(|| rows.number(text, column).map(Cell::of_number));
        cells.push(cell.unwrap_or_else(|| *words.entry(text).or_insert(Cell::of_word(text))));
    }
    cells
}

/// The rows that show a column's range, its different values, and each way in which its failures come.
fn examples(cells: &[Cell], lots: &[Lot], ending: impl Fn(usize) -> u64, most_words: usize) -> Vec<usize> {
    let [mut gaps, mut counts, mut fractions, mut units] =
        [MOST_NUMBERS; 4].map(|most| Examples::new(most, lots));
    let [mut words, mut failures] = [most_words; 2].map(|most| Examples::new(most, lots));
    for (row, &cell) in cells.iter().enumerate() {
        match cell {
            Cell::Missing => gaps.offer(0, row),
            Cell::Number(number) if number.fract() == 0.0 => counts.offer(cell.hash(), row),
            Cell::Number(_) => fractions.offer(cell.hash(), row),
            Cell::Word { hash, letters, is_telling } => {
                words.offer(hash, row);
                units.offer(letters.into(), row);
                // A `crash` of a run that has failed anyway must not hide that of one which seems to succeed.
                if is_telling {
                    failures.offer(ending(row), row);
                }
            }
        }
    }
    let lowest = |sign: f64| {
        let numbers = cells.iter().enumerate().filter_map(|(row, cell)| match cell {
            Cell::Number(number) if number.is_finite() => Some((sign * number, row)),
            _ => None,
        });
        numbers.min_by(|a, b| a.0.total_cmp(&b.0).then(lots[a.1].cmp(&lots[b.1]))).map(|(_, row)| row)
    };
    let kinds = [gaps, counts, fractions, units, words, failures];
    kinds
        .into_iter()
        .flat_map(|kind| kind.rows.into_iter().map(|example| example.row))
        .chain(lowest(1.0))
        .chain(lowest(-1.0))
        .collect()
}

/// For each of the lowest keys, its row with the lowest lot.
struct Examples<'a> {
    most: usize,
    lots: &'a [Lot],
    /// In the order of their keys.
    rows: Vec<Example>,
}

struct Example {
    key: u64,
    row: usize,
}

impl<'a> Examples<'a> {
    fn new(most: usize, lots: &'a [Lot]) -> Self {
        Self { most, lots, rows: Vec::new() }
    }

    #[inline]
    fn offer(&mut self, key: u64, row: usize) {
        if self.rows.len() == self.most && self.rows.last().is_some_and(|last| key > last.key) {
            return;
        }
        match self.rows.binary_search_by_key(&key, |example| example.key) {
            Ok(known) if self.lots[row] < self.lots[self.rows[known].row] => self.rows[known].row = row,
            Ok(_) => {}
            Err(place) => {
                self.rows.insert(place, Example { key, row });
                self.rows.truncate(self.most);
            }
        }
    }
}

#[cfg(test)]
mod tests {
    use whichalgo_tables::{ReadOptions, Source};

    use super::*;
    use crate::Inputs;

    /// The sample's rows as sorted lines, and how many rows are then read.
    fn sample_of(lines: &[String], is_reopened: bool) -> (Vec<String>, usize) {
        let file = tempfile::NamedTempFile::new().unwrap();
        std::fs::write(&file, format!("problem,algorithm,time,note\n{}\n", lines.join("\n"))).unwrap();
        let source = Source::from(file.path());
        let mut rows = Rows::open_stacked(&source, &ReadOptions::new()).unwrap();
        let inputs = Inputs::new();
        let background = Background::new(&inputs, &if is_reopened { source } else { Source::stdin() });
        let sample = Sampler { problem: vec![0], size: 400 }.scan(&mut rows, &background).unwrap().unwrap();
        let cells = [0, 1, 2, 3].map(|column| rows.texts(&sample, column).unwrap());
        let mut lines: Vec<String> =
            (0..sample.len()).map(|row| cells.each_ref().map(|cells| cells.value(row)).join(",")).collect();
        lines.sort();
        (lines, rows.whole().unwrap().unwrap().len())
    }

    #[test]
    fn a_sample_is_small_has_the_rare_rows_and_ignores_their_order() {
        let ordinary = |row: usize| match row % 10 {
            0 => format!("p{},a{},,crash", row / 4, row % 4),
            _ => format!("p{},a{},{}.5,try {row}", row / 4, row % 4, row % 977),
        };
        let rare = ["q,a0,3.5,crash", "q,a1,-1,", "q,late,2.5,", "r,a0,3 ms,", "Average,a0,7.5,"];
        let mut lines: Vec<String> = (0..20_000).map(ordinary).chain(rare.map(String::from)).collect();
        let (sample, rows) = sample_of(&lines, true);
        assert_eq!(rows, 20_005);
        assert!(sample.len() < 700, "{}", sample.len());
        rare.iter().for_each(|&line| assert!(sample.contains(&line.into()), "{line}"));
        let problems = sample.chunk_by(|a, b| a.split(',').next() == b.split(',').next());
        assert!(problems.filter(|runs| runs.len() == 4).count() >= 99);
        lines.sort_by_key(|line| line.chars().rev().collect::<String>());
        assert_eq!(sample_of(&lines, false), (sample, rows));
    }
}
