//! Copying another store in, ingest by ingest. Merging, restoring a dump and salvaging all do that.

use std::collections::{BTreeMap, BTreeSet};

use whichalgo_core::algorithm::{Algorithm, Configuration, FeatureStep};
use whichalgo_core::error::{Error, ErrorKind, Result, counted};
use whichalgo_core::facts::{Problem, Run};
use whichalgo_core::message::{Field, command, message, notice, setting};

use super::outcome::Reliance;
use super::steps::open_requirements;
use super::{OnConflict, Transaction};
use crate::store::{
    AlgorithmRecord, Catalog, Facts, IngestRecord, ProblemRecord, RunLog, StepDefinition, StoredProblem,
    Tables,
};

/// A copy in progress.
pub(crate) struct StoreCopy {
    /// By the other store's ingest: its id here. One that is here already has none, and is left out.
    ingest_ids: BTreeMap<u32, u32>,
    /// By alias: the problem's name here.
    problem_aliases: Vec<(String, String)>,
    /// The algorithms that this store had before.
    known_algorithms: BTreeSet<u32>,
}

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

impl StoreCopy {
    pub(super) fn id_of(&self, ingest: u32) -> Option<u32> {
        self.ingest_ids.get(&ingest).copied()
    }
}

impl Transaction<'_> {
    /// Adds all that another store holds.
    pub(crate) fn copy_store(&mut self, tables: &dyn Tables, other: &Catalog) -> Result<()> {
        let in_other = |error| tables.identity().name_in(error);
        let is_same_file = self.writes_to(tables);
        if let Some(notice) = tables.notice_of_unknown_tables() {
            self.notice(notice);
        }
        let mut copy = self.begin_copy(other, tables.ingests().map_err(in_other)?, is_same_file)?;
        let stage = self.control().stage("merging", other.problem_count as usize);
        let load = |id, record| StoredProblem::with_runs(tables, id, record);
        let own_file = self.writer.tables().identity().clone();
        let copy_batch = |batch: Vec<StoredProblem>| {
            for problem in &batch {
                self.copy_problem(&mut copy, other, problem).map_err(|error| own_file.name_in(error))?;
            }
            stage.advance(batch.len())
        };
        ProblemRecord::map_all(tables, other, load, copy_batch).map_err(in_other)?;
        for &id in &other.described {
            let record = tables.described_algorithm(id).map_err(in_other)?;
            self.copy_algorithm(&copy, other.algorithms.name(id), record)?;
        }
        self.end_copy(copy, other)
    }

    pub(crate) fn writes_to(&self, tables: &dyn Tables) -> bool {
        tables.identity() == self.writer.tables().identity()
    }

    /// Takes over another store's metrics and ingests.
    pub(crate) fn begin_copy(
        &mut self,
        other: &Catalog,
        ingests: Vec<(u32, IngestRecord)>,
        is_same_file: bool,
    ) -> Result<StoreCopy> {
        self.flush()?;
        self.copies_whole_store =
            self.catalog.last_ingest == 0 && self.catalog.next_problem == 0 && !self.effects.changed_data;
        self.copy_directions(other)?;
        let known_algorithms = self.catalog.known_algorithms().collect();
        let ingest_ids = if self.copies_whole_store {
            self.take_ingests_as_they_are(other, ingests)
        } else {
            self.follow_renamed_algorithms(other);
            self.renumber_ingests(ingests, is_same_file)?
        };
        ingest_ids.values().for_each(|&id| self.apply_options_to_ingest(id));
        Ok(StoreCopy { ingest_ids, problem_aliases: Vec::new(), known_algorithms })
    }

    fn apply_options_to_ingest(&mut self, id: u32) {
        let Some(record) = self.ingests.get_mut(&id) else { return };
        record.tags.extend(self.options.tags.clone());
        if let Some(source) = &self.options.source {
            record.source.clone_from(source);
        }
    }

    fn copy_directions(&mut self, other: &Catalog) -> Result<()> {
        // In the order of their ids, since the first metric is the default.
        for id in BTreeSet::from_iter(other.metrics.by_name()) {
            let name = other.metrics.name(id);
            let own = self.catalog.metrics.id(name).filter(|&own| self.catalog.metrics.uses(own) > 0);
            if own.is_some_and(|own| self.catalog.direction(own) != other.direction(id)) {
                let message = message![
                    "one store maximises {name:?} and the other minimises it; correct one with ",
                    command("ingest").with("maximize").to(name),
                    " or ",
                    setting("minimize").to(name)
                ];
                return Err(Error::new(ErrorKind::Conflict, message).about(Field::Metric, name));
            }
            self.copy_direction(name, other.direction(id))?;
        }
        Ok(())
    }

    fn take_ingests_as_they_are(
        &mut self,
        other: &Catalog,
        ingests: Vec<(u32, IngestRecord)>,
    ) -> BTreeMap<u32, u32> {
        let stated = std::mem::replace(&mut self.catalog.objective, other.objective.clone());
        self.catalog.objective.settings.extend(stated.settings);
        // It is no new choice, so runs that do not suit it must not stop a restore or a salvage.
        self.stored_catalog.objective.clone_from(&other.objective);
        self.catalog.last_ingest = other.last_ingest;
        self.ingests = ingests.into_iter().collect();
        self.effects.ingests_used.extend(self.ingests.keys());
        self.effects.changed_data = true;
        self.ingests.keys().map(|&id| (id, id)).collect()
    }

    /// The other store may have renamed an algorithm that this one knows by its old name.
    fn follow_renamed_algorithms(&mut self, other: &Catalog) {
        for (alias, name) in other.algorithms.aliases() {
            self.add_algorithm_alias(name, alias);
        }
    }

    /// Gives a stored algorithm a further name, unless that is in use.
    fn add_algorithm_alias(&mut self, alias: &str, name: &str) {
        let algorithms = &mut self.catalog.algorithms;
        if let (Some(id), None) = (algorithms.id(name), algorithms.id(alias)) {
            algorithms.add_alias(alias, id);
            self.effects.changed_data = true;
        }
    }

    fn renumber_ingests(
        &mut self,
        ingests: Vec<(u32, IngestRecord)>,
        is_same_file: bool,
    ) -> Result<BTreeMap<u32, u32>> {
        let ingests = self.without_stored_ingests(ingests, is_same_file)?;
        if !self.effects.ingests_used.contains(&self.ingest) {
            self.ingests.remove(&self.ingest);
        }
        let ids: BTreeMap<u32, u32> =
            ingests.iter().map(|&(id, _)| id).zip(self.next_ingest_id()..).collect();
        let now = super::options::since_epoch().as_secs() as i64;
        let stored = self.writer.tables().ingests()?;
        let stored: BTreeSet<_> =
            stored.iter().map(|(_, record)| (Origin::of(record), &record.tags)).collect();
        for (id, mut record) in ingests {
            let mut tags = record.tags.clone();
            tags.extend(self.options.tags.clone());
            let before = Origin::of(&record);
            record.source = format!("{} (merged; from {})", record.source, record.time_in_words());
            if [before, Origin::of(&record)].into_iter().any(|origin| stored.contains(&(origin, &tags))) {
                self.merged_again.insert(ids[&id]);
            }
            record.time = now;
            let history = &mut record.history;
            history.relies_on =
                history.relies_on.iter().filter_map(|earlier| ids.get(earlier).copied()).collect();
            history.settings.clear();
            self.ingests.insert(ids[&id], record);
        }
        Ok(ids)
    }

    /// Leaves out the batches that are stored. Appending would also double any other ingest that is.
    fn without_stored_ingests(
        &mut self,
        ingests: Vec<(u32, IngestRecord)>,
        is_same_file: bool,
    ) -> Result<Vec<(u32, IngestRecord)>> {
        let tables = self.writer.tables();
        let appends = self.options.on_conflict == OnConflict::Append;
        let own = BTreeMap::from_iter(if appends { tables.ingests()? } else { Vec::new() });
        let identities: BTreeSet<u64> = own.values().filter_map(|record| record.history.identity).collect();
        let total = ingests.len();
        let mut new = Vec::new();
        for (id, mut record) in ingests {
            let namesake = self.ingest_of_same_batch(&record)?;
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
            let notice =
                notice!(LeftOut, "left out {} that this store has already", counted(stored, "ingest"));
            self.notice(notice.about(Field::Count, stored));
        }
        Ok(new)
    }

    fn ingest_of_same_batch(&self, record: &IngestRecord) -> Result<Option<IngestRecord>> {
        let tables = self.writer.tables();
        let Some(batch) = &record.batch else { return Ok(None) };
        let Some(id) = tables.ingest_of_batch(batch)? else { return Ok(None) };
        tables.ingest(id)
    }

    fn next_ingest_id(&self) -> u32 {
        self.ingests.keys().next_back().copied().unwrap_or(0).max(self.catalog.last_ingest) + 1
    }

    /// A problem that is new here keeps its history. Of any other, the values that count are compared.
    pub(crate) fn copy_problem(
        &mut self,
        copy: &mut StoreCopy,
        other: &Catalog,
        problem: &StoredProblem,
    ) -> Result<()> {
        let record = &problem.record;
        let all_names = || record.aliases.iter().chain([&record.name]);
        // The other store may have renamed a problem that this one knows by its old name.
        let mut known_name = None;
        for name in all_names().filter(|_| !self.copies_whole_store) {
            if ProblemRecord::find(self.writer.tables(), name)?.is_some() {
                known_name = Some(name);
            }
        }
        let name = known_name.unwrap_or(&record.name);
        let aliases = all_names().filter(|alias| *alias != name);
        copy.problem_aliases.extend(aliases.map(|alias| (alias.clone(), name.clone())));
        self.copies_history = known_name.is_none();
        if self.copies_history {
            self.copy_layers(copy, other, name, record)?;
            self.copy_rows(copy, other, name, &problem.runs)
        } else {
            self.merge_problem(copy, other, name, problem)
        }
    }

    pub(super) fn copy_layers(
        &mut self,
        copy: &StoreCopy,
        other: &Catalog,
        name: &str,
        record: &ProblemRecord,
    ) -> Result<()> {
        for layer in &record.layers {
            let Some(ingest) = copy.id_of(layer.ingest) else { continue };
            self.ingest = ingest;
            self.add_problem_with(&named_facts(name, layer, other), |detail| (detail.get)(layer))?;
        }
        Ok(())
    }

    pub(super) fn copy_rows(
        &mut self,
        copy: &StoreCopy,
        other: &Catalog,
        name: &str,
        runs: &RunLog,
    ) -> Result<()> {
        for (position, row) in runs.rows.iter().enumerate() {
            let Some(ingest) = copy.id_of(row.ingest) else { continue };
            self.ingest = ingest;
            self.add_run_as(&named_run(name, runs, position, other), row.role())?;
        }
        Ok(())
    }

    /// Lets two ingests be taken back only together.
    pub(super) fn bind_ingests(&mut self, first: u32, second: u32) {
        if first != second {
            self.effects.reliances.insert(Reliance { ingest: first, on: second });
            self.effects.reliances.insert(Reliance { ingest: second, on: first });
        }
    }

    /// Makes the next addition belong to the latest of the ingests that made it, if any is being copied.
    ///
    /// Their shares can no longer be told apart, so they can only be taken back together.
    pub(super) fn take_ingest_of(
        &mut self,
        copy: &StoreCopy,
        latest_first: impl Iterator<Item = u32>,
    ) -> bool {
        let mut ids = latest_first.filter_map(|ingest| copy.id_of(ingest));
        let Some(latest) = ids.next() else { return false };
        self.ingest = latest;
        ids.for_each(|earlier| self.bind_ingests(latest, earlier));
        true
    }

    pub(crate) fn copy_algorithm(
        &mut self,
        copy: &StoreCopy,
        name: &str,
        record: AlgorithmRecord,
    ) -> Result<()> {
        let id = self.catalog.algorithms.id(name);
        self.copies_history = !id.is_some_and(|id| self.catalog.described.contains(&id));
        let whole = record.clone().into_configuration();
        let all_count = record.layers.iter().all(|layer| layer.configuration.is_part_of(&whole));
        if !self.copies_history && !all_count {
            let is_copied = self.take_ingest_of(copy, record.layers.iter().rev().map(|layer| layer.ingest));
            return if is_copied { self.add_algorithm(&named_algorithm(name, &whole)) } else { Ok(()) };
        }
        for layer in &record.layers {
            if self.take_ingest_of(copy, [layer.ingest].into_iter()) {
                self.add_algorithm(&named_algorithm(name, &layer.configuration))?;
            }
        }
        Ok(())
    }

    fn copy_steps(&mut self, copy: &StoreCopy, other: &Catalog) -> Result<()> {
        let defined: BTreeSet<String> =
            self.catalog.step_layers.iter().map(|layer| layer.definition.name.clone()).collect();
        for layer in &other.step_layers {
            let name = &layer.definition.name;
            self.copies_history = !defined.contains(name);
            let counts = self.copies_history
                || other.step_layer(name).is_some_and(|last| last.definition == layer.definition);
            if counts && self.take_ingest_of(copy, [layer.ingest].into_iter()) {
                self.add_feature_step(&named_step(&layer.definition))?;
            }
        }
        Ok(())
    }

    /// Takes over steps, aliases and retirements, and returns to this write's own ingest.
    pub(crate) fn end_copy(&mut self, copy: StoreCopy, other: &Catalog) -> Result<()> {
        self.effects.open_requirements.extend(open_requirements(other));
        self.copy_steps(&copy, other)?;
        self.copies_history = false;
        self.flush()?;
        for (alias, name) in other.algorithms.aliases() {
            self.add_algorithm_alias(alias, name);
        }
        let algorithms = &self.catalog.algorithms;
        let retired = other.retired.iter().filter_map(|&id| algorithms.id(other.algorithms.name(id)));
        self.catalog.retired.extend(retired.filter(|id| !copy.known_algorithms.contains(id)));
        for (alias, name) in &copy.problem_aliases {
            self.add_problem_alias(alias, name)?;
        }
        self.copies_whole_store = false;
        self.ingest = self.next_ingest_id();
        self.ingests.insert(self.ingest, self.options.ingest_record());
        Ok(())
    }
}

