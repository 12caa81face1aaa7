"""The exceptions of the package."""

import importlib
from collections.abc import Iterable
from types import ModuleType

from ._messages import _Details, with_pasteable_lines


class Error(_Details, Exception):
    """The base of every exception that whichalgo raises. Beside its text it has a `kind` and `fields`."""

    kind = "other"


class InputError(Error, ValueError):
    """Data or settings that cannot be used as given."""

    kind = "input"


class UnknownKeywordError(InputError, TypeError):
    """A keyword that the function does not have, which Python's own functions raise `TypeError` for."""

    kind = "usage"


class ConflictError(InputError):
    """A value that differs from the stored one; `on_conflict` settles it."""

    kind = "conflict"


class StoreError(Error):
    """A file that is no store, was written by a later release, or is open read-only."""

    kind = "store"


class DamagedError(StoreError):
    """The store's bytes are not those that were written."""

    kind = "damaged"


class BusyError(StoreError):
    """Another writer kept the store for longer than this one waits."""

    kind = "busy"


class FileError(Error, OSError):
    """The operating system refused a read or a write."""

    kind = "io"


class UncertainError(FileError):
    """The disk failed at the moment of a commit. The write is stored either whole or not at all."""

    kind = "uncertain"


class MissingPackageError(Error, ImportError):
    """An optional package is not installed."""

    kind = "missing_package"


_CLASSES: dict[str, type[Error]] = {
    "input": InputError,
    "usage": InputError,
    "conflict": ConflictError,
    "not_a_store": StoreError,
    "newer_format": StoreError,
    "read_only": StoreError,
    "closed": StoreError,
    "damaged": DamagedError,
    "busy": BusyError,
    "io": FileError,
    "uncertain": UncertainError,
}


def of_kind(kind: str, text: str, fields: Iterable[tuple[str, str]] = ()) -> Error:
    """The exception for one of the library's kinds of error."""
    error = _CLASSES.get(kind, Error)(with_pasteable_lines(text))
    error.kind = kind
    error._fields = tuple(fields)
    return error


def require(package: str, purpose: str) -> ModuleType:
    """Imports an optional package, or says how to get it."""
    try:
        return importlib.import_module(package)
    except Exception as cause:
        if is_absent(cause, package):
            raise MissingPackageError(f"{purpose} needs {package}: run `pip install {package}`") from cause
        # A missing system library, such as OpenMP's, shows as an error of any class.
        raise MissingPackageError(
            f"{purpose} needs {package}, which is installed but cannot be loaded "
            f"({type(cause).__name__}: {cause}); install what it lacks"
        ) from cause


def is_absent(cause: BaseException | None, package: str) -> bool:
    """Whether an import failed because the package is not there, and not for want of something it needs."""
    return isinstance(cause, ModuleNotFoundError) and cause.name in (None, package)
