//! The tables of feature steps, and of what each step cost on each problem.

use arrow_array::StringArray;
use whichalgo_core::algorithm::FeatureStep;
use whichalgo_core::error::{Result, list_names};
use whichalgo_core::facts::Problem;
use whichalgo_core::message::{Field, notice};
use whichalgo_tables::{Block, Rows};

use super::columns::{NamedColumn, TableColumns, optional, text};
use super::facts::Seen;
use super::naming::Naming;
use super::{Inputs, each_block};
use crate::Destination;
use crate::reading::{ColumnRole, Layout, Reading};

/// `step`, and any of `requires`, `features` and `default`. Lists are joined by `;`.
pub(super) fn add_steps(
    destination: &mut dyn Destination,
    rows: &mut Rows,
    inputs: &Inputs,
) -> Result<Reading> {
    let mut columns = TableColumns::new(rows, inputs, &[], &[])?;
    let name = columns.rows.require("step", "give step, and any of requires, features and default")?;
    columns.take("step");
    let requires = columns.take("requires");
    let features = columns.take("features").or_else(|| columns.take("provides"));
    let default = columns.take("default");
    let reading = finish_columns(columns, "feature steps");
    let mut seen = Seen::new("step", Field::Step);
    each_block(rows, &destination.control(), |rows, block| {
        let names = rows.names(block, name)?;
        let requirements = optional(requires, |column| rows.texts(block, column))?;
        let provided = optional(features, |column| rows.texts(block, column))?;
        let defaults = optional(default, |column| flags(rows, block, column))?;
        for (row, &place) in block.places.iter().enumerate() {
            seen.check(names.value(row), rows, place)?;
            let step = FeatureStep::new(names.value(row))
                .requires(list(&requirements, row))
                .provides(list(&provided, row));
            destination.at(place);
            destination
                .add_feature_step(&step.is_default(defaults.as_ref().is_none_or(|flags| flags[row])))?;
        }
        Ok(())
    })?;
    Ok(reading)
}

fn list(cells: &Option<StringArray>, row: usize) -> impl Iterator<Item = &str> {
    let cell = cells.as_ref().and_then(|cells| text(cells, row)).unwrap_or_default();
    // A column of lists in Parquet is printed as `[a, b]`.
    let printed = cell.strip_prefix('[').and_then(|rest| rest.strip_suffix(']'));
    let separator = if printed.is_some() { ',' } else { ';' };
    let names = printed.unwrap_or(cell).split(separator).map(|name| name.trim_matches([' ', '\'', '"']));
    names.filter(|name| !name.is_empty())
}

/// True where a cell is empty.
fn flags(rows: &Rows, block: &Block, column: usize) -> Result<Vec<bool>> {
    let numbers = rows.numbers(block, column)?;
    match numbers.iter().position(|&number| !number.is_nan() && number != 0.0 && number != 1.0) {
        Some(row) => Err(rows.cell_error(block, row, column, "it is neither true nor false; give one")),
        None => Ok(numbers.into_iter().map(|number| number != 0.0).collect()),
    }
}

fn finish_columns(mut columns: TableColumns<'_>, description: &str) -> Reading {
    let unknown = columns.named(columns.free());
    unknown.iter().for_each(|named| columns.assign(ColumnRole::Ignore, named.column, "its name is unknown"));
    if !unknown.is_empty() {
        let names = unknown.iter().map(|named| &named.name);
        let notice = notice!(LeftOut, "left out the unknown columns {}", list_names(names.clone()));
        columns.rows.notice(notice.about_each(Field::Column, names));
    }
    Reading::new(&columns.rows.name, Layout::Facts, description.into(), columns.readings())
}

/// `problem`, `step`, and `cost` or `status` or both; or `problem` and a column of costs per step.
pub(super) fn add_step_costs(
    destination: &mut dyn Destination,
    rows: &mut Rows,
    inputs: &Inputs,
) -> Result<Reading> {
    let mut columns = TableColumns::new(rows, inputs, &[ColumnRole::Problem], &[])?;
    let naming = columns.required_problem()?;
    let Some(step) = columns.take("step") else {
        let steps = columns.named(columns.free());
        columns.check_numbers(&steps, "a step's cost")?;
        steps.iter().for_each(|named| _ = columns.take(&named.name));
        let reading = finish_columns(columns, "costs of feature steps, a column per step");
        add_wide_costs(destination, rows, &naming, &steps)?;
        return Ok(reading);
    };
    let cost = columns.take("cost");
    let status = columns.take("status");
    if cost.or(status).is_none() {
        columns.rows.require("cost", "give problem, step, and cost or status")?;
    }
    let reading = finish_columns(columns, "costs and statuses of feature steps");
    let mut seen = Seen::new("problem and step", Field::Value);
    each_block(rows, &destination.control(), |rows, block| {
        let names = naming.read(rows, block)?;
        let steps = rows.names(block, step)?;
        let costs = optional(cost, |column| rows.finite_numbers(block, column))?;
        let statuses = optional(status, |column| rows.texts(block, column))?;
        for (row, &place) in block.places.iter().enumerate() {
            let step = steps.value(row);
            let mut problem = Problem::new(names.value(row));
            seen.check(&format!("{}, {step}", problem.name), rows, place)?;
            if let Some(cost) = costs.as_ref().map(|costs| costs[row]).filter(|cost| !cost.is_nan()) {
                problem = problem.step_cost(step, cost);
            }
            if let Some(status) = statuses.as_ref().and_then(|statuses| text(statuses, row)) {
                problem = problem.step_status(step, status);
            }
            destination.at(place);
            destination.add_problem(&problem)?;
        }
        Ok(())
    })?;
    Ok(reading)
}

fn add_wide_costs(
    destination: &mut dyn Destination,
    rows: &mut Rows,
    naming: &Naming,
    steps: &[NamedColumn],
) -> Result<()> {
    let mut seen = Seen::new("problem", Field::Problem);
    each_block(rows, &destination.control(), |rows, block| {
        let names = naming.read(rows, block)?;
        let costs: Vec<Vec<f64>> =
            steps.iter().map(|step| rows.finite_numbers(block, step.column)).collect::<Result<_>>()?;
        for (row, &place) in block.places.iter().enumerate() {
            let mut problem = Problem::new(names.value(row));
            seen.check(problem.name, rows, place)?;
            for (step, costs) in steps.iter().zip(&costs).filter(|(_, costs)| !costs[row].is_nan()) {
                problem = problem.step_cost(&step.name, costs[row]);
            }
            destination.at(place);
            destination.add_problem(&problem)?;
        }
        Ok(())
    })
}
