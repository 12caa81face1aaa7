"""Digests of data and of estimators, by which `benchmark` tells whether a stored run still applies.

A digest is the same in every process, which that of a pickle or of a `repr` is not.
"""

import contextlib
import copyreg
import dis
import hashlib
import sys
import types
from collections.abc import Iterator, Mapping, Set
from typing import Any

import numpy as np
import pyarrow as pa
from sklearn.frozen import FrozenEstimator

from ._frames import decoded

_DIGEST_BYTES = 6
_SCALARS = (type(None), bool, int, float, complex, str, bytes, type(...))


def of_table(table: pa.Table) -> str:
    """The same for the same names and values, whichever library held them."""
    digest = hashlib.blake2b(digest_size=_DIGEST_BYTES)
    for name, column in zip(table.column_names, table.columns, strict=True):
        values = decoded(column)
        if pa.types.is_integer(values.type) or pa.types.is_floating(values.type):
            numbers = values.to_numpy().astype("<f8")
            digest.update(repr((name, pa.types.is_dictionary(column.type))).encode())
            digest.update(np.where(np.isnan(numbers), np.nan, numbers).tobytes())
        else:
            cells = values.cast(pa.string()) if pa.types.is_temporal(values.type) else values
            digest.update(repr((name, cells.to_pylist())).encode())
    return digest.hexdigest()


def of_settings(value: Any) -> str:
    """Covers an estimator's parameters, and the code of whatever in it comes from no versioned package."""
    return _digest(value, ())


def _digest(value: Any, ancestors: tuple[int, ...]) -> str:
    if id(value) in ancestors:
        return "itself"
    if isinstance(value, np.generic):
        value = value.item()
    if isinstance(value, _SCALARS):
        text = repr(value)
    else:
        parts = [_digest(part, (*ancestors, id(value))) for part in _parts(value)]
        text = repr(sorted(parts) if isinstance(value, Set | Mapping) else parts)
    return hashlib.blake2b(text.encode(), digest_size=_DIGEST_BYTES).hexdigest()


def _parts(value: Any) -> list[Any]:
    """What defines a value."""
    if isinstance(value, type | types.FunctionType):
        if _is_released(value.__module__):
            return [value.__module__, value.__qualname__, *_captured(value)]
        return _parts_of_class(value) if isinstance(value, type) else _parts_of_function(value)
    if isinstance(value, types.CodeType):
        return [value.co_code, value.co_consts, value.co_names]
    if isinstance(value, types.ModuleType):
        return [value.__name__]
    if isinstance(value, staticmethod | classmethod):
        return [value.__func__]
    if isinstance(value, Mapping):
        return list(value.items())
    if isinstance(value, list | tuple | Set):
        return list(value)
    if hasattr(value, "get_params") and not isinstance(value, FrozenEstimator):
        return [type(value), _version(type(value).__module__), value.get_params(deep=False)]
    return _parts_to_pickle(value)


def _version(module: str | None) -> str | None:
    version = getattr(sys.modules.get(str(module).partition(".")[0]), "__version__", None)
    return None if version is None else str(version)


def _is_released(module: str | None) -> bool:
    if module == "__main__":
        return False
    return _version(module) is not None or str(module).partition(".")[0] in sys.stdlib_module_names


def _parts_of_class(kind: type) -> list[Any]:
    kinds = (*_SCALARS, list, tuple, dict, types.FunctionType, staticmethod, classmethod)
    members = {name: member for name, member in vars(kind).items() if isinstance(member, kinds)}
    # Python and pickle keep notes of their own under such names.
    own = {name: member for name, member in members.items() if callable(member) or not name.startswith("__")}
    return [kind.__name__, kind.__bases__, own]


def _parts_of_function(function: types.FunctionType) -> list[Any]:
    kinds = (*_SCALARS, list, tuple, dict, np.ndarray, type, types.FunctionType)
    named = {name: function.__globals__.get(name) for name in _names(function.__code__)}
    used = {name: value for name, value in named.items() if value is not None and isinstance(value, kinds)}
    return [function.__code__, function.__defaults__, function.__kwdefaults__, used, *_captured(function)]


def _names(code: types.CodeType) -> Iterator[str]:
    """The global names that some code reads."""
    yield from (step.argval for step in dis.get_instructions(code) if step.opname == "LOAD_GLOBAL")
    for constant in code.co_consts:
        if isinstance(constant, types.CodeType):
            yield from _names(constant)


def _captured(function: Any) -> list[Any]:
    """The values of a closure. A library's own decorators hold nothing that the user set."""
    if _is_released(function.__module__) and "<locals>" not in function.__qualname__:
        return []
    values = []
    for cell in getattr(function, "__closure__", None) or ():
        # A variable that was never assigned has no contents.
        with contextlib.suppress(ValueError):
            values.append(cell.cell_contents)
    return values


def _parts_to_pickle(value: Any) -> list[Any]:
    reducer = copyreg.dispatch_table.get(type(value))
    try:
        recipe = reducer(value) if reducer else value.__reduce_ex__(4)
    except TypeError:
        return [type(value)]
    if isinstance(recipe, str):
        return [recipe]
    return [list(part) if isinstance(part, Iterator) else part for part in recipe]
