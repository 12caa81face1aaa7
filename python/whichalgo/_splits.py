"""Choices of rows, seeded and stratified or forward in time. They take classes of any size."""

from collections.abc import Iterable
from dataclasses import dataclass
from typing import Any

import numpy as np
from numpy.typing import NDArray

from ._errors import InputError

Rows = NDArray[np.intp]

# By default the later half of the rows is validated, in three blocks.
_FORWARD_BLOCKS = 3
_FORWARD_PARTS = 6


@dataclass(frozen=True)
class Split:
    train: Rows
    test: Rows

    @classmethod
    def holding_out(cls, is_held_out: NDArray[np.bool_]) -> "Split":
        return cls(np.flatnonzero(~is_held_out), np.flatnonzero(is_held_out))


def given_splits(cv: Any, X: Any, y: NDArray[Any], groups: Any = None) -> list[Split]:
    """The splits of a scikit-learn splitter, or of a list of (train, test) pairs of row numbers or masks."""
    if isinstance(cv, str) or not (hasattr(cv, "split") or isinstance(cv, Iterable)):
        raise InputError(f"cv is {cv!r}; give a number of folds, a splitter or a list of (train, test) rows")
    rows = np.arange(len(y))
    try:
        pairs = cv.split(X, y, groups) if hasattr(cv, "split") else cv
        splits = [Split(rows[np.asarray(train)], rows[np.asarray(test)]) for train, test in pairs]
    except (IndexError, TypeError, ValueError) as cause:
        raise InputError(f"cv does not fit these {len(y)} rows: {cause}") from cause
    if not splits or not all(len(split.train) and len(split.test) for split in splits):
        raise InputError("cv gives no split, or one with an empty part; pass a splitter or a list of splits")
    return splits


def forward(
    times: NDArray[Any], target: NDArray[Any], classes: int, blocks: int | None = None
) -> list[Split]:
    """Blocks of later and later rows, each validating all the rows before it.

    Rows of one time stay together, and those without a time are never validated. There are no splits where
    the classes follow one another, as in a table that was sorted by class.
    """
    times = np.where(np.isnan(times), -np.inf, times)
    parts = _FORWARD_PARTS if blocks is None else blocks + 1
    shares = np.arange(parts - (blocks or _FORWARD_BLOCKS), parts) / parts
    starts = np.unique(np.quantile(times, shares, method="higher"))
    ends = [*starts[1:], np.inf]
    splits = [
        Split(np.flatnonzero(times < start), np.flatnonzero((start <= times) & (times < end)))
        for start, end in zip(starts, ends, strict=True)
        if start > times.min()
    ]
    if not classes:
        return splits
    splits = [split for split in splits if np.ptp(target[split.train]) > 0]
    has_two_classes = splits and np.ptp(np.concatenate([target[split.test] for split in splits])) > 0
    return splits if has_two_classes else []


def strata(target: NDArray[Any], is_quantity: bool) -> NDArray[Any]:
    """What to keep in proportion: the classes, or the tenths of a quantity."""
    if not is_quantity:
        return target
    return np.searchsorted(np.quantile(target, np.linspace(0.1, 0.9, 9)), target)


def sample(classes: NDArray[Any], size: int | None, seed: int) -> Rows:
    """At most `size` rows, in their order, with each class in its proportion."""
    if size is None or len(classes) <= size:
        return np.arange(len(classes))
    evenly = (2 * np.arange(size) + 1) * len(classes) // (2 * size)
    return np.sort(_shuffled_by_class(classes, [seed])[evenly])


def deal(classes: NDArray[Any], folds: int, seed: int, repetition: int) -> Rows:
    """The fold of each row."""
    dealt = np.empty(len(classes), dtype=np.intp)
    dealt[_shuffled_by_class(classes, [seed, repetition])] = np.arange(len(classes)) % folds
    return dealt


def deal_groups(groups: NDArray[Any], folds: int, seed: list[int]) -> Rows:
    """The largest groups first, each to the fold that has the fewest rows."""
    _, group_of, sizes = np.unique(groups, return_inverse=True, return_counts=True)
    shuffled = np.random.RandomState(seed).permutation(len(sizes))
    fold_sizes = np.zeros(folds, dtype=int)
    fold_of = np.empty(len(sizes), dtype=int)
    for group in shuffled[np.argsort(-sizes[shuffled], kind="stable")]:
        fold_of[group] = fold_sizes.argmin()
        fold_sizes[fold_of[group]] += sizes[group]
    return fold_of[group_of]


def _shuffled_by_class(classes: NDArray[Any], seed: list[int]) -> Rows:
    # A class goes by its first row, so that renaming it changes nothing.
    _, first_rows, codes = np.unique(classes, return_index=True, return_inverse=True)
    # Unlike Generator, RandomState gives the same numbers in every release of NumPy.
    shuffled = np.random.RandomState(seed).permutation(len(classes))
    return shuffled[np.argsort(first_rows[codes][shuffled], kind="stable")]
