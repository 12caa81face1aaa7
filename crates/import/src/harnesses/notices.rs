//! Points out what is doubtful in a suite that was stored.

use std::collections::{BTreeMap, BTreeSet};

use whichalgo_core::error::{counted, list_names};
use whichalgo_core::message::{Field, Message, Notice, message, notice, setting};

use super::answers::{self, Answer};
use super::benchmark::{Argument, Benchmark, Rivalry, Role};
use super::crossing::Halves;
use super::problems::{Layout, Problem};
use super::store::failure;
use super::{Suite, roles, words};
use crate::Inputs;
use crate::reading::ColumnRole;
use crate::results::loose_key;

pub(super) fn of(suite: &Suite<'_>, layout: &Layout) -> Vec<Notice> {
    let presumed = presumed_rivals(suite, layout).or_else(|| presumed_words(suite, layout));
    [only_failures(suite), lookalikes(layout), presumed, without_rivals(suite, layout)]
        .into_iter()
        .flatten()
        .collect()
}

fn only_failures(suite: &Suite<'_>) -> Option<Notice> {
    let mut samples = suite.benchmarks.iter().flat_map(|benchmark| &benchmark.samples);
    samples.all(|sample| failure(sample).is_some()).then(|| notice!(FailedRuns, "every run counts as failed"))
}

/// A harness spells a name alike each time, so these may come from editing its file.
fn lookalikes(layout: &Layout) -> Option<Notice> {
    let key = |name: &str| name.split_whitespace().map(loose_key).collect::<Vec<_>>();
    let mut by_key = BTreeMap::new();
    let names = layout.problems.keys().find_map(|name| Some([by_key.insert(key(name), name)?, name]))?;
    let notice =
        notice!(Suspicious, "the problems {} differ only in spelling, and are kept apart", list_names(names));
    Some(notice.about_each(Field::Problem, names))
}

/// Names two functions that compete though nothing says that they do one job, and the setting that parts them.
fn presumed_rivals(suite: &Suite<'_>, layout: &Layout) -> Option<Notice> {
    let is_presumed = |positions: &[usize]| {
        let benchmark = &suite.benchmarks[positions[0]];
        matches!(benchmark.rivalry, Rivalry::Likely | Rivalry::IfSameArguments)
            && !benchmark.is_compared
            && benchmark.arguments.iter().all(|argument| argument.role != Role::Algorithm)
    };
    if Answer::all(suite.inputs).next().is_some() {
        return None;
    }
    layout.problems.values().find_map(|problem| {
        let mut functions = problem.algorithms.iter().filter(|(_, positions)| is_presumed(positions));
        let (first, second) = (functions.next()?.0, functions.next()?.0);
        let message = message![
            "functions such as {first:?} and {second:?} are compared; if they do different jobs, give ",
            setting("column").to("task=function")
        ];
        Some(notice!(Reading, message))
    })
}

/// Names two words that compete only because they follow a function, as the cases of a table of inputs do too.
fn presumed_words(suite: &Suite<'_>, layout: &Layout) -> Option<Notice> {
    if !suite.inputs.columns.is_empty() || !suite.inputs.names.is_empty() {
        return None;
    }
    let is_word =
        |argument: &&Argument| argument.role == Role::Algorithm && argument.name.starts_with(roles::WORD);
    let word = |positions: &Vec<usize>| {
        let benchmark = &suite.benchmarks[positions[0]];
        let is_presumed =
            benchmark.rivalry != Rivalry::Never && words::operation(&benchmark.function).is_none();
        Some(&benchmark.arguments.iter().find(is_word).filter(|_| is_presumed)?.value)
    };
    layout.problems.values().find_map(|problem| {
        let mut words = problem.algorithms.values().filter_map(word);
        let (first, second) = (words.next()?, words.next()?);
        let message = message![
            "words such as {first:?} and {second:?} are compared; if they are inputs or jobs, give ",
            answers::offer(ColumnRole::Problem, answers::WORD, Some(first))
        ];
        Some(notice!(Reading, message))
    })
}

