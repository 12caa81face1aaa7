//! What was measured on the very problem that is asked about, or right by it.
//!
//! Learners smooth over problems, and with few problems they are not trusted at all. Neither may hide a measurement.

use foldhash::HashMap;
use serde::{Deserialize, Serialize};
use whichalgo_core::matrix::Matrix;
use whichalgo_core::stats::summary::mean;

use super::crossover::Crossover;
use super::ensemble::{Ensemble, EnsembleData, Forecast};
use super::lone_runs::mix;
use super::residuals::{LABEL, LOSS, Outputs, RANK, Residuals};
use crate::forest::Weights;
use crate::ranges::bounds;
use crate::{Categories, Input};

/// Up to this many problems, a store is small.
const MOST_PROBLEMS: usize = 32;
/// A query is right by a problem within this share of the way to the next one, and no longer so at twice that.
const RIGHT_BY: f64 = 0.1;
/// Until twins show otherwise, features tell problems apart: as if this many pairs of twins had agreed.
const AGREEING_PAIRS: f64 = 3.0;

/// Stored problems that speak for a query.
pub(super) struct Evidence {
    pub weights: Weights,
    /// From 0 to 1, how far they replace what was predicted.
    pub trust: f64,
}

impl Evidence {
    /// Moves the forecasts towards what these problems of the ensemble measured.
    pub fn apply(&self, ensemble: &Ensemble, forecasts: &mut [Forecast]) {
        let costs = ensemble.intervals.means(&self.weights);
        let measured = self.outputs(ensemble, &costs);
        // Losses are known only up to a constant. Moving the predicted ones keeps every digit of the measured.
        let gaps = measured.iter().zip(&*forecasts).map(|(own, other)| own[LOSS] - other.outputs[LOSS]);
        let gap = Some(mean(gaps)).filter(|gap| !gap.is_nan()).unwrap_or(0.0);
        let moved = |predicted: f64, measured: f64| mix(measured, predicted, 1.0 - self.trust);
        for ((forecast, measured), cost) in forecasts.iter_mut().zip(measured).zip(costs) {
            forecast.outputs[LOSS] += gap;
            forecast.outputs =
                std::array::from_fn(|output| moved(forecast.outputs[output], measured[output]));
            forecast.cost.mean = moved(forecast.cost.mean, cost);
        }
    }

    /// Sets each range to that of the costs on these problems.
    pub fn bound_ranges(&self, ensemble: &Ensemble, forecasts: &mut [Forecast]) {
        let rows: Vec<usize> = self.weights.iter().map(|&(row, _)| row as usize).collect();
        let by_algorithm = ensemble.intervals.costs.select_rows(&rows).by_column();
        for (forecast, costs) in forecasts.iter_mut().zip(by_algorithm).filter(|(_, costs)| !costs.is_empty())
        {
            [forecast.cost.low, forecast.cost.high] = bounds(costs);
        }
    }

    /// By algorithm; NaN where it has no cost.
    fn outputs(&self, ensemble: &Ensemble, costs: &[f64]) -> Vec<Outputs<f64>> {
        let residuals = &ensemble.residuals;
        let lowest = costs.iter().copied().fold(f64::NAN, f64::min);
        let mut outputs = residuals.with_priors(&residuals.local_means(&self.weights));
        for (outputs, cost) in outputs.iter_mut().zip(costs) {
            // Residuals are single floats, so equal ranks come back a little apart.
            let rounded = |output: usize| (outputs[output] * 1e4).round() / 1e4;
            let loss = (cost - lowest) / residuals.unit;
            *outputs = if cost.is_nan() { [f64::NAN; 3] } else { [loss, rounded(RANK), rounded(LABEL)] };
        }
        // Weighed against a prediction, a measurement must be on that one's scale.
        if let Some(stakes) = ensemble.stakes.as_ref().filter(|_| self.trust < 1.0) {
            let cost_share = stakes.cost_share(&self.weights);
            for outputs in &mut outputs {
                outputs[LOSS] = stakes.measured_loss(*outputs, cost_share);
            }
        }
        outputs
    }
}

