//! The table of algorithms with their families and parameters.

use arrow_array::StringArray;
use whichalgo_core::algorithm::{Algorithm, ParameterValue};
use whichalgo_core::control::Control;
use whichalgo_core::error::{Result, counted};
use whichalgo_core::message::{Field, Notice};
use whichalgo_tables::{ReadOptions, Rows, Source};

use super::columns::{NamedColumn, TableColumns, optional, text};
use super::facts::Seen;
use super::naming::{NamePart, Naming, without_addresses};
use super::{Inputs, each_block};
use crate::Destination;
use crate::reading::{ColumnRole, Layout, Reading};

/// Algorithms with their families and parameters, read from a table.
///
/// The table has `algorithm`, optionally `family`, and one column per parameter. A cell is a number, `true` or
/// `false`, `None`, or else a category; an empty one is a parameter that does not apply. Without `algorithm`,
/// each row is named after its parameters.
///
/// ```
/// use whichalgo::{AlgorithmTable, ReadOptions};
/// # let folder = tempfile::tempdir()?;
/// # let path = folder.path().join("candidates.csv");
/// std::fs::write(&path, "algorithm,family,max_features\nsmall,forest,sqrt\nlarge,forest,0.5\n")?;
/// let table = AlgorithmTable::read(&path, &ReadOptions::new())?;
/// assert_eq!(table.algorithms().len(), 2);
/// # Ok::<(), Box<dyn std::error::Error>>(())
/// ```
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct AlgorithmTable {
    reading: Reading,
    parameters: Vec<String>,
    rows: Vec<AlgorithmRow>,
    notices: Vec<Notice>,
}

#[derive(Clone, Debug)]
struct AlgorithmRow {
    place: u64,
    name: String,
    family: Option<String>,
    /// Each with the position of its parameter.
    values: Vec<(usize, ParameterValue)>,
}

impl AlgorithmTable {
    /// Reads the table. An algorithm that it names twice is an error.
    pub fn read(source: impl Into<Source>, options: &ReadOptions) -> Result<Self> {
        let mut rows = Rows::open(&source.into(), options)?;
        rows.check_distinct_names()?;
        let table = Self::from_rows(&mut rows, &Inputs::new(), &Control::new(), Names::Optional)?;
        if table.rows.is_empty() {
            return Err(rows.error("it has no rows; give one per algorithm"));
        }
        Ok(Self { notices: rows.notices, ..table })
    }

    /// The algorithms, in the order of the rows.
    pub fn algorithms(&self) -> impl ExactSizeIterator<Item = Algorithm<'_>> {
        self.rows.iter().map(|row| self.algorithm(row))
    }

    /// What a reader of this table should know.
    pub fn notices(&self) -> &[Notice] {
        &self.notices
    }

    fn algorithm<'a>(&'a self, row: &'a AlgorithmRow) -> Algorithm<'a> {
        let parameters =
            row.values.iter().map(|(position, value)| (self.parameters[*position].as_str(), value.clone()));
        Algorithm {
            family: row.family.as_deref(),
            parameters: parameters.collect(),
            ..Algorithm::new(&row.name)
        }
    }

    fn from_rows(rows: &mut Rows, inputs: &Inputs, control: &Control, names: Names) -> Result<Self> {
        use ColumnRole::{Family, Parameter};
        let mut columns = TableColumns::new(rows, inputs, &[], &[ColumnRole::Algorithm, Family, Parameter])?;
        let naming = name_algorithms(&mut columns, names)?;
        let family = columns.claim(Family);
        if !columns.is_given(Parameter) {
            columns
                .free()
                .into_iter()
                .for_each(|column| columns.assign(Parameter, column, "it has no other role"));
        }
        let parameters = columns.named(columns.with_role(Parameter));
        let description = format!("{} of algorithms", counted(parameters.len(), "parameter"));
        let reading = Reading::new(&columns.rows.name, Layout::Facts, description, columns.readings());
        let mut table = Self {
            parameters: parameters.iter().map(|named| named.name.clone()).collect(),
            rows: Vec::new(),
            reading,
            notices: Vec::new(),
        };
        let mut seen = Seen::new("algorithm", Field::Algorithm);
        each_block(rows, control, |rows, block| {
            let names = naming.read(rows, block)?;
            let families = optional(family, |column| rows.texts(block, column))?;
            let cells: Vec<StringArray> =
                parameters.iter().map(|named| rows.texts(block, named.column)).collect::<Result<_>>()?;
            for (row, &place) in block.places.iter().enumerate() {
                let name = without_addresses(names.value(row)).into_owned();
                seen.check(&name, rows, place)?;
                let family = families.as_ref().and_then(|families| text(families, row)).map(Into::into);
                table.rows.push(AlgorithmRow {
                    place,
                    name,
                    family,
                    values: values_of(row, &parameters, &cells, rows),
                });
            }
            Ok(())
        })?;
        Ok(table)
    }
}

#[derive(Clone, Copy, PartialEq)]
enum Names {
    Required,
    Optional,
}

fn name_algorithms(columns: &mut TableColumns<'_>, names: Names) -> Result<Naming> {
    let role = ColumnRole::Algorithm;
    if let (None, Some(labels)) =
        (columns.claim(role), columns.unnamed().into_iter().find(|&column| columns.holds_words(column)))
    {
        columns.assign(role, labels, "it labels the rows");
    }
    let free = columns.free();
    let settings = free.iter().map(|&column| NamePart::setting(columns.name(column), column, columns));
    let by_settings =
        (names == Names::Optional && !free.is_empty()).then(|| Naming::Columns(settings.collect()));
    columns.naming(role).or(by_settings).ok_or_else(|| columns.lacks(role))
}

fn values_of(
    row: usize,
    parameters: &[NamedColumn],
    cells: &[StringArray],
    rows: &Rows,
) -> Vec<(usize, ParameterValue)> {
    let value = |(position, named): (usize, &NamedColumn)| {
        Some((position, parameter_value(text(&cells[position], row)?, named.column, rows)?))
    };
    parameters.iter().enumerate().filter_map(value).collect()
}

/// None for a parameter that does not apply.
pub(super) fn parameter_value(cell: &str, column: usize, rows: &Rows) -> Option<ParameterValue> {
    if !rows.declares_missing() && rows.missing.among_categories(cell) {
        return None;
    }
    // Between commas, `64,32` is more likely a list than a number.
    let has_decimal_comma = cell.contains(',') && rows.writes_decimal_commas();
    let number = has_decimal_comma.then(|| rows.number(cell, column)).flatten();
    Some(number.map_or_else(|| ParameterValue::from_text(&without_addresses(cell)), ParameterValue::Number))
}

pub(super) fn add(destination: &mut dyn Destination, rows: &mut Rows, inputs: &Inputs) -> Result<Reading> {
    let table = AlgorithmTable::from_rows(rows, inputs, &destination.control(), Names::Required)?;
    for row in &table.rows {
        let mut algorithm = table.algorithm(row);
        if let (None, Some(family)) = (algorithm.family, &inputs.family) {
            inputs.usage.record("family");
            algorithm.family = Some(family);
        }
        destination.at(row.place);
        destination.add_algorithm(&algorithm)?;
    }
    Ok(table.reading)
}
