//! A store described in a table.

use std::collections::BTreeMap;

use crate::error::Result;
use crate::snapshot::{ModelHeader, Snapshot};
use crate::store::Catalog;
use crate::table::{Columns, Table};
use crate::targets::Objective;
use crate::write::derived::allowed_writes;

pub(crate) fn info(snapshot: &Snapshot) -> Result<Table> {
    let catalog = snapshot.catalog();
    let tables = snapshot.tables();
    let metric = |id: u32| format!("{} ({})", catalog.metrics.name(id), catalog.direction(id));
    let mut rows = vec![
        ("format", tables.format()?.to_string()),
        ("revision", catalog.revision.to_string()),
        ("problems", catalog.problem_count.to_string()),
        ("algorithms", catalog.active_algorithms().len().to_string()),
        ("retired algorithms", catalog.retired.len().to_string()),
        ("features", catalog.features.in_use().len().to_string()),
        ("runs", catalog.run_count.to_string()),
        ("problems with given labels or ranks", catalog.given_count.to_string()),
        ("ingests", tables.ingest_count()?.to_string()),
        ("metrics", joined(catalog.metrics.in_use().into_iter().map(metric))),
        ("extractor version", joined(catalog.extractors.keys().map(u32::to_string))),
        ("scale", scale(snapshot)?),
        ("objective", objective(catalog)),
        ("tasks", with_counts(&catalog.tasks)),
        ("algorithms with parameters", unless_zero(catalog.described.len())),
        ("families", with_counts(&catalog.families)),
        ("parameters", unless_zero(catalog.parameters.len())),
        ("feature steps", joined(catalog.feature_steps().into_iter().map(|step| step.name))),
    ];
    for (key, label) in tables.model_labels::<ModelHeader>()? {
        let is_usable = label.is_current(snapshot) || label.follows_writes;
        rows.push((if is_usable { "saved model" } else { "stale model" }, key));
    }
    rows.retain(|(_, value)| !value.is_empty());
    let (items, values): (Vec<&str>, Vec<String>) = rows.into_iter().unzip();
    let notices = Vec::from_iter(tables.notice_of_unknown_tables());
    Ok(Columns::new().text("item", items).text("value", values).table(notices))
}

fn joined(items: impl Iterator<Item = String>) -> String {
    items.collect::<Vec<_>>().join(", ")
}

fn with_counts(counts: &BTreeMap<String, u64>) -> String {
    joined(counts.iter().map(|(name, count)| format!("{name} ({count})")))
}

fn unless_zero(count: usize) -> String {
    if count == 0 { String::new() } else { count.to_string() }
}

fn objective(catalog: &Catalog) -> String {
    match Objective::new().resolve(catalog) {
        _ if catalog.run_count == 0 => String::new(),
        Ok(goal) => goal.to_string(),
        Err(error) => error.to_string(),
    }
}

fn scale(snapshot: &Snapshot) -> Result<String> {
    let Some(revision) = snapshot.catalog().index_revision else { return Ok("follows every write".into()) };
    let written = snapshot.tables().count_written_since_index()?;
    let allowed = allowed_writes(snapshot.catalog());
    Ok(format!(
        "kept since revision {revision}, with {written} problems written since; \
         renewed above {allowed}, by a new feature, or by `compact`"
    ))
}
