//! Collects one column of a file, and settles whether it is numeric or nominal.

use foldhash::HashMap;
use whichalgo_core::error::{Result, counted};
use whichalgo_core::message::{Field, Notice, message, notice, setting};
use whichalgo_tables::{Block, Kind, Rows, excerpt, iso_seconds, limits, numbers};

use super::categories::{about_look_alikes, merge_missing_and_truths, merge_unicode_forms};
use super::column::{Cells, MISSING, Nominal, count_codes};
use super::notation::{Context, Purpose};
use super::values::Values;
use super::{inspect, notation};

/// Numbers keep their text, in case they are names, until a column has this many different ones.
const MOST_NUMBERS_AS_TEXT: usize = 256;
/// Words are stray among numbers if they fill at most one cell in this many, and the numbers vary as much.
const STRAY_WORD_RARITY: usize = 10;

/// One of the different texts of the column.
struct DistinctText {
    text: Box<str>,
    /// NaN for a missing value, none for a word.
    number: Option<f64>,
    first_place: u64,
}

/// A cell that holds no number, in a column that is kept as numbers.
struct WordCell {
    row: usize,
    code: u32,
}

enum Storage {
    /// Each row's index in `texts`.
    Codes(Vec<u32>),
    /// Each row's number, which is NaN for the `words`.
    Numbers { numbers: Vec<f64>, words: Vec<WordCell> },
}

pub(super) struct ColumnBuilder {
    column: usize,
    kind: Kind,
    purpose: Purpose,
    texts: Vec<DistinctText>,
    codes_by_text: HashMap<Box<str>, u32>,
    /// How many of `texts` are numbers.
    distinct_numbers: usize,
    storage: Storage,
}

impl ColumnBuilder {
    pub fn new(rows: &Rows, column: usize, purpose: Purpose) -> Self {
        let kind = rows.kinds[column];
        let storage = match kind {
            Kind::Number => Storage::Numbers { numbers: Vec::new(), words: Vec::new() },
            _ => Storage::Codes(Vec::new()),
        };
        let codes_by_text = HashMap::default();
        Self { column, kind, purpose, texts: Vec::new(), codes_by_text, distinct_numbers: 0, storage }
    }

    pub fn add_block(&mut self, rows: &Rows, block: &Block) -> Result<()> {
        let room = match &mut self.storage {
            Storage::Codes(codes) => limits::reserve(codes, block.len()),
            Storage::Numbers { numbers, .. } => limits::reserve(numbers, block.len()),
        };
        room.map_err(|error| error.in_file(&rows.name))?;
        if let (Kind::Number, Storage::Numbers { numbers, .. }) = (self.kind, &mut self.storage) {
            numbers.extend(rows.numbers_or(block, self.column, iso_seconds)?);
            return Ok(());
        }
        if self.kind == Kind::Undeclared {
            rows.check_mark(block, self.column)?;
        }
        for (cell, &place) in rows.texts(block, self.column)?.iter().zip(&block.places) {
            self.add_cell(rows, cell, place)?;
        }
        Ok(())
    }

    #[inline]
    pub fn add_cell(&mut self, rows: &Rows, cell: Option<&str>, place: u64) -> Result<()> {
        if let Storage::Numbers { numbers, .. } = &mut self.storage
            && let Some(number) = cell.map_or(Some(f64::NAN), |cell| parse(rows, self.column, cell))
        {
            numbers.push(number);
            return Ok(());
        }
        if self.kind == Kind::Number {
            return Err(rows.not_a_number(place, self.column, cell.unwrap_or_default()));
        }
        let code = cell.map_or(MISSING, |cell| self.code(rows, cell, place));
        match &mut self.storage {
            Storage::Codes(codes) => codes.push(code),
            Storage::Numbers { numbers, words } => {
                words.push(WordCell { row: numbers.len(), code });
                numbers.push(f64::NAN);
            }
        }
        if self.distinct_numbers > MOST_NUMBERS_AS_TEXT {
            self.store_as_numbers();
        }
        Ok(())
    }

    fn code(&mut self, rows: &Rows, cell: &str, place: u64) -> u32 {
        if let Some(&code) = self.codes_by_text.get(cell) {
            return code;
        }
        let code = self.texts.len() as u32;
        let number = if self.kind == Kind::Undeclared { parse(rows, self.column, cell) } else { None };
        self.distinct_numbers += usize::from(number.is_some());
        self.codes_by_text.insert(cell.into(), code);
        self.texts.push(DistinctText { text: cell.into(), number, first_place: place });
        code
    }

