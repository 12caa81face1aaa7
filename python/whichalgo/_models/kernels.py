"""Support vector machines and nearest neighbours."""

from dataclasses import dataclass
from typing import Any, ClassVar

import numpy as np
from scipy.special import softmax
from sklearn.neighbors import NearestNeighbors
from sklearn.svm import SVC, SVR

from .calibration import best_sharpness
from .design import Design, Scaling
from .forests import VotingModel
from .learner import Array, Learner, Model, Resources, Sample

# Their time grows with the square of the rows, so larger tables are sampled.
_MOST_SVM_ROWS = 6000
_MOST_NEIGHBOR_ROWS = 30_000


def at_most(train: Sample, size: int, seed: int) -> Sample:
    """A sample that keeps a row of every class."""
    if len(train) <= size:
        return train
    order = np.random.RandomState(seed).permutation(len(train))
    firsts = np.unique(train.target[order], return_index=True)[1] if train.classes else order[:0]
    return train.take(order[np.union1d(np.arange(size), firsts).astype(int)])


@dataclass(frozen=True)
class SupportVectors(Learner):
    """With a Gaussian kernel. The validation rows turn its margins into probabilities."""

    uses_validation: ClassVar[bool] = True

    C: float
    gamma: float = 1.0
    """As a multiple of scikit-learn's default."""
    scaling: Scaling = "standard"

    def fit(self, train: Sample, validation: Sample, resources: Resources) -> Model:
        train = at_most(train, _MOST_SVM_ROWS, resources.seed)
        design = Design(train, self.scaling)
        matrix = design.training_matrix(train)
        gamma = self.gamma / max(matrix.var(axis=0).sum(), 1e-9)
        settings = {"C": self.C, "gamma": gamma, "tol": 3e-3, "max_iter": 30 * len(train) + 1000}
        model = SVC(**settings) if train.classes else SVR(epsilon=0.05, **settings)
        machine = _Machine(design, model.fit(matrix, train.target, train.weights), None)
        if not train.classes:
            return machine
        return _Machine(design, model, best_sharpness(machine.margins(validation.values), validation))


@dataclass(frozen=True)
class _Machine:
    design: Design
    model: Any
    sharpness: float | None

    def margins(self, values: Array) -> Array:
        return class_margins(self.model, self.design.matrix(values))

    def predict(self, values: Array) -> Array:
        if self.sharpness is None:
            return np.asarray(self.model.predict(self.design.matrix(values))[:, None])
        return np.asarray(softmax(self.sharpness * self.margins(values), axis=1))


def class_margins(model: Any, X: Any) -> Array:
    """A classifier's decision function, with a column for each class even where there are two."""
    margins = np.asarray(model.decision_function(X))
    return np.column_stack([-margins, margins]) if margins.ndim == 1 else margins


@dataclass(frozen=True)
class Neighbors(Learner):
    """A neighbour counts by its closeness, times its row's weight."""

    k: int
    scaling: Scaling = "standard"

    def fit(self, train: Sample, validation: Sample, resources: Resources) -> Model:
        train = at_most(train, _MOST_NEIGHBOR_ROWS, resources.seed)
        design = Design(train, self.scaling)
        index = NearestNeighbors(n_neighbors=min(self.k, len(train)), algorithm="brute")
        index.fit(design.training_matrix(train))
        weights = np.ones(len(train)) if train.weights is None else train.weights
        neighborhood = _Neighborhood(index, train.target, train.classes, weights)
        return VotingModel(design, neighborhood, doubt=0.2 / self.k if train.classes else 0.0)


@dataclass(frozen=True)
class _Neighborhood:
    index: Any
    target: Array
    classes: int
    weights: Array

    def predict(self, matrix: Array) -> Array:
        distances, neighbors = self.index.kneighbors(matrix)
        votes = _closeness(distances) * self.weights[neighbors]
        votes /= votes.sum(axis=1, keepdims=True)
        if not self.classes:
            return np.asarray((votes * self.target[neighbors]).sum(axis=1, keepdims=True))
        shares = np.zeros((len(matrix), self.classes))
        np.add.at(shares, (np.arange(len(matrix))[:, None], self.target[neighbors]), votes)
        return shares


def _closeness(distances: Array) -> Array:
    # With plain inverse distances, an equal row would silence all other neighbours.
    return np.asarray(1 / (distances + 0.1))
