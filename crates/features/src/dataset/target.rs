//! Settles a dataset's task, and brings its target into the form that the task needs.

use std::sync::Arc;

use whichalgo_core::error::{Result, bail};
use whichalgo_core::message::{Field, Message, Notice, message, notice, setting};
use whichalgo_tables::excerpt;

use super::column::{Cells, Column, Nominal};
use super::options::Task;
use super::task::infer_task;
use super::{Dataset, inspect, notation};

/// A target of text with more different numbers than this is never taken for classes unasked.
const MOST_NUMBERS_AS_NAMES: usize = 30;

impl Dataset {
    /// Leaves a nominal target for classification, and a numeric one for regression.
    pub(super) fn read_target(&mut self, forced: Option<Task>) -> Result<()> {
        let Some(mut target) = self.target.clone() else { return Ok(()) };
        let name = target.name.clone();
        if self.rows == 0 {
            bail!([Column: name], message!["the target column {name:?} has no values; ", choose_another()]);
        }
        let task = match forced {
            Some(task) => task,
            None => guess_task(&target)?,
        };
        let was_numeric = target.numbers().is_some();
        match (&target.cells, task) {
            (Cells::Numeric(numbers), Task::Classification) => {
                let classes = Nominal::from_numbers(&numbers.dense());
                target = Arc::new(target.with_cells(Cells::Nominal(classes)));
            }
            (Cells::Nominal(texts), Task::Regression) => {
                let numbers = as_numbers(&name, texts)?;
                target = Arc::new(target.with_cells(Cells::from_numbers(numbers)));
            }
            _ => {}
        }
        check_variety(&target)?;
        if forced.is_none() {
            self.notices.extend(about_guess(&target, was_numeric));
        }
        if task == Task::Classification && inspect::looks_like_identifier(&target) {
            let remedy = setting("target");
            let notice = notice!(
                Suspicious,
                message!["the target {name:?} looks like an identifier; ", remedy, " names another"]
            );
            self.notices.push(notice.about(Field::Column, &name));
        }
        self.target = Some(target);
        self.task = Some(task);
        Ok(())
    }
}

fn choose_another() -> Message {
    message!["name another with ", setting("target"), ", or use ", setting("no_target")]
}

fn guess_task(target: &Column) -> Result<Task> {
    match &target.cells {
        Cells::Numeric(numbers) => Ok(infer_task(&target.name, &numbers.dense())),
        Cells::Nominal(_) if target.declared_nominal => Ok(Task::Classification),
        Cells::Nominal(texts) => guess_task_of_text(&target.name, texts),
    }
}

/// Text holds classes, unless it spells many different numbers.
fn guess_task_of_text(name: &str, texts: &Nominal) -> Result<Task> {
    let parsed: Vec<Option<f64>> = texts.names.iter().map(|text| notation::number_or_limit(text)).collect();
    let numbers = parsed.iter().flatten().count();
    let has_codes = texts.names.iter().any(|text| inspect::is_zero_padded(text));
    if numbers <= MOST_NUMBERS_AS_NAMES || 2 * numbers < parsed.len() || has_codes {
        return Ok(Task::Classification);
    }
    if let Some(word) = parsed.iter().position(Option::is_none) {
        let word = &texts.names[word];
        bail!([Column: name, Value: word], message!["the target column {name:?} has {numbers} different numbers, and also ", excerpt(word), "; mend that, name it with ", setting("missing"), " if it means missing, or read all the values as classes with ", setting("task").to(Task::Classification)]);
    }
    Ok(infer_task(name, &as_numbers(name, texts)?))
}

fn as_numbers(name: &str, texts: &Nominal) -> Result<Vec<f64>> {
    let mut by_value = Vec::with_capacity(texts.names.len());
    for text in &texts.names {
        let Some(number) = notation::number_or_limit(text) else {
            bail!([Column: name, Value: text], message!["the target column {name:?} holds {text:?}, which is no number; leave out ", setting("task").to(Task::Regression)]);
        };
        by_value.push(number);
    }
    Ok(texts.to_numbers(&by_value))
}

fn check_variety(target: &Column) -> Result<()> {
    let name = &target.name;
    if let Some([only]) = target.nominal().map(|classes| classes.names.as_slice()) {
        bail!([Column: name, Value: only], message!["the target column {name:?} has only one class, {only:?}; ", choose_another()]);
    }
    Ok(())
}

/// Names the task and the way to the other one, where the numbers allow both.
fn about_guess(target: &Column, was_numeric: bool) -> Option<Notice> {
    let name = &target.name;
    let notice = match target.nominal().map(|classes| classes.names.len()) {
        None => notice!(
            Task,
            message![
                "the target {name:?} is read as a quantity, so this is a regression problem; ",
                setting("task").to(Task::Classification),
                " reads its values as classes"
            ]
        )
        .about(Field::Task, Task::Regression),
        Some(classes) if was_numeric && classes > 2 => notice!(
            Task,
            message![
                "the target {name:?} has {classes} different numbers, which are read as classes; ",
                setting("task").to(Task::Regression),
                " reads them as a quantity"
            ]
        )
        .about(Field::Task, Task::Classification),
        Some(_) => return None,
    };
    Some(notice.about(Field::Column, name))
}
