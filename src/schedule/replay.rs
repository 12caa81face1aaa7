//! Scores a schedule on a stored problem, as the 2017 Open Algorithm Selection Challenge did.

use super::timings::{Ending, ProblemTimings, TimedRun, Timings};
use super::{Action, ScheduleStep};

#[derive(Clone, Copy, Debug, PartialEq)]
pub(crate) enum Replayed {
    /// After this many seconds.
    Solved(f64),
    Unsolved,
    /// It reached a run that was never made, or was cut shorter.
    Unknown,
}

/// The seconds that an algorithm would have needed, had its run not been cut short. Nothing leaves that unknown.
type Guess<'a> = &'a dyn Fn(usize) -> Option<f64>;

/// What one step did.
struct Spent {
    seconds: f64,
    solves: bool,
}

impl Timings {
    /// One outcome for each repetition of the problem's runs. The steps come core by core.
    pub(crate) fn replay(&self, row: usize, steps: &[ScheduleStep], guess: Guess<'_>) -> Vec<Replayed> {
        let problem = &self.problems[row];
        let repetitions = problem.runs_by_algorithm().map(<[TimedRun]>::len).max().unwrap_or(1);
        let replay_all_cores = |repetition: usize| {
            let cores = steps.chunk_by(|a, b| a.core == b.core);
            cores
                .map(|steps| self.replay_core(row, steps, repetition, guess))
                .fold(Replayed::Unsolved, earlier)
        };
        (0..repetitions).map(replay_all_cores).collect()
    }

    fn replay_core(
        &self,
        row: usize,
        steps: &[ScheduleStep],
        repetition: usize,
        guess: Guess<'_>,
    ) -> Replayed {
        let problem = &self.problems[row];
        let cutoff = self.cutoff_of(row);
        let mut clock = 0.0;
        for step in steps {
            let spent = match step.action {
                Action::Features => {
                    let outcome = problem.step(&step.name);
                    Some(Spent { seconds: outcome.seconds, solves: outcome.solves })
                }
                Action::Run => {
                    let limit = step.seconds.unwrap_or(f64::INFINITY).min(cutoff - clock);
                    let run = self.stored_run(problem, &step.name, repetition);
                    run.and_then(|run| {
                        spend(run, limit, cutoff).or_else(|| spend_by_guess(run, limit, guess))
                    })
                }
            };
            let Some(spent) = spent else { return Replayed::Unknown };
            if spent.solves && spent.seconds <= cutoff - clock {
                return Replayed::Solved(clock + spent.seconds);
            }
            clock += spent.seconds;
            if clock >= cutoff {
                break;
            }
        }
        Replayed::Unsolved
    }

    /// An algorithm with fewer repetitions than another starts over.
    fn stored_run<'a>(
        &self,
        problem: &'a ProblemTimings,
        name: &str,
        repetition: usize,
    ) -> Option<&'a TimedRun> {
        let names = &self.scope.algorithms.names;
        let runs = problem.runs_by_algorithm().find(|runs| names[runs[0].algorithm] == name)?;
        Some(&runs[repetition % runs.len()])
    }
}

/// Nothing where the stored run ended before the limit without telling what more time would do.
fn spend(run: &TimedRun, limit: f64, cutoff: f64) -> Option<Spent> {
    let was_cut_short = match run.ending {
        Ending::Stopped => true,
        Ending::TimedOut => run.cutoff.is_some_and(|own| own < cutoff),
        Ending::Solved | Ending::Failed => false,
    };
    let solves = run.ending == Ending::Solved && run.seconds <= limit;
    (!was_cut_short || limit <= run.seconds).then_some(Spent { seconds: run.seconds.min(limit), solves })
}

fn spend_by_guess(run: &TimedRun, limit: f64, guess: Guess<'_>) -> Option<Spent> {
    let seconds = guess(run.algorithm)?.max(run.seconds);
    Some(Spent { seconds: seconds.min(limit), solves: seconds <= limit })
}

fn earlier(first: Replayed, second: Replayed) -> Replayed {
    match (first, second) {
        (Replayed::Unknown, _) | (_, Replayed::Unknown) => Replayed::Unknown,
        (Replayed::Solved(first), Replayed::Solved(second)) => Replayed::Solved(first.min(second)),
        (Replayed::Unsolved, other) | (other, Replayed::Unsolved) => other,
    }
}
