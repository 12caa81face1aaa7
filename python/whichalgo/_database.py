"""An open store."""

import functools
import os
import sys
import weakref
from collections.abc import Mapping
from typing import Any, Unpack

from . import _native, _options
from ._autotuner import Autotuner
from ._errors import InputError
from ._frames import is_path
from ._options import Data, Path
from ._reader import Snapshot, _Reader
from ._searches import refuse_reversal
from ._settings import Names
from ._signatures import with_keywords
from ._sources import with_inputs, with_sources
from ._table import Table
from ._transaction import Transaction

_BUILTIN = "builtin:"
_MEMORY = ":memory:"
_builtin = functools.cache(_native.Store.builtin)
_on_disk: "weakref.WeakSet[_native.Store]" = weakref.WeakSet()


def _after_fork() -> None:
    """A child must not keep its parent's locks alive, should the parent be killed."""
    for store in _on_disk:
        store.after_fork()


if sys.platform != "win32":
    os.register_at_fork(after_in_child=_after_fork)


class Database(_Reader):
    """A store of benchmark results; see `open`. Threads and forked processes may share it.

    Each query sees every write that has returned. Each command of the command line is the method of that
    name, and its flags are keywords. Where a flag names a table's file, data will do too.
    """

    def __init__(self, path: Path | None = None, *, read_only: bool = False) -> None:
        if path is not None and not is_path(path):
            raise InputError(f"a store is named by its path, not by {type(path).__name__}; pass a path")
        name = _BUILTIN + _native.Store.builtin_names()[0] if path is None else os.fsdecode(path)
        if name.startswith(_BUILTIN):
            self._handle = _builtin(name.removeprefix(_BUILTIN))
        elif name == _MEMORY:
            if read_only:
                raise InputError('a new store in memory is empty; pass the database from open(":memory:")')
            self._handle = _native.Store.in_memory()
        else:
            name = os.path.abspath(name)
            self._handle = _native.Store.open_read_only(name) if read_only else _native.Store.create(name)
            _on_disk.add(self._handle)
        self._name = name
        self._read_only = read_only

    def __deepcopy__(self, memo: object) -> "Database":
        # scikit-learn's `clone` copies an estimator's parameters, and a copy is the same store.
        return self

    def __reduce__(self) -> tuple[object, ...]:
        if self._name == _MEMORY:
            raise InputError("a store in memory cannot be pickled; use one in a file")
        return functools.partial(Database, read_only=self._read_only), (self._name,)

    def __repr__(self) -> str:
        return f"whichalgo.open({self._name!r})"

    def snapshot(self) -> Snapshot:
        """The store as it is now, for several queries that must agree whatever is written meanwhile."""
        return Snapshot(self._store.pin())

    @with_keywords
    def transaction(self, **options: Unpack[_options.Write]) -> Transaction:
        """One write of many steps: all of it or nothing, and durable when its `with` block ends.

        >>> with database.transaction() as tx:
        ...     tx.add_problem("iris", {"rows": 150})
        ...     tx.add_run("iris", "tree", {"accuracy": 0.94}, runtime=0.02)
        """
        return Transaction(self, options)

    @with_keywords
    def record(
        self,
        problem: str,
        algorithm: str,
        metrics: Mapping[str, float | None] | None = None,
        **options: Unpack[_options.Run],
    ) -> Table:
        """Stores one run. If that run is stored already, this one becomes its next repetition."""
        with self.transaction(on_conflict="append") as transaction:
            transaction.add_run(problem, algorithm, metrics, **options)
        return transaction.changes

    @with_keywords
    def autotuner(self, task: str | None = None, **options: Unpack[_options.Autotuner]) -> Autotuner:
        """Starts an autotuner among `candidates=`, from what the store knows of the task.

        >>> tuner = store.autotuner("matmul", features=["m", "dtype"], candidates=["blas", "tiled"])
        >>> pick = tuner.pick({"m": 16, "dtype": "int8"})
        >>> tuner.report(pick, runtime=0.002)
        """
        return Autotuner(self._store, task, dict(options))

    @with_keywords
    def ingest(self, **options: Unpack[_options.Ingest]) -> Table:
        """Adds `results=`, `features=` and other facts in one transaction, and says what changed.

        `metric=` and the other keywords that say what counts as best become the store's defaults. The
        answer's `readings` say how each table of results was read.
        """
        refuse_reversal(options.get("results"), options, self)
        return self._call(_native.ingest, with_inputs(options))

    @with_keywords
    def features(self, X: Data = None, y: Data = None, **options: Unpack[_options.Features]) -> Table:
        """The meta-features of a dataset, of a list of files, or of `problems=` in the folder `datasets=`."""
        return self._call(_native.features, with_sources(options, X, y))

    @with_keywords
    def datasetoids(self, X: Data = None, y: Data = None, **options: Unpack[_options.Datasetoids]) -> Table:
        """The further problems made by swapping each nominal attribute with the target."""
        return self._call(_native.datasetoids, with_sources(options, X, y))

    @with_keywords
    def fit(self, **options: Unpack[_options.Fit]) -> Table:
        """Trains a model and saves it in the store, so that later queries need not train."""
        return self._call(_native.fit, options)

    @with_keywords
    def merge(self, other: "Path | Database | Snapshot", **options: Unpack[_options.Merge]) -> Table:
        """Adds all that another store holds. Merging "builtin:tabular" into a new store copies it."""
        with Transaction(self, options) as transaction:
            transaction.merge(other)
        return transaction.changes

    @with_keywords
    def rename(self, *, to: str, **options: Unpack[_options.Rename]) -> Table:
        """Renames a `problem=` or an `algorithm=`. The old name stays an alias."""
        settings: dict[str, Any] = dict(options)
        old = {kind: settings.pop(kind, None) for kind in ("problem", "algorithm")}
        with Transaction(self, settings) as transaction:
            transaction.rename(to=to, **old)
        return transaction.changes

    @with_keywords
    def retire(self, algorithm: Names, **options: Unpack[_options.Retire]) -> Table:
        """Keeps an algorithm's runs, but never recommends it again."""
        undo = options.pop("undo", False)
        with Transaction(self, options) as transaction:
            transaction.retire(algorithm, undo=undo)
        return transaction.changes

    @with_keywords
    def remove(self, **options: Unpack[_options.Remove]) -> Table:
        """Removes problems or algorithms, takes ingests back or expires them, or clears given labels.

        `problem=` with `algorithm=` removes only that algorithm's runs on that problem. An empty list
        selects nothing.
        """
        return self._call(_native.remove, options)

    @with_keywords
    def compact(self, **options: Unpack[_options.Common]) -> Table:
        """Renews a large store's scale and index, and gives free space back."""
        return self._call(_native.compact, options)

    @with_keywords
    def check(self, **options: Unpack[_options.Check]) -> Table:
        """Verifies the file and its derived data. Damage is reported in the table, not raised."""
        return self._call(_native.check, options)


def open(path: Path | None = None, *, read_only: bool = False) -> Database:
    """Opens a store, and makes it first if there is none, unless `read_only`.

    `path` may also be "builtin:NAME" or ":memory:". Without one, it is the default knowledge base.
    """
    return Database(path, read_only=read_only)


def readable(store: Path | Database | Snapshot | None) -> Database | Snapshot:
    return store if isinstance(store, Database | Snapshot) else Database(store, read_only=True)
