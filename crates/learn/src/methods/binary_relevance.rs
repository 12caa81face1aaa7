//! Binary relevance: the neighbours' vote on each algorithm apart.

use serde::{Deserialize, Serialize};
use whichalgo_core::error::Result;

use crate::Prediction;
use crate::voting::{Neighborhood, VoteSource, VotingRule};

#[derive(Clone, Serialize, Deserialize)]
pub(crate) struct BinaryRelevance;

impl VotingRule for BinaryRelevance {
    fn fit(_: usize, _: &mut dyn VoteSource) -> Result<Self> {
        Ok(Self)
    }

    fn vote(&self, neighborhood: &Neighborhood<'_>) -> Prediction {
        Prediction::from_probabilities(neighborhood.label_shares())
    }

    fn falls_back_on_totals(&self) -> bool {
        true
    }
}
