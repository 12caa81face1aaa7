//! The default method: learners blended by validation on held-out groups, or the baseline where none helps.
//!
//! One committee learns from the problems on which algorithms were compared. Problems with a lone run never
//! reach it: they go to a second committee, which gets a say only as far as it does no harm on the first's.

mod committee;
mod decide;
mod evidence;
mod linear;
mod lone_runs;
mod spread;
#[cfg(test)]
mod tests;
mod validation;

use serde::{Deserialize, Serialize};

use self::committee::{Committee, Lesson, Outlook};
use self::decide::Rules;
use self::evidence::{LOSS, Scope};
use self::lone_runs::{Judges, merge, mix};
use self::validation::FEWEST_GROUPS;
use super::forest::{MOST_ROWS, MOST_TARGETS, sample};
use super::{Learner, Prediction, Settings, TrainingSet};
use crate::control::Control;
use crate::error::{Result, counted};
use crate::random::seeded;

/// Beyond these, compared problems and lone runs are each sampled, which bounds the memory.
const MOST_PROBLEMS: usize = 131_072;
const MOST_CELLS: usize = 4_000_000;

#[derive(Debug, Serialize, Deserialize)]
pub(crate) struct Auto {
    compared: Committee,
    /// With its share in the advice.
    every_run: Option<(Committee, f64)>,
    rules: Rules,
    notices: Vec<String>,
}

impl Learner for Auto {
    fn fit(training: &TrainingSet, settings: &Settings, control: &Control) -> Result<Self> {
        control.check()?;
        let (ranked, lone, left_out) = choose_problems(training, settings.seed);
        let wider = (!lone.is_empty()).then(|| {
            let mut problems = [ranked.as_slice(), &lone].concat();
            problems.sort_unstable();
            Lesson::new(training, problems, Scope::EveryRun, settings.seed)
        });
        let lesson = Lesson::new(training, ranked, Scope::Compared, settings.seed);
        let exam_rows = lesson.exam_rows();
        let (compared, held_out) = lesson.teach(training, &exam_rows, settings, control)?;
        let judges = Judges { lesson: &lesson, rows: &exam_rows, held_out: &held_out };
        let every_run =
            wider.as_ref().map(|wider| judges.admit(wider, training, settings, control)).transpose()?;

        let uses_features = compared.uses_features()
            || every_run.as_ref().is_some_and(|(committee, share)| committee.uses_features() && *share > 0.1);
        let rules = Rules {
            uses_features,
            cost_sign: training.cost_sign(),
            least_doubt: 0.5 / (lesson.problems.len() + 1) as f64,
        };
        let mut notices = notices(wider.as_ref().unwrap_or(&lesson), left_out, uses_features);
        if lesson.problems.is_empty() {
            notices.push(
                "no problem has runs of two algorithms, so auto gives each a probability of 0.5".into(),
            );
        }
        Ok(Self { compared, every_run, rules, notices })
    }

    fn predict(&self, features: &[f64]) -> Prediction {
        self.rules.decide(&self.outlooks(features, self.rules.uses_features))
    }

    fn pick(&self, features: &[f64]) -> usize {
        self.rules.pick(&self.outlooks(features, false))
    }

    fn notices(&self) -> Vec<String> {
        self.notices.clone()
    }

    fn importances(&self) -> Option<Vec<f64>> {
        let second =
            self.every_run.as_ref().and_then(|(committee, share)| Some((committee.importances()?, *share)));
        match (self.compared.importances(), second.filter(|_| self.rules.uses_features)) {
            (Some(first), Some((second, share))) => {
                Some(first.iter().zip(second).map(|(&first, &second)| mix(first, second, share)).collect())
            }
            (first, second) => first.or(second.map(|(second, _)| second)).map(<[f64]>::to_vec),
        }
    }
}

impl Auto {
    fn outlooks(&self, features: &[f64], local_ranges: bool) -> Vec<Outlook> {
        let mut outlooks = self.compared.outlooks(features, local_ranges);
        if let Some((committee, share)) = &self.every_run
            && (*share > 0.0 || outlooks.iter().any(|outlook| outlook.marks[LOSS].is_nan()))
        {
            merge(&mut outlooks, &committee.outlooks(features, local_ranges), *share);
        }
        outlooks
    }
}

/// The compared problems to learn from, those with a lone run, and how many sampling left out.
fn choose_problems(training: &TrainingSet, seed: u64) -> (Vec<usize>, Vec<usize>, usize) {
    let runs = |problem: usize| training.values.row(problem).iter().filter(|value| value.is_finite()).count();
    let ranked = training.ranked_rows();
    let is_lone = |problem: &usize| ranked.binary_search(problem).is_err() && runs(*problem) > 0;
    let lone: Vec<usize> = (0..training.problem_count()).filter(is_lone).collect();
    let usable = ranked.len() + lone.len();
    let runs_each = ranked.iter().map(|&problem| runs(problem)).sum::<usize>() / ranked.len().max(1);
    let most = (MOST_CELLS / runs_each.max(1)).clamp(1000, MOST_PROBLEMS);
    let mut random = seeded(seed, u64::MAX - 1);
    let ranked = sample(ranked, most, &mut random);
    let lone = sample(lone, MOST_PROBLEMS, &mut random);
    let left_out = usable - ranked.len() - lone.len();
    (ranked, lone, left_out)
}

fn notices(lesson: &Lesson, left_out: usize, uses_features: bool) -> Vec<String> {
    let problems = lesson.problems.len();
    let mut notices = Vec::new();
    if lesson.split.group_count < FEWEST_GROUPS {
        notices.push(format!(
            "auto falls back on the baseline: it has {} to learn from, and needs {FEWEST_GROUPS} to test \
             whether the features help",
            counted(problems, "problem"),
        ));
    } else if !uses_features {
        notices
            .push("auto falls back on the baseline: the features did not help on held-out problems".into());
    } else if lesson.split.ignores_groups {
        notices.push(format!(
            "with fewer than {FEWEST_GROUPS} groups, auto validated on single problems, so its advice may not \
             carry over to a new group"
        ));
    }
    if left_out > 0 {
        notices.push(format!(
            "auto learned from a sample of {problems} of the {} problems",
            problems + left_out
        ));
    }
    if problems > MOST_ROWS && uses_features {
        notices.push(format!(
            "auto grew each tree on its own sample of at most {MOST_ROWS} of {problems} problems"
        ));
    }
    if lesson.evidence.priors.len() > 10 * MOST_TARGETS && uses_features {
        notices.push(format!(
            "each of auto's trees chose its splits on {MOST_TARGETS} random mixtures of the {} algorithms",
            lesson.evidence.priors.len(),
        ));
    }
    notices
}
