"""Turns a raw table into the columns that learners take."""

import warnings
from dataclasses import dataclass
from typing import Any, Self

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
from sklearn.base import BaseEstimator, TransformerMixin
from sklearn.utils.validation import check_is_fitted

from .._columns import aligned, as_numbers, is_nominal, is_text
from .._frames import as_table, decoded
from . import text_cells
from .learner import Array, Columns

_MOST_LEVELS = 1024
# A category of one row teaches nothing, and those rows together show what an unseen one is like.
_LEAST_ROWS_PER_LEVEL = 2
_LEAST_ROWS_FOR_IDENTIFIERS = 20
_SECONDS_PER_DAY = 86_400
# The boosters hold 32-bit numbers.
_LARGEST = 1e37


@dataclass(frozen=True)
class _Numbers:
    name: str
    has_words: bool = False
    """Whether the numbers came as text, in which words stand for gaps."""

    def levels(self) -> list[int]:
        return [0]

    def encode(self, column: pa.ChunkedArray) -> list[Array]:
        cells = text_cells.without_words(column) if self.has_words else column
        numbers = np.asarray(as_numbers(self.name, cells), dtype=float)
        return [np.where(np.isinf(numbers), np.nan, numbers.clip(-_LARGEST, _LARGEST))]


@dataclass(frozen=True)
class _Dates:
    """A date is its day, and its place in the year, the month, the week and the day."""

    name: str

    def levels(self) -> list[int]:
        return [0] * 5

    def encode(self, column: pa.ChunkedArray) -> list[Array]:
        moments = _as_moments(column)
        if moments is None:
            moments = _as_moments(text_cells.without_words(column))
        if moments is None:
            moments = text_cells.days_of(self.name, column)
        days = as_numbers(self.name, moments) / _SECONDS_PER_DAY
        parts = [pc.day_of_year(moments), pc.day(moments), pc.day_of_week(moments), pc.hour(moments)]
        return [days, *(as_numbers(self.name, part) for part in parts)]


@dataclass(frozen=True)
class _Categories:
    """Codes go by falling frequency. The last is for rare and unseen names, and a gap is a name."""

    names: list[str | None]
    is_boolean: bool

    def levels(self) -> list[int]:
        return [len(self.names) + 1]

    def encode(self, column: pa.ChunkedArray) -> list[Array]:
        is_numeric = pa.types.is_integer(column.type) or pa.types.is_floating(column.type)
        if self.is_boolean and is_numeric:
            column = column.cast(pa.bool_())
        codes = pc.index_in(_as_text(column), pa.array(self.names, pa.large_string()), skip_nulls=False)
        return [codes.fill_null(len(self.names)).to_numpy()]


class TableEncoder(TransformerMixin, BaseEstimator):
    """Codes categories, splits dates into their parts, and leaves out identifiers and constant columns.

    `ignored_` names the columns that were left out.
    """

    def fit(self, X: Any, y: Any = None) -> Self:
        table = as_table(X)
        self.columns_: list[str] = table.column_names
        self.n_features_in_ = table.num_columns
        codings = [_coding(name, column) for name, column in zip(self.columns_, table.columns, strict=True)]
        self.codings_ = {position: coding for position, coding in enumerate(codings) if coding}
        self.ignored_ = [name for name, coding in zip(self.columns_, codings, strict=True) if not coding]
        self.varying_ = [_varies(cells) for cells in self._encode(table)]
        return self

    def transform(self, X: Any) -> Columns:
        check_is_fitted(self)
        table = aligned(self._with_ignored_columns(as_table(X)), self.columns_)
        if not any(self.varying_):
            # Every learner needs a column, and learns the average from a constant one.
            return Columns(np.zeros((table.num_rows, 1)), np.zeros(1, dtype=int))
        levels = np.concatenate([coding.levels() for coding in self.codings_.values()])
        kept = [cells for cells, varies in zip(self._encode(table), self.varying_, strict=True) if varies]
        return Columns(np.column_stack(kept).astype(float, copy=False), levels[self.varying_])

    def _with_ignored_columns(self, table: pa.Table) -> pa.Table:
        """New rows need not bring the columns that were left out."""
        absent = set(self.columns_) - set(table.column_names)
        if absent <= set(self.ignored_):
            for name in absent:
                table = table.append_column(name, pa.nulls(table.num_rows))
        return table

    def _encode(self, table: pa.Table) -> list[Array]:
        parts = (coding.encode(decoded(table.column(at))) for at, coding in self.codings_.items())
        return [cells for part in parts for cells in part]


