//! The plots of a notebook, and tables as text for a document.

use pyo3::prelude::*;
use whichalgo::frontend::RangeRow;

use crate::messages::exception;
use crate::stream;

/// Python's `Mark`.
#[derive(FromPyObject)]
pub struct Mark {
    label: String,
    value: Option<f64>,
    low: Option<f64>,
    high: Option<f64>,
    highlighted: bool,
}

/// SVG, or the empty string where there are not two values to compare.
#[pyfunction]
pub fn range_plot(title: &str, marks: Vec<Mark>) -> String {
    let row = |mark: Mark| RangeRow {
        name: mark.label,
        value: mark.value.unwrap_or(f64::NAN),
        low: mark.low.unwrap_or(f64::NAN),
        high: mark.high.unwrap_or(f64::NAN),
        is_highlighted: mark.highlighted,
    };
    let rows: Vec<RangeRow> = marks.into_iter().map(row).collect();
    whichalgo::frontend::range_plot(title, &rows).unwrap_or_default()
}

/// A table in a format that is text.
#[pyfunction]
pub fn typeset(table: &Bound<'_, PyAny>, format: &str) -> PyResult<String> {
    let mut text = Vec::new();
    stream::import(table)?.write(&mut text, format.parse().map_err(exception)?).map_err(exception)?;
    Ok(String::from_utf8(text)?)
}
