//! Which column holds what.

use std::collections::BTreeMap;

use arrow_array::{Array, StringArray};
use whichalgo_core::error::{Error, Result, list_names};
use whichalgo_core::message::{Remedy, message, setting};
use whichalgo_core::vocabulary::Words;
use whichalgo_tables::{Block, Rows, excerpt};

use super::Inputs;
use super::naming::{NamePart, Naming};
use crate::reading::{ColumnReading, ColumnRole};
use crate::results::{Change, Edit, Profile};

pub(super) const GIVEN: &str = "as given";
pub(super) const BY_NAME: &str = "by its name";
pub(super) const NAMES_THE_PROBLEM: &str = "equal features are one problem";

struct Assignment {
    column: usize,
    reason: String,
}

/// The columns of a table, as each gets its role.
pub(super) struct TableColumns<'a> {
    pub rows: &'a mut Rows,
    /// The rows by which the roles are decided. They are the first, unless others are drawn.
    pub sample: Block,
    /// What was done to the sample, and is to be done to all the rows.
    pub edits: Vec<Edit>,
    /// By column, what has been worked out about the sample.
    pub profiles: Vec<Profile>,
    /// By role. The user's come first.
    assignments: BTreeMap<ColumnRole, Vec<Assignment>>,
    is_taken: Vec<bool>,
}

impl<'a> TableColumns<'a> {
    /// Starts with the user's roles, among the `roles` that this kind of table has.
    ///
    /// One mapping serves all the tables of an ingest, so a table may lack a mapped column unless the role is
    /// `required`, and even then if it has a column of the role's own name.
    pub fn new(
        rows: &'a mut Rows,
        inputs: &Inputs,
        required: &[ColumnRole],
        optional: &[ColumnRole],
    ) -> Result<Self> {
        let is_taken = vec![false; rows.header.len()];
        let profiles = vec![Profile::default(); is_taken.len()];
        let mut columns = Self {
            sample: rows.sample()?,
            edits: Vec::new(),
            profiles,
            rows,
            assignments: BTreeMap::new(),
            is_taken,
        };
        for mapping in &inputs.columns {
            let role = mapping.role;
            let applies = role == ColumnRole::Ignore || required.contains(&role) || optional.contains(&role);
            let is_needed = required.contains(&role) && !columns.has(role.name());
            if applies && (is_needed || columns.has(&mapping.column)) {
                let remedy = message!["check ", setting("column").to(format_args!("{role}=..."))];
                let column = columns.rows.require(&mapping.column, &remedy)?;
                columns.assign_given(role, column)?;
                inputs.usage.record(&mapping.as_setting());
            }
        }
        Ok(columns)
    }

    pub fn set_sample(&mut self, sample: Block) {
        self.sample = sample;
        self.profiles.fill(Profile::default());
    }

    pub fn edit(&mut self, column: usize, change: Change) -> Result<()> {
        let edit = Edit { column, change };
        self.set_sample(edit.apply(self.rows, &self.sample)?);
        self.edits.push(edit);
        Ok(())
    }

    fn assign_given(&mut self, role: ColumnRole, column: usize) -> Result<()> {
        let earlier = self.with_role(role);
        if earlier.contains(&column) {
            return Ok(());
        }
        let was_ignored = self.with_role(ColumnRole::Ignore).contains(&column);
        if was_ignored || role == ColumnRole::Ignore && self.is_taken[column] {
            let message =
                format!("the column {:?} is to be both read and ignored; say one", self.name(column));
            return Err(self.rows.column_error(column, message));
        }
        if let Some(&other) = earlier.first().filter(|_| !role.takes_several()) {
            let names = list_names([self.name(other), self.name(column)]);
            return Err(self
                .rows
                .column_error(column, format!("{names} cannot both be the {role}; name one")));
        }
        self.assign(role, column, GIVEN);
        Ok(())
    }

    pub fn assign(&mut self, role: ColumnRole, column: usize, reason: impl Into<String>) {
        self.is_taken[column] = true;
        self.assignments.entry(role).or_default().push(Assignment { column, reason: reason.into() });
    }

    /// Takes back a role that later evidence speaks against.
    pub fn unassign(&mut self, column: usize) {
        self.is_taken[column] = false;
        self.assignments.values_mut().for_each(|all| all.retain(|assignment| assignment.column != column));
    }

    fn assigned(&self, role: ColumnRole) -> &[Assignment] {
        self.assignments.get(&role).map_or(&[], Vec::as_slice)
    }

    pub fn with_role(&self, role: ColumnRole) -> Vec<usize> {
        self.assigned(role).iter().map(|assignment| assignment.column).collect()
    }

    pub fn first_with(&self, role: ColumnRole) -> Option<usize> {
        self.assigned(role).first().map(|assignment| assignment.column)
    }

