//! The table of problems: their groups, folds, tasks, files and tags.

use arrow_array::StringArray;
use whichalgo_core::control::Control;
use whichalgo_core::error::{Result, list_names};
use whichalgo_core::facts::Problem;
use whichalgo_core::message::{Field, notice};
use whichalgo_tables::{Block, Rows};

use super::columns::{NamedColumn, TableColumns, counts, optional, text};
use super::facts::Seen;
use super::naming::Naming;
use super::{Inputs, each_block};
use crate::reading::ColumnRole::{self, File, Fold, Group, Ignore, Target, Task};
use crate::reading::{Layout, Reading};

struct ProblemColumns {
    name: Naming,
    group: Option<usize>,
    fold: Option<usize>,
    task: Option<usize>,
    file: Option<usize>,
    target: Option<usize>,
    feature_cost: Option<usize>,
    extractor_version: Option<usize>,
    tags: Vec<NamedColumn>,
}

/// Calls `each` with every row of a problems table, and its line or row.
pub(super) fn read_problems(
    rows: &mut Rows,
    inputs: &Inputs,
    control: &Control,
    mut each: impl FnMut(u64, &Problem<'_>) -> Result<()>,
) -> Result<Reading> {
    // Where results come too, a mapped fold is theirs, and the other roles may be.
    let shared: &[ColumnRole] = if inputs.results.is_empty() {
        &[Group, File, Target, Task, Fold]
    } else {
        &[Group, File, Target, Task]
    };
    let mut columns = TableColumns::new(rows, inputs, &[ColumnRole::Problem], shared)?;
    let found = ProblemColumns::find(&mut columns)?;
    if inputs.datasets.is_some() && found.file.is_none() {
        return Err(columns.lacks(File));
    }
    let reading =
        Reading::new(&columns.rows.name, Layout::Facts, "a table of problems".into(), columns.readings());
    let task_of_all = inputs.task_of_all().filter(|_| inputs.datasets.is_none());
    let mut seen = Seen::new("problem", Field::Problem);
    each_block(rows, control, |rows, block| {
        let cells = ProblemCells::read(&found, rows, block)?;
        for (row, &place) in block.places.iter().enumerate() {
            let mut problem = cells.problem(row, &found.tags);
            problem.task = problem.task.or(task_of_all);
            seen.check(problem.name, rows, place)?;
            each(place, &problem)?;
        }
        Ok(())
    })?;
    Ok(reading)
}

impl ProblemColumns {
    fn find(columns: &mut TableColumns<'_>) -> Result<Self> {
        let found = Self {
            name: columns.required_problem()?,
            group: columns.claim(Group),
            fold: columns.claim(Fold),
            task: columns.claim(Task),
            file: columns.claim(File),
            target: columns.claim(Target),
            feature_cost: columns.take("feature_cost"),
            extractor_version: columns.take("extractor_version"),
            tags: columns.prefixed("tag."),
        };
        let mut unknown = columns.free();
        unknown.retain(|&column| found.tags.iter().all(|tag| tag.column != column));
        unknown.iter().for_each(|&column| columns.assign(Ignore, column, "its name is unknown"));
        let names: Vec<String> = unknown.iter().map(|&column| columns.name(column).into()).collect();
        if !names.is_empty() {
            let notice = notice!(
                LeftOut,
                "left out the unknown columns {}; name one tag.KEY to keep it as a tag",
                list_names(&names)
            );
            columns.rows.notice(notice.about_each(Field::Column, names));
        }
        Ok(found)
    }
}

struct ProblemCells {
    names: StringArray,
    groups: Option<StringArray>,
    tasks: Option<StringArray>,
    files: Option<StringArray>,
    targets: Option<StringArray>,
    folds: Option<Vec<Option<u32>>>,
    extractor_versions: Option<Vec<Option<u32>>>,
    feature_costs: Option<Vec<f64>>,
    tags: Vec<StringArray>,
}

impl ProblemCells {
    fn read(columns: &ProblemColumns, rows: &Rows, block: &Block) -> Result<Self> {
        let texts = |column| rows.texts(block, column);
        let whole_numbers = |column| counts(rows, block, column);
        Ok(Self {
            names: columns.name.read(rows, block)?,
            groups: optional(columns.group, texts)?,
            tasks: optional(columns.task, texts)?,
            files: optional(columns.file, texts)?,
            targets: optional(columns.target, texts)?,
            folds: optional(columns.fold, whole_numbers)?,
            extractor_versions: optional(columns.extractor_version, whole_numbers)?,
            feature_costs: optional(columns.feature_cost, |column| rows.finite_numbers(block, column))?,
            tags: columns.tags.iter().map(|tag| texts(tag.column)).collect::<Result<_>>()?,
        })
    }

    fn problem<'a>(&'a self, row: usize, tags: &'a [NamedColumn]) -> Problem<'a> {
        let word = |cells: &'a Option<StringArray>| text(cells.as_ref()?, row);
        let count = |cells: &Option<Vec<Option<u32>>>| cells.as_ref()?[row];
        let tags = tags
            .iter()
            .zip(&self.tags)
            .filter_map(|(tag, cells)| Some((tag.name.as_str(), text(cells, row)?)));
        Problem {
            group: word(&self.groups),
            task: word(&self.tasks),
            file: word(&self.files),
            target: word(&self.targets),
            fold: count(&self.folds),
            extractor_version: count(&self.extractor_versions),
            feature_cost: self.feature_costs.as_ref().map(|costs| costs[row]),
            tags: tags.collect(),
            ..Problem::new(self.names.value(row))
        }
    }
}
