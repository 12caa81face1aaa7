"""The model that people fit without advice, and that gains are measured against."""

from dataclasses import dataclass
from typing import ClassVar

from .boosting import LightGBMModel
from .learner import Learner, Model, Resources, Sample


@dataclass(frozen=True)
class DefaultLightGBM(Learner):
    """LightGBM as it comes: 100 rounds, with native categories."""

    package: ClassVar[str] = "lightgbm"

    def fit(self, train: Sample, validation: Sample, resources: Resources) -> Model:
        import lightgbm

        kind = lightgbm.LGBMClassifier if train.classes else lightgbm.LGBMRegressor
        model = kind(random_state=resources.seed, n_jobs=resources.threads, verbose=-1)
        model.fit(train.values, train.target, train.weights, categorical_feature=train.categorical)
        return LightGBMModel(model.booster_, train.classes)
