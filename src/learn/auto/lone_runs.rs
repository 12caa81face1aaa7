//! How much say the problems with a lone run get beside those on which algorithms were compared.

use super::committee::{Committee, Lesson, Outlook};
use super::evidence::{LOSS, Marks, RANK};
use super::validation::{Exam, FEWEST_GROUPS};
use crate::control::Control;
use crate::error::Result;
use crate::learn::{Settings, TrainingSet};
use crate::stats::summary::mean;

/// A result that can be set beside others on the same problem is worth about this many lone runs.
const LONE_RUNS_PER_RESULT: f64 = 5.0;
/// With fewer compared groups than this, the lone runs get the benefit of the doubt.
const FEWEST_JUDGES: usize = 30;

/// The compared problems, with the first committee's held-out marks for them.
pub(super) struct Judges<'a> {
    pub lesson: &'a Lesson,
    pub rows: &'a [usize],
    pub held_out: &'a [Marks],
}

impl Judges<'_> {
    /// Teaches the second committee, and sets its share: what its evidence is worth, or less where the
    /// compared problems speak against it.
    pub fn admit(
        &self,
        wider: &Lesson,
        training: &TrainingSet,
        settings: &Settings,
        control: &Control,
    ) -> Result<(Committee, f64)> {
        let wider_row =
            |&row: &usize| wider.problems.partition_point(|&problem| problem < self.lesson.problems[row]);
        let mut rows: Vec<usize> = self.rows.iter().map(wider_row).collect();
        let others: Vec<usize> =
            wider.exam_rows().into_iter().filter(|row| rows.binary_search(row).is_err()).collect();
        rows.extend(others);
        let (committee, held_out) = wider.teach(training, &rows, settings, control)?;

        let results = self.lesson.evidence.marks.cell_count() as f64;
        let lone_runs = wider.evidence.marks.cell_count() as f64 - results;
        let worth = lone_runs / (lone_runs + LONE_RUNS_PER_RESULT * results);
        if self.lesson.split.group_count < FEWEST_GROUPS {
            return Ok((committee, worth));
        }
        let own = &self.lesson.evidence.priors;
        let exam = self.lesson.exam(self.rows);
        let exam = Exam { truths: self.contrasts(&exam.truths, own), ..exam };
        let challenger = self.contrasts(&held_out, &wider.evidence.priors);
        let incumbent = self.contrasts(self.held_out, own);
        let doubts = if self.lesson.split.group_count < FEWEST_JUDGES { 2.0 } else { 0.0 };
        let verdicts = [LOSS, RANK].map(|mark| exam.judge(&challenger, &incumbent, mark));
        let step = mean(verdicts.map(|verdict| verdict.step + doubts * verdict.error));
        Ok((committee, step.max(0.0).min(worth)))
    }

    /// Whole marks less the mean of their problem, since only the differences between algorithms matter.
    fn contrasts(&self, shifts: &[Marks], priors: &[Marks<f64>]) -> Vec<Marks> {
        let mut shifts = shifts.iter();
        let mut contrasts = Vec::new();
        for &row in self.rows {
            let cells = self.lesson.evidence.marks.row(row).zip(&mut shifts);
            let whole: Vec<Marks<f64>> = cells
                .map(|((algorithm, _), shift)| {
                    std::array::from_fn(|mark| priors[algorithm][mark] + f64::from(shift[mark]))
                })
                .collect();
            let centre: Marks<f64> = std::array::from_fn(|mark| mean(whole.iter().map(|marks| marks[mark])));
            contrasts.extend(
                whole.iter().map(|marks| std::array::from_fn(|mark| (marks[mark] - centre[mark]) as f32)),
            );
        }
        contrasts
    }
}

/// Gives the second committee its share, and the whole say on algorithms that only it knows.
pub(super) fn merge(first: &mut [Outlook], second: &[Outlook], share: f64) {
    for mark in [LOSS, RANK] {
        // The second's marks include the problem's difficulty.
        let gap =
            mean(first.iter().zip(second).map(|(first, second)| first.marks[mark] - second.marks[mark]));
        let gap = if gap.is_nan() { 0.0 } else { gap };
        for (first, second) in first.iter_mut().zip(second) {
            first.marks[mark] = mix(first.marks[mark], second.marks[mark] + gap, share);
        }
    }
    for (first, second) in first.iter_mut().zip(second) {
        first.costs = std::array::from_fn(|part| mix(first.costs[part], second.costs[part], share));
    }
}

pub(super) fn mix(first: f64, second: f64, share: f64) -> f64 {
    if first.is_nan() { second } else { first + share * (second - first) }
}
