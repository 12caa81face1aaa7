"""Turns a raw table into the columns that learners take. The library's fitted schema says what each means."""

from collections import Counter
from typing import Any, Self

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
from sklearn.base import BaseEstimator, TransformerMixin
from sklearn.utils.validation import check_is_fitted

from .. import _native
from .._errors import InputError, of_kind
from .._frames import as_table, check_lengths, decoded
from .._labels import Labels
from .._pickles import OfOneRelease, of_another_release
from .learner import Array, Columns
from .terms import Terms
from .text import Vocabulary, Words, is_text
from .wide import WideMatrix, is_wide

_MICROSECONDS_PER_DAY = 86_400e6
# The boosters hold 32-bit numbers.
_LARGEST = 1e37
_MOST_REASONS_SHOWN = 8


class TableEncoder(OfOneRelease, TransformerMixin, BaseEstimator):
    """Codes categories, splits dates and texts into their parts, and leaves out what teaches nothing.

    `ignored_` names the columns that were left out, and `time_column_` the one that orders the rows, if any.
    `vocabularies_` has an entry for each column of free text.
    """

    def fit(self, X: Any, y: Any = None) -> Self:
        self.fit_transform(X, y)
        return self

    def fit_transform(self, X: Any, y: Any = None) -> Columns:
        self.wide_ = WideMatrix(X) if is_wide(X) else None
        if self.wide_ is None:
            return self._fit_table(as_table(X), y)
        self.n_features_in_ = X.shape[1]
        self.ignored_: list[str] = []
        self.time_column_: str | None = None
        self.vocabularies_: dict[str, Vocabulary] = {}
        return self.wide_.columns(X)

    def _fit_table(self, table: pa.Table, y: Any) -> Columns:
        schema = _native.Schema.fit(table, None if y is None else _target_table(y, table.num_rows))
        typed = _read(schema, table)
        texts = {name: Words.of(name, table[name]) for name in _text_columns(table, typed, schema)}
        if not schema.level_counts and not texts:
            raise _nothing_to_learn_from(schema)
        parts = [_parts(column) for column in typed.columns]
        self.schema_ = schema
        self.columns_: list[str] = table.column_names
        self.n_features_in_ = table.num_columns
        self.ignored_ = [name for name, _ in schema.left_out if name not in texts]
        self.vocabularies_ = {name: Vocabulary(words) for name, words in texts.items()}
        self.time_column_ = None if schema.time_column is None else typed.column_names[schema.time_column]
        # Of a date's parts, the hour is often constant.
        self.kept_ = [
            _repeats(table[name]) if name in texts else len(own) == 1 or _varies(part)
            for name, own in zip(typed.column_names, parts, strict=True)
            for part in own
        ]
        return self._columns(parts, texts)

    def transform(self, X: Any) -> Columns:
        check_is_fitted(self)
        if self.wide_ is not None:
            return self.wide_.columns(X)
        table = self._with_fitted_names(as_table(X))
        parts = [_parts(column) for column in _read(self.schema_, table).columns]
        return self._columns(parts, {name: _words_in(table, name) for name in self.vocabularies_})

    def _with_fitted_names(self, table: pa.Table) -> pa.Table:
        """A matrix has no names, so where either table is one, the columns go by position."""
        names = table.column_names
        if len(names) != len(self.columns_) or set(names) == set(self.columns_):
            return table
        unnamed = [f"x{position}" for position in range(len(names))]
        return table.rename_columns(self.columns_) if unnamed in (names, self.columns_) else table

    def _columns(self, parts: list[list[Array]], texts: dict[str, Words]) -> Columns:
        levels = np.array(self.schema_.level_counts, int).repeat([len(own) for own in parts])[self.kept_]
        every_part = (part for own in parts for part in own)
        kept = [part for part, is_kept in zip(every_part, self.kept_, strict=True) if is_kept]
        lengths = [np.log1p(words.lengths) for words in texts.values()]
        values = np.column_stack(kept + lengths).astype(float, copy=False)
        time_column = self.schema_.time_column
        times = None if time_column is None else parts[time_column][0]
        blocks = [self.vocabularies_[name].terms(words) for name, words in texts.items()]
        return Columns(
            values.clip(-_LARGEST, _LARGEST, out=values),
            np.pad(levels, (0, len(lengths))),
            times=times,
            terms=Terms.side_by_side(blocks) if blocks else None,
        )


def _read(schema: _native.Schema, table: pa.Table) -> pa.Table:
    return pa.table(schema.read(table) if schema.level_counts else {})


def _text_columns(table: pa.Table, typed: pa.Table, schema: _native.Schema) -> list[str]:
    """Dates and amounts can be of several words too, but the schema has found those."""
    counts = zip(typed.column_names, schema.level_counts, strict=True)
    quantities = {name for name, levels in counts if not levels}
    names = Counter(table.column_names)
    return [name for name in names if names[name] == 1 and name not in quantities and is_text(table[name])]


def _repeats(cells: pa.ChunkedArray) -> bool:
    """Whether a text is a category too, as a job title is."""
    counts = decoded(cells).drop_null().value_counts().field("counts").to_numpy()
    return bool(np.median(counts) > 1)


def _words_in(table: pa.Table, name: str) -> Words:
    if table.column_names.count(name) != 1:
        message = f"the table needs one column {name!r}; pass those that the model was fitted on"
        raise of_kind("input", message, [("column", name)])
    return Words.of(name, table[name])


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
        "pass a column of numbers, dates, repeated names or free text"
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
