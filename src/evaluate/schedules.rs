//! Scores a held-out schedule, with every second charged.

use whichalgo_core::error::Result;

use super::charges::timeout_value;
use super::score::Answer;
use super::split_models::ScoredAnswer;
use super::sums::{Achieved, HeldOutProblem, MeasureSums};
use crate::schedule::{Replayed, Scheduler, Timings};
use crate::targets::Goal;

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
        let steps = scheduler.plan_for_stored(features)?;
        let outcomes = self.timings.replay(row, &steps);
        let timeout = timeout_value(self.goal, self.timings.cutoff_of(row));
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
            sums: MeasureSums::of_achieved(mean, problem),
            answer: Some(Answer::Schedule(steps)),
        })
    }
}
