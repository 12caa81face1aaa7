"""Reads the columns of a table for a model."""

from typing import Any

import numpy as np
import pyarrow as pa

from ._errors import InputError


def aligned(table: pa.Table, columns: list[str]) -> pa.Table:
    """The columns in the order of training: by name where the names are there, else by position."""
    if table.column_names == columns:
        return table
    if set(columns) <= set(table.column_names):
        return table.select(columns)
    unnamed = [f"x{position}" for position in range(table.num_columns)]
    if table.num_columns == len(columns) and unnamed in (table.column_names, columns):
        return table
    absent = [name for name in columns if name not in table.column_names]
    raise InputError(f"X lacks the columns {absent[:8]}; pass the columns that the model was fitted on")


def is_text(kind: pa.DataType) -> bool:
    return kind in (pa.string(), pa.large_string(), pa.string_view())


def is_nominal(kind: pa.DataType) -> bool:
    return bool(is_text(kind) or pa.types.is_dictionary(kind) or pa.types.is_boolean(kind))


def as_numbers(name: str, column: pa.ChunkedArray) -> Any:
    try:
        if pa.types.is_temporal(column.type):
            return _seconds(column)
        if column.type != pa.float64():
            column = column.cast(pa.float64(), safe=False)
    except pa.ArrowException as cause:
        if is_nominal(column.type):
            raise InputError(
                f"column {name!r} holds text where numbers are expected ({cause}); convert it to numbers"
            ) from cause
        raise InputError(
            f"column {name!r} has the unsupported type {column.type} where numbers are expected; "
            "convert it to numbers or to text, or drop it"
        ) from cause
    return column.to_numpy()


def _seconds(column: pa.ChunkedArray) -> Any:
    ticks = column.cast(pa.int32() if column.type.bit_width == 32 else pa.int64())
    unit: Any = getattr(column.type, "unit", "D" if column.type == pa.date32() else "ms")
    return ticks.to_numpy() * (np.timedelta64(1, unit) / np.timedelta64(1, "s"))
