//! Any method, with any meta-rules, as one trained model.

use std::borrow::Cow;
use std::collections::{BTreeMap, BTreeSet};

use serde::{Deserialize, Serialize};
use whichalgo_core::control::Control;
use whichalgo_core::error::Result;
use whichalgo_core::message::Notice;

use super::methods::{AnyLearner, VectorAuto};
use super::parameters::{Ranker, Surrogate};
use super::rules::RuleBook;
use super::voting::{NeighborModel, NeighborSet};
use super::{Baseline, Eligible, Learner, Method, ModelSpec, Prediction, TrainingSet};

/// A model without its meta-rules.
#[derive(Serialize, Deserialize)]
enum FittedMethod {
    Learner(AnyLearner),
    Neighbors(Box<NeighborModel>),
    /// What `auto` is where the parameters help.
    Parameters(Box<Ranker>),
    /// What `auto` is where some features are vectors.
    Vectors(Box<VectorAuto>),
}

impl FittedMethod {
    /// `training` has the rules' features already.
    fn fit(spec: &ModelSpec, training: &TrainingSet, control: &Control) -> Result<Self> {
        if spec.method.votes_by_neighbors() {
            let model = NeighborModel::fit(spec, training, control)?;
            return Ok(Self::Neighbors(Box::new(model)));
        }
        if spec.method == Method::Auto && !training.vectors.is_empty() {
            return Ok(Self::Vectors(Box::new(VectorAuto::fit(training, &spec.settings, control)?)));
        }
        if spec.method == Method::Auto
            && let Some(surrogate) = Surrogate::fit_if_helpful(training, spec.settings.seed, control)?
        {
            return Ok(Self::Parameters(Box::new(surrogate.ranker(training.points()))));
        }
        let learner = AnyLearner::fit(spec.method, training, &spec.settings, control)?;
        Ok(Self::Learner(learner.expect("a method in which no neighbours vote has a learner")))
    }

    fn predict(&self, features: &[f64]) -> Prediction {
        match self {
            Self::Learner(learner) => learner.as_dyn().predict(features),
            Self::Neighbors(model) => model.predict(features),
            Self::Parameters(ranker) => ranker.predict(features),
            Self::Vectors(model) => model.predict(features),
        }
    }
}

/// A trained method that needs nothing else to answer.
#[derive(Serialize, Deserialize)]
pub struct Model {
    /// Each rule is one more feature for the predictor.
    pub rules: RuleBook,
    predictor: FittedMethod,
}

impl Model {
    pub fn fit(spec: &ModelSpec, training: &TrainingSet, control: &Control) -> Result<Self> {
        Ok(Self::fit_each(&[*spec], training, control)?.remove(0))
    }

    /// A model for each specification. They have one seed, and share their meta-rules.
    pub fn fit_each(specs: &[ModelSpec], training: &TrainingSet, control: &Control) -> Result<Vec<Self>> {
        by_kind_of_rules(specs, training, control, |specs, rules, training| {
            let fit = |spec| {
                Ok(Self { rules: rules.clone(), predictor: FittedMethod::fit(spec, training, control)? })
            };
            specs.iter().map(fit).collect()
        })
    }

    pub fn predict(&self, features: &[f64]) -> Prediction {
        self.predictor.predict(&self.rules.augment_row(features))
    }

    /// The pick of a prediction that is limited to the eligible algorithms.
    pub fn pick(&self, features: &[f64], eligible: &Eligible) -> usize {
        let quick_pick = self.learner().map(|learner| learner.pick(&self.rules.augment_row(features)));
        let quick_pick = quick_pick.filter(|&pick| eligible.contains(pick));
        quick_pick.unwrap_or_else(|| self.predict(features).limited_to(eligible).pick)
    }

    pub fn notices(&self) -> Vec<Notice> {
        match &self.predictor {
            FittedMethod::Parameters(ranker) => vec![ranker.notice()],
            _ => self.learner().map(Learner::notices).unwrap_or_default(),
        }
    }

    /// Each feature's share in the decisions, where the method can tell.
    pub fn importances(&self) -> Option<Vec<f64>> {
        self.learner()?.importances()
    }

    /// Whether its predictions have expected values.
    pub fn expects_values(&self) -> bool {
        matches!(self.predictor, FittedMethod::Learner(AnyLearner::Auto(_)) | FittedMethod::Vectors(_))
    }

    /// Whether it answers a problem that it was trained on unlike a new one, as forests with small leaves do.
    pub fn recalls_problems(&self) -> bool {
        match &self.predictor {
            FittedMethod::Vectors(model) => model.has_forests(),
            _ => true,
        }
    }

    /// The small model, where that is all there is to this one.
    pub fn small_tree(&self) -> Option<&crate::small::SmallTree> {
        match &self.predictor {
            FittedMethod::Learner(AnyLearner::Tree(tree)) if self.rules.rules().is_empty() => Some(tree),
            _ => None,
        }
    }

    /// Builds now what would otherwise be built during an early prediction.
    pub fn warm(&self) {
        if let FittedMethod::Neighbors(model) = &self.predictor {
            model.neighbors.searcher.index().warm();
            model.neighbors.totals();
        }
    }

    fn learner(&self) -> Option<&dyn Learner> {
        match &self.predictor {
            FittedMethod::Learner(learner) => Some(learner.as_dyn()),
            FittedMethod::Vectors(model) => Some(model.as_ref()),
            FittedMethod::Neighbors(_) | FittedMethod::Parameters(_) => None,
        }
    }
}

impl From<Baseline> for Model {
    fn from(baseline: Baseline) -> Self {
        let predictor = FittedMethod::Learner(AnyLearner::Baseline(Box::new(baseline)));
        Self { rules: RuleBook::default(), predictor }
    }
}

impl From<NeighborModel> for Model {
    fn from(model: NeighborModel) -> Self {
        Self { rules: RuleBook::default(), predictor: FittedMethod::Neighbors(Box::new(model)) }
    }
}

/// For each specification of a voting method, what its [`Model`] would predict for each row of features.
///
/// They have one seed, and share their meta-rules and their search for neighbours.
pub fn vote_all(
    specs: &[ModelSpec],
    training: &TrainingSet,
    features: &[&[f64]],
    control: &Control,
) -> Result<Vec<Vec<Prediction>>> {
    by_kind_of_rules(specs, training, control, |specs, rules, training| {
        let features: Vec<Cow<'_, [f64]>> = features.iter().map(|row| rules.augment_row(row)).collect();
        NeighborSet::new(training).predict_all(specs, training, &features, control)
    })
}

/// Learns each kind of meta-rules once, and has `work` give a result for each specification of that kind, from the
/// training set with those rules' features. The results come in the order of `specs`.
fn by_kind_of_rules<T>(
    specs: &[ModelSpec],
    training: &TrainingSet,
    control: &Control,
    work: impl Fn(&[ModelSpec], &RuleBook, &TrainingSet) -> Result<Vec<T>>,
) -> Result<Vec<T>> {
    let mut results = BTreeMap::new();
    for kind in BTreeSet::from_iter(specs.iter().map(|spec| spec.meta_rules)) {
        let (positions, of_kind): (Vec<usize>, Vec<ModelSpec>) =
            specs.iter().copied().enumerate().filter(|(_, spec)| spec.meta_rules == kind).unzip();
        let rules = RuleBook::learn(training, kind, of_kind[0].settings.seed, control)?;
        results.extend(positions.into_iter().zip(work(&of_kind, &rules, &rules.augment(training))?));
    }
    Ok(results.into_values().collect())
}
