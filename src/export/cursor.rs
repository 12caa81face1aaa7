//! Steps through the rows of one of a dump's files.

use std::path::Path;
use std::sync::Arc;

use arrow_array::cast::AsArray;
use arrow_array::types::{Float32Type, Float64Type, Int64Type};
use arrow_array::{Array, RecordBatch};
use foldhash::HashMap;
use parquet::arrow::arrow_reader::{ParquetRecordBatchReader, ParquetRecordBatchReaderBuilder};
use whichalgo_core::error::{Error, Result};
use whichalgo_core::message::{Field, command, message};
use whichalgo_tables::EMBEDDER_KEY;
use whichalgo_tables::table::arrow_error;

pub(super) struct Cursor {
    file: String,
    batches: ParquetRecordBatchReader,
    /// Nothing past the last row.
    batch: Option<RecordBatch>,
    row: usize,
    column_names: Vec<String>,
    positions: HashMap<String, usize>,
}

/// A column such as `feature.rows`, which holds the feature `rows`.
pub(super) struct PrefixedColumn {
    pub column: String,
    pub name: String,
}

impl Cursor {
    pub fn open(folder: &Path, file: &str) -> Result<Self> {
        let path = folder.join(file);
        let file = path.display().to_string();
        let opened = std::fs::File::open(&path).map_err(|cause| {
            Error::io("read", &path, message!["{cause}; name a folder that ", command("dump"), " wrote"])
        })?;
        let unreadable = |cause| {
            Error::input(format!("{file} is not a whole Parquet file ({cause}); make the dump again"))
                .about(Field::File, &file)
        };
        let builder = ParquetRecordBatchReaderBuilder::try_new(opened).map_err(unreadable)?;
        let column_names: Vec<String> =
            builder.schema().fields().iter().map(|field| field.name().clone()).collect();
        let positions = column_names.iter().cloned().zip(0..).collect();
        let batches = builder.build().map_err(unreadable)?;
        let mut cursor = Self { file, batches, batch: None, row: 0, column_names, positions };
        cursor.advance()?;
        Ok(cursor)
    }

    pub fn has_row(&self) -> bool {
        self.batch.is_some()
    }

    pub fn advance(&mut self) -> Result<()> {
        self.row += 1;
        if self.batch.as_ref().is_none_or(|batch| self.row >= batch.num_rows()) {
            let next = self.batches.next().transpose();
            self.batch = next.map_err(|error| arrow_error(error).in_file(&self.file))?;
            self.row = 0;
        }
        Ok(())
    }

    /// The column, if it has a value in this row.
    fn cells(&self, column: &str) -> Option<&dyn Array> {
        let cells = self.batch.as_ref()?.column(*self.positions.get(column)?);
        cells.is_valid(self.row).then_some(cells.as_ref())
    }

    pub fn text(&self, column: &str) -> Option<&str> {
        Some(self.cells(column)?.as_string_opt::<i32>()?.value(self.row))
    }

    pub fn number(&self, column: &str) -> Option<f64> {
        Some(self.cells(column)?.as_primitive_opt::<Float64Type>()?.value(self.row))
    }

    pub fn vector(&self, column: &str) -> Option<Arc<[f32]>> {
        let items = self.cells(column)?.as_list_opt::<i32>()?.value(self.row);
        Some(items.as_primitive_opt::<Float32Type>()?.values()[..].into())
    }

    /// What made a column's vectors, where that is recorded.
    pub fn embedder(&self, column: &str) -> Option<&str> {
        let field = self.batch.as_ref()?.schema_ref().field(*self.positions.get(column)?);
        field.metadata().get(EMBEDDER_KEY).map(String::as_str)
    }

    pub fn count(&self, column: &str) -> Option<u32> {
        self.cells(column)?.as_primitive_opt::<Int64Type>()?.value(self.row).try_into().ok()
    }

    pub fn required_text(&self, column: &str) -> Result<&str> {
        self.text(column).ok_or_else(|| self.lacks(column))
    }

    pub fn required_number(&self, column: &str) -> Result<f64> {
        self.number(column).ok_or_else(|| self.lacks(column))
    }

    pub fn required_count(&self, column: &str) -> Result<u32> {
        self.count(column).ok_or_else(|| self.lacks(column))
    }

    /// The error for a row that has nothing usable in this column.
    pub fn lacks(&self, column: &str) -> Error {
        Error::input(format!("a row lacks its {column:?}; restore a dump as it was written"))
            .in_file(&self.file)
            .about(Field::Column, column)
    }

    pub fn prefixed(&self, prefix: &str) -> Vec<PrefixedColumn> {
        let prefixed = |column: &String| {
            Some(PrefixedColumn { name: column.strip_prefix(prefix)?.into(), column: column.clone() })
        };
        self.column_names.iter().filter_map(prefixed).collect()
    }
}
