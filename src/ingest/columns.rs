//! Which column holds what.

use arrow_array::{Array, StringArray};

use super::Inputs;
use crate::choice::choice;
use crate::error::Result;
use crate::files::{Block, Rows};

choice! {
    /// What a column holds, for tables that call it something else.
    ColumnRole, "column role" {
        /// The problem's name.
        Problem = "problem",
        /// The algorithm's name, or one of its settings.
        Algorithm = "algorithm",
        /// The number of the repetition.
        Repetition = "repetition",
        /// The number of the fold.
        Fold = "fold",
        /// Seconds that a run took; several columns add up.
        Runtime = "runtime",
        /// Seconds that a run was allowed.
        Cutoff = "cutoff",
        /// Whether a run succeeded.
        Status = "status",
        /// The algorithm's version.
        Version = "version",
        /// A metric. Once one is named, the columns that have no role are left out.
        Metric = "metric",
        /// The name of the metric whose value is in the row.
        MetricName = "metric_name",
        /// A problem's group.
        Group = "group",
        /// A problem's dataset file.
        File = "file",
        /// The target column of a problem's dataset.
        Target = "target",
        /// Nothing of use: the column is left out.
        Ignore = "ignore",
    }
}

/// Hands out each column of a table once, and knows which are left.
pub(super) struct Picker<'a> {
    pub rows: &'a mut Rows,
    mapped: Vec<(ColumnRole, usize)>,
    taken: Vec<bool>,
    /// The first rows, which tell columns of words from columns of numbers.
    pub first: Option<Block>,
}

impl<'a> Picker<'a> {
    /// One mapping serves all the tables of an ingest, so a table need only have the columns of its `own` roles,
    /// and not even those where it has a column of the role's name.
    pub fn new(rows: &'a mut Rows, inputs: &Inputs, own: &[ColumnRole]) -> Result<Self> {
        let mut mapped = Vec::new();
        for (role, name) in
            inputs.columns.iter().filter(|(role, _)| *role == ColumnRole::Ignore || own.contains(role))
        {
            if rows.find(name).is_some() || (*role != ColumnRole::Ignore && rows.find(role.name()).is_none())
            {
                mapped.push((*role, rows.require(name, &format!("check --column {role}=..."))?));
            }
        }
        let mut taken = vec![false; rows.header.len()];
        mapped.iter().for_each(|&(_, column)| taken[column] = true);
        Ok(Self { first: rows.peek()?, rows, mapped, taken })
    }

    pub fn mapped(&self, role: ColumnRole) -> Vec<usize> {
        self.mapped.iter().filter(|entry| entry.0 == role).map(|entry| entry.1).collect()
    }

    pub fn has(&self, name: &str) -> bool {
        self.rows.find(name).is_some()
    }

    pub fn take(&mut self, name: &str) -> Option<usize> {
        let column = self.rows.find(name).filter(|&column| !self.taken[column])?;
        self.taken[column] = true;
        Some(column)
    }

    /// The columns mapped to a role, or else those of `names` that the table has.
    pub fn all(&mut self, role: ColumnRole, names: &[&str]) -> Vec<usize> {
        let mapped = self.mapped(role);
        if mapped.is_empty() { names.iter().filter_map(|name| self.take(name)).collect() } else { mapped }
    }

    pub fn one(&mut self, role: ColumnRole, name: &str) -> Option<usize> {
        self.all(role, &[name]).pop()
    }

    pub fn role(&mut self, role: ColumnRole) -> Option<usize> {
        self.one(role, role.name())
    }

    /// The free columns whose names start with `prefix` in any letter case, and the rest of each name.
    pub fn prefixed(&self, prefix: &str) -> Vec<(String, usize)> {
        let rest = |column: usize| {
            let (start, rest) = self.rows.header[column].split_at_checked(prefix.len())?;
            let same = start.replace(' ', "_").eq_ignore_ascii_case(prefix);
            (same && !rest.is_empty()).then(|| (rest.to_owned(), column))
        };
        self.free().into_iter().filter_map(rest).collect()
    }

    /// The named columns that have no role yet.
    pub fn free(&self) -> Vec<usize> {
        (0..self.taken.len()).filter(|&column| !self.taken[column] && !self.rows.is_unnamed(column)).collect()
    }

    pub fn name(&self, column: usize) -> &str {
        &self.rows.header[column]
    }

    pub fn named(&self, columns: Vec<usize>) -> Vec<(String, usize)> {
        columns.into_iter().map(|column| (self.name(column).to_owned(), column)).collect()
    }

    pub fn holds_words(&self, column: usize) -> bool {
        self.first.as_ref().is_some_and(|first| self.rows.holds_words(first, column))
    }

    /// The problem's columns; a table's unnamed column of words, as pandas and R write row names, will do.
    pub fn problem(&mut self) -> Option<Naming> {
        let columns = self.all(ColumnRole::Problem, &["problem"]);
        let labels =
            || (0..self.taken.len()).find(|&column| self.rows.is_unnamed(column) && self.holds_words(column));
        self.naming(&columns).or_else(|| self.naming(&[labels()?]))
    }

