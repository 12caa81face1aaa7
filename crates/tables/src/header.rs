//! Finds the header among the first rows: below titles, in several rows, or not at all.

use std::ops::Range;

use whichalgo_core::vocabulary::{MetricMeaning, Outcome, duration_seconds};

use super::fields::Record;
use super::numbers::{self, MissingWords, is_number};
use super::options::DecimalMark;

/// The header is looked for among this many rows.
pub(super) const TOP_ROWS: usize = 40;
/// Three levels, and pandas' row for the names of the index.
const MOST_HEADER_ROWS: usize = 4;

fn has_number(record: &Record) -> bool {
    record.cells().any(is_number)
}

/// Whether a cell is empty, or has the dash that stands for no unit.
pub(super) fn is_void(cell: &str) -> bool {
    matches!(cell, "" | "-" | "–" | "—" | "[-]" | "(-)")
}

/// As `dataset,0,1,2` does, even where one of its numbers is missing.
fn counts_columns(record: &Record) -> bool {
    let numbers = (0..record.len()).filter(|&column| is_number(record.get(column)));
    let starts: Vec<Option<usize>> =
        numbers.map(|column| column.checked_sub(record.get(column).parse().ok()?)).collect();
    starts.len() > 1 && starts[0].is_some() && starts.iter().all(|start| *start == starts[0])
}

/// The number of rows above the header, which is the first row as full as those of the table.
pub(super) fn title_rows(top: &[Record]) -> usize {
    let mut filled: Vec<usize> = top[top.len() / 2..].iter().map(Record::filled).collect();
    filled.sort_unstable();
    let usual = filled[filled.len() / 2];
    // NumPy writes its header as a comment, so a comment is one only above another row of names.
    let is_marked = |record: &Record| record.get(0).starts_with("# ");
    let has_own_header =
        top.iter().find(|record| !is_marked(record)).is_some_and(|record| !has_number(record));
    let width = top[top.len() - 1].len();
    let is_comment = |record: &Record| is_marked(record) && (has_own_header || record.len() != width);
    // pandas and R leave the first name empty.
    let is_full = |record: &Record| record.filled() + usize::from(record.get(0).is_empty()) >= usual;
    let is_lone = |record: &Record| record.filled() == 1 && usual > 2;
    let full = top.iter().position(|record| is_full(record) && !is_comment(record) && !is_lone(record));
    let Some(full) = full else { return 0 };
    if has_number(&top[full]) {
        // That row is data, so the header is a row of names above it that lacks some.
        let is_names = |record: &Record| {
            record.filled() > 1 && !is_comment(record) && (!has_number(record) || counts_columns(record))
        };
        return top[..full].iter().rposition(is_names).unwrap_or(full);
    }
    if top[full..].iter().any(has_number) {
        return full;
    }
    // Among rows of words alone, a short row of the table's width is a header with a gap.
    let is_header_with_empty_cell = |record: &Record| 2 * record.filled() > usual && record.filled() > 1;
    top[..full].iter().position(is_header_with_empty_cell).unwrap_or(full)
}

/// Whether the first row has numbers just where the others do, and they are not a scale such as years.
pub(super) fn starts_with_data(records: &[Record]) -> bool {
    let [first, below @ ..] = records else { return false };
    let missing = MissingWords::default();
    let holds_numbers = |&column: &usize| {
        let cells = below.iter().take(TOP_ROWS).map(|row| row.get(column));
        let mut known = cells.filter(|cell| !missing.among_numbers(cell)).peekable();
        known.peek().is_some() && known.all(is_number)
    };
    let (number_columns, text_columns): (Vec<usize>, Vec<usize>) = (0..first.len()).partition(holds_numbers);
    let cells = number_columns.iter().map(|&column| first.get(column));
    let known = cells.filter(|cell| !missing.among_numbers(cell));
    let number = |cell| DecimalMark::ALL.iter().find_map(|&mark| numbers::parse(cell, mark));
    let Some(values) = known.map(number).collect::<Option<Vec<f64>>>() else { return false };
    if text_columns.is_empty() {
        let is_rising = values.is_sorted_by(|a, b| a < b);
        return !(is_rising && (values.len() > 7 || values.iter().all(|value| value.fract() == 0.0)));
    }
    let recurs = |&column: &usize| {
        !first.get(column).is_empty() && below.iter().any(|row| row.get(column) == first.get(column))
    };
    text_columns.iter().all(recurs) && !values.is_empty()
}

/// As [`starts_with_data`], where labels bear it out. Numbers alone may head a column per problem or repetition.
pub(super) fn lacks_header(records: &[Record]) -> bool {
    let is_labelled = |first: &Record| !first.cells().all(is_number) && !counts_columns(first);
    records.first().is_some_and(is_labelled) && starts_with_data(records)
}

/// A header of several rows, as pandas writes a `MultiIndex` and as people merge cells.
pub(super) struct StackedHeader {
    /// Its positions among the rows.
    pub rows: Range<usize>,
    /// By column, its cell in each row; a merged cell stands in all the columns that it spans.
    pub levels: Vec<Vec<String>>,
}

