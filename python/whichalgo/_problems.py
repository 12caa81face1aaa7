"""A dataset as `benchmark` uses it: read, checked, capped and dealt into folds."""

import importlib.util
import pathlib
import zlib
from collections import Counter
from collections.abc import Iterable, Mapping
from dataclasses import dataclass
from typing import Any

import numpy as np
import pyarrow as pa

from . import _fingerprints, _splits
from ._errors import InputError
from ._frames import as_dataset, as_table, as_target, check_lengths, is_path, take
from ._shortcuts import load
from ._targets import as_quantities, check_classes


@dataclass(frozen=True)
class Design:
    """The task, and how rows are chosen and held out."""

    task: str
    folds: int
    repetitions: int
    max_rows: int | None
    seed: int
    cv: Any = None
    """Splits to use in place of seeded folds: the same for every dataset, or by its name."""

    def __post_init__(self) -> None:
        least = {"folds": 2, "repetitions": 1, "max_rows": self.folds, "seed": 0}
        for name, lowest in least.items():
            value = getattr(self, name)
            if (name, value) != ("max_rows", None) and (
                not isinstance(value, int | np.integer) or value < lowest
            ):
                raise InputError(f"{name} is {value!r}; give a whole number of at least {lowest}")


@dataclass(frozen=True)
class Block:
    repetition: int
    fold: int


@dataclass(frozen=True)
class Problem:
    X: Any
    y: Any
    splits: dict[Block, _splits.Split]
    summary: str
    """What runs must have in common for their blocks to be compared."""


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
        return _prepare(source, design, _cv_of(name, design.cv))
    except InputError as error:
        raise InputError(f"{name}: {error}") from error


def _cv_of(name: str, cv: Any) -> Any:
    if isinstance(cv, Mapping) and name not in cv:
        raise InputError("cv has no splits for it; give some under each dataset's name")
    return cv[name] if isinstance(cv, Mapping) else cv


def _prepare(source: Any, design: Design, cv: Any) -> Problem:
    X, y = _separate(source)
    is_regression = design.task == "regression"
    target = as_target(as_quantities(y) if is_regression else y)
    check_lengths(as_table(X).num_rows, len(target))
    known = target.drop_null().to_numpy()
    sampled = _splits.sample(_splits.strata(known, is_regression), design.max_rows, design.seed)
    y = known[sampled]
    if not is_regression:
        _check_classes(y)
    X = take(X, np.flatnonzero(target.is_valid().to_numpy())[sampled])
    data = _fingerprints.of_table(as_dataset(X, y))
    if cv is None:
        summary = f"rows={len(y)} folds={design.folds} seed={design.seed} data={data}"
        return Problem(X, y, _seeded_folds(_splits.strata(y, is_regression), design), summary)
    if len(y) < len(target) and not hasattr(cv, "split"):
        raise InputError("cv numbers its rows, but some are left out; drop those first, or pass a splitter")
    splits = _splits.given_splits(cv, X, y)
    digest = zlib.crc32(repr([(split.train.tolist(), split.test.tolist()) for split in splits]).encode())
    blocks = {Block(0, fold): split for fold, split in enumerate(splits)}
    return Problem(X, y, blocks, f"rows={len(y)} splits={digest:08x} data={data}")


def _seeded_folds(strata: Any, design: Design) -> dict[Block, _splits.Split]:
    if len(strata) < design.folds:
        raise InputError(f"its {len(strata)} rows cannot fill {design.folds} folds; lower folds=")
    splits = {}
    for repetition in range(design.repetitions):
        fold_of = _splits.deal(strata, design.folds, design.seed, repetition)
        for fold in range(design.folds):
            splits[Block(repetition, fold)] = _splits.Split.holding_out(fold_of == fold)
    return splits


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


def _check_classes(classes: Any) -> None:
    if classes.dtype.kind == "f" and (classes != np.round(classes)).any():
        raise InputError("its target holds fractions, and this benchmark scores classifiers; pass regressors")
    check_classes(classes)
