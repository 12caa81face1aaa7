//! JSON as programs write it: one value or several in a row, perhaps with comments or a bare `NaN`.

use serde::de::DeserializeOwned;
use serde_json::{Deserializer, Value};
use whichalgo_core::error::{Error, Result};

use super::lines::Text;
use super::place::Place;

/// What Python and C write for numbers that JSON lacks, and the text that each becomes.
const BARE_WORDS: [(&str, &str); 8] = [
    ("NaN", "NaN"),
    ("-NaN", "NaN"),
    ("nan", "NaN"),
    ("-nan", "NaN"),
    ("Infinity", "Infinity"),
    ("-Infinity", "-Infinity"),
    ("inf", "Infinity"),
    ("-inf", "-Infinity"),
];

/// A file of JSON or JSON Lines, held in memory.
pub struct Json {
    pub(super) name: String,
    pub(super) text: String,
}

impl Json {
    /// Whether a text starts as an object or a list of objects does. A header such as `[ms],size` does not.
    pub(super) fn starts(text: &Text) -> bool {
        let lines = text.beginning().split(|&byte| byte == b'\n').skip_while(|line| is_aside(line));
        let mut symbols = lines.flatten().filter(|byte| !byte.is_ascii_whitespace());
        matches!(
            (symbols.next(), symbols.next()),
            (Some(b'{'), Some(b'"' | b'}')) | (Some(b'['), Some(b'{' | b'[' | b']'))
        )
    }

    pub(super) fn read(text: Text) -> Result<Self> {
        let name = text.name().to_owned();
        let whole = text.whole()?;
        // An empty line in its place keeps the numbers of the others.
        let lines =
            whole.split_inclusive('\n').map(|line| if is_aside(line.as_bytes()) { "\n" } else { line });
        let mut strict = String::with_capacity(whole.len());
        lines.for_each(|line| push_with_bare_words_quoted(&mut strict, line));
        Ok(Self { name, text: strict })
    }

    /// The first object, be it the whole, a line or an item of a list. Its keys tell who wrote it.
    pub fn first_object(&self) -> Result<Value> {
        let start = self.text.find('{').unwrap_or(self.text.len());
        match Deserializer::from_str(&self.text[start..]).into_iter().next() {
            Some(Ok(value)) => Ok(value),
            // Reading from the start gives the error its right line.
            Some(Err(_)) => self.values::<serde::de::IgnoredAny>().map(|_| Value::Null),
            None => Ok(Value::Null),
        }
    }

    pub fn is_list(&self) -> bool {
        self.text.trim_start().starts_with('[')
    }

    /// Each value at the top.
    pub fn values<T: DeserializeOwned>(&self) -> Result<Vec<T>> {
        let values = Deserializer::from_str(&self.text).into_iter();
        values.collect::<Result<_, _>>().map_err(|error| self.located(&error))
    }

    fn located(&self, error: &serde_json::Error) -> Error {
        let said = error.to_string();
        let reason = said.rsplit_once(" at line ").map_or(&*said, |(reason, _)| reason);
        let message = if error.is_data() {
            format!("the JSON has another shape than expected ({reason}); mend it, or export it again")
        } else {
            format!("the JSON is damaged or cut short ({reason}); mend it, or export it again")
        };
        Place { file: &self.name, unit: "line", number: error.line() as u64 }.locate(Error::input(message))
    }
}

/// An empty line, a comment, or the fence of a code block. No line of JSON starts so.
fn is_aside(line: &[u8]) -> bool {
    matches!(line.trim_ascii(), [] | [b'#', ..] | [b'/', b'/', ..] | [b'`', b'`', b'`', ..])
}

fn push_with_bare_words_quoted(strict: &mut String, text: &str) {
    let mut rest = text;
    while let Some(start) = rest.find(['"', 'N', 'n', 'I', 'i', '-']) {
        let (before, from_here) = rest.split_at(start);
        strict.push_str(before);
        if let Some((word, quoted)) = BARE_WORDS.iter().find(|(word, _)| from_here.starts_with(word)) {
            strict.extend(["\"", quoted, "\""]);
            rest = &from_here[word.len()..];
            continue;
        }
        let length = if from_here.starts_with('"') { string_length(from_here) } else { 1 };
        strict.push_str(&from_here[..length]);
        rest = &from_here[length..];
    }
    strict.push_str(rest);
}

/// The length of the string that the text starts with, quotes included.
fn string_length(text: &str) -> usize {
    let mut is_escaped = false;
    for (position, byte) in text.bytes().enumerate().skip(1) {
        if byte == b'"' && !is_escaped {
            return position + 1;
        }
        is_escaped = byte == b'\\' && !is_escaped;
    }
    text.len()
}
