//! Copying another store in, ingest by ingest. Merging, restoring a dump and salvaging all do that.

use std::collections::{BTreeMap, BTreeSet};

use whichalgo_core::error::{Error, ErrorKind, Result};
use whichalgo_core::message::{Field, command, message, setting};

use super::copy_named::{named_algorithm, named_facts, named_run, named_step};
use super::flush::flush;
use super::outcome::Reliance;
use super::state::WriteState;
use super::steps::open_requirements;
use super::{algorithms, copy_ingests, copy_known, facts, metrics, rename, runs, steps};
use crate::store::{AlgorithmRecord, Catalog, IngestRecord, ProblemRecord, RunLog, StoredProblem, Tables};

/// A copy in progress.
pub(crate) struct StoreCopy<'w, 't> {
    pub(super) write: &'w mut WriteState<'t>,
    /// By the other store's ingest: its id here. One that is here already has none, and is left out.
    ingest_ids: BTreeMap<u32, u32>,
    /// By alias: the problem's name here.
    problem_aliases: Vec<(String, String)>,
    /// The algorithms that this store had before.
    known_algorithms: BTreeSet<u32>,
}

impl<'w, 't> StoreCopy<'w, 't> {
    /// Takes over another store's metrics and ingests.
    pub(crate) fn begin(
        write: &'w mut WriteState<'t>,
        other: &Catalog,
        ingests: Vec<(u32, IngestRecord)>,
        is_same_file: bool,
    ) -> Result<Self> {
        flush(write)?;
        write.ingests.copies_whole_store =
            write.catalog.last_ingest == 0 && write.catalog.next_problem == 0 && !write.effects.changed_data;
        copy_directions(write, other)?;
        let known_algorithms = write.catalog.known_algorithms().collect();
        let ingest_ids = if write.ingests.copies_whole_store {
            copy_ingests::take_ingests_as_they_are(write, other, ingests)
        } else {
            follow_renamed_algorithms(write, other);
            copy_ingests::renumber_ingests(write, ingests, is_same_file)?
        };
        ingest_ids.values().for_each(|&id| copy_ingests::apply_options_to_ingest(write, id));
        Ok(Self { write, ingest_ids, problem_aliases: Vec::new(), known_algorithms })
    }

    pub(super) fn id_of(&self, ingest: u32) -> Option<u32> {
        self.ingest_ids.get(&ingest).copied()
    }

    /// A problem that is new here keeps its history. Of any other, the values that count are compared.
    pub(crate) fn add_problem(&mut self, other: &Catalog, problem: &StoredProblem) -> Result<()> {
        let record = &problem.record;
        let all_names = || record.aliases.iter().chain([&record.name]);
        // The other store may have renamed a problem that this one knows by its old name.
        let mut known_name = None;
        for name in all_names().filter(|_| !self.write.ingests.copies_whole_store) {
            if ProblemRecord::find(self.write.writer.tables(), name)?.is_some() {
                known_name = Some(name);
            }
        }
        let name = known_name.unwrap_or(&record.name);
        let aliases = all_names().filter(|alias| *alias != name);
        self.problem_aliases.extend(aliases.map(|alias| (alias.clone(), name.clone())));
        self.write.ingests.copies_history = known_name.is_none();
        if self.write.ingests.copies_history {
            self.add_layers(other, name, record)?;
            self.add_rows(other, name, &problem.runs)
        } else {
            copy_known::merge_problem(self, other, name, problem)
        }
    }

    pub(super) fn add_layers(&mut self, other: &Catalog, name: &str, record: &ProblemRecord) -> Result<()> {
        for layer in &record.layers {
            let Some(ingest) = self.id_of(layer.ingest) else { continue };
            self.write.ingests.current = ingest;
            facts::add_problem_with(self.write, &named_facts(name, layer, other), |detail| {
                (detail.get)(layer)
            })?;
        }
        Ok(())
    }

    pub(super) fn add_rows(&mut self, other: &Catalog, name: &str, runs: &RunLog) -> Result<()> {
        for (position, row) in runs.rows.iter().enumerate() {
            let Some(ingest) = self.id_of(row.ingest) else { continue };
            self.write.ingests.current = ingest;
            runs::add_run_as(self.write, &named_run(name, runs, position, other), row.role())?;
        }
        Ok(())
    }

    /// Makes the next addition belong to the latest of the ingests that made it, if any is being copied.
    ///
    /// Their shares can no longer be told apart, so they can only be taken back together.
    pub(super) fn take_ingest_of(&mut self, latest_first: impl Iterator<Item = u32>) -> bool {
        let mut ids = latest_first.filter_map(|ingest| self.ingest_ids.get(&ingest).copied());
        let Some(latest) = ids.next() else { return false };
        self.write.ingests.current = latest;
        ids.for_each(|earlier| bind_ingests(self.write, latest, earlier));
        true
    }

