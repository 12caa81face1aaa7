//! A table of features, as the problems to give advice on.

use whichalgo_core::error::Result;
use whichalgo_core::message::{Field, notice};
use whichalgo_core::names::name_key;
use whichalgo_tables::{Block, FeatureCells, ReadOptions, Rows, Source, limits};

use crate::queries::Queries;

/// What other tools call the problem.
const PROBLEM_COLUMNS: [&str; 7] =
    ["problem", "dataset", "data_set", "instance", "instance_id", "task", "name"];

/// In a column called `task` these are tasks, even where it could name the problems.
const TASKS: [&str; 2] = ["classification", "regression"];

impl Queries {
    /// Reads a features table: `problem`, optionally `task`, then one column per feature.
    ///
    /// Without a `problem` column, the rows are named after the source.
    pub fn read(source: impl Into<Source>, options: &ReadOptions) -> Result<Self> {
        let source = source.into();
        let mut rows = Rows::open(&source, options)?;
        rows.check_distinct_names()?;
        let task = task_column(&mut rows)?;
        let problem = problem_column(&mut rows, task)?;
        let features = feature_columns(&rows, problem, task);
        let mut queries = Self::new(features.iter().map(|&column| &rows.header[column]))?;
        let embedder = |(position, &column)| Some((position, rows.embedder(column)?.into()));
        queries.embedders = features.iter().enumerate().filter_map(embedder).collect();
        let mut seen = foldhash::HashSet::default();
        while let Some(block) = rows.next_block()? {
            let names = problem.map(|column| rows.names(&block, column)).transpose()?;
            for row in 0..block.len() {
                let numbered = || format!("{}:{}", source.stem(), seen.len() + 1);
                let name = names.as_ref().map_or_else(numbered, |names| names.value(row).into());
                if !seen.insert(name.clone()) {
                    let message = format!("the problem {name:?} comes twice; give each problem one row");
                    return Err(rows
                        .cell_error(&block, row, problem.unwrap_or(0), message)
                        .about(Field::Problem, name));
                }
                queries.problems.push(name);
            }
            queries.read_values(&rows, &block, &features)?;
            task.map_or(Ok(()), |column| queries.read_task(&rows, &block, column))?;
        }
        if queries.problems.is_empty() {
            return Err(rows.error("it has no rows; give one row of features per problem"));
        }
        queries.notices = rows.notices;
        Ok(queries)
    }

    fn read_values(&mut self, rows: &Rows, block: &Block, features: &[usize]) -> Result<()> {
        let columns: Vec<FeatureCells> =
            features.iter().map(|&column| rows.feature_cells(block, column)).collect::<Result<_>>()?;
        limits::reserve(&mut self.values, block.len() * columns.len())
            .map_err(|error| error.in_file(&rows.name))?;
        for (position, &column) in features.iter().enumerate() {
            for (row, word) in rows.names_or_gaps(block, column)?.iter().enumerate() {
                let place = self.values.len() + row * features.len() + position;
                self.names_or_gaps.extend(word.map(|word| (place, word.into())));
            }
        }
        for row in 0..block.len() {
            columns.iter().for_each(|column| self.push_value(column.value(row)));
        }
        Ok(())
    }

    fn read_task(&mut self, rows: &Rows, block: &Block, column: usize) -> Result<()> {
        for (row, task) in rows.texts(block, column)?.iter().enumerate() {
            let Some(task) = task else { continue };
            let first = self.task.get_or_insert_with(|| task.into());
            if first != task {
                let message =
                    format!("the table has both {first:?} and {task:?}; ask about one task at a time");
                return Err(rows.cell_error(block, row, column, message).about(Field::Task, task));
            }
        }
        Ok(())
    }
}

fn task_column(rows: &mut Rows) -> Result<Option<usize>> {
    let Some(column) = rows.find("task") else { return Ok(None) };
    let sample = rows.sample()?;
    let cells = rows.texts(&sample, column)?;
    let is_known_task = cells.iter().flatten().next().is_some_and(|first| TASKS.contains(&first));
    let has_other_names =
        PROBLEM_COLUMNS.iter().any(|name| rows.find(name).is_some_and(|other| other != column));
    let is_shared = sample.len() > 1 && cells.iter().all(|cell| cell == Some(cells.value(0)));
    let holds_tasks = (has_other_names || is_shared) && rows.holds_words(&sample, column);
    Ok((is_known_task || holds_tasks).then_some(column))
}

/// The column that names the queries: one that is usually so called, or else a first one of words.
fn problem_column(rows: &mut Rows, task: Option<usize>) -> Result<Option<usize>> {
    let first = rows.peek()?;
    let holds_words = |column: &usize| first.as_ref().is_some_and(|block| rows.holds_words(block, *column));
    let names_rows = first.as_ref().is_some_and(|block| block.len() > 1 && all_differ(rows, block, 0));
    let mut labels =
        (0..rows.header.len()).filter(|&column| column == 0 && names_rows || rows.is_unnamed(column));
    let found = PROBLEM_COLUMNS
        .iter()
        .find_map(|name| rows.find(name).filter(|&column| Some(column) != task))
        .or_else(|| labels.find(|column| Some(*column) != task && holds_words(column)));
    if let Some(column) = found.filter(|&column| name_key(&rows.header[column]) != "problem") {
        let name = &rows.header[column];
        let notice = notice!(Reading, "the problems' names are taken from column {name:?}");
        rows.notice(notice.about(Field::Column, name));
    }
    Ok(found)
}

fn all_differ(rows: &Rows, block: &Block, column: usize) -> bool {
    let texts = rows.texts(block, column);
    texts.is_ok_and(|texts| texts.iter().flatten().collect::<foldhash::HashSet<_>>().len() == block.len())
}

/// A column that is only guessed to name the rows may hold categories, so it is offered as a feature too.
fn feature_columns(rows: &Rows, problem: Option<usize>, task: Option<usize>) -> Vec<usize> {
    let problem =
        problem.filter(|&column| PROBLEM_COLUMNS.contains(&name_key(&rows.header[column]).as_str()));
    let is_feature = |&column: &usize| ![problem, task].contains(&Some(column)) && !rows.is_unnamed(column);
    (0..rows.header.len()).filter(is_feature).collect()
}
