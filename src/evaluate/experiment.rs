//! What to evaluate, and how.

use super::strategy::{Contestant, Strategy};
use whichalgo_core::error::Result;
use whichalgo_core::settings::settings;
use whichalgo_learn::neighbors::Scaling;
use whichalgo_learn::rules::MetaRules;
use whichalgo_learn::{Method, Settings};

use super::Protocol;
use crate::options::{NeighborCount, Options, no_effect};

/// The methods to evaluate, and how to hold problems out. Every method is tried with every k and kind of rules.
///
/// ```
/// use whichalgo::{Database, Experiment, Measure, Method, Options};
///
/// let snapshot = Database::builtin("weka13")?.snapshot()?;
/// let evaluation = snapshot.evaluate(&Experiment::new().methods([Method::Knn]).ks([5, 15]), &Options::new())?;
/// for score in &evaluation.scores {
///     println!("{} {:?}: {:?}", score.method, score.k, score.get(Measure::Spearman));
/// }
/// # Ok::<(), whichalgo::Error>(())
/// ```
#[derive(Clone, Debug, Default)]
#[non_exhaustive]
pub struct Experiment {
    methods: Vec<Strategy>,
    ks: Vec<NeighborCount>,
    meta_rules: Vec<MetaRules>,
    pub(super) protocol: Option<Protocol>,
    pub(super) splits: Option<usize>,
    pub(super) most_problems: Option<usize>,
    pub(super) cores: Option<usize>,
    pub(super) keep_predictions: bool,
    pub(super) charge_feature_costs: bool,
}

settings! {
    impl Experiment, "The experiment" {
        /// The methods, by default `mlknn` and `knn`. The baseline is always evaluated too.
        ///
        /// In Rust the default is the method of the [`Options`].
        "method": list<Strategy> "M,M"
        fn methods(self, methods: impl IntoIterator<Item = impl Into<Strategy>>) {
            self.methods = methods.into_iter().map(Into::into).collect()
        }

        /// Numbers of neighbours, or shares such as `10%`. A sweep costs one search.
        "k": list<NeighborCount> "K,K"
        fn ks(self, ks: impl IntoIterator<Item = impl Into<NeighborCount>>) {
            self.ks = ks.into_iter().map(Into::into).collect()
        }

        /// Kinds of meta-rules, each tried with every method.
        "meta_rules": list<MetaRules> "R,R"
        fn meta_rules(self, kinds: impl IntoIterator<Item = MetaRules>) {
            self.meta_rules = kinds.into_iter().collect()
        }

        /// How problems are held out. The default is by whole groups, where the store has them.
        "protocol": one<Protocol> "PROTOCOL"
        fn protocol(self, protocol: Protocol) { self.protocol = Some(protocol) }

        /// The number of folds of `kfold` and `group-kfold` (10), or of splits of `holdout` (30).
        "splits": one<usize> "N"
        fn splits(self, count: usize) { self.splits = Some(count) }

        /// The cores that the method `schedule` plans for.
        "cores": one<usize> "N"
        fn cores(self, count: usize) { self.cores = Some(count) }

        /// Add the time that a problem's features cost to the runtime of each pick. Schedules always pay.
        "charge_feature_costs": one<bool> ""
        fn charge_feature_costs(self, charge: bool) { self.charge_feature_costs = charge }
    }
}

impl Experiment {
    /// The defaults.
    pub fn new() -> Self {
        Self::default()
    }

    /// Keeps every held-out answer, for `Evaluation::predictions`.
    #[must_use]
    pub fn keep_predictions(self, keep: bool) -> Self {
        Self { keep_predictions: keep, ..self }
    }

    /// Evaluates on an even sample of a larger store.
    #[cfg(feature = "report")]
    pub(crate) fn most_problems(self, most: usize) -> Self {
        Self { most_problems: Some(most), ..self }
    }

    /// The baseline, and then each method with each k and kind of rules. `ranked` problems can be neighbours.
    pub(super) fn model_specs(&self, options: &Options, ranked: usize) -> Result<Vec<Contestant>> {
        let mut ks = Vec::new();
        for k in given_or(&self.ks, options.k) {
            ks.push(Some(k.to_count(|| Ok(ranked))?));
        }
        let mut specs = vec![options.model_spec(Method::Baseline, MetaRules::None, None)?.into()];
        let settings = options.learner_settings()?;
        for method in given_or(&self.methods, [options.method.into()]) {
            for k in given_or(&ks, [None]) {
                for meta_rules in given_or(&self.meta_rules, [options.meta_rules]) {
                    let spec = Contestant::new(method, meta_rules, Settings { k, ..settings });
                    if !specs.contains(&spec) {
                        specs.push(spec);
                    }
                }
            }
        }
        Ok(specs)
    }

    /// Refuses the settings that none of the models reads.
    pub(super) fn refuse_unused(&self, specs: &[Contestant], options: &Options) -> Result<()> {
        let mut methods: Vec<&str> = specs.iter().skip(1).map(|spec| spec.method.name()).collect();
        methods.dedup();
        let subject = if methods.is_empty() { Method::Baseline.to_string() } else { methods.join(" or ") };
        let refuse = |name: &str, is_set: bool, reads: fn(&Contestant) -> bool| {
            if is_set && !specs.iter().any(reads) { Err(no_effect(name, &subject)) } else { Ok(()) }
        };
        let uses_features = |spec: &Contestant| !spec.method.ignores_features();
        let kinds_of_rules = given_or(&self.meta_rules, [options.meta_rules]);
        let asks_for_rules = kinds_of_rules.iter().any(|&kind| kind != MetaRules::None);
        refuse("k", !self.ks.is_empty() || options.k.is_some(), |spec| spec.method.votes_by_neighbors())?;
        refuse("trees", options.trees.is_some(), |spec| spec.settings.trees.is_some())?;
        refuse("meta_rules", asks_for_rules, |spec| spec.meta_rules != MetaRules::None)?;
        refuse("scale", options.scope.scaling != Scaling::default(), |spec| {
            spec.method.votes_by_neighbors() || spec.method.only_ranks()
        })?;
        refuse("cores", self.cores.is_some(), |spec| spec.method == Strategy::Schedule)?;
        refuse("families", !options.scope.families.is_empty(), uses_features)?;
        refuse("charge_feature_costs", self.charge_feature_costs, uses_features)?;
        if let Some(protocol) = self.protocol.filter(|protocol| !protocol.takes_a_count())
            && self.splits.is_some()
        {
            return Err(no_effect("splits", format_args!("the protocol {protocol}")));
        }
        Ok(())
    }
}

fn given_or<T: Copy>(given: &[T], otherwise: impl IntoIterator<Item = T>) -> Vec<T> {
    if given.is_empty() { otherwise.into_iter().collect() } else { given.to_vec() }
}
