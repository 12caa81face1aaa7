//! Datasets from files.

use std::sync::Arc;

use arrow_schema::SchemaRef;
use rayon::prelude::*;
use whichalgo_core::control::Control;
use whichalgo_core::error::{Result, bail};
use whichalgo_core::message::{Notice, message, notice, setting};
use whichalgo_tables::{Kind, ReadOptions, Rows, SparseRows, limits};

use super::column::{Cells, Column, Nominal};
use super::column_builder::ColumnBuilder;
use super::column_set::{ColumnSet, kept_positions, target_position};
use super::notation::Purpose;
use super::values::{Sparse, Values};
use super::{Dataset, DatasetOptions, memory, notation};

impl Dataset {
    /// Reads CSV, TSV, ARFF, Parquet, Arrow IPC or xlsx, with or without gzip. The problem is named after the file.
    ///
    /// Where the file does not declare it, a column is numeric if its cells are numbers, dates or numbers with a unit.
    ///
    /// ```
    /// use whichalgo::{Dataset, DatasetOptions, ReadOptions};
    /// # let folder = tempfile::tempdir()?;
    /// # let path = folder.path().join("birds.csv");
    /// std::fs::write(&path, "bird;wing\nwren;4,7\nrobin;7,2\n")?;
    /// let dataset = Dataset::read(&path, &ReadOptions::new(), &DatasetOptions::new().target("bird"))?;
    /// assert_eq!(dataset.name(), "birds");
    /// assert_eq!(dataset.classes(), ["robin", "wren"]);
    /// # Ok::<(), Box<dyn std::error::Error>>(())
    /// ```
    pub fn read(
        source: impl Into<whichalgo_tables::Source>,
        read: &ReadOptions,
        options: &DatasetOptions,
    ) -> Result<Self> {
        let source = source.into();
        let columns = ColumnSet::read(&source, read, options, &options.control)?;
        columns.dataset(&source.stem(), options).map_err(|error| error.in_file(source))
    }
}

/// A column that is read.
pub(super) struct Wanted {
    /// In the file.
    pub index: usize,
    /// Among the columns that have a name.
    pub position: usize,
    pub purpose: Purpose,
}

impl Wanted {
    pub fn column(&self, rows: &Rows, cells: Cells) -> Column {
        let declared_nominal = rows.kinds[self.index] == Kind::Nominal;
        Column { name: rows.header[self.index].clone(), position: self.position, cells, declared_nominal }
    }
}

/// The cells of the wanted columns.
pub(super) struct Body {
    rows: usize,
    pub cells: Vec<Cells>,
}

impl ColumnSet {
    /// Reads all but the columns that `options` drops.
    pub fn read(
        source: &whichalgo_tables::Source,
        read: &ReadOptions,
        options: &DatasetOptions,
        control: &Control,
    ) -> Result<Arc<Self>> {
        let FileColumns { rows, columns, schema, notices } =
            FileColumns::read(source, read, options, control)?;
        Self::new(rows, columns, schema.as_deref(), notices).map_err(|error| error.in_file(source))
    }
}

/// The columns of a file, before any is given a role.
pub(super) struct FileColumns {
    pub rows: usize,
    pub columns: Vec<Column>,
    pub schema: Option<SchemaRef>,
    pub notices: Vec<Notice>,
}

