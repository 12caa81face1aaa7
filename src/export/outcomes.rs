//! The columns of what is derived for a batch of problems: labels, ranks and their summary.

use std::collections::BTreeMap;
use std::sync::Arc;

use arrow_array::Int8Array;
use whichalgo_tables::table::Columns;

use crate::snapshot::{ResolvedScope, ScoredProblem};
use crate::targets::Standing;

fn names(problems: &[ScoredProblem]) -> Columns {
    Columns::new().text("problem", problems.iter().map(|problem| &problem.name))
}

pub(super) fn labels(problems: &[ScoredProblem], scope: &ResolvedScope) -> Columns {
    let mut columns = names(problems);
    for (column, name) in scope.algorithms.names.iter().enumerate() {
        let labels = problems.iter().map(|problem| problem.targets.labels[column].map(i8::from));
        columns = columns.array(name, Arc::new(labels.collect::<Int8Array>()));
    }
    columns
}

pub(super) fn ranks(problems: &[ScoredProblem], scope: &ResolvedScope) -> Columns {
    let mut columns = names(problems);
    for (column, name) in scope.algorithms.names.iter().enumerate() {
        columns = columns.number(name, problems.iter().map(|problem| problem.targets.ranks[column]));
    }
    columns
}

struct SummaryRow<'a> {
    problem: &'a ScoredProblem,
    column: usize,
    /// Nothing where the algorithm only has a given label or rank.
    standing: Option<&'a Standing>,
}

fn summary_rows<'a>(
    problem: &'a ScoredProblem,
    scope: &ResolvedScope,
) -> impl Iterator<Item = SummaryRow<'a>> + use<'a> {
    let mut standings = BTreeMap::new();
    standings.extend(problem.targets.labels.as_row().known().map(|(column, _)| (column, None)));
    standings.extend(problem.targets.ranks.as_row().known().map(|(column, _)| (column, None)));
    for standing in &problem.derived.standings {
        standings.extend(scope.algorithms.column(standing.algorithm).map(|column| (column, Some(standing))));
    }
    standings.into_iter().map(move |(column, standing)| SummaryRow { problem, column, standing })
}

pub(super) fn summary(problems: &[ScoredProblem], scope: &ResolvedScope) -> Columns {
    let rows: Vec<SummaryRow<'_>> =
        problems.iter().flat_map(|problem| summary_rows(problem, scope)).collect();
    let tests = || rows.iter().map(|row| row.standing?.tested);
    let friedman = || rows.iter().map(|row| row.problem.derived.friedman);
    Columns::new()
        .text("problem", rows.iter().map(|row| &row.problem.name))
        .text("algorithm", rows.iter().map(|row| &scope.algorithms.names[row.column]))
        .number("value", rows.iter().map(|row| row.problem.targets.values[row.column]))
        .number("rank", rows.iter().map(|row| row.problem.targets.ranks[row.column]))
        .number("mean_block_rank", tests().map(|test| test.map(|(rank, _)| rank)))
        .number("p_value", tests().map(|test| test.map(|(_, p_value)| p_value)))
        .flag("appropriate", rows.iter().map(|row| row.problem.targets.labels[row.column] == Some(true)))
        .count("runs", rows.iter().map(|row| row.standing.map_or(0, |standing| standing.runs as usize)))
        .count(
            "failures",
            rows.iter().map(|row| row.standing.map_or(0, |standing| standing.failures as usize)),
        )
        .number("runtime", rows.iter().map(|row| row.problem.targets.runtimes[row.column]))
        .number("friedman_statistic", friedman().map(|test| test.map(|(statistic, _)| statistic)))
        .number("friedman_p_value", friedman().map(|test| test.map(|(_, p_value)| p_value)))
}
