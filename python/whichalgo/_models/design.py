"""Design matrices: columns without missing values or categories, for the learners that need plain numbers."""

from collections.abc import Sequence
from dataclasses import replace
from typing import Literal

import numpy as np
from scipy.special import ndtri

from .learner import Array, Sample

Scaling = Literal["standard", "quantile"]

_MOST_INDICATORS = 32
_QUANTILES = 128
_OUTLIER = 4.0
# How many rows the overall mean counts for, in a category's mean target.
PRIOR_ROWS = 10.0
MOST_CLASS_MEANS = 5


class Design:
    """Scales numbers, marks and fills their missing values, and gives each common category a 0/1 column.

    A column with more categories than get a 0/1 column also gives each category's mean target.
    The first `numeric_count` columns of a matrix are the numbers. The outliers of the `straight` columns
    are taken as they are.
    """

    def __init__(self, train: Sample, scaling: Scaling = "standard", straight: Sequence[int] = ()) -> None:
        self._levels = train.levels
        is_straight = np.isin(np.flatnonzero(train.levels == 0), straight)
        self._limits = np.where(is_straight, np.inf, _OUTLIER)
        numbers = train.values[:, train.levels == 0]
        missing = np.isnan(numbers)
        self._has_missing = missing.any(axis=0)
        self._medians = np.nanmedian(np.where(missing.all(axis=0), 0.0, numbers), axis=0)
        filled = np.where(missing, self._medians, numbers)
        self._knots = [_knots(column) for column in filled.T] if scaling == "quantile" else None
        ranked = self._ranked(filled)
        self._centres = ranked.mean(axis=0)
        self._spreads = np.where(np.ptp(ranked, axis=0) > 0, ranked.std(axis=0), 1.0)
        self.numeric_count = numbers.shape[1]
        many_levels = np.flatnonzero(train.levels > _MOST_INDICATORS)
        self._means = {int(column): mean_targets(train, int(column)) for column in many_levels}

    def matrix(self, values: Array) -> Array:
        """The matrix of new rows."""
        means = [table[values[:, column].astype(int)] for column, table in self._means.items()]
        return np.column_stack([*self._plain(values), *means])

    def training_matrix(self, train: Sample) -> Array:
        """The matrix of the training rows, in which no row sees its own target."""
        means = [cross_fitted_means(train, column) for column in self._means]
        return np.column_stack([*self._plain(train.values), *means])

    def _plain(self, values: Array) -> list[Array]:
        numbers = values[:, self._levels == 0]
        missing = np.isnan(numbers)
        scaled = (self._ranked(np.where(missing, self._medians, numbers)) - self._centres) / self._spreads
        # Values far outside the training range would swamp all others, so they grow only slowly.
        beyond = np.maximum(np.abs(scaled) - self._limits, 0.0)
        scaled = scaled.clip(-self._limits, self._limits) + np.sign(scaled) * np.log1p(beyond)
        indicators = [
            values[:, [column]] == np.arange(_indicator_count(self._levels[column]))
            for column in np.flatnonzero(self._levels)
        ]
        return [scaled, missing[:, self._has_missing], *indicators]

    def _ranked(self, numbers: Array) -> Array:
        if not self._knots:
            return numbers
        pairs = zip(numbers.T, self._knots, strict=True)
        return np.column_stack([np.interp(column, *knots) for column, knots in pairs])


def _indicator_count(levels: int) -> int:
    # The last level is that of unseen names, and of two real ones a single column says it all.
    return 1 if levels <= 3 else min(levels - 1, _MOST_INDICATORS)


def _knots(column: Array) -> Array:
    """Two rows: values of the column, and the normal quantile of each."""
    shares = np.linspace(0.0, 1.0, _QUANTILES)
    values, value_of = np.unique(np.quantile(column, shares), return_inverse=True)
    mid_shares = np.bincount(value_of, shares) / np.bincount(value_of)
    return np.array([values, ndtri(mid_shares.clip(0.005, 0.995))])


def mean_targets(train: Sample, column: int) -> Array:
    """For each category, how far its mean target is from the overall mean, shrunk where rows are few."""
    targets = train.indicators()[:, : 1 if train.classes == 2 else MOST_CLASS_MEANS]
    centred = (targets - targets.mean(axis=0)) / np.maximum(targets.std(axis=0), 1e-9)
    codes = train.values[:, column].astype(int)
    levels = train.levels[column]
    sums = np.column_stack([np.bincount(codes, target, levels) for target in centred.T])
    return sums / (np.bincount(codes, minlength=levels)[:, None] + PRIOR_ROWS)


def cross_fitted_means(train: Sample, column: int, folds: int = 5) -> Array:
    fold_of = np.random.RandomState(0).permutation(len(train)) % folds
    codes = train.values[:, column].astype(int)
    alone = replace(train, values=train.values[:, [column]], levels=train.levels[[column]])
    tables = np.array([mean_targets(alone.take(fold_of != fold), 0) for fold in range(folds)])
    return np.asarray(tables[fold_of, codes])
