//! Writes. Python gathers the steps of one, and the store is locked only while they are committed.

use std::path::PathBuf;

use pyo3::prelude::*;
use pyo3::types::PyDict;
use whichalgo::{Direction, Objective, Removal, Result};

use crate::answer::Answer;
use crate::call::Call;
use crate::facts::{self, Step};
use crate::ingest::inputs;
use crate::keywords::{Keywords, parse};
use crate::messages::exception;
use crate::messages::misuse;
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
        self.push(move |transaction| transaction.add_inputs(&inputs));
        Ok(())
    }

    fn set_direction(&mut self, metric: String, direction: &str) -> PyResult<()> {
        let direction: Direction = parse(direction)?;
        self.push(move |transaction| transaction.set_direction(&metric, direction));
        Ok(())
    }

    fn set_default_objective(&mut self, keywords: Bound<'_, PyDict>) -> PyResult<()> {
        let mut keywords = Keywords::new(keywords);
        let objective =
            crate::settings::take::<Objective>(&mut keywords)?.apply(Objective::new()).map_err(exception)?;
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
        let removal =
            crate::maintain::removal(crate::settings::take::<Removal>(&mut keywords)?).map_err(exception)?;
        keywords.finish()?;
        self.push(move |transaction| transaction.remove(&removal));
        Ok(())
    }

    fn commit(&self, store: &Store, keywords: Bound<'_, PyDict>) -> PyResult<Answer> {
        let mut call = Call::on(store, keywords)?;
        call.keywords.inputs.extend(self.inputs.iter().cloned());
        let options = call.write_options()?;
        let apply = |transaction: &mut whichalgo::Transaction<'_>| {
            self.steps.iter().try_for_each(|step| step(transaction))
        };
        call.write(|| Ok(store.database.write_with(&options, apply)?.into()))
    }
}