/// The facts in the words that a user would give them in, the details aside.
pub(super) fn named_facts<'a>(name: &'a str, facts: &'a Facts, catalog: &'a Catalog) -> Problem<'a> {
    let algorithm = |id: &u32| catalog.algorithms.name(*id);
    let step = |id: &u32| catalog.steps.name(*id);
    let tag = |(key, value): (&u32, &'a String)| (catalog.problem_tags.name(*key), value.as_str());
    let pair = |((first, second), share): (&(u32, u32), &f64)| (algorithm(first), algorithm(second), *share);
    Problem {
        tags: facts.tags.iter().map(tag).collect(),
        features: facts.features.iter().map(|(id, value)| (catalog.features.name(id), value)).collect(),
        labels: facts.labels.iter().map(|(id, &label)| (algorithm(id), label)).collect(),
        ranks: facts.ranks.iter().map(|(id, &rank)| (algorithm(id), rank)).collect(),
        disagreements: facts.disagreements.iter().map(pair).collect(),
        step_costs: facts.step_costs.iter().map(|(id, &seconds)| (step(id), seconds)).collect(),
        step_statuses: facts.step_statuses.iter().map(|(id, status)| (step(id), status.as_str())).collect(),
        ..Problem::new(name)
    }
}

pub(super) fn named_run<'a>(
    problem: &'a str,
    log: &RunLog,
    position: usize,
    catalog: &'a Catalog,
) -> Run<'a> {
    let row = &log.rows[position];
    let notes = row.notes();
    // A row may have cleared a metric that the store has forgotten since.
    let scores = log.named_scores(position).map(|(id, score)| (catalog.metrics.name(id), score));
    Run {
        problem,
        algorithm: catalog.algorithms.name(row.algorithm),
        repetition: row.repetition,
        fold: row.fold,
        metrics: scores.filter(|(metric, _)| !metric.is_empty()).collect(),
        runtime: row.runtime,
        cutoff: notes.cutoff,
        status: notes.failure.map(|word| catalog.words.name(word)),
        version: notes.version.map(|word| catalog.words.name(word)),
        choice_probability: notes.choice_probability,
    }
}

fn named_algorithm<'a>(name: &'a str, configuration: &'a Configuration) -> Algorithm<'a> {
    let parameters = configuration.parameters.iter().map(|(name, value)| (name.as_str(), value.clone()));
    Algorithm { name, family: configuration.family.as_deref(), parameters: parameters.collect() }
}

fn named_step(definition: &StepDefinition) -> FeatureStep<'_> {
    FeatureStep::new(&definition.name)
        .requires(definition.requires.iter().map(String::as_str))
        .provides(definition.provides.iter().map(String::as_str))
        .is_default(definition.is_default)
}
