//! xlsx workbooks.

use std::collections::{BTreeMap, BTreeSet};
use std::fs::File;
use std::io::{self, BufReader, Read, Seek};
use std::ops::Range;

use calamine::{DataRef, Dimensions, Reader, SheetType, SheetVisible, Xlsx};
use whichalgo_core::error::{Error, Result, bail, list_names};
use whichalgo_core::message::{Field, message, notice, setting};
use whichalgo_core::vocabulary::Unit;

use super::columnar::decoded;
use super::fields::Record;
use super::formula::unguarded;
use super::limits;
use super::open::Opener;
use super::options::{DecimalMark, ReadSetting};
use super::rows::Rows;
use super::text_table::{Records, TextTable};

type Workbook = Xlsx<BufReader<File>>;

pub(super) fn open(opener: &Opener<'_>, file: File) -> Result<Rows> {
    opener.apply(&[ReadSetting::Decimal, ReadSetting::Sheet, ReadSetting::HeaderRow])?;
    let (sheet, others) =
        choose_sheet(file, opener.options.sheet.as_deref()).map_err(|error| error.in_file(&opener.name))?;
    let sheet_name = sheet.name.clone();
    let fractional = sheet.fractional.clone();
    let in_days = sheet.columns_in_days();
    let table = TextTable::open(&opener.name, "row", Box::new(sheet), opener.header)?;
    let kept = table.kept.clone();
    let mut rows = table.rows();
    // A stored number has no decimal mark to detect.
    rows.marks =
        kept.iter().map(|column| fractional.contains(column).then_some(DecimalMark::Point)).collect();
    rows.day_columns = (0..kept.len()).filter(|&column| in_days.contains(&kept[column])).collect();
    if !others.is_empty() {
        let others = list_names(&others);
        let flag = setting("sheet");
        rows.notice(notice!(
            Reading,
            message!["read the sheet {sheet_name:?}, not {others}; ", flag, " names another"]
        ));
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
            bail!(message![
                "there is no sheet {wanted:?}; give ",
                setting("sheet"),
                " one of ",
                list_names(&names)
            ]);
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
    let Some(chosen) = chosen else {
        bail!(message!["it has no visible sheet; name one with ", setting("sheet")])
    };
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
    cells: Vec<SheetCell>,
    text: String,
    width: usize,
    /// The columns that hold a stored number with a fraction.
    fractional: BTreeSet<usize>,
    /// By column, how many fractions are shown without their decimals.
    hidden_fractions: BTreeMap<usize, HiddenFractions>,
    next: usize,
}

#[derive(Clone)]
struct SheetCell {
    row: u32,
    column: u32,
    /// Its part of the sheet's text.
    text: Range<usize>,
}

/// pandas writes a duration as days, in a format without decimals. Nobody else hides most of a column as 0.
#[derive(Default)]
struct HiddenFractions {
    count: usize,
    shown_as_zero: usize,
}

impl Sheet {
    fn read(workbook: &mut Workbook, name: &str) -> Result<Self> {
        let mut sheet = Self { name: name.into(), ..Self::default() };
        let mut reader = decoded(|| workbook.worksheet_cells_reader(name))?;
        while let Some((cell, style)) = decoded(|| reader.next_cell_with_style_id())? {
            let (row, column) = cell.get_position();
            let number = u64::from(row) + 1;
            let at_row = |error: Error| error.at(format_args!("row {number}")).about(Field::Line, number);
            sheet.push(row, column, cell.get_value()).map_err(at_row)?;
            let format = reader.styles().get(style).and_then(|style| style.number_format.as_ref());
            if let DataRef::Float(number) = cell.get_value()
                && format.is_some_and(|format| format.format_code == "0")
                && number.fract() != 0.0
            {
                let hidden = sheet.hidden_fractions.entry(column as usize).or_default();
                hidden.count += 1;
                hidden.shown_as_zero += usize::from(number.abs() < 0.5);
            }
        }
        drop(reader);
        sheet.cells.sort_by_key(|cell| (cell.row, cell.column));
        sheet.fill_merged(&decoded(|| workbook.merge_cells_by_sheet_name(name))?)?;
        Ok(sheet)
    }

    /// Repeats a merged cell in the rows that it spans. Across columns only a number is repeated, since
    /// text there is a title or a part of the header.
    fn fill_merged(&mut self, regions: &[Dimensions]) -> Result<()> {
        let mut used_rows: Vec<u32> = self.cells.iter().map(|cell| cell.row).collect();
        used_rows.dedup();
        let mut copies = Vec::new();
        for region in regions {
            let position = self.cells.binary_search_by_key(&region.start, |cell| (cell.row, cell.column));
            let Ok(position) = position else { continue };
            let first = &self.cells[position];
            let (last_row, last_column) = region.end;
            let is_number = self.text[first.text.clone()].parse::<f64>().is_ok();
            let last_column = if is_number { last_column.min(self.width as u32 - 1) } else { first.column };
            let below = &used_rows[used_rows.partition_point(|&row| row < first.row)..];
            for &row in below.iter().take_while(|&&row| row <= last_row) {
                copies.extend((first.column..=last_column).map(|column| SheetCell {
                    row,
                    column,
                    ..first.clone()
                }));
                limits::check_unpacked(
                    self.cells.len() as u64,
                    (copies.len() * size_of::<SheetCell>()) as u64,
                )?;
            }
        }
        self.cells.extend(copies);
        self.cells.sort_by_key(|cell| (cell.row, cell.column));
        self.cells.dedup_by_key(|cell| (cell.row, cell.column));
        Ok(())
    }

    fn columns_in_days(&self) -> Vec<usize> {
        let mostly_zero =
            self.hidden_fractions.iter().filter(|(_, hidden)| 2 * hidden.shown_as_zero > hidden.count);
        mostly_zero.map(|(&column, _)| column).collect()
    }

    fn push(&mut self, row: u32, column: u32, value: &DataRef<'_>) -> Result<()> {
        let text = match value {
            DataRef::Empty | DataRef::Error(_) => "",
            DataRef::Int(number) => &number.to_string(),
            DataRef::Float(number) => &self.number(column, *number),
            DataRef::Bool(truth) => &truth.to_string(),
            // A time of day without a date is a duration too.
            DataRef::DateTime(time) if time.is_duration() || (0.0..1.0).contains(&time.as_f64()) => {
                &self.number(column, Unit::Days.to_seconds(time.as_f64()))
            }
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
        self.cells.push(SheetCell { row, column, text: self.text.len()..self.text.len() + text.len() });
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
        self.cells.chunk_by(|a, b| a.row == b.row).filter(|row| row.len() > 1).nth(1).is_some()
    }
}

impl Records for Sheet {
    fn read(&mut self, record: &mut Record) -> Result<bool> {
        let Some(&SheetCell { row, .. }) = self.cells.get(self.next) else { return Ok(false) };
        record.start(u64::from(row) + 1);
        for SheetCell { column, text, .. } in
            self.cells[self.next..].iter().take_while(|cell| cell.row == row)
        {
            (record.len()..*column as usize).for_each(|_| record.push(""));
            if record.len() == *column as usize {
                record.push(&self.text[text.clone()]);
            }
            self.next += 1;
        }
        (record.len()..self.width).for_each(|_| record.push(""));
        Ok(true)
    }
}
