"""The straight lines in a regression problem, which go on beyond the training rows.

Trees are flat out there, and kernels fall back to the mean. So a model sees such a column only within its
training range, and the line adds the rest.
"""

from dataclasses import dataclass, replace

import numpy as np

from .learner import Array, Model, Sample

_MOST_CELLS = 400_000
_FEWEST_ROWS = 500
_MOST_ROWS = 4000
_MOST_INDICATORS = 8
_MOST_TERMS = 48
# In standard errors: what a slope needs to join the regression, and to be trusted beyond the rows.
_WORTH_FITTING = 2.5
_WORTH_EXTENDING = 6.0
_FEWEST_VALUES = 4
_BINS = 8
# Bends may have this share of the variance that a line explains.
_MOST_BEND = 0.01
# A line is the whole target if it leaves no more than this share of the variance.
_MOST_UNEXPLAINED = 0.01


@dataclass(frozen=True)
class Line:
    """A linear function that all but gives the target."""

    terms: "_Terms"
    regression: "_Regression"

    @property
    def error(self) -> float:
        """The standard deviation of the training rows about the line."""
        return float(self.regression.residuals.std())

    def predict(self, values: Array) -> Array:
        chosen = self.terms.matrix(values)[:, self.regression.terms]
        return np.asarray(chosen @ self.regression.slopes + self.regression.intercept)[:, None]


@dataclass(frozen=True)
class Trend:
    columns: Array
    slopes: Array
    lowest: Array
    highest: Array
    line: Line | None

    @classmethod
    def of(cls, train: Sample) -> "Trend":
        """The columns in which the target is clearly straight, whatever it does in the others."""
        rows = _evenly_by_weight(train)
        numeric = np.flatnonzero(rows.levels == 0)
        terms = _Terms.of(rows)
        regression = _Regression.of(terms.matrix(rows.values), rows.target)
        slope_of = {
            int(numeric[term]): slope
            for term, slope in regression.clear_slopes().items()
            if term < len(numeric)
            and _is_straight(rows.values[:, numeric[term]], slope, regression.residuals)
        }
        columns = np.array(list(slope_of), dtype=int)
        cells = train.values[:, columns]
        slopes = np.array(list(slope_of.values()))
        is_line = len(columns) > 0 and regression.residuals.var() <= _MOST_UNEXPLAINED * rows.target.var()
        line = Line(terms, regression) if is_line else None
        return cls(columns, slopes, np.nanmin(cells, 0), np.nanmax(cells, 0), line)

    def within_range(self, values: Array) -> Array:
        cells = values[:, self.columns]
        if not ((cells < self.lowest) | (cells > self.highest)).any():
            return values
        values = values.copy()
        values[:, self.columns] = cells.clip(self.lowest, self.highest)
        return values

    def beyond_range(self, values: Array) -> Array:
        """For each row, what the lines add to a prediction at the edge of the range."""
        cells = values[:, self.columns]
        return np.asarray(np.nan_to_num(cells - cells.clip(self.lowest, self.highest)) @ self.slopes)

    def removed_from(self, sample: Sample) -> Sample:
        """The rows as the model within sees them."""
        target = sample.target - self.beyond_range(sample.values)
        return replace(sample, values=self.within_range(sample.values), target=target)


@dataclass(frozen=True)
class Extended:
    model: Model
    trend: Trend

    def predict(self, values: Array) -> Array:
        at_the_edge = self.model.predict(self.trend.within_range(values))
        return np.asarray(at_the_edge + self.trend.beyond_range(values)[:, None])