#[derive(Debug, Serialize, Deserialize)]
pub(super) struct Measured {
    /// Each row's fingerprint with the row, in order.
    rows: Vec<(u64, u32)>,
    /// The share of a prediction's error that recurs on a problem with the same features.
    repeatability: f64,
    small_store: Option<SmallStore>,
    pub crossover: Option<Crossover>,
}

impl Measured {
    /// `rank_error` is the mean squared error of held-out predictions of ranks.
    pub fn new(data: &EnsembleData<'_>, rank_error: f64) -> Self {
        let features = data.training.features.select_rows(&data.rows);
        let with_fingerprint = |row: usize| Some((fingerprint(features.row(row))?, row as u32));
        let mut rows: Vec<(u64, u32)> = (0..data.rows.len()).filter_map(with_fingerprint).collect();
        rows.sort_unstable();
        if rows.first().map(|first| first.0) == rows.last().map(|last| last.0) && rows.len() > 1 {
            // Features that are the same everywhere name no problem.
            rows.clear();
        }
        let noise = variance_among_twins(&rows, &data.residuals);
        let is_small = data.rows.len() <= MOST_PROBLEMS;
        Self {
            rows,
            repeatability: if noise > 0.0 { (1.0 - noise / rank_error).max(0.0) } else { 1.0 },
            small_store: is_small.then(|| SmallStore::new(&features, &data.training.categories)),
            crossover: is_small.then(|| Crossover::find(&features, data)).flatten(),
        }
    }

    /// The problems with the query's features or, in a small store, with nearly those.
    pub fn at(&self, features: &[f64]) -> Option<Evidence> {
        let exact = self.twins(fingerprint(features)?, 1.0);
        exact.or_else(|| {
            let store = self.small_store.as_ref()?;
            let (row, closeness) = store.right_by(features)?;
            self.twins(fingerprint(store.features.row(row))?, closeness)
        })
    }

    fn twins(&self, fingerprint: u64, closeness: f64) -> Option<Evidence> {
        let start = self.rows.partition_point(|&(other, _)| other < fingerprint);
        let twins = &self.rows[start..self.rows.partition_point(|&(other, _)| other <= fingerprint)];
        // The reliability of a mean of so many measurements (Spearman and Brown).
        let signal = twins.len() as f64 * self.repeatability;
        let trust = closeness * signal / (signal + (1.0 - self.repeatability));
        if twins.is_empty() || trust == 0.0 {
            return None;
        }
        // So many settle a mean, and a query's cost stays bounded.
        let counted = twins.iter().step_by(twins.len().div_ceil(1024));
        let weight = 1.0 / counted.len() as f32;
        Some(Evidence { weights: counted.map(|&(_, row)| (row, weight)).collect(), trust })
    }
}

/// Equal for features that agree to about twelve digits. Nothing where no feature is known.
fn fingerprint(features: &[f64]) -> Option<u64> {
    // Adding 0 turns -0 into 0.
    let rounded =
        |value: f64| if value.is_nan() { u64::MAX } else { ((value + 0.0).to_bits() + (1 << 11)) >> 12 };
    let mix =
        |hash: u64, &value: &f64| (hash ^ rounded(value)).wrapping_mul(0x9E37_79B9_7F4A_7C15).rotate_left(29);
    features.iter().any(|value| !value.is_nan()).then(|| features.iter().fold(1, mix))
}

