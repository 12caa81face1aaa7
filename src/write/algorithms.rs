//! Adding the families and parameters of algorithms.

use whichalgo_core::algorithm::{Algorithm, Configuration};
use whichalgo_core::error::{Result, bail};
use whichalgo_core::message::Field;

use super::cells::{CellMerger, MergeRule, StoredValue};
use super::checks::check_name;
use super::outcome::{MergeOutcome, Place};
use super::usage::count_configuration;
use super::{OnConflict, Transaction};
use crate::store::{AlgorithmRecord, ConfigurationLayer};

/// Algorithms held back before they are merged into the store.
const BUFFERED: usize = 1 << 15;

pub(super) struct PendingAlgorithm {
    id: u32,
    place: Place,
    rule: MergeRule,
    layer: ConfigurationLayer,
}

impl Transaction<'_> {
    /// Adds an algorithm's family and parameters. A value that differs is treated as [`OnConflict`] says.
    ///
    /// The algorithm need not have run, but is recommended only once it has.
    ///
    /// ```
    /// use whichalgo::{Algorithm, Database};
    ///
    /// let changes = Database::in_memory()?.write(|tx| {
    ///     tx.add_algorithm(&Algorithm::new("svm-3").family("svm").parameter("C", 10.0))
    /// })?;
    /// assert_eq!(changes.parameters.added, 2);
    /// # Ok::<(), whichalgo::Error>(())
    /// ```
    pub fn add_algorithm(&mut self, algorithm: &Algorithm<'_>) -> Result<()> {
        self.add_algorithm_by(algorithm, self.merge_rule())
    }

    /// The same for what a reader worked out by itself: unless the write replaces, a stored value stays.
    pub(crate) fn suggest_algorithm(&mut self, algorithm: &Algorithm<'_>) -> Result<()> {
        let replaces = self.options.on_conflict == OnConflict::Replace;
        let rule = if replaces { OnConflict::Replace } else { OnConflict::Keep };
        self.add_algorithm_by(algorithm, MergeRule::Resolve(rule))
    }

    fn add_algorithm_by(&mut self, algorithm: &Algorithm<'_>, rule: MergeRule) -> Result<()> {
        self.buffer_algorithm(algorithm, rule)
            .map_err(|error| self.located(error, self.place).about(Field::Algorithm, algorithm.name))?;
        if self.pending_algorithms.len() >= BUFFERED {
            self.all_or_nothing(Self::flush_algorithms)?;
        }
        self.control().check()
    }

    fn buffer_algorithm(&mut self, algorithm: &Algorithm<'_>, rule: MergeRule) -> Result<()> {
        let layer =
            ConfigurationLayer { ingest: self.ingest, configuration: checked_configuration(algorithm)? };
        let id = self.algorithm_id(algorithm.name)?;
        self.pending_algorithms.push(PendingAlgorithm { id, place: self.place, rule, layer });
        Ok(())
    }

    pub(super) fn flush_algorithms(&mut self) -> Result<()> {
        let mut pending = std::mem::take(&mut self.pending_algorithms);
        pending.sort_by_key(|algorithm| algorithm.id);
        let mut pending = pending.into_iter().peekable();
        let mut changed = Vec::new();
        while let Some(id) = pending.peek().map(|algorithm| algorithm.id) {
            let stored = self.stored_algorithm_record(id)?;
            let mut record = stored.clone();
            let mut outcome = MergeOutcome::default();
            while let Some(algorithm) = pending.next_if(|algorithm| algorithm.id == id) {
                let place = algorithm.place;
                merge_configuration(&mut record, self.catalog.algorithms.name(id), algorithm, &mut outcome)
                    .map_err(|error| self.located(error, place))?;
            }
            if !outcome.ingests.is_empty() {
                count_configuration(&mut self.catalog, id, &stored, -1);
                count_configuration(&mut self.catalog, id, &record, 1);
                changed.push((id, record));
            }
            self.absorb(outcome);
        }
        self.writer.put_algorithms(&changed)
    }

    fn stored_algorithm_record(&self, id: u32) -> Result<AlgorithmRecord> {
        if !self.catalog.described.contains(&id) {
            return Ok(AlgorithmRecord::default());
        }
        self.writer.tables().described_algorithm(id)
    }

    /// Removes those layers of these algorithms whose ingest `is_removed`.
    pub(super) fn remove_configurations(
        &mut self,
        ids: &[u32],
        is_removed: impl Fn(u32) -> bool,
    ) -> Result<()> {
        let mut changed = Vec::new();
        for &id in ids {
            let stored = self.stored_algorithm_record(id)?;
            if !stored.layers.iter().any(|layer| is_removed(layer.ingest)) {
                continue;
            }
            let mut record = stored.clone();
            record.layers.retain(|layer| !is_removed(layer.ingest));
            count_configuration(&mut self.catalog, id, &stored, -1);
            count_configuration(&mut self.catalog, id, &record, 1);
            self.changes.parameters.removed += value_count(stored) - value_count(record.clone());
            self.effects.changed_data = true;
            changed.push((id, record));
        }
        self.writer.put_algorithms(&changed)
    }
}

fn value_count(record: AlgorithmRecord) -> usize {
    let configuration = record.into_configuration();
    configuration.parameters.len() + usize::from(configuration.family.is_some())
}

fn checked_configuration(algorithm: &Algorithm<'_>) -> Result<Configuration> {
    let family = algorithm.family.filter(|family| !family.is_empty());
    family.map_or(Ok(()), |family| check_name("family", family))?;
    let mut configuration = Configuration { family: family.map(Into::into), ..Configuration::default() };
    for &(name, ref value) in &algorithm.parameters {
        check_name("parameter", name)?;
        if matches!(name, "algorithm" | "family") {
            bail!(
                [Parameter: name],
                "{name:?} cannot name a parameter, since tables of parameters use that column; \
                 choose another name, such as \"param_{name}\""
            );
        }
        let Some(value) = value.as_stored() else { continue };
        if configuration.parameters.insert(name.into(), value).is_some() {
            bail!([Parameter: name], "the parameter {name:?} is given twice; give it once");
        }
    }
    Ok(configuration)
}

fn merge_configuration(
    record: &mut AlgorithmRecord,
    name: &str,
    pending: PendingAlgorithm,
    outcome: &mut MergeOutcome,
) -> Result<()> {
    let ConfigurationLayer { ingest, configuration: mut new } = pending.layer;
    let counts = &mut outcome.changes.parameters;
    let mut merger = CellMerger::new(Field::Algorithm, name, ingest, pending.rule);
    let stored_family = record.layers.iter().rev().find_map(|layer| {
        Some(StoredValue { ingest: layer.ingest, value: layer.configuration.family.as_ref()? })
    });
    new.family = new.family.filter(|new| merger.accepts(|| "the family".into(), stored_family, new, counts));
    let stored_parameters = (record.layers.iter())
        .map(|layer| StoredValue { ingest: layer.ingest, value: &layer.configuration.parameters });
    let what = |parameter: &String| format!("the parameter {parameter:?}");
    merger.filter_map(what, stored_parameters, &mut new.parameters, counts);
    if !merger.finish(outcome)? {
        return Ok(());
    }
    match record.layers.last_mut() {
        Some(last) if last.ingest == ingest => last.configuration.overlay(new),
        _ => record.layers.push(ConfigurationLayer { ingest, configuration: new }),
    }
    Ok(())
}
