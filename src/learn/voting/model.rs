//! Voting methods on a training set in memory.

use serde::{Deserialize, Serialize};

use super::{AlgorithmDistances, Ballot, LabelCounts, Voter, usable_k};
use crate::control::Control;
use crate::error::Result;
use crate::learn::baseline::Baseline;
use crate::learn::{Method, Outcomes, Prediction, TrainingSet};
use crate::matrix::Matrix;
use crate::neighbors::{Hit, Scale, Searcher};

/// The problems that may vote: those of a training set that have labels.
#[derive(Serialize, Deserialize)]
pub(crate) struct Electorate {
    scale: Scale,
    pub searcher: Searcher,
    /// Each member's row in the training set.
    pub rows: Vec<usize>,
    ranks: Matrix,
    labels: Matrix<Option<bool>>,
}

impl Electorate {
    pub fn new(training: &TrainingSet) -> Self {
        let rows = training.ranked_rows();
        let ranks = training.ranks.select_rows(&rows);
        let labels = training.labels.select_rows(&rows);
        let everyone =
            Self::of((*training.scale).clone(), training.features.select_rows(&rows), ranks, labels);
        Self { rows, ..everyone }
    }

    /// From the unscaled features, the ranks and the labels of problems that all may vote.
    pub fn of(scale: Scale, features: Matrix, ranks: Matrix, labels: Matrix<Option<bool>>) -> Self {
        let rows = (0..features.row_count()).collect();
        let searcher = Searcher::new(scale.apply_all(features));
        Self { scale, searcher, rows, ranks, labels }
    }

    fn outcomes(&self, member: u32) -> Outcomes<'_> {
        Outcomes { values: &[], ranks: self.ranks.row(member as usize), labels: self.labels(member) }
    }

    pub fn labels(&self, member: u32) -> &[Option<bool>] {
        self.labels.row(member as usize)
    }

    pub fn vote(&self, voter: &Voter, neighbors: impl Iterator<Item = u32> + Clone) -> Prediction {
        voter.vote(neighbors.map(|member| self.outcomes(member)))
    }

    pub fn nearest_each<'a>(&self, features: impl Iterator<Item = &'a [f64]>, k: usize) -> Vec<Vec<Hit>> {
        let scaled: Vec<Vec<f64>> = features.map(|features| self.scale.apply(features)).collect();
        self.searcher.nearest_each(&scaled.iter().map(Vec::as_slice).collect::<Vec<_>>(), k, |_, _| false)
    }

    /// Each member's k nearest other members.
    pub fn neighborhoods(&self, k: usize, control: &Control) -> Result<Vec<Vec<Hit>>> {
        let members: Vec<usize> = (0..self.rows.len()).collect();
        self.searcher.nearest_to_rows(
            &members,
            k,
            |own, other| own == other,
            &control.stage("finding neighbours", members.len()),
        )
    }

    pub fn label_counts(&self, k: usize, neighborhoods: &[Vec<Hit>]) -> LabelCounts {
        let mut counts = LabelCounts::new(k, self.labels.column_count());
        for (own, hits) in self.labels.rows().zip(neighborhoods) {
            counts.count(own, hits.iter().map(|hit| self.labels(hit.row)), 1);
        }
        counts
    }

    /// `neighborhoods` are needed for MLkNN alone, and may be longer than k. `cluster` looks for the algorithms'
    /// disagreements in `sample`.
    pub fn voter(
        &self,
        method: Method,
        k: usize,
        sample: Option<&TrainingSet>,
        neighborhoods: &[Vec<Hit>],
    ) -> Voter {
        let k = usable_k(method, k, self.rows.len());
        let algorithms = self.labels.column_count();
        let mut totals = Baseline::empty(algorithms, 1.0);
        (0..self.rows.len() as u32).for_each(|member| totals.add(self.outcomes(member)));
        let distances =
            || sample.map_or_else(|| AlgorithmDistances::of_ranks(&self.ranks), AlgorithmDistances::of_all);
        Voter {
            k,
            algorithms,
            ballot: Ballot::new(method, &totals, || self.label_counts(k, neighborhoods), distances),
        }
    }

    pub fn fit(
        &self,
        method: Method,
        k: usize,
        sample: Option<&TrainingSet>,
        control: &Control,
    ) -> Result<Voter> {
        let usable = usable_k(method, k, self.rows.len());
        let neighborhoods =
            if method == Method::MlKnn { self.neighborhoods(usable, control)? } else { Vec::new() };
        Ok(self.voter(method, k, sample, &neighborhoods))
    }
}

/// A voter with its own copy of the problems that vote.
#[derive(Serialize, Deserialize)]
pub(crate) struct NeighborModel {
    pub electorate: Electorate,
    pub voter: Voter,
}

impl NeighborModel {
    pub fn fit(method: Method, k: usize, training: &TrainingSet, control: &Control) -> Result<Self> {
        let electorate = Electorate::new(training);
        Ok(Self { voter: electorate.fit(method, k, Some(training), control)?, electorate })
    }

    pub fn predict(&self, features: &[f64]) -> Prediction {
        let hits =
            self.electorate.searcher.nearest(&self.electorate.scale.apply(features), self.voter.k, |_| false);
        self.electorate.vote(&self.voter, hits.iter().map(|hit| hit.row))
    }
}
