//! Writes. Python gathers the steps of one, and the store is locked only while they are committed.

use std::path::PathBuf;

use pyo3::prelude::*;
use pyo3::types::PyDict;
use whichalgo::{Direction, Inputs, Objective, Result, Source, WriteOptions};

use crate::answer::Answer;
use crate::call::Call;
use crate::datasets::dataset_inputs;
use crate::facts::{self, Step};
use crate::keywords::{Builder, Keywords, parse};
use crate::messages::misuse;
use crate::options::StatedObjective;
use crate::store::Store;

#[pyclass(module = "whichalgo._native")]
#[derive(Default)]
pub struct Transaction {
    steps: Vec<Step>,
    /// The files that the steps read.
    inputs: Vec<PathBuf>,
}

impl Transaction {
    fn push(&mut self, step: impl Fn(&mut whichalgo::Transaction<'_>) -> Result<()> + Send + Sync + 'static) {
        self.steps.push(Box::new(step));
    }

    fn add(
        &mut self,
        keywords: Bound<'_, PyDict>,
        take: fn(&mut Keywords<'_>) -> PyResult<Step>,
    ) -> PyResult<()> {
        let mut keywords = Keywords::new(keywords);
        let step = take(&mut keywords)?;
        keywords.finish()?;
        self.steps.push(step);
        Ok(())
    }
}

#[pymethods]
impl Transaction {
    #[new]
    fn new() -> Self {
        Self::default()
    }

    fn add_run(&mut self, keywords: Bound<'_, PyDict>) -> PyResult<()> {
        self.add(keywords, facts::run)
    }

    fn add_problem(&mut self, keywords: Bound<'_, PyDict>) -> PyResult<()> {
        self.add(keywords, facts::problem)
    }

    fn add_algorithm(&mut self, keywords: Bound<'_, PyDict>) -> PyResult<()> {
        self.add(keywords, facts::algorithm)
    }

    fn add_feature_step(&mut self, keywords: Bound<'_, PyDict>) -> PyResult<()> {
        self.add(keywords, facts::feature_step)
    }

    fn add_inputs(&mut self, keywords: Bound<'_, PyDict>) -> PyResult<()> {
        let mut call = Call::new(keywords)?;
        let inputs = inputs(&mut call)?;
        call.keywords.finish()?;
        self.inputs.append(&mut call.keywords.inputs);
        if !inputs.is_empty() {
            self.push(move |transaction| transaction.add_inputs(&inputs));
        }
        Ok(())
    }

    fn set_direction(&mut self, metric: String, direction: &str) -> PyResult<()> {
        let direction: Direction = parse(direction)?;
        self.push(move |transaction| transaction.set_direction(&metric, direction));
        Ok(())
    }

    fn set_default_objective(&mut self, keywords: Bound<'_, PyDict>) -> PyResult<()> {
        let mut keywords = Keywords::new(keywords);
        let objective = StatedObjective::take(&mut keywords)?.for_query()?;
        keywords.finish()?;
        self.push(move |transaction| transaction.set_default_objective(&objective));
        Ok(())
    }

    fn merge(&mut self, other: Py<Store>) {
        self.inputs.extend(other.get().path().map(PathBuf::from));
        self.push(move |transaction| transaction.merge(&other.get().snapshot()?));
    }

    fn rename(&mut self, keywords: Bound<'_, PyDict>) -> PyResult<()> {
        let mut keywords = Keywords::new(keywords);
        let new: String = keywords.required("to")?;
        match (keywords.one::<String>("problem")?, keywords.one::<String>("algorithm")?) {
            (Some(old), None) => self.push(move |transaction| transaction.rename_problem(&old, &new)),
            (None, Some(old)) => self.push(move |transaction| transaction.rename_algorithm(&old, &new)),
            _ => return Err(misuse("give the present name as either problem= or algorithm=")),
        }
        keywords.finish()
    }

    fn retire(&mut self, keywords: Bound<'_, PyDict>) -> PyResult<()> {
        let mut keywords = Keywords::new(keywords);
        let undo = keywords.flag("undo")?;
        let algorithms: Option<Vec<String>> = keywords.many("algorithm")?;
        for name in algorithms.ok_or_else(|| misuse("name the algorithm to retire"))? {
            self.push(
                move |transaction| if undo { transaction.unretire(&name) } else { transaction.retire(&name) },
            );
        }
        keywords.finish()
    }

    fn remove(&mut self, keywords: Bound<'_, PyDict>) -> PyResult<()> {
        let mut keywords = Keywords::new(keywords);
        let removal = crate::maintain::removal(&mut keywords)?;
        keywords.finish()?;
        self.push(move |transaction| transaction.remove(&removal));
        Ok(())
    }

    fn commit(&self, store: &Store, keywords: Bound<'_, PyDict>) -> PyResult<Answer> {
        let mut call = Call::on(store, keywords)?;
        call.keywords.inputs.extend(self.inputs.iter().cloned());
        let options = write_options(&mut call)?;
        let apply = |transaction: &mut whichalgo::Transaction<'_>| {
            self.steps.iter().try_for_each(|step| step(transaction))
        };
        call.write(|| Ok(store.database.write_with(&options, apply)?.into()))
    }
}

fn write_options(call: &mut Call<'_>) -> PyResult<WriteOptions> {
    let options = call.write_options();
    let keywords = &mut call.keywords;
    let batch: Option<String> = keywords.one("batch")?;
    let source: Option<String> = keywords.one("source")?;
    let options = options
        .with(keywords.choice("on_conflict")?, WriteOptions::on_conflict)
        .with(keywords.one("cutoff")?, WriteOptions::cutoff)
        .with(batch.as_deref(), WriteOptions::batch)
        .with(source.as_deref(), WriteOptions::source)
        .dry_run(keywords.flag("dry_run")?);
    Ok(keywords.pairs("tag")?.iter().fold(options, |options, (key, value)| options.tag(key, value)))
}

type AddTable = fn(Inputs, Source) -> Inputs;

const TABLES: &[(&str, AddTable)] = &[
    ("results", Inputs::results),
    ("features", Inputs::features),
    ("labels", Inputs::labels),
    ("ranks", Inputs::ranks),
    ("disagreement", Inputs::disagreement),
];

fn inputs(call: &mut Call<'_>) -> PyResult<Inputs> {
    let mut inputs = dataset_inputs(call)?;
    let keywords = &mut call.keywords;
    for (name, add) in TABLES {
        inputs = keywords.sources(name)?.into_iter().fold(inputs, add);
    }
    inputs = keywords.input_paths("aslib")?.into_iter().fold(inputs, Inputs::aslib);
    for (role, column) in keywords.pairs("column")? {
        inputs = inputs.column(parse(&role)?, &column);
    }
    Ok(inputs.with(keywords.one::<String>("problem")?.as_deref(), Inputs::problem_name))
}

#[pyfunction]
pub fn ingest(store: &Store, keywords: Bound<'_, PyDict>) -> PyResult<Answer> {
    let mut call = Call::on(store, keywords)?;
    let StatedObjective { metric, objective, directions } = StatedObjective::take(&mut call.keywords)?;
    let inputs = inputs(&mut call)?.with(metric.as_deref(), Inputs::metric_name);
    let dump = call.keywords.input_path("dump")?;
    if inputs.is_empty() && dump.is_none() && directions.is_empty() && objective == Objective::new() {
        return Err(misuse(
            "there is nothing to ingest; give results=, features=, problems= or another input",
        ));
    }
    let unnamed = directions.iter().find(|stated| stated.metric.is_none()).map(|stated| stated.direction);
    let options = write_options(&mut call)?.with(unnamed, WriteOptions::direction);
    let objective = objective.with(unnamed.filter(|_| inputs.is_empty()), Objective::direction);
    let write = |transaction: &mut whichalgo::Transaction<'_>| {
        dump.iter().try_for_each(|folder| transaction.restore(folder))?;
        for stated in &directions {
            stated
                .metric
                .iter()
                .try_for_each(|metric| transaction.set_direction(metric, stated.direction))?;
        }
        transaction.set_default_objective(&objective)?;
        if inputs.is_empty() { Ok(()) } else { transaction.add_inputs(&inputs) }
    };
    call.write(|| Ok(store.database.write_with(&options, write)?.into()))
}
