//! Prepares the exports of searches over configurations.

use arrow_array::StringArray;
use foldhash::HashMap;
use whichalgo_core::algorithm::ParameterValue;
use whichalgo_core::error::{Result, counted};
use whichalgo_core::message::{Field, notice};
use whichalgo_core::vocabulary::Words;
use whichalgo_tables::{Block, Rows};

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
        let states = super::required_cells(rows, &whole, "state")?;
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
    let budgets = budgets(rows, &whole)?;
    let mut furthest = HashMap::<&str, f64>::default();
    for (budget, &progress) in budgets.iter().zip(&progress) {
        let most = furthest.entry(budget).or_insert(progress);
        *most = most.max(progress);
    }
    let has_finished = |row: usize| is_done[row] || progress[row] == furthest[&*budgets[row]];
    let statuses =
        (0..whole.len()).map(|row| Some(if has_finished(row) { "ok" } else { "unfinished" })).collect();
    rows.set_column(&mut whole, "(outcome)", statuses);
    Ok(whole)
}

/// A text for each trial that is equal where the settings for its length are, such as `config/epochs`.
fn budgets(rows: &Rows, whole: &Block) -> Result<Vec<String>> {
    let is_budget = |&column: &usize| {
        let name = &rows.header[column];
        name.starts_with("config/")
            && Words::of(name).has_any("epochs iterations iters steps rounds estimators")
    };
    let columns = (0..rows.header.len()).filter(is_budget);
    let settings = columns.map(|column| rows.texts(whole, column)).collect::<Result<Vec<_>>>()?;
    let budget =
        |row: usize| format!("{:?}", settings.iter().map(|cells| text(cells, row)).collect::<Vec<_>>());
    Ok((0..whole.len()).map(budget).collect())
}

/// Successive halving scores its candidates on ever more data, and scores on little data say little.
///
/// So each candidate keeps only its last round, and those that missed the last round of all are pruned.
pub(super) fn keep_last_rounds(rows: &mut Rows, whole: Block, inputs: &Inputs) -> Result<Block> {
    let (Some(resources), false) = (rows.find("n_resources"), inputs.maps("n_resources")) else {
        return Ok(whole);
    };
    let rounds = rows.numbers(&whole, rows.find("iter").unwrap_or(resources))?;
    let problems = super::experiments::problem_cells(rows, &whole, inputs, "problem")?;
    let candidates = candidate_names(rows, &whole)?;
    let mut last_of_problem = HashMap::<&str, f64>::default();
    let mut last_of_candidate = HashMap::<(&str, &str), f64>::default();
    for (row, &round) in rounds.iter().enumerate() {
        let last = last_of_problem.entry(&problems[row]).or_insert(round);
        *last = last.max(round);
        let last = last_of_candidate.entry((&problems[row], &candidates[row])).or_insert(round);
        *last = last.max(round);
    }
    let is_final = |row: usize| rounds[row] == last_of_candidate[&(&*problems[row], &*candidates[row])];
    let is_pruned = |row: usize| rounds[row] < last_of_problem[&*problems[row]];
    let keep: Vec<bool> = (0..whole.len()).map(is_final).collect();
    let statuses: StringArray =
        (0..whole.len()).map(|row| Some(if is_pruned(row) { "pruned" } else { "ok" })).collect();
    let pruned = (0..whole.len()).filter(|&row| keep[row] && is_pruned(row)).count();
    let candidates = counted(pruned, "candidate");
    let notice = notice!(
        Reading,
        "the last round of halving decides: each candidate keeps its highest \"n_resources\", and {candidates} that dropped out earlier count as pruned"
    );
    rows.notice(notice.about(Field::Column, "n_resources"));
    let mut whole = whole;
    rows.set_column(&mut whole, "(round)", statuses);
    whole.filter(&keep)
}

/// The settings of each row. Where the resource is a parameter, such as `n_estimators`, it is left out.
fn candidate_names(rows: &Rows, whole: &Block) -> Result<Vec<String>> {
    let resources = super::required_cells(rows, whole, "n_resources")?;
    let is_setting = |&column: &usize| rows.header[column].starts_with("param_");
    let mut settings = Vec::new();
    for column in (0..rows.header.len()).filter(is_setting) {
        settings.extend(Some(rows.texts(whole, column)?).filter(|cells| *cells != resources));
    }
    if settings.is_empty() {
        settings.extend(super::cells(rows, whole, "params")?);
    }
    let name =
        |row: usize| format!("{:?}", settings.iter().map(|cells| text(cells, row)).collect::<Vec<_>>());
    Ok((0..whole.len()).map(name).collect())
}
