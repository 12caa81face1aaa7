"""Learners with a log link, which are tried where the objective is a deviance. No store knows them."""

from dataclasses import dataclass, replace
from typing import Any, ClassVar

import numpy as np
from sklearn.linear_model import PoissonRegressor

from .._models.boosting import LightGBM
from .._models.design import Design
from .._models.learner import Array, Learner, Model, Resources, Sample, predictions_of


def _from_zero(rows: Sample, lowest: float) -> Sample:
    """Learners get a standardised target, and the Poisson loss needs one that is not negative."""
    return replace(rows, target=np.maximum(rows.target - lowest, 0.0))


@dataclass(frozen=True)
class _Shifted:
    model: Model
    shift: float

    def predict(self, values: Array) -> Array:
        return self.model.predict(values) + self.shift


@dataclass(frozen=True)
class PoissonLightGBM(LightGBM):
    def fit(self, train: Sample, validation: Sample, resources: Resources) -> Model:
        lowest = float(train.target.min())
        booster = LightGBM(self.rate, self.settings | {"objective": "poisson"})
        return _Shifted(
            booster.fit(_from_zero(train, lowest), _from_zero(validation, lowest), resources), lowest
        )


@dataclass(frozen=True)
class PoissonLinear(Learner):
    gains_from_threads: ClassVar[bool] = False

    def fit(self, train: Sample, validation: Sample, resources: Resources) -> Model:
        lowest = float(train.target.min())
        design = Design(train)
        regression = PoissonRegressor(alpha=2 / len(train), max_iter=200)
        regression.fit(design.training_matrix(train), train.target - lowest, train.weights)
        return _Shifted(_LinearModel(design, regression, 2 * float(np.ptp(train.target))), lowest)


@dataclass(frozen=True)
class _LinearModel:
    design: Design
    regression: Any
    highest: float
    """An exponential would grow without bound beyond the training rows."""

    def predict(self, values: Array) -> Array:
        return predictions_of(self.regression, self.design.matrix(values)).clip(max=self.highest)


_SAMPLING = {"feature_fraction_bynode": 0.6, "bagging_fraction": 0.8, "min_data_in_leaf": 20}
FOR_COUNTS: dict[str, Learner] = {
    "lightgbm_shallow_poisson": PoissonLightGBM(0.12, _SAMPLING | {"num_leaves": 5}),
    "linear_poisson": PoissonLinear(),
    "lightgbm_medium_poisson": PoissonLightGBM(0.1, _SAMPLING | {"num_leaves": 24}),
}
