//! Asks the user where nothing shows that the algorithms of a task do one job, and follows the answer.

use std::collections::{BTreeMap, BTreeSet};

use whichalgo_core::error::{Error, Result, list_names};
use whichalgo_core::message::{Message, message, setting};

use super::benchmark::{Argument, Role};
use super::cases::{Case, within};
use super::crossing::{self, Halves};
use super::roles::parameter_key;
use super::words;
use crate::Inputs;
use crate::reading::ColumnRole;

/// What `column` calls a name that is in doubt, and its halves.
const WHOLE: &str = "whole_name";
const START: &str = "name_start";
const END: &str = "name_end";

/// Why a case's algorithm is taken for one.
#[derive(Clone, Copy, PartialEq)]
pub(super) enum Ground {
    /// The user or the harness compares it with the others.
    Stated,
    /// It is a function of Criterion's group.
    Group,
    /// It is a word after the function's name, where the cases of a table of inputs stand too.
    Word,
    /// It shares a class or its arguments with the others.
    Function,
}

/// Whether `column` means a name in doubt by this.
pub(super) fn is_answer(column: &str) -> bool {
    [WHOLE, START, END].contains(&parameter_key(column).as_str())
}

fn is_given(inputs: &Inputs, role: ColumnRole, part: &str) -> bool {
    inputs.columns.iter().any(|mapping| mapping.role == role && parameter_key(&mapping.column) == part)
}

pub(super) fn algorithms<'a>(task: &'a [&mut Case]) -> BTreeSet<&'a str> {
    task.iter().map(|case| case.algorithm.as_str()).collect()
}

/// `simd_f32` beside `simd_f64`, `scalar_f32` and `scalar_f64` is the algorithm `simd` on an input.
pub(super) fn split_off_data(task: &mut [&mut Case]) {
    let Some(halves) = crossing::halves(&algorithms(task)) else { return };
    let starts_with_data = halves.values().all(|halves| words::is_data(halves.start));
    let ends_with_data = halves.values().all(|halves| words::is_data(halves.end));
    if starts_with_data != ends_with_data {
        split(task, ends_with_data);
    }
}

/// The algorithms of a class or group, whatever their jobs.
pub(super) struct Siblings {
    count: usize,
    /// How many have each name, but for its job.
    by_subject: BTreeMap<Vec<String>, usize>,
}

impl Siblings {
    pub fn of(task: &[&mut Case]) -> Self {
        let names = algorithms(task);
        let mut by_subject = BTreeMap::new();
        names.iter().for_each(|name| *by_subject.entry(words::without_operation(name)).or_default() += 1);
        Self { count: names.len(), by_subject }
    }

    /// Among several jobs, rivals such as `json` and `gob` come back in each. `get_first` and `get_last` do not.
    fn have_one_job(&self, names: &BTreeSet<&str>, task: Option<&str>) -> bool {
        let job_of_task = task.and_then(words::operation);
        let jobs: BTreeSet<_> =
            names.iter().map(|name| words::operation(name).or(job_of_task.clone())).collect();
        let comes_back = |name: &&str| self.by_subject[&words::without_operation(name)] > 1;
        jobs.len() == 1
            && !jobs.contains(&None)
            && (names.len() == self.count || names.iter().all(comes_back))
    }
}

/// Follows the user's answer if the task is in doubt, and returns the question where there is none.
pub(super) fn settle(task: &mut [&mut Case], siblings: &Siblings, inputs: &Inputs) -> Option<Question> {
    let names = algorithms(task);
    let halves = crossing::halves(&names);
    if !compares_any(task) || halves.is_none() && !is_presumed(task, siblings) {
        return None;
    }
    let is_start = is_given(inputs, ColumnRole::Algorithm, START);
    if halves.is_some() && (is_start || is_given(inputs, ColumnRole::Algorithm, END)) {
        split(task, is_start);
    } else if is_given(inputs, ColumnRole::Task, WHOLE) {
        task.iter_mut().for_each(|case| set_apart(case));
    } else if is_given(inputs, ColumnRole::Problem, WHOLE) {
        for case in task {
            let input =
                std::mem::replace(&mut case.algorithm, case.task.clone().unwrap_or("benchmark".into()));
            add_input(case, &input);
        }
    } else if !is_given(inputs, ColumnRole::Algorithm, WHOLE) {
        let example = halves.and_then(|halves| halves.into_values().next_back());
        return Some(Question {
            task: task[0].task.clone(),
            names: names.into_iter().map(Into::into).collect(),
            halves: example.map(|Halves { start, end }| [start.into(), end.into()]),
        });
    }
    None
}

