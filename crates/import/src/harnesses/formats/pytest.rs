//! pytest-benchmark's `--benchmark-json`, its saved runs, its table, and the CSV of `pytest-benchmark compare`.

use std::collections::BTreeMap;

use serde::Deserialize;
use serde_json::Value;
use whichalgo_core::error::Result;
use whichalgo_tables::{Json, iso_seconds};

use super::super::benchmark::{Argument, Benchmark, Origin, Rivalry, Role, Sample, Written, key_and_value};
use super::sheet::Row;
use super::{Benchmarks, Context, Format, NO_BREAK_SPACE, Reader, has_keys, numbered, plain, seconds};

const NAME: &str = "pytest-benchmark's timings";

pub(super) const JSON: Format = Format {
    name: NAME,
    time: "stats",
    reader: Reader::Json {
        recognises: |first| {
            has_keys(first, &["machine_info", "benchmarks"])
                || has_keys(&first["benchmarks"][0], &["name", "stats"])
        },
        read: read_json,
    },
};

pub(super) const CSV: Format = Format {
    name: NAME,
    time: "mean",
    reader: Reader::Table {
        columns: &["name", "min", "max", "mean", "stddev"],
        recognises: |sheet| sheet.has_any(&["rounds", "iqr", "ops"]),
        read: |sheet, _| sheet.rows().map(from_row).collect::<Result<_>>().map(with_hyphenated_words),
    },
};

pub(super) const CONSOLE: Format = Format {
    name: NAME,
    time: "Mean",
    reader: Reader::Text { recognises: |line| Heading::of(line).is_some(), read: read_console },
};

/// What stands for a parameter that JSON cannot hold, before its `repr`.
const OBJECT: &str = "UNSERIALIZABLE[";
/// Longer text is the data itself, and no name for it.
const LONGEST_VALUE: usize = 60;

#[derive(Deserialize)]
struct Report {
    #[serde(default)]
    machine_info: Value,
    #[serde(default)]
    commit_info: Value,
    datetime: Option<String>,
    benchmarks: Vec<Entry>,
}

#[derive(Deserialize)]
struct Entry {
    name: String,
    fullname: Option<String>,
    group: Option<Value>,
    params: Option<BTreeMap<String, Value>>,
    stats: Stats,
}

/// In seconds for one call. A saved run has `data` only under `--benchmark-save-data`.
#[derive(Deserialize)]
struct Stats {
    mean: f64,
    #[serde(default)]
    data: Vec<f64>,
}

fn read_json(json: &Json, _: &mut Context<'_>) -> Benchmarks {
    let mut benchmarks = Vec::new();
    for report in json.values::<Report>()? {
        let commit = report.commit_info["id"].as_str().filter(|id| !["unversioned", "unknown"].contains(id));
        let origin = Origin {
            commit: commit.map(Into::into),
            time: report.datetime.as_deref().and_then(iso_seconds),
            machine: report.machine_info["node"].as_str().map(Into::into),
        };
        benchmarks.extend(
            report
                .benchmarks
                .into_iter()
                .map(|entry| Benchmark { origin: origin.clone(), ..entry.benchmark() }),
        );
    }
    Ok(with_hyphenated_words(benchmarks))
}

impl Entry {
    fn benchmark(self) -> Benchmark {
        let benchmark =
            from_id(self.fullname.as_ref().unwrap_or(&self.name), &self.params.unwrap_or_default());
        let benchmark = in_group(benchmark, self.group.as_ref().map(plain).as_deref());
        let times = if self.stats.data.is_empty() { vec![self.stats.mean] } else { self.stats.data };
        Benchmark { samples: times.into_iter().map(Sample::timed).collect(), ..benchmark }
    }
}

fn from_row(row: Row<'_>) -> Result<Benchmark> {
    let parameters =
        row.parameters("param:").into_iter().map(|argument| (argument.name, argument.value.into()));
    let samples = vec![Sample::timed(row.number("mean")?)];
    Ok(Benchmark { line: row.line(), samples, ..from_id(row.text("name"), &parameters.collect()) })
}

/// `Name (time in us)   Min   Max   Mean   StdDev`.
struct Heading<'a> {
    unit: &'a str,
    columns: usize,
    mean: usize,
}

impl<'a> Heading<'a> {
    fn of(line: &'a str) -> Option<Self> {
        let (unit, rest) = line.trim_start().strip_prefix("Name (time in ")?.split_once(')')?;
        let columns = figures(rest);
        Some(Self { unit, columns: columns.len(), mean: columns.iter().position(|name| *name == "Mean")? })
    }

    /// A name may hold spaces, so the columns are counted from the end.
    fn benchmark(&self, row: &str) -> Option<Benchmark> {
        let words = figures(row);
        let (name, values) =
            words.split_at(words.len().checked_sub(self.columns).filter(|&length| length > 0)?);
        let time = seconds(values[self.mean].replace(',', "").parse().ok()?, self.unit)?;
        Some(Benchmark { samples: vec![Sample::timed(time)], ..from_id(&name.join(" "), &BTreeMap::new()) })
    }
}

/// The words of a line, but for the ratios and units in parentheses.
fn figures(line: &str) -> Vec<&str> {
    line.split_whitespace().filter(|word| !(word.starts_with('(') && word.ends_with(')'))).collect()
}

