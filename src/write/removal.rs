//! Removing problems, algorithms, steps, and given labels and ranks.

use std::collections::BTreeSet;

use whichalgo_core::error::{Result, bail, counted, list_names};
use whichalgo_core::message::{Field, notice};

use super::flush::flush;
use super::state::WriteState;
use super::{Removal, algorithms, edit, expiry, steps, undo};
use crate::store::{Facts, RunLog, RunRow, StoredProblem};

pub(super) fn remove(write: &mut WriteState<'_>, removal: &Removal) -> Result<()> {
    removal.check()?;
    if removal.ingests.is_some() && removal.first_selection().is_some() {
        // The list of ingests is empty, and so selects nothing.
        return Ok(());
    }
    write.all_or_nothing(|write| remove_each(write, removal))
}

fn remove_each(write: &mut WriteState<'_>, removal: &Removal) -> Result<()> {
    undo::take_back(write, removal.ingests.as_deref().unwrap_or_default(), removal.force)?;
    if removal.expiry.limit().is_some() {
        expiry::expire(write, &removal.expiry)?;
    }
    match &removal.problems {
        Some(problems) if removal.is_part_of_problems() => {
            let part = part_of(write, removal)?;
            problems.iter().try_for_each(|name| remove_part(write, Some(name), &part))?;
        }
        Some(problems) => problems.iter().try_for_each(|name| remove_problem(write, name))?,
        None => remove_everywhere(write, removal)?,
    }
    if removal.models {
        let count = write.writer.clear_models()?;
        write.effects.removed_models |= count > 0;
        let notice = notice!(Method, "{} removed", counted(count, "saved model"));
        write.notice(notice.about(Field::Count, count));
    }
    Ok(())
}

fn remove_everywhere(write: &mut WriteState<'_>, removal: &Removal) -> Result<()> {
    if removal.labels || removal.ranks {
        let part = part_of(write, removal)?;
        remove_part(write, None, &part)?;
    } else {
        removal.algorithms.iter().flatten().try_for_each(|name| remove_algorithm(write, name))?;
    }
    removal.steps.iter().flatten().try_for_each(|name| remove_feature_step(write, name))
}

fn part_of(write: &mut WriteState<'_>, removal: &Removal) -> Result<Part> {
    let mut part = Part { labels: removal.labels, ranks: removal.ranks, ..Part::default() };
    if let Some(names) = &removal.algorithms {
        part.algorithms =
            Some(names.iter().map(|name| edit::stored_algorithm(write, name)).collect::<Result<_>>()?);
    }
    for name in removal.steps.iter().flatten() {
        part.steps.insert(stored_step(write, name)?);
    }
    Ok(part)
}

/// From one problem, or from all.
fn remove_part(write: &mut WriteState<'_>, problem: Option<&str>, part: &Part) -> Result<()> {
    let remove = |problem: &mut StoredProblem| {
        part.remove_from(problem);
        Ok(())
    };
    match problem {
        Some(name) => {
            let id = edit::stored_problem(write, name)?;
            edit::edit_one(write, id, remove)
        }
        None => edit::edit_all(write, |problem| part.is_in(problem), remove),
    }
}

fn stored_step(write: &mut WriteState<'_>, name: &str) -> Result<u32> {
    flush(write)?;
    let Some(id) = write.catalog.steps.id(name) else {
        let known = list_names(write.catalog.feature_steps().iter().map(|step| &step.name));
        bail!([Step: name], "the store has no feature step {name:?}; it has {known}");
    };
    Ok(id)
}

/// Removes a problem with all its runs and facts.
fn remove_problem(write: &mut WriteState<'_>, name: &str) -> Result<()> {
    let id = edit::stored_problem(write, name)?;
    edit::edit_one(write, id, |problem| {
        problem.record.layers.clear();
        problem.runs = RunLog::default();
        Ok(())
    })
}

/// Removes an algorithm's runs, labels, ranks and parameters.
fn remove_algorithm(write: &mut WriteState<'_>, name: &str) -> Result<()> {
    let id = edit::stored_algorithm(write, name)?;
    let concerns = |problem: &StoredProblem| {
        problem.runs.rows.iter().any(|row| row.algorithm == id)
            || problem.record.layers.iter().flat_map(Facts::algorithms).any(|used| used == id)
    };
    edit::edit_all(write, concerns, |problem| {
        drop_algorithm(problem, id);
        Ok(())
    })?;
    write.all_or_nothing(|write| algorithms::remove_configurations(write, &[id], |_| true))
}

/// Removes a feature step with its costs and statuses. Its features stay.
///
/// A step that another requires can only go together with that one.
fn remove_feature_step(write: &mut WriteState<'_>, name: &str) -> Result<()> {
    let steps = BTreeSet::from([stored_step(write, name)?]);
    remove_part(write, None, &Part { steps, ..Part::default() })?;
    steps::remove_step_layers(write, |layer| layer.definition.name == name);
    write.effects.removed_step = true;
    Ok(())
}

/// Something less than a whole problem.
#[derive(Default)]
struct Part {
    /// Narrows the labels and ranks. Without those, it selects these algorithms' runs.
    algorithms: Option<BTreeSet<u32>>,
    labels: bool,
    ranks: bool,
    steps: BTreeSet<u32>,
}

impl Part {
    fn has_algorithm(&self, algorithm: &u32) -> bool {
        self.algorithms.as_ref().is_none_or(|algorithms| algorithms.contains(algorithm))
    }

    fn has_run(&self, row: &RunRow) -> bool {
        !self.labels && !self.ranks && self.algorithms.is_some() && self.has_algorithm(&row.algorithm)
    }

    fn is_in_layer(&self, layer: &Facts) -> bool {
        self.labels && layer.labels.keys().any(|algorithm| self.has_algorithm(algorithm))
            || self.ranks && layer.ranks.keys().any(|algorithm| self.has_algorithm(algorithm))
            || layer.steps().any(|step| self.steps.contains(&step))
    }

    fn is_in(&self, problem: &StoredProblem) -> bool {
        problem.record.layers.iter().any(|layer| self.is_in_layer(layer))
            || problem.runs.rows.iter().any(|row| self.has_run(row))
    }

    fn remove_from(&self, problem: &mut StoredProblem) {
        problem.runs = problem.runs.filter(|row| !self.has_run(row));
        for layer in &mut problem.record.layers {
            layer.labels.retain(|algorithm, _| !(self.labels && self.has_algorithm(algorithm)));
            layer.ranks.retain(|algorithm, _| !(self.ranks && self.has_algorithm(algorithm)));
            layer.step_costs.retain(|step, _| !self.steps.contains(step));
            layer.step_statuses.retain(|step, _| !self.steps.contains(step));
        }
    }
}

fn drop_algorithm(problem: &mut StoredProblem, id: u32) {
    problem.runs = problem.runs.filter(|row| row.algorithm != id);
    for layer in &mut problem.record.layers {
        layer.labels.remove(&id);
        layer.ranks.remove(&id);
        layer.disagreements.retain(|&(first, second), _| first != id && second != id);
    }
}