/// Names the tasks in which nothing is compared, and the setting that would compare something.
fn without_rivals(suite: &Suite<'_>, layout: &Layout) -> Option<Notice> {
    let has_rivals = |problem: &&Problem| problem.algorithms.len() > 1;
    let contested: BTreeSet<_> =
        layout.problems.values().filter(has_rivals).map(|problem| &problem.task).collect();
    let alone = layout.problems.values().filter(|problem| !contested.contains(&problem.task));
    let positions: Vec<usize> =
        alone.flat_map(|problem| problem.algorithms.values().flatten().copied()).collect();
    let example = &suite.benchmarks[*positions.first()?].name;
    let mut arguments = positions.iter().flat_map(|&position| &suite.benchmarks[position].arguments);
    let word = arguments.find(|argument| {
        argument.role == Role::Input && argument.number().is_none() && !words::describes_data(&argument.value)
    });
    let alone: Vec<&Benchmark> = positions.iter().map(|&position| &suite.benchmarks[position]).collect();
    let for_functions = as_rival_functions(&alone, suite.inputs);
    let for_grid = layout.unread_grid.as_ref().map(as_grid).unwrap_or_default();
    let remedy = message![for_grid, word.map(as_algorithm).unwrap_or_default(), for_functions];
    let benchmarks = counted(positions.len(), "benchmark");
    let message = message!["no rival was found for {benchmarks}, starting with {example:?}", remedy];
    Some(notice!(Reading, message).about(Field::Count, positions.len()))
}

/// The setting that would compare the functions of these benchmarks, if one could.
fn as_rival_functions(alone: &[&Benchmark], inputs: &Inputs) -> Message {
    let mut by_scope = BTreeMap::<_, BTreeSet<&str>>::new();
    let mut by_function = BTreeMap::<&str, BTreeSet<&str>>::new();
    for Benchmark { scope, function, .. } in alone {
        by_scope.entry(scope).or_default().insert(function);
        by_function.entry(function).or_default().extend(scope.as_deref());
    }
    let are_set_apart = Answer::all(inputs).any(|answer| answer.role != ColumnRole::Algorithm);
    let is_open = !roles::is_said(inputs, ColumnRole::Algorithm) && !are_set_apart;
    let may_do_one_job =
        |functions: BTreeSet<&str>| functions.len() > 1 && !words::are_different_jobs(functions);
    let by_pattern = message!["say with ", setting("names"), " which part of a name is the algorithm"];
    if by_function.values().any(|scopes| scopes.len() > 1) {
        message![
            "; if each class or module is an implementation, give ",
            setting("column").to("algorithm=group")
        ]
    } else if is_open && by_scope.into_values().any(may_do_one_job) {
        let remedy = setting("column").to("algorithm=function");
        message![
            "; if the functions all do one job on the same input, give ",
            remedy,
            ", or else ",
            by_pattern
        ]
    } else if by_function.len() > 1 {
        message!["; if some are rivals, ", by_pattern]
    } else {
        Message::default()
    }
}

fn as_grid(Halves { start, end }: &Halves) -> Message {
    message![
        "; if {start:?} is an algorithm and {end:?} an input or a job, give ",
        answers::offer(ColumnRole::Algorithm, answers::START, Some(start)),
        "; if it is the other way round, give ",
        answers::offer(ColumnRole::Algorithm, answers::END, Some(end))
    ]
}

fn as_algorithm(Argument { value, .. }: &Argument) -> Message {
    message![
        "; if {value:?} is an algorithm, give ",
        answers::offer(ColumnRole::Algorithm, answers::WORD, Some(value))
    ]
}

pub(super) fn undecided_metrics(names: &BTreeSet<String>) -> Option<Notice> {
    let first = names.first()?;
    let [maximize, minimize] = ["maximize", "minimize"].map(|name| setting(name).to(first));
    let message = message![
        "left out ",
        list_names(names),
        ", whose direction is unknown; give ",
        maximize,
        " or ",
        minimize
    ];
    Some(notice!(LeftOut, message).about_each(Field::Metric, names))
}
