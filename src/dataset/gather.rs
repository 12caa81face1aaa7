//! Collects one column of a file, and settles whether it is numeric or nominal.

use foldhash::HashMap;

use super::column::{Cells, MISSING, Nominal, count_codes};
use crate::error::{Result, counted};
use crate::files::{Block, Kind, Rows, excerpt, iso_seconds, limits, name_key, numbers};
use crate::message::{Notice, notice};

/// Numbers keep their spelling, in case they are names, until a column has this many different ones.
const MOST_SPELLED: usize = 256;
/// Words are slips among numbers if they fill at most one cell in this many, and the numbers vary as much.
const SLIP_RARITY: usize = 10;

/// A different text of the column.
struct Spelling {
    text: Box<str>,
    /// NaN for a missing value, none for a word.
    number: Option<f64>,
    first_place: u64,
}

pub(super) struct Gatherer {
    column: usize,
    kind: Kind,
    spellings: Vec<Spelling>,
    codes_by_text: HashMap<Box<str>, u32>,
    spelled_numbers: usize,
    /// Each row's spelling. Once the numbers are many, `numbers` and `words` take over.
    codes: Vec<u32>,
    many: bool,
    numbers: Vec<f64>,
    /// The rows that hold no number, with their spellings.
    words: Vec<(usize, u32)>,
}

impl Gatherer {
    pub fn new(rows: &Rows, column: usize) -> Self {
        let kind = rows.kinds[column];
        let (spellings, codes_by_text, codes, numbers, words) = Default::default();
        Self {
            column,
            kind,
            spellings,
            codes_by_text,
            spelled_numbers: 0,
            codes,
            many: kind == Kind::Number,
            numbers,
            words,
        }
    }

    pub fn add(&mut self, rows: &Rows, block: &Block) -> Result<()> {
        let room = if self.many {
            limits::reserve(&mut self.numbers, block.len())
        } else {
            limits::reserve(&mut self.codes, block.len())
        };
        room.map_err(|error| error.in_file(&rows.name))?;
        if self.kind == Kind::Number {
            self.numbers.extend(rows.numbers_or(block, self.column, iso_seconds)?);
            return Ok(());
        }
        if self.kind == Kind::Undeclared {
            rows.check_mark(block, self.column)?;
        }
        for (cell, &place) in rows.texts(block, self.column)?.iter().zip(&block.places) {
            if !self.many {
                let code = cell.map_or(MISSING, |cell| self.code(cell, place, rows));
                self.codes.push(code);
                if self.spelled_numbers > MOST_SPELLED {
                    self.drop_spellings();
                }
                continue;
            }
            let number = cell.map_or(Some(f64::NAN), |cell| self.number(cell, rows));
            if let (None, Some(cell)) = (number, cell) {
                let code = self.code(cell, place, rows);
                self.words.push((self.numbers.len(), code));
            }
            self.numbers.push(number.unwrap_or(f64::NAN));
        }
        Ok(())
    }

    #[inline]
    fn number(&self, cell: &str, rows: &Rows) -> Option<f64> {
        rows.number(cell, self.column).or_else(|| iso_seconds(cell))
    }

    fn code(&mut self, cell: &str, place: u64, rows: &Rows) -> u32 {
        if let Some(&code) = self.codes_by_text.get(cell) {
            return code;
        }
        let number = (self.kind == Kind::Undeclared).then(|| self.number(cell, rows)).flatten();
        self.spelled_numbers += usize::from(number.is_some());
        self.codes_by_text.insert(cell.into(), self.spellings.len() as u32);
        self.spellings.push(Spelling { text: cell.into(), number, first_place: place });
        self.spellings.len() as u32 - 1
    }

    fn drop_spellings(&mut self) {
        self.many = true;
        self.numbers.reserve(self.codes.len());
        for (row, code) in std::mem::take(&mut self.codes).into_iter().enumerate() {
            let number = self.spellings.get(code as usize).map_or(Some(f64::NAN), |spelling| spelling.number);
            self.words.extend(number.is_none().then_some((row, code)));
            self.numbers.push(number.unwrap_or(f64::NAN));
        }
    }

    pub fn finish(mut self, rows: &Rows, notices: &mut Vec<Notice>) -> Result<Cells> {
        let (numbers, words) = self.count_cells();
        if self.kind == Kind::Undeclared && self.is_numeric(numbers, words) {
            if !self.many {
                self.drop_spellings();
            }
            self.report_slips(rows, notices)?;
        } else if self.kind != Kind::Number {
            let name = &rows.header[self.column];
            if let Some(word) = self.word_spellings().next().filter(|_| numbers > 3 * words) {
                notices.push(notice!(
                    Reading,
                    "the column {name:?} is read as nominal, since among its numbers it has {} in {} {}; \
                     --missing names a word that means missing",
                    excerpt(&word.text),
                    rows.unit,
                    word.first_place
                ));
            }
            let undeclared = self.kind == Kind::Undeclared;
            let nominal = self.into_nominal(rows, notices);
            if let Some((first, second)) = undeclared.then(|| look_alikes(&nominal.names)).flatten() {
                notices.push(notice!(
                    Reading,
                    "the column {name:?} has both {first:?} and {second:?}, which count as two values"
                ));
            }
            return Ok(Cells::Nominal(nominal));
        }
        self.numbers.shrink_to_fit();
        Ok(Cells::Numeric(self.numbers))
    }

