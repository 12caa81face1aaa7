//! Copying another store in, ingest by ingest.

use std::collections::BTreeMap;

use super::Transaction;
use crate::error::{Error, ErrorKind, Result};
use crate::facts::{Direction, Problem, Run};
use crate::snapshot::Snapshot;
use crate::store::{Catalog, Facts, IngestRecord, ProblemRecord, RunLog, Stored, TableId};

fn problem_of<'a>(name: &'a str, facts: &'a Facts, catalog: &'a Catalog) -> Problem<'a> {
    let algorithm = |id: u32| catalog.algorithms.name(id);
    Problem {
        name,
        group: facts.group.as_deref(),
        fold: facts.fold,
        file: facts.file.as_deref(),
        target: facts.target.as_deref(),
        feature_cost: facts.feature_cost,
        extractor_version: facts.extractor_version,
        tags: facts
            .tags
            .iter()
            .map(|(&key, value)| (catalog.problem_tags.name(key), value.as_str()))
            .collect(),
        features: facts.features.iter().map(|(id, value)| (catalog.features.name(id), value)).collect(),
        labels: facts.labels.iter().map(|(&id, &label)| (algorithm(id), label)).collect(),
        ranks: facts.ranks.iter().map(|(&id, &rank)| (algorithm(id), rank)).collect(),
        disagreements: facts
            .disagreements
            .iter()
            .map(|(&(a, b), &share)| (algorithm(a), algorithm(b), share))
            .collect(),
    }
}

fn run_of<'a>(problem: &'a str, log: &RunLog, position: usize, catalog: &'a Catalog) -> Run<'a> {
    let row = &log.rows[position];
    let notes = log.rows[position].notes();
    Run {
        problem,
        algorithm: catalog.algorithms.name(row.algorithm),
        repetition: row.repetition,
        fold: row.fold,
        metrics: log.known_scores(position).map(|(id, score)| (catalog.metrics.name(id), score)).collect(),
        runtime: row.runtime,
        cutoff: notes.cutoff,
        status: notes.failure.map(|word| catalog.words.name(word)),
        version: notes.version.map(|word| catalog.words.name(word)),
        choice_probability: notes.choice_probability,
    }
}

