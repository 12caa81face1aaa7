//! Tells a source's format from its first bytes, and unpacks gzip.

use std::fs::File;
use std::io::{self, Cursor, Read, Seek};
use std::path::Path;

use whichalgo_core::error::{Error, Result};

use super::delimited::Delimited;
use super::json::Json;
use super::lines::{Bytes, Text, read_error};
use super::markdown::Markdown;
use super::options::{ReadOptions, ReadSetting};
use super::rows::{Convention, Kind, Rows};
use super::source::{Origin, Source};
use super::text_table::{Header, TextTable};
use super::{arff, arff_header, limits};

const GZIP: &[u8] = b"\x1f\x8b";
const OLD_WORKBOOK: &[u8] = b"\xd0\xcf\x11\xe0";

/// The formats that are read by seeking.
#[derive(Clone, Copy)]
pub(super) enum Binary {
    Parquet,
    ArrowFile,
    ArrowStream,
    Workbook,
}

impl Binary {
    fn starting(first_bytes: &[u8]) -> Option<Self> {
        match first_bytes {
            [b'P', b'A', b'R', b'1', ..=0x1f, ..] => Some(Self::Parquet),
            [b'A', b'R', b'R', b'O', b'W', b'1', 0, ..] => Some(Self::ArrowFile),
            [0xff, 0xff, 0xff, 0xff, ..] => Some(Self::ArrowStream),
            [b'P', b'K', 3, 4, ..] => Some(Self::Workbook),
            _ => None,
        }
    }
}

/// A source that is unpacked and decoded, so that a caller can see whether it is a table at all.
pub enum Opened {
    /// A format that can hold nothing else.
    Table(Box<Rows>),
    Json(Json),
    Text(Text),
}

impl Opened {
    pub fn new(source: &Source, options: &ReadOptions) -> Result<Self> {
        Opener::new(source, options, Header::Stacked).unpack(source)
    }

    /// Goes on as [`Rows::open_stacked`] does.
    pub fn rows(self, source: &Source, options: &ReadOptions) -> Result<Rows> {
        Opener::new(source, options, Header::Stacked).rows(self)
    }
}

impl From<Rows> for Opened {
    fn from(rows: Rows) -> Self {
        Self::Table(Box::new(rows))
    }
}

impl Rows {
    /// Opens a table that has a header.
    pub fn open(source: &Source, options: &ReadOptions) -> Result<Self> {
        Opener::new(source, options, Header::Detected).open(source)
    }

    /// Opens a table whose header may be several rows high.
    pub fn open_stacked(source: &Source, options: &ReadOptions) -> Result<Self> {
        Opener::new(source, options, Header::Stacked).open(source)
    }

    /// Opens a table that may lack a header.
    pub fn open_dataset(source: &Source, options: &ReadOptions) -> Result<Self> {
        Opener::new(source, options, Header::Optional).open(source)
    }
}

pub(super) struct Opener<'a> {
    pub name: String,
    pub options: &'a ReadOptions,
    pub header: Header,
    is_dataset: bool,
}

impl<'a> Opener<'a> {
    fn new(source: &Source, options: &'a ReadOptions, header: Header) -> Self {
        Self {
            name: source.to_string(),
            options,
            header: options.header_row.map_or(header, Header::At),
            is_dataset: matches!(header, Header::Optional),
        }
    }

    /// Says which settings apply to this format, beside those that apply to all.
    pub fn apply(&self, settings: &[ReadSetting]) -> Result<()> {
        let mut settings = [settings, &[ReadSetting::Missing]].concat();
        settings.extend(self.is_dataset.then_some(ReadSetting::ColumnKinds));
        self.options.apply(&settings).map_err(|error| error.in_file(&self.name))
    }

    fn open(&self, source: &Source) -> Result<Rows> {
        self.rows(self.unpack(source)?)
    }

    fn unpack(&self, source: &Source) -> Result<Opened> {
        match &source.origin {
            Origin::File(path) => self.open_file(path),
            Origin::Stdin => self.open_stream(Box::new(io::stdin()), false),
            Origin::Table(name, table) => {
                let batches = table.batches.clone().into_iter().map(Ok);
                let mut rows = Rows::from_batches(name, table.schema.clone(), batches)?;
                rows.length = Some(table.row_count());
                Ok(rows.into())
            }
        }
    }

    fn rows(&self, opened: Opened) -> Result<Rows> {
        let rows = match opened {
            Opened::Table(rows) => *rows,
            Opened::Json(json) => {
                self.apply(&[ReadSetting::Encoding])?;
                json.rows()?
            }
            Opened::Text(text) => self.open_text(text)?,
        };
        if rows.schema.is_some() {
            let has_text = rows.kinds.iter().any(|&kind| kind != Kind::Number);
            self.apply(if has_text { &[ReadSetting::Decimal] } else { &[] })?;
        }
        Ok(rows.with_options(self.options))
    }

