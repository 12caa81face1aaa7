//! A feature along which the winner changes, in a store that is too small for validation to show it.

use std::collections::BTreeSet;

use serde::{Deserialize, Serialize};
use whichalgo_core::matrix::Matrix;
use whichalgo_core::stats::ranks::average_ranks;
use whichalgo_core::stats::summary::mean;

use super::ensemble::EnsembleData;
use super::measured::{Evidence, UnitScale};
use super::residuals::RANK;
use crate::Input;
use crate::forest::pooled;

/// The problems that have one value of the feature.
#[derive(Debug, Serialize, Deserialize)]
struct Stop {
    place: f64,
    rows: Vec<u32>,
    /// The mean size of their costs. Slowdowns are all of one size.
    magnitude: f64,
}

/// Each algorithm that wins at all does so on one stretch of the feature.
#[derive(Debug, Serialize, Deserialize)]
pub(super) struct Crossover {
    axis: UnitScale,
    /// In order.
    stops: Vec<Stop>,
}

impl Crossover {
    /// The more orders the features put the problems in, the less likely by chance a crossover must be.
    pub fn find(features: &Matrix, data: &EnsembleData<'_>) -> Option<Self> {
        let winners: Vec<Option<usize>> =
            (0..features.row_count()).map(|row| sole_winner(data, row)).collect();
        let mut axes = UnitScale::all(features, &data.training.categories);
        axes.retain(|axis| features.rows().all(|row| !axis.place(row).is_nan()));
        let orders: BTreeSet<Vec<u32>> = axes.iter().map(|axis| order(features, axis.input)).collect();
        // Among very few problems, unrelated features share an order by chance.
        let tries = orders.len().max(axes.len().div_ceil(3));
        if chance_of_stretches(&winners) * (tries as f64).powi(2) > 1.0 + 1e-9 {
            return None;
        }
        let mut candidates = axes.into_iter().map(|axis| Self::along(axis, features, data));
        candidates.find(|candidate| candidate.separates(&winners))
    }

    fn along(axis: UnitScale, features: &Matrix, data: &EnsembleData<'_>) -> Self {
        let place = |row: u32| axis.place(features.row(row as usize));
        let mut rows: Vec<u32> = (0..features.row_count() as u32).collect();
        rows.sort_by(|&a, &b| place(a).total_cmp(&place(b)));
        let stop = |rows: &[u32]| {
            let costs = rows.iter().flat_map(|&row| data.costs.cells.row(row as usize).cells());
            let magnitude = if data.training.by_slowdown { 1.0 } else { mean(costs.map(|cost| cost.abs())) };
            Stop { place: place(rows[0]), rows: rows.to_vec(), magnitude }
        };
        Self { axis, stops: rows.chunk_by(|&a, &b| place(a) == place(b)).map(stop).collect() }
    }

    fn separates(&self, winners: &[Option<usize>]) -> bool {
        let mut stretches = Vec::new();
        for stop in &self.stops {
            let here: BTreeSet<usize> = stop.rows.iter().filter_map(|&row| winners[row as usize]).collect();
            if here.len() > 1 {
                return false;
            }
            stretches.extend(here);
        }
        stretches.dedup();
        stretches.len() > 1 && stretches.len() == BTreeSet::from_iter(&stretches).len()
    }

    /// The problems on either side of the query. Beyond the ends, those at the end.
    pub fn around(&self, features: &[f64]) -> Option<Evidence> {
        let place = Some(self.axis.place(features)).filter(|place| !place.is_nan())?.clamp(0.0, 1.0);
        let next = self.stops.partition_point(|stop| stop.place < place).clamp(1, self.stops.len() - 1);
        let [before, after] = [&self.stops[next - 1], &self.stops[next]];
        let fraction = (place - before.place) / (after.place - before.place);
        // The quarter of the way next to a measurement goes with it.
        let eased = (2.0 * fraction - 0.5).clamp(0.0, 1.0);
        // Halfway, this gives the geometric mean, so that the larger problem does not outvote the smaller.
        let growth = (after.magnitude / before.magnitude).sqrt();
        let growth = if growth.is_normal() { growth } else { 1.0 };
        let share_after = eased / (eased + (1.0 - eased) * growth);
        let mut weights = Vec::new();
        for (stop, share, is_near) in
            [(before, 1.0 - share_after, fraction < 1.0), (after, share_after, fraction > 0.0)]
        {
            let weight = (share / stop.rows.len() as f64) as f32;
            weights.extend(stop.rows.iter().filter(|_| is_near).map(|&row| (row, weight)));
        }
        Some(Evidence { weights: pooled(weights), trust: 1.0 })
    }
}

fn sole_winner(data: &EnsembleData<'_>, row: usize) -> Option<usize> {
    let ranks = data.residuals.cells.row(row).entries();
    let ranks = ranks
        .map(|(algorithm, cell)| (algorithm, data.residuals.priors[algorithm][RANK] + f64::from(cell[RANK])));
    let best = ranks.clone().map(|(_, rank)| rank).fold(f64::NAN, f64::min);
    let mut leaders = ranks.filter(|&(_, rank)| rank < best + 0.25);
    let (winner, _) = leaders.next()?;
    leaders.next().is_none().then_some(winner)
}

/// The same for features that rise together, or of which one falls as the other rises.
fn order(features: &Matrix, input: Input) -> Vec<u32> {
    let doubled_ranks = |sign: f64| -> Vec<u32> {
        let values: Vec<f64> = input.column(features).map(|value| sign * value).collect();
        average_ranks(&values).into_iter().map(|rank| (2.0 * rank) as u32).collect()
    };
    doubled_ranks(1.0).min(doubled_ranks(-1.0))
}

/// The chance that, in a random order, each winner's problems come in one stretch.
fn chance_of_stretches(winners: &[Option<usize>]) -> f64 {
    let factorial = |count: usize| (1..=count).map(|factor| factor as f64).product::<f64>();
    let mut winners: Vec<usize> = winners.iter().flatten().copied().collect();
    winners.sort_unstable();
    let stretches: Vec<usize> = winners.chunk_by(|a, b| a == b).map(<[usize]>::len).collect();
    let orders_within: f64 = stretches.iter().map(|&length| factorial(length)).product();
    factorial(stretches.len()) * orders_within / factorial(winners.len())
}
