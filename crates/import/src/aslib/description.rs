//! An ASlib scenario's `description.txt`.

use std::io::Read;
use std::path::Path;

use serde::Deserialize;
use serde_json::Value;
use whichalgo_core::error::{Error, Result, bail};
use whichalgo_core::facts::Direction;
use whichalgo_core::message::Field;

const LARGEST_BYTES: u64 = 16 << 20;

pub(super) struct Measure {
    pub name: String,
    pub direction: Direction,
    pub is_runtime: bool,
}

pub(super) struct StepDescription {
    pub name: String,
    pub requires: Vec<String>,
    pub provides: Vec<String>,
    pub is_default: bool,
}

/// What is wrong with one of the description's entries.
struct Fault {
    key: &'static str,
    message: String,
}

fn fault(key: &'static str, message: impl Into<String>) -> Fault {
    Fault { key, message: message.into() }
}

pub(super) struct Scenario {
    /// The first is the one that counts.
    pub measures: Vec<Measure>,
    pub cutoff: Option<f64>,
    pub steps: Vec<StepDescription>,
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
    #[serde(default)]
    feature_steps: Value,
    #[serde(default)]
    default_steps: Value,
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
        let located = |line: Option<u64>, message: String| match line {
            Some(line) => {
                let error = Error::input(message).at(format_args!("{}, line {line}", path.display()));
                error.about(Field::File, path.display()).about(Field::Line, line)
            }
            None => Error::input(message).in_file(path.display()),
        };
        let description: Description = serde_saphyr::from_str(&text).map_err(|error| {
            let cause = error.without_snippet().to_string();
            let message = format!("{}; mend the YAML", cause.lines().next().unwrap_or_default());
            located(error.location().map(|location| location.line()), message)
        })?;
        description.interpret().map_err(|Fault { key, message }| {
            let line = text.lines().position(|line| line.starts_with(key));
            located(line.map(|line| line as u64 + 1), format!("{key} {message}"))
        })
    }
}

impl Description {
    fn interpret(&self) -> Result<Scenario, Fault> {
        Ok(Scenario { measures: self.measures()?, cutoff: self.cutoff()?, steps: self.steps()? })
    }

    fn measures(&self) -> Result<Vec<Measure>, Fault> {
        let maximize = words(&self.maximize);
        let types = words(&self.performance_type);
        let mut measures = Vec::new();
        for (position, name) in words(&self.performance_measures).into_iter().enumerate() {
            let answer = maximize.get(position).or(maximize.first()).map(|word| word.to_lowercase());
            let direction = match answer.as_deref() {
                Some("true" | "yes") => Direction::Maximize,
                Some("false" | "no") => Direction::Minimize,
                _ => {
                    return Err(fault("maximize", "is neither true nor false; give one of them per measure"));
                }
            };
            let is_runtime = types.get(position).unwrap_or(&name).eq_ignore_ascii_case("runtime");
            measures.push(Measure {
                name,
                direction,
                is_runtime: is_runtime && direction == Direction::Minimize,
            });
        }
        if measures.is_empty() {
            let message = "is empty; name the column of algorithm_runs.arff that counts";
            return Err(fault("performance_measures", message));
        }
        Ok(measures)
    }

    fn cutoff(&self) -> Result<Option<f64>, Fault> {
        let words = words(&self.algorithm_cutoff_time);
        let Some(word) = words.first().filter(|word| *word != "?") else { return Ok(None) };
        match word.parse::<f64>() {
            Ok(seconds) if seconds >= 0.0 => Ok(seconds.is_normal().then_some(seconds)),
            _ => Err(fault("algorithm_cutoff_time", "is no time; give seconds, or '?'")),
        }
    }

    fn steps(&self) -> Result<Vec<StepDescription>, Fault> {
        let described = match &self.feature_steps {
            Value::Object(described) => described,
            other if words(other).is_empty() => return Ok(Vec::new()),
            _ => return Err(fault("feature_steps", "must map each step to what it provides and requires")),
        };
        let defaults = words(&self.default_steps);
        let mut steps = Vec::new();
        for (name, entry) in described {
            let requires = words(&entry["requires"]);
            if let Some(unknown) = requires.iter().find(|step| !described.contains_key(*step)) {
                let message =
                    format!("has {name:?} require {unknown:?}, which is no step; describe that too");
                return Err(fault("feature_steps", message));
            }
            let is_default = defaults.is_empty() || defaults.contains(name);
            steps.push(StepDescription {
                name: name.clone(),
                requires,
                provides: names(&entry["provides"]),
                is_default,
            });
        }
        Ok(steps)
    }
}

/// As [`words`], and also the items of a list as they stand, since a feature's name may hold a comma.
fn names(value: &Value) -> Vec<String> {
    let mut names = words(value);
    let items = value.as_array().into_iter().flatten().filter_map(Value::as_str);
    names.extend(items.filter(|item| item.contains(',')).map(Into::into));
    names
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
