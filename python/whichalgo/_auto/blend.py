"""The model that predicts: a weighted mean of the trials' models."""

from dataclasses import dataclass

import numpy as np

from .._metrics import Metric
from .._models.calibration import best_sharpness, logits, sharpened
from .._models.fitting import Bounds
from .._models.learner import Array, Model, Sample
from .decisions import Correction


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
