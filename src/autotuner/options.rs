//! Settings of an autotuner.

use std::collections::{BTreeMap, BTreeSet};

use whichalgo_core::error::{Result, bail, list_names};
use whichalgo_core::facts::Direction;
use whichalgo_core::message::{message, setting};
use whichalgo_core::objective::RUNTIME;
use whichalgo_core::settings::{Pair, settings};
use whichalgo_learn::bandit::{MOST_ALGORITHMS, MOST_FEATURES};

use crate::options::{Price, Tradeoff};

/// Settings of an [`Autotuner`](crate::Autotuner). Only the candidates must be given.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct AutotunerOptions {
    pub(super) features: Vec<String>,
    pub(super) candidates: Vec<String>,
    pub(super) default: Option<String>,
    pub(super) budget: f64,
    /// Nothing for the runtime.
    pub(super) metric: Option<String>,
    pub(super) direction: Option<Direction>,
    pub(super) tradeoff: Tradeoff,
    pub(super) versions: BTreeMap<String, String>,
    pub(super) machine: Option<String>,
    pub(super) keep: usize,
    pub(super) background: bool,
    pub(super) seed: u64,
}

settings! {
    impl AutotunerOptions, "The autotuner" {
        /// The features of each request, in order. At most 32.
        "features": repeated<String> "NAME"
        fn features(self, names: impl IntoIterator<Item = impl Into<String>>) {
            self.features = names.into_iter().map(Into::into).collect()
        }

        /// The algorithms to choose among. At most 512.
        "candidates": repeated<String> "NAME"
        fn candidates(self, names: impl IntoIterator<Item = impl Into<String>>) {
            self.candidates = names.into_iter().map(Into::into).collect()
        }

        /// The candidate that runs while nothing is known, and that gains are measured against. Otherwise the first.
        "default": text<String> "NAME"
        fn default_algorithm(self, name: &str) { self.default = Some(name.into()) }

        /// The share of the total time that exploration may lose; 0.1 by default. At 0 nothing is explored.
        "budget": one<f64> "SHARE"
        fn budget(self, share: f64) { self.budget = share }

        /// The name of the score that is reported and tuned for, if that is not the runtime.
        "metric": text<String> "NAME"
        fn metric(self, name: &str) { self.metric = (name != RUNTIME).then(|| name.into()) }

        /// Which way the metric gets better, where neither its name nor the store says.
        "direction": one<Direction> "DIRECTION"
        fn direction(self, direction: Direction) { self.direction = Some(direction) }

        /// A metric that each run pays, such as `price`, `tokens` or `runtime`. Reports then give it.
        "cost": text<String> "METRIC"
        fn cost(self, metric: &str) { self.tradeoff.cost = Some(metric.into()) }

        /// Tune for the score less this many times the cost. Runs that were stored under another weight still count.
        "cost_weight": one<f64> "W"
        fn cost_weight(self, weight: f64) { self.tradeoff.weight = Some(weight) }

        /// What each run of a candidate costs today, in place of what was reported.
        "price": pairs<Price> "ALGORITHM=COST"
        fn price(self, candidate: &str, cost: f64) { self.tradeoff.prices.insert(candidate.into(), cost) }

        /// What one unit of the cost's metric, such as a token, costs with a candidate. Give one for each.
        "unit_price": pairs<Price> "ALGORITHM=COST"
        fn unit_price(self, candidate: &str, cost: f64) { self.tradeoff.unit_prices.insert(candidate.into(), cost) }

        /// Each candidate's version. Stored runs of another version are not learned from, so a new one gets tried.
        "versions": pairs<Pair> "NAME=VERSION"
        fn version(self, candidate: &str, version: &str) { self.versions.insert(candidate.into(), version.into()) }

        /// What this machine is called, by default its host name. Runs from machines of other names count for less.
        "machine": text<String> "NAME"
        fn machine(self, name: &str) { self.machine = Some(name.into()) }

        /// About how many of this machine's requests the store keeps; 50,000 by default. Older ones expire.
        "keep": one<usize> "N"
        fn keep(self, requests: usize) { self.keep = requests }

        /// Whether it learns on a thread of its own, as by default. Otherwise it learns inside a report, at fixed
        /// points, so that a replay is repeatable.
        "background": one<bool> ""
        fn background(self, background: bool) { self.background = background }

        /// The seed of the exploration.
        "seed": one<u64> "N"
        fn seed(self, seed: u64) { self.seed = seed }
    }
}

impl Default for AutotunerOptions {
    fn default() -> Self {
        Self {
            features: Vec::new(),
            candidates: Vec::new(),
            default: None,
            budget: 0.1,
            metric: None,
            direction: None,
            tradeoff: Tradeoff::default(),
            versions: BTreeMap::new(),
            machine: None,
            keep: 50_000,
            background: true,
            seed: 0,
        }
    }
}

impl AutotunerOptions {
    /// The defaults.
    pub fn new() -> Self {
        Self::default()
    }

    pub(super) fn check(&self) -> Result<()> {
        if self.candidates.is_empty() {
            bail!(message!["an autotuner has nothing to choose among; give ", setting("candidates")]);
        }
        check_list("candidates", &self.candidates, MOST_ALGORITHMS)?;
        check_list("features", &self.features, MOST_FEATURES)?;
        let priced = self.tradeoff.prices.keys().chain(self.tradeoff.unit_prices.keys());
        let mut named = self.default.iter().chain(self.versions.keys()).chain(priced);
        if let Some(stranger) = named.find(|name| !self.candidates.contains(name)) {
            bail!([Algorithm: stranger], "{stranger:?} is no candidate; name one of {}", list_names(&self.candidates));
        }
        let budget = self.budget;
        if !(0.0..=1.0).contains(&budget) {
            bail!([Value: budget], message!["the budget is {budget}; give ", setting("budget"), " as a share from 0 to 1"]);
        }
        if self.keep == 0 {
            bail!(message![setting("keep"), " is 0; give 1 or more, or use a store in memory"]);
        }
        if self.metric.is_none() && self.direction == Some(Direction::Maximize) {
            bail!(message!["a runtime is never maximized; name the score with ", setting("metric")]);
        }
        self.check_costs()
    }
}

fn check_list(name: &'static str, names: &[String], most: usize) -> Result<()> {
    let count = names.len();
    if count > most {
        bail!(message![setting(name), " has {count} names; an autotuner takes at most {most}"]);
    }
    let mut seen = BTreeSet::new();
    if let Some(twice) = names.iter().find(|&own| !seen.insert(own)) {
        bail!(message![setting(name), " has {twice:?} twice; give each once"]);
    }
    Ok(())
}
