//! Score against cost on held-out problems: what routing reaches, beside each algorithm and their best mix.

mod held_out;
mod show;

use whichalgo_core::control::Control;
use whichalgo_core::error::{Result, bail};
use whichalgo_core::message::{Notice, NoticeKind, message, notice, setting};
use whichalgo_core::settings::settings;
use whichalgo_learn::Method;
use whichalgo_learn::neighbors::Scaling;
use whichalgo_learn::tradeoff::{Bounded, Point, Sweep, best_mix};

use self::held_out::{HeldOut, Router};
use super::run::default_protocol_notice;
use super::{Measured, Protocol};
use crate::advice::Request;
use crate::options::{NeighborCount, Options, Scope, no_effect, shared_setters};
use crate::prices::PriceList;
use crate::snapshot::{ProblemSet, Snapshot};

const FOLDS: usize = 5;
/// A larger store is sampled, which bounds the time and the memory.
const MOST_PROBLEMS: usize = 50_000;
/// A metric of one of these names is the cost where none is named.
const USUAL_COSTS: [&str; 2] = ["price", "cost"];

/// Settings of [`Snapshot::frontier`].
#[derive(Clone, Debug, Default)]
pub struct FrontierOptions {
    protocol: Option<Protocol>,
    splits: Option<usize>,
    pub(crate) options: Options,
}

shared_setters!(FrontierOptions: cost: &str, method: Method, k: impl Into<NeighborCount>, trees: usize,
    families: impl IntoIterator<Item = impl Into<String>>, scaling: Scaling, seed: u64);

settings! {
    impl FrontierOptions, "The experiment", includes options: Options {
        /// How problems are held out. The default is in five folds, of whole groups where the store has them.
        "protocol": one<Protocol> "PROTOCOL"
        fn protocol(self, protocol: Protocol) { self.protocol = Some(protocol) }

        /// The number of folds of `kfold` and `group-kfold` (5), or of splits of `holdout` (5).
        "splits": one<usize> "N"
        fn splits(self, count: usize) { self.splits = Some(count) }
    }
}

impl FrontierOptions {
    /// See [`Options::price`].
    #[must_use]
    pub fn price(self, algorithm: &str, cost: f64) -> Self {
        Self { options: self.options.price(algorithm, cost), ..self }
    }

    /// See [`Options::unit_price`].
    #[must_use]
    pub fn unit_price(self, algorithm: &str, cost: f64) -> Self {
        Self { options: self.options.unit_price(algorithm, cost), ..self }
    }
}

/// What picking for each problem scores at each cost; see [`Snapshot::frontier`].
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct Frontier {
    /// What the scores measure.
    pub metric: String,
    /// What the costs measure.
    pub cost: String,
    /// The picks' means on held-out problems, from a weight of 0 to the one that always picks the cheapest.
    pub routed: Vec<FrontierPoint>,
    /// Each algorithm's means on the same problems, in the order of their names.
    pub algorithms: Vec<FrontierPoint>,
    /// The algorithms that the best mix without features draws from, cheapest first. The last has the best score.
    pub mix: Vec<FrontierPoint>,
    /// The share of the best algorithm's cost that routing saves at its score.
    pub saving: Measured,
    /// The mean score of routing over 50 budgets, from the cheapest algorithm's cost to the best one's.
    pub mean_score: f64,
    /// By how much that is better than the same for the mix.
    pub lead: Measured,
    /// How many problems were scored.
    pub problems: usize,
    /// What the reader should know, and last the [verdict](Self::verdict).
    pub notices: Vec<Notice>,
}

/// A mean cost, and the mean score that it buys.
#[derive(Clone, Debug, PartialEq)]
#[non_exhaustive]
pub struct FrontierPoint {
    /// Set for a single algorithm.
    pub algorithm: Option<String>,
    /// Set for routing: the [`cost_weight`](Options::cost_weight) that gives this point.
    pub weight: Option<f64>,
    /// The mean cost.
    pub cost: f64,
    /// The mean score.
    pub score: f64,
}

