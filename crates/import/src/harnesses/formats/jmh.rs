//! The Java Microbenchmark Harness: `-rf json`, `-rf csv`, and the table that ends its output.

use std::collections::{BTreeMap, BTreeSet};

use serde::Deserialize;
use serde_json::Value;
use whichalgo_core::error::Result;
use whichalgo_tables::Json;

use super::super::benchmark::{Argument, Benchmark, Rivalry, Sample};
use super::sheet::{Row, Sheet};
use super::{Benchmarks, Context, Format, Number, Reader, has_keys, not_a_time, numbered, plain, seconds};

const NAME: &str = "JMH's results";

pub(super) const JSON: Format = Format {
    name: NAME,
    time: "primaryMetric",
    reader: Reader::Json {
        recognises: |first| has_keys(first, &["benchmark", "mode", "primaryMetric"]),
        read: read_json,
    },
};

pub(super) const CSV: Format = Format {
    name: NAME,
    time: "Score",
    reader: Reader::Table {
        columns: &["Benchmark", "Mode", "Threads", "Score", "Unit"],
        recognises: |_| true,
        read: read_csv,
    },
};

pub(super) const CONSOLE: Format = Format {
    name: NAME,
    time: "Score",
    reader: Reader::Text { recognises: |line| Heading::of(line).is_some(), read: read_console },
};

/// One benchmark in one mode.
struct Measured {
    line: u64,
    name: String,
    mode: String,
    threads: u64,
    parameters: Vec<Argument>,
    scores: Vec<f64>,
    /// Such as `us/op` or `ops/s`.
    unit: String,
}

#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
struct Entry {
    benchmark: String,
    mode: String,
    threads: Option<u64>,
    #[serde(default)]
    params: BTreeMap<String, Value>,
    primary_metric: Metric,
}

#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
struct Metric {
    score: Number,
    score_unit: String,
    /// By fork, the score of each iteration. The mode `sample` has a histogram in its place.
    #[serde(default)]
    raw_data: Vec<Vec<Number>>,
}

fn read_json(json: &Json, context: &mut Context<'_>) -> Benchmarks {
    let entries = if json.is_list() {
        json.values::<Vec<Entry>>()?.into_iter().flatten().collect()
    } else {
        json.values()?
    };
    benchmarks(entries.into_iter().map(Entry::measured).collect())
        .map_err(|error| error.in_file(context.source))
}

impl Entry {
    fn measured(self) -> Measured {
        let Metric { score: Number(score), score_unit, raw_data } = self.primary_metric;
        let scores: Vec<f64> = raw_data.into_iter().flatten().map(|Number(score)| score).collect();
        Measured {
            line: 0,
            name: self.benchmark,
            mode: self.mode,
            threads: self.threads.unwrap_or(1),
            parameters: self
                .params
                .iter()
                .map(|(name, value)| Argument::parameter(name, &plain(value)))
                .collect(),
            scores: if scores.is_empty() { vec![score] } else { scores },
            unit: score_unit,
        }
    }
}

fn read_csv(sheet: &Sheet<'_>, context: &mut Context<'_>) -> Benchmarks {
    let measured = |row: Row<'_>| {
        Ok(Measured {
            line: row.line(),
            name: row.text("Benchmark").into(),
            mode: row.text("Mode").into(),
            threads: row.number("Threads")? as u64,
            parameters: row.parameters("Param:"),
            scores: vec![row.number("Score")?],
            unit: row.text("Unit").into(),
        })
    };
    let all =
        sheet.rows().filter(|row| is_primary(row.text("Benchmark"))).map(measured).collect::<Result<_>>()?;
    benchmarks(all).map_err(|error| error.in_file(context.source))
}

/// Profilers, percentiles and the threads of a group add rows such as `sort:gc.count`.
fn is_primary(name: &str) -> bool {
    !name.contains(':')
}

/// `Benchmark  (size)  Mode  Cnt  Score  Error  Units`.
struct Heading<'a> {
    /// What a log puts before each line, such as sbt's `[info]`.
    margin: &'a str,
    parameters: Vec<&'a str>,
}

impl<'a> Heading<'a> {
    fn of(line: &'a str) -> Option<Self> {
        let (margin, rest) =
            line.split_once("Benchmark").filter(|(_, rest)| rest.starts_with(char::is_whitespace))?;
        let words: Vec<&str> = rest.split_whitespace().collect();
        let [middle @ .., "Units"] = &words[..] else { return None };
        let mode = middle.iter().position(|word| *word == "Mode").filter(|_| middle.contains(&"Score"))?;
        let parameters = middle[..mode].iter().map(|word| word.strip_prefix('(')?.strip_suffix(')'));
        Some(Self { margin: margin.trim(), parameters: parameters.collect::<Option<_>>()? })
    }
}

