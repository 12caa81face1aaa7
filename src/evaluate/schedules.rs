//! Scores a held-out schedule, with every second charged.

use whichalgo_core::error::Result;

use super::charges::timeout_value;
use super::score::Answer;
use super::split_models::ScoredAnswer;
use super::sums::{Achieved, HeldOutProblem, MeasureSums};
use crate::schedule::{Replayed, Scheduler, Timings};
use crate::targets::Goal;

/// A schedule that reaches a run cut short is replayed this often, with that run failing in its share of them.
const DRAWS: u32 = 20;

/// What schedules are learned from and replayed on.
pub(super) struct ScheduleData<'a> {
    pub timings: Timings,
    pub goal: &'a Goal,
}

impl ScheduleData<'_> {
    pub fn answer(
        &self,
        scheduler: &Scheduler,
        row: usize,
        features: &[f64],
        problem: &HeldOutProblem<'_>,
    ) -> Result<ScoredAnswer> {
        let steps = scheduler.plan_for_stored(features);
        let timeout = timeout_value(self.goal, self.timings.cutoff_of(row));
        let mut outcomes = self.timings.replay(row, &steps, &|_| None);
        let is_known = !outcomes.contains(&Replayed::Unknown);
        if !is_known {
            let replay_draw = |draw: u32| {
                let luck = (f64::from(draw) + 0.5) / f64::from(DRAWS);
                self.timings.replay(row, &steps, &|algorithm| Some(guess(problem, algorithm, timeout, luck)))
            };
            outcomes = (0..DRAWS).flat_map(replay_draw).collect();
        }
        let mut mean = Achieved { value: 0.0, failed: 0.0 };
        for outcome in &outcomes {
            let achieved = match *outcome {
                Replayed::Solved(seconds) => Achieved { value: seconds, failed: 0.0 },
                Replayed::Unsolved => Achieved { value: timeout, failed: 1.0 },
                Replayed::Unknown => Achieved { value: f64::NAN, failed: f64::NAN },
            };
            mean.value += achieved.value / outcomes.len() as f64;
            mean.failed += achieved.failed / outcomes.len() as f64;
        }
        Ok(ScoredAnswer {
            sums: MeasureSums::of_achieved(mean, is_known, problem),
            answer: Some(Answer::Schedule(steps)),
        })
    }
}

/// The seconds of a run that was cut short, such that over `luck` from 0 to 1 it scores what a pick of it does.
fn guess(problem: &HeldOutProblem<'_>, algorithm: usize, timeout: f64, luck: f64) -> f64 {
    let failed = f64::from(problem.failures[algorithm]);
    if luck > failed {
        (problem.values[algorithm] - failed * timeout) / (1.0 - failed)
    } else {
        f64::INFINITY
    }
}
