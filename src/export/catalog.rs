//! The columns of the tables that are not about problems: ingests, algorithms, parameters and steps.

use std::collections::{BTreeMap, BTreeSet};

use whichalgo_core::algorithm::Configuration;
use whichalgo_core::error::Result;
use whichalgo_tables::table::Columns;

use super::ParameterColumns;
use super::output::Stream;
use crate::store::{Catalog, IngestRecord, Tables};

/// Parameter values per batch, which bounds the memory of a wide table.
const BATCH_CELLS: usize = 1 << 18;

pub(super) fn ingests(ingests: &[(u32, IngestRecord)]) -> Columns {
    let records = || ingests.iter().map(|(_, record)| record);
    let mut columns = Columns::new()
        .count("id", ingests.iter().map(|&(id, _)| id as usize))
        .text("time", records().map(IngestRecord::time_in_words))
        .text("source", records().map(|record| &record.source))
        .optional_text("batch", records().map(|record| record.batch.as_ref()));
    for key in BTreeSet::from_iter(records().flat_map(|record| record.tags.keys())) {
        columns = columns.optional_text(&format!("tag.{key}"), records().map(|record| record.tags.get(key)));
    }
    columns
}

pub(super) fn algorithms(catalog: &Catalog, is_wanted: impl Fn(u32) -> bool) -> Columns {
    let names = &catalog.algorithms;
    let ids: Vec<u32> = catalog.known_algorithms().filter(|&id| is_wanted(id)).collect();
    let mut aliases = BTreeMap::<&str, Vec<&str>>::new();
    for (alias, name) in names.aliases() {
        aliases.entry(name).or_default().push(alias);
    }
    Columns::new()
        .text("algorithm", ids.iter().map(|&id| names.name(id)))
        .count("problems", ids.iter().map(|&id| names.uses(id) as usize))
        .flag("retired", ids.iter().map(|id| catalog.retired.contains(id)))
        .optional_text("aliases", ids.iter().map(|&id| Some(aliases.get(names.name(id))?.join(", "))))
}

pub(super) fn steps(catalog: &Catalog) -> Columns {
    let steps = catalog.feature_steps();
    let list = |names: &[String]| (!names.is_empty()).then(|| names.join(";"));
    Columns::new()
        .text("step", steps.iter().map(|step| &step.name))
        .optional_text("requires", steps.iter().map(|step| list(&step.requires)))
        .optional_text("features", steps.iter().map(|step| list(&step.provides)))
        .flag("default", steps.iter().map(|step| step.is_default))
}

/// A first pass finds the columns and their types.
pub(super) fn parameters<'a>(
    tables: &'a dyn Tables,
    catalog: &'a Catalog,
    is_wanted: impl Fn(u32) -> bool,
) -> Result<Stream<'a>> {
    let is_listed = |id: &u32| catalog.described.contains(id) && is_wanted(*id);
    let ids: Vec<u32> = catalog.algorithms.by_name().filter(is_listed).collect();
    let read = move |&id: &u32| Ok((id, tables.described_algorithm(id)?.into_configuration()));
    let mut layout = ParameterColumns::default();
    for id in &ids {
        let (_, configuration) = read(id)?;
        layout.admit(&configuration);
    }
    let batch_size = (BATCH_CELLS / layout.count().max(16)).max(1);
    let batches: Vec<Vec<u32>> = ids.chunks(batch_size).map(Vec::from).collect();
    let batches = batches.into_iter().map(move |ids| ids.iter().map(read).collect());
    Ok(Stream::of_batches(batches, move |rows: &[(u32, Configuration)]| {
        let names = Columns::new().text("algorithm", rows.iter().map(|&(id, _)| catalog.algorithms.name(id)));
        layout.add_to(names, &Vec::from_iter(rows.iter().map(|(_, configuration)| configuration)))
    }))
}
