//! Forests on the solvers' runtimes. They predict no runtime: the problems that share a leaf with a new one become
//! its neighbours.

use whichalgo_core::control::Control;
use whichalgo_core::error::Result;
use whichalgo_core::matrix::Matrix;
use whichalgo_learn::forest::{Bins, ForestSpec, GrownForest, pooled};
use whichalgo_learn::sparse::Sparse;

use super::SolverRuns;
use super::runs::{Comparison, TimeScale};

/// A node of at most this many problems is a leaf.
const LEAF_ROWS: usize = 4;
/// The share of the features that a node tries.
const SHARE_TRIED: f64 = 0.3;

/// One forest for each way to compare problems.
#[derive(Debug)]
pub(super) struct Forest {
    features: Vec<usize>,
    bins: Bins,
    /// The training row behind each of the forests' own.
    rows: Vec<usize>,
    forests: Vec<GrownForest>,
}

/// A training problem's similarity to a new one.
#[derive(Clone, Copy, Debug)]
pub(super) struct Weighted {
    pub row: u32,
    pub weight: f32,
}

/// What all trees of a forest are grown from.
pub(super) struct ForestData<'a> {
    pub training: &'a SolverRuns,
    pub scale: TimeScale,
    /// In order.
    pub rows: &'a [usize],
    pub features: &'a [usize],
}

impl Forest {
    pub fn grow(data: &ForestData<'_>, trees: usize, seed: u64, control: &Control) -> Result<Self> {
        let ForestData { training, scale, rows, features } = *data;
        let values = rows.iter().map(|&row| select(training.features.row(row), features));
        let categories = Vec::from_iter(features.iter().map(|&feature| training.categories[feature].clone()));
        let (bins, codes) = Bins::fit(&Matrix::from_rows(features.len(), values), &categories);
        let groups: Vec<u32> = rows.iter().map(|&row| training.groups[row]).collect();
        let quiet = control.quiet();
        let stage = quiet.stage("", trees);
        let mut forests = Vec::new();
        for (comparison, number) in Comparison::ALL.into_iter().zip(0..).filter(|_| !rows.is_empty()) {
            let spec = ForestSpec {
                codes: &codes,
                targets: &centred_rows(&training.targets(comparison, scale), rows),
                groups: &groups,
                trees: trees.div_ceil(Comparison::ALL.len()),
                column_share: SHARE_TRIED,
                leaf_rows: LEAF_ROWS,
                seed: seed.wrapping_mul(Comparison::ALL.len() as u64).wrapping_add(number),
            };
            forests.push(spec.grow(&stage)?);
        }
        Ok(Self { features: features.to_vec(), bins, rows: rows.to_vec(), forests })
    }

    /// The neighbours of a problem in the order of their rows, with weights that sum to 1. With `held_out`,
    /// only the trees that never saw that group count.
    pub fn neighbors(&self, features: &[f64], held_out: Option<u32>) -> Vec<Weighted> {
        let codes = self.bins.encode(&select(features, &self.features));
        let weights = self.forests.iter().flat_map(|grown| match held_out {
            Some(group) => grown.held_out_weights(&codes, group),
            None => grown.forest.weights(&codes),
        });
        let neighbor = |(row, weight): (u32, f32)| Weighted { row: self.rows[row as usize] as u32, weight };
        pooled(weights.collect()).into_iter().map(neighbor).collect()
    }
}

fn select(values: &[f64], features: &[usize]) -> Vec<f64> {
    features.iter().map(|&feature| values[feature]).collect()
}

fn centred_rows(targets: &Matrix<f32>, rows: &[usize]) -> Sparse<f32> {
    let mut selected = Sparse::<f64>::new(targets.column_count());
    for &row in rows {
        selected.push_entries(targets.row(row).iter().copied().map(f64::from).enumerate());
    }
    selected.centred()
}
