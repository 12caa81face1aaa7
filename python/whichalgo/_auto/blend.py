"""Weighs the trials by their held-out predictions: bagged ensemble selection (Caruana et al. 2004)."""

from collections.abc import Callable
from dataclasses import dataclass

import numpy as np

from .._metrics import POISSON_DEVIANCE, Metric, poisson_deviances
from .._models.calibration import best_sharpness, logits, sharpened
from .._models.fitting import Bounds
from .._models.learner import Array, Model, Sample
from .decisions import Correction

_ROUNDS = 16
_MOST_ROWS = 12_000
# One selection fits the noise of few rows, and the mean of several, each on resampled rows, much less.
_ROWS_IN_ALL_BAGS = 8000
_MOST_BAGS = 8
_LEAST_WEIGHT = 0.025
# A scorer takes a millisecond or more, so it chooses among few trials in few rounds.
_TRIALS_FOR_SCORERS = 6
_ROUNDS_FOR_SCORERS = 10


@dataclass(frozen=True)
class Mixture:
    """A weighted mean of predictions, with its sureness or, for the MAE, its median set on held-out rows."""

    weights: Array
    sharpness: float | None
    shift: float
    bounds: Bounds

    @classmethod
    def fit(
        cls, weights: Array, held_out: list[Array], truth: Sample, metric: Metric, bounds: Bounds
    ) -> "Mixture":
        mean = np.tensordot(weights, held_out, axes=1)
        if truth.classes:
            return cls(weights, best_sharpness(logits(mean), truth), 0.0, bounds)
        shift = _median(truth.target - mean[:, 0], truth.weights) if metric.name == "mae" else 0.0
        return cls(weights, None, shift, bounds)

    def combine(self, predictions: list[Array]) -> Array:
        mean: Array = np.tensordot(self.weights, predictions, axes=1)
        if self.sharpness is None:
            return self.bounds.shifted(mean, self.shift)
        return sharpened(mean, self.sharpness)


def _median(errors: Array, weights: Array | None) -> float:
    order = np.argsort(errors, kind="stable")
    passed = np.cumsum(np.ones(len(errors)) if weights is None else weights[order])
    return float(errors[order[np.searchsorted(passed, passed[-1] / 2)]])


@dataclass(frozen=True)
class Blend:
    models: list[Model]
    mixture: Mixture
    correction: Correction | None

    def predict(self, values: Array) -> Array:
        mean = self.mixture.combine([model.predict(values) for model in self.models])
        return mean if self.correction is None else self.correction.applied_to(mean)


def select_weights(held_out: list[Array], truth: Sample, metric: Metric, seed: int) -> Array:
    """One weight for each trial; they sum to 1, and most are 0."""
    random = np.random.RandomState(seed)
    predictions = np.array(held_out)
    bags = int(np.clip(_ROWS_IN_ALL_BAGS // len(truth), 1, _MOST_BAGS))
    weights = np.zeros(len(predictions))
    for _ in range(bags):
        rows = random.choice(len(truth), min(len(truth), _MOST_ROWS), replace=bags > 1)
        weights += _select(predictions[:, rows], truth.take(rows), metric) / bags
    # A member of next to no weight still costs its time in every prediction.
    weights[weights < min(_LEAST_WEIGHT, weights.max())] = 0.0
    return np.asarray(weights / weights.sum())


def select_weights_by(loss: Callable[[Array], float], held_out: list[Array], usual: Array) -> Array:
    """The same by any loss, unless the usual weights do as well."""
    shortlist = np.argsort([loss(predictions) for predictions in held_out])[:_TRIALS_FOR_SCORERS]
    counts = np.zeros(len(held_out))
    total = np.zeros_like(held_out[0])
    for size in range(1, _ROUNDS_FOR_SCORERS + 1):
        chosen = shortlist[np.argmin([loss((total + held_out[at]) / size) for at in shortlist])]
        counts[chosen] += 1
        total += held_out[chosen]
    is_better = loss(total / _ROUNDS_FOR_SCORERS) < loss(np.tensordot(usual, held_out, axes=1))
    return counts / _ROUNDS_FOR_SCORERS if is_better else usual


def _select(predictions: Array, truth: Sample, metric: Metric) -> Array:
    """Adds, round by round, the trial that makes the mean of those chosen best."""
    counts = np.zeros(len(predictions))
    total = np.zeros_like(predictions[0])
    for size in range(1, _ROUNDS + 1):
        chosen = int(np.argmin(_smooth_losses((total + predictions) / size, truth, metric)))
        counts[chosen] += 1
        total += predictions[chosen]
    return counts / _ROUNDS


def smooth_loss(predictions: Array, truth: Sample, metric: Metric) -> float:
    """The loss that selection goes by."""
    return float(_smooth_losses(predictions[None], truth, metric)[0])


def _smooth_losses(candidates: Array, truth: Sample, metric: Metric) -> Array:
    """A metric of ranks or of counts moves in steps that are mostly noise, so the log loss steadies it."""
    if metric is POISSON_DEVIANCE:
        return np.asarray(np.average(poisson_deviances(truth.target, candidates[:, :, 0]), 1, truth.weights))
    if not truth.classes:
        errors = np.abs(candidates[:, :, 0] - truth.target)
        return np.asarray(np.average(errors if metric.name == "mae" else errors**2, 1, truth.weights))
    likelihoods = candidates[:, np.arange(len(truth)), truth.target]
    losses: Array = np.average(-logits(likelihoods), 1, truth.weights)
    if metric.name in ("log_loss", "balanced_accuracy"):
        return losses
    promising = np.argsort(losses, kind="stable")[:5]
    own = np.nan_to_num([metric.loss(truth.target, candidates[at], truth.weights) for at in promising])
    combined = np.full(len(candidates), np.inf)
    combined[promising] = losses[promising] * np.sqrt(own + 1 / len(truth))
    return combined
