//! What changed.

use std::path::PathBuf;

use pyo3::prelude::*;
use pyo3::types::PyDict;
use whichalgo::ChangeOptions;

use crate::answer::Answer;
use crate::call::Call;
use crate::keywords::Builder;
use crate::store::Store;

#[pyfunction]
pub fn changes(store: &Store, keywords: Bound<'_, PyDict>) -> PyResult<Answer> {
    let mut call = Call::on(store, keywords)?;
    let selector: Option<PathBuf> = call.keywords.one("selector")?;
    call.keywords.inputs.extend(selector.clone());
    let lists_findings = call.keywords.flag("findings")?;
    let plot = call.chart_output("plot")?;
    let out = call.table_output("out")?;
    let settings = call.apply(ChangeOptions::new().control(call.control()))?;
    let settings = settings.with(selector, ChangeOptions::selector);
    call.run(|| {
        let report = store.snapshot()?.changes(&settings)?;
        let chart = report.chart();
        plot.iter().zip(&chart).try_for_each(|(file, chart)| chart.save(file))?;
        let table = if lists_findings { report.findings_table() } else { report.to_table() };
        out.iter().try_for_each(|out| if lists_findings { table.save(out) } else { report.save(out) })?;
        Ok(Answer::drawn(table, chart, Vec::new()))
    })
}
