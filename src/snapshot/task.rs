//! Which of a store's problems have the query's task, and what those problems have.
//!
//! A problem without a stated task counts as classification if it has a meta-feature that needs classes. Other
//! problems without one serve a task that no problem states, so a store that knows no tasks answers every query.

use std::collections::{BTreeMap, BTreeSet};
use std::sync::Arc;

use whichalgo_core::control::Control;
use whichalgo_core::error::{Error, Result, bail, counted, list_names};
use whichalgo_core::message::{Field, Notice, command, message, notice, setting};
use whichalgo_core::objective::{Objective, RUNTIME};

use super::Snapshot;
use super::cache::{Cached, Key};
use crate::options::Scope;
use crate::store::{Catalog, Facts, ProblemRecord};
use crate::targets::Goal;

const CLASSIFICATION: &str = "classification";
/// One from each family that needs classes.
const CLASS_FEATURES: [&str; 4] =
    ["statistical.target_num", "tree.height", "landmark.naive_bayes", "complexity.bound_len"];

/// What a scope that names no task sees of a store that has several.
#[derive(Clone, Copy, PartialEq)]
pub(super) enum IfUnnamed {
    ChooseOne,
    TakeAll,
}

/// What the problems of one task have, by the catalog's numbers.
#[derive(Clone, Default)]
pub(super) struct TaskContents {
    pub problems: usize,
    pub algorithms: BTreeSet<u32>,
    pub features: BTreeSet<u32>,
    metrics: BTreeSet<u32>,
}

struct StoreTasks {
    /// By task, and under `None` those of the problems that have none.
    contents: BTreeMap<Option<String>, TaskContents>,
}

impl Cached for StoreTasks {
    fn bytes(&self) -> usize {
        self.contents.values().map(|task| 8 * (task.algorithms.len() + task.features.len())).sum()
    }
}

/// Tells a problem's task.
struct TaskReader {
    class_features: Vec<u32>,
}

impl TaskReader {
    fn new(catalog: &Catalog) -> Self {
        Self { class_features: CLASS_FEATURES.iter().filter_map(|name| catalog.features.id(name)).collect() }
    }

    fn task_of<'a>(&self, facts: &'a Facts) -> Option<&'a str> {
        let has_classes = || facts.features.known().any(|(id, _)| self.class_features.contains(&id));
        facts.task.as_deref().or_else(|| has_classes().then_some(CLASSIFICATION))
    }
}

/// The problems of one task, in a store that also has others.
pub(super) struct TaskFilter {
    /// `None` takes the problems that have no task.
    task: Option<String>,
    reader: TaskReader,
    pub contents: TaskContents,
    /// The task's metric, where that is not the store's.
    pub default_metric: Option<String>,
}

impl TaskFilter {
    pub fn admits(&self, facts: &Facts) -> bool {
        self.reader.task_of(facts) == self.task.as_deref()
    }
}

/// The task that a scope takes.
#[derive(Default)]
pub(super) struct TaskChoice {
    pub name: Option<String>,
    /// `None` where every problem counts.
    pub filter: Option<TaskFilter>,
    pub notices: Vec<Notice>,
}

pub(super) fn choose(snapshot: &Snapshot, scope: &Scope, if_unnamed: IfUnnamed) -> Result<TaskChoice> {
    let catalog = snapshot.catalog();
    let wanted = scope.task.as_deref();
    if wanted.is_none() && if_unnamed == IfUnnamed::TakeAll {
        return Ok(TaskChoice::default());
    }
    if every_problem_counts(catalog, wanted) {
        let name = scope.task.clone().or_else(|| catalog.tasks.keys().next().cloned());
        return Ok(TaskChoice { name, ..TaskChoice::default() });
    }
    let tasks = StoreTasks::load(snapshot)?;
    let mut notices = Vec::new();
    let name = match wanted {
        Some(name) => name,
        None if tasks.names().count() < 2 => {
            return Ok(TaskChoice { name: tasks.names().next().map(Into::into), ..TaskChoice::default() });
        }
        None => {
            let name = tasks.most_likely(catalog, &scope.objective)?;
            notices.push(tasks.assumed_notice(name));
            name
        }
    };
    let candidates = [Some(name.to_owned()), None];
    let Some(task) = candidates.into_iter().find(|task| tasks.contents.contains_key(task)) else {
        return Err(tasks.no_such_task(name));
    };
    if let (Some(_), Some(without_task)) = (&task, tasks.contents.get(&None)) {
        let count = counted(without_task.problems, "stored problem");
        notices.push(notice!(LeftOut, "the answer for the task {name:?} leaves out {count} without a task"));
    }
    let mut filter = None;
    if tasks.contents.len() > 1 {
        let contents = tasks.contents[&task].clone();
        let default_metric = tasks.default_metric(&task, name, catalog, &scope.objective)?;
        filter = Some(TaskFilter { task, reader: TaskReader::new(catalog), contents, default_metric });
    }
    Ok(TaskChoice { name: Some(name.into()), filter, notices })
}

/// The tasks of a store that has several; otherwise none.
pub(crate) fn several_tasks(snapshot: &Snapshot) -> Result<Vec<String>> {
    if every_problem_counts(snapshot.catalog(), None) {
        return Ok(Vec::new());
    }
    let names: Vec<String> = StoreTasks::load(snapshot)?.names().map(Into::into).collect();
    Ok(if names.len() > 1 { names } else { Vec::new() })
}

