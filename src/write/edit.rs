//! Removing, renaming, retiring, and taking an ingest back.

use super::Transaction;
use super::accounts::{Footprint, Rewrite, Runs};
use super::runs::check_algorithm_name;
use super::transaction::check_name;
use crate::error::{Error, Result, bail, list_names};
use crate::store::{IngestRecord, ProblemRecord, RunLog, Stored, TableId};

impl Transaction<'_> {
    /// Removes a problem with all its runs and facts. This cannot be taken back.
    pub fn remove_problem(&mut self, name: &str) -> Result<()> {
        let id = self.stored_problem(name)?;
        self.edit_one(id, |stored| (stored.record.layers, stored.runs) = (Vec::new(), RunLog::default()))
    }

    /// Removes an algorithm's runs, labels and ranks. This cannot be taken back; retiring can.
    pub fn remove_algorithm(&mut self, name: &str) -> Result<()> {
        let id = self.stored_algorithm(name)?;
        self.edit_all(|stored| {
            let uses = stored.runs.rows.iter().any(|row| row.algorithm == id)
                || stored.record.facts().algorithms().any(|used| used == id);
            if uses {
                stored.runs = stored.runs.filter(|row| row.algorithm != id);
                for layer in &mut stored.record.layers {
                    layer.labels.remove(&id);
                    layer.ranks.remove(&id);
                    layer.disagreements.retain(|&(first, second), _| first != id && second != id);
                }
            }
            uses
        })
    }

    /// Takes back what one ingest added. The values that it replaced count again.
    pub fn remove_ingest(&mut self, ingest: u64) -> Result<()> {
        self.flush()?;
        let id = u32::try_from(ingest).unwrap_or(0);
        let Some(record) = self.writer.tables().get::<IngestRecord>(TableId::Ingests, &id.to_be_bytes())?
        else {
            bail!("the store has no ingest {ingest}; `export --table ingests` lists them");
        };
        self.edit_all(|stored| {
            let layers = stored.record.layers.len();
            let rows = stored.runs.rows.len();
            stored.record.layers.retain(|layer| layer.ingest != id);
            stored.runs = stored.runs.filter(|row| row.ingest != id);
            (layers, rows) != (stored.record.layers.len(), stored.runs.rows.len())
        })?;
        self.accounts.wrote = true;
        record.batch.map_or(Ok(()), |batch| self.writer.delete(TableId::Batches, batch.as_bytes()))?;
        self.writer.delete(TableId::Ingests, &id.to_be_bytes())
    }

    /// Removes the given labels of one problem, or of all, so that those derived from runs count again.
    pub fn clear_labels(&mut self, problem: Option<&str>) -> Result<()> {
        self.clear_given(problem, |stored| {
            stored
                .record
                .layers
                .iter_mut()
                .map(|layer| std::mem::take(&mut layer.labels).len())
                .sum::<usize>()
                > 0
        })
    }

    /// Removes the given ranks of one problem, or of all, so that those derived from runs count again.
    pub fn clear_ranks(&mut self, problem: Option<&str>) -> Result<()> {
        self.clear_given(problem, |stored| {
            stored.record.layers.iter_mut().map(|layer| std::mem::take(&mut layer.ranks).len()).sum::<usize>()
                > 0
        })
    }

    fn clear_given(&mut self, problem: Option<&str>, clear: fn(&mut Stored) -> bool) -> Result<()> {
        let Some(problem) = problem else { return self.edit_all(clear) };
        let id = self.stored_problem(problem)?;
        self.edit_one(id, |stored| _ = clear(stored))
    }

    /// Renames a problem. The old name stays an alias, so old files still land in the right place.
    pub fn rename_problem(&mut self, old: &str, new: &str) -> Result<()> {
        let id = self.stored_problem(old)?;
        check_name("problem", new)?;
        let record = ProblemRecord::load(self.writer.tables(), id)?;
        if record.name == new
            || ProblemRecord::find(self.writer.tables(), new)?.is_some_and(|owner| owner != id)
        {
            bail!(
                "the name {new:?} is in use by a problem already; choose another, or remove that problem first"
            );
        }
        self.writer.put(TableId::Names, record.name.as_bytes(), &(id, true))?;
        self.writer.put(TableId::Names, new.as_bytes(), &(id, false))?;
        self.changes.problems.replaced += 1;
        self.edit_one(id, |Stored { record, .. }| {
            record.aliases.retain(|alias| alias != new);
            record.aliases.push(std::mem::replace(&mut record.name, new.into()));
        })
    }

    /// Renames an algorithm. The old name stays an alias.
    pub fn rename_algorithm(&mut self, old: &str, new: &str) -> Result<()> {
        let id = self.stored_algorithm(old)?;
        check_algorithm_name(new)?;
        let algorithms = &mut self.catalog.algorithms;
        if algorithms.name(id) == new
            || algorithms.id(new).is_some_and(|owner| owner != id && algorithms.uses(owner) > 0)
        {
            bail!(
                "the name {new:?} is in use by an algorithm already; choose another, or remove that algorithm first"
            );
        }
        algorithms.rename(id, new);
        self.pending_runs.algorithm_ids.clear();
        self.changes.algorithms.replaced += 1;
        Ok(())
    }

    /// Keeps an algorithm's runs, but leaves it out of all advice, labels and ranks.
    pub fn retire(&mut self, algorithm: &str) -> Result<()> {
        let id = self.stored_algorithm(algorithm)?;
        if self.catalog.active_algorithms() == [id] {
            bail!(
                "retiring {algorithm:?} would leave every algorithm retired; add another, or bring one back with `retire --undo`, first"
            );
        }
        let counts = &mut self.changes.algorithms;
        *(if self.catalog.retired.insert(id) { &mut counts.replaced } else { &mut counts.unchanged }) += 1;
        Ok(())
    }

    /// Brings a retired algorithm back.
    pub fn unretire(&mut self, algorithm: &str) -> Result<()> {
        let id = self.stored_algorithm(algorithm)?;
        let counts = &mut self.changes.algorithms;
        *(if self.catalog.retired.remove(&id) { &mut counts.replaced } else { &mut counts.unchanged }) += 1;
        Ok(())
    }

    /// Gives a stored problem a further name, unless that is in use.
    pub(crate) fn add_problem_alias(&mut self, alias: &str, name: &str) -> Result<()> {
        self.flush()?;
        let tables = self.writer.tables();
        let (Some(id), None) = (ProblemRecord::find(tables, name)?, ProblemRecord::find(tables, alias)?)
        else {
            return Ok(());
        };
        self.writer.put(TableId::Names, alias.as_bytes(), &(id, true))?;
        self.edit_one(id, |stored| stored.record.aliases.push(alias.into()))
    }

    fn stored_problem(&mut self, name: &str) -> Result<u32> {
        self.flush()?;
        let missing = || {
            Error::input(format!("the store has no problem {name:?}; `export --table problems` lists them"))
        };
        ProblemRecord::find(self.writer.tables(), name)?.ok_or_else(missing)
    }

    fn stored_algorithm(&mut self, name: &str) -> Result<u32> {
        self.flush()?;
        let algorithms = &self.catalog.algorithms;
        let missing = || {
            Error::input(format!(
                "the store has no algorithm {name:?}; it has {}",
                list_names(algorithms.names_in_use())
            ))
        };
        algorithms.id(name).filter(|&id| algorithms.uses(id) > 0).ok_or_else(missing)
    }

    fn edit_one(&mut self, id: u32, edit: impl FnOnce(&mut Stored)) -> Result<()> {
        self.all_or_nothing(|this| {
            let mut stored = Stored::load(this.writer.tables(), id)?;
            let before = Footprint::of(&stored);
            let facts = stored.record.facts().into_owned();
            let shadowed = stored.runs.rows.len() - before.runs;
            edit(&mut stored);
            let left = stored.record.facts();
            let changes = &mut this.changes;
            let old: foldhash::HashMap<u32, f64> = facts.features.known().collect();
            changes.feature_values.replaced +=
                left.features.known().filter(|(id, value)| old.get(id) != Some(value)).count();
            // What an undone ingest had replaced counts again.
            if !stored.is_empty() {
                changes.runs.replaced +=
                    shadowed.saturating_sub(stored.runs.rows.len() - stored.runs.effective().rows.len());
            }
            changes.labels.removed += facts.labels.len().saturating_sub(left.labels.len());
            changes.ranks.removed += facts.ranks.len().saturating_sub(left.ranks.len());
            changes.disagreements.removed +=
                facts.disagreements.len().saturating_sub(left.disagreements.len());
            changes.feature_values.removed +=
                facts.features.known().count().saturating_sub(left.features.known().count());
            this.rewrite(vec![Rewrite { id, before, stored, facts_changed: true, runs: Runs::Changed }])
        })
    }

    /// Applies an edit to every problem for which it returns true.
    fn edit_all(&mut self, edit: impl Fn(&mut Stored) -> bool + Sync) -> Result<()> {
        self.flush()?;
        let tables = self.writer.tables();
        let mut affected = Vec::new();
        let stage = self.control().stage("searching the store", self.catalog.problem_count as usize);
        let try_edit = |id, record| Ok(edit(&mut Stored::with_runs(tables, id, record)?).then_some(id));
        ProblemRecord::map_all(tables, &self.catalog, try_edit, |batch| {
            stage.advance(batch.len())?;
            affected.extend(batch.into_iter().flatten());
            Ok(())
        })?;
        let stage = self.control().stage("removing", affected.len());
        self.all_or_nothing(|this| {
            affected.into_iter().try_for_each(|id| {
                this.edit_one(id, |stored| _ = edit(stored)).and_then(|()| stage.advance(1))
            })
        })
    }
}
