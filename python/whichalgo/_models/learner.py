"""What every learner takes and gives."""

import importlib
import math
import time
from abc import ABC, abstractmethod
from dataclasses import dataclass, field, replace
from typing import Any, ClassVar, Protocol, Self

import numpy as np
from numpy.typing import NDArray

from .terms import Terms

Array = NDArray[Any]


@dataclass(frozen=True)
class Columns:
    """A table as numbers: a category is its code, and a gap among numbers is NaN."""

    values: Array
    levels: Array
    """For each column its number of categories, or 0 if it holds numbers."""
    times: Array | None = field(default=None, kw_only=True)
    """When each row happened, where a column of times ordered the training rows."""
    terms: Terms | None = field(default=None, kw_only=True)
    """Words or sparse columns. Learners get a linear model's predictions in their place."""

    def __len__(self) -> int:
        return len(self.values)

    @property
    def categorical(self) -> list[int]:
        return [int(column) for column in np.flatnonzero(self.levels)]


@dataclass(frozen=True)
class Sample(Columns):
    """Rows with their targets: class codes from 0, or numbers."""

    target: Array
    classes: int
    """The number of classes, or 0 for regression."""
    weights: Array | None = None
    linear_outputs: int = field(default=0, kw_only=True)
    """How many of the last columns are that linear model's predictions."""

    @classmethod
    def of(cls, columns: Columns, target: Array, classes: int, weights: Array | None) -> Self:
        return cls(
            columns.values, columns.levels, target, classes, weights, times=columns.times, terms=columns.terms
        )

    def take(self, rows: Array) -> Self:
        weights = None if self.weights is None else self.weights[rows]
        times = None if self.times is None else self.times[rows]
        terms = None if self.terms is None else self.terms.take(rows)
        return replace(
            self,
            values=self.values[rows],
            target=self.target[rows],
            weights=weights,
            times=times,
            terms=terms,
        )

    def indicators(self) -> Array:
        """The target as a matrix: a 0/1 column for each class, or the one column of numbers."""
        return np.eye(self.classes)[self.target] if self.classes else self.target[:, None]


@dataclass(frozen=True)
class Resources:
    """What a fit may use. A learner that works in rounds ends with its best one when the time is up."""

    seed: int = 0
    threads: int = 1
    deadline: float = math.inf
    rounds: int | None = None
    """A booster grows this many, and then needs no validation rows."""

    def is_time_up(self) -> bool:
        return time.monotonic() > self.deadline


class Model(Protocol):
    def predict(self, values: Array) -> Array:
        """A row of class probabilities, or a row of one number, for each row of values."""


class Learner(ABC):
    """A way to fit a model. Every class occurs in its training rows, and numeric targets are standardised."""

    package: ClassVar[str] = "sklearn"
    uses_validation: ClassVar[bool] = False
    """Whether it needs validation rows, to stop early or to choose a penalty."""
    ends_in_time: ClassVar[bool] = False
    """Whether it gives a useful model at any deadline."""
    is_safe_start: ClassVar[bool] = False
    """Whether it also copes with any table, and so can open a search."""
    is_booster: ClassVar[bool] = False
    """Whether it takes recoded columns, and grows `Resources.rounds` where those are given."""
    is_smooth: ClassVar[bool] = False
    """Whether its size is capped, so that on a large table it misses steps and small regions."""
    gains_from_threads: ClassVar[bool] = True

    def __setstate__(self, state: dict[str, Any]) -> None:
        # A worker imports the package when it loads the learner, not on the clock of the first fit.
        importlib.import_module(self.package)
        self.__dict__.update(state)

    @abstractmethod
    def fit(self, train: Sample, validation: Sample, resources: Resources) -> Model:
        """`validation` may be empty unless the learner uses it."""


def both_classes(positive: Array) -> Array:
    """Rows of probabilities, from a library that gives one column where there are two classes."""
    return np.column_stack([1 - positive, positive]) if positive.ndim == 1 else positive


def predictions_of(model: Any, X: Any) -> Array:
    """What a scikit-learn estimator predicts, in the shape of `Model.predict`."""
    if hasattr(model, "predict_proba"):
        return np.asarray(model.predict_proba(X))
    predictions = np.asarray(model.predict(X))
    return predictions[:, None] if predictions.ndim == 1 else predictions


def training_loss(predictions: Array, sample: Sample) -> float:
    """The loss that learners minimise: log loss, or squared error."""
    if sample.classes:
        losses = -np.log(np.maximum(predictions[np.arange(len(sample)), sample.target], 1e-15))
    else:
        losses = (predictions[:, 0] - sample.target) ** 2
    return float(np.average(losses, weights=sample.weights))
