"""Seeded, stratified choices of rows. Unlike scikit-learn's, they take classes of any size."""

from typing import Any

import numpy as np
from numpy.typing import NDArray

Rows = NDArray[np.intp]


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


def _shuffled_by_class(classes: NDArray[Any], seed: list[int]) -> Rows:
    # A class goes by its first row, so that renaming it changes nothing.
    _, first_rows, codes = np.unique(classes, return_index=True, return_inverse=True)
    # Unlike Generator, RandomState gives the same numbers in every release of NumPy.
    shuffled = np.random.RandomState(seed).permutation(len(classes))
    return shuffled[np.argsort(first_rows[codes][shuffled], kind="stable")]
