//! Chooses the solvers that run briefly before any feature is paid for.

use super::gain::Gain;
use super::runs::TimeScale;
use super::slots::{Attempt, Slot, Spread};

const MOST_PRESOLVERS: usize = 3;
const MOST_TIME: f32 = 0.15;
/// A pre-solver is the best of hundreds tried, so its gain must stand this many standard errors clear.
const STANDARD_ERRORS: f32 = 2.0;
/// And must be this share of the gap.
const LEAST_GAIN: f32 = 0.001;

/// A validation problem with the schedule that it got from trees that never saw it.
pub(super) struct PlannedProblem<'a> {
    pub runtimes: &'a [f32],
    pub features: Attempt,
    pub cores: Vec<Vec<Slot>>,
}

impl PlannedProblem<'_> {
    /// The features and the runs after them, when they start this late.
    pub fn starting_at(&self, start: f32) -> Attempt {
        let left = 1.0 - start - self.features.time;
        if left <= 0.0 {
            return Attempt { failure: 1.0, time: 1.0 - start };
        }
        self.features.then(Spread::Narrow.run_within(&self.cores, self.runtimes, left))
    }
}

/// Some pre-solvers, and each problem's PAR10 with them.
pub(super) struct Presolving {
    pub slots: Vec<Slot>,
    pub par10s: Vec<f32>,
}

/// Adds pre-solvers while one surely gains.
pub(super) fn choose(
    problems: &[PlannedProblem<'_>],
    applies_everywhere: &[bool],
    scale: TimeScale,
) -> Presolving {
    let par10s = problems.iter().map(|problem| problem.starting_at(0.0).par10()).collect();
    let mut chosen = Presolving { slots: Vec::new(), par10s };
    while chosen.slots.len() < MOST_PRESOLVERS
        && let Some(longer) = with_another(&chosen, problems, applies_everywhere, scale)
    {
        chosen = longer;
    }
    chosen
}

fn with_another(
    chosen: &Presolving,
    problems: &[PlannedProblem<'_>],
    applies_everywhere: &[bool],
    scale: TimeScale,
) -> Option<Presolving> {
    let spent: f32 = chosen.slots.iter().map(|slot| slot.time).sum();
    let before: Vec<Attempt> =
        problems.iter().map(|own| Spread::Wide.run_all(&chosen.slots, own.runtimes)).collect();
    let is_unused = |&algorithm: &usize| chosen.slots.iter().all(|slot| slot.algorithm != algorithm);
    let mut best = None;
    let mut best_gain = LEAST_GAIN * scale.gap;
    for time in scale.lengths.into_iter().filter(|time| spent + time <= MOST_TIME) {
        let after: Vec<Attempt> = problems.iter().map(|own| own.starting_at(spent + time)).collect();
        for algorithm in
            (0..applies_everywhere.len()).filter(|&algorithm| applies_everywhere[algorithm]).filter(is_unused)
        {
            let par10 = |at: usize| {
                let run = Spread::Wide.run(problems[at].runtimes[algorithm], time);
                before[at].then(run).then(after[at]).par10()
            };
            let par10s: Vec<f32> = (0..problems.len()).map(par10).collect();
            let sure_gain = Gain::between(&chosen.par10s, &par10s).at_least(STANDARD_ERRORS);
            if sure_gain > best_gain {
                best_gain = sure_gain;
                best = Some(Presolving {
                    slots: [&chosen.slots[..], &[Slot { algorithm, time }]].concat(),
                    par10s,
                });
            }
        }
    }
    best
}
