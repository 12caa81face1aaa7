//! Parquet and Arrow IPC.

use std::fmt::Display;
use std::fs::File;
use std::io::Write;
use std::panic::{AssertUnwindSafe, catch_unwind};

use arrow_array::{RecordBatch, RecordBatchReader};
use arrow_ipc::reader::{FileReader, StreamReader};
use arrow_ipc::writer::FileWriter;
use arrow_schema::{ArrowError, SchemaRef};
use parquet::arrow::ArrowWriter;
use parquet::arrow::arrow_reader::{ArrowReaderMetadata, ParquetRecordBatchReaderBuilder};
use parquet::basic::Compression;
use parquet::file::metadata::ParquetMetaDataReader;
use parquet::file::properties::WriterProperties;

use super::open::{Binary, Opener};
use super::rows::{BLOCK_BYTES, Rows, rows_per_block};
use super::write::write_error;
use super::{ipc_size, limits, workbook};
use crate::error::{Error, Result, bail};

impl Opener<'_> {
    pub(super) fn open_binary(&self, binary: Binary, file: File) -> Result<Rows> {
        let name = &self.name;
        let at_name = |error: Error| error.in_file(name);
        match binary {
            Binary::Workbook => workbook::open(self, file),
            Binary::Parquet => {
                let (reader, length) = open_parquet(file).map_err(at_name)?;
                let mut rows = stream(name, reader)?;
                rows.length = Some(length);
                Ok(rows)
            }
            Binary::ArrowFile => {
                ipc_size::check(&file, true).map_err(at_name)?;
                stream(name, decoded(|| FileReader::try_new_buffered(file, None)).map_err(at_name)?)
            }
            Binary::ArrowStream => {
                ipc_size::check(&file, false).map_err(at_name)?;
                stream(name, decoded(|| StreamReader::try_new_buffered(file, None)).map_err(at_name)?)
            }
        }
    }
}

fn open_parquet(file: File) -> Result<(impl RecordBatchReader + Send, usize)> {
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
    let metadata = decoded(|| ArrowReaderMetadata::try_new(metadata.into(), Default::default()))?;
    let builder =
        ParquetRecordBatchReaderBuilder::new_with_metadata(file, metadata).with_batch_size(batch_rows);
    Ok((decoded(|| builder.build())?, length))
}

fn count(stated: i64) -> usize {
    usize::try_from(stated).unwrap_or_default()
}

fn stream(name: &str, mut reader: impl RecordBatchReader + Send + 'static) -> Result<Rows> {
    let schema = reader.schema();
    Rows::from_batches(
        name,
        schema,
        std::iter::from_fn(move || decoded(|| reader.next().transpose()).transpose()),
    )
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
