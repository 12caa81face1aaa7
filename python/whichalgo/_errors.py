"""The exceptions of the package."""

import importlib
from types import ModuleType


class Error(Exception):
    """The base of every exception that whichalgo raises."""


class InputError(Error, ValueError):
    """Data or settings that cannot be used as given."""


class ConflictError(InputError):
    """A value that differs from the stored one; `on_conflict` settles it."""


class StoreError(Error):
    """A file that is no store, was written by a later release, or is open read-only."""


class DamagedError(StoreError):
    """The store's bytes are not those that were written."""


class BusyError(StoreError):
    """Another writer kept the store for longer than this one waits."""


class FileError(Error, OSError):
    """The operating system refused a read or a write."""


class MissingPackageError(Error, ImportError):
    """An optional package is not installed."""


def require(package: str, purpose: str) -> ModuleType:
    """Imports an optional package, or says how to get it."""
    try:
        return importlib.import_module(package)
    except ImportError as cause:
        raise MissingPackageError(f"{purpose} needs {package}: run `pip install {package}`") from cause