fn read_console(text: &str) -> Benchmarks {
    let mut heading = None;
    let mut all = Vec::new();
    for (line, content) in numbered(text) {
        if let Some(new) = Heading::of(content) {
            heading = Some(new);
        } else if let Some(Heading { margin, parameters }) = &heading {
            let row = content.trim_start().strip_prefix(margin).unwrap_or(content);
            all.extend(from_line(line, row, parameters));
        }
    }
    benchmarks(all)
}

/// `Sort.radix  1024  avgt  5  3.1 ± 0.2  us/op`. After a single iteration the count and the error are blank.
fn from_line(line: u64, content: &str, parameters: &[&str]) -> Option<Measured> {
    let words: Vec<&str> = content.split_whitespace().collect();
    let mode = words.iter().rposition(|word| ["thrpt", "avgt", "sample", "ss"].contains(word))?;
    let (&name, values) = words[..mode].split_first().filter(|(name, _)| is_primary(name))?;
    let (&unit, figures) = words[mode + 1..].split_last()?;
    let (&[score] | &[_, score, ..]) = figures else { return None };
    // Two spaces part the columns, and one the words of a value.
    let cells: Vec<&str> =
        content.split("  ").map(str::trim).filter(|cell| !cell.is_empty()).skip(1).collect();
    let values = if values.len() == parameters.len() { values } else { &cells };
    let given = parameters.iter().zip(values).filter(|(_, value)| **value != "N/A");
    Some(Measured {
        line,
        name: name.into(),
        mode: words[mode].into(),
        threads: 1,
        parameters: given.map(|(name, value)| Argument::parameter(name, value)).collect(),
        // A score too small for the column reads `≈ 10⁻⁴`, which is then refused as no time.
        scores: vec![score.replace(',', ".").parse().unwrap_or(f64::NAN)],
        unit: unit.into(),
    })
}

fn benchmarks(all: Vec<Measured>) -> Benchmarks {
    let mut modes = BTreeMap::<&str, BTreeSet<&str>>::new();
    for measured in &all {
        modes.entry(&measured.name).or_default().insert(&measured.mode);
    }
    let class = |name: &'_ str| name.rsplit_once('.').map_or("", |(class, _)| class).to_owned();
    let in_several_modes: BTreeSet<String> =
        modes.iter().filter(|(_, modes)| modes.len() > 1).map(|(name, _)| class(name)).collect();
    let classes: BTreeSet<String> = modes.keys().map(|name| class(name)).collect();
    let are_distinct =
        classes.iter().map(|class| class.rsplit('.').next()).collect::<BTreeSet<_>>().len() == classes.len();
    let mut benchmarks = Vec::new();
    for measured in &all {
        let mut benchmark = measured.benchmark()?;
        if in_several_modes.contains(&class(&measured.name)) {
            benchmark.arguments.push(Argument::setting("mode", &measured.mode, false));
        }
        if !are_distinct {
            benchmark.scope = Some(class(&measured.name));
        }
        benchmarks.push(benchmark);
    }
    Ok(benchmarks)
}

impl Measured {
    fn benchmark(&self) -> Result<Benchmark> {
        Ok(Benchmark {
            line: self.line,
            rivalry: Rivalry::Likely,
            arguments: self.parameters.iter().cloned().chain([Argument::threads(self.threads)]).collect(),
            samples: self.scores.iter().map(|&score| self.sample(score)).collect::<Result<_>>()?,
            ..Benchmark::from_dotted(&self.name)
        })
    }

    /// A throughput is of all threads together, so one call takes as long as the threads over it.
    fn sample(&self, score: f64) -> Result<Sample> {
        let unusable = || not_a_time(&self.name, score, &self.unit);
        let Some(unit) = self.unit.strip_prefix("ops/") else {
            let time = self.unit.split('/').next().and_then(|unit| seconds(score, unit));
            return time.map(Sample::timed).ok_or_else(unusable);
        };
        let rate =
            score / seconds(1.0, unit).filter(|_| score.is_finite() && score >= 0.0).ok_or_else(unusable)?;
        if rate == 0.0 {
            return Ok(Sample::failed("timeout"));
        }
        Ok(Sample::timed(self.threads as f64 / rate).with("ops_per_second", Some(rate)))
    }
}
