//! The section on a log of lone runs: what its choices gained, and how they changed.

use whichalgo_core::error::counted;
use whichalgo_report::charts::{Series, shares_over_time};
use whichalgo_report::markup::{Markup, clip, text};
use whichalgo_report::page::{self, NAME_ROOM, Page, note, number, percent, section, table};

use crate::autotuner::{Estimate, Interval, Log};

const ALGORITHMS_SHOWN: usize = 10;
const MOST_PERIODS: usize = 60;
const SHORTEST_PERIOD: usize = 10;

/// The page on a store that has nothing but a log.
pub(super) fn page(log: &Log) -> Page {
    let notices = log.scope.notices.clone();
    let summary =
        format!("{} · {}", counted(log.requests.count, "request"), clip(&log.scope.goal.name, NAME_ROOM));
    let sections = [gains(log)].into_iter().chain(page::notices(&notices));
    Page { html: page::document("Which algorithm?", &summary, sections), verdict: headline(log), notices }
}

pub(super) fn gains(log: &Log) -> Markup {
    let shown = most_chosen(log);
    let mut estimates = log.evaluate().estimates.into_iter().enumerate().collect::<Vec<_>>();
    // The logged and the learned choices come before the algorithms.
    estimates.retain(|(row, _)| row.checked_sub(2).is_none_or(|column| shown.contains(&column)));
    let headings = ["Choice", "Verdict", "Mean", "Geometric mean", "Effective sample"];
    let blocks = [
        maud::html! { p { (text(headline(log))) } },
        note(format!(
            "What other choices would have given in {}, on the latest {}: doubly robust estimates with 95% intervals, \
             judged against the logged choices. A dash stands where the log made a choice too seldom to tell.",
            clip(&log.scope.goal.name, NAME_ROOM),
            counted(log.requests.latest.len(), "stored request")
        )),
        table(2, headings, estimates.iter().map(|(_, estimate)| cells(estimate))),
        note("The shares of the algorithms that were chosen most, over time."),
        shares(log, &shown),
    ];
    section("log", "What the choices gained", blocks)
}

fn headline(log: &Log) -> String {
    let (Some(account), Some(default)) = (&log.requests.account, &log.requests.default) else {
        return format!("The log has {}.", counted(log.requests.count, "request"));
    };
    let opening = format!("Over {:.0} requests, by its own estimate, the autotuner", account.requests);
    let default = clip(default, NAME_ROOM);
    let amount = number(account.saved.abs());
    let exploring = account.lost_exploring.max(0.0);
    if log.scope.goal.metric.is_some() {
        let verb = if account.saved < 0.0 { "lost" } else { "gained" };
        return format!(
            "{opening} {verb} {amount} in all against {default}. Exploring cost {}.",
            number(exploring)
        );
    }
    format!(
        "{opening} {} {amount} s against {default} ({} of its time). Exploring cost {} s, {} of the {} s spent.",
        if account.saved < 0.0 { "lost" } else { "saved" },
        percent(account.saved.abs() / (account.spent + account.saved)),
        number(exploring),
        percent(exploring / account.spent),
        number(account.spent),
    )
}

fn cells(estimate: &Estimate) -> Vec<Markup> {
    let interval = |interval: Option<Interval>| match interval {
        Some(Interval { value, low, high }) => {
            format!("{} ({} to {})", number(value), number(low), number(high))
        }
        None => number(f64::NAN),
    };
    let cells = [
        clip(&estimate.name, NAME_ROOM),
        estimate.finding.to_string(),
        interval(estimate.mean),
        interval(estimate.geometric_mean),
        format!("{:.0}", estimate.effective_sample_size),
    ];
    cells.map(text).into()
}

fn most_chosen(log: &Log) -> Vec<usize> {
    let mut counts = vec![0_usize; log.scope.algorithms.len()];
    log.requests.latest.iter().for_each(|request| counts[request.algorithm] += 1);
    let mut columns: Vec<usize> = (0..counts.len()).filter(|&column| counts[column] > 0).collect();
    columns.sort_by_key(|&column| std::cmp::Reverse(counts[column]));
    columns.truncate(ALGORITHMS_SHOWN);
    columns
}

fn shares(log: &Log, shown: &[usize]) -> Markup {
    let requests = &log.requests.latest;
    let periods = requests.chunks(requests.len().div_ceil(MOST_PERIODS).max(SHORTEST_PERIOD));
    let series = |&column: &usize| {
        let picks =
            periods.clone().map(|period| period.iter().filter(|request| request.algorithm == column).count());
        let values =
            picks.zip(periods.clone()).map(|(picks, period)| picks as f64 / period.len() as f64).collect();
        Series { name: &log.scope.algorithms.names[column], values }
    };
    shares_over_time(&shown.iter().map(series).collect::<Vec<_>>(), requests.len())
}
