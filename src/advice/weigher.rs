//! Sets each algorithm's expected score against its expected cost.

use std::sync::Arc;

use whichalgo_core::error::{Result, bail};
use whichalgo_core::message::{Notice, message, notice, setting};
use whichalgo_core::parallel::Parallel;
use whichalgo_learn::tradeoff::{CostCurve, LocalMeans, Prospects};
use whichalgo_learn::{Applicability, Estimate, Method, Model, Prediction};

use super::Request;
use super::request::scope_with_task;
use crate::options::{Dial, Scope};
use crate::prices::PriceList;
use crate::queries::Queries;
use crate::snapshot::{ResolvedScope, Trained, costs, models};

/// As many as a store holds before it is searched through an index, so that a small one is read only once.
const MOST_PROBLEMS: usize = 10_000;
/// With fewer problems held out, their mean cost says less than that of all.
const FEWEST_HELD_OUT: usize = 30;

/// It needs no snapshot to answer.
pub(crate) struct Weigher {
    scores: Forecaster,
    /// Nothing where no cost varies.
    costs: Option<Forecaster>,
    prices: PriceList,
    applicability: Arc<Applicability>,
    /// Multiplying a score by this makes higher better.
    gain_sign: f64,
    curve: Option<Arc<CostCurve>>,
    /// The weight that the options give.
    pub weight: f64,
    /// The models that it trained beside that of the score, for `fit` to save.
    pub further_models: Vec<(Arc<ResolvedScope>, Arc<Trained>)>,
}

enum Forecaster {
    Model(Arc<Trained>),
    Means(Arc<LocalMeans>),
}

impl Weigher {
    /// Nothing without a cost. `main` is the request's model. With `for_any_dial`, every `max_cost` can be asked for.
    pub fn train(
        request: &Request<'_>,
        queries: Option<&Queries>,
        main: &Arc<Trained>,
        for_any_dial: bool,
        notices: &mut Vec<Notice>,
    ) -> Result<Option<Self>> {
        let Request { snapshot, options, scope, spec, .. } = request;
        if !options.tradeoff.has_cost() {
            return Ok(None);
        }
        let asked = scope_with_task(options, queries.and_then(Queries::task))?;
        let offered = queries.map(Queries::feature_names);
        let mut weigher = Self {
            scores: Forecaster::new(request, scope, Some(main))?,
            costs: None,
            prices: PriceList::read(snapshot, scope, &asked, offered, options)?,
            applicability: main.applicability.clone(),
            gain_sign: -scope.goal.cost_sign(),
            curve: None,
            weight: 0.0,
            further_models: Vec::new(),
        };
        if let Some(of_cost) = weigher.prices.varying.clone() {
            weigher.costs = Some(weigher.train_further(request, of_cost, notices)?);
        }
        let dial = options.tradeoff.dial()?;
        if for_any_dial || matches!(dial, Dial::MaxCost(_)) {
            let partial = snapshot.resolve(&Scope { holds_some_out: true, ..asked.into_owned() }, offered)?;
            let stand_in = weigher.stand_in(request, partial, notices)?;
            let make = || weigher.cost_curve(request, stand_in.as_ref());
            weigher.curve = Some(costs::curve(snapshot, scope, spec, &options.tradeoff, make)?);
        }
        weigher.weight = weigher.weight_at(dial)?;
        if let Dial::MaxCost(bound) = dial {
            let weight = setting("cost_weight").to(format_args!("{:.3e}", weigher.weight));
            notices.push(notice!(
                Method,
                message![weight, " keeps the mean cost within {bound} on problems like the stored ones"]
            ));
        }
        Ok(Some(weigher))
    }

    fn train_further(
        &mut self,
        request: &Request<'_>,
        scope: Arc<ResolvedScope>,
        notices: &mut Vec<Notice>,
    ) -> Result<Forecaster> {
        let Request { snapshot, options, spec, .. } = request;
        if spec.method != Method::Auto {
            return Forecaster::new(request, &scope, None);
        }
        let trained = models::current(snapshot, &scope, spec, &options.control, notices)?;
        let forecaster = Forecaster::new(request, &scope, Some(&trained));
        self.further_models.push((scope, trained));
        forecaster
    }

