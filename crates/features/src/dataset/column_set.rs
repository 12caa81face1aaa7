//! A table's columns, converted once and shared by every dataset that is made from them.

use std::sync::Arc;

use arrow_schema::Schema;
use rayon::prelude::*;
use whichalgo_core::error::{Result, bail, counted, list_names};
use whichalgo_core::message::{Field, Notice, NoticeKind, Piece, message, notice, setting};

use super::column::{Cells, Column};
use super::inspect::{self, RowLabels};
use super::options::{DatasetOptions, TargetChoice};
use super::{Dataset, identifiers, leakage};

#[derive(Debug)]
pub struct ColumnSet {
    rows: usize,
    columns: Vec<Arc<Column>>,
    /// One per column.
    roles: Vec<Role>,
    notices: Vec<Notice>,
}

/// What a column is unless it is named as the target.
#[derive(Clone, Copy, Debug, PartialEq)]
enum Role {
    Attribute,
    FreeText,
    RowLabels,
}

impl ColumnSet {
    pub(super) fn new(
        rows: usize,
        mut columns: Vec<Column>,
        schema: Option<&Schema>,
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
        let remark = "infinite values, which count as missing";
        notices.extend(about_columns(NoticeKind::Reading, &infinite, ["has", "have"], remark));
        let labels = RowLabels::new(schema);
        let roles = columns.iter().map(|column| role_of(column, &labels)).collect();
        Ok(Arc::new(Self { rows, columns: columns.into_iter().map(Arc::new).collect(), roles, notices }))
    }

    /// The dataset with the target and task of `options`. It shares the cells unless some rows have no target.
    pub fn dataset(self: &Arc<Self>, name: &str, options: &DatasetOptions) -> Result<Dataset> {
        let target = self.find_target(options)?;
        let mut dataset = self.split_off(name, target);
        dataset.read_target(options.task)?;
        if dataset.attributes.is_empty() && !self.with_role(Role::FreeText, target).is_empty() {
            bail!(
                "the dataset has only free text besides the target, which meta-features do not describe; \
                 fit it in Python with AutoClassifier, AutoRegressor or estimator(\"linear\")"
            );
        }
        if dataset.attributes.is_empty() {
            bail!(
                "the dataset has no attribute to describe; \
                 it needs a numeric or nominal column besides the target"
            );
        }
        dataset.notices.extend(leakage::check(&dataset));
        Ok(dataset)
    }

    /// The datasetoid whose target is the nominal column at `position`, unless that has a single value.
    pub(super) fn datasetoid(self: &Arc<Self>, name: &str, position: usize) -> Option<Dataset> {
        let target = self.columns.iter().position(|column| column.position == position)?;
        let mut dataset = self.split_off(&format!("{name}@{}", position + 1), Some(target));
        dataset.read_target(Some(super::Task::Classification)).ok()?;
        (!dataset.attributes.is_empty()).then_some(dataset)
    }

    /// The target's index in `columns`.
    fn find_target(&self, options: &DatasetOptions) -> Result<Option<usize>> {
        let target = match (&options.target, options.task) {
            (TargetChoice::Absent, None) => return Ok(None),
            (TargetChoice::Absent, Some(task)) => {
                bail!([Task: task], message!["a dataset without a target has no task; give a target, or leave out ", setting("task").to(task)])
            }
            (TargetChoice::Last, _) => {
                let last = self.roles.iter().rposition(|role| *role != Role::RowLabels);
                last.unwrap_or(self.columns.len() - 1)
            }
            (TargetChoice::Named(target), _) => {
                let names: Vec<&str> = self.columns.iter().map(|column| column.name.as_str()).collect();
                find_column(&names, target, "target")?
            }
        };
        if self.roles[target] == Role::FreeText && options.task.is_none() {
            let name = &self.columns[target].name;
            bail!([Column: name], message!["the target column {name:?} is free text; name another with ", setting("target"), ", or keep it with ", setting("task").to("classification")]);
        }
        Ok(Some(target))
    }

    /// Parts the target from the attributes, and leaves out the other columns and the rows without a target.
    fn split_off(self: &Arc<Self>, name: &str, target: Option<usize>) -> Dataset {
        let target_column = target.map(|target| &self.columns[target]);
        let has_target = |row: &usize| !target_column.is_some_and(|target| target.is_missing(*row));
        let rows: Vec<usize> = (0..self.rows).filter(has_target).collect();
        let select = |column: &Arc<Column>| {
            if rows.len() == self.rows { column.clone() } else { Arc::new(column.select(&rows)) }
        };
        let whole_attributes = self.with_role(Role::Attribute, target);
        let attributes: Vec<Arc<Column>> = whole_attributes.iter().map(select).collect();

        let mut notices = self.notices.clone();
        notices.extend(self.about_left_out(self.rows - rows.len(), target));
        // Judged on all rows: without some of them, consecutive numbers are so no longer.
        let identifiers = identifiers_among(&whole_attributes, target_column);
        let names: Vec<&str> = identifiers.iter().map(|&at| whole_attributes[at].name.as_str()).collect();
        let remark = "an identifier, which the features leave out";
        notices.extend(about_columns(NoticeKind::LeftOut, &names, ["is", "are each"], remark));
        let mut look_alikes = names_where(&whole_attributes, inspect::looks_like_identifier);
        look_alikes.retain(|name| !names.contains(name));
        notices.extend(about_attributes(&look_alikes, &attributes));
        Dataset {
            name: name.into(),
            columns: self.clone(),
            rows: rows.len(),
            attributes,
            identifiers,
            target: target_column.map(select),
            task: None,
            notices,
        }
    }

