//! What exploration has cost, and what it may still cost.

use super::history::{Observation, Scale};
use super::policy::Decision;

/// The allowance forgets with this many observations, so that neither savings nor debts last for ever.
const MEMORY: f64 = 20_000.0;
/// A round may spend this many times the budget, out of what earlier ones left.
const MOST_SPENT_AT_ONCE: f64 = 3.0;

/// A debt is paid back out of the rest, so that learning never stops.
const LEAST_SPENT: f64 = 0.2;

/// Losses are only estimated, so it aims below the budget.
const AIM: f64 = 0.75;

/// Totals in the units of the costs. What did not run is estimated.
#[derive(Clone, Copy, Debug, Default, PartialEq)]
pub struct Ledger {
    pub spent: f64,
    /// What the explored picks cost beyond their favourites.
    pub lost_exploring: f64,
    /// What the default would have cost beyond the picks.
    pub saved: f64,
    /// What the budget is a share of: the time, or for other costs their usual spread.
    stake: f64,
}

impl Ledger {
    pub(super) fn of(observation: &Observation, decision: &Decision, scale: Scale) -> Self {
        let Some(forecast) = decision.forecast else {
            let spent = observation.cost.unwrap_or(0.0);
            return Self { spent, stake: if scale == Scale::Ratio { spent } else { 0.0 }, ..Self::default() };
        };
        let favourite = scale.cost(forecast.favourite);
        let stake = |cost: f64| if scale == Scale::Ratio { cost } else { forecast.unit };
        let if_explored = |loss: f64| if decision.explored { loss } else { 0.0 };
        let Some(spent) = observation.cost else {
            // The request has to be made again.
            return Self { lost_exploring: if_explored(stake(favourite)), ..Self::default() };
        };
        // The favourite's outcome says how hard the request was, as far as the default's own outcomes vary.
        let surprise = if decision.explored { 0.0 } else { scale.level(spent) - forecast.level };
        let by_default =
            forecast.default.map(|it| scale.cost(it.level + surprise.clamp(-it.deviation, it.deviation)));
        Self {
            spent,
            lost_exploring: if_explored(spent - favourite),
            saved: by_default.map_or(0.0, |cost| cost - spent),
            stake: stake(spent),
        }
    }

    /// Adds a multiple of another.
    fn add(&mut self, other: &Self, times: f64) {
        self.spent += times * other.spent;
        self.lost_exploring += times * other.lost_exploring;
        self.saved += times * other.saved;
        self.stake += times * other.stake;
    }
}

pub(super) struct Allowance {
    budget: f64,
    recent: Ledger,
    observations: f64,
}

impl Allowance {
    pub fn new(budget: f64) -> Self {
        Self { budget: AIM * budget, recent: Ledger::default(), observations: 0.0 }
    }

    pub fn charge(&mut self, entry: &Ledger) {
        let kept = 1.0 - 1.0 / MEMORY;
        let earlier = std::mem::replace(&mut self.recent, *entry);
        self.recent.add(&earlier, kept);
        self.observations = kept * self.observations + 1.0;
    }

    /// The share of their cost that the next `round` requests may lose, so that the total keeps to the budget.
    pub fn share(&self, round: usize) -> f64 {
        if self.recent.stake <= 0.0 {
            return self.budget;
        }
        let balance = self.budget - self.recent.lost_exploring / self.recent.stake;
        (self.budget + balance * self.observations / round as f64)
            .clamp(LEAST_SPENT * self.budget, MOST_SPENT_AT_ONCE * self.budget)
    }
}
