//! Schedules of solvers, and what each algorithm of a portfolio is worth.

use pyo3::prelude::*;
use pyo3::types::{PyDict, PyList};
use whichalgo::{Options, PortfolioOptions, Queries, ScheduleOptions, ScheduleStep};

use crate::answer::Answer;
use crate::call::Call;
use crate::facts::GivenFeature;
use crate::keywords::Builder;
use crate::messages::{self, exception};
use crate::queries::NewProblems;
use crate::selector::feature_values;
use crate::store::Store;

#[pyfunction]
pub fn schedule(store: &Store, keywords: Bound<'_, PyDict>) -> PyResult<Answer> {
    let mut call = Call::on(store, keywords)?;
    let settings = call.apply(ScheduleOptions::new())?;
    let options = call.options()?;
    let problems = NewProblems::take(&mut call, None)?;
    let names_no_task = call.task.is_none();
    call.answer(|| {
        let snapshot = store.snapshot()?;
        let queries = problems.map(|problems| problems.queries(&snapshot, &options)).transpose()?;
        let task = queries.as_ref().and_then(Queries::task).filter(|_| names_no_task);
        let scheduler = snapshot.scheduler(&settings, &options.with(task, Options::task))?;
        scheduler.to_table(queries.as_ref()).map(Answer::from)
    })
}

#[pyfunction]
pub fn portfolio(store: &Store, keywords: Bound<'_, PyDict>) -> PyResult<Answer> {
    let mut call = Call::on(store, keywords)?;
    let settings = call.apply(PortfolioOptions::new().control(call.control()))?;
    call.answer(|| {
        let snapshot = store.snapshot()?;
        Ok(snapshot.portfolio(&settings)?.to_table().into())
    })
}

#[pyclass(frozen, module = "whichalgo._native")]
pub struct Scheduler(whichalgo::Scheduler);

/// The fields of Python's `ScheduleStep`, in order.
fn fields(step: &ScheduleStep) -> (&'static str, String, Option<f64>, usize) {
    (step.action.name(), step.name.clone(), step.seconds, step.core)
}

#[pymethods]
impl Scheduler {
    #[new]
    fn new(store: &Store, keywords: Bound<'_, PyDict>) -> PyResult<Self> {
        let mut call = Call::on(store, keywords)?;
        let settings = call.apply(ScheduleOptions::new())?;
        let options = call.options()?;
        call.run(|| {
            let snapshot = store.snapshot()?;
            snapshot.scheduler(&settings, &options).map(Self)
        })
    }

    fn opening<'py>(&self, py: Python<'py>) -> PyResult<Bound<'py, PyList>> {
        PyList::new(py, self.0.opening().iter().map(fields))
    }

    /// Runs on the calling thread, as a selector's pick does.
    fn rest<'py>(&self, features: &Bound<'py, PyAny>) -> PyResult<Bound<'py, PyList>> {
        let steps = self.0.rest_with(&GivenFeature::values(&feature_values(features)?)).map_err(exception)?;
        PyList::new(features.py(), steps.iter().map(fields))
    }

    #[getter]
    fn feature_names(&self) -> Vec<String> {
        self.0.feature_names().to_vec()
    }

    #[getter]
    fn is_static(&self) -> bool {
        self.0.is_static()
    }

    #[getter]
    fn cutoff(&self) -> f64 {
        self.0.cutoff()
    }

    #[getter]
    fn notices<'py>(&self, py: Python<'py>) -> PyResult<Vec<Bound<'py, PyAny>>> {
        messages::notices(py, self.0.notices())
    }
}
