//! Picks per request, in a service.

use foldhash::HashMap;
use std::collections::BTreeSet;
use std::sync::atomic::{AtomicU64, Ordering};

use rand::RngExt;
use whichalgo_core::error::{Result, bail, list_names};
use whichalgo_core::feature::FeatureValue;
use whichalgo_core::message::{Notice, message, setting};
use whichalgo_core::random::seeded;
use whichalgo_core::settings::settings;
use whichalgo_learn::Eligible;
use whichalgo_learn::tradeoff::Prospects;

use super::Request;
use super::selector_model::{Pick, SelectorModel};
use crate::options::{Dial, Options, lacks_cost};
use crate::queries::{Queries, check_values};
use crate::snapshot::{ResolvedScope, Snapshot, models};
use crate::store::Catalog;

/// Settings of a [`Selector`].
#[derive(Clone, Debug, Default)]
#[non_exhaustive]
pub struct SelectorOptions {
    features: Option<Vec<String>>,
    candidates: Vec<String>,
    explore: f64,
    large_model: bool,
    seed: u64,
}

settings! {
    impl SelectorOptions, "The selector" {
        /// The features that `pick` is given, in that order. The store need not know them yet.
        "features": repeated<String> "NAME"
        fn features(self, names: impl IntoIterator<Item = impl Into<String>>) {
            self.features = Some(names.into_iter().map(Into::into).collect())
        }

        /// Algorithms to explore beside the stored ones, such as a new solver without results.
        "candidates": repeated<String> "NAME"
        fn candidates(self, names: impl IntoIterator<Item = impl Into<String>>) {
            self.candidates = names.into_iter().map(Into::into).collect()
        }

        /// The share of requests, from 0 to 1, that get an algorithm at random, among those that apply to them.
        "explore": one<f64> "SHARE"
        fn explore(self, rate: f64) { self.explore = rate }

        /// Keep the forests of `auto`, even where their picks take more time than they save over the small tree.
        "large_model": one<bool> ""
        fn large_model(self, keep: bool) { self.large_model = keep }

        /// The seed of the exploration. Selectors of different revisions draw differently.
        "seed": one<u64> "N"
        fn seed(self, seed: u64) { self.seed = seed }
    }
}

impl SelectorOptions {
    /// No exploration, and the features of the task in the order of their names.
    pub fn new() -> Self {
        Self::default()
    }
}

/// One request's algorithm.
#[derive(Clone, Copy, Debug, PartialEq)]
#[non_exhaustive]
pub struct Choice<'a> {
    /// The algorithm to run.
    pub algorithm: &'a str,
    /// The probability that it had of being chosen, to store with [`Run::choice_probability`](crate::Run::choice_probability).
    pub probability: f64,
    /// Whether it was drawn at random.
    pub explored: bool,
}

/// What a [`Selector`] expects of one algorithm on one request.
#[derive(Clone, Copy, Debug, PartialEq)]
#[non_exhaustive]
pub struct Prospect<'a> {
    /// Its name.
    pub algorithm: &'a str,
    /// Its expected score.
    pub score: f64,
    /// Its expected cost.
    pub cost: f64,
}

/// A trained picker that never trains, locks or touches the disk, and keeps no snapshot alive.
///
/// Where the metric is the runtime, it picks by a small tree unless `auto` gains more than its picks cost.
/// To follow new results, make another in the background and swap it in.
///
/// ```
/// use whichalgo::{Database, Options, Run, SelectorOptions};
///
/// let database = Database::in_memory()?;
/// let settings = SelectorOptions::new().features(["clauses"]).candidates(["dpll", "walk"]).explore(0.1);
/// let selector = database.snapshot()?.selector(&settings, &Options::new())?;
/// let choice = selector.pick(&[91_000.0])?;
/// database.record(&Run::new("request-1", choice.algorithm).runtime(0.4).choice_probability(choice.probability))?;
/// # Ok::<(), whichalgo::Error>(())
/// ```
#[non_exhaustive]
pub struct Selector {
    features: Vec<String>,
    /// The model's algorithms first, then those that can only be explored.
    algorithms: Vec<String>,
    /// Among the algorithms, by name or by a name from before a renaming.
    positions: HashMap<String, usize>,
    /// `None` where there is nothing to learn from, or nothing to choose.
    model: Option<SelectorModel>,
    has_cost: bool,
    explore: f64,
    seed: u64,
    revision: u64,
    requests: AtomicU64,
    notices: Vec<Notice>,
}

