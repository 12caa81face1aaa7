//! Renaming and retiring.

use whichalgo_core::error::{Result, bail};
use whichalgo_core::message::{command, message};

use super::checks::{check_algorithm_name, check_name};
use super::edit;
use super::state::WriteState;
use crate::store::{ProblemName, ProblemRecord, StoredProblem};

pub(super) fn rename_problem(write: &mut WriteState<'_>, old: &str, new: &str) -> Result<()> {
    let id = edit::stored_problem(write, old)?;
    check_name("problem", new)?;
    let tables = write.writer.tables();
    let current = ProblemRecord::load(tables, id)?.name;
    if current == new || ProblemRecord::find(tables, new)?.is_some_and(|owner| owner != id) {
        bail!(
            [Problem: new],
            "the name {new:?} is in use by a problem already; choose another, \
             or remove that problem first"
        );
    }
    edit::edit_one(write, id, |StoredProblem { record, .. }| {
        record.aliases.retain(|alias| alias != new);
        record.aliases.push(std::mem::replace(&mut record.name, new.into()));
        Ok(())
    })?;
    write.changes.problems.replaced += 1;
    let names = [
        ProblemName { name: current, problem: id, is_alias: true },
        ProblemName { name: new.into(), problem: id, is_alias: false },
    ];
    write.all_or_nothing(|write| write.writer.put_names(names))
}

pub(super) fn rename_algorithm(write: &mut WriteState<'_>, old: &str, new: &str) -> Result<()> {
    let id = edit::stored_algorithm(write, old)?;
    check_algorithm_name(new)?;
    let owner = write.catalog.algorithms.id(new).filter(|&owner| write.catalog.knows_algorithm(owner));
    if write.catalog.algorithms.name(id) == new || owner.is_some_and(|owner| owner != id) {
        bail!(
            [Algorithm: new],
            "the name {new:?} is in use by an algorithm already; \
             choose another, or remove that algorithm first"
        );
    }
    write.catalog.algorithms.rename(id, new);
    write.algorithm_ids.clear();
    write.changes.algorithms.replaced += 1;
    write.effects.changed_data = true;
    Ok(())
}

pub(super) fn retire(write: &mut WriteState<'_>, algorithm: &str) -> Result<()> {
    let id = edit::stored_algorithm(write, algorithm)?;
    if write.catalog.active_algorithms() == [id] {
        bail!([Algorithm: algorithm], message!["retiring {algorithm:?} would leave every algorithm retired; add another, or bring \
         one back with ", command("retire").with("undo"), ", first"]);
    }
    let changed = write.catalog.retired.insert(id);
    count_retirement(write, changed);
    Ok(())
}

pub(super) fn unretire(write: &mut WriteState<'_>, algorithm: &str) -> Result<()> {
    let id = edit::stored_algorithm(write, algorithm)?;
    let changed = write.catalog.retired.remove(&id);
    count_retirement(write, changed);
    Ok(())
}

fn count_retirement(write: &mut WriteState<'_>, changed: bool) {
    if changed {
        write.changes.algorithms.replaced += 1;
    } else {
        write.changes.algorithms.unchanged += 1;
    }
}

/// Gives a stored problem a further name, unless that is in use.
pub(super) fn add_problem_alias(write: &mut WriteState<'_>, alias: &str, name: &str) -> Result<()> {
    let tables = write.writer.tables();
    let (Some(id), None) = (ProblemRecord::find(tables, name)?, ProblemRecord::find(tables, alias)?) else {
        return Ok(());
    };
    write.writer.put_names([ProblemName { name: alias.into(), problem: id, is_alias: true }])?;
    edit::edit_one(write, id, |problem| {
        problem.record.aliases.push(alias.into());
        Ok(())
    })
}
