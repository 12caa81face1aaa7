//! Prepares the timings of microbenchmarks, in which a function is an algorithm and its input a problem.

use arrow_array::StringArray;
use foldhash::HashSet;
use whichalgo_core::error::Result;
use whichalgo_core::message::{Message, message, setting};
use whichalgo_core::objective::RUNTIME;
use whichalgo_core::vocabulary::{Unit, Words, columns as names};
use whichalgo_tables::{Block, Rows, excerpt};

use super::required_cells;
use crate::Inputs;
use crate::columns::text;
use crate::reading::ColumnRole;

/// A benchmark's name in its two parts.
struct Case {
    function: String,
    input: Option<String>,
}

/// Makes problems of the inputs if several functions share one. Otherwise the names stay whole.
fn split_names(rows: &mut Rows, mut whole: Block, inputs: &Inputs, name: &str, cases: &[Case]) -> Block {
    if share_an_input(cases) && !inputs.maps_role(ColumnRole::Problem) {
        let inputs = cases.iter().map(|case| Some(case.input.as_deref().unwrap_or("(no input)")));
        rows.set_column(&mut whole, "(input)", inputs.collect());
        rows.set_column(&mut whole, name, cases.iter().map(|case| Some(&case.function)).collect());
    }
    whole
}

fn share_an_input(cases: &[Case]) -> bool {
    let different: HashSet<(&str, &str)> =
        cases.iter().filter_map(|case| Some((case.function.as_str(), case.input.as_deref()?))).collect();
    let inputs: HashSet<&str> = different.iter().map(|&(_, input)| input).collect();
    inputs.len() < different.len()
}

/// Where one function takes the contestant as an argument, as in `test_dumps[orjson-large]`, only the arguments
/// that are sizes are the input.
fn with_only_sizes_as_input(cases: Vec<Case>, separator: &str) -> Vec<Case> {
    let is_size = |argument: &&str| {
        argument.starts_with(char::is_numeric) || Words::of(argument).is_in(names::INPUT_SIZES)
    };
    let regroup = |case: Case| {
        let Some(input) = &case.input else { return case };
        let (sizes, others): (Vec<&str>, Vec<&str>) = input.split(separator).partition(is_size);
        Case {
            function: [&[case.function.as_str()], &others[..]].concat().join(" "),
            input: (!sizes.is_empty()).then(|| sizes.join(separator)),
        }
    };
    if share_an_input(&cases) { cases } else { cases.into_iter().map(regroup).collect() }
}

/// Splits the names, unless one function takes several words as arguments, as in `test_loads[twitter-orjson]`.
/// Only the user can say which of those is the input.
fn split_by_arguments(
    rows: &mut Rows,
    mut whole: Block,
    inputs: &Inputs,
    cases: Vec<Case>,
    separator: &str,
) -> Result<Block> {
    let arguments = crossed_arguments(&cases, separator);
    let mut functions: Vec<String> = cases.iter().map(|case| case.function.clone()).collect();
    let cases = with_only_sizes_as_input(cases, separator);
    if arguments.is_empty() || share_an_input(&cases) || inputs.problem_name.is_some() {
        return Ok(split_names(rows, whole, inputs, "name", &cases));
    }
    if !inputs.maps_role(ColumnRole::Problem) {
        return Err(rows.error(which_argument(&arguments)));
    }
    for (place, values) in arguments.iter().enumerate() {
        let column = argument_column(place);
        if inputs.maps(&column) {
            rows.set_column(&mut whole, &column, values.iter().map(Some).collect());
            continue;
        }
        for (function, value) in functions.iter_mut().zip(values) {
            *function = format!("{function} {value}");
        }
    }
    rows.set_column(&mut whole, "name", functions.iter().map(Some).collect());
    Ok(whole)
}

fn argument_column(place: usize) -> String {
    format!("argument_{}", place + 1)
}

/// Asks which argument is the input, with a flag for each.
fn which_argument(arguments: &[Vec<String>]) -> Message {
    let mut choices = Vec::new();
    for (place, values) in arguments.iter().enumerate() {
        let flag = setting("column").to(format_args!("problem={}", argument_column(place)));
        choices.push(message![flag, " if ", excerpt(&values[0]), " is an input"]);
    }
    message![
        "the column \"name\" does not say which argument is the input; give ",
        Message::join(&choices, ", "),
        ", or ",
        setting("problem").to("NAME"),
        " if none is"
    ]
}

