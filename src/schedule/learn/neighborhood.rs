//! The problems that an opening leaves unsolved, as stand-ins for a new one on which it has failed.

use whichalgo_core::matrix::Matrix;

use super::allocate::Neighbor;
use super::forest::Weighted;
use super::{Slot, SolverRuns};

/// The weight of problems drawn without regard to features, which hedges against the forest being wrong.
const PRIOR_WEIGHT: f32 = 0.05;
const PRIOR_PROBLEMS: usize = 64;
/// More are resampled, which bounds the time of planning.
const MOST_NEIGHBORS: usize = 128;
/// The most problems that a static schedule is fitted to.
const MOST_FOR_STATIC: usize = 2_000;
/// The least time that is planned for, however much the opening takes.
const LEAST_AVAILABLE: f32 = 0.05;

#[derive(Clone, Debug)]
pub(super) struct Unsolved {
    pub rows: Vec<usize>,
    /// By training row, as are the next.
    runtimes: Matrix<f32>,
    opening_times: Vec<f32>,
}

/// Weighted stand-ins for a new problem.
pub(super) struct Neighborhood<'a> {
    pub neighbors: Vec<Neighbor<'a>>,
    /// The time that the opening leaves on them.
    pub available: f32,
}

/// At most `most` of the rows, evenly spread.
pub(super) fn thinned(rows: &[usize], most: usize) -> impl ExactSizeIterator<Item = usize> {
    let count = rows.len().min(most);
    (0..count).map(move |at| rows[at * rows.len() / count])
}

impl Unsolved {
    /// `presolving_time` is how long the pre-solvers hold up a core.
    pub fn after(training: &SolverRuns, presolvers: &[Slot], presolving_time: f32, steps: &[usize]) -> Self {
        let survives = |&row: &usize| {
            let runtimes = training.runtimes.row(row);
            let is_presolved = presolvers.iter().any(|slot| runtimes[slot.algorithm] <= slot.time);
            !is_presolved && training.compute_features(row, steps).failure > 0.0
        };
        let solvable = training.solvable_rows();
        let survivors: Vec<usize> = solvable.iter().copied().filter(survives).collect();
        let opening_time = |row| (presolving_time + training.compute_features(row, steps).time).min(1.0);
        Self {
            rows: if survivors.is_empty() { solvable } else { survivors },
            runtimes: training.runtimes.clone(),
            opening_times: (0..training.problem_count()).map(opening_time).collect(),
        }
    }

    /// Some of the problems, all alike.
    pub fn evenly(&self, rows: &[usize]) -> Neighborhood<'_> {
        let sample = thinned(rows, MOST_FOR_STATIC);
        let weight = 1.0 / sample.len() as f32;
        self.neighborhood(sample.map(|row| Weighted { row: row as u32, weight }).collect())
    }

    /// The forest's neighbours, and a little of all the problems that `is_allowed`.
    pub fn around(&self, found: &[Weighted], is_allowed: impl Fn(usize) -> bool) -> Neighborhood<'_> {
        let prior: Vec<usize> = thinned(&self.rows, PRIOR_PROBLEMS).filter(|&row| is_allowed(row)).collect();
        let prior_weight = if found.is_empty() { 1.0 } else { PRIOR_WEIGHT };
        let weight = prior_weight / prior.len() as f32;
        let mut all: Vec<Weighted> =
            found.iter().map(|own| Weighted { weight: own.weight * (1.0 - prior_weight), ..*own }).collect();
        all.extend(prior.into_iter().map(|row| Weighted { row: row as u32, weight }));
        self.neighborhood(if all.len() > MOST_NEIGHBORS { resampled(&all) } else { all })
    }

    fn neighborhood(&self, weighted: Vec<Weighted>) -> Neighborhood<'_> {
        let spent: f32 = weighted.iter().map(|own| own.weight * self.opening_times[own.row as usize]).sum();
        let neighbor =
            |own: Weighted| Neighbor { weight: own.weight, runtimes: self.runtimes.row(own.row as usize) };
        Neighborhood {
            neighbors: weighted.into_iter().map(neighbor).collect(),
            available: (1.0 - spent).max(LEAST_AVAILABLE),
        }
    }
}

/// Keeps the heavy neighbours, and lets every so many of the light ones stand for the rest.
fn resampled(all: &[Weighted]) -> Vec<Weighted> {
    let unit = 1.0 / (2 * MOST_NEIGHBORS) as f32;
    let mut kept = Vec::new();
    let mut passed_over = unit / 2.0;
    for &neighbor in all {
        if neighbor.weight >= unit {
            kept.push(neighbor);
            continue;
        }
        passed_over += neighbor.weight;
        if passed_over >= unit {
            passed_over -= unit;
            kept.push(Weighted { weight: unit, ..neighbor });
        }
    }
    kept
}
