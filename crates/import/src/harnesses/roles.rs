//! Settles which of a benchmark's arguments name its algorithm, and which its input.

use std::collections::{BTreeMap, BTreeSet};

use whichalgo_core::error::{Error, Result, bail, list_names};
use whichalgo_core::message::{Message, Remedy, message, setting};
use whichalgo_core::names::name_key;
use whichalgo_core::vocabulary::Words;

use super::answers::{self, Answer};
use super::benchmark::{Argument, Benchmark, Rivalry, Role, Written};
use super::pattern::{self, Capture, Pattern};
use super::words;
use crate::Inputs;
use crate::doubt::Doubt;
use crate::reading::ColumnRole;

/// What `column` calls the parts of a benchmark that are no arguments.
pub(super) const FUNCTION: &str = "function";
pub(super) const GROUP: &str = "group";
pub(super) const SOURCE: &str = "source";
/// The name of a number that has none.
pub(super) const SIZE: &str = "size";
/// The start of the name of a word that has none.
pub(super) const WORD: &str = "argument_";

/// `size`, `size_2` and so on.
pub(super) fn numbered(name: &str, number: usize) -> String {
    if number == 1 { name.into() } else { format!("{name}_{number}") }
}

/// Gives the arguments without a name the names by which the user can mean them.
pub(super) fn name_arguments(benchmark: &mut Benchmark) {
    let mut taken: BTreeSet<String> = BTreeSet::new();
    for argument in benchmark.arguments.iter_mut().filter(|argument| !argument.name.is_empty()) {
        argument.name = take_name(&mut taken, |number| numbered(&argument.name, number));
    }
    for argument in benchmark.arguments.iter_mut().filter(|argument| argument.name.is_empty()) {
        if argument.number().is_some() {
            argument.name = take_name(&mut taken, |number| numbered(SIZE, number));
            argument.role = Role::Input;
        } else {
            argument.name = take_name(&mut taken, |number| format!("{WORD}{number}"));
        }
    }
}

/// The first name of a series that is free.
pub(super) fn take_name(taken: &mut BTreeSet<String>, series: impl Fn(usize) -> String) -> String {
    (1..).map(series).find(|name| taken.insert(name.clone())).unwrap_or_default()
}

