//! The best portfolio of a given size, by branch and bound.
//!
//! An algorithm adds less to a larger portfolio, so what several add together is at most the sum of what each
//! adds alone. That bounds every branch.

use whichalgo_core::control::Control;
use whichalgo_core::error::Result;

use super::gains::Gains;

/// The search stops after looking at this many results, which takes a second or two.
const MOST_WORK: usize = 1_000_000_000;
/// It is not begun for larger portfolios than this, which no bound could settle.
const DEEPEST: usize = 64;
/// Totals that differ by less were only summed in another order.
const ROUNDING: f64 = 1e-12;

pub(super) struct Subset {
    /// In order.
    pub members: Vec<usize>,
    pub is_proven: bool,
}

#[derive(Clone, Copy)]
struct Gain {
    problem: usize,
    amount: f64,
}

#[derive(Clone, Copy)]
struct Addition {
    algorithm: usize,
    added: f64,
}

#[derive(Clone)]
struct Partial {
    members: Vec<usize>,
    /// The best member's gain on each problem.
    by_problem: Vec<f64>,
    total: f64,
}

struct Search<'a> {
    by_algorithm: Vec<Vec<Gain>>,
    problems: usize,
    size: usize,
    work: usize,
    control: &'a Control,
}

pub(super) fn best(gains: &Gains, size: usize, control: &Control) -> Result<Subset> {
    let mut by_algorithm = vec![Vec::new(); gains.table.column_count()];
    for (problem, row) in gains.table.rows().enumerate() {
        row.entries().for_each(|(algorithm, amount)| by_algorithm[algorithm].push(Gain { problem, amount }));
    }
    let all: Vec<usize> = (0..by_algorithm.len()).collect();
    let mut search = Search { by_algorithm, problems: gains.problem_count(), size, work: 0, control };
    let mut best = search.greedy()?;
    let mut is_proven = !search.of(&all).is_better_than(&best);
    if !is_proven {
        search.swap_while_better(&mut best)?;
    }
    if !is_proven && size <= DEEPEST {
        search.branch(&search.of(&[]), &all, &mut best)?;
        is_proven = search.work < MOST_WORK;
    }
    best.members.sort_unstable();
    Ok(Subset { members: best.members, is_proven })
}

impl Partial {
    fn is_better_than(&self, other: &Self) -> bool {
        self.total > other.total * (1.0 + ROUNDING)
    }
}

impl Search<'_> {
    fn of(&self, members: &[usize]) -> Partial {
        let mut partial = Partial { members: Vec::new(), by_problem: vec![0.0; self.problems], total: 0.0 };
        members.iter().for_each(|&algorithm| self.add(&mut partial, algorithm));
        partial
    }

    fn add(&self, partial: &mut Partial, algorithm: usize) {
        partial.members.push(algorithm);
        for gain in &self.by_algorithm[algorithm] {
            let best = &mut partial.by_problem[gain.problem];
            partial.total += (gain.amount - *best).max(0.0);
            *best = best.max(gain.amount);
        }
    }

    /// Those that add the most first, and the earlier name among equals.
    fn rank(&mut self, partial: &Partial, algorithms: impl Iterator<Item = usize>) -> Result<Vec<Addition>> {
        let mut candidates = Vec::new();
        for algorithm in algorithms {
            let gains = &self.by_algorithm[algorithm];
            let added =
                gains.iter().map(|gain| (gain.amount - partial.by_problem[gain.problem]).max(0.0)).sum();
            candidates.push(Addition { algorithm, added });
            // Sorting and allocating cost about as much as this many results.
            self.work += gains.len() + 32;
        }
        self.work += self.problems;
        candidates.sort_by(|a, b| b.added.total_cmp(&a.added).then(a.algorithm.cmp(&b.algorithm)));
        self.control.check().map(|()| candidates)
    }

    fn with_best_other(&mut self, mut partial: Partial) -> Result<Partial> {
        let others = (0..self.by_algorithm.len()).filter(|algorithm| !partial.members.contains(algorithm));
        let best = self.rank(&partial, others)?[0];
        self.add(&mut partial, best.algorithm);
        Ok(partial)
    }

    fn greedy(&mut self) -> Result<Partial> {
        let stage = self.control.stage("choosing algorithms", self.size);
        let mut partial = self.of(&[]);
        while partial.members.len() < self.size {
            partial = self.with_best_other(partial)?;
            stage.advance(1)?;
        }
        Ok(partial)
    }

    fn swap_while_better(&mut self, best: &mut Partial) -> Result<()> {
        let mut tried_in_vain = 0;
        while tried_in_vain < self.size && self.work < MOST_WORK {
            let swapped = self.with_best_other(self.of(&best.members[1..]))?;
            if swapped.is_better_than(best) {
                *best = swapped;
                tried_in_vain = 0;
            } else {
                best.members.rotate_left(1);
                tried_in_vain += 1;
            }
        }
        Ok(())
    }

    /// Tries every way to fill `partial` from `allowed` that could beat the best so far.
    fn branch(&mut self, partial: &Partial, allowed: &[usize], best: &mut Partial) -> Result<()> {
        let missing = self.size - partial.members.len();
        if missing == 0 {
            if partial.is_better_than(best) {
                *best = partial.clone();
            }
            return Ok(());
        }
        let candidates = self.rank(partial, allowed.iter().copied())?;
        let order: Vec<usize> = candidates.iter().map(|candidate| candidate.algorithm).collect();
        for (position, next) in candidates.windows(missing).enumerate() {
            let bound = partial.total + next.iter().map(|candidate| candidate.added).sum::<f64>();
            if bound <= best.total * (1.0 + ROUNDING) || self.work >= MOST_WORK {
                break;
            }
            let mut larger = partial.clone();
            self.add(&mut larger, order[position]);
            self.branch(&larger, &order[position + 1..], best)?;
        }
        Ok(())
    }
}
