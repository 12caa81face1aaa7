//! Parquet and Arrow IPC.

use std::fmt::Display;
use std::fs::File;
use std::io::Write;
use std::panic::{AssertUnwindSafe, catch_unwind};
use std::sync::Arc;

use arrow_array::{RecordBatch, RecordBatchReader};
use arrow_ipc::reader::{FileReader, StreamReader};
use arrow_ipc::writer::FileWriter;
use arrow_schema::{ArrowError, DataType, FieldRef, Fields, Schema, SchemaRef};
use parquet::arrow::ArrowWriter;
use parquet::arrow::arrow_reader::{
    ArrowReaderMetadata, ArrowReaderOptions, ParquetRecordBatchReaderBuilder,
};
use parquet::basic::Compression;
use parquet::file::metadata::ParquetMetaDataReader;
use parquet::file::properties::WriterProperties;
use whichalgo_core::error::{Error, Result, bail};

use super::open::{Binary, Opener};
use super::rows::{BLOCK_BYTES, Rows, rows_per_block};
use super::write::write_error;
use super::{arrow_types, ipc_size, limits, workbook};

impl Opener<'_> {
    pub(super) fn open_binary(&self, binary: Binary, file: File) -> Result<Rows> {
        let name = &self.name;
        let at_name = |error: Error| error.in_file(name);
        match binary {
            Binary::Workbook => workbook::open(self, file),
            Binary::Parquet => open_parquet(name, file).map_err(at_name),
            Binary::ArrowFile => {
                ipc_size::check(&file, true).map_err(at_name)?;
                let reader = decoded(|| FileReader::try_new_buffered(file, None)).map_err(at_name)?;
                stream(name, reader.schema(), reader)
            }
            Binary::ArrowStream => {
                ipc_size::check(&file, false).map_err(at_name)?;
                let reader = decoded(|| StreamReader::try_new_buffered(file, None)).map_err(at_name)?;
                stream(name, reader.schema(), reader)
            }
        }
    }
}

fn open_parquet(name: &str, file: File) -> Result<Rows> {
    let metadata = decoded(|| ParquetMetaDataReader::new().parse_and_finish(&file))?;
    let columns = metadata.file_metadata().schema_descr().columns();
    limits::check_columns(columns.len())?;
    columns.iter().try_for_each(|column| limits::check_nesting(column.path().parts().len()))?;
    let mut batch_rows = rows_per_block(columns.len());
    for group in metadata.row_groups() {
        let mut text_bytes = 0usize;
        for chunk in group.columns() {
            if matches!(chunk.compression(), Compression::BROTLI(_) | Compression::LZO) {
                bail!("Brotli and LZO are not read; save it with zstd, snappy, gzip or lz4");
            }
            limits::check_unpacked(
                chunk.compressed_size().unsigned_abs(),
                chunk.uncompressed_size().unsigned_abs(),
            )?;
            text_bytes =
                text_bytes.saturating_add(count(chunk.unencoded_byte_array_data_bytes().unwrap_or(0)));
        }
        // A dictionary lets a small file repeat a long text in every row.
        batch_rows =
            batch_rows.min(BLOCK_BYTES / (text_bytes / count(group.num_rows()).max(1)).max(1)).max(1);
    }
    let length = count(metadata.file_metadata().num_rows());
    let mut metadata = decoded(|| ArrowReaderMetadata::try_new(metadata.into(), Default::default()))?;
    let declared = metadata.schema().clone();
    let readable: Fields = declared.fields().iter().map(readable_field).collect();
    if readable != *declared.fields() {
        let schema = Schema::new_with_metadata(readable, declared.metadata().clone());
        let options = ArrowReaderOptions::new().with_schema(Arc::new(schema));
        metadata = decoded(|| ArrowReaderMetadata::try_new(metadata.metadata().clone(), options))?;
    }
    let schema = metadata.schema().clone();
    let builder = ParquetRecordBatchReaderBuilder::new_with_metadata(file, metadata);
    let mut rows = stream(name, schema, decoded(|| builder.with_batch_size(batch_rows).build())?)?;
    rows.kinds = declared.fields().iter().map(|field| arrow_types::kind_of(field.data_type())).collect();
    rows.length = Some(length);
    Ok(rows)
}

/// Parquet's reader builds dictionaries of text and of plain numbers only, and panics on some others.
fn readable_field(field: &FieldRef) -> FieldRef {
    use DataType::*;
    let is_supported = |values: &DataType| {
        values.is_integer() || matches!(values, Utf8 | LargeUtf8 | Binary | LargeBinary | Float32 | Float64)
    };
    let data_type = match field.data_type() {
        Dictionary(_, values) if !is_supported(values) => (**values).clone(),
        List(item) => List(readable_field(item)),
        LargeList(item) => LargeList(readable_field(item)),
        FixedSizeList(item, length) => FixedSizeList(readable_field(item), *length),
        Map(entries, is_sorted) => Map(readable_field(entries), *is_sorted),
        Struct(fields) => Struct(fields.iter().map(readable_field).collect()),
        _ => return field.clone(),
    };
    Arc::new((**field).clone().with_data_type(data_type))
}

fn count(stated: i64) -> usize {
    usize::try_from(stated).unwrap_or_default()
}

fn stream(
    name: &str,
    schema: SchemaRef,
    mut reader: impl RecordBatchReader + Send + 'static,
) -> Result<Rows> {
    let batches = std::iter::from_fn(move || decoded(|| reader.next().transpose()).transpose());
    Rows::from_batches(name, schema, batches)
}

/// Runs another crate's decoder, some of which panic on damaged bytes.
pub(super) fn decoded<T, E: Display>(decode: impl FnOnce() -> Result<T, E>) -> Result<T> {
    let cause = match catch_unwind(AssertUnwindSafe(decode)) {
        Ok(Ok(value)) => return Ok(value),
        Ok(Err(error)) => error.to_string(),
        Err(_) => "its parts do not fit together".into(),
    };
    Err(Error::input(format!(
        "it is damaged or cut short ({}); copy or export it again",
        cause.escape_debug()
    )))
}

/// Parquet's writer must own a `Send` sink, so it fills a buffer that is passed on after each batch.
pub(super) fn write_parquet(
    writer: &mut impl Write,
    schema: SchemaRef,
    batches: impl Iterator<Item = Result<RecordBatch>>,
) -> Result<()> {
    let properties = WriterProperties::builder()
        .set_compression(Compression::ZSTD(Default::default()))
        .set_max_row_group_row_count(Some(1 << 17))
        .build();
    let mut parquet = ArrowWriter::try_new(Vec::new(), schema, Some(properties)).map_err(encode_error)?;
    for batch in batches {
        parquet.write(&batch?).map_err(encode_error)?;
        writer.write_all(&std::mem::take(parquet.inner_mut())).map_err(write_error)?;
    }
    writer.write_all(&parquet.into_inner().map_err(encode_error)?).map_err(write_error)
}

pub(super) fn write_arrow(
    writer: &mut impl Write,
    schema: &SchemaRef,
    batches: impl Iterator<Item = Result<RecordBatch>>,
) -> Result<()> {
    let failed = |error| match error {
        ArrowError::IoError(_, cause) => write_error(cause),
        other => encode_error(other),
    };
    let mut arrow = FileWriter::try_new(writer, schema).map_err(failed)?;
    for batch in batches {
        arrow.write(&batch?).map_err(failed)?;
    }
    arrow.finish().map_err(failed)
}

fn encode_error(error: impl Display) -> Error {
    Error::input(format!("the table does not fit this format ({error}); choose another"))
}
