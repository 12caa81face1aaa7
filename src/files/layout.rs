//! Finds the table on a page as people lay it out: title rows above, a total below, empty rows and columns.

use std::collections::VecDeque;

use super::block::TextColumns;
use super::fields::Record;
use super::numbers::{self, MissingWords, is_number};
use super::options::DecimalMark;
use super::rows::{Chunk, Rows, block_is_full, name_key};
use crate::error::{Error, Result, counted};
use crate::message::{Notice, notice};

/// The header is looked for among this many rows.
const TOP_ROWS: usize = 40;

/// Rows of text cells, from a text file or a sheet.
pub(super) trait Records: Send {
    fn read(&mut self, record: &mut Record) -> Result<bool>;
}

#[derive(Clone, Copy)]
pub(super) enum Header {
    /// At this line or row; 0 is nowhere.
    At(u64),
    Detected,
    /// Detected, and absent if the first row looks like the others.
    Optional,
}

/// The rows below the header.
pub(super) struct Page {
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
    notices: Vec<Notice>,
}

impl Page {
    pub fn open(name: &str, unit: &'static str, records: Box<dyn Records>, header: Header) -> Result<Self> {
        let (ahead, kept, notices) = Default::default();
        let mut page = Self {
            name: name.into(),
            unit,
            records,
            ahead,
            failure: None,
            kept,
            header: Vec::new(),
            notices,
        };
        let complete = page.read_ahead(if let Header::At(place) = header { place } else { 0 });
        let names = page.take_header(header)?;
        if complete {
            page.drop_total();
        }
        // A value beyond the header's cells makes a row ragged; it does not make a column.
        let has_value = |column: usize| page.ahead.iter().any(|record| !record.get(column).is_empty());
        page.kept =
            (0..names.len()).filter(|&column| !names.get(column).is_empty() || has_value(column)).collect();
        page.header = page.kept.iter().map(|&column| names.get(column).to_owned()).collect();
        Ok(page)
    }

    pub fn rows(mut self) -> Rows {
        let name = self.name.clone();
        let header = std::mem::take(&mut self.header);
        let unit = self.unit;
        let notices = std::mem::take(&mut self.notices);
        let mut rows =
            Rows::new(&name, unit, header, Box::new(std::iter::from_fn(move || self.chunk().transpose())));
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
                    (widest, bytes) = (widest.max(record.len()), bytes + record.bytes());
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
                    format!("it ends before {} {place}; check --header-row", self.unit)
                }
                _ => "it is empty; give a table with a header and rows".into(),
            };
            return Err(self.failure.take().unwrap_or_else(|| Error::input(message).in_file(&self.name)));
        };
        match header {
            Header::At(0) => return Ok(numbered_columns(first)),
            Header::At(_) => {}
            Header::Detected | Header::Optional => self.skip_titles(),
        }
        if matches!(header, Header::Optional) && is_data(self.ahead.make_contiguous()) {
            let unit = self.unit;
            let place = self.ahead[0].place;
            self.notices.push(notice!(
                Reading,
                "{unit} {place} looks like data, so the columns are named 1, 2 and so on; \
                 --header-row {place} makes it the header"
            ));
            return Ok(numbered_columns(&self.ahead[0]));
        }
        Ok(self.ahead.pop_front().unwrap_or_default())
    }

    fn skip_titles(&mut self) {
        let top = self.ahead.make_contiguous();
        let titles = title_rows(&top[..top.len().min(TOP_ROWS)]);
        if titles > 0 {
            self.ahead.drain(..titles);
            let unit = self.unit;
            let place = self.ahead[0].place;
            self.notices.push(notice!(
                LeftOut, "the table starts at {unit} {place}, and what is above is skipped; --header-row names another {unit}"
            ));
        }
    }

    /// Drops a last row that is called a total and does add up the rows above.
    fn drop_total(&mut self) {
        let [above @ .., last] = &*self.ahead.make_contiguous() else { return };
        let label = name_key(last.cells().find(|cell| !cell.is_empty()).unwrap_or_default());
        let is_mean = matches!(label.trim_end_matches(':'), "average" | "mean" | "avg");
        let adds_up = |column: usize, mark: DecimalMark| {
            let number = |record: &Record| numbers::parse(record.get(column), mark);
            let cells = || above.iter().filter_map(number).filter(|number| number.is_finite());
            let (parts, rounding) = if is_mean { (cells().count() as f64, 1e-2) } else { (1.0, 1e-3) };
            let sum = cells().sum::<f64>() / parts;
            number(last).is_some_and(|total| total != 0.0 && (total - sum).abs() <= rounding * total.abs())
        };
        if (is_mean || matches!(label.trim_end_matches(':'), "total" | "totals" | "sum" | "grand_total"))
            && above.len() > 1
            && (0..last.len()).any(|column| DecimalMark::ALL.iter().any(|&mark| adds_up(column, mark)))
        {
            let place = last.place;
            let what = if is_mean { "mean" } else { "total" };
            self.notices.push(notice!(
                LeftOut,
                "{} {place} is the {what} of the rows above, and is skipped",
                self.unit
            ));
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
            format!(
                "{} expected, {} found; mend the row and quote any cell that holds the separator, \
                 or check --separator and --header-row",
                counted(expected, "value"),
                record.len()
            )
        };
        Error::input(message).at(format_args!("{}, {} {}", self.name, self.unit, record.place))
    }
}