    /// How many cells hold numbers, and how many words.
    fn count_cells(&self) -> (usize, usize) {
        if self.many {
            return (self.numbers.iter().filter(|number| !number.is_nan()).count(), self.words.len());
        }
        let counts = count_codes(&self.codes, self.spellings.len());
        let cells = |test: fn(Option<f64>) -> bool| {
            self.spellings
                .iter()
                .zip(&counts)
                .filter(|(spelling, _)| test(spelling.number))
                .map(|(_, count)| count)
                .sum()
        };
        (cells(|number| number.is_some_and(|number| !number.is_nan())), cells(|number| number.is_none()))
    }

    fn is_numeric(&self, numbers: usize, words: usize) -> bool {
        let is_code = |text: &str| {
            text.len() > 1 && text.starts_with('0') && text.bytes().all(|byte| byte.is_ascii_digit())
        };
        (self.many || !self.spellings.iter().any(|spelling| is_code(&spelling.text)))
            && (words == 0 || (words * SLIP_RARITY <= numbers + words && self.spelled_numbers >= SLIP_RARITY))
    }

    fn word_spellings(&self) -> impl Iterator<Item = &Spelling> {
        self.spellings.iter().filter(|spelling| spelling.number.is_none())
    }

    fn report_slips(&self, rows: &Rows, notices: &mut Vec<Notice>) -> Result<()> {
        let name = &rows.header[self.column];
        if let Some(slip) = self.word_spellings().find(|slip| numbers::is_number(&slip.text)) {
            return Err(rows.not_a_number(slip.first_place, self.column, &slip.text));
        }
        if let Some(first) = self.word_spellings().next() {
            notices.push(notice!(
                Reading,
                "the column {name:?} is numeric, and {} with text in it, as {} in {} {}, read as missing; \
                 --nominal {name:?} reads all its values as names",
                counted(self.words.len(), "cell"),
                excerpt(&first.text),
                rows.unit,
                first.first_place
            ));
        }
        Ok(())
    }

    fn into_nominal(mut self, rows: &Rows, notices: &mut Vec<Notice>) -> Nominal {
        if self.many {
            let numbers = std::mem::take(&mut self.numbers);
            self.codes = numbers
                .iter()
                .map(|number| if number.is_nan() { MISSING } else { self.code(&number.to_string(), 0, rows) })
                .collect();
            self.words.iter().for_each(|&(row, code)| self.codes[row] = code);
        }
        let names: Vec<&str> = self.spellings.iter().map(|spelling| &*spelling.text).collect();
        if rows.declares_missing() {
            return Nominal::new(self.codes, &names);
        }
        // Among EU, AS and SA, NA is North America.
        let is_region = |name: &&str| name.len() == 2 && name.bytes().all(|byte| byte.is_ascii_uppercase());
        let keeps_na = rows.missing.0.is_none() && names.iter().all(is_region);
        if names.contains(&"NA") && rows.missing.0.is_none() {
            let (name, reading) = (&rows.header[self.column], if keeps_na { "a name" } else { "missing" });
            notices.push(notice!(
                Reading,
                "NA in the column {name:?} is read as {reading}; --missing lists the words that mean missing"
            ));
        }
        // `TRUE` and `true` are one value, under its earliest spelling by name.
        let spelled_as = |truth| {
            (0..names.len())
                .filter(|&code| numbers::truth(names[code]) == Some(truth))
                .min_by_key(|&code| names[code])
        };
        let truths = [spelled_as(false), spelled_as(true)];
        let recoded = names.iter().enumerate().map(|(code, name)| match numbers::truth(name) {
            _ if !keeps_na && rows.missing.among_categories(name) => MISSING,
            Some(truth) => truths[usize::from(truth)].unwrap_or(code) as u32,
            None => code as u32,
        });
        let recoded: Vec<u32> = recoded.collect();
        self.codes
            .iter_mut()
            .filter(|code| **code != MISSING)
            .for_each(|code| *code = recoded[*code as usize]);
        Nominal::new(self.codes, &names)
    }
}

/// Two of a few values that differ only as typing does: in letter case, spacing or a full stop.
fn look_alikes(names: &[String]) -> Option<(&str, &str)> {
    let mut seen = HashMap::default();
    let mut words = names
        .iter()
        .filter(|name| names.len() <= MOST_SPELLED && name.chars().filter(|c| c.is_alphabetic()).count() > 1);
    words.find_map(|name| {
        Some((seen.insert(name_key(name.trim_end_matches('.')), name.as_str())?, name.as_str()))
    })
}
