//! Writes tables in every format.

use std::fmt::Write as _;
use std::io::{self, BufWriter, Write};
use std::path::Path;

use arrow_array::cast::AsArray;
use arrow_array::{Array, RecordBatch, StringArray};
use arrow_cast::display::{ArrayFormatter, FormatOptions};
use arrow_schema::{DataType, SchemaRef};
use csv::QuoteStyle;
use whichalgo_core::choice::choice;
use whichalgo_core::draft::replace_file;
use whichalgo_core::error::{Error, ErrorKind, Result, bail};

use super::formula::needs_guard;
use super::vectors::item_type;
use crate::table::{Table, arrow_error};
use crate::typeset::Markup;

choice! {
    /// A format that tables are written in.
    Format, "format" {
        /// Comma-separated text. Text that a spreadsheet would run as a formula gets an apostrophe in front,
        /// which reading removes.
        Csv = "csv",
        /// As CSV, with tabs.
        Tsv = "tsv",
        /// An array of one object per row.
        Json = "json",
        /// Apache Parquet.
        Parquet = "parquet",
        /// An Arrow IPC file, also known as Feather.
        Arrow = "arrow",
        /// A Markdown table, with numbers rounded to about four digits.
        Markdown = "markdown",
        /// A `tabular` for LaTeX's `booktabs` package, with numbers rounded likewise.
        Latex = "latex",
    }
}

impl Format {
    /// The format that a file's ending stands for.
    pub fn from_path(path: impl AsRef<Path>) -> Result<Self> {
        let path = path.as_ref();
        Ok(match path.extension().unwrap_or_default().to_string_lossy().to_lowercase().as_str() {
            "csv" => Self::Csv,
            "tsv" | "tab" => Self::Tsv,
            "json" => Self::Json,
            "parquet" | "pq" => Self::Parquet,
            "arrow" | "feather" | "ipc" => Self::Arrow,
            "md" | "markdown" => Self::Markdown,
            "tex" => Self::Latex,
            _ => bail!(
                "the ending of {} names no format; use .csv, .tsv, .json, .parquet, .arrow, .md or .tex",
                path.display()
            ),
        })
    }
}

impl Table {
    /// Writes the table. Numbers read back exactly, except from Markdown and LaTeX. A missing one is empty or null.
    ///
    /// A reader that has gone away gives [`ErrorKind::BrokenPipe`].
    pub fn write(&self, writer: impl Write, format: Format) -> Result<()> {
        write_batches(writer, format, self.schema.clone(), self.batches.iter().cloned().map(Ok))
    }

    /// Writes a file in the format of its ending. An existing file is replaced only by a complete one.
    pub fn save(&self, path: impl AsRef<Path>) -> Result<()> {
        super::save_batches(path.as_ref(), self.schema.clone(), self.batches.iter().cloned().map(Ok))
    }
}

pub fn write_batches(
    writer: impl Write,
    format: Format,
    schema: SchemaRef,
    batches: impl Iterator<Item = Result<RecordBatch>>,
) -> Result<()> {
    let mut writer = BufWriter::with_capacity(1 << 16, writer);
    match format {
        Format::Csv => write_separated(&mut writer, b',', &schema, batches)?,
        Format::Tsv => write_separated(&mut writer, b'\t', &schema, batches)?,
        Format::Json => write_json(&mut writer, &schema, batches)?,
        Format::Markdown => Markup::Markdown.write(&mut writer, &schema, batches)?,
        Format::Latex => Markup::Latex.write(&mut writer, &schema, batches)?,
        #[cfg(feature = "formats")]
        Format::Parquet => super::columnar::write_parquet(&mut writer, schema, batches)?,
        #[cfg(feature = "formats")]
        Format::Arrow => super::columnar::write_arrow(&mut writer, &schema, batches)?,
        #[cfg(not(feature = "formats"))]
        Format::Parquet | Format::Arrow => return Err(super::needs_formats("writing Parquet or Arrow IPC")),
    }
    writer.flush().map_err(write_error)
}

pub fn write_error(error: io::Error) -> Error {
    let kind = if error.kind() == io::ErrorKind::BrokenPipe { ErrorKind::BrokenPipe } else { ErrorKind::Io };
    Error::new(kind, format!("cannot write: {error}"))
}

/// A column's cells as they are printed.
struct Printer<'a> {
    nulls: Option<arrow_array::BooleanArray>,
    /// Text needs no formatting.
    texts: Option<&'a StringArray>,
    formatter: ArrayFormatter<'a>,
    /// Numbers, their lists and truth values need neither quotes nor a guard.
    bare: bool,
}

