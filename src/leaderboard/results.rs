//! The table that a leaderboard is made from: a row for each problem, with a cell for each algorithm that ran.

use whichalgo_core::stats::ranks::average_ranks;
use whichalgo_learn::sparse::Sparse;

use crate::targets::Goal;

/// How one algorithm did on one problem.
#[derive(Clone, Copy)]
pub(super) struct Cell {
    pub algorithm: usize,
    /// From 1, among the cells of its row.
    pub rank: f64,
    /// In the metric's unit. NaN where every run of the problem failed.
    pub value: f64,
    pub seconds: f64,
    pub source: Source,
}

/// What a cell's value rests on.
#[derive(Clone, Copy, PartialEq)]
pub(super) enum Source {
    Succeeded,
    SometimesFailed,
    AlwaysFailed,
    /// A rank or a label that the user gave. The value is that rank.
    Given,
    /// No run: the algorithm kept to easy problems, and counts as having failed.
    Skipped,
}

impl Cell {
    pub fn is_failure(&self) -> bool {
        matches!(self.source, Source::AlwaysFailed | Source::Skipped)
    }

    /// NaN where only a rank is known.
    pub fn loss(&self, goal: &Goal) -> f64 {
        if self.source == Source::Given { f64::NAN } else { goal.loss(self.value) }
    }
}

pub(super) struct Row {
    pub problem: String,
    pub group: String,
    pub cutoff: Option<f64>,
    /// The loss of the algorithm that skill is relative to, which need not have a cell. NaN where it did not run.
    pub reference_loss: f64,
    /// In the order of the algorithms.
    pub cells: Vec<Cell>,
}

impl Row {
    pub fn cell(&self, algorithm: usize) -> Option<&Cell> {
        self.cells.binary_search_by_key(&algorithm, |cell| cell.algorithm).ok().map(|at| &self.cells[at])
    }

    /// Makes the ranks run from 1 again, after cells came or went.
    pub fn rank_again(&mut self) {
        let ranks = average_ranks(&Vec::from_iter(self.cells.iter().map(|cell| cell.rank)));
        self.cells.iter_mut().zip(ranks).for_each(|(cell, rank)| cell.rank = rank);
    }
}

pub(super) struct Results {
    /// In the order of their names.
    pub algorithms: Vec<String>,
    pub rows: Vec<Row>,
}

impl Results {
    pub fn cells(&self) -> impl Iterator<Item = &Cell> {
        self.rows.iter().flat_map(|row| &row.cells)
    }

    pub fn position(&self, algorithm: &str) -> Option<usize> {
        self.algorithms.iter().position(|name| name == algorithm)
    }

    pub fn compares_any(&self) -> bool {
        self.rows.iter().any(|row| row.cells.len() > 1)
    }

    /// By algorithm, how many of its cells meet a condition.
    pub fn count(&self, counts: impl Fn(&Cell) -> bool) -> Vec<usize> {
        let mut counted = vec![0; self.algorithms.len()];
        self.cells().filter(|cell| counts(cell)).for_each(|cell| counted[cell.algorithm] += 1);
        counted
    }

    /// A number for each cell. Those that are not finite are left out.
    pub fn numbers(&self, number: impl Fn(&Cell) -> f64) -> Sparse<f64> {
        let mut numbers = Sparse::new(self.algorithms.len());
        for row in &self.rows {
            let entries = row.cells.iter().map(|cell| (cell.algorithm, number(cell)));
            numbers.push_entries(entries.filter(|(_, number)| number.is_finite()));
        }
        numbers
    }

    /// Drops the other algorithms, and the problems that only they ran on.
    pub fn keep_algorithms(&mut self, is_kept: &[bool]) {
        if !is_kept.contains(&false) {
            return;
        }
        let mut positions = Vec::new();
        for (name, &is_kept) in std::mem::take(&mut self.algorithms).into_iter().zip(is_kept) {
            positions.push(self.algorithms.len());
            self.algorithms.extend(is_kept.then_some(name));
        }
        for row in &mut self.rows {
            row.cells.retain(|cell| is_kept[cell.algorithm]);
            row.cells.iter_mut().for_each(|cell| cell.algorithm = positions[cell.algorithm]);
            row.rank_again();
        }
        self.rows.retain(|row| !row.cells.is_empty());
    }

    /// By algorithm, whether it is in the largest set whose members are linked by shared problems.
    pub fn largest_linked_set(&self) -> Vec<bool> {
        let mut sets: Vec<usize> = (0..self.algorithms.len()).collect();
        for pair in self.rows.iter().flat_map(|row| row.cells.windows(2)) {
            let kept = sets[pair[0].algorithm];
            let joined = sets[pair[1].algorithm];
            if kept != joined {
                sets.iter_mut().filter(|set| **set == joined).for_each(|set| *set = kept);
            }
        }
        let mut sizes = vec![0; sets.len()];
        sets.iter().for_each(|&set| sizes[set] += 1);
        let largest = sets.iter().rev().max_by_key(|&&set| sizes[set]);
        sets.iter().map(|set| Some(set) == largest).collect()
    }
}

/// Puts values on a scale on which lower is better, and on which problems of any unit compare.
#[derive(Clone, Copy)]
pub(super) enum CostScale {
    /// For losses and times. A zero counts as the `least` value above it.
    Logarithmic {
        least: f64,
    },
    Linear {
        sign: f64,
    },
}

impl CostScale {
    pub fn new(results: &Results, goal: &Goal) -> Self {
        let values = || results.cells().map(|cell| cell.value);
        if goal.maximize || values().any(|value| value < 0.0) {
            return Self::Linear { sign: goal.cost_sign() };
        }
        Self::Logarithmic { least: values().filter(|&value| value > 0.0).reduce(f64::min).unwrap_or(1.0) }
    }

    pub fn cost(self, cell: &Cell) -> f64 {
        match self {
            Self::Logarithmic { least } => libm::log(cell.value.clamp(least, f64::MAX)),
            Self::Linear { sign } => sign * cell.value,
        }
    }
}