/// Reads a benchmark's name by the first pattern that fits.
pub(super) fn apply_patterns(benchmark: &mut Benchmark, patterns: &[Pattern<'_>]) -> Result<()> {
    let [name, full_name] = [benchmark.name.clone(), benchmark.full_name.clone()];
    for pattern in patterns {
        for (name, written) in [(&name, Written::InName), (&full_name, Written::InFullName)] {
            if let Some(captures) = pattern.captures(name) {
                benchmark.arguments.retain(|argument| argument.written > written);
                apply_captures(benchmark, &captures);
                return Ok(());
            }
        }
    }
    let given = list_names(patterns.iter().map(|pattern| pattern.text));
    bail!([Value: name], message!["the benchmark {name:?} does not match {given}; mend the pattern, or give ", setting("names"), " again for such names"])
}

fn apply_captures(benchmark: &mut Benchmark, captures: &[Capture<'_>]) {
    let joined = |placeholder: &str| {
        let own = captures.iter().filter(|capture| capture.placeholder == placeholder);
        Some(own.map(|capture| capture.value).collect::<Vec<_>>().join("/")).filter(|value| !value.is_empty())
    };
    let task = joined(pattern::TASK);
    let algorithm = joined(pattern::ALGORITHM);
    benchmark.rivalry = if algorithm.is_some() { Rivalry::Declared } else { Rivalry::Never };
    benchmark.function = algorithm.or(task.clone()).unwrap_or(benchmark.function.clone());
    benchmark.scope = task.or(benchmark.scope.take());
    benchmark.problem = joined(pattern::PROBLEM).or(benchmark.problem.take());
    let reserved = [pattern::TASK, pattern::ALGORITHM, pattern::PROBLEM, pattern::IGNORED];
    let features = captures.iter().filter(|capture| !reserved.contains(&capture.placeholder));
    let as_input = |capture: &Capture<'_>| Argument {
        role: Role::Input,
        ..Argument::parameter(capture.placeholder, capture.value)
    };
    benchmark
        .arguments
        .retain(|argument| captures.iter().all(|capture| capture.placeholder != argument.name));
    benchmark.arguments.splice(..0, features.map(as_input));
}

/// Follows the user's `algorithm` and `column` settings. `source` is what the benchmark's file is called.
pub(super) fn apply_mappings(benchmark: &mut Benchmark, source: &str, inputs: &Inputs) {
    if let Some(name) = &inputs.algorithm_name {
        inputs.usage.record("algorithm");
        benchmark
            .arguments
            .push(Argument { role: Role::Algorithm, ..Argument::parameter("algorithm", name) });
    }
    for mapping in &inputs.columns {
        // It may wait for a benchmark that is yet to be written.
        if Answer::of(mapping.role, &mapping.column).is_some() {
            inputs.usage.record(&mapping.as_setting());
            continue;
        }
        if mapping.role == ColumnRole::Task && parameter_key(&mapping.column) == FUNCTION {
            benchmark.rivalry = Rivalry::Unlikely;
            inputs.usage.record(&mapping.as_setting());
        }
        let role = match mapping.role {
            ColumnRole::Algorithm => Role::Algorithm,
            ColumnRole::Problem | ColumnRole::Feature => Role::Input,
            _ => continue,
        };
        let key = parameter_key(&mapping.column);
        let mut add =
            |value: &str| benchmark.arguments.push(Argument { role, ..Argument::parameter(&key, value) });
        if key == SOURCE && role == Role::Algorithm {
            add(source);
        } else if key == SOURCE {
            // That functions share a file is no sign that they take the same input.
            benchmark.arguments.push(Argument::setting(SOURCE, source, false));
        } else if key == GROUP && role == Role::Algorithm && benchmark.scope.is_some() {
            add(&benchmark.scope.take().unwrap_or_default());
            benchmark.rivalry = Rivalry::Never;
        } else if key == FUNCTION && role == Role::Algorithm {
            benchmark.rivalry = Rivalry::Declared;
        } else if let Some(argument) =
            benchmark.arguments.iter_mut().find(|argument| name_key(&argument.name) == key)
        {
            argument.role = role;
        } else {
            continue;
        }
        inputs.usage.record(&mapping.as_setting());
    }
}

/// A parameter by its own name, which the harnesses' CSV puts behind a prefix.
pub(super) fn parameter_key(column: &str) -> String {
    let bare = ["parameter_", "Param:", "param:"].iter().find_map(|prefix| column.strip_prefix(prefix));
    name_key(bare.unwrap_or(column).trim())
}

/// Whether the user names the part of a benchmark that has this role.
pub(super) fn is_said(inputs: &Inputs, role: ColumnRole) -> bool {
    inputs.columns.iter().any(|mapping| mapping.role == role && Answer::of(role, &mapping.column).is_none())
}

/// Gives the open arguments their roles, by convention.
pub(super) fn settle(benchmarks: &mut [Benchmark], inputs: &Inputs) -> Result<()> {
    let is_said = is_said(inputs, ColumnRole::Algorithm);
    for argument in benchmarks.iter_mut().flat_map(|benchmark| &mut benchmark.arguments) {
        if argument.role == Role::Open {
            let is_contestant = words::names_contestants(&argument.name) && argument.number().is_none();
            argument.role = if is_contestant && !is_said { Role::Algorithm } else { Role::Input };
        }
    }
    let mut by_scope = BTreeMap::<Option<String>, BTreeMap<String, Function<'_>>>::new();
    for benchmark in benchmarks.iter_mut() {
        let functions = by_scope.entry(benchmark.scope.clone()).or_default();
        functions.entry(benchmark.function.clone()).or_default().benchmarks.push(benchmark);
    }
    for function in by_scope.values_mut().flat_map(BTreeMap::values_mut) {
        Answer::all(inputs).for_each(|answer| function.follow(&answer));
    }
    if !is_said && inputs.names.is_empty() {
        let candidates = by_scope.values().flat_map(BTreeMap::values).flat_map(Function::candidates);
        let vocabularies = candidates.map(|candidate| candidate.values).collect();
        by_scope
            .values_mut()
            .try_for_each(|functions| choose_contestants(functions, &vocabularies, inputs))?;
    }
    let arguments = benchmarks.iter_mut().flat_map(|benchmark| &mut benchmark.arguments);
    arguments.filter(|argument| is_word(argument)).for_each(|argument| argument.role = Role::Input);
    Ok(())
}

fn is_word(argument: &Argument) -> bool {
    matches!(argument.role, Role::PathWord | Role::LooseWord)
}

/// The benchmarks of one function.
#[derive(Default)]
struct Function<'a> {
    benchmarks: Vec<&'a mut Benchmark>,
}

