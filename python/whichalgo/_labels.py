"""A target's values as its owner holds them, and which of them are one class."""

import numbers
import sys
import unicodedata
from contextlib import suppress
from dataclasses import dataclass
from typing import Any

import numpy as np
import pyarrow as pa
from numpy.typing import NDArray

from ._errors import InputError
from ._frames import as_target, is_pandas

# What Arrow gives back as it was, and the rows of a target that is one column.
_PLAIN = (str, bytes, numbers.Number, np.generic, list, np.ndarray)


@dataclass(frozen=True)
class Classes:
    """A classification target."""

    names: NDArray[Any]
    """The target's own values, sorted if they have an order."""
    codes: NDArray[np.intp]
    """For each row, the position of its class in `names`; 0 where it has none."""
    is_known: NDArray[np.bool_]


@dataclass(frozen=True)
class Labels:
    known: NDArray[Any]
    """The values of the rows that have one."""
    is_known: NDArray[np.bool_]

    @classmethod
    def of(cls, y: Any) -> "Labels":
        cells = _objects(y)
        if cells is not None:
            is_known = ~_is_missing(cells)
            return cls(cells[is_known], is_known)
        target = as_target(y)
        known = target.drop_null()
        # NumPy's dates have no time zone.
        values = _array_of(known.to_pylist()) if pa.types.is_temporal(known.type) else known.to_numpy()
        return cls(values, target.is_valid().to_numpy())

    def classes(self) -> Classes:
        codes = np.zeros(len(self.is_known), dtype=np.intp)
        if self.known.dtype != object:
            names, codes[self.is_known] = np.unique(self.known, return_inverse=True)
            return Classes(names, codes, self.is_known)
        try:
            values = list(dict.fromkeys(self.known))
        except TypeError as cause:
            raise InputError(
                f"y holds values that cannot be classes ({cause}); pass one for each row"
            ) from cause
        # Objects without an order stay in the order of their rows.
        with suppress(TypeError):
            values = sorted(values)
        # Of two Unicode forms, the composed one sorts later, and so names the class.
        name_of = {_composed(value): value for value in values}
        own_names = [value for value in values if name_of[_composed(value)] is value]
        code_of_class = {_composed(name): code for code, name in enumerate(own_names)}
        code_of = {value: code_of_class[_composed(value)] for value in values}
        codes[self.is_known] = [code_of[value] for value in self.known]
        return Classes(_array_of(own_names), codes, self.is_known)

    def equal(self, predictions: NDArray[Any]) -> NDArray[np.bool_]:
        """For each known row, whether it has the class that is predicted for it."""
        predicted = predictions[self.is_known]
        if isinstance(self.known[0], str) != isinstance(predicted[0], str):
            raise InputError(
                f"y holds {self.known[0]!r}, and the classes are like {predicted[0]!r}; "
                "pass the classes as they were in training"
            )
        if self.known.dtype != object:
            return np.asarray(self.known == predicted)
        pairs = zip(self.known, predicted, strict=True)
        return np.array([_composed(own) == _composed(other) for own, other in pairs])


def _composed(value: Any) -> Any:
    """`é` is one letter, whether or not its accent is stored apart."""
    return unicodedata.normalize("NFC", value) if isinstance(value, str) else value


def _objects(y: Any) -> NDArray[np.object_] | None:
    """The cells, where Arrow would not give them back: intervals, periods, enums, mixed categories."""
    if is_pandas(y, "DataFrame") and y.shape[1] == 1:
        y = y.iloc[:, 0]
    if is_pandas(getattr(y, "array", y), "api.extensions.ExtensionArray"):
        if y.dtype.kind in "biuf":
            return None
        cells = np.asarray(y.astype(object))
        if y.dtype == "category" and y.dtype.categories.inferred_type.startswith("mixed"):
            return cells
    elif isinstance(y, list | tuple):
        cells = _array_of(y)
    elif isinstance(y, np.ndarray) and y.dtype == object and y.shape[1:] in ((), (1,)):
        cells = y.reshape(-1)
    else:
        return None
    known = cells[~_is_missing(cells)]
    return cells if len(known) and not isinstance(known[0], _PLAIN) else None


def _is_missing(cells: NDArray[np.object_]) -> NDArray[np.bool_]:
    if "pandas" in sys.modules:
        return np.asarray(sys.modules["pandas"].isna(cells))
    return np.array(
        [cell is None or (isinstance(cell, float) and np.isnan(cell)) for cell in cells], dtype=bool
    )


def _array_of(values: Any) -> NDArray[np.object_]:
    """One cell for each value, even where the values are tuples."""
    return np.fromiter(values, dtype=object, count=len(values))
