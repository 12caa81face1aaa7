//! Bytes to numbered lines of text, whatever the line ends.

use std::io::{self, BufRead, BufReader, Cursor, Read};

use encoding_rs::{Encoding, UTF_8};
use encoding_rs_io::DecodeReaderBytesBuilder;
use whichalgo_core::error::{Error, ErrorKind, Result, bail};
use whichalgo_core::message::{message, setting};

use super::limits::LINE_BYTES;
use super::place::Place;

const SAMPLE_BYTES: u64 = 1 << 20;

pub(super) type Bytes = Box<dyn Read + Send>;

/// Decoded text, whose beginning can be read many times to learn its layout.
pub struct Text {
    name: String,
    sample: Vec<u8>,
    rest: Bytes,
    transcoded: bool,
}

impl Text {
    pub(super) fn decode(name: &str, bytes: Bytes, first_bytes: &[u8], label: Option<&str>) -> Result<Self> {
        let encoding = label.map(encoding_named).transpose().map_err(|error| error.in_file(name))?;
        let mut rest = DecodeReaderBytesBuilder::new()
            .encoding(encoding)
            .bom_override(true)
            .strip_bom(true)
            .utf8_passthru(encoding.is_none())
            .build(bytes);
        let mut sample = Vec::new();
        rest.by_ref()
            .take(SAMPLE_BYTES)
            .read_to_end(&mut sample)
            .map_err(|error| read_error(error).in_file(name))?;
        let marked = Encoding::for_bom(first_bytes).is_some_and(|(encoding, _)| encoding != UTF_8);
        Ok(Self { name: name.into(), sample, rest: Box::new(rest), transcoded: marked || encoding.is_some() })
    }

    pub fn name(&self) -> &str {
        &self.name
    }

    /// The first mebibyte.
    pub fn beginning(&self) -> &[u8] {
        &self.sample
    }

    /// All of it. Unlike `lines`, it has no limit on a line, as JSON may be a single one.
    pub fn whole(mut self) -> Result<String> {
        self.rest.read_to_end(&mut self.sample).map_err(|error| read_error(error).in_file(&self.name))?;
        String::from_utf8(self.sample).map_err(|error| {
            let valid = &error.as_bytes()[..error.utf8_error().valid_up_to()];
            let number = memchr::memchr_iter(b'\n', valid).count() as u64 + 1;
            let remedy = setting("encoding").to("windows-1252");
            let message = message!["bytes that are not UTF-8; name the file's encoding, as in ", remedy];
            Place { file: &self.name, unit: "line", number }.locate(Error::input(message))
        })
    }

    pub(super) fn sample(&self) -> Lines<&[u8]> {
        Lines::new(self.name.clone(), &self.sample[..], self.transcoded)
    }

    pub(super) fn lines(self) -> Lines {
        let all: Bytes = Box::new(Cursor::new(self.sample).chain(self.rest));
        Lines::new(self.name, BufReader::with_capacity(1 << 16, all), self.transcoded)
    }
}

fn encoding_named(label: &str) -> Result<&'static Encoding> {
    Encoding::for_label_no_replacement(label.as_bytes()).ok_or_else(|| {
        Error::input(message![
            "there is no encoding {label:?}; give ",
            setting("encoding"),
            " a name such as windows-1252, utf-16le or shift_jis"
        ])
    })
}

pub(super) fn read_error(error: io::Error) -> Error {
    use io::ErrorKind::{InvalidData, InvalidInput, UnexpectedEof};
    match error.downcast::<Error>() {
        Ok(ours) => ours,
        Err(error) if matches!(error.kind(), InvalidData | InvalidInput | UnexpectedEof) => {
            Error::input(format!("it is damaged or cut short ({error}); copy or export it again"))
        }
        Err(error) => Error::new(ErrorKind::Io, format!("cannot be read: {error}")),
    }
}

pub(super) struct Lines<R = BufReader<Bytes>> {
    pub name: String,
    reader: R,
    /// A decoder marks bad bytes with U+FFFD, where plain UTF-8 is checked here.
    transcoded: bool,
    line: String,
    number: u64,
    ending: &'static str,
}

impl<R: BufRead> Lines<R> {
    fn new(name: String, reader: R, transcoded: bool) -> Self {
        Self { name, reader, transcoded, line: String::new(), number: 0, ending: "" }
    }

    /// Moves to the next line, if there is one.
    pub fn advance(&mut self) -> Result<bool> {
        self.number += 1;
        self.read_line().map_err(|error| self.locate(error))
    }

    pub fn line(&self) -> &str {
        &self.line
    }

    pub fn ending(&self) -> &'static str {
        self.ending
    }

    pub fn number(&self) -> u64 {
        self.number
    }

    pub fn locate(&self, error: Error) -> Error {
        self.locate_at(self.number, error)
    }

    pub fn locate_at(&self, line: u64, error: Error) -> Error {
        Place { file: &self.name, unit: "line", number: line }.locate(error)
    }

    fn read_line(&mut self) -> Result<bool> {
        let mut bytes = std::mem::take(&mut self.line).into_bytes();
        bytes.clear();
        self.ending = self.read_to_line_end(&mut bytes)?;
        if memchr::memchr(0, &bytes).is_some() {
            bail!(message![
                "this is binary data, not a table; give CSV, TSV, ARFF, Parquet, Arrow IPC or xlsx, \
             or for UTF-16 without a byte-order mark, ",
                setting("encoding").to("utf-16le")
            ]);
        }
        match String::from_utf8(bytes) {
            Ok(line) if !(self.transcoded && line.contains(char::REPLACEMENT_CHARACTER)) => self.line = line,
            _ => bail!(message![
                "bytes that are not ",
                if self.transcoded { "valid in the file's encoding" } else { "UTF-8" },
                "; if the file is text and not binary, name its encoding, as in ",
                setting("encoding").to("windows-1252")
            ]),
        }
        Ok(!(self.line.is_empty() && self.ending.is_empty()))
    }

    fn read_to_line_end(&mut self, bytes: &mut Vec<u8>) -> Result<&'static str> {
        loop {
            let buffer = self.reader.fill_buf().map_err(read_error)?;
            if buffer.is_empty() {
                return Ok("");
            }
            let end = memchr::memchr2(b'\n', b'\r', buffer);
            let taken = end.unwrap_or(buffer.len());
            let ending = end.map(|end| buffer[end]);
            bytes.extend_from_slice(&buffer[..taken]);
            self.reader.consume(taken + usize::from(end.is_some()));
            if bytes.len() > LINE_BYTES {
                bail!("the line is longer than the limit of {} MiB; give a table of rows", LINE_BYTES >> 20);
            }
            match ending {
                None => {}
                Some(b'\n') => return Ok("\n"),
                Some(_) if self.reader.fill_buf().map_err(read_error)?.starts_with(b"\n") => {
                    self.reader.consume(1);
                    return Ok("\r\n");
                }
                Some(_) => return Ok("\r"),
            }
        }
    }
}
