//! Names the problems of a suite, and gives them their features.

use std::collections::{BTreeMap, BTreeSet};

use whichalgo_core::error::{Error, Result};
use whichalgo_core::message::{message, setting};
use whichalgo_core::names::name_key;

use super::Suite;
use super::benchmark::{Amount, Argument, Role};
use super::cases::Case;
use super::crossing::Halves;

/// The task of the problems that have none, beside others that have one. No query would find them otherwise.
const OTHER_TASK: &str = "other";

/// What the benchmarks of a suite measure.
pub(super) struct Layout {
    /// By name.
    pub problems: BTreeMap<String, Problem>,
    /// One name among those that are not compared, though both their halves vary.
    pub unread_grid: Option<Halves>,
}

pub(super) struct Problem {
    pub task: Option<String>,
    pub inputs: Vec<Argument>,
    /// By algorithm, the positions of its benchmarks. There are several only where a pattern ignores a part.
    pub algorithms: BTreeMap<String, Vec<usize>>,
}

impl Layout {
    pub fn new(suite: &Suite<'_>, cases: Vec<Case>) -> Result<Self> {
        let given_task = suite.inputs.task_of_all();
        let has_one_task = cases.iter().all(|case| case.task == cases[0].task);
        let halves = cases.iter().filter_map(|case| case.halves.as_ref());
        let unread_grid = halves.min_by_key(|halves| (&halves.start, &halves.end)).cloned();
        let mut problems = BTreeMap::<String, Problem>::new();
        for (position, mut case) in cases.into_iter().enumerate() {
            case.inputs.sort_by(|a, b| (a.is_setting(), &a.name).cmp(&(b.is_setting(), &b.name)));
            let task = given_task.map(Into::into).or(case.task.clone());
            // The user's own name for the problem needs nothing in front.
            case.task.take_if(|_| has_one_task && suite.inputs.problem_name.is_some());
            let name = name_of(&case, suite, position);
            let problem = problems.entry(name).or_insert(Problem {
                task,
                inputs: case.inputs,
                algorithms: BTreeMap::new(),
            });
            let alike = problem.algorithms.entry(case.algorithm).or_default();
            if let Some(&first) = alike.first().filter(|_| suite.inputs.names.is_empty()) {
                return Err(indistinct(suite, first, position));
            }
            alike.push(position);
        }
        let mut layout = Self { problems, unread_grid };
        layout.fill_in_tasks();
        layout.drop_constant_defaults();
        layout.problems.values_mut().for_each(|problem| problem.add_amount(suite));
        Ok(layout)
    }

    fn fill_in_tasks(&mut self) {
        if self.problems.values().any(|problem| problem.task.is_some()) {
            self.problems.values_mut().for_each(|problem| _ = problem.task.get_or_insert(OTHER_TASK.into()));
        }
    }

    /// One thread is a feature only in a task that also ran with more.
    fn drop_constant_defaults(&mut self) {
        let mut varied = BTreeSet::new();
        for problem in self.problems.values() {
            let changed = problem.inputs.iter().filter(|input| !is_default(input));
            varied.extend(changed.map(|input| (problem.task.clone(), input.name.clone())));
        }
        for Problem { task, inputs, .. } in self.problems.values_mut() {
            inputs.retain(|input| varied.contains(&(task.clone(), input.name.clone())));
        }
    }
}

impl Problem {
    fn add_amount(&mut self, suite: &Suite<'_>) {
        let has_size = self.inputs.iter().any(|input| input.number().is_some() && !input.is_setting());
        let mut amounts =
            self.algorithms.values().flatten().map(|&position| suite.benchmarks[position].amount.as_ref());
        let Some(Some(&Amount { unit, count })) = amounts.next() else { return };
        let is_agreed =
            amounts.all(|other| other.is_some_and(|other| other.unit == unit && other.count == count));
        if is_agreed && !has_size && self.inputs.iter().all(|input| name_key(&input.name) != unit) {
            self.inputs.push(Argument::parameter(unit, &count.to_string()));
        }
    }
}

fn is_default(input: &Argument) -> bool {
    input.role == Role::Setting { is_default: true }
}

/// As in `sort size=1024`. The task is a part of it, as a store's problems all have different names.
fn name_of(case: &Case, suite: &Suite<'_>, position: usize) -> String {
    let inputs = suite.inputs;
    let mut parts: Vec<String> = inputs.task.iter().chain(&case.task).cloned().collect();
    parts.dedup();
    if let Some(name) = &inputs.problem_name {
        inputs.usage.record("problem");
        parts.push(name.clone());
    }
    parts.extend(case.label.clone());
    if parts.is_empty() && case.inputs.iter().all(Argument::is_setting) {
        parts.push(suite.report(position).source.stem());
    }
    let shown = case.inputs.iter().filter(|input| !is_default(input));
    parts.extend(shown.map(|input| format!("{}={}", input.name, input.value)));
    parts.join(" ")
}

fn indistinct(suite: &Suite<'_>, first: usize, second: usize) -> Error {
    let [one, other] = [first, second].map(|position| &suite.benchmarks[position].full_name);
    let message = message![
        "{one:?} and {other:?} would be one algorithm on one problem; say what the parts of their names mean, as in ",
        setting("names").to("{task}/{algorithm}/{n}")
    ];
    Error::input(message).in_file(&suite.report(second).name)
}
