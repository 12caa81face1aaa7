//! An ASlib scenario's `description.txt`.

use std::io::Read;
use std::path::Path;

use serde::Deserialize;
use serde_json::Value;

use crate::error::{Error, Result, bail};
use crate::facts::Direction;

const LARGEST_BYTES: u64 = 16 << 20;

pub(super) struct Measure {
    pub name: String,
    pub direction: Direction,
    pub is_runtime: bool,
}

pub(super) struct Scenario {
    /// The first is the one that counts.
    pub measures: Vec<Measure>,
    pub cutoff: Option<f64>,
}

/// Any of these may be a list, one value, or values joined by commas.
#[derive(Deserialize)]
struct Description {
    performance_measures: Value,
    maximize: Value,
    #[serde(default)]
    performance_type: Value,
    #[serde(default)]
    algorithm_cutoff_time: Value,
}

impl Scenario {
    pub fn read(path: &Path) -> Result<Self> {
        let mut bytes = Vec::new();
        let read =
            std::fs::File::open(path).and_then(|file| file.take(LARGEST_BYTES + 1).read_to_end(&mut bytes));
        read.map_err(|error| Error::io("read", path, error))?;
        if bytes.len() as u64 > LARGEST_BYTES {
            bail!(
                "{}: it is larger than the limit of {} MiB; check the file",
                path.display(),
                LARGEST_BYTES >> 20
            );
        }
        // Only ASCII keys are used, so a stray byte in an author's name need not stop the ingest.
        let text = String::from_utf8_lossy(&bytes);
        let located = |line: Option<u64>, message: &str| match line {
            Some(line) => Error::input(format!("{}, line {line}: {message}", path.display())),
            None => Error::input(message).in_file(path.display()),
        };
        let description: Description = serde_saphyr::from_str(&text).map_err(|error| {
            let cause = error.without_snippet().to_string();
            let message = format!("{}; mend the YAML", cause.lines().next().unwrap_or_default());
            located(error.location().map(|location| location.line()), &message)
        })?;
        Self::interpret(&description).map_err(|(key, message)| {
            located(
                text.lines().zip(1..).find(|line| line.0.starts_with(key)).map(|line| line.1),
                &format!("{key} {message}"),
            )
        })
    }

    fn interpret(description: &Description) -> Result<Self, (&'static str, &'static str)> {
        let maximize = words(&description.maximize);
        let types = words(&description.performance_type);
        let measure = |(position, name): (usize, String)| {
            let direction = match maximize
                .get(position)
                .or(maximize.first())
                .map(|word| word.to_lowercase())
                .as_deref()
            {
                Some("true" | "yes") => Direction::Maximize,
                Some("false" | "no") => Direction::Minimize,
                _ => return Err(("maximize", "is neither true nor false; give one of them per measure")),
            };
            let is_runtime = types.get(position).unwrap_or(&name).eq_ignore_ascii_case("runtime");
            Ok(Measure { name, direction, is_runtime: is_runtime && direction == Direction::Minimize })
        };
        let measures = words(&description.performance_measures).into_iter().enumerate().map(measure);
        let measures = measures.collect::<Result<Vec<_>, _>>()?;
        if measures.is_empty() {
            return Err((
                "performance_measures",
                "is empty; name the column of algorithm_runs.arff that counts",
            ));
        }
        let cutoff = match words(&description.algorithm_cutoff_time)
            .first()
            .map(|word| (word, word.parse::<f64>()))
        {
            Some((_, Ok(seconds))) if seconds >= 0.0 => Some(seconds).filter(|seconds| seconds.is_normal()),
            Some((word, _)) if word != "?" => {
                return Err(("algorithm_cutoff_time", "is no time; give seconds, or '?'"));
            }
            _ => None,
        };
        Ok(Self { measures, cutoff })
    }
}

fn words(value: &Value) -> Vec<String> {
    match value {
        Value::Null => Vec::new(),
        Value::Array(values) => values.iter().flat_map(words).collect(),
        Value::String(text) => {
            text.split(',').map(str::trim).filter(|word| !word.is_empty()).map(Into::into).collect()
        }
        other => vec![other.to_string()],
    }
}
