//! Makes the learner's training set: a complete table of runtimes, for a bounded number of solvers.
//!
//! A run that was cut short is a lower bound, and one never made is a lower bound of 0. Each takes the runtime
//! of a similar problem on which the solver needed longer than that. A solver fails where it does not apply.

use std::collections::BTreeMap;

use rand::RngExt;
use whichalgo_core::matrix::Matrix;
use whichalgo_core::random::{Random, seeded};
use whichalgo_learn::Applicability;

use super::learn::SolverRuns;
use super::timings::{Ending, TimedRun, Timings};

/// More solvers would slow planning down, and hardly ever be chosen.
const MOST_SOLVERS: usize = 32;
/// With fewer groups, validation holds out single problems.
const FEWEST_GROUPS: usize = 10;
/// How many problems are looked at to find a similar one.
const DONORS_TRIED: usize = 12;
const SHORTEST_RUNTIME: f32 = 1e-12;

/// What is known of a solver's runtime on a problem, as a share of the cutoff.
#[derive(Clone, Copy, PartialEq)]
enum Runtime {
    /// Infinite for a failure.
    Exactly(f32),
    AtLeast(f32),
}

impl Runtime {
    /// Of repeated runs, the median of those that tell how long the solver needs.
    fn of(runs: &[TimedRun], cutoff: f64) -> Self {
        let mut known = Vec::new();
        let mut bound = 0.0f32;
        for run in runs {
            let share = (run.seconds / cutoff) as f32;
            let had_full_time = run.cutoff.is_some_and(|own| own >= cutoff);
            match run.ending {
                Ending::Solved if share <= 1.0 => known.push(share.max(SHORTEST_RUNTIME)),
                Ending::Stopped if share < 1.0 => bound = bound.max(share),
                Ending::TimedOut if share < 1.0 && !had_full_time => bound = bound.max(share),
                _ => known.push(f32::INFINITY),
            }
        }
        known.sort_by(f32::total_cmp);
        known.get(known.len() / 2).map_or(Self::AtLeast(bound), |&median| Self::Exactly(median))
    }

    fn exact(self) -> Option<f32> {
        match self {
            Self::Exactly(share) => Some(share),
            Self::AtLeast(_) => None,
        }
    }
}

/// One problem's runtimes, by algorithm.
type Runtimes = BTreeMap<usize, Runtime>;

pub(super) struct Prepared {
    pub training: SolverRuns,
    /// The scope's algorithm in each column.
    pub algorithms: Vec<usize>,
    /// By the scope's algorithms.
    pub applicability: Applicability,
    /// How many runtimes were filled in.
    pub imputed: usize,
}

/// Nothing where no run on these rows finished within the cutoff.
pub(super) fn prepare(timings: &Timings, rows: &[usize], seed: u64) -> Option<Prepared> {
    let rows: Vec<usize> =
        rows.iter().copied().filter(|&row| !timings.problems[row].runs.is_empty()).collect();
    let runtimes_of = |&row: &usize| -> Runtimes {
        let by_algorithm = timings.problems[row].runs_by_algorithm();
        by_algorithm.map(|runs| (runs[0].algorithm, Runtime::of(runs, timings.cutoff))).collect()
    };
    let known: Vec<Runtimes> = rows.iter().map(runtimes_of).collect();
    let most = MOST_SOLVERS.max(timings.cores.unwrap_or(1));
    let algorithms = shortlist(&known, timings.scope.algorithms.len(), most);
    if algorithms.is_empty() {
        return None;
    }
    let stored = &timings.set.training;
    let applicability = Applicability::fit(stored, &rows);
    let row_of = |(&row, problem): (&usize, &Runtimes)| {
        let eligible = applicability.eligible(stored.features.row(row));
        let never_made = |algorithm| match eligible.contains(algorithm) {
            true => Runtime::AtLeast(0.0),
            false => Runtime::Exactly(f32::INFINITY),
        };
        let cell =
            |&algorithm: &usize| problem.get(&algorithm).copied().unwrap_or_else(|| never_made(algorithm));
        algorithms.iter().map(cell).collect::<Vec<_>>()
    };
    let table = Matrix::from_rows(algorithms.len(), rows.iter().zip(&known).map(row_of));

    let names = &timings.steps.names;
    let outcomes = |row: usize| names.iter().map(move |name| timings.problems[row].step(name));
    let costs = |&row: &usize| {
        outcomes(row).map(|own| (own.seconds / timings.cutoff).min(2.0) as f32).collect::<Vec<_>>()
    };
    let solves = |&row: &usize| outcomes(row).map(|own| own.solves).collect::<Vec<_>>();
    let training = SolverRuns {
        features: stored.features.select_rows(&rows),
        categories: stored.categories.clone(),
        runtimes: complete(&table, &mut seeded(seed, u64::MAX)),
        step_costs: Matrix::from_rows(names.len(), rows.iter().map(costs)),
        step_solves: Matrix::from_rows(names.len(), rows.iter().map(solves)),
        groups: stored.validation_groups(&rows, FEWEST_GROUPS),
        applies_everywhere: algorithms
            .iter()
            .map(|&algorithm| applicability.applies_everywhere(algorithm))
            .collect(),
    };
    let imputed = table.cells().iter().filter(|cell| cell.exact().is_none()).count();
    Some(Prepared { training, algorithms, applicability, imputed })
}

