//! Saying what to remove.

use std::collections::BTreeSet;

use whichalgo_core::settings::settings;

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
    pub(super) problems: Option<Vec<String>>,
    pub(super) algorithms: Option<Vec<String>>,
    pub(super) steps: Option<Vec<String>>,
    pub(super) ingests: Option<Vec<u64>>,
    pub(super) labels: bool,
    pub(super) ranks: bool,
    pub(super) models: bool,
    pub(super) force: bool,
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

    /// The first setting that selects stored things by what they are.
    pub(super) fn first_selection(&self) -> Option<&'static str> {
        let all = [
            ("problem", self.problems.is_some()),
            ("algorithm", self.algorithms.is_some()),
            ("step", self.steps.is_some()),
            ("labels", self.labels),
            ("ranks", self.ranks),
        ];
        all.into_iter().find_map(|(name, is_set)| is_set.then_some(name))
    }

    pub(super) fn is_part_of_problems(&self) -> bool {
        self.algorithms.is_some() || self.steps.is_some() || self.labels || self.ranks
    }
}

settings! {
    impl Removal, "What to remove" {
        /// These problems, with all their runs. With algorithms, steps, labels or ranks, only those of them.
        "problem": repeated<String> "NAME"
        fn problems(self, names: impl IntoIterator<Item = impl Into<String>>) { self.problems = Some(owned(names)) }

        /// These algorithms, with their runs and parameters. With problems, only their runs on those; with labels
        /// or ranks, only those.
        "algorithm": repeated<String> "NAME"
        fn algorithms(self, names: impl IntoIterator<Item = impl Into<String>>) {
            self.algorithms = Some(owned(names))
        }

        /// These feature steps, with their costs. With problems, only their costs on those. The features stay.
        "step": repeated<String> "NAME"
        fn steps(self, names: impl IntoIterator<Item = impl Into<String>>) { self.steps = Some(owned(names)) }

        /// What these ingests added. The values that they replaced come back.
        ///
        /// Nothing narrows them. See [`Transaction::remove_ingest`](crate::Transaction::remove_ingest).
        "ingest": repeated<u64> "ID"
        fn ingests(self, ids: impl IntoIterator<Item = u64>) { self.ingests = Some(ids.into_iter().collect()) }

        /// The given labels, so that those derived from runs count again.
        "labels": one<bool> ""
        fn labels(self, labels: bool) { self.labels = labels }

        /// The given ranks, so that those derived from runs count again.
        "ranks": one<bool> ""
        fn ranks(self, ranks: bool) { self.ranks = ranks }

        /// The saved models.
        "models": one<bool> ""
        fn models(self, models: bool) { self.models = models }

        /// Takes ingests back even where later ones rely on their values, which then go too.
        "force": one<bool> ""
        fn force(self, force: bool) { self.force = force }
    }
}