impl StackedHeader {
    /// Looks above and below the row that would be the header, if that cannot name the columns alone.
    pub fn find(top: &[Record], header: usize) -> Option<Self> {
        let first_data = header + top[header..].iter().position(|record| record.cells().any(is_score))?;
        let width = top[header..].iter().map(Record::len).max()?;
        let holds_scores = |&column: &usize| top[first_data..].iter().any(|row| is_score(row.get(column)));
        let score_columns: Vec<usize> = (1..width).filter(holds_scores).collect();
        let names_scores = |record: &Record| score_columns.iter().any(|&column| is_name(record.get(column)));
        let below = top.get(header + 1..first_data)?;
        let has_empty_cell = score_columns.iter().any(|&column| top[header].get(column).is_empty());
        let has_units = below.first().is_some_and(|row| is_void(row.get(0)) && names_scores(row));
        let has_metric_above =
            top[..header].last().is_some_and(|row| row.get(0).is_empty() && row.cells().any(is_metric));
        if !(has_empty_cell || has_units || has_metric_above || has_duplicates(&top[header])) {
            return None;
        }
        let above =
            top[..header].iter().rev().take_while(|row| names_scores(row) && !row.get(0).starts_with('#'));
        let mut rows = header - above.take(MOST_HEADER_ROWS - 1).count()..header + 1;
        rows.end += below.iter().take_while(|row| names_scores(row)).count();
        if rows.len() > 1 && rows.end < first_data && names_index(&top[rows.end], &top[rows.clone()]) {
            rows.end += 1;
        }
        if !(2..=MOST_HEADER_ROWS).contains(&rows.len()) {
            return None;
        }
        let level = |cell: &str| if is_void(cell) { String::new() } else { cell.to_owned() };
        let cells_of = |column| top[rows.clone()].iter().map(|row| level(row.get(column))).collect();
        let mut levels: Vec<Vec<String>> = (0..width).map(cells_of).collect();
        let first_score = *score_columns.first()?;
        let has_index_row = top[rows.end - 1].get(*score_columns.last()?).is_empty();
        drop_level_names(&mut levels[..first_score], has_index_row);
        spread_merged_cells(&mut levels);
        Some(Self { rows, levels })
    }
}

/// A number, perhaps with its spread or its unit.
fn is_score(cell: &str) -> bool {
    let estimate = numbers::estimate(cell);
    is_number(estimate) || duration_seconds(estimate, |number| number.parse().ok()).is_some()
}

/// Text that stands neither for a gap nor for a failed run. `error` names a metric more often.
fn is_name(cell: &str) -> bool {
    !MissingWords::default().among_numbers(cell)
        && (is_metric(cell) || Outcome::of(cell) != Some(Outcome::Failed))
}

fn is_metric(cell: &str) -> bool {
    let meaning = MetricMeaning::of(cell);
    meaning.is_wholly_known && meaning.direction.is_some()
}

fn has_duplicates(record: &Record) -> bool {
    let mut seen = foldhash::HashSet::default();
    record.cells().any(|name| !name.is_empty() && !seen.insert(name))
}

/// Whether this is the row in which pandas names the index: it has cells only below empty cells and levels' names.
fn names_index(row: &Record, levels: &[Record]) -> bool {
    let is_free = |column: usize| {
        let above: Vec<&str> = levels.iter().map(|level| level.get(column)).collect();
        let [.., upper, lowest] = above[..] else { return false };
        above.iter().all(|cell| cell.is_empty()) || !lowest.is_empty() && lowest != upper
    };
    (0..row.len()).all(|column| row.get(column).is_empty() || is_free(column))
}

/// Left of the scores, the words above the index's name say what each level is, and not what the column holds.
/// So does a different word in every level.
fn drop_level_names(label_columns: &mut [Vec<String>], has_index_row: bool) {
    let are_level_names = |cells: &[String]| {
        cells.iter().all(|cell| !cell.is_empty()) && cells.windows(2).all(|pair| pair[0] != pair[1])
    };
    for cells in label_columns {
        let last = cells.len() - 1;
        if has_index_row && !cells[last].is_empty() {
            cells[..last].fill(String::new());
        } else if are_level_names(cells) {
            return cells.fill(String::new());
        }
    }
}

/// Repeats a cell to the right while the cells below it go on, and not downwards.
fn spread_merged_cells(levels: &mut [Vec<String>]) {
    for cells in levels.iter_mut() {
        for level in (1..cells.len()).rev() {
            if cells[level] == cells[level - 1] {
                cells[level].clear();
            }
        }
    }
    let goes_on_below =
        |cells: &[String], level: usize| cells[level + 1..].iter().any(|cell| !cell.is_empty());
    for column in 1..levels.len() {
        for level in 0..levels[column].len() {
            let left = &levels[column - 1];
            let own = &levels[column];
            let is_spanned = own[level].is_empty() && own[..level] == left[..level];
            if is_spanned && goes_on_below(own, level) && goes_on_below(left, level) {
                levels[column][level] = left[level].clone();
            }
        }
    }
}