    /// Whether the user gave a column this role.
    pub fn is_given(&self, role: ColumnRole) -> bool {
        self.reason(role) == Some(GIVEN)
    }

    /// Why the first column of this role has it.
    pub fn reason(&self, role: ColumnRole) -> Option<&str> {
        self.assigned(role).first().map(|assignment| assignment.reason.as_str())
    }

    /// Why this column has the role, if it has.
    pub fn reason_for(&self, role: ColumnRole, column: usize) -> Option<&str> {
        let assignment = self.assigned(role).iter().find(|assignment| assignment.column == column)?;
        Some(&assignment.reason)
    }

    pub fn is_free(&self, column: usize) -> bool {
        !self.is_taken[column]
    }

    pub fn lacks_role(&self, role: ColumnRole, column: usize) -> bool {
        self.is_free(column) || !self.with_role(role).contains(&column)
    }

    pub fn has(&self, name: &str) -> bool {
        self.rows.find(name).is_some()
    }

    pub fn find_free(&self, name: &str) -> Option<usize> {
        self.rows.find(name).filter(|&column| !self.is_taken[column])
    }

    /// Takes a column that has no role but its name.
    pub fn take(&mut self, name: &str) -> Option<usize> {
        let column = self.find_free(name)?;
        self.is_taken[column] = true;
        Some(column)
    }

    /// The column that has the role, or else gets it for having the role's name.
    pub fn claim(&mut self, role: ColumnRole) -> Option<usize> {
        if let (None, Some(column)) = (self.first_with(role), self.find_free(role.name())) {
            self.assign(role, column, BY_NAME);
        }
        self.first_with(role)
    }

    /// The named columns that have no role yet.
    pub fn free(&self) -> Vec<usize> {
        let is_free = |&column: &usize| !self.is_taken[column] && !self.rows.is_unnamed(column);
        (0..self.is_taken.len()).filter(is_free).collect()
    }

    /// The columns without a name or a role, in which pandas and R write the rows' labels.
    pub fn unnamed(&self) -> Vec<usize> {
        let is_unnamed = |&column: &usize| !self.is_taken[column] && self.rows.is_unnamed(column);
        (0..self.is_taken.len()).filter(is_unnamed).collect()
    }

    /// The free columns whose names are in a list of the vocabulary, in the list's order.
    pub fn listed(&self, list: &str) -> Vec<usize> {
        let position = |column: usize| Some((self.words(column).position_in(list)?, column));
        let mut found: Vec<(usize, usize)> = self.free().into_iter().filter_map(position).collect();
        found.sort_unstable();
        found.into_iter().map(|(_, column)| column).collect()
    }

    /// The free columns whose names start with `prefix` in any letter case, each under the rest of its name.
    pub fn prefixed(&self, prefix: &str) -> Vec<NamedColumn> {
        self.all_prefixed(prefix).into_iter().filter(|named| self.is_free(named.column)).collect()
    }

    /// As `prefixed`, among all the columns but those that the user leaves out.
    pub fn all_prefixed(&self, prefix: &str) -> Vec<NamedColumn> {
        let ignored = self.with_role(ColumnRole::Ignore);
        let renamed = |column: usize| {
            let (start, rest) = self.name(column).split_at_checked(prefix.len())?;
            let is_same = start.replace(' ', "_").eq_ignore_ascii_case(prefix);
            (is_same && !rest.is_empty()).then(|| NamedColumn { name: rest.into(), column })
        };
        (0..self.is_taken.len()).filter(|column| !ignored.contains(column)).filter_map(renamed).collect()
    }

    pub fn name(&self, column: usize) -> &str {
        &self.rows.header[column]
    }

    pub fn words(&self, column: usize) -> Words {
        Words::of(self.name(column))
    }

    pub fn named(&self, columns: Vec<usize>) -> Vec<NamedColumn> {
        columns.into_iter().map(|column| NamedColumn { name: self.name(column).into(), column }).collect()
    }

    pub fn holds_words(&self, column: usize) -> bool {
        self.rows.holds_words(&self.sample, column)
    }

    /// A column of the sample as text. One that cannot be read is empty here, and an error once it is used.
    pub fn texts(&self, column: usize) -> StringArray {
        self.rows.texts(&self.sample, column).unwrap_or_else(|_| StringArray::new_null(self.sample.len()))
    }

    /// The problem's columns in a table of facts: those given, `problem`, or the rows' labels.
    pub fn required_problem(&mut self) -> Result<Naming> {
        if self.claim(ColumnRole::Problem).is_none() {
            let words = self.unnamed().into_iter().find(|&column| self.holds_words(column));
            let labels =
                words.or_else(|| self.unnamed_ids()).ok_or_else(|| self.lacks(ColumnRole::Problem))?;
            self.assign(ColumnRole::Problem, labels, "it labels the rows");
        }
        self.naming(ColumnRole::Problem).ok_or_else(|| self.lacks(ColumnRole::Problem))
    }

