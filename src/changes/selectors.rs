//! Whether the picks of a saved selector cost more than they did.

use whichalgo_compile::NamedTree;
use whichalgo_core::error::{Error, ErrorKind, Result, bail};
use whichalgo_core::feature::FeatureValue;
use whichalgo_core::stats::summary::mean;
use whichalgo_learn::Method;

use super::Request;
use super::answer::{Change, SelectorCost};
use super::rows::Row;
use super::winners::best;
use crate::advice::{self, Selector, SelectorOptions};
use crate::options::Options;
use crate::snapshot::Snapshot;
use crate::store::ProblemRecord;

enum Saved {
    Compiled(NamedTree),
    Fitted(Selector),
}

impl Saved {
    fn compiled(source: &str, snapshot: &Snapshot) -> Result<Self> {
        let named = NamedTree::from_source(source)?;
        let is_lacking = |&at: &usize| snapshot.catalog().features.id(&named.features[at].name).is_none();
        if let Some(at) = (0..named.features.len()).filter(is_lacking).find(|&at| named.tree.reads(at)) {
            let name = &named.features[at].name;
            bail!([Feature: name], "it reads a feature {name:?} that these results lack; compile it again");
        }
        Ok(Self::Compiled(named))
    }

    /// The model that `fit` saved for these options before the latest write. Nothing is trained.
    fn fitted(snapshot: &Snapshot, options: &Options) -> Result<Option<Self>> {
        let is_saved = match advice::Request::resolve(snapshot, None, options) {
            Err(error) if error.kind() == ErrorKind::Input => false,
            request => request?.uses_stale_model(),
        };
        let load = || Selector::new(snapshot, &SelectorOptions::new().large_model(true), options);
        Ok(is_saved.then(load).transpose()?.map(Self::Fitted))
    }

    fn feature_names(&self) -> Vec<&str> {
        match self {
            Self::Compiled(named) => named.features.iter().map(|feature| feature.name.as_str()).collect(),
            Self::Fitted(selector) => selector.feature_names().iter().map(AsRef::as_ref).collect(),
        }
    }

    /// Nothing where it knows none of those algorithms.
    fn pick(&self, features: &[FeatureValue<'_>], among: &[&str]) -> Result<Option<&str>> {
        match self {
            Self::Compiled(named) => {
                let pairs = features.iter().zip(&named.features);
                let codes =
                    pairs.map(|(value, feature)| value.code(&feature.name, feature.categories.as_deref()));
                let order = &named.tree.leaf(&codes.collect::<Result<Vec<f64>>>()?).order;
                Ok(order.iter().map(|&at| named.algorithms[at].as_str()).find(|name| among.contains(name)))
            }
            Self::Fitted(selector) => {
                Ok(selector.pick_among(features, among).ok().map(|choice| choice.algorithm))
            }
        }
    }
}

/// `problems` has the rows of each problem.
pub(super) fn costs(request: &Request<'_>, problems: &[&[Row]]) -> Result<Vec<SelectorCost>> {
    let snapshot = request.snapshot;
    let mut costs = Vec::new();
    if let Some(path) = &request.settings.selector {
        let source = std::fs::read_to_string(path).map_err(|cause| Error::io("read", path, cause))?;
        let name = path.display().to_string();
        let of_file =
            Saved::compiled(&source, snapshot).and_then(|saved| cost(request, &saved, &name, problems));
        let Some(cost) = of_file.map_err(|error| error.in_file(&name))? else {
            bail!([File: name], "{name} picks no algorithm that has earlier results here; give the file of these benchmarks");
        };
        costs.push(cost);
    }
    if snapshot.tables().model_count()? > 0 {
        for &method in Method::ALL {
            let options = request.settings.options.clone().method(method).allow_stale(true);
            let mut unfiltered = options.clone();
            unfiltered.scope.filters.clear();
            unfiltered.scope.algorithms.clear();
            let saved = Saved::fitted(snapshot, &options)
                .transpose()
                .or_else(|| Saved::fitted(snapshot, &unfiltered).transpose());
            if let Some(saved) = saved.transpose()? {
                costs.extend(cost(request, &saved, &format!("the saved {method} model"), problems)?);
            }
        }
    }
    Ok(costs)
}

/// A pick's value beside the best one, on one side.
#[derive(Clone, Copy)]
struct Standing {
    pick: f64,
    best: f64,
}

impl Standing {
    /// NaN where the pick has no value.
    fn regret(self, is_slowdown: bool) -> f64 {
        if is_slowdown { libm::log(self.pick / self.best) } else { (self.pick - self.best).abs() }
    }
}

struct Picked<'a> {
    problem: &'a str,
    before: Standing,
    after: Standing,
}

