"""Which rows train and which validate."""

import itertools
from dataclasses import dataclass
from typing import Any

import numpy as np

from .. import _splits
from .._errors import InputError
from .._models.learner import Array, Sample
from .._splits import Split

# This many rows tell good configurations from bad, so a large table needs only one split for that.
_ENOUGH_VALIDATION_ROWS = 1800
_REPETITIONS = 3
_ROWS_FOR_MORE_FOLDS = 160_000
_LATEST_SHARE = 0.08


@dataclass(frozen=True)
class Validation:
    trial_splits: list[Split]
    """Every configuration that is tried is fitted on these."""
    further_splits: list[Split]
    """The members of the blend are fitted on these too, while time lasts."""
    trials_lack_latest_rows: bool = False
    """Whether the models of the further splits take the place of the trials' own."""

    @property
    def rows(self) -> Array:
        """The rows that the trials predict, in the order of their predictions."""
        return np.concatenate([split.test for split in self.trial_splits])

    @classmethod
    def of(cls, splits: list[Split], further: list[Split]) -> "Validation":
        validated = itertools.accumulate(len(split.test) for split in splits)
        needed = 1 + sum(rows < _ENOUGH_VALIDATION_ROWS for rows in validated)
        return cls(splits[:needed], splits[needed:] + further)


def seeded_folds(sample: Sample, folds: int | None, groups: Array | None, seed: int) -> Validation:
    """Stratified folds, or folds of whole groups."""
    units = len(sample) if groups is None else len(np.unique(groups))
    if units < 2:
        raise InputError("all rows are in one group, so none can be held out; pass at least two groups")
    count = min(folds or _default_folds(len(sample)), units)
    repetitions = []
    for repetition in range(_REPETITIONS if len(sample) < _ROWS_FOR_MORE_FOLDS else 1):
        if groups is None:
            fold_of = _splits.deal(_splits.strata(sample.target, not sample.classes), count, seed, repetition)
        else:
            fold_of = _splits.deal_groups(groups, count, [seed, repetition])
        repetitions.append([Split.holding_out(fold_of == fold) for fold in range(count)])
    return Validation.of(repetitions[0], list(itertools.chain(*repetitions[1:])))


def _default_folds(rows: int) -> int:
    return 5 if rows < 12_000 else 8 if rows < _ROWS_FOR_MORE_FOLDS else 16


def forward_folds(sample: Sample, folds: int | None, groups: Array | None, seed: int) -> Validation | None:
    """For rows in time order, trials are judged on later rows than they train on.

    The final models must know the latest rows, so they are fitted on folds of all the rows.
    """
    splits = (
        [] if sample.times is None else _splits.forward(sample.times, sample.target, sample.classes, folds)
    )
    if not splits:
        return None
    latest_first = Validation.of(splits[::-1], [])
    shuffled = seeded_folds(sample, None, groups, seed)
    return Validation(
        latest_first.trial_splits,
        shuffled.trial_splits + shuffled.further_splits,
        trials_lack_latest_rows=True,
    )


def given_splits(splits: list[Split], origins: Array) -> Validation:
    """The user's splits, whose row numbers are those of `origins`."""
    rows = np.arange(len(origins))
    own = [Split(rows[np.isin(origins, split.train)], rows[np.isin(origins, split.test)]) for split in splits]
    own = [split for split in own if len(split.train) and len(split.test)]
    if not own:
        raise InputError("no split of cv has usable rows on both sides; check the targets and the weights")
    if not all(split.train.max() < split.test.min() for split in splits):
        return Validation.of(own, [])
    # In time order the last splits are the most like the future, and the final models should know the
    # latest rows that validation can spare.
    latest_first = Validation.of(own[::-1], [])
    is_latest = origins >= np.quantile(origins, 1 - _LATEST_SHARE)
    return Validation(latest_first.trial_splits, [Split.holding_out(is_latest)])


def check_folds(cv: Any) -> int | None:
    """The number of folds, where `cv` is one."""
    if not isinstance(cv, int | np.integer):
        return None
    if cv < 2:
        raise InputError(f"cv is {cv}; give at least 2 folds")
    return int(cv)
