//! Prepares the exports of searches over configurations.

use arrow_array::StringArray;
use whichalgo_core::algorithm::ParameterValue;
use whichalgo_core::error::{Result, counted};
use whichalgo_core::message::{Field, notice};
use whichalgo_core::vocabulary::Words;
use whichalgo_tables::{Block, Rows};

use super::{are_highest, problem_columns, required_cells, row_keys};
use crate::Inputs;
use crate::columns::text;
use crate::results::literals;

/// Optuna keeps all of a trial's constraints in the column of this name, or each in one that starts with it.
const CONSTRAINTS: &str = "system_attrs_constraints";
/// The status of an infeasible trial. From a solver, `infeasible` itself is an answer.
const INFEASIBLE: &str = "constraint_exceeded";

/// Optuna calls a trial complete although it broke a constraint, and such trials often have the best values.
pub(super) fn fail_infeasible_trials(rows: &mut Rows, mut whole: Block, _: &Inputs) -> Result<Block> {
    let mut is_infeasible = vec![false; whole.len()];
    for column in (0..rows.header.len()).filter(|&column| rows.header[column].starts_with(CONSTRAINTS)) {
        let cells = rows.texts(&whole, column)?;
        for (row, is_infeasible) in is_infeasible.iter_mut().enumerate() {
            *is_infeasible |= text(&cells, row).is_some_and(|cell| breaks_constraint(cell, column, rows));
        }
    }
    if is_infeasible.contains(&true) {
        let states = required_cells(rows, &whole, "state")?;
        let status = |row: usize| match text(&states, row) {
            Some(state) if is_infeasible[row] && state.ends_with("COMPLETE") => Some(INFEASIBLE),
            state => state,
        };
        let statuses: StringArray = (0..whole.len()).map(status).collect();
        rows.set_column(&mut whole, "state", statuses);
    }
    Ok(whole)
}

/// A constraint holds where its value is at most zero.
fn breaks_constraint(cell: &str, column: usize, rows: &Rows) -> bool {
    let is_positive = |value: &ParameterValue| match value {
        ParameterValue::Boolean(is_broken) => *is_broken,
        other => other.to_string().parse::<f64>().is_ok_and(|number| number > 0.0),
    };
    match literals::sequence(cell) {
        Some(values) => values.iter().any(is_positive),
        None => match rows.number(cell, column) {
            Some(number) => number > 0.0,
            None => is_positive(&literals::python_value(cell)),
        },
    }
}

/// Ray Tune lists the last report of every trial, also of one that crashed or still runs.
///
/// `done` alone does not tell, as it stays false where a training function simply returns. Such a trial has
/// finished if it got as far as any other with its budget.
pub(super) fn fail_unfinished_trials(rows: &mut Rows, mut whole: Block, inputs: &Inputs) -> Result<Block> {
    let Some(done) = rows.find("done").filter(|_| !inputs.maps("done")) else { return Ok(whole) };
    let is_done: Vec<bool> = rows.numbers(&whole, done)?.into_iter().map(|done| done == 1.0).collect();
    let progress = match rows.find("training_iteration") {
        Some(column) => rows.numbers(&whole, column)?,
        None => is_done.iter().map(|&is_done| f64::from(is_done)).collect(),
    };
    let is_budget = |&column: &usize| {
        let name = &rows.header[column];
        name.starts_with("config/")
            && Words::of(name).has_any("epochs iterations iters steps rounds estimators")
    };
    let is_furthest =
        are_highest(&row_keys(rows, &whole, (0..rows.header.len()).filter(is_budget))?, &progress);
    let has_finished = |row: usize| is_done[row] || is_furthest[row];
    let statuses =
        (0..whole.len()).map(|row| Some(if has_finished(row) { "ok" } else { "unfinished" })).collect();
    rows.set_column(&mut whole, "(outcome)", statuses);
    Ok(whole)
}

/// Successive halving scores its candidates on ever more data, and scores on little data say little.
///
/// So each candidate keeps only its last round, and those that missed the last round of all are pruned.
pub(super) fn keep_last_rounds(rows: &mut Rows, mut whole: Block, inputs: &Inputs) -> Result<Block> {
    let (Some(resources), false) = (rows.find("n_resources"), inputs.maps("n_resources")) else {
        return Ok(whole);
    };
    let rounds = rows.numbers(&whole, rows.find("iter").unwrap_or(resources))?;
    let problem = problem_columns(rows, inputs, "problem");
    let candidate = [&problem[..], &settings(rows, &whole, resources)?].concat();
    let keep = are_highest(&row_keys(rows, &whole, candidate)?, &rounds);
    let is_in_final = are_highest(&row_keys(rows, &whole, problem)?, &rounds);
    let is_pruned = |row: usize| !is_in_final[row];
    let statuses: StringArray =
        (0..whole.len()).map(|row| Some(if is_pruned(row) { "pruned" } else { "ok" })).collect();
    let pruned = (0..whole.len()).filter(|&row| keep[row] && is_pruned(row)).count();
    let candidates = counted(pruned, "candidate");
    let notice = notice!(
        Reading,
        "the last round of halving decides: each candidate keeps its highest \"n_resources\", and {candidates} that dropped out earlier count as pruned"
    );
    rows.notice(notice.about(Field::Column, "n_resources"));
    rows.set_column(&mut whole, "(round)", statuses);
    whole.filter(&keep)
}

/// The columns of the settings. Where the resource is a parameter, such as `n_estimators`, it is left out.
fn settings(rows: &Rows, whole: &Block, resources: usize) -> Result<Vec<usize>> {
    let resources = rows.texts(whole, resources)?;
    let mut settings: Vec<usize> = (0..rows.header.len()).collect();
    settings.retain(|&column| rows.header[column].starts_with("param_"));
    settings.retain(|&column| rows.texts(whole, column).is_ok_and(|cells| cells != resources));
    Ok(if settings.is_empty() { Vec::from_iter(rows.find("params")) } else { settings })
}
