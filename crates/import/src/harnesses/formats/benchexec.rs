//! The CSV of BenchExec's `table-generator`: three rows of headings, then a row for each task.

use std::collections::BTreeSet;
use std::ops::Range;

use whichalgo_core::error::{Error, Result, bail};
use whichalgo_core::vocabulary::{Outcome, duration_seconds, is_listed};

use super::super::benchmark::{Benchmark, Rivalry, Sample, Status};
use super::{Benchmarks, Format, Reader, seconds};

pub(super) const TABLE: Format = Format {
    name: "BenchExec's table",
    time: "cputime",
    reader: Reader::Text { recognises: |line| separator(line).is_some() || is_rearranged(line), read },
};

/// Megabytes in each unit of memory. BenchExec counts in thousands, and in bytes where it names no unit.
const MEGABYTES: [(&str, f64); 5] = [("", 1e-6), ("B", 1e-6), ("kB", 1e-3), ("MB", 1.0), ("GB", 1e3)];

/// The columns of one tool in one configuration.
struct RunSet<'a> {
    name: String,
    headings: &'a [&'a str],
    columns: Range<usize>,
}

/// That of the second row of headings. BenchExec writes tabs, but a spreadsheet may have saved the table since.
fn separator(line: &str) -> Option<u8> {
    let is_padding = |letter: char| matches!(letter, '"' | ' ');
    let line = line.trim_start_matches(is_padding).to_lowercase();
    line.strip_prefix("run set")?
        .trim_start_matches(is_padding)
        .bytes()
        .next()
        .filter(|byte| b"\t,;".contains(byte))
}

/// The second row of headings with its label in another column. As a plain table, wrong verdicts would count.
fn is_rearranged(line: &str) -> bool {
    let cells: Vec<&str> = line.split(['\t', ',', ';']).collect();
    cells.contains(&"run set") && cells.windows(2).any(|pair| !pair[0].is_empty() && pair[0] == pair[1])
}

fn read(text: &str) -> Benchmarks {
    let mut reader = csv::ReaderBuilder::new();
    reader.delimiter(text.lines().find_map(separator).unwrap_or(b'\t')).has_headers(false).flexible(true);
    let records = reader.from_reader(text.as_bytes()).into_records().collect::<csv::Result<Vec<_>>>();
    let records = records.map_err(|error| Error::input(format!("{error}; make the table again")))?;
    let mut rows: Vec<(u64, Vec<&str>)> = Vec::new();
    for record in records.iter().filter(|record| !record.as_slice().trim().is_empty()) {
        let line = record.position().map_or(0, csv::Position::line);
        rows.push((line, record.iter().map(str::trim).map(with_plain_truth).collect()));
    }
    let second = rows.iter().position(|(_, row)| row[0].eq_ignore_ascii_case("run set"));
    let table = second.and_then(|second| rows.get(second.checked_sub(1)?..)).unwrap_or_default();
    let [(_, tools), (_, sets), (_, headings), tasks @ ..] = table else {
        bail!("BenchExec's table must have three rows of headings, and the tasks first; make it again");
    };
    let run_sets = run_sets(tools, sets, headings);
    // After the task's name come the property and the expected verdict, where those differ between tasks.
    let ids = 1..run_sets.first().map_or(1, |first| first.columns.start);
    let holds_verdicts = |&column: &usize| {
        tasks.iter().all(|(_, row)| cell(row, column).is_empty() || is_verdict(cell(row, column)))
    };
    let expected = ids.clone().rfind(holds_verdicts);
    let cells = tasks.iter().flat_map(|(_, row)| row);
    let violated: BTreeSet<&str> =
        cells.filter_map(|cell| cell.strip_prefix("false(")?.strip_suffix(')')).collect();
    let mut benchmarks = Vec::new();
    for (line, row) in tasks.iter().filter(|(_, row)| !row[0].is_empty()) {
        let name = (0..ids.end).filter(|&column| Some(column) != expected).map(|column| cell(row, column));
        let problem = name.filter(|part| !part.is_empty()).collect::<Vec<_>>().join(" ");
        let stated = expected.map(|column| cell(row, column)).filter(|verdict| !verdict.is_empty());
        let properties = |name: &str| (1..ids.end).any(|column| cell(row, column) == name);
        let verdict = stated
            .or_else(|| verdict_in_name(row[0], properties))
            .or_else(|| verdict_in_name(row[0], |name| violated.contains(name)))
            .or_else(|| verdict_in_name(row[0], |_| true));
        for run_set in &run_sets {
            let sample = run_set.sample(row, verdict.unwrap_or_default());
            let Some(sample) = sample.map_err(|error| error.at(format_args!("line {line}")))? else {
                continue;
            };
            benchmarks.push(Benchmark {
                line: *line,
                rivalry: Rivalry::Declared,
                problem: Some(problem.clone()),
                samples: vec![sample],
                ..Benchmark::new(&run_set.name)
            });
        }
    }
    Ok(benchmarks)
}

/// A spreadsheet writes `TRUE`.
fn with_plain_truth(cell: &str) -> &str {
    ["true", "false"].into_iter().find(|truth| truth.eq_ignore_ascii_case(cell)).unwrap_or(cell)
}

fn cell<'a>(row: &[&'a str], column: usize) -> &'a str {
    row.get(column).copied().unwrap_or_default()
}

