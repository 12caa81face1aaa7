//! Brings Arrow's many types and encodings down to plain columns of numbers, times, truth values and text.

use std::sync::Arc;

use arrow_array::cast::AsArray;
use arrow_array::types::{IntervalDayTimeType, IntervalMonthDayNanoType};
use arrow_array::{Array, ArrayRef, DurationMicrosecondArray, StringArray, make_array};
use arrow_cast::CastOptions;
use arrow_cast::display::{ArrayFormatter, FormatOptions};
use arrow_schema::{ArrowError, DataType, IntervalUnit};

use super::rows::Kind;

/// What a type says a column is.
pub(super) fn kind_of(data_type: &DataType) -> Kind {
    match data_type {
        DataType::Boolean | DataType::Dictionary(..) => Kind::Nominal,
        DataType::RunEndEncoded(_, values) => kind_of(values.data_type()),
        other if other.is_numeric() || other.is_temporal() || other.is_null() => Kind::Number,
        _ => Kind::Text,
    }
}

/// The same values without their encoding. A column that cannot be decoded fails only once it is used.
pub(super) fn plain(cells: ArrayRef) -> ArrayRef {
    let decoded = match cells.data_type() {
        DataType::Dictionary(..) => {
            let dictionary = cells.as_any_dictionary();
            arrow_select::take::take(dictionary.values(), dictionary.keys(), None).map(plain)
        }
        DataType::RunEndEncoded(_, values) => cast(&cells, values.data_type()).map(plain),
        DataType::LargeUtf8 | DataType::Utf8View => cast(&cells, &DataType::Utf8),
        DataType::Binary | DataType::LargeBinary | DataType::BinaryView => cast(&cells, &DataType::Utf8),
        DataType::FixedSizeBinary(_) => Ok(Arc::new(bytes_as_text(&cells)) as ArrayRef),
        // The ticks are UTC already, and a named zone would need a database of zones.
        DataType::Timestamp(unit, Some(_)) => {
            let utc = DataType::Timestamp(*unit, Some("+00:00".into()));
            cells.to_data().into_builder().data_type(utc).build().map(make_array)
        }
        DataType::Interval(unit) => return interval_as_duration(&cells, *unit).unwrap_or(cells),
        _ => return cells,
    };
    decoded.unwrap_or(cells)
}

pub(super) fn cast(cells: &ArrayRef, to: &DataType) -> Result<ArrayRef, ArrowError> {
    arrow_cast::cast_with_options(cells, to, &CastOptions { safe: false, ..Default::default() })
}

/// Bytes that are no text, such as a UUID, are written in hex after `0x`, so that they pass for no number.
fn bytes_as_text(cells: &ArrayRef) -> StringArray {
    let hex = |bytes: &[u8]| bytes.iter().fold("0x".to_owned(), |text, byte| format!("{text}{byte:02x}"));
    let text = |bytes: &[u8]| str::from_utf8(bytes).map_or_else(|_| hex(bytes), str::to_owned);
    cells.as_fixed_size_binary().iter().map(|bytes| bytes.map(text)).collect()
}

/// Databases hand over durations as intervals. None if one has months, whose length varies.
fn interval_as_duration(cells: &ArrayRef, unit: IntervalUnit) -> Option<ArrayRef> {
    let microseconds = |days: i32, rest: i64| i64::from(days).checked_mul(86_400_000_000)?.checked_add(rest);
    let length = |row: usize| match unit {
        IntervalUnit::YearMonth => None,
        IntervalUnit::DayTime => {
            let interval = cells.as_primitive::<IntervalDayTimeType>().value(row);
            microseconds(interval.days, i64::from(interval.milliseconds) * 1000)
        }
        IntervalUnit::MonthDayNano => {
            let interval = cells.as_primitive::<IntervalMonthDayNanoType>().value(row);
            microseconds(interval.days, interval.nanoseconds / 1000).filter(|_| interval.months == 0)
        }
    };
    let cell = |row: usize| if cells.is_null(row) { Some(None) } else { length(row).map(Some) };
    let durations: DurationMicrosecondArray = (0..cells.len()).map(cell).collect::<Option<_>>()?;
    Some(Arc::new(durations))
}

/// Any column as text. A record, such as scikit-learn's `params`, is `{name: value}`.
pub(super) fn as_text(cells: &ArrayRef) -> Result<StringArray, ArrowError> {
    let needs_printing =
        matches!(cells.data_type(), DataType::Struct(_) | DataType::Map(..) | DataType::Union(..));
    if !needs_printing && arrow_cast::can_cast_types(cells.data_type(), &DataType::Utf8) {
        return Ok(cast(cells, &DataType::Utf8)?.as_string::<i32>().clone());
    }
    let formatter = ArrayFormatter::try_new(cells, &FormatOptions::new())?;
    let nulls = cells.logical_nulls();
    let is_valid = |row: usize| nulls.as_ref().is_none_or(|nulls| nulls.is_valid(row));
    (0..cells.len())
        .map(|row| is_valid(row).then(|| formatter.value(row).try_to_string()).transpose())
        .collect()
}
