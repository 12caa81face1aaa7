//! The model that a selector picks by.

use std::sync::Arc;

use whichalgo_core::error::Result;
use whichalgo_core::feature::FeatureValue;
use whichalgo_core::message::Notice;
use whichalgo_learn::small::{Leaf, SmallTree};
use whichalgo_learn::{Applicability, Eligible, Model};

use super::{Request, Weigher, small_model};
use crate::options::Dial;
use crate::queries::Queries;
use crate::snapshot::{ResolvedScope, Trained, models, train_standalone};

/// This many of a request's features are coded once, on the stack.
const CODES_AT_HAND: usize = 16;

/// A model, with the scope that puts a request's features in its order.
pub(super) struct SelectorModel {
    pub scope: Arc<ResolvedScope>,
    pub applicability: Arc<Applicability>,
    predictor: Predictor,
}

enum Predictor {
    Small(SmallTree),
    Other(Arc<Trained>),
    /// Where picks have a cost.
    Weighing(Box<Weigher>),
}

/// What a model says of one request.
pub(super) struct Pick {
    pub best: Option<usize>,
    pub eligible: Eligible,
}

impl SelectorModel {
    /// The small model where it serves as well as the one asked for, once the time of a pick is charged.
    pub fn train_cheapest(request: &Request<'_>, notices: &mut Vec<Notice>) -> Result<Self> {
        if !request.scope.features.vectors.is_empty() {
            return Self::train(request, notices);
        }
        let Some(tree) = small_model::in_place_of_auto(request)? else {
            return Self::train(request, notices);
        };
        let applicability =
            models::applicability(request.snapshot, &request.scope, &request.options.control)?;
        Ok(Self { scope: request.scope.clone(), applicability, predictor: Predictor::Small(tree) })
    }

    pub fn train(request: &Request<'_>, notices: &mut Vec<Notice>) -> Result<Self> {
        let Request { snapshot, options, scope, spec, .. } = request;
        // A selector keeps no snapshot, so a voting method needs its own copy of the problems.
        let trained = match spec.plain_k() {
            Some(_) => Arc::new(train_standalone(snapshot, scope, spec, &options.control)?),
            None => request.train(notices)?,
        };
        if let Some(model) = trained.model() {
            model.warm();
        }
        notices.extend(trained.notices());
        let applicability = trained.applicability.clone();
        let tree = trained
            .model()
            .and_then(Model::small_tree)
            .filter(|_| scope.features.vectors.is_empty())
            .cloned();
        let predictor = tree.map_or(Predictor::Other(trained), Predictor::Small);
        Ok(Self { scope: request.model_scope().clone(), applicability, predictor })
    }

    /// For a request that has a cost. `queries` names the features on offer.
    pub fn train_weighing(
        request: &Request<'_>,
        queries: &Queries,
        notices: &mut Vec<Notice>,
    ) -> Result<Self> {
        let trained = request.train(notices)?;
        notices.extend(trained.notices());
        let weigher = Weigher::train(request, Some(queries), &trained, true, notices)?;
        let predictor = Predictor::Weighing(Box::new(weigher.expect("the request has a cost")));
        Ok(Self { scope: request.scope.clone(), applicability: trained.applicability.clone(), predictor })
    }

    pub fn weigher(&self) -> Option<&Weigher> {
        if let Predictor::Weighing(weigher) = &self.predictor { Some(weigher) } else { None }
    }

    #[inline]
    pub fn small_tree(&self) -> Option<&SmallTree> {
        if let Predictor::Small(tree) = &self.predictor { Some(tree) } else { None }
    }

    /// It allocates nothing, and refuses a value of the wrong type even where the tree does not read it.
    #[inline]
    pub fn leaf<'t, 'a>(
        &self,
        tree: &'t SmallTree,
        features: &[impl Into<FeatureValue<'a>> + Copy],
    ) -> Result<&'t Leaf> {
        let mut codes = [f64::NAN; CODES_AT_HAND];
        for (column, code) in self.scope.codes(|position| features[position].into()).enumerate() {
            let code = code?;
            if let Some(slot) = codes.get_mut(column) {
                *slot = code;
            }
        }
        // Without the fallback below, the compiler inlines the whole walk.
        if self.scope.features.len() <= CODES_AT_HAND {
            return Ok(tree.leaf_by(|column| codes[column]));
        }
        let coded_again = |column: usize| {
            let value = features[self.scope.offered_at(column)].into();
            self.scope.features.code(column, value).unwrap_or(f64::NAN)
        };
        Ok(tree.leaf_by(|column| codes.get(column).copied().unwrap_or_else(|| coded_again(column))))
    }

    /// The caller's word on which algorithms are `offered` comes before what the store suggests.
    pub fn pick<'a>(
        &self,
        features: &[impl Into<FeatureValue<'a>> + Copy],
        offered: Option<Eligible>,
        dial: Option<Dial>,
    ) -> Result<Pick> {
        let codes = self.scope.all_codes(|position| features[position].into())?;
        let eligible = offered.unwrap_or_else(|| self.applicability.eligible(&codes));
        let best = match &self.predictor {
            Predictor::Small(tree) => {
                tree.pick_among(tree.leaf(&codes), |algorithm| eligible.contains(algorithm))
            }
            Predictor::Other(trained) => {
                let knows_one =
                    (0..self.scope.algorithms.len()).any(|algorithm| eligible.contains(algorithm));
                let own = eligible.select((0..self.scope.algorithms.len()).map(Some));
                trained.model().filter(|_| knows_one).map(|model| model.pick(&codes, &own))
            }
            Predictor::Weighing(weigher) => {
                let weight = dial.map_or(Ok(weigher.weight), |dial| weigher.weight_at(dial))?;
                weigher.prospects(&codes).limited_to(&eligible).best(weight)
            }
        };
        Ok(Pick { best, eligible })
    }
}