fn read_console(text: &str) -> Benchmarks {
    let mut benchmarks = Vec::new();
    let mut group = None;
    let mut heading = None;
    for (line, content) in numbered(text) {
        if let Some((_, title)) = content.split_once("- benchmark") {
            group = title.strip_prefix(" '").and_then(|title| Some(title.rsplit_once("':")?.0));
            heading = None;
        } else if let Some(new) = Heading::of(content) {
            heading = Some(new);
        } else if let Some(benchmark) = heading.as_ref().and_then(|heading| heading.benchmark(content)) {
            benchmarks.push(Benchmark { line, ..in_group(benchmark, group) });
        } else if content.trim().is_empty() {
            heading = None;
        }
    }
    Ok(with_hyphenated_words(benchmarks))
}

/// Every case of a test has the same parameters, so where the ids differ in length, some hyphens are within a value.
fn with_hyphenated_words(mut benchmarks: Vec<Benchmark>) -> Vec<Benchmark> {
    let test = |benchmark: &Benchmark| (benchmark.scope.clone(), benchmark.function.clone());
    let mut fewest = BTreeMap::new();
    for benchmark in &benchmarks {
        let known = fewest.entry(test(benchmark)).or_insert(usize::MAX);
        *known = benchmark.arguments.len().min(*known);
    }
    let is_word = |argument: &Argument| argument.role == Role::LooseWord && argument.number().is_none();
    for benchmark in &mut benchmarks {
        let mut surplus = benchmark.arguments.len() - fewest[&test(benchmark)];
        benchmark.arguments.dedup_by(|next, first| {
            let is_one_value = surplus > 0 && is_word(first) && is_word(next);
            if is_one_value {
                first.value.extend(["-", &next.value]);
                surplus -= 1;
            }
            is_one_value
        });
    }
    benchmarks
}

fn in_group(benchmark: Benchmark, group: Option<&str>) -> Benchmark {
    let Some(group) = group else { return benchmark };
    Benchmark { scope: Some(group.trim().into()), rivalry: Rivalry::Declared, ..benchmark }
}

/// As in `tests/test_sort.py::TestSmall::test_sort[radix-1024]`.
fn from_id(id: &str, parameters: &BTreeMap<String, Value>) -> Benchmark {
    let (path, case) = id.split_once('[').unwrap_or((id, ""));
    let (holder, function) = path.rsplit_once("::").unwrap_or(("", path));
    let scope = holder.rsplit('/').next().unwrap_or_default().replace(".py", "");
    Benchmark {
        full_name: id[path.len() - function.len()..].into(),
        scope: Some(scope).filter(|scope| !scope.is_empty()),
        arguments: arguments(case.strip_suffix(']').unwrap_or(case), parameters),
        ..Benchmark::new(function)
    }
}

/// The parameters that are plain values, and the words of the case's id that stand for the others.
fn arguments(case: &str, parameters: &BTreeMap<String, Value>) -> Vec<Argument> {
    let mut rest = format!("-{case}-");
    let mut arguments = Vec::new();
    let mut objects = Vec::new();
    for (name, value) in parameters {
        let Some(text) = as_in_id(value) else {
            objects.push((name, value));
            continue;
        };
        // A spreadsheet or pandas may have written the id's `1000` as `1000.0` or `1.000`.
        let ungrouped = text.replace(['.', ',', ' ', '\'', NO_BREAK_SPACE], "");
        let spellings = [&text, text.trim_end_matches(".0"), &ungrouped];
        let text =
            spellings.into_iter().find(|spelling| rest.contains(&format!("-{spelling}-"))).unwrap_or(&text);
        rest = rest.replacen(&format!("-{text}-"), "-", 1);
        arguments.push(Argument::parameter(name, text));
    }
    let rest = rest.trim_matches('-');
    match objects[..] {
        [] if !parameters.is_empty() => {}
        [(name, value)] if !rest.is_empty() => {
            let role = if is_code(value) && !name.contains("type") { Role::Algorithm } else { Role::Open };
            arguments.push(Argument { role, ..Argument::parameter(name, rest) });
        }
        _ => {
            let words = rest.split('-').filter(|word| !word.is_empty());
            arguments.extend(words.map(from_word));
        }
    }
    arguments.into_iter().map(|argument| Argument { written: Written::InFullName, ..argument }).collect()
}

fn from_word(word: &str) -> Argument {
    match key_and_value(word) {
        Some((name, value)) => Argument::parameter(name, value),
        None => Argument { role: Role::LooseWord, ..Argument::parameter("", word) },
    }
}

/// A number, a truth value or a short text, as Python writes it.
fn as_in_id(value: &Value) -> Option<String> {
    match value {
        Value::Null => Some("None".into()),
        Value::Bool(flag) => Some(if *flag { "True" } else { "False" }.into()),
        Value::Number(number) => Some(number.to_string()),
        Value::String(text) if text.len() <= LONGEST_VALUE && !text.starts_with(OBJECT) => Some(text.clone()),
        _ => None,
    }
}

/// A function, a class or a module is what a test compares.
fn is_code(value: &Value) -> bool {
    let shown = value.as_str().and_then(|text| text.strip_prefix(OBJECT)).unwrap_or_default();
    ["<function ", "<built-in ", "<class ", "<module ", "<cyfunction "]
        .iter()
        .any(|start| shown.starts_with(start))
}
