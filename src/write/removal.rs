//! Removing problems, algorithms, steps, and given labels and ranks.

use std::collections::BTreeSet;

use whichalgo_core::choice::setters;
use whichalgo_core::error::{Result, bail, counted, list_names};
use whichalgo_core::message::{Field, message, notice, setting};

use super::Transaction;
use crate::store::{Facts, RunLog, RunRow, StoredProblem};

/// Things to remove in one write. Each list narrows the others, and an empty one selects nothing.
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
    algorithms: Option<Vec<String>>,
    steps: Option<Vec<String>>,
    ingests: Option<Vec<u64>>,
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

    /// These problems with all their runs. With `algorithms`, `steps`, `labels` or `ranks`, only those of them.
    #[must_use]
    pub fn problems(self, names: impl IntoIterator<Item = impl Into<String>>) -> Self {
        Self { problems: Some(owned(names)), ..self }
    }

    /// These algorithms, with their runs and parameters. With `problems`, only their runs on those; with
    /// `labels` or `ranks`, only those.
    #[must_use]
    pub fn algorithms(self, names: impl IntoIterator<Item = impl Into<String>>) -> Self {
        Self { algorithms: Some(owned(names)), ..self }
    }

    /// These feature steps, with their costs. With `problems`, only their costs on those. The features stay.
    #[must_use]
    pub fn steps(self, names: impl IntoIterator<Item = impl Into<String>>) -> Self {
        Self { steps: Some(owned(names)), ..self }
    }

    /// What these ingests added, as [`Transaction::remove_ingest`] takes back one. Nothing narrows them.
    #[must_use]
    pub fn ingests(self, ids: impl IntoIterator<Item = u64>) -> Self {
        Self { ingests: Some(ids.into_iter().collect()), ..self }
    }

    /// The first setting that selects stored things by what they are.
    fn first_selection(&self) -> Option<&'static str> {
        let all = [
            ("problem", self.problems.is_some()),
            ("algorithm", self.algorithms.is_some()),
            ("step", self.steps.is_some()),
            ("labels", self.labels),
            ("ranks", self.ranks),
        ];
        all.into_iter().find_map(|(name, is_set)| is_set.then_some(name))
    }

    fn is_part_of_problems(&self) -> bool {
        self.algorithms.is_some() || self.steps.is_some() || self.labels || self.ranks
    }

    setters! {
        /// The given labels: those of `problems` and `algorithms` where set, and otherwise all.
        labels: bool => |labels| labels;
        /// The given ranks: those of `problems` and `algorithms` where set, and otherwise all.
        ranks: bool => |ranks| ranks;
        /// The saved models.
        models: bool => |models| models;
        /// Takes `ingests` back even where others rely on their values. Those values are then gone.
        force: bool => |force| force;
    }
}

impl Transaction<'_> {
    /// Removes all that a [`Removal`] lists.
    pub fn remove(&mut self, removal: &Removal) -> Result<()> {
        if removal.force && removal.ingests.is_none() {
            bail!(message![setting("force"), " has no effect without ", setting("ingest"), "; leave it out"]);
        }
        if let (Some(ingests), Some(other)) = (&removal.ingests, removal.first_selection()) {
            if ingests.is_empty() {
                return Ok(());
            }
            bail!(message![
                setting("ingest"),
                " takes back a whole ingest, which ",
                setting(other),
                " cannot narrow; give one of them"
            ]);
        }
        self.all_or_nothing(|transaction| transaction.remove_each(removal))
    }

    fn remove_each(&mut self, removal: &Removal) -> Result<()> {
        self.take_back(removal.ingests.as_deref().unwrap_or_default(), removal.force)?;
        match &removal.problems {
            Some(problems) if removal.is_part_of_problems() => {
                let part = self.part_of(removal)?;
                problems.iter().try_for_each(|name| self.remove_part(Some(name), &part))?;
            }
            Some(problems) => problems.iter().try_for_each(|name| self.remove_problem(name))?,
            None => self.remove_everywhere(removal)?,
        }
        if removal.models {
            let count = self.writer.clear_models()?;
            self.effects.removed_models |= count > 0;
            let notice = notice!(Method, "{} removed", counted(count, "saved model"));
            self.notice(notice.about(Field::Count, count));
        }
        Ok(())
    }

    fn remove_everywhere(&mut self, removal: &Removal) -> Result<()> {
        if removal.labels || removal.ranks {
            let part = self.part_of(removal)?;
            self.remove_part(None, &part)?;
        } else {
            removal.algorithms.iter().flatten().try_for_each(|name| self.remove_algorithm(name))?;
        }
        removal.steps.iter().flatten().try_for_each(|name| self.remove_feature_step(name))
    }

    fn part_of(&mut self, removal: &Removal) -> Result<Part> {
        let mut part = Part { labels: removal.labels, ranks: removal.ranks, ..Part::default() };
        if let Some(names) = &removal.algorithms {
            part.algorithms =
                Some(names.iter().map(|name| self.stored_algorithm(name)).collect::<Result<_>>()?);
        }
        for name in removal.steps.iter().flatten() {
            part.steps.insert(self.stored_step(name)?);
        }
        Ok(part)
    }

    /// From one problem, or from all.
    fn remove_part(&mut self, problem: Option<&str>, part: &Part) -> Result<()> {
        let remove = |problem: &mut StoredProblem| {
            part.remove_from(problem);
            Ok(())
        };
        match problem {
            Some(name) => {
                let id = self.stored_problem(name)?;
                self.edit_one(id, remove)
            }
            None => self.edit_all(|problem| part.is_in(problem), remove),
        }
    }

    fn stored_step(&mut self, name: &str) -> Result<u32> {
        self.flush()?;
        let Some(id) = self.catalog.steps.id(name) else {
            let known = list_names(self.catalog.feature_steps().iter().map(|step| &step.name));
            bail!([Step: name], "the store has no feature step {name:?}; it has {known}");
        };
        Ok(id)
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
    ///
    /// A step that another requires can only go together with that one.
    pub fn remove_feature_step(&mut self, name: &str) -> Result<()> {
        let steps = BTreeSet::from([self.stored_step(name)?]);
        self.remove_part(None, &Part { steps, ..Part::default() })?;
        self.remove_step_layers(|layer| layer.definition.name == name);
        self.effects.removed_step = true;
        Ok(())
    }

    /// Removes the given labels of one problem, or of all, so that those derived from runs count again.
    pub fn clear_labels(&mut self, problem: Option<&str>) -> Result<()> {
        self.remove_part(problem, &Part { labels: true, ..Part::default() })
    }

    /// Removes the given ranks of one problem, or of all, so that those derived from runs count again.
    pub fn clear_ranks(&mut self, problem: Option<&str>) -> Result<()> {
        self.remove_part(problem, &Part { ranks: true, ..Part::default() })
    }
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
