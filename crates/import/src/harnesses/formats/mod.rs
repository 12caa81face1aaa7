//! A file for each harness, and the list by which a source finds its reader.

mod asv;
mod benchexec;
mod criterion;
mod dotnet;
mod go;
mod google;
mod hyperfine;
mod jmh;
mod libtest;
mod pytest;
mod sheet;

use serde::{Deserialize, Deserializer};
use serde_json::Value;
use whichalgo_core::error::{Error, Result};
use whichalgo_core::message::Notice;
use whichalgo_core::vocabulary::Unit;
use whichalgo_tables::{Json, Opened, ReadOptions, ReadSetting, Rows, Source, Text};

use self::sheet::Sheet;
use super::benchmark::Benchmark;
use super::folder::File;
use crate::Inputs;
use crate::reading::ColumnRole;

/// One way in which a harness writes its results.
pub(super) struct Format {
    pub name: &'static str,
    /// What the harness calls the time that becomes the runtime.
    pub time: &'static str,
    reader: Reader,
}

type Benchmarks = Result<Vec<Benchmark>>;

enum Reader {
    /// It is recognised by its first object.
    Json { recognises: fn(&Value) -> bool, read: fn(&Json, &mut Context<'_>) -> Benchmarks },
    /// It is recognised by any one line.
    Text { recognises: fn(&str) -> bool, read: fn(&str) -> Benchmarks },
    /// It is recognised by these columns, and then by its first rows.
    Table {
        columns: &'static [&'static str],
        recognises: fn(&Sheet<'_>) -> bool,
        read: fn(&Sheet<'_>, &mut Context<'_>) -> Benchmarks,
    },
}

const FORMATS: [&Format; 22] = [
    &asv::JSON,
    &benchexec::TABLE,
    &criterion::SAMPLES,
    &criterion::RAW_CSV,
    &criterion::CONSOLE,
    &dotnet::JSON,
    &dotnet::TABLE,
    &go::EVENTS,
    &go::TEXT,
    &google::JSON,
    &google::CSV,
    &google::CONSOLE,
    &hyperfine::JSON,
    &hyperfine::CSV,
    &hyperfine::MARKDOWN,
    &jmh::JSON,
    &jmh::CSV,
    &jmh::CONSOLE,
    &libtest::TEXT,
    &pytest::JSON,
    &pytest::CSV,
    &pytest::CONSOLE,
];

/// What a web page leaves in text that is copied from it.
const NO_BREAK_SPACE: char = '\u{a0}';

/// What a reader may need beside the contents.
struct Context<'a> {
    source: &'a Source,
    inputs: &'a Inputs,
    notices: Vec<Notice>,
}

pub(super) enum Contents {
    Benchmarks(&'static Format, Vec<Benchmark>),
    Table(Box<Rows>),
    Other,
}

pub(super) fn read(
    file: &File,
    options: &ReadOptions,
    inputs: &Inputs,
    notices: &mut Vec<Notice>,
) -> Result<Contents> {
    let mut context = Context { source: &file.source, inputs, notices: Vec::new() };
    let contents = match Opened::new(&file.source, options)? {
        Opened::Json(json) if file.is_criterion_sample => {
            Contents::Benchmarks(&criterion::SAMPLES, criterion::read_samples(&json, &mut context)?)
        }
        Opened::Json(json) => read_json(json, options, &mut context)?,
        Opened::Text(text) => read_text(text, file, options)?,
        other => Contents::Table(Box::new(other.rows(&file.source, options)?)),
    };
    let contents = match contents {
        Contents::Table(rows) => read_table(rows, &mut context)?,
        other => other,
    };
    notices.extend(context.notices.into_iter().map(|notice| notice.in_file(&file.source)));
    Ok(if file.may_be_prose && matches!(contents, Contents::Table(_)) { Contents::Other } else { contents })
}

fn read_json(json: Json, options: &ReadOptions, context: &mut Context<'_>) -> Result<Contents> {
    let first = json.first_object()?;
    for format in FORMATS {
        if let Reader::Json { recognises, read } = format.reader
            && recognises(&first)
        {
            options.apply(&[ReadSetting::Encoding])?;
            return Ok(Contents::Benchmarks(format, read(&json, context)?));
        }
    }
    Ok(Contents::Table(Box::new(Opened::Json(json).rows(context.source, options)?)))
}

fn read_text(text: Text, file: &File, options: &ReadOptions) -> Result<Contents> {
    let beginning = without_colours(&String::from_utf8_lossy(text.beginning()));
    let mut found = Vec::new();
    for format in FORMATS {
        if let Reader::Text { recognises, read } = format.reader
            && beginning.lines().any(recognises)
        {
            found.push((format, read));
        }
    }
    let Some(&(format, _)) = found.first() else {
        return match Opened::Text(text).rows(&file.source, options) {
            Err(_) if file.may_be_prose => Ok(Contents::Other),
            rows => Ok(Contents::Table(Box::new(rows?))),
        };
    };
    options.apply(&[ReadSetting::Encoding])?;
    let whole = without_colours(&text.whole()?);
    // One `cargo bench` may run both Criterion and libtest.
    let mut benchmarks = Vec::new();
    for (_, read) in found {
        benchmarks.extend(read(&whole).map_err(|error| error.in_file(&file.source))?);
    }
    Ok(Contents::Benchmarks(format, benchmarks))
}

fn read_table(mut rows: Box<Rows>, context: &mut Context<'_>) -> Result<Contents> {
    let is_plain = rows.find("problem").is_some() && rows.find("algorithm").is_some();
    for format in FORMATS {
        let Reader::Table { columns, recognises, read } = format.reader else { continue };
        let has_columns = columns.iter().all(|column| rows.find(column).is_some());
        if is_plain || !has_columns || is_overridden(&rows, columns, context.inputs) {
            continue;
        }
        let sample = rows.sample()?;
        if !recognises(&Sheet::new(&rows, &sample)?) {
            continue;
        }
        let whole = rows.whole()?.unwrap_or(sample);
        return Ok(Contents::Benchmarks(format, read(&Sheet::new(&rows, &whole)?, context)?));
    }
    Ok(Contents::Table(rows))
}

/// Whether the user gives the table's own columns other roles, which makes it a plain table.
fn is_overridden(rows: &Rows, own_columns: &[&str], inputs: &Inputs) -> bool {
    use ColumnRole::{Algorithm, Feature, Problem};
    inputs.columns.iter().any(|mapping| {
        let Some(column) = rows.find(&mapping.column) else { return false };
        let is_own = own_columns.iter().any(|own| rows.find(own) == Some(column));
        is_own || !matches!(mapping.role, Algorithm | Feature | Problem)
    })
}

/// Without the escape sequences of a terminal. Of a line that was written over, the last text stays.
fn without_colours(text: &str) -> String {
    // Where there is no line feed at all, the carriage returns end the lines.
    let line_end = if text.contains('\n') { "\r" } else { "\n" };
    let text = text.replace('\r', line_end).replace(NO_BREAK_SPACE, " ");
    let mut pieces = text.split("\x1b[");
    let mut plain = pieces.next().unwrap_or_default().to_owned();
    for piece in pieces {
        plain.push_str(
            piece.split_once(|letter: char| letter.is_ascii_alphabetic()).map_or("", |(_, rest)| rest),
        );
    }
    let last_texts =
        plain.lines().map(|line| line.trim_end_matches('\r').rsplit('\r').next().unwrap_or_default());
    last_texts.collect::<Vec<_>>().join("\n")
}

/// The lines with their numbers.
fn numbered(text: &str) -> impl Iterator<Item = (u64, &str)> {
    (1..).zip(text.lines())
}

fn has_keys(object: &Value, keys: &[&str]) -> bool {
    keys.iter().all(|key| object.get(key).is_some())
}

/// A time in a unit such as `ns`, in seconds.
fn seconds(time: f64, unit: &str) -> Option<f64> {
    let seconds = if unit == "ps" {
        Unit::Nanoseconds.to_seconds(time / 1e3)
    } else {
        Unit::of_time(unit)?.to_seconds(time)
    };
    (seconds.is_finite() && seconds >= 0.0).then_some(seconds)
}

fn not_a_time(benchmark: &str, time: f64, unit: &str) -> Error {
    Error::input(format!(
        "{benchmark:?} is given as {time} {unit}, which is no time; remove it, or measure times"
    ))
}

/// A parameter's value without the quotes of JSON.
fn plain(value: &Value) -> String {
    value.as_str().map_or_else(|| value.to_string(), Into::into)
}

/// A number, which harnesses write as text where it is not finite.
#[derive(Clone, Copy)]
struct Number(f64);

impl<'de> Deserialize<'de> for Number {
    fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        match Value::deserialize(deserializer)? {
            Value::Number(number) => Ok(Self(number.as_f64().unwrap_or(f64::NAN))),
            Value::String(text) => Ok(Self(text.parse().unwrap_or(f64::NAN))),
            other => Err(serde::de::Error::custom(format_args!("{other} stands where a number belongs"))),
        }
    }
}
