//! Any method, with any meta-rules, as one trained model.

use serde::{Deserialize, Serialize};

use super::art::Art;
use super::auto::Auto;
use super::baseline::Baseline;
use super::pairwise::Pairwise;
use super::rules::{MetaRules, RuleBook};
use super::voting::NeighborModel;
use super::{Learner, Prediction, Settings, TrainingSet};
use crate::choice::choice;
use crate::control::Control;
use crate::error::{Result, bail};
use crate::message::{Notice, notice};

choice! {
    /// A way to turn stored results into advice.
    #[derive(Default)]
    Method, "method" {
        /// A blend of forests, validated against the baseline. Nothing to tune.
        #[default]
        Auto = "auto",
        /// What usually wins; it uses no features.
        Baseline = "baseline",
        /// Multilabel k nearest neighbours, k = 5.
        MlKnn = "mlknn",
        /// The mean ranks of the nearest neighbours, k = 15.
        Knn = "knn",
        /// The neighbours' vote on the one best algorithm, k = 5.
        SingleLabel = "single-label",
        /// The neighbours' vote on each algorithm apart, k = 5.
        BinaryRelevance = "br",
        /// The neighbours' vote on the whole set of appropriate algorithms, k = 5.
        LabelPowerset = "lp",
        /// The neighbours' vote on the cluster of the best algorithm, k = 5.
        Cluster = "cluster",
        /// A forest of approximate ranking trees.
        Art = "art",
        /// One forest per pair of algorithms, ranked by votes.
        Pairwise = "pairwise",
        /// The trials that [`Snapshot::next`](crate::Snapshot::next) proposes. For evaluation alone.
        Next = "next",
    }
}

impl Method {
    /// The usual k of a method in which neighbours vote.
    pub(crate) fn default_k(self) -> Option<usize> {
        match self {
            Self::Knn => Some(15),
            Self::MlKnn | Self::SingleLabel | Self::BinaryRelevance | Self::LabelPowerset | Self::Cluster => {
                Some(5)
            }
            _ => None,
        }
    }

    /// Whether it only ranks, so that MLkNN decides how many algorithms it recommends.
    pub(crate) fn only_ranks(self) -> bool {
        matches!(self, Self::Knn | Self::Art | Self::Pairwise)
    }
}

/// All that decides what is trained, the data aside. Settings that the method ignores are cleared.
#[derive(Clone, Copy, Debug, PartialEq)]
pub(crate) struct Recipe {
    pub method: Method,
    pub meta_rules: MetaRules,
    pub settings: Settings,
}

impl Recipe {
    pub fn new(method: Method, meta_rules: MetaRules, settings: Settings) -> Self {
        let meta_rules = if method == Method::Baseline { MetaRules::None } else { meta_rules };
        let grows_trees = method.default_k().is_none() && method != Method::Baseline;
        let settings = Settings {
            k: method.default_k().map(|usual| settings.k.unwrap_or(usual)),
            trees: settings.trees.filter(|_| grows_trees),
            seed: if grows_trees || meta_rules != MetaRules::None { settings.seed } else { 0 },
        };
        Self { method, meta_rules, settings }
    }

    /// The method that gives a ranking its set.
    pub fn sizer() -> Self {
        Self::new(Method::MlKnn, MetaRules::None, Settings::default())
    }

    /// k, where plain neighbours vote, so that the model needs no search of its own.
    pub fn plain_k(&self) -> Option<usize> {
        self.settings.k.filter(|_| self.meta_rules == MetaRules::None)
    }
}

impl std::fmt::Display for Recipe {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        write!(f, "{}", self.method)?;
        self.settings.k.map_or(Ok(()), |k| write!(f, " -k {k}"))?;
        self.settings.trees.map_or(Ok(()), |trees| write!(f, " --trees {trees}"))?;
        if self.meta_rules != MetaRules::None {
            write!(f, " --meta-rules {}", self.meta_rules)?;
        }
        if self.settings.seed == 0 { Ok(()) } else { write!(f, " --seed {}", self.settings.seed) }
    }
}

#[derive(Serialize, Deserialize)]
enum Core {
    Baseline(Baseline),
    Neighbors(Box<NeighborModel>),
    Art(Box<Art>),
    Pairwise(Box<Pairwise>),
    Auto(Box<Auto>),
}

#[derive(Serialize, Deserialize)]
pub(crate) struct Model {
    pub rules: Option<RuleBook>,
    core: Core,
}

impl Model {
    pub fn fit(recipe: &Recipe, training: &TrainingSet, control: &Control) -> Result<Self> {
        let Recipe { method, meta_rules, settings } = recipe;
        let learn_rules = || RuleBook::learn(training, *meta_rules, settings.seed, control);
        let rules = (*meta_rules != MetaRules::None).then(learn_rules).transpose()?;
        let augmented = rules.as_ref().map(|rules| rules.augment(training));
        let training = augmented.as_ref().unwrap_or(training);
        let core = match (method, settings.k) {
            (_, Some(k)) => Core::Neighbors(Box::new(NeighborModel::fit(*method, k, training, control)?)),
            (Method::Baseline, _) => Core::Baseline(Baseline::fit(training, settings, control)?),
            (Method::Art, _) => Core::Art(Box::new(Art::fit(training, settings, control)?)),
            (Method::Pairwise, _) => Core::Pairwise(Box::new(Pairwise::fit(training, settings, control)?)),
            (Method::Auto, _) => Core::Auto(Box::new(Auto::fit(training, settings, control)?)),
            _ => bail!("the method {method} plans a series of trials; ask for it with `next`"),
        };
        Ok(Self { rules, core })
    }

    pub fn from_baseline(baseline: Baseline) -> Self {
        Self { rules: None, core: Core::Baseline(baseline) }
    }

    pub fn from_neighbors(neighbors: NeighborModel) -> Self {
        Self { rules: None, core: Core::Neighbors(Box::new(neighbors)) }
    }

    pub fn predict(&self, features: &[f64]) -> Prediction {
        let augmented = self.rules.as_ref().map(|rules| [features, &rules.fire(features)].concat());
        let features = augmented.as_deref().unwrap_or(features);
        match &self.core {
            Core::Baseline(model) => model.predict(features),
            Core::Neighbors(model) => model.predict(features),
            Core::Art(model) => model.predict(features),
            Core::Pairwise(model) => model.predict(features),
            Core::Auto(model) => model.predict(features),
        }
    }

    pub fn pick(&self, features: &[f64]) -> usize {
        match (&self.core, &self.rules) {
            (Core::Auto(model), None) => model.pick(features),
            _ => self.predict(features).pick,
        }
    }

    /// What the user should know, and each feature's share in the decisions where the method can tell.
    pub fn explanation(&self) -> (Vec<Notice>, Option<Vec<f64>>) {
        let as_notices = |texts: Vec<String>| texts.iter().map(|text| notice!(Method, "{text}")).collect();
        match &self.core {
            Core::Baseline(_) | Core::Neighbors(_) => (Vec::new(), None),
            Core::Art(model) => (as_notices(model.notices()), model.importances()),
            Core::Pairwise(model) => (as_notices(model.notices()), model.importances()),
            Core::Auto(model) => (as_notices(model.notices()), model.importances()),
        }
    }

    /// Builds now what would otherwise be built during an early prediction.
    pub fn warm(&self) {
        if let Core::Neighbors(model) = &self.core {
            model.electorate.searcher.index().warm();
        }
    }
}