    fn open_file(&self, path: &Path) -> Result<Opened> {
        if path.is_dir() {
            return Err(Error::input("it is a folder; name a file in it").in_file(&self.name));
        }
        let mut file = File::open(path).map_err(|error| Error::io("read", path, error))?;
        if path.is_file() {
            let binary = Binary::starting(&self.first_bytes(&mut file)?);
            file.rewind().map_err(|error| self.failed(error))?;
            if let Some(binary) = binary {
                return self.open_binary(binary, file).map(Opened::from);
            }
        }
        self.open_stream(Box::new(file), false)
    }

    fn open_stream(&self, mut bytes: Bytes, unpacked: bool) -> Result<Opened> {
        let first_bytes = self.first_bytes(&mut bytes)?;
        let mut bytes: Bytes = Box::new(Cursor::new(first_bytes.clone()).chain(bytes));
        if first_bytes.starts_with(GZIP) {
            if unpacked {
                return Err(
                    Error::input("gzip inside gzip is beyond the limit; unpack it once").in_file(&self.name)
                );
            }
            let decoder = flate2::read::MultiGzDecoder::new(Counted { inner: bytes, count: 0 });
            return self
                .open_stream(Box::new(Gunzip { unpacked: Counted { inner: decoder, count: 0 } }), true);
        }
        if let Some(binary) = Binary::starting(&first_bytes) {
            let mut copy = tempfile::tempfile().map_err(|error| self.failed(error))?;
            io::copy(&mut bytes, &mut copy)
                .and_then(|_| copy.rewind())
                .map_err(|error| self.failed(error))?;
            return self.open_binary(binary, copy).map(Opened::from);
        }
        if first_bytes.starts_with(OLD_WORKBOOK) {
            let message =
                "it is an old or encrypted binary workbook; save it as xlsx without a password, or as CSV";
            return Err(Error::input(message).in_file(&self.name));
        }
        let text = Text::decode(&self.name, bytes, &first_bytes, self.options.encoding.as_deref())?;
        Ok(if Json::starts(&text) { Opened::Json(Json::read(text)?) } else { Opened::Text(text) })
    }

    fn open_text(&self, text: Text) -> Result<Rows> {
        use ReadSetting::{Decimal, Encoding, HeaderRow, Separator};
        if arff_header::is_arff(&text) {
            self.apply(&[Encoding])?;
            return arff::open(text);
        }
        self.apply(&[Encoding, Separator, Decimal, HeaderRow])?;
        let may_be_drawn = matches!(self.options.separator, None | Some('|'));
        if let Some(line) = Markdown::header_line(&text).filter(|_| may_be_drawn) {
            let records = Box::new(Markdown::open(text, line));
            return Ok(TextTable::open(&self.name, "line", records, self.header)?.rows());
        }
        let records = Delimited::open(text, self.options.separator)?;
        let separator = records.dialect.separator;
        let mut rows = TextTable::open(&self.name, "line", Box::new(records), self.header)?.rows();
        rows.convention = match separator {
            b',' => Convention::English,
            b';' => Convention::Continental,
            _ => Convention::Neutral,
        };
        Ok(rows)
    }

    #[cfg(not(feature = "formats"))]
    fn open_binary(&self, _: Binary, _: File) -> Result<Rows> {
        Err(super::needs_formats("reading Parquet, Arrow IPC or xlsx").in_file(&self.name))
    }

    fn first_bytes(&self, reader: &mut impl Read) -> Result<Vec<u8>> {
        let mut first = Vec::new();
        reader.take(8).read_to_end(&mut first).map_err(|error| self.failed(error))?;
        Ok(first)
    }

    fn failed(&self, error: io::Error) -> Error {
        read_error(error).in_file(&self.name)
    }
}

struct Counted<R> {
    inner: R,
    count: u64,
}

impl<R: Read> Read for Counted<R> {
    fn read(&mut self, buffer: &mut [u8]) -> io::Result<usize> {
        let read = self.inner.read(buffer)?;
        self.count += read as u64;
        Ok(read)
    }
}

/// Unpacks up to the limit.
struct Gunzip {
    unpacked: Counted<flate2::read::MultiGzDecoder<Counted<Bytes>>>,
}

impl Read for Gunzip {
    fn read(&mut self, buffer: &mut [u8]) -> io::Result<usize> {
        let packed = self.unpacked.inner.get_ref().count;
        limits::check_unpacked(packed, self.unpacked.count).map_err(io::Error::other)?;
        self.unpacked.read(buffer)
    }
}