/// Whether a store that is still filling up lacks what the method needs.
fn is_too_empty(snapshot: &Snapshot, scope: &ResolvedScope, options: &Options) -> Result<bool> {
    let needs_comparisons = !options.method.capabilities().learns_from_lone_runs;
    Ok(snapshot.catalog().features.in_use().is_empty()
        || (needs_comparisons && models::ranked_count(snapshot, scope, &options.control)? == 0))
}

/// The algorithms beside the model's that may be drawn: those of the scope, and the candidates that are new.
fn further_algorithms(
    catalog: &Catalog,
    scope: &ResolvedScope,
    candidates: &[String],
    of_model: &[String],
) -> BTreeSet<String> {
    let is_new =
        |name: &&String| catalog.algorithms.id(name).is_none_or(|id| catalog.algorithms.uses(id) == 0);
    let mut names: BTreeSet<String> =
        scope.algorithms.names.iter().chain(candidates.iter().filter(is_new)).cloned().collect();
    for name in of_model {
        names.remove(name);
    }
    names
}

fn positions(catalog: &Catalog, algorithms: &[String]) -> HashMap<String, usize> {
    let mut positions: HashMap<String, usize> = algorithms.iter().cloned().zip(0..).collect();
    for (alias, name) in catalog.algorithms.aliases() {
        positions.extend(positions.get(name).map(|&position| (alias.into(), position)));
    }
    positions
}

/// The store's features, or in a store of several tasks those of the selector's.
fn default_features(snapshot: &Snapshot, options: &Options) -> Result<Queries> {
    let scope = snapshot.resolve(&options.scope, None)?;
    if scope.excludes_tasks() {
        Queries::new(scope.features.feature_ids.iter().map(|&id| snapshot.catalog().features.name(id)))
    } else {
        Queries::new(snapshot.feature_names())
    }
}

impl Selector {
    pub(crate) fn new(snapshot: &Snapshot, settings: &SelectorOptions, options: &Options) -> Result<Self> {
        if !(0.0..=1.0).contains(&settings.explore) {
            bail!("the rate of exploration is {}; give a share from 0 to 1", settings.explore);
        }
        let queries = match &settings.features {
            Some(names) => Queries::new(names)?,
            None => default_features(snapshot, options)?,
        };
        let scope = snapshot.resolve(&options.scope, Some(&queries.features))?;
        let mut notices = scope.notices.clone();

        let may_start_empty = !settings.candidates.is_empty();
        let has_cost = options.tradeoff.has_cost();
        let model = match scope.algorithms.len() {
            1 => None,
            0 if may_start_empty => None,
            _ if has_cost => {
                let baseline = Options { tradeoff: options.tradeoff.clone(), ..options.for_baseline() };
                let is_too_empty = may_start_empty && is_too_empty(snapshot, &scope, options)?;
                let request = Request::resolve(
                    snapshot,
                    Some(&queries),
                    if is_too_empty { &baseline } else { options },
                )?;
                Some(SelectorModel::train_weighing(&request, &queries, &mut notices)?)
            }
            _ if may_start_empty && is_too_empty(snapshot, &scope, options)? => {
                let baseline = options.for_baseline();
                Some(SelectorModel::train(
                    &Request::resolve(snapshot, Some(&queries), &baseline)?,
                    &mut notices,
                )?)
            }
            _ => {
                let train =
                    if settings.large_model { SelectorModel::train } else { SelectorModel::train_cheapest };
                Some(train(&Request::resolve(snapshot, Some(&queries), options)?, &mut notices)?)
            }
        };
        let mut algorithms = model.as_ref().map_or(Vec::new(), |model| model.scope.algorithms.names.clone());
        algorithms.extend(further_algorithms(snapshot.catalog(), &scope, &settings.candidates, &algorithms));
        if algorithms.is_empty() {
            bail!("every algorithm is retired; bring one back, or give a new candidate");
        }
        Ok(Self {
            features: queries.features,
            positions: positions(snapshot.catalog(), &algorithms),
            algorithms,
            model,
            has_cost,
            explore: settings.explore,
            seed: settings.seed,
            revision: snapshot.revision(),
            requests: AtomicU64::new(0),
            notices,
        })
    }

