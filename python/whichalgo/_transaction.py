"""One write, made of many steps."""

import copy
from collections.abc import Mapping
from typing import TYPE_CHECKING, Any, Literal, Self, Unpack

from . import _native, _options
from ._errors import of_kind
from ._options import Path
from ._selector import FeatureValue
from ._settings import Names
from ._signatures import with_keywords
from ._sources import with_inputs
from ._table import Table, from_native

if TYPE_CHECKING:
    from ._database import Database
    from ._reader import Snapshot


class Transaction:
    """One write, all of it or nothing; see `Database.transaction`.

    The steps are gathered, and committed in order when the `with` block ends without an exception. Only
    then is the store locked, and a conflict with it raised.
    """

    def __init__(self, database: "Database", options: Mapping[str, Any]) -> None:
        self._database = database
        self._options = options
        self._open: _native.Transaction | None = None
        self._changes: Table | None = None

    def __enter__(self) -> Self:
        if self._open is not None:
            raise of_kind("usage", "this transaction is open already; use one `with` block at a time")
        self._open = _native.Transaction()
        self._changes = None
        return self

    def __exit__(self, *exception: object) -> None:
        steps = self._steps
        self._open = None
        if not any(exception):
            self._changes = from_native(steps.commit(self._database._store, dict(self._options)))

    @property
    def changes(self) -> Table:
        """What the write added, replaced and removed, once it is committed."""
        if self._changes is None:
            raise of_kind("usage", "this transaction is not committed; read changes after its `with` block")
        return self._changes

    @with_keywords
    def add_run(
        self,
        problem: str,
        algorithm: str,
        metrics: Mapping[str, float | None] | None = None,
        **options: Unpack[_options.Run],
    ) -> None:
        """Adds a run of an algorithm on a problem, with `metrics` such as `{"accuracy": 0.9}`."""
        self._steps.add_run({"problem": problem, "algorithm": algorithm, "metrics": metrics, **options})

    @with_keywords
    def add_problem(
        self,
        name: str,
        features: Mapping[str, FeatureValue] | None = None,
        **options: Unpack[_options.Problem],
    ) -> None:
        """Adds facts about a problem, such as `features` by name. They join what the store holds."""
        self._steps.add_problem({"name": name, "features": features, **options})

    def add_algorithm(
        self,
        name: str,
        parameters: Mapping[str, float | str | bool | None] | None = None,
        *,
        family: str | None = None,
    ) -> None:
        """Describes an algorithm as a configuration of a `family`.

        A parameter that does not apply is left out; `None` is a value, as in `{"max_depth": None}`.
        """
        self._steps.add_algorithm({"name": name, "parameters": parameters, "family": family})

    def add_feature_step(
        self, name: str, provides: Names, *, requires: Names = (), default: bool = True
    ) -> None:
        """Says that the features which a step `provides` are computed, and paid for, together.

        It `requires` other steps to be computed first. A `default` step is computed where nobody chooses.
        """
        step = {"name": name, "provides": provides, "requires": requires, "default": default}
        self._steps.add_feature_step(step)

    @with_keywords
    def add_inputs(self, **options: Unpack[_options.Inputs]) -> None:
        """Adds tables and datasets as `Database.ingest` does. Files are read at the commit."""
        keywords = with_inputs(options)
        self._steps.add_inputs({name: _own(value) for name, value in keywords.items()})

    def set_direction(self, metric: str, direction: Literal["maximize", "minimize"]) -> None:
        """Sets which way a metric gets better, whatever its name implies."""
        self._steps.set_direction(metric, direction)

    @with_keywords
    def set_default_objective(self, **options: Unpack[_options.Objective]) -> None:
        """Sets what counts as best for queries that do not say."""
        self._steps.set_default_objective(dict(options))

    def merge(self, other: "Path | Database | Snapshot") -> None:
        """Adds all that another store holds."""
        from ._database import readable

        self._steps.merge(readable(other)._store)

    @with_keywords
    def rename(self, *, to: str, **options: Unpack[_options.Renamed]) -> None:
        """Renames a `problem=` or an `algorithm=`. The old name stays an alias."""
        self._steps.rename({"to": to, **options})

    def retire(self, algorithm: Names, *, undo: bool = False) -> None:
        """Keeps an algorithm's runs, but never recommends it again; `undo` brings it back."""
        self._steps.retire({"algorithm": algorithm, "undo": undo})

    @with_keywords
    def remove(self, **options: Unpack[_options.Removed]) -> None:
        """Removes problems or algorithms, takes ingests back or expires them, or clears given labels."""
        self._steps.remove(dict(options))

    @property
    def _steps(self) -> _native.Transaction:
        if self._open is None:
            raise of_kind("usage", "this transaction is not open; write `with database.transaction() as tx:`")
        return self._open


def _own(value: Any) -> Any:
    """A copy of a list of tables. Arrow shares a NumPy array's memory, which may change before the commit."""
    return copy.deepcopy(value) if isinstance(value, list) else value
