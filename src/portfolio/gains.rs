//! What each algorithm gains on each problem over having no algorithm at all.

use whichalgo_core::stats::summary::{HEADROOM, without_headroom};
use whichalgo_learn::sparse::Sparse;

use super::failures::PenalizedValues;

pub(super) struct Gains {
    /// Never negative, and with [`HEADROOM`]. Only problems on which several algorithms ran have a row.
    pub table: Sparse<f64>,
    /// The total cost of having no algorithm, with headroom.
    empty_cost: f64,
    cost_sign: f64,
    /// Whether having no algorithm counts as a failure, and not as the worst result.
    pub starts_from_failure: bool,
}

/// Means over the problems, in the metric's units.
pub(super) struct Worth {
    pub value: f64,
    /// By algorithm, as is the next.
    pub marginal: Vec<f64>,
    pub shapley: Vec<f64>,
}

impl Gains {
    pub fn new(penalized: &PenalizedValues, cost_sign: f64) -> Self {
        let values = &penalized.values;
        let cost = |value: f64| cost_sign * value * HEADROOM;
        let table = Sparse::new(values.column_count());
        let mut gains = Self { table, empty_cost: 0.0, cost_sign, starts_from_failure: false };
        for (row, &failure) in values.rows().zip(&penalized.failure_scores) {
            if row.known().nth(1).is_none() {
                continue;
            }
            let worst = row.known().map(|(_, value)| value).chain(failure).map(cost).fold(f64::MIN, f64::max);
            gains.table.push_entries(row.known().map(|(algorithm, value)| (algorithm, worst - cost(value))));
            gains.empty_cost += worst;
            gains.starts_from_failure |= failure.is_some();
        }
        gains
    }

    pub fn problem_count(&self) -> usize {
        self.table.row_count()
    }

    pub fn has_missing_runs(&self) -> bool {
        self.table.rows().any(|row| !row.is_complete())
    }

    pub fn empty_value(&self) -> f64 {
        self.mean(self.cost_sign * self.empty_cost)
    }

    fn mean(&self, total: f64) -> f64 {
        without_headroom(total / self.problem_count() as f64)
    }

    /// The Shapley values are exact, by the method of Fréchette et al. (2016): on one problem, what the best k
    /// algorithms all gain over the next is shared equally among those k. `members` are in order.
    pub fn worth_within(&self, members: &[usize]) -> Worth {
        let mut total = 0.0;
        let mut marginal = vec![0.0; self.table.column_count()];
        let mut shapley = marginal.clone();
        for row in self.table.rows() {
            let mut ranked: Vec<(usize, f64)> = row.entries().collect();
            ranked.retain(|(algorithm, _)| members.binary_search(algorithm).is_ok());
            ranked.sort_by(|(_, a), (_, b)| b.total_cmp(a));
            let mut next_gain = 0.0;
            let mut share = 0.0;
            for (place, &(algorithm, gain)) in ranked.iter().enumerate().rev() {
                share += (gain - next_gain) / (place + 1) as f64;
                shapley[algorithm] += share;
                if place == 0 {
                    marginal[algorithm] += gain - next_gain;
                    total += gain;
                }
                next_gain = gain;
            }
        }
        let means = |totals: Vec<f64>| totals.into_iter().map(|total| self.mean(total)).collect();
        let value = self.mean(self.cost_sign * (self.empty_cost - total));
        Worth { value, marginal: means(marginal), shapley: means(shapley) }
    }
}
