"""Turns the data among a call's keywords into what the native half reads: paths and named Arrow tables."""

from collections.abc import Iterable, Mapping
from typing import Any, TypeAlias

import pyarrow as pa

from ._errors import InputError
from ._frames import as_dataset, as_table, is_pandas, is_path
from ._options import Path

Source: TypeAlias = Path | tuple[str, pa.Table]

_TABLE_KEYWORDS = ("results", "features", "labels", "ranks", "problems", "disagreement", "known")


def with_sources(options: Mapping[str, Any], X: Any = None, y: Any = None) -> dict[str, Any]:
    """The keywords with every table as a list of sources. `X` and `y` become `dataset`."""
    keywords = dict(options)
    for keyword in _TABLE_KEYWORDS:
        if keyword in keywords:
            keywords[keyword] = _tables(keyword, keywords[keyword])
    if "dataset" in keywords:
        keywords["dataset"] = _datasets(keywords["dataset"])
    if X is not None or y is not None:
        _add_dataset(keywords, X, y)
    return keywords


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
        keywords["dataset"] = [(str(keywords.pop("name", "dataset")), as_dataset(X, y))]
    elif y is None:
        keywords["dataset"] = paths
    else:
        raise InputError("y needs an X in memory; for a file, name the column with target=")


def _paths(X: Any) -> list[Path]:
    if is_path(X):
        return [X]
    return list(X) if isinstance(X, list | tuple) and all(map(is_path, X)) else []


def _datasets(datasets: Any) -> list[Source]:
    misuse = "dataset= takes paths in a list, or data by name; whichalgo.load() reads a file"
    if not isinstance(datasets, Mapping):
        paths = [datasets] if _is_cell(datasets) else list(datasets)
        if hasattr(datasets, "columns") or not all(map(is_path, paths)):
            raise InputError(misuse)
        return paths
    if any(map(is_path, datasets.values())):
        raise InputError(misuse)
    return [
        (str(name), as_dataset(*data) if isinstance(data, tuple) else as_table(data))
        for name, data in datasets.items()
    ]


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
    if value and all(isinstance(row, Mapping) and all(map(_is_cell, row.values())) for row in value):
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


def _is_cell(value: Any) -> bool:
    return is_path(value) or not isinstance(value, Iterable)
