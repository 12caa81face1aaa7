//! Datasets as tables and files.

use std::fmt::Write as _;
use std::io::{self, BufWriter, Write};
use std::path::Path;
use std::sync::Arc;

use arrow_array::{DictionaryArray, Int32Array, StringArray};
use whichalgo_core::draft::replace_file;
use whichalgo_core::error::Result;
use whichalgo_tables::Format;
use whichalgo_tables::table::{Columns, Table};
use whichalgo_tables::write_error;

use super::column::{Cells, Column, MISSING, Nominal};
use super::{Dataset, memory};

impl Dataset {
    /// The attributes in their order and then the target, with nominal columns as dictionaries.
    pub fn to_table(&self) -> Table {
        self.attributes().chain(self.target.as_deref()).fold(Columns::new(), add_column).table(Vec::new())
    }

    /// Writes the attributes and then the target, as `.arff` or in a `Format`.
    ///
    /// ARFF, Parquet and Arrow IPC keep nominal columns nominal even where their values look like numbers.
    pub fn save(&self, path: impl AsRef<Path>) -> Result<()> {
        let path = path.as_ref();
        if is_arff(path) {
            return replace_file(path, |file| self.write_arff(file).map_err(write_error));
        }
        memory::check_dense(self.rows, self.attributes.len())?;
        self.to_table().save(path)
    }

    /// Fails where [`save`](Self::save) would not know the file's format.
    #[doc(hidden)]
    pub fn check_file_ending(path: &Path) -> Result<()> {
        if is_arff(path) { Ok(()) } else { Format::from_path(path).map(drop) }
    }

    fn write_arff(&self, file: impl Write) -> io::Result<()> {
        let mut file = BufWriter::new(file);
        let columns = self.attributes().chain(self.target.as_deref());
        let columns: Vec<ArffColumn> = columns.map(ArffColumn::new).collect();
        writeln!(file, "@relation {}", quoted(&self.name))?;
        for column in &columns {
            column.declare(&mut file)?;
        }
        writeln!(file, "@data")?;
        for row in 0..self.rows {
            for (position, column) in columns.iter().enumerate() {
                column.write_cell(&mut file, row)?;
                file.write_all(if position + 1 < columns.len() { b"," } else { b"\n" })?;
            }
        }
        file.flush()
    }
}

fn add_column(table: Columns, column: &Column) -> Columns {
    match &column.cells {
        Cells::Numeric(numbers) => table.number(&column.name, numbers.dense().iter().copied()),
        Cells::Nominal(Nominal { codes, names }) => {
            let keys: Int32Array =
                codes.dense().iter().map(|&code| (code != MISSING).then_some(code as i32)).collect();
            let names = Arc::new(StringArray::from_iter_values(names));
            table.array(&column.name, Arc::new(DictionaryArray::new(keys, names)))
        }
    }
}

fn is_arff(path: &Path) -> bool {
    path.extension().is_some_and(|ending| ending.eq_ignore_ascii_case("arff"))
}

struct ArffColumn<'a> {
    column: &'a Column,
    /// The nominal values, quoted.
    values: Vec<String>,
}

impl<'a> ArffColumn<'a> {
    fn new(column: &'a Column) -> Self {
        let names = column.nominal().into_iter().flat_map(|nominal| &nominal.names);
        Self { column, values: names.map(|name| quoted(name)).collect() }
    }

    fn declare(&self, file: &mut impl Write) -> io::Result<()> {
        let name = quoted(&self.column.name);
        match self.column.cells {
            Cells::Numeric(_) => writeln!(file, "@attribute {name} numeric"),
            Cells::Nominal(_) => writeln!(file, "@attribute {name} {{{}}}", self.values.join(",")),
        }
    }

    fn write_cell(&self, file: &mut impl Write, row: usize) -> io::Result<()> {
        match &self.column.cells {
            _ if self.column.is_missing(row) => write!(file, "?"),
            Cells::Numeric(numbers) => write!(file, "{:?}", numbers.get(row)),
            Cells::Nominal(nominal) => write!(file, "{}", self.values[nominal.codes.get(row) as usize]),
        }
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
