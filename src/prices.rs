//! What each algorithm costs today: its stored costs, under the prices that a query gives.

use std::collections::BTreeMap;
use std::sync::Arc;

use whichalgo_core::error::{Result, bail, list_names};
use whichalgo_core::message::{message, setting};

use crate::options::{Options, Scope};
use crate::snapshot::costs::{self, CostRange};
use crate::snapshot::{ResolvedScope, Snapshot};

pub(crate) struct PriceList {
    /// The same problems and algorithms with their stored costs for values, where some of those vary.
    pub varying: Option<Arc<ResolvedScope>>,
    /// By algorithm.
    tariffs: Vec<Tariff>,
}

#[derive(Clone, Copy)]
enum Tariff {
    Flat(f64),
    /// A multiple of the stored cost, which lies in this range.
    Metered {
        factor: f64,
        stored: CostRange,
    },
}

impl PriceList {
    /// `scope` is what `asked` and `offered` resolve to.
    pub fn read(
        snapshot: &Snapshot,
        scope: &ResolvedScope,
        asked: &Scope,
        offered: Option<&[String]>,
        options: &Options,
    ) -> Result<Self> {
        let tradeoff = &options.tradeoff;
        let resolve = |metric: &String| snapshot.resolve(&scope.with_task(asked).of_cost(metric), offered);
        let of_cost = tradeoff.cost.as_ref().map(resolve).transpose()?;
        if let Some(of_cost) = of_cost.as_ref().filter(|of_cost| of_cost.goal.metric == scope.goal.metric) {
            let name = &of_cost.goal.name;
            bail!([Metric: name], message!["{name:?} is both the score and the cost; name the score with ", setting("metric")]);
        }
        let ranges = match &of_cost {
            Some(of_cost) => costs::ranges(snapshot, of_cost, &options.control)?.to_vec(),
            None => vec![CostRange::UNKNOWN; scope.algorithms.len()],
        };
        let prices = by_algorithm(snapshot, scope, &tradeoff.prices)?;
        let unit_prices = by_algorithm(snapshot, scope, &tradeoff.unit_prices)?;
        let mut tariffs = Vec::new();
        for (column, name) in scope.algorithms.names.iter().enumerate() {
            let lacks_unit_price = !tradeoff.unit_prices.is_empty() && unit_prices[column].is_none();
            if prices[column].is_none() && lacks_unit_price {
                bail!([Algorithm: name], message!["{name:?} has no ", setting("unit_price"), ", though others have; give it one"]);
            }
            let Some(tariff) = Tariff::new(ranges[column], prices[column], unit_prices[column]) else {
                let own_price = setting("price").to(format_args!("{name}=COST"));
                bail!([Algorithm: name], message!["nothing says what {name:?} costs; give ", own_price, ", or leave it out of ", setting("algorithms")]);
            };
            tariffs.push(tariff);
        }
        let varies = tariffs.iter().any(|tariff| matches!(tariff, Tariff::Metered { .. }));
        Ok(Self { varying: of_cost.filter(|_| varies), tariffs })
    }

    /// Each algorithm's cost, given its `stored` one. Where that is NaN, its mean stands in.
    pub fn costs(&self, stored: impl Fn(usize) -> f64) -> Vec<f64> {
        let cost = |(algorithm, tariff): (usize, &Tariff)| match *tariff {
            Tariff::Flat(cost) => cost,
            Tariff::Metered { factor, stored: range } => match stored(algorithm) {
                unknown if unknown.is_nan() => factor * range.mean,
                own => factor * own.clamp(range.lowest, range.highest),
            },
        };
        self.tariffs.iter().enumerate().map(cost).collect()
    }
}

impl Tariff {
    /// Nothing where neither the store nor the query has a cost.
    fn new(stored: CostRange, price: Option<f64>, unit_price: Option<f64>) -> Option<Self> {
        let factor = unit_price.unwrap_or(1.0);
        match price {
            Some(price) if stored.varies() && stored.mean > 0.0 => {
                Some(Self::Metered { factor: price / stored.mean, stored })
            }
            Some(price) => Some(Self::Flat(price)),
            None if stored.varies() => Some(Self::Metered { factor, stored }),
            None => (!stored.mean.is_nan()).then_some(Self::Flat(factor * stored.mean)),
        }
    }
}

/// A price may be of an algorithm that the scope leaves out, but a misspelt name must not leave the old price in force.
fn by_algorithm(
    snapshot: &Snapshot,
    scope: &ResolvedScope,
    prices: &BTreeMap<String, f64>,
) -> Result<Vec<Option<f64>>> {
    let algorithms = &snapshot.catalog().algorithms;
    let mut by_id = Vec::new();
    for (name, &price) in prices {
        let Some(id) = algorithms.id(name) else {
            let known = list_names(algorithms.names_in_use());
            bail!([Algorithm: name], "the store has no algorithm {name:?} to give a price; it has {known}");
        };
        check_price(name, price)?;
        by_id.push((id, Some(price)));
    }
    Ok(scope.algorithms.spread(by_id, None))
}

pub(crate) fn check_price(algorithm: &str, price: f64) -> Result<()> {
    if !(0.0..f64::INFINITY).contains(&price) {
        bail!([Algorithm: algorithm], "the price of {algorithm:?} is {price}; give a finite number, 0 or more");
    }
    Ok(())
}
