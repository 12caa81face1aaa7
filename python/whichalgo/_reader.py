"""The questions that a database and a snapshot both answer."""

from collections.abc import Callable, Mapping
from typing import Any, Self, Unpack

from . import _native, _options
from ._errors import InputError, of_kind
from ._options import Data, Path
from ._scheduler import Scheduler
from ._selector import Selector
from ._signatures import with_keywords
from ._sources import with_sources
from ._table import Table, from_native


class _Reader:
    _handle: _native.Store | None

    def close(self) -> None:
        """Lets go of the file. Every write is durable already."""
        self._handle = None

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *exception: object) -> None:
        self.close()

    @with_keywords
    def recommend(self, X: Data = None, y: Data = None, **options: Unpack[_options.Recommend]) -> Table:
        """Which algorithms to try on a dataset, or on each row of `features=`: all of them, best first.

        `y` is the target or the name of its column; without it, the last column of `X` is the target.
        """
        return self._call(_native.recommend, with_sources(options, X, y))

    @with_keywords
    def rank(self, X: Data = None, y: Data = None, **options: Unpack[_options.Advise]) -> Table:
        """The algorithms in order, for a dataset or for each row of `features=`.

        To order them by their stored results, use `leaderboard`.
        """
        return self._call(_native.rank, with_sources(options, X, y))

    @with_keywords
    def neighbors(self, X: Data = None, y: Data = None, **options: Unpack[_options.Neighbors]) -> Table:
        """The stored problems most like a new one."""
        return self._call(_native.neighbors, with_sources(options, X, y))

    @with_keywords
    def next(self, X: Data = None, y: Data = None, **options: Unpack[_options.Next]) -> Table:
        """A plan of `n` trials that complement each other and the `known` results. `X` is optional."""
        return self._call(_native.next, with_sources(options, X, y))

    @with_keywords
    def selector(self, **options: Unpack[_options.Selector]) -> Selector:
        """Trains a selector for a service, or loads the model that `fit` saved.

        With `candidates` it works on a store that knows nothing yet, by choosing among them at random.
        """
        return Selector(_native.Selector(self._store, dict(options)))

    @with_keywords
    def schedule(self, **options: Unpack[_options.Schedule]) -> Table:
        """Solver runs within a cutoff for each row of `features=`; without those, the opening alone."""
        return self._call(_native.schedule, with_sources(options))

    @with_keywords
    def scheduler(self, **options: Unpack[_options.Scheduler]) -> Scheduler:
        """Learns a schedule from the stored runtimes and feature costs, for use in this process."""
        return Scheduler(_native.Scheduler(self._store, dict(options)))

    @with_keywords
    def compile(self, out: _options.Path, **options: Unpack[_options.Compile]) -> Table:
        """Writes a small decision tree as source with no dependency, to a .py, .rs, .h or .json file."""
        return self._call(_native.compile, {"out": out, **options})

    @with_keywords
    def portfolio(self, **options: Unpack[_options.Portfolio]) -> Table:
        """What each algorithm is worth: alone, its marginal contribution, and its Shapley value."""
        return self._call(_native.portfolio, options)

    @with_keywords
    def changes(self, **options: Unpack[_options.Changes]) -> Table:
        """What got worse or better: the last ingest against its history, or `before` against `after`.

        The notices tell of a shift of everything, new winners, and what a saved selector now costs.
        An `out=` that ends in .md gets a comment to post.
        """
        return self._call(_native.changes, options)

    @with_keywords
    def leaderboard(self, **options: Unpack[_options.Leaderboard]) -> Table:
        """Which algorithms win on the stored problems, by how much, and how surely. It needs no features.

        Skill is measured against the algorithm that `relative_to` names.
        """
        return self._call(_native.leaderboard, options)

    @with_keywords
    def crossovers(self, **options: Unpack[_options.Crossovers]) -> Table:
        """Where the winner changes along a feature such as the size, and which size to measure next."""
        return self._call(_native.crossovers, options)

    @with_keywords
    def evaluate(self, **options: Unpack[_options.Evaluate]) -> Table:
        """How good the advice is on stored problems that it was not trained on.

        With `log`, what other choices would have cost on the requests that an autotuner logged.
        To judge the algorithms themselves, use `leaderboard`.
        """
        log = options.pop("log", False)
        if log not in (True, False, None):
            raise InputError(f"log= takes True or False, not {type(log).__name__}")
        return self._call(_native.evaluate_log if log else _native.evaluate, options)

    @with_keywords
    def compare(self, **options: Unpack[_options.Compare]) -> Table:
        """Whether methods of advice differ, by Wilcoxon's signed-rank test with Holm's correction.

        To compare algorithms, use `leaderboard(against=...)`. To compare nights or versions, use `changes`.
        """
        return self._call(_native.compare, options)

    @with_keywords
    def frontier(self, **options: Unpack[_options.Frontier]) -> Table:
        """The held-out score of picks against their `cost`, beside each algorithm and their best mix.

        Its last notice says what routing saves at the best algorithm's score. A notebook draws it.
        """
        return self._call(_native.frontier, options)

    @with_keywords
    def rules(self, **options: Unpack[_options.Rules]) -> Table:
        """When one algorithm beats another, in the features' own units."""
        return self._call(_native.rules, options)

    @with_keywords
    def report(self, X: Data = None, y: Data = None, **options: Unpack[_options.Report]) -> Table:
        """Draws the store, and the advice for a dataset if one is given, as an HTML page.

        A notebook shows the page, and `out=` saves it.
        """
        return self._call(_native.report, with_sources(options, X, y))

    @with_keywords
    def study(self, **options: Unpack[_options.Study]) -> Table:
        """Runs the experiment of Wang et al. (2014) on the store. An `out=` that ends in .html draws it."""
        return self._call(_native.study, options)

    @with_keywords
    def info(self, **options: Unpack[_options.Common]) -> Table:
        """What the store holds."""
        return self._call(_native.info, options)

    @with_keywords
    def export(self, table: str, **options: Unpack[_options.Export]) -> Table:
        """One of the store's tables, such as "runs", "features" or "summary".

        With `out=` the rows stream to that file instead.
        """
        return self._call(_native.export, {"table": table, **options})

    @with_keywords
    def dump(self, out: Path, **options: Unpack[_options.Dump]) -> Table:
        """Writes all that was stored as Parquet files in a folder, which `ingest(dump=...)` restores."""
        return self._call(_native.dump, {"out": out, **options})

    @property
    def _store(self) -> _native.Store:
        if self._handle is None:
            raise of_kind("closed", f"this {type(self).__name__.lower()} is closed; open it again")
        return self._handle

    def _call(
        self, function: Callable[[_native.Store, dict[str, Any]], _native.Answer], options: Mapping[str, Any]
    ) -> Table:
        return from_native(function(self._store, dict(options)))


class Snapshot(_Reader):
    """A store as it was at one moment; see `Database.snapshot`. Threads may share it.

    Later writes do not change its answers. Close it when done: `compact` waits for open snapshots.
    """

    def __init__(self, handle: _native.Store) -> None:
        self._handle = handle

    @property
    def revision(self) -> int:
        """A number that grows with every write that changes the store."""
        return self._store.revision()

    @property
    def problem_count(self) -> int:
        """The number of problems."""
        return self._store.problem_count()

    @property
    def run_count(self) -> int:
        """The number of runs."""
        return self._store.run_count()

    @property
    def algorithms(self) -> list[str]:
        """The names of the algorithms, in order."""
        return self._store.algorithms()

    @property
    def feature_names(self) -> list[str]:
        """The names of the features, in order."""
        return self._store.feature_names()
