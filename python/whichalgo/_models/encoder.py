"""Turns a raw table into the columns that learners take. The library's fitted schema says what each means."""

from typing import Any, Self

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
from sklearn.base import BaseEstimator, TransformerMixin
from sklearn.utils.validation import check_is_fitted

from .. import _native
from .._errors import InputError
from .._frames import as_table, check_lengths
from .._labels import Labels
from .._pickles import OfOneRelease, of_another_release
from .learner import Array, Columns

_MICROSECONDS_PER_DAY = 86_400e6
# The boosters hold 32-bit numbers.
_LARGEST = 1e37
_MOST_REASONS_SHOWN = 8


class TableEncoder(OfOneRelease, TransformerMixin, BaseEstimator):
    """Codes categories, splits dates into their parts, and leaves out the columns that teach nothing.

    `ignored_` names the columns that were left out, and `time_column_` the one that orders the rows, if any.
    """

    def fit(self, X: Any, y: Any = None) -> Self:
        self.fit_transform(X, y)
        return self

    def fit_transform(self, X: Any, y: Any = None) -> Columns:
        table = as_table(X)
        schema = _native.Schema.fit(table, None if y is None else _target_table(y, table.num_rows))
        if not schema.level_counts:
            raise _nothing_to_learn_from(schema)
        typed = pa.table(schema.read(table))
        parts = [_parts(column) for column in typed.columns]
        self.schema_ = schema
        self.columns_: list[str] = table.column_names
        self.n_features_in_ = table.num_columns
        self.ignored_ = [name for name, _ in schema.left_out]
        self.time_column_ = None if schema.time_column is None else typed.column_names[schema.time_column]
        # Of a date's parts, the hour is often constant.
        self.varying_ = [len(own) == 1 or _varies(part) for own in parts for part in own]
        return self._columns(parts)

    def transform(self, X: Any) -> Columns:
        check_is_fitted(self)
        typed = pa.table(self.schema_.read(self._with_fitted_names(as_table(X))))
        return self._columns([_parts(column) for column in typed.columns])

    def _with_fitted_names(self, table: pa.Table) -> pa.Table:
        """A matrix has no names, so where either table is one, the columns go by position."""
        names = table.column_names
        if len(names) != len(self.columns_) or set(names) == set(self.columns_):
            return table
        unnamed = [f"x{position}" for position in range(len(names))]
        return table.rename_columns(self.columns_) if unnamed in (names, self.columns_) else table

    def _columns(self, parts: list[list[Array]]) -> Columns:
        levels = np.repeat(self.schema_.level_counts, [len(own) for own in parts])
        every_part = (part for own in parts for part in own)
        kept = [part for part, varies in zip(every_part, self.varying_, strict=True) if varies]
        values = np.column_stack(kept).astype(float, copy=False)
        time_column = self.schema_.time_column
        times = None if time_column is None else parts[time_column][0]
        return Columns(values.clip(-_LARGEST, _LARGEST, out=values), levels[self.varying_], times=times)


def __getattr__(name: str) -> object:
    # Pickles from before `_pickles` have no check, but name one of these.
    raise of_another_release() if name in ("_Categories", "_Dates", "_Numbers") else AttributeError(name)


def _target_table(y: Any, rows: int) -> pa.Table:
    labels = Labels.of(y)
    check_lengths(rows, len(labels.is_known))
    return pa.table({"y": pa.array(labels.classes().codes, mask=~labels.is_known)})


def _nothing_to_learn_from(schema: _native.Schema) -> InputError:
    reasons = [f"{name!r} {reason}" for name, reason in schema.left_out]
    shown = reasons[:_MOST_REASONS_SHOWN]
    if len(reasons) > len(shown):
        shown.append(f"{len(reasons) - len(shown)} more are of no use either")
    return InputError(
        f"X has no usable column: {', '.join(shown) or 'it has none at all'}; "
        "pass a column of numbers, dates or repeated names"
    )


def _parts(column: pa.ChunkedArray) -> list[Array]:
    """A date is its day, and its place in the year, the month, the week and the day."""
    if not pa.types.is_timestamp(column.type):
        return [column.to_numpy()]
    days = column.cast(pa.int64()).to_numpy() / _MICROSECONDS_PER_DAY
    places = [pc.day_of_year(column), pc.day(column), pc.day_of_week(column), pc.hour(column)]
    return [days, *(place.to_numpy() for place in places)]


def _varies(cells: Array) -> bool:
    known = cells[~np.isnan(cells)]
    return len(known) > 0 and (len(known) < len(cells) or bool(known.min() < known.max()))