fn numbered_columns(first: &Record) -> Record {
    let mut names = Record::default();
    (1..=first.len()).for_each(|number| names.push(&number.to_string()));
    names
}

/// The number of rows above the header, which is the first row as full as those of the table.
fn title_rows(top: &[Record]) -> usize {
    let mut filled: Vec<usize> = top[top.len() / 2..].iter().map(Record::filled).collect();
    filled.sort_unstable();
    let usual = filled[filled.len() / 2];
    // NumPy writes its header as a comment, so a comment is one only above another row of names.
    let is_marked = |record: &Record| record.get(0).starts_with("# ");
    let has_own_header =
        top.iter().find(|record| !is_marked(record)).is_some_and(|record| !record.cells().any(is_number));
    let is_comment =
        |record: &Record| is_marked(record) && (has_own_header || record.len() != top[top.len() - 1].len());
    // pandas and R leave the first name empty.
    let is_full = |record: &Record| record.filled() + usize::from(record.get(0).is_empty()) >= usual;
    let is_lone = |record: &Record| record.filled() == 1 && usual > 2;
    let full = top.iter().position(|record| is_full(record) && !is_comment(record) && !is_lone(record));
    let Some(full) = full else { return 0 };
    if !top[full].cells().any(is_number) {
        // Among rows of words alone, a short row of the table's width is a header with a gap.
        let has_numbers = top[full..].iter().any(|record| record.cells().any(is_number));
        let header_with_gap = |record: &Record| 2 * record.filled() > usual && record.filled() > 1;
        return if has_numbers { full } else { top[..full].iter().position(header_with_gap).unwrap_or(full) };
    }
    // That row is data, so the header is a row of names above it that lacks some.
    let is_names =
        |record: &Record| record.filled() > 1 && !is_comment(record) && !record.cells().any(is_number);
    top[..full].iter().rposition(is_names).unwrap_or(full)
}

/// Whether the first row has numbers just where the others do, and they are not a scale such as years.
fn is_data(records: &[Record]) -> bool {
    let [first, below @ ..] = records else { return false };
    let missing = MissingWords::default();
    let known = |column: usize| {
        below
            .iter()
            .take(TOP_ROWS)
            .map(move |row| row.get(column))
            .filter(|cell| !missing.among_numbers(cell))
    };
    let numeric = |column: &usize| known(*column).next().is_some() && known(*column).all(is_number);
    let (number_columns, text_columns): (Vec<usize>, Vec<usize>) = (0..first.len()).partition(numeric);
    let cells =
        number_columns.iter().map(|&column| first.get(column)).filter(|cell| !missing.among_numbers(cell));
    let number = |cell| DecimalMark::ALL.iter().find_map(|&mark| numbers::parse(cell, mark));
    let Some(values) = cells.map(number).collect::<Option<Vec<f64>>>() else { return false };
    let recurs = |&column: &usize| {
        !first.get(column).is_empty() && below.iter().any(|row| row.get(column) == first.get(column))
    };
    let is_scale = values.is_sorted_by(|a, b| a < b)
        && (values.len() > 7 || values.iter().all(|value| value.fract() == 0.0));
    if text_columns.is_empty() { !is_scale } else { text_columns.iter().all(recurs) && !values.is_empty() }
}
