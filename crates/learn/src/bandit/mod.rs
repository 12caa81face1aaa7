//! Learning from lone runs while choosing them: a contextual bandit.
//!
//! A [`Bandit`] keeps a bounded history of [`Observation`]s. From it, boosted trees estimate what each algorithm
//! would have cost on the latest requests, and how sure that is. Those estimates are distilled into a [`Policy`]:
//! one tree, whose leaves name a favourite and the chances of its rivals. Only the policy is on the request path.

mod boost;
mod budget;
mod change;
mod distil;
mod effort;
mod estimates;
mod hazard;
mod history;
pub mod off_policy;
mod policy;
mod region;
mod set;
mod slopes;
mod space;
mod split;

use whichalgo_core::random::seeded;

use self::budget::Allowance;
pub use self::budget::Ledger;
use self::change::Detector;
pub use self::effort::Effort;
use self::estimates::Estimates;
use self::history::History;
pub use self::history::{MOST_OBSERVATIONS, Observation, Origin, Scale};
pub use self::policy::{Decision, Forecast, Policy};
pub use self::set::{AlgorithmSet, MOST_ALGORITHMS};
pub use self::space::MOST_FEATURES;

/// The fewest observations between two refits.
const SHORTEST_ROUND: usize = 8;
/// For so many observations after a change every outcome is wanted, and the changed algorithm is watched.
const RELEARNING: u64 = 2000;
const UNSTEADY: u64 = 10_000;
/// How many of the latest requests a policy is made for.
const MOST_CONTEXTS: usize = 6000;

/// What is chosen among, and by what.
#[derive(Clone, Debug)]
pub struct Setup {
    /// By feature: whether its values are the codes of categories.
    pub is_category: Vec<bool>,
    pub algorithms: usize,
    /// The pick while nothing is known, and the yardstick of gains.
    pub default: usize,
    /// The share of the total cost that exploration may lose.
    pub budget: f64,
    pub scale: Scale,
    pub seed: u64,
}

/// The learner behind a [`Policy`].
pub struct Bandit {
    setup: Setup,
    history: History,
    detectors: Vec<Detector>,
    allowance: Allowance,
    /// Observations since the start, less most of those before the last change. It sets the pace of refits.
    experience: usize,
    since_refit: usize,
    observed: u64,
    /// By algorithm, how many had been observed at its latest change.
    changed_at: Vec<Option<u64>>,
    refits: u64,
    changes: u64,
}

impl Bandit {
    /// Starts from stored observations, oldest first.
    pub fn new(setup: Setup, stored: Vec<Observation>) -> Self {
        Self {
            history: History::new(stored),
            detectors: vec![Detector::default(); setup.algorithms],
            allowance: Allowance::new(setup.budget),
            experience: 0,
            since_refit: 0,
            observed: 0,
            changed_at: vec![None; setup.algorithms],
            refits: 0,
            changes: 0,
            setup,
        }
    }

    /// Takes the outcome of a pick, and says what that cost and saved.
    pub fn observe(&mut self, observation: Observation, decision: &Decision) -> Ledger {
        let entry = Ledger::of(&observation, decision, self.setup.scale);
        self.allowance.charge(&entry);
        self.experience += 1;
        self.since_refit += 1;
        self.observed += 1;

        let algorithm = observation.algorithm;
        let surprise =
            decision.forecast.map(|forecast| forecast.surprise(self.setup.scale, observation.cost));
        self.history.push(observation);
        let detector = &mut self.detectors[algorithm];
        if let Some(change) = surprise.and_then(|it| detector.watch(it, decision.edition, self.refits)) {
            self.history.fade(algorithm, &change, self.setup.scale);
            self.changes += 1;
            self.experience = self.experience.min(self.history.len() / 16);
            self.since_refit = self.round();
            self.changed_at[algorithm] = Some(self.observed);
        }
        entry
    }

    /// How many observations lie between two refits.
    fn round(&self) -> usize {
        let growth = self.experience / 10;
        // Early refits of a long stored history would cost much and change little.
        growth.max(self.history.len() / 200).clamp(SHORTEST_ROUND, MOST_OBSERVATIONS / 4)
    }

    /// How many more observations make a refit worth its time.
    pub fn due_in(&self) -> usize {
        self.round().saturating_sub(self.since_refit)
    }

    /// The policy for the next requests. Its time is bounded, as the history is.
    pub fn refit(&mut self, effort: Effort) -> Policy {
        self.since_refit = 0;
        self.refits += 1;
        self.history.trim(self.setup.algorithms);
        let observations = self.history.observations();
        if observations.is_empty() {
            return Policy::only_default(&self.setup);
        }
        let mut random = seeded(self.setup.seed, self.refits);
        let first_context = observations.len().saturating_sub(MOST_CONTEXTS);
        let estimates = Estimates::fit(&self.setup, observations, first_context, effort, &mut random);
        let is_unsteady = |&algorithm: &usize| self.changed_within(algorithm, UNSTEADY);
        let unsteady = (0..self.setup.algorithms).filter(is_unsteady).collect();
        let share = self.allowance.share(self.round());
        Policy {
            edition: self.refits,
            ..distil::policy(&self.setup, observations, &estimates, unsteady, share, &mut random)
        }
    }

    /// For a feature whose type was not known at the start.
    pub fn set_categories(&mut self, is_category: Vec<bool>) {
        self.setup.is_category = is_category;
    }

    /// Whether a change was so recent that every outcome is worth having.
    pub fn is_relearning(&self) -> bool {
        self.changes > 0
            && (0..self.setup.algorithms).any(|algorithm| self.changed_within(algorithm, RELEARNING))
    }

    fn changed_within(&self, algorithm: usize, observations: u64) -> bool {
        self.changed_at[algorithm].is_some_and(|then| self.observed - then < observations)
    }

    /// How many observations it holds.
    pub fn evidence(&self) -> usize {
        self.history.len()
    }

    /// How often an algorithm's outcomes stopped agreeing with its history.
    pub fn changes(&self) -> u64 {
        self.changes
    }
}
