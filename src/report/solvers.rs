//! The sections on portfolios: the contributions, and for runtimes the cactus plot and the schedule.

use maud::html;
use whichalgo_core::error::{Result, counted};
use whichalgo_core::stats::summary::sorted_known;
use whichalgo_report::charts::{self, Curve, Span, Timeline};
use whichalgo_report::markup::{Markup, clip, text};
use whichalgo_report::page::{NAME_ROOM, note, number, percent, table};

use super::contents::StoreContents;
use crate::portfolio::{Portfolio, unit_of};
use crate::queries::Queries;
use crate::schedule::{Action, ScheduleOptions, ScheduleStep, Scheduler, scheduler};

const CONTRIBUTIONS_SHOWN: usize = 15;
const CURVES_SHOWN: usize = 7;
/// Stored problems whose schedules are drawn where no new ones are given.
const EXAMPLES_SHOWN: usize = 6;

pub(super) fn contributions(store: &StoreContents, portfolio: &Portfolio) -> Vec<Markup> {
    let all = &portfolio.contributions;
    let rows = all.iter().take(CONTRIBUTIONS_SHOWN).map(|own| {
        let figures = [own.alone, own.marginal, own.shapley].map(number);
        let cells = [clip(&own.algorithm, NAME_ROOM)].into_iter().chain(figures);
        cells.chain([percent(portfolio.shapley_share(own))]).map(text).collect()
    });
    let mut explanation = format!(
        "A perfect choice among all {} has, in {}, a mean of {}. The marginal contribution is what that loses without \
         an algorithm, which is nothing if another is as good everywhere. The Shapley value shares the credit \
         among those that could stand in for each other.",
        counted(all.len(), "algorithm"),
        clip(&unit_of(&store.scope.goal), 2 * NAME_ROOM),
        number(portfolio.value)
    );
    if all.len() > CONTRIBUTIONS_SHOWN {
        explanation += &format!(" The {CONTRIBUTIONS_SHOWN} of largest Shapley value are shown.");
    }
    vec![note(explanation), table(1, ["Algorithm", "Alone", "Marginal", "Shapley value", "Share"], rows)]
}

pub(super) fn cactus(store: &StoreContents, portfolio: &Portfolio) -> Vec<Markup> {
    let set = &store.set;
    let if_solved = |row: usize, algorithm: usize| {
        if set.failures.row(row)[algorithm] == 0.0 {
            set.training.values.row(row)[algorithm]
        } else {
            f64::NAN
        }
    };
    let fastest = |row: usize| {
        let ran = set.training.values.row(row).known();
        ran.map(|(algorithm, _)| if_solved(row, algorithm)).fold(f64::NAN, f64::min)
    };
    let rows = 0..set.problems.len();
    let mut curves = vec![Curve { name: "perfect choice", seconds: sorted_known(rows.clone().map(fastest)) }];
    for contribution in portfolio.contributions.iter().take(CURVES_SHOWN) {
        let Ok(algorithm) = store.scope.algorithms.names.binary_search(&contribution.algorithm) else {
            continue;
        };
        let seconds = sorted_known(rows.clone().map(|row| if_solved(row, algorithm)));
        curves.push(Curve { name: &contribution.algorithm, seconds });
    }
    let mut explanation = format!(
        "How many of the {} each algorithm solves within a time for each. Further right is better.",
        counted(set.problems.len(), "problem")
    );
    if portfolio.contributions.len() > CURVES_SHOWN {
        explanation += &format!(" The {CURVES_SHOWN} of largest Shapley value are shown.");
    }
    vec![note(explanation), charts::cactus(&curves)]
}

/// A problem and its steps.
struct Drawn {
    problem: String,
    steps: Vec<ScheduleStep>,
}

pub(super) fn schedule(store: &StoreContents, queries: Option<&Queries>) -> Result<Vec<Markup>> {
    let scheduler = scheduler(store.snapshot, &ScheduleOptions::new(), &store.options.for_schedule())?;
    let (drawn, whose) = match queries {
        _ if scheduler.is_static() => {
            (vec![static_schedule(&scheduler)?], "Features do not pay, so the schedule is static.")
        }
        Some(queries) => {
            (new_schedules(&scheduler, queries)?, "The runs after the opening depend on the features.")
        }
        None => (
            stored_schedules(&scheduler, store)?,
            "The runs after the opening depend on the features; some stored problems serve as examples.",
        ),
    };
    let cutoff = scheduler.cutoff();
    let timelines: Vec<Timeline> = drawn.iter().map(|own| timeline(own, cutoff)).collect();
    let explanation = format!(
        "The steps within the cutoff of {} s, until one solves the problem. {whose} \
         Short steps are drawn wider than they are.",
        number(cutoff)
    );
    let mut blocks = vec![note(explanation)];
    if !scheduler.opening().is_empty() {
        let opening: Vec<String> = scheduler.opening().iter().map(describe).collect();
        blocks.push(html! { p { (format!("The opening: {}.", opening.join("; "))) } });
    }
    blocks.push(charts::timelines(&timelines));
    Ok(blocks)
}

fn static_schedule(scheduler: &Scheduler) -> Result<Drawn> {
    Ok(Drawn { problem: "every problem".into(), steps: scheduler.rest(&[])? })
}

fn new_schedules(scheduler: &Scheduler, queries: &Queries) -> Result<Vec<Drawn>> {
    let plans = scheduler.plans(queries, &mut Vec::new())?;
    Ok(queries.problems.iter().cloned().zip(plans).map(|(problem, steps)| Drawn { problem, steps }).collect())
}

fn stored_schedules(scheduler: &Scheduler, store: &StoreContents) -> Result<Vec<Drawn>> {
    let problems = &store.set.problems;
    let draw = |row: usize| {
        let steps = scheduler.plan_for_stored(store.set.training.features.row(row));
        Ok(Drawn { problem: problems[row].name.clone(), steps })
    };
    (0..problems.len()).step_by(problems.len().div_ceil(EXAMPLES_SHOWN)).map(draw).collect()
}

fn describe(step: &ScheduleStep) -> String {
    let name = clip(&step.name, NAME_ROOM);
    match (step.action, step.seconds) {
        (Action::Features, _) => format!("compute {name}"),
        (Action::Run, Some(seconds)) => format!("{name} for {} s", number(seconds)),
        (Action::Run, None) => format!("{name} for the time left"),
    }
}

fn timeline(drawn: &Drawn, cutoff: f64) -> Timeline<'_> {
    let planned: f64 = drawn.steps.iter().filter_map(|step| step.seconds).sum();
    let mut spans = Vec::new();
    for steps in drawn.steps.chunk_by(|a, b| a.action == Action::Features && b.action == Action::Features) {
        let is_run = steps[0].action == Action::Run;
        let seconds = if is_run { steps[0].seconds.unwrap_or(cutoff - planned) } else { 0.0 };
        let description = steps.iter().map(describe).collect::<Vec<_>>().join("; ");
        spans.push(Span { share: seconds / cutoff, is_run, description });
    }
    Timeline { name: &drawn.problem, spans }
}
