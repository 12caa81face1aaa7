//! The families and parameters of a results table's algorithms.

use std::collections::{BTreeMap, BTreeSet};

use arrow_array::StringArray;
use whichalgo_core::algorithm::{Algorithm, ParameterValue};
use whichalgo_core::error::{Error, Result, list_names};
use whichalgo_core::message::{Field, message, notice, setting};
use whichalgo_core::vocabulary::{Words, columns as names};
use whichalgo_tables::{Block, Rows};

use super::literals::{self, Parameters};
use super::stream::Keys;
use super::tally::Tally;
use crate::columns::{NamedColumn, TableColumns, optional, text};
use crate::naming::{ZeroFractions, without_addresses, without_zero_fraction};
use crate::parameters::parameter_value;
use crate::reading::ColumnRole;
use crate::{Destination, Inputs};

/// How parameters are written.
#[derive(Clone, Copy, PartialEq)]
pub(super) enum ValueSyntax {
    /// A column each, as plain text.
    Text,
    /// A column each, as JSON.
    Json,
    PythonDict,
    JsonInPythonDict,
    /// Weka's options.
    Options,
}

/// Where a table has its algorithms' families and parameters.
pub(super) struct ParameterSource {
    pub columns: Vec<NamedColumn>,
    pub syntax: ValueSyntax,
    pub family_column: Option<usize>,
    pub usual_family: Option<&'static str>,
    /// Whether a tool wrote them. The user's choice of names may then join configurations, which is no error.
    pub is_export: bool,
}

impl ParameterSource {
    /// The columns that the user gave these roles.
    pub fn mapped(columns: &TableColumns<'_>) -> Self {
        Self {
            columns: columns.named(columns.with_role(ColumnRole::Parameter)),
            syntax: ValueSyntax::Text,
            family_column: columns.first_with(ColumnRole::Family),
            usual_family: None,
            is_export: false,
        }
    }

    /// Settles a tool's parameters once all other roles are given: a problem or a fold is none.
    pub fn finish(&mut self, columns: &mut TableColumns<'_>) {
        use ColumnRole::*;
        let others: Vec<usize> =
            [Problem, Repetition, Fold, Metric, Runtime, Cutoff, Group, Task, Feature, Ignore]
                .iter()
                .flat_map(|&role| columns.with_role(role))
                .collect();
        self.columns.retain(|named| !others.contains(&named.column));
        let given = columns.named(columns.with_role(Parameter));
        for named in &self.columns {
            if columns.is_free(named.column) {
                columns.assign(Parameter, named.column, "as the tool writes it");
            }
        }
        if matches!(self.syntax, ValueSyntax::Text) {
            let is_new = |named: &NamedColumn| self.columns.iter().all(|own| own.column != named.column);
            let added: Vec<NamedColumn> = given.into_iter().filter(is_new).collect();
            self.columns.extend(added);
        }
    }

    fn parameters(&self, cells: &[StringArray], row: usize, rows: &Rows) -> Parameters {
        let mut parameters = Parameters::new();
        for (named, cells) in self.columns.iter().zip(cells) {
            let Some(cell) = text(cells, row) else { continue };
            let cell = without_addresses(cell);
            match self.syntax {
                ValueSyntax::Text => parameters.extend(
                    parameter_value(&cell, named.column, rows).map(|value| (named.name.clone(), value)),
                ),
                ValueSyntax::Json => _ = parameters.insert(named.name.clone(), literals::json_value(&cell)),
                ValueSyntax::PythonDict => {
                    parameters.extend(literals::dictionary(&cell, literals::python_value))
                }
                ValueSyntax::JsonInPythonDict => {
                    parameters.extend(literals::dictionary(&cell, literals::json_in_python_value))
                }
                ValueSyntax::Options => parameters.extend(literals::options(&cell)),
            }
        }
        parameters
    }
}

struct Configuration {
    place: u64,
    family: Option<String>,
    parameters: Parameters,
}

/// Collects each algorithm's family and parameters.
pub(super) struct Configurations<'a> {
    source: ParameterSource,
    given_family: Option<&'a str>,
    by_algorithm: BTreeMap<String, Configuration>,
    /// The parameters that have several values under one algorithm's name.
    varying: BTreeMap<String, BTreeSet<String>>,
}

impl<'a> Configurations<'a> {
    pub fn new(source: ParameterSource, inputs: &'a Inputs) -> Self {
        let given_family = inputs.family.as_deref().filter(|_| source.family_column.is_none());
        Self { source, given_family, by_algorithm: BTreeMap::new(), varying: BTreeMap::new() }
    }

