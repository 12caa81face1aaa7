//! Approximate ranking tree forests (Sun and Pfahringer 2013).

use serde::{Deserialize, Serialize};
use whichalgo_core::control::Control;
use whichalgo_core::error::{Result, bail};
use whichalgo_core::message::{message, setting};
use whichalgo_core::parallel::Parallel;
use whichalgo_core::random::seeded;

use crate::forest::{Bins, Cut, Leaves, Shape, Tree, TreeSpec, add_gains, bootstrap};
use crate::sparse::Sparse;
use crate::tie_breaks::TieBreaks;
use crate::{Learner, Prediction, Settings, TrainingSet};

const TREES: usize = 100;
const LEAF_ROWS: usize = 5;
/// Trees are grown on whole rank vectors, of four bytes per problem and algorithm.
const MOST_CELLS: usize = 100_000_000;

/// Leaves name their problems, which takes less room than a rank vector each.
#[derive(Debug, Serialize, Deserialize)]
pub(crate) struct Art {
    bins: Bins,
    trees: Vec<(Tree, Leaves)>,
    ranks: Sparse<f32>,
    mean_ranks: Vec<f64>,
    importances: Option<Vec<f64>>,
}

impl Learner for Art {
    fn fit(training: &TrainingSet, settings: &Settings, control: &Control) -> Result<Self> {
        let ranked = training.ranked_rows();
        if ranked.len().saturating_mul(training.algorithm_count()) > MOST_CELLS {
            bail!(message![
                "art takes at most {MOST_CELLS} pairs of a problem and an algorithm, not ",
                ranked.len(),
                " by ",
                training.algorithm_count(),
                "; use ",
                setting("method").to("auto")
            ]);
        }
        let (bins, codes) = Bins::fit(&training.features.select_rows(&ranked), &training.categories);
        let ranks = ranks_to_learn(training, &ranked);
        let mean_ranks = ranks.column_means();
        let ranks = ranks.map(|_, _, rank| rank as f32);
        let tries = codes.row_count().max(1).ilog2() as usize + 1;
        let shape = Shape { cut: Cut::Median, tries, leaf_rows: LEAF_ROWS, steady: false };
        // Spearman's distance is the squared distance between rank vectors.
        let targets = ranks.to_dense();
        let spec = TreeSpec { codes: &codes, targets: &targets, weights: None, shape };

        let rows: Vec<u32> = (0..ranked.len() as u32).collect();
        let count = settings.trees.unwrap_or(TREES);
        let stage = control.stage("growing trees", count);
        let grow = |number| {
            let mut random = seeded(settings.seed, number as u64);
            let grown = spec.grow(bootstrap(&rows, rows.len(), &mut random), &mut random);
            stage.advance(1).map(|()| grown)
        };
        let grown = (0..count).try_par_map(1, grow)?;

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
                let known = self.ranks.row(row as usize).entries().filter(|(_, rank)| !rank.is_nan());
                for (algorithm, rank) in known {
                    sums[algorithm] += share * f64::from(rank);
                    weights[algorithm] += share;
                }
            }
        }
        let mut mean_ranks = self.mean_ranks.clone();
        for algorithm in (0..mean_ranks.len()).filter(|&algorithm| weights[algorithm] > 0.0) {
            mean_ranks[algorithm] = sums[algorithm] / weights[algorithm];
        }
        Prediction::lowest_first(mean_ranks)
    }

    fn importances(&self) -> Option<Vec<f64>> {
        self.importances.clone()
    }
}

fn ranks_to_learn(training: &TrainingSet, rows: &[usize]) -> Sparse<f64> {
    let Some(tie_breaks) = TieBreaks::of(training, rows) else { return training.ranks.select_rows(rows) };
    let mut ranks = Sparse::new(training.algorithm_count());
    for &row in rows {
        ranks.push_entries(tie_breaks.ranks(training.values.row(row), training.ranks.row(row)));
    }
    ranks
}
