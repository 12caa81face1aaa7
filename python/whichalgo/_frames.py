"""Turns the data that people hold (pandas, polars, Arrow, NumPy, lists) into Arrow."""

import os
import sys
from collections.abc import Mapping, Set
from operator import attrgetter
from typing import Any

import numpy as np
import pyarrow as pa

from ._errors import InputError, of_kind


def as_table(data: Any) -> pa.Table:
    """Any table or matrix. A matrix's columns are named x0, x1 and so on."""
    if isinstance(data, pa.Table):
        return _with_plain_columns(data)
    if is_path(data):
        raise InputError(f"expected data, found the path {data!r}; whichalgo.load() reads it as X and y")
    if is_pandas(data, "DataFrame") or isinstance(data, Mapping):
        return _from_columns([(str(name), cells) for name, cells in data.items()])
    if hasattr(data, "__arrow_c_stream__") and len(getattr(data, "shape", "2d")) == 2:
        return _from_stream(data)
    matrix = _as_matrix(data)
    if matrix.dtype.names:
        return _from_columns([(name, matrix[name]) for name in matrix.dtype.names])
    if matrix.ndim != 2:
        raise InputError(
            f"expected a table or a matrix of rows by columns, found {type(data).__name__} with "
            f"{matrix.ndim} dimensions; pass a data frame, an Arrow table or a two-dimensional array"
        )
    return _from_columns([(f"x{position}", cells) for position, cells in enumerate(matrix.T)])


def as_target(y: Any) -> pa.ChunkedArray:
    """One class per row, null where it is missing."""
    shape: tuple[int, ...] = getattr(y, "shape", ())
    if len(shape) == 2:
        if shape[1] != 1:
            raise InputError(f"y has {shape[1]} columns; pass one column with the class of each row")
        y = as_table(y).column(0)
    classes = decoded(_as_column("y", y))
    if pa.types.is_floating(classes.type):
        return pa.chunked_array([pa.array(classes.to_numpy(), from_pandas=True)])
    return classes


def as_dataset(X: Any, y: Any) -> pa.Table:
    """The columns of `X`, and then `y` if there is one."""
    table = as_table(X)
    if y is None:
        return table
    target, name = as_target(y), "y"
    check_lengths(table.num_rows, len(target))
    while name in table.column_names:
        name += "_"
    return table.append_column(name, target)


def take(X: Any, rows: Any) -> Any:
    """Some rows of `X`, in its own type where it has one that scikit-learn knows."""
    if is_pandas(X, "DataFrame"):
        return X.iloc[rows]
    if hasattr(X, "tocsr"):
        return X.tocsr()[rows]
    if isinstance(X, np.ndarray) or type(X).__module__.startswith("polars.dataframe"):
        return X[rows]
    table = as_table(X)
    plain = [decoded(column) if pa.types.is_string_view(column.type) else column for column in table.columns]
    return pa.table(plain, names=table.column_names).take(rows)


def row_count(X: Any) -> int:
    """A sparse matrix has no length."""
    return int(X.shape[0] if hasattr(X, "tocsr") else len(X))


def check_lengths(rows: int, classes: int) -> None:
    if rows != classes:
        raise InputError(f"X has {rows} rows but y has {classes}; pass one class for each row")


def decoded(column: pa.ChunkedArray) -> pa.ChunkedArray:
    """The values of a categorical column, in types that every Arrow kernel takes."""
    if pa.types.is_dictionary(column.type):
        kind = _plain(column.type.value_type)
        return pa.chunked_array(
            [part.dictionary.cast(kind).take(part.indices) for part in column.chunks], kind
        )
    kind = _plain(column.type)
    return column if kind == column.type else column.cast(kind)


def is_path(data: Any) -> bool:
    return isinstance(data, str | os.PathLike)


def is_sparse(data: Any) -> bool:
    """Whether it is a SciPy sparse matrix of real numbers."""
    return hasattr(data, "tocsc") and len(data.shape) == 2 and data.dtype.kind in "biuf"


def is_pandas(data: Any, kind: str) -> bool:
    return "pandas" in sys.modules and isinstance(data, attrgetter(kind)(sys.modules["pandas"]))


