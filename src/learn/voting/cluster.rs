//! Clusters of algorithms that behave alike (Lee and Giraud-Carrier 2013).

use crate::learn::TrainingSet;
use crate::learn::baseline::Sums;
use crate::learn::hierarchy::{clusters_at_widest_gap, rank_distances};
use crate::matrix::Matrix;

pub(crate) struct AlgorithmDistances(Matrix);

impl AlgorithmDistances {
    /// How often predictions differ on these rows, where that is stored for every pair; else how ranks differ.
    pub fn new(training: &TrainingSet, rows: &[usize]) -> Self {
        let count = training.algorithm_count();
        let mut pairs = Sums::new(count * count);
        for &row in rows {
            for &(first, second, share) in &training.disagreements[row] {
                pairs.add_one(first as usize * count + second as usize, share);
                pairs.add_one(second as usize * count + first as usize, share);
            }
        }
        (0..count).for_each(|algorithm| pairs.add_one(algorithm * count + algorithm, 0.0));
        let means = pairs.means();
        if means.iter().any(|share| share.is_nan()) {
            Self::of_ranks(&training.ranks.select_rows(rows))
        } else {
            Self(Matrix::new(count, count, means))
        }
    }

    pub fn of_all(training: &TrainingSet) -> Self {
        Self::new(training, &Vec::from_iter(0..training.problem_count()))
    }

    pub fn of_ranks(ranks: &Matrix) -> Self {
        Self(rank_distances(ranks))
    }

    pub fn clusters(&self) -> Vec<usize> {
        clusters_at_widest_gap(&self.0)
    }
}