    /// An unnamed column of ids, such as OpenML's, unless it only counts the rows.
    pub fn unnamed_ids(&self) -> Option<usize> {
        let column = *self.unnamed().first()?;
        let mut ids = self.rows.numbers(&self.sample, column).ok()?;
        ids.sort_by(f64::total_cmp);
        let counts_rows = *ids.first()? <= 1.0 && ids.windows(2).all(|pair| pair[1] == pair[0] + 1.0);
        (!counts_rows).then_some(column)
    }

    /// The first column's value, then `name=value` for each other column of the role. Features all have their name.
    pub fn naming(&self, role: ColumnRole) -> Option<Naming> {
        let columns = self.with_role(role);
        let (&first, others) = columns.split_first()?;
        if self.reason(role) == Some(NAMES_THE_PROBLEM) {
            let parts = columns.iter().map(|&column| NamePart::feature(self.name(column), column));
            return Some(Naming::Columns(parts.collect()));
        }
        let others = others.iter().map(|&column| NamePart::setting(self.name(column), column, self));
        Some(Naming::Columns([NamePart::value(first)].into_iter().chain(others).collect()))
    }

    pub fn lacks(&self, role: ColumnRole) -> Error {
        let among = list_names(&self.rows.header);
        let remedy = setting("column").to(format_args!("{role}=NAME"));
        let message = message![
            "there is no column \"{role}\" among {among}; rename one, or say which it is with ",
            remedy
        ];
        self.rows.error(message).about(whichalgo_core::message::Field::Column, role)
    }

    /// The setting that gives this column a role, for a message.
    pub fn remedy(&self, role: ColumnRole, column: usize) -> Remedy {
        setting("column").to(format!("{role}={}", self.name(column)))
    }

    pub fn remedies(&self, role: ColumnRole, columns: &[usize]) -> Vec<Remedy> {
        columns.iter().map(|&column| self.remedy(role, column)).collect()
    }

    /// The columns' names, for a message.
    pub fn list(&self, columns: &[usize]) -> String {
        list_names(columns.iter().map(|&column| self.name(column)))
    }

    /// Refuses a column of words where numbers belong.
    pub fn check_numbers(&self, columns: &[NamedColumn], what: &str) -> Result<()> {
        let Some(column) = columns.iter().map(|named| named.column).find(|&column| self.holds_words(column))
        else {
            return Ok(());
        };
        let texts = self.rows.texts(&self.sample, column)?;
        let row =
            (0..texts.len()).find(|&row| !self.rows.missing.among_numbers(texts.value(row))).unwrap_or(0);
        let message = message![
            excerpt(texts.value(row)),
            " is not a number, and a column of unknown name is read as {what}; mend it, or leave \
             the column out with ",
            self.remedy(ColumnRole::Ignore, column)
        ];
        Err(self.rows.cell_error(&self.sample, row, column, message))
    }

    /// The roles so far, in the order of the columns.
    pub fn readings(&self) -> Vec<ColumnReading> {
        let mut by_column = vec![Vec::new(); self.is_taken.len()];
        for (&role, assignments) in &self.assignments {
            for Assignment { column, reason } in assignments {
                by_column[*column].push(ColumnReading {
                    name: self.name(*column).into(),
                    role,
                    reason: reason.clone(),
                });
            }
        }
        by_column.concat()
    }
}

/// A column under the name that its values are stored by.
#[derive(Clone, PartialEq, Eq, PartialOrd, Ord)]
pub(super) struct NamedColumn {
    pub name: String,
    pub column: usize,
}

/// A cell that is not empty.
#[inline]
pub(super) fn text(cells: &StringArray, row: usize) -> Option<&str> {
    cells.is_valid(row).then(|| cells.value(row)).filter(|cell| !cell.is_empty())
}

/// A column of whole numbers from 0, such as folds.
pub(super) fn counts(rows: &Rows, block: &Block, column: usize) -> Result<Vec<Option<u32>>> {
    whole_numbers(rows, block, column, rows.numbers(block, column)?)
}

pub(super) fn whole_numbers(
    rows: &Rows,
    block: &Block,
    column: usize,
    numbers: Vec<f64>,
) -> Result<Vec<Option<u32>>> {
    if let Some(row) =
        numbers.iter().position(|&number| !number.is_nan() && f64::from(number as u32) != number)
    {
        let message = format!("{} is not a whole number from 0 to {}; give one", numbers[row], u32::MAX);
        return Err(rows.cell_error(block, row, column, message));
    }
    Ok(numbers.into_iter().map(|number| (!number.is_nan()).then_some(number as u32)).collect())
}

/// Reads a column that a table may lack.
pub(super) fn optional<T>(column: Option<usize>, read: impl FnOnce(usize) -> Result<T>) -> Result<Option<T>> {
    column.map(read).transpose()
}
