//! What each algorithm is worth to a portfolio: a set of algorithms of which the best counts on each problem.

mod failures;
mod gains;
mod subset;

use whichalgo_core::error::{Result, bail, counted};
use whichalgo_core::message::{Field, Notice, message, notice, setting};
use whichalgo_core::stats::ranks::round_for_ranking;
use whichalgo_learn::{HeadToHead, TrainingSet};
#[cfg(feature = "tables")]
use whichalgo_tables::table::{Columns, Table};

use self::failures::PenalizedValues;
use self::gains::Gains;
use crate::options::{LABEL_SETTINGS, Options};
use crate::snapshot::{ProblemSet, ResolvedScope, Snapshot};
use crate::targets::Goal;

/// One algorithm's worth, in the metric's units.
#[derive(Clone, Debug, PartialEq)]
#[non_exhaustive]
pub struct Contribution {
    /// Its name.
    pub algorithm: String,
    /// Its mean value when it runs alone. Where runs are missing, as if all had run on the same problems.
    pub alone: f64,
    /// How much worse the portfolio is without it.
    pub marginal: f64,
    /// Its Shapley value: how much it improves on the algorithms before it, averaged over all their orders.
    pub shapley: f64,
}

/// Some algorithms with their contributions; see [`Snapshot::portfolio`].
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct Portfolio {
    /// The largest Shapley value first.
    pub contributions: Vec<Contribution>,
    /// The mean value of a perfect choice among them.
    pub value: f64,
    /// The mean value of no algorithm at all. The Shapley values add up to its distance from `value`.
    pub empty_value: f64,
    /// What the reader should know.
    pub notices: Vec<Notice>,
}

impl Portfolio {
    /// `algorithm, alone, marginal, shapley, shapley_share`, and the whole portfolio's value as `portfolio`.
    #[cfg(feature = "tables")]
    pub fn to_table(&self) -> Table {
        let all = || self.contributions.iter();
        Columns::new()
            .text("algorithm", all().map(|own| &own.algorithm))
            .number("alone", all().map(|own| own.alone))
            .number("marginal", all().map(|own| own.marginal))
            .number("shapley", all().map(|own| own.shapley))
            .number("shapley_share", all().map(|own| self.shapley_share(own)))
            .number("portfolio", all().map(|_| self.value))
            .table(self.notices.clone())
    }

    /// NaN where no algorithm is better than none.
    pub(crate) fn shapley_share(&self, contribution: &Contribution) -> f64 {
        // Halved, since the distance between two floats may be more than any.
        contribution.shapley / 2.0 / (self.value / 2.0 - self.empty_value / 2.0).abs()
    }
}

pub(crate) fn portfolio(snapshot: &Snapshot, size: Option<usize>, options: &Options) -> Result<Portfolio> {
    options.refuse(LABEL_SETTINGS, "a portfolio")?;
    let scope = snapshot.resolve(&options.scope, None)?;
    scope.require_choice(snapshot.catalog())?;
    let count = scope.algorithms.len();
    if let Some(size) = size.filter(|size| !(1..=count).contains(size)) {
        bail!([Value: size], message!["there is no portfolio of {size} among {count} algorithms; give ", setting("n"), " from 1 to {count}"]);
    }
    let problems = snapshot.problems(&scope, &options.control)?;
    let penalized = PenalizedValues::new(&problems, &scope.goal);
    let gains = Gains::new(&penalized, scope.goal.cost_sign());
    if gains.problem_count() == 0 {
        bail!("no stored problem has results of two or more algorithms, so none can be compared; add some");
    }
    let mut notices = scope.notices.clone();
    notices.extend(caveats(&scope, &problems, &gains));
    notices.extend(penalized.assumed_cutoff.map(|seconds| {
        notice!(
            FailedRuns,
            "a failed run without a cutoff counts as ten times the longest runtime, {seconds} s"
        )
    }));
    let mut members: Vec<usize> = (0..count).collect();
    if let Some(size) = size {
        let found = subset::best(&gains, size, &options.control)?;
        members = found.members;
        if !found.is_proven {
            notices.push(notice!(
                Budget,
                "there are too many sets of {size} to rule them all out; this is the best found"
            ));
        }
    }
    let training = TrainingSet { values: penalized.values, by_slowdown: false, ..problems.training.clone() };
    let alone = HeadToHead::new(&training).mean_values();
    let worth = gains.worth_within(&members);
    let contribution = |&algorithm: &usize| Contribution {
        algorithm: scope.algorithms.names[algorithm].clone(),
        alone: alone[algorithm],
        marginal: worth.marginal[algorithm],
        shapley: worth.shapley[algorithm],
    };
    let mut contributions: Vec<Contribution> = members.iter().map(contribution).collect();
    contributions.sort_by(|a, b| round_for_ranking(b.shapley).total_cmp(&round_for_ranking(a.shapley)));
    Ok(Portfolio { contributions, value: worth.value, empty_value: gains.empty_value(), notices })
}

/// What the figures are means of.
pub(crate) fn unit_of(goal: &Goal) -> String {
    let name = &goal.name;
    if goal.is_relative() {
        format!("the logarithm of the loss in {name} over the default algorithm's")
    } else if goal.time_weight > 0.0 {
        format!("the adjusted ratio of ratios in {name}")
    } else {
        name.clone()
    }
}

fn caveats(scope: &ResolvedScope, problems: &ProblemSet, gains: &Gains) -> Vec<Notice> {
    let empty = if gains.starts_from_failure { "a failure" } else { "the worst result on each problem" };
    let metric = &scope.goal.name;
    let mut notices = vec![
        notice!(Method, "figures are means of {}; the empty portfolio scores {empty}", unit_of(&scope.goal))
            .about(Field::Metric, metric),
    ];
    let has_failures = problems.failures.cells().iter().any(|&share| share > 0.0);
    if has_failures && !gains.starts_from_failure {
        notices.push(notice!(
            FailedRuns,
            message![
                "a failed run counts only as its problem's worst result, so the one algorithm that \
             succeeds on a problem gains nothing by it; give ",
                setting("failure_score"),
                " a number"
            ]
        ));
    }
    let left_out = problems.problems.len() - gains.problem_count();
    if left_out > 0 {
        let count = counted(left_out, "problem");
        let notice = notice!(LeftOut, "{count} with results of fewer than two algorithms count for nothing");
        notices.push(notice.about(Field::Count, left_out));
    }
    if gains.has_missing_runs() {
        notices.push(notice!(
            LittleEvidence,
            "some runs are missing, and an algorithm contributes only where it ran; it may be worth more"
        ));
    }
    notices
}