    pub(crate) fn add_algorithm(&mut self, name: &str, record: AlgorithmRecord) -> Result<()> {
        let id = self.write.catalog.algorithms.id(name);
        self.write.ingests.copies_history = !id.is_some_and(|id| self.write.catalog.described.contains(&id));
        let whole = record.clone().into_configuration();
        let all_count = record.layers.iter().all(|layer| layer.configuration.is_part_of(&whole));
        if !self.write.ingests.copies_history && !all_count {
            let is_copied = self.take_ingest_of(record.layers.iter().rev().map(|layer| layer.ingest));
            return if is_copied {
                algorithms::add_algorithm(self.write, &named_algorithm(name, &whole))
            } else {
                Ok(())
            };
        }
        for layer in &record.layers {
            if self.take_ingest_of([layer.ingest].into_iter()) {
                algorithms::add_algorithm(self.write, &named_algorithm(name, &layer.configuration))?;
            }
        }
        Ok(())
    }

    fn add_steps(&mut self, other: &Catalog) -> Result<()> {
        let defined: BTreeSet<String> =
            self.write.catalog.step_layers.iter().map(|layer| layer.definition.name.clone()).collect();
        for layer in &other.step_layers {
            let name = &layer.definition.name;
            self.write.ingests.copies_history = !defined.contains(name);
            let counts = self.write.ingests.copies_history
                || other.step_layer(name).is_some_and(|last| last.definition == layer.definition);
            if counts && self.take_ingest_of([layer.ingest].into_iter()) {
                steps::add_feature_step(self.write, &named_step(&layer.definition))?;
            }
        }
        Ok(())
    }

    /// Takes over steps, aliases and retirements, and returns to this write's own ingest.
    pub(crate) fn finish(mut self, other: &Catalog) -> Result<()> {
        self.write.effects.open_requirements.extend(open_requirements(other));
        self.add_steps(other)?;
        self.write.ingests.copies_history = false;
        flush(self.write)?;
        for (alias, name) in other.algorithms.aliases() {
            add_algorithm_alias(self.write, alias, name);
        }
        let algorithms = &self.write.catalog.algorithms;
        let retired = other.retired.iter().filter_map(|&id| algorithms.id(other.algorithms.name(id)));
        self.write.catalog.retired.extend(retired.filter(|id| !self.known_algorithms.contains(id)));
        for (alias, name) in &self.problem_aliases {
            rename::add_problem_alias(self.write, alias, name)?;
        }
        self.write.ingests.copies_whole_store = false;
        self.write.ingests.current = self.write.ingests.next_id(&self.write.catalog);
        self.write.ingests.records.insert(self.write.ingests.current, self.write.options.ingest_record());
        Ok(())
    }
}

/// Adds all that another store holds.
pub(crate) fn copy_store(write: &mut WriteState<'_>, tables: &dyn Tables, other: &Catalog) -> Result<()> {
    let in_other = |error| tables.identity().name_in(error);
    let is_same_file = write.writes_to(tables);
    if let Some(notice) = tables.notice_of_unknown_tables() {
        write.notice(notice);
    }
    let stage = write.control().stage("merging", other.problem_count as usize);
    let own_file = write.writer.tables().identity().clone();
    let mut copy = StoreCopy::begin(write, other, tables.ingests().map_err(in_other)?, is_same_file)?;
    let load = |id, record| StoredProblem::with_runs(tables, id, record);
    let copy_batch = |batch: Vec<StoredProblem>| {
        for problem in &batch {
            copy.add_problem(other, problem).map_err(|error| own_file.name_in(error))?;
        }
        stage.advance(batch.len())
    };
    ProblemRecord::map_all(tables, other, load, copy_batch).map_err(in_other)?;
    for &id in &other.described {
        let record = tables.described_algorithm(id).map_err(in_other)?;
        copy.add_algorithm(other.algorithms.name(id), record)?;
    }
    copy.finish(other)
}

fn copy_directions(write: &mut WriteState<'_>, other: &Catalog) -> Result<()> {
    // In the order of their ids, since the first metric is the default.
    for id in BTreeSet::from_iter(other.metrics.by_name()) {
        let name = other.metrics.name(id);
        let own = write.catalog.metrics.id(name).filter(|&own| write.catalog.metrics.uses(own) > 0);
        if own.is_some_and(|own| write.catalog.direction(own) != other.direction(id)) {
            let message = message![
                "one store maximises {name:?} and the other minimises it; correct one with ",
                command("ingest").with("maximize").to(name),
                " or ",
                setting("minimize").to(name)
            ];
            return Err(Error::new(ErrorKind::Conflict, message).about(Field::Metric, name));
        }
        metrics::copy_direction(write, name, other.direction(id))?;
    }
    Ok(())
}

/// The other store may have renamed an algorithm that this one knows by its old name.
fn follow_renamed_algorithms(write: &mut WriteState<'_>, other: &Catalog) {
    for (alias, name) in other.algorithms.aliases() {
        add_algorithm_alias(write, name, alias);
    }
}

/// Gives a stored algorithm a further name, unless that is in use.
fn add_algorithm_alias(write: &mut WriteState<'_>, alias: &str, name: &str) {
    let algorithms = &mut write.catalog.algorithms;
    if let (Some(id), None) = (algorithms.id(name), algorithms.id(alias)) {
        algorithms.add_alias(alias, id);
        write.effects.changed_data = true;
    }
}

/// Lets two ingests be taken back only together.
pub(super) fn bind_ingests(write: &mut WriteState<'_>, first: u32, second: u32) {
    if first != second {
        write.effects.reliances.insert(Reliance { ingest: first, on: second });
        write.effects.reliances.insert(Reliance { ingest: second, on: first });
    }
}