impl FileColumns {
    pub fn read(
        source: &whichalgo_tables::Source,
        read: &ReadOptions,
        options: &DatasetOptions,
        control: &Control,
    ) -> Result<Self> {
        let mut rows = Rows::open_dataset(source, read)?;
        let named = name_columns(&mut rows);
        declare_kinds(&mut rows, read)?;
        let wanted = choose_columns(&rows, &named, options).map_err(|error| error.in_file(source))?;
        let mut notices = Vec::new();
        let missing_numbers = numbers_that_mean_missing(read);
        let body = match rows.sparse.take().filter(|_| !missing_numbers.contains(&0.0)) {
            Some(sparse) => read_sparse(&rows, &sparse, &wanted, control, &mut notices)?,
            None => read_dense(&mut rows, &wanted, control, &mut notices)?,
        };
        let mut columns = Vec::with_capacity(wanted.len());
        for (wanted, cells) in wanted.iter().zip(body.cells) {
            let mut column = wanted.column(&rows, cells);
            if rows.kinds[wanted.index] == Kind::Text {
                let conversion = notation::convert_text_column(&mut column, &rows, wanted.purpose);
                notices.extend(conversion.map(|conversion| conversion.notice(&column.name)));
            }
            blank_out(&mut column, &missing_numbers);
            columns.push(column);
        }
        // A dataset's notices are shown under its name.
        let about_file = rows.notices.iter().map(|notice| notice.clone().without_place(&rows.name));
        let notices = about_file.chain(notices).collect();
        Ok(Self { rows: body.rows, columns, schema: rows.schema.clone(), notices })
    }
}

/// Names the columns that have no name, and returns all but the unnamed row labels that pandas and R add.
fn name_columns(rows: &mut Rows) -> Vec<usize> {
    let is_label =
        |&column: &usize| rows.is_unnamed(column) && (column == 0 || rows.header[column].starts_with("__"));
    let (labels, named): (Vec<usize>, Vec<usize>) = (0..rows.header.len()).partition(is_label);
    if !labels.is_empty() {
        rows.notice(notice!(
            LeftOut,
            "left out an unnamed column, as the labels of the rows; name it to keep it"
        ));
    }
    for (name, number) in rows.header.iter_mut().zip(1..).filter(|(name, _)| name.is_empty()) {
        *name = format!("column {number}");
    }
    named
}

fn declare_kinds(rows: &mut Rows, read: &ReadOptions) -> Result<()> {
    let find = |names: &[String], named_by: &str| -> Result<Vec<usize>> {
        let remedy = message!["check ", setting(named_by)];
        names.iter().map(|name| rows.require(name, &remedy)).collect()
    };
    let nominal = find(&read.nominal, "nominal")?;
    let numeric = find(&read.numeric, "numeric")?;
    if let Some(&both) = nominal.iter().find(|column| numeric.contains(column)) {
        let name = &rows.header[both];
        bail!([Column: name], message!["the column {name:?} is in both ", setting("nominal"), " and ", setting("numeric"), "; take it out of one"]);
    }
    for column in nominal {
        rows.kinds[column] = Kind::Nominal;
    }
    for column in numeric {
        rows.kinds[column] = Kind::Number;
    }
    Ok(())
}

fn choose_columns(rows: &Rows, named: &[usize], options: &DatasetOptions) -> Result<Vec<Wanted>> {
    let names: Vec<&str> = named.iter().map(|&column| rows.header[column].as_str()).collect();
    let kept = kept_positions(&names, options)?;
    let target = target_position(&names, &kept, rows.schema.as_deref(), options)?;
    let want = |position| {
        let purpose = if Some(position) == target { Purpose::Target } else { Purpose::Attribute };
        Wanted { index: named[position], position, purpose }
    };
    let wanted: Vec<Wanted> = kept.into_iter().map(want).collect();
    let fields = rows.schema.iter().flat_map(|schema| wanted.iter().map(|column| schema.field(column.index)));
    if let Some(field) = fields.into_iter().find(|field| field.data_type().is_nested()) {
        let name = field.name();
        bail!([Column: name], message!["column {name:?}: its type, ", field.data_type(), ", is neither a number nor a name; leave it out with ", setting("drop")]);
    }
    if let Some(length) = rows.length {
        limits::check_cells(length, wanted.len())?;
        memory::check_dense(length, wanted.len())?;
    }
    Ok(wanted)
}

