//! Columns from and to Arrow arrays.

use std::sync::Arc;

use arrow_array::cast::AsArray;
use arrow_array::types::{Float64Type, Int32Type};
use arrow_array::{Array, ArrayRef, DictionaryArray, Int32Array, StringArray};
use arrow_schema::DataType;

use super::column::{Cells, Column, MISSING, Names, Nominal};
use crate::error::{Result, bail};
use crate::table::{Columns, arrow_error, per_second};

/// The cells of a column that comes in chunks of one type. Dates and times become seconds.
pub(super) fn read_cells(data_type: &DataType, chunks: &[ArrayRef]) -> Result<Cells> {
    use DataType::*;
    match data_type {
        Dictionary(_, values) if !values.is_nested() => read_dictionaries(chunks).map(Cells::Nominal),
        Boolean | Utf8 | LargeUtf8 | Utf8View => read_texts(chunks).map(Cells::Nominal),
        RunEndEncoded(_, values) => read_cells(values.data_type(), &cast_all(chunks, values.data_type())?),
        Date32 => read_numbers(chunks, &[Int32, Float64], |days| days * 86_400.0),
        Date64 => read_numbers(chunks, &[Int64, Float64], |milliseconds| milliseconds / 1e3),
        Time32(unit) => read_numbers(chunks, &[Int32, Float64], |ticks| ticks / per_second(unit)),
        Timestamp(unit, _) | Time64(unit) | Duration(unit) => {
            read_numbers(chunks, &[Int64, Float64], |ticks| ticks / per_second(unit))
        }
        _ if data_type.is_numeric() || data_type.is_null() => {
            read_numbers(chunks, &[Float64], |number| number)
        }
        _ => bail!("its type, {data_type}, is neither a number nor a name; leave it out with --drop"),
    }
}

pub(super) fn is_plain_text(data_type: &DataType) -> bool {
    matches!(data_type, DataType::Utf8 | DataType::LargeUtf8 | DataType::Utf8View)
}

fn cast(array: &ArrayRef, to: &DataType) -> Result<ArrayRef> {
    arrow_cast::cast(array, to).map_err(arrow_error)
}

fn cast_all(chunks: &[ArrayRef], to: &DataType) -> Result<Vec<ArrayRef>> {
    chunks.iter().map(|chunk| cast(chunk, to)).collect()
}

fn row_count(chunks: &[ArrayRef]) -> usize {
    chunks.iter().map(|chunk| chunk.len()).sum()
}

fn read_numbers(chunks: &[ArrayRef], casts: &[DataType], convert: impl Fn(f64) -> f64) -> Result<Cells> {
    let mut numbers = Vec::with_capacity(row_count(chunks));
    for chunk in chunks {
        let floats = casts.iter().try_fold(chunk.clone(), |array, to| cast(&array, to))?;
        numbers
            .extend(floats.as_primitive::<Float64Type>().iter().map(|cell| cell.map_or(f64::NAN, &convert)));
    }
    Ok(Cells::Numeric(numbers))
}

fn read_texts(chunks: &[ArrayRef]) -> Result<Nominal> {
    let texts = cast_all(chunks, &DataType::Utf8View)?;
    let mut names = Names::default();
    let mut codes = Vec::with_capacity(row_count(chunks));
    for chunk in &texts {
        codes.extend(chunk.as_string_view().iter().map(|text| names.code(text)));
    }
    Ok(Nominal::new(codes, &names.in_order))
}

/// Each chunk may have a dictionary of its own.
fn read_dictionaries(chunks: &[ArrayRef]) -> Result<Nominal> {
    let dictionaries: Vec<ArrayRef> =
        chunks.iter().map(|chunk| chunk.as_any_dictionary().values().clone()).collect();
    let dictionaries = cast_all(&dictionaries, &DataType::Utf8View)?;
    let mut names = Names::default();
    let mut codes = Vec::with_capacity(row_count(chunks));
    for (chunk, dictionary) in chunks.iter().zip(&dictionaries) {
        let by_key: Vec<u32> = dictionary.as_string_view().iter().map(|text| names.code(text)).collect();
        let keys =
            arrow_cast::cast(chunk.as_any_dictionary().keys(), &DataType::Int32).map_err(arrow_error)?;
        codes.extend(
            keys.as_primitive::<Int32Type>()
                .iter()
                .map(|key| key.map_or(MISSING, |key| by_key[key as usize])),
        );
    }
    Ok(Nominal::new(codes, &names.in_order))
}

/// Adds a column to a table; a nominal one becomes a dictionary.
pub(super) fn write_column(table: Columns, column: &Column) -> Columns {
    match &column.cells {
        Cells::Numeric(numbers) => table.number(&column.name, numbers.iter().copied()),
        Cells::Nominal(Nominal { codes, names }) => {
            let keys: Int32Array =
                codes.iter().map(|&code| (code != MISSING).then_some(code as i32)).collect();
            let names = Arc::new(StringArray::from_iter_values(names));
            table.array(&column.name, Arc::new(DictionaryArray::new(keys, names)))
        }
    }
}
