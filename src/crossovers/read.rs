//! Reads each problem's measurements, and the columns that describe the problems.

use std::collections::{BTreeMap, BTreeSet};

use whichalgo_core::control::Control;
use whichalgo_core::error::Result;
use whichalgo_core::stats::summary::standard_deviation;
use whichalgo_report::page::grouped;

use crate::snapshot::{ResolvedScope, Snapshot, require_some};
use crate::store::ProblemRecord;
use crate::targets::{Standings, successful_scores};

/// How one algorithm did on one problem.
#[derive(Clone, Copy)]
pub(super) struct Measurement {
    pub algorithm: usize,
    /// The mean of its runs; NaN where all failed.
    pub value: f64,
    /// The standard error of that mean; NaN without repeated runs.
    pub error: f64,
}

pub(super) struct Problem {
    pub name: String,
    /// In the order of the algorithms.
    pub measurements: Vec<Measurement>,
}

impl Problem {
    pub fn measurement(&self, algorithm: usize) -> Option<Measurement> {
        let found = self.measurements.binary_search_by_key(&algorithm, |own| own.algorithm);
        found.ok().map(|at| self.measurements[at])
    }
}

/// A feature, a tag or the group.
pub(super) struct Column {
    pub name: String,
    /// By problem: a number, or a position among the `texts`. NaN is none.
    pub codes: Vec<f64>,
    /// Nothing for a numeric feature.
    pub texts: Option<Vec<String>>,
}

impl Column {
    fn of_texts(name: &str, cells: &[Option<&String>]) -> Self {
        let texts = Vec::from_iter(BTreeSet::from_iter(cells.iter().flatten().map(|&text| text.clone())));
        let code = |cell: &Option<&String>| cell.and_then(|text| texts.binary_search(text).ok());
        let codes = cells.iter().map(|cell| code(cell).map_or(f64::NAN, |code| code as f64)).collect();
        Self { name: name.into(), codes, texts: Some(texts) }
    }

    /// As in `threads = 4`.
    pub fn describe(&self, problem: usize) -> String {
        match (self.codes[problem], &self.texts) {
            (code, _) if code.is_nan() => format!("no {}", self.name),
            (code, Some(texts)) => format!("{} = {}", self.name, texts[code as usize]),
            (number, None) => format!("{} = {}", self.name, grouped(number)),
        }
    }
}

pub(super) struct Measured {
    /// Those that have runs, in the order of their names.
    pub problems: Vec<Problem>,
    /// The features, then the tags, then the group.
    pub columns: Vec<Column>,
}

struct Row {
    problem: Problem,
    features: Vec<f64>,
    tags: BTreeMap<u32, String>,
    group: Option<String>,
}

pub(super) fn read(snapshot: &Snapshot, scope: &ResolvedScope, control: &Control) -> Result<Measured> {
    let batches = snapshot.batches(control, |id, record| row(snapshot, scope, id, &record))?;
    let mut rows: Vec<Row> = batches.collect::<Result<Vec<_>>>()?.into_iter().flatten().collect();
    require_some(rows.len())?;
    rows.retain(|row| !row.problem.measurements.is_empty());

    let mut columns = Vec::new();
    for (at, name) in scope.features.names.iter().enumerate() {
        let codes = rows.iter().map(|row| row.features[at] + 0.0).collect();
        columns.push(Column { name: name.clone(), codes, texts: scope.features.categories[at].clone() });
    }
    let tags = &snapshot.catalog().problem_tags;
    for id in tags.by_name() {
        columns
            .push(Column::of_texts(tags.name(id), &Vec::from_iter(rows.iter().map(|row| row.tags.get(&id)))));
    }
    columns.push(Column::of_texts("group", &Vec::from_iter(rows.iter().map(|row| row.group.as_ref()))));
    Ok(Measured { problems: rows.into_iter().map(|row| row.problem).collect(), columns })
}

fn row(snapshot: &Snapshot, scope: &ResolvedScope, id: u32, record: &ProblemRecord) -> Result<Option<Row>> {
    let Some(runs) = scope.runs(snapshot, id, record)? else { return Ok(None) };
    let standings = Standings::from_runs(&runs, &scope.goal, &scope.algorithms);
    let standings = standings.map_err(|error| error.on_problem(&record.name))?.standings;
    let scores = successful_scores(&runs, &scope.goal, &scope.algorithms);
    let mut measurements = Vec::new();
    for (standing, scores) in standings.iter().zip(scores) {
        let Some(algorithm) = scope.algorithms.column(standing.algorithm) else { continue };
        let value = if scores.is_empty() { f64::NAN } else { standing.value };
        let error = standard_deviation(&scores) / (scores.len() as f64).sqrt();
        measurements.push(Measurement { algorithm, value, error });
    }
    let facts = record.facts();
    Ok(Some(Row {
        problem: Problem { name: record.name.clone(), measurements },
        features: scope.features.feature_row(&facts),
        tags: facts.tags.clone(),
        group: facts.group.clone(),
    }))
}