    fn store_as_numbers(&mut self) {
        let Storage::Codes(codes) = &self.storage else { return };
        let mut numbers = Vec::with_capacity(codes.len());
        let mut words = Vec::new();
        for (row, &code) in codes.iter().enumerate() {
            let number = self.texts.get(code as usize).map_or(Some(f64::NAN), |text| text.number);
            if number.is_none() {
                words.push(WordCell { row, code });
            }
            numbers.push(number.unwrap_or(f64::NAN));
        }
        self.storage = Storage::Numbers { numbers, words };
    }

    /// The cells, stored densely, and what there is to say about how they were read.
    pub fn finish(mut self, rows: &Rows, notices: &mut Vec<Notice>) -> Result<Cells> {
        if self.kind == Kind::Undeclared {
            notices.extend(self.read_notation(rows));
        }
        let tally = self.tally();
        if self.kind == Kind::Number || (self.kind == Kind::Undeclared && self.is_numeric(&tally)) {
            notices.extend(self.about_stray_words(rows, tally.words)?);
            return Ok(Cells::from_numbers(self.into_numbers()));
        }
        let name = &rows.header[self.column];
        if let Some(word) = self.words().next().filter(|_| tally.numbers > 3 * tally.words) {
            let notice = notice!(
                Reading,
                message![
                    "the column {name:?} is read as nominal, since among its numbers it has ",
                    excerpt(&word.text),
                    " in ",
                    rows.unit,
                    " ",
                    word.first_place,
                    "; ",
                    setting("missing"),
                    " names a word that means missing"
                ]
            );
            notices.push(about_cell(notice, name, word));
        }
        let undeclared = self.kind == Kind::Undeclared;
        let nominal = self.into_nominal(rows, notices);
        if undeclared {
            notices.extend(about_look_alikes(name, &nominal.names));
        }
        Ok(Cells::Nominal(nominal))
    }

    /// Gives the words their numbers if they are dates or durations, have a unit, or are limits or missing values
    /// among many numbers.
    fn read_notation(&mut self, rows: &Rows) -> Option<Notice> {
        let name = &rows.header[self.column];
        let mark = rows.decimal_mark(self.column);
        let first_limit = self.words().find(|word| notation::limit(&word.text, mark).is_some());
        if let Some(first) = first_limit.filter(|_| self.distinct_numbers >= STRAY_WORD_RARITY) {
            let notice = notice!(Reading, "the column {name:?} {}", notation::about_limits(&first.text));
            let notice = about_cell(notice, name, first);
            let limits = self.texts.iter().map(|text| notation::limit(&text.text, mark)).collect();
            self.resolve_words(limits);
            return Some(notice);
        }
        let tally = self.tally();
        if tally.words == 0 || self.are_stray(&tally) {
            return None;
        }
        let counts = match &self.storage {
            Storage::Codes(codes) => count_codes(codes, self.texts.len()),
            Storage::Numbers { words, .. } => {
                let codes: Vec<u32> = words.iter().map(|word| word.code).collect();
                let mut counts = count_codes(&codes, self.texts.len());
                // One number stands for the rows of all, whose texts were not kept.
                counts[self.texts.iter().position(|text| text.number.is_some_and(f64::is_finite))?] =
                    tally.numbers;
                counts
            }
        };
        let is_known = |code: &usize| !self.texts[*code].number.is_some_and(f64::is_nan);
        let known: Vec<usize> = (0..self.texts.len()).filter(is_known).collect();
        let texts: Vec<&str> = known.iter().map(|&code| &*self.texts[code].text).collect();
        let counts: Vec<usize> = known.iter().map(|&code| counts[code]).collect();
        let context = Context { purpose: self.purpose, missing: &rows.missing, mark, is_mark_settled: true };
        let conversion = notation::convert(&texts, &counts, &context)?;
        let mut resolved = vec![None; self.texts.len()];
        for (&code, &number) in known.iter().zip(&conversion.numbers) {
            resolved[code] = Some(number);
        }
        self.resolve_words(resolved);
        Some(conversion.notice(name))
    }

    /// `resolved` has, for each of `texts`, the number that it turns out to be, if any.
    fn resolve_words(&mut self, resolved: Vec<Option<f64>>) {
        if let Storage::Numbers { numbers, words } = &mut self.storage {
            for word in words.iter() {
                numbers[word.row] = resolved[word.code as usize].unwrap_or(f64::NAN);
            }
            words.retain(|word| resolved[word.code as usize].is_none());
        }
        for (text, number) in self.texts.iter_mut().zip(resolved) {
            text.number = text.number.or(number);
        }
    }

