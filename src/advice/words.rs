//! What advice has to say beside its table.

use whichalgo_core::message::{Field, Notice, command, message, notice};

use super::{Advice, FiredRule};

/// The rules of more problems than this are too many to read.
const MOST_PROBLEMS_EXPLAINED: usize = 3;
const MOST_RULES_EXPLAINED: usize = 10;
const MOST_FEATURES_EXPLAINED: usize = 3;

impl Advice {
    /// What the tables have no column for, to show beside them: the task, the rules that fired for the first
    /// few problems, and the features that the model relies on.
    pub fn explanation(&self) -> Vec<Notice> {
        let mut notices =
            Vec::from_iter(self.task.as_deref().map(|task| task_notice(task, self.target.as_deref())));
        for answer in self.answers.iter().take(MOST_PROBLEMS_EXPLAINED) {
            let problem = &answer.problem;
            let rules = answer.surest_rules();
            for rule in rules.iter().take(MOST_RULES_EXPLAINED) {
                notices.push(
                    notice!(Method, "rule fired for {problem:?}: {rule}").about(Field::Problem, problem),
                );
            }
            if let Some(rest @ 1..) = rules.len().checked_sub(MOST_RULES_EXPLAINED) {
                let all = command("rules");
                notices.push(notice!(
                    Method,
                    message!["{rest} more fired for {problem:?}; ", all, " lists them all"]
                ));
            }
        }
        if let Some(features) = self.main_features() {
            notices.push(notice!(Method, "across all stored problems, the model relies most on {features}"));
        }
        notices
    }

    /// The first few of the [`importances`](Self::importances) in words, as in `rows (40%), classes (12%)`.
    pub fn main_features(&self) -> Option<String> {
        let describe = |(name, share): &(String, f64)| format!("{name} ({:.0}%)", 100.0 * share);
        let names: Vec<String> =
            self.importances.iter().take(MOST_FEATURES_EXPLAINED).map(describe).collect();
        (!names.is_empty()).then(|| names.join(", "))
    }
}

pub(super) fn task_notice(task: &str, target: Option<&str>) -> Notice {
    let notice = match target {
        Some(target) => {
            notice!(Task, "the task is {task}, with the target {target:?}").about(Field::Column, target)
        }
        None => notice!(Task, "the task is {task}"),
    };
    notice.about(Field::Task, task)
}

impl std::fmt::Display for FiredRule {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        let Self { better, worse, rule, confidence } = self;
        write!(f, "{better} beats {worse} when {rule} (confidence {confidence:.2})")
    }
}
