"""Ridge and logistic regression, on the columns, their splines or their products."""

from copy import deepcopy
from dataclasses import dataclass
from typing import Any, ClassVar, Literal

import numpy as np
from scipy import linalg
from scipy.special import softmax
from sklearn.linear_model import LogisticRegression

from .design import Design, Scaling
from .learner import Array, Learner, Model, Resources, Sample, predictions_of, training_loss
from .sparse_linear import class_logits
from .trend import Trend

_MOST_TERMS = 600
_KNOTS = 7


@dataclass(frozen=True)
class Linear(Learner):
    """The penalty is the best on the validation rows."""

    uses_validation: ClassVar[bool] = True

    terms: Literal["plain", "splines", "products"] = "plain"
    scaling: Scaling = "standard"

    def fit(self, train: Sample, validation: Sample, resources: Resources) -> Model:
        straight = [] if train.classes else Trend.of(train).columns.tolist()
        design = Design(train, self.scaling, straight)
        matrix = design.training_matrix(train)
        terms = _Terms(design, matrix, train, self.terms)
        fit = _fit_logistic if train.classes else _fit_ridge
        model = fit(terms.expand(matrix), train, terms.matrix(validation.values), validation, resources)
        fitted = _LinearModel(terms, model)
        if not train.linear_outputs or not train.classes:
            return fitted
        # With many classes, there may be too few rows to learn that each column stands for one of them.
        models: list[Model] = [fitted, _Stacked(train.linear_outputs)]
        return min(models, key=lambda model: training_loss(model.predict(validation.values), validation))


@dataclass(frozen=True)
class _Stacked:
    """The probabilities of the linear model that summed up the sparse terms."""

    outputs: int

    def predict(self, values: Array) -> Array:
        return np.asarray(softmax(class_logits(values[:, -self.outputs :]), axis=1))


class _Terms:
    """The columns, and further terms made of those that correlate most with the target."""

    def __init__(self, design: Design, matrix: Array, train: Sample, kind: str) -> None:
        self._design = design
        self._kind = kind
        centred = train.indicators() - train.indicators().mean(axis=0)
        strongest = np.argsort(-np.abs(matrix.T @ centred).max(axis=1), kind="stable")
        if kind == "splines":
            self._columns = strongest[strongest < design.numeric_count][: _MOST_TERMS // _KNOTS]
            self._knots = np.quantile(matrix[:, self._columns], np.linspace(0, 1, _KNOTS + 2)[1:-1], axis=0)
        elif kind == "products":
            self._columns = strongest[: int(np.sqrt(2 * _MOST_TERMS))]

    def matrix(self, values: Array) -> Array:
        return self.expand(self._design.matrix(values))

    def expand(self, matrix: Array) -> Array:
        if self._kind == "plain":
            return matrix
        chosen = matrix[:, self._columns]
        if self._kind == "splines":
            # Penalising these hinges penalises bends, so a strong penalty gives a straight line.
            further = [0.5 * np.abs(chosen - knots) for knots in self._knots]
        else:
            further = [0.25 * chosen[:, first:] * chosen[:, [first]] for first in range(chosen.shape[1])]
        return np.column_stack([matrix, *further])


@dataclass(frozen=True)
class _Ridge:
    coefficients: Array
    intercept: float

    def predict(self, matrix: Array) -> Array:
        return np.asarray(matrix @ self.coefficients + self.intercept)


def _fit_ridge(matrix: Array, train: Sample, checks: Array, validation: Sample, _: Resources) -> _Ridge:
    """One decomposition serves every penalty."""
    centres = np.average(matrix, axis=0, weights=train.weights)
    mean = np.average(train.target, weights=train.weights)
    roots = np.ones(len(train)) if train.weights is None else np.sqrt(train.weights)
    centred = (matrix - centres) * roots[:, None]
    is_wide = centred.shape[1] > len(centred)
    eigenvalues, vectors = linalg.eigh(centred @ centred.T if is_wide else centred.T @ centred)
    target = (train.target - mean) * roots
    projected = vectors.T @ (target if is_wide else centred.T @ target)
    basis = centred.T @ vectors if is_wide else vectors
    path = [basis @ (projected / (eigenvalues.clip(0) + penalty)) for penalty in np.logspace(-3, 4, 15)]
    models = [_Ridge(coefficients, float(mean - centres @ coefficients)) for coefficients in path]
    return min(models, key=lambda model: training_loss(predictions_of(model, checks), validation))


def _fit_logistic(
    matrix: Array, train: Sample, checks: Array, validation: Sample, resources: Resources
) -> Any:
    """Loosens the penalty, starting each fit from the last, for as long as that helps."""
    model = LogisticRegression(max_iter=100, tol=2e-4, warm_start=True)
    matrix = matrix.astype(np.float32)
    best = None
    best_loss = np.inf
    for looseness in (0.03, 0.15, 0.75, 4.0, 20.0, 100.0):
        model.set_params(C=looseness).fit(matrix, train.target, train.weights)
        loss = training_loss(model.predict_proba(checks), validation)
        if loss > best_loss * 0.999:
            break
        best = deepcopy(model)
        best_loss = loss
        if resources.is_time_up():
            break
    return best


@dataclass(frozen=True)
class _LinearModel:
    terms: _Terms
    model: Any

    def predict(self, values: Array) -> Array:
        return predictions_of(self.model, self.terms.matrix(values))
