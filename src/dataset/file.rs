//! Datasets from and to files.

use std::fmt::Write as _;
use std::io::{BufWriter, Write as _};
use std::path::Path;
use std::sync::Arc;

use rayon::prelude::*;

use super::column::{Cells, Column};
use super::gather::Gatherer;
use super::{Dataset, DatasetOptions, Source, inspect, source};
use crate::control::Control;
use crate::error::{Error, Result};
use crate::files::{self, Kind, ReadOptions, Rows, limits};
use crate::message::notice;

impl Dataset {
    /// Reads CSV, TSV, ARFF, Parquet, Arrow IPC or xlsx, with or without gzip. The problem is named after the file.
    ///
    /// Where the file does not declare it, a column is numeric if its cells are numbers or ISO dates.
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
        source: impl Into<files::Source>,
        read: &ReadOptions,
        options: &DatasetOptions,
    ) -> Result<Self> {
        let source = source.into();
        let columns = Source::read(&source, read, options, &Control::new())?;
        columns.dataset(&source.stem(), options).map_err(|error| error.in_file(source))
    }

    /// Writes the attributes and then the target, as `.arff` or in a [`Format`](crate::Format).
    ///
    /// ARFF, Parquet and Arrow IPC keep nominal columns nominal even where their values look like numbers.
    pub fn save(&self, path: impl AsRef<Path>) -> Result<()> {
        let path = path.as_ref();
        if !path.extension().is_some_and(|ending| ending.eq_ignore_ascii_case("arff")) {
            return self.to_table().save(path);
        }
        files::replace_file(path, |file| self.write_arff(file).map_err(files::write_error))
    }

    fn write_arff(&self, file: &mut std::fs::File) -> std::io::Result<()> {
        let mut file = BufWriter::new(file);
        let columns: Vec<&Column> = self.attributes().chain(self.target.as_deref()).collect();
        let values = |column: &&Column| {
            column.nominal().iter().flat_map(|nominal| &nominal.names).map(|name| quoted(name)).collect()
        };
        let values: Vec<Vec<String>> = columns.iter().map(values).collect();
        writeln!(file, "@relation {}", quoted(&self.name))?;
        for (column, values) in columns.iter().zip(&values) {
            let declared = column.nominal().map_or("numeric".into(), |_| format!("{{{}}}", values.join(",")));
            writeln!(file, "@attribute {} {declared}", quoted(&column.name))?;
        }
        writeln!(file, "@data")?;
        for row in 0..self.rows {
            for (position, (column, values)) in columns.iter().zip(&values).enumerate() {
                let end = if position + 1 < columns.len() { ',' } else { '\n' };
                match &column.cells {
                    _ if column.is_missing(row) => write!(file, "?{end}"),
                    Cells::Numeric(numbers) => write!(file, "{:?}{end}", numbers[row]),
                    Cells::Nominal(nominal) => write!(file, "{}{end}", values[nominal.codes[row] as usize]),
                }?;
            }
        }
        file.flush()
    }
}

fn quoted(text: &str) -> String {
    let mut quoted = String::from("'");
    for symbol in text.chars() {
        match symbol {
            '\'' | '\\' | '\n' | '\r' | '\t' => _ = write!(quoted, "{}", symbol.escape_default()),
            _ => quoted.push(symbol),
        }
    }
    quoted + "'"
}

impl Source {
    /// Reads all but the columns that `options` drops, a block of rows at a time.
    pub fn read(
        source: &files::Source,
        read: &ReadOptions,
        options: &DatasetOptions,
        control: &Control,
    ) -> Result<Arc<Self>> {
        let mut rows = Rows::open_dataset(source, read)?;
        let at_source = |error: Error| error.in_file(source);
        let named = name_columns(&mut rows);
        declare_kinds(&mut rows, read)?;
        let names: Vec<&str> = named.iter().map(|&column| rows.header[column].as_str()).collect();
        let kept = source::kept_positions(&names, options).map_err(at_source)?;
        for field in rows.schema.iter().flat_map(|schema| kept.iter().map(|&at| schema.field(named[at]))) {
            if field.data_type().is_nested() {
                let name = field.name();
                let kind = field.data_type();
                let cause =
                    format!("its type, {kind}, is neither a number nor a name; leave it out with --drop");
                return Err(at_source(Error::input(cause).at(format_args!("column {name:?}"))));
            }
        }
        let mut gatherers: Vec<Gatherer> =
            kept.iter().map(|&position| Gatherer::new(&rows, named[position])).collect();
        let mut count = 0;
        while let Some(block) = rows.next_block()? {
            control.check()?;
            count += block.len();
            limits::check_cells(rows.length.unwrap_or(0).max(count), kept.len()).map_err(at_source)?;
            // Collected first, so that the error is the first column's whichever thread finds one.
            let added: Vec<Result<()>> =
                gatherers.par_iter_mut().map(|gatherer| gatherer.add(&rows, &block)).collect();
            added.into_iter().collect::<Result<()>>()?;
        }
        let mut columns = Vec::new();
        let mut free_text = Vec::new();
        let mut notices = Vec::new();
        for (gatherer, position) in gatherers.into_iter().zip(kept) {
            let name = rows.header[named[position]].clone();
            let kind = rows.kinds[named[position]];
            let column = Column { name, position, cells: gatherer.finish(&rows, &mut notices)? };
            if kind != Kind::Nominal && column.nominal().is_some_and(inspect::is_free_text) {
                free_text.push(position);
            }
            columns.push(column);
        }
        // A dataset's notices are shown under its name.
        let about_file = rows.notices.iter().map(|notice| notice.clone().without_place(&rows.name));
        Self::new(count, columns, free_text, about_file.chain(notices).collect()).map_err(at_source)
    }
}

/// Names the columns that have no name, and returns all but the row labels that pandas and R add.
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
    for (names, kind, flag) in
        [(&read.nominal, Kind::Nominal, "--nominal"), (&read.numeric, Kind::Number, "--numeric")]
    {
        for name in names {
            let column = rows.require(name, &format!("check {flag}"))?;
            rows.kinds[column] = kind;
        }
    }
    Ok(())
}
