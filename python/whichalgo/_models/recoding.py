"""Columns in the form that boosted trees learn best from.

Trees fit noise when they may split a category of many levels in any way, and need many splits to single out
the cells of two columns, such as a month and a day. What each adds to an additive model decides its form.
"""

import itertools
from dataclasses import dataclass, replace

import numpy as np

from .design import MOST_CLASS_MEANS, PRIOR_ROWS, cross_fitted_means, mean_targets
from .learner import Array, Model, Sample

_MOST_SAFE_LEVELS = 32
_MOST_NATIVE_LEVELS = 255
# Where there are too many classes for mean targets, the rarer levels beyond these share a code.
_MOST_LEVELS = 1024
# On fewer rows, a weak category of up to that many levels cannot be told from a useful one.
_FEWEST_ROWS_TO_JUDGE = 5000
_MOST_ROWS = 150_000
_MOST_CELLS = 5_000_000
_BINS = 32
_SWEEPS = 3
# A column is weak if it explains less than this share of what the others leave, and of what they explain.
_LEAST_SHARE_OF_REST = 0.01
_LEAST_SHARE_OF_EXPLAINED = 0.1
_FEWEST_ROWS_TO_CROSS = 20_000
_MOST_VALUES_TO_CROSS = 64
_MOST_COLUMNS_TO_CROSS = 12
_MOST_CROSSES = 3
# Trees find a smaller cross by themselves.
_FEWEST_CELLS_IN_A_CROSS = 100
# With this many, a row's own target hardly shows in the mean of its cell.
_FEWEST_ROWS_PER_CELL = 100


@dataclass(frozen=True)
class _Cross:
    """The mean target of each pair of values of two columns, less the overall mean."""

    first: int
    second: int
    first_values: Array
    second_values: Array
    means: Array

    @classmethod
    def of(cls, train: Sample, first: int, second: int) -> "_Cross":
        first_values, second_values = (np.unique(train.values[:, column]) for column in (first, second))
        count = len(first_values) * len(second_values) + 1
        cross = cls(first, second, first_values, second_values, np.zeros(count))
        cells = cross.cells(train.values)
        weights = np.ones(len(train)) if train.weights is None else train.weights
        centred = train.target - np.average(train.target, weights=weights)
        sums = np.bincount(cells, weights * centred, count)
        return replace(cross, means=sums / (np.bincount(cells, weights, count) + PRIOR_ROWS))

    def cells(self, values: Array) -> Array:
        """The last is that of all new values."""
        first = _places(values[:, self.first], self.first_values)
        second = _places(values[:, self.second], self.second_values)
        is_new = (first < 0) | (second < 0)
        return np.where(is_new, len(self.means) - 1, first * len(self.second_values) + second)


def _places(cells: Array, known: Array) -> Array:
    places = np.searchsorted(known, cells).clip(max=len(known) - 1)
    return np.where((known[places] == cells) | (np.isnan(cells) & np.isnan(known[places])), places, -1)


