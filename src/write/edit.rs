//! Changing what is stored already: renaming, retiring, and the editing of problems that removals build on.

use foldhash::HashMap;
use whichalgo_core::error::{Result, bail, list_names};
use whichalgo_core::message::{command, message};

use super::checks::{check_algorithm_name, check_name};
use super::rewrite::{Rewrite, RunsState};
use super::usage::Usage;
use super::{Changes, Transaction};
use crate::store::{Facts, ProblemName, ProblemRecord, StoredProblem};

impl Transaction<'_> {
    /// Renames a problem. The old name stays an alias, so old files still land in the right place.
    pub fn rename_problem(&mut self, old: &str, new: &str) -> Result<()> {
        let id = self.stored_problem(old)?;
        check_name("problem", new)?;
        let tables = self.writer.tables();
        let current = ProblemRecord::load(tables, id)?.name;
        if current == new || ProblemRecord::find(tables, new)?.is_some_and(|owner| owner != id) {
            bail!(
                [Problem: new],
                "the name {new:?} is in use by a problem already; choose another, \
                 or remove that problem first"
            );
        }
        self.edit_one(id, |StoredProblem { record, .. }| {
            record.aliases.retain(|alias| alias != new);
            record.aliases.push(std::mem::replace(&mut record.name, new.into()));
            Ok(())
        })?;
        self.changes.problems.replaced += 1;
        let names = [
            ProblemName { name: current, problem: id, is_alias: true },
            ProblemName { name: new.into(), problem: id, is_alias: false },
        ];
        self.all_or_nothing(|transaction| transaction.writer.put_names(names))
    }

    /// Renames an algorithm. The old name stays an alias.
    pub fn rename_algorithm(&mut self, old: &str, new: &str) -> Result<()> {
        let id = self.stored_algorithm(old)?;
        check_algorithm_name(new)?;
        let owner = self.catalog.algorithms.id(new).filter(|&owner| self.catalog.knows_algorithm(owner));
        if self.catalog.algorithms.name(id) == new || owner.is_some_and(|owner| owner != id) {
            bail!(
                [Algorithm: new],
                "the name {new:?} is in use by an algorithm already; \
                 choose another, or remove that algorithm first"
            );
        }
        self.catalog.algorithms.rename(id, new);
        self.algorithm_ids.clear();
        self.changes.algorithms.replaced += 1;
        self.effects.changed_data = true;
        Ok(())
    }

    /// Keeps an algorithm's runs, but leaves it out of all advice, labels and ranks.
    pub fn retire(&mut self, algorithm: &str) -> Result<()> {
        let id = self.stored_algorithm(algorithm)?;
        if self.catalog.active_algorithms() == [id] {
            bail!([Algorithm: algorithm], message!["retiring {algorithm:?} would leave every algorithm retired; add another, or bring \
             one back with ", command("retire").with("undo"), ", first"]);
        }
        let changed = self.catalog.retired.insert(id);
        self.count_retirement(changed);
        Ok(())
    }

    /// Brings a retired algorithm back.
    pub fn unretire(&mut self, algorithm: &str) -> Result<()> {
        let id = self.stored_algorithm(algorithm)?;
        let changed = self.catalog.retired.remove(&id);
        self.count_retirement(changed);
        Ok(())
    }

    fn count_retirement(&mut self, changed: bool) {
        if changed {
            self.changes.algorithms.replaced += 1;
        } else {
            self.changes.algorithms.unchanged += 1;
        }
    }

    /// Gives a stored problem a further name, unless that is in use.
    pub(super) fn add_problem_alias(&mut self, alias: &str, name: &str) -> Result<()> {
        let tables = self.writer.tables();
        let (Some(id), None) = (ProblemRecord::find(tables, name)?, ProblemRecord::find(tables, alias)?)
        else {
            return Ok(());
        };
        self.writer.put_names([ProblemName { name: alias.into(), problem: id, is_alias: true }])?;
        self.edit_one(id, |problem| {
            problem.record.aliases.push(alias.into());
            Ok(())
        })
    }

    /// A tag of a problem that is stored or was added; empty where it has none, and nothing for no such problem.
    #[cfg(feature = "import")]
    pub(crate) fn problem_tag(&mut self, problem: &str, key: &str) -> Result<Option<String>> {
        self.flush()?;
        let tables = self.writer.tables();
        let Some(id) = ProblemRecord::find(tables, problem)? else { return Ok(None) };
        let record = ProblemRecord::load(tables, id)?;
        let tag = self.catalog.problem_tags.id(key).and_then(|key| record.facts().tags.get(&key).cloned());
        Ok(Some(tag.unwrap_or_default()))
    }

    pub(super) fn stored_problem(&mut self, name: &str) -> Result<u32> {
        self.flush()?;
        let Some(id) = ProblemRecord::find(self.writer.tables(), name)? else {
            let list = command("export").with("table").to("problems");
            bail!([Problem: name], message!["the store has no problem {name:?}; ", list, " lists them"]);
        };
        Ok(id)
    }

    pub(super) fn stored_algorithm(&mut self, name: &str) -> Result<u32> {
        self.flush()?;
        let catalog = &self.catalog;
        let Some(id) = catalog.algorithms.id(name).filter(|&id| catalog.knows_algorithm(id)) else {
            let known = list_names(catalog.known_algorithms().map(|id| catalog.algorithms.name(id)));
            bail!([Algorithm: name], "the store has no algorithm {name:?}; it has {known}");
        };
        Ok(id)
    }

    pub(super) fn edit_one(
        &mut self,
        id: u32,
        edit: impl FnOnce(&mut StoredProblem) -> Result<()>,
    ) -> Result<()> {
        self.all_or_nothing(|transaction| {
            let rewrite = transaction.edited(id, edit)?;
            transaction.rewrite(vec![rewrite])
        })
    }

    /// Applies an edit to every problem that it `concerns`.
    pub(super) fn edit_all(
        &mut self,
        concerns: impl Fn(&StoredProblem) -> bool + Sync,
        edit: impl Fn(&mut StoredProblem) -> Result<()>,
    ) -> Result<()> {
        const BATCH: usize = 512;
        self.flush()?;
        let concerned = self.find_problems(concerns)?;
        let stage = self.control().stage("removing", concerned.len());
        self.all_or_nothing(|transaction| {
            for ids in concerned.chunks(BATCH) {
                let rewrites = ids.iter().map(|&id| transaction.edited(id, &edit)).collect::<Result<_>>()?;
                transaction.rewrite(rewrites)?;
                stage.advance(ids.len())?;
            }
            Ok(())
        })
    }

    fn find_problems(&self, is_wanted: impl Fn(&StoredProblem) -> bool + Sync) -> Result<Vec<u32>> {
        let tables = self.writer.tables();
        let stage = self.control().stage("searching the store", self.catalog.problem_count as usize);
        let mut found = Vec::new();
        let test = |id, record| Ok(is_wanted(&StoredProblem::with_runs(tables, id, record)?).then_some(id));
        ProblemRecord::map_all(tables, &self.catalog, test, |batch| {
            found.extend(batch.iter().flatten());
            stage.advance(batch.len())
        })?;
        Ok(found)
    }

    /// Reads a problem, edits it, and counts the difference.
    fn edited(&mut self, id: u32, edit: impl FnOnce(&mut StoredProblem) -> Result<()>) -> Result<Rewrite> {
        let mut problem = StoredProblem::load(self.writer.tables(), id)?;
        let before = Usage::of(&problem);
        let old_facts = problem.record.facts().into_owned();
        let replacements_before = problem.runs.replacement_count();
        edit(&mut problem)?;
        self.effects.changed_data = true;
        count_lost_facts(&old_facts, &problem.record.facts(), &mut self.changes);
        if !problem.is_empty() {
            // What an undone ingest had replaced counts again.
            self.changes.runs.replaced +=
                replacements_before.saturating_sub(problem.runs.replacement_count());
        }
        Ok(Rewrite { id, before, problem, facts_changed: true, runs: RunsState::Changed })
    }
}

fn count_lost_facts(old: &Facts, new: &Facts, changes: &mut Changes) {
    let old_features: HashMap<u32, f64> = old.features.known().collect();
    let differs = |(id, value): &(u32, f64)| old_features.get(id) != Some(value);
    changes.feature_values.replaced += new.features.known().filter(differs).count();
    changes.feature_values.removed += old_features.len().saturating_sub(new.features.known().count());
    changes.labels.removed += old.labels.len().saturating_sub(new.labels.len());
    changes.ranks.removed += old.ranks.len().saturating_sub(new.ranks.len());
    changes.disagreements.removed += old.disagreements.len().saturating_sub(new.disagreements.len());
    changes.step_costs.removed += old.step_costs.len().saturating_sub(new.step_costs.len());
    changes.step_statuses.removed += old.step_statuses.len().saturating_sub(new.step_statuses.len());
}
