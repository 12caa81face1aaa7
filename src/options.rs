//! Settings of a query.

use std::sync::Arc;

use whichalgo_core::algorithm::{Algorithm, Configuration};
use whichalgo_core::choice::setters;
use whichalgo_core::control::Control;
use whichalgo_core::error::{Error, Result, bail};
use whichalgo_core::message::setting;
use whichalgo_core::objective::Objective;
use whichalgo_learn::neighbors::Scaling;
use whichalgo_learn::rules::MetaRules;
use whichalgo_learn::{Method, ModelSpec, Settings};

const MOST_TREES: usize = 100_000;

/// How many neighbours count: a number, or a share of the problems. It parses from `15` or `10%`.
#[derive(Clone, Copy, Debug, PartialEq)]
#[non_exhaustive]
pub enum NeighborCount {
    /// This many.
    Exactly(usize),
    /// This share, from 0 to 1, of the problems that can be neighbours; at least one.
    Share(f64),
}

impl NeighborCount {
    /// `problems` counts those that can be neighbours, and is asked only for a share.
    pub(crate) fn to_count(self, problems: impl FnOnce() -> Result<usize>) -> Result<usize> {
        match self {
            Self::Exactly(0) => bail!("k is 0; give at least 1 neighbour"),
            Self::Exactly(count) => Ok(count),
            Self::Share(share) if share > 0.0 && share <= 1.0 => {
                Ok(((share * problems()? as f64).round() as usize).max(1))
            }
            Self::Share(share) => bail!("k is {}%; give a share above 0% and up to 100%", share * 100.0),
        }
    }
}

impl From<usize> for NeighborCount {
    fn from(count: usize) -> Self {
        Self::Exactly(count)
    }
}

impl std::str::FromStr for NeighborCount {
    type Err = Error;

    fn from_str(text: &str) -> Result<Self> {
        let parsed = match text.trim().strip_suffix('%') {
            Some(percent) => percent.trim().parse().ok().map(|percent: f64| Self::Share(percent / 100.0)),
            None => text.trim().parse().ok().map(Self::Exactly),
        };
        parsed.ok_or_else(|| {
            Error::input(format!("{text:?} is no k; give a whole number such as 15, or a share such as 10%"))
        })
    }
}

/// The part of a store that a query sees, and how it sees it.
#[derive(Clone, Debug, Default, PartialEq)]
pub(crate) struct Scope {
    pub objective: Objective,
    pub task: Option<String>,
    /// Empty is all, unless `empty_selection` says otherwise. So is `families`.
    pub algorithms: Vec<String>,
    pub families: Vec<String>,
    /// The setting that was given an empty list, if one was.
    pub empty_selection: Option<&'static str>,
    pub filters: Vec<String>,
    pub scaling: Scaling,
}

impl Scope {
    fn note_selection(&mut self, setting: &'static str, is_empty: bool) {
        if is_empty {
            self.empty_selection = Some(setting);
        } else if self.empty_selection == Some(setting) {
            self.empty_selection = None;
        }
    }
}

#[derive(Clone, Debug)]
pub(crate) struct NamedConfiguration {
    pub name: String,
    pub configuration: Configuration,
}

/// Settings of a query. The defaults suit most uses.
///
/// ```
/// use whichalgo::{Method, Objective, Options};
///
/// let options = Options::new()
///     .method(Method::Knn)
///     .k(10)
///     .objective(Objective::new().time_weight(0.1))
///     .filter("machine=arm");
/// ```
#[derive(Clone, Debug, Default)]
#[non_exhaustive]
pub struct Options {
    pub(crate) scope: Scope,
    pub(crate) method: Method,
    pub(crate) meta_rules: MetaRules,
    pub(crate) k: Option<NeighborCount>,
    pub(crate) trees: Option<usize>,
    pub(crate) seed: u64,
    pub(crate) allow_stale: bool,
    pub(crate) strict: bool,
    pub(crate) candidates: Option<Arc<[NamedConfiguration]>>,
    pub(crate) show_parameters: bool,
    pub(crate) control: Control,
}

fn sorted<S: Into<String>>(names: impl IntoIterator<Item = S>) -> Vec<String> {
    names.into_iter().map(Into::into).collect::<std::collections::BTreeSet<_>>().into_iter().collect()
}

impl Options {
    /// The defaults.
    pub fn new() -> Self {
        Self::default()
    }

    setters! {
        /// The method. The default is [`Method::Auto`].
        method: Method => |method| method;
        /// Rules about pairs of algorithms, learned as further features.
        meta_rules: MetaRules => |kind| kind;
        /// How many neighbours vote; for a forest, how many are shown as evidence.
        k: impl Into<NeighborCount> => |count| Some(count.into());
        /// Trees per forest.
        trees: usize => |count| Some(count);
        /// The seed of all that is random. The default is 0.
        seed: u64 => |seed| seed;
        /// Goes on with a saved model even though the store has changed since, and says so in a notice.
        allow_stale: bool => |allow| allow;
        /// Refuses a setting that would have no effect on the call, as the command line does. Without this, one
        /// `Options` can serve several calls and methods.
        strict: bool => |strict| strict;
        /// Adds each algorithm's family and parameters, as typed columns, to the table of advice or of a plan.
        show_parameters: bool => |show| show;
        /// Progress and cancellation.
        control: Control => |control| control;
    }

