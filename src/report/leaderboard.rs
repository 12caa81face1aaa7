//! The leaderboard that opens a report.

use whichalgo_core::error::Result;
use whichalgo_report::markup::{Markup, bold, clip, joined, text};
use whichalgo_report::page::{self, NAME_ROOM, duration, note, number, percent, section};

use super::contents::StoreContents;
use super::or_reason;
use crate::leaderboard::{Placing, leaderboard};
use crate::{Interval, Leaderboard, LeaderboardOptions};

const MOST_PROBLEMS: usize = 10_000;
const MOST_ALGORITHMS: usize = 250;
const TABLE_ROWS: usize = 10;

pub(super) fn sections(store: &StoreContents<'_>) -> Result<Vec<Markup>> {
    const HEADING: &str = "Who wins";
    let mut options = store.options.for_values();
    options.scope.objective.level = store.options.scope.objective.level;
    options.scope.objective.time_objective = None;
    let names = &store.scope.algorithms.names;
    if names.len() > MOST_ALGORITHMS {
        options = options.algorithms(store.best_algorithms(MOST_ALGORITHMS).into_iter().map(|at| &names[at]));
    }
    let sampling_step = store.set.problems.len().div_ceil(MOST_PROBLEMS) as u32;
    let settings = LeaderboardOptions { options, ..LeaderboardOptions::new() };
    let board = match leaderboard(store.snapshot, &settings, sampling_step) {
        Ok(board) => board,
        Err(error) => return Ok(vec![section("leaderboard", HEADING, or_reason(Err(error))?)]),
    };

    let mut explanation =
        "Win rate is the share of the other algorithms beaten on a problem. Those in bold cannot be \
                           told from the first. Ranges are 95% intervals."
            .to_owned();
    if board.placings.len() > TABLE_ROWS {
        explanation += &format!(" These are the first {TABLE_ROWS} of {}.", board.placings.len());
    }
    if names.len() > MOST_ALGORITHMS {
        explanation +=
            &format!(" Of the {} algorithms, only those of best mean rank are compared.", names.len());
    }
    if sampling_step > 1 {
        explanation += &format!(" It rests on about one problem in {sampling_step}.");
    }
    let mut blocks =
        vec![maud::html! { p { (board.sentences().concat()) } }, table(&board), note(explanation)];
    let own_notices = board.notices.iter().filter(|notice| !store.scope.notices.contains(notice));
    blocks.push(maud::html! { ul.note { @for notice in own_notices { li { (notice.text()) } } } });
    let mut sections = vec![section("leaderboard", HEADING, blocks), critical_difference(store, &board)?];
    sections.extend(pareto_front(&board));
    Ok(sections)
}

fn table(board: &Leaderboard) -> Markup {
    let size = if board.is_time { "Slowdown" } else { "Skill" };
    let headings = ["Algorithm", "Problems", "Mean rank", "Win rate", size, "Elo", "Failures", "Median time"];
    page::table(
        1,
        headings,
        board.placings.iter().take(TABLE_ROWS).map(|placing| row(placing, board.is_time)),
    )
}

fn row(placing: &Placing, is_time: bool) -> Vec<Markup> {
    let name = clip(&placing.algorithm, NAME_ROOM);
    let size =
        if is_time { with_range(placing.slowdown, number) } else { with_range(placing.skill, percent) };
    vec![
        if placing.is_tied_with_best { bold(name) } else { text(name) },
        text(placing.problems),
        text(number(placing.mean_rank.value)),
        with_range(Some(placing.win_rate), percent),
        size,
        text(placing.elo.value.round()),
        text(placing.failures),
        text(duration(placing.median_seconds.unwrap_or(f64::NAN))),
    ]
}

fn with_range(figure: Option<Interval>, shown: fn(f64) -> String) -> Markup {
    let Some(Interval { value, low, high }) = figure else { return text(shown(f64::NAN)) };
    let range = maud::html! { @if !low.is_nan() { " " small { (shown(low)) " to " (shown(high)) } } };
    joined([text(shown(value)), range])
}

fn critical_difference(store: &StoreContents<'_>, board: &Leaderboard) -> Result<Markup> {
    let explanation = format!(
        "Mean ranks of up to 20 algorithms; 1 is best. A band joins an algorithm to the next ones that it does \
         not clearly beat, by Wilcoxon's test with Holm's correction at level {}.",
        store.scope.goal.level
    );
    let blocks = [note(explanation), board.critical_difference_markup()?];
    Ok(section("critical", "Which algorithms differ", blocks))
}

/// Nothing without runtimes, or where time is all that is judged.
fn pareto_front(board: &Leaderboard) -> Option<Markup> {
    let chart = board.pareto_front_markup().ok().filter(|_| !board.is_time)?;
    let explanation =
        "The line joins the Pareto front: no other algorithm is both quicker and more often the winner.";
    Some(section("pareto", "Quality against time", [note(explanation), chart]))
}
