//! The columns of what is stored about a batch of problems.

use std::collections::BTreeSet;
use std::sync::Arc;

use arrow_array::{BooleanArray, Float64Array};
use whichalgo_core::feature::are_booleans;
use whichalgo_tables::table::Columns;

use crate::store::{
    Catalog, DETAILS, Detail, DetailKind, Facts, ProblemRecord, RunLog, StoredProblem, VersionOrder,
};
use crate::targets::FeatureColumns;

/// The first release's details stand before the tags, and later ones after, so that no column ever moves.
const DETAILS_BEFORE_TAGS: usize = 6;

fn detail_column(columns: Columns, detail: &Detail, facts: &[&Facts]) -> Columns {
    let values = facts.iter().map(|facts| (detail.get)(facts));
    match detail.kind {
        DetailKind::Text => columns.optional_text(detail.column, values.map(|value| value?.into_text())),
        DetailKind::Count => columns.optional_count(detail.column, values.map(|value| value?.into_count())),
        DetailKind::Seconds => columns.number(detail.column, values.map(|value| value?.into_seconds())),
    }
}

pub(super) fn details(columns: Columns, details: &[Detail], facts: &[&Facts]) -> Columns {
    details.iter().fold(columns, |columns, detail| detail_column(columns, detail, facts))
}

fn names(records: &[ProblemRecord]) -> Columns {
    Columns::new().text("problem", records.iter().map(|record| &record.name))
}

pub(super) fn problems(records: &[ProblemRecord], catalog: &Catalog) -> Columns {
    let facts: Vec<_> = records.iter().map(ProblemRecord::facts).collect();
    let facts: Vec<&Facts> = facts.iter().map(AsRef::as_ref).collect();
    let (first_details, later_details) = DETAILS.split_at(DETAILS_BEFORE_TAGS);
    let mut columns = details(names(records), first_details, &facts);
    for key in catalog.problem_tags.in_use() {
        let name = format!("tag.{}", catalog.problem_tags.name(key));
        columns = columns.optional_text(&name, facts.iter().map(|facts| facts.tags.get(&key)));
    }
    details(columns, later_details, &facts)
}

pub(super) fn features(records: &[ProblemRecord], features: &FeatureColumns) -> Columns {
    let facts: Vec<_> = records.iter().map(ProblemRecord::facts).collect();
    let rows: Vec<Vec<f64>> = facts.iter().map(|facts| features.feature_row(facts)).collect();
    let mut columns = names(records);
    for (column, name) in features.names[..features.single_count()].iter().enumerate() {
        let values = rows.iter().map(|row| row[column]);
        columns = match &features.categories[column] {
            Some(categories) => category_column(columns, name, categories, values),
            None => columns.number(name, values),
        };
    }
    for vector in &features.vectors {
        let cells = facts.iter().map(|facts| facts.vector(vector.id));
        columns = columns.vectors(&vector.name, vector.embedder.as_deref(), cells);
    }
    columns
}

fn category_column(
    columns: Columns,
    name: &str,
    categories: &[String],
    codes: impl Iterator<Item = f64>,
) -> Columns {
    let texts = codes.map(|code| (!code.is_nan()).then(|| &categories[code as usize]));
    if are_booleans(categories) {
        let flags: BooleanArray = texts.map(|text| Some(text? == "true")).collect();
        columns.array(name, Arc::new(flags))
    } else {
        columns.optional_text(name, texts)
    }
}

struct Disagreement<'a> {
    problem: &'a str,
    algorithms: [&'a str; 2],
    share: f64,
}

