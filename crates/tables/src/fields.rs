//! Splits lines of separated text into cells.
//!
//! The `csv` crate writes our files but cannot read people's: it accepts a quote that never closes,
//! takes a quote after a space as text, and has no bound on a cell.

use std::io::BufRead;

use whichalgo_core::error::{Error, Result};

use super::formula::unguarded;
use super::limits;
use super::lines::Lines;

/// The cells of one row, in a buffer that is used again for the next.
#[derive(Clone, Debug, Default)]
pub(super) struct Record {
    /// The line or row on which it starts.
    pub place: u64,
    text: String,
    ends: Vec<usize>,
}

impl Record {
    pub fn start(&mut self, place: u64) {
        self.place = place;
        self.text.clear();
        self.ends.clear();
    }

    #[inline]
    pub fn push(&mut self, cell: &str) {
        self.text.push_str(cell);
        self.ends.push(self.text.len());
    }

    pub fn len(&self) -> usize {
        self.ends.len()
    }

    pub fn bytes(&self) -> usize {
        self.text.len()
    }

    pub fn is_blank(&self) -> bool {
        self.text.is_empty()
    }

    /// Empty beyond the last cell.
    #[inline]
    pub fn get(&self, column: usize) -> &str {
        let Some(&end) = self.ends.get(column) else { return "" };
        &self.text[column.checked_sub(1).map_or(0, |before| self.ends[before])..end]
    }

    pub fn cells(&self) -> impl Iterator<Item = &str> {
        (0..self.len()).map(|column| self.get(column))
    }

    pub fn filled(&self) -> usize {
        self.cells().filter(|cell| !cell.is_empty()).count()
    }
}

#[derive(Clone, Copy, Debug)]
pub(super) struct Dialect {
    pub separator: u8,
    /// With `'`, as Weka writes it, a backslash escapes. With `"`, a quote is doubled.
    pub quote: u8,
}

impl Dialect {
    /// Reads the next record, if there is one.
    pub fn read(self, lines: &mut Lines<impl BufRead>, record: &mut Record) -> Result<bool> {
        if !lines.advance()? {
            return Ok(false);
        }
        record.start(lines.number());
        let mut at = 0;
        while at <= lines.line().len() {
            at = self.read_cell(lines, at, record)? + 1;
            limits::check_columns(record.len()).map_err(|error| lines.locate(error))?;
        }
        Ok(true)
    }

    /// Returns where the cell ends on the line that is then current.
    #[inline]
    fn read_cell(self, lines: &mut Lines<impl BufRead>, start: usize, record: &mut Record) -> Result<usize> {
        let line = lines.line();
        let start = start + line.as_bytes()[start..].iter().take_while(|&&byte| byte == b' ').count();
        if line.as_bytes().get(start) == Some(&self.quote) {
            return self.read_quoted(lines, start + 1, record);
        }
        let end = self.cell_end(line, start);
        limits::check_cell(end - start).map_err(|error| lines.locate(error))?;
        let cell = trim(&line[start..end]);
        record.push(unguarded(cell).unwrap_or(cell));
        Ok(end)
    }

    #[inline]
    fn cell_end(self, line: &str, start: usize) -> usize {
        let rest = &line.as_bytes()[start..];
        start + rest.iter().position(|&byte| byte == self.separator).unwrap_or(rest.len())
    }

    fn read_quoted(
        self,
        lines: &mut Lines<impl BufRead>,
        mut at: usize,
        record: &mut Record,
    ) -> Result<usize> {
        let opened = lines.number();
        let unclosed = |lines: &Lines<_>, problem: &str| {
            let remedy = "close it, and double any quote inside a cell";
            lines.locate_at(opened, Error::input(format!("a quote opens here and {problem}; {remedy}")))
        };
        let mut cell = String::new();
        let closed = loop {
            let length = unquote(&lines.line()[at..], self.quote, self.quote == b'\'', &mut cell);
            if cell.len() > limits::CELL_BYTES {
                return Err(unclosed(lines, "is not closed within the limit of 1 MiB for a cell"));
            }
            if let Some(length) = length {
                break at + length;
            }
            cell.push_str(lines.ending());
            at = 0;
            if !lines.advance()? {
                return Err(unclosed(lines, "is never closed"));
            }
        };
        let end = self.cell_end(lines.line(), closed);
        let after = lines.line()[closed..end].trim_end();
        if !after.is_empty() && lines.number() > opened {
            return Err(unclosed(
                lines,
                &format!("is not closed before the next one, on line {}", lines.number()),
            ));
        }
        cell.push_str(after);
        limits::check_cell(cell.len()).map_err(|error| lines.locate(error))?;
        record.push(unguarded(&cell).unwrap_or(cell.trim()));
        Ok(end)
    }
}

#[inline]
fn trim(cell: &str) -> &str {
    match cell.as_bytes() {
        [first, .., last] if first.is_ascii_graphic() && last.is_ascii_graphic() => cell,
        _ => cell.trim(),
    }
}

/// Appends the text up to the closing quote. Returns the length read with that quote, if it came.
pub(super) fn unquote(text: &str, quote: u8, backslashes: bool, cell: &mut String) -> Option<usize> {
    let escape = if backslashes { b'\\' } else { quote };
    let mut at = 0;
    while let Some(length) = memchr::memchr2(quote, escape, &text.as_bytes()[at..]) {
        cell.push_str(&text[at..at + length]);
        let found = text.as_bytes()[at + length];
        let next = text.as_bytes().get(at + length + 1).copied();
        at += length + 1;
        let meant = match next {
            _ if found == quote && next != Some(quote) => return Some(at),
            Some(b'n') => '\n',
            Some(b'r') => '\r',
            Some(b't') => '\t',
            Some(byte @ (b'\\' | b'\'' | b'"' | b'%')) => char::from(byte),
            _ => {
                cell.push('\\');
                continue;
            }
        };
        cell.push(meant);
        at += 1;
    }
    cell.push_str(&text[at..]);
    None
}
