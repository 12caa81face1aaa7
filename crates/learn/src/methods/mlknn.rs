//! MLkNN (Zhang and Zhou 2007): each label's posterior, given how many neighbours have it.

use serde::{Deserialize, Serialize};
use whichalgo_core::error::Result;

use crate::Prediction;
use crate::voting::{LabelCounts, Neighborhood, VoteSource, VotingRule};

#[derive(Clone, Serialize, Deserialize)]
pub(crate) struct MlKnn {
    counts: LabelCounts,
}

impl VotingRule for MlKnn {
    fn fit(k: usize, source: &mut dyn VoteSource) -> Result<Self> {
        Ok(Self { counts: source.label_counts(k)? })
    }

    fn vote(&self, neighborhood: &Neighborhood<'_>) -> Prediction {
        let labels = neighborhood.neighbors.iter().map(|neighbor| neighbor.labels);
        Prediction::from_probabilities(self.counts.posteriors(labels))
    }
}