/// An argument that may name the algorithm.
struct Candidate {
    name: String,
    values: BTreeSet<String>,
    is_loose: bool,
}

impl Function<'_> {
    /// Its words that do not describe data, in their order.
    fn candidates(&self) -> Vec<Candidate> {
        let arguments = || self.benchmarks.iter().flat_map(|benchmark| &benchmark.arguments);
        if arguments().any(|argument| argument.role == Role::Algorithm) {
            return Vec::new();
        }
        let mut candidates: Vec<Candidate> = Vec::new();
        for argument in arguments().filter(|argument| is_word(argument)) {
            let position =
                candidates.iter().position(|known| known.name == argument.name).unwrap_or(candidates.len());
            if position == candidates.len() {
                let is_loose = argument.role == Role::LooseWord;
                candidates.push(Candidate { name: argument.name.clone(), values: BTreeSet::new(), is_loose });
            }
            candidates[position].values.insert(argument.value.clone());
        }
        candidates.sort_by(|a, b| a.name.cmp(&b.name));
        candidates.retain(|candidate| !candidate.describes_data());
        let names_jobs =
            |candidate: &Candidate| words::are_different_jobs(candidate.values.iter().map(String::as_str));
        if candidates.iter().any(|candidate| candidate.values.len() > 1 && !names_jobs(candidate)) {
            candidates.retain(|candidate| !names_jobs(candidate));
        }
        candidates
    }

    /// Gives the answer's role to the argument for which a benchmark has the answer's word.
    fn follow(&mut self, answer: &Answer<'_>) {
        let Some(word) = answer.example.filter(|_| answer.part == answers::WORD) else { return };
        let mut arguments = self.benchmarks.iter().flat_map(|benchmark| &benchmark.arguments);
        let found = arguments.find(|argument| argument.value == word);
        let Some(name) = found.map(|argument| argument.name.clone()) else { return };
        if answer.role == ColumnRole::Algorithm {
            self.assign(&name, Role::Algorithm);
            self.benchmarks.iter_mut().for_each(|benchmark| benchmark.is_compared = true);
        } else {
            self.assign(&name, Role::Input);
        }
    }

    fn assign(&mut self, name: &str, role: Role) {
        let arguments = self.benchmarks.iter_mut().flat_map(|benchmark| &mut benchmark.arguments);
        arguments.filter(|argument| argument.name == name).for_each(|argument| argument.role = role);
    }

    fn rivalry(&self) -> Rivalry {
        self.benchmarks.first().map(|benchmark| benchmark.rivalry).unwrap_or_default()
    }
}

