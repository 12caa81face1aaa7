"""Puts held-out predictions before a scikit-learn scorer, which expects an estimator and a table."""

import warnings
from dataclasses import dataclass
from typing import Any

import numpy as np
from sklearn.base import BaseEstimator, ClassifierMixin, RegressorMixin

from .._models.calibration import logits
from .._models.learner import Array, Sample


class _Regressor(RegressorMixin, BaseEstimator):
    def __init__(self, numbers: Array) -> None:
        self.numbers = numbers

    def predict(self, X: Any) -> Array:
        return self.numbers


class _Classifier(ClassifierMixin, BaseEstimator):
    def __init__(self, classes: Array, probabilities: Array, decided: Array) -> None:
        self.classes_ = self.classes = classes
        self.probabilities = probabilities
        self.decided = decided
        self.has_decided = False

    def predict(self, X: Any) -> Array:
        self.has_decided = True
        return self.decided

    def predict_proba(self, X: Any) -> Array:
        return self.probabilities

    def decision_function(self, X: Any) -> Array:
        scores = logits(self.probabilities)
        return scores[:, 1] - scores[:, 0] if len(self.classes_) == 2 else scores


@dataclass(frozen=True)
class Scorer:
    function: Any
    classes: Array
    """What the scorer calls each class code. It is empty for regression."""

    def score(self, predictions: Array, truth: Sample, costs: Array | None = None) -> float:
        """The predicted class is the one whose probability times its cost is highest."""
        if not truth.classes:
            return self._call(_Regressor(predictions[:, 0]), truth.target, truth.weights)
        return self._call(self._classifier(predictions, truth, costs), self._labels(truth), truth.weights)

    def judges_classes(self, predictions: Array, truth: Sample) -> bool:
        """Whether it asks for predicted classes, and not only for probabilities."""
        classifier = self._classifier(predictions, truth, None)
        self._call(classifier, self._labels(truth), truth.weights)
        return classifier.has_decided

    def _labels(self, truth: Sample) -> Array:
        return np.asarray(self.classes[truth.target])

    def _classifier(self, probabilities: Array, truth: Sample, costs: Array | None) -> _Classifier:
        decided = self.classes[(probabilities if costs is None else probabilities * costs).argmax(axis=1)]
        present = np.unique(truth.target)
        if len(present) in (1, truth.classes):
            return _Classifier(self.classes, probabilities, decided)
        # Scorers refuse a column for a rare class that the held-out rows lack.
        shares = np.maximum(probabilities[:, present], np.finfo(float).tiny)
        return _Classifier(self.classes[present], shares / shares.sum(axis=1, keepdims=True), decided)

    def _call(self, estimator: BaseEstimator, target: Array, weights: Array | None) -> float:
        weighting = {} if weights is None else {"sample_weight": weights}
        with warnings.catch_warnings():
            # Some of the thresholds that are tried predict no positive row, which precision warns of.
            warnings.simplefilter("ignore")
            return float(self.function(estimator, np.empty((len(target), 0)), target, **weighting))
