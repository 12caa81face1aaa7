//! Voting methods on problems in memory.

use std::borrow::Cow;
use std::sync::OnceLock;

use serde::{Deserialize, Serialize};
use whichalgo_core::control::Control;
use whichalgo_core::error::Result;
use whichalgo_core::matrix::Matrix;

use super::{LabelCounts, VoteSource, Voter, algorithm_distances, usable_k};
use crate::neighbors::{Hit, Scale, Searcher};
use crate::sparse::{Sparse, SparseRow};
use crate::{ModelSpec, Outcomes, Prediction, Totals, TrainingSet};

/// The problems that can be a voting method's neighbours: those with labels and features. They are called its members.
#[derive(Serialize, Deserialize)]
pub struct NeighborSet {
    scale: Scale,
    pub searcher: Searcher,
    /// Each member's row in the training set.
    pub rows: Vec<usize>,
    ranks: Sparse<f64>,
    labels: Sparse<Option<bool>>,
    #[serde(skip)]
    totals: OnceLock<Totals>,
}

impl NeighborSet {
    pub fn new(training: &TrainingSet) -> Self {
        let rows = training.voting_rows();
        let features = training.features.select_rows(&rows);
        let ranks = training.ranks.select_rows(&rows);
        let labels = training.labels.select_rows(&rows);
        Self { rows, ..Self::from_parts((*training.scale).clone(), features, ranks, labels) }
    }

    /// From the unscaled features, the ranks and the labels of problems that all have labels.
    pub fn from_parts(
        scale: Scale,
        features: Matrix,
        ranks: Sparse<f64>,
        labels: Sparse<Option<bool>>,
    ) -> Self {
        let rows = (0..features.row_count()).collect();
        let searcher = Searcher::new(scale.apply_all(features));
        Self { scale, searcher, rows, ranks, labels, totals: OnceLock::new() }
    }

    pub fn outcomes(&self, member: u32) -> Outcomes<'_> {
        Outcomes {
            ranks: self.ranks.row(member as usize),
            labels: self.labels(member),
            ..Outcomes::unknown()
        }
    }

    pub fn labels(&self, member: u32) -> SparseRow<'_, Option<bool>> {
        self.labels.row(member as usize)
    }

    /// The members' mean ranks and labels.
    pub fn totals(&self) -> &Totals {
        self.totals.get_or_init(|| {
            let mut totals = Totals::new(self.labels.column_count());
            for member in 0..self.rows.len() as u32 {
                totals.add(self.outcomes(member));
            }
            totals
        })
    }

    /// Each member's k nearest other members.
    pub fn neighborhoods(&self, k: usize, control: &Control) -> Result<Vec<Vec<Hit>>> {
        let members: Vec<usize> = (0..self.rows.len()).collect();
        let stage = control.stage("finding neighbours", members.len());
        self.searcher.nearest_to_rows(&members, k, |own, other| own == other, &stage)
    }

    /// Trains a voting method. `training` is the set that the members come from, or a sample of it.
    pub fn fit(&self, spec: &ModelSpec, training: &TrainingSet, control: &Control) -> Result<Voter> {
        self.fit_with(spec, &|| all_distances(training, control), control)
    }

    /// The same for a caller that reads a training set only if a method asks for the algorithms' distances.
    pub fn fit_with(
        &self,
        spec: &ModelSpec,
        distances: &dyn Fn() -> Result<Matrix>,
        control: &Control,
    ) -> Result<Voter> {
        Voter::fit(spec.method, self.usable_k(spec), &mut Members::new(self, &[*spec], distances, control))
    }

    /// For each voting method, its predictions for each row of features, from one search.
    pub(crate) fn predict_all(
        &self,
        specs: &[ModelSpec],
        training: &TrainingSet,
        features: &[Cow<'_, [f64]>],
        control: &Control,
    ) -> Result<Vec<Vec<Prediction>>> {
        let largest_k = specs.iter().map(|spec| self.usable_k(spec)).max().unwrap_or(0);
        let scaled: Vec<Vec<f64>> = features.iter().map(|row| self.scale.apply(row)).collect();
        let points: Vec<&[f64]> = scaled.iter().map(Vec::as_slice).collect();
        let found = self.searcher.nearest_each(&points, largest_k, |_, _| false);

        let distances = || all_distances(training, control);
        let mut source = Members::new(self, specs, &distances, control);
        let mut predictions = Vec::new();
        for spec in specs {
            let voter = Voter::fit(spec.method, self.usable_k(spec), &mut source)?;
            predictions.push(found.iter().map(|hits| self.vote(&voter, hits)).collect());
        }
        Ok(predictions)
    }

    fn usable_k(&self, spec: &ModelSpec) -> usize {
        usable_k(spec.method, spec.settings.k.unwrap_or(0), self.rows.len())
    }

    fn vote(&self, voter: &Voter, hits: &[Hit]) -> Prediction {
        voter.vote(hits.iter().map(|hit| self.outcomes(hit.row)), self.totals())
    }
}

fn all_distances(training: &TrainingSet, control: &Control) -> Result<Matrix> {
    algorithm_distances(training, &Vec::from_iter(0..training.problem_count()), control)
}

/// A neighbour set as the source that voting rules are trained from.
struct Members<'a> {
    set: &'a NeighborSet,
    distances: &'a dyn Fn() -> Result<Matrix>,
    control: &'a Control,
    /// The members' own neighbours are searched once, for the largest k that a method will ask for.
    largest_k: usize,
    neighborhoods: Vec<Vec<Hit>>,
}

impl<'a> Members<'a> {
    fn new(
        set: &'a NeighborSet,
        specs: &[ModelSpec],
        distances: &'a dyn Fn() -> Result<Matrix>,
        control: &'a Control,
    ) -> Self {
        let searching = specs.iter().filter(|spec| spec.method.capabilities().trains_on_neighbors);
        let largest_k = searching.map(|spec| set.usable_k(spec)).max().unwrap_or(0);
        Self { set, distances, control, largest_k, neighborhoods: Vec::new() }
    }
}

impl VoteSource for Members<'_> {
    fn algorithm_count(&self) -> usize {
        self.set.labels.column_count()
    }

    fn label_counts(&mut self, k: usize) -> Result<LabelCounts> {
        if self.neighborhoods.is_empty() {
            self.neighborhoods = self.set.neighborhoods(self.largest_k, self.control)?;
        }
        let mut counts = LabelCounts::new(k, self.algorithm_count());
        for (own, hits) in self.set.labels.rows().zip(&self.neighborhoods) {
            counts.count(own, hits.iter().map(|hit| self.set.labels(hit.row)), 1);
        }
        Ok(counts)
    }

    fn algorithm_distances(&mut self) -> Result<Matrix> {
        (self.distances)()
    }
}

/// A voter with its own copy of the problems that vote.
#[derive(Serialize, Deserialize)]
pub struct NeighborModel {
    pub neighbors: NeighborSet,
    pub voter: Voter,
}

impl NeighborModel {
    pub fn fit(spec: &ModelSpec, training: &TrainingSet, control: &Control) -> Result<Self> {
        let neighbors = NeighborSet::new(training);
        Ok(Self { voter: neighbors.fit(spec, training, control)?, neighbors })
    }

    pub fn predict(&self, features: &[f64]) -> Prediction {
        let point = self.neighbors.scale.apply(features);
        let hits = self.neighbors.searcher.nearest(&point, self.voter.k, |_| false);
        self.neighbors.vote(&self.voter, &hits)
    }
}
