"""Schedules of solvers, in two phases."""

from collections.abc import Iterable
from typing import Any, Literal, NamedTuple

from . import _native
from ._errors import of_kind
from ._messages import Notice
from ._selector import Features, FeatureValue, as_list


class ScheduleStep(NamedTuple):
    """One step of a schedule. Each core takes its own in order, until any of them solves the problem."""

    action: Literal["features", "run"]
    name: str
    """The feature step to compute, or the algorithm to run."""
    seconds: float | None
    """When to stop it. `None` is all the time that is left before the cutoff."""
    core: int
    """From 1. Every core lists the feature steps; compute them once, and let the others wait."""


class Scheduler:
    """Schedules solvers without the store; see `Database.scheduler`. Threads may share it.

    Follow the `opening`. If that has not solved the problem, give the features that it computed to `rest`,
    and follow that.
    """

    def __init__(self, native: _native.Scheduler) -> None:
        self._native = native
        self._feature_names = native.feature_names

    def opening(self) -> list[ScheduleStep]:
        """The pre-solvers and feature steps, which are the same for every problem. It may be empty."""
        return list(map(ScheduleStep._make, self._native.opening()))

    def rest(self, features: Features = ()) -> list[ScheduleStep]:
        """The runs for a problem that the opening has not solved.

        `features` are values in the order of `feature_names`, or a dictionary that has those names among
        its own. `None` and NaN are features that could not be computed.
        """
        values = _values(features, self._feature_names)
        return list(map(ScheduleStep._make, self._native.rest(values)))

    @property
    def feature_names(self) -> list[str]:
        """The features that `rest` takes, in order."""
        return list(self._feature_names)

    @property
    def is_static(self) -> bool:
        """Whether features do not pay, so that every problem gets the same runs."""
        return self._native.is_static

    @property
    def cutoff(self) -> float:
        """The seconds that the whole schedule may take."""
        return self._native.cutoff

    @property
    def notices(self) -> list[Notice]:
        """What came up while it was made."""
        return self._native.notices


def _values(features: Any, names: list[str]) -> Iterable[FeatureValue]:
    """A step may give more features than the schedule uses, so other names are no mistake."""
    if not hasattr(features, "items"):
        return as_list(features)
    try:
        return [features[name] for name in names]
    except KeyError as absent:
        message = f"the feature {absent} is not given; give None where it could not be computed"
        raise of_kind("input", message, [("feature", str(absent.args[0]))]) from None