    /// A model that recalls the stored problems picks otherwise on them than on new ones. So its picks are judged by
    /// those of a model that has not seen them.
    fn stand_in(
        &mut self,
        request: &Request<'_>,
        partial: Arc<ResolvedScope>,
        notices: &mut Vec<Notice>,
    ) -> Result<Option<Forecaster>> {
        let recalls = match &self.scores {
            Forecaster::Model(trained) => trained.model().is_some_and(Model::recalls_problems),
            Forecaster::Means(_) => request.spec.method.needs_features(),
        };
        let sample =
            request.snapshot.sample_of_problems(&request.scope, MOST_PROBLEMS, &request.options.control)?;
        let is_needed = recalls && sample.held_out_rows().len() >= FEWEST_HELD_OUT;
        is_needed.then(|| self.train_further(request, partial, notices)).transpose()
    }

    fn cost_curve(&self, request: &Request<'_>, stand_in: Option<&Forecaster>) -> Result<CostCurve> {
        let control = &request.options.control;
        let sample = request.snapshot.sample_of_problems(&request.scope, MOST_PROBLEMS, control)?;
        let rows =
            if stand_in.is_some() { sample.held_out_rows() } else { (0..sample.problems.len()).collect() };
        let stage = control.stage("weighing costs", rows.len());
        let prospects = |row: usize| {
            let features = sample.training.features.row(row);
            let scores = stand_in.unwrap_or(&self.scores).expected(features);
            stage.advance(1)?;
            Ok(self.prospects_from(&scores, features).limited_to(&self.applicability.eligible(features)))
        };
        Ok(CostCurve::new(&rows.into_iter().try_par_map(64, prospects)?))
    }

    pub fn weight_at(&self, dial: Dial) -> Result<f64> {
        let bound = match dial.check()? {
            Dial::Weight(weight) => return Ok(weight),
            Dial::MaxCost(bound) => bound,
        };
        let curve = self.curve.as_ref().expect("a weigher that is asked for a bound has a curve");
        let Some(weight) = curve.weight_for(bound) else {
            let least = curve.least_cost as f32;
            bail!([Value: bound], message!["even the cheapest picks cost {least} on average, which is more than {bound}; raise ", setting("max_cost")]);
        };
        Ok(weight)
    }

    /// Of all algorithms, eligible or not.
    pub fn prospects(&self, features: &[f64]) -> Prospects {
        self.prospects_from(&self.scores.expected(features), features)
    }

    /// The score that a gain stands for.
    pub fn score(&self, gain: f64) -> f64 {
        self.gain_sign * gain
    }

    fn prospects_from(&self, scores: &[Estimate], features: &[f64]) -> Prospects {
        let stored = self.costs.as_ref().map(|costs| costs.expected(features)).unwrap_or_default();
        Prospects {
            gains: scores.iter().map(|score| self.gain_sign * score.mean).collect(),
            costs: self.prices.costs(|algorithm| stored[algorithm].mean),
        }
    }

    /// A method's prediction in the order of the weighed scores, and the expected costs.
    pub fn weighed(&self, plain: Prediction, features: &[f64]) -> (Prediction, Vec<f64>) {
        let expected = plain.expected.unwrap_or_else(|| self.scores.expected(features));
        let prospects =
            self.prospects_from(&expected, features).limited_to(&self.applicability.eligible(features));
        let weight = if self.weight.is_finite() { self.weight } else { f64::NAN };
        let net_gains = prospects.gains.iter().zip(&prospects.costs).map(|(gain, cost)| gain - weight * cost);
        let pick = prospects.best(self.weight).unwrap_or(plain.pick);
        let prediction = Prediction {
            scores: net_gains.map(|gain| self.score(gain)).collect(),
            ranks: prospects.ranks(self.weight),
            probabilities: plain.probabilities,
            recommended: Some((0..expected.len()).map(|algorithm| algorithm == pick).collect()),
            pick,
            pick_losses: None,
            expected: Some(expected),
        };
        (prediction, prospects.costs)
    }
}

impl Forecaster {
    /// `auto`'s own estimates, or else the means of the neighbours, or for the baseline those of all problems.
    fn new(request: &Request<'_>, scope: &ResolvedScope, trained: Option<&Arc<Trained>>) -> Result<Self> {
        if let Some(trained) = trained.filter(|trained| trained.model().is_some_and(Model::expects_values)) {
            return Ok(Self::Model(trained.clone()));
        }
        let k = request.spec.neighbors_for_means();
        costs::local_means(request.snapshot, scope, k, &request.options.control).map(Self::Means)
    }

    fn expected(&self, features: &[f64]) -> Vec<Estimate> {
        match self {
            Self::Model(trained) => {
                trained.model().and_then(|model| model.predict(features).expected).unwrap_or_default()
            }
            Self::Means(means) => means.expected(features),
        }
    }
}
