//! What an autotuner's runs cost, where it tunes a score less a weighted cost.

use whichalgo_core::error::{Result, bail};
use whichalgo_core::message::{message, setting};
use whichalgo_core::objective::RUNTIME;

use super::{AutotunerOptions, Feedback};
use crate::options::{Dial, lacks_cost};
use crate::prices::check_price;

impl AutotunerOptions {
    pub(super) fn check_costs(&self) -> Result<()> {
        let tradeoff = &self.tradeoff;
        if tradeoff.cost.is_none() && !tradeoff.unit_prices.is_empty() {
            return Err(lacks_cost("unit_price"));
        }
        if !tradeoff.has_cost() {
            return tradeoff.weight.map_or(Ok(()), |_| Err(lacks_cost("cost_weight")));
        }
        if self.metric.is_none() || self.metric == tradeoff.cost {
            bail!(message!["a cost is set against a score; name another metric with ", setting("metric")]);
        }
        if tradeoff.weight.is_some_and(f64::is_infinite) {
            bail!(message![setting("cost_weight"), " is infinite; give a finite number"]);
        }
        Dial::Weight(tradeoff.weight.unwrap_or(0.0)).check()?;
        tradeoff
            .prices
            .iter()
            .chain(&tradeoff.unit_prices)
            .try_for_each(|(name, &price)| check_price(name, price))?;
        for name in self.candidates.iter().filter(|&name| !tradeoff.prices.contains_key(name)) {
            if tradeoff.cost.is_none() {
                bail!([Algorithm: name], message!["nothing says what {name:?} costs; give it a ", setting("price")]);
            }
            if !tradeoff.unit_prices.is_empty() && !tradeoff.unit_prices.contains_key(name) {
                bail!([Algorithm: name], message!["{name:?} has no ", setting("unit_price"), ", though others have; give it one"]);
            }
        }
        Ok(())
    }

    /// The metric that a reported cost is stored as. A runtime has its own place.
    pub(super) fn cost_metric(&self) -> Option<&str> {
        self.tradeoff.cost.as_deref().filter(|&name| name != RUNTIME)
    }

    /// A run's cost in the units of the cost's metric.
    pub(super) fn reported_cost(&self, feedback: Feedback) -> Option<f64> {
        if self.cost_metric().is_some() { feedback.cost } else { feedback.runtime }
    }

    /// What a run's cost takes from its score. Nothing where that depends on a `recorded` cost that it lacks.
    pub(super) fn charge(&self, candidate: usize, recorded: Option<f64>) -> Option<f64> {
        let tradeoff = &self.tradeoff;
        if !tradeoff.has_cost() {
            return Some(0.0);
        }
        let name = &self.candidates[candidate];
        let metered = || Some(recorded? * tradeoff.unit_prices.get(name).unwrap_or(&1.0));
        let cost = tradeoff.prices.get(name).copied().or_else(metered)?;
        Some(tradeoff.weight.unwrap_or(0.0) * cost).filter(|charge| charge.is_finite())
    }

    /// Refuses a report whose cost is missing, or has no place.
    pub(super) fn check_reported_cost(&self, candidate: usize, feedback: Feedback) -> Result<()> {
        match feedback.cost {
            Some(_) if self.cost_metric().is_none() => {
                bail!(message![
                    "this autotuner takes no cost in a report; name its metric with ",
                    setting("cost")
                ])
            }
            Some(cost) if !cost.is_finite() => {
                bail!([Value: cost], "the cost is {cost}; give a finite number")
            }
            _ if !feedback.failed && self.charge(candidate, self.reported_cost(feedback)).is_none() => {
                let wanted = if self.cost_metric().is_some() { "cost" } else { RUNTIME };
                bail!("the report has no {wanted} to set against its score; give one, or report a failure")
            }
            _ => Ok(()),
        }
    }
}
