//! Removing problems, algorithms, steps, and given labels and ranks.

use std::collections::BTreeSet;

use whichalgo_core::choice::setters;
use whichalgo_core::error::{Result, bail, counted, list_names};
use whichalgo_core::message::{Field, notice, setting};

use super::Transaction;
use crate::store::{Facts, RunLog, StoredProblem};

/// Things to remove in one write. An empty list selects nothing.
///
/// ```
/// use whichalgo::{Database, Problem, Removal};
///
/// let database = Database::in_memory()?;
/// database.write(|tx| tx.add_problem(&Problem::new("iris").label("tree", true)))?;
/// let changes = database.write(|tx| tx.remove(&Removal::new().problems(["iris"]).labels(true)))?;
/// assert_eq!((changes.labels.removed, changes.problems.removed), (1, 0));
/// # Ok::<(), whichalgo::Error>(())
/// ```
#[derive(Clone, Debug, Default)]
#[non_exhaustive]
pub struct Removal {
    problems: Option<Vec<String>>,
    algorithms: Vec<String>,
    steps: Vec<String>,
    ingests: Vec<u64>,
    labels: bool,
    ranks: bool,
    models: bool,
    force: bool,
}

/// Each once, since the second removal of a name would not find it.
fn owned(names: impl IntoIterator<Item = impl Into<String>>) -> Vec<String> {
    BTreeSet::from_iter(names.into_iter().map(Into::into)).into_iter().collect()
}

impl Removal {
    /// Nothing yet.
    pub fn new() -> Self {
        Self::default()
    }

    /// These problems with all their runs; together with `labels` or `ranks`, only those of them.
    #[must_use]
    pub fn problems(self, names: impl IntoIterator<Item = impl Into<String>>) -> Self {
        Self { problems: Some(owned(names)), ..self }
    }

    /// These algorithms, with their runs and parameters.
    #[must_use]
    pub fn algorithms(self, names: impl IntoIterator<Item = impl Into<String>>) -> Self {
        Self { algorithms: owned(names), ..self }
    }

    /// These feature steps, with their costs. The features stay.
    #[must_use]
    pub fn steps(self, names: impl IntoIterator<Item = impl Into<String>>) -> Self {
        Self { steps: owned(names), ..self }
    }

    /// What these ingests added, as [`Transaction::remove_ingest`] takes back one.
    #[must_use]
    pub fn ingests(self, ids: impl IntoIterator<Item = u64>) -> Self {
        Self { ingests: ids.into_iter().collect(), ..self }
    }

    setters! {
        /// The given labels: those of `problems` where that is set, and otherwise all.
        labels: bool => |labels| labels;
        /// The given ranks: those of `problems` where that is set, and otherwise all.
        ranks: bool => |ranks| ranks;
        /// The saved models.
        models: bool => |models| models;
        /// Takes `ingests` back even where others gave the same values. Those values are then gone.
        force: bool => |force| force;
    }
}

impl Transaction<'_> {
    /// Removes all that a [`Removal`] lists.
    pub fn remove(&mut self, removal: &Removal) -> Result<()> {
        if removal.force && removal.ingests.is_empty() {
            bail!("{} has no effect without {}; leave it out", setting("force"), setting("ingest"));
        }
        self.all_or_nothing(|transaction| transaction.remove_each(removal))
    }

    fn remove_each(&mut self, removal: &Removal) -> Result<()> {
        self.take_back(&removal.ingests, removal.force)?;
        let selected: Vec<Option<&str>> = match &removal.problems {
            Some(names) => names.iter().map(|name| Some(name.as_str())).collect(),
            None => vec![None],
        };
        for problem in selected {
            if removal.labels {
                self.clear_labels(problem)?;
            }
            if removal.ranks {
                self.clear_ranks(problem)?;
            }
            if let Some(name) = problem.filter(|_| !removal.labels && !removal.ranks) {
                self.remove_problem(name)?;
            }
        }
        removal.algorithms.iter().try_for_each(|name| self.remove_algorithm(name))?;
        removal.steps.iter().try_for_each(|name| self.remove_feature_step(name))?;
        if removal.models {
            let count = self.writer.clear_models()?;
            self.effects.removed_models |= count > 0;
            let notice = notice!(Method, "{} removed", counted(count, "saved model"));
            self.notice(notice.about(Field::Count, count));
        }
        Ok(())
    }

    /// Removes a problem with all its runs and facts. This cannot be taken back.
    pub fn remove_problem(&mut self, name: &str) -> Result<()> {
        let id = self.stored_problem(name)?;
        self.edit_one(id, |problem| {
            problem.record.layers.clear();
            problem.runs = RunLog::default();
            Ok(())
        })
    }

    /// Removes an algorithm's runs, labels, ranks and parameters. This cannot be taken back; retiring can.
    pub fn remove_algorithm(&mut self, name: &str) -> Result<()> {
        let id = self.stored_algorithm(name)?;
        let concerns = |problem: &StoredProblem| {
            problem.runs.rows.iter().any(|row| row.algorithm == id)
                || problem.record.layers.iter().flat_map(Facts::algorithms).any(|used| used == id)
        };
        self.edit_all(concerns, |problem| {
            drop_algorithm(problem, id);
            Ok(())
        })?;
        self.all_or_nothing(|transaction| transaction.remove_configurations(&[id], |_| true))
    }

    /// Removes a feature step with its costs and statuses. Its features stay. This cannot be taken back.
    pub fn remove_feature_step(&mut self, name: &str) -> Result<()> {
        self.flush()?;
        let Some(id) = self.catalog.steps.id(name) else {
            let known = list_names(self.catalog.feature_steps().iter().map(|step| &step.name));
            bail!([Step: name], "the store has no feature step {name:?}; it has {known}");
        };
        self.edit_layers(
            None,
            |layer| layer.steps().any(|step| step == id),
            |layer| {
                layer.step_costs.remove(&id);
                layer.step_statuses.remove(&id);
            },
        )?;
        self.remove_step_layers(|layer| layer.definition.name == name);
        Ok(())
    }

    /// Removes the given labels of one problem, or of all, so that those derived from runs count again.
    pub fn clear_labels(&mut self, problem: Option<&str>) -> Result<()> {
        self.edit_layers(problem, |layer| !layer.labels.is_empty(), |layer| layer.labels.clear())
    }

    /// Removes the given ranks of one problem, or of all, so that those derived from runs count again.
    pub fn clear_ranks(&mut self, problem: Option<&str>) -> Result<()> {
        self.edit_layers(problem, |layer| !layer.ranks.is_empty(), |layer| layer.ranks.clear())
    }

    /// Edits every layer of one problem, or of all those with a layer that the edit `concerns`.
    fn edit_layers(
        &mut self,
        problem: Option<&str>,
        concerns: impl Fn(&Facts) -> bool + Sync,
        edit: impl Fn(&mut Facts),
    ) -> Result<()> {
        let edit_problem = |problem: &mut StoredProblem| {
            problem.record.layers.iter_mut().for_each(&edit);
            Ok(())
        };
        match problem {
            Some(name) => {
                let id = self.stored_problem(name)?;
                self.edit_one(id, edit_problem)
            }
            None => self.edit_all(|problem| problem.record.layers.iter().any(&concerns), edit_problem),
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
