"""The last step of a prediction, tuned for the objective on held-out rows: a threshold, or a correction."""

import math
from dataclasses import dataclass, replace

import numpy as np

from .._metrics import POISSON_DEVIANCE, Metric
from .._models.fitting import Bounds
from .._models.learner import Array, Sample
from .objective import Objective

_MOST_ROWS = 20_000
_SHARES = np.array([0.0, 0.01, 0.025, *np.linspace(0.05, 0.95, 19), 0.975, 0.99, 1.0])
# Of 1 over a class's share: 0 gives the likeliest class, and 1 treats all classes as equally common.
_POWERS = [0.0, 0.1, 0.2, 0.3, 0.4, 0.5, 0.65, 0.8, 1.0, 1.25, -0.25, -0.5]
_FLOORS = np.geomspace(1e-5, 0.3, 10)


@dataclass(frozen=True)
class Correction:
    """Moves predicted means to what a scorer prefers, such as a quantile."""

    bounds: Bounds
    factor: float = 1.0
    shift: float = 0.0
    floor: float = -math.inf

    def applied_to(self, predictions: Array) -> Array:
        return np.asarray(np.maximum(self.bounds.shifted(self.factor * predictions, self.shift), self.floor))


@dataclass(frozen=True)
class Decision:
    costs: Array | None = None
    """The predicted class is the one whose probability times its cost is highest."""
    correction: Correction | None = None

    def corrected(self, predictions: Array) -> Array:
        return predictions if self.correction is None else self.correction.applied_to(predictions)


def plain_decision(metric: Metric, sample: Sample) -> Decision:
    """The best one for calibrated probabilities, which needs no held-out rows."""
    return Decision(1 / _class_shares(sample) if metric.name == "balanced_accuracy" else None)


def best_decision(objective: Objective, held_out: Array, truth: Sample, sample: Sample) -> Decision:
    """`truth` has the held-out rows, and `sample` all of them. Of equal choices, the mildest is taken."""
    rows = np.random.RandomState(0).permutation(len(truth))[:_MOST_ROWS]
    held_out, truth = held_out[rows], truth.take(rows)
    if not truth.classes:
        return Decision(correction=_best_correction(objective, held_out, truth, Bounds.of(sample.target)))
    if not objective.judges_classes:
        return plain_decision(objective.guide, sample)
    if truth.classes == 2:
        choices = [np.array([cut, 1 - cut]) for cut in _thresholds(held_out[:, 1], truth)]
    else:
        choices = [_class_shares(sample) ** -power for power in _POWERS]
    return Decision(min(choices, key=lambda costs: objective.loss(held_out, truth, costs)))


def _class_shares(sample: Sample) -> Array:
    sizes = np.maximum(np.bincount(sample.target, sample.weights, sample.classes), 1.0)
    return np.asarray(sizes / sizes.sum())


def _thresholds(probabilities: Array, truth: Sample) -> list[float]:
    """Between the quantiles of each class, so that a rare one is resolved as finely as a common one."""
    quantiles = [np.quantile(probabilities[truth.target == code], _SHARES) for code in set(truth.target)]
    marks = np.unique(np.concatenate([*quantiles, [0.0, 1.0]]))
    return sorted([0.5, *(marks[1:] + marks[:-1]) / 2], key=lambda cut: abs(cut - 0.5))


def _best_correction(
    objective: Objective, held_out: Array, truth: Sample, bounds: Bounds
) -> Correction | None:
    def loss(correction: Correction) -> float:
        return objective.loss(correction.applied_to(held_out), truth)

    needs_floor = objective.guide is POISSON_DEVIANCE
    if not needs_floor and not objective.departs_from_guide:
        return None
    plain = Correction(bounds)
    if needs_floor:
        mean = float(truth.target.mean()) or 1.0
        plain = min((Correction(bounds, floor=float(share * mean)) for share in _FLOORS), key=loss)
    if not objective.departs_from_guide:
        return plain
    numbers = held_out[:, 0]
    shifts = np.quantile(truth.target - numbers, _SHARES)
    choices = [plain, *(replace(plain, shift=float(shift)) for shift in shifts)]
    if bounds.lowest == 0 and (is_positive := numbers > 0).any():
        factors = np.quantile(truth.target[is_positive] / numbers[is_positive], _SHARES)
        choices += [replace(plain, factor=float(factor)) for factor in factors]
    return min(choices, key=loss)