impl<'a> Printer<'a> {
    fn all(batch: &'a RecordBatch) -> Result<Vec<Self>> {
        let printer = |cells: &'a arrow_array::ArrayRef| {
            let formatter = ArrayFormatter::try_new(cells, &FormatOptions::new()).map_err(arrow_error)?;
            let nulls =
                cells.logical_nulls().map(|valid| arrow_array::BooleanArray::new(!valid.inner(), None));
            let is_vector = item_type(cells.data_type()).is_some();
            let bare = is_vector || cells.data_type().is_numeric() || *cells.data_type() == DataType::Boolean;
            Ok(Self { nulls, texts: cells.as_string_opt(), formatter, bare })
        };
        batch.columns().iter().map(printer).collect()
    }

    /// None for a missing value.
    fn print<'b>(&'b self, row: usize, buffer: &'b mut String) -> Option<&'b str> {
        if self.nulls.as_ref().is_some_and(|nulls| nulls.value(row)) {
            return None;
        }
        if let Some(texts) = self.texts {
            return Some(texts.value(row));
        }
        buffer.clear();
        write!(buffer, "{}", self.formatter.value(row)).ok()?;
        (!(self.bare && buffer == "NaN")).then_some(buffer)
    }
}

fn write_separated(
    writer: &mut impl Write,
    separator: u8,
    schema: &SchemaRef,
    batches: impl Iterator<Item = Result<RecordBatch>>,
) -> Result<()> {
    let names = schema.fields().iter().map(|field| field.name().as_str());
    let mut header = separated_writer(separator, names.clone());
    names.into_iter().try_for_each(|name| write_text(&mut header, name))?;
    header.write_record(None::<&[u8]>).map_err(csv_error)?;
    drain(header, writer)?;
    let mut buffer = String::new();
    for batch in batches {
        let batch = batch?;
        let printers = Printer::all(&batch)?;
        let texts =
            batch.columns().iter().filter_map(|cells| cells.as_string_opt::<i32>()).flatten().flatten();
        let mut rows = separated_writer(separator, texts);
        for row in 0..batch.num_rows() {
            for printer in &printers {
                let cell = printer.print(row, &mut buffer).unwrap_or_default();
                if printer.bare {
                    rows.write_field(cell).map_err(csv_error)
                } else {
                    write_text(&mut rows, cell)
                }?;
            }
            rows.write_record(None::<&[u8]>).map_err(csv_error)?;
        }
        drain(rows, writer)?;
    }
    Ok(())
}

/// Quotes all text where some could be taken for a quote or for several cells in another dialect.
fn separated_writer<'a>(separator: u8, mut texts: impl Iterator<Item = &'a str>) -> csv::Writer<Vec<u8>> {
    let delicate =
        texts.any(|text| text.starts_with('\'') || text.contains([';', '\t', ',']) || needs_guard(text));
    let style = if delicate { QuoteStyle::NonNumeric } else { QuoteStyle::Necessary };
    csv::WriterBuilder::new().delimiter(separator).quote_style(style).from_writer(Vec::new())
}

fn write_text(rows: &mut csv::Writer<Vec<u8>>, text: &str) -> Result<()> {
    if needs_guard(text) { rows.write_field(format!("'{text}")) } else { rows.write_field(text) }
        .map_err(csv_error)
}

fn drain(rows: csv::Writer<Vec<u8>>, writer: &mut impl Write) -> Result<()> {
    let bytes = rows.into_inner().map_err(|error| write_error(error.into_error()))?;
    writer.write_all(&bytes).map_err(write_error)
}

fn csv_error(error: csv::Error) -> Error {
    write_error(error.into())
}

fn write_json(
    writer: &mut impl Write,
    schema: &SchemaRef,
    batches: impl Iterator<Item = Result<RecordBatch>>,
) -> Result<()> {
    let quoted = |text: &str| serde_json::Value::from(text).to_string();
    let keys: Vec<String> = schema.fields().iter().map(|field| quoted(field.name())).collect();
    let mut opening = "[";
    let mut buffer = String::new();
    let mut line = String::new();
    for batch in batches {
        let batch = batch?;
        let printers = Printer::all(&batch)?;
        for row in 0..batch.num_rows() {
            line.clear();
            for (key, printer) in keys.iter().zip(&printers) {
                let value = match printer.print(row, &mut buffer) {
                    Some(text) if !printer.bare => &quoted(text),
                    None | Some("inf" | "-inf") => "null",
                    Some(bare) => bare,
                };
                line.extend([if line.is_empty() { "" } else { "," }, key, ":", value]);
            }
            write!(writer, "{opening}\n{{{line}}}").map_err(write_error)?;
            opening = ",";
        }
    }
    writer.write_all(if opening == "[" { b"[]\n" } else { b"\n]\n" }).map_err(write_error)
}

pub fn save_batches(
    path: &Path,
    schema: SchemaRef,
    batches: impl Iterator<Item = Result<RecordBatch>>,
) -> Result<()> {
    let format = Format::from_path(path)?;
    replace_file(path, |file| write_batches(file, format, schema, batches))
}
