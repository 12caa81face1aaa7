//! Label powerset: the neighbours' vote on the whole set of appropriate algorithms.

use serde::{Deserialize, Serialize};
use whichalgo_core::error::Result;

use crate::voting::{Neighborhood, VoteSource, VotingRule};
use crate::{Outcomes, Prediction};

#[derive(Clone, Serialize, Deserialize)]
pub(crate) struct LabelPowerset;

impl VotingRule for LabelPowerset {
    fn fit(_: usize, _: &mut dyn VoteSource) -> Result<Self> {
        Ok(Self)
    }

    fn vote(&self, neighborhood: &Neighborhood<'_>) -> Prediction {
        let mut prediction = Prediction::from_probabilities(neighborhood.label_shares());
        if let Some(set) = most_common_set(neighborhood.neighbors) {
            prediction.recommend_where(|algorithm| set.binary_search(&algorithm).is_ok());
        }
        prediction
    }

    fn falls_back_on_totals(&self) -> bool {
        true
    }
}

fn appropriate_algorithms(neighbor: &Outcomes<'_>) -> Vec<usize> {
    neighbor.labels.known().filter_map(|(algorithm, label)| label.then_some(algorithm)).collect()
}

/// Among equally common sets, the one whose algorithms have the earlier names. Never the empty set.
fn most_common_set(neighbors: &[Outcomes<'_>]) -> Option<Vec<usize>> {
    let mut sets: Vec<Vec<usize>> = neighbors.iter().map(appropriate_algorithms).collect();
    sets.sort();
    let winner = sets.chunk_by(|a, b| a == b).min_by_key(|same| std::cmp::Reverse(same.len()))?;
    Some(winner[0].clone()).filter(|set| !set.is_empty())
}
