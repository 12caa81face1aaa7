//! The end of a write: the last checks, the derived data, and the report.

use whichalgo_core::error::{Result, counted};
use whichalgo_core::message::{Field, message, notice, setting};

use super::derived::{self, Derivation};
use super::{Changes, Transaction};
use crate::store::{Decision, FORMAT_VERSION};

impl Transaction<'_> {
    pub(super) fn finish(mut self) -> Result<Decision<Changes>> {
        self.apply_given_direction();
        self.flush()?;
        self.refuse_reversal_with_runs()?;
        if self.has_lost_default_metric() {
            self.drop_default_metric();
        } else if self.catalog.objective != self.stored_catalog.objective || self.reversed_metric().is_some()
        {
            self.check_new_objective()?;
        }
        if self.catalog.step_layers != self.stored_catalog.step_layers || self.effects.removed_step {
            self.check_step_requirements()?;
        }
        self.file_fingerprints()?;
        self.catalog.forget_unused();
        self.name_sources();
        let has_other_effects =
            self.effects.changed_data || self.changed_settings() || self.effects.removed_models;
        let stores_repeats = !self.effects.repeats.is_empty() && (has_other_effects || !self.is_retry()?);
        let changed = self.effects.changed_data || self.changed_settings() || stores_repeats;
        self.summarise();
        let is_old_format = self.writer.is_old_format();
        if changed {
            self.record_ingests()?;
            self.update_derived_data()?;
            self.writer.put_catalog(&self.catalog)?;
        }
        self.control().check()?;
        if self.options.dry_run {
            self.changes.ingest = None;
            self.notice(notice!(NothingStored, "this was a dry run: nothing was stored"));
            return Ok(Decision::Discard(self.changes));
        }
        if !changed && !self.effects.removed_models {
            return Ok(Decision::Discard(self.changes));
        }
        if is_old_format {
            self.notice(notice!(
                Migrated,
                "the store now has format {FORMAT_VERSION}, which earlier releases cannot open"
            ));
        }
        Ok(Decision::Commit(self.changes))
    }

    fn changed_settings(&self) -> bool {
        let now = &self.catalog;
        let before = &self.stored_catalog;
        now.objective != before.objective
            || now.maximized != before.maximized
            || now.retired != before.retired
    }

    /// Whether all that the write repeats was last given under the same source and tags, so that it adds no owner.
    fn is_retry(&self) -> Result<bool> {
        for repeat in &self.effects.repeats {
            let earlier = self.writer.tables().ingest(repeat.on)?;
            let (Some(own), Some(earlier)) = (self.ingests.get(&repeat.ingest), earlier) else {
                return Ok(false);
            };
            if own.batch.is_some() || own.source != earlier.source || own.tags != earlier.tags {
                return Ok(false);
            }
        }
        Ok(true)
    }

    fn update_derived_data(&mut self) -> Result<()> {
        let control = self.control();
        self.catalog.revision += 1;
        if self.effects.has_outdated_targets || Derivation::key_of(&self.catalog) != self.catalog.targets_key
        {
            derived::rederive_targets(&mut self.writer, &mut self.catalog, control)?;
        }
        // The index says which problems are ranked, which depends on the objective.
        if self.catalog.targets_key != self.stored_catalog.targets_key {
            return derived::renew_index(&mut self.writer, &mut self.catalog, control);
        }
        derived::update_index(&mut self.writer, &mut self.catalog, &self.effects.written_problems, control)
    }

    fn record_ingests(&mut self) -> Result<()> {
        // A write that only copied other ingests must still be known by its batch when it is retried.
        if self.options.batch.is_some() && !self.effects.ingests_used.is_empty() {
            self.effects.ingests_used.insert(self.ingest);
        }
        let mut ingests = std::mem::take(&mut self.ingests);
        ingests.retain(|id, _| self.effects.ingests_used.contains(id));
        for reliance in &self.effects.reliances {
            if let Some(record) = ingests.get_mut(&reliance.ingest) {
                record.history.relies_on.insert(reliance.on);
            }
        }
        if let Some(own) = ingests.get_mut(&self.ingest) {
            own.history.settings = self.stated_settings();
            own.history.suggested_metric = self.suggested_metric();
        }
        for (id, record) in ingests {
            self.writer.put_ingest(id, &record)?;
            self.catalog.last_ingest = self.catalog.last_ingest.max(id);
            self.changes.ingest = Some(id.into());
        }
        Ok(())
    }

    fn name_sources(&mut self) {
        let names = self.source_names();
        for record in self.ingests.values_mut().filter(|record| record.source.is_empty()) {
            record.source.clone_from(&names);
        }
    }

    fn source_names(&self) -> String {
        let mut names: Vec<&str> = self.sources.iter().map(|source| source.name.as_str()).collect();
        names.dedup();
        if names.is_empty() { "library".into() } else { names.join(", ") }
    }

    fn summarise(&mut self) {
        for id in 0..self.catalog.algorithms.id_limit() as u32 {
            let was_known = self.knew_algorithm.get(id as usize) == Some(&true);
            match (was_known, self.catalog.knows_algorithm(id)) {
                (false, true) => self.changes.algorithms.added += 1,
                (true, false) => self.changes.algorithms.removed += 1,
                _ => {}
            }
        }
        let untested = self.effects.untested_problems.len();
        if untested > 0 {
            let notice = notice!(
                LittleEvidence,
                "on {} some algorithms share fewer than 5 blocks, which allows no test; there those within \
                 the tolerance of the best value are appropriate",
                counted(untested, "problem")
            );
            self.notice(notice.about(Field::Count, untested));
        }
        let kept = self.effects.kept;
        if kept > 0 {
            let values = counted(kept, "stored value");
            let notice = notice!(LeftOut, "kept {values} that differed from the new ones");
            self.notice(notice.about(Field::Count, kept));
        }
        if self.catalog.extractors.len() > 1 && self.catalog.extractors != self.stored_catalog.extractors {
            self.notice(notice!(
                ExtractorVersion,
                message![
                    "the store now holds features from several versions of the extractor, which may not \
             be comparable; ingest the older datasets again with ",
                    setting("on_conflict").to("replace")
                ]
            ));
        }
    }
}
