//! BenchmarkDotNet's JSON, and its summary as CSV or Markdown.

use std::collections::BTreeSet;

use serde::Deserialize;
use serde_json::Value;
use whichalgo_core::error::Result;
use whichalgo_tables::{DecimalMark, Json, numbers};

use super::super::benchmark::{Argument, Benchmark, Origin, Rivalry, Sample};
use super::sheet::{Row, Sheet};
use super::{Benchmarks, Context, Format, Number, Reader, has_keys, not_a_time, seconds};

const NAME: &str = "BenchmarkDotNet's results";

pub(super) const JSON: Format = Format {
    name: NAME,
    time: "Statistics",
    reader: Reader::Json {
        recognises: |first| {
            has_keys(&first["Benchmarks"][0], &["Method"]) || has_keys(first, &["HostEnvironmentInfo"])
        },
        read: read_json,
    },
};

pub(super) const TABLE: Format = Format {
    name: NAME,
    time: "Mean",
    reader: Reader::Table { columns: &["Method"], recognises: is_summary, read: read_summary },
};

/// The columns that describe a job. The CSV has many more, which end with `WarmupCount`.
const JOB_COLUMNS: &str = "\
    Job Runtime Toolchain Jit Platform Server Concurrent Force BuildConfiguration EnvironmentVariables NuGetReferences \
    Arguments Affinity PowerPlanMode InvocationCount IterationCount IterationTime LaunchCount MaxIterationCount \
    MinIterationCount RunStrategy UnrollFactor WarmupCount";
/// The first words of the columns that hold measurements.
const STATISTICS: &str =
    "Mean Error StdDev StdErr Median Min Max Ratio RatioSD Scaled Rank Gen Gen0 Gen1 Gen2 Allocated Alloc";
const BYTES: [(&str, f64); 4] =
    [("B", 1.0), ("KB", 1024.0), ("MB", 1024.0 * 1024.0), ("GB", 1024.0 * 1024.0 * 1024.0)];

#[derive(Deserialize)]
#[serde(rename_all = "PascalCase")]
struct Report {
    #[serde(default)]
    host_environment_info: Value,
    benchmarks: Vec<Entry>,
}

#[derive(Deserialize)]
#[serde(rename_all = "PascalCase")]
struct Entry {
    /// As in `Sort.Radix: ShortRun(IterationCount=3) [N=100]`.
    display_info: Option<String>,
    namespace: Option<String>,
    r#type: Option<String>,
    method: String,
    /// As in `N=100&Kind=Random`.
    parameters: Option<String>,
    /// None for a benchmark that threw.
    statistics: Option<Statistics>,
    #[serde(default)]
    memory: Value,
}

/// In nanoseconds for one call.
#[derive(Deserialize)]
#[serde(rename_all = "PascalCase")]
struct Statistics {
    mean: Number,
    #[serde(default)]
    original_values: Vec<Number>,
}

fn read_json(json: &Json, context: &mut Context<'_>) -> Benchmarks {
    let mut benchmarks = Vec::new();
    for report in json.values::<Report>()? {
        let machine = report.host_environment_info["ProcessorName"].as_str();
        let origin = Origin { machine: machine.map(Into::into), ..Origin::default() };
        let has_jobs = report.benchmarks.iter().any(|entry| entry.job() != report.benchmarks[0].job());
        for entry in &report.benchmarks {
            let mut benchmark = entry.benchmark().map_err(|error| error.in_file(context.source))?;
            benchmark.arguments.extend(has_jobs.then(|| Argument::setting("Job", entry.job(), false)));
            benchmarks.push(Benchmark { origin: origin.clone(), ..benchmark });
        }
    }
    Ok(benchmarks)
}

impl Entry {
    fn job(&self) -> &str {
        let shown = self.display_info.as_deref().and_then(|shown| shown.split_once(": "));
        let job = shown.and_then(|(_, rest)| rest.split(" [").next()).unwrap_or_default();
        match job.split_once('(') {
            // A job that the user did not name has a random id.
            Some((id, settings)) if id.starts_with("Job-") => settings.trim_end_matches(')'),
            Some((id, _)) => id,
            None => job,
        }
    }

