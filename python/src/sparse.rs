//! SciPy's sparse matrices, which stay sparse.

use pyo3::buffer::{Element, PyBuffer};
use pyo3::prelude::*;
use whichalgo::{Dataset, DatasetOptions, Result, SparseMatrix, Table};

use crate::stream;

/// A dataset as compressed sparse columns, and its target.
pub struct SparseDataset {
    name: String,
    rows: usize,
    starts: Vec<i64>,
    indices: Vec<i64>,
    values: Vec<f64>,
    target: Option<Table>,
}

fn array<T: Element>(given: &Bound<'_, PyAny>, name: &str) -> PyResult<Vec<T>> {
    PyBuffer::get(&given.getattr(name)?)?.to_vec(given.py())
}

impl SparseDataset {
    /// `None` where the Python half gave a path or a table.
    pub fn from_python(given: &Bound<'_, PyAny>) -> PyResult<Option<Self>> {
        if !given.hasattr("starts")? {
            return Ok(None);
        }
        let target = Some(given.getattr("target")?).filter(|target| !target.is_none());
        Ok(Some(Self {
            name: given.getattr("name")?.extract()?,
            rows: given.getattr("rows")?.extract()?,
            starts: array(given, "starts")?,
            indices: array(given, "indices")?,
            values: array(given, "values")?,
            target: target.as_ref().map(stream::import).transpose()?,
        }))
    }

    pub fn read(self, options: &DatasetOptions) -> Result<Dataset> {
        let matrix = SparseMatrix::from_csc(self.rows, &self.starts, &self.indices, &self.values)?;
        match &self.target {
            Some(target) => Dataset::from_sparse_and_table(&self.name, matrix, target, options),
            None => Dataset::from_sparse(&self.name, matrix, None, options),
        }
    }
}
