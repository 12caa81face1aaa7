//! Google Benchmark's JSON, CSV and console output.

use std::collections::{BTreeMap, BTreeSet};

use serde::Deserialize;
use serde_json::Value;
use whichalgo_core::error::Result;
use whichalgo_tables::Json;

use super::super::benchmark::{Argument, Benchmark, Origin, Sample};
use super::sheet::Row;
use super::{Benchmarks, Context, Format, Number, Reader, has_keys, not_a_time, numbered, seconds};

const NAME: &str = "Google Benchmark's timings";

pub(super) const JSON: Format =
    Format { name: NAME, time: "real_time", reader: Reader::Json { recognises: is_report, read: read_json } };

pub(super) const CSV: Format = Format {
    name: NAME,
    time: "real_time",
    reader: Reader::Table {
        columns: &["name", "iterations", "real_time", "cpu_time", "time_unit"],
        recognises: |_| true,
        read: |sheet, context| {
            benchmarks(sheet.rows().map(from_row).collect()).map_err(|error| error.in_file(context.source))
        },
    },
};

pub(super) const CONSOLE: Format = Format {
    name: NAME,
    time: "Time",
    reader: Reader::Text {
        recognises: |line| line.split_whitespace().take(4).eq(["Benchmark", "Time", "CPU", "Iterations"]),
        read: |text| benchmarks(numbered(text).filter_map(from_line).collect()),
    },
};

/// How the library ran a benchmark, which it adds to the name.
const SETTINGS: [&str; 4] = ["min_time:", "min_warmup_time:", "iterations:", "repeats:"];
const CLOCKS: [&str; 3] = ["real_time", "manual_time", "process_time"];
const AGGREGATES: [&str; 6] = ["mean", "median", "stddev", "cv", "BigO", "RMS"];

#[derive(Deserialize)]
struct Report {
    #[serde(default)]
    context: BTreeMap<String, Value>,
    benchmarks: Vec<Entry>,
}

/// One repetition, or a statistic of all.
#[derive(Default, Deserialize)]
#[serde(default)]
struct Entry {
    #[serde(skip)]
    line: u64,
    name: String,
    run_name: Option<String>,
    aggregate_name: Option<String>,
    real_time: Option<Number>,
    cpu_time: Option<Number>,
    time_unit: Option<String>,
    bytes_per_second: Option<Number>,
    items_per_second: Option<Number>,
    error_occurred: bool,
    skipped: bool,
}

fn is_report(first: &Value) -> bool {
    let entry = &first["benchmarks"][0];
    has_keys(entry, &["name", "real_time"])
        || has_keys(first, &["benchmarks"]) && has_keys(&first["context"], &["num_cpus"])
}

fn read_json(json: &Json, context: &mut Context<'_>) -> Benchmarks {
    let mut all = Vec::new();
    for report in json.values::<Report>()? {
        let text =
            |key: &str| report.context.get(key).and_then(Value::as_str).filter(|text| !text.is_empty());
        let program =
            text("executable").and_then(|path| path.trim_end_matches(".exe").rsplit(['/', '\\']).next());
        let origin = Origin {
            machine: text("host_name").map(Into::into),
            commit: text("commit").map(Into::into),
            time: None,
        };
        let own = benchmarks(report.benchmarks).map_err(|error| error.in_file(context.source))?;
        all.extend(own.into_iter().map(|own| Benchmark {
            scope: program.map(Into::into),
            origin: origin.clone(),
            ..own
        }));
    }
    Ok(all)
}

fn from_row(row: Row<'_>) -> Entry {
    let number = |name: &str| row.optional_number(name).map(Number);
    let error_occurred = row.text("error_occurred").eq_ignore_ascii_case("true");
    Entry {
        line: row.line(),
        name: row.text("name").into(),
        real_time: number("real_time"),
        cpu_time: number("cpu_time"),
        time_unit: Some(row.text("time_unit").into()),
        bytes_per_second: number("bytes_per_second"),
        items_per_second: number("items_per_second"),
        error_occurred,
        skipped: !error_occurred && row.text("real_time").is_empty(),
        ..Entry::default()
    }
}

/// `BM_sort/64   1200 ns   1190 ns   580000`, and then any counters. A name may hold spaces.
fn from_line((line, content): (u64, &str)) -> Option<Entry> {
    if let Some((name, _)) = content.split_once("ERROR OCCURRED:") {
        return Some(Entry { line, name: name.trim().into(), error_occurred: true, ..Entry::default() });
    }
    let words: Vec<&str> = content.split_whitespace().collect();
    let times = |at: usize| {
        let &[real, unit, cpu, cpu_unit, iterations] = words.get(at..at + 5)? else { return None };
        let is_timing = unit == cpu_unit && seconds(0.0, unit).is_some() && iterations.parse::<u64>().is_ok();
        is_timing.then_some(Entry {
            line,
            name: words[..at].join(" "),
            real_time: Some(Number(real.parse().ok()?)),
            cpu_time: Some(Number(cpu.parse().ok()?)),
            time_unit: Some(unit.into()),
            bytes_per_second: rate(&words, "bytes_per_second=", 1024.0),
            items_per_second: rate(&words, "items_per_second=", 1000.0),
            ..Entry::default()
        })
    };
    (1..words.len()).find_map(times)
}