    fn benchmark(&self) -> Result<Benchmark> {
        let mut benchmark = method(self.r#type.as_deref().map(str::trim), self.method.trim());
        if let Some(namespace) = &self.namespace {
            benchmark.full_name = format!("{namespace}.{}", benchmark.name);
        }
        for part in self
            .parameters
            .iter()
            .flat_map(|parameters| parameters.split('&'))
            .filter(|part| !part.is_empty())
        {
            match (part.split_once('='), benchmark.arguments.last_mut()) {
                (Some((name, value)), _) => benchmark.arguments.push(Argument::parameter(name, value)),
                (None, Some(last)) => last.value.extend(["&", part]),
                (None, None) => {}
            }
        }
        Ok(Benchmark { samples: self.samples()?, ..benchmark })
    }

    fn samples(&self) -> Result<Vec<Sample>> {
        let Some(Statistics { mean, original_values }) = &self.statistics else {
            return Ok(vec![Sample::failed("failed")]);
        };
        let allocated = self.memory["BytesAllocatedPerOperation"].as_f64();
        let sample = |&Number(time): &Number| {
            let time = seconds(time, "ns").ok_or_else(|| not_a_time(&self.method, time, "ns"))?;
            Ok(Sample::timed(time).with("bytes_per_op", allocated))
        };
        if original_values.is_empty() {
            Ok(vec![sample(mean)?])
        } else {
            original_values.iter().map(sample).collect()
        }
    }
}

fn method(class: Option<&str>, name: &str) -> Benchmark {
    let dotted = class.map_or(name.into(), |class| format!("{class}.{name}"));
    Benchmark {
        scope: class.map(Into::into),
        rivalry: Rivalry::Likely,
        function: name.into(),
        ..Benchmark::new(&dotted)
    }
}

/// A column such as `Mean` or `Mean [ns]`.
struct Quantity<'a> {
    column: usize,
    unit: &'a str,
}

impl<'a> Quantity<'a> {
    fn find(sheet: &'a Sheet<'_>, name: &str) -> Option<Self> {
        sheet.header().iter().enumerate().find_map(|(column, heading)| {
            let (_, rest) =
                heading.split_at_checked(name.len()).filter(|(start, _)| start.eq_ignore_ascii_case(name))?;
            let unit = if rest.is_empty() { rest } else { rest.strip_prefix(" [")?.strip_suffix(']')? };
            Some(Self { column, unit })
        })
    }

    /// The digits of a cell, and their unit.
    fn split(&self, row: Row<'a>) -> (&'a str, &'a str) {
        let cell = row.cell(self.column);
        let digits = cell.trim_end_matches(char::is_alphabetic);
        (digits.trim(), if digits.len() < cell.len() { &cell[digits.len()..] } else { self.unit })
    }
}

fn is_summary(sheet: &Sheet<'_>) -> bool {
    let Some(mean) = Quantity::find(sheet, "Mean") else { return false };
    let has_spread = ["Error", "StdDev", "StdErr", "Ratio", "Allocated"]
        .iter()
        .any(|name| Quantity::find(sheet, name).is_some());
    let all_failed = || sheet.has_any(&["Job"]) && sheet.rows().all(|row| row.text("Mean") == "NA");
    has_spread && (sheet.rows().any(|row| seconds(0.0, mean.split(row).1).is_some()) || all_failed())
}

/// The digits are grouped, and older releases wrote them in the machine's language.
fn decimal_mark(sheet: &Sheet<'_>) -> DecimalMark {
    let columns: Vec<Quantity<'_>> =
        ["Mean", "Error", "StdDev", "Ratio"].iter().filter_map(|name| Quantity::find(sheet, name)).collect();
    let mut cells = sheet.rows().flat_map(|row| columns.iter().map(move |column| column.split(row).0));
    let needs_comma = |digits: &str| {
        numbers::parse(digits, DecimalMark::Point).is_none()
            && numbers::parse(digits, DecimalMark::Comma).is_some()
    };
    if cells.any(needs_comma) { DecimalMark::Comma } else { DecimalMark::Point }
}

fn read_summary(sheet: &Sheet<'_>, context: &mut Context<'_>) -> Benchmarks {
    let Some(mean) = Quantity::find(sheet, "Mean") else { return Ok(Vec::new()) };
    let allocated = Quantity::find(sheet, "Allocated");
    let mark = decimal_mark(sheet);
    let stem = context.source.stem();
    let class_of_file = stem.split_once("-report").and_then(|(class, _)| class.rsplit('.').next());
    let columns = Keys::new(sheet, mean.column);
    let is_compared = has_baseline_method(sheet);
    let mut benchmarks = Vec::new();
    for row in sheet.rows().filter(|row| !row.text("Method").is_empty()) {
        let (digits, unit) = mean.split(row);
        let sample = match numbers::parse(digits, mark).and_then(|time| seconds(time, unit)) {
            Some(time) => Sample::timed(time)
                .with("bytes_per_op", allocated.as_ref().and_then(|column| bytes(column, row, mark))),
            None if row.cell(mean.column) == "NA" => Sample::failed("failed"),
            None => {
                return Err(row
                    .error(&sheet.header()[mean.column], "a time belongs here; mend it, or remove the row"));
            }
        };
        let class = Some(row.text("Type")).filter(|_| columns.has_class).or(class_of_file);
        let mut benchmark = method(class, row.text("Method").replace("&#39;", "'").trim_matches('\''));
        let categories = row.text("Categories");
        if !categories.is_empty() {
            benchmark.scope = Some(class.map_or(categories.into(), |class| format!("{class}/{categories}")));
        }
        benchmarks.push(Benchmark {
            line: row.line(),
            is_compared,
            arguments: columns.arguments(row),
            samples: vec![sample],
            ..benchmark
        });
    }
    Ok(benchmarks)
}