/// Each argument's value in every row, if there is one function and at least two of its arguments vary.
fn crossed_arguments(cases: &[Case], separator: &str) -> Vec<Vec<String>> {
    let mut arguments: Vec<Vec<String>> = Vec::new();
    for case in cases {
        let values: Vec<&str> = case.input.as_deref().unwrap_or_default().split(separator).collect();
        if arguments.is_empty() {
            arguments.resize(values.len(), Vec::new());
        }
        if case.function != cases[0].function || values.len() != arguments.len() {
            return Vec::new();
        }
        for (argument, value) in arguments.iter_mut().zip(values) {
            argument.push(value.into());
        }
    }
    let varying = arguments.iter().filter(|values| values.iter().any(|value| *value != values[0])).count();
    if varying > 1 { arguments } else { Vec::new() }
}

/// hyperfine writes each command with its parameters' values filled in.
pub(super) fn prepare_hyperfine(rows: &mut Rows, whole: Block, inputs: &Inputs) -> Result<Block> {
    let commands = required_cells(rows, &whole, "command")?;
    let case = |command: Option<&str>| Case { function: command.unwrap_or_default().into(), input: None };
    let mut cases: Vec<Case> = commands.iter().map(case).collect();
    for (column, name) in rows.header.iter().enumerate() {
        let Some(parameter) = name.strip_prefix("parameter_") else { continue };
        for (case, value) in cases.iter_mut().zip(&rows.texts(&whole, column)?) {
            let Some((before, after)) = value.and_then(|value| case.function.rsplit_once(value)) else {
                continue;
            };
            // A parameter that is the program itself is the algorithm.
            if !before.trim_start_matches(['.', '/']).is_empty() {
                case.function = format!("{before}{{{parameter}}}{after}");
                let setting = format!("{parameter}={}", value.unwrap_or_default());
                case.input =
                    Some(case.input.take().map_or(setting.clone(), |earlier| format!("{earlier} {setting}")));
            }
        }
    }
    Ok(split_names(rows, whole, inputs, "command", &cases))
}

/// Names are as in `BM_sort/1024`. The rows that sum up repetitions are left out, but for a lone mean.
pub(super) fn prepare_google_benchmark(rows: &mut Rows, whole: Block, inputs: &Inputs) -> Result<Block> {
    const AGGREGATES: [&str; 6] = ["_mean", "_median", "_stddev", "_cv", "_BigO", "_RMS"];
    let names = required_cells(rows, &whole, "name")?;
    let all: HashSet<&str> = names.iter().flatten().collect();
    let is_aggregate = |name: &str, ending: &str| {
        let has_sibling = |stem: &str| {
            AGGREGATES.iter().any(|other| *other != ending && all.contains(&*format!("{stem}{other}")))
        };
        name.strip_suffix(ending).is_some_and(has_sibling)
    };
    let kept_name = |name: Option<&'_ str>| {
        let name = name?;
        match AGGREGATES.iter().find(|ending| is_aggregate(name, ending)) {
            None => Some(name.to_owned()),
            Some(_) => name.strip_suffix("_mean").filter(|stem| !all.contains(stem)).map(str::to_owned),
        }
    };
    let kept: Vec<Option<String>> = names.iter().map(kept_name).collect();
    let mut whole = whole.filter(&kept.iter().map(Option::is_some).collect::<Vec<_>>())?;
    let kept: Vec<String> = kept.into_iter().flatten().collect();
    rows.set_column(&mut whole, "name", kept.iter().map(Some).collect());
    split_by_arguments(rows, whole, inputs, kept.iter().map(|name| cut(name, '/')).collect(), "/")
}

/// Names are as in `test_sort[1024]`.
pub(super) fn prepare_pytest_benchmark(rows: &mut Rows, whole: Block, inputs: &Inputs) -> Result<Block> {
    let names = required_cells(rows, &whole, "name")?;
    let case = |name: Option<&str>| cut(name.unwrap_or_default().trim_end_matches(']'), '[');
    split_by_arguments(rows, whole, inputs, names.iter().map(case).collect(), "-")
}

