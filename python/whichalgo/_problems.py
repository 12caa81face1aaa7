"""A dataset as `benchmark` uses it: read, checked, capped and dealt into folds."""

import importlib.util
import pathlib
from collections import Counter
from collections.abc import Iterable, Mapping
from dataclasses import dataclass
from typing import Any

import numpy as np
import pyarrow as pa

from . import _splits
from ._errors import InputError
from ._frames import as_table, as_target, check_lengths, is_path, take
from ._shortcuts import load


@dataclass(frozen=True)
class Design:
    """How rows are chosen and held out."""

    folds: int
    repetitions: int
    max_rows: int | None
    seed: int

    def __post_init__(self) -> None:
        least = {"folds": 2, "repetitions": 1, "max_rows": self.folds, "seed": 0}
        for name, lowest in least.items():
            value = getattr(self, name)
            if (name, value) != ("max_rows", None) and (
                not isinstance(value, int | np.integer) or value < lowest
            ):
                raise InputError(f"{name} is {value!r}; give a whole number of at least {lowest}")


@dataclass(frozen=True)
class Problem:
    X: Any
    y: Any
    design: Design

    def held_out(self, repetition: int, fold: int) -> Any:
        return _splits.deal(self.y, self.design.folds, self.design.seed, repetition) == fold

    def summary(self) -> str:
        """What runs must have in common for their blocks to be compared."""
        return f"rows={len(self.y)} folds={self.design.folds} seed={self.design.seed}"


def by_name(datasets: Any) -> dict[str, Any]:
    if isinstance(datasets, Mapping):
        return {str(name): source for name, source in datasets.items()}
    paths = list(datasets) if isinstance(datasets, Iterable) and not is_path(datasets) else [datasets]
    if hasattr(datasets, "shape") or not all(map(is_path, paths)):
        raise InputError('data in memory needs a name; pass the datasets as {"name": (X, y)}')
    return named([pathlib.Path(str(path).removesuffix(".gz")).stem for path in paths], paths, "datasets")


def named(names: list[str], values: list[Any], what: str) -> dict[str, Any]:
    if twice := [name for name, count in Counter(names).items() if count > 1]:
        raise InputError(f"two {what} would be named {twice[0]!r}; pass a dictionary that names each")
    return dict(zip(names, values, strict=True))


def prepare(name: str, source: Any, design: Design) -> Problem:
    try:
        X, y = _separate(source)
        target = as_target(y)
        check_lengths(as_table(X).num_rows, len(target))
        classes = target.drop_null().to_numpy()
        sampled = _splits.sample(classes, design.max_rows, design.seed)
        _check(classes[sampled], design)
    except InputError as error:
        raise InputError(f"{name}: {error}") from error
    known = np.flatnonzero(target.is_valid().to_numpy())
    return Problem(take(X, known[sampled]), classes[sampled], design)


def _separate(source: Any) -> tuple[Any, Any]:
    X, y = source if isinstance(source, tuple) and len(source) == 2 else (source, None)
    if y is not None and not isinstance(y, str):
        return X, y
    if is_path(X):
        table, classes = load(X, y)
    else:
        table = as_table(X)
        position = table.num_columns - 1 if y is None else table.schema.get_field_index(y)
        if position < 0:
            raise InputError(f"it has no column {y!r}; name one of {table.column_names[:8]}")
        table, classes = table.remove_column(position), table.column(position)
    return _for_any_estimator(table), classes


def _for_any_estimator(table: pa.Table) -> Any:
    return table.to_pandas() if importlib.util.find_spec("pandas") else table


def _check(classes: Any, design: Design) -> None:
    if classes.dtype.kind == "f" and (classes != np.round(classes)).any():
        raise InputError("its target holds fractions, and benchmark() scores classifiers; pass classes")
    if len(np.unique(classes)) < 2:
        raise InputError("its target has fewer than two classes; pass rows of at least two")
    if len(classes) < design.folds:
        raise InputError(f"its {len(classes)} rows cannot fill {design.folds} folds; lower folds=")
