//! k-NN ranking: the mean of the neighbours' rank vectors.

use serde::{Deserialize, Serialize};
use whichalgo_core::error::Result;

use crate::Prediction;
use crate::totals::Means;
use crate::voting::{Neighborhood, VoteSource, VotingRule};

#[derive(Clone, Serialize, Deserialize)]
pub(crate) struct Knn;

impl VotingRule for Knn {
    fn fit(_: usize, _: &mut dyn VoteSource) -> Result<Self> {
        Ok(Self)
    }

    fn vote(&self, neighborhood: &Neighborhood<'_>) -> Prediction {
        let mut ranks = Means::new(neighborhood.algorithm_count);
        for neighbor in neighborhood.neighbors {
            ranks.add_row(neighbor.ranks);
        }
        Prediction::lowest_first(ranks.means_or(&neighborhood.totals.ranks))
    }

    fn falls_back_on_totals(&self) -> bool {
        true
    }
}
