//! Tables and datasets on their way into a store, and how they were read.

use pyo3::prelude::*;
use pyo3::types::PyDict;
use whichalgo::frontend::check_write_options;
use whichalgo::{Inputs, Objective, Reading, Source, Unit, WriteOptions};

use crate::answer::Answer;
use crate::call::Call;
use crate::datasets::dataset_inputs;
use crate::keywords::{Builder, Keywords, parse};
use crate::messages::{exception, misuse};
use crate::store::Store;

type AddTable = fn(Inputs, Source) -> Inputs;

const TABLES: &[(&str, AddTable)] = &[
    ("results", Inputs::results),
    ("features", Inputs::features),
    ("labels", Inputs::labels),
    ("ranks", Inputs::ranks),
    ("disagreement", Inputs::disagreement),
    ("parameters", Inputs::parameters),
    ("steps", Inputs::steps),
    ("step_costs", Inputs::step_costs),
];

#[pyfunction]
pub fn ingest(store: &Store, keywords: Bound<'_, PyDict>) -> PyResult<Answer> {
    let mut call = Call::on(store, keywords)?;
    let inputs = inputs(&mut call)?;
    let options = write_options(&mut call)?;
    let explain = call.keywords.flag("explain")?;
    call.write(|| {
        check_write_options(&inputs, &options)?;
        let mut answer = Answer::from(store.database.write_with(&options, |tx| tx.add_inputs(&inputs))?);
        if explain {
            answer.table = Reading::table(&answer.readings);
        }
        Ok(answer)
    })
}

pub fn inputs(call: &mut Call<'_>) -> PyResult<Inputs> {
    let mut inputs = dataset_inputs(call)?;
    let keywords = &mut call.keywords;
    for (name, add) in TABLES {
        inputs = inputs.with_each(keywords.sources(name)?, add);
    }
    inputs = inputs.with_each(keywords.input_paths("aslib")?, Inputs::aslib);
    inputs = inputs.with(keywords.input_path("dump")?, Inputs::dump);
    let inputs = with_overrides(inputs, keywords)?;
    call.given::<Objective>()?.add_objective(inputs).map_err(exception)
}

fn with_overrides(mut inputs: Inputs, keywords: &mut Keywords<'_>) -> PyResult<Inputs> {
    for (role, column) in keywords.pairs("column")? {
        inputs = inputs.column(parse(&role)?, &column);
    }
    for (word, meaning) in keywords.pairs("status")? {
        if meaning != "ok" && meaning != "failed" {
            return Err(misuse(format!("status= gives each word \"ok\" or \"failed\", not {meaning:?}")));
        }
        inputs = inputs.status(&word, meaning == "ok");
    }
    for (column, unit) in keywords.pairs("unit")? {
        inputs = inputs.unit(&column, parse(&unit)?);
    }
    Ok(inputs
        .with(keywords.one::<String>("problem")?.as_deref(), Inputs::problem_name)
        .with(keywords.one::<String>("family")?.as_deref(), Inputs::family)
        .exact_names(keywords.flag("exact_names")?))
}

pub fn write_options(call: &mut Call<'_>) -> PyResult<WriteOptions> {
    let options = call.write_options();
    let keywords = &mut call.keywords;
    Ok(options
        .with(keywords.choice("on_conflict")?, WriteOptions::on_conflict)
        .with(keywords.one("cutoff")?, WriteOptions::cutoff)
        .with(keywords.one::<String>("batch")?.as_deref(), WriteOptions::batch)
        .with(keywords.one::<String>("source")?.as_deref(), WriteOptions::source)
        .with_each(keywords.pairs("tag")?, |options, (key, value)| options.tag(&key, &value))
        .dry_run(keywords.flag("dry_run")?))
}

/// The fields of Python's `Reading`, with a list of pairs for each of its dictionaries.
#[derive(IntoPyObject)]
pub struct ReadingFields {
    text: String,
    source: String,
    layout: &'static str,
    tool: Option<String>,
    roles: Vec<(String, &'static str)>,
    directions: Vec<(String, &'static str)>,
    units: Vec<(String, Option<&'static str>)>,
    objective: Option<String>,
    statuses: Vec<(String, bool)>,
    ranking: Vec<(String, f64)>,
}

impl From<&Reading> for ReadingFields {
    fn from(reading: &Reading) -> Self {
        let metrics = reading.metrics.iter();
        Self {
            text: reading.to_string(),
            source: reading.source.clone(),
            layout: reading.layout.name(),
            tool: reading.tool.clone(),
            roles: reading.columns.iter().map(|column| (column.name.clone(), column.role.name())).collect(),
            directions: metrics
                .clone()
                .map(|metric| (metric.name.clone(), metric.direction.name()))
                .collect(),
            units: metrics.map(|metric| (metric.name.clone(), metric.unit.map(Unit::name))).collect(),
            objective: reading.objective.as_ref().map(|objective| objective.metric.clone()),
            statuses: reading.statuses.iter().map(|status| (status.word.clone(), status.succeeded)).collect(),
            ranking: reading.ranking.iter().map(|own| (own.algorithm.clone(), own.mean)).collect(),
        }
    }
}
