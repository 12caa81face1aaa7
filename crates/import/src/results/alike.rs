//! Sums up the tables of an ingest that were read alike, such as a file per algorithm.

use whichalgo_core::error::{Error, Result, counted};
use whichalgo_core::message::{message, setting};

use super::ranking::Standings;
use super::statuses::StatusCounts;
use super::table::{ResultsTable, describe};
use crate::reading::{ColumnRole, Reading, Shown};

/// Gives the first reading of each kind a summary that stands for all of that kind.
pub(super) fn summarise(tables: &[ResultsTable<'_>], readings: &mut [Reading]) -> Result<()> {
    let mut groups: Vec<Vec<usize>> = Vec::new();
    for (position, reading) in readings.iter().enumerate() {
        match groups.iter_mut().find(|group| are_alike(&readings[group[0]], reading)) {
            Some(group) => group.push(position),
            None => groups.push(vec![position]),
        }
    }
    for group in &groups {
        let own: Vec<&ResultsTable<'_>> = group.iter().map(|&position| &tables[position]).collect();
        if let [table] = own[..] {
            check_named_after_file(table, &readings[group[0]], false)?;
            continue;
        }
        let mut summary = readings[group[0]].clone();
        summary.source = format!("{} and {}", summary.source, counted(group.len() - 1, "more file"));
        summary.description = describe(&own);
        for &position in &group[1..] {
            absorb(&mut summary, &readings[position]);
            readings[position].shown = Shown::InSummary;
        }
        let mut statuses = StatusCounts::default();
        for status in group.iter().flat_map(|&position| &readings[position].statuses) {
            statuses.add(&status.word, status.succeeded, status.runs, &status.reason);
        }
        summary.statuses = statuses.into_readings();
        let mut standings = Standings::default();
        own.iter().for_each(|table| standings.absorb(&table.tally.standings));
        let task_of = |problem: &str| own.iter().find_map(|table| table.problem_facts.task_of(problem));
        standings.rank(&mut summary, own[0].tally.is_timed, task_of);
        check_named_after_file(own[0], &summary, summary.ranking.len() > 1)?;
        readings[group[0]].shown = Shown::AsSummary(summary.into());
    }
    Ok(())
}

/// Files of different algorithms have results on the same problems. Otherwise their names may mean anything.
fn check_named_after_file(table: &ResultsTable<'_>, reading: &Reading, do_meet: bool) -> Result<()> {
    if do_meet || !table.plan.needs_other_files {
        return Ok(());
    }
    Err(Error::input(message![
        "there is no column \"algorithm\", and no file of another algorithm has these problems; say which column \
         it is with ",
        setting("column").to("algorithm=NAME"),
        ", or name the algorithm with ",
        setting("algorithm").to("NAME")
    ])
    .in_file(&reading.source))
}

fn are_alike(first: &Reading, second: &Reading) -> bool {
    let keys = |reading: &Reading| {
        let is_key = |role| matches!(role, ColumnRole::Problem | ColumnRole::Algorithm);
        let own = reading.columns.iter().filter(|column| is_key(column.role));
        Vec::from_iter(own.map(|column| (column.role, column.name.clone())))
    };
    let metric = |reading: &Reading| reading.objective.as_ref().map(|objective| objective.metric.clone());
    // A tool's columns may differ with the parameters that were searched.
    first.layout == second.layout
        && first.tool == second.tool
        && metric(first) == metric(second)
        && (first.tool.is_some() || keys(first) == keys(second))
}

fn absorb(summary: &mut Reading, other: &Reading) {
    let known: foldhash::HashSet<(ColumnRole, String)> =
        summary.columns.iter().map(|column| (column.role, column.name.clone())).collect();
    let new = other.columns.iter().filter(|column| !known.contains(&(column.role, column.name.clone())));
    summary.columns.extend(new.cloned());
    let used = summary.columns.iter().filter(|column| column.role != ColumnRole::Ignore);
    let used: foldhash::HashSet<String> = used.map(|column| column.name.clone()).collect();
    summary.columns.retain(|column| column.role != ColumnRole::Ignore || !used.contains(&column.name));
    for metric in &other.metrics {
        if summary.metrics.iter().all(|own| own.name != metric.name) {
            summary.metrics.push(metric.clone());
        }
    }
}