def _coding(name: str, column: pa.ChunkedArray) -> _Numbers | _Dates | _Categories | None:
    cells = decoded(column)
    if cells.null_count == len(cells):
        return None
    if _as_moments(cells) is not None:
        return _Dates(name)
    if is_text(column.type):
        return _coding_of_text(name, cells)
    if is_nominal(column.type):
        return _categories(cells)
    return _if_informative(_Numbers(name), cells)


def _coding_of_text(name: str, cells: pa.ChunkedArray) -> _Numbers | _Dates | _Categories | None:
    figures = text_cells.figures_of(cells)
    if figures is None:
        return _categories(cells)
    if text_cells.are_numbers(figures):
        return _if_informative(_Numbers(name, has_words=True), cells)
    if _as_moments(figures) is not None:
        return _Dates(name)
    if example := text_cells.formatted_example(figures):
        warnings.warn(
            f"column {name!r} holds text such as {example!r}, so the models see no order in it; "
            "convert it to numbers or dates, or to a categorical column if it holds names",
            stacklevel=2,
        )
    return _categories(cells)


def _if_informative(numbers: _Numbers, cells: pa.ChunkedArray) -> _Numbers | None:
    (values,) = numbers.encode(cells)
    return numbers if _varies(values) and not _numbers_the_rows(numbers.name, values) else None


def _categories(column: pa.ChunkedArray) -> _Categories | None:
    counts = pc.value_counts(_as_text(column))
    frequent = counts.filter(pc.greater_equal(counts.field("counts"), _LEAST_ROWS_PER_LEVEL)).to_pylist()
    frequent.sort(key=lambda level: (-level["counts"], level["values"] is None, level["values"]))
    names = [level["values"] for level in frequent[:_MOST_LEVELS]]
    return _Categories(names, pa.types.is_boolean(column.type)) if names and len(counts) > 1 else None


def _numbers_the_rows(name: str, values: Array) -> bool:
    """An identifier by its name and by its values: a year or a step may be distinct in every row too."""
    last_word = name.replace("Id", " id").replace("ID", " id").replace("_", " ").lower().split()[-1:]
    is_named_so = last_word in (["id"], ["index"], ["rownames"]) or name.startswith("Unnamed: ")
    if not is_named_so or len(values) < _LEAST_ROWS_FOR_IDENTIFIERS:
        return False
    return bool((values == np.round(values)).all()) and len(np.unique(values)) == len(values)


def _varies(cells: Array) -> bool:
    known = cells[~np.isnan(cells)]
    return len(known) > 0 and (len(known) < len(cells) or bool(known.min() < known.max()))


def _as_text(column: pa.ChunkedArray) -> pa.ChunkedArray:
    return column.cast(pa.large_string())


def _as_moments(column: pa.ChunkedArray) -> pa.ChunkedArray | None:
    """Dates, or text in which every cell is an ISO 8601 date, as timestamps."""
    if pa.types.is_timestamp(column.type):
        # Local times would need a database of time zones, which Windows lacks.
        return column.cast(pa.timestamp(column.type.unit))
    if not (is_text(column.type) or pa.types.is_date(column.type)):
        return None
    for kind in (pa.timestamp("us"), pa.timestamp("us", "UTC")):
        try:
            return column.cast(kind).cast(pa.timestamp("us"))
        except pa.ArrowInvalid:
            continue
    return None
