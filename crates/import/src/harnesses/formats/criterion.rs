//! Criterion.rs: the samples in `target/criterion`, and what it prints.

use serde::Deserialize;
use whichalgo_core::error::{Error, Result};
use whichalgo_tables::Json;

use super::super::benchmark::{Amount, Argument, Benchmark, Rivalry, Role, Sample};
use super::sheet::Row;
use super::{Benchmarks, Context, Format, Reader, has_keys, not_a_time, numbered, seconds};

pub(super) const SAMPLES: Format = Format {
    name: "Criterion's samples",
    time: "times",
    reader: Reader::Json { recognises: is_own_file, read: read_samples },
};

pub(super) const RAW_CSV: Format = Format {
    name: "Criterion's samples",
    time: "sample_measured_value",
    reader: Reader::Table {
        columns: &["group", "function", "value", "iteration_count"],
        recognises: |sheet| sheet.has_any(&["sample_measured_value", "sample_time_nanos"]),
        read: |sheet, _| sheet.rows().map(from_row).collect(),
    },
};

pub(super) const CONSOLE: Format = Format {
    name: "Criterion's output",
    time: "time",
    reader: Reader::Text { recognises: |line| estimate(line).is_some(), read: read_console },
};

/// `benchmark.json`.
#[derive(Deserialize)]
struct Id {
    group_id: String,
    function_id: Option<String>,
    value_str: Option<String>,
    #[serde(default)]
    throughput: serde_json::Value,
}

/// `sample.json`: each time is the total of that many iterations. Early releases wrote the two lists bare.
#[derive(Deserialize)]
struct Samples {
    iters: Vec<f64>,
    times: Vec<f64>,
}

fn is_own_file(first: &serde_json::Value) -> bool {
    let is_estimates =
        ["mean", "Mean"].iter().any(|key| has_keys(&first[key], &["point_estimate", "confidence_interval"]));
    is_estimates
        || has_keys(first, &["iters", "times"])
        || has_keys(first, &["group_id", "function_id", "value_str"])
}

