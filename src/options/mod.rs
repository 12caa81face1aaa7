//! Settings of the calls that ask a snapshot something.

mod neighbor_count;
mod operations;
mod scope;
mod tradeoff;

use std::fmt::Display;
use std::sync::Arc;

use whichalgo_core::algorithm::{Algorithm, Configuration};
use whichalgo_core::control::Control;
use whichalgo_core::error::{Error, Result, bail};
use whichalgo_core::message::{message, setting};
use whichalgo_core::objective::Objective;
use whichalgo_core::settings::settings;
use whichalgo_learn::neighbors::Scaling;
use whichalgo_learn::rules::MetaRules;
use whichalgo_learn::{Method, ModelSpec, Settings};

pub use neighbor_count::NeighborCount;
#[cfg(feature = "report")]
pub use operations::StudyOptions;
pub(crate) use operations::shared_setters;
pub use operations::{NeighborOptions, PortfolioOptions, RuleOptions};
pub use scope::{Scope, exact_condition};
pub use tradeoff::Dial;
pub(crate) use tradeoff::{COST_SETTINGS, Price, Tradeoff, lacks_cost};

const MOST_TREES: usize = 100_000;

/// The settings that decide labels alone, and not values or ranks.
pub(crate) const LABEL_SETTINGS: &[&str] = &["test", "level", "tolerance"];

#[derive(Clone, Debug)]
pub(crate) struct NamedConfiguration {
    pub name: String,
    pub configuration: Configuration,
}

/// Settings of advice: which method learns from which part of the store. The defaults suit most uses.
///
/// A setting that the method or the call has no use for is an error, as it is on the command line.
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
    pub(crate) candidates: Option<Arc<[NamedConfiguration]>>,
    pub(crate) show_parameters: bool,
    pub(crate) tradeoff: Tradeoff,
    pub(crate) control: Control,
}

settings! {
    impl Options, "How it learns", includes scope: Scope {
        /// The method. The default is `auto`.
        "method": one<Method> "METHOD"
        fn method(self, method: Method) { self.method = method }

        /// How many neighbours vote, or are shown as evidence: a number, or a share such as `10%`. The default is
        /// 15 for `knn`, else 5.
        "k": one<NeighborCount> "K"
        fn k(self, count: impl Into<NeighborCount>) { self.k = Some(count.into()) }

        /// Learn rules about pairs of algorithms, as further features.
        "meta_rules": one<MetaRules> "KIND"
        fn meta_rules(self, kind: MetaRules) { self.meta_rules = kind }

        /// Trees per forest.
        "trees": one<usize> "N"
        fn trees(self, count: usize) { self.trees = Some(count) }

        /// Only the features of these families, such as `statistical,tree`.
        ///
        /// They are those named `family.name`, or exactly `family`.
        "families": list<String> "F,G"
        fn families(self, names: impl IntoIterator<Item = impl Into<String>>) {
            self.scope.set_families(names)
        }

        /// How features are scaled before distances are taken. The default is `minmax`.
        "scale": one<Scaling> "SCALE"
        fn scaling(self, scaling: Scaling) { self.scope.scaling = scaling }

        /// The name of the model that made the query's vectors. It is refused if another made the stored ones.
        ///
        /// Where there are several vectors, give each one's.
        "embedder": each<String> "NAME"
        fn embedder(self, name: &str) { self.scope.embedders.push(name.into()) }

        /// A metric that a pick pays for, such as `price`, `tokens` or `runtime`. It may differ from run to run.
        ///
        /// The score and the cost are learned apart, so no setting of the cost trains anything again.
        "cost": text<String> "METRIC"
        fn cost(self, metric: &str) { self.tradeoff.cost = Some(metric.into()) }

        /// Pick the best expected score less this many times the expected cost. The default is 0.
        "cost_weight": one<f64> "W"
        fn cost_weight(self, weight: f64) { self.tradeoff.weight = Some(weight) }

        /// Use the lowest weight that keeps the mean cost within this, over problems like the stored ones.
        "max_cost": one<f64> "COST"
        fn max_cost(self, bound: f64) { self.tradeoff.max_cost = Some(bound) }

        /// An algorithm's mean cost today, in place of the stored one. With one for each, no metric is needed.
        ///
        /// Where its cost differs from problem to problem, it keeps doing so in proportion.
        "price": pairs<Price> "ALGORITHM=COST"
        fn price(self, algorithm: &str, cost: f64) { self.tradeoff.prices.insert(algorithm.into(), cost) }

        /// What one unit of the cost's metric, such as a token, costs with an algorithm. Give one for each.
        "unit_price": pairs<Price> "ALGORITHM=COST"
        fn unit_price(self, algorithm: &str, cost: f64) { self.tradeoff.unit_prices.insert(algorithm.into(), cost) }

        /// Use a saved model even though the store has changed since.
        "allow_stale": one<bool> ""
        fn allow_stale(self, allow: bool) { self.allow_stale = allow }

        /// Add each algorithm's family and parameters to the table, as columns.
        "show_parameters": one<bool> ""
        fn show_parameters(self, show: bool) { self.show_parameters = show }

        /// The seed of all that is random. The default is 0.
        "seed": one<u64> "N"
        fn seed(self, seed: u64) { self.seed = seed }
    }
}

