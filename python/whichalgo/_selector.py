"""Picks per request, in a service."""

from collections.abc import Iterable, Mapping, Sequence
from typing import Any, NamedTuple, TypeAlias

from numpy.typing import NDArray

from . import _native
from ._errors import of_kind
from ._messages import Notice

FeatureValue: TypeAlias = float | str | bool | Sequence[float] | NDArray[Any] | None
Features: TypeAlias = Iterable[FeatureValue] | Mapping[str, FeatureValue]


class Choice(NamedTuple):
    """One request's algorithm."""

    algorithm: str
    probability: float
    """The probability that it had of being chosen, to store as the run's `choice_probability`."""
    explored: bool
    """Whether it was drawn at random."""


class Prospect(NamedTuple):
    """What a selector expects of one algorithm on one request."""

    algorithm: str
    score: float
    cost: float


class Selector:
    """A trained picker that never trains, locks or touches the disk; see `Database.selector`.

    Threads and forked processes may share it. To follow new results, make another and swap it in.
    """

    def __init__(self, native: _native.Selector) -> None:
        self._native = native
        self._unknown = dict.fromkeys(native.feature_names)

    def pick(
        self,
        features: Features,
        among: Iterable[str] | None = None,
        *,
        cost_weight: float | None = None,
        max_cost: float | None = None,
    ) -> Choice:
        """The algorithm for one request.

        `features` are numbers, strings, booleans and vectors in the order of `feature_names`, or a
        dictionary or pandas series by name. `None`, NaN and a name that is left out are unknown. Where a
        vector is the only feature, it may be given by itself.

        `among` names the algorithms that can serve this request. Exploration keeps to them too.

        `cost_weight` or `max_cost` takes the place of the one that a selector with a `cost` was made with.
        """
        return Choice(*self._native.pick(_in_order(features, self._unknown), among, cost_weight, max_cost))

    def prospects(self, features: Features) -> list[Prospect]:
        """Each algorithm's expected score and cost on one request, for a selector with a `cost`."""
        return [Prospect(*own) for own in self._native.prospects(_in_order(features, self._unknown))]

    @property
    def feature_names(self) -> list[str]:
        """The features that `pick` takes, in order."""
        return list(self._unknown)

    @property
    def uses_small_model(self) -> bool:
        """Whether it picks by the small tree, which it does for runtimes unless `auto` gains more."""
        return self._native.uses_small_model

    @property
    def revision(self) -> int:
        """The revision of the store that it was made from."""
        return self._native.revision

    @property
    def notices(self) -> list[Notice]:
        """What came up while it was made."""
        return self._native.notices


def as_list(features: Any) -> Iterable[FeatureValue]:
    """A NumPy array is read fastest as a list."""
    values: Iterable[FeatureValue] = features.tolist() if hasattr(features, "tolist") else features
    return values


def _in_order(features: Any, unknown: dict[str, Any]) -> Iterable[FeatureValue]:
    """The values of the features in the order of `unknown`, which maps each name to `None`."""
    if not hasattr(features, "items"):
        return as_list(features)
    named = unknown.copy()
    named.update(features.items())
    if len(named) > len(unknown):
        stranger = list(named)[len(unknown)]
        message = f"there is no feature {stranger!r}; feature_names lists those that it takes"
        raise of_kind("input", message, [("feature", str(stranger))])
    return named.values()