pub(super) fn disagreements(
    records: &[ProblemRecord],
    catalog: &Catalog,
    is_wanted: impl Fn(u32) -> bool,
) -> Columns {
    let mut rows = Vec::new();
    for record in records {
        for (&(first, second), &share) in &record.facts().disagreements {
            if is_wanted(first) && is_wanted(second) {
                let mut algorithms = [first, second].map(|id| catalog.algorithms.name(id));
                algorithms.sort_unstable();
                rows.push(Disagreement { problem: &record.name, algorithms, share });
            }
        }
    }
    rows.sort_by_key(|row| (row.problem, row.algorithms));
    Columns::new()
        .text("problem", rows.iter().map(|row| row.problem))
        .text("algorithm_a", rows.iter().map(|row| row.algorithms[0]))
        .text("algorithm_b", rows.iter().map(|row| row.algorithms[1]))
        .number("disagreement", rows.iter().map(|row| row.share))
}

struct StepCost<'a> {
    problem: &'a str,
    step: &'a str,
    cost: Option<f64>,
    status: Option<String>,
}

pub(super) fn step_costs(records: &[ProblemRecord], catalog: &Catalog) -> Columns {
    let mut rows = Vec::new();
    for record in records {
        let facts = record.facts();
        for step in BTreeSet::from_iter(facts.steps()) {
            rows.push(StepCost {
                problem: &record.name,
                step: catalog.steps.name(step),
                cost: facts.step_costs.get(&step).copied(),
                status: facts.step_statuses.get(&step).cloned(),
            });
        }
    }
    rows.sort_by_key(|row| (row.problem, row.step));
    Columns::new()
        .text("problem", rows.iter().map(|row| row.problem))
        .text("step", rows.iter().map(|row| row.step))
        .number("cost", rows.iter().map(|row| row.cost))
        .optional_text("status", rows.iter().map(|row| row.status.as_ref()))
}

/// The version that counts comes last, so that it counts again when the export is ingested.
pub(super) fn in_export_order(
    log: &RunLog,
    catalog: &Catalog,
    versions: &VersionOrder,
    is_wanted: impl Fn(u32) -> bool,
) -> RunLog {
    let log = log.effective();
    let is_current = log.is_current(versions);
    let mut order: Vec<usize> =
        (0..log.rows.len()).filter(|&row| is_wanted(log.rows[row].algorithm)).collect();
    order.sort_by_key(|&position| {
        let row = &log.rows[position];
        let version = row.notes().version.map(|word| catalog.words.name(word));
        (catalog.algorithms.name(row.algorithm), is_current[position], version, row.repetition, row.fold)
    });
    log.select(order)
}

/// Metrics keep the order in which they came, since the first is the default.
pub(super) fn runs(
    problems: &[StoredProblem],
    catalog: &Catalog,
    metric_prefix: &str,
    score: fn(&RunLog, usize, u32) -> Option<f64>,
) -> Columns {
    let places =
        || problems.iter().flat_map(|problem| (0..problem.runs.rows.len()).map(move |row| (problem, row)));
    let rows = || problems.iter().flat_map(|problem| &problem.runs.rows);
    let word = |id: u32| catalog.words.name(id);
    let mut columns = Columns::new()
        .text("problem", places().map(|(problem, _)| &problem.record.name))
        .text("algorithm", rows().map(|row| catalog.algorithms.name(row.algorithm)))
        .count("repetition", rows().map(|row| row.repetition as usize))
        .count("fold", rows().map(|row| row.fold as usize));
    for metric in BTreeSet::from_iter(catalog.metrics.in_use()) {
        let scores: Float64Array = places().map(|(problem, row)| score(&problem.runs, row, metric)).collect();
        columns =
            columns.array(&format!("{metric_prefix}{}", catalog.metrics.name(metric)), Arc::new(scores));
    }
    columns
        .number("runtime", rows().map(|row| row.runtime))
        .number("cutoff", rows().map(|row| row.notes().cutoff))
        .text("status", rows().map(|row| row.notes().failure.map_or("ok", word)))
        .optional_text("version", rows().map(|row| row.notes().version.map(word)))
        .number("choice_probability", rows().map(|row| row.notes().choice_probability))
        .count("ingest", rows().map(|row| row.ingest as usize))
}