def _plain(kind: pa.DataType) -> pa.DataType:
    return pa.large_string() if pa.types.is_string_view(kind) else kind


def _as_matrix(data: Any) -> Any:
    if hasattr(data, "toarray"):
        return data.toarray()
    # As objects, the numbers in a list of mixed rows do not turn into text.
    return np.array(data, dtype=object) if isinstance(data, list | tuple) else np.asanyarray(data)


def _from_stream(data: Any) -> pa.Table:
    try:
        return _with_plain_columns(pa.table(data))
    except (pa.ArrowException, TypeError) as cause:
        raise InputError(f"{type(data).__name__} is not a table of named columns: {cause}") from cause


def _with_plain_columns(table: pa.Table) -> pa.Table:
    if pa.bool8() not in table.schema.types:
        return table
    return pa.table([_without_extension(column) for column in table.columns], names=table.column_names)


def _from_columns(named: list[tuple[str, Any]]) -> pa.Table:
    columns = [_as_column(name, cells) for name, cells in named]
    if len({len(column) for column in columns}) > 1:
        raise InputError("the columns differ in length; give each one a value for every row")
    return pa.table(columns, names=[name for name, _ in named])


def _as_column(name: str, cells: Any) -> pa.ChunkedArray:
    if isinstance(cells, str | bytes | Set | Mapping):
        message = f"column {name!r} is a {type(cells).__name__}; give a list with one value per row"
        raise of_kind("input", message, [("column", name)])
    try:
        if isinstance(cells, np.ndarray) and cells.ndim == 2 and cells.dtype.kind in "fiu":
            cells = _as_vectors(cells)
        elif isinstance(cells, np.ndarray):
            cells = _native_numbers(cells)
        elif is_pandas(getattr(cells, "array", cells), "api.extensions.ExtensionArray"):
            cells = _plain_series(sys.modules["pandas"].Series(cells, copy=False))
        elif hasattr(cells, "__arrow_c_stream__"):
            cells = pa.chunked_array(cells)
        if not isinstance(cells, pa.Array | pa.ChunkedArray):
            cells = pa.array(cells, from_pandas=True)
    except (pa.ArrowException, TypeError, ValueError, OverflowError) as cause:
        message = (
            f"column {name!r} has an unsupported type, or mixes types ({cause}); "
            "convert it to numbers or to text, or drop it"
        )
        raise of_kind("input", message, [("column", name)]) from cause
    return _without_extension(cells if isinstance(cells, pa.ChunkedArray) else pa.chunked_array([cells]))


def _as_vectors(matrix: Any) -> pa.Array:
    """A matrix as one column, with a vector for each of its rows."""
    numbers = np.ascontiguousarray(matrix, dtype=np.float32)
    return pa.FixedSizeListArray.from_arrays(numbers.reshape(-1), numbers.shape[1])


def _native_numbers(cells: Any) -> Any:
    """Arrow has no foreign byte order, and no float of more than eight bytes."""
    if cells.dtype.kind == "f" and cells.dtype.itemsize > 8:
        return cells.astype(np.float64)
    return cells if cells.dtype.isnative else cells.astype(cells.dtype.newbyteorder("="))


def _plain_series(series: Any) -> Any:
    """The same values without the types that only pandas has."""
    pandas = sys.modules["pandas"]
    if isinstance(series.dtype, pandas.SparseDtype):
        series = series.sparse.to_dense()
    if isinstance(series.dtype, pandas.PeriodDtype):
        return series.dt.to_timestamp()
    if isinstance(series.dtype, pandas.IntervalDtype):
        series = series.astype("category")
    if series.dtype == "category" and series.cat.categories.dtype.kind == "O":
        # Such categories may be any objects, as the intervals of `pandas.cut` are.
        return series.cat.rename_categories(str)
    if isinstance(series.dtype, np.dtype) and series.dtype.kind in "fiu":
        return _native_numbers(series.to_numpy())
    return series


def _without_extension(column: pa.ChunkedArray) -> pa.ChunkedArray:
    """The library sees only the storage of an extension type, which for booleans is numbers."""
    return column.cast(pa.bool_()) if column.type == pa.bool8() else column
