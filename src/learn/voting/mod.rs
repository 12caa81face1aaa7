//! The methods in which a problem's nearest neighbours vote.
//!
//! A [`Voter`] turns neighbours into a prediction. Who finds the neighbours is left open, so that one
//! search can serve several methods, several k, or a store too large for memory.

mod cluster;
mod mlknn;
mod model;

pub(crate) use cluster::AlgorithmDistances;
pub(crate) use mlknn::LabelCounts;
pub(crate) use model::{Electorate, NeighborModel};
use serde::{Deserialize, Serialize};

use super::baseline::{Baseline, Sums};
use super::{Method, Outcomes, Prediction};
use crate::stats::ranks::position_of_lowest;

#[derive(Clone, Debug, Serialize, Deserialize)]
pub(crate) enum Ballot {
    MlKnn(LabelCounts),
    /// With the whole store's ranks, for an algorithm that no neighbour knows.
    MeanRank(Sums),
    BestAlgorithm,
    /// With the whole store's labels, likewise.
    EachLabel(Sums),
    LabelSet(Sums),
    /// Each algorithm's cluster.
    BestCluster(Vec<usize>),
}

#[derive(Clone, Debug, Serialize, Deserialize)]
pub(crate) struct Voter {
    pub k: usize,
    pub algorithms: usize,
    pub ballot: Ballot,
}

/// The k that a method can use among this many ranked problems.
pub(crate) fn usable_k(method: Method, k: usize, ranked: usize) -> usize {
    // MLkNN learns from each problem's neighbours, and no problem is its own.
    k.min(if method == Method::MlKnn { ranked.saturating_sub(1) } else { ranked })
}

impl Ballot {
    /// Each method needs one of the three, and only that one is made.
    pub fn new(
        method: Method,
        totals: &Baseline,
        counts: impl FnOnce() -> LabelCounts,
        distances: impl FnOnce() -> AlgorithmDistances,
    ) -> Self {
        match method {
            Method::MlKnn => Self::MlKnn(counts()),
            Method::SingleLabel => Self::BestAlgorithm,
            Method::BinaryRelevance => Self::EachLabel(totals.labels.clone()),
            Method::LabelPowerset => Self::LabelSet(totals.labels.clone()),
            Method::Cluster => Self::BestCluster(distances().clusters()),
            _ => Self::MeanRank(totals.ranks.clone()),
        }
    }
}

impl Voter {
    /// `neighbors` are nearest first; those beyond k are ignored.
    pub fn vote<'a>(&self, neighbors: impl Iterator<Item = Outcomes<'a>> + Clone) -> Prediction {
        let neighbors = neighbors.take(self.k);
        let mut sums = Sums::new(self.algorithms);
        match &self.ballot {
            Ballot::MlKnn(counts) => {
                Prediction::from_probabilities(counts.posteriors(neighbors.map(|known| known.labels)))
            }
            Ballot::MeanRank(everywhere) => {
                neighbors.for_each(|known| sums.add(known.ranks.iter().copied()));
                Prediction::lowest_first(sums.means_or(everywhere))
            }
            Ballot::EachLabel(everywhere) | Ballot::LabelSet(everywhere) => {
                neighbors.clone().for_each(|known| sums.add_labels(known.labels));
                let mut prediction = Prediction::from_probabilities(sums.means_or(everywhere));
                if let (Ballot::LabelSet(_), Some(set)) = (&self.ballot, most_common_set(neighbors)) {
                    prediction.recommended =
                        Some((0..self.algorithms).map(|algorithm| set.contains(&algorithm)).collect());
                }
                prediction
            }
            Ballot::BestAlgorithm => self.vote_on_best(neighbors, |algorithm| algorithm),
            Ballot::BestCluster(clusters) => self.vote_on_best(neighbors, |algorithm| clusters[algorithm]),
        }
    }

    /// Each neighbour votes for the class of its best algorithm, and the whole winning class is recommended.
    fn vote_on_best<'a>(
        &self,
        neighbors: impl Iterator<Item = Outcomes<'a>>,
        class_of: impl Fn(usize) -> usize,
    ) -> Prediction {
        let mut votes = Sums::new(self.algorithms);
        for best in neighbors.filter_map(|known| position_of_lowest(known.ranks.iter().copied())) {
            votes.add((0..self.algorithms).map(|algorithm| f64::from(class_of(algorithm) == class_of(best))));
        }
        let mut prediction = Prediction::from_probabilities(votes.means());
        let winner = class_of(prediction.pick);
        prediction.recommended =
            Some((0..self.algorithms).map(|algorithm| class_of(algorithm) == winner).collect());
        prediction
    }
}

/// Among equally common sets, the one whose algorithms have the earlier names. Never the empty set.
fn most_common_set<'a>(neighbors: impl Iterator<Item = Outcomes<'a>>) -> Option<Vec<usize>> {
    let set =
        |known: Outcomes<'_>| (0..known.labels.len()).filter(|&at| known.labels[at] == Some(true)).collect();
    let mut sets: Vec<Vec<usize>> = neighbors.map(set).collect();
    sets.sort();
    let winner = sets.chunk_by(|a, b| a == b).min_by_key(|same| std::cmp::Reverse(same.len()))?;
    Some(winner[0].clone()).filter(|set| !set.is_empty())
}
