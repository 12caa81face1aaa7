//! A table's columns as it stores them, before a schema says what they mean.

use std::fmt;

use arrow_schema::DataType;
use whichalgo_core::control::Control;
use whichalgo_core::error::{Result, bail};
use whichalgo_tables::table::Table;
use whichalgo_tables::{Kind, ReadOptions, Rows, Source};

use crate::dataset::column::Column;
use crate::dataset::column_set::tidy_numbers;
use crate::dataset::notation::Purpose;
use crate::dataset::read::{Wanted, read_dense};

/// What a column's Arrow type holds, under any encoding. Truth values are numbers.
#[derive(Clone, Copy, PartialEq)]
pub(super) enum Storage {
    Numbers,
    Durations,
    Dates { is_zoned: bool },
    Text,
}

impl Storage {
    /// None for lists and records.
    fn of(data_type: &DataType) -> Option<Self> {
        Some(match data_type {
            DataType::Dictionary(_, values) => Self::of(values)?,
            DataType::RunEndEncoded(_, values) => Self::of(values.data_type())?,
            DataType::Timestamp(_, zone) => Self::Dates { is_zoned: zone.is_some() },
            DataType::Date32 | DataType::Date64 => Self::Dates { is_zoned: false },
            DataType::Boolean | DataType::Null => Self::Numbers,
            other if other.is_nested() => return None,
            other if other.is_temporal() => Self::Durations,
            other if other.is_numeric() => Self::Numbers,
            _ => Self::Text,
        })
    }
}

impl fmt::Display for Storage {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(match self {
            Self::Numbers => "plain numbers",
            Self::Durations => "durations or times of day",
            Self::Dates { is_zoned: true } => "times with a time zone",
            Self::Dates { is_zoned: false } => "dates without a time zone",
            Self::Text => "text",
        })
    }
}

pub(super) struct StoredColumn {
    pub column: Column,
    pub storage: Storage,
}

pub(super) struct StoredTable {
    /// What is left of the reader.
    pub rows: Rows,
    pub columns: Vec<StoredColumn>,
}

impl StoredTable {
    /// Every column, as names or as numbers by its own type.
    pub fn read_all(table: &Table) -> Result<Self> {
        let rows = open(table)?;
        let positions: Vec<usize> = (0..rows.header.len()).collect();
        Self::read_from(rows, table, &positions)
    }

    /// Some columns. Text is read as names, and so is any column that `as_names` marks. The others are numbers.
    pub fn read(table: &Table, positions: &[usize], as_names: &[bool]) -> Result<Self> {
        let mut rows = open(table)?;
        for (&position, &as_names) in positions.iter().zip(as_names) {
            let is_text = storage_of(table, position)? == Storage::Text;
            rows.kinds[position] = if as_names || is_text { Kind::Nominal } else { Kind::Number };
        }
        Self::read_from(rows, table, positions)
    }

    fn read_from(mut rows: Rows, table: &Table, positions: &[usize]) -> Result<Self> {
        let storages: Vec<Storage> =
            positions.iter().map(|&position| storage_of(table, position)).collect::<Result<_>>()?;
        let want = |&position: &usize| Wanted { index: position, position, purpose: Purpose::Attribute };
        let wanted: Vec<Wanted> = positions.iter().map(want).collect();
        let body = read_dense(&mut rows, &wanted, &Control::new(), &mut Vec::new())?;
        let mut columns = Vec::with_capacity(wanted.len());
        for ((wanted, cells), storage) in wanted.iter().zip(body.cells).zip(storages) {
            let mut column = wanted.column(&rows, cells);
            tidy_numbers(&mut column);
            columns.push(StoredColumn { column, storage });
        }
        Ok(Self { rows, columns })
    }
}

fn open(table: &Table) -> Result<Rows> {
    Rows::open_dataset(&Source::table("the table", table.clone()), &ReadOptions::new())
}

fn storage_of(table: &Table, position: usize) -> Result<Storage> {
    let field = table.schema.field(position);
    let Some(storage) = Storage::of(field.data_type()) else {
        let name = field.name();
        bail!(
            [Column: name],
            "column '{name}' has the unsupported type {}; convert it to numbers or to text, or drop it",
            field.data_type()
        );
    };
    Ok(storage)
}
