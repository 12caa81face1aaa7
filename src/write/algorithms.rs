//! Adding the families and parameters of algorithms.

use whichalgo_core::algorithm::{Algorithm, Configuration};
use whichalgo_core::error::{Result, bail};
use whichalgo_core::message::Field;

use super::OnConflict;
use super::cells::{CellMerger, MergeRule, StoredValue};
use super::checks::check_name;
use super::outcome::{MergeOutcome, Place};
use super::state::WriteState;
use super::usage::count_configuration;
use crate::store::{AlgorithmRecord, ConfigurationLayer};

/// Algorithms held back before they are merged into the store.
const BUFFERED: usize = 1 << 15;

pub(super) struct PendingAlgorithm {
    id: u32,
    place: Place,
    rule: MergeRule,
    layer: ConfigurationLayer,
}

pub(super) fn add_algorithm(write: &mut WriteState<'_>, algorithm: &Algorithm<'_>) -> Result<()> {
    add_algorithm_by(write, algorithm, write.merge_rule())
}

/// The same for what a reader worked out by itself: unless the write replaces, a stored value stays.
pub(super) fn suggest_algorithm(write: &mut WriteState<'_>, algorithm: &Algorithm<'_>) -> Result<()> {
    let replaces = write.options.on_conflict == OnConflict::Replace;
    let rule = if replaces { OnConflict::Replace } else { OnConflict::Keep };
    add_algorithm_by(write, algorithm, MergeRule::Resolve(rule))
}

fn add_algorithm_by(write: &mut WriteState<'_>, algorithm: &Algorithm<'_>, rule: MergeRule) -> Result<()> {
    buffer_algorithm(write, algorithm, rule)
        .map_err(|error| write.sources.locate_here(error).about(Field::Algorithm, algorithm.name))?;
    if write.pending_algorithms.len() >= BUFFERED {
        write.all_or_nothing(flush_algorithms)?;
    }
    write.control().check()
}

fn buffer_algorithm(write: &mut WriteState<'_>, algorithm: &Algorithm<'_>, rule: MergeRule) -> Result<()> {
    let layer = ConfigurationLayer {
        ingest: write.ingests.current,
        configuration: checked_configuration(algorithm)?,
    };
    let id = write.algorithm_id(algorithm.name)?;
    write.pending_algorithms.push(PendingAlgorithm { id, place: write.sources.place, rule, layer });
    Ok(())
}

pub(super) fn flush_algorithms(write: &mut WriteState<'_>) -> Result<()> {
    let mut pending = std::mem::take(&mut write.pending_algorithms);
    pending.sort_by_key(|algorithm| algorithm.id);
    let mut pending = pending.into_iter().peekable();
    let mut changed = Vec::new();
    while let Some(id) = pending.peek().map(|algorithm| algorithm.id) {
        let stored = stored_algorithm_record(write, id)?;
        let mut record = stored.clone();
        let mut outcome = MergeOutcome::default();
        while let Some(algorithm) = pending.next_if(|algorithm| algorithm.id == id) {
            let place = algorithm.place;
            merge_configuration(&mut record, write.catalog.algorithms.name(id), algorithm, &mut outcome)
                .map_err(|error| write.sources.locate(error, place))?;
        }
        if !outcome.ingests.is_empty() {
            count_configuration(&mut write.catalog, id, &stored, -1);
            count_configuration(&mut write.catalog, id, &record, 1);
            changed.push((id, record));
        }
        write.absorb(outcome);
    }
    write.writer.put_algorithms(&changed)
}

fn stored_algorithm_record(write: &WriteState<'_>, id: u32) -> Result<AlgorithmRecord> {
    if !write.catalog.described.contains(&id) {
        return Ok(AlgorithmRecord::default());
    }
    write.writer.tables().described_algorithm(id)
}

/// Removes those layers of these algorithms whose ingest `is_removed`.
pub(super) fn remove_configurations(
    write: &mut WriteState<'_>,
    ids: &[u32],
    is_removed: impl Fn(u32) -> bool,
) -> Result<()> {
    let mut changed = Vec::new();
    for &id in ids {
        let stored = stored_algorithm_record(write, id)?;
        if !stored.layers.iter().any(|layer| is_removed(layer.ingest)) {
            continue;
        }
        let mut record = stored.clone();
        record.layers.retain(|layer| !is_removed(layer.ingest));
        count_configuration(&mut write.catalog, id, &stored, -1);
        count_configuration(&mut write.catalog, id, &record, 1);
        write.changes.parameters.removed += value_count(stored) - value_count(record.clone());
        write.effects.changed_data = true;
        changed.push((id, record));
    }
    write.writer.put_algorithms(&changed)
}

fn value_count(record: AlgorithmRecord) -> usize {
    let configuration = record.into_configuration();
    configuration.parameters.len() + usize::from(configuration.family.is_some())
}

fn checked_configuration(algorithm: &Algorithm<'_>) -> Result<Configuration> {
    let family = algorithm.family.filter(|family| !family.is_empty());
    family.map_or(Ok(()), |family| check_name("family", family))?;
    let mut configuration = Configuration { family: family.map(Into::into), ..Configuration::default() };
    for &(name, ref value) in &algorithm.parameters {
        check_name("parameter", name)?;
        if matches!(name, "algorithm" | "family") {
            bail!(
                [Parameter: name],
                "{name:?} cannot name a parameter, since tables of parameters use that column; \
                 choose another name, such as \"param_{name}\""
            );
        }
        let Some(value) = value.as_stored() else { continue };
        if configuration.parameters.insert(name.into(), value).is_some() {
            bail!([Parameter: name], "the parameter {name:?} is given twice; give it once");
        }
    }
    Ok(configuration)
}

fn merge_configuration(
    record: &mut AlgorithmRecord,
    name: &str,
    pending: PendingAlgorithm,
    outcome: &mut MergeOutcome,
) -> Result<()> {
    let ConfigurationLayer { ingest, configuration: mut new } = pending.layer;
    let counts = &mut outcome.changes.parameters;
    let mut merger = CellMerger::new(Field::Algorithm, name, ingest, pending.rule);
    let stored_family = record.layers.iter().rev().find_map(|layer| {
        Some(StoredValue { ingest: layer.ingest, value: layer.configuration.family.as_ref()? })
    });
    new.family = new.family.filter(|new| merger.accepts(|| "the family".into(), stored_family, new, counts));
    let stored_parameters = (record.layers.iter())
        .map(|layer| StoredValue { ingest: layer.ingest, value: &layer.configuration.parameters });
    let what = |parameter: &String| format!("the parameter {parameter:?}");
    merger.filter_map(what, stored_parameters, &mut new.parameters, counts);
    if !merger.finish(outcome)? {
        return Ok(());
    }
    match record.layers.last_mut() {
        Some(last) if last.ingest == ingest => last.configuration.overlay(new),
        _ => record.layers.push(ConfigurationLayer { ingest, configuration: new }),
    }
    Ok(())
}
