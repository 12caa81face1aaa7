//! Expiry: dropping old ingests, so that a store which is written for ever stays bounded.
//!
//! Unlike an undo it corrects nothing. Settings stay, runs keep their repetitions, and what is left keeps its
//! description, whichever ingest gave that.

use std::collections::{BTreeMap, BTreeSet};
use std::sync::{Mutex, PoisonError};

use whichalgo_core::error::{Result, counted, list_names};
use whichalgo_core::message::{Field, notice};

use super::flush::flush;
use super::options::since_epoch;
use super::removal_options::Expiry;
use super::state::WriteState;
use super::undo::Undo;
use super::{algorithms, edit, steps};
use crate::store::{AlgorithmRecord, Facts, IngestRecord, StepLayer, StoredProblem};

type Ids = BTreeSet<u32>;

pub(super) fn expire(write: &mut WriteState<'_>, expiry: &Expiry) -> Result<()> {
    flush(write)?;
    let stored = BTreeMap::from_iter(write.writer.tables().ingests()?);
    let mut expired = due_ingests(write, expiry, &stored);
    spare_those_relied_on(write, &mut expired, &stored);
    if expired.is_empty() {
        write.notice(notice!(NothingStored, "no ingest has expired"));
        return Ok(());
    }
    let mut describers = expire_problems(write, &expired)?;
    describers.extend(expire_configurations(write, &expired)?);
    describers.extend(expire_steps(write, &expired));
    for id in expired.difference(&describers) {
        write.writer.delete_ingest(*id, &stored[id])?;
        write.effects.changed_data = true;
    }
    let mut text = format!("{} expired", counted(expired.len(), "ingest"));
    if !describers.is_empty() {
        text += &format!("; the list keeps {}, for facts that still count", describers.len());
    }
    write.notice(notice!(Method, "{text}").about(Field::Count, expired.len()));
    Ok(())
}

fn due_ingests(write: &WriteState<'_>, expiry: &Expiry, stored: &BTreeMap<u32, IngestRecord>) -> Ids {
    let now = since_epoch().as_secs_f64();
    let is_old = |record: &IngestRecord| {
        expiry.older_than.is_none_or(|age| now - record.time as f64 >= age.as_secs_f64())
    };
    // What this write has added is the newest of all.
    let own = write.ingests.records.iter().filter(|(id, _)| write.effects.ingests_used.contains(id));
    let own_count = own.filter(|(_, record)| expiry.applies_to(record)).count();
    let kept = expiry.keep_last.unwrap_or(0).saturating_sub(own_count);
    let newest_first = stored.iter().rev().filter(|(_, record)| expiry.applies_to(record));
    newest_first.skip(kept).filter(|(_, record)| is_old(record)).map(|(&id, _)| id).collect()
}

/// An ingest that holds values for one that stays must stay too.
fn spare_those_relied_on(
    write: &mut WriteState<'_>,
    expired: &mut Ids,
    stored: &BTreeMap<u32, IngestRecord>,
) {
    let staying = stored.iter().filter(|(id, _)| !expired.contains(id));
    let mut needed: Vec<u32> = staying.flat_map(|(_, record)| &record.history.relies_on).copied().collect();
    needed.extend(write.effects.reliances.iter().map(|reliance| reliance.on));
    let mut spared = Ids::new();
    while let Some(id) = needed.pop() {
        if expired.remove(&id) {
            spared.insert(id);
            needed.extend(&stored[&id].history.relies_on);
        }
    }
    if !spared.is_empty() {
        let notice = notice!(
            LeftOut,
            "kept {} ({}) whose values newer ones rely on",
            counted(spared.len(), "old ingest"),
            list_names(spared.iter().map(u32::to_string))
        );
        write.notice(notice.about(Field::Count, spared.len()));
    }
}

/// Gives the expired ingests whose facts stay.
fn expire_problems(write: &mut WriteState<'_>, expired: &Ids) -> Result<Ids> {
    let undo = Undo::new(expired.clone(), false, &write.catalog);
    let describers = Mutex::new(Ids::new());
    let loses_something = |problem: &StoredProblem| {
        let layers = staying_layers(problem, expired);
        let staying = layers.iter().map(|layer| layer.ingest).filter(|ingest| expired.contains(ingest));
        describers.lock().unwrap_or_else(PoisonError::into_inner).extend(staying);
        layers.len() < problem.record.layers.len()
            || problem.runs.rows.iter().any(|row| undo.covers(row.ingest))
    };
    let drop_expired = |problem: &mut StoredProblem| {
        problem.record.layers = staying_layers(problem, expired).into_iter().cloned().collect();
        problem.runs = undo.without_moving_runs(problem)?;
        Ok(())
    };
    // An edit counts a run that loses a replaced value as restored, but here its value stays as it is.
    let replaced = write.changes.runs.replaced;
    edit::edit_all(write, loses_something, drop_expired)?;
    write.changes.runs.replaced = replaced;
    Ok(describers.into_inner().unwrap_or_else(PoisonError::into_inner))
}

/// A problem of which anything is left keeps the facts that count.
fn staying_layers<'p>(problem: &'p StoredProblem, expired: &Ids) -> Vec<&'p Facts> {
    let layers = &problem.record.layers;
    let of_runs = problem.runs.rows.iter().map(|row| row.ingest);
    if layers.iter().map(|layer| layer.ingest).chain(of_runs).all(|ingest| expired.contains(&ingest)) {
        return Vec::new();
    }
    let with_liveness = layers.iter().zip(Facts::are_live(layers));
    with_liveness
        .filter(|(layer, is_live)| *is_live || !expired.contains(&layer.ingest))
        .map(|(layer, _)| layer)
        .collect()
}

/// Gives the expired ingests whose families and parameters stay.
fn expire_configurations(write: &mut WriteState<'_>, expired: &Ids) -> Result<Ids> {
    let mut describers = Ids::new();
    for id in write.catalog.described.clone() {
        let record = write.writer.tables().described_algorithm(id)?;
        let is_left = write.catalog.algorithms.uses(id) > 0
            || record.layers.iter().any(|layer| !expired.contains(&layer.ingest));
        let staying = if is_left { last_givers(&record) } else { Ids::new() };
        algorithms::remove_configurations(write, &[id], |ingest| {
            expired.contains(&ingest) && !staying.contains(&ingest)
        })?;
        describers.extend(staying.intersection(expired));
    }
    Ok(describers)
}

/// The ingests that last gave an algorithm's family, and each of its parameters.
fn last_givers(record: &AlgorithmRecord) -> Ids {
    let mut of_family = None;
    let mut of_parameter = BTreeMap::new();
    for layer in &record.layers {
        if layer.configuration.family.is_some() {
            of_family = Some(layer.ingest);
        }
        of_parameter.extend(layer.configuration.parameters.keys().map(|name| (name, layer.ingest)));
    }
    of_parameter.into_values().chain(of_family).collect()
}

/// Every step keeps its last definition. Gives the expired ingests that made those.
fn expire_steps(write: &mut WriteState<'_>, expired: &Ids) -> Ids {
    let definer = |layer: &StepLayer| (layer.definition.name.clone(), layer.ingest);
    let last: BTreeMap<String, u32> = write.catalog.step_layers.iter().map(definer).collect();
    let counts = write.changes.steps;
    steps::remove_step_layers(write, |layer| {
        expired.contains(&layer.ingest) && last[&layer.definition.name] != layer.ingest
    });
    write.changes.steps = counts;
    last.into_values().filter(|ingest| expired.contains(ingest)).collect()
}