    fn words(&self) -> impl Iterator<Item = &DistinctText> {
        self.texts.iter().filter(|text| text.number.is_none())
    }

    fn tally(&self) -> Tally {
        let codes = match &self.storage {
            Storage::Codes(codes) => codes,
            Storage::Numbers { numbers, words } => {
                let known = numbers.iter().filter(|number| !number.is_nan());
                return Tally { numbers: known.count(), words: words.len() };
            }
        };
        let mut tally = Tally { numbers: 0, words: 0 };
        for (text, count) in self.texts.iter().zip(count_codes(codes, self.texts.len())) {
            match text.number {
                None => tally.words += count,
                Some(number) if number.is_nan() => {}
                Some(_) => tally.numbers += count,
            }
        }
        tally
    }

    fn is_numeric(&self, tally: &Tally) -> bool {
        let has_few_numbers = matches!(self.storage, Storage::Codes(_));
        let has_codes = has_few_numbers && self.texts.iter().any(|text| inspect::is_zero_padded(&text.text));
        !has_codes && (tally.words == 0 || self.are_stray(tally))
    }

    fn are_stray(&self, tally: &Tally) -> bool {
        let are_rare = tally.words * STRAY_WORD_RARITY <= tally.numbers + tally.words;
        are_rare && self.distinct_numbers >= STRAY_WORD_RARITY
    }

    /// Fails on a number with the other decimal mark, which must not pass for missing.
    fn about_stray_words(&self, rows: &Rows, cells: usize) -> Result<Option<Notice>> {
        if let Some(word) = self.words().find(|word| numbers::is_number(&word.text)) {
            return Err(rows.not_a_number(word.first_place, self.column, &word.text));
        }
        let Some(first) = self.words().next() else { return Ok(None) };
        let name = &rows.header[self.column];
        let notice = notice!(
            Reading,
            message![
                "the column {name:?} is numeric, and ",
                counted(cells, "cell"),
                " with text in it, as ",
                excerpt(&first.text),
                " in ",
                rows.unit,
                " ",
                first.first_place,
                ", read as missing; ",
                setting("nominal").to(name),
                " reads all its values as names"
            ]
        );
        Ok(Some(about_cell(notice, name, first).about(Field::Count, cells)))
    }

    fn into_numbers(mut self) -> Vec<f64> {
        self.store_as_numbers();
        let Storage::Numbers { mut numbers, .. } = self.storage else {
            unreachable!("just stored as numbers")
        };
        numbers.shrink_to_fit();
        numbers
    }

    fn into_nominal(mut self, rows: &Rows, notices: &mut Vec<Notice>) -> Nominal {
        let mut codes = Values::Dense(self.take_codes(rows));
        let names: Vec<&str> = self.texts.iter().map(|text| &*text.text).collect();
        if !rows.declares_missing() {
            let merged = merge_missing_and_truths(rows, &rows.header[self.column], &names, notices);
            codes.map_in_place(|code| merged.get(code as usize).copied().unwrap_or(MISSING));
        }
        merge_unicode_forms(Nominal::new(codes, &names))
    }

    /// Numbers whose text was not kept are named as they print.
    fn take_codes(&mut self, rows: &Rows) -> Vec<u32> {
        match std::mem::replace(&mut self.storage, Storage::Codes(Vec::new())) {
            Storage::Codes(codes) => codes,
            Storage::Numbers { numbers, words } => {
                let code = |number: f64| {
                    if number.is_nan() { MISSING } else { self.code(rows, &number.to_string(), 0) }
                };
                let mut codes: Vec<u32> = numbers.into_iter().map(code).collect();
                for word in words {
                    codes[word.row] = word.code;
                }
                codes
            }
        }
    }
}

/// How many cells hold numbers, and how many words.
struct Tally {
    numbers: usize,
    words: usize,
}

#[inline]
fn parse(rows: &Rows, column: usize, cell: &str) -> Option<f64> {
    rows.number(cell, column).or_else(|| iso_seconds(cell))
}

fn about_cell(notice: Notice, column: &str, text: &DistinctText) -> Notice {
    notice.about(Field::Column, column).about(Field::Line, text.first_place).about(Field::Value, &text.text)
}
