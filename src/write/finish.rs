//! The end of a write: the last checks, the derived data, and the report.

use whichalgo_core::error::{Result, counted};
use whichalgo_core::message::{Field, message, notice, setting};

use super::Changes;
use super::derived::{self, Derivation};
use super::flush::flush;
use super::state::WriteState;
use super::{metrics, steps, twins, vectors};
use crate::store::{Decision, FORMAT_VERSION};

pub(super) fn finish(write: &mut WriteState<'_>) -> Result<Decision<Changes>> {
    metrics::apply_given_direction(write);
    vectors::apply_given_embedder(write)?;
    flush(write)?;
    metrics::refuse_reversal_with_runs(write)?;
    if metrics::has_lost_default_metric(write) {
        metrics::drop_default_metric(write);
    } else if write.catalog.objective != write.stored_catalog.objective
        || metrics::reversed_metric(write).is_some()
    {
        metrics::check_new_objective(write)?;
    }
    if write.catalog.step_layers != write.stored_catalog.step_layers || write.effects.removed_step {
        steps::check_step_requirements(write)?;
    }
    twins::file_fingerprints(write)?;
    write.catalog.forget_unused();
    name_sources(write);
    let has_other_effects =
        write.effects.changed_data || changed_settings(write) || write.effects.removed_models;
    let stores_repeats = !write.effects.repeats.is_empty() && (has_other_effects || !is_retry(write)?);
    let changed = write.effects.changed_data || changed_settings(write) || stores_repeats;
    summarise(write);
    let is_old_format = write.writer.is_old_format();
    if changed {
        record_ingests(write)?;
        update_derived_data(write)?;
        write.writer.put_catalog(&write.catalog)?;
    }
    write.control().check()?;
    if write.options.dry_run {
        write.changes.ingest = None;
        write.notice(notice!(NothingStored, "this was a dry run: nothing was stored"));
        return Ok(Decision::Discard(std::mem::take(&mut write.changes)));
    }
    if !changed && !write.effects.removed_models {
        return Ok(Decision::Discard(std::mem::take(&mut write.changes)));
    }
    if is_old_format {
        write.notice(notice!(
            Migrated,
            "the store now has format {FORMAT_VERSION}, which earlier releases cannot open"
        ));
    }
    Ok(Decision::Commit(std::mem::take(&mut write.changes)))
}

fn changed_settings(write: &WriteState<'_>) -> bool {
    let now = &write.catalog;
    let before = &write.stored_catalog;
    now.objective != before.objective || now.maximized != before.maximized || now.retired != before.retired
}

/// Whether all that the write repeats was last given under the same source and tags, so that it adds no owner.
fn is_retry(write: &WriteState<'_>) -> Result<bool> {
    for repeat in &write.effects.repeats {
        let earlier = write.writer.tables().ingest(repeat.on)?;
        let (Some(own), Some(earlier)) = (write.ingests.records.get(&repeat.ingest), earlier) else {
            return Ok(false);
        };
        if own.batch.is_some() || own.source != earlier.source || own.tags != earlier.tags {
            return Ok(false);
        }
    }
    Ok(true)
}

fn update_derived_data(write: &mut WriteState<'_>) -> Result<()> {
    let control = write.control();
    write.catalog.revision += 1;
    if write.effects.has_outdated_targets || Derivation::key_of(&write.catalog) != write.catalog.targets_key {
        derived::rederive_targets(&mut write.writer, &mut write.catalog, control)?;
    }
    // The index says which problems are ranked, which depends on the objective. It has an axis per category and coordinate.
    if write.catalog.targets_key != write.stored_catalog.targets_key
        || !write.catalog.has_feature_types_of(&write.stored_catalog)
    {
        return derived::renew_index(&mut write.writer, &mut write.catalog, control);
    }
    derived::update_index(&mut write.writer, &mut write.catalog, &write.effects.written_problems, control)
}

fn record_ingests(write: &mut WriteState<'_>) -> Result<()> {
    // A write that only copied other ingests must still be known by its batch when it is retried.
    if write.options.batch.is_some() && !write.effects.ingests_used.is_empty() {
        write.effects.ingests_used.insert(write.ingests.current);
    }
    let mut ingests = std::mem::take(&mut write.ingests.records);
    ingests.retain(|id, _| write.effects.ingests_used.contains(id));
    for reliance in &write.effects.reliances {
        if let Some(record) = ingests.get_mut(&reliance.ingest) {
            record.history.relies_on.insert(reliance.on);
        }
    }
    if let Some(own) = ingests.get_mut(&write.ingests.current) {
        own.history.settings = metrics::stated_settings(write);
        own.history.suggested_metric = metrics::suggested_metric(write);
    }
    for (id, record) in ingests {
        write.writer.put_ingest(id, &record)?;
        write.catalog.last_ingest = write.catalog.last_ingest.max(id);
        write.changes.ingest = Some(id.into());
    }
    Ok(())
}

fn name_sources(write: &mut WriteState<'_>) {
    let names = write.sources.names();
    for record in write.ingests.records.values_mut().filter(|record| record.source.is_empty()) {
        record.source.clone_from(&names);
    }
}

fn summarise(write: &mut WriteState<'_>) {
    for id in 0..write.catalog.algorithms.id_limit() as u32 {
        let was_known = write.knew_algorithm.get(id as usize) == Some(&true);
        match (was_known, write.catalog.knows_algorithm(id)) {
            (false, true) => write.changes.algorithms.added += 1,
            (true, false) => write.changes.algorithms.removed += 1,
            _ => {}
        }
    }
    let untested = write.effects.untested_problems.len();
    // It holds for most stores, so only the first ingest says it.
    if untested > 0 && write.catalog.last_ingest <= 1 {
        let notice = notice!(
            LittleEvidence,
            "on {} there are fewer than 5 repetitions or folds, too few for a significance test, so all \
             algorithms close to the best count as tied with it",
            counted(untested, "problem")
        );
        write.notice(notice.about(Field::Count, untested));
    }
    let kept = write.effects.kept;
    if kept > 0 {
        let values = counted(kept, "stored value");
        let notice = notice!(LeftOut, "kept {values} that differed from the new ones");
        write.notice(notice.about(Field::Count, kept));
    }
    if write.catalog.extractors.len() > 1 && write.catalog.extractors != write.stored_catalog.extractors {
        write.notice(notice!(
            ExtractorVersion,
            message![
                "the store now holds features from several versions of the extractor, which may not \
         be comparable; ingest the older datasets again with ",
                setting("on_conflict").to("replace")
            ]
        ));
    }
}
