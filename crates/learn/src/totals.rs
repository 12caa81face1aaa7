//! Each algorithm's means over some problems, kept as sums so that parts can be joined.

use serde::{Deserialize, Serialize};
use whichalgo_core::stats::summary::{HEADROOM, without_headroom};

use super::{Outcomes, TrainingSet};
use crate::cost_scale::CostScale;
use crate::sparse::SparseRow;

#[derive(Clone, Copy, Debug, Default, Serialize, Deserialize)]
struct Sum {
    total: f64,
    count: f64,
}

/// A running mean per algorithm.
#[derive(Clone, Debug, Default, Serialize, Deserialize)]
pub struct Means {
    sums: Vec<Sum>,
}

impl Means {
    pub fn new(algorithms: usize) -> Self {
        Self { sums: vec![Sum::default(); algorithms] }
    }

    pub fn add(&mut self, algorithm: usize, value: f64) {
        let sum = &mut self.sums[algorithm];
        sum.total += value;
        sum.count += 1.0;
    }

    pub fn add_row(&mut self, row: SparseRow<'_, f64>) {
        for (algorithm, value) in row.known() {
            self.add(algorithm, value);
        }
    }

    pub fn add_labels(&mut self, labels: SparseRow<'_, Option<bool>>) {
        for (algorithm, label) in labels.known() {
            self.add(algorithm, f64::from(label));
        }
    }

    fn join(&mut self, other: &Self) {
        for (own, other) in self.sums.iter_mut().zip(&other.sums) {
            own.total += other.total;
            own.count += other.count;
        }
    }

    /// NaN where nothing is known.
    pub fn means(&self) -> Vec<f64> {
        self.sums.iter().map(|sum| sum.total / sum.count).collect()
    }

    /// Where nothing is known, the mean of `wider`.
    pub fn means_or(&self, wider: &Self) -> Vec<f64> {
        let mut means = self.means();
        for (mean, wider) in means.iter_mut().zip(&wider.sums).filter(|(mean, _)| mean.is_nan()) {
            *mean = wider.total / wider.count;
        }
        means
    }
}

/// The mean ranks, labels and values of some problems.
#[derive(Clone, Debug, Default)]
pub struct Totals {
    pub ranks: Means,
    pub labels: Means,
    /// From the problems with values of two or more algorithms. Values are shrunk, so that no sum overflows.
    compared_values: Means,
    compared_problems: f64,
    /// From the problems on which one algorithm ran, shrunk likewise.
    lone_values: Means,
    /// Set where the values are summed as logarithms.
    slowdown_scale: Option<CostScale>,
}

impl Totals {
    pub fn new(algorithms: usize) -> Self {
        Self {
            ranks: Means::new(algorithms),
            labels: Means::new(algorithms),
            compared_values: Means::new(algorithms),
            compared_problems: 0.0,
            lone_values: Means::new(algorithms),
            slowdown_scale: None,
        }
    }

    pub fn of(training: &TrainingSet, rows: impl IntoIterator<Item = usize>) -> Self {
        let mut totals =
            Self { slowdown_scale: training.slowdown_scale(), ..Self::new(training.algorithm_count()) };
        for row in rows {
            totals.add(training.outcomes(row));
        }
        totals
    }

    pub fn add(&mut self, outcomes: Outcomes<'_>) {
        self.ranks.add_row(outcomes.ranks);
        self.labels.add_labels(outcomes.labels);
        let is_compared = outcomes.values.known().nth(1).is_some();
        self.compared_problems += f64::from(is_compared);
        let values = if is_compared { &mut self.compared_values } else { &mut self.lone_values };
        for (algorithm, value) in outcomes.values.known() {
            values.add(algorithm, self.slowdown_scale.map_or(value * HEADROOM, |scale| scale.cost(value)));
        }
    }

    pub fn join(&mut self, other: &Self) {
        self.ranks.join(&other.ranks);
        self.labels.join(&other.labels);
        self.compared_values.join(&other.compared_values);
        self.compared_problems += other.compared_problems;
        self.lone_values.join(&other.lone_values);
    }

    /// Whether the algorithms were compared on different problems, so that their mean values cannot be.
    pub fn has_missing_runs(&self) -> bool {
        self.compared_values.sums.iter().any(|sum| sum.count > 0.0 && sum.count < self.compared_problems)
    }

    /// Each algorithm met other problems in its lone runs, so those count only where nothing was compared.
    /// The means of times that are judged by their slowdown are geometric.
    pub fn mean_values(&self) -> Vec<f64> {
        let values = if self.compared_problems > 0.0 { &self.compared_values } else { &self.lone_values };
        let value =
            |mean| self.slowdown_scale.map_or_else(|| without_headroom(mean), |scale| scale.value(mean));
        values.means().into_iter().map(value).collect()
    }

    pub fn bytes(&self) -> usize {
        4 * size_of_val(&*self.ranks.sums)
    }
}
