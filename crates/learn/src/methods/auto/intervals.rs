//! Each algorithm's expected cost, and the range that holds its cost four times in five.

use serde::{Deserialize, Serialize};
use whichalgo_core::stats::ranks::position_of_lowest;
use whichalgo_core::stats::summary::mean;

use super::residuals::{Costs, priors};
use crate::forest::Weights;
use crate::ranges::{Sample, bounds, calibrated_reach, means_on_common_ground, within};
use crate::sparse::{Sparse, SparseRow};

/// Above 0.8, since the answers of one group miss together, and new groups then fall a little short.
const HELD_OUT_COVERAGE: f64 = 0.82;
const FEWEST_DRAWS: usize = 5;
const FOLDS: u32 = 5;
/// The reach of all answers counts for this many picks in that of the picks.
const PICKS_OF_PRIOR: f64 = 10.0;

#[derive(Clone, Copy, Debug, Serialize, Deserialize)]
pub(super) struct CostInterval {
    pub mean: f64,
    pub low: f64,
    pub high: f64,
}

/// The reach that the range of one held-out answer needed.
pub(super) struct Needed {
    reach: f64,
    is_pick: bool,
}

/// How far ranges reach. The pick has its own, since it is chosen for looking good.
#[derive(Clone, Copy, Debug, Serialize, Deserialize)]
pub(super) struct Reach {
    pick: f64,
    others: f64,
}

impl Reach {
    pub fn calibrated(needed: &[Needed]) -> Self {
        let reaches_where = |is_pick: bool| -> Vec<f64> {
            needed.iter().filter(|one| one.is_pick == is_pick).map(|one| one.reach).collect()
        };
        let others = calibrated_reach(reaches_where(false), HELD_OUT_COVERAGE);
        let picks = reaches_where(true);
        let share = picks.len() as f64 / (picks.len() as f64 + PICKS_OF_PRIOR);
        Self { pick: others + share * (calibrated_reach(picks, HELD_OUT_COVERAGE) - others), others }
    }

    fn of(self, is_pick: bool) -> f64 {
        if is_pick { self.pick } else { self.others }
    }
}

#[derive(Debug, Serialize, Deserialize)]
pub(super) struct Intervals {
    /// Over all training problems; NaN for an algorithm that never ran.
    pub overall: Vec<CostInterval>,
    pub costs: Sparse<f64>,
    /// No range goes beyond the costs that were seen.
    bounds: [f64; 2],
    /// The default algorithm of a relative objective. Its cost is always 0, which would flatter any range.
    certain: Option<usize>,
}

impl Intervals {
    /// `groups` has each row's group. The overall ranges are calibrated on `validation_rows`.
    pub fn new(costs: &Costs, groups: &[u32], validation_rows: &[usize], certain: Option<usize>) -> Self {
        let bounds = bounds(costs.cells.cells().iter().copied());
        let mut intervals = Self { overall: Vec::new(), costs: costs.cells.clone(), bounds, certain };
        let needed: Vec<Needed> =
            (0..FOLDS).flat_map(|fold| intervals.needed_in_fold(groups, validation_rows, fold)).collect();
        let reach = Reach::calibrated(&needed);

        let usual_difficulty = mean(costs.difficulties.iter().copied());
        let effects = priors(&costs.relative());
        let pick = position_of_lowest(effects.iter().copied());
        for (algorithm, column) in costs.cells.by_column().into_iter().enumerate() {
            let mean = usual_difficulty + effects[algorithm];
            let interval = intervals.interval(mean, &Sample::new(column), reach.of(pick == Some(algorithm)));
            intervals.overall.push(interval);
        }
        intervals
    }

    /// The intervals among the weighted problems, or the overall ones where few of them know an algorithm.
    pub fn local(&self, weights: &Weights, reach: Reach, pick: Option<usize>) -> Vec<CostInterval> {
        let means = self.means(weights);
        let mut intervals = self.overall.clone();
        for (algorithm, sample) in Sample::draw_each(&self.costs, weights).iter().enumerate() {
            let mean = means[algorithm];
            if sample.count() >= FEWEST_DRAWS {
                intervals[algorithm] = self.interval(mean, sample, reach.of(pick == Some(algorithm)));
            } else if !mean.is_nan() {
                intervals[algorithm].mean = mean;
            }
        }
        intervals
    }

    /// What [`local`](Self::local) needed on a row, given weights that saw nothing of its group.
    pub fn needed_locally(&self, row: usize, weights: &Weights, pick: Option<usize>) -> Vec<Needed> {
        let samples = Sample::draw_each(&self.costs, weights);
        self.needed(self.costs.row(row), &samples, &self.means(weights), pick, FEWEST_DRAWS)
    }

    /// Each algorithm's mean cost on the weighted problems; NaN where it ran on none.
    pub fn means(&self, weights: &Weights) -> Vec<f64> {
        let with_costs = |&(row, weight): &(u32, f32)| (self.costs.row(row as usize), f64::from(weight));
        means_on_common_ground(&Vec::from_iter(weights.iter().map(with_costs)), self.costs.column_count())
    }

    fn interval(&self, mean: f64, sample: &Sample, reach: f64) -> CostInterval {
        let [low, high] = sample.range(reach).map(|end| within(self.bounds, end));
        CostInterval { mean, low, high }
    }

    fn needed_in_fold(&self, groups: &[u32], rows: &[usize], fold: u32) -> Vec<Needed> {
        let (held_out, kept): (Vec<usize>, Vec<usize>) =
            rows.iter().partition(|&&row| groups[row] % FOLDS == fold);
        let samples: Vec<Sample> =
            self.costs.select_rows(&kept).by_column().into_iter().map(Sample::new).collect();
        let means: Vec<f64> = samples.iter().map(Sample::mean).collect();
        let pick = position_of_lowest(means.iter().copied());
        held_out
            .into_iter()
            .flat_map(|row| self.needed(self.costs.row(row), &samples, &means, pick, 2))
            .collect()
    }

    fn needed(
        &self,
        truths: SparseRow<'_, f64>,
        samples: &[Sample],
        means: &[f64],
        pick: Option<usize>,
        fewest_costs: usize,
    ) -> Vec<Needed> {
        let counts = |&(algorithm, _): &(usize, f64)| {
            samples[algorithm].count() >= fewest_costs && self.certain != Some(algorithm)
        };
        let needed = |(algorithm, truth): (usize, f64)| Needed {
            reach: samples[algorithm].reach_to(truth, means[algorithm]),
            is_pick: pick == Some(algorithm),
        };
        truths.known().filter(counts).map(needed).collect()
    }
}
