//! The overrides of a reading that come as `KEY=VALUE`.

use whichalgo_core::error::{Error, Result};
use whichalgo_core::settings::{Value, ValueType};
use whichalgo_core::vocabulary::Unit;

use super::inputs::ColumnMapping;
use crate::reading::ColumnRole;

fn malformed(word: &str, form: &str) -> Error {
    Error::input(format!("{word:?} is not of the form {form}"))
}

impl ColumnMapping {
    pub fn arguments(&self) -> (ColumnRole, &str) {
        (self.role, &self.column)
    }
}

impl Value for ColumnMapping {
    fn value_type() -> ValueType {
        ValueType::Pair
    }

    fn from_word(word: &str) -> Result<Self> {
        let form = "ROLE=COLUMN, such as algorithm=solver";
        let (role, column) = word.split_once('=').ok_or_else(|| malformed(word, form))?;
        Ok(Self { role: role.parse()?, column: column.into() })
    }
}

pub(super) struct StatusMeaning {
    status: String,
    succeeded: bool,
}

impl StatusMeaning {
    pub fn arguments(&self) -> (&str, bool) {
        (&self.status, self.succeeded)
    }
}

impl Value for StatusMeaning {
    fn value_type() -> ValueType {
        ValueType::Pair
    }

    fn from_word(word: &str) -> Result<Self> {
        match word.rsplit_once('=') {
            Some((status, "ok")) => Ok(Self { status: status.into(), succeeded: true }),
            Some((status, "failed")) => Ok(Self { status: status.into(), succeeded: false }),
            _ => Err(malformed(word, "WORD=ok or WORD=failed")),
        }
    }
}

pub(super) struct UnitOfColumn {
    column: String,
    unit: Unit,
}

impl UnitOfColumn {
    pub fn arguments(&self) -> (&str, Unit) {
        (&self.column, self.unit)
    }
}

impl Value for UnitOfColumn {
    fn value_type() -> ValueType {
        ValueType::Pair
    }

    fn from_word(word: &str) -> Result<Self> {
        let form = "COLUMN=UNIT, such as runtime=ms";
        let (column, unit) = word.rsplit_once('=').ok_or_else(|| malformed(word, form))?;
        Ok(Self { column: column.into(), unit: unit.parse()? })
    }
}
