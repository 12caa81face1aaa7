//! hyperfine's `--export-json`, `--export-csv` and `--export-markdown`.

use std::collections::BTreeMap;

use serde::Deserialize;
use whichalgo_core::error::{Error, Result, list_names};
use whichalgo_core::message::{Message, message, notice, setting};
use whichalgo_tables::{DecimalMark, Json, numbers};

use super::super::benchmark::{Argument, Benchmark, Rivalry, Sample, Status};
use super::sheet::{Row, Sheet};
use super::{Benchmarks, Context, Format, NO_BREAK_SPACE, Reader, has_keys, plain, seconds};
use crate::doubt::Doubt;

const NAME: &str = "hyperfine's timings";
/// The seconds below which hyperfine itself cannot tell a command from starting a shell.
const AT_ONCE: f64 = 0.005;

pub(super) const JSON: Format = Format {
    name: NAME,
    time: "times",
    reader: Reader::Json {
        recognises: |first| has_keys(&first["results"][0], &["command", "mean"]),
        read: read_json,
    },
};

pub(super) const CSV: Format = Format {
    name: NAME,
    time: "mean",
    reader: Reader::Table {
        columns: &["command", "mean", "stddev", "user", "system"],
        recognises: |_| true,
        read: read_csv,
    },
};

pub(super) const MARKDOWN: Format = Format {
    name: NAME,
    time: "Mean",
    reader: Reader::Table {
        columns: &["Command", "Relative"],
        recognises: |sheet| sheet.header().len() == 5 && mean_unit(sheet).is_some(),
        read: read_markdown,
    },
};

#[derive(Deserialize)]
struct Export {
    results: Vec<Timing>,
}

/// Times are in seconds.
#[derive(Deserialize)]
struct Timing {
    command: String,
    mean: f64,
    times: Option<Vec<f64>>,
    /// None for a run that a signal ended.
    #[serde(default)]
    exit_codes: Vec<Option<i64>>,
    #[serde(default)]
    parameters: BTreeMap<String, serde_json::Value>,
    /// Before 1.11 there was at most one, without a name.
    parameter: Option<serde_json::Value>,
}

fn read_json(json: &Json, context: &mut Context<'_>) -> Benchmarks {
    let exports: Vec<Export> = json.values()?;
    let of_export = |export: &Export| with_templates(export.results.iter().map(Timing::benchmark).collect());
    let benchmarks = exports.iter().flat_map(of_export).collect();
    // Before 1.12 it kept none.
    let has_exit_codes =
        exports.iter().flat_map(|export| &export.results).any(|timing| !timing.exit_codes.is_empty());
    if has_exit_codes { Ok(benchmarks) } else { without_exit_codes(benchmarks, context) }
}

fn command(text: &str) -> Benchmark {
    Benchmark::new(text.replace(NO_BREAK_SPACE, " ").trim())
}

impl Timing {
    fn benchmark(&self) -> Benchmark {
        let named = self.parameters.iter().map(|(name, value)| (name.as_str(), value));
        let parameters = named.chain(self.parameter.iter().map(|value| ("parameter", value)));
        let mut samples: Vec<Sample> = self.times.iter().flatten().copied().map(Sample::timed).collect();
        if samples.is_empty() {
            samples.push(Sample::timed(self.mean));
        }
        let last = samples.len() - 1;
        for (run, code) in self.exit_codes.iter().enumerate().filter(|(_, code)| **code != Some(0)) {
            let word = code.map_or("killed".into(), |code| code.to_string());
            samples[run.min(last)].status = Some(Status { word, succeeded: false });
        }
        let arguments = parameters.map(|(name, value)| Argument::parameter(name, &plain(value))).collect();
        Benchmark { arguments, samples, ..command(&self.command) }
    }
}

fn read_csv(sheet: &Sheet<'_>, context: &mut Context<'_>) -> Benchmarks {
    let benchmark = |row: Row<'_>| {
        let samples = vec![Sample::timed(row.number("mean")?)];
        let arguments = row.parameters("parameter_");
        Ok(Benchmark { line: row.line(), arguments, samples, ..command(row.text("command")) })
    };
    without_exit_codes(with_templates(sheet.rows().map(benchmark).collect::<Result<_>>()?), context)
}

/// The unit in `Mean [ms]`, which is the second column.
fn mean_unit<'a>(sheet: &'a Sheet<'_>) -> Option<&'a str> {
    sheet.header().get(1)?.strip_prefix("Mean [")?.strip_suffix(']')
}

fn read_markdown(sheet: &Sheet<'_>, context: &mut Context<'_>) -> Benchmarks {
    let benchmark = |row: Row<'_>| {
        let mean = numbers::parse(numbers::estimate(row.cell(1)), DecimalMark::Point);
        let time = mean.zip(mean_unit(sheet)).and_then(|(mean, unit)| seconds(mean, unit));
        let time =
            time.ok_or_else(|| row.error(&sheet.header()[1], "a time belongs here; export it again"))?;
        Ok(Benchmark { line: row.line(), samples: vec![Sample::timed(time)], ..command(row.text("Command")) })
    };
    without_exit_codes(with_templates(sheet.rows().map(benchmark).collect::<Result<_>>()?), context)
}

