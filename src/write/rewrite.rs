//! Writes changed problems, and keeps the catalog's counts and the derived tables true.

use whichalgo_core::error::Result;
use whichalgo_core::parallel::Parallel;

use super::derived::{Derivation, DerivedTargets};
use super::state::WriteState;
use super::twins;
use super::usage::Usage;
use super::window::Window;
use crate::store::{Catalog, EncodedProblem, NewSegments, ProblemName, StoredProblem};

/// A problem as it is to be written. One with nothing left is removed.
pub(super) struct Rewrite {
    pub id: u32,
    /// What it used as it was stored.
    pub before: Usage,
    pub problem: StoredProblem,
    pub facts_changed: bool,
    pub runs: RunsState,
    pub window: Window,
}

/// What became of a rewritten problem's runs.
#[derive(Clone, Copy, PartialEq)]
pub(super) enum RunsState {
    /// Nothing about algorithms arrived, so the log stayed on the disk and is in neither usage.
    Unread,
    Same,
    Changed,
}

/// A problem that is ready for its tables.
struct Prepared {
    id: u32,
    encoded: EncodedProblem,
    segments: NewSegments,
    wrote_runs: bool,
    /// Whether it gained runs, and has labels that no test covers.
    is_untested: bool,
}

impl Rewrite {
    fn prepare(self, after: &Usage, derivation: &Derivation, catalog: &Catalog) -> Prepared {
        let StoredProblem { mut record, runs: log } = self.problem;
        let sealed_before = record.sealed;
        let mut segments = NewSegments::default();
        let writes_runs = self.runs == RunsState::Changed && record.has_runs;
        let derives = writes_runs && self.window.has_all_runs();
        let recent = writes_runs.then(|| self.window.close(self.id, &mut record, &log, &mut segments));
        let targets =
            if derives { derivation.derive(&log, record.sealed) } else { DerivedTargets::default() };
        segments.seal_facts(self.id, &mut record, catalog);
        let writes_record = after.exists && (self.facts_changed || record.sealed != sealed_before);
        let record = writes_record.then_some(&record);
        Prepared {
            id: self.id,
            encoded: EncodedProblem::new(self.id, record, recent.as_deref(), targets.to_store.as_ref()),
            segments,
            wrote_runs: writes_runs,
            is_untested: targets.lacks_a_test && after.runs > self.before.runs,
        }
    }
}

pub(super) fn rewrite(write: &mut WriteState<'_>, mut rewrites: Vec<Rewrite>) -> Result<()> {
    if rewrites.is_empty() {
        return Ok(());
    }
    let usages: Vec<Usage> =
        rewrites.iter().par_map(8, |rewrite| rewrite.window.usage(&rewrite.problem, &write.catalog));
    let mut new_names = Vec::new();
    for (rewrite, after) in rewrites.iter_mut().zip(&usages) {
        recount(write, rewrite, after);
        delete_outdated(write, rewrite, after)?;
        if !rewrite.before.exists {
            let name = rewrite.problem.record.name.clone();
            new_names.push(ProblemName { name, problem: rewrite.id, is_alias: false });
        }
    }
    write.changes.problems.added += new_names.len();
    write.writer.put_names(new_names)?;
    let derivation = Derivation::new(&write.catalog);
    if derivation.key != write.catalog.targets_key {
        start_targets_anew(write, &mut rewrites, &derivation)?;
    }
    let prepared = rewrites
        .into_iter()
        .zip(&usages)
        .par_map(8, |(rewrite, after)| rewrite.prepare(after, &derivation, &write.catalog));
    put_prepared(write, prepared)
}

fn recount(write: &mut WriteState<'_>, rewrite: &mut Rewrite, after: &Usage) {
    rewrite.before.count(&mut write.catalog, -1);
    after.count(&mut write.catalog, 1);
    write.changes.runs.removed += rewrite.before.runs.saturating_sub(after.runs);
    if rewrite.runs != RunsState::Unread {
        let record = &mut rewrite.problem.record;
        rewrite.facts_changed |= record.has_runs != (after.runs > 0);
        record.has_runs = after.runs > 0;
    }
}

/// Deletes the records that no longer hold for one problem.
fn delete_outdated(write: &mut WriteState<'_>, rewrite: &Rewrite, after: &Usage) -> Result<()> {
    let record = &rewrite.problem.record;
    if rewrite.before.exists && !after.exists {
        write.writer.delete_problem(rewrite.id, record)?;
        for name in record.aliases.iter().chain([&record.name]) {
            write.problem_ids.remove(name);
        }
        write.changes.problems.removed += 1;
    }
    if rewrite.runs == RunsState::Changed && rewrite.before.runs > 0 {
        write.writer.delete_targets(rewrite.id)?;
        if !record.has_runs {
            write.writer.delete_runs(rewrite.id)?;
        }
    }
    twins::change_fingerprint(write, rewrite.id, rewrite.before.fingerprint, after.fingerprint)
}

/// The default objective has changed. The problems at hand are derived now, and any others at the end.
fn start_targets_anew(
    write: &mut WriteState<'_>,
    rewrites: &mut [Rewrite],
    derivation: &Derivation,
) -> Result<()> {
    let mut at_hand = 0;
    for rewrite in rewrites.iter_mut().filter(|rewrite| rewrite.runs != RunsState::Unread) {
        rewrite.runs = RunsState::Changed;
        at_hand += u64::from(!rewrite.problem.is_empty());
    }
    write.effects.has_outdated_targets |= write.catalog.problem_count > at_hand;
    write.catalog.targets_key.clone_from(&derivation.key);
    write.writer.clear_targets()
}

fn put_prepared(write: &mut WriteState<'_>, problems: Vec<Prepared>) -> Result<()> {
    for problem in &problems {
        if problem.is_untested {
            write.effects.untested_problems.insert(problem.id);
        } else if problem.wrote_runs {
            write.effects.untested_problems.remove(&problem.id);
        }
        write.effects.written_problems.push(problem.id);
    }
    let (encoded, segments) = problems.into_iter().map(|problem| (problem.encoded, problem.segments)).unzip();
    write.writer.put_segments(segments)?;
    write.writer.put_problems(encoded)
}
