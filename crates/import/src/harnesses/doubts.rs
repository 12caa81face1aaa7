//! Asks the user where nothing shows that the algorithms of a task do one job, and follows the answer.

use std::collections::{BTreeMap, BTreeSet};

use whichalgo_core::error::{Error, Result, list_names};
use whichalgo_core::message::{Message, message, setting};

use super::answers::{Answer, END, START, WHOLE, WORD, offer, rarest};
use super::benchmark::{Argument, Rivalry, Role};
use super::cases::{Case, algorithms, within};
use super::crossing::{self, Halves};
use super::evidence::{Ground, Siblings, unknown_words};
use super::{sizes, words};
use crate::Inputs;
use crate::doubt::Doubt;
use crate::reading::ColumnRole;

/// `simd_f32` beside `simd_f64`, `scalar_f32` and `scalar_f64` is the algorithm `simd` on an input.
pub(super) fn split_off_data(task: &mut [&mut Case]) {
    let halves = crossing::halves(&algorithms(task));
    let is_data = |half: &str| words::is_data(half) || sizes::parse(half).is_some();
    let starts_with_data = halves.values().all(|halves| is_data(&halves.start));
    let ends_with_data = halves.values().all(|halves| is_data(&halves.end));
    if starts_with_data != ends_with_data {
        split(task, &halves, ends_with_data);
    }
}

/// Follows the user's answer, and returns the question where a task in doubt has none.
pub(super) fn settle(task: &mut [&mut Case], siblings: &Siblings, inputs: &Inputs) -> Option<Question> {
    if !compares_any(task) {
        return None;
    }
    let names = algorithms(task);
    let halves = crossing::halves(&names);
    let is_in_doubt = !halves.is_empty() || !siblings.are_rivals(task);
    let question = Question {
        task: task[0].task.clone(),
        names: names.into_iter().map(Into::into).collect(),
        halves,
        words: if task[0].ground == Ground::Function { unknown_words(task) } else { Vec::new() },
    };
    let fitting = Answer::all(inputs).filter(|answer| question.is_settled_by(answer, is_in_doubt));
    let Some(answer) = fitting.max_by_key(|answer| (answer.example.is_some(), answer.part != WHOLE)) else {
        return is_in_doubt.then_some(question);
    };
    match (answer.part, answer.role) {
        (WHOLE, ColumnRole::Algorithm) => {}
        (WHOLE, ColumnRole::Task) => task.iter_mut().for_each(|case| set_apart(case)),
        (WHOLE, _) => task.iter_mut().for_each(|case| make_input(case)),
        (half, role) => split(task, &question.halves, (half == START) == (role == ColumnRole::Algorithm)),
    }
    None
}

/// Makes each function a task of its own, unless an answer names a half of their names.
pub(super) fn settle_loners(loners: &mut [&mut Case], inputs: &Inputs) {
    let halves = crossing::halves(&algorithms(loners));
    let question = Question { task: None, names: BTreeSet::new(), halves, words: Vec::new() };
    match Answer::all(inputs).find(|answer| question.is_settled_by(answer, false)) {
        Some(answer) => {
            split(loners, &question.halves, (answer.part == START) == (answer.role == ColumnRole::Algorithm));
            loners.iter_mut().for_each(|case| case.rivalry = Rivalry::Declared);
        }
        None => {
            for case in loners {
                case.halves = question.halves.get(&case.algorithm).cloned();
                set_apart(case);
            }
        }
    }
}

fn compares_any(task: &[&mut Case]) -> bool {
    let mut firsts = BTreeMap::new();
    task.iter().any(|case| *firsts.entry(case.data()).or_insert(&case.algorithm) != &case.algorithm)
}

/// Makes one half of each name its algorithm, and the other an input.
fn split(task: &mut [&mut Case], halves: &BTreeMap<String, Halves>, starts_with_algorithm: bool) {
    for case in task {
        let Some(Halves { start, end }) = halves.get(&case.algorithm) else {
            set_apart(case);
            continue;
        };
        let (algorithm, input) = if starts_with_algorithm { (start, end) } else { (end, start) };
        case.algorithm.clone_from(algorithm);
        add_input(case, input);
    }
}