fn compares_any(task: &[&mut Case]) -> bool {
    let mut firsts = BTreeMap::new();
    task.iter().any(|case| *firsts.entry(case.data()).or_insert(&case.algorithm) != &case.algorithm)
}

/// Two benchmarks are mostly written to be compared. More are as often a suite of jobs or of inputs.
fn is_presumed(task: &[&mut Case], siblings: &Siblings) -> bool {
    let has_inputs = task.iter().any(|case| !case.data().is_empty());
    let names_one_job = siblings.have_one_job(&algorithms(task), task[0].task.as_deref());
    task.iter().any(|case| match case.ground {
        Ground::Stated => false,
        Ground::Word => !has_inputs,
        Ground::Group => siblings.count > 2 && !has_inputs,
        Ground::Function => siblings.count > 2 && !(has_inputs && names_one_job),
    })
}

/// Makes one half of each name its algorithm, and the other an input.
fn split(task: &mut [&mut Case], starts_with_algorithm: bool) {
    let names: Vec<String> = task.iter().map(|case| case.algorithm.clone()).collect();
    let halves = crossing::halves(&names.iter().map(String::as_str).collect()).unwrap_or_default();
    for (case, name) in task.iter_mut().zip(&names) {
        let Some(&Halves { start, end }) = halves.get(name.as_str()) else {
            set_apart(case);
            continue;
        };
        let (algorithm, input) = if starts_with_algorithm { (start, end) } else { (end, start) };
        case.algorithm = algorithm.into();
        add_input(case, input);
    }
}

fn set_apart(case: &mut Case) {
    case.task = Some(within(case.task.as_deref(), &case.algorithm));
}

fn add_input(case: &mut Case, value: &str) {
    case.inputs.push(Argument { role: Role::Input, ..Argument::parameter("", value) });
}

/// A task in doubt that the user's settings leave open.
pub(super) struct Question {
    task: Option<String>,
    names: Vec<String>,
    /// The start and the end of one name, where both vary.
    halves: Option<[String; 2]>,
}

/// Refuses with the first question, and says which other tasks the answer would settle.
pub(super) fn ask(questions: &[Question]) -> Result<()> {
    let Some((Question { task, names, halves }, others)) = questions.split_first() else { return Ok(()) };
    let offer = |condition: &str, role: ColumnRole, part: &str| {
        message!["\n  if {condition}:\n    ", setting("column").to(format_args!("{role}={part}"))]
    };
    let mut offers = Vec::new();
    if let Some([start, end]) = halves {
        offers.push(offer(
            &format!("{start:?} is an algorithm, and {end:?} an input or a job"),
            ColumnRole::Algorithm,
            START,
        ));
        offers.push(offer(
            &format!("{end:?} is an algorithm, and {start:?} an input or a job"),
            ColumnRole::Algorithm,
            END,
        ));
    }
    offers.push(offer("they all do one job", ColumnRole::Algorithm, WHOLE));
    offers.push(offer("they are inputs", ColumnRole::Problem, WHOLE));
    offers.push(offer("they do different jobs, or only some compete", ColumnRole::Task, WHOLE));
    let of_task = task.as_ref().map_or(String::new(), |task| format!(" of {task:?}"));
    let reach = match others {
        [] => String::new(),
        _ => {
            let examples = others.iter().map(|other| other.task.as_ref().unwrap_or(&other.names[0]));
            format!(", and the answer will also hold for {}", list_names(examples))
        }
    };
    Err(Error::input(message![
        "nothing shows whether ",
        list_names(names),
        "{of_task} compete{reach}. Nothing was stored; say with ",
        setting("names"),
        " what the parts of the names are, or add the line that fits:",
        Message::join(&offers, "")
    ]))
}