/// Any file of a run stands for the run, whose name and samples are in two of them.
pub(super) fn read_samples(_: &Json, context: &mut Context<'_>) -> Benchmarks {
    let id: Id = beside(context, "benchmark.json")?;
    let samples: Samples = beside(context, "sample.json")?;
    let mut benchmark = from_parts(&id.group_id, id.function_id.as_deref(), id.value_str.as_deref());
    let amount =
        |(key, unit): (&str, &'static str)| Some(Amount { unit, count: id.throughput[key].as_f64()? });
    benchmark.amount = [("Elements", "elements"), ("Bytes", "bytes"), ("BytesDecimal", "bytes")]
        .into_iter()
        .find_map(amount);
    let unit = measured_unit(context).or_else(|| reported_unit(context)).unwrap_or("ns".into());
    for (total, iterations) in samples.times.iter().zip(&samples.iters) {
        let time = total / iterations;
        let unusable = || not_a_time(&benchmark.name, time, &unit).in_file(context.source);
        benchmark.samples.push(Sample::timed(seconds(time, &unit).ok_or_else(unusable)?));
    }
    Ok(if benchmark.samples.is_empty() { Vec::new() } else { vec![benchmark] })
}

/// The optional `raw.csv` names the unit in its last column but one.
fn measured_unit(context: &Context<'_>) -> Option<String> {
    let text = std::fs::read_to_string(context.source.path()?.with_file_name("raw.csv")).ok()?;
    let mut cells = text.lines().map(|line| line.rsplit(',').nth(1));
    cells.next()?.filter(|&heading| heading == "unit")?;
    cells.next()?.map(Into::into)
}

/// The unit of the mean in the HTML report, if it is no time. The report scales times, so their unit there says nothing.
fn reported_unit(context: &Context<'_>) -> Option<String> {
    let report = context.source.path()?.parent()?.with_file_name("report").join("index.html");
    let page = std::fs::read_to_string(report).ok()?;
    let (_, row) = page.split_once("<td>Mean</td>")?;
    let (mean, _) = row.split_once("<td>")?.1.split_once("</td>")?;
    let unit =
        mean.trim_start_matches(|letter: char| letter.is_ascii_digit() || " .-".contains(letter)).trim();
    seconds(0.0, unit).is_none().then(|| unit.into())
}

fn beside<T: serde::de::DeserializeOwned>(context: &Context<'_>, name: &str) -> Result<T> {
    let Some(path) =
        context.source.path().map(|path| path.with_file_name(name)).filter(|path| path.is_file())
    else {
        let message = format!(
            "it is one of Criterion's files, but {name} is not beside it; give all of target/criterion"
        );
        return Err(Error::input(message).in_file(context.source));
    };
    let bytes = std::fs::read(&path).map_err(|error| Error::io("read", &path, error))?;
    serde_json::from_slice(&bytes).map_err(|error| {
        Error::input(format!("it is damaged or cut short ({error}); run the benchmark again"))
            .in_file(path.display())
    })
}

fn from_row(row: Row<'_>) -> Result<Benchmark> {
    let given = |name: &str| Some(row.text(name)).filter(|cell| !cell.is_empty());
    // Before 0.3 there was only one kind of measurement.
    let (total, unit) = match row.optional_number("sample_time_nanos") {
        Some(total) => (total, "ns"),
        None => (row.number("sample_measured_value")?, row.text("unit")),
    };
    let time = seconds(total / row.number("iteration_count")?, unit);
    let time = time.ok_or_else(|| row.error("unit", "the sample is no time; measure the wall time"))?;
    let unit = if row.text("throughput_type") == "elements" { "elements" } else { "bytes" };
    Ok(Benchmark {
        line: row.line(),
        amount: row.optional_number("throughput_num").map(|count| Amount { unit, count }),
        samples: vec![Sample::timed(time)],
        ..from_parts(row.text("group"), given("function"), given("value"))
    })
}

fn from_parts(group: &str, function: Option<&str>, value: Option<&str>) -> Benchmark {
    let parts: Vec<&str> = [Some(group), function, value].into_iter().flatten().collect();
    let id = parts.join("/");
    let mut benchmark =
        if function.is_some_and(|name| !name.contains('/')) { in_order(&id) } else { from_id(&id) };
    if function.is_some() {
        // The words of a group such as `json/parse` all belong to the task.
        let further = group.split('/').skip(1).flat_map(Argument::in_segment).count();
        let is_word = |argument: &Argument| argument.name.is_empty() && argument.number().is_none();
        for word in benchmark.arguments.extract_if(..further, |argument| is_word(argument)) {
            benchmark.function = format!("{}/{}", benchmark.function, word.value);
        }
    }
    benchmark
}

/// With more parts than a group, a function and a value, any of the three may hold a slash.
pub(super) fn from_id(id: &str) -> Benchmark {
    let mut benchmark = in_order(id);
    if id.split('/').count() > 3 {
        let words = benchmark.arguments.iter_mut().filter(|argument| argument.role == Role::PathWord);
        words.for_each(|word| word.role = Role::LooseWord);
    }
    benchmark
}

/// What stands before the first slash is a group, and Criterion compares only within one.
fn in_order(id: &str) -> Benchmark {
    let rivalry = if id.contains('/') { Rivalry::Never } else { Rivalry::IfSameArguments };
    Benchmark { rivalry, ..Benchmark::from_path(id) }
}

/// `name  time:   [1.0 ns 1.1 ns 1.2 ns]`.
struct Estimate<'a> {
    /// It may be empty.
    name: &'a str,
    value: f64,
    unit: &'a str,
}

fn estimate(line: &str) -> Option<Estimate<'_>> {
    let (name, interval) = line.rsplit_once("time:")?;
    let interval = interval.trim().strip_prefix('[')?.strip_suffix(']')?;
    let [_, _, value, unit, _, _] = interval.split_whitespace().collect::<Vec<_>>()[..] else { return None };
    Some(Estimate { name: without_progress(name), value: value.parse().ok()?, unit })
}

/// Where both streams are mixed, the progress names the benchmark too. A copy from a terminal has both on one line.
fn without_progress(text: &str) -> &str {
    let text = text.trim();
    let Some(progress) = text.strip_prefix("Benchmarking ") else { return text };
    let written_over = || Some(progress.rsplit_once("  ")?.1);
    let repeated =
        || progress.match_indices(": ").map(|(at, _)| &progress[..at]).find(|name| text.ends_with(name));
    progress.strip_suffix(": Analyzing").or_else(repeated).or_else(written_over).unwrap_or(text)
}

fn read_console(text: &str) -> Benchmarks {
    let mut benchmarks = Vec::new();
    // A long name stands on the line above.
    let mut above = "";
    for (line, content) in numbered(text) {
        if let Some(Estimate { name, value, unit }) = estimate(content) {
            let name = if name.is_empty() { above } else { name };
            if name.is_empty() {
                return Err(Error::input(format!(
                    "the time on line {line} has no name; give the whole output"
                )));
            }
            let time = seconds(value, unit).ok_or_else(|| not_a_time(name, value, unit))?;
            benchmarks.push(Benchmark { line, samples: vec![Sample::timed(time)], ..from_id(name) });
            above = "";
        } else if !content.trim().is_empty() {
            above = without_progress(content);
        }
    }
    Ok(benchmarks)
}