/// The tasks with two algorithms and a feature to choose by, in a store that has several tasks.
pub(crate) fn tasks_with_a_choice(snapshot: &Snapshot) -> Result<Vec<String>> {
    let mut names = several_tasks(snapshot)?;
    if !names.is_empty() {
        let tasks = StoreTasks::load(snapshot)?;
        names.retain(|name| {
            let contents = &tasks.contents[&Some(name.clone())];
            contents.algorithms.len() > 1 && !contents.features.is_empty()
        });
    }
    Ok(names)
}

/// Whether the catalog alone shows that, which spares most stores a pass over their problems.
fn every_problem_counts(catalog: &Catalog, wanted: Option<&str>) -> bool {
    let stated = &catalog.tasks;
    let mut tasks: BTreeSet<&str> = stated.keys().map(String::as_str).collect();
    let all_are_stated = stated.values().sum::<u64>() == catalog.problem_count;
    let may_imply_classification = !all_are_stated && !TaskReader::new(catalog).class_features.is_empty();
    if may_imply_classification {
        tasks.insert(CLASSIFICATION);
    }
    match wanted {
        _ if tasks.is_empty() => true,
        None => tasks.len() == 1,
        Some(wanted) => tasks.into_iter().eq([wanted]) && (all_are_stated || may_imply_classification),
    }
}

impl StoreTasks {
    fn load(snapshot: &Snapshot) -> Result<Arc<Self>> {
        snapshot.cache.values.get_or_make(Key::Tasks, || Self::read(snapshot))
    }

    fn read(snapshot: &Snapshot) -> Result<Self> {
        let reader = TaskReader::new(snapshot.catalog());
        let read = |id, record| read_problem(snapshot, &reader, id, &record).map(Some);
        let mut tasks: BTreeMap<Option<String>, TaskContents> = BTreeMap::new();
        for batch in snapshot.batches(&Control::new(), read)? {
            for (task, problem) in batch? {
                let contents = tasks.entry(task).or_default();
                contents.problems += 1;
                contents.algorithms.extend(problem.algorithms);
                contents.features.extend(problem.features);
                contents.metrics.extend(problem.metrics);
            }
        }
        Ok(Self { contents: tasks })
    }

    fn names(&self) -> impl Iterator<Item = &str> {
        self.contents.keys().flatten().map(String::as_str)
    }

    /// The task with the most problems, among those that have the objective's metric.
    fn most_likely(&self, catalog: &Catalog, objective: &Objective) -> Result<&str> {
        let metric = Goal::new(objective, catalog)?.metric;
        let named = self.contents.iter().filter_map(|(task, contents)| Some((task.as_deref()?, contents)));
        let best = named.min_by_key(|(_, contents)| {
            let lacks_metric = metric.is_some_and(|metric| !contents.metrics.contains(&metric));
            (lacks_metric, std::cmp::Reverse(contents.problems))
        });
        Ok(best.map_or(CLASSIFICATION, |(task, _)| task))
    }

    /// Where a task's problems lack the store's metric: the first that no other task has, or else their first.
    fn default_metric(
        &self,
        task: &Option<String>,
        name: &str,
        catalog: &Catalog,
        objective: &Objective,
    ) -> Result<Option<String>> {
        let own = &self.contents[task].metrics;
        let metric_alone = objective.metric.iter().fold(Objective::new(), |asked, name| asked.metric(name));
        let asked = Goal::new(&metric_alone, catalog)?;
        if asked.metric.is_none_or(|metric| own.contains(&metric)) {
            return Ok(None);
        }
        if objective.metric.is_some() {
            let known = list_names(own.iter().map(|&id| catalog.metrics.name(id)).chain([RUNTIME]));
            bail!([Metric: asked.name, Task: name], message!["no problem of the task {name:?} has the metric ", format!("{:?}", asked.name), "; choose one of {known}, or another ", setting("task")]);
        }
        let is_shared = |metric: &u32| {
            self.contents.iter().any(|(other, contents)| other != task && contents.metrics.contains(metric))
        };
        let metric = own.iter().find(|metric| !is_shared(metric)).or(own.first());
        Ok(Some(metric.map_or(RUNTIME, |&id| catalog.metrics.name(id)).into()))
    }

    fn assumed_notice(&self, name: &str) -> Notice {
        let notice = notice!(
            Task,
            message![
                "the store has the tasks ",
                list_names(self.names()),
                ", and this is for {name:?}; ",
                setting("task"),
                " chooses another"
            ]
        );
        notice.about(Field::Task, name)
    }

    fn no_such_task(&self, name: &str) -> Error {
        let known: Vec<&str> = self.names().collect();
        let message = message![
            "the task is {name}, but the store holds only ",
            known.join(" and "),
            " problems, whose results say nothing about it; add results of {name} problems with ",
            command("ingest"),
            ", or set ",
            setting("task").to(known.first().unwrap_or(&CLASSIFICATION)),
            " if that is the task"
        ];
        Error::input(message).about(Field::Task, name)
    }
}

fn read_problem(
    snapshot: &Snapshot,
    reader: &TaskReader,
    id: u32,
    record: &ProblemRecord,
) -> Result<(Option<String>, TaskContents)> {
    let facts = record.facts();
    let runs = record.runs(snapshot.tables(), id)?;
    let mut metrics = BTreeSet::new();
    for row in 0..runs.rows.len() {
        metrics.extend(runs.known_scores(row).map(|(metric, _)| metric));
    }
    let contents = TaskContents {
        problems: 1,
        algorithms: runs.rows.iter().map(|row| row.algorithm).chain(facts.algorithms()).collect(),
        features: facts.features.known().map(|(id, _)| id).collect(),
        metrics,
    };
    Ok((reader.task_of(&facts).map(Into::into), contents))
}
