//! Adds the time of computing features to the runs that were chosen with them.

use whichalgo_core::error::{Result, bail, counted};
use whichalgo_core::message::{Field, Notice, message, notice, setting};
use whichalgo_core::objective::{FailureScore, RUNTIME};
use whichalgo_core::vocabulary::{MetricKind, MetricMeaning, Unit};

use super::sums::FeatureCharge;
use crate::snapshot::ProblemSet;
use crate::targets::Goal;

fn is_in_seconds(goal: &Goal) -> bool {
    let is_time = goal.metric.is_none() || MetricMeaning::of(&goal.name).kind == Some(MetricKind::Time);
    is_time
        && !goal.maximize
        && !goal.is_relative()
        && Unit::in_name(&goal.name).is_none_or(|unit| unit == Unit::Seconds)
}

pub(super) fn require_chargeable(goal: &Goal, problems: &ProblemSet) -> Result<()> {
    if !is_in_seconds(goal) {
        bail!([Metric: goal.name], message!["feature costs are seconds, and cannot be charged to ", format!("{:?}", goal.name), "; use ", setting("metric").to(RUNTIME)]);
    }
    if problems.problems.iter().all(|problem| problem.feature_cost.is_none()) {
        bail!(message![
            "the store has no feature costs to charge; give the problems a `feature_cost` \
             column, or leave ",
            setting("charge_feature_costs"),
            " out"
        ]);
    }
    Ok(())
}

/// Says so where some problems have no cost to charge.
pub(super) fn notice_of_free_features(problems: &ProblemSet) -> Option<Notice> {
    let count = problems.problems.iter().filter(|problem| problem.feature_cost.is_none()).count();
    let free = counted(count, "problem");
    let notice =
        notice!(Optimistic, "the features of {free} have no recorded cost, and are taken to be free");
    (count > 0).then(|| notice.about(Field::Count, count))
}

/// What a run that passes the cutoff counts as.
pub(super) fn timeout_value(goal: &Goal, cutoff: f64) -> f64 {
    match goal.failure_score {
        FailureScore::Value(score) => score,
        _ => (10.0 * cutoff).min(f64::MAX),
    }
}

pub(super) fn feature_charge(goal: &Goal, problems: &ProblemSet, row: usize) -> Option<FeatureCharge> {
    let problem = &problems.problems[row];
    Some(FeatureCharge {
        seconds: problem.feature_cost?,
        cutoff: problem.cutoff,
        timeout_value: timeout_value(goal, problem.cutoff.unwrap_or(f64::NAN)),
    })
}
