"""Temperature scaling (Guo et al. 2017): one number that makes probabilities as sure as they deserve."""

import numpy as np
from scipy.optimize import minimize_scalar
from scipy.special import log_softmax, softmax

from .learner import Array, Sample

_MOST_ROWS = 20_000


def logits(probabilities: Array) -> Array:
    return np.asarray(np.log(np.maximum(probabilities, 1e-12)))


def sharpened(probabilities: Array, sharpness: float) -> Array:
    return np.asarray(softmax(sharpness * logits(probabilities), axis=1))


def best_sharpness(scores: Array, sample: Sample) -> float:
    """The factor on held-out scores that gives the least log loss."""
    rows = np.arange(0, len(sample), len(sample) // _MOST_ROWS + 1)
    scores = scores[rows]
    weights = None if sample.weights is None else sample.weights[rows]
    # As in Platt scaling, n rows without an error do not prove that there will never be one.
    doubt = 1 / (len(rows) + 2)
    truth = (1 - doubt) * np.eye(sample.classes)[sample.target[rows]] + doubt / sample.classes

    def loss(log_sharpness: float) -> float:
        predicted = log_softmax(np.exp(log_sharpness) * scores, axis=1)
        return -float(np.average((truth * predicted).sum(axis=1), weights=weights))

    found = minimize_scalar(loss, bounds=(-2.0, 3.5), method="bounded", options={"xatol": 0.02})
    return float(np.exp(found.x))
