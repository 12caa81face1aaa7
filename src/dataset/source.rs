//! A table's columns, converted once and shared by every dataset that is made from them.

use std::sync::Arc;

use arrow_array::ArrayRef;
use rayon::prelude::*;

use super::column::{Cells, Column};
use super::options::{DatasetOptions, TargetChoice, Task};
use super::{Dataset, arrow, inspect};
use crate::error::{Result, bail, counted, list_names};
use crate::message::{Notice, notice};
use crate::table::Table;

#[derive(Debug)]
pub(crate) struct Source {
    rows: usize,
    columns: Vec<Arc<Column>>,
    /// The positions of the columns that are never attributes.
    free_text: Vec<usize>,
    notices: Vec<Notice>,
}

impl Source {
    /// Converts all but the columns that `options` drops.
    pub fn from_table(table: &Table, options: &DatasetOptions) -> Result<Arc<Self>> {
        let fields = table.schema.fields();
        let read = |position: usize| {
            let field = &fields[position];
            let chunks: Vec<ArrayRef> =
                table.batches.iter().map(|batch| batch.column(position).clone()).collect();
            let cells = arrow::read_cells(field.data_type(), &chunks)
                .map_err(|error| error.at(format_args!("column {:?}", field.name())))?;
            Ok(Column { name: field.name().clone(), position, cells })
        };
        let kept = kept_positions(&table.column_names(), options)?;
        // Collected in two steps, so that the error is the first column's whichever thread finds one.
        let columns: Vec<Result<Column>> = kept.into_par_iter().map(read).collect();
        let columns: Vec<Column> = columns.into_iter().collect::<Result<_>>()?;
        let is_free_text = |column: &&Column| {
            arrow::is_plain_text(fields[column.position].data_type())
                && column.nominal().is_some_and(inspect::is_free_text)
        };
        let free_text = columns.iter().filter(is_free_text).map(|column| column.position).collect();
        Self::new(table.row_count(), columns, free_text, table.notice_details().to_vec())
    }

    pub(super) fn new(
        rows: usize,
        mut columns: Vec<Column>,
        free_text: Vec<usize>,
        mut notices: Vec<Notice>,
    ) -> Result<Arc<Self>> {
        if rows == 0 {
            bail!("the dataset has no rows; give at least one row of values");
        }
        if columns.is_empty() {
            bail!("the dataset has no columns to describe; keep at least one");
        }
        let infinite: Vec<&str> = columns
            .par_iter_mut()
            .filter_map(|column| tidy_numbers(column).then_some(column.name.as_str()))
            .collect();
        notices.extend(about_columns(&infinite, "has", "have", "infinite values, which count as missing"));
        Ok(Arc::new(Self { rows, columns: columns.into_iter().map(Arc::new).collect(), free_text, notices }))
    }

    /// The dataset with the target and task of `options`. It shares the cells unless some rows have no target.
    pub fn dataset(self: &Arc<Self>, name: &str, options: &DatasetOptions) -> Result<Dataset> {
        let target = match &options.target {
            TargetChoice::Absent => None,
            TargetChoice::Last => self.columns.last(),
            TargetChoice::Named(target) => {
                let names: Vec<&str> = self.columns.iter().map(|column| column.name.as_str()).collect();
                Some(&self.columns[find_column(&names, target, "--target")?])
            }
        };
        let mut dataset = self.split_off(name, target);
        if let Some(target) = target {
            if self.free_text.contains(&target.position) && options.task.is_none() {
                bail!(
                    "the target column {:?} is free text; name another with --target, \
                     or keep it with --task classification",
                    target.name
                );
            }
            dataset.read_target(options.task)?;
        }
        if dataset.attributes.is_empty() {
            bail!(
                "the dataset has no attribute to describe; it needs a numeric or nominal column besides the target"
            );
        }
        Ok(dataset)
    }

    /// The datasetoid whose target is the nominal column at `position`, unless that has a single value.
    pub(super) fn datasetoid(self: &Arc<Self>, name: &str, position: usize) -> Option<Dataset> {
        let target = self.columns.iter().find(|column| column.position == position)?;
        let mut dataset = self.split_off(&format!("{name}@{}", position + 1), Some(target));
        (dataset.read_target(None).is_ok() && !dataset.attributes.is_empty()).then_some(dataset)
    }

    /// Parts the target from the attributes, and leaves out free text and the rows without a target.
    fn split_off(self: &Arc<Self>, name: &str, target: Option<&Arc<Column>>) -> Dataset {
        let rows: Vec<usize> =
            (0..self.rows).filter(|&row| !target.is_some_and(|target| target.is_missing(row))).collect();
        let select = |column: &Arc<Column>| {
            if rows.len() == self.rows { column.clone() } else { Arc::new(column.select(&rows)) }
        };
        let others = self
            .columns
            .iter()
            .filter(|column| target.is_none_or(|target| target.position != column.position));
        let (text, attributes): (Vec<_>, Vec<_>) =
            others.partition(|column| self.free_text.contains(&column.position));
        // Judged on all rows: without some of them, consecutive numbers are so no longer.
        let identifiers = names_where(&attributes, inspect::is_identifier);
        let attributes: Vec<Arc<Column>> = attributes.iter().copied().map(select).collect();

        let mut notices = self.notices.clone();
        if rows.len() < self.rows {
            notices.push(notice!(
                LeftOut,
                "left out {} without a target",
                counted(self.rows - rows.len(), "row")
            ));
        }
        let text: Vec<&str> = text.iter().map(|column| column.name.as_str()).collect();
        notices.extend(about_columns(&text, "is", "are", "free text, which is left out"));
        notices.extend(about_attributes(&identifiers, &attributes.iter().collect::<Vec<_>>()));
        let name = name.into();
        let source = self.clone();
        Dataset {
            name,
            source,
            rows: rows.len(),
            attributes,
            target: target.map(select),
            task: None,
            notices: notices.into(),
        }
    }
}

