//! MLkNN (Zhang and Zhou 2007). Its whole model is counts, so problems can be taken out and put in.

use serde::{Deserialize, Serialize};

type Labels<'a> = &'a [Option<bool>];

/// For each algorithm and label: how many problems saw 0, 1, ... k appropriate neighbours, and how
/// many had no neighbour that knows the algorithm.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub(crate) struct LabelCounts {
    k: usize,
    counts: Vec<u32>,
}

impl LabelCounts {
    pub fn new(k: usize, algorithms: usize) -> Self {
        Self { k, counts: vec![0; algorithms * 2 * (k + 2)] }
    }

    /// For each algorithm, its appropriate neighbours scaled up to k; k + 1 where none knows.
    fn evidence<'a, N: Iterator<Item = Labels<'a>>>(
        &self,
        neighbors: N,
    ) -> impl Iterator<Item = usize> + use<N> {
        let k = self.k;
        let mut seen = vec![(0u32, 0u32); self.counts.len() / (2 * (self.k + 2))];
        for labels in neighbors.take(k) {
            for ((yes, known), label) in seen.iter_mut().zip(labels) {
                *yes += u32::from(*label == Some(true));
                *known += u32::from(label.is_some());
            }
        }
        seen.into_iter().map(move |(yes, known)| match (yes as usize, known as usize) {
            (_, 0) => k + 1,
            (yes, known) if known == k => yes,
            (yes, known) => (2 * k * yes + known) / (2 * known),
        })
    }

    /// Counts a training problem in, with a `change` of 1, or out again, with -1.
    pub fn count<'a>(&mut self, own: Labels<'_>, neighbors: impl Iterator<Item = Labels<'a>>, change: i32) {
        for (algorithm, (label, seen)) in own.iter().zip(self.evidence(neighbors)).enumerate() {
            if let Some(label) = *label {
                let count = &mut self.counts[(2 * algorithm + usize::from(label)) * (self.k + 2) + seen];
                *count = count.wrapping_add_signed(change);
            }
        }
    }

    pub fn posteriors<'a>(&self, neighbors: impl Iterator<Item = Labels<'a>>) -> Vec<f64> {
        let k = self.k;
        // The priors' common denominator cancels.
        let weight = |counts: &[u32], seen: usize| {
            let with_evidence = f64::from(counts[..=k].iter().sum::<u32>());
            let prior = 1.0 + with_evidence + f64::from(counts[k + 1]);
            if seen > k {
                prior
            } else {
                prior * (1.0 + f64::from(counts[seen])) / ((k + 1) as f64 + with_evidence)
            }
        };
        let posterior = |(counts, seen): (&[u32], usize)| {
            let no = weight(&counts[..k + 2], seen);
            let yes = weight(&counts[k + 2..], seen);
            yes / (yes + no)
        };
        self.counts.chunks(2 * (k + 2)).zip(self.evidence(neighbors)).map(posterior).collect()
    }
}
