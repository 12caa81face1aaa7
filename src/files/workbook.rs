//! xlsx workbooks.

use std::collections::BTreeSet;
use std::fs::File;
use std::io::{self, BufReader, Read, Seek};

use calamine::{DataRef, Reader, SheetType, SheetVisible, Xlsx};

use super::columnar::decoded;
use super::fields::Record;
use super::formula::unguarded;
use super::layout::{Page, Records};
use super::limits;
use super::open::Opener;
use super::options::DecimalMark;
use super::rows::Rows;
use crate::error::{Error, Result, bail, list_names};
use crate::message::notice;

type Workbook = Xlsx<BufReader<File>>;

pub(super) fn open(opener: &Opener<'_>, file: File) -> Result<Rows> {
    let (sheet, others) =
        choose_sheet(file, opener.options.sheet.as_deref()).map_err(|error| error.in_file(&opener.name))?;
    let notice = notice!(
        Reading,
        "read the sheet {:?}, not {}; --sheet names another",
        sheet.name,
        list_names(&others)
    );
    let fractional = sheet.fractional.clone();
    let page = Page::open(&opener.name, "row", Box::new(sheet), opener.header)?;
    // A stored number has no decimal mark to detect.
    let marks =
        page.kept.iter().map(|column| fractional.contains(column).then_some(DecimalMark::Point)).collect();
    let mut rows = page.rows();
    rows.marks = marks;
    if !others.is_empty() {
        rows.notice(notice);
    }
    Ok(rows)
}

/// The named sheet, or else the first that holds a table; and the visible sheets passed over.
fn choose_sheet(mut file: File, wanted: Option<&str>) -> Result<(Sheet, Vec<String>)> {
    check_unpacked_size(&mut file)?;
    let mut workbook: Workbook = decoded(|| Xlsx::new(BufReader::new(file)))?;
    if let Some(wanted) = wanted {
        let names = workbook.sheet_names();
        let Some(name) = names.iter().find(|name| name.to_lowercase() == wanted.to_lowercase()) else {
            bail!("there is no sheet {wanted:?}; give --sheet one of {}", list_names(&names));
        };
        return Ok((Sheet::read(&mut workbook, name)?, Vec::new()));
    }
    let shown = workbook.sheets_metadata().iter();
    let shown =
        shown.filter(|sheet| sheet.visible == SheetVisible::Visible && sheet.typ == SheetType::WorkSheet);
    let mut names: Vec<String> = shown.map(|sheet| sheet.name.clone()).collect();
    let mut chosen: Option<Sheet> = None;
    for name in &names {
        let sheet = Sheet::read(&mut workbook, name)?;
        if sheet.holds_table() {
            chosen = Some(sheet);
            break;
        }
        chosen = chosen.filter(|earlier| !earlier.cells.is_empty()).or(Some(sheet));
    }
    let chosen = chosen.ok_or_else(|| Error::input("it has no visible sheet; name one with --sheet"))?;
    names.retain(|name| *name != chosen.name);
    Ok((chosen, names))
}

/// Unpacks and counts, because an archive's stated sizes need not be true.
fn check_unpacked_size(file: &mut File) -> Result<()> {
    let packed = decoded(|| file.metadata())?.len();
    let mut archive = decoded(|| zip::ZipArchive::new(BufReader::new(&mut *file)))?;
    if archive.index_for_name("[Content_Types].xml").is_none() {
        bail!("it is a zip archive, but no xlsx workbook; unpack it, or save it as xlsx or CSV");
    }
    let mut unpacked = 0;
    for index in 0..archive.len() {
        let mut part = decoded(|| archive.by_index(index))?;
        while let read @ 1.. = decoded(|| io::copy(&mut part.by_ref().take(1 << 20), &mut io::sink()))? {
            unpacked += read;
            limits::check_unpacked(packed, unpacked)?;
        }
    }
    drop(archive);
    decoded(|| file.rewind())
}

/// The cells that are not empty, so that one stray cell far away costs nothing.
#[derive(Default)]
struct Sheet {
    name: String,
    /// Row, column, and the cell's range in `text`.
    cells: Vec<(u32, u32, std::ops::Range<usize>)>,
    text: String,
    width: usize,
    /// The columns that hold a stored number with a fraction.
    fractional: BTreeSet<usize>,
    next: usize,
}

impl Sheet {
    fn read(workbook: &mut Workbook, name: &str) -> Result<Self> {
        let mut sheet = Self { name: name.into(), ..Self::default() };
        let mut reader = decoded(|| workbook.worksheet_cells_reader(name))?;
        while let Some(cell) = decoded(|| reader.next_cell())? {
            let (row, column) = cell.get_position();
            sheet
                .push(row, column, cell.get_value())
                .map_err(|error| error.at(format_args!("row {}", u64::from(row) + 1)))?;
        }
        sheet.cells.sort_by_key(|cell| (cell.0, cell.1));
        Ok(sheet)
    }

    fn push(&mut self, row: u32, column: u32, value: &DataRef<'_>) -> Result<()> {
        let text = match value {
            DataRef::Empty | DataRef::Error(_) => "",
            DataRef::Int(number) => &number.to_string(),
            DataRef::Float(number) => &self.number(column, *number),
            DataRef::Bool(truth) => &truth.to_string(),
            DataRef::DateTime(time) if time.is_duration() => &self.number(column, time.as_f64() * 86_400.0),
            DataRef::DateTime(time) => {
                let (year, month, day, hour, minute, second, _) =
                    decoded(|| Ok::<_, Error>(time.to_ymd_hms_milli()))?;
                &format!("{year:04}-{month:02}-{day:02} {hour:02}:{minute:02}:{second:02}")
            }
            DataRef::SharedString(text) => text,
            DataRef::String(text) | DataRef::DateTimeIso(text) | DataRef::DurationIso(text) => text,
        };
        let text = unguarded(text).unwrap_or(text.trim());
        if text.is_empty() {
            return Ok(());
        }
        self.width = self.width.max(column as usize + 1);
        limits::check_columns(self.width)?;
        limits::check_cell(text.len())?;
        // Many cells can point at one long shared string.
        limits::check_unpacked(self.cells.len() as u64, self.text.len() as u64)?;
        limits::reserve(&mut self.cells, 1)?;
        self.cells.push((row, column, self.text.len()..self.text.len() + text.len()));
        self.text.push_str(text);
        Ok(())
    }

    fn number(&mut self, column: u32, number: f64) -> String {
        if number.fract() != 0.0 {
            self.fractional.insert(column as usize);
        }
        number.to_string()
    }

    /// Whether several rows have several cells, unlike a page of notes.
    fn holds_table(&self) -> bool {
        self.cells.chunk_by(|a, b| a.0 == b.0).filter(|row| row.len() > 1).nth(1).is_some()
    }
}

impl Records for Sheet {
    fn read(&mut self, record: &mut Record) -> Result<bool> {
        let Some(&(row, ..)) = self.cells.get(self.next) else { return Ok(false) };
        record.start(u64::from(row) + 1);
        for (_, column, range) in self.cells[self.next..].iter().take_while(|cell| cell.0 == row) {
            (record.len()..*column as usize).for_each(|_| record.push(""));
            if record.len() == *column as usize {
                record.push(&self.text[range.clone()]);
            }
            self.next += 1;
        }
        (record.len()..self.width).for_each(|_| record.push(""));
        Ok(true)
    }
}
