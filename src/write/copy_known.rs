//! Merging another store's problem into one that this store has already.

use std::collections::BTreeSet;

use whichalgo_core::error::Result;

use super::cells::MergeRule;
use super::copy::{StoreCopy, bind_ingests};
use super::copy_named::{named_facts, named_run};
use super::run_merge::IndexedLog;
use super::state::WriteState;
use super::{facts, runs};
use crate::store::{Catalog, Difference, ProblemRecord, Role, RunLog, RunRow, StoredProblem};

/// A row of another store's log, with the id that its ingest has here.
struct Giver {
    row: usize,
    ingest: u32,
}

/// One of another store's runs, on a problem that this store has too.
struct MergedRun<'a> {
    problem: &'a str,
    /// The runs as they count, and this one's place among them.
    current: &'a RunLog,
    position: usize,
    /// The rows as they are stored, and those that made this run, latest first.
    log: &'a RunLog,
    givers: Vec<Giver>,
}

/// The runs of an algorithm that has none here can meet no other, and so keep their whole history.
pub(super) fn merge_problem(
    copy: &mut StoreCopy<'_, '_>,
    other: &Catalog,
    name: &str,
    problem: &StoredProblem,
) -> Result<()> {
    merge_problem_facts(copy, other, name, &problem.record)?;
    let ran = algorithms_run_on(copy.write, name)?;
    let own_id = |row: &RunRow| copy.write.catalog.algorithms.id(other.algorithms.name(row.algorithm));
    let has_run = |row: &RunRow| own_id(row).is_some_and(|id| ran.contains(&id));
    let known = problem.runs.filter(has_run);
    let new = problem.runs.filter(|row| !has_run(row));
    merge_current_runs(copy, other, name, &known)?;
    copy.write.ingests.copies_history = true;
    copy.add_rows(other, name, &new)
}

fn algorithms_run_on(write: &WriteState<'_>, problem: &str) -> Result<BTreeSet<u32>> {
    let tables = write.writer.tables();
    let Some(id) = ProblemRecord::find(tables, problem)? else { return Ok(BTreeSet::new()) };
    Ok(StoredProblem::load(tables, id)?.runs.rows.iter().map(|row| row.algorithm).collect())
}

fn merge_current_runs(
    copy: &mut StoreCopy<'_, '_>,
    other: &Catalog,
    problem: &str,
    log: &RunLog,
) -> Result<()> {
    let indexed = IndexedLog::of(log);
    let current = log.effective();
    for (position, row) in current.rows.iter().enumerate() {
        let history = indexed.find(row).into_iter().flat_map(|latest| indexed.history(latest));
        let giver = |row: usize| Some(Giver { row, ingest: copy.id_of(log.rows[row].ingest)? });
        let givers = history.filter_map(giver).collect();
        merge_run(copy.write, &MergedRun { problem, current: &current, position, log, givers }, other)?;
    }
    Ok(())
}

fn merge_problem_facts(
    copy: &mut StoreCopy<'_, '_>,
    other: &Catalog,
    name: &str,
    record: &ProblemRecord,
) -> Result<()> {
    let whole = record.facts();
    if record.layers.iter().all(|layer| layer.is_part_of(&whole)) {
        return copy.add_layers(other, name, record);
    }
    if copy.take_ingest_of(record.layers.iter().rev().map(|layer| layer.ingest)) {
        facts::add_problem_with(copy.write, &named_facts(name, &whole, other), |detail| {
            (detail.get)(&whole)
        })?;
    }
    Ok(())
}

/// Merges the run as it counts in the other store. Its other rows follow, so that their ingests own them.
fn merge_run(write: &mut WriteState<'_>, run: &MergedRun<'_>, other: &Catalog) -> Result<()> {
    let whole = &run.current.rows[run.position];
    let scores: Vec<(u32, f64)> = run.current.known_scores(run.position).collect();
    let gave_all = |giver: &&Giver| matches!(run.log.compare(giver.row, whole, &scores), Difference::None);
    let sole_giver = run.givers.iter().rev().find(gave_all);
    let Some(lead) = sole_giver.or(run.givers.first()) else { return Ok(()) };
    if sole_giver.is_none() {
        run.givers.iter().for_each(|giver| bind_ingests(write, lead.ingest, giver.ingest));
    }
    write.ingests.current = lead.ingest;
    runs::buffer_run(
        write,
        &named_run(run.problem, run.current, run.position, other),
        Role::New,
        write.merge_rule(),
    )?;
    for giver in run.givers.iter().filter(|giver| giver.ingest != lead.ingest) {
        if !write.ingests.merged_again.contains(&giver.ingest) {
            write.ingests.current = giver.ingest;
            let shadowed = named_run(run.problem, run.log, giver.row, other);
            runs::buffer_run(write, &shadowed, Role::Yields, MergeRule::Shadowed)?;
        }
    }
    runs::flush_runs_if_due(write)
}