impl Transaction<'_> {
    /// Adds all that another store holds. Its ingests become new ingests here, with their tags.
    ///
    /// Values that differ are treated as [`OnConflict`](crate::OnConflict) says. A store that holds nothing
    /// yet becomes a whole copy, with the same ingest ids and the same default objective.
    pub fn merge(&mut self, other: &Snapshot) -> Result<()> {
        self.all_or_nothing(|this| {
            let tables = other.tables();
            let catalog = other.catalog();
            let numbers = this.adopt(catalog, tables.all(TableId::Ingests)?)?;
            let stage = this.control().stage("merging", catalog.problem_count as usize);
            let mut aliases = Vec::new();
            let load = |id, record| Stored::with_runs(tables, id, record);
            ProblemRecord::map_all(tables, catalog, load, |batch| {
                stage.advance(batch.len())?;
                batch.iter().try_for_each(|stored| this.copy_problem(stored, catalog, &numbers, &mut aliases))
            })?;
            this.adopt_names(catalog, &aliases)
        })
    }

    /// Whether nothing was ever stored, so that another store can be copied as it is.
    fn is_untouched(&self) -> bool {
        self.catalog.last_ingest == 0 && self.catalog.next_problem == 0
    }

    /// Takes over another store's metrics and ingests, and gives each ingest's new number.
    pub(crate) fn adopt(
        &mut self,
        other: &Catalog,
        ingests: Vec<(u32, IngestRecord)>,
    ) -> Result<BTreeMap<u32, u32>> {
        self.flush()?;
        self.verbatim = self.is_untouched();
        for id in (0..other.metrics.id_limit() as u32).filter(|&id| !other.metrics.name(id).is_empty()) {
            let name = other.metrics.name(id);
            let maximize = other.maximized.contains(&id);
            let own = self.catalog.metrics.id(name).filter(|&own| self.catalog.metrics.uses(own) > 0);
            if own.is_some_and(|own| self.catalog.maximized.contains(&own) != maximize) {
                let message = format!(
                    "one store maximises {name:?} and the other minimises it; correct one with `ingest --maximize={name}` or `--minimize={name}`"
                );
                return Err(Error::new(ErrorKind::Conflict, message));
            }
            self.set_direction(name, if maximize { Direction::Maximize } else { Direction::Minimize })?;
        }
        if self.verbatim {
            (self.catalog.objective, self.catalog.last_ingest) = (other.objective.clone(), other.last_ingest);
            self.ingests = ingests.into_iter().collect();
            self.accounts.wrote = true;
            return Ok(self.ingests.keys().map(|&id| (id, id)).collect());
        }
        // The other store may have renamed an algorithm that this one knows by its old name.
        for (alias, name) in other.algorithms.aliases() {
            if let (Some(id), None) = (self.catalog.algorithms.id(alias), self.catalog.algorithms.id(name)) {
                self.catalog.algorithms.add_alias(name, id);
            }
        }
        let mut numbers = BTreeMap::new();
        let now = self.options.ingest_record().time;
        if !self.accounts.ingests_used.contains(&self.ingest) && self.ingests.len() == 1 {
            self.ingests.clear();
        }
        for (id, mut record) in ingests {
            let seen = record
                .batch
                .as_ref()
                .map(|batch| self.writer.tables().bytes(TableId::Batches, batch.as_bytes()))
                .transpose()?;
            if seen.flatten().is_none() {
                let number =
                    self.ingests.last_key_value().map_or(self.catalog.last_ingest, |last| *last.0) + 1;
                (record.source, record.time) =
                    (format!("{} (merged; from {})", record.source, record.time_in_words()), now);
                record.tags.extend(self.options.tags.clone());
                self.ingests.insert(number, record);
                numbers.insert(id, number);
            }
        }
        Ok(numbers)
    }

    pub(crate) fn copy_problem(
        &mut self,
        stored: &Stored,
        catalog: &Catalog,
        numbers: &BTreeMap<u32, u32>,
        aliases: &mut Vec<(String, String)>,
    ) -> Result<()> {
        let record = &stored.record;
        let mut name = &record.name;
        // The other store may have renamed a problem that this one knows by its old name.
        for known in record.aliases.iter().chain([&record.name]) {
            if !self.verbatim
                && !record.aliases.is_empty()
                && ProblemRecord::find(self.writer.tables(), known)?.is_some()
            {
                name = known;
            }
        }
        aliases.extend(
            record
                .aliases
                .iter()
                .chain([&record.name])
                .filter(|alias| *alias != name)
                .map(|alias| (alias.clone(), name.clone())),
        );
        let whole = [record.facts().into_owned()];
        let layers =
            if self.verbatim || record.layers.is_empty() { record.layers.as_slice() } else { &whole };
        for (facts, &ingest) in layers.iter().filter_map(|facts| Some((facts, numbers.get(&facts.ingest)?))) {
            self.ingest = ingest;
            self.add_problem(&problem_of(name, facts, catalog))?;
        }
        let log =
            if self.verbatim { std::borrow::Cow::Borrowed(&stored.runs) } else { stored.runs.effective() };
        for (position, row) in log.rows.iter().enumerate() {
            if let Some(&ingest) = numbers.get(&row.ingest) {
                self.ingest = ingest;
                self.add_run_as(&run_of(name, &log, position, catalog), row.notes().role)?;
            }
        }
        Ok(())
    }

    /// Ends a copy: takes over aliases and retirements, and returns to this write's own ingest.
    pub(crate) fn adopt_names(
        &mut self,
        other: &Catalog,
        problem_aliases: &[(String, String)],
    ) -> Result<()> {
        let known: Vec<u32> = self.catalog.algorithms.in_use();
        self.flush()?;
        let algorithms = &mut self.catalog.algorithms;
        for (alias, name) in other.algorithms.aliases() {
            if let (Some(id), None) = (algorithms.id(name), algorithms.id(alias)) {
                algorithms.add_alias(alias, id);
            }
        }
        let retired = other.retired.iter().filter_map(|&id| algorithms.id(other.algorithms.name(id)));
        self.catalog.retired.extend(retired.filter(|id| self.verbatim || !known.contains(id)));
        problem_aliases.iter().try_for_each(|(alias, name)| self.add_problem_alias(alias, name))?;
        if std::mem::take(&mut self.verbatim) {
            self.accounts.ingests_used.extend(self.ingests.keys());
        }
        self.ingest =
            self.ingests.last_key_value().map_or(0, |last| *last.0).max(self.catalog.last_ingest) + 1;
        self.ingests.insert(self.ingest, self.options.ingest_record());
        Ok(())
    }
}