/// Where the baseline is a job, every method has a ratio of one somewhere, and is compared only with itself.
fn has_baseline_method(sheet: &Sheet<'_>) -> bool {
    let Some(ratio) = ["Ratio", "Scaled"].iter().find_map(|name| Quantity::find(sheet, name)) else {
        return false;
    };
    let is_baseline =
        |row: &Row<'_>| ["1.00", "1,00", "1.000", "1,000", "baseline"].contains(&row.cell(ratio.column));
    let baselines: BTreeSet<&str> = sheet.rows().filter(is_baseline).map(|row| row.text("Method")).collect();
    sheet.rows().map(|row| row.text("Method")).any(|method| !method.is_empty() && !baselines.contains(method))
}

fn bytes(column: &Quantity<'_>, row: Row<'_>, mark: DecimalMark) -> Option<f64> {
    let (digits, unit) = column.split(row);
    if digits == "-" {
        return Some(0.0);
    }
    let (_, multiple) = BYTES.iter().find(|(name, _)| *name == unit)?;
    Some(numbers::parse(digits, mark)? * multiple)
}

/// The columns before the statistics, which say what was run.
struct Keys<'a> {
    header: &'a [String],
    /// Whether `Type` is the class, which stands before `Method`, and no parameter.
    has_class: bool,
    job: Option<usize>,
    parameters: Vec<usize>,
}

impl<'a> Keys<'a> {
    fn new(sheet: &'a Sheet<'_>, statistics: usize) -> Self {
        let header = sheet.header();
        let position = |name: &str| header.iter().position(|heading| heading.eq_ignore_ascii_case(name));
        let after_method = position("Method").map_or(0, |method| method + 1);
        let first = position("WarmupCount").map_or(after_method, |last| last + 1);
        let is_parameter = |&column: &usize| {
            !JOB_COLUMNS
                .split(' ')
                .chain(["Categories", "Method"])
                .any(|name| name.eq_ignore_ascii_case(&header[column]))
        };
        let is_statistic = |&column: &usize| {
            let first_word = header[column].split(' ').next().unwrap_or_default();
            STATISTICS.split(' ').any(|name| name.eq_ignore_ascii_case(first_word))
        };
        let methods = || sheet.rows().filter(|row| !row.text("Method").is_empty());
        let varies =
            |&column: &usize| methods().map(|row| row.cell(column)).collect::<BTreeSet<_>>().len() > 1;
        let class = position("Type").filter(|&class| class < after_method);
        let job = ["Job", "Runtime", "Toolchain"].into_iter().filter_map(position).find(varies);
        let mut parameters: Vec<usize> = (first..statistics).filter(is_parameter).collect();
        let keys = || {
            [position("Method"), position("Categories"), class, job]
                .into_iter()
                .flatten()
                .chain(parameters.clone())
        };
        let named: BTreeSet<Vec<&str>> =
            methods().map(|row| keys().map(|column| row.cell(column)).collect()).collect();
        // The columns are no longer in the harness's order.
        if named.len() < methods().count() || statistics < after_method {
            let is_key =
                |column: &usize| is_parameter(column) && !is_statistic(column) && Some(*column) != class;
            parameters = (0..header.len()).filter(is_key).filter(varies).collect();
        }
        Self { header, has_class: class.is_some(), job, parameters }
    }

    fn arguments(&self, row: Row<'_>) -> Vec<Argument> {
        let given = self.parameters.iter().filter(|&&column| row.cell(column) != "?");
        let parameters = given.map(|&column| Argument::parameter(&self.header[column], row.cell(column)));
        let job = self.job.map(|column| Argument::setting(&self.header[column], row.cell(column), false));
        parameters.chain(job).collect()
    }
}
