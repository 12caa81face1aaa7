//! Tables and datasets on their way into a store, and how they were read.

use pyo3::prelude::*;
use pyo3::types::PyDict;
use whichalgo::frontend::{check_writable, check_write_options};
use whichalgo::reading::Reading;
use whichalgo::{Inputs, Notice, NoticeKind, Objective, Source, Unit};

use crate::answer::Answer;
use crate::call::Call;
use crate::datasets::dataset_inputs;
use crate::keywords::Builder;
use crate::messages::exception;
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
    let options = call.write_options()?;
    let explain = call.keywords.flag("explain")?;
    let reading_file = call.output("save_reading")?;
    reading_file.as_deref().map_or(Ok(()), check_writable).map_err(exception)?;
    call.write(|| {
        check_write_options(&inputs, &options)?;
        let mut answer = Answer::from(store.database.write_with(&options, |tx| tx.add_inputs(&inputs))?);
        if explain {
            answer.table = Reading::table(&answer.readings);
        }
        if let Some(Err(error)) = reading_file.map(|file| Reading::save(&answer.readings, file)) {
            let text = format!("the work is done, but its reading was not saved: {error}");
            answer.notices.push(Notice::new(NoticeKind::LeftOut, text));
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
    inputs = inputs.with(keywords.input_path("reading")?, Inputs::reading);
    call.given::<Objective>()?.add_objective(inputs).map_err(exception)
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