/// Reads a block of rows at a time.
pub(super) fn read_dense(
    rows: &mut Rows,
    wanted: &[Wanted],
    control: &Control,
    notices: &mut Vec<Notice>,
) -> Result<Body> {
    let mut builders: Vec<ColumnBuilder> =
        wanted.iter().map(|column| ColumnBuilder::new(rows, column.index, column.purpose)).collect();
    let stage = control.stage("reading rows", rows.length.unwrap_or_default());
    let mut count = 0;
    while let Some(block) = rows.next_block()? {
        count += block.len();
        limits::check_cells(count, wanted.len()).map_err(|error| error.in_file(&rows.name))?;
        // Collected first, so that the error is the first column's whichever thread finds one.
        let added: Vec<Result<()>> =
            builders.par_iter_mut().map(|builder| builder.add_block(rows, &block)).collect();
        added.into_iter().collect::<Result<()>>()?;
        stage.advance(block.len())?;
    }
    let cells = builders.into_iter().map(|builder| builder.finish(rows, notices));
    Ok(Body { rows: count, cells: cells.collect::<Result<_>>()? })
}

/// The cells that a sparse file lists for one column.
struct ListedCells {
    builder: ColumnBuilder,
    rows: Vec<u32>,
}

/// Reads only the cells that the file lists, so that time and memory follow their number.
fn read_sparse(
    rows: &Rows,
    sparse: &SparseRows,
    wanted: &[Wanted],
    control: &Control,
    notices: &mut Vec<Notice>,
) -> Result<Body> {
    const ROWS_PER_REPORT: u32 = 1024;
    let mut columns: Vec<Option<ListedCells>> = rows.header.iter().map(|_| None).collect();
    for &Wanted { index, purpose, .. } in wanted {
        columns[index] =
            Some(ListedCells { builder: ColumnBuilder::new(rows, index, purpose), rows: Vec::new() });
    }
    let stage = control.stage("reading rows", 0);
    let mut count: u32 = 0;
    while let Some(row) = sparse.next_row()? {
        for cell in row.cells {
            let Some(column) = &mut columns[cell.column] else { continue };
            column.builder.add_cell(rows, cell.text.as_deref(), row.place)?;
            column.rows.push(count);
        }
        count += 1;
        if count.is_multiple_of(ROWS_PER_REPORT) {
            stage.advance(ROWS_PER_REPORT as usize)?;
        }
    }
    let length = count as usize;
    let mut cells = Vec::with_capacity(wanted.len());
    for (&Wanted { index, .. }, mut column) in wanted.iter().zip(columns.into_iter().flatten()) {
        if column.rows.len() == length {
            cells.push(column.builder.finish(rows, notices)?);
            continue;
        }
        // One more cell stands for all that are not listed.
        column.builder.add_cell(rows, sparse.unlisted(index).as_deref(), 0)?;
        cells.push(match column.builder.finish(rows, notices)? {
            Cells::Numeric(numbers) => Cells::Numeric(sparse_numbers(spread(&numbers, column.rows, length))),
            Cells::Nominal(Nominal { codes, names }) => {
                Cells::Nominal(Nominal { codes: spread(&codes, column.rows, length).into(), names })
            }
        });
    }
    Ok(Body { rows: length, cells })
}

/// Puts the cells in their rows, and the last of them in every other row.
fn spread<T: Copy>(cells: &Values<T>, rows: Vec<u32>, length: usize) -> Sparse<T> {
    let cells = cells.stored();
    Sparse { length, fill: cells[rows.len()], values: cells[..rows.len()].to_vec(), rows }
}

/// Numbers stay sparse only around 0.
fn sparse_numbers(numbers: Sparse<f64>) -> Values<f64> {
    if numbers.fill == 0.0 { numbers.into() } else { Values::Dense(numbers.to_dense()) }
}

/// The words for a missing value that are numbers, such as `-999`. They also apply to `-999.0`, and to
/// numbers that a file stores as such.
fn numbers_that_mean_missing(read: &ReadOptions) -> Vec<f64> {
    read.missing.iter().flatten().filter_map(|word| word.trim().parse().ok()).collect()
}

fn blank_out(column: &mut Column, missing: &[f64]) {
    if let Cells::Numeric(numbers) = &mut column.cells
        && !missing.is_empty()
    {
        for number in numbers.stored_mut().iter_mut().filter(|number| missing.contains(number)) {
            *number = f64::NAN;
        }
    }
}
