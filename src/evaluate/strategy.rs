//! What can be evaluated: a method's advice, the trials of `next`, or schedules.

use std::fmt;
use std::str::FromStr;

use whichalgo_core::error::{Error, Result};
use whichalgo_core::message::{Message, Piece};
use whichalgo_core::settings::{Value, ValueType};
use whichalgo_learn::rules::MetaRules;
use whichalgo_learn::{FeatureUse, Method, ModelSpec, Settings};

/// A way to decide what to run on a problem. Every [`Method`] is one.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, PartialOrd, Ord)]
#[non_exhaustive]
pub enum Strategy {
    /// The advice of a method.
    Method(Method),
    /// The trials that [`Snapshot::next`](crate::Snapshot::next) plans, each knowing the results before it.
    Next,
    /// The solver schedules of a [`Scheduler`](crate::Scheduler).
    Schedule,
}

impl Strategy {
    /// The name on the command line and in tables.
    pub fn name(self) -> &'static str {
        match self {
            Self::Method(method) => method.name(),
            Self::Next => "next",
            Self::Schedule => "schedule",
        }
    }

    fn all() -> impl Iterator<Item = Self> {
        Method::ALL.iter().copied().map(Self::Method).chain([Self::Next, Self::Schedule])
    }

    fn is_method_that(self, holds: impl Fn(Method) -> bool) -> bool {
        matches!(self, Self::Method(method) if holds(method))
    }

    pub(super) fn needs_features(self) -> bool {
        self.is_method_that(Method::needs_features)
    }

    pub(super) fn ignores_features(self) -> bool {
        self.is_method_that(|method| method.capabilities().features == FeatureUse::Ignored)
    }

    pub(super) fn only_ranks(self) -> bool {
        self.is_method_that(Method::only_ranks)
    }

    pub(super) fn votes_by_neighbors(self) -> bool {
        self.is_method_that(Method::votes_by_neighbors)
    }

    pub(super) fn compares_algorithms(self) -> bool {
        self.is_method_that(|method| method.capabilities().compares_algorithms)
    }
}

impl From<Method> for Strategy {
    fn from(method: Method) -> Self {
        Self::Method(method)
    }
}

impl PartialEq<Method> for Strategy {
    fn eq(&self, method: &Method) -> bool {
        *self == Self::Method(*method)
    }
}

impl fmt::Display for Strategy {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.pad(self.name())
    }
}

impl FromStr for Strategy {
    type Err = Error;

    fn from_str(text: &str) -> Result<Self> {
        Self::all().find(|strategy| strategy.name() == text).ok_or_else(|| {
            let names = Vec::from_iter(Self::all().map(Self::name)).join(", ");
            Error::input(format!("there is no method {text:?}; choose one of {names}"))
        })
    }
}

impl Value for Strategy {
    fn value_type() -> ValueType {
        ValueType::Choice(Self::all().map(Self::name).collect())
    }

    fn from_word(word: &str) -> Result<Self> {
        word.parse()
    }
}

/// A strategy with all its settings: one row of an evaluation.
#[derive(Clone, Copy, Debug, PartialEq)]
pub(super) struct Contestant {
    pub method: Strategy,
    pub meta_rules: MetaRules,
    pub settings: Settings,
}

impl Contestant {
    /// Settings that the strategy ignores are cleared.
    pub fn new(strategy: Strategy, meta_rules: MetaRules, settings: Settings) -> Self {
        match strategy {
            Strategy::Method(method) => ModelSpec::new(method, meta_rules, settings).into(),
            _ => Self {
                method: strategy,
                meta_rules: MetaRules::None,
                settings: Settings { k: None, ..settings },
            },
        }
    }

    pub fn for_set_size() -> Self {
        ModelSpec::for_set_size().into()
    }

    /// Nothing for a strategy that makes plans.
    pub fn model(&self) -> Option<ModelSpec> {
        let Strategy::Method(method) = self.method else { return None };
        Some(ModelSpec { method, meta_rules: self.meta_rules, settings: self.settings })
    }

    pub fn plain_k(&self) -> Option<usize> {
        self.model()?.plain_k()
    }
}

impl From<ModelSpec> for Contestant {
    fn from(ModelSpec { method, meta_rules, settings }: ModelSpec) -> Self {
        Self { method: method.into(), meta_rules, settings }
    }
}

impl Piece for Contestant {
    fn append_to(&self, message: &mut Message) {
        match self.model() {
            Some(model) => model.append_to(message),
            None => self.method.append_to(message),
        }
    }
}
