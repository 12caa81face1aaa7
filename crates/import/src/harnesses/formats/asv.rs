//! airspeed velocity's files of results, one for each commit, machine and environment.

use std::collections::BTreeMap;

use serde::Deserialize;
use serde_json::Value;
use whichalgo_core::error::{Error, Result, counted};
use whichalgo_core::message::notice;
use whichalgo_tables::Json;

use super::super::benchmark::{Argument, Benchmark, Origin, Rivalry, Role, Sample};
use super::super::sizes;
use super::{Benchmarks, Context, Format, Reader, has_keys, plain};

pub(super) const JSON: Format = Format {
    name: "asv's results",
    time: "result",
    reader: Reader::Json { recognises: |first| has_keys(first, &["commit_hash", "results", "params"]), read },
};

/// One null stands for the failure of all a benchmark's cases, so a file's size does not bound those.
const MOST_FAILED_CASES: usize = 100_000;

#[derive(Deserialize)]
struct Results {
    commit_hash: String,
    /// Of the commit, in milliseconds.
    date: Option<f64>,
    params: Value,
    /// What the items of each result are. In format 1 a result is an object, or a bare number.
    #[serde(default)]
    result_columns: Vec<String>,
    results: BTreeMap<String, Value>,
}

/// One benchmark, with a value for each combination of its parameters.
struct Grid<'a> {
    name: &'a str,
    values: &'a Value,
    parameters: &'a [Value],
    samples: &'a Value,
    /// Its entry in `benchmarks.json`.
    description: &'a Value,
}

fn read(json: &Json, context: &mut Context<'_>) -> Benchmarks {
    let descriptions = descriptions(context);
    let mut benchmarks = Vec::new();
    let mut untimed = 0;
    let mut failed_cases = 0_usize;
    for results in json.values::<Results>()? {
        let origin = Origin {
            commit: Some(results.commit_hash.clone()),
            time: results.date.map(|milliseconds| milliseconds / 1e3),
            machine: results.params["machine"].as_str().map(Into::into),
        };
        for (name, result) in &results.results {
            let grid = results.grid(name, result, &descriptions[name]);
            if !grid.is_timed() {
                untimed += 1;
                continue;
            }
            if grid.values.is_null() {
                failed_cases = failed_cases.saturating_add(grid.combinations());
            }
            if failed_cases > MOST_FAILED_CASES {
                let message = format!(
                    "{name:?} brings the cases of wholly failed benchmarks beyond {MOST_FAILED_CASES}; remove it"
                );
                return Err(Error::input(message).in_file(context.source));
            }
            let own = grid.benchmarks().map_err(|error| error.in_file(context.source))?;
            benchmarks.extend(own.into_iter().map(|own| Benchmark { origin: origin.clone(), ..own }));
        }
    }
    if untimed > 0 {
        context.notices.push(notice!(
            LeftOut,
            "left out {} of memory or other things than time",
            counted(untimed, "benchmark")
        ));
    }
    Ok(benchmarks)
}

/// `benchmarks.json`, a folder above the results, has the names of the parameters.
fn descriptions(context: &Context<'_>) -> Value {
    let folder = context.source.path().and_then(|path| path.parent());
    let bytes = folder.and_then(|folder| std::fs::read(folder.join("..").join("benchmarks.json")).ok());
    bytes.and_then(|bytes| serde_json::from_slice(&bytes).ok()).unwrap_or_default()
}

impl Results {
    fn grid<'a>(&self, name: &'a str, result: &'a Value, description: &'a Value) -> Grid<'a> {
        let item = |column: &str| match self.result_columns.iter().position(|own| own == column) {
            Some(position) => &result[position],
            None => &result[column],
        };
        Grid {
            name,
            values: if result.is_array() || result.is_object() { item("result") } else { result },
            parameters: item("params").as_array().map_or(&[], Vec::as_slice),
            samples: item("samples"),
            description,
        }
    }
}

impl Grid<'_> {
    fn is_timed(&self) -> bool {
        let function = self.name.rsplit('.').next().unwrap_or_default().to_lowercase();
        self.description["unit"].as_str().map_or(function.starts_with("time"), |unit| unit == "seconds")
    }

    fn combinations(&self) -> usize {
        let choices = |values: &Value| values.as_array().map_or(0, Vec::len);
        self.parameters.iter().map(choices).fold(1, usize::saturating_mul)
    }

    fn benchmarks(&self) -> Result<Vec<Benchmark>> {
        let combinations = self.combinations();
        let all_failed;
        let values = match self.values {
            Value::Array(values) if values.len() == combinations => values.as_slice(),
            Value::Null => {
                all_failed = vec![Value::Null; combinations];
                &all_failed
            }
            single if combinations == 1 => std::slice::from_ref(single),
            _ => {
                return Err(Error::input(format!(
                    "{:?} has not one result for each case; run it again",
                    self.name
                )));
            }
        };
        let fallbacks: Vec<String> = self
            .parameters
            .iter()
            .enumerate()
            .map(|(position, values)| fallback_name(position, values))
            .collect();
        let benchmark = |(case, value): (usize, &Value)| {
            let samples = self.samples(case, value)?;
            let named = Benchmark { rivalry: Rivalry::Unlikely, ..Benchmark::from_dotted(self.name) };
            Some(Benchmark { arguments: self.arguments(case, &fallbacks), samples, ..named })
        };
        Ok(values.iter().enumerate().filter_map(benchmark).collect())
    }

    /// A case that failed is null, and one that was skipped is NaN.
    fn samples(&self, case: usize, value: &Value) -> Option<Vec<Sample>> {
        if value.is_null() {
            return Some(vec![Sample::failed("failed")]);
        }
        let median = value.as_f64()?;
        let times: Vec<f64> =
            self.samples[case].as_array().into_iter().flatten().filter_map(Value::as_f64).collect();
        Some(if times.is_empty() { vec![median] } else { times }.into_iter().map(Sample::timed).collect())
    }

    /// The last parameter varies fastest. Each value is Python's `repr`.
    fn arguments(&self, mut case: usize, fallbacks: &[String]) -> Vec<Argument> {
        let mut arguments = Vec::new();
        for (position, values) in self.parameters.iter().enumerate().rev() {
            let count = values.as_array().map_or(1, Vec::len);
            let value = plain(&values[case % count]);
            case /= count;
            let value = value.strip_prefix('\'').and_then(|value| value.strip_suffix('\'')).unwrap_or(&value);
            arguments.push(match self.description["param_names"][position].as_str() {
                Some(name) => Argument::parameter(name, value),
                None => Argument { role: Role::Input, ..Argument::parameter(&fallbacks[position], value) },
            });
        }
        arguments.reverse();
        arguments
    }
}

/// Numbers and words get their names apart, so a parameter that has both needs asv's own name for it.
fn fallback_name(position: usize, values: &Value) -> String {
    let values = values.as_array().map_or(&[][..], Vec::as_slice);
    let numbers =
        values.iter().filter(|value| sizes::parse(plain(value).trim_matches('\'')).is_some()).count();
    if numbers == 0 || numbers == values.len() { String::new() } else { format!("param{}", position + 1) }
}
