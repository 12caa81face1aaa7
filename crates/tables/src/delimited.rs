//! CSV and its relatives: finds the separator and the quote.

use std::collections::BTreeMap;

use whichalgo_core::error::{Result, bail};
use whichalgo_core::message::{message, setting};

use super::fields::{Dialect, Record};
use super::lines::{Lines, Text};
use super::text_table::Records;

/// The earlier wins a tie: commas also stand in numbers and in prose.
const SEPARATORS: [u8; 4] = [b'\t', b';', b',', b'|'];
const SAMPLE_RECORDS: usize = 100;

pub(super) struct Delimited {
    lines: Lines,
    pub dialect: Dialect,
}

impl Delimited {
    pub fn open(text: Text, separator: Option<char>) -> Result<Self> {
        let hint = excel_hint(&text);
        let separator = match separator {
            Some(given) if given.is_ascii() && !matches!(given, '"' | '\n' | '\r') => given as u8,
            Some(given) => bail!(message![
                "{given:?} cannot separate cells; give ",
                setting("separator"),
                " a character such as ';'"
            ]),
            None => hint.unwrap_or_else(|| likeliest_separator(&text)),
        };
        let dialect = Dialect { separator, quote: quote_of(&text, separator) };
        let mut lines = text.lines();
        if hint.is_some() {
            lines.advance()?;
        }
        Ok(Self { lines, dialect })
    }
}

impl Records for Delimited {
    fn read(&mut self, record: &mut Record) -> Result<bool> {
        while self.dialect.read(&mut self.lines, record)? {
            if !is_fence(record) {
                return Ok(true);
            }
        }
        Ok(false)
    }
}

/// The line that opens or closes a code block in Markdown.
fn is_fence(record: &Record) -> bool {
    let is_language = |rest: &str| rest.chars().all(char::is_alphanumeric);
    record.len() == 1 && record.get(0).strip_prefix("```").is_some_and(is_language)
}

/// A first line such as `sep=;`.
fn excel_hint(text: &Text) -> Option<u8> {
    let mut lines = text.sample();
    lines.advance().ok()?;
    match lines.line().trim_matches('"').as_bytes() {
        [b's' | b'S', b'e' | b'E', b'p' | b'P', b'=', separator] => Some(*separator),
        _ => None,
    }
}

fn likeliest_separator(text: &Text) -> u8 {
    let agreeing =
        |&separator: &u8| agreeing_records(text, Dialect { separator, quote: quote_of(text, separator) });
    let best = SEPARATORS.into_iter().rev().max_by_key(agreeing);
    best.filter(|separator| agreeing(separator) > 0).unwrap_or(b',')
}

/// How many of the first records share one number of cells, which is two or more.
fn agreeing_records(text: &Text, dialect: Dialect) -> usize {
    let mut lines = text.sample();
    let mut record = Record::default();
    let mut widths = BTreeMap::<usize, usize>::new();
    for _ in 0..SAMPLE_RECORDS {
        if !dialect.read(&mut lines, &mut record).unwrap_or(false) {
            break;
        }
        if record.len() > 1 {
            *widths.entry(record.len()).or_default() += 1;
        }
    }
    widths.into_values().max().unwrap_or(0)
}

/// The apostrophe where, as in Weka's files, cells open and close with it and none opens with `"`.
fn quote_of(text: &Text, separator: u8) -> u8 {
    let mut lines = text.sample();
    let mut paired = false;
    while lines.number() < SAMPLE_RECORDS as u64 && lines.advance().unwrap_or(false) {
        let mut open = false;
        for piece in lines.line().split(char::from(separator)).map(str::trim) {
            if !open && piece.starts_with('"') {
                return b'"';
            }
            let inside = if open { Some(piece) } else { piece.strip_prefix('\'') };
            open = inside.is_some_and(|inside| !inside.ends_with('\''));
            paired |= inside.is_some() && !open;
        }
        if open {
            return b'"';
        }
    }
    if paired { b'\'' } else { b'"' }
}