    /// The algorithm for one request. `features` follow [`feature_names`](Self::feature_names); NaN is unknown.
    pub fn pick(&self, features: &[f64]) -> Result<Choice<'_>> {
        self.choose(features, None::<&[&str]>)
    }

    /// As [`pick`](Self::pick), where some features are text, booleans or vectors.
    pub fn pick_with(&self, features: &[FeatureValue<'_>]) -> Result<Choice<'_>> {
        self.choose(features, None::<&[&str]>)
    }

    /// One of the algorithms that can serve this request, also where it explores.
    ///
    /// Names that are neither stored nor [candidates](SelectorOptions::candidates) are passed over. It is an error
    /// if that leaves none.
    ///
    /// ```
    /// use whichalgo::{Database, Options, SelectorOptions};
    ///
    /// let settings = SelectorOptions::new().features(["m", "dtype"]).candidates(["blas", "tiled", "naive"]);
    /// let selector = Database::in_memory()?.snapshot()?.selector(&settings, &Options::new())?;
    /// let choice = selector.pick_among(&[16.0.into(), "int8".into()], &["tiled", "naive"])?;
    /// assert_ne!(choice.algorithm, "blas");
    /// # Ok::<(), whichalgo::Error>(())
    /// ```
    pub fn pick_among(&self, features: &[FeatureValue<'_>], among: &[impl AsRef<str>]) -> Result<Choice<'_>> {
        self.choose(features, Some(among))
    }

    /// The pick at another weight or bound of the [cost](Options::cost) than the selector was made with.
    ///
    /// `among` is as for [`pick_among`](Self::pick_among), and `None` is all algorithms.
    ///
    /// ```
    /// use whichalgo::{Database, Dial, Method, Options, Run, SelectorOptions};
    ///
    /// let database = Database::in_memory()?;
    /// database.write(|tx| {
    ///     tx.add_run(&Run::new("q", "large").metric("accuracy", 0.9).metric("price", 10.0))?;
    ///     tx.add_run(&Run::new("q", "small").metric("accuracy", 0.7).metric("price", 1.0))
    /// })?;
    /// let options = Options::new().method(Method::Baseline).cost("price");
    /// let selector = database.snapshot()?.selector(&SelectorOptions::new(), &options)?;
    /// assert_eq!(selector.pick_at(&[], Dial::Weight(0.01), None)?.algorithm, "large");
    /// assert_eq!(selector.pick_at(&[], Dial::MaxCost(5.0), None)?.algorithm, "small");
    /// # Ok::<(), whichalgo::Error>(())
    /// ```
    pub fn pick_at(
        &self,
        features: &[FeatureValue<'_>],
        dial: Dial,
        among: Option<&[&str]>,
    ) -> Result<Choice<'_>> {
        if !self.has_cost {
            return Err(lacks_cost(if matches!(dial, Dial::Weight(_)) { "cost_weight" } else { "max_cost" }));
        }
        check_values(&self.features, features)?;
        self.choose_by_any_model(features, among, Some(dial.check()?))
    }

    /// The expected score and [cost](Options::cost) of each algorithm that applies to a request, in the order of
    /// their names. It is empty where there is nothing to choose between.
    pub fn prospects(&self, features: &[FeatureValue<'_>]) -> Result<Vec<Prospect<'_>>> {
        if !self.has_cost {
            bail!(message!["the selector has no cost to expect; make it with ", setting("cost")]);
        }
        check_values(&self.features, features)?;
        let Some((model, weigher)) = self.model.as_ref().and_then(|model| Some((model, model.weigher()?)))
        else {
            return Ok(Vec::new());
        };
        let codes = model.scope.all_codes(|position| features[position])?;
        let Prospects { gains, costs } =
            weigher.prospects(&codes).limited_to(&model.applicability.eligible(&codes));
        let all = self.algorithms.iter().zip(gains).zip(costs);
        let all =
            all.map(|((algorithm, gain), cost)| Prospect { algorithm, score: weigher.score(gain), cost });
        Ok(all.filter(|prospect| !prospect.score.is_nan()).collect())
    }

    fn offered(&self, among: &[impl AsRef<str>]) -> Result<Eligible> {
        if among.is_empty() {
            bail!("among is empty, so there is nothing to pick; name at least one algorithm");
        }
        let mut is_offered = vec![false; self.algorithms.len()];
        for &position in among.iter().filter_map(|name| self.positions.get(name.as_ref())) {
            is_offered[position] = true;
        }
        let Some(offered) = Eligible::from_flags(is_offered) else {
            let named = list_names(among.iter().map(AsRef::as_ref));
            bail!(
                [Algorithm: among[0].as_ref()],
                "among names only algorithms that the selector lacks ({named}); it has {}",
                list_names(&self.algorithms)
            );
        };
        Ok(offered)
    }

    #[inline]
    fn choose<'a>(
        &self,
        features: &[impl Into<FeatureValue<'a>> + Copy],
        among: Option<&[impl AsRef<str>]>,
    ) -> Result<Choice<'_>> {
        check_values(&self.features, features)?;
        if let Some(choice) = self.choose_by_small_model(features, among)? {
            return Ok(choice);
        }
        self.choose_by_any_model(features, among, None)
    }

    fn choose_by_any_model<'a>(
        &self,
        features: &[impl Into<FeatureValue<'a>> + Copy],
        among: Option<&[impl AsRef<str>]>,
        dial: Option<Dial>,
    ) -> Result<Choice<'_>> {
        let offered = among.map(|among| self.offered(among)).transpose()?;
        let Pick { best, eligible } = match &self.model {
            Some(model) => model.pick(features, offered, dial)?,
            None => Pick { best: None, eligible: offered.unwrap_or_default() },
        };
        Ok(self.best_or_drawn(best, |algorithm| eligible.contains(algorithm)))
    }

    /// Allocates nothing. It leaves to the general path what it cannot answer so.
    #[inline]
    fn choose_by_small_model<'a>(
        &self,
        features: &[impl Into<FeatureValue<'a>> + Copy],
        among: Option<&[impl AsRef<str>]>,
    ) -> Result<Option<Choice<'_>>> {
        let Some(model) = &self.model else { return Ok(None) };
        let Some(tree) = model.small_tree() else { return Ok(None) };
        let leaf = model.leaf(tree, features)?;
        let Some(among) = among else {
            let needs_mask = self.explore > 0.0 && !model.applicability.is_unrestricted();
            return Ok((!needs_mask).then(|| self.best_or_drawn(Some(leaf.pick()), |_| true)));
        };
        let is_offered = |algorithm: usize| among.iter().any(|name| self.is_named(algorithm, name.as_ref()));
        Ok(tree.pick_among(leaf, is_offered).map(|best| self.best_or_drawn(Some(best), is_offered)))
    }

    #[inline]
    fn is_named(&self, algorithm: usize, name: &str) -> bool {
        let has_aliases = self.positions.len() > self.algorithms.len();
        self.algorithms[algorithm] == name || (has_aliases && self.positions.get(name) == Some(&algorithm))
    }

    #[inline]
    fn best_or_drawn(&self, best: Option<usize>, is_eligible: impl Fn(usize) -> bool) -> Choice<'_> {
        let rate = match best {
            Some(best) if self.explore == 0.0 => {
                return Choice { algorithm: &self.algorithms[best], probability: 1.0, explored: false };
            }
            Some(_) => self.explore,
            None => 1.0,
        };
        let explorable = || (0..self.algorithms.len()).filter(|&algorithm| is_eligible(algorithm));
        let count = explorable().count();
        let drawn = self.draw(rate, count).and_then(|position| explorable().nth(position));
        let chosen = drawn.or(best).unwrap_or(0);
        let as_best = if Some(chosen) == best { 1.0 - rate } else { 0.0 };
        let probability = (rate / count as f64 + as_best).min(1.0);
        Choice { algorithm: &self.algorithms[chosen], probability, explored: drawn.is_some() }
    }

    /// With probability `rate`, a number below `count` at random.
    fn draw(&self, rate: f64, count: usize) -> Option<usize> {
        let request = self.requests.fetch_add(1, Ordering::Relaxed);
        let mut random = seeded(self.seed ^ self.revision.rotate_left(32), request);
        random.random_bool(rate).then(|| random.random_range(0..count as u32) as usize)
    }

    /// The features that [`pick`](Self::pick) takes, in order.
    pub fn feature_names(&self) -> &[String] {
        &self.features
    }

    /// Whether it picks by the small tree, in nanoseconds and without allocating.
    pub fn uses_small_model(&self) -> bool {
        self.model.as_ref().and_then(SelectorModel::small_tree).is_some()
    }

    /// The revision of the store that it was made from; see [`Snapshot::revision`].
    pub fn revision(&self) -> u64 {
        self.revision
    }

    /// What came up while it was made.
    pub fn notices(&self) -> &[Notice] {
        &self.notices
    }
}

impl std::fmt::Debug for Selector {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        f.debug_struct("Selector")
            .field("revision", &self.revision)
            .field("algorithms", &self.algorithms)
            .finish_non_exhaustive()
    }
}