    /// What "best" means for this query.
    #[must_use]
    pub fn objective(mut self, objective: Objective) -> Self {
        self.scope.objective = objective;
        self
    }

    /// How features are scaled before distances are taken.
    #[must_use]
    pub fn scaling(mut self, scaling: Scaling) -> Self {
        self.scope.scaling = scaling;
        self
    }

    /// Only the problems of this task, such as `regression`. Queries from a dataset bring their own.
    #[must_use]
    pub fn task(mut self, task: &str) -> Self {
        self.scope.task = Some(task.into());
        self
    }

    /// Only these algorithms, so an empty list leaves none. Labels and ranks are derived again among them.
    #[must_use]
    pub fn algorithms<S: Into<String>>(mut self, names: impl IntoIterator<Item = S>) -> Self {
        self.scope.algorithms = sorted(names);
        self.scope.note_selection("algorithms", self.scope.algorithms.is_empty());
        self
    }

    /// What `recommend`, `rank` and `next` choose from, in place of the stored algorithms.
    ///
    /// A candidate need never have run: it is then judged by its family and parameters.
    ///
    /// ```
    /// use whichalgo::{Algorithm, Options};
    ///
    /// let options = Options::new().candidates([
    ///     Algorithm::new("shallow").family("forest").parameter("depth", 4),
    ///     Algorithm::new("deep").family("forest").parameter("depth", 20),
    /// ]);
    /// ```
    #[must_use]
    pub fn candidates<'a>(mut self, algorithms: impl IntoIterator<Item = Algorithm<'a>>) -> Self {
        let named = |algorithm: Algorithm<'_>| NamedConfiguration {
            name: algorithm.name.into(),
            configuration: Configuration::of(&algorithm),
        };
        self.candidates = Some(algorithms.into_iter().map(named).collect());
        self
    }

    /// Only the features of these families: those named `family.name`, or exactly `family`.
    #[must_use]
    pub fn families<S: Into<String>>(mut self, names: impl IntoIterator<Item = S>) -> Self {
        self.scope.families = sorted(names);
        self.scope.note_selection("families", self.scope.families.is_empty());
        self
    }

    /// Only the problems that meet a condition, such as `machine=arm`, `group!=iris` or `rows>=1000`.
    ///
    /// The left side is a tag, a feature, `group`, `fold` or `problem`. Several conditions must all hold.
    /// A condition on an ingest's tag also leaves out the runs of other ingests.
    ///
    /// After `=` or `!=`, commas separate values, unless the store has the whole text as one. Double quotes
    /// make a value exact: `cpu="Xeon, 2 GHz","M1"`.
    #[must_use]
    pub fn filter(mut self, condition: &str) -> Self {
        self.scope.filters = sorted(self.scope.filters.into_iter().chain([condition.into()]));
        self
    }

    /// Only the problems whose tag, feature, `group`, `fold` or `problem` is exactly one of these values.
    #[must_use]
    pub fn filter_any<S: AsRef<str>>(self, key: &str, values: impl IntoIterator<Item = S>) -> Self {
        let quoted = |value: S| format!("\"{}\"", value.as_ref().replace('"', "\"\""));
        let values: Vec<String> = values.into_iter().map(quoted).collect();
        let mut options = self.filter(&format!("{key}={}", values.join(",")));
        if values.is_empty() {
            options.scope.empty_selection = Some("where");
        }
        options
    }

    /// Under [`strict`](Self::strict), refuses a setting that is made although `subject` ignores it.
    pub(crate) fn refuse_unused(
        &self,
        name: &str,
        is_set: bool,
        subject: impl std::fmt::Display,
    ) -> Result<()> {
        if self.strict && is_set {
            bail!("{} has no effect on {subject}; leave it out", setting(name));
        }
        Ok(())
    }

    /// The same for the settings that decide labels, where `subject` uses only values and ranks.
    pub(crate) fn refuse_label_settings(&self, subject: &str) -> Result<()> {
        self.scope.objective.label_setting().map_or(Ok(()), |name| self.refuse_unused(name, true, subject))
    }

    pub(crate) fn model_spec(
        &self,
        method: Method,
        meta_rules: MetaRules,
        k: Option<usize>,
    ) -> Result<ModelSpec> {
        if let Some(trees) = self.trees.filter(|trees| !(1..=MOST_TREES).contains(trees)) {
            bail!(
                "a forest of {trees} trees cannot be grown; give {} from 1 to {MOST_TREES}",
                setting("trees")
            );
        }
        Ok(ModelSpec::new(method, meta_rules, Settings { seed: self.seed, k, trees: self.trees }))
    }
}
