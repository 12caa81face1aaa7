"""Turns the data among a call's keywords into what the native half reads: paths and named Arrow tables."""

from collections.abc import Iterable, Mapping
from dataclasses import dataclass
from typing import Any, TypeAlias

import numpy as np
import pyarrow as pa

from ._errors import InputError
from ._frames import as_dataset, as_table, as_target, check_lengths, is_pandas, is_path, is_sparse
from ._options import Path
from ._searches import as_export, is_search


@dataclass(frozen=True)
class _Sparse:
    """A dataset as compressed sparse columns."""

    name: str
    rows: int
    starts: Any
    indices: Any
    values: Any
    target: pa.Table | None


Source: TypeAlias = Path | tuple[str, pa.Table] | _Sparse

_TABLE_KEYWORDS = (
    *("features", "known", "candidates"),
    *("results", "labels", "ranks", "problems", "disagreement", "parameters", "step_costs"),
)


def with_sources(options: Mapping[str, Any], X: Any = None, y: Any = None) -> dict[str, Any]:
    """The keywords with every table as a list of sources. `X` and `y` become `dataset`."""
    keywords = dict(options)
    for keyword in _TABLE_KEYWORDS:
        if keyword in keywords:
            keywords[keyword] = _tables(keyword, keywords[keyword])
    if X is not None or y is not None:
        _add_dataset(keywords, X, y)
    return keywords


def with_inputs(options: Mapping[str, Any]) -> dict[str, Any]:
    """The same for the keywords of an ingest."""
    keywords = dict(options)
    if "results" in keywords:
        tables = _one_or_several(keywords["results"])
        keywords["results"] = [as_export(table, keywords) if is_search(table) else table for table in tables]
    if "steps" in keywords:
        keywords["steps"] = _tables("steps", keywords["steps"])
    if "dataset" in keywords:
        keywords["dataset"] = _datasets(keywords["dataset"], keywords)
    return with_sources(keywords)


def _add_dataset(keywords: dict[str, Any], X: Any, y: Any) -> None:
    """`X` is data, a path or several paths. `y` is the target, or the name of its column."""
    names_the_same_column = isinstance(y, str) and keywords.get("target") == y
    if y is not None and "target" in keywords and not names_the_same_column:
        raise InputError("y and target= both say what the target is; give one of them")
    if y is not None and keywords.get("no_target"):
        raise InputError("y is a target, which contradicts no_target=True; give one of them")
    if isinstance(y, str):
        keywords["target"] = y
        y = None
    paths = _paths(X)
    if X is not None and not paths:
        keywords["dataset"] = [_dataset(str(keywords.pop("name", "dataset")), X, y, keywords)]
    elif y is None:
        keywords["dataset"] = paths
    else:
        raise InputError("y needs an X in memory; for a file, name the column with target=")


def _paths(X: Any) -> list[Path]:
    if is_path(X):
        return [X]
    return list(X) if isinstance(X, list | tuple) and all(map(is_path, X)) else []


def _dataset(name: str, X: Any, y: Any, keywords: Mapping[str, Any]) -> Source:
    # Only a table can have the types of its columns set.
    if not is_sparse(X) or keywords.keys() & {"nominal", "numeric", "missing"}:
        return name, as_dataset(X, y)
    if y is None and not keywords.keys() & {"target", "no_target"}:
        X, y = X.tocsc()[:, :-1], X.tocsc()[:, [-1]]
    target = None if y is None else pa.table({"y": as_target(y)})
    if target is not None:
        check_lengths(X.shape[0], len(target))
    matrix = X.tocsc()
    starts = matrix.indptr.astype(np.int64)
    indices = matrix.indices.astype(np.int64)
    return _Sparse(name, X.shape[0], starts, indices, matrix.data.astype(np.float64), target)


def _datasets(datasets: Any, keywords: Mapping[str, Any]) -> list[Source]:
    misuse = "dataset= takes paths in a list, or data by name; whichalgo.load() reads a file"
    if not isinstance(datasets, Mapping):
        paths = [datasets] if _is_cell(datasets) else list(datasets)
        if hasattr(datasets, "columns") or not all(map(is_path, paths)):
            raise InputError(misuse)
        return paths
    if any(map(is_path, datasets.values())):
        raise InputError(misuse)
    pairs = {str(name): data if isinstance(data, tuple) else (data, None) for name, data in datasets.items()}
    if any(len(pair) != 2 for pair in pairs.values()):
        raise InputError("dataset= takes each name's data as (X, y), or as a table that holds its target")
    return [_dataset(name, X, y, keywords) for name, (X, y) in pairs.items()]


def _tables(keyword: str, value: Any) -> list[Source]:
    sources: list[Source] = []
    in_memory = 0
    for table in _one_or_several(value):
        if is_path(table):
            sources.append(table)
            continue
        in_memory += 1
        name = f"<{keyword}>" if in_memory == 1 else f"<{keyword} {in_memory}>"
        try:
            sources.append((name, as_table(_with_index(table) if is_pandas(table, "DataFrame") else table)))
        except InputError as error:
            error.args = (f"in {keyword}=, {error}",)
            raise
    return sources


def _one_or_several(value: Any) -> list[Any]:
    """Several tables or one, which may be a list of rows."""
    if not isinstance(value, list | tuple):
        return [value]
    if value and all(map(_is_row, value)):
        names = dict.fromkeys(name for row in value for name in row)
        return [{name: [row.get(name) for row in value] for name in names}]
    return list(value)


def _with_index(frame: Any) -> Any:
    """A pivot or a `set_index` leaves the names of the problems in the index."""
    named = [name for name in frame.index.names if name is not None and name not in frame.columns]
    if named:
        return frame.reset_index(named)
    if frame.index.inferred_type == "string" and "problem" not in frame.columns:
        return frame.reset_index(names="problem")
    return frame


def _is_row(item: Any) -> bool:
    """A table has only columns, and a row has single values beside any vectors."""
    return isinstance(item, Mapping) and (not item or any(map(_is_cell, item.values())))


def _is_cell(value: Any) -> bool:
    return is_path(value) or not isinstance(value, Iterable)
