//! What a call gives back.

use std::path::Path;
use std::sync::Arc;

use pyo3::prelude::*;
use pyo3::types::PyCapsule;
use whichalgo::arrow_array::{ArrayRef, RecordBatch, RecordBatchIterator, RecordBatchReader, StringArray};
use whichalgo::reading::Reading;
use whichalgo::{Advice, Changes, Chart, Error, ErrorKind, Format, Notice, Page, Plan, Result, Table};

use crate::ingest::ReadingFields;
use crate::{messages, stream};

/// A table with its notices, and what a notebook needs to show it.
#[pyclass(frozen, module = "whichalgo._native")]
pub struct Answer {
    pub table: Table,
    pub notices: Vec<Notice>,
    /// What the expected values of advice measure, or a plan's trials.
    #[pyo3(get)]
    pub metric: Option<String>,
    /// Which way a plan's metric gets better.
    #[pyo3(get)]
    pub direction: Option<&'static str>,
    /// Advice as gains over a default algorithm, where it has one.
    pub gains: Option<Gains>,
    /// How an ingest read each of its results tables.
    pub readings: Vec<Reading>,
    /// The whole page of a report or a study.
    #[pyo3(get)]
    pub html: Option<String>,
    /// The SVG that a notebook shows above the table.
    #[pyo3(get)]
    pub charts: Vec<String>,
    /// The findings in words, which are shown below the table.
    #[pyo3(get)]
    pub sentences: Vec<String>,
    /// The table with fewer columns, for a screen or a document.
    pub brief: Option<Table>,
}

pub struct Gains {
    table: Table,
    loss: String,
    default_algorithm: String,
}

impl Answer {
    /// `table` is the one of the advice's tables that was asked for.
    pub fn from_advice(advice: Advice, table: Table) -> Self {
        let mut answer = Self::from(table);
        answer.notices.extend(advice.explanation());
        let gains = advice.gain_table().ok().zip(advice.default_algorithm);
        answer.gains =
            gains.map(|(table, default_algorithm)| Gains { table, loss: advice.loss, default_algorithm });
        answer.metric = Some(advice.metric);
        answer
    }

    /// A table that draws itself in a notebook, and says what it found.
    pub fn drawn(table: Table, charts: impl IntoIterator<Item = Chart>, sentences: Vec<String>) -> Self {
        Self { charts: charts.into_iter().map(|chart| chart.svg).collect(), sentences, ..table.into() }
    }

    /// Saves the table, or for a document the brief one.
    pub fn save(&self, file: &Path) -> Result<()> {
        let is_document = matches!(Format::from_path(file)?, Format::Markdown | Format::Latex);
        self.brief.as_ref().filter(|_| is_document).unwrap_or(&self.table).save(file)
    }

    /// One row, or none, of the given columns.
    pub fn from_columns(columns: Vec<(&str, ArrayRef)>, notices: Vec<Notice>) -> Result<Self> {
        let batch = RecordBatch::try_from_iter(columns)
            .map_err(|cause| Error::new(ErrorKind::Input, cause.to_string()))?;
        let schema = batch.schema();
        let table = Table::from_arrow(RecordBatchIterator::new([Ok(batch)], schema))?;
        Ok(Self { notices, ..table.into() })
    }

    /// The answer to an empty selection: the same columns.
    pub fn without_rows(self) -> Result<Self> {
        let schema = self.table.to_arrow().schema();
        Ok(Table::from_arrow(RecordBatchIterator::new([], schema))?.into())
    }

    /// Saves the page if there is a file for it.
    pub fn from_page(page: Page, file: Option<&Path>) -> Result<Self> {
        if let Some(file) = file {
            page.save(file)?;
        }
        let file = StringArray::from(vec![file.map(|file| file.display().to_string())]);
        let verdict = StringArray::from(vec![page.verdict]);
        let columns: Vec<(&str, ArrayRef)> = vec![("file", Arc::new(file)), ("verdict", Arc::new(verdict))];
        Ok(Self { html: Some(page.html), ..Self::from_columns(columns, page.notices)? })
    }
}

impl From<Table> for Answer {
    fn from(table: Table) -> Self {
        Self {
            notices: table.notices().to_vec(),
            table,
            metric: None,
            direction: None,
            gains: None,
            readings: Vec::new(),
            html: None,
            charts: Vec::new(),
            sentences: Vec::new(),
            brief: None,
        }
    }
}

impl From<Plan> for Answer {
    fn from(plan: Plan) -> Self {
        let answer = Self::from(plan.to_table());
        Self { metric: Some(plan.metric), direction: Some(plan.direction.name()), ..answer }
    }
}

impl From<Changes> for Answer {
    fn from(changes: Changes) -> Self {
        Self { readings: changes.readings.clone(), ..changes.to_table().into() }
    }
}

#[pymethods]
impl Answer {
    /// The table of gains, the loss that they are of, and the algorithm that they are over.
    #[getter]
    fn gains(&self) -> Option<(Self, &str, &str)> {
        let gains = self.gains.as_ref()?;
        Some((gains.table.clone().into(), &gains.loss, &gains.default_algorithm))
    }

    #[getter]
    fn brief(&self) -> Option<Self> {
        self.brief.clone().map(Self::from)
    }

    #[getter]
    fn readings(&self) -> Vec<ReadingFields> {
        self.readings.iter().map(ReadingFields::from).collect()
    }

    /// The readings and notices of an ingest, as a person is shown them.
    #[getter]
    fn ingest_notes<'py>(&self, py: Python<'py>) -> PyResult<Vec<Bound<'py, PyAny>>> {
        messages::notices(py, &whichalgo::frontend::ingest_notes(&self.readings, &self.notices))
    }

    #[getter]
    fn notices<'py>(&self, py: Python<'py>) -> PyResult<Vec<Bound<'py, PyAny>>> {
        messages::notices(py, &self.notices)
    }

    /// The protocol lets a producer ignore the schema that is asked for.
    #[pyo3(signature = (requested_schema=None))]
    fn __arrow_c_stream__<'py>(
        &self,
        py: Python<'py>,
        requested_schema: Option<Bound<'py, PyAny>>,
    ) -> PyResult<Bound<'py, PyCapsule>> {
        drop(requested_schema);
        stream::export(py, &self.table)
    }
}