impl Candidate {
    /// In `quick_small` and `heap_small` the word for data is not all that differs.
    fn describes_data(&self) -> bool {
        let of_data: Vec<&String> = self.values.iter().filter(|value| words::describes_data(value)).collect();
        let without_data = |value: &&String| {
            Words::of(value)
                .all()
                .iter()
                .filter(|word| !words::mentions_data(word))
                .cloned()
                .collect::<Vec<_>>()
        };
        let rests: BTreeSet<Vec<String>> = of_data.iter().map(without_data).collect();
        let is_crossed = rests.len() > 1 && 2 * rests.len() <= of_data.len() && !rests.contains(&Vec::new());
        2 * of_data.len() > self.values.len() && !is_crossed
    }
}

/// The words of each argument in the suite that may name an algorithm.
type Vocabularies = BTreeSet<BTreeSet<String>>;

fn choose_contestants(
    functions: &mut BTreeMap<String, Function<'_>>,
    vocabularies: &Vocabularies,
    inputs: &Inputs,
) -> Result<()> {
    let has_rivals = functions.len() > 1;
    let is_told = inputs.problem_name.is_some();
    // By job and values, a function that has them. Another such function could be its rival.
    let mut seen = BTreeMap::<(Option<String>, BTreeSet<String>), &str>::new();
    for (name, function) in functions.iter_mut() {
        let mut candidates = function.candidates();
        if candidates.is_empty() || has_rivals && function.rivalry() == Rivalry::Declared {
            continue;
        }
        let varies = |candidate: &Candidate| candidate.values.len() > 1;
        let varying = candidates.iter().filter(|candidate| varies(candidate)).count();
        // Only Criterion says in which order its words come.
        let is_ordered = function.rivalry() == Rivalry::Never && !candidates[0].is_loose;
        if !is_ordered && (varying > 1 || varying == 1 && candidates[0].is_loose) {
            candidates.retain(varies);
        }
        if !is_ordered && varying > 1 && !is_told {
            return Err(which_word(name, &candidates, vocabularies));
        }
        if !is_ordered && varying != 1 {
            candidates[1..].iter().for_each(|candidate| function.assign(&candidate.name, Role::Algorithm));
        }
        let first = &candidates[0];
        let is_of_data = words::mentions_data(name) || words::mentions_number_type(name);
        let may_be_rival = function.rivalry() != Rivalry::Never && !is_of_data;
        let key = (words::operation(name), first.values.clone());
        if let Some(other) = seen.insert(key, name).filter(|_| may_be_rival && varies(first) && !is_told) {
            return Err(function_or_word(other, name, answers::rarest(&first.values, vocabularies)));
        }
        function.assign(&first.name, Role::Algorithm);
    }
    Ok(())
}

fn offer(role: ColumnRole, word: &str) -> Remedy {
    answers::offer(role, answers::WORD, Some(word))
}

fn which_word(function: &str, candidates: &[Candidate], vocabularies: &Vocabularies) -> Error {
    let words: Vec<&str> =
        candidates.iter().map(|candidate| answers::rarest(&candidate.values, vocabularies)).collect();
    let mut doubt =
        Doubt::new(format!("the names do not say which argument of {function:?} is the algorithm"));
    for word in &words {
        doubt = doubt.reading(format_args!("{word:?} is an algorithm"), [offer(ColumnRole::Algorithm, word)]);
    }
    let all_as = |role| words.iter().map(move |word| offer(role, word));
    let doubt = doubt
        .reading("they name it together", all_as(ColumnRole::Algorithm))
        .reading("they are all inputs or jobs", all_as(ColumnRole::Problem));
    Error::input(Message::from(doubt))
}

fn function_or_word(first: &str, second: &str, word: &str) -> Error {
    let doubt =
        Doubt::new(format!("{first:?} and {second:?} take the same words, so either may be the algorithms"))
            .reading(format_args!("{word:?} is an algorithm"), [offer(ColumnRole::Algorithm, word)])
            .reading(format_args!("{word:?} is an input or a job"), [offer(ColumnRole::Problem, word)]);
    Error::input(Message::from(doubt))
}
