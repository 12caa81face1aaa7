//! Algorithms' families and parameters as typed columns.

use std::collections::BTreeMap;
use std::sync::Arc;

use arrow_array::BooleanArray;

use crate::algorithm::ParameterValue;
use crate::error::Result;
use crate::options::Options;
use crate::snapshot::Snapshot;
use crate::store::Configuration;
use crate::table::Columns;

/// The columns that advice has already. A parameter of such a name gets the prefix `param_`.
const TAKEN: &[&str] = &[
    "problem",
    "algorithm",
    "family",
    "step",
    "rank",
    "score",
    "probability",
    "recommended",
    "pick",
    "expected",
    "expected_low",
    "expected_high",
    "expected_seconds",
];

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
}

impl ParameterColumns {
    /// Makes room for one more row's values.
    pub fn admit(&mut self, configuration: &Configuration) {
        for (name, value) in &configuration.parameters {
            let needed = match value {
                ParameterValue::Number(_) => ColumnType::Number,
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

/// The configurations to show beside an answer, by name; nothing unless they were asked for.
#[derive(Clone, Debug, Default)]
pub(super) struct ShownParameters(Option<BTreeMap<String, Configuration>>);

impl ShownParameters {
    /// Those of the named algorithms: what the candidates say, over what the store does.
    pub fn read<'a>(
        snapshot: &Snapshot,
        options: &Options,
        names: impl Iterator<Item = &'a str>,
    ) -> Result<Self> {
        if !options.show_parameters {
            return Ok(Self(None));
        }
        let mut shown = BTreeMap::new();
        for name in names {
            if !shown.contains_key(name) {
                shown.insert(name.to_owned(), stored_configuration(snapshot, name)?);
            }
        }
        for candidate in options.candidates.iter().flat_map(|candidates| candidates.iter()) {
            if let Some(configuration) = shown.get_mut(&candidate.name) {
                configuration.overlay(candidate.configuration.clone());
            }
        }
        for configuration in shown.values_mut() {
            for &name in TAKEN {
                let moved = configuration.parameters.remove(name);
                configuration.parameters.extend(moved.map(|value| (format!("param_{name}"), value)));
            }
        }
        Ok(Self(Some(shown)))
    }

    /// `names` has the algorithm of each row.
    pub fn add_to<'a>(&self, columns: Columns, names: impl Iterator<Item = &'a str>) -> Columns {
        let Some(shown) = &self.0 else { return columns };
        let mut layout = ParameterColumns::default();
        shown.values().for_each(|configuration| layout.admit(configuration));
        let unknown = Configuration::default();
        layout.add_to(columns, &Vec::from_iter(names.map(|name| shown.get(name).unwrap_or(&unknown))))
    }
}

/// Empty where the store has none.
pub(super) fn stored_configuration(snapshot: &Snapshot, name: &str) -> Result<Configuration> {
    let Some(id) = snapshot.catalog().algorithms.id(name) else { return Ok(Configuration::default()) };
    Ok(snapshot.tables().configuration(id)?.unwrap_or_default())
}
