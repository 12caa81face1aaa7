//! What the methods in which a problem's nearest neighbours vote have in common.
//!
//! A [`Voter`] turns neighbours into a prediction. Who finds the neighbours is left open, so that one
//! search can serve several methods, several k, or a store too large for memory.

mod distances;
mod label_counts;
mod neighbor_set;

pub use distances::algorithm_distances;
pub use label_counts::LabelCounts;
pub use neighbor_set::{NeighborModel, NeighborSet};
use serde::{Deserialize, Serialize};
use whichalgo_core::error::Result;
use whichalgo_core::matrix::Matrix;
use whichalgo_core::stats::ranks::position_of_lowest;

use super::methods::AnyVotingRule;
use super::totals::Means;
use super::{Method, Outcomes, Prediction, Totals};

/// A method that predicts from the outcomes of a problem's nearest neighbours.
pub(crate) trait VotingRule {
    /// Learns what the rule needs beside the neighbours, which for most rules is nothing.
    fn fit(k: usize, source: &mut dyn VoteSource) -> Result<Self>
    where
        Self: Sized;

    fn vote(&self, neighborhood: &Neighborhood<'_>) -> Prediction;

    /// Whether it reads the totals for an algorithm that no neighbour knows.
    fn falls_back_on_totals(&self) -> bool {
        false
    }
}

/// The training problems, as far as a voting rule asks about them. Each answer is worked out on demand.
pub trait VoteSource {
    fn algorithm_count(&self) -> usize;

    /// How each problem's labels go with those of its k nearest neighbours.
    fn label_counts(&mut self, k: usize) -> Result<LabelCounts>;

    /// See [`algorithm_distances`].
    fn algorithm_distances(&mut self) -> Result<Matrix>;
}

/// What one vote is taken on.
pub(crate) struct Neighborhood<'a> {
    /// At most k, nearest first.
    pub neighbors: &'a [Outcomes<'a>],
    /// Over all training problems.
    pub totals: &'a Totals,
    pub algorithm_count: usize,
}

impl Neighborhood<'_> {
    /// For each algorithm, the share of the neighbours on which it is appropriate.
    pub fn label_shares(&self) -> Vec<f64> {
        let mut shares = Means::new(self.algorithm_count);
        for neighbor in self.neighbors {
            shares.add_labels(neighbor.labels);
        }
        shares.means_or(&self.totals.labels)
    }

    /// Each neighbour votes for the class of its best algorithm, and the whole winning class is recommended.
    pub fn vote_on_best(&self, class_of: impl Fn(usize) -> usize) -> Prediction {
        let votes: Vec<usize> = self.neighbors.iter().filter_map(best_algorithm).map(&class_of).collect();
        let share_of_votes = |algorithm| {
            votes.iter().filter(|&&class| class == class_of(algorithm)).count() as f64 / votes.len() as f64
        };
        let shares = (0..self.algorithm_count).map(share_of_votes).collect();
        let mut prediction = Prediction::from_probabilities(shares);
        let winner = class_of(prediction.pick);
        prediction.recommend_where(|algorithm| class_of(algorithm) == winner);
        prediction
    }
}

fn best_algorithm(outcomes: &Outcomes<'_>) -> Option<usize> {
    let position = position_of_lowest(outcomes.ranks.cells().iter().copied())?;
    outcomes.ranks.entries().nth(position).map(|(algorithm, _)| algorithm)
}

/// The k that a method can use among this many ranked problems.
pub fn usable_k(method: Method, k: usize, ranked: usize) -> usize {
    // No problem is its own neighbour.
    k.min(if method.capabilities().trains_on_neighbors { ranked.saturating_sub(1) } else { ranked })
}

/// A trained voting rule with its k.
#[derive(Clone, Serialize, Deserialize)]
pub struct Voter {
    pub k: usize,
    algorithm_count: usize,
    rule: AnyVotingRule,
}

impl Voter {
    /// `k` is [usable](usable_k).
    pub fn fit(method: Method, k: usize, source: &mut dyn VoteSource) -> Result<Self> {
        let rule =
            AnyVotingRule::fit(method, k, source)?.expect("a method in which neighbours vote has a rule");
        Ok(Self { k, algorithm_count: source.algorithm_count(), rule })
    }

    /// `neighbors` are nearest first; those beyond k are ignored.
    pub fn vote<'a>(&self, neighbors: impl Iterator<Item = Outcomes<'a>>, totals: &Totals) -> Prediction {
        let neighbors: Vec<Outcomes<'a>> = neighbors.take(self.k).collect();
        let neighborhood =
            Neighborhood { neighbors: &neighbors, totals, algorithm_count: self.algorithm_count };
        self.rule.as_dyn().vote(&neighborhood)
    }

    /// Whether this vote would read the totals. If not, empty ones will do, which spares a pass over a large store.
    pub fn needs_totals<'a>(&self, neighbors: impl Iterator<Item = Outcomes<'a>>) -> bool {
        if !self.rule.as_dyn().falls_back_on_totals() {
            return false;
        }
        let mut ranks = Means::new(self.algorithm_count);
        let mut labels = Means::new(self.algorithm_count);
        for neighbor in neighbors.take(self.k) {
            ranks.add_row(neighbor.ranks);
            labels.add_labels(neighbor.labels);
        }
        ranks.means().into_iter().chain(labels.means()).any(f64::is_nan)
    }
}
