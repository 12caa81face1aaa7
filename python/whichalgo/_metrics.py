"""The metrics that `benchmark` and the Auto estimators know by name."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import Any

import numpy as np
from numpy.typing import NDArray

from ._errors import InputError

Array = NDArray[Any]


@dataclass(frozen=True)
class Metric:
    name: str
    task: str
    formula: Callable[[Array, Array, Array | None], float]
    """Takes class codes with rows of probabilities, or numbers with rows of one number, and then weights."""
    perfect: float
    """The best possible value: 1 where higher is better, and 0 where lower is."""
    needs_probabilities: bool = False
    planned_by: str | None = None
    """The stored metric that stands in for it, if stores do not keep it."""

    @property
    def is_maximized(self) -> bool:
        return self.perfect > 0

    def value(self, target: Array, predictions: Array, weights: Array | None = None) -> float:
        """NaN where it is not defined, as ROC AUC is not on rows of one class."""
        return self.formula(target, predictions, weights)

    def loss(self, target: Array, predictions: Array, weights: Array | None = None) -> float:
        """The distance from a perfect value."""
        return abs(self.perfect - self.value(target, predictions, weights))


def _accuracy(target: Array, predictions: Array, weights: Array | None) -> float:
    return float(np.average(predictions.argmax(axis=1) == target, weights=weights))


def _balanced_accuracy(target: Array, predictions: Array, weights: Array | None) -> float:
    weights = np.ones(len(target)) if weights is None else weights
    right = np.bincount(target, weights * (predictions.argmax(axis=1) == target))
    sizes = np.bincount(target, weights)
    return float((right[sizes > 0] / sizes[sizes > 0]).mean())


def _log_loss(target: Array, predictions: Array, weights: Array | None) -> float:
    likelihoods = predictions[np.arange(len(target)), target]
    return float(np.average(-np.log(likelihoods.clip(np.finfo(float).eps, 1.0)), weights=weights))


@dataclass(frozen=True)
class _Counts:
    """The weight of positive and of negative rows at each distinct score, from the highest down."""

    positives: Array
    negatives: Array

    @classmethod
    def of(cls, is_positive: Array, scores: Array, weights: Array | None) -> "_Counts":
        weights = np.ones(len(scores)) if weights is None else weights
        position = np.unique(-scores, return_inverse=True)[1]
        return cls(
            np.bincount(position, weights * is_positive), np.bincount(position, weights * ~is_positive)
        )

    def roc_auc(self) -> float:
        above = np.cumsum(self.positives) - self.positives / 2
        return float(self.negatives @ above / (self.positives.sum() * self.negatives.sum()))

    def average_precision(self) -> float:
        precisions = np.cumsum(self.positives) / np.cumsum(self.positives + self.negatives)
        return float(self.positives @ precisions / self.positives.sum())


def _one_against_rest(area: Callable[[_Counts], float]) -> Callable[[Array, Array, Array | None], float]:
    """The mean over the classes that occur; of two classes, the later is the positive one.

    Unlike scikit-learn's, these bear a class that the rows lack, and are quick enough to blend by.
    """

    def formula(target: Array, predictions: Array, weights: Array | None) -> float:
        present = np.unique(target)
        if len(present) < 2:
            return float("nan")
        positives = [1] if predictions.shape[1] == 2 else present
        areas = [area(_Counts.of(target == code, predictions[:, code], weights)) for code in positives]
        return float(np.mean(areas))

    return formula


def _rmse(target: Array, predictions: Array, weights: Array | None) -> float:
    return float(np.sqrt(np.average((predictions[:, 0] - target) ** 2, weights=weights)))


def _mae(target: Array, predictions: Array, weights: Array | None) -> float:
    return float(np.average(np.abs(predictions[:, 0] - target), weights=weights))


def _r2(target: Array, predictions: Array, weights: Array | None) -> float:
    variance = float(np.average((target - np.average(target, weights=weights)) ** 2, weights=weights))
    return 1 - _rmse(target, predictions, weights) ** 2 / variance if variance else float("nan")


def poisson_deviances(target: Array, means: Array) -> Array:
    return _deviances(target, np.maximum(means, least_poisson_mean(target)))


def least_poisson_mean(target: Array) -> float:
    """A mean counts as at least a thousandth of the target's, since at zero the deviance is infinite."""
    return float(1e-3 * target.mean() or 1e-12)


def _deviances(target: Array, means: Array) -> Array:
    return np.asarray(2 * (target * np.log(np.where(target > 0, target, means) / means) - target + means))


def _poisson_deviance(target: Array, predictions: Array, weights: Array | None) -> float:
    means = np.maximum(predictions[:, 0], np.finfo(float).eps)
    return float(np.average(_deviances(target, means), weights=weights))


POISSON_DEVIANCE = Metric("poisson_deviance", "regression", _poisson_deviance, 0, planned_by="rmse")
"""Only for the Auto estimators, and for targets that are not negative."""

METRICS = {
    metric.name: metric
    for metric in (
        Metric("log_loss", "classification", _log_loss, 0, needs_probabilities=True),
        Metric("roc_auc", "classification", _one_against_rest(_Counts.roc_auc), 1, needs_probabilities=True),
        Metric(
            "average_precision",
            "classification",
            _one_against_rest(_Counts.average_precision),
            1,
            needs_probabilities=True,
        ),
        Metric("accuracy", "classification", _accuracy, 1),
        Metric("balanced_accuracy", "classification", _balanced_accuracy, 1),
        Metric("rmse", "regression", _rmse, 0),
        Metric("mae", "regression", _mae, 0),
        Metric("r2", "regression", _r2, 1),
    )
}


def metrics_of(task: str) -> list[Metric]:
    return [metric for metric in METRICS.values() if metric.task == task]


def metric_named(name: Any, task: str) -> Metric:
    names = [metric.name for metric in metrics_of(task)]
    if name not in names:
        raise InputError(f"{name!r} is no metric for {task}; choose one of {', '.join(names)}")
    return METRICS[name]
