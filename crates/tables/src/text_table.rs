//! A table of text cells as people lay it out: title rows above, a total below, empty rows and columns.

use std::collections::VecDeque;

use whichalgo_core::error::{Error, Result, counted};
use whichalgo_core::message::{Field, Notice, message, notice, setting};
use whichalgo_core::names::name_key;

use super::block::TextColumns;
use super::fields::Record;
use super::header::{self, StackedHeader, TOP_ROWS};
use super::numbers;
use super::options::DecimalMark;
use super::place::Place;
use super::rows::{Chunk, Rows, block_is_full};

/// Rows of text cells, from a text file or a sheet.
pub(super) trait Records: Send {
    fn read(&mut self, record: &mut Record) -> Result<bool>;

    /// The text above the table, where that is no row of it.
    fn caption(&self) -> &str {
        ""
    }
}

#[derive(Clone, Copy)]
pub(super) enum Header {
    /// At this line or row; 0 is nowhere.
    At(u64),
    Detected,
    /// Detected, and absent if the first row looks like the others.
    Optional,
    /// Detected, and perhaps several rows high.
    Stacked,
}

/// The rows below the header.
pub(super) struct TextTable {
    name: String,
    unit: &'static str,
    records: Box<dyn Records>,
    /// Rows that were read to find the layout.
    ahead: VecDeque<Record>,
    /// An error met while reading ahead, kept so that an earlier row's comes first.
    failure: Option<Error>,
    /// The positions of the columns that have a name or a value.
    pub kept: Vec<usize>,
    header: Vec<String>,
    /// By position, the cells of a header of several rows.
    levels: Vec<Vec<String>>,
    caption: String,
    notices: Vec<Notice>,
}

impl TextTable {
    pub fn open(name: &str, unit: &'static str, records: Box<dyn Records>, header: Header) -> Result<Self> {
        let mut table = Self {
            name: name.into(),
            unit,
            records,
            ahead: VecDeque::new(),
            failure: None,
            kept: Vec::new(),
            header: Vec::new(),
            levels: Vec::new(),
            caption: String::new(),
            notices: Vec::new(),
        };
        let is_complete = table.read_ahead(if let Header::At(place) = header { place } else { 0 });
        let names = table.take_header(header)?;
        if is_complete {
            table.drop_total();
        }
        // A value beyond the header's cells makes a row ragged; it does not make a column.
        let has_value = |column: usize| table.ahead.iter().any(|record| !record.get(column).is_empty());
        let is_used = |&column: &usize| !names.get(column).is_empty() || has_value(column);
        table.kept = (0..names.len()).filter(is_used).collect();
        table.header = table.kept.iter().map(|&column| names.get(column).to_owned()).collect();
        Ok(table)
    }

    pub fn rows(mut self) -> Rows {
        let name = self.name.clone();
        let header = std::mem::take(&mut self.header);
        let levels = self.kept.iter().filter_map(|&column| self.levels.get(column).cloned()).collect();
        let unit = self.unit;
        let caption = self.caption.clone() + self.records.caption();
        let notices = std::mem::take(&mut self.notices);
        let chunks = std::iter::from_fn(move || self.chunk().transpose());
        let mut rows = Rows::new(&name, unit, header, Box::new(chunks));
        rows.levels = levels;
        rows.caption = caption;
        notices.into_iter().for_each(|notice| rows.notice(notice));
        rows
    }

    /// Returns whether that reached the end.
    fn read_ahead(&mut self, first_place: u64) -> bool {
        let mut record = Record::default();
        let mut widest = 0;
        let mut bytes = 0;
        while !block_is_full(self.ahead.len(), widest, bytes) {
            match self.records.read(&mut record) {
                Ok(true) if record.is_blank() || record.place < first_place => {}
                Ok(true) => {
                    widest = widest.max(record.len());
                    bytes += record.bytes();
                    self.ahead.push_back(record.clone());
                }
                Ok(false) => return true,
                Err(error) => {
                    self.failure = Some(error);
                    break;
                }
            }
        }
        false
    }

    fn take_header(&mut self, header: Header) -> Result<Record> {
        let Some(first) = self.ahead.front() else {
            let message = match header {
                Header::At(place @ 1..) => {
                    message!["it ends before ", self.unit, " {place}; check ", setting("header_row")]
                }
                _ => "it is empty; give a table with a header and rows".into(),
            };
            return Err(self.failure.take().unwrap_or_else(|| Error::input(message).in_file(&self.name)));
        };
        if let Header::At(0) = header {
            return Ok(numbered_columns(first));
        }
        if !matches!(header, Header::At(_)) {
            let records = self.ahead.make_contiguous();
            let top = &records[..records.len().min(TOP_ROWS)];
            let titles = header::title_rows(top);
            let stacked = matches!(header, Header::Stacked).then(|| StackedHeader::find(top, titles));
            if let Some(stacked) = stacked.flatten() {
                return Ok(self.take_stacked_header(stacked));
            }
            self.skip_titles(titles);
        }
        if matches!(header, Header::Optional) && header::starts_with_data(self.ahead.make_contiguous()) {
            let place = self.ahead[0].place;
            let notice = notice!(
                Reading,
                message![
                    self.unit,
                    " {place} looks like data, so the columns are named 1, 2 and so on; ",
                    setting("header_row").to(place),
                    " makes it the header"
                ]
            );
            self.notices.push(notice.about(Field::Line, place));
            return Ok(numbered_columns(&self.ahead[0]));
        }
        if matches!(header, Header::Stacked) && header::lacks_header(self.ahead.make_contiguous()) {
            let message = message![
                "this looks like data, and no header names the columns; add one, or give ",
                setting("header_row").to(self.ahead[0].place),
                " if it is the header, or ",
                setting("header_row").to(0),
                " to number the columns"
            ];
            let place = Place { file: &self.name, unit: self.unit, number: self.ahead[0].place };
            return Err(place.locate(Error::input(message)));
        }
        let names = self.ahead.pop_front().unwrap_or_default();
        // A row of units may have nothing but dashes.
        if matches!(header, Header::Stacked)
            && self.ahead.front().is_some_and(|row| row.cells().all(header::is_void))
        {
            self.ahead.pop_front();
        }
        Ok(names)
    }

