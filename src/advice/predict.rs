//! The third step to an answer: from a query and its neighbours to a prediction.

use std::sync::Arc;

use whichalgo_core::error::Result;
use whichalgo_core::message::Notice;
use whichalgo_learn::{Prediction, Totals};

use super::search::{Query, StoredNeighbor};
use super::{Question, Request};
use crate::snapshot::{Predictor, Trained, totals};

/// The trained models that one request predicts with.
pub(super) struct Predictors<'a> {
    request: &'a Request<'a>,
    /// The model of the method that was asked for.
    pub main: Arc<Trained>,
    /// Says how many algorithms a method that only ranks recommends. Without it, that is the pick alone.
    count_model: Option<Arc<Trained>>,
}

impl<'a> Predictors<'a> {
    pub fn train(request: &'a Request<'a>, question: Question, notices: &mut Vec<Notice>) -> Result<Self> {
        let main = request.train(notices)?;
        let count_model =
            if question == Question::Recommend { request.train_count_model(notices)? } else { None };
        Ok(Self { request, main, count_model })
    }

    /// How many neighbours a query must come with.
    pub fn neighbors_needed(&self) -> usize {
        let voters = [&self.main].into_iter().chain(&self.count_model).filter_map(|trained| trained.voter());
        voters.map(|voter| voter.k).max().unwrap_or(0)
    }

    pub fn predict(&self, query: &Query<'_>) -> Result<Prediction> {
        let eligible = self.main.applicability.eligible(query.features);
        let mut prediction = self.predict_with(&self.main, query)?.limited_to(&eligible);
        if prediction.recommended.is_none() {
            let size = match &self.count_model {
                Some(model) => self.predict_with(model, query)?.limited_to(&eligible).set_size(),
                None => 1,
            };
            prediction.recommend_top(size);
        }
        Ok(prediction)
    }

    fn predict_with(&self, trained: &Trained, query: &Query<'_>) -> Result<Prediction> {
        let voter = match &trained.predictor {
            Predictor::Model(model) => return Ok(model.predict(query.features)),
            Predictor::Voter { voter, .. } => voter,
        };
        let neighbors = || query.neighbors.iter().map(StoredNeighbor::outcomes);
        if !voter.needs_totals(neighbors()) {
            return Ok(voter.vote(neighbors(), &Totals::default()));
        }
        let request = self.request;
        let totals = totals(request.snapshot, request.model_scope(), &request.options.control.quiet())?;
        Ok(voter.vote(neighbors(), &totals))
    }
}