fn set_apart(case: &mut Case) {
    case.task = Some(within(case.task.as_deref(), &case.algorithm));
}

fn make_input(case: &mut Case) {
    let input = std::mem::replace(&mut case.algorithm, case.task.clone().unwrap_or("benchmark".into()));
    add_input(case, &input);
}

fn add_input(case: &mut Case, value: &str) {
    case.inputs.push(Argument { role: Role::Input, ..Argument::parameter("", value) });
}

/// The names of one task's algorithms.
pub(super) struct Question {
    task: Option<String>,
    names: BTreeSet<String>,
    /// By name, where both halves vary.
    halves: BTreeMap<String, Halves>,
    /// The values of each argument that may be the algorithm in their place.
    words: Vec<BTreeSet<String>>,
}

impl Question {
    /// What its names have for the part that an answer means.
    fn parts(&self, part: &str) -> BTreeSet<String> {
        match part {
            WHOLE => self.names.clone(),
            START => self.halves.values().map(|halves| halves.start.clone()).collect(),
            END => self.halves.values().map(|halves| halves.end.clone()).collect(),
            _ => BTreeSet::new(),
        }
    }

    fn is_settled_by(&self, answer: &Answer<'_>, is_in_doubt: bool) -> bool {
        let parts = self.parts(answer.part);
        answer.example.map_or(is_in_doubt && !parts.is_empty(), |example| parts.contains(example))
    }
}

/// Refuses with the first question. Where others have other names, the answers that it offers leave those open.
pub(super) fn ask(questions: &[Question]) -> Result<()> {
    let Some(first) = questions.first() else { return Ok(()) };
    let others: Vec<&Question> = questions.iter().filter(|other| other.names != first.names).collect();
    let example = |part: &str| {
        let sets = questions.iter().map(|question| question.parts(part)).collect();
        rarest(&first.parts(part), &sets).to_owned()
    };
    let answer = |role, part| [offer(role, part, (!others.is_empty()).then_some(&example(part)))];
    let mut doubt = Doubt::new(finding(first, &others));
    if !first.halves.is_empty() {
        for (own, other) in [(START, END), (END, START)] {
            let condition =
                format!("{:?} is an algorithm, and {:?} an input or a job", example(own), example(other));
            doubt = doubt.reading(condition, answer(ColumnRole::Algorithm, own));
        }
    }
    let vocabularies = questions.iter().flat_map(|question| question.words.clone()).collect();
    for word in first.words.iter().map(|words| rarest(words, &vocabularies)) {
        let condition = format!("{word:?} is an algorithm, and they are jobs or inputs");
        doubt = doubt.reading(condition, [offer(ColumnRole::Algorithm, WORD, Some(word))]);
    }
    let doubt = doubt
        .reading("they all do one job on the same input", answer(ColumnRole::Algorithm, WHOLE))
        .reading("they are inputs", answer(ColumnRole::Problem, WHOLE))
        .reading("they do different jobs, so that none is compared", answer(ColumnRole::Task, WHOLE))
        .reading(
            "nothing that is in doubt need be compared",
            others.first().map(|_| offer(ColumnRole::Task, WHOLE, None)),
        );
    Err(Error::input(Message::from(doubt)))
}

fn finding(question: &Question, others: &[&Question]) -> Message {
    let of_task = question.task.as_ref().map_or(String::new(), |task| format!(" of {task:?}"));
    let tasks = list_names(others.iter().filter_map(|other| other.task.as_ref().or(other.names.first())));
    let rest = if others.is_empty() {
        String::new()
    } else {
        format!(". The same goes for {tasks}; a flag without its colon and example answers for all")
    };
    message![
        "nothing shows whether ",
        list_names(&question.names),
        "{of_task} compete{rest}. Where no line below fits, ",
        setting("names"),
        " can say what the parts of the names are"
    ]
}
