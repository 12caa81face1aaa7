//! Tables drawn with `|`, as in Markdown and in the output of many terminal programs.

use whichalgo_core::error::{Error, Result};

use super::fields::Record;
use super::limits;
use super::lines::{Lines, Text};
use super::text_table::Records;
use super::typeset::MARKDOWN_MARKS;

/// The rule below the header is looked for among this many lines.
const TOP_LINES: u64 = 200;

pub(super) struct Markdown {
    lines: Lines,
    header_line: u64,
    /// The last line of text above the header.
    caption: String,
    has_ended: bool,
}

impl Markdown {
    /// The line of the header, if the text has a table: a row with a rule below it.
    pub fn header_line(text: &Text) -> Option<u64> {
        let mut lines = text.sample();
        let mut follows_row = false;
        while lines.number() < TOP_LINES && lines.advance().unwrap_or(false) {
            if follows_row && is_rule(lines.line()) {
                return Some(lines.number() - 1);
            }
            follows_row = lines.line().contains('|');
        }
        None
    }

    pub fn open(text: Text, header_line: u64) -> Self {
        Self { lines: text.lines(), header_line, caption: String::new(), has_ended: false }
    }
}

impl Records for Markdown {
    fn read(&mut self, record: &mut Record) -> Result<bool> {
        while self.lines.advance()? {
            let line = self.lines.line().trim();
            let is_rule = is_rule(line);
            if self.has_ended && is_rule {
                let message = "a second table stands here; put each table in a file of its own";
                return Err(self.lines.locate(Error::input(message)));
            }
            if self.lines.number() < self.header_line && !is_rule && !line.is_empty() {
                self.caption = line.into();
            }
            if self.has_ended || is_rule || self.lines.number() < self.header_line {
                continue;
            }
            if !line.contains('|') {
                self.has_ended = true;
                continue;
            }
            record.start(self.lines.number());
            split_cells(line, record).map_err(|error| self.lines.locate(error))?;
            return Ok(true);
        }
        Ok(false)
    }

    fn caption(&self) -> &str {
        &self.caption
    }
}

/// As in `|---|:-:|` and `+=====+`.
fn is_rule(line: &str) -> bool {
    let is_drawn = line.chars().all(|symbol| matches!(symbol, '|' | '+' | '-' | '=' | ':' | ' '));
    is_drawn
        && line.contains(['|', '+'])
        && ["--", "==", ":-", "-:"].iter().any(|dashes| line.contains(dashes))
}

fn split_cells(line: &str, record: &mut Record) -> Result<()> {
    // No line holds a NUL, so it can stand for an escaped bar.
    let line = line.replace("\\|", "\0");
    let inner = line.strip_prefix('|').unwrap_or(&line);
    let inner = inner.strip_suffix('|').unwrap_or(inner);
    for cell in inner.split('|') {
        limits::check_cell(cell.len())?;
        record.push(&without_markup(&cell.replace('\0', "|")));
        limits::check_columns(record.len())?;
    }
    Ok(())
}

/// The text without emphasis, code marks and the address of a link.
fn without_markup(cell: &str) -> String {
    let marks = ["**", "`", "<b>", "</b>", "<u>", "</u>"];
    let text = marks.iter().fold(cell.to_owned(), |text, mark| text.replace(mark, ""));
    let text = text.trim();
    let between = |mark: &&str| text.strip_prefix(mark)?.strip_suffix(mark);
    let text = ["__", "_", "*"].iter().find_map(between).unwrap_or(text);
    let link = text.strip_prefix('[').filter(|_| text.ends_with(')')).and_then(|link| link.split_once("]("));
    without_escapes(link.map_or(text, |(label, _)| label))
}

fn without_escapes(text: &str) -> String {
    let mut plain = String::with_capacity(text.len());
    let mut letters = text.chars().peekable();
    while let Some(letter) = letters.next() {
        let escaped = letters.next_if(|&next| letter == '\\' && MARKDOWN_MARKS.contains(next));
        plain.push(escaped.unwrap_or(letter));
    }
    plain
}