    pub fn required_problem(&mut self) -> Result<Naming> {
        self.problem().or_else(|| self.numeric_labels()).ok_or_else(|| self.lacks(ColumnRole::Problem))
    }

    /// An unnamed column of ids, such as OpenML's, unless it only counts the rows.
    pub fn numeric_labels(&self) -> Option<Naming> {
        let column = (0..self.taken.len()).find(|&column| self.rows.is_unnamed(column))?;
        let ids = self.rows.numbers(self.first.as_ref()?, column).ok()?;
        let counts = ids[0] <= 1.0 && ids.windows(2).all(|pair| pair[1] == pair[0] + 1.0);
        self.naming(&[column]).filter(|_| !counts)
    }

    /// The first column's value, then `name=value` for each other.
    pub fn naming(&self, columns: &[usize]) -> Option<Naming> {
        let (&first, others) = columns.split_first()?;
        let others = others.iter().map(|&column| (format!("{}=", self.name(column)), column));
        Some(Naming::Columns([(String::new(), first)].into_iter().chain(others).collect()))
    }

    pub fn lacks(&self, role: ColumnRole) -> crate::Error {
        let among = crate::error::list_names(&self.rows.header);
        self.rows.error(format!(
            "there is no column \"{role}\" among {among}; rename one, or say which it is with --column {role}=NAME"
        ))
    }

    /// Refuses a column of words where numbers belong.
    pub fn check_numbers(&self, columns: &[(String, usize)], what: &str) -> Result<()> {
        let Some(first) = &self.first else { return Ok(()) };
        let Some(&(_, column)) = columns.iter().find(|entry| self.rows.holds_words(first, entry.1)) else {
            return Ok(());
        };
        let texts = self.rows.texts(first, column)?;
        let row =
            (0..texts.len()).find(|&row| !self.rows.missing.among_numbers(texts.value(row))).unwrap_or(0);
        let cell = crate::files::excerpt(texts.value(row));
        let name = self.name(column);
        let message = format!(
            "{cell} is not a number, and a column of unknown name is read as {what}; \
             mend it, or leave the column out with --column ignore={name:?}"
        );
        Err(self.rows.cell_error(first, row, column, message))
    }
}

/// Where the name of a row's problem or algorithm comes from.
pub(super) enum Naming {
    Fixed(String),
    /// Each column's value behind its label, joined by spaces. An empty cell is left out.
    Columns(Vec<(String, usize)>),
}

impl Naming {
    pub fn read(&self, rows: &Rows, block: &Block) -> Result<StringArray> {
        let parts = match self {
            Self::Fixed(name) => {
                return Ok(StringArray::from_iter_values(std::iter::repeat_n(name, block.len())));
            }
            Self::Columns(parts) => parts,
        };
        if let [(label, column)] = &parts[..]
            && label.is_empty()
        {
            return rows.names(block, *column);
        }
        let cells = parts.iter().map(|part| rows.texts(block, part.1)).collect::<Result<Vec<_>>>()?;
        let joined = (0..block.len()).map(|row| {
            let known =
                parts.iter().zip(&cells).filter_map(|(part, cells)| Some((&part.0, text(cells, row)?)));
            let name = known
                .map(|(label, cell)| format!("{label}{}", if label.is_empty() { cell } else { plain(cell) }))
                .collect::<Vec<_>>()
                .join(" ");
            // A trial that failed before it chose any setting still needs a name.
            if name.is_empty() && !parts[0].0.is_empty() { "(no settings)".into() } else { name }
        });
        Ok(StringArray::from_iter_values(joined))
    }
}

/// pandas writes the setting `3` as `3.0` once its column has a gap.
fn plain(setting: &str) -> &str {
    setting.strip_suffix(".0").filter(|whole| whole.parse::<i64>().is_ok()).unwrap_or(setting)
}

/// A cell that is not empty.
pub(super) fn text(cells: &StringArray, row: usize) -> Option<&str> {
    cells.is_valid(row).then(|| cells.value(row)).filter(|cell| !cell.is_empty())
}

/// A column of whole numbers from 0, such as folds.
pub(super) fn counts(rows: &Rows, block: &Block, column: usize) -> Result<Vec<Option<u32>>> {
    let numbers = rows.numbers(block, column)?;
    match numbers.iter().position(|&number| !number.is_nan() && f64::from(number as u32) != number) {
        Some(row) => {
            let message = format!("{} is not a whole number from 0 to {}; give one", numbers[row], u32::MAX);
            Err(rows.cell_error(block, row, column, message))
        }
        None => Ok(numbers.into_iter().map(|number| (!number.is_nan()).then_some(number as u32)).collect()),
    }
}

/// Reads a column that a table may lack.
pub(super) fn optional<T>(column: Option<usize>, read: impl FnOnce(usize) -> Result<T>) -> Result<Option<T>> {
    column.map(read).transpose()
}
