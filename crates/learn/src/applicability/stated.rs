//! Where algorithms were stated to be inapplicable. That is no chance, so it needs no validation.

use std::collections::BTreeSet;

use serde::{Deserialize, Serialize};
use whichalgo_core::parallel::Parallel;
use whichalgo_core::random::seeded;

use super::attendance::{Absence, Tally};
use super::split::SortedRows;
use super::tree::{Region, RegionTree};
use super::{Applicability, MOST_TREES};
use crate::TrainingSet;
use crate::forest::sample;

/// For each algorithm, a tree that tells the problems it ran on from those where it is inapplicable.
#[derive(Clone, Debug, Default, Serialize, Deserialize)]
pub(super) struct StatedLimits {
    /// By algorithm; empty where none has a tree.
    trees: Vec<Option<RegionTree>>,
}

impl StatedLimits {
    pub fn fit(training: &TrainingSet, rows: &[usize]) -> Self {
        if training.inapplicable.cells().is_empty() {
            return Self::default();
        }
        let rows = sample(rows.to_vec(), Applicability::MOST_PROBLEMS, &mut seeded(0, 0));
        let stated = rows.iter().flat_map(|&row| training.inapplicable.row(row).entries());
        let algorithms: BTreeSet<usize> = stated.map(|(algorithm, ())| algorithm).collect();
        let algorithms: BTreeSet<usize> = algorithms.into_iter().take(MOST_TREES).collect();
        let features = training.features.select_rows(&rows);
        let sorted = SortedRows::new(&features, &training.categories);
        let grow = |algorithm: usize| {
            algorithms.get(&algorithm)?;
            let tallies: Vec<Tally> = rows.iter().map(|&row| tally(training, row, algorithm)).collect();
            let known = sorted.filtered(|row| tallies[row].total() > 0.0);
            RegionTree::grow(&features, &known, &tallies, Absence::Stated)
        };
        let trees: Vec<_> = (0..training.algorithm_count()).par_map(1, grow);
        if trees.iter().any(Option::is_some) { Self { trees } } else { Self::default() }
    }

    pub fn is_empty(&self) -> bool {
        self.trees.is_empty()
    }

    pub fn limits(&self, algorithm: usize) -> bool {
        matches!(self.trees.get(algorithm), Some(Some(_)))
    }

    pub fn region(&self, algorithm: usize, features: &[f64]) -> Region {
        self.trees.get(algorithm).and_then(Option::as_ref).map_or(Region::Ran, |tree| tree.region(features))
    }
}

fn tally(training: &TrainingSet, row: usize, algorithm: usize) -> Tally {
    let has_run =
        training.values.row(row).get(algorithm).or(training.stopped.row(row).get(algorithm)).is_some();
    let is_inapplicable = training.inapplicable.row(row).get(algorithm).is_some();
    Tally { ran: f64::from(has_run), absent: f64::from(is_inapplicable) }
}
