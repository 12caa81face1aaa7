//! Finding stored problems and algorithms, and editing problems in place. Renames and removals build on it.

use foldhash::HashMap;
use whichalgo_core::error::{Result, bail, list_names};
use whichalgo_core::message::{command, message};

use super::Changes;
use super::flush::flush;
use super::rewrite::{Rewrite, RunsState, rewrite};
use super::state::WriteState;
use super::usage::Usage;
use super::window::Window;
use crate::store::{Facts, ProblemRecord, Sealed, StoredProblem};

/// A tag of a problem that is stored or was added; empty where it has none, and nothing for no such problem.
#[cfg(feature = "import")]
pub(super) fn problem_tag(write: &mut WriteState<'_>, problem: &str, key: &str) -> Result<Option<String>> {
    flush(write)?;
    let tables = write.writer.tables();
    let Some(id) = ProblemRecord::find(tables, problem)? else { return Ok(None) };
    let record = ProblemRecord::load(tables, id)?;
    let tag = write.catalog.problem_tags.id(key).and_then(|key| record.facts().tags.get(&key).cloned());
    Ok(Some(tag.unwrap_or_default()))
}

pub(super) fn stored_problem(write: &mut WriteState<'_>, name: &str) -> Result<u32> {
    flush(write)?;
    let Some(id) = ProblemRecord::find(write.writer.tables(), name)? else {
        let list = command("export").with("table").to("problems");
        bail!([Problem: name], message!["the store has no problem {name:?}; ", list, " lists them"]);
    };
    Ok(id)
}

pub(super) fn stored_algorithm(write: &mut WriteState<'_>, name: &str) -> Result<u32> {
    flush(write)?;
    let catalog = &write.catalog;
    let Some(id) = catalog.algorithms.id(name).filter(|&id| catalog.knows_algorithm(id)) else {
        let known = list_names(catalog.known_algorithms().map(|id| catalog.algorithms.name(id)));
        bail!([Algorithm: name], "the store has no algorithm {name:?}; it has {known}");
    };
    Ok(id)
}

pub(super) fn edit_one(
    write: &mut WriteState<'_>,
    id: u32,
    edit: impl FnOnce(&mut StoredProblem) -> Result<()>,
) -> Result<()> {
    write.all_or_nothing(|write| {
        let changed = edited(write, id, edit)?;
        rewrite(write, vec![changed])
    })
}

/// Applies an edit to every problem that it `concerns`.
pub(super) fn edit_all(
    write: &mut WriteState<'_>,
    concerns: impl Fn(&StoredProblem) -> bool + Sync,
    edit: impl Fn(&mut StoredProblem) -> Result<()>,
) -> Result<()> {
    const BATCH: usize = 512;
    flush(write)?;
    let concerned = find_problems(write, concerns)?;
    let stage = write.control().stage("removing", concerned.len());
    write.all_or_nothing(|write| {
        for ids in concerned.chunks(BATCH) {
            let rewrites = ids.iter().map(|&id| edited(write, id, &edit)).collect::<Result<_>>()?;
            rewrite(write, rewrites)?;
            stage.advance(ids.len())?;
        }
        Ok(())
    })
}

fn find_problems(
    write: &WriteState<'_>,
    is_wanted: impl Fn(&StoredProblem) -> bool + Sync,
) -> Result<Vec<u32>> {
    let tables = write.writer.tables();
    let stage = write.control().stage("searching the store", write.catalog.problem_count as usize);
    let mut found = Vec::new();
    let test = |id, record| Ok(is_wanted(&StoredProblem::with_runs(tables, id, record)?).then_some(id));
    ProblemRecord::map_all(tables, &write.catalog, test, |batch| {
        found.extend(batch.iter().flatten());
        stage.advance(batch.len())
    })?;
    Ok(found)
}

/// Reads a problem whole, edits it, and counts the difference. Its sealed history is written anew with it.
fn edited(
    write: &mut WriteState<'_>,
    id: u32,
    edit: impl FnOnce(&mut StoredProblem) -> Result<()>,
) -> Result<Rewrite> {
    let record = ProblemRecord::load(write.writer.tables(), id)?;
    let sealed = record.sealed;
    let mut problem = StoredProblem::with_runs(write.writer.tables(), id, record)?;
    write.writer.delete_segments(id, sealed)?;
    problem.record.sealed = Sealed::default();
    let before = Usage::of(&problem, &write.catalog);
    let old_facts = problem.record.facts().into_owned();
    let replacements_before = problem.runs.replacement_count();
    edit(&mut problem)?;
    write.effects.changed_data = true;
    count_lost_facts(&old_facts, &problem.record.facts(), &mut write.changes);
    if !problem.is_empty() {
        // What an undone ingest had replaced counts again.
        write.changes.runs.replaced += replacements_before.saturating_sub(problem.runs.replacement_count());
    }
    let window = Window::of_edited(&problem.runs, sealed.run_segments > 0);
    Ok(Rewrite { id, before, problem, facts_changed: true, runs: RunsState::Changed, window })
}

fn count_lost_facts(old: &Facts, new: &Facts, changes: &mut Changes) {
    let old_features: HashMap<u32, f64> = old.features.known().collect();
    let differs = |(id, value): &(u32, f64)| old_features.get(id) != Some(value);
    changes.feature_values.replaced += new.features.known().filter(differs).count();
    changes.feature_values.removed += old_features.len().saturating_sub(new.features.known().count());
    changes.labels.removed += old.labels.len().saturating_sub(new.labels.len());
    changes.ranks.removed += old.ranks.len().saturating_sub(new.ranks.len());
    changes.disagreements.removed += old.disagreements.len().saturating_sub(new.disagreements.len());
    changes.step_costs.removed += old.step_costs.len().saturating_sub(new.step_costs.len());
    changes.step_statuses.removed += old.step_statuses.len().saturating_sub(new.step_statuses.len());
}