/// A counter such as `items_per_second=20.5M/s`. Bytes go by 1,024, whether a version writes `G/s` or `Gi/s`.
fn rate(words: &[&str], key: &str, base: f64) -> Option<Number> {
    let amount = words.iter().find_map(|word| word.strip_prefix(key)?.strip_suffix("/s"))?;
    let digits = amount.trim_end_matches(char::is_alphabetic);
    let prefix = amount[digits.len()..].trim_end_matches('i').replace('K', "k");
    let mut powers = ["u", "m", "", "k", "M", "G", "T", "P"].into_iter().zip(-2..);
    let (_, power) = powers.find(|(known, _)| *known == prefix)?;
    Some(Number(digits.parse::<f64>().ok()? * base.powi(power)))
}

/// The repetitions, or their mean where only the statistics were reported.
fn benchmarks(mut entries: Vec<Entry>) -> Benchmarks {
    mark_aggregates(&mut entries);
    let repeated: BTreeSet<&str> =
        entries.iter().filter(|entry| entry.aggregate_name.is_none()).map(Entry::run).collect();
    let counts = |entry: &&Entry| match entry.aggregate_name.as_deref() {
        None => !entry.skipped,
        Some(aggregate) => aggregate == "mean" && !repeated.contains(entry.run()),
    };
    let benchmark = |entry: &Entry| {
        Ok(Benchmark { line: entry.line, samples: vec![entry.sample()?], ..from_name(entry.run()) })
    };
    entries.iter().filter(counts).map(benchmark).collect()
}

/// Only recent JSON marks them. Elsewhere a name such as `BM_mean` is a statistic if there are others of `BM`.
fn mark_aggregates(entries: &mut [Entry]) {
    let names: BTreeSet<String> = entries.iter().map(|entry| entry.name.clone()).collect();
    for entry in entries.iter_mut().filter(|entry| entry.run_name.is_none()) {
        let Some((run, ending)) = entry.name.rsplit_once('_') else { continue };
        let has = |ending: &str| names.contains(&format!("{run}_{ending}"));
        let follows_size = run.rsplit_once('/').is_some_and(|(_, last)| last.parse::<u64>().is_ok());
        if has("mean") && has("stddev")
            || AGGREGATES[4..].contains(&ending)
            || (names.contains(run) || follows_size) && AGGREGATES.contains(&ending)
        {
            entry.aggregate_name = Some(ending.into());
            entry.run_name = Some(run.into());
        }
    }
}

impl Entry {
    fn run(&self) -> &str {
        self.run_name.as_deref().unwrap_or(&self.name)
    }

    fn sample(&self) -> Result<Sample> {
        if self.error_occurred {
            return Ok(Sample::failed("error"));
        }
        let unit = self.time_unit.as_deref().unwrap_or("ns");
        let Number(time) = self.real_time.unwrap_or(Number(f64::NAN));
        let sample = Sample::timed(seconds(time, unit).ok_or_else(|| not_a_time(&self.name, time, unit))?);
        Ok(sample
            .with("cpu_time", self.cpu_time.and_then(|Number(time)| seconds(time, unit)))
            .with("bytes_per_second", self.bytes_per_second.map(|Number(rate)| rate))
            .with("items_per_second", self.items_per_second.map(|Number(rate)| rate)))
    }
}

/// A template's arguments are read as parts of the path, so `BM_fill<set>/64` is `BM_fill/set/64`.
fn from_name(full_name: &str) -> Benchmark {
    let is_own =
        |segment: &&str| !CLOCKS.contains(segment) && !SETTINGS.iter().any(|key| segment.starts_with(key));
    let mut segments: Vec<&str> = full_name.split('/').filter(is_own).collect();
    let threads = segments.last().and_then(|last| last.strip_prefix("threads:")?.parse().ok());
    segments.truncate(segments.len() - usize::from(threads.is_some()));
    let name = segments.join("/");
    let mut benchmark = Benchmark { full_name: full_name.into(), ..Benchmark::from_path(&name) };
    let head = benchmark.function.clone();
    if let Some((function, types)) = head.strip_suffix('>').and_then(|head| head.split_once('<')) {
        benchmark.function = function.into();
        benchmark.arguments.splice(..0, template_arguments(types).flat_map(Argument::in_segment));
    }
    benchmark.arguments.push(Argument::threads(threads.unwrap_or(1)));
    benchmark
}

fn template_arguments(types: &str) -> impl Iterator<Item = &str> {
    let mut depth = 0;
    let is_separator = move |letter: char| {
        depth += i32::from(matches!(letter, '<' | '(')) - i32::from(matches!(letter, '>' | ')'));
        letter == ',' && depth == 0
    };
    types.split(is_separator).map(str::trim)
}
