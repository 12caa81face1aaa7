//! Rust's own harness, and those that print as it does, such as Criterion's `--output-format bencher`.

use super::super::benchmark::{Benchmark, Rivalry, Sample};
use super::{Benchmarks, Format, Reader, criterion, numbered, seconds};

pub(super) const TEXT: Format = Format {
    name: "the output of cargo bench",
    time: "ns/iter",
    reader: Reader::Text { recognises: |line| line.contains("bench:") && timing(line).is_some(), read },
};

/// Modules that hold any benchmark, and say nothing of its job.
const CONTAINERS: [&str; 6] = ["test", "tests", "bench", "benches", "benchmark", "benchmarks"];

/// `bench:  1,234.5 ns/iter (+/- 56) = 830 MB/s`.
fn timing(line: &str) -> Option<Sample> {
    let mut words = line.rsplit_once("bench:")?.1.split_whitespace();
    let time = words.next()?.replace(',', "").parse().ok()?;
    let sample = Sample::timed(seconds(time, words.next()?.strip_suffix("/iter")?)?);
    let megabytes =
        line.trim_end().strip_suffix(" MB/s").and_then(|line| line.rsplit(' ').next()?.parse::<f64>().ok());
    Some(sample.with("bytes_per_second", megabytes.map(|megabytes| megabytes * 1e6)))
}

fn read(text: &str) -> Benchmarks {
    let mut benchmarks = Vec::new();
    let mut target = None;
    // What a benchmark prints comes between its name and its time.
    let mut running = None;
    for (line, content) in numbered(text) {
        let content = content.trim();
        target = target_of(content).or(target);
        if let Some((name, _)) = content.strip_prefix("test ").and_then(|rest| rest.split_once(" ...")) {
            running = Some(name.trim());
        }
        let failure = content.ends_with("... FAILED").then(|| Sample::failed("panic"));
        if let Some(sample) = timing(content).or(failure)
            && let Some(name) = running.take()
        {
            benchmarks.push(Benchmark { line, samples: vec![sample], ..from_name(name, target) });
        }
    }
    Ok(benchmarks)
}

/// `sort` in Cargo's `Running benches/sort.rs (target/release/deps/sort-1a2b3c)`.
fn target_of(line: &str) -> Option<&str> {
    let program = line.strip_prefix("Running ")?.rsplit(['/', '\\']).next()?;
    Some(program.rsplit_once('-')?.0)
}

fn from_name(name: &str, target: Option<&str>) -> Benchmark {
    if name.contains('/') {
        return criterion::from_id(name);
    }
    let (path, function) = name.rsplit_once("::").unwrap_or(("", name));
    let modules: Vec<&str> =
        path.split("::").filter(|module| !module.is_empty() && !CONTAINERS.contains(module)).collect();
    let benchmark = Benchmark { function: function.into(), ..Benchmark::new(name) };
    if modules.is_empty() {
        Benchmark { scope: target.map(Into::into), name: function.into(), ..benchmark }
    } else {
        Benchmark { scope: Some(modules.join("::")), rivalry: Rivalry::Likely, ..benchmark }
    }
}
