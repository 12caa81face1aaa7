"""Logistic and ridge regression on sparse terms, for all classes in one pass over them."""

from dataclasses import dataclass, replace

import numpy as np
from scipy.special import log_softmax, softmax

from .learner import Array, Sample
from .terms import Terms

_TOLERANCE = 1e-3
_LINE_STEPS = 8


def class_logits(outputs: Array) -> Array:
    """A column for each class, where two classes have only the second one's."""
    return np.column_stack([np.zeros_like(outputs), outputs]) if outputs.shape[1] == 1 else outputs


@dataclass(frozen=True)
class Loss:
    """Of scores, which are added to the logits of the classes' shares, or to the mean of a quantity."""

    targets: Array
    """0/1 columns, or a standardised quantity."""
    weights: Array
    priors: Array | None
    """Those logits."""

    @classmethod
    def of(cls, sample: Sample) -> "Loss":
        weights = np.ones(len(sample)) if sample.weights is None else sample.weights
        column = weights[:, None].astype(np.float32)
        if not sample.classes:
            centred = sample.target - np.average(sample.target, weights=weights)
            unit = centred / (np.abs(centred).max() or 1.0)
            return cls((unit / (unit.std() or 1.0))[:, None].astype(np.float32), column, None)
        first = 1 if sample.classes == 2 else 0
        sizes = np.bincount(sample.target, weights, sample.classes) + 0.5
        priors = np.log(sizes / sizes[0])[first:].astype(np.float32)
        return cls(sample.indicators()[:, first:].astype(np.float32), column, priors)

    def take(self, rows: Array) -> "Loss":
        return Loss(self.targets[rows], self.weights[rows], self.priors)

    def total(self, scores: Array) -> float:
        if self.priors is None:
            return float((self.weights * (scores - self.targets) ** 2).sum(dtype=float) / 2)
        logits = scores + self.priors
        if logits.shape[1] == 1:
            losses = np.logaddexp(0, logits) - self.targets * logits
        else:
            losses = -self.targets * log_softmax(logits, axis=1)
        return float((self.weights * losses).sum(dtype=float))

    def predictions(self, scores: Array) -> Array:
        if self.priors is None:
            return scores
        logits = scores + self.priors
        return np.asarray((1 + np.tanh(logits / 2)) / 2 if logits.shape[1] == 1 else softmax(logits, axis=1))

    def curvature(self, predictions: Array, change: Array) -> float:
        """The second derivative of the total along a change of the scores."""
        if self.priors is None:
            return _dot(self.weights * change, change)
        mean = (predictions * change).sum(axis=1, keepdims=True)
        return _dot(self.weights * predictions * change, change) - _dot(self.weights * mean, mean)


@dataclass(frozen=True)
class Regression:
    """The coefficients are a weighted sum of the rows, as there are usually more terms than rows."""

    terms: Terms
    loss: Loss
    emphasis: Array | float = 1.0
    """For each term and output, what its penalty is divided by."""

    def take(self, rows: Array) -> "Regression":
        return Regression(self.terms.take(rows), self.loss.take(rows))

    def emphasised(self, plain_columns: int) -> "Regression":
        """Favours the terms that lean to one class, by their naive Bayes ratios (Wang and Manning 2012).

        The last `plain_columns` are no terms, and stay as they are.
        """
        presence = Terms((self.terms.counts != 0).astype(np.float32), self.terms.parts.sign())
        is_inside = self.loss.targets > 0
        inside = 1 + presence.transposed_times(self.loss.weights * is_inside)
        outside = 1 + presence.transposed_times(self.loss.weights * ~is_inside)
        ratios = np.abs(np.log(inside / inside.sum(axis=0)) - np.log(outside / outside.sum(axis=0)))
        ratios[len(ratios) - plain_columns :] = 1.0
        return replace(self, emphasis=ratios)

    def coefficients(self, duals: Array) -> Array:
        return np.asarray(self.emphasis * self.terms.transposed_times(duals))

    def solve(self, penalty: float, steps: int, start: Array | None = None) -> Array:
        """Each row's weight in the coefficients, by nonlinear conjugate gradients (Polak and Ribière)."""
        loss = self.loss
        duals = np.zeros_like(loss.targets) if start is None else start
        scores = self._scores(duals)
        direction = change = last_image = np.zeros_like(duals)
        last_size = np.inf
        for _ in range(steps):
            predictions = loss.predictions(scores)
            gradient = loss.weights * (predictions - loss.targets) + penalty * duals
            image = self._scores(gradient)
            size = _dot(gradient, image)
            objective = loss.total(scores) + penalty * _dot(duals, scores) / 2
            # The penalty bounds how far the objective can still fall.
            if size <= 2 * penalty * _TOLERANCE * objective:
                break
            momentum = max((size - _dot(gradient, last_image)) / last_size, 0.0)
            direction = momentum * direction - gradient
            change = momentum * change - image
            curvature = loss.curvature(predictions, change) + penalty * _dot(direction, change)
            length = -_dot(gradient, change) / max(curvature, 1e-30)
            for _ in range(_LINE_STEPS):
                next_duals = duals + length * direction
                next_scores = scores + length * change
                if loss.total(next_scores) + penalty * _dot(next_duals, next_scores) / 2 < objective:
                    break
                length /= 3
            else:
                break
            duals, scores = next_duals, next_scores
            last_image, last_size = image, size
        return duals

    def _scores(self, duals: Array) -> Array:
        return self.terms.times(self.coefficients(duals))


def _dot(first: Array, second: Array) -> float:
    return float((first * second).sum(dtype=float))