/// Each is named after its tool, and also after itself where a tool has several.
fn run_sets<'a>(tools: &[&str], sets: &[&str], headings: &'a [&'a str]) -> Vec<RunSet<'a>> {
    let owner = |column: usize| (cell(tools, column), cell(sets, column));
    let first = (1..headings.len()).find(|&column| !headings[column].is_empty()).unwrap_or(headings.len());
    let is_start = |&column: &usize| {
        column == first || owner(column) != owner(column - 1) || headings[column] == headings[first]
    };
    let starts: Vec<usize> = (first..headings.len()).filter(is_start).collect();
    let count = |names: BTreeSet<(&str, &str)>| names.len();
    let tools_suffice = count(starts.iter().map(|&start| (owner(start).0, "")).collect()) == starts.len();
    let sets_suffice = count(starts.iter().map(|&start| owner(start)).collect()) == starts.len();
    let ends = starts.iter().skip(1).copied().chain([headings.len()]);
    let run_set = |(position, (&start, end)): (usize, (&usize, usize))| {
        let name = match owner(start) {
            (tool, _) if tools_suffice => tool.into(),
            (tool, set) if sets_suffice => format!("{tool} {set}"),
            (tool, set) => format!("{tool} {set} #{}", position + 1),
        };
        RunSet { name, headings, columns: start..end }
    };
    starts.iter().zip(ends).enumerate().map(run_set).collect()
}

/// Before task definitions, a name such as `a_false-unreach-call_true-termination.c` gave the verdict for each property.
fn verdict_in_name(task: &str, is_checked: impl Fn(&str) -> bool) -> Option<&str> {
    let parts = task.rsplit('/').next()?.split(['_', '.']).skip(1).filter_map(|part| part.split_once('-'));
    let mut verdicts = parts
        .filter(|&(verdict, property)| is_verdict(verdict) && is_checked(property))
        .map(|(verdict, _)| verdict);
    let first = verdicts.next()?;
    verdicts.all(|other| other == first).then_some(first)
}

fn is_verdict(status: &str) -> bool {
    status == "true" || status == "false" || status.starts_with("false(")
}

impl RunSet<'_> {
    /// The cell under the first heading that has one of these titles, as `cputime (s)` has, and the unit.
    fn find<'r>(&self, row: &[&'r str], titles: &str) -> Option<(&'r str, &str)> {
        let titled = |column: usize| {
            let heading = self.headings[column];
            let (name, unit) = heading.split_once(" (").unwrap_or((heading, ""));
            is_listed(&name.replace(' ', "").to_lowercase(), titles)
                .then(|| (cell(row, column), unit.trim_end_matches(')')))
        };
        self.columns.clone().find_map(titled).filter(|(cell, _)| !cell.is_empty())
    }

    fn megabytes(&self, row: &[&str]) -> Result<Option<f64>> {
        let Some((text, unit)) = self.find(row, "memory memusage mem") else { return Ok(None) };
        let digits = text.trim_end_matches(char::is_alphabetic);
        let unit = if digits.len() < text.len() { &text[digits.len()..] } else { unit };
        let scale = MEGABYTES.iter().find(|(name, _)| name.eq_ignore_ascii_case(unit));
        match (digits.trim().parse::<f64>(), scale) {
            (Ok(amount), Some((_, scale))) => Ok(Some(amount * scale)),
            _ => bail!("{text:?} is no amount of memory in B, kB, MB or GB; make the table again"),
        }
    }

    fn time(&self, row: &[&str], titles: &str) -> Result<Option<f64>> {
        let Some((text, unit)) = self.find(row, titles) else { return Ok(None) };
        let bare = text.parse().ok().and_then(|time| seconds(time, if unit.is_empty() { "s" } else { unit }));
        match bare.or_else(|| duration_seconds(text, |number| number.parse().ok())) {
            Some(time) => Ok(Some(time)),
            None => bail!("{text:?} is no time; make the table again"),
        }
    }

    /// Nothing where the task was not run.
    fn sample(&self, row: &[&str], expected: &str) -> Result<Option<Sample>> {
        let wall_time = self.time(row, "walltime wall")?;
        let seconds = self.time(row, "cputime cpu")?.or(wall_time);
        let category = self.find(row, "category").map_or("", |(category, _)| category);
        let status =
            self.find(row, "status verifierstatus").map(|(status, _)| judged(status, expected, category));
        if seconds.is_none() && status.as_ref().is_none_or(|status| status.succeeded) {
            return Ok(None);
        }
        Ok(Some(
            Sample { seconds, status, ..Sample::default() }
                .with("wall_time", wall_time)
                .with("memory_mb", self.megabytes(row)?),
        ))
    }
}

/// As BenchExec judges it: `false(p)` is right where `false` is expected, but not where `false(q)` is.
fn judged(status: &str, expected: &str, category: &str) -> Status {
    let is_expected =
        expected.is_empty() || status == expected || expected == "false" && status.starts_with("false");
    if category == "wrong" || is_verdict(status) && !is_expected {
        return Status { word: "wrong".into(), succeeded: false };
    }
    let is_answer = is_verdict(status) || Outcome::of(status) == Some(Outcome::Succeeded);
    Status {
        word: status.into(),
        succeeded: category.starts_with("correct") || is_answer && category != "error",
    }
}