/// The algorithms that ever finish, in order. Of too many, each next one is that which most lowers the PAR10
/// of a perfect choice, and then that which does best alone.
fn shortlist(problems: &[Runtimes], algorithms: usize, most: usize) -> Vec<usize> {
    const TIMEOUT: f32 = 10.0;
    let mut fastest = vec![TIMEOUT; problems.len()];
    let gains = |fastest: &[f32]| {
        let mut gains = vec![0.0; algorithms];
        for (problem, fastest) in problems.iter().zip(fastest) {
            for (&algorithm, runtime) in problem {
                gains[algorithm] += f64::from((fastest - runtime.exact().unwrap_or(TIMEOUT)).max(0.0));
            }
        }
        gains
    };
    let alone = gains(&fastest);
    let mut waiting: Vec<usize> = (0..algorithms).filter(|&algorithm| alone[algorithm] > 0.0).collect();
    if waiting.len() <= most {
        return waiting;
    }
    let mut chosen = Vec::new();
    while chosen.len() < most {
        let added = gains(&fastest);
        waiting.sort_by(|&a, &b| {
            added[b].total_cmp(&added[a]).then(alone[b].total_cmp(&alone[a])).then(a.cmp(&b))
        });
        let best = waiting.remove(0);
        for (problem, fastest) in problems.iter().zip(&mut fastest) {
            *fastest = fastest.min(problem.get(&best).and_then(|runtime| runtime.exact()).unwrap_or(TIMEOUT));
        }
        chosen.push(best);
    }
    chosen.sort_unstable();
    chosen
}

/// A problem's runtime, or the bound on it, for one solver.
#[derive(Clone, Copy)]
struct RuntimeShare {
    row: usize,
    share: f32,
}

fn complete(table: &Matrix<Runtime>, random: &mut Random) -> Matrix<f32> {
    let known = table.cells().iter().map(|cell| cell.exact().unwrap_or(f32::INFINITY));
    let mut runtimes = Matrix::new(table.row_count(), table.column_count(), known.collect());
    for column in 0..table.column_count() {
        let mut cells: Vec<RuntimeShare> = Vec::new();
        for (row, runtime) in table.column(column).enumerate() {
            let (Runtime::Exactly(share) | Runtime::AtLeast(share)) = runtime;
            cells.push(RuntimeShare { row, share });
        }
        // From the longest down, so that a filled-in bound can itself stand in for lower ones. That is how
        // the Kaplan-Meier estimate spreads a censored run over the longer ones.
        cells.sort_by(|a, b| b.share.total_cmp(&a.share));
        for (position, cell) in cells.iter().enumerate() {
            if table.row(cell.row)[column].exact().is_some() {
                continue;
            }
            let longer = &cells[..cells[..position].partition_point(|other| other.share > cell.share)];
            if let Some(donor) = most_similar(table, cell.row, longer, random) {
                runtimes.row_mut(cell.row)[column] = runtimes.row(donor)[column];
            }
        }
    }
    runtimes
}

/// Of some candidates drawn at random, the row on which the other solvers took the most similar times.
fn most_similar(
    table: &Matrix<Runtime>,
    row: usize,
    candidates: &[RuntimeShare],
    random: &mut Random,
) -> Option<usize> {
    let log = |runtime: &Runtime| runtime.exact().map(|share| libm::logf(share.clamp(1e-4, 3.0)));
    let distance = |other: usize| {
        let pairs = table.row(row).iter().zip(table.row(other));
        let gaps: Vec<f32> = pairs.filter_map(|(own, other)| Some((log(own)? - log(other)?).abs())).collect();
        if gaps.is_empty() { f32::INFINITY } else { gaps.iter().sum::<f32>() / gaps.len() as f32 }
    };
    let tries = if candidates.is_empty() { 0 } else { DONORS_TRIED };
    let drawn = (0..tries).map(|_| candidates[random.random_range(0..candidates.len() as u32) as usize].row);
    drawn
        .map(|other| (other, distance(other)))
        .min_by(|(_, a), (_, b)| a.total_cmp(b))
        .map(|(other, _)| other)
}
