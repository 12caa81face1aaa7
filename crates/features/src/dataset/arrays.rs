//! Datasets from plain numbers.

use ndarray::{ArrayView1, ArrayView2};
use whichalgo_core::control::Control;
use whichalgo_core::error::{Result, bail};
use whichalgo_tables::table::Table;
use whichalgo_tables::{ReadOptions, Source};

use super::column::{Cells, Column};
use super::column_set::{ColumnSet, kept_positions};
use super::options::{DatasetOptions, TargetChoice};
use super::read::FileColumns;
use super::sparse_matrix::SparseMatrix;
use super::values::Values;
use super::{Dataset, memory};

/// The name of a target that comes apart from the attributes.
const TARGET: &str = "y";

impl Dataset {
    /// Reads numeric attributes, one row per example, with NaN for a missing cell.
    ///
    /// The attributes are named `x0`, `x1` and so on, and the target `y`. Without `target` the dataset has
    /// none, unless `options` names one of the attributes.
    pub fn from_ndarray(
        name: &str,
        attributes: ArrayView2<'_, f64>,
        target: Option<ArrayView1<'_, f64>>,
        options: &DatasetOptions,
    ) -> Result<Self> {
        memory::check_dense(attributes.nrows(), attributes.ncols())?;
        let columns = dense_columns(attributes);
        from_unnamed(name, attributes.nrows(), columns, target.map(|target| target.to_vec()), options)
    }

    /// Reads numeric attributes from a sparse matrix, and keeps them sparse. Names and target are as in
    /// [`from_ndarray`](Self::from_ndarray).
    ///
    /// ```
    /// use whichalgo::{Dataset, DatasetOptions, SparseMatrix};
    ///
    /// // Four rows of 1,000 columns, with three cells that are not 0.
    /// let counts = SparseMatrix::from_csr(1000, &[0, 1, 1, 3, 3], &[7, 2, 999], &[1.0, 4.0, 2.0])?;
    /// let dataset = Dataset::from_sparse("mail", counts, Some(&[0.0, 1.0, 0.0, 1.0]), &DatasetOptions::new())?;
    /// assert_eq!((dataset.row_count(), dataset.attribute_names().len()), (4, 1000));
    /// # Ok::<(), whichalgo::Error>(())
    /// ```
    pub fn from_sparse(
        name: &str,
        attributes: SparseMatrix,
        target: Option<&[f64]>,
        options: &DatasetOptions,
    ) -> Result<Self> {
        let rows = attributes.row_count();
        from_unnamed(name, rows, attributes.into_columns(), target.map(<[f64]>::to_vec), options)
    }

    /// As [`from_sparse`](Self::from_sparse), followed by the columns of a table with the same rows.
    ///
    /// Those may be of any type, and the last is the target unless `options` says otherwise.
    pub fn from_sparse_and_table(
        name: &str,
        attributes: SparseMatrix,
        table: &Table,
        options: &DatasetOptions,
    ) -> Result<Self> {
        let rows = attributes.row_count();
        let source = Source::table(name, table.clone());
        let further =
            FileColumns::read(&source, &ReadOptions::new(), &DatasetOptions::new(), &Control::new())?;
        if further.rows != rows {
            bail!("the table has {} rows, and the matrix {rows}; give both the same rows", further.rows);
        }
        let mut columns = numeric_columns(attribute_names(), attributes.into_columns());
        for column in further.columns {
            columns.push(Column { position: columns.len(), ..column });
        }
        let columns = without_dropped(columns, options)?;
        ColumnSet::new(rows, columns, further.schema.as_deref(), further.notices)?.dataset(name, options)
    }

    /// Reads numeric cells, row after row, with NaN for a missing one. The target is one of the `columns`.
    pub fn from_slice(name: &str, columns: &[&str], cells: &[f64], options: &DatasetOptions) -> Result<Self> {
        let width = columns.len();
        let rows = cells.len().checked_div(width).unwrap_or_default();
        if width == 0 || rows * width != cells.len() {
            let count = cells.len();
            bail!("{count} cells do not fill rows of {width} columns; give one cell per row and column");
        }
        memory::check_dense(rows, width)?;
        let cells = ArrayView2::from_shape((rows, width), cells).expect("the cells fill the rows");
        let columns = numeric_columns(columns.iter().map(|&name| name.into()), dense_columns(cells));
        ColumnSet::new(rows, without_dropped(columns, options)?, None, Vec::new())?.dataset(name, options)
    }
}

fn dense_columns(cells: ArrayView2<'_, f64>) -> Vec<Values<f64>> {
    /// So many rows stay in the cache while every column takes its cells from them.
    const BAND: usize = 256;
    let mut columns: Vec<Vec<f64>> = (0..cells.ncols()).map(|_| Vec::with_capacity(cells.nrows())).collect();
    for band in cells.axis_chunks_iter(ndarray::Axis(0), BAND) {
        for (column, part) in columns.iter_mut().zip(band.columns()) {
            column.extend(part.iter().copied());
        }
    }
    columns.into_iter().map(Values::Dense).collect()
}

fn from_unnamed(
    name: &str,
    rows: usize,
    attributes: Vec<Values<f64>>,
    target: Option<Vec<f64>>,
    options: &DatasetOptions,
) -> Result<Dataset> {
    let mut columns = numeric_columns(attribute_names(), attributes);
    let mut options = options.clone();
    if matches!(options.target, TargetChoice::Last) {
        options = if target.is_some() { options.target(TARGET) } else { options.no_target(true) };
    }
    if let Some(target) = target {
        if target.len() != rows {
            bail!("there are {} targets for {rows} rows; give one target per row", target.len());
        }
        columns.push(numeric_column(TARGET.into(), columns.len(), Values::Dense(target)));
    }
    ColumnSet::new(rows, without_dropped(columns, &options)?, None, Vec::new())?.dataset(name, &options)
}

fn attribute_names() -> impl Iterator<Item = String> {
    (0_usize..).map(|column| format!("x{column}"))
}

fn numeric_columns(names: impl Iterator<Item = String>, columns: Vec<Values<f64>>) -> Vec<Column> {
    let named = names.zip(columns).enumerate();
    named.map(|(position, (name, numbers))| numeric_column(name, position, numbers)).collect()
}

fn numeric_column(name: String, position: usize, numbers: Values<f64>) -> Column {
    Column { name, position, cells: Cells::Numeric(numbers), declared_nominal: false }
}

fn without_dropped(mut columns: Vec<Column>, options: &DatasetOptions) -> Result<Vec<Column>> {
    let names: Vec<&str> = columns.iter().map(|column| column.name.as_str()).collect();
    let kept = kept_positions(&names, options)?;
    columns.retain(|column| kept.binary_search(&column.position).is_ok());
    Ok(columns)
}