@dataclass(frozen=True)
class Recoding:
    levels: Array
    """A category that has 0 here counts as a number: its code, which ranks it by how common it is."""
    kept: Array
    means: dict[int, Array]
    """The categories that their mean targets take the place of."""
    crosses: list[_Cross]

    @classmethod
    def of(cls, train: Sample) -> "Recoding | None":
        """None where the columns are best as they are."""
        most_levels = _MOST_SAFE_LEVELS if len(train) >= _FEWEST_ROWS_TO_JUDGE else _MOST_NATIVE_LEVELS
        doubtful = [int(column) for column in np.flatnonzero(train.levels > most_levels)]
        most_rows = min(_MOST_ROWS, max(_MOST_CELLS // len(train.levels), _FEWEST_ROWS_TO_CROSS))
        is_large = len(train) > most_rows
        rows = train.take(np.random.RandomState(0).permutation(len(train))[:most_rows]) if is_large else train
        to_cross = _columns_to_cross(rows)
        if not doubtful and not to_cross:
            return None
        residuals = _additive_residuals(rows, doubtful)
        explained = max(1 - residuals.var(axis=0).mean(), 0.0)
        least_gain = min(_LEAST_SHARE_OF_REST * (1 - explained), _LEAST_SHARE_OF_EXPLAINED * explained)
        levels = train.levels.copy()
        kept = np.ones(len(levels), dtype=bool)
        means = {}
        has_others = len(doubtful) < len(levels)
        for column in doubtful:
            is_weak = has_others and _gain(rows.values[:, column].astype(int), residuals) < least_gain
            if levels[column] <= _MOST_NATIVE_LEVELS:
                levels[column] = 0 if is_weak else levels[column]
            elif is_weak or train.classes <= MOST_CLASS_MEANS:
                kept[column] = False
                if not is_weak:
                    means[column] = mean_targets(train, column)
            else:
                levels[column] = min(levels[column], _MOST_LEVELS)
        crosses = [_Cross.of(train, *pair) for pair in _best_pairs(to_cross, residuals)]
        is_changed = crosses or not kept.all() or (levels != train.levels).any()
        return cls(levels[kept], kept, means, crosses) if is_changed else None

    def values(self, values: Array) -> Array:
        means = [table[values[:, column].astype(int)] for column, table in self.means.items()]
        return self._with(values, means)

    def new_rows(self, sample: Sample) -> Sample:
        return self._sample(sample, self.values(sample.values))

    def training_rows(self, train: Sample) -> Sample:
        """No row sees its own target in its category's mean."""
        means = [cross_fitted_means(train, column) for column in self.means]
        return self._sample(train, self._with(train.values, means))

    def _with(self, values: Array, means: list[Array]) -> Array:
        crossed = [cross.means[cross.cells(values)] for cross in self.crosses]
        highest = np.where(self.levels > 0, self.levels - 1, np.inf)
        return np.column_stack([np.minimum(values[:, self.kept], highest), *means, *crossed])

    def _sample(self, sample: Sample, values: Array) -> Sample:
        levels = np.pad(self.levels, (0, values.shape[1] - len(self.levels)))
        return replace(sample, values=values, levels=levels, linear_outputs=0)


@dataclass(frozen=True)
class Recoded:
    model: Model
    recoding: Recoding

    def predict(self, values: Array) -> Array:
        return self.model.predict(self.recoding.values(values))


def _columns_to_cross(rows: Sample) -> dict[int, Array]:
    """The codes of the columns of few values. Later rows would fall into cells that no training row is in."""
    if len(rows) < _FEWEST_ROWS_TO_CROSS or rows.classes > 2 or rows.times is not None:
        return {}
    codes = {}
    for column, cells in enumerate(rows.values.T):
        if len(np.unique(cells[:1000])) <= _MOST_VALUES_TO_CROSS:
            distinct, own = np.unique(cells, return_inverse=True)
            if 2 < len(distinct) <= _MOST_VALUES_TO_CROSS:
                codes[column] = own
    most_varied = sorted(codes, key=lambda column: -codes[column].max())[:_MOST_COLUMNS_TO_CROSS]
    return {column: codes[column] for column in most_varied} if len(codes) > 1 else {}


def _additive_residuals(rows: Sample, left_out: list[int]) -> Array:
    """What a step function of each other column leaves of the standardised target, by backfitting."""
    targets = rows.indicators()[:, 1:] if rows.classes == 2 else rows.indicators()
    centred = targets - targets.mean(axis=0)
    unit = centred / (np.abs(centred).max() or 1.0)
    residuals = unit / (unit.std() or 1.0)
    columns = [column for column in range(len(rows.levels)) if column not in left_out]
    binned = [_binned(rows.values[:, column], rows.levels[column]) for column in columns]
    for codes in binned * _SWEEPS:
        residuals = residuals - _cell_means(codes, residuals, PRIOR_ROWS)[codes]
    return np.asarray(residuals)


def _binned(cells: Array, levels: int) -> Array:
    if levels:
        return cells.astype(int)
    some = np.sort(cells[:: len(cells) // 5000 + 1])
    edges = np.unique(some[np.arange(_BINS) * len(some) // _BINS])
    return np.searchsorted(edges, cells, side="right")


def _cell_means(codes: Array, residuals: Array, prior_rows: float) -> Array:
    sums = np.column_stack([np.bincount(codes, column) for column in residuals.T])
    return np.asarray(sums / np.maximum(np.bincount(codes) + prior_rows, 1)[:, None])


def _gain(codes: Array, residuals: Array) -> float:
    """The variance that the codes explain, beyond what as many random ones would."""
    within = float((residuals - _cell_means(codes, residuals, 0)[codes]).var(axis=0).mean())
    freedom = len(codes) - int(np.count_nonzero(np.bincount(codes)))
    return float(residuals.var(axis=0).mean() - within * len(codes) / max(freedom, 1))


def _best_pairs(codes: dict[int, Array], residuals: Array) -> list[tuple[int, int]]:
    def cells(first: int, second: int) -> Array:
        return np.asarray(codes[first] * _MOST_VALUES_TO_CROSS + codes[second])

    least_gain = _LEAST_SHARE_OF_REST * residuals.var()
    gains = {}
    for pair in itertools.combinations(codes, 2):
        own = cells(*pair)
        if _FEWEST_CELLS_IN_A_CROSS <= np.count_nonzero(np.bincount(own)) <= len(own) / _FEWEST_ROWS_PER_CELL:
            gains[pair] = _gain(own, residuals)
    return [pair for pair in sorted(gains, key=lambda pair: -gains[pair]) if gains[pair] > least_gain][
        :_MOST_CROSSES
    ]
