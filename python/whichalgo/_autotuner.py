"""Picks, times, remembers and learns, inside the application."""

import atexit
import contextlib
import functools
import inspect
import os
import sys
import time
import weakref
from collections.abc import Callable, Iterable, Iterator
from typing import Any, Concatenate, NamedTuple, ParamSpec, Self, TypeVar, cast

from . import _native
from ._errors import Error, InputError
from ._selector import Features, _in_order

_Arguments = ParamSpec("_Arguments")
_Answer = TypeVar("_Answer")


class Pick(NamedTuple):
    """One request's algorithm. Give it back to `Autotuner.report` with the outcome."""

    algorithm: str
    probability: float
    """The probability that it had of being chosen."""
    explored: bool
    """Whether it is being tried in place of the favourite."""
    ticket: _native.Ticket


class AutotunerStatus(NamedTuple):
    """What an autotuner has done since it started. Totals are in seconds, or in the units of its metric."""

    requests: int
    failures: int
    evidence: int
    """The runs that it learns from, stored ones included."""
    changes: int
    """How often an algorithm's outcomes stopped agreeing with its history."""
    total: float
    saved: float
    """An estimate of how much worse the default would have done."""
    lost_exploring: float
    sampling: float
    """The share of reports that it keeps at present."""
    stored: int
    waiting: int
    dropped: int
    """The runs that it meant to keep and could not, because the learner or the store fell behind."""
    store_error: str | None
    """Why the latest write failed, if it did."""


class Autotuner:
    """Chooses among implementations of one job, and learns which suits which input; see `Database.autotuner`.

    Threads may share it. In a forked child it starts again from the store, at its first use. What is not
    stored yet is written every second, by `close`, and when the interpreter exits.
    """

    def __init__(self, store: _native.Store, task: str | None, options: dict[str, Any]) -> None:
        # A child needs the settings again, which an iterator would not give.
        options = {name: list(it) if isinstance(it, Iterator) else it for name, it in options.items()}
        self._start: Callable[[], _native.Autotuner] = lambda: _native.Autotuner(store, task, dict(options))
        self._running: _native.Autotuner | None = self._start()
        self._unknown = dict.fromkeys(self._running.feature_names)
        self._is_closed = False
        _open.add(self)

    @property
    def _tuner(self) -> _native.Autotuner:
        if self._running is None:
            if self._is_closed:
                raise InputError("this autotuner is closed; make another")
            self._running = self._start()
        return self._running

    def pick(self, features: Features, among: Iterable[str] | None = None) -> Pick:
        """The algorithm for one request. A pick need not be reported.

        `features` are numbers, strings and booleans, by name or in order. `None`, NaN and a name that is
        left out are unknown. `among` names the candidates that can serve this request.
        """
        return Pick(*self._tuner.pick(_in_order(features, self._unknown), among))

    def report(
        self,
        pick: Pick,
        *,
        runtime: float | None = None,
        score: float | None = None,
        cost: float | None = None,
        failed: bool = False,
    ) -> None:
        """Tells it how a pick turned out: in seconds, as a `score` with any `cost`, or as a failure."""
        if not isinstance(pick, Pick):
            raise InputError(f"report takes what pick gave, not {type(pick).__name__}")
        self._tuner.report(pick.ticket, runtime, score, cost, failed)

    @contextlib.contextmanager
    def run(self, features: Features, among: Iterable[str] | None = None) -> Iterator[str]:
        """Picks an algorithm, and times the block. An exception counts against the algorithm, and goes on.

        >>> with tuner.run({"len": len(keys)}) as algorithm:
        ...     SORTS[algorithm](keys)
        """
        pick = self.pick(features, among)
        start = time.perf_counter()
        try:
            yield pick.algorithm
        except Exception:
            self.report(pick, runtime=time.perf_counter() - start, failed=True)
            raise
        self.report(pick, runtime=time.perf_counter() - start)

    def tune(
        self, features: Callable[..., Features], among: Callable[..., Iterable[str]] | None = None
    ) -> Callable[[Callable[Concatenate[str, _Arguments], _Answer]], Callable[_Arguments, _Answer]]:
        """Decorates a function whose first argument is the algorithm, which callers then leave out.

        In a method it follows `self` or `cls`. `features` and `among` are called with the remaining
        arguments. An `async` function is timed until it returns.

        >>> @tuner.tune(lambda keys: {"len": len(keys)})
        ... def sort(algorithm, keys):
        ...     return SORTS[algorithm](keys)
        """

        def timing(*args: Any, **kwargs: Any) -> contextlib.AbstractContextManager[str]:
            return self.run(features(*args, **kwargs), among(*args, **kwargs) if among else None)

        return functools.partial(_tuned, timing)

    @property
    def feature_names(self) -> list[str]:
        """The features that a request has, in order."""
        return list(self._unknown)

    def status(self) -> AutotunerStatus:
        """What it has done, and whether the store keeps up."""
        return AutotunerStatus(**self._tuner.status())

    def flush(self) -> None:
        """Writes what is not stored yet, and raises if that fails."""
        self._tuner.flush()

    def close(self) -> None:
        """Writes what it can, and ends its threads."""
        running, self._running, self._is_closed = self._running, None, True
        if running is not None:
            with contextlib.suppress(Error):
                running.flush()

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *exception: object) -> None:
        self.close()


def _tuned(
    timing: Callable[..., contextlib.AbstractContextManager[str]], work: Callable[..., Any]
) -> Callable[..., Any]:
    """`work` without its argument for the algorithm, which `timing` picks and times."""
    if inspect.isgeneratorfunction(work) or inspect.isasyncgenfunction(work):
        raise InputError(
            "a generator returns before its work is done; use `with tuner.run(...)` around that work"
        )
    signature = inspect.signature(work)
    parameters = list(signature.parameters.values())
    place = 1 if parameters and parameters[0].name in ("self", "cls") else 0

    def call(*args: Any, **kwargs: Any) -> Any:
        with timing(*args, **kwargs) as algorithm:
            return work(*args[:place], algorithm, *args[place:], **kwargs)

    async def call_and_wait(*args: Any, **kwargs: Any) -> Any:
        with timing(*args, **kwargs) as algorithm:
            return await work(*args[:place], algorithm, *args[place:], **kwargs)

    tuned: Any = call_and_wait if inspect.iscoroutinefunction(work) else call
    functools.update_wrapper(tuned, work)
    # Web frameworks call a function by its signature.
    tuned.__signature__ = signature.replace(parameters=parameters[:place] + parameters[place + 1 :])
    return cast(Callable[..., Any], tuned)


_open: "weakref.WeakSet[Autotuner]" = weakref.WeakSet()


@atexit.register
def _close_all() -> None:
    for tuner in list(_open):
        tuner.close()


def _after_fork() -> None:
    for tuner in _open:
        tuner._running = None


if sys.platform != "win32":
    os.register_at_fork(after_in_child=_after_fork)
