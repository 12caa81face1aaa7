//! The native half of the Python package: stores, commands and Arrow streams.

mod stream;
mod work;

use std::collections::BTreeMap;
use std::ffi::OsString;
use std::path::PathBuf;

use pyo3::prelude::*;
use pyo3::types::PyCapsule;
use whichalgo::{Database, Dataset, DatasetOptions, ReadOptions, cli};

use crate::work::{exception, interruptibly};

/// An open store.
#[pyclass(frozen, module = "whichalgo._native")]
struct Store(Database);

#[pymethods]
impl Store {
    #[staticmethod]
    fn open(py: Python<'_>, path: PathBuf, read_only: bool) -> PyResult<Self> {
        let open = |_| if read_only { Database::open_read_only(&path) } else { Database::open(&path) };
        interruptibly(py, None, open).map(Self)
    }

    #[staticmethod]
    fn create(py: Python<'_>, path: PathBuf) -> PyResult<Self> {
        interruptibly(py, None, |_| Database::create(&path)).map(Self)
    }

    #[staticmethod]
    fn builtin(py: Python<'_>, name: &str) -> PyResult<Self> {
        interruptibly(py, None, |_| Database::builtin(name)).map(Self)
    }

    #[staticmethod]
    fn builtin_names() -> Vec<&'static str> {
        Database::builtin_names().collect()
    }

    #[staticmethod]
    fn in_memory() -> PyResult<Self> {
        Database::in_memory().map(Self).map_err(exception)
    }
}

/// A command's answer.
#[pyclass(frozen, module = "whichalgo._native")]
struct Answer(whichalgo::Table);

#[pymethods]
impl Answer {
    #[getter]
    fn notices(&self) -> Vec<String> {
        self.0.notices().to_vec()
    }

    /// The protocol lets a producer ignore the schema that is asked for.
    #[pyo3(signature = (requested_schema=None))]
    fn __arrow_c_stream__<'py>(
        &self,
        py: Python<'py>,
        requested_schema: Option<Bound<'py, PyAny>>,
    ) -> PyResult<Bound<'py, PyCapsule>> {
        drop(requested_schema);
        stream::export(py, &self.0)
    }
}

/// Runs a command on `store`. Each of `tables` stands for the file argument of its name.
#[pyfunction]
fn call(
    py: Python<'_>,
    arguments: Vec<OsString>,
    store: Option<&Store>,
    tables: BTreeMap<String, Bound<'_, PyAny>>,
    watcher: Option<Py<PyAny>>,
) -> PyResult<Answer> {
    let mut context = cli::Context::new();
    if let Some(Store(database)) = store {
        context = context.database(database.clone());
    }
    for (name, table) in &tables {
        context = context.table(name, stream::import(table)?);
    }
    interruptibly(py, watcher, |control| cli::call(arguments, &context.control(control))).map(Answer)
}

/// A dataset's attributes, and then its target.
#[pyfunction]
fn read_dataset(py: Python<'_>, path: PathBuf, target: Option<&str>) -> PyResult<Answer> {
    let options = target.into_iter().fold(DatasetOptions::new(), DatasetOptions::target);
    let read = |_| Ok(Dataset::read(&path, &ReadOptions::new(), &options)?.to_table());
    interruptibly(py, None, read).map(Answer)
}

/// The whole command line; gives the exit status.
#[pyfunction]
fn run(py: Python<'_>, arguments: Vec<OsString>) -> u8 {
    py.detach(|| cli::run(arguments))
}

#[pymodule]
mod _native {
    #[pymodule_export]
    use super::{Answer, Store, call, read_dataset, run};

    #[pymodule_export]
    const VERSION: &str = env!("CARGO_PKG_VERSION");
}
