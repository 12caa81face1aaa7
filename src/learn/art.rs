//! Approximate ranking tree forests (Sun and Pfahringer 2013).

use rayon::prelude::*;
use serde::{Deserialize, Serialize};

use super::forest::{Bins, Cut, Leaves, Shape, Task, Tree, add_gains, bootstrap, narrowed};
use super::{Learner, Prediction, Settings, TrainingSet};
use crate::control::Control;
use crate::error::Result;
use crate::matrix::Matrix;
use crate::random::seeded;
use crate::stats::summary::column_means;

const TREES: usize = 100;
const LEAF_ROWS: usize = 5;

/// Leaves name their problems, which takes less room than a rank vector each.
#[derive(Debug, Serialize, Deserialize)]
pub(crate) struct Art {
    bins: Bins,
    trees: Vec<(Tree, Leaves)>,
    ranks: Matrix<f32>,
    mean_ranks: Vec<f64>,
    importances: Option<Vec<f64>>,
}

impl Learner for Art {
    fn fit(training: &TrainingSet, settings: &Settings, control: &Control) -> Result<Self> {
        let ranked = training.ranked_rows();
        let (bins, codes) = Bins::fit(&training.features.select_rows(&ranked));
        let ranks = training.ranks.select_rows(&ranked);
        let mean_ranks = column_means(ranks.column_count(), ranks.rows());
        let ranks = narrowed(&ranks);
        let tries = codes.row_count().max(1).ilog2() as usize + 1;
        let shape = Shape { cut: Cut::Median, tries, leaf_rows: LEAF_ROWS };
        // Spearman's distance is the squared distance between rank vectors.
        let task = Task { codes: &codes, targets: &ranks, weights: None, shape };

        let rows: Vec<u32> = (0..ranked.len() as u32).collect();
        let count = settings.trees.unwrap_or(TREES);
        let stage = control.stage("growing trees", count);
        let grow = |number| {
            let mut random = seeded(settings.seed, number as u64);
            let grown = task.grow(bootstrap(&rows, rows.len(), &mut random), &mut random);
            stage.advance(1).map(|()| grown)
        };
        let grown = (0..count).into_par_iter().map(grow).collect::<Result<Vec<_>>>()?;

        let mut gains = vec![0.0; codes.row_count()];
        grown.iter().for_each(|grown| add_gains(&mut gains, &grown.gains));
        let importances = bins.shares(&gains, training.features.column_count());
        let trees = grown.into_iter().map(|grown| (grown.tree, grown.leaves)).collect();
        Ok(Self { bins, trees, ranks, mean_ranks, importances })
    }

    fn predict(&self, features: &[f64]) -> Prediction {
        let codes = self.bins.encode(features);
        let mut sums = vec![0.0; self.mean_ranks.len()];
        let mut weights = sums.clone();
        for (tree, leaves) in &self.trees {
            let rows = leaves.rows(tree.leaf(&codes));
            let share = 1.0 / rows.len() as f64;
            for &row in rows {
                for ((sum, weight), &rank) in
                    sums.iter_mut().zip(&mut weights).zip(self.ranks.row(row as usize))
                {
                    *sum += if rank.is_nan() { 0.0 } else { share * f64::from(rank) };
                    *weight += if rank.is_nan() { 0.0 } else { share };
                }
            }
        }
        let means = sums.iter().zip(weights).zip(&self.mean_ranks);
        Prediction::lowest_first(
            means
                .map(|((sum, weight), &overall)| if weight > 0.0 { sum / weight } else { overall })
                .collect(),
        )
    }

    fn importances(&self) -> Option<Vec<f64>> {
        self.importances.clone()
    }
}
