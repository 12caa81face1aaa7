//! What the rows of a results table say about their problems: group, task, file, target and features.

use std::collections::BTreeMap;

use whichalgo_core::error::Result;
use whichalgo_core::facts::Problem;
use whichalgo_core::message::Field;
use whichalgo_tables::{Block, Rows};

use super::logged_features::LoggedFeatures;
use super::stream::Keys;
use crate::Destination;
use crate::columns::{TableColumns, text};
use crate::reading::ColumnRole::{self, File, Group, Target, Task};

struct Facts {
    /// The problem's first row.
    place: u64,
    values: BTreeMap<ColumnRole, String>,
}

pub(super) struct ProblemFacts<'a> {
    columns: BTreeMap<ColumnRole, usize>,
    /// The task that the user gives all problems.
    task: Option<&'a str>,
    by_problem: BTreeMap<String, Facts>,
    features: LoggedFeatures,
}

impl<'a> ProblemFacts<'a> {
    pub fn new(columns: &TableColumns<'_>, task: Option<&'a str>) -> Self {
        let found = [Group, Task, File, Target]
            .into_iter()
            .filter_map(|role| Some((role, columns.first_with(role)?)));
        Self {
            columns: found.collect(),
            task,
            by_problem: BTreeMap::new(),
            features: LoggedFeatures::new(columns),
        }
    }

    /// Gives the features the store's spelling and types.
    pub fn adopt_features(&mut self, destination: &dyn Destination, rows: &mut Rows) {
        self.features.adopt(destination, rows);
    }

    /// Takes note of a problem, if it is to get the user's task.
    pub fn add_problem(&mut self, name: &str, place: u64) {
        if self.task.is_some() {
            self.facts_of(name, place);
        }
    }

    fn facts_of(&mut self, name: &str, place: u64) -> &mut Facts {
        self.by_problem.entry(name.into()).or_insert_with(|| Facts { place, values: BTreeMap::new() })
    }

    pub fn add(&mut self, rows: &Rows, block: &Block, keys: &Keys) -> Result<()> {
        if let (Some(problems), Some(_)) = (&keys.problems, self.task) {
            block
                .places
                .iter()
                .enumerate()
                .for_each(|(row, &place)| self.add_problem(problems.value(row), place));
        }
        self.features.add(rows, block, keys)?;
        for (role, column) in self.columns.clone() {
            let Some(problems) = &keys.problems else {
                let message = format!(
                    "the problems are in the header, so no column can hold their {role}; \
                     give it in a problems table"
                );
                return Err(rows.column_error(column, message));
            };
            let cells = rows.texts(block, column)?;
            for (row, &place) in block.places.iter().enumerate() {
                let Some(value) = text(&cells, row) else { continue };
                let problem = problems.value(row);
                let known = self.facts_of(problem, place).values.entry(role).or_insert_with(|| value.into());
                if known != value {
                    let message = format!(
                        "the problem {problem:?} has both {known:?} and {value:?} as its {role}; give it one"
                    );
                    return Err(rows.cell_error(block, row, column, message).about(Field::Problem, problem));
                }
            }
        }
        Ok(())
    }

    pub fn store(&self, destination: &mut dyn Destination) -> Result<()> {
        for (name, facts) in &self.by_problem {
            let [group, task, file, target] =
                [Group, Task, File, Target].map(|role| facts.values.get(&role).map(String::as_str));
            destination.at(facts.place);
            destination.add_problem(&Problem {
                group,
                task: task.or(self.task),
                file,
                target,
                ..Problem::new(name)
            })?;
        }
        self.features.store(destination)
    }
}
