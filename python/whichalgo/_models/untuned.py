"""Classifiers as their libraries give them, which are quick and at times beat all the tuned ones."""

import pkgutil
import warnings
from dataclasses import dataclass, field
from typing import Any, ClassVar, Literal, Self

import numpy as np
from sklearn.base import BaseEstimator, ClassifierMixin
from sklearn.decomposition import PCA
from sklearn.discriminant_analysis import QuadraticDiscriminantAnalysis
from sklearn.utils.validation import has_fit_parameter

from .design import Design
from .learner import Array, Learner, Model, Resources, Sample, predictions_of

Inputs = Literal["scaled", "filled", "coded"]
"""A design matrix; the category codes with medians for missing numbers; or the codes as they are."""


@dataclass(frozen=True)
class Untuned(Learner):
    classifier: str
    """The full name of a class in scikit-learn's manner."""
    inputs: Inputs
    settings: dict[str, Any] = field(default_factory=dict)

    def fit(self, train: Sample, validation: Sample, resources: Resources) -> Model:
        classifier = pkgutil.resolve_name(self.classifier)(**self.settings)
        own = {"random_state": resources.seed, "n_jobs": resources.threads}
        classifier.set_params(**{name: own[name] for name in own.keys() & classifier.get_params().keys()})
        if train.weights is not None and not has_fit_parameter(classifier, "sample_weight"):
            train = _resampled(train, train.weights)
        weights = {} if train.weights is None else {"sample_weight": train.weights}
        if self.inputs == "scaled":
            design = Design(train)
            classifier.fit(design.training_matrix(train), train.target, **weights)
            return _UntunedModel(design, classifier)
        codes = _Codes(train, fills_all=self.inputs == "filled")
        return _UntunedModel(codes, classifier.fit(codes.matrix(train.values), train.target, **weights))


@dataclass(frozen=True)
class UntunedLightGBM(Untuned):
    package: ClassVar[str] = "lightgbm"


@dataclass(frozen=True)
class UntunedXGBoost(Untuned):
    package: ClassVar[str] = "xgboost"


def _resampled(train: Sample, weights: Array) -> Sample:
    """Rows in proportion to their weights, and the heaviest of every class, for a fit that takes none."""
    marks = (np.arange(len(train)) + 0.5) / len(train) * weights.sum()
    drawn = np.searchsorted(np.cumsum(weights), marks)
    heaviest_first = np.argsort(-weights, kind="stable")
    heaviest = heaviest_first[np.unique(train.target[heaviest_first], return_index=True)[1]]
    rows = np.concatenate([drawn, np.setdiff1d(heaviest, drawn)])
    return Sample(train.values[rows], train.levels, train.target[rows], train.classes)


class _Codes:
    """The columns as they are. One that had no value in training is filled whatever `fills_all` says."""

    def __init__(self, train: Sample, fills_all: bool) -> None:
        is_empty = np.isnan(train.values).all(axis=0)
        medians = np.nanmedian(np.where(is_empty, 0.0, train.values), axis=0)
        self._fillers = np.where(is_empty | fills_all, medians, np.nan)

    def matrix(self, values: Array) -> Array:
        return np.where(np.isnan(values), self._fillers, values)


@dataclass(frozen=True)
class _UntunedModel:
    inputs: Design | _Codes
    classifier: Any

    def predict(self, values: Array) -> Array:
        with warnings.catch_warnings():
            # LightGBM names the columns of a matrix itself, and then misses those names.
            warnings.filterwarnings("ignore", "X does not have valid feature names")
            return predictions_of(self.classifier, self.inputs.matrix(values)).astype(float)


class ShrunkQDA(ClassifierMixin, BaseEstimator):
    """QDA with shrunk covariances on the leading principal components, so that small classes fit."""

    def __init__(self, shrinkage: float = 0.1, max_components: int = 40) -> None:
        self.shrinkage = shrinkage
        self.max_components = max_components

    def fit(self, X: Array, y: Array) -> Self:
        self.pca_ = PCA(min(self.max_components, *X.shape), random_state=0)
        points = self.pca_.fit_transform(X)
        # A class of one row, or of equal rows, has no covariance: a twin for every row, and a
        # little noise, give it a narrow one.
        points = np.tile(points, (2, 1))
        points += np.random.RandomState(0).normal(scale=0.01, size=points.shape)
        model = QuadraticDiscriminantAnalysis(solver="eigen", shrinkage=self.shrinkage, tol=0.0)
        self.model_ = model.fit(points, np.tile(y, 2))
        return self

    def predict_proba(self, X: Array) -> Array:
        return np.asarray(self.model_.predict_proba(self.pca_.transform(X)))