/// The options with a cost: their own, or else a metric that is named as one.
pub(crate) fn with_usual_cost(snapshot: &Snapshot, options: &Options) -> Result<Option<Options>> {
    if options.tradeoff.cost.is_some() {
        return Ok(Some(options.clone()));
    }
    let score = snapshot.resolve(&options.scope, None)?.goal.metric;
    let is_cost = |name: &&str| snapshot.catalog().metrics.id(name).is_some_and(|id| Some(id) != score);
    let usual = USUAL_COSTS.into_iter().find(is_cost).map(|name| options.clone().cost(name));
    Ok(usual.or_else(|| options.tradeoff.has_cost().then(|| options.clone())))
}

pub(crate) fn frontier(snapshot: &Snapshot, settings: &FrontierOptions) -> Result<Frontier> {
    let Some(options) = &with_usual_cost(snapshot, &settings.options)? else {
        bail!(message!["a frontier sets the score against a cost; name a metric with ", setting("cost")]);
    };
    if !options.method.votes_by_neighbors() {
        options.refuse(&["k"], options.method)?;
    }
    let Request { scope, spec, .. } = Request::resolve(snapshot, None, options)?;
    let control = &options.control;
    let prices = PriceList::read(snapshot, &scope, &options.scope, None, options)?;
    let problems = snapshot.sample_of_problems(&scope, MOST_PROBLEMS, control)?;
    let read_costs = |of_cost: &_| snapshot.sample_of_problems(of_cost, MOST_PROBLEMS, control);
    let costs = prices.varying.as_deref().map(read_costs).transpose()?;

    let mut notices = scope.notices.clone();
    let protocol = settings.protocol.unwrap_or_else(|| default_protocol(&problems, settings.splits));
    if settings.protocol.is_none() {
        notices.push(default_protocol_notice(protocol));
    }
    if settings.splits.is_some() && !protocol.takes_a_count() {
        return Err(no_effect("splits", format_args!("the protocol {protocol}")));
    }
    if problems.sampling_step > 1 {
        notices.push(notice!(Sampled, "the frontier is of one problem in {}", problems.sampling_step));
    }
    let splits = protocol.splits(&problems, settings.splits.or(Some(FOLDS)), options.seed)?;
    let router = Router {
        spec,
        scaling: scope.scaling,
        problems: &problems,
        costs: costs.as_deref(),
        prices: &prices,
    };
    let held_out = HeldOut::new(&router, &splits, &scope.algorithms.names, options, &mut notices)?;

    let sweep = Sweep::new(&held_out.problems, options.seed);
    let gain_sign = -scope.goal.cost_sign();
    let point =
        |Point { cost, gain }| FrontierPoint { algorithm: None, weight: None, cost, score: gain_sign * gain };
    let single = |own: usize| FrontierPoint {
        algorithm: Some(held_out.names[own].clone()),
        ..point(sweep.algorithms[own])
    };
    let routed = |(&own, &weight)| FrontierPoint { weight: Some(weight), ..point(own) };
    let figure = |Bounded { value, low, high }| Measured { value, low, high, spread: None };
    let mut frontier = Frontier {
        metric: scope.goal.name.clone(),
        cost: options.tradeoff.cost_name().into(),
        routed: sweep.routed.iter().zip(&sweep.weights).map(routed).collect(),
        algorithms: (0..held_out.names.len()).map(single).collect(),
        mix: best_mix(&sweep.algorithms).into_iter().map(single).collect(),
        saving: figure(sweep.saving),
        mean_score: gain_sign * sweep.mean_gain,
        lead: figure(sweep.lead),
        problems: held_out.problem_count,
        notices,
    };
    frontier.notices.push(Notice::new(NoticeKind::Verdict, frontier.verdict()));
    Ok(frontier)
}

fn default_protocol(problems: &ProblemSet, splits: Option<usize>) -> Protocol {
    let groups = whichalgo_learn::twins::group_count(&problems.training.groups);
    match (problems.has_groups && groups > 1, splits.is_some() || groups >= FOLDS) {
        (true, true) => Protocol::GroupKfold,
        (true, false) => Protocol::Groups,
        (false, _) => Protocol::Kfold,
    }
}