def _evenly_by_weight(train: Sample) -> Sample:
    """Enough rows to tell a slope. A row of little weight is seldom among them, and none is there twice."""
    size = int(np.clip(_MOST_CELLS // train.values.shape[1], _FEWEST_ROWS, _MOST_ROWS))
    if train.weights is None and len(train) <= size:
        return train
    weights = np.ones(len(train)) if train.weights is None else train.weights
    # Even steps alone could keep in step with a cycle of the rows.
    places = np.arange(size) + np.random.RandomState(0).uniform(size=size)
    passed = np.cumsum(weights)
    return train.take(np.unique(np.searchsorted(passed, places / size * passed[-1])))


@dataclass(frozen=True)
class _Terms:
    """The numbers, with missing values at their mean, and then an indicator of each common category."""

    levels: Array
    means: Array

    @classmethod
    def of(cls, rows: Sample) -> "_Terms":
        numbers = rows.values[:, rows.levels == 0]
        return cls(rows.levels, np.nansum(numbers, axis=0) / np.maximum((~np.isnan(numbers)).sum(axis=0), 1))

    def matrix(self, values: Array) -> Array:
        numbers = values[:, self.levels == 0]
        indicators = [
            values[:, [column]] == np.arange(min(self.levels[column] - 1, _MOST_INDICATORS))
            for column in np.flatnonzero(self.levels)
        ]
        return np.column_stack([np.where(np.isnan(numbers), self.means, numbers), *indicators])


@dataclass(frozen=True)
class _Regression:
    """Least squares on the terms that forward selection chose."""

    terms: list[int]
    slopes: Array
    intercept: float
    standard_errors: Array
    residuals: Array

    @classmethod
    def of(cls, terms: Array, target: Array) -> "_Regression":
        centred = terms - terms.mean(axis=0)
        lengths = np.where(np.ptp(terms, axis=0) > 0, np.linalg.norm(centred, axis=0), np.inf)
        units = centred / lengths
        mean = target.mean()
        target = target - mean
        chosen = _select_forward(units, target)
        inverse = np.linalg.inv(units[:, chosen].T @ units[:, chosen])
        slopes = inverse @ (target @ units[:, chosen])
        residuals = target - units[:, chosen] @ slopes
        noise = residuals @ residuals / max(len(target) - len(chosen) - 1, 1)
        errors = np.sqrt(noise * np.diag(inverse))
        slopes = slopes / lengths[chosen]
        intercept = float(mean - terms[:, chosen].mean(axis=0) @ slopes)
        return cls(chosen, slopes, intercept, errors / lengths[chosen], residuals)

    def clear_slopes(self) -> dict[int, float]:
        is_clear = np.abs(self.slopes) > _WORTH_EXTENDING * self.standard_errors
        return {self.terms[at]: float(self.slopes[at]) for at in np.flatnonzero(is_clear)}


def _select_forward(units: Array, target: Array) -> list[int]:
    """Adds, one by one, the term of length 1 that explains most of what is left."""
    rows = len(target)
    chosen: list[int] = []
    basis = np.empty((rows, 0))
    unexplained = np.ones(units.shape[1])
    left = target
    while len(chosen) < min(_MOST_TERMS, rows // 3) and left @ left > 1e-18 * (target @ target):
        gains = np.where(unexplained > 1e-4, (left @ units) ** 2 / np.maximum(unexplained, 1e-4), 0.0)
        if gains.max() * rows <= _WORTH_FITTING**2 * (left @ left):
            break
        # Of near twins the earlier is taken: a date itself, and not its day of the year, which starts again.
        term = int(np.argmax(gains >= 0.99 * gains.max()))
        direction = units[:, term] - basis @ (units[:, term] @ basis)
        direction /= np.linalg.norm(direction)
        chosen.append(term)
        basis = np.column_stack([basis, direction])
        unexplained -= (direction @ units) ** 2
        left = left - direction * (direction @ left)
    return chosen


def _is_straight(cells: Array, slope: float, residuals: Array) -> bool:
    """A test for lack of fit. Bins of equal width show a bend in a long tail, and of equal size elsewhere."""
    is_known = ~np.isnan(cells)
    cells = cells[is_known]
    residuals = residuals[is_known] - residuals[is_known].mean()
    if len(np.unique(cells)) < _FEWEST_VALUES:
        return False
    shares = np.linspace(0, 1, _BINS + 1)[1:-1]
    explained = slope**2 * cells.var() * len(cells)
    for edges in (cells.min() + shares * np.ptp(cells), np.quantile(cells, shares)):
        bin_of = np.searchsorted(edges, cells)
        between = (np.bincount(bin_of, residuals) ** 2 / np.maximum(np.bincount(bin_of), 1)).sum()
        noise = (residuals @ residuals - between) / max(len(cells) - _BINS, 1)
        if between > _MOST_BEND * explained + 2.5 * _BINS * noise:
            return False
    return True
