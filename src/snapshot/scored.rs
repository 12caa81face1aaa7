//! One problem's outcomes under a scope, and what should be said about them.

use whichalgo_core::error::counted;
use whichalgo_core::message::{Field, Notice, command, message, notice};
use whichalgo_learn::Outcomes;
use whichalgo_learn::sparse::SparseVec;

use crate::targets::{Goal, RelativeValues, Standings, Targets};

/// One problem's values, ranks and labels, for a scope's objective and algorithms.
pub(crate) struct ScoredProblem {
    pub name: String,
    pub targets: Targets,
    /// The targets' ranks, stretched over all the scope's algorithms.
    pub stretched_ranks: SparseVec<f64>,
    pub derived: Standings,
    /// Set where the objective is relative.
    pub relative: Option<RelativeValues>,
}

impl ScoredProblem {
    /// The loss that relative values are ratios to; for a metric in the target's unit, as a share of a constant
    /// prediction's. NaN where the objective is not relative.
    pub fn reference_loss(&self) -> f64 {
        self.relative.as_ref().map_or(f64::NAN, |relative| relative.reference_loss)
    }

    /// What methods learn from.
    pub fn outcomes(&self) -> Outcomes<'_> {
        let values = self.relative.as_ref().map_or(&self.targets.values, |relative| &relative.log_ratios);
        Outcomes {
            values: values.as_row(),
            ranks: self.stretched_ranks.as_row(),
            labels: self.targets.labels.as_row(),
        }
    }
}

/// Counts the problems whose labels deserve a notice.
#[derive(Clone, Copy, Debug, Default)]
pub(crate) struct LabelCaveats {
    untested: usize,
    fell_back: usize,
    overridden: usize,
}

impl LabelCaveats {
    pub fn note(&mut self, targets: &Targets) {
        self.untested += usize::from(targets.untested);
        self.fell_back += usize::from(targets.fell_back);
        self.overridden += usize::from(targets.overridden);
    }

    pub fn join(&mut self, other: Self) {
        self.untested += other.untested;
        self.fell_back += other.fell_back;
        self.overridden += other.overridden;
    }

    pub fn notices(&self, goal: &Goal) -> Vec<Notice> {
        let mut notices = Vec::new();
        let mut add = |count: usize, make: &dyn Fn(String) -> Notice| {
            if count > 0 {
                notices.push(make(counted(count, "problem")).about(Field::Count, count));
            }
        };
        // Relative advice goes by the size of the gains, not by who ties for best.
        if !goal.is_relative() {
            add(self.untested, &|problems| untested_notice(&problems, goal.tolerance));
        }
        add(self.fell_back, &|problems| anova_notice(&problems));
        add(self.overridden, &|problems| Self::overridden_notice(&format!("on {problems}, ")));
        notices
    }

    /// `opening` may say on how many problems.
    pub fn overridden_notice(opening: &str) -> Notice {
        notice!(
            Overridden,
            message![
                "{opening}given labels or ranks override those that the objective gives; ",
                command("remove").with("labels"),
                " and ",
                command("remove").with("ranks"),
                " clear them"
            ]
        )
    }
}

fn untested_notice(problems: &str, tolerance: f64) -> Notice {
    let percent = (tolerance * 1e8).round() / 1e6;
    notice!(
        LittleEvidence,
        "on {problems}, fewer than 5 shared repetitions or folds allow no test, so algorithms within {percent}% \
         of the best value are appropriate"
    )
}

fn anova_notice(problems: &str) -> Notice {
    notice!(
        Fallback,
        "on {problems}, normality or equal variance fails, so Friedman and Holm take the place of ANOVA"
    )
}