impl Dataset {
    /// Settles the task, and turns a numeric target into classes where it holds them.
    fn read_target(&mut self, forced: Option<Task>) -> Result<()> {
        let Some(target) = &mut self.target else { return Ok(()) };
        let name = target.name.clone();
        if self.rows == 0 {
            bail!("the target column {name:?} has no values; name another with --target, or use --no-target");
        }
        let is_quantity = || target.numbers().is_some_and(inspect::is_quantity);
        self.task =
            forced.or_else(|| Some(if is_quantity() { Task::Regression } else { Task::Classification }));
        if self.task == Some(Task::Regression) {
            let names = target.nominal().map_or(&[][..], |nominal| &nominal.names);
            if let Some(word) = names.iter().find(|name| name.parse::<f64>().is_err()) {
                bail!(
                    "the target column {name:?} holds {word:?}, which is no number; leave out --task regression"
                );
            }
            self.notices.push(match forced {
                Some(_) => notice!(Task, "this is a regression problem, so the features that need classes are missing"),
                None => notice!(Task,
                    "the target {name:?} is numeric with many values, so this is a regression problem and the \
                     features that need classes are missing; --task classification reads the values as classes"
                ),
            });
            return Ok(());
        }
        if let Some(numbers) = target.numbers() {
            *target = Arc::new(target.with_cells(Cells::Nominal(super::Nominal::from_numbers(numbers))));
        }
        if let Some([only]) = target.nominal().map(|classes| classes.names.as_slice()) {
            bail!(
                "the target column {name:?} has only one class, {only:?}; name another with --target, or use --no-target"
            );
        }
        if inspect::is_identifier(target) {
            self.notices.push(notice!(
                Suspicious,
                "the target {name:?} looks like an identifier; --target names another"
            ));
        }
        Ok(())
    }
}

/// The positions of the columns that `options` does not drop.
pub(super) fn kept_positions(names: &[&str], options: &DatasetOptions) -> Result<Vec<usize>> {
    let dropped: Vec<usize> =
        options.drop.iter().map(|name| find_column(names, name, "--drop")).collect::<Result<_>>()?;
    if let TargetChoice::Named(target) = &options.target
        && dropped.contains(&find_column(names, target, "--target")?)
    {
        bail!("the column {target:?} is the target, so it cannot be dropped; take it out of --drop");
    }
    Ok((0..names.len()).filter(|position| !dropped.contains(position)).collect())
}

/// The column of exactly this name or, failing that, of this name in another case or with other spacing.
fn find_column(names: &[&str], wanted: &str, flag: &str) -> Result<usize> {
    let fold = |name: &str| name.trim().to_lowercase().replace(' ', "_");
    let mut found: Vec<usize> = (0..names.len()).filter(|&position| names[position] == wanted).collect();
    if found.is_empty() {
        found.extend((0..names.len()).filter(|&position| fold(names[position]) == fold(wanted)));
    }
    match found[..] {
        [position] => Ok(position),
        [] => bail!("there is no column {wanted:?}; give {flag} one of {}", list_names(names)),
        _ => bail!(
            "{} columns are named {wanted:?}, so {flag} cannot tell them apart; rename one",
            found.len()
        ),
    }
}

/// Leaves one kind of zero and one of NaN, so that equal cells have equal bits. Tells whether any was infinite.
fn tidy_numbers(column: &mut Column) -> bool {
    let Cells::Numeric(numbers) = &mut column.cells else { return false };
    let mut infinite = false;
    for number in numbers {
        infinite |= number.is_infinite();
        *number = if number.is_finite() { *number + 0.0 } else { f64::NAN };
    }
    infinite
}

fn names_where<'a>(columns: &[&'a Arc<Column>], test: impl Fn(&Column) -> bool) -> Vec<&'a str> {
    columns.iter().filter(|column| test(column)).map(|column| column.name.as_str()).collect()
}

fn about_attributes(
    identifiers: &[&str],
    attributes: &[&Arc<Column>],
) -> impl Iterator<Item = Notice> + use<> {
    let with_values = |count: usize| names_where(attributes, |column| column.variety() == count);
    let kept = |what: &str| format!("{what}; kept, unless --drop names it");
    [
        about_columns(identifiers, "looks", "each look", &kept("like an identifier")),
        about_columns(&with_values(1), "is", "are each", &kept("constant")),
        about_columns(&with_values(0), "has", "each have", &kept("only missing values")),
    ]
    .into_iter()
    .flatten()
}

fn about_columns(names: &[&str], singular: &str, plural: &str, rest: &str) -> Option<Notice> {
    match names {
        [] => None,
        [name] => Some(notice!(Suspicious, "the column {name:?} {singular} {rest}")),
        _ => Some(notice!(Suspicious, "the columns {} {plural} {rest}", list_names(names))),
    }
}
