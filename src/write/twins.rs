//! Finds twins, problems with exactly the features of another, by a fingerprint of those features.

use whichalgo_core::error::{Result, counted, list_names};
use whichalgo_core::message::{Field, command, message, notice};

use super::state::WriteState;
use crate::store::{Fingerprint, ProblemRecord};

#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub(super) struct NewFingerprint {
    fingerprint: Fingerprint,
    /// Whether the problem had no features before, which is when a twin is worth a notice.
    is_first: bool,
}

#[derive(PartialEq, Eq, PartialOrd, Ord)]
struct Twins {
    new: String,
    old: String,
}

pub(super) fn change_fingerprint(
    write: &mut WriteState<'_>,
    problem: u32,
    old: Option<u32>,
    new: Option<u32>,
) -> Result<()> {
    if old == new {
        return Ok(());
    }
    if let Some(value) = old {
        write.writer.delete_fingerprint(Fingerprint { value, problem })?;
    }
    let was_first = write.effects.fingerprints.remove(&problem).is_some_and(|earlier| earlier.is_first);
    let is_first = was_first || old.is_none() && !write.ingests.copies_whole_store;
    if let Some(value) = new {
        let fingerprint = Fingerprint { value, problem };
        write.effects.fingerprints.insert(problem, NewFingerprint { fingerprint, is_first });
    }
    Ok(())
}

/// Files this write's fingerprints in order, since scattered keys would rewrite the same pages many times.
pub(super) fn file_fingerprints(write: &mut WriteState<'_>) -> Result<()> {
    let mut waiting: Vec<NewFingerprint> =
        std::mem::take(&mut write.effects.fingerprints).into_values().collect();
    waiting.sort_unstable();
    let twins = find_twins(write, &waiting)?;
    report_twins(write, &twins);
    write.writer.put_fingerprints(waiting.into_iter().map(|new| new.fingerprint))
}

fn find_twins(write: &WriteState<'_>, waiting: &[NewFingerprint]) -> Result<Vec<Twins>> {
    let tables = write.writer.tables();
    let has_stored = tables.has_fingerprints()?;
    let mut twins = Vec::new();
    for alike in waiting.chunk_by(|first, second| first.fingerprint.value == second.fingerprint.value) {
        let Fingerprint { value, problem: mut original } = alike[0].fingerprint;
        if has_stored && alike.iter().any(|new| new.is_first) {
            original = tables.first_with_fingerprint(value)?.unwrap_or(original);
        }
        for new in alike.iter().filter(|new| new.is_first && new.fingerprint.problem != original) {
            let new = ProblemRecord::load(tables, new.fingerprint.problem)?;
            let old = ProblemRecord::load(tables, original)?;
            // Queries see one task, and different tasks are often timed at the same sizes.
            let is_same_task = new.facts().task == old.facts().task;
            if is_same_task && new.facts().features.known().eq(old.facts().features.known()) {
                twins.push(Twins { new: new.name, old: old.name });
            }
        }
    }
    twins.sort_unstable();
    Ok(twins)
}

fn report_twins(write: &mut WriteState<'_>, twins: &[Twins]) {
    let Some(Twins { new, old }) = twins.first() else { return };
    let notice = notice!(
        Suspicious,
        message![
            counted(twins.len(), "problem"),
            " (",
            list_names(twins.iter().map(|twins| &twins.new)),
            ") came with exactly the features of another, as {new:?} has those of {old:?}; such \
         twins are held out together; if it is the same problem, ",
            command("rename"),
            " the old one instead"
        ]
    );
    write.notice(notice.about(Field::Problem, new).about(Field::Count, twins.len()));
}