/// hyperfine stops at a failure unless it is told to go on, so the commands count as successes unless one looks failed.
fn without_exit_codes(mut benchmarks: Vec<Benchmark>, context: &mut Context<'_>) -> Benchmarks {
    let remark = message![
        "the file has no exit codes and cannot show failures; if hyperfine ran with --ignore-failure, ingest its --export-json, or give ",
        setting("status").to("COMMAND=failed")
    ];
    context.notices.push(notice!(Reading, remark));
    let mut doubtful = ending_at_once(&benchmarks);
    doubtful.retain(|command| context.inputs.status_of(command).is_none());
    if !doubtful.is_empty() {
        return Err(failed_or_quick(&doubtful).in_file(context.source));
    }
    for benchmark in &mut benchmarks {
        if context.inputs.status_of(&benchmark.function) == Some(false) {
            benchmark.samples.iter_mut().for_each(|sample| sample.status = Sample::failed("failed").status);
        }
    }
    Ok(benchmarks)
}

/// The commands that end at once on every input while another takes ten times as long, as those that fail to start do.
fn ending_at_once(benchmarks: &[Benchmark]) -> Vec<&str> {
    let mut longest = BTreeMap::<&str, f64>::new();
    for benchmark in benchmarks {
        let known = longest.entry(&benchmark.function).or_default();
        *known = known.max(benchmark.samples[0].seconds.unwrap_or_default());
    }
    let slowest = longest.values().copied().fold(0.0, f64::max);
    longest.retain(|_, seconds| *seconds < AT_ONCE && 10.0 * *seconds < slowest);
    longest.into_keys().collect()
}

fn failed_or_quick(commands: &[&str]) -> Error {
    let all = |word: &'static str| {
        commands.iter().map(move |command| setting("status").to(format_args!("{command}={word}")))
    };
    let finding = format!(
        "the runs of {} end at once, as failed ones do, and only the JSON export has exit codes",
        list_names(commands)
    );
    let doubt =
        Doubt::new(finding).reading("those runs succeeded", all("ok")).reading("they failed", all("failed"));
    Error::input(Message::from(doubt))
}

/// hyperfine writes each command with its parameters filled in. The algorithm is the command as it was typed.
///
/// It runs the same commands in the same order for each set of values, so their positions tell which belong together.
fn with_templates(mut benchmarks: Vec<Benchmark>) -> Vec<Benchmark> {
    let mut seen = BTreeMap::<Vec<String>, usize>::new();
    let mut by_command = BTreeMap::<usize, Vec<&mut Benchmark>>::new();
    for benchmark in &mut benchmarks {
        let position = seen
            .entry(benchmark.arguments.iter().map(|argument| argument.value.clone()).collect())
            .or_default();
        by_command.entry(*position).or_default().push(benchmark);
        *position += 1;
    }
    for runs in by_command.values_mut() {
        let common = template(&runs.iter().map(|run| &**run).collect::<Vec<_>>());
        for run in runs {
            let template = common.clone().or_else(|| template(&[run])).unwrap_or(run.full_name.clone());
            apply_template(run, template);
        }
    }
    benchmarks
}

/// The text that gives all these commands, if there is one.
fn template(runs: &[&Benchmark]) -> Option<String> {
    let mut rests: Vec<&str> = runs.iter().map(|run| run.full_name.as_str()).collect();
    let mut template = String::new();
    while let Some(letter) = rests[0].chars().next() {
        let is_at_word = !template.ends_with(char::is_alphanumeric);
        let mut parameters = runs[0].arguments.iter();
        let after =
            parameters.find_map(|first| Some((first, after_values(runs, &rests, &first.name, is_at_word)?)));
        if let Some((parameter, after)) = after {
            template.extend(["{", &parameter.name, "}"]);
            rests = after;
        } else {
            rests = rests.iter().map(|rest| rest.strip_prefix(letter)).collect::<Option<_>>()?;
            template.push(letter);
        }
    }
    rests.iter().all(|rest| rest.is_empty()).then_some(template)
}

/// What is left of each command, if each goes on with its own value. A value that all share must be a whole word.
fn after_values<'a>(
    runs: &[&Benchmark],
    rests: &[&'a str],
    name: &str,
    is_at_word: bool,
) -> Option<Vec<&'a str>> {
    let own_value = |run: &&'_ Benchmark| {
        Some(run.arguments.iter().find(|argument| argument.name == name)?.value.clone())
    };
    let values: Vec<String> = runs.iter().map(own_value).collect::<Option<_>>()?;
    let after: Vec<&str> =
        rests.iter().zip(&values).map(|(rest, value)| rest.strip_prefix(value)).collect::<Option<_>>()?;
    let varies = values.iter().any(|value| *value != values[0]);
    let is_word = is_at_word && !after[0].starts_with(char::is_alphanumeric);
    (!values[0].is_empty() && (varies || is_word)).then_some(after)
}

/// A word that is a part of the program's own name makes another algorithm, and no other input.
fn apply_template(benchmark: &mut Benchmark, mut template: String) {
    let program = template.split_whitespace().next().unwrap_or_default().to_owned();
    let is_in_program = |argument: &mut Argument| {
        program.contains(&format!("{{{}}}", argument.name)) && argument.number().is_none()
    };
    for argument in benchmark.arguments.extract_if(.., is_in_program) {
        template = template.replace(&format!("{{{}}}", argument.name), &argument.value);
    }
    benchmark.function = template;
    benchmark.rivalry = Rivalry::Commands;
    benchmark.is_compared = true;
}
