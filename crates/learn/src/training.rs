//! All that a learner may know.

use std::borrow::Cow;
use std::ops::Range;
use std::sync::Arc;

use serde::{Deserialize, Serialize};
use whichalgo_core::matrix::Matrix;
use whichalgo_core::stats::summary::HEADROOM;

use super::SizeColumns;
use super::parameters::{Configurations, Point};
use super::twins::{group_count, renumbered, twin_numbers};
use crate::cost_scale::CostScale;
use crate::neighbors::Scale;
use crate::sparse::{Sparse, SparseRow};

/// Problems by row, features and algorithms by column, each in the order of their names.
///
/// The four tables of outcomes have the same cells: one wherever something is known of an algorithm on a
/// problem. A problem on which fewer than two algorithms ran has values, but neither ranks nor labels.
#[derive(Clone, Debug)]
pub struct TrainingSet {
    /// In their own units; NaN is missing.
    pub features: Matrix,
    /// By feature, its sorted categories; `None` for a number. A value of such a feature is a position among
    /// them, and one past the last is a category that was never seen. The positions have no order.
    pub categories: Vec<Option<Vec<String>>>,
    /// The columns of each feature that is a vector. It has length 1, or is NaN throughout.
    pub vectors: Vec<Range<usize>>,
    /// Fills and scales `features` for distances.
    pub scale: Arc<Scale>,
    /// Problems of one source share a number, and so do twins. The numbers need not be consecutive.
    pub groups: Vec<u32>,
    /// In the objective's units, with failures at the failure score.
    pub values: Sparse<f64>,
    /// Whether higher values are better.
    pub maximize: bool,
    /// Whether the values are times, and a pick is judged by its time over the problem's best.
    pub by_slowdown: bool,
    /// See [`shortest_time`](crate::shortest_time).
    pub shortest_time: f64,
    /// Set where the values are logarithms of loss ratios within each problem.
    pub relative: Option<Relative>,
    /// Set where the problems are datasets.
    pub size_columns: Option<SizeColumns>,
    /// Set where some algorithms have a family or parameters.
    pub configurations: Option<Arc<Configurations>>,
    /// 1 is best, stretched to 1..m where only some algorithms are known.
    pub ranks: Sparse<f64>,
    pub labels: Sparse<Option<bool>>,
    /// Mean seconds per run.
    pub runtimes: Sparse<f64>,
    /// The seconds after which a run was stopped, for the algorithms that have no other outcome on a problem.
    pub stopped: Sparse<f64>,
    /// A cell for each algorithm that is stated to be unable to run on a problem.
    pub inapplicable: Sparse<()>,
    /// By problem.
    pub disagreements: Vec<Vec<Disagreement>>,
}

/// What relative values are ratios to.
#[derive(Clone, Copy, Debug, Serialize, Deserialize)]
pub struct Relative {
    /// The default algorithm, whose values are 0; without one, each problem's median.
    pub default: Option<usize>,
}

/// How often two algorithms' predictions differ on one problem.
#[derive(Clone, Copy, Debug)]
pub struct Disagreement {
    pub algorithms: [u32; 2],
    pub share: f64,
}

/// One problem's row of a training set.
#[derive(Clone, Copy, Debug)]
pub struct Outcomes<'a> {
    pub values: SparseRow<'a, f64>,
    pub ranks: SparseRow<'a, f64>,
    pub labels: SparseRow<'a, Option<bool>>,
}

impl Outcomes<'_> {
    /// Those of a problem of which nothing is known.
    pub fn unknown() -> Self {
        Self { values: SparseRow::dense(&[]), ranks: SparseRow::dense(&[]), labels: SparseRow::dense(&[]) }
    }
}

/// What to multiply values by so that no sum or difference of them overflows: 1, except near 1e308.
///
/// It is a power of two, so no digit is lost.
fn safe_scale(values: &[f64]) -> f64 {
    if values.iter().any(|value| value.abs() > 1e280) { HEADROOM } else { 1.0 }
}

