//! Expected values for the methods that have none of their own.

use crate::neighbors::{Scale, Searcher};
use crate::ranges::estimates_from;
use crate::sparse::Sparse;
use crate::{Estimate, TrainingSet};

/// Each algorithm's mean on the nearest problems, or on all.
pub struct LocalMeans {
    overall: Vec<Estimate>,
    neighbors: Option<Neighbors>,
}

struct Neighbors {
    k: usize,
    scale: Scale,
    searcher: Searcher,
    values: Sparse<f64>,
}

impl LocalMeans {
    pub fn fit(training: &TrainingSet, k: Option<usize>) -> Self {
        let neighbors = k.map(|k| {
            let can_be_near = |&row: &usize| training.has_features(row) && training.attempt_count(row) > 0;
            let rows: Vec<usize> = (0..training.problem_count()).filter(can_be_near).collect();
            let searcher = Searcher::new(training.scale.apply_all(training.features.select_rows(&rows)));
            Neighbors {
                k,
                scale: (*training.scale).clone(),
                searcher,
                values: training.values.select_rows(&rows),
            }
        });
        Self { overall: estimates_from(training.values.rows(), training.algorithm_count()), neighbors }
    }

    /// An algorithm that ran on none of the nearest problems has its overall mean.
    pub fn expected(&self, features: &[f64]) -> Vec<Estimate> {
        let Some(Neighbors { k, scale, searcher, values }) = &self.neighbors else {
            return self.overall.clone();
        };
        let hits = searcher.nearest(&scale.apply(features), *k, |_| false);
        let local = estimates_from(hits.iter().map(|hit| values.row(hit.row as usize)), self.overall.len());
        local
            .into_iter()
            .zip(&self.overall)
            .map(|(own, &overall)| if own.mean.is_nan() { overall } else { own })
            .collect()
    }

    /// About how much memory it takes.
    pub fn bytes(&self) -> usize {
        self.neighbors
            .as_ref()
            .map_or(0, |own| own.values.bytes() + 12 * own.searcher.len() * own.scale.width())
    }
}
