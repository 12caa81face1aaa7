"""What needs no store of one's own."""

from typing import Unpack

import pyarrow as pa

from . import _native, _options
from ._command import Command
from ._database import Database
from ._options import Data, Path
from ._table import Table


def recommend(
    X: Data = None,
    y: Data = None,
    *,
    store: Path | Database | None = None,
    **options: Unpack[_options.Advise],
) -> Table:
    """Which algorithms to try on a dataset: all of them, best first. `.pick` is the one to run.

    `X` is pandas, polars, pyarrow or NumPy data, or a file's path. `y` is the classes or the name of
    their column; without it, the last column of `X` holds them. The default store is "builtin:sklearn".
    """
    return _readable(store).recommend(X, y, **options)


def rank(
    X: Data = None,
    y: Data = None,
    *,
    store: Path | Database | None = None,
    **options: Unpack[_options.Advise],
) -> Table:
    """The algorithms in order for a dataset. The arguments are those of `recommend`."""
    return _readable(store).rank(X, y, **options)


def features(X: Data = None, y: Data = None, **options: Unpack[_options.Features]) -> Table:
    """The meta-features of a dataset, as one row. `X` and `y` are those of `recommend`."""
    return Command("features", options).dataset(X, y).run(None)


def load(path: Path, target: str | None = None) -> tuple[pa.Table, pa.ChunkedArray]:
    """A dataset's file as `X` and `y`, read as the commands read it. The last column is the default."""
    table = pa.table(_native.read_dataset(path, target))
    last = table.num_columns - 1
    return table.remove_column(last), table.column(last)


def _readable(store: Path | Database | None) -> Database:
    return store if isinstance(store, Database) else Database(store, read_only=True)