/// How much an algorithm's rank varies among problems with the same features.
fn variance_among_twins(rows: &[(u64, u32)], residuals: &Residuals) -> f64 {
    let mut squares = 0.0;
    let mut degrees_of_freedom = 0.0;
    for twins in rows.chunk_by(|a, b| a.0 == b.0).filter(|twins| twins.len() > 1) {
        // By algorithm, the count and the mean so far (Welford).
        let mut seen = HashMap::<usize, (f64, f64)>::default();
        let cells = twins.iter().flat_map(|&(_, row)| residuals.cells.row(row as usize).entries());
        for (algorithm, cell) in cells.filter(|(_, cell)| !cell[RANK].is_nan()) {
            let (count, mean) = seen.entry(algorithm).or_default();
            let distance = f64::from(cell[RANK]) - *mean;
            degrees_of_freedom += f64::from(*count > 0.0);
            *count += 1.0;
            *mean += distance / *count;
            squares += distance * (f64::from(cell[RANK]) - *mean);
        }
    }
    let cells_per_row = residuals.cells.cells().len() as f64 / residuals.cells.row_count().max(1) as f64;
    squares / (degrees_of_freedom + AGREEING_PAIRS * cells_per_row.max(1.0))
}

/// Maps a feature's stored values to 0..1, by their logarithms where all are positive, as sizes are.
#[derive(Clone, Copy, Debug, Serialize, Deserialize)]
pub(super) struct UnitScale {
    pub input: Input,
    lowest: f64,
    highest: f64,
}

impl UnitScale {
    /// One for each input that varies.
    pub fn all(features: &Matrix, categories: &Categories) -> Vec<Self> {
        let axis = |input: Input| {
            let [lowest, highest] = bounds(input.column(features));
            (lowest < highest).then_some(Self { input, lowest, highest })
        };
        Input::all(features, categories).into_iter().filter_map(axis).collect()
    }

    /// NaN where the feature is missing.
    pub fn place(self, features: &[f64]) -> f64 {
        let scaled = |value: f64| match value {
            _ if self.lowest <= 0.0 => value / 2.0,
            ..=0.0 => f64::NEG_INFINITY,
            _ => libm::log(value),
        };
        (scaled(self.input.of(features)) - scaled(self.lowest)) / (scaled(self.highest) - scaled(self.lowest))
    }
}

#[derive(Debug, Serialize, Deserialize)]
struct SmallStore {
    features: Matrix,
    axes: Vec<UnitScale>,
    /// By row, on those axes.
    points: Vec<Vec<f64>>,
}

impl SmallStore {
    fn new(features: &Matrix, categories: &Categories) -> Self {
        let axes = UnitScale::all(features, categories);
        let points = (0..features.row_count()).map(|row| point(&axes, features.row(row))).collect();
        Self { features: features.clone(), axes, points }
    }

    /// The nearest row, and from 0 to 1 how far the query counts as that problem.
    fn right_by(&self, features: &[f64]) -> Option<(usize, f64)> {
        let query = point(&self.axes, features);
        let distances = self.points.iter().map(|point| distance(point, &query));
        let (row, nearest) = distances.enumerate().min_by(|(_, a), (_, b)| a.total_cmp(b))?;
        let to_others = self.points.iter().map(|point| distance(point, &self.points[row]));
        let spacing = to_others.filter(|&distance| distance > 0.0).reduce(f64::min)?;
        let closeness = (2.0 - nearest / (RIGHT_BY * spacing)).min(1.0);
        (closeness > 0.0).then_some((row, closeness))
    }
}

fn point(axes: &[UnitScale], features: &[f64]) -> Vec<f64> {
    axes.iter().map(|axis| axis.place(features)).collect()
}

/// A value is as far from a missing one as the ends of its axis are from each other.
fn distance(first: &[f64], second: &[f64]) -> f64 {
    let square = |(a, b): (&f64, &f64)| match (a.is_nan(), b.is_nan()) {
        (false, false) => (a - b) * (a - b),
        (first_is_missing, second_is_missing) => f64::from(first_is_missing != second_is_missing),
    };
    first.iter().zip(second).map(square).sum::<f64>().sqrt()
}
