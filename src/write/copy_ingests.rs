//! Which of another store's ingests are copied, and the ids that they get here.

use std::collections::{BTreeMap, BTreeSet};

use whichalgo_core::error::{Result, counted};
use whichalgo_core::message::{Field, notice};

use super::OnConflict;
use super::state::WriteState;
use crate::store::{Catalog, IngestRecord};

/// What an ingest is known by in another store.
#[derive(PartialEq, Eq, PartialOrd, Ord)]
enum Origin {
    Identity(u64),
    /// Format 1 recorded no identity.
    Source(String),
}

impl Origin {
    fn of(record: &IngestRecord) -> Self {
        record.history.identity.map_or_else(|| Self::Source(record.source.clone()), Self::Identity)
    }
}

pub(super) fn take_ingests_as_they_are(
    write: &mut WriteState<'_>,
    other: &Catalog,
    ingests: Vec<(u32, IngestRecord)>,
) -> BTreeMap<u32, u32> {
    let stated = std::mem::replace(&mut write.catalog.objective, other.objective.clone());
    write.catalog.objective.settings.extend(stated.settings);
    // It is no new choice, so runs that do not suit it must not stop a restore or a salvage.
    write.stored_catalog.objective.clone_from(&other.objective);
    write.catalog.last_ingest = other.last_ingest;
    write.ingests.records = ingests.into_iter().collect();
    write.effects.ingests_used.extend(write.ingests.records.keys());
    write.effects.changed_data = true;
    write.ingests.records.keys().map(|&id| (id, id)).collect()
}

pub(super) fn renumber_ingests(
    write: &mut WriteState<'_>,
    ingests: Vec<(u32, IngestRecord)>,
    is_same_file: bool,
) -> Result<BTreeMap<u32, u32>> {
    let ingests = without_stored_ingests(write, ingests, is_same_file)?;
    if !write.effects.ingests_used.contains(&write.ingests.current) {
        write.ingests.records.remove(&write.ingests.current);
    }
    let ids: BTreeMap<u32, u32> =
        ingests.iter().map(|&(id, _)| id).zip(write.ingests.next_id(&write.catalog)..).collect();
    let now = super::options::since_epoch().as_secs() as i64;
    let stored = write.writer.tables().ingests()?;
    let stored: BTreeSet<_> = stored.iter().map(|(_, record)| (Origin::of(record), &record.tags)).collect();
    for (id, mut record) in ingests {
        let mut tags = record.tags.clone();
        tags.extend(write.options.tags.clone());
        let before = Origin::of(&record);
        record.source = format!("{} (merged; from {})", record.source, record.time_in_words());
        if [before, Origin::of(&record)].into_iter().any(|origin| stored.contains(&(origin, &tags))) {
            write.ingests.merged_again.insert(ids[&id]);
        }
        record.time = now;
        let history = &mut record.history;
        history.relies_on =
            history.relies_on.iter().filter_map(|earlier| ids.get(earlier).copied()).collect();
        history.settings.clear();
        write.ingests.records.insert(ids[&id], record);
    }
    Ok(ids)
}

/// Leaves out the batches that are stored. Appending would also double any other ingest that is.
fn without_stored_ingests(
    write: &mut WriteState<'_>,
    ingests: Vec<(u32, IngestRecord)>,
    is_same_file: bool,
) -> Result<Vec<(u32, IngestRecord)>> {
    let tables = write.writer.tables();
    let appends = write.options.on_conflict == OnConflict::Append;
    let own = BTreeMap::from_iter(if appends { tables.ingests()? } else { Vec::new() });
    let identities: BTreeSet<u64> = own.values().filter_map(|record| record.history.identity).collect();
    let total = ingests.len();
    let mut new = Vec::new();
    for (id, mut record) in ingests {
        let namesake = ingest_of_same_batch(write, &record)?;
        // Two labs may both have a "night-1". Appending cannot compare their values, so it goes by the tags.
        let is_same_batch = namesake.as_ref().is_some_and(|own| {
            own.history.identity == record.history.identity || appends && own.tags == record.tags
        });
        if namesake.is_some() {
            record.batch = None;
        }
        let is_stored = is_same_batch
            || is_same_file && own.contains_key(&id)
            || record.history.identity.is_some_and(|identity| identities.contains(&identity));
        if !is_stored {
            new.push((id, record));
        }
    }
    let stored = total - new.len();
    if stored > 0 {
        let notice = notice!(LeftOut, "left out {} that this store has already", counted(stored, "ingest"));
        write.notice(notice.about(Field::Count, stored));
    }
    Ok(new)
}

fn ingest_of_same_batch(write: &WriteState<'_>, record: &IngestRecord) -> Result<Option<IngestRecord>> {
    let tables = write.writer.tables();
    let Some(batch) = &record.batch else { return Ok(None) };
    let Some(id) = tables.ingest_of_batch(batch)? else { return Ok(None) };
    tables.ingest(id)
}

pub(super) fn apply_options_to_ingest(write: &mut WriteState<'_>, id: u32) {
    let Some(record) = write.ingests.records.get_mut(&id) else { return };
    record.tags.extend(write.options.tags.clone());
    if let Some(source) = &write.options.source {
        record.source.clone_from(source);
    }
}