fn cost(
    request: &Request<'_>,
    saved: &Saved,
    name: &str,
    problems: &[&[Row]],
) -> Result<Option<SelectorCost>> {
    let mut picks = Vec::new();
    for rows in problems {
        picks.extend(picked(request, saved, rows)?);
    }
    let is_positive = |picked: &Picked<'_>| {
        picked.before.best > 0.0 && (picked.after.best > 0.0 || picked.after.best.is_nan())
    };
    let is_slowdown = request.scope.goal.is_time() && picks.iter().all(is_positive);
    let regrets = |picked: &Picked<'_>| [picked.before, picked.after].map(|side| side.regret(is_slowdown));
    let has_value = |picked: &&Picked<'_>| !picked.after.pick.is_nan();
    let [before, after] =
        [0, 1].map(|side| mean(picks.iter().filter(has_value).map(|picked| regrets(picked)[side])));
    let has_lost = |picked: &&Picked<'_>| !has_value(picked) || regrets(picked)[1] > regrets(picked)[0];
    let change = match after.partial_cmp(&before) {
        _ if !picks.iter().all(|picked| has_value(&picked)) => Change::Worse,
        Some(std::cmp::Ordering::Greater) => Change::Worse,
        Some(std::cmp::Ordering::Less) => Change::Better,
        _ => Change::None,
    };
    let [before, after] = [before, after].map(|regret| if is_slowdown { libm::exp(regret) } else { regret });
    let problems = picks.iter().filter(has_lost).map(|picked| picked.problem.into()).collect();
    let cost = SelectorCost { selector: name.into(), is_slowdown, before, after, change, problems };
    Ok((!picks.is_empty()).then_some(cost))
}

/// What it picks on one problem, among the algorithms that had a value.
fn picked<'a>(request: &Request<'_>, saved: &Saved, rows: &'a [Row]) -> Result<Option<Picked<'a>>> {
    let catalog = request.snapshot.catalog();
    let record = ProblemRecord::load(request.snapshot.tables(), rows[0].problem_id)?;
    let facts = record.facts();
    let known: foldhash::HashMap<u32, f64> = facts.features.known().collect();
    let value = |name: &str| {
        let id = catalog.features.id(name)?;
        Some(facts.feature_value(catalog, id, *known.get(&id)?))
    };
    let unknown = FeatureValue::Number(f64::NAN);
    let features: Vec<_> =
        saved.feature_names().into_iter().map(|name| value(name).unwrap_or(unknown)).collect();
    let with_value = rows.iter().filter(|row| !row.result.before.is_nan());
    let among: Vec<&str> = with_value.map(|row| row.result.algorithm.as_str()).collect();
    let name = saved.pick(&features, &among)?;
    let Some(pick) = rows.iter().find(|row| Some(row.result.algorithm.as_str()) == name) else {
        return Ok(None);
    };

    let cost_sign = request.scope.goal.cost_sign();
    let standing = |value: fn(&Row) -> f64| Standing {
        pick: value(pick),
        best: best(rows, |row| cost_sign * value(row)).map_or(f64::NAN, value),
    };
    let problem = &pick.result.problem;
    Ok(Some(Picked {
        problem,
        before: standing(|row| row.result.before),
        after: standing(|row| row.settled),
    }))
}
