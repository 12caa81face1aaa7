//! A fitted schema: the type of each column, settled once, so that later tables are read as the first was.

mod levels;
mod quantity;
mod stored;

use std::fmt;
use std::sync::Arc;

use arrow_array::{ArrayRef, Float64Array, TimestampMicrosecondArray, UInt32Array};
use foldhash::HashMap;
use serde::{Deserialize, Serialize};
use whichalgo_core::error::{Error, Result, bail, list_names};
use whichalgo_core::message::Field;
use whichalgo_tables::table::{Columns, Table};

use self::levels::Levels;
use self::quantity::Quantity;
use self::stored::{StoredColumn, StoredTable};
use super::column::{Cells, Column};
use super::{chronology, identifiers};

/// How a model reads the columns of its tables.
///
/// [`fit`](Self::fit) types the columns by the rules of [`Dataset`](super::Dataset). [`read`](Self::read) gives
/// a value the same number however a later table stores it, or fails with the name of its column.
///
/// ```
/// use std::sync::Arc;
/// use whichalgo::arrow_array::{ArrayRef, RecordBatch, RecordBatchIterator, StringArray};
/// use whichalgo::{Table, TableSchema};
///
/// let weights = |cells: Vec<&str>| {
///     let cells: ArrayRef = Arc::new(StringArray::from(cells));
///     let batch = RecordBatch::try_from_iter([("weight", cells)]).unwrap();
///     Table::from_arrow(RecordBatchIterator::new([Ok(batch.clone())], batch.schema()))
/// };
/// let schema = TableSchema::fit(&weights(vec!["72 kg", "80 kg", "61 kg"])?, None)?;
/// assert_eq!(schema.read(&weights(vec!["500 g"])?)?.numbers("weight")?, [0.5]);
/// assert!(schema.read(&weights(vec!["180 cm"])?).is_err());
/// # Ok::<(), whichalgo::Error>(())
/// ```
#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct TableSchema {
    columns: Vec<FittedColumn>,
    time_column: Option<usize>,
}

#[derive(Clone, Debug, Serialize, Deserialize)]
struct FittedColumn {
    name: String,
    column_type: ColumnType,
}

#[derive(Clone, Debug, Serialize, Deserialize)]
enum ColumnType {
    Quantity(Quantity),
    Category(Levels),
    LeftOut(Unusable),
}

/// Why a model can learn nothing from a column.
#[derive(Clone, Copy, Debug, Serialize, Deserialize)]
enum Unusable {
    Empty,
    Constant,
    Identifier,
    NeverRepeats,
}

impl Unusable {
    fn reason(self) -> &'static str {
        match self {
            Self::Empty => "has only missing values",
            Self::Constant => "is constant",
            Self::Identifier => "is an identifier that says nothing about the target",
            Self::NeverRepeats => "has a different name or text in every row",
        }
    }
}

impl TableSchema {
    /// Types the columns of `attributes`. The first column of `target` tells an identifier from a quantity
    /// that is named like one.
    pub fn fit(attributes: &Table, target: Option<&Table>) -> Result<Self> {
        let rows = attributes.row_count();
        if let Some(targets) = target.map(Table::row_count).filter(|&targets| targets != rows) {
            bail!("there are {targets} targets for {rows} rows; give one target per row");
        }
        let mut stored = StoredTable::read_all(attributes)?;
        let mut types: Vec<ColumnType> = (0..stored.columns.len()).map(|at| stored.fit_type(at)).collect();
        let columns: Vec<&Column> = stored.columns.iter().map(|stored| &stored.column).collect();
        let target = target.map(StoredTable::read_all).transpose()?;
        let target = target.as_ref().and_then(|target| target.columns.first()).map(|first| &first.column);
        for position in identifiers::among(&columns, target) {
            if matches!(types[position], ColumnType::Quantity(_)) {
                types[position] = ColumnType::LeftOut(Unusable::Identifier);
            }
        }
        let time_column = time_column(&columns, &types);
        let fitted =
            |(column, column_type): (&&Column, _)| FittedColumn { name: column.name.clone(), column_type };
        Ok(Self { columns: columns.iter().zip(types).map(fitted).collect(), time_column })
    }

    /// The usable columns of a table, in the fitted order. They are found by name.
    ///
    /// Quantities are `Float64`, with NaN for a gap, and dates are timestamps. A category is a `UInt32` code
    /// below its [level count](Self::level_counts): the commonest level is 0, a gap is a level like any
    /// other, and the last code stands for rare and unseen values.
    pub fn read(&self, table: &Table) -> Result<Table> {
        let positions = self.positions_in(table)?;
        let as_names: Vec<bool> = self.usable().map(|fitted| fitted.level_count() > 0).collect();
        let stored = StoredTable::read(table, &positions, &as_names)?;
        let mut columns = Columns::new();
        for (fitted, stored) in self.usable().zip(stored.columns) {
            columns = columns.array(&fitted.name, fitted.read(stored)?);
        }
        Ok(columns.table(Vec::new()))
    }

    /// For each column that [`read`](Self::read) gives, its number of codes, or 0 if it is no category.
    pub fn level_counts(&self) -> Vec<usize> {
        self.usable().map(FittedColumn::level_count).collect()
    }

