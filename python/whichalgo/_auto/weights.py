"""Weighs the trials by their held-out predictions."""

import sys
from collections.abc import Callable

import numpy as np
from scipy.optimize import minimize
from scipy.special import log_softmax, softmax

from .._metrics import POISSON_DEVIANCE, Metric, least_poisson_mean, poisson_deviances
from .._models.learner import Array, Sample

# A member of next to no weight still costs its time in every prediction.
_LEAST_WEIGHT = 0.025
_MOST_MEMBERS = 10
_MOST_STEPS = 200
_LEAST_PROBABILITY = 1e-15
# A scorer takes a millisecond or more, so it chooses among few trials in few rounds.
_TRIALS_FOR_SCORERS = 6
_ROUNDS_FOR_SCORERS = 10


def select_weights(held_out: list[Array], truth: Sample, metric: Metric) -> Array:
    """One weight for each trial; they sum to 1, and most are 0.

    They maximise the blend's log likelihood plus their own entropy, so trials that the rows cannot tell apart
    share their weight.
    """
    outputs = np.array([_judged(predictions, truth) for predictions in held_out])
    start = np.zeros(len(outputs))
    found = minimize(
        _penalised_loss,
        start,
        (outputs, _shares(truth), truth, metric),
        jac=True,
        method="L-BFGS-B",
        options={"maxiter": _MOST_STEPS},
    )
    return _without_the_lightest(softmax(found.x))


def _penalised_loss(
    scores: Array, outputs: Array, shares: Array, truth: Sample, metric: Metric
) -> tuple[float, Array]:
    """The loss and its gradient, as SciPy takes them. The weights are the softmax of the scores."""
    weights = softmax(scores)
    log_weights = log_softmax(scores)
    blended = weights @ outputs
    loss = shares @ _losses(blended, truth, metric)
    slopes = outputs @ (shares * _slopes(blended, truth, metric))
    if not truth.classes:
        # The errors' scale is unknown, so the likelihood goes by the logarithm of their mean.
        power = 1.0 if metric.name == "mae" else 0.5
        scale = max(float(loss), sys.float_info.min)
        loss = power * np.log(scale)
        slopes = power * slopes / scale
    slopes = len(truth) * slopes + log_weights
    return len(truth) * loss + weights @ log_weights, weights * (slopes - weights @ slopes)


def _without_the_lightest(weights: Array) -> Array:
    heaviest = np.argsort(-weights, kind="stable")[:_MOST_MEMBERS]
    kept = np.zeros_like(weights)
    kept[heaviest] = weights[heaviest]
    kept[kept < min(_LEAST_WEIGHT, kept.max())] = 0.0
    return np.asarray(kept / kept.sum())


def select_weights_by(loss: Callable[[Array], float], held_out: list[Array], usual: Array) -> Array:
    """Ensemble selection (Caruana et al. 2004) by any loss, unless the usual weights do as well."""
    shortlist = np.argsort([loss(predictions) for predictions in held_out])[:_TRIALS_FOR_SCORERS]
    counts = np.zeros(len(held_out))
    total = np.zeros_like(held_out[0])
    for size in range(1, _ROUNDS_FOR_SCORERS + 1):
        chosen = shortlist[np.argmin([loss((total + held_out[at]) / size) for at in shortlist])]
        counts[chosen] += 1
        total += held_out[chosen]
    is_better = loss(total / _ROUNDS_FOR_SCORERS) < loss(np.tensordot(usual, held_out, axes=1))
    return counts / _ROUNDS_FOR_SCORERS if is_better else usual


def smooth_loss(predictions: Array, truth: Sample, metric: Metric) -> float:
    """For classes it is the log loss: a metric of ranks or counts moves in steps that are mostly noise."""
    return float(_shares(truth) @ _losses(_judged(predictions, truth), truth, metric))


def _shares(truth: Sample) -> Array:
    weights = np.ones(len(truth)) if truth.weights is None else truth.weights
    return np.asarray(weights / weights.sum())


def _judged(predictions: Array, truth: Sample) -> Array:
    """For each row the probability of its true class, or the predicted number."""
    if truth.classes:
        return np.asarray(np.maximum(predictions[np.arange(len(truth)), truth.target], _LEAST_PROBABILITY))
    return predictions[:, 0]


def _losses(judged: Array, truth: Sample, metric: Metric) -> Array:
    if truth.classes:
        return np.asarray(-np.log(judged))
    if metric is POISSON_DEVIANCE:
        return poisson_deviances(truth.target, judged)
    errors = judged - truth.target
    return np.asarray(np.abs(errors) if metric.name == "mae" else errors**2)


def _slopes(judged: Array, truth: Sample, metric: Metric) -> Array:
    """The derivatives of `_losses`."""
    if truth.classes:
        return np.asarray(-1 / judged)
    if metric is POISSON_DEVIANCE:
        least = least_poisson_mean(truth.target)
        return np.where(judged > least, 2 * (1 - truth.target / np.maximum(judged, least)), 0.0)
    errors = judged - truth.target
    return np.asarray(np.sign(errors) if metric.name == "mae" else 2 * errors)
