//! MLkNN's statistics. They are counts, so problems can be taken out and put in.

use serde::{Deserialize, Serialize};

use crate::sparse::SparseRow;

type Labels<'a> = SparseRow<'a, Option<bool>>;

/// For each algorithm and label, a histogram: how many problems saw 0, 1, ... k appropriate neighbours, and last
/// how many had no neighbour that knows the algorithm.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct LabelCounts {
    k: usize,
    counts: Vec<u32>,
}

impl LabelCounts {
    pub fn new(k: usize, algorithms: usize) -> Self {
        Self { k, counts: vec![0; algorithms * 2 * (k + 2)] }
    }

    /// Counts a training problem in, with a `change` of 1, or out again, with -1.
    pub fn count<'a>(&mut self, own: Labels<'_>, neighbors: impl Iterator<Item = Labels<'a>>, change: i32) {
        let neighbors: Vec<Labels<'a>> = neighbors.take(self.k).collect();
        for (algorithm, label) in own.known() {
            let position = self.histogram_start(algorithm, label) + self.bin(algorithm, &neighbors);
            self.counts[position] = self.counts[position].wrapping_add_signed(change);
        }
    }

    /// Each algorithm's probability of being appropriate for a problem with these neighbours.
    pub fn posteriors<'a>(&self, neighbors: impl Iterator<Item = Labels<'a>>) -> Vec<f64> {
        let neighbors: Vec<Labels<'a>> = neighbors.take(self.k).collect();
        let posterior = |algorithm| {
            // Smoothing alone would give an algorithm that was never compared a half, which often comes first.
            let counts = &self.counts[self.histogram_start(algorithm, false)..][..2 * (self.k + 2)];
            if counts.iter().all(|&count| count == 0) {
                return f64::NAN;
            }
            let bin = self.bin(algorithm, &neighbors);
            let yes = self.prior_times_likelihood(algorithm, true, bin);
            yes / (yes + self.prior_times_likelihood(algorithm, false, bin))
        };
        (0..self.counts.len() / (2 * (self.k + 2))).map(posterior).collect()
    }

    fn histogram_start(&self, algorithm: usize, label: bool) -> usize {
        (2 * algorithm + usize::from(label)) * (self.k + 2)
    }

    /// The neighbours on which the algorithm is appropriate, scaled up to k; k + 1 where none knows it.
    fn bin(&self, algorithm: usize, neighbors: &[Labels<'_>]) -> usize {
        let mut appropriate = 0;
        let mut known = 0;
        for labels in neighbors {
            let label = labels[algorithm];
            appropriate += usize::from(label == Some(true));
            known += usize::from(label.is_some());
        }
        match known {
            0 => self.k + 1,
            _ if known == self.k => appropriate,
            _ => (2 * self.k * appropriate + known) / (2 * known),
        }
    }

    /// With Laplace smoothing, and without the priors' common denominator, which cancels.
    fn prior_times_likelihood(&self, algorithm: usize, label: bool, bin: usize) -> f64 {
        let k = self.k;
        let histogram = &self.counts[self.histogram_start(algorithm, label)..][..k + 2];
        let with_evidence = f64::from(histogram[..=k].iter().sum::<u32>());
        let prior = 1.0 + with_evidence + f64::from(histogram[k + 1]);
        if bin > k {
            return prior;
        }
        prior * (1.0 + f64::from(histogram[bin])) / ((k + 1) as f64 + with_evidence)
    }
}
