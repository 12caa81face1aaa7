"""Turns keywords into a command line, and runs it in this process."""

import os
import sys
from collections.abc import Iterable, Mapping
from typing import Any

import numpy as np
import pyarrow as pa
from tqdm import tqdm

from . import _native
from ._errors import InputError
from ._frames import as_dataset, as_table, is_pandas, is_path
from ._table import Table

_TABLE_FLAGS = {"results", "features", "labels", "ranks", "problems", "disagreement", "known"}
_SECONDS_BEFORE_PROGRESS = 2.0


class Command:
    """Every value follows an `=` or a `--`, so that no text of a user's can pass for a flag."""

    def __init__(self, name: str, options: Mapping[str, Any]) -> None:
        self._arguments = [name]
        self._positional: list[str] = []
        self._tables: dict[str, pa.Table] = {}
        self._options = {keyword: value for keyword, value in options.items() if value is not None}

    def operand(self, value: Any) -> "Command":
        self._positional.append(_text(value))
        return self

    def dataset(self, X: Any, y: Any) -> "Command":
        """Takes data, a path or several paths. `y` is the classes, or the name of their column."""
        name = self._options.pop("name", "dataset")
        if isinstance(y, str):
            self._options["target"], y = y, None
        paths = _listed(X) if is_path(X) or isinstance(X, list | tuple) else []
        if X is None or (paths and all(map(is_path, paths))):
            if y is not None:
                raise InputError("y needs an X in memory; for a file, name the column with target=")
            self._positional += map(_text, paths)
            return self
        if y is not None and "target" in self._options:
            raise InputError("y and target= both say what the target is; give one of them")
        self._tables[name] = as_dataset(X, y)
        return self.operand(name)

    def run(self, store: _native.Store | None) -> Table:
        for keyword, value in self._options.items():
            self._add_flag(keyword, value)
        arguments = [*self._arguments, "--", *self._positional]
        watcher = None if self._options.get("quiet") else _Watcher()
        try:
            answer = _native.call(arguments, store, self._tables, watcher)
        finally:
            if watcher:
                watcher.close()
        return Table(answer, answer.notices)

    def _add_flag(self, keyword: str, value: Any) -> None:
        flag = "--steps" if keyword == "n" else "--" + keyword.replace("_", "-")
        if isinstance(value, bool | np.bool_):
            self._arguments += [flag] if value else []
            return
        if keyword in _TABLE_FLAGS:
            values = [self._file(keyword, source) for source in _sources(value)]
        elif keyword == "dataset" and isinstance(value, Mapping):
            self._tables |= {name: _labelled(data) for name, data in value.items()}
            values = list(value)
        elif isinstance(value, Mapping):
            values = [f"{key}={item}" for key, item in value.items()]
        else:
            values = _listed(value)
        self._arguments += [f"{flag}={_text(item)}" for item in values]

    def _file(self, keyword: str, source: Any) -> str:
        if is_path(source):
            return _text(source)
        if is_pandas(source, "DataFrame"):
            source = _with_index(source)
        taken = sum(name.startswith(f"<{keyword}") for name in self._tables)
        name = f"<{keyword} {taken + 1}>" if taken else f"<{keyword}>"
        self._tables[name] = as_table(source)
        return name


def _labelled(data: Any) -> pa.Table:
    if is_path(data):
        raise InputError("dataset= takes paths in a list, or data by name; whichalgo.load() reads a file")
    return as_dataset(*data) if isinstance(data, tuple) else as_table(data)


def _with_index(frame: Any) -> Any:
    """A pivot or a `set_index` leaves the names of the problems in the index."""
    named = [name for name in frame.index.names if name is not None and name not in frame.columns]
    if named:
        return frame.reset_index(named)
    if frame.index.inferred_type == "string" and "problem" not in frame.columns:
        return frame.reset_index(names="problem")
    return frame


def _sources(value: Any) -> list[Any]:
    """Several tables or one, which may be a list of rows."""
    if not isinstance(value, list | tuple):
        return [value]
    if value and all(isinstance(row, Mapping) and all(map(_is_cell, row.values())) for row in value):
        names = dict.fromkeys(name for row in value for name in row)
        return [{name: [row.get(name) for row in value] for name in names}]
    return list(value)


def _is_cell(value: Any) -> bool:
    return is_path(value) or not isinstance(value, Iterable)


def _listed(value: Any) -> list[Any]:
    return [value] if _is_cell(value) else list(value)


def _text(value: Any) -> str:
    return os.fsdecode(value) if is_path(value) else str(value)


class _Watcher:
    """Shows the progress of work that lasts."""

    def __init__(self) -> None:
        self._stage: tuple[str, int] | None = None
        self._bar: tqdm[Any] | None = None

    def warn(self, message: str) -> None:
        tqdm.write(message, file=sys.stderr)

    def advance(self, stage: str, done: int, total: int) -> None:
        if self._bar is None or self._stage != (stage, total):
            self.close()
            self._stage = (stage, total)
            self._bar = tqdm(desc=stage, total=total or None, leave=False, delay=_SECONDS_BEFORE_PROGRESS)
        self._bar.update(done - self._bar.n)

    def close(self) -> None:
        if self._bar is not None:
            self._bar.close()