/// Each of Criterion's samples is the total over its own number of iterations.
pub(super) fn prepare_criterion(rows: &mut Rows, mut whole: Block, inputs: &Inputs) -> Result<Block> {
    let totals = rows.numbers(&whole, rows.require("sample_measured_value", "export it again")?)?;
    let counts = rows.numbers(&whole, rows.require("iteration_count", "export it again")?)?;
    let times = totals.iter().zip(counts).map(|(total, count)| Some((total / count).to_string()));
    rows.set_column(&mut whole, "(per_iteration)", times.collect());
    rows.set_decimal_point("(per_iteration)");
    let groups = required_cells(rows, &whole, "group")?;
    let functions = required_cells(rows, &whole, "function")?;
    let values = required_cells(rows, &whole, "value")?;
    let joined = |parts: &[&StringArray], row: usize| {
        parts.iter().filter_map(|cells| text(cells, row)).collect::<Vec<_>>().join("/")
    };
    let case = |row: usize| match text(&functions, row) {
        Some(function) => Case { function: function.into(), input: Some(joined(&[&groups, &values], row)) },
        None => Case { function: joined(&[&groups], row), input: text(&values, row).map(Into::into) },
    };
    let cases: Vec<Case> = (0..whole.len()).map(case).collect();
    if !inputs.maps("function") {
        let names = (0..whole.len()).map(|row| Some(joined(&[&groups, &functions, &values], row))).collect();
        rows.set_column(&mut whole, "function", names);
    }
    Ok(split_names(rows, whole, inputs, "function", &cases))
}

fn cut(name: &str, separator: char) -> Case {
    match name.split_once(separator) {
        Some((function, input)) => Case { function: function.into(), input: Some(input.into()) },
        None => Case { function: name.into(), input: None },
    }
}

/// JMH's `Score` is a time in `ms/op` or a rate in `ops/ms`. Profilers and percentiles add rows of their own.
pub(super) fn prepare_jmh(rows: &mut Rows, whole: Block, inputs: &Inputs) -> Result<Block> {
    let names = required_cells(rows, &whole, "benchmark")?;
    let is_main: Vec<bool> = names.iter().map(|name| name.is_some_and(|name| !name.contains(':'))).collect();
    let mut whole = whole.filter(&is_main)?;
    let unit_column = rows.require("unit", "export it again")?;
    let units = rows.texts(&whole, unit_column)?;
    let scores = rows.numbers(&whole, rows.require("score", "export it again")?)?;
    let mut measures = Vec::new();
    let mut values = Vec::new();
    for (row, score) in scores.into_iter().enumerate() {
        let unit = text(&units, row).unwrap_or_default();
        if let Some(time) = unit.strip_suffix("/op").and_then(Unit::of_time) {
            measures.push(RUNTIME);
            values.push(time.to_seconds(score).to_string());
        } else if let Some(time) = unit.strip_prefix("ops/").and_then(Unit::of_time) {
            measures.push("ops_per_second");
            values.push((score / time.to_seconds(1.0)).to_string());
        } else {
            let message = format!("{} is neither a time nor a rate; remove the row", excerpt(unit));
            return Err(rows.cell_error(&whole, row, unit_column, message));
        }
    }
    rows.set_column(&mut whole, "(measure)", StringArray::from(measures));
    rows.set_column(&mut whole, "score", StringArray::from(values));
    rows.set_decimal_point("score");
    if !inputs.maps_role(ColumnRole::Problem) && !inputs.maps_role(ColumnRole::Algorithm) {
        take_contestant_from_parameter(rows, &mut whole)?;
    }
    Ok(whole)
}

/// With a parameter such as `library`, that is the algorithm, and each benchmark is a problem.
fn take_contestant_from_parameter(rows: &mut Rows, whole: &mut Block) -> Result<()> {
    let benchmarks = required_cells(rows, whole, "benchmark")?;
    let mut problems: Vec<String> = benchmarks.iter().map(|name| name.unwrap_or_default().into()).collect();
    let mut contestants = None;
    for (column, name) in rows.header.iter().enumerate() {
        let Some(parameter) = name.strip_prefix("Param: ") else { continue };
        let values = rows.texts(whole, column)?;
        let varies = values.iter().any(|value| value != text(&values, 0));
        if contestants.is_none() && varies && Words::of(parameter).is_in(names::ALGORITHM) {
            contestants = Some(values);
            continue;
        }
        for (problem, value) in problems.iter_mut().zip(&values) {
            problem.extend(value.map(|value| format!(" {parameter}={value}")));
        }
    }
    if let Some(contestants) = contestants.filter(|values| values.iter().all(|value| value.is_some())) {
        rows.set_column(whole, "(contestant)", contestants);
        rows.set_column(whole, "(input)", problems.iter().map(Some).collect());
    }
    Ok(())
}
