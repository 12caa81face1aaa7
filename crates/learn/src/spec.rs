//! What a method can do, and what decides which model is trained.

use whichalgo_core::message::{Message, Piece, message, setting};

use super::Method;
use super::rules::MetaRules;

/// What a method answers with.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Output {
    /// A ranking, and the set of algorithms that it recommends.
    Set,
    /// A ranking alone. MLkNN then decides how many algorithms are recommended.
    Ranking,
}

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum FeatureUse {
    Required,
    Ignored,
}

/// What a method can do. Other code asks this, and knows only the few with a role of their own by name.
#[derive(Clone, Copy, Debug)]
pub struct Capabilities {
    pub output: Output,
    pub features: FeatureUse,
    /// How many neighbours vote unless the user says; `None` where none does.
    pub default_k: Option<usize>,
    /// Whether training looks at each stored problem's own neighbours.
    pub trains_on_neighbors: bool,
    /// Whether training compares the algorithms on every stored problem.
    pub compares_algorithms: bool,
    /// Whether the number of trees and the seed concern it.
    pub grows_trees: bool,
    /// Whether it can learn where no problem has results of two algorithms.
    pub learns_from_lone_runs: bool,
}

impl Capabilities {
    /// A method that needs features and compared algorithms, and has no settings.
    pub fn gives(output: Output) -> Self {
        Self {
            output,
            features: FeatureUse::Required,
            default_k: None,
            trains_on_neighbors: false,
            compares_algorithms: false,
            grows_trees: false,
            learns_from_lone_runs: false,
        }
    }

    pub fn features(self, features: FeatureUse) -> Self {
        Self { features, ..self }
    }

    pub fn default_k(self, k: usize) -> Self {
        Self { default_k: Some(k), ..self }
    }

    pub fn trains_on_neighbors(self) -> Self {
        Self { trains_on_neighbors: true, ..self }
    }

    pub fn compares_algorithms(self) -> Self {
        Self { compares_algorithms: true, ..self }
    }

    pub fn grows_trees(self) -> Self {
        Self { grows_trees: true, ..self }
    }

    pub fn learns_from_lone_runs(self) -> Self {
        Self { learns_from_lone_runs: true, ..self }
    }
}

impl Method {
    /// The usual k of a method in which neighbours vote.
    #[doc(hidden)]
    pub fn default_k(self) -> Option<usize> {
        self.capabilities().default_k
    }

    #[doc(hidden)]
    pub fn votes_by_neighbors(self) -> bool {
        self.default_k().is_some()
    }

    #[doc(hidden)]
    pub fn only_ranks(self) -> bool {
        self.capabilities().output == Output::Ranking
    }

    #[doc(hidden)]
    pub fn needs_features(self) -> bool {
        self.capabilities().features == FeatureUse::Required
    }
}

/// What the user can set. Each learner reads the settings that concern it.
#[derive(Clone, Copy, Debug, Default, PartialEq)]
pub struct Settings {
    pub seed: u64,
    /// Neighbours, at least 1; `None` is the method's default.
    pub k: Option<usize>,
    /// Trees per forest, at least 1; `None` is the method's default.
    pub trees: Option<usize>,
}

/// All that decides what is trained, the data aside. Settings that the method ignores are cleared, so that
/// equal specifications mean equal models.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct ModelSpec {
    pub method: Method,
    pub meta_rules: MetaRules,
    pub settings: Settings,
}

impl ModelSpec {
    pub fn new(method: Method, meta_rules: MetaRules, settings: Settings) -> Self {
        let capabilities = method.capabilities();
        let meta_rules =
            if capabilities.features == FeatureUse::Ignored { MetaRules::None } else { meta_rules };
        let is_random = capabilities.grows_trees || meta_rules != MetaRules::None;
        let settings = Settings {
            k: capabilities.default_k.map(|usual| settings.k.unwrap_or(usual)),
            trees: settings.trees.filter(|_| capabilities.grows_trees),
            seed: if is_random { settings.seed } else { 0 },
        };
        Self { method, meta_rules, settings }
    }

    /// The model whose number of recommendations cuts a ranking into a set.
    pub fn for_set_size() -> Self {
        Self::new(Method::MlKnn, MetaRules::None, Settings::default())
    }

    /// Over how many neighbours values are averaged, where the model expects none of its own. Nothing is all problems.
    pub fn neighbors_for_means(&self) -> Option<usize> {
        self.settings.k.or(Method::Knn.default_k()).filter(|_| self.method.needs_features())
    }

    /// k, where the neighbours by the stored features vote, so that the model needs no search of its own.
    pub fn plain_k(&self) -> Option<usize> {
        self.settings.k.filter(|_| self.meta_rules == MetaRules::None)
    }

    /// The name that a model is saved under. It is part of the file format, and no message.
    pub fn key(&self) -> String {
        let mut key = self.method.to_string();
        for (name, value) in self.named_settings() {
            let dashes = if name.len() == 1 { "-" } else { "--" };
            key += &format!(" {dashes}{} {value}", name.replace('_', "-"));
        }
        key
    }

    fn named_settings(&self) -> impl Iterator<Item = (&'static str, String)> {
        let Settings { seed, k, trees } = self.settings;
        let all = [
            ("k", k.map(|k| k.to_string())),
            ("trees", trees.map(|trees| trees.to_string())),
            ("meta_rules", (self.meta_rules != MetaRules::None).then(|| self.meta_rules.to_string())),
            ("seed", (seed != 0).then(|| seed.to_string())),
        ];
        all.into_iter().filter_map(|(name, value)| Some((name, value?)))
    }
}

/// For errors and notices alone: the front end words the settings. Anywhere else, use [`ModelSpec::key`].
impl Piece for ModelSpec {
    fn append_to(&self, message: &mut Message) {
        self.method.append_to(message);
        for (name, value) in self.named_settings() {
            message![" ", setting(name).to(value)].append_to(message);
        }
    }
}