impl Options {
    /// The defaults.
    pub fn new() -> Self {
        Self::default()
    }

    /// Progress and cancellation.
    #[must_use]
    pub fn control(self, control: Control) -> Self {
        Self { control, ..self }
    }

    /// See [`Scope::objective`].
    #[must_use]
    pub fn objective(self, objective: Objective) -> Self {
        Self { scope: self.scope.objective(objective), ..self }
    }

    /// See [`Scope::task`].
    #[must_use]
    pub fn task(self, task: &str) -> Self {
        Self { scope: self.scope.task(task), ..self }
    }

    /// See [`Scope::algorithms`].
    #[must_use]
    pub fn algorithms(self, names: impl IntoIterator<Item = impl Into<String>>) -> Self {
        Self { scope: self.scope.algorithms(names), ..self }
    }

    /// See [`Scope::filter`].
    #[must_use]
    pub fn filter(self, condition: &str) -> Self {
        Self { scope: self.scope.filter(condition), ..self }
    }

    /// See [`Scope::filter_any`].
    #[must_use]
    pub fn filter_any(self, key: &str, values: impl IntoIterator<Item = impl AsRef<str>>) -> Self {
        Self { scope: self.scope.filter_any(key, values), ..self }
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

    /// The same scope, seed and control, with the method's settings at their defaults.
    pub(crate) fn without_method(&self) -> Self {
        Self { scope: self.scope.clone(), seed: self.seed, control: self.control.clone(), ..Self::default() }
    }

    /// The same for the baseline, which uses no features.
    pub(crate) fn for_baseline(&self) -> Self {
        self.without_method().method(Method::Baseline)
    }

    /// The same without what decides only labels or neighbours, for the parts of a page that read values alone.
    pub(crate) fn for_values(&self) -> Self {
        let mut options = self.without_method().scaling(Scaling::default());
        let objective = &mut options.scope.objective;
        (objective.test, objective.level, objective.tolerance) = (None, None, None);
        options
    }

    /// The same for a page's schedule, which has its own idea of a failure.
    pub(crate) fn for_schedule(&self) -> Self {
        let mut options = Self { trees: self.trees, ..self.for_values() };
        options.scope.objective.time_weight = None;
        options.scope.objective.failure_score = None;
        options
    }

    /// Refuses the first of these settings that is made, since `subject` has no use for them.
    pub(crate) fn refuse(&self, unused: &[&str], subject: impl Display) -> Result<()> {
        match unused.iter().find(|name| self.is_set(name)) {
            Some(name) => Err(no_effect(name, subject)),
            None => Ok(()),
        }
    }

    pub(crate) fn model_spec(
        &self,
        method: Method,
        meta_rules: MetaRules,
        k: Option<usize>,
    ) -> Result<ModelSpec> {
        Ok(ModelSpec::new(method, meta_rules, Settings { k, ..self.learner_settings()? }))
    }

    /// The seed and the trees.
    pub(crate) fn learner_settings(&self) -> Result<Settings> {
        if let Some(trees) = self.trees.filter(|trees| !(1..=MOST_TREES).contains(trees)) {
            bail!(message![
                "a forest of {trees} trees cannot be grown; give ",
                setting("trees"),
                " from 1 to {MOST_TREES}"
            ]);
        }
        Ok(Settings { seed: self.seed, k: None, trees: self.trees })
    }

    fn is_set(&self, name: &str) -> bool {
        let scope = &self.scope;
        match name {
            "k" => self.k.is_some(),
            "meta_rules" => self.meta_rules != MetaRules::None,
            "trees" => self.trees.is_some(),
            "allow_stale" => self.allow_stale,
            "cost" => self.tradeoff.cost.is_some(),
            "cost_weight" => self.tradeoff.weight.is_some(),
            "max_cost" => self.tradeoff.max_cost.is_some(),
            "price" => !self.tradeoff.prices.is_empty(),
            "unit_price" => !self.tradeoff.unit_prices.is_empty(),
            "families" => !scope.families.is_empty(),
            "scale" => scope.scaling != Scaling::default(),
            "task" => scope.task.is_some(),
            "algorithms" => !scope.algorithms.is_empty(),
            "where" => !scope.filters.is_empty(),
            of_objective => scope.objective.settings().contains_key(&of_objective.replace('_', "-")),
        }
    }
}

pub(crate) fn no_effect(name: &str, subject: impl Display) -> Error {
    Error::input(message![setting(name), " has no effect on {subject}; leave it out"])
}
