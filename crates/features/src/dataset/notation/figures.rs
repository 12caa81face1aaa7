//! Parts a column's texts into figures, which have digits, and the words and slips that may be among them.

use super::{Context, Conversion, Notation, Purpose};

/// Any text is a slip if it fills at most one cell in this many, beside this many different figures.
const SLIP_RARITY: usize = 10;
/// Beside this many different figures, words may fill half of the cells.
const FEWEST_BESIDE_MANY_WORDS: usize = 20;

/// One of the different texts of a column, as a notation reads it.
pub(super) struct Figure<'a, T> {
    pub text: &'a str,
    pub rows: usize,
    pub value: T,
    position: usize,
}

pub(super) struct Figures<'a> {
    texts: &'a [&'a str],
    counts: &'a [usize],
    pub context: &'a Context<'a>,
    /// The positions of the texts that have a digit.
    with_digits: Vec<usize>,
    word_rows: usize,
    /// The rows of figures and of words, but not of missing values.
    known_rows: usize,
}

impl<'a> Figures<'a> {
    /// None if the column is mostly words.
    pub fn new(texts: &'a [&'a str], counts: &'a [usize], context: &'a Context<'a>) -> Option<Self> {
        let mut figures =
            Self { texts, counts, context, with_digits: Vec::new(), word_rows: 0, known_rows: 0 };
        for (position, (text, &rows)) in texts.iter().zip(counts).enumerate() {
            if figures.is_missing(text) {
                continue;
            }
            figures.known_rows += rows;
            if text.bytes().any(|byte| byte.is_ascii_digit()) {
                figures.with_digits.push(position);
            } else {
                figures.word_rows += rows;
            }
        }
        (!figures.with_digits.is_empty() && 2 * figures.word_rows <= figures.known_rows).then_some(figures)
    }

    fn is_missing(&self, text: &str) -> bool {
        self.context.purpose == Purpose::Attribute && self.context.missing.among_numbers(text.trim())
    }

    /// The figures that `parse` reads, unless it leaves more cells than can pass for missing values.
    pub fn parse<T>(&self, parse: impl Fn(&str) -> Option<T>) -> Option<Vec<Figure<'a, T>>> {
        let mut parsed = Vec::new();
        let mut slip_rows = 0;
        for &position in &self.with_digits {
            let text = self.texts[position];
            let rows = self.counts[position];
            match parse(text) {
                Some(value) => parsed.push(Figure { text, rows, value, position }),
                None => slip_rows += rows,
            }
            if !self.are_rare(slip_rows) {
                return None;
            }
        }
        self.can_be_missing(slip_rows, parsed.len()).then_some(parsed)
    }

    fn are_rare(&self, rows: usize) -> bool {
        SLIP_RARITY * rows <= self.known_rows
    }

    fn can_be_missing(&self, slip_rows: usize, distinct_figures: usize) -> bool {
        let unread_rows = slip_rows + self.word_rows;
        let fewest = if self.are_rare(unread_rows) { SLIP_RARITY } else { FEWEST_BESIDE_MANY_WORDS };
        unread_rows == 0 || (self.context.purpose == Purpose::Attribute && distinct_figures >= fewest)
    }

    /// The conversion that gives each parsed figure its `number`, and makes a gap of every other text.
    pub fn conversion<T>(
        &self,
        parsed: &[Figure<'_, T>],
        number: impl Fn(&T) -> Option<f64>,
        notation: Notation,
        remark: String,
    ) -> Option<Conversion> {
        let mut numbers = vec![f64::NAN; self.texts.len()];
        for figure in parsed {
            numbers[figure.position] = number(&figure.value)?;
        }
        let unread = self.texts.iter().zip(&numbers).filter(|(_, number)| number.is_nan());
        let mut strays: Vec<String> =
            unread.filter(|(text, _)| !self.is_missing(text)).map(|(&text, _)| text.into()).collect();
        strays.sort_unstable();
        Some(Conversion { notation, numbers, strays, remark })
    }
}
