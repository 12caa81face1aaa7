//! The neighbours' vote on the one best algorithm.

use serde::{Deserialize, Serialize};
use whichalgo_core::error::Result;

use crate::Prediction;
use crate::voting::{Neighborhood, VoteSource, VotingRule};

#[derive(Clone, Serialize, Deserialize)]
pub(crate) struct SingleLabel;

impl VotingRule for SingleLabel {
    fn fit(_: usize, _: &mut dyn VoteSource) -> Result<Self> {
        Ok(Self)
    }

    fn vote(&self, neighborhood: &Neighborhood<'_>) -> Prediction {
        neighborhood.vote_on_best(|algorithm| algorithm)
    }
}