    /// Each column is named by its cells, joined by spaces.
    fn take_stacked_header(&mut self, stacked: StackedHeader) -> Record {
        self.skip_titles(stacked.rows.start);
        self.ahead.drain(..stacked.rows.len());
        let mut names = Record::default();
        for cells in &stacked.levels {
            let parts: Vec<&str> = cells.iter().map(String::as_str).filter(|cell| !cell.is_empty()).collect();
            names.push(&parts.join(" "));
        }
        self.levels = stacked.levels;
        names
    }

    fn skip_titles(&mut self, titles: usize) {
        if titles == 0 {
            return;
        }
        for title in self.ahead.drain(..titles) {
            title.cells().for_each(|cell| self.caption.extend([cell, " "]));
        }
        let unit = self.unit;
        let place = self.ahead[0].place;
        let notice = notice!(
            LeftOut,
            message![
                "the table starts at {unit} {place}, and what is above is skipped; ",
                setting("header_row"),
                " names another {unit}"
            ]
        );
        self.notices.push(notice.about(Field::Line, place));
    }

    /// Drops a last row that is called a total and does add up the rows above.
    fn drop_total(&mut self) {
        let [above @ .., last] = &*self.ahead.make_contiguous() else { return };
        let label = name_key(last.cells().find(|cell| !cell.is_empty()).unwrap_or_default());
        let summary = match label.trim_end_matches(':') {
            "average" | "mean" | "avg" => Summary::Mean,
            "total" | "totals" | "sum" | "grand_total" => Summary::Total,
            _ => return,
        };
        if above.len() > 1 && (0..last.len()).any(|column| summary.adds_up(above, last, column)) {
            let place = last.place;
            let what = if summary == Summary::Mean { "mean" } else { "total" };
            let notice =
                notice!(LeftOut, "{} {place} is the {what} of the rows above, and is skipped", self.unit);
            self.notices.push(notice.about(Field::Line, place));
            self.ahead.pop_back();
        }
    }

    fn chunk(&mut self) -> Result<Option<Chunk>> {
        let mut columns = TextColumns::new(self.kept.len());
        let mut record = Record::default();
        while !columns.is_full() && self.next_record(&mut record)? {
            if record.is_blank() {
                continue;
            }
            let mut bytes = 0;
            for (column, &position) in self.kept.iter().enumerate() {
                let cell = record.get(position);
                bytes += cell.len();
                columns.push(column, (!cell.is_empty()).then_some(cell));
            }
            let expected = self.kept.last().map_or(0, |last| last + 1);
            if record.len() < expected || bytes < record.bytes() {
                return Err(self.ragged(&record, expected));
            }
            columns.end_row(record.place);
        }
        Ok(columns.finish())
    }

    fn next_record(&mut self, record: &mut Record) -> Result<bool> {
        match self.ahead.pop_front() {
            Some(next) => *record = next,
            None => return self.failure.take().map_or_else(|| self.records.read(record), Err),
        }
        Ok(true)
    }

    fn ragged(&self, record: &Record, expected: usize) -> Error {
        let message = if record.len() == expected {
            "a value stands in a column that has no name; name the column, or remove the value".into()
        } else {
            message![
                counted(expected, "value"),
                " expected, ",
                record.len(),
                " found; mend the row and quote any cell that holds the separator, or check ",
                setting("separator"),
                " and ",
                setting("header_row")
            ]
        };
        Place { file: &self.name, unit: self.unit, number: record.place }.locate(Error::input(message))
    }
}

#[derive(Clone, Copy, PartialEq)]
enum Summary {
    Mean,
    Total,
}

impl Summary {
    /// Whether the last row has this summary of a column, with either decimal mark and but for rounding.
    fn adds_up(self, above: &[Record], last: &Record, column: usize) -> bool {
        DecimalMark::ALL.iter().any(|&mark| {
            let number = |record: &Record| numbers::parse(record.get(column), mark);
            let cells: Vec<f64> = above.iter().filter_map(number).filter(|cell| cell.is_finite()).collect();
            number(last).is_some_and(|stated| self.matches(&cells, stated))
        })
    }

    fn matches(self, cells: &[f64], stated: f64) -> bool {
        let sum: f64 = cells.iter().sum();
        let computed = if self == Self::Mean { sum / cells.len() as f64 } else { sum };
        let rounding = if self == Self::Mean { 1e-2 } else { 1e-3 };
        stated != 0.0 && (stated - computed).abs() <= rounding * stated.abs()
    }
}

fn numbered_columns(first: &Record) -> Record {
    let mut names = Record::default();
    (1..=first.len()).for_each(|number| names.push(&number.to_string()));
    names
}
