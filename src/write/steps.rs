//! Defining feature steps.

use std::collections::BTreeSet;

use whichalgo_core::algorithm::FeatureStep;
use whichalgo_core::error::{Result, bail, list_names};
use whichalgo_core::message::Field;

use super::cells::{CellMerger, StoredValue};
use super::checks::check_name;
use super::outcome::MergeOutcome;
use super::state::WriteState;
use crate::store::{Catalog, StepDefinition, StepLayer};

pub(super) fn add_feature_step(write: &mut WriteState<'_>, step: &FeatureStep<'_>) -> Result<()> {
    merge_step(write, step).map_err(|error| write.sources.locate_here(error))
}

fn merge_step(write: &mut WriteState<'_>, step: &FeatureStep<'_>) -> Result<()> {
    let definition = StepDefinition {
        name: step.name.into(),
        requires: checked_names("step", &step.requires)?,
        provides: checked_names("feature", &step.provides)?,
        is_default: step.is_default,
    };
    step_id(write, step.name)?;
    let mut outcome = MergeOutcome::default();
    let mut merger = CellMerger::new(Field::Step, step.name, write.ingests.current, write.merge_rule());
    let stored = write.catalog.step_layer(step.name);
    let stored = stored.map(|layer| StoredValue { ingest: layer.ingest, value: &layer.definition });
    merger.accepts(|| "the definition".into(), stored, &definition, &mut outcome.changes.steps);
    if merger.finish(&mut outcome)? {
        write.catalog.step_layers.push(StepLayer { ingest: write.ingests.current, definition });
    }
    write.absorb(outcome);
    Ok(())
}

pub(super) fn step_id(write: &mut WriteState<'_>, name: &str) -> Result<u32> {
    check_name("step", name)?;
    Ok(write.catalog.steps.intern(name))
}

/// Removes the definitions for which `is_removed` holds.
pub(super) fn remove_step_layers(write: &mut WriteState<'_>, is_removed: impl Fn(&StepLayer) -> bool) {
    let (removed, kept): (Vec<StepLayer>, _) =
        std::mem::take(&mut write.catalog.step_layers).into_iter().partition(is_removed);
    write.catalog.step_layers = kept;
    write.effects.changed_data |= !removed.is_empty();
    for name in BTreeSet::from_iter(removed.iter().map(|layer| &layer.definition.name)) {
        match write.catalog.step_layer(name) {
            Some(_) => write.changes.steps.replaced += 1,
            None => write.changes.steps.removed += 1,
        }
    }
}

/// Refuses the steps that no order could compute.
///
/// A step that is known only by its costs goes with the last problem that has them. A requirement that
/// was left open in that way, here or in a store that is copied, is no fault of this write.
pub(super) fn check_step_requirements(write: &WriteState<'_>) -> Result<()> {
    let mut waiting = write.catalog.feature_steps();
    let was_open = open_requirements(&write.stored_catalog);
    for step in &waiting {
        let is_excused =
            |name: &str| was_open.contains(name) || write.effects.open_requirements.contains(name);
        let is_unknown = |name: &&String| !is_step(&write.catalog, name) && !is_excused(name);
        if let Some(unknown) = step.requires.iter().find(is_unknown) {
            bail!(
                [Step: step.name],
                "the step {:?} requires {unknown:?}, which would be no step of the store; \
                 define that step too, or drop the requirement",
                step.name
            );
        }
    }
    while !waiting.is_empty() {
        let names: BTreeSet<String> = waiting.iter().map(|step| step.name.clone()).collect();
        waiting.retain(|step| step.requires.iter().any(|required| names.contains(required)));
        if waiting.len() == names.len() {
            bail!(
                [Step: waiting[0].name],
                "the requirements of the steps {} go round in a circle; drop one of them",
                list_names(&names)
            );
        }
    }
    Ok(())
}

fn is_step(catalog: &Catalog, name: &str) -> bool {
    catalog.step_layer(name).is_some() || catalog.steps.id(name).is_some_and(|id| catalog.steps.uses(id) > 0)
}

/// The names that some step requires, and that are no steps. For a dump, also those known only by their costs.
pub(super) fn open_requirements(catalog: &Catalog) -> BTreeSet<String> {
    let required = catalog.step_layers.iter().flat_map(|layer| &layer.definition.requires);
    required.filter(|name| !is_step(catalog, name)).cloned().collect()
}

/// In order, and each once.
fn checked_names(kind: &str, names: &[&str]) -> Result<Vec<String>> {
    names.iter().try_for_each(|name| check_name(kind, name))?;
    Ok(BTreeSet::from_iter(names).into_iter().map(|name| name.to_string()).collect())
}
