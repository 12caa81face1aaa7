//! The fitted schema of a model's columns.

use pyo3::prelude::*;
use whichalgo::TableSchema;

use crate::answer::Answer;
use crate::messages::exception;
use crate::stream;
use crate::work::Worker;

/// It pickles as JSON.
#[pyclass(frozen, module = "whichalgo._native")]
pub struct Schema(TableSchema);

/// One thread, since the estimator's own settings say how many cores it may take.
fn worker() -> Worker {
    Worker::new(1, true)
}

#[pymethods]
impl Schema {
    #[new]
    fn from_json(json: &str) -> PyResult<Self> {
        TableSchema::from_json(json).map(Self).map_err(exception)
    }

    fn __getnewargs__(&self) -> (String,) {
        (self.0.to_json(),)
    }

    #[staticmethod]
    fn fit(attributes: &Bound<'_, PyAny>, target: Option<&Bound<'_, PyAny>>) -> PyResult<Self> {
        let table = stream::import(attributes)?;
        let target = target.map(stream::import).transpose()?;
        worker().run(attributes.py(), || TableSchema::fit(&table, target.as_ref())).map(Self)
    }

    fn read(&self, table: &Bound<'_, PyAny>) -> PyResult<Answer> {
        let imported = stream::import(table)?;
        worker().run(table.py(), || self.0.read(&imported)).map(Answer::from)
    }

    #[getter]
    fn level_counts(&self) -> Vec<usize> {
        self.0.level_counts()
    }

    #[getter]
    fn left_out(&self) -> Vec<(&str, &'static str)> {
        self.0.left_out().collect()
    }

    #[getter]
    fn time_column(&self) -> Option<usize> {
        self.0.time_column()
    }
}
