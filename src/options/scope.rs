//! The part of a store that a call sees.

use std::collections::BTreeSet;

use whichalgo_core::facts::Direction;
use whichalgo_core::objective::Objective;
use whichalgo_core::settings::settings;
use whichalgo_learn::neighbors::Scaling;

/// The problems and algorithms that a call sees, and what counts as best among them. By default it is the whole store.
///
/// ```
/// use whichalgo::{Objective, Scope};
///
/// let scope = Scope::new().filter("machine=arm").objective(Objective::new().metric("runtime"));
/// ```
#[derive(Clone, Debug, Default, PartialEq)]
pub struct Scope {
    pub(crate) objective: Objective,
    pub(crate) task: Option<String>,
    /// Empty is all, unless `empty_selection` says otherwise. So is `families`.
    pub(crate) algorithms: Vec<String>,
    pub(crate) filters: Vec<String>,
    /// The setting that was given an empty list, if one was.
    pub(crate) empty_selection: Option<&'static str>,
    pub(crate) leaves_out_vectors: bool,
    /// Whether the objective's metric is what a pick pays.
    pub(crate) is_of_cost: bool,
    /// Whether its models are trained without some problems, on which they can then be tried.
    pub(crate) holds_some_out: bool,
    // Only the calls that use features have setters for these.
    pub(crate) embedders: Vec<String>,
    pub(crate) families: Vec<String>,
    pub(crate) scaling: Scaling,
}

settings! {
    impl Scope, "What of the store is used", includes objective: Objective {
        /// Only the problems of this task, under any name. `classification` and `regression` also say how to read a target.
        "task": text<String> "NAME"
        fn task(self, task: &str) { self.task = Some(task.into()) }

        /// Only these algorithms. Labels and ranks are derived again among them.
        ///
        /// A name that the store does not know is split at its commas. An empty list leaves none.
        "algorithms": repeated<String> "A,B"
        fn algorithms(self, names: impl IntoIterator<Item = impl Into<String>>) {
            self.algorithms = sorted(names);
            self.note_selection("algorithms", self.algorithms.is_empty())
        }

        /// Only the problems that meet a condition on a tag, group or feature, such as `machine=arm,x86` or
        /// `rows>=1000`. Double quotes make a value exact.
        ///
        /// The left side may also be `fold` or `problem`. Several conditions must all hold. A condition on an
        /// ingest's tag also leaves out the runs of other ingests.
        ///
        /// After `=` or `!=`, commas separate values, unless the store has the whole text as one, or they stand
        /// in quotes: `cpu="Xeon, 2 GHz","M1"`.
        "where": each<String> "CONDITION"
        fn filter(self, condition: &str) {
            self.filters = sorted(self.filters.iter().map(String::as_str).chain([condition]))
        }
    }
}

impl Scope {
    /// The whole store, under its default objective.
    pub fn new() -> Self {
        Self::default()
    }

    /// What counts as best.
    #[must_use]
    pub fn objective(self, objective: Objective) -> Self {
        Self { objective, ..self }
    }

    /// Only the problems whose tag, feature, `group`, `fold` or `problem` is exactly one of these values.
    #[must_use]
    pub fn filter_any(self, key: &str, values: impl IntoIterator<Item = impl AsRef<str>>) -> Self {
        let values = Vec::from_iter(values);
        let mut scope = self.filter(&exact_condition(key, &values));
        if values.is_empty() {
            scope.empty_selection = Some("where");
        }
        scope
    }

    /// The same for work that asks about one feature at a time, to which a vector is of no use.
    pub(crate) fn without_vectors(&self) -> Self {
        Self { leaves_out_vectors: true, ..self.clone() }
    }

    /// The same problems, with what their runs cost for values.
    pub(crate) fn of_cost(&self, metric: &str) -> Self {
        let objective = Objective::new()
            .metric(metric)
            .direction(Direction::Minimize)
            .time_weight(0.0)
            .relative_to(["none"]);
        Self { objective, is_of_cost: true, ..self.clone() }
    }

    pub(super) fn set_families(&mut self, names: impl IntoIterator<Item = impl Into<String>>) {
        self.families = sorted(names);
        self.note_selection("families", self.families.is_empty());
    }

    fn note_selection(&mut self, setting: &'static str, is_empty: bool) {
        if is_empty {
            self.empty_selection = Some(setting);
        } else if self.empty_selection == Some(setting) {
            self.empty_selection = None;
        }
    }
}

/// The condition that `key` is exactly one of these values, whatever they contain.
pub fn exact_condition(key: &str, values: &[impl AsRef<str>]) -> String {
    let quoted = values.iter().map(|value| format!("\"{}\"", value.as_ref().replace('"', "\"\"")));
    format!("{key}={}", quoted.collect::<Vec<_>>().join(","))
}

fn sorted(names: impl IntoIterator<Item = impl Into<String>>) -> Vec<String> {
    let distinct: BTreeSet<String> = names.into_iter().map(Into::into).collect();
    distinct.into_iter().collect()
}
