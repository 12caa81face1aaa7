//! The CSV of BenchExec's `table-generator`: three rows of headings, then a row for each task.

use std::collections::BTreeSet;
use std::ops::Range;

use whichalgo_core::error::{Result, bail};
use whichalgo_core::vocabulary::{Outcome, duration_seconds};

use super::super::benchmark::{Benchmark, Rivalry, Sample, Status};
use super::{Benchmarks, Format, Reader, numbered, seconds};

pub(super) const TABLE: Format = Format {
    name: "BenchExec's table",
    time: "cputime",
    reader: Reader::Text { recognises: |line| line.starts_with("run set\t"), read },
};

/// The columns of one tool in one configuration.
struct RunSet<'a> {
    name: String,
    headings: &'a [&'a str],
    columns: Range<usize>,
}

fn read(text: &str) -> Benchmarks {
    let rows: Vec<(u64, Vec<&str>)> =
        numbered(text).map(|(line, row)| (line, row.split('\t').map(str::trim).collect())).collect();
    let [(_, tools), (_, sets), (_, headings), tasks @ ..] = &rows[..] else {
        bail!("BenchExec's three rows of headings are not all there; make the table again");
    };
    let run_sets = run_sets(tools, sets, headings);
    // After the task's name come the property and the expected verdict, where those differ between tasks.
    let ids = 1..run_sets.first().map_or(1, |first| first.columns.start);
    let holds_verdicts = |&column: &usize| {
        tasks.iter().all(|(_, row)| cell(row, column).is_empty() || is_verdict(cell(row, column)))
    };
    let expected = ids.clone().rfind(holds_verdicts);
    let mut benchmarks = Vec::new();
    for (line, row) in tasks.iter().filter(|(_, row)| !row[0].is_empty()) {
        let name = (0..ids.end).filter(|&column| Some(column) != expected).map(|column| cell(row, column));
        let problem = name.filter(|part| !part.is_empty()).collect::<Vec<_>>().join(" ");
        for run_set in &run_sets {
            let sample = run_set.sample(row, expected.map_or("", |column| cell(row, column)));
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

fn is_verdict(status: &str) -> bool {
    status == "true" || status == "false" || status.starts_with("false(")
}

impl RunSet<'_> {
    /// The cell under a heading such as `cputime (s)`, and the unit.
    fn find<'r>(&self, row: &[&'r str], title: &str) -> Option<(&'r str, &str)> {
        self.columns.clone().find_map(|column| {
            let heading = self.headings[column];
            let (name, unit) = heading.split_once(" (").unwrap_or((heading, ""));
            let is_wanted =
                name.replace(' ', "").eq_ignore_ascii_case(title) && !cell(row, column).is_empty();
            is_wanted.then(|| (cell(row, column), unit.trim_end_matches(')')))
        })
    }

    fn time(&self, row: &[&str], title: &str) -> Result<Option<f64>> {
        let Some((text, unit)) = self.find(row, title) else { return Ok(None) };
        let bare = text.parse().ok().and_then(|time| seconds(time, if unit.is_empty() { "s" } else { unit }));
        match bare.or_else(|| duration_seconds(text, |number| number.parse().ok())) {
            Some(time) => Ok(Some(time)),
            None => bail!("{text:?} is no time; make the table again"),
        }
    }

    /// Nothing where the task was not run.
    fn sample(&self, row: &[&str], expected: &str) -> Result<Option<Sample>> {
        let wall_time = self.time(row, "walltime")?;
        let seconds = self.time(row, "cputime")?.or(wall_time);
        let category = self.find(row, "category").map_or("", |(category, _)| category);
        let status = self.find(row, "status").map(|(status, _)| judged(status, expected, category));
        if seconds.is_none() && status.as_ref().is_none_or(|status| status.succeeded) {
            return Ok(None);
        }
        let megabytes = self
            .find(row, "memory")
            .filter(|(_, unit)| *unit == "MB")
            .and_then(|(cell, _)| cell.parse().ok());
        Ok(Some(
            Sample { seconds, status, ..Sample::default() }
                .with("wall_time", wall_time)
                .with("memory_mb", megabytes),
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
