"""An open store, with one method per command."""

import functools
import os
from collections.abc import Mapping
from typing import Any, Self, Unpack

from . import _native, _options
from ._command import Command
from ._errors import InputError, StoreError
from ._frames import is_path
from ._options import Data, Names, Path
from ._table import Table

_BUILTIN = "builtin:"
_MEMORY = ":memory:"
_builtin = functools.cache(_native.Store.builtin)


class Database:
    """A store of benchmark results; see `open`. Threads may share it.

    Each method is the command of that name, and its keywords are that command's flags:
    `time_weight=0.1` is `--time-weight 0.1`. Where a flag names a table's file, data will do too.
    """

    def __init__(self, path: Path | None = None, *, read_only: bool = False) -> None:
        if path is not None and not is_path(path):
            raise InputError(f"a store is named by its path, not by {type(path).__name__}; pass a path")
        name = _BUILTIN + _native.Store.builtin_names()[0] if path is None else os.fsdecode(path)
        self._store: _native.Store | None
        if name.startswith(_BUILTIN):
            self._store = _builtin(name.removeprefix(_BUILTIN))
        elif name == _MEMORY:
            self._store = _native.Store.in_memory()
        else:
            name = os.path.abspath(name)
            self._store = _native.Store.open(name, True) if read_only else _native.Store.create(name)
        self._name = name

    def close(self) -> None:
        """Lets go of the file. Every write is durable already, and an idle handle blocks nobody."""
        self._store = None

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *exception: object) -> None:
        self.close()

    def __repr__(self) -> str:
        return f"whichalgo.open({self._name!r})"

    def recommend(self, X: Data = None, y: Data = None, **options: Unpack[_options.Advise]) -> Table:
        """Which algorithms to try on a dataset, or on each row of `features=`: all of them, best first.

        `y` is the classes or the name of their column; without it, the last column of `X` holds them.
        """
        return self._run(Command("recommend", options).dataset(X, y))

    def rank(self, X: Data = None, y: Data = None, **options: Unpack[_options.Advise]) -> Table:
        """The algorithms in order, for a dataset or for each row of `features=`."""
        return self._run(Command("rank", options).dataset(X, y))

    def neighbors(self, X: Data = None, y: Data = None, **options: Unpack[_options.Neighbors]) -> Table:
        """The stored problems most like a new one."""
        return self._run(Command("neighbors", options).dataset(X, y))

    def next(self, X: Data = None, y: Data = None, **options: Unpack[_options.Next]) -> Table:
        """A plan of `n` trials that complement each other and the `known` results. `X` is optional."""
        return self._run(Command("next", options).dataset(X, y))

    def features(self, X: Data = None, y: Data = None, **options: Unpack[_options.Features]) -> Table:
        """The meta-features of a dataset, of a list of files, or of `problems=` in the folder `datasets=`."""
        return self._run(Command("features", options).dataset(X, y))

    def datasetoids(self, X: Data = None, y: Data = None, **options: Unpack[_options.Datasetoids]) -> Table:
        """The further problems made by swapping each nominal attribute with the target."""
        return self._run(Command("datasetoids", options).dataset(X, y))

    def ingest(self, **options: Unpack[_options.Ingest]) -> Table:
        """Adds `results=`, `features=` and other facts in one transaction, and says what changed.

        `dataset={"name": (X, y)}` stores the meta-features of data in memory.
        """
        return self._call("ingest", options)

    def evaluate(self, **options: Unpack[_options.Evaluate]) -> Table:
        """How good the advice is on stored problems that it was not trained on."""
        return self._call("evaluate", options)

    def compare(self, **options: Unpack[_options.Compare]) -> Table:
        """Whether methods differ, by Wilcoxon's signed-rank test with Holm's correction."""
        return self._call("compare", options)

    def rules(self, **options: Unpack[_options.Rules]) -> Table:
        """When one algorithm beats another, in the features' own units."""
        return self._call("rules", options)

    def report(self, X: Data = None, y: Data = None, **options: Unpack[_options.Report]) -> Table:
        """Draws the store, and the advice for a dataset if one is given, as the HTML page `out=`."""
        return self._run(Command("report", options).dataset(X, y))

    def study(self, **options: Unpack[_options.Study]) -> Table:
        """Runs the experiment of Wang et al. (2014) on the store. An `out=` that ends in .html draws it."""
        return self._call("study", options)

    def fit(self, **options: Unpack[_options.Fit]) -> Table:
        """Trains a model and saves it in the store, so that later queries need not train."""
        return self._call("fit", options)

    def info(self, **options: Unpack[_options.Common]) -> Table:
        """What the store holds."""
        return self._call("info", options)

    def export(self, table: str, **options: Unpack[_options.Export]) -> Table:
        """One of the store's tables, such as "runs", "features" or "summary".

        With `out=` the rows stream to that file instead.
        """
        return self._call("export", {"table": table, **options})

    def dump(self, out: Path, **options: Unpack[_options.Dump]) -> Table:
        """Writes all that was stored as Parquet files in a folder, which `ingest(dump=...)` restores."""
        return self._call("dump", {"out": out, **options})

    def merge(self, other: "Path | Database", **options: Unpack[_options.Write]) -> Table:
        """Adds all that another store holds. Merging "builtin:sklearn" into a new store copies it."""
        name = other._name if isinstance(other, Database) else other
        if name == _MEMORY:
            raise InputError("a store in memory cannot be merged; dump() it, and ingest(dump=...) here")
        return self._run(Command("merge", options).operand(name))

    def rename(self, *, to: str, **options: Unpack[_options.Rename]) -> Table:
        """Renames a `problem=` or an `algorithm=`. The old name stays an alias."""
        return self._call("rename", {"to": to, **options})

    def retire(self, algorithm: Names, **options: Unpack[_options.Retire]) -> Table:
        """Keeps an algorithm's runs, but never recommends it again."""
        return self._call("retire", {"algorithm": algorithm, **options})

    def remove(self, **options: Unpack[_options.Remove]) -> Table:
        """Removes problems or algorithms, takes an ingest back, or clears given labels and ranks."""
        return self._call("remove", options)

    def compact(self, **options: Unpack[_options.Common]) -> Table:
        """Renews a large store's scale and index, and gives free space back."""
        return self._call("compact", options)

    def check(self, **options: Unpack[_options.Check]) -> Table:
        """Verifies the file and its derived data. Damage is reported in the table, not raised."""
        return self._call("check", options)

    def _call(self, name: str, options: Mapping[str, Any]) -> Table:
        return self._run(Command(name, options))

    def _run(self, command: Command) -> Table:
        if self._store is None:
            raise StoreError("this database is closed; open it again")
        return command.run(self._store)


def open(path: Path | None = None, *, read_only: bool = False) -> Database:
    """Opens a store, and makes it first if there is none, unless `read_only`.

    `path` may also be "builtin:sklearn" (the default), "builtin:weka13" or ":memory:".
    """
    return Database(path, read_only=read_only)
