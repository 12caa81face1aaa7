"""Random forests and extra trees."""

from dataclasses import dataclass
from typing import Any, ClassVar

import numpy as np
from sklearn import ensemble

from .design import Design
from .learner import Array, Learner, Model, Resources, Sample, predictions_of

_TREES_PER_STEP = 20
# A fully grown tree has up to two nodes for each row, and each node a value for each class.
_MOST_BYTES = 200e6


@dataclass(frozen=True)
class Forest(Learner):
    ends_in_time: ClassVar[bool] = True
    is_safe_start: ClassVar[bool] = True

    extra: bool
    """Extra trees, which split at random thresholds, in place of a random forest."""
    max_features: float | str
    min_samples_leaf: int

    def fit(self, train: Sample, validation: Sample, resources: Resources) -> Model:
        name = ("ExtraTrees" if self.extra else "RandomForest") + (
            "Classifier" if train.classes else "Regressor"
        )
        trees = 160 if len(train) < 5000 else 100
        leaves_that_fit = _MOST_BYTES / trees / (2 * (64 + 8 * max(train.classes, 1)))
        forest = getattr(ensemble, name)(
            criterion="entropy" if train.classes else "squared_error",
            max_features=self.max_features,
            min_samples_leaf=max(self.min_samples_leaf, int(len(train) / leaves_that_fit / 2)),
            random_state=resources.seed,
            n_jobs=resources.threads,
            warm_start=True,
        )
        design = Design(train)
        matrix = design.training_matrix(train).astype(np.float32)
        for grown in range(_TREES_PER_STEP, trees + 1, _TREES_PER_STEP):
            forest.set_params(n_estimators=grown).fit(matrix, train.target, train.weights)
            if resources.is_time_up():
                break
        return VotingModel(design, forest.set_params(n_jobs=1), doubt=0.2 / grown if train.classes else 0.0)


@dataclass(frozen=True)
class VotingModel:
    """Trees or neighbours that vote. A class without a vote is unlikely, but not impossible."""

    design: Design
    model: Any
    doubt: float

    def predict(self, values: Array) -> Array:
        votes = predictions_of(self.model, self.design.matrix(values))
        return np.asarray((1 - self.doubt) * votes + self.doubt / votes.shape[1])
