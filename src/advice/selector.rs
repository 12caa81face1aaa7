//! Picks per request, in a service.

use std::sync::Arc;
use std::sync::atomic::{AtomicU64, Ordering};

use rand::RngExt;

use crate::choice::setters;
use crate::error::{Result, bail};
use crate::learn::Method;
use crate::message::{Notice, Notices};
use crate::options::Options;
use crate::queries::check_values;
use crate::random::seeded;
use crate::snapshot::{Frame, Snapshot, Trained};

/// Settings of a [`Selector`].
#[derive(Clone, Debug, Default)]
#[non_exhaustive]
pub struct SelectorOptions {
    features: Option<Vec<String>>,
    candidates: Vec<String>,
    explore: f64,
    seed: u64,
}

impl SelectorOptions {
    /// No exploration, and the store's features in the order of their names.
    pub fn new() -> Self {
        Self::default()
    }

    setters! {
        /// The features that `pick` is given, in that order. The store need not know them yet.
        features: impl IntoIterator<Item = impl Into<String>> => |names| Some(names.into_iter().map(Into::into).collect());
        /// Algorithms to explore beside the stored ones, such as a new solver without results.
        candidates: impl IntoIterator<Item = impl Into<String>> => |names| names.into_iter().map(Into::into).collect();
        /// The share of requests, from 0 to 1, that get an algorithm at random.
        explore: f64 => |rate| rate;
        /// The seed of the exploration. Selectors of different revisions draw differently.
        seed: u64 => |seed| seed;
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

/// A trained picker that never trains, locks or touches the disk, and keeps no snapshot alive.
///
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
    model: Option<(Arc<Frame>, Arc<Trained>)>,
    explore: f64,
    seed: u64,
    revision: u64,
    requests: AtomicU64,
    notices: Notices,
}

impl Snapshot {
    /// Trains a selector, or loads the model that `fit` saved.
    ///
    /// With candidates it works on a store that knows nothing yet, by choosing among them at random.
    pub fn selector(&self, settings: &SelectorOptions, options: &Options) -> Result<Selector> {
        if !(0.0..=1.0).contains(&settings.explore) {
            bail!("the rate of exploration is {}; give a share from 0 to 1", settings.explore);
        }
        let catalog = self.catalog();
        let control = &options.control;
        let features = settings
            .features
            .clone()
            .unwrap_or_else(|| self.feature_names().into_iter().map(Into::into).collect());
        let (features, asked) =
            (crate::Queries::new(features.clone())?.features, self.frame(&options.scope, Some(&features))?);
        let mut notices = asked.notices.clone();
        let mut model = None;
        let may_start_cold = !settings.candidates.is_empty();
        if asked.algorithms.len() > 1 || asked.algorithms.len() == 0 && !may_start_cold {
            asked.require_choice(catalog)?;
            let mut options = options.clone();
            if may_start_cold
                && (catalog.features.in_use().is_empty()
                    || options.method != Method::Auto && self.ranked_count(&asked, control)? == 0)
            {
                options.method = Method::Baseline;
            }
            if options.method != Method::Baseline {
                asked.require_features(catalog)?;
            }
            let recipe = self.recipe(&asked, &options)?;
            notices.extend(self.sampling_notice(&asked, &recipe, control)?);
            model =
                Some(match self.stale_model(&asked, &recipe, &options, Some(&features), &mut notices)? {
                    Some(stale) => stale,
                    None if recipe.plain_k().is_some() => {
                        (asked.clone(), Arc::new(Trained::Model(self.train_model(&asked, &recipe, control)?)))
                    }
                    None => (asked.clone(), self.trained(&asked, &recipe, control, &mut notices)?),
                });
        }
        let mut algorithms = model.as_ref().map_or(Vec::new(), |(frame, _)| frame.algorithms.names.clone());
        let current = |name: &String| {
            catalog.algorithms.id(name).map_or(Some(name.clone()), |id| {
                asked.algorithms.column(id).map(|_| catalog.algorithms.name(id).into())
            })
        };
        let further: std::collections::BTreeSet<String> = asked
            .algorithms
            .names
            .iter()
            .chain(&settings.candidates)
            .filter_map(current)
            .filter(|name| !algorithms.contains(name))
            .collect();
        algorithms.extend(further);
        if algorithms.is_empty() {
            bail!("every algorithm is retired; bring one back, or give a new candidate");
        }
        if let Some(Trained::Model(model)) = model.as_ref().map(|model| model.1.as_ref()) {
            model.warm();
            notices.extend(model.explanation().0);
        }
        Ok(Selector {
            features,
            algorithms,
            model,
            explore: settings.explore,
            seed: settings.seed,
            revision: self.revision(),
            requests: AtomicU64::new(0),
            notices: notices.into(),
        })
    }
}

impl Selector {
    /// The algorithm for one request. `features` follow [`feature_names`](Self::feature_names); NaN is unknown.
    pub fn pick(&self, features: &[f64]) -> Result<Choice<'_>> {
        check_values(&self.features, features)?;
        let best = match &self.model {
            Some((frame, trained)) if let Trained::Model(model) = trained.as_ref() => {
                Some(model.pick(&frame.align(features)))
            }
            _ => None,
        };
        let rate = if best.is_some() { self.explore } else { 1.0 };
        let count = self.algorithms.len();
        let draw = || {
            let mut random = seeded(
                self.seed ^ self.revision.rotate_left(32),
                self.requests.fetch_add(1, Ordering::Relaxed),
            );
            random.random_bool(rate).then(|| random.random_range(0..count as u32) as usize)
        };
        let drawn = if rate > 0.0 { draw() } else { None };
        let chosen = drawn.or(best).unwrap_or(0);
        let probability = rate / count as f64 + if Some(chosen) == best { 1.0 - rate } else { 0.0 };
        Ok(Choice {
            algorithm: &self.algorithms[chosen],
            probability: probability.min(1.0),
            explored: drawn.is_some(),
        })
    }

    /// The features that [`pick`](Self::pick) takes, in order.
    pub fn feature_names(&self) -> &[String] {
        &self.features
    }

    /// The revision of the store that it was made from; see [`Snapshot::revision`].
    pub fn revision(&self) -> u64 {
        self.revision
    }

    /// What came up while it was made.
    pub fn notices(&self) -> &[String] {
        self.notices.texts()
    }

    /// The same notices, each with its kind and fields.
    pub fn notice_details(&self) -> &[Notice] {
        self.notices.details()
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
