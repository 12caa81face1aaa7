//! Datasets from plain numbers.

use ndarray::{ArrayView1, ArrayView2};

use super::column::{Cells, Column};
use super::column_set::{ColumnSet, kept_positions};
use super::options::{DatasetOptions, TargetChoice};
use super::sparse_matrix::SparseMatrix;
use super::values::Values;
use super::{Dataset, memory};
use crate::error::{Result, bail};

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
        from_named(name, rows, columns, dense_columns(cells), options)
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
    mut columns: Vec<Values<f64>>,
    target: Option<Vec<f64>>,
    options: &DatasetOptions,
) -> Result<Dataset> {
    let mut names: Vec<String> = (0..columns.len()).map(|column| format!("x{column}")).collect();
    let mut options = options.clone();
    if matches!(options.target, TargetChoice::Last) {
        options = if target.is_some() { options.target(TARGET) } else { options.no_target() };
    }
    if let Some(target) = target {
        if target.len() != rows {
            bail!("there are {} targets for {rows} rows; give one target per row", target.len());
        }
        names.push(TARGET.into());
        columns.push(Values::Dense(target));
    }
    let names: Vec<&str> = names.iter().map(String::as_str).collect();
    from_named(name, rows, &names, columns, &options)
}

fn from_named(
    name: &str,
    rows: usize,
    names: &[&str],
    columns: Vec<Values<f64>>,
    options: &DatasetOptions,
) -> Result<Dataset> {
    let kept = kept_positions(names, options)?;
    let columns =
        columns.into_iter().enumerate().filter(|(position, _)| kept.binary_search(position).is_ok());
    let named = columns.map(|(position, numbers)| Column {
        name: names[position].into(),
        position,
        cells: Cells::Numeric(numbers),
        declared_nominal: false,
    });
    ColumnSet::new(rows, named.collect(), None, Vec::new())?.dataset(name, options)
}
