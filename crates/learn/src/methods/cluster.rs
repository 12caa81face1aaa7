//! The neighbours' vote on a cluster of algorithms that behave alike (Lee and Giraud-Carrier 2013).

use serde::{Deserialize, Serialize};
use whichalgo_core::error::Result;

use crate::Prediction;
use crate::hierarchy::clusters_at_widest_gap;
use crate::voting::{Neighborhood, VoteSource, VotingRule};

#[derive(Clone, Serialize, Deserialize)]
pub(crate) struct Cluster {
    /// By algorithm.
    clusters: Vec<usize>,
}

impl VotingRule for Cluster {
    fn fit(_: usize, source: &mut dyn VoteSource) -> Result<Self> {
        Ok(Self { clusters: clusters_at_widest_gap(&source.algorithm_distances()?) })
    }

    fn vote(&self, neighborhood: &Neighborhood<'_>) -> Prediction {
        neighborhood.vote_on_best(|algorithm| self.clusters[algorithm])
    }
}
