"""What a blend costs to serve, and which members are not worth that."""

import statistics
from collections.abc import Callable
from dataclasses import dataclass, replace

from .trials import Fit, Trial

# Below these a blend is cheap enough to keep whole.
_LEAST_SECONDS_PER_ROW = 100e-6
_LEAST_BYTES = 20_000_000
_LEAST_SHARE_OF_COST = 0.3
# A member must lower the held-out loss by this share of it, times its own share of the time or the size.
_LEAST_GAIN = 0.002


@dataclass(frozen=True)
class Member:
    """A trial with those of its models that would predict."""

    trial: Trial
    fits: list[Fit]
    weight: float = 0.0

    @property
    def seconds_per_model(self) -> float:
        """The median is safe from a moment in which the machine was busy."""
        return statistics.median(fit.seconds_per_row for fit in self.fits)

    @property
    def seconds_per_row(self) -> float:
        return self.seconds_per_model * len(self.fits)

    @property
    def size(self) -> int:
        return sum(len(fit.model) for fit in self.fits)


Rise = Callable[[list[Member], list[Member]], float]
"""By what share the held-out loss of the second blend exceeds that of the first."""


def pruned(members: list[Member], rise: Rise) -> list[Member]:
    """Without the members that take much of the time or the size, and add next to nothing."""
    while len(members) > 1:
        shares = _shares_of_cost(members)
        costly = [at for at, share in enumerate(shares) if share >= _LEAST_SHARE_OF_COST]
        gains = {at: rise(members, _without(members, at)) / shares[at] for at in costly}
        if not gains or min(gains.values()) >= _LEAST_GAIN:
            break
        members = _without(members, min(gains, key=gains.__getitem__))
    return members


def _shares_of_cost(members: list[Member]) -> list[float]:
    seconds = sum(member.seconds_per_row for member in members)
    size = sum(member.size for member in members)
    return [
        max(
            member.seconds_per_row / seconds if seconds > _LEAST_SECONDS_PER_ROW else 0.0,
            member.size / size if size > _LEAST_BYTES else 0.0,
        )
        for member in members
    ]


def _without(members: list[Member], position: int) -> list[Member]:
    others = members[:position] + members[position + 1 :]
    total = sum(member.weight for member in others)
    return [replace(member, weight=member.weight / total) for member in others]


def within_limit(members: list[Member], seconds: float, rise: Rise) -> list[Member]:
    """Drops the members that add least for their time, until one model of each fits in the limit."""
    while len(members) > 1 and sum(member.seconds_per_model for member in members) > seconds:
        gains = [
            rise(members, _without(members, at)) / member.seconds_per_model
            for at, member in enumerate(members)
        ]
        members = _without(members, gains.index(min(gains)))
    return _with_models_that_fit(members, seconds)


def _with_models_that_fit(members: list[Member], seconds: float) -> list[Member]:
    counts = [1] * len(members)
    costs = [member.seconds_per_model for member in members]
    left = seconds - sum(costs)

    def gain_per_second(at: int) -> float:
        # The variance of a mean of n models falls by 1 / (n (n + 1)) with one more.
        return members[at].weight / (counts[at] * (counts[at] + 1)) / costs[at]

    while room := [at for at, own in enumerate(members) if counts[at] < len(own.fits) and costs[at] <= left]:
        chosen = max(room, key=gain_per_second)
        counts[chosen] += 1
        left -= costs[chosen]
    return [_with_quickest(member, count) for member, count in zip(members, counts, strict=True)]


def _with_quickest(member: Member, count: int) -> Member:
    """Their median time is no more than that of all, which the limit was shared by."""
    if count == len(member.fits):
        return member
    return replace(member, fits=sorted(member.fits, key=lambda fit: fit.seconds_per_row)[:count])
