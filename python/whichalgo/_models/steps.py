"""The last step of a configuration's pipeline: a learner as a scikit-learn estimator."""

import contextlib
from typing import Any, Self

import numpy as np
from sklearn.base import BaseEstimator, ClassifierMixin, RegressorMixin
from sklearn.utils.validation import check_is_fitted
from threadpoolctl import threadpool_limits

from .._frames import check_lengths
from .._machine import allowed_threads
from .._pickles import OfOneRelease
from .._targets import as_classes, as_quantities, as_weights
from .alone import fit_alone
from .fitting import check_learnable
from .known_rows import ScoresKnownRows
from .learner import Array, Columns, Learner, Resources, Sample
from .stacking import stack, stacked_values

# Below this, threads cost more than they save.
_LEAST_CELLS_FOR_THREADS = 100_000


class _Step(OfOneRelease, BaseEstimator):
    def __init__(self, learner: Learner, random_state: int = 0) -> None:
        self.learner = learner
        self.random_state = random_state

    def _fit(self, X: Columns, target: Array, is_known: Array, classes: int, weights: Any) -> Self:
        sample = Sample.of(X, target, classes, as_weights(weights, len(X)))
        sample = sample.take(is_known if sample.weights is None else is_known & (sample.weights > 0))
        check_learnable(sample)
        stacked = stack(sample, self.random_state)
        sample = stacked.sample
        self.stacker_ = stacked.stacker
        is_parallel = self.learner.gains_from_threads and sample.values.size >= _LEAST_CELLS_FOR_THREADS
        threads = allowed_threads() if is_parallel else 1
        with contextlib.nullcontext() if is_parallel else threadpool_limits(1):
            self.model_ = fit_alone(self.learner, sample, Resources(self.random_state, threads))
        return self

    def _predict(self, X: Columns) -> Array:
        check_is_fitted(self)
        return self.model_.predict(stacked_values(X, self.stacker_))


class ConfiguredClassifier(ScoresKnownRows, ClassifierMixin, _Step):
    """Learns classes of any type. Rows without a class are left out."""

    def fit(self, X: Columns, y: Any, sample_weight: Any = None) -> Self:
        classes = as_classes(y, len(X))
        self.classes_ = classes.names
        return self._fit(X, classes.codes, classes.is_known, len(classes.names), sample_weight)

    def predict_proba(self, X: Columns) -> Array:
        return self._predict(X)

    def predict(self, X: Columns) -> Any:
        best = self._predict(X).argmax(axis=1)
        return self.classes_[best]


class ConfiguredRegressor(ScoresKnownRows, RegressorMixin, _Step):
    """Rows without a target are left out."""

    def fit(self, X: Columns, y: Any, sample_weight: Any = None) -> Self:
        target = as_quantities(y)
        check_lengths(len(X), len(target))
        return self._fit(X, target, ~np.isnan(target), 0, sample_weight)

    def predict(self, X: Columns) -> Array:
        return self._predict(X)[:, 0]