impl TrainingSet {
    pub fn outcomes(&self, row: usize) -> Outcomes<'_> {
        Outcomes { values: self.values.row(row), ranks: self.ranks.row(row), labels: self.labels.row(row) }
    }

    pub fn problem_count(&self) -> usize {
        self.features.row_count()
    }

    pub fn algorithm_count(&self) -> usize {
        self.values.column_count()
    }

    /// One for each algorithm, or none at all where none has parameters.
    pub fn points(&self) -> &[Point] {
        self.configurations.as_ref().map_or(&[], |configurations| &configurations.points)
    }

    /// Multiplying a value by this makes lower better.
    pub fn cost_sign(&self) -> f64 {
        if self.maximize { -1.0 } else { 1.0 }
    }

    /// Multiplying a value by this makes lower better, and makes it safe to sum. It reads every value.
    pub fn cost_factor(&self) -> f64 {
        self.cost_sign() * safe_scale(self.values.cells())
    }

    /// The value of a run that failed is a penalty, so only some values need be their runs' times.
    pub(crate) fn are_runtimes(&self) -> bool {
        let values = self.values.cells();
        let times = values.iter().zip(self.runtimes.cells()).filter(|(value, seconds)| value == seconds);
        !self.maximize && 10 * times.count() > values.len()
    }

    /// Unless it is logarithmic, it reads every value.
    pub(crate) fn cost_scale(&self) -> CostScale {
        self.slowdown_scale().unwrap_or_else(|| CostScale::Linear { factor: self.cost_factor() })
    }

    pub(crate) fn slowdown_scale(&self) -> Option<CostScale> {
        self.by_slowdown.then_some(CostScale::Logarithmic { shortest: self.shortest_time })
    }

    /// Whether a row has ranks and labels.
    pub fn is_ranked(&self, row: usize) -> bool {
        self.labels.row(row).cells().iter().any(Option::is_some)
    }

    pub fn ranked_rows(&self) -> Vec<usize> {
        (0..self.problem_count()).filter(|&row| self.is_ranked(row)).collect()
    }

    /// Whether a row can be a neighbour. Without any feature value it is near nothing.
    pub fn has_features(&self, row: usize) -> bool {
        let features = self.features.row(row);
        features.is_empty() || features.iter().any(|value| !value.is_nan())
    }

    /// The rows that can vote as neighbours.
    pub fn voting_rows(&self) -> Vec<usize> {
        (0..self.problem_count()).filter(|&row| self.is_ranked(row) && self.has_features(row)).collect()
    }

    /// The algorithms that were run on a problem, whatever came of it, or that have a given label or rank.
    pub fn attempted(&self, row: usize) -> impl Iterator<Item = usize> {
        self.values.row(row).entries().chain(self.stopped.row(row).entries()).map(|(algorithm, _)| algorithm)
    }

    pub fn attempt_count(&self, row: usize) -> usize {
        self.values.row(row).cells().len() + self.stopped.row(row).cells().len()
    }

    /// What validation holds out together among these rows, numbered consecutively from 0: their groups, or with
    /// fewer than `fewest` of those, each problem with its twins.
    pub fn validation_groups(&self, rows: &[usize], fewest: usize) -> Vec<u32> {
        let groups = renumbered(rows.iter().map(|&row| self.groups[row]));
        if group_count(&groups) >= fewest { groups } else { twin_numbers(&self.features.select_rows(rows)) }
    }

    /// These rows alone, at the same scale.
    pub fn subset(&self, rows: &[usize]) -> Self {
        self.with_features(rows, self.features.select_rows(rows))
    }

    /// The same problems with only the features that are no vectors.
    pub fn without_vectors(&self) -> Cow<'_, Self> {
        if self.vectors.is_empty() {
            return Cow::Borrowed(self);
        }
        let columns = self.single_columns();
        let cells = self.features.rows().flat_map(|row| columns.iter().map(|&column| row[column]));
        let features = Matrix::new(self.problem_count(), columns.len(), cells.collect());
        Cow::Owned(Self {
            categories: columns.iter().map(|&column| self.categories[column].clone()).collect(),
            vectors: Vec::new(),
            scale: Arc::new(self.scale.select(columns.iter().copied())),
            ..self.with_features(&Vec::from_iter(0..self.problem_count()), features)
        })
    }

    /// The columns that belong to no vector.
    pub(crate) fn single_columns(&self) -> Vec<usize> {
        let is_single = |column: &usize| !self.vectors.iter().any(|vector| vector.contains(column));
        (0..self.features.column_count()).filter(is_single).collect()
    }

    fn with_features(&self, rows: &[usize], features: Matrix) -> Self {
        Self {
            features,
            categories: self.categories.clone(),
            vectors: self.vectors.clone(),
            scale: self.scale.clone(),
            groups: rows.iter().map(|&row| self.groups[row]).collect(),
            values: self.values.select_rows(rows),
            maximize: self.maximize,
            by_slowdown: self.by_slowdown,
            shortest_time: self.shortest_time,
            relative: self.relative,
            size_columns: self.size_columns,
            configurations: self.configurations.clone(),
            ranks: self.ranks.select_rows(rows),
            labels: self.labels.select_rows(rows),
            runtimes: self.runtimes.select_rows(rows),
            stopped: self.stopped.select_rows(rows),
            inapplicable: self.inapplicable.select_rows(rows),
            disagreements: rows.iter().map(|&row| self.disagreements[row].clone()).collect(),
        }
    }

    /// About how much memory it takes.
    pub fn bytes(&self) -> usize {
        let outcomes = self.values.bytes() + self.ranks.bytes() + self.labels.bytes() + self.runtimes.bytes();
        let disagreements: usize = self.disagreements.iter().map(|pairs| size_of_val(&**pairs)).sum();
        let configurations = self.configurations.as_deref().map_or(0, Configurations::bytes);
        size_of_val(self.features.cells()) + outcomes + self.stopped.bytes() + disagreements + configurations
    }

    /// A training set for tests, in which each problem is its own group and first place is appropriate.
    #[cfg(test)]
    pub fn from_values(features: Matrix, values: Matrix, maximize: bool) -> Self {
        use whichalgo_core::stats::ranks::average_ranks;
        let problems = values.row_count();
        let rank_row = |row: &[f64]| {
            let costs: Vec<f64> = row.iter().map(|&value| if maximize { -value } else { value }).collect();
            let known = costs.iter().filter(|cost| !cost.is_nan()).count() as f64;
            let stretched = |rank: f64| 1.0 + (rank - 1.0) * (row.len() - 1) as f64 / (known - 1.0);
            average_ranks(&costs).into_iter().map(stretched).collect::<Vec<f64>>()
        };
        let dense_ranks = Matrix::from_rows(values.column_count(), values.rows().map(rank_row));
        let best_rank = |row: usize| dense_ranks.row(row).iter().copied().fold(f64::NAN, f64::min);
        let values = Sparse::from_dense(&values);
        let ranks = values.map(|row, algorithm, _| dense_ranks.row(row)[algorithm]);
        let mut stopped = Sparse::new(values.column_count());
        (0..problems).for_each(|_| stopped.push_entries([]));
        Self {
            inapplicable: stopped.map(|_, _, _| ()),
            stopped,
            categories: vec![None; features.column_count()],
            vectors: Vec::new(),
            scale: Arc::new(Scale::fit(crate::neighbors::Scaling::MinMax, &features, &[])),
            features,
            groups: (0..problems as u32).collect(),
            maximize,
            by_slowdown: false,
            shortest_time: crate::shortest_time(values.cells()),
            relative: None,
            size_columns: None,
            configurations: None,
            labels: ranks.map(|row, _, rank| (!rank.is_nan()).then_some(rank == best_rank(row))),
            ranks,
            runtimes: values.map(|_, _, _| f64::NAN),
            values,
            disagreements: vec![Vec::new(); problems],
        }
    }
}
