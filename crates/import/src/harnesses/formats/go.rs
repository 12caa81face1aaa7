//! `go test -bench`, in Go's benchmark data format or wrapped in the events of `-json`.

use std::collections::{BTreeMap, BTreeSet};

use serde::Deserialize;
use whichalgo_tables::Json;

use super::super::benchmark::{Argument, Benchmark, Origin, Sample};
use super::{Benchmarks, Context, Format, Reader, has_keys, numbered, seconds};

const NAME: &str = "the output of go test -bench";

pub(super) const TEXT: Format = Format {
    name: NAME,
    time: "ns/op",
    reader: Reader::Text {
        recognises: |line| name_and_rest(line).is_some_and(|(_, rest)| measured(rest).is_some()),
        read,
    },
};

pub(super) const EVENTS: Format = Format {
    name: NAME,
    time: "ns/op",
    reader: Reader::Json { recognises: |first| has_keys(first, &["Action", "Package"]), read: read_events },
};

#[derive(Deserialize)]
#[serde(rename_all = "PascalCase")]
struct Event {
    #[serde(default)]
    package: String,
    #[serde(default)]
    output: String,
}

fn read_events(json: &Json, _: &mut Context<'_>) -> Benchmarks {
    let mut by_package = BTreeMap::<String, String>::new();
    for event in json.values::<Event>()? {
        by_package.entry(event.package).or_default().push_str(&event.output);
    }
    let benchmarks = read(&by_package.into_values().collect::<String>())?;
    Ok(benchmarks.into_iter().map(|benchmark| Benchmark { line: 0, ..benchmark }).collect())
}

/// A line of results, or of a failure.
struct Entry<'a> {
    line: u64,
    /// Without `Benchmark`, and perhaps with the number of processors, as in `Sort/radix-8`.
    name: &'a str,
    package: Option<&'a str>,
    origin: Origin,
    sample: Sample,
}

fn name_and_rest(line: &str) -> Option<(&str, &str)> {
    let line =
        line.trim_start().strip_prefix("Benchmark").filter(|name| !name.starts_with(char::is_lowercase))?;
    Some(line.split_once(char::is_whitespace).unwrap_or((line, ""))).filter(|(name, _)| !name.is_empty())
}

/// The iterations, and then pairs of a value and its unit.
fn measured(text: &str) -> Option<Sample> {
    let words: Vec<&str> = text.split_whitespace().collect();
    let (iterations, pairs) = words.split_first()?;
    iterations.parse::<u64>().ok()?;
    let mut sample = Sample::default();
    for pair in pairs.chunks(2) {
        let &[value, unit] = pair else { return None };
        let value: f64 = value.parse().ok()?;
        sample = match unit {
            "ns/op" => Sample { seconds: seconds(value, "ns"), ..sample },
            "MB/s" => sample.with("bytes_per_second", Some(value * 1e6)),
            "B/op" => sample.with("bytes_per_op", Some(value)),
            _ => sample.with(&metric_name(unit), Some(value)),
        };
    }
    sample.seconds.is_some().then_some(sample)
}

fn metric_name(unit: &str) -> String {
    let rate = unit.strip_suffix("/s").or(unit.strip_suffix("/sec"));
    rate.map_or_else(|| unit.replace('/', "_per_"), |counted| format!("{counted}_per_second"))
}

fn read(text: &str) -> Benchmarks {
    let entries = entries(text);
    let has_processors = has_processor_suffixes(&entries);
    let split = |name| split_processors(name).filter(|_| has_processors).unwrap_or((name, 1));
    let mut counts = BTreeMap::<_, BTreeSet<u64>>::new();
    for entry in entries.iter().filter(|entry| entry.sample.status.is_none()) {
        let (name, processors) = split(entry.name);
        counts.entry((entry.package, name)).or_default().insert(processors);
    }
    let varies = counts.values().any(|counts| counts.len() > 1);
    let packages: BTreeSet<&str> = entries.iter().filter_map(|entry| entry.package).collect();
    let are_distinct =
        packages.iter().map(|path| package_name(path)).collect::<BTreeSet<_>>().len() == packages.len();
    let usual = counts.values().flatten().max().copied().unwrap_or(1);
    let mut benchmarks = Vec::new();
    for entry in &entries {
        // A failure in the first trial is reported before the suffix is added.
        let is_bare = entry.sample.status.is_some() && !entry.name.ends_with(&format!("-{usual}"));
        let (name, processors) = if is_bare && !varies { (entry.name, 1) } else { split(entry.name) };
        let mut benchmark = Benchmark {
            line: entry.line,
            full_name: format!("Benchmark{name}"),
            scope: entry.package.map(|path| if are_distinct { package_name(path) } else { path }.into()),
            origin: entry.origin.clone(),
            samples: vec![entry.sample.clone()],
            ..Benchmark::from_path(name.trim_start_matches(['_', '/']))
        };
        benchmark
            .arguments
            .extend(varies.then(|| Argument::setting("procs", &processors.to_string(), false)));
        benchmarks.push(benchmark);
    }
    Ok(benchmarks)
}

fn entries(text: &str) -> Vec<Entry<'_>> {
    let mut entries = Vec::new();
    let mut package = None;
    let mut origin = Origin::default();
    // What a benchmark prints comes between its name and its results.
    let mut running = None;
    for (line, content) in numbered(text) {
        match content.trim().split_once(':') {
            Some(("pkg", value)) => package = Some(value.trim()),
            Some(("cpu", value)) => origin.machine = Some(value.trim().into()),
            Some(("commit", value)) => origin.commit = Some(value.trim().into()),
            _ => {}
        }
        let mut add =
            |name, sample| entries.push(Entry { line, name, package, origin: origin.clone(), sample });
        if let Some((name, _)) = content.split_once("--- FAIL: ").and_then(|(_, rest)| name_and_rest(rest)) {
            add(name, Sample::failed("failed"));
            running = None;
            continue;
        }
        let started = name_and_rest(content);
        running = started.map(|(name, _)| name).or(running);
        if let Some(sample) = measured(started.map_or(content, |(_, rest)| rest))
            && let Some(name) = running.take()
        {
            add(name, sample);
        }
    }
    // A benchmark fails with any of those within it.
    let parents: BTreeSet<&str> = entries
        .iter()
        .flat_map(|entry| entry.name.match_indices('/').map(|(at, _)| &entry.name[..at]))
        .collect();
    entries.retain(|entry| entry.sample.status.is_none() || !parents.contains(entry.name));
    entries
}

fn split_processors(name: &str) -> Option<(&str, u64)> {
    let (bare, count) = name.rsplit_once('-')?;
    Some((bare, count.parse().ok()?))
}

/// On one processor there is no suffix, and `size-64` must stay whole. `-cpu 1,4` gives each name with and without.
fn has_processor_suffixes(entries: &[Entry<'_>]) -> bool {
    let names: BTreeSet<&str> =
        entries.iter().filter(|entry| entry.sample.status.is_none()).map(|entry| entry.name).collect();
    let suffixed: BTreeSet<&str> = names.iter().filter_map(|name| Some(split_processors(name)?.0)).collect();
    names.iter().all(|name| split_processors(name).is_some() || suffixed.contains(name))
}

/// The last part of an import path, but for a version such as `v2`.
fn package_name(path: &str) -> &str {
    let is_version = |part: &&str| part.strip_prefix('v').is_some_and(|number| number.parse::<u32>().is_ok());
    path.rsplit('/').find(|part| !is_version(part)).unwrap_or(path)
}
