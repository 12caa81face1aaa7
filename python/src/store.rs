//! An open store, or one moment of it.

use std::path::{Path, PathBuf};

use pyo3::prelude::*;
use whichalgo::{Database, Result, Snapshot};

use crate::work::Worker;

/// Queries take their snapshot inside the work. One that Python held would live on in every traceback,
/// and hold up `compact`.
#[pyclass(frozen, weakref, module = "whichalgo._native")]
pub struct Store {
    pub database: Database,
    /// The moment that it stays at, unless it follows every write.
    pub pinned: Option<Snapshot>,
}

impl Store {
    fn opened(py: Python<'_>, open: impl FnOnce() -> Result<Database> + Send) -> PyResult<Self> {
        Ok(Self { database: Worker::default().run(py, open)?, pinned: None })
    }

    pub fn snapshot(&self) -> Result<Snapshot> {
        self.pinned.clone().map_or_else(|| self.database.snapshot(), Ok)
    }

    pub fn path(&self) -> Option<&Path> {
        self.database.path()
    }

    fn read<T: Send>(&self, py: Python<'_>, read: impl FnOnce(Snapshot) -> T + Send) -> PyResult<T> {
        Worker::default().run(py, || self.snapshot().map(read))
    }
}

fn owned(names: Vec<&str>) -> Vec<String> {
    names.into_iter().map(String::from).collect()
}

#[pymethods]
impl Store {
    #[staticmethod]
    fn open_read_only(py: Python<'_>, path: PathBuf) -> PyResult<Self> {
        Self::opened(py, || Database::open_read_only(path))
    }

    #[staticmethod]
    fn create(py: Python<'_>, path: PathBuf) -> PyResult<Self> {
        Self::opened(py, || Database::create(path))
    }

    #[staticmethod]
    fn builtin(py: Python<'_>, name: &str) -> PyResult<Self> {
        Self::opened(py, || Database::builtin(name))
    }

    #[staticmethod]
    fn builtin_names() -> Vec<&'static str> {
        Database::builtin_names().collect()
    }

    #[staticmethod]
    fn in_memory(py: Python<'_>) -> PyResult<Self> {
        Self::opened(py, Database::in_memory)
    }

    fn pin(&self, py: Python<'_>) -> PyResult<Self> {
        self.read(py, |snapshot| Self { database: self.database.clone(), pinned: Some(snapshot) })
    }

    fn after_fork(&self) {
        self.database.after_fork();
    }

    fn revision(&self, py: Python<'_>) -> PyResult<u64> {
        self.read(py, |snapshot| snapshot.revision())
    }

    fn problem_count(&self, py: Python<'_>) -> PyResult<usize> {
        self.read(py, |snapshot| snapshot.problem_count())
    }

    fn run_count(&self, py: Python<'_>) -> PyResult<usize> {
        self.read(py, |snapshot| snapshot.run_count())
    }

    fn algorithms(&self, py: Python<'_>) -> PyResult<Vec<String>> {
        self.read(py, |snapshot| owned(snapshot.algorithms()))
    }

    fn feature_names(&self, py: Python<'_>) -> PyResult<Vec<String>> {
        self.read(py, |snapshot| owned(snapshot.feature_names()))
    }
}
