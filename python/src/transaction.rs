//! Writes. Python gathers the steps of one, and the store is locked only while they are committed.

use std::path::PathBuf;

use pyo3::prelude::*;
use pyo3::types::PyDict;
use whichalgo::{Direction, Inputs, Objective, Problem, Result, Run, Source, WriteOptions};

use crate::answer::Answer;
use crate::call::Call;
use crate::datasets::dataset_inputs;
use crate::keywords::{Builder, Keywords, parse};
use crate::messages::misuse;
use crate::options::StatedObjective;
use crate::store::Store;

type Step = Box<dyn Fn(&mut whichalgo::Transaction<'_>) -> Result<()> + Send + Sync>;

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
}

#[pymethods]
impl Transaction {
    #[new]
    fn new() -> Self {
        Self::default()
    }

    fn add_run(&mut self, keywords: Bound<'_, PyDict>) -> PyResult<()> {
        let mut keywords = Keywords::new(keywords);
        let problem: String = keywords.required("problem")?;
        let algorithm: String = keywords.required("algorithm")?;
        let metrics = keywords.mapping::<f64>("metrics")?;
        let repetition = keywords.one("repetition")?;
        let fold = keywords.one("fold")?;
        let runtime = keywords.one("runtime")?;
        let cutoff = keywords.one("cutoff")?;
        let status: Option<String> = keywords.one("status")?;
        let version: Option<String> = keywords.one("version")?;
        let probability = keywords.one("choice_probability")?;
        keywords.finish()?;
        self.push(move |transaction| {
            let run = Run::new(&problem, &algorithm)
                .with(repetition, Run::repetition)
                .with(fold, Run::fold)
                .with(runtime, Run::runtime)
                .with(cutoff, Run::cutoff)
                .with(status.as_deref(), Run::status)
                .with(version.as_deref(), Run::version)
                .with(probability, Run::choice_probability);
            transaction.add_run(&metrics.iter().fold(run, |run, (name, value)| run.metric(name, *value)))
        });
        Ok(())
    }

    fn add_problem(&mut self, keywords: Bound<'_, PyDict>) -> PyResult<()> {
        let mut keywords = Keywords::new(keywords);
        let name: String = keywords.required("name")?;
        let features = keywords.mapping::<f64>("features")?;
        let group: Option<String> = keywords.one("group")?;
        let fold = keywords.one("fold")?;
        let feature_cost = keywords.one("feature_cost")?;
        let tags = keywords.mapping::<String>("tags")?;
        let labels = keywords.mapping::<bool>("labels")?;
        let ranks = keywords.mapping::<f64>("ranks")?;
        keywords.finish()?;
        self.push(move |transaction| {
            let mut problem = Problem::new(&name)
                .features(features.iter().map(|(name, value)| (name.as_str(), *value)))
                .with(group.as_deref(), Problem::group)
                .with(fold, Problem::fold)
                .with(feature_cost, Problem::feature_cost);
            problem = tags.iter().fold(problem, |problem, (key, value)| problem.tag(key, value));
            problem = labels.iter().fold(problem, |problem, (name, label)| problem.label(name, *label));
            problem = ranks.iter().fold(problem, |problem, (name, rank)| problem.rank(name, *rank));
            transaction.add_problem(&problem)
        });
        Ok(())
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
        let removal = crate::maintain::Removal::take(&mut keywords)?;
        keywords.finish()?;
        self.push(move |transaction| removal.apply(transaction));
        Ok(())
    }

    fn commit(&self, store: &Store, keywords: Bound<'_, PyDict>) -> PyResult<Answer> {
        let mut call = Call::on(store, keywords)?;
        call.keywords.inputs.extend(self.inputs.iter().cloned());
        let options = write_options(&mut call)?;
        let apply = |transaction: &mut whichalgo::Transaction<'_>| {
            self.steps.iter().try_for_each(|step| step(transaction))
        };
        call.answer(|| Ok(store.database.write_with(&options, apply)?.to_table().into()))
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
    call.answer(|| Ok(store.database.write_with(&options, write)?.to_table().into()))
}
