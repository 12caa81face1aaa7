//! Joins numbers with the units that stand in a column beside them, and checks that units can be compared.

use whichalgo_core::error::{Error, Result, list_names};
use whichalgo_core::message::{message, setting};
use whichalgo_core::objective::RUNTIME;
use whichalgo_core::vocabulary::{Dimension, MetricKind, MetricMeaning, Unit, WrittenUnit, columns as names};

use super::background::Background;
use super::cells::with_unit;
use super::content::Content;
use super::edits::Change;
use super::measures;
use super::plan::ScoreColumn;
use crate::columns::{TableColumns, text};
use crate::doubt::Doubt;
use crate::reading::ColumnRole::{Cutoff, Ignore, Metric, MetricName, Runtime, TimeUnit};

/// Writes each row's unit into the cells that it is the unit of.
pub(super) fn join_unit_columns(columns: &mut TableColumns<'_>, background: &Background<'_>) -> Result<()> {
    let holds_units = |&column: &usize| {
        let is_named = |last: &String| ["unit", "units", "timeunit"].contains(&last.as_str());
        columns.words(column).all().last().is_some_and(is_named) && columns.content(column) == Content::Words
    };
    let found: Vec<usize> = columns.free().into_iter().filter(holds_units).collect();
    for unit in [columns.with_role(TimeUnit), found].concat() {
        let mut owners = owners(columns, unit);
        let given = |owner: usize| {
            let of = |name: &str| background.inputs.unit_of(name, |_| true);
            of(columns.name(owner)).or_else(|| is_time(columns, owner).then(|| of(RUNTIME))?)
        };
        for &owner in &owners {
            given(owner).map_or(Ok(()), |given| check_given(columns, unit, owner, given))?;
        }
        owners.retain(|&owner| given(owner).is_none());
        let has_known_unit = columns.labels(unit).iter().any(|word| WrittenUnit::parse(word).is_some());
        if owners.is_empty() || !has_known_unit && !qualifies_values(columns, unit) {
            continue;
        }
        check_comparable(columns, unit, owners[0])?;
        if columns.is_free(unit) {
            columns.assign(TimeUnit, unit, format!("it holds the units of {}", columns.list(&owners)));
        }
        owners.into_iter().try_for_each(|owner| columns.edit(owner, Change::AddUnitsFrom(unit)))?;
    }
    Ok(())
}

/// Refuses the user's unit where a row has one of another kind.
fn check_given(columns: &TableColumns<'_>, unit: usize, owner: usize, given: Unit) -> Result<()> {
    let differs = |word: &&str| {
        WrittenUnit::parse(word).is_some_and(|own| own.dimension != Dimension::Time || !given.is_time())
    };
    let other = columns.labels(unit).into_iter().find(differs).filter(|_| given != Unit::AsWritten);
    other.map_or(Ok(()), |word| Err(not_in(columns, owner, given, &format!("numbers in {word:?}"))))
}

/// `mixed` is easily taken to mean several units of time, whose numbers it would divide by 100.
pub(super) fn check_not_mixed(
    columns: &TableColumns<'_>,
    score: &ScoreColumn,
    background: &Background<'_>,
) -> Result<()> {
    let is_mixed = |name: &str| background.inputs.unit_of(name, |unit| unit == Unit::Mixed).is_some();
    let has_unit = score.time.is_some() || matches!(columns.content(score.column), Content::Quantities(_));
    if has_unit && is_mixed(&score.name) || score.time.is_some() && is_mixed(RUNTIME) {
        return Err(not_in(columns, score.column, Unit::Mixed, "times or amounts"));
    }
    Ok(())
}

fn not_in(columns: &TableColumns<'_>, column: usize, given: Unit, found: &str) -> Error {
    let name = columns.name(column);
    let meaning = given.in_words();
    let message = message![
        setting("unit"),
        " says that {name:?} holds {meaning}, but it holds {found}; leave the setting out"
    ];
    columns.rows.column_error(column, message)
}

/// Without a unit that we know, only a column right behind a value is taken for units. Others may name a site.
fn qualifies_values(columns: &TableColumns<'_>, unit: usize) -> bool {
    unit > 0 && columns.words(unit - 1).is_in(names::UNNAMED_SCORE) && columns.varies(unit)
}

fn is_time(columns: &TableColumns<'_>, column: usize) -> bool {
    let name = columns.name(column);
    let is_named = MetricMeaning::of(name).kind == Some(MetricKind::Time) && Unit::in_name(name).is_none();
    is_named && !columns.words(column).is_in(names::CUTOFF) || columns.reason_for(Runtime, column).is_some()
}