    fn with_role(&self, role: Role, target: Option<usize>) -> Vec<Arc<Column>> {
        let indices = (0..self.columns.len()).filter(|&index| Some(index) != target);
        indices.filter(|&index| self.roles[index] == role).map(|index| self.columns[index].clone()).collect()
    }

    fn about_left_out(&self, without_target: usize, target: Option<usize>) -> Vec<Notice> {
        let mut notices = Vec::new();
        if without_target > 0 {
            let notice = notice!(LeftOut, "left out {} without a target", counted(without_target, "row"));
            notices.push(notice.about(Field::Count, without_target));
        }
        for (role, remark) in [
            (Role::FreeText, "free text, which the meta-features leave out"),
            (Role::RowLabels, "left out, as the index or the labels of the rows"),
        ] {
            let columns = self.with_role(role, target);
            let names = names_where(&columns, |_| true);
            notices.extend(about_columns(NoticeKind::LeftOut, &names, ["is", "are"], remark));
        }
        notices
    }
}

/// None where there would be no other attribute to describe.
fn identifiers_among(attributes: &[Arc<Column>], target: Option<&Arc<Column>>) -> Vec<usize> {
    let columns: Vec<&Column> = attributes.iter().map(Arc::as_ref).collect();
    let found = identifiers::among(&columns, target.map(Arc::as_ref));
    if found.len() < columns.len() { found } else { Vec::new() }
}

fn role_of(column: &Column, labels: &RowLabels) -> Role {
    if labels.contains(&column.name) {
        Role::RowLabels
    } else if !column.declared_nominal && column.nominal().is_some_and(inspect::is_free_text) {
        Role::FreeText
    } else {
        Role::Attribute
    }
}

/// The positions of the columns that `options` does not drop, rising.
pub(super) fn kept_positions(names: &[&str], options: &DatasetOptions) -> Result<Vec<usize>> {
    let mut is_dropped = vec![false; names.len()];
    for name in &options.drop {
        is_dropped[find_column(names, name, "drop")?] = true;
    }
    if let TargetChoice::Named(target) = &options.target
        && is_dropped[find_column(names, target, "target")?]
    {
        bail!([Column: target], message!["the column {target:?} is the target, so it cannot be dropped; take it out of ", setting("drop")]);
    }
    Ok((0..names.len()).filter(|&position| !is_dropped[position]).collect())
}

/// Which of the `kept` positions will be the target.
pub(super) fn target_position(
    names: &[&str],
    kept: &[usize],
    schema: Option<&Schema>,
    options: &DatasetOptions,
) -> Result<Option<usize>> {
    let labels = RowLabels::new(schema);
    match &options.target {
        TargetChoice::Absent => Ok(None),
        TargetChoice::Last => Ok(kept.iter().copied().rfind(|&position| !labels.contains(names[position]))),
        TargetChoice::Named(target) => find_column(names, target, "target").map(Some),
    }
}

/// The column of exactly this name or, failing that, of this name in another case or with other spacing.
fn find_column(names: &[&str], wanted: &str, named_by: &str) -> Result<usize> {
    let fold = |name: &str| name.trim().to_lowercase().replace(' ', "_");
    let mut found: Vec<usize> = (0..names.len()).filter(|&position| names[position] == wanted).collect();
    if found.is_empty() {
        found.extend((0..names.len()).filter(|&position| fold(names[position]) == fold(wanted)));
    }
    let named_by = setting(named_by);
    match found[..] {
        [position] => Ok(position),
        [] => {
            let names = list_names(names);
            bail!([Column: wanted], message!["there is no column {wanted:?}; give ", named_by, " one of {names}"])
        }
        _ => {
            bail!([Column: wanted], message![found.len(), " columns are named {wanted:?}, so ", named_by, " cannot tell them apart; rename one"])
        }
    }
}

/// Leaves one kind of zero and one of NaN, so that equal cells have equal bits. Tells whether any was infinite.
pub(super) fn tidy_numbers(column: &mut Column) -> bool {
    let Cells::Numeric(numbers) = &mut column.cells else { return false };
    let mut infinite = false;
    for number in numbers.stored_mut() {
        infinite |= number.is_infinite();
        *number = if number.is_finite() { *number + 0.0 } else { f64::NAN };
    }
    infinite
}

fn names_where(columns: &[Arc<Column>], test: impl Fn(&Column) -> bool) -> Vec<&str> {
    columns.iter().filter(|column| test(column)).map(|column| column.name.as_str()).collect()
}

fn about_attributes(identifiers: &[&str], attributes: &[Arc<Column>]) -> Vec<Notice> {
    let constant = names_where(attributes, |column| column.distinct_up_to_two() == 1);
    let empty = names_where(attributes, |column| column.distinct_up_to_two() == 0);
    let mut notices = Vec::new();
    for (names, verbs, what) in [
        (identifiers, ["looks", "each look"], "like an identifier"),
        (&constant, ["is", "are each"], "constant"),
        (&empty, ["has", "each have"], "only missing values"),
    ] {
        let remark = message!["{what}; kept, unless ", setting("drop"), " names it"];
        notices.extend(about_columns(NoticeKind::Suspicious, names, verbs, &remark));
    }
    notices
}

/// One notice about all the columns, if there are any. The verb comes in the singular and the plural.
pub(super) fn about_columns(
    kind: NoticeKind,
    names: &[&str],
    [singular, plural]: [&str; 2],
    remark: &(impl Piece + ?Sized),
) -> Option<Notice> {
    let text = match names {
        [] => return None,
        [name] => message!["the column {name:?} {singular} ", remark],
        _ => message!["the columns ", list_names(names), " {plural} ", remark],
    };
    Some(Notice::new(kind, text).about_each(Field::Column, names))
}