    /// The name of each column that teaches a model nothing, with the reason.
    pub fn left_out(&self) -> impl Iterator<Item = (&str, &'static str)> {
        self.columns.iter().filter_map(|fitted| match fitted.column_type {
            ColumnType::LeftOut(why) => Some((fitted.name.as_str(), why.reason())),
            _ => None,
        })
    }

    /// The column of times that ordered the fitted rows, as a position in what [`read`](Self::read) gives.
    pub fn time_column(&self) -> Option<usize> {
        self.time_column
    }

    /// The schema as JSON, to keep beside a model.
    pub fn to_json(&self) -> String {
        serde_json::to_string(self).expect("a schema has only strings as keys")
    }

    /// The schema that [`to_json`](Self::to_json) wrote.
    pub fn from_json(json: &str) -> Result<Self> {
        serde_json::from_str(json)
            .map_err(|cause| Error::input(format!("the schema cannot be read ({cause}); fit it again")))
    }

    fn usable(&self) -> impl Iterator<Item = &FittedColumn> {
        self.columns.iter().filter(|fitted| fitted.column_type.is_usable())
    }

    /// Where the table has each usable column. Columns that share a name are matched in their order.
    fn positions_in(&self, table: &Table) -> Result<Vec<usize>> {
        let mut by_name: HashMap<&str, Vec<usize>> = HashMap::default();
        for (position, name) in table.column_names().into_iter().enumerate().rev() {
            by_name.entry(name).or_default().push(position);
        }
        let mut positions = Vec::new();
        let mut absent = Vec::new();
        for FittedColumn { name, column_type } in &self.columns {
            match by_name.get_mut(name.as_str()).and_then(Vec::pop) {
                _ if !column_type.is_usable() => {}
                Some(position) => positions.push(position),
                None => absent.push(name),
            }
        }
        if let Some(first) = absent.first() {
            let names = list_names(&absent);
            bail!([Column: first], "the table lacks the columns {names}; pass those that the model was fitted on");
        }
        Ok(positions)
    }
}

impl StoredTable {
    /// Also brings the column's cells into that type.
    fn fit_type(&mut self, position: usize) -> ColumnType {
        let stored = &mut self.columns[position];
        let quantity = Quantity::fit(stored, &self.rows);
        let column = &stored.column;
        match (column.distinct_up_to_two(), quantity, &column.cells) {
            (0, ..) => ColumnType::LeftOut(Unusable::Empty),
            (1, ..) if column.missing_rows().is_empty() => ColumnType::LeftOut(Unusable::Constant),
            (_, Some(quantity), _) => ColumnType::Quantity(quantity),
            (_, None, Cells::Nominal(nominal)) => {
                Levels::fit(nominal).map_or(ColumnType::LeftOut(Unusable::NeverRepeats), ColumnType::Category)
            }
            (_, None, Cells::Numeric(_)) => unreachable!("numbers are always a quantity"),
        }
    }
}

impl ColumnType {
    fn is_usable(&self) -> bool {
        !matches!(self, Self::LeftOut(_))
    }
}

impl FittedColumn {
    fn level_count(&self) -> usize {
        match &self.column_type {
            ColumnType::Category(levels) => levels.code_count(),
            _ => 0,
        }
    }

    fn read(&self, stored: StoredColumn) -> Result<ArrayRef> {
        Ok(match &self.column_type {
            ColumnType::Category(levels) => Arc::new(UInt32Array::from(levels.read(&stored)?)),
            ColumnType::Quantity(quantity) if quantity.is_date() => timestamps(&quantity.read(stored)?),
            ColumnType::Quantity(quantity) => Arc::new(Float64Array::from(quantity.read(stored)?)),
            ColumnType::LeftOut(_) => unreachable!("only usable columns are read"),
        })
    }
}

fn timestamps(seconds: &[f64]) -> ArrayRef {
    let microseconds = |&seconds: &f64| seconds.is_finite().then(|| (seconds * 1e6).round() as i64);
    Arc::new(seconds.iter().map(microseconds).collect::<TimestampMicrosecondArray>())
}

/// The first usable column of dates that orders the rows, or else the first such column of numbers.
fn time_column(columns: &[&Column], types: &[ColumnType]) -> Option<usize> {
    let usable = || columns.iter().zip(types).filter(|(_, column_type)| column_type.is_usable());
    let find = |among_dates: bool, orders_rows: fn(&Column) -> bool| {
        usable().position(|(column, column_type)| {
            matches!(column_type, ColumnType::Quantity(quantity) if quantity.is_date() == among_dates)
                && orders_rows(column)
        })
    };
    find(true, chronology::dates_order_rows).or_else(|| find(false, chronology::numbers_order_rows))
}

/// The error for a column that cannot be read as it was fitted.
fn changed(column: &Column, held: &str, holds: impl fmt::Display, remedy: &str) -> Error {
    let name = &column.name;
    let message = format!("column '{name}' held {held} in training, and now holds {holds}; {remedy}");
    Error::input(message).about(Field::Column, name)
}
