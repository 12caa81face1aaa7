//! The declarations of an ARFF file, and the tokens that they share with its rows.

use std::borrow::Cow;

use whichalgo_core::error::{Error, Result, bail};

use super::arff_date::DateFormat;
use super::block::excerpt;
use super::fields::unquote;
use super::limits;
use super::lines::{Lines, Text};

pub(super) enum Type {
    Numeric,
    /// The declared values, and the first of them, which a sparse row leaves out.
    Nominal(foldhash::HashSet<String>, Option<String>),
    String,
    Date(DateFormat),
}

pub(super) struct Attribute {
    pub name: String,
    pub values: Type,
}

pub(super) fn is_arff(text: &Text) -> bool {
    let mut lines = text.sample();
    while lines.advance().unwrap_or(false) {
        let mut tokens = Tokens::new(lines.line());
        if !tokens.at_end() {
            return matches!(tokens.keyword().as_str(), "@relation" | "@attribute");
        }
    }
    false
}

/// Reads up to and including `@data`.
pub(super) fn read_attributes(lines: &mut Lines) -> Result<Vec<Attribute>> {
    let mut attributes = Vec::new();
    while lines.advance()? {
        let mut tokens = Tokens::new(lines.line());
        if tokens.at_end() {
            continue;
        }
        match tokens.keyword().as_str() {
            "@relation" => {}
            "@data" if !attributes.is_empty() => return Ok(attributes),
            "@attribute" => {
                let place = lines.number();
                let declaration = tokens.rest.to_owned();
                attributes
                    .push(read_attribute(declaration, lines).map_err(|error| lines.locate_at(place, error))?);
                limits::check_columns(attributes.len()).map_err(|error| lines.locate(error))?;
            }
            _ => {
                let found = excerpt(lines.line());
                let message =
                    format!("@attribute expected, {found} found; declare each column, then write @data");
                return Err(lines.locate(Error::input(message)));
            }
        }
    }
    Err(Error::input("there is no @data line, so the file seems cut short; copy it again")
        .in_file(&lines.name))
}

fn read_attribute(declaration: String, lines: &mut Lines) -> Result<Attribute> {
    let mut tokens = Tokens::new(&declaration);
    let name = tokens.word(b" \t{")?.text.into_owned();
    if tokens.eat(b'{') {
        return Ok(Attribute { name, values: read_nominal(tokens.rest.to_owned(), lines)? });
    }
    let values = match tokens.keyword().as_str() {
        "numeric" | "real" | "integer" => Type::Numeric,
        "string" => Type::String,
        "date" if tokens.at_end() => Type::Date(DateFormat::Iso),
        "date" => Type::Date(DateFormat::from_java(&tokens.word(b"")?.text)?),
        "relational" => bail!("the attribute {name:?} nests a table, and the limit is one level; flatten it"),
        other => bail!(
            "the attribute {name:?} has the type {}; use numeric, string, date, or values in braces",
            excerpt(other)
        ),
    };
    Ok(Attribute { name, values })
}

/// The values after the opening brace, which may go on over further lines.
fn read_nominal(mut line: String, lines: &mut Lines) -> Result<Type> {
    let mut values = foldhash::HashSet::default();
    let mut first = None;
    loop {
        let mut tokens = Tokens::new(&line);
        let stops: &[u8] = if line.contains(',') { b",}" } else { b",} \t" };
        while !tokens.at_end() {
            if tokens.eat(b'}') {
                return Ok(Type::Nominal(values, first));
            }
            if !tokens.eat(b',') {
                let value = tokens.word(stops)?.text.into_owned();
                first.get_or_insert_with(|| value.clone());
                values.insert(value);
            }
        }
        if !lines.advance()? || lines.line().trim_start().starts_with('@') {
            bail!("the list of values is never closed; end it with }}");
        }
        line = lines.line().to_owned();
    }
}

pub(super) struct Word<'a> {
    pub text: Cow<'a, str>,
    pub quoted: bool,
}

pub(super) struct Tokens<'a> {
    /// What is left of the line.
    pub rest: &'a str,
}

impl<'a> Tokens<'a> {
    pub fn new(line: &'a str) -> Self {
        Self { rest: line }
    }

    /// Whether only spaces or a comment remain.
    pub fn at_end(&mut self) -> bool {
        self.rest = self.rest.trim_start();
        self.rest.is_empty() || self.rest.starts_with(['%', '\u{1a}'])
    }

    pub fn eat(&mut self, symbol: u8) -> bool {
        self.rest = self.rest.trim_start();
        self.rest.strip_prefix(char::from(symbol)).map(|rest| self.rest = rest).is_some()
    }

    fn keyword(&mut self) -> String {
        let rest = self.rest.trim_start();
        let end = rest.find(|c: char| !c.is_ascii_alphabetic() && c != '@').unwrap_or(rest.len());
        self.rest = &rest[end..];
        rest[..end].to_ascii_lowercase()
    }

    /// A quoted word, or a bare one up to one of `stops` or a comment.
    pub fn word(&mut self, stops: &[u8]) -> Result<Word<'a>> {
        let rest = self.rest.trim_start();
        let word = if let [quote @ (b'\'' | b'"'), ..] = rest.as_bytes() {
            let mut text = String::new();
            let Some(length) = unquote(&rest[1..], *quote, true, &mut text) else {
                bail!("a quote is never closed; close it, and write \\{} for one inside", char::from(*quote));
            };
            self.rest = &rest[1 + length..];
            Word { text: text.into(), quoted: true }
        } else {
            let bytes = rest.as_bytes();
            let is_comment = |at: usize| bytes[at] == b'%' && at > 0 && bytes[at - 1].is_ascii_whitespace();
            let end = (0..bytes.len()).find(|&at| stops.contains(&bytes[at]) || is_comment(at));
            let (text, after) = rest.split_at(end.unwrap_or(rest.len()));
            self.rest = after;
            Word { text: text.trim_end().into(), quoted: false }
        };
        limits::check_cell(word.text.len())?;
        Ok(word)
    }
}
