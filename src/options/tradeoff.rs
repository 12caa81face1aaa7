//! What a pick pays for, and how much that counts.

use std::collections::BTreeMap;

use whichalgo_core::error::{Error, Result, bail};
use whichalgo_core::message::{message, setting};
use whichalgo_core::settings::{Value, ValueType};
use whichalgo_learn::Method;

use super::Options;
use crate::targets::Goal;

pub(crate) const COST_SETTINGS: &[&str] = &["cost", "cost_weight", "max_cost", "price", "unit_price"];

/// How much a cost counts in a pick.
#[derive(Clone, Copy, Debug, PartialEq)]
#[non_exhaustive]
pub enum Dial {
    /// See [`Options::cost_weight`].
    Weight(f64),
    /// See [`Options::max_cost`].
    MaxCost(f64),
}

impl Dial {
    pub(crate) fn check(self) -> Result<Self> {
        match self {
            Self::Weight(weight) if weight.is_nan() || weight < 0.0 => {
                bail!([Value: weight], message![setting("cost_weight"), " is {weight}; give 0 or more"])
            }
            Self::MaxCost(bound) if bound.is_nan() => {
                bail!(message![setting("max_cost"), " is NaN; give a number"])
            }
            _ => Ok(self),
        }
    }
}

#[derive(Clone, Debug, Default)]
pub(crate) struct Tradeoff {
    pub cost: Option<String>,
    pub weight: Option<f64>,
    pub max_cost: Option<f64>,
    /// Both by algorithm.
    pub prices: BTreeMap<String, f64>,
    pub unit_prices: BTreeMap<String, f64>,
}

impl Tradeoff {
    pub fn has_cost(&self) -> bool {
        self.cost.is_some() || !self.prices.is_empty()
    }

    /// What the costs are called in an answer.
    pub fn cost_name(&self) -> &str {
        self.cost.as_deref().filter(|_| self.unit_prices.is_empty()).unwrap_or("price")
    }

    pub fn dial(&self) -> Result<Dial> {
        match (self.weight, self.max_cost) {
            (Some(_), Some(_)) => {
                bail!(message![
                    setting("max_cost"),
                    " chooses the ",
                    setting("cost_weight"),
                    " itself; give one of them"
                ])
            }
            (None, Some(bound)) => Dial::MaxCost(bound).check(),
            (weight, None) => Dial::Weight(weight.unwrap_or(0.0)).check(),
        }
    }
}

pub(crate) fn lacks_cost(name: &str) -> Error {
    Error::input(message![
        setting(name),
        " needs a cost; name a metric with ",
        setting("cost"),
        ", as in ",
        setting("cost").to("price")
    ])
}

impl Options {
    /// Refuses settings of a cost that contradict each other, the method or the goal.
    pub(crate) fn check_tradeoff(&self, goal: &Goal) -> Result<()> {
        let tradeoff = &self.tradeoff;
        if tradeoff.cost.is_none() && !tradeoff.unit_prices.is_empty() {
            return Err(lacks_cost("unit_price"));
        }
        if !tradeoff.has_cost() {
            return COST_SETTINGS
                .iter()
                .find(|name| self.is_set(name))
                .map_or(Ok(()), |name| Err(lacks_cost(name)));
        }
        tradeoff.dial()?;
        self.refuse(&["allow_stale"], "advice with a cost")?;
        let method = self.method;
        if !matches!(method, Method::Auto | Method::Baseline) && !method.votes_by_neighbors() {
            bail!([Method: method], message!["{method} expects no scores to set against a cost; use ", setting("method").to(Method::Auto)]);
        }
        if goal.is_relative() {
            bail!(message![
                "a cost is set against the score itself, and not against a ratio; give ",
                setting("relative_to").to("none")
            ]);
        }
        Ok(())
    }
}

/// One `ALGORITHM=NUMBER`.
pub(crate) struct Price {
    algorithm: String,
    amount: f64,
}

impl Price {
    pub fn arguments(&self) -> (&str, f64) {
        (&self.algorithm, self.amount)
    }
}

impl Value for Price {
    fn value_type() -> ValueType {
        ValueType::Pair
    }

    fn from_word(word: &str) -> Result<Self> {
        // A configuration's name may hold an equals sign.
        let Some((algorithm, amount)) = word.rsplit_once('=') else {
            bail!("{word:?} is not of the form ALGORITHM=NUMBER");
        };
        Ok(Self { algorithm: algorithm.into(), amount: f64::from_word(amount.trim())? })
    }
}
