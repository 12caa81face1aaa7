//! Algorithms' families and parameters as typed columns.

use std::collections::BTreeMap;
use std::sync::Arc;

use arrow_array::BooleanArray;
use whichalgo_core::algorithm::{Configuration, ParameterValue};
use whichalgo_tables::table::Columns;

/// The type of a parameter's column. Text holds any value, as `ParameterValue::from_text` reads it back.
#[derive(Clone, Copy, PartialEq)]
enum ColumnType {
    Number,
    Boolean,
    Text,
}

/// The parameter columns of a table of algorithms. A parameter that does not apply is null.
#[derive(Default)]
pub(crate) struct ParameterColumns {
    types: BTreeMap<String, ColumnType>,
    /// By parameter and the bits of a whole number, whether it was given as a float.
    spellings: BTreeMap<(String, u64), bool>,
}

impl ParameterColumns {
    /// Makes room for one more row's values.
    pub fn admit(&mut self, configuration: &Configuration) {
        for (name, value) in &configuration.parameters {
            let needed = match value {
                ParameterValue::Number(number) => self.type_for_number(name, *number, false),
                ParameterValue::WholeFloat(number) => self.type_for_number(name, *number, true),
                ParameterValue::Boolean(_) => ColumnType::Boolean,
                ParameterValue::Category(_) | ParameterValue::None => ColumnType::Text,
            };
            match self.types.get_mut(name) {
                Some(column) if *column != needed => *column = ColumnType::Text,
                Some(_) => {}
                None => _ = self.types.insert(name.clone(), needed),
            }
        }
    }

    /// Only text keeps `1` and `1.0` apart.
    fn type_for_number(&mut self, name: &str, number: f64, is_float: bool) -> ColumnType {
        let is_spelled_twice = number.fract() == 0.0
            && *self.spellings.entry((name.into(), number.to_bits())).or_insert(is_float) != is_float;
        if is_spelled_twice { ColumnType::Text } else { ColumnType::Number }
    }

    pub fn count(&self) -> usize {
        self.types.len()
    }

    /// Adds `family`, and one column per parameter.
    pub fn add_to(&self, columns: Columns, rows: &[&Configuration]) -> Columns {
        let mut columns = columns.optional_text("family", rows.iter().map(|row| row.family.as_ref()));
        for (name, column_type) in &self.types {
            let values = rows.iter().map(|row| row.parameters.get(name));
            columns = match column_type {
                ColumnType::Number => columns.number(name, values.map(|value| value?.as_number())),
                ColumnType::Text => columns.optional_text(name, values.map(|value| Some(value?.to_string()))),
                ColumnType::Boolean => {
                    let flags: BooleanArray = values.map(|value| value?.as_boolean()).collect();
                    columns.array(name, Arc::new(flags))
                }
            };
        }
        columns
    }
}
