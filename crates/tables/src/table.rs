//! Tables in memory: what every command answers with, and what files are read into.

use std::sync::Arc;

use arrow_array::cast::AsArray;
use arrow_array::ffi_stream::{FFI_ArrowArrayStream, RecordBatchStreamReader};
use arrow_array::types::Float64Type;
use arrow_array::{
    ArrayRef, BooleanArray, Float64Array, Int64Array, RecordBatch, RecordBatchIterator, RecordBatchOptions,
    RecordBatchReader, StringArray,
};
use arrow_schema::{ArrowError, DataType, Field, Schema, SchemaRef, TimeUnit};
use whichalgo_core::error::{Error, Result, bail, list_names};
use whichalgo_core::message::Notice;

/// Named columns of equal length, with the notices that came up while they were made.
///
/// Read it as plain vectors, as Arrow batches, or through the Arrow C stream, which works with any
/// version of any Arrow library.
#[derive(Clone, Debug)]
pub struct Table {
    #[doc(hidden)]
    pub schema: SchemaRef,
    #[doc(hidden)]
    pub batches: Vec<RecordBatch>,
    #[doc(hidden)]
    pub notices: Vec<Notice>,
}

impl Table {
    /// Collects Arrow record batches.
    pub fn from_arrow(reader: impl RecordBatchReader) -> Result<Self> {
        let schema = reader.schema();
        let batches: Vec<RecordBatch> = reader.collect::<Result<_, _>>().map_err(arrow_error)?;
        if batches.iter().any(|batch| batch.schema().fields() != schema.fields()) {
            bail!("the Arrow batches differ in their columns; give batches of one schema");
        }
        Ok(Self { schema, batches, notices: Vec::new() })
    }

    /// Collects an Arrow C stream.
    pub fn from_c_stream(stream: FFI_ArrowArrayStream) -> Result<Self> {
        Self::from_arrow(RecordBatchStreamReader::try_new(stream).map_err(arrow_error)?)
    }

    /// The rows as Arrow record batches, without a copy.
    pub fn to_arrow(&self) -> impl RecordBatchReader + Send + use<> {
        RecordBatchIterator::new(self.batches.clone().into_iter().map(Ok), self.schema.clone())
    }

    /// The rows as an Arrow C stream, without a copy.
    pub fn to_c_stream(&self) -> FFI_ArrowArrayStream {
        FFI_ArrowArrayStream::new(Box::new(self.to_arrow()))
    }

    /// The number of rows.
    pub fn row_count(&self) -> usize {
        self.batches.iter().map(RecordBatch::num_rows).sum()
    }

    /// The names of the columns, in order.
    pub fn column_names(&self) -> Vec<&str> {
        self.schema.fields().iter().map(|field| field.name().as_str()).collect()
    }

    /// A column as numbers: NaN where a value is missing, 0 and 1 for false and true.
    pub fn numbers(&self, column: &str) -> Result<Vec<f64>> {
        let chunks = self.cast(column, &DataType::Float64)?;
        let cells = chunks.iter().flat_map(|chunk| chunk.as_primitive::<Float64Type>());
        Ok(cells.map(|cell| cell.unwrap_or(f64::NAN)).collect())
    }

    /// A column as text, empty where a value is missing.
    pub fn texts(&self, column: &str) -> Result<Vec<String>> {
        let chunks = self.cast(column, &DataType::Utf8)?;
        let cells = chunks.iter().flat_map(|chunk| chunk.as_string::<i32>());
        Ok(cells.map(|cell| cell.unwrap_or_default().to_owned()).collect())
    }

    /// What a reader of this table should know.
    pub fn notices(&self) -> &[Notice] {
        &self.notices
    }

    /// The same rows with these notices.
    #[doc(hidden)]
    pub fn with_notices(self, notices: Vec<Notice>) -> Self {
        Self { notices, ..self }
    }

    fn cast(&self, column: &str, to: &DataType) -> Result<Vec<ArrayRef>> {
        let Ok(position) = self.schema.index_of(column) else {
            bail!("the table has no column {column:?}; it has {}", list_names(self.column_names()));
        };
        let strict = arrow_cast::CastOptions { safe: false, ..Default::default() };
        let cast = |batch: &RecordBatch| arrow_cast::cast_with_options(batch.column(position), to, &strict);
        self.batches.iter().map(cast).collect::<Result<_, _>>().map_err(|error| arrow_error(error).at(column))
    }
}

pub fn arrow_error(error: ArrowError) -> Error {
    Error::input(format!("the Arrow data cannot be read: {error}"))
}

/// How many of Arrow's ticks make a second.
pub(crate) fn per_second(unit: &TimeUnit) -> f64 {
    match unit {
        TimeUnit::Second => 1.0,
        TimeUnit::Millisecond => 1e3,
        TimeUnit::Microsecond => 1e6,
        TimeUnit::Nanosecond => 1e9,
    }
}

/// Builds a table column by column.
#[derive(Default)]
pub struct Columns {
    fields: Vec<Field>,
    arrays: Vec<ArrayRef>,
}

impl Columns {
    pub fn new() -> Self {
        Self::default()
    }

    pub fn array(self, name: &str, array: ArrayRef) -> Self {
        self.field(Field::new(name, array.data_type().clone(), true), array)
    }

    pub(crate) fn field(mut self, field: Field, array: ArrayRef) -> Self {
        self.fields.push(field);
        self.arrays.push(array);
        self
    }

    pub fn text<S: AsRef<str>>(self, name: &str, cells: impl IntoIterator<Item = S>) -> Self {
        self.optional_text(name, cells.into_iter().map(Some))
    }

    pub fn optional_text<S: AsRef<str>>(
        self,
        name: &str,
        cells: impl IntoIterator<Item = Option<S>>,
    ) -> Self {
        self.array(name, Arc::new(cells.into_iter().collect::<StringArray>()))
    }

    /// NaN becomes null, as `None` does.
    pub fn number(self, name: &str, cells: impl IntoIterator<Item = impl Into<Option<f64>>>) -> Self {
        let cells = cells.into_iter().map(|cell| cell.into().filter(|cell| !cell.is_nan()));
        self.array(name, Arc::new(cells.collect::<Float64Array>()))
    }

    pub fn count(self, name: &str, cells: impl IntoIterator<Item = usize>) -> Self {
        self.optional_count(name, cells.into_iter().map(Some))
    }

    pub fn optional_count(self, name: &str, cells: impl IntoIterator<Item = Option<usize>>) -> Self {
        let cells = cells.into_iter().map(|cell| cell.map(|count| count as i64));
        self.array(name, Arc::new(cells.collect::<Int64Array>()))
    }

    pub fn flag(self, name: &str, cells: impl IntoIterator<Item = bool>) -> Self {
        self.array(name, Arc::new(cells.into_iter().map(Some).collect::<BooleanArray>()))
    }

    pub fn batch(self) -> RecordBatch {
        let rows = RecordBatchOptions::new()
            .with_row_count(Some(self.arrays.first().map_or(0, |array| array.len())));
        RecordBatch::try_new_with_options(Arc::new(Schema::new(self.fields)), self.arrays, &rows)
            .expect("every column is built from the same rows")
    }

    pub fn table(self, notices: Vec<Notice>) -> Table {
        let batch = self.batch();
        Table { schema: batch.schema(), batches: vec![batch], notices }
    }
}
