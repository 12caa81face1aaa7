//! A log of lone runs, and what it says of other choices.

mod estimate;
mod read;

use std::sync::Arc;

use whichalgo_core::error::{Result, bail, counted};
use whichalgo_core::feature::FeatureValue;
use whichalgo_core::message::{Notice, message, notice, setting};
use whichalgo_learn::bandit::off_policy::{Appraisal, Logged};
use whichalgo_learn::bandit::{MOST_ALGORITHMS, MOST_FEATURES, Observation, Origin, Scale, Setup};

pub use self::estimate::{Estimate, Finding, Interval, LogEvaluation};
pub(crate) use self::read::Requests;
use crate::options::Options;
use crate::snapshot::{ResolvedScope, Snapshot};

/// The latest stored runs that have a probability of being chosen; see [`Snapshot::log`].
pub struct Log {
    snapshot: Snapshot,
    pub(crate) scope: Arc<ResolvedScope>,
    pub(crate) requests: Requests,
    logged: Logged,
}

impl Snapshot {
    /// Reads what an [`Autotuner`](crate::Autotuner) or a [`Selector`](crate::Selector) has logged, to estimate what
    /// other choices would have cost. The scope and seed of `options` apply.
    pub fn log(&self, options: &Options) -> Result<Log> {
        match Log::read(self, options)? {
            Some(log) => Ok(log),
            None => bail!(
                "no successful run has a choice_probability, so there is no log; store one with each run that a \
                 selector chose, as an autotuner does"
            ),
        }
    }
}

impl Log {
    pub(crate) fn read(snapshot: &Snapshot, options: &Options) -> Result<Option<Self>> {
        let scope = snapshot.resolve(&options.scope.without_vectors(), None)?;
        let algorithms = scope.algorithms.len();
        if algorithms > MOST_ALGORITHMS {
            let narrow = setting("algorithms");
            bail!(message![
                "a log has at most {MOST_ALGORITHMS} algorithms, not {algorithms}; name some with ",
                narrow
            ]);
        }
        let requests = read::requests(snapshot, &scope, options)?;
        if requests.latest.is_empty() {
            return Ok(None);
        }
        // The model only lowers the variance, so it may do without some features.
        let read_features = scope.features.len().min(MOST_FEATURES);
        let is_category = |id| snapshot.catalog().sorted_categories(id).is_some();
        let setup = Setup {
            is_category: scope.features.ids[..read_features].iter().copied().map(is_category).collect(),
            algorithms,
            default: 0,
            budget: 0.0,
            scale: if scope.goal.metric.is_none() { Scale::Ratio } else { Scale::Difference },
            seed: options.seed,
        };
        let observation = |request: &read::Request| Observation {
            features: request.features[..read_features].into(),
            offered: request.offered,
            algorithm: request.algorithm,
            cost: Some(sign(&scope) * request.value),
            weight: 1.0,
            origin: Origin::HERE,
        };
        let observations: Vec<Observation> = requests.latest.iter().map(observation).collect();
        let probabilities: Vec<f64> = requests.latest.iter().map(|request| request.probability).collect();
        let logged = Logged::new(&setup, &observations, &probabilities);
        Ok(Some(Self { snapshot: snapshot.clone(), scope, requests, logged }))
    }

    /// The features that [`estimate`](Self::estimate) passes, in order.
    pub fn feature_names(&self) -> &[String] {
        &self.scope.features.names
    }

    /// Estimates for the logged choices, for those of a model that did not see each request, and for each fixed choice.
    pub fn evaluate(&self) -> LogEvaluation {
        let requests = self.requests.latest.len();
        let logged =
            Estimate { finding: Finding::Logged, ..self.in_units("(logged)", self.logged.as_logged()) };
        let learned: Vec<usize> = (0..requests).map(|row| self.logged.learned_choice(row)).collect();
        let mut estimates = vec![logged, self.in_units("(learned)", self.logged.appraise(&learned))];
        for (column, name) in self.scope.algorithms.names.iter().enumerate() {
            estimates.push(self.in_units(name, self.logged.appraise(&vec![column; requests])));
        }
        LogEvaluation { metric: self.scope.goal.name.clone(), requests, estimates, notices: self.notices() }
    }

    /// The estimate for any selector, which `choose` stands for. One that was trained on this log looks too good.
    pub fn estimate<A: AsRef<str>>(
        &self,
        name: &str,
        mut choose: impl FnMut(&[FeatureValue<'_>]) -> Result<A>,
    ) -> Result<Estimate> {
        let catalog = self.snapshot.catalog();
        let mut choices = Vec::new();
        for request in &self.requests.latest {
            let stored = self.scope.features.ids.iter().zip(&request.features);
            let features: Vec<FeatureValue<'_>> =
                stored.map(|(&id, &value)| catalog.feature_value(id, value)).collect();
            let choice = choose(&features)?;
            let choice = choice.as_ref();
            let Some(column) = catalog.algorithms.id(choice).and_then(|id| self.scope.algorithms.column(id))
            else {
                bail!([Algorithm: choice], "{name} chose {choice:?}, of which the log knows nothing; let it run first");
            };
            choices.push(column);
        }
        Ok(self.in_units(name, self.logged.appraise(&choices)))
    }

    fn in_units(&self, name: &str, appraisal: Appraisal) -> Estimate {
        Estimate::new(name, appraisal, self.scope.goal.metric.is_none(), sign(&self.scope))
    }

    fn notices(&self) -> Vec<Notice> {
        let Requests { latest, count, .. } = &self.requests;
        let mut notices = self.scope.notices.clone();
        if latest.len() < *count {
            notices.push(notice!(
                LeftOut,
                "the estimates rest on the latest {} of {count} requests",
                latest.len()
            ));
        }
        let failures = latest.iter().filter(|request| request.failed).count();
        if failures > 0 {
            let rule = match self.scope.goal.metric {
                None => "ten times its cutoff, or without one ten times its own or the median time",
                Some(_) => "the worst score",
            };
            notices.push(notice!(
                Method,
                "the log has {}; each counts as {rule}",
                counted(failures, "failure")
            ));
        }
        notices
    }
}

/// Multiplying a value by this makes lower better.
fn sign(scope: &ResolvedScope) -> f64 {
    if scope.goal.maximize { -1.0 } else { 1.0 }
}

impl std::fmt::Debug for Log {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        f.debug_struct("Log").field("requests", &self.requests.latest.len()).finish_non_exhaustive()
    }
}
