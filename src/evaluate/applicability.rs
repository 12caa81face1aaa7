//! Where the algorithms can run, learned for each split without its held-out problems.

use whichalgo_core::control::Control;
use whichalgo_core::error::Result;
use whichalgo_core::parallel::Parallel;
use whichalgo_learn::{Applicability, TrainingSet};

use super::splits::{FOLDS, Split};

/// The problems times features times algorithms that all the fits together may read: about a second's work.
const MOST_WORK: usize = 100_000_000;

pub(super) struct HeldOutApplicability {
    /// The split at position p has model p, counted round.
    models: Vec<Applicability>,
}

impl HeldOutApplicability {
    /// Where each problem or group is a split and that would take too many fits, splits share a model, which sees
    /// none of them.
    pub fn fit(
        training: &TrainingSet,
        splits: &[Split],
        leaves_one_out: bool,
        control: &Control,
    ) -> Result<Self> {
        if training.inapplicable.cells().is_empty()
            && !Applicability::has_missing_runs(training, 0..training.problem_count())
        {
            return Ok(Self { models: vec![Applicability::default()] });
        }
        let work = training.features.cells().len().saturating_mul(training.algorithm_count());
        let most_fits = if leaves_one_out { (MOST_WORK / work.max(1)).max(FOLDS) } else { usize::MAX };
        let count = splits.len().min(most_fits);
        let fit = |number: usize| {
            control.check()?;
            let mut is_held_out = vec![false; training.problem_count()];
            for split in splits[number..].iter().step_by(count) {
                split.rows.iter().for_each(|&row| is_held_out[row] = true);
            }
            let rows: Vec<usize> = (0..is_held_out.len()).filter(|&row| !is_held_out[row]).collect();
            Ok(Applicability::fit(training, &rows))
        };
        Ok(Self { models: (0..count).try_par_map(1, fit)? })
    }

    pub fn for_split(&self, position: usize) -> &Applicability {
        &self.models[position % self.models.len()]
    }
}