/// The columns that a column of units speaks of: its namesakes, the times, the bare values, or its neighbour.
fn owners(columns: &TableColumns<'_>, unit: usize) -> Vec<usize> {
    let mut numbers =
        [columns.free(), columns.with_role(Runtime), columns.with_role(Metric), columns.with_role(Cutoff)]
            .concat();
    numbers.sort_unstable();
    numbers.dedup();
    numbers.retain(|&column| columns.content(column) == Content::Numbers);
    let those =
        |test: &dyn Fn(usize) -> bool| Vec::from_iter(numbers.iter().copied().filter(|&column| test(column)));
    let words = columns.words(unit);
    let stem = &words.all()[..words.all().len().saturating_sub(1)];
    let is_time_unit =
        |word: &str| WrittenUnit::parse(word).is_some_and(|unit| unit.dimension == Dimension::Time);
    let are_times = columns.share(unit, is_time_unit) > 0.5;
    let values = those(&|column| columns.words(column).is_in(names::UNNAMED_SCORE));
    let is_behind_value = stem.is_empty() && values.contains(&unit.wrapping_sub(1));
    let mut times = those(&|column| are_times && !is_behind_value && is_time(columns, column));
    if let Some(&runtime) = times.first() {
        // A cutoff that stays the same while the units change is in seconds.
        let shares_unit = |cutoff: usize| columns.varies(cutoff) || !columns.varies(unit);
        let is_cutoff = |column: usize| {
            columns.words(column).is_in(names::CUTOFF) || columns.reason_for(Cutoff, column).is_some()
        };
        times.extend(those(&|column| {
            is_cutoff(column) && shares_unit(column) && measures::is_on_scale(columns, column, runtime)
        }));
    }
    let namesakes = those(&|column| !stem.is_empty() && columns.words(column).all().starts_with(stem));
    let is_of_all_times = words.is_in(names::TIME_UNIT) && !times.is_empty();
    let neighbour = those(&|column| column + 1 == unit);
    let choices = [if is_of_all_times { Vec::new() } else { namesakes }, times, values, neighbour];
    choices.into_iter().find(|choice| !choice.is_empty()).unwrap_or_default()
}

/// Refuses units of one metric that do not convert into each other.
fn check_comparable(columns: &TableColumns<'_>, unit: usize, owner: usize) -> Result<()> {
    let units = columns.texts(unit);
    let kind =
        |word: &str| WrittenUnit::parse(word).map(|unit| unit.dimension).ok_or_else(|| word.to_lowercase());
    let mut first_words = foldhash::HashMap::default();
    let rows = columns.combinations(&columns.with_role(MetricName)).zip(columns.lenient_numbers(owner));
    for (row, (metric, _)) in rows.enumerate().filter(|(_, (_, value))| !value.is_nan()) {
        let word = text(&units, row).unwrap_or_default();
        let first = *first_words.entry(metric).or_insert(word);
        if word == first || kind(word) == kind(first) {
            continue;
        }
        let words = columns.labels(unit);
        let kinds: std::collections::BTreeSet<_> = words.iter().map(|word| kind(word)).collect();
        let may_name_metrics = kinds.len() == words.len()
            && kinds.iter().all(Result::is_ok)
            && columns.first_with(MetricName).is_none();
        let are_unknown = kinds.iter().all(Result::is_err);
        let name = columns.name(owner);
        let finding = message![
            "{name:?} has units that do not convert into each other (",
            list_names([first, word]),
            "); keep only the rows of one unit, or add a column that names each row's metric and give ",
            setting("column").to("metric_name=NAME")
        ];
        let doubt = Doubt::new(finding)
            .reading(
                "each unit is a metric of its own",
                may_name_metrics.then(|| columns.remedy(MetricName, unit)),
            )
            .reading(
                "the numbers can be compared as they stand",
                are_unknown.then(|| columns.remedy(Ignore, unit)),
            );
        return Err(columns.rows.cell_error(&columns.sample, row, unit, doubt));
    }
    Ok(())
}

/// Refuses a column whose cells are in units of different kinds, or in none beside a rate.
pub(super) fn check_one_dimension(columns: &TableColumns<'_>, column: usize) -> Result<()> {
    let Content::Quantities(usual) = columns.content(column) else { return Ok(()) };
    let differs = |cell: &str| match with_unit(cell, column, columns.rows) {
        Some((_, dimension)) => dimension != usual,
        None => {
            usual != Dimension::Time
                && columns.rows.number(cell, column).is_some_and(|number| number.abs() > 0.0)
        }
    };
    let Some(row) = columns.texts(column).iter().position(|cell| cell.is_some_and(differs)) else {
        return Ok(());
    };
    let message =
        "its unit does not convert into that of the other cells; write the column in one kind of unit";
    Err(columns.rows.cell_error(&columns.sample, row, column, message))
}
