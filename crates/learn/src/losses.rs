//! Predicts how large the losses on a new problem are, which their ratios to a default algorithm's do not tell.

use rayon::prelude::*;
use whichalgo_core::control::Control;
use whichalgo_core::stats::summary::{mean, quantile, sorted_known};

use super::TrainingSet;
use super::forest::{Bins, ForestSpec, GrownForest, WeightForest, Weights};
use super::ranges::{Sample, bounds, calibrated_reach, within};
use crate::sparse::Sparse;

const MOST_PROBLEMS: usize = 2000;
const MOST_CELLS: usize = 40_000;
const TREES: usize = 100;
const FEWEST_GROUPS: usize = 5;
/// Below 0.8, since a range is later stretched to an expected loss that also draws on the ratios.
const HELD_OUT_COVERAGE: f64 = 0.775;

/// What the losses on one problem may be.
pub struct LossForecast {
    /// The median of the loss that ratios are to.
    pub reference: f64,
    /// By algorithm, the range that holds its loss four times in five; NaN where that is not known.
    pub ranges: Vec<[f64; 2]>,
}

/// A forest on the reference losses, which serves as weights on the stored problems.
#[derive(Debug)]
pub struct LossModel {
    /// One column.
    references: Sparse<f64>,
    losses: Sparse<f64>,
    bounds: [f64; 2],
    /// `None` where all problems count alike.
    forest: Option<(Bins, WeightForest)>,
    reach: f64,
}

impl LossModel {
    /// Both `losses` and `references` have a row for each problem of the training set; NaN is unknown.
    pub fn fit(training: &TrainingSet, losses: &Sparse<f64>, references: &[f64]) -> Self {
        let known: Vec<usize> = (0..references.len()).filter(|&row| references[row].is_finite()).collect();
        let rows: Vec<usize> =
            known.iter().copied().step_by(known.len().div_ceil(MOST_PROBLEMS).max(1)).collect();
        let mut model = Self {
            references: Sparse::new(1),
            losses: losses.select_rows(&rows),
            bounds: bounds(losses.cells().iter().copied()),
            forest: None,
            reach: 1.0,
        };
        rows.iter().for_each(|&row| model.references.push_entries([(0, references[row])]));
        if rows.len() >= FEWEST_GROUPS {
            model.learn_from_features(training, &rows);
        }
        model
    }

    fn learn_from_features(&mut self, training: &TrainingSet, rows: &[usize]) {
        let (bins, codes) = Bins::fit(&training.features.select_rows(rows), &training.categories);
        let groups = training.validation_groups(rows, FEWEST_GROUPS);
        // So that a perfect score has a logarithm.
        let median = quantile(&sorted_known(self.references.cells().iter().copied()), 0.5);
        let floor = 0.01 * if median > 0.0 { median } else { mean(self.references.cells().iter().copied()) };
        let logarithms = self.references.map(|_, _, loss| libm::log(loss + floor + f64::MIN_POSITIVE));
        let spec = ForestSpec {
            codes: &codes,
            targets: &logarithms.centred(),
            groups: &groups,
            trees: TREES,
            column_share: 0.2,
            leaf_rows: 5,
            seed: 0,
        };
        let grown = spec.grow(&Control::new().stage("", TREES)).expect("nothing can cancel it");
        let needed =
            |row: usize| self.needed_reaches(&grown, &Vec::from_iter(codes.column(row)), groups[row], row);
        let step = self.losses.cells().len().div_ceil(MOST_CELLS).max(1);
        let reaches = (0..rows.len()).into_par_iter().step_by(step).flat_map_iter(needed).collect();
        self.reach = calibrated_reach(reaches, HELD_OUT_COVERAGE);
        self.forest = Some((bins, grown.forest));
    }

    fn needed_reaches(&self, grown: &GrownForest, codes: &[u16], group: u32, row: usize) -> Vec<f64> {
        let samples = Sample::draw_each(&self.losses, &grown.held_out_weights(codes, group));
        let known = self.losses.row(row).known().filter(|&(algorithm, _)| samples[algorithm].count() > 0);
        known.map(|(algorithm, loss)| samples[algorithm].reach_to(loss, f64::NAN)).collect()
    }

    pub fn predict(&self, features: &[f64]) -> LossForecast {
        let count = self.references.row_count();
        let weights: Weights = match &self.forest {
            Some((bins, forest)) => forest.weights(&bins.encode(features)),
            None => (0..count as u32).map(|row| (row, 1.0 / count as f32)).collect(),
        };
        let range = |sample: &Sample| sample.range(self.reach).map(|end| within(self.bounds, end));
        LossForecast {
            reference: Sample::draw_each(&self.references, &weights)[0].median(),
            ranges: Sample::draw_each(&self.losses, &weights).iter().map(range).collect(),
        }
    }
}