    pub fn add(&mut self, rows: &Rows, block: &Block, keys: &Keys, inputs: &Inputs) -> Result<()> {
        let source = &self.source;
        let says_nothing =
            source.columns.is_empty() && source.family_column.is_none() && self.given_family.is_none();
        let Some(algorithms) = keys.algorithms.as_ref().filter(|_| !says_nothing) else { return Ok(()) };
        self.given_family.iter().for_each(|_| inputs.usage.record("family"));
        let read = |named: &NamedColumn| rows.texts(block, named.column).map(without_padding);
        let cells: Vec<StringArray> = source.columns.iter().map(read).collect::<Result<_>>()?;
        let families = optional(source.family_column, |column| rows.texts(block, column))?;
        for (row, &place) in block.places.iter().enumerate() {
            let family = families.as_ref().and_then(|families| text(families, row)).or(self.given_family);
            let parameters = self.source.parameters(&cells, row, rows);
            let new = Configuration { place, family: family.map(Into::into), parameters };
            self.merge(algorithms.value(row), new).map_err(|error| rows.place(place).locate(error))?;
        }
        Ok(())
    }

    fn merge(&mut self, algorithm: &str, new: Configuration) -> Result<()> {
        let Some(old) = self.by_algorithm.get_mut(algorithm) else {
            self.by_algorithm.insert(algorithm.into(), new);
            return Ok(());
        };
        let differs = |(name, value): &(&String, &ParameterValue)| {
            old.parameters.get(*name).is_some_and(|own| own != *value)
        };
        let differing: Vec<String> =
            new.parameters.iter().filter(differs).map(|(name, _)| name.clone()).collect();
        let has_two_families = new.family.is_some() && old.family.is_some() && new.family != old.family;
        if !self.source.is_export && (has_two_families || !differing.is_empty()) {
            let what = differing.first().map_or("the family".into(), |name| format!("{name:?}"));
            let remedy = setting("column").to("algorithm=NAME");
            let message = message![
                "{algorithm:?} names two algorithms, which differ in {what}; give each its own name, \
             or add the column to the name with ",
                remedy
            ];
            return Err(Error::input(message).about(Field::Algorithm, algorithm));
        }
        if !differing.is_empty() {
            self.varying.entry(algorithm.into()).or_default().extend(differing);
        }
        old.family = old.family.take().or(new.family);
        old.parameters.extend(new.parameters);
        Ok(())
    }

    pub fn store(&self, destination: &mut dyn Destination, tally: &Tally, rows: &mut Rows) -> Result<()> {
        for (name, configuration) in
            self.by_algorithm.iter().filter(|(name, _)| tally.algorithms.contains(*name))
        {
            let varies =
                |parameter: &str| self.varying.get(name).is_some_and(|varying| varying.contains(parameter));
            let family = configuration.family.clone().or_else(|| family_among(&configuration.parameters));
            let mut algorithm = Algorithm::new(name);
            if let Some(family) =
                family.as_deref().or(self.source.usual_family).or(self.source.is_export.then_some(name))
            {
                algorithm = algorithm.family(family);
            }
            // OpenML names each parameter after its flow.
            let own_prefix = format!("{}_", family.as_deref().unwrap_or_default());
            let is_prefixed = matches!(self.source.syntax, ValueSyntax::Json | ValueSyntax::JsonInPythonDict);
            for (parameter, value) in
                configuration.parameters.iter().filter(|(parameter, _)| !varies(parameter))
            {
                let short = parameter.strip_prefix(&own_prefix).filter(|_| is_prefixed);
                algorithm = algorithm.parameter(short.unwrap_or(parameter), value.clone());
            }
            destination.at(configuration.place);
            if self.source.is_export && self.given_family.is_none() {
                destination.suggest_algorithm(&algorithm)?;
            } else {
                destination.add_algorithm(&algorithm)?;
            }
        }
        if let Some((algorithm, parameters)) = self.varying.first_key_value() {
            let remedy = setting("column").to("algorithm=NAME");
            let notice = notice!(
                Suspicious,
                message![
                    "runs of {algorithm:?} differ in ",
                    list_names(parameters),
                    ", and count as one algorithm; a further ",
                    remedy,
                    " tells them apart"
                ]
            );
            rows.notice(notice.about(Field::Algorithm, algorithm).about_each(Field::Parameter, parameters));
        }
        Ok(())
    }
}

fn without_padding(cells: StringArray) -> StringArray {
    if ZeroFractions::among(&cells) != ZeroFractions::Padding {
        return cells;
    }
    cells.iter().map(|cell| cell.map(without_zero_fraction)).collect()
}

/// The value of a parameter such as `classifier`, without the arguments of an estimator that is printed there.
fn family_among(parameters: &Parameters) -> Option<String> {
    let position = |name: &String| Words::of(name).position_in(names::FAMILY_PARAMETER);
    let named = parameters.iter().filter_map(|(name, value)| Some((position(name)?, value)));
    let (_, ParameterValue::Category(family)) = named.min_by_key(|&(position, _)| position)? else {
        return None;
    };
    family.split('(').next().filter(|class| !class.is_empty()).map(Into::into)
}
